"""One set of weights on many radars: the hybrid detector beside CFAR. About 6 minutes.

Each case changes the benchmark's radar in one way. Training drew random radars, on other seeds.
"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer

from rdmtrack.detect.pipeline import load_pipeline
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.roc import Roc, peak_roc
from rdmtrack.plots.style import COLOURS, legend_below, panels, save
from rdmtrack.radar.progress import progress
from rdmtrack.simulate.physical import Radar, simulate_map
from rdmtrack.study.maps import stream
from rdmtrack.study.parallel import results
from rdmtrack.study.residuals import residuals

RESULTS = Path(__file__).parent / "results"
RATE, CELLS, CELLS_A_TARGET = 1e-6, 3e7, 2048 * 1024 / 300
BASE, CHANNELS = Radar(1024, 512), (1, 2, 3, 4, 8, 12, 20)
CASES: dict[str, dict[str, Any]] = {
    **{f"{m} channels": {"channels": m} for m in CHANNELS},
    "64 x 64": {"rows": 64, "columns": 64},
    "333 x 101": {"rows": 333, "columns": 101},
    "8192 x 2048": {"rows": 8192, "columns": 2048, "range_cell": 0.5},
    "no taper": {"taper": "boxcar"},
    "no taper, centred phase": {"taper": "boxcar", "centred": True},
    "Hamming, centred phase": {"centred": True},
    "Hann": {"taper": "hann"},
    "Taylor": {"taper": ("taylor", 5, 35)},
    "Chebyshev": {"taper": ("chebwin", 70)},
    "Bartlett (never trained on)": {"taper": "bartlett"},
    "narrow ridge": {"ridge_width": 0.05, "clutter_db": 35},
    "wide ridge": {"ridge_width": 2.2},
    "off-centre ridge": {"ridge_centre": 17.0},
    "no clutter": {"clutter_db": -np.inf},
    "spiky clutter": {"spiky": True},
    "spikes of 3 x 3 (never trained on)": {"spiky": True, "spike_cells": 3},
    "noise drifts 12 dB": {"drift_db": 12.0},
    "noise correlated 0.6": {"noise_correlation": 0.6},
    "a 60 dB target in each map": {},
    "squint of 40 degrees": {"squint": 0.7},
}


def measure(case: str, split: str) -> dict[str, Any]:
    """Both detectors over at least `CELLS` cells of one case."""
    radar = replace(BASE, **CASES[case])
    cells = radar.rows * radar.columns
    pipelines = {name: load_pipeline(name, RATE) for name in ("cfar", "hybrid")}
    curves: dict[str, list[Roc]] = {name: [] for name in pipelines}
    seconds: dict[str, list[float]] = {name: [] for name in pipelines}
    inside = []
    for number in range(int(np.ceil(min(CELLS / cells, 3000)))):
        rng = stream(split, case, number)
        snr_db = np.full(max(round(cells / CELLS_A_TARGET), 1), 26.0)
        snr_db[0] = 60 if "60 dB" in case else 26
        frame, truth = simulate_map(rng, radar, count=len(snr_db), snr_db=snr_db, even=True)
        for name, pipeline in pipelines.items():
            start = time.process_time()
            seen = pipeline.sight(field := stap(frame))
            sigma = np.sqrt(np.einsum("nii->ni", pipeline.errors(seen)))
            seconds[name].append(time.process_time() - start)
            peaks = pipeline.detector(field, pipeline.detector.threshold(30 * RATE))
            counts = peak_roc(peaks.places, peaks.scores, truth.cells, radar.endo, radar.rows)
            curves[name].append(counts["all"])
        correct, _, errors = residuals(seen, truth)
        inside.append(np.abs(errors) < 1.96 * sigma[correct])
    row: dict[str, Any] = {"case": case}
    for name, pipeline in pipelines.items():
        curve = Roc.pool(curves[name])
        row[f"{name} found"] = curve.found_at(RATE)
        row[f"{name} alarms / asked"] = curve.false_alarms(pipeline.threshold) / curve.cells / RATE
        row[f"{name} CPU ms"] = 1000 * np.median(seconds[name])
    axes = ("range", "range-rate", "angle")
    return row | dict(zip((f"{a} held" for a in axes), np.concatenate(inside).mean(0), strict=True))


def plot_channels(table: pd.DataFrame) -> None:
    """Accuracy and cost against channel count."""
    figure, (found, cost) = panels(1, 2)
    rows = table.loc[[f"{m} channels" for m in CHANNELS]]
    for name, label in (("cfar", "STAP + CFAR"), ("hybrid", "Hybrid")):
        found.plot(CHANNELS, rows[f"{name} found"], "o-", color=COLOURS[label], label=label)
        cost.plot(CHANNELS, rows[f"{name} CPU ms"], "o-", color=COLOURS[label])
    found.set(xlabel="channels", xticks=CHANNELS, ylabel="share of targets found")
    cost.set(xlabel="channels", xticks=CHANNELS, ylabel="CPU ms a 1024 x 512 map", yscale="log")
    legend_below(figure)
    save(figure, RESULTS / "channels.png")


def main(split: str = "test") -> None:
    """Run every case; the test split's table is saved."""
    rows = [*progress(results(measure, [(case, split) for case in CASES]), "radars", len(CASES))]
    table = pd.DataFrame(rows).set_index("case").astype(float).round(3)
    print(table.to_string())
    if split == "test":
        table.to_csv(RESULTS / "radars.csv")
        plot_channels(table)


if __name__ == "__main__":
    typer.run(main)
