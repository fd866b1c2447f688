"""The parts of equation 7 that both simulators share: tapered noise, and point targets."""

from dataclasses import dataclass, field

import numpy as np
from scipy import fft

from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.kernels import THREADS
from rdmtrack.radar.taper import Tapers


@dataclass(frozen=True)
class Targets:
    """The truth of one map."""

    cells: np.ndarray  # (n, 2) fractional row and column
    offset: np.ndarray  # (n,) direction cosine off the beam's centre
    amplitude: np.ndarray  # (n,) complex; at beam centre, before the taper, over unit noise
    endo: np.ndarray  # (n,) whether it lies in the endo-clutter columns
    sinr: np.ndarray = field(default_factory=lambda: np.empty(0))  # (n,) for an ideal receiver


def complex_normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Circular Gaussian samples of unit power, complex64."""
    parts = rng.standard_normal((*shape, 2), dtype=np.float32)
    parts *= np.float32(0.5**0.5)
    return parts.view(np.complex64)[..., 0]


def random_targets(
    rng: np.random.Generator,
    rows: int,
    endo: np.ndarray,
    count: int = 300,
    snr_db: float | np.ndarray = 26.0,
    spread: float = 0.05,
    even: bool = False,
) -> Targets:
    """Swerling-1 targets off the cell grid, half of them in the columns marked by `endo`.

    `snr_db` is their mean SNR a channel; they lie within `spread` of the beam's centre. With
    `even`, every column is as likely as any other.
    """
    chance = 1 / np.where(even, 1, np.where(endo, endo.sum(), (~endo).sum()))
    share = np.cumsum(chance) / chance.sum()
    columns = np.searchsorted(share, (rng.permutation(count) + rng.random(count)) / max(count, 1))
    cells = np.column_stack([rng.integers(rows, size=count), columns])
    return Targets(
        cells + rng.uniform(-0.5, 0.5, (count, 2)),
        rng.uniform(-spread, spread, count),
        10 ** (snr_db / 20) * complex_normal(rng, count),
        endo[columns],
    )


def tapered(samples: np.ndarray, tapers: Tapers) -> np.ndarray:
    """Samples (m, fast time, slow time) through the tapers and the FFTs, in place."""
    samples *= np.outer(*(taper.weights.astype(np.float32) for taper in tapers))
    return fft.fft2(samples, norm="ortho", overwrite_x=True, workers=THREADS)


def echoes(targets: Targets, antenna: Antenna, tapers: Tapers) -> np.ndarray:
    """The targets' part (m, rows, columns) of a map with unit noise."""
    along_range, along_doppler = (
        taper.response(cells).astype(np.complex64)
        for taper, cells in zip(tapers, targets.cells.T, strict=True)
    )
    voltage = targets.amplitude * antenna.gain(targets.offset)
    channels = (voltage * antenna.steering(targets.offset).T).astype(np.complex64)  # (m, n)
    return along_range @ (channels[:, :, None] * along_doppler.T)
