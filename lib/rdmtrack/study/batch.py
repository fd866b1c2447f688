"""Many frames through one detector, to the two tables that the tracker reads."""

import glob
import re
from collections.abc import Iterable, Mapping, Sized
from contextlib import nullcontext
from copy import copy
from pathlib import Path
from threading import Lock

import numpy as np
import pandas as pd

from rdmtrack.detect.pipeline import Pipeline, load_pipeline
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.frame_files import as_frame
from rdmtrack.radar.kernels import one_blas_thread
from rdmtrack.radar.progress import progress
from rdmtrack.radar.tables import SAME_TIME, scan_row
from rdmtrack.study.parallel import results

Source = Frame | str | Path
LARGE = 2**21  # samples; such a map keeps every core busy, so others only load while it runs
_ONE_AT_A_TIME = Lock()


class BadFrames(ValueError):
    """Some frames failed. `causes` says why; `detections` and `scans` hold all the others."""

    def __init__(self, causes: list[str], detections: pd.DataFrame, scans: pd.DataFrame) -> None:
        super().__init__("\n".join(causes))
        self.causes, self.detections, self.scans = causes, detections, scans


def frame_files(name: str | Path) -> list[Path]:
    """A file, or the frames that a folder or a pattern holds: frame_2 comes before frame_10."""
    path = Path(name)
    if path.is_file():
        return [path]
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(name)))
    files = [p for p in found if p.suffix.lower() in (".npz", ".mat") and p.name[0] != "."]
    return sorted(files, key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(30), str(p))) or [path]


def _tables(pipeline: Pipeline, frame: Frame) -> tuple[pd.DataFrame, dict[str, float]]:
    """One frame's detections, less any too near to be on the ground, and its scan."""
    height = -np.inf if frame.platform_position is None else abs(frame.platform_position[2])
    if frame.range.max() <= height:
        raise ValueError("every range is shorter than the platform's height; both are in metres")
    with _ONE_AT_A_TIME if frame.rdm.size > LARGE else nullcontext():
        table = pipeline(frame)
    return table[table["range"] > height], scan_row(frame)


def _detect(pipeline: Pipeline, source: Frame | Path, place: int) -> tuple | str:
    """The frame's name with its `_tables`, or else a line that says why it has none."""
    name = f"frame {place}" if isinstance(source, Frame) else str(source)
    try:
        frame = copy(as_frame(source))
        frame.time = place if frame.time is None else frame.time
        return name, *_tables(pipeline, frame)
    except ValueError as error:
        return f"{name}: {str(error).removeprefix(f'{name}: ')}"


def detect_frames(
    frames: Source | Iterable[Source],
    detector: str | None = None,
    false_alarm_rate: float = 1e-6,
    *,
    weights: str | Path | None = None,
    device: str | None = None,
    scheduler: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The detection and scan tables of frames, files, folders or patterns of files.

    `detector` is "hybrid", "unet" or "cfar"; by default, the one that `weights` hold, or else
    the hybrid. `false_alarm_rate` is a chance for each cell. A frame that fails does not stop the
    others: `BadFrames` is raised at the end, with their tables.
    """
    pipeline = load_pipeline(detector, false_alarm_rate, weights, device, fast=True)
    frames = Frame(**frames) if isinstance(frames, Mapping) else frames
    given = [frames] if isinstance(frames, Source) else frames
    each: Iterable = (x for s in given for x in ([s] if isinstance(s, Frame) else frame_files(s)))
    each = list(each) if isinstance(given, Sized) else each
    jobs = (
        (pipeline, source.resolve() if scheduler and isinstance(source, Path) else source, place)
        for place, source in enumerate(each)
    )
    count, causes, kept = len(each) if isinstance(each, list) else None, [], dict[int, tuple]()
    with one_blas_thread():
        for found in progress(results(_detect, jobs, scheduler, threads=True), "frames", count):
            if isinstance(found, str):
                causes.append(found)
            elif (tick := round(found[2]["time"] / SAME_TIME)) in kept:
                causes.append(f"{found[0]}: its time is also that of {kept[tick][0]}")
            else:
                kept[tick] = found
    if not kept:
        raise ValueError("\n".join(causes) or "there are no frames")
    _, tables, scans = zip(*kept.values(), strict=True)
    detections = pd.concat(tables).sort_values("time", kind="stable", ignore_index=True)
    scan_table = pd.DataFrame(scans).sort_values("time", ignore_index=True)
    known = [name for name in scan_table if name.startswith("platform") or scan_table[name].count()]
    if causes:
        raise BadFrames(causes, detections, scan_table[known])
    return detections, scan_table[known]
