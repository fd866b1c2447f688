"""Labelled maps, and the batches of patches that the UNet trains on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rdmtrack.detect.inputs import BEAMS
from rdmtrack.detect.learned import UNetRecipe
from rdmtrack.detect.peaks import find_peaks
from rdmtrack.detect.stap import stap
from rdmtrack.detect.unet import crop
from rdmtrack.radar.frame import Frame

Batch = tuple[Tensor, Tensor]  # planes (n, planes, side, side) and labels (n, 3, side, side)


@dataclass(frozen=True)
class LabelledMap:
    """A network's input with its truth."""

    planes: Tensor  # (planes, rows, columns)
    labels: Tensor  # (3, rows, columns): Y, and each target's offset from its pixel's centre
    sites: np.ndarray  # (n, 2) cells worth training on


def label_map(frame: Frame, truth: np.ndarray, recipe: UNetRecipe) -> LabelledMap:
    """Pair a frame with its targets' fractional cells (k, 2).

    The sites are the targets, and as many peaks of STAP's output that could pass for one.
    """
    field = stap(frame)
    planes = recipe.planes(field)
    nearest = truth.round().astype(int)
    rows, columns = (nearest % planes.shape[1:]).T
    labels = np.zeros((3, *planes.shape[1:]), np.float32)
    labels[:, rows, columns] = np.c_[np.ones(len(truth)), truth - nearest].T
    power = np.abs(field.beams(BEAMS * field.antenna.reach)).max(0) ** 2
    peaks = find_peaks(power, 6.0)
    peaks = peaks[np.argsort(-power[*peaks.T])[: 2 * len(truth)]]
    false = np.abs(peaks[:, None] - truth).max(-1).min(-1) > 1.5
    sites = np.concatenate([np.c_[rows, columns], peaks[false][: len(truth)]])
    return LabelledMap(planes, torch.from_numpy(labels), sites)


def batches(
    rng: np.random.Generator, maps: Sequence[LabelledMap], recipe: UNetRecipe
) -> Iterator[Batch]:
    """One round's batches, mixed from all of `maps`."""
    sites = [(one, site) for one in maps for site in one.sites]
    order = np.resize(rng.permutation(len(sites)), recipe.steps * max(n for _, n in recipe.patches))
    queue = iter(order)
    for step in range(recipe.steps):
        side, count = recipe.patches[step % len(recipe.patches)]
        cuts = []
        for _ in range(count):
            one, site = sites[next(queue)]
            centre = site if recipe.mined else rng.integers(one.labels.shape[1:])
            top, left = centre - rng.integers(side // 4, side - side // 4, size=2)
            cuts.append([crop(x, top, left, side, side) for x in (one.planes, one.labels)])
        planes, labels = map(torch.stack, zip(*cuts, strict=True))
        yield planes, labels
