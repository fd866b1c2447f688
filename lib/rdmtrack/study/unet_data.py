"""The UNet's training batches."""

from collections.abc import Iterator

import numpy as np

from rdmtrack.detect.learned import RAW_CHANNELS, UNetRecipe
from rdmtrack.detect.patches import Batch, batches, label_map
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.maps import draw_map, stream


def training_snr(rng: np.random.Generator, count: int) -> np.ndarray:
    """Mean SNRs (count,) in dB: more faint targets and more strong ones than the benchmark has."""
    return rng.choice([16.0, 20.0, 26.0, 38.0], count, p=[0.2, 0.3, 0.45, 0.05])


def training_round(recipe: UNetRecipe, radar: Radar, turn: int) -> Iterator[Batch]:
    """Draw one round's maps, and yield its batches. Each epoch meets the same maps."""
    rng = stream("train", "patches", recipe.seed, turn)
    maps = []
    for place, source in enumerate(recipe.sources):
        number = (recipe.seed * recipe.rounds + turn % recipe.rounds) * len(recipe.sources) + place
        targets: dict = {}
        if recipe.mined:
            count = radar.rows * radar.columns // (25_000 if source == "varied" else 6_000) + 4
            targets = {"count": count, "snr_db": training_snr(rng, count), "spread": 0.06}
        frame, truth, _ = draw_map(source, "train", number, radar, **targets)
        if recipe.whitened or frame.rdm.shape[2] == RAW_CHANNELS:
            maps.append(label_map(frame, truth.cells, recipe))
    return batches(rng, maps, recipe)
