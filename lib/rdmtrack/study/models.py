"""A run's weights and look-up table: the shipped ones, or trained here if the run asks for it.

Training skips whatever is finished and resumes whatever is not.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from tqdm import tqdm

from rdmtrack.detect.cvae import cvae_path, train_cvae
from rdmtrack.detect.learned import UNetDetector, UNetRecipe
from rdmtrack.detect.patches import Batch
from rdmtrack.detect.training import train_unet
from rdmtrack.detect.weights import SHIPPED
from rdmtrack.mixture.table import Table, fit_column, load_table
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays, cached, joined
from rdmtrack.study.residuals import training_residuals
from rdmtrack.study.run import Run
from rdmtrack.study.unet_data import calibrate, training_round

MAPS_A_JOB = 10


def _path(run: Run, name: str) -> Path:
    return (run.training / "weights" if run.trains else SHIPPED) / name


def unet_weights(run: Run, raw: bool = False) -> Path:
    """The profile's UNet; with `raw`, the same recipe and budget on the paper's raw input."""
    recipe, radar = run.profile.unet, run.profile.radar
    name = "raw_unet" if raw and recipe.whitened else "unet"
    path = _path(run, f"{name}.safetensors")
    if run.trains and not path.exists():
        recipe = replace(recipe, whitened=recipe.whitened and not raw)
        data, bar = partial(training_round, recipe, radar), partial(tqdm, desc=name, leave=False)
        network, losses = train_unet(recipe, data, run.training / f"{name}.checkpoint", bar)
        detector = UNetDetector(network, recipe, losses=losses)
        detector.calibration = calibrate(detector, radar, run.profile.calibration_maps)
        detector.save(path)
    return path


def with_cvae(run: Run, weights: Path) -> Path:
    """`weights`, once the twin CVAEs of that frozen detector lie beside them."""
    if run.trains and not cvae_path(weights).exists():
        recipe = run.profile.cvae
        firsts = recipe.seed * recipe.maps + np.arange(0, recipe.maps, MAPS_A_JOB)
        jobs = [(weights, run.profile.radar, int(first), MAPS_A_JOB) for first in firsts]
        data = joined(cached(run.training, training_residuals, jobs))
        x, r, endo = (torch.from_numpy(data[key]) for key in ("x", "r", "endo"))
        train_cvae(recipe, x, r, endo, partial(tqdm, desc="cvae", leave=False)).save(weights)
    return weights


def _significance(rows_per_decade: int) -> np.ndarray:
    return np.geomspace(0.01, 1000, 5 * rows_per_decade + 1)


def table_column(components: int, rows_per_decade: int) -> Arrays:
    """One column of the look-up table."""
    return {"invariants": fit_column(components, _significance(rows_per_decade))}


def mixture_table(run: Run) -> Table:
    """Paper 2's look-up table."""
    path, rows = _path(run, "mixtures.npz"), run.profile.rows_per_decade
    if run.trains and not path.exists():
        jobs = [(k + 1, rows) for k in range(run.profile.components)]
        columns = [part["invariants"] for part in cached(run.training, table_column, jobs)]
        Table.of(_significance(rows), columns).save(path)
    return load_table(path)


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
