"""What the two learned detectors train on: batches of patches, and candidates."""

from collections.abc import Iterator

import numpy as np

from rdmtrack.detect.candidates import LEVEL, screen
from rdmtrack.detect.hybrid import LOWEST_LEVEL
from rdmtrack.detect.learned import RAW_CHANNELS, UNetRecipe
from rdmtrack.detect.patches import Batch, batches, label_map
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.roc import match
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays, joined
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


def training_candidates(radar: Radar, first: int, count: int) -> Arrays:
    """From `count` training maps, the "features" and "facts" that `train_hybrid` takes.

    Very faint and very strong candidates teach little. Few are kept, and those count for more.
    """
    parts = []
    for number in range(first, first + count):
        frame, truth, _ = draw_map("random", "train", number, radar)
        found = screen(stap(frame), LOWEST_LEVEL if number % 10 == 0 else LEVEL)
        hits = match(found.cells, found.power, truth.cells, frame.rdm.shape[:2])
        target = np.isin(np.arange(len(found.cells)), hits)
        faint = np.exp((found.power.clip(max=14) - 13) / 2)
        chance = np.where(target, 60 / (1 + found.power), faint).clip(0.1, 1)
        kept = stream("train", "kept", number).random(len(target)) < chance
        facts = np.c_[found.power, target, 1 / chance].astype(np.float32)
        parts.append({"features": found.features[kept].astype(np.float16), "facts": facts[kept]})
    return joined(parts)
