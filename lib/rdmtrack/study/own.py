"""Paper 1's training on a user's own radar: learn from draws of its sensor models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rdmtrack.detect.cvae import CvaeRecipe
from rdmtrack.detect.learned import UNetDetector, UNetRecipe
from rdmtrack.detect.patches import Batch, batches, label_map
from rdmtrack.detect.small_training import train_cvae
from rdmtrack.detect.training import train_unet
from rdmtrack.detect.weights import SHIPPED
from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.progress import progress
from rdmtrack.simulate.sensor_model import SensorModel
from rdmtrack.study.cache import joined
from rdmtrack.study.examples import training_snr
from rdmtrack.study.maps import Map, stream
from rdmtrack.study.models import calibrate
from rdmtrack.study.residuals import residual_examples

CELLS_A_ROUND = 2**20
MOST_MAPS = 64  # a round, however small they are


def _draws(models: Sequence[SensorModel], split: str, *numbers: int) -> Iterator[Map]:
    """One round's maps, with targets as strong over all channels as the benchmark's."""
    rng, cells = stream(split, "own", *numbers), 0
    for _ in range(MOST_MAPS):
        model = models[int(rng.integers(len(models)))]
        rows, columns, m = model.frame.rdm.shape
        count, reach = rows * columns // 4000 + 2, (model.frame.antenna or Antenna.nominal(m)).reach
        snr_db = training_snr(rng, count) - 10 * np.log10(m / 2)
        yield *model.draw(rng, count=count, snr_db=snr_db, spread=reach, even=True), model.endo
        if (cells := cells + rows * columns) >= CELLS_A_ROUND:
            return


def train_detector(
    models: SensorModel | Sequence[SensorModel],
    folder: str | Path,
    rounds: int = 12,
    *,
    device: str | None = None,
    **recipe: Any,
) -> Path:
    """Train the UNet on from the shipped weights, then its CVAEs. Returns the weights' file.

    A round draws about a million cells. Other keywords change the `UNetRecipe`.
    """
    models = [models] if isinstance(models, SensorModel) else models
    if rounds < 1 or not models:
        raise ValueError("training needs a sensor model, and one round or more")
    plan = replace(UNetRecipe(sources=("own",), rounds=rounds, learning_rate=5e-4), **recipe)

    def data(turn: int) -> Iterator[Batch]:
        draws = _draws(models, "train", plan.seed, 0, turn)
        maps = [label_map(frame, truth.cells, plan) for frame, truth, _ in draws]
        return batches(stream("train", "own patches", plan.seed, turn), maps, plan)

    def maps(split: str) -> Iterator[Map]:
        for turn in progress(range(rounds), f"{split} maps"):
            yield from _draws(models, split, plan.seed, 1, turn)

    start = SHIPPED / "unet.safetensors" if plan.whitened and not plan.doubling else None
    with TemporaryDirectory() as scratch:
        network, losses = train_unet(plan, data, Path(scratch) / "checkpoint", start, device)
    detector = UNetDetector(network, plan, losses=losses)
    detector.calibration = calibrate(detector, maps("tune"))
    found = joined([residual_examples(detector, frame, truth) for frame, truth, _ in maps("train")])
    errors = CvaeRecipe(maps=rounds, sources=("own",), steps=50 * rounds + 50, seed=plan.seed)
    twins, path = train_cvae(errors, **found), Path(folder) / "unet.safetensors"
    detector.save(path)
    twins.save(path)
    return path
