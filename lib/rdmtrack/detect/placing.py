"""Where within its cell a target lies, by maximum likelihood on the cells around it."""

import numpy as np

from rdmtrack.detect.candidates import Candidates
from rdmtrack.detect.peaks import Peaks, vertex

REACH = 8  # cells to each side; they hold over 90% of what the whole map says of the place
STEP = 0.06
GRID = STEP * np.arange(-15, 16)
LOADING = 0.002
BATCH = 512


def _excess(power: np.ndarray) -> np.ndarray:
    """Interference (n, side) in each row of patches (n, side, side), beyond what is expected.

    A clutter ridge that runs past the target counts for little, and a missing row for nothing.
    """
    level = np.median(power, axis=2) / np.log(2)
    excess = (level - 4 - 0.02 * power.max(2)).clip(0)  # the last is the target's own sidelobes
    return np.where(power[..., REACH] > 0, excess, 1e6)


def _fit(found: Candidates, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
    """Offsets (n, 2) from the cell, their sigmas (n, 2), and the channels' samples (n, m) there."""
    field, each = found.views.fields[0], np.arange(len(chosen))
    shape = np.array(field.filled.shape)
    rows, columns = found.cells[chosen].T[..., None] + np.arange(-REACH, REACH + 1)
    patches = field.planes[:, rows[:, :, None] % shape[0], columns[:, None] % shape[1]]
    patches *= ((rows >= 0) & (rows < shape[0]))[..., None]
    beam = np.einsum("nm,mnij->nij", found.weights[chosen].conj(), patches)
    power = np.abs(beam) ** 2
    down, across = (
        taper.matched(GRID, REACH, LOADING + _excess(lines)).astype(np.complex64)
        for taper, lines in zip(field.tapers, (power, power.mT), strict=True)
    )
    likelihood = np.abs(down @ beam @ across.mT) ** 2  # its logarithm, on the grid
    index, _, curvature = np.stack([vertex(likelihood.max(axis)) for axis in (2, 1)], axis=-1)
    i, j = index.round().astype(int).T
    x = (down[each, i][:, None] @ patches @ across[each, j][..., None])[..., 0, 0].T
    return GRID[0] + STEP * index, np.minimum(STEP / np.sqrt(curvature), 0.5), x


def place(
    found: Candidates, scores: np.ndarray, threshold: float, features: np.ndarray | None = None
) -> Peaks:
    """The candidates that score above `threshold`, each at its likeliest place."""
    chosen = np.flatnonzero(scores > threshold)
    parts = [_fit(found, part) for part in np.array_split(chosen, len(chosen) // BATCH + 1)]
    offsets, sigmas, x = map(np.concatenate, zip(*parts, strict=True))
    cells, kept = found.cells[chosen], None if features is None else features[chosen]
    snapshots = x, found.whitener[chosen]
    return Peaks(found.views.best, cells, cells + offsets, scores[chosen], kept, snapshots, sigmas)
