"""Seconds and memory for one full-size map, beside plain NumPy in one run. About 8 minutes."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from scipy import ndimage

from rdmtrack import Radar, detect_frames, load_frame, save_frame, simulate_map

RESULTS = Path(__file__).parent / "results"


def plain_cfar(rdm: np.ndarray, threshold: float = 16.0) -> np.ndarray:
    """Two-channel STAP + CFAR as one would first write it: the peaks' cells."""
    covariance = np.empty((*rdm.shape, 2), np.complex64)
    for a, b in ((0, 0), (0, 1), (1, 1)):
        product = rdm[..., a] * rdm[..., b].conj()
        covariance[..., a, b] = ndimage.uniform_filter(product, (129, 5), mode="wrap")
        covariance[..., b, a] = covariance[..., a, b].conj()
    p, q, c = covariance[..., 0, 0].real, covariance[..., 1, 1].real, covariance[..., 0, 1]
    weights = np.stack([q - c, p - c.conj()], -1) / (p * q - abs(c) ** 2)[..., None]
    score = 2 * abs((weights.conj() * rdm).sum(-1)) ** 2 / weights.sum(-1).real
    return np.argwhere(
        (score == ndimage.maximum_filter(score, 3, mode="wrap")) & (score > threshold)
    )


def seconds(work: Callable, repeats: int = 7) -> float:
    """The median of warm calls."""
    marks = []
    for _ in range(repeats + 1):
        work()
        marks.append(time.perf_counter())
    return float(np.median(np.diff(marks)))


def command(*arguments: object) -> tuple[float, float]:
    """Wall seconds and peak GB of one `rdmtrack` command, start-up included."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([sys.executable, "-m", "rdmtrack", *map(str, arguments)], **quiet)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e9


def main(folder: Path) -> None:
    """The command's time a map is what each further map adds to a batch."""
    files = [folder / f"{name}.npz" for name in ("gaussian", "spiky")]
    for seed, path in enumerate(files):
        frame = simulate_map(10**6 + seed, Radar(spiky=bool(seed)))[0]
        frame.rdm, frame.time = np.ascontiguousarray(frame.rdm), None
        save_frame(frame, path)
    frames = [load_frame(path) for path in files]
    rows = {"plain NumPy STAP + CFAR": [seconds(partial(plain_cfar, frames[0].rdm))]}
    for name, batch in (("hybrid", 40), ("cfar", 40), ("unet", 8)):
        function = np.mean([seconds(partial(detect_frames, frame, name)) for frame in frames])
        one, many = (
            command("detect", *(files * batch)[:n], "--detector", name, "-o", folder)
            for n in (1, batch + 1)
        )
        rows[name] = [function, (many[0] - one[0]) / batch, one[0], many[1]]
    for count in (100, 1000):
        wall, peak = command("detect", *(files * count)[:count], "-o", folder)
        rows[f"hybrid, {count:,} frames"] = [np.nan, wall / count, np.nan, peak]
    rows["simulating a map"] = [seconds(partial(simulate_map, 0))]
    columns = ["function, s", "command, s a map", "command, s for one", "command, peak GB"]
    table = pd.DataFrame(
        [dict(zip(columns, row, strict=False)) for row in rows.values()],
        pd.Index(rows, name="work"),
    ).round(3)
    print(table.to_string())
    table.to_csv(RESULTS / "detection_speed.csv")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
