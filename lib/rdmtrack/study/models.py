"""A run's weights and look-up table: the shipped ones, or trained here if the run asks for it.

Training skips whatever is finished and resumes whatever is not.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rdmtrack.detect.cvae import cvae_path
from rdmtrack.detect.learned import UNetDetector, UNetRecipe
from rdmtrack.detect.patches import Batch
from rdmtrack.detect.peaks import Detector
from rdmtrack.detect.small_training import train_cvae, train_hybrid
from rdmtrack.detect.stap import stap
from rdmtrack.detect.training import train_unet
from rdmtrack.detect.weights import SHIPPED
from rdmtrack.evaluate.roc import Roc, peak_roc
from rdmtrack.mixture.table import Table, fit_column
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays, joined
from rdmtrack.study.examples import training_candidates, training_round
from rdmtrack.study.maps import Map, draw_map
from rdmtrack.study.residuals import training_residuals
from rdmtrack.study.run import Run

MAPS_A_JOB = 10


def _path(run: Run, name: str) -> Path:
    return (run.training / "weights" if run.trains else SHIPPED) / name


def _in_jobs(run: Run, function: Callable, shared: tuple, maps: int, seed: int) -> Arrays:
    """`function(*shared, first, count)` over a recipe's maps, on all cores."""
    firsts = range(seed * maps, (seed + 1) * maps, MAPS_A_JOB)
    return joined(run.each(function, [(*shared, first, MAPS_A_JOB) for first in firsts]))


def calibrate(detector: Detector, maps: Iterable[Map]) -> list[tuple[float, float]]:
    """The thresholds that give each false-alarm rate on these tuning maps."""
    parts = []
    for frame, truth, endo in maps:
        peaks = detector(stap(frame), -np.inf)
        parts.append(peak_roc(peaks.places, peaks.scores, truth.cells, endo, len(frame.rdm))["all"])
    curve = Roc.pool(parts)
    rates = np.geomspace(np.clip(10 / curve.cells, 1e-6, 1e-3), 1e-2, 5)  # enough alarms to count
    return list(zip(rates.tolist(), curve.threshold(rates).tolist(), strict=True))


def _tuning_maps(run: Run, **each: int) -> Iterator[Map]:
    for source, share in each.items():
        for number in range(share * run.profile.calibration_maps):
            yield draw_map(source, "tune", number, run.profile.radar)


def unet_weights(run: Run, raw: bool = False) -> Path:
    """The profile's UNet; with `raw`, the same recipe and budget on the paper's raw input."""
    recipe = run.profile.unet
    name = "raw_unet" if raw and recipe.whitened else "unet"
    path = _path(run, f"{name}.safetensors")
    if run.trains and not path.exists():
        recipe = replace(recipe, whitened=recipe.whitened and not raw)
        data = partial(training_round, recipe, run.profile.radar)
        network, losses = train_unet(recipe, data, run.training / f"{name}.checkpoint")
        detector = UNetDetector(network, recipe, losses=losses)
        detector.calibration = calibrate(detector, _tuning_maps(run, gaussian=1, spiky=1))
        detector.save(path)
    return path


def hybrid_weights(run: Run) -> Path:
    """The hybrid detector's network."""
    path, recipe = _path(run, "hybrid.safetensors"), run.profile.hybrid
    if run.trains and not path.exists():
        data = _in_jobs(run, training_candidates, (run.profile.radar,), recipe.maps, recipe.seed)
        detector = train_hybrid(recipe, **data)
        detector.calibration = calibrate(detector, _tuning_maps(run, random=20, gaussian=2))
        detector.save(path)
    return path


def with_cvae(run: Run, weights: Path) -> Path:
    """`weights`, once the twin CVAEs of that frozen detector lie beside them."""
    if run.trains and not cvae_path(weights).exists():
        recipe = run.profile.hybrid_cvae if weights.stem == "hybrid" else run.profile.cvae
        shared = weights, run.profile.radar, recipe.sources
        data = _in_jobs(run, training_residuals, shared, recipe.maps, recipe.seed)
        train_cvae(recipe, **data).save(weights)
    return weights


def _significance(rows_per_decade: int) -> np.ndarray:
    return np.geomspace(0.01, 1000, 5 * rows_per_decade + 1)


def table_column(components: int, rows_per_decade: int) -> Arrays:
    """One column of the look-up table."""
    return {"invariants": fit_column(components, _significance(rows_per_decade))}


def mixture_table(run: Run) -> Path:
    """The file of paper 2's look-up table."""
    path, rows = _path(run, "mixtures.npz"), run.profile.rows_per_decade
    if run.trains and not path.exists():
        jobs = [(k + 1, rows) for k in range(run.profile.components)]
        columns = [part["invariants"] for part in run.each(table_column, jobs)]
        Table.of(_significance(rows), columns).save(path)
    return path


def training_hours(recipe: UNetRecipe, radar: Radar, scratch: Path, steps: int = 2) -> float:
    """Time one round's maps and a few real training steps here, and scale up to the recipe."""
    trial = replace(recipe, rounds=1, epochs=1, steps=steps)
    start = time.perf_counter()
    batches = list(training_round(trial, radar, 0))
    marks = [time.perf_counter()]

    def timed(_: int) -> Iterator[Batch]:
        for batch in batches:
            yield batch
            marks.append(time.perf_counter())

    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder:
        train_unet(trial, timed, Path(folder) / "trial")
    a_round = marks[0] - start + recipe.steps * (marks[-1] - marks[-2])  # the last step is warm
    return recipe.rounds * recipe.epochs * a_round / 3600
