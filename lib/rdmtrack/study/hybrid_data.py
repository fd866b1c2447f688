"""The hybrid detector's training examples: candidates from random radars, with their truth."""

import numpy as np

from rdmtrack.detect.candidates import LEVEL, screen
from rdmtrack.detect.hybrid import LOWEST_LEVEL
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.roc import match
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays, joined
from rdmtrack.study.maps import draw_map, stream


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
        chance = np.where(
            target, 60 / (1 + found.power), np.exp((found.power.clip(max=14) - 13) / 2)
        )
        chance = chance.clip(0.1, 1)
        kept = stream("train", "kept", number).random(len(target)) < chance
        facts = np.c_[found.power, target, 1 / chance].astype(np.float32)
        parts.append({"features": found.features[kept].astype(np.float16), "facts": facts[kept]})
    return joined(parts)
