"""Each command and public function, on a usual input and one ten times the size. About 5 minutes.

"Cold" is a new process, imports included; "warm" is a second call in it. A command is always a new
process. Its first run here has no compiled loops at hand, as after installing.
"""

import os
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import rdmtrack as rt

RESULTS = Path(__file__).parent / "results"


def prepare(folder: Path, scale: int) -> None:
    """A map of 512 x 256 x 2, and 120 scans of 8 vehicles; or ten times the rows and vehicles."""
    from table_scenes import TableScene

    frame, _ = rt.simulate_map(0, rt.Radar(512 * scale, 256), count=20 * scale)
    rt.save_frame(frame, folder / "f.npz")
    rt.fit_sensor_model(frame).save(folder / "model.npz")
    tables = TableScene(vehicles=8 * scale, false_per_scan=2 * scale).draw(0)
    for name, table in zip(("detections", "scans", "truth"), tables, strict=True):
        rt.write_table(table, folder / f"{name}.csv")
    rt.write_table(rt.track_detections(*tables[:2]), folder / "tracks.csv")


def functions(folder: Path, scale: int) -> dict[str, Callable]:
    """Each call reads its own input, which is timed apart in the first three."""

    def table(kind: str) -> object:
        return rt.read_table(folder / f"{kind}.csv", kind)

    def frame() -> object:
        return rt.load_frame(folder / "f.npz")

    def model() -> object:
        return rt.load_sensor_model(folder / "model.npz")

    return {
        "load_frame": frame,
        "read_table": lambda: table("detections"),
        "load_sensor_model": model,
        "save_frame": lambda: rt.save_frame(frame(), folder / "g.npz"),
        "write_table": lambda: rt.write_table(table("detections"), folder / "g.csv"),
        "simulate_scenario, 10 frames": lambda: [
            *rt.simulate_scenario("move-stop-move", 0, 3.2, 512 * scale).frames()
        ],
        "simulate_map": lambda: rt.simulate_map(0, rt.Radar(512 * scale, 256), count=20 * scale),
        "frame_from_cube": lambda: rt.frame_from_cube(frame().rdm, 1e8, 1e3, 0.03),
        "fit_sensor_model": lambda: rt.fit_sensor_model(frame()),
        "train_detector, one round": lambda: rt.train_detector(model(), folder / "w", rounds=1),
        "detect_frames": lambda: rt.detect_frames(frame()),
        "detect_frames, unet": lambda: rt.detect_frames(frame(), "unet"),
        "track_detections": lambda: rt.track_detections(table("detections"), table("scans")),
        "track_detections, smooth": lambda: rt.track_detections(
            table("detections"), table("scans"), smooth=True
        ),
        "score_tracks": lambda: rt.score_tracks(table("truth"), table("tracks")),
        "polar_mixture, 1,000 calls": lambda: [
            rt.polar_mixture(1e5, 0, 5 / scale, 0.01) for _ in range(1000)
        ],
        "plot_frame, saved": lambda: rt.plot_frame(frame()).savefig(folder / "a.png"),
        "plot_tracks, saved": lambda: rt.plot_tracks(table("tracks")).savefig(folder / "a.png"),
    }


def twice(name: str, folder: Path, scale: int) -> list[float]:
    """Cold and warm seconds."""
    marks = [time.perf_counter()]
    for _ in range(2):
        functions(folder, scale)[name]()
        marks.append(time.perf_counter())
    return [marks[1] - marks[0], marks[2] - marks[1]]


def timings(folder: Path, scale: int) -> dict[str, list[float]]:
    """Every function, then every command."""
    from detection_speed import command

    prepare(folder, scale)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        names = functions(folder, scale)
        times = pool.map(partial(twice, folder=folder, scale=scale), names)
        rows = dict(zip(names, times, strict=True))
    commands = [
        ["--help"],
        ["simulate", "--scenario", "move-stop-move", "--duration", 12 * scale, "-o", folder / "s"],
        ["detect", folder / "s", "-o", folder / "s"],
        ["track", folder, "-o", folder / "t.csv"],
        ["score", folder / "truth.csv", folder / "tracks.csv"],
    ]
    for line in commands:
        rows[f"rdmtrack {line[0]}"] = []
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / f"compiled {line[0]}")):
            for _ in range(2):
                if line[0] == "simulate":
                    shutil.rmtree(folder / "s", ignore_errors=True)
                rows[f"rdmtrack {line[0]}"].append(command(*line)[0])
    return rows


if __name__ == "__main__":
    import pandas as pd

    parts = []
    for size, factor in (("usual", 1), ("10 x", 10)):
        with TemporaryDirectory() as scratch:
            found = timings(Path(scratch), factor)
        parts.append(pd.DataFrame(found, [f"{size}, cold", f"{size}, warm"]).T)
    result = pd.concat(parts, axis=1).rename_axis("seconds").round(3)
    print(result.to_string())
    result.to_csv(RESULTS / "interfaces.csv")
