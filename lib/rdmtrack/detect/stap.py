"""Space-time adaptive processing after the Doppler FFT: cancel clutter between channels."""

from dataclasses import dataclass, replace

import numpy as np

from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.covariance import BLOCK, apply_weights, to_blocks, window_covariance
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.taper import Tapers, correlation, measure_tapers

# Training cells: 64 rows on each side, 5 columns wide. The guard is the cell's own block and
# its two neighbours, 8 rows or more, so that a target does not cancel itself.
TRAINING_BLOCKS = np.array([1] * 8 + [0] * 3 + [1] * 8)
TRAINING_COLUMNS = 5
LOADING = 1e-3  # of the noise floor, added to each covariance's diagonal
BEAMS = np.array([-0.4, 0.0, 0.4])  # in units of the antenna's reach


@dataclass(frozen=True)
class Stap:
    """A frame with its interference estimated. Every detector starts here."""

    frame: Frame
    antenna: Antenna  # the live channels; nominal if the frame has no geometry
    tapers: Tapers
    blocks: np.ndarray  # (m, blocks, BLOCK, columns) the live channels, scaled into float32
    inverse: np.ndarray  # (blocks, columns, m, m) of the interference covariance R
    power: np.ndarray  # (blocks, columns) mean interference power a channel
    floor: np.ndarray  # (blocks, 1) the part of that which is noise
    samples: np.ndarray  # (blocks, columns) independent samples behind R; 0 if too few

    def beams(self, offsets: np.ndarray) -> np.ndarray:
        """Adaptive matched filter outputs (k, rows, columns), of unit power on interference.

        `offsets` (k,) are direction cosines off the beam's centre.
        """
        s = self.antenna.steering(offsets).T.astype(np.complex64)  # (m, k)
        w = np.tensordot(self.inverse, s, 1)  # w = R^-1 s / sqrt(s^H R^-1 s)
        gain = np.einsum("mk,...mk->...k", s.conj(), w).real
        w *= ((self.samples > 0)[..., None] / np.sqrt(gain))[..., None, :]
        return apply_weights(w.conj(), self.blocks)[:, : len(self.frame.range)]

    def per_cell(self, per_block: np.ndarray) -> np.ndarray:
        """(blocks, columns) to (rows, columns)."""
        return np.repeat(per_block, BLOCK, axis=0)[: len(self.frame.range)]

    def at(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At whole cells (n, 2): samples (n, m), R^-1 (n, m, m), interference over noise (n,)."""
        (block, row), column = np.divmod(cells[:, 0], BLOCK), cells[:, 1]
        over_noise = self.power[block, column] / self.floor[block, 0]
        return self.blocks[:, block, row, column].T, self.inverse[block, column], over_noise


def _cells_per_sample(taper: np.ndarray, length: int) -> float:
    """How many of `length` neighbouring cells are worth one independent sample of power."""
    lags = np.arange(1, min(length, 9))
    return 1 + 2 * np.sum((1 - lags / length) * np.abs(correlation(taper, lags)) ** 2)


def _noise_floor(power: np.ndarray) -> np.ndarray:
    """The quieter columns' power (blocks, 1), blanked ones aside."""
    ranked = np.sort(power, axis=1)
    blank = (ranked <= 0).sum(1, keepdims=True)
    place = blank + (power.shape[1] - 1 - blank) // 4
    return np.take_along_axis(ranked, place, axis=1).clip(1e-20)


def stap(frame: Frame) -> Stap:
    """Estimate and invert the interference covariance around every cell of a frame."""
    peaks = np.array([np.abs(channel).max() for channel in np.moveaxis(frame.rdm, -1, 0)])
    if not peaks.any():
        raise ValueError("rdm is all zeros")
    live = peaks > 0
    rdm = (np.moveaxis(frame.rdm, -1, 0)[live] / peaks.max()).astype(np.complex64, copy=False)
    rdm, m = np.moveaxis(rdm, 0, -1), live.sum()
    antenna = frame.antenna or Antenna.nominal(len(live))
    tapers, blocks = measure_tapers(rdm), to_blocks(rdm)

    covariance, count = window_covariance(blocks, TRAINING_BLOCKS, TRAINING_COLUMNS)
    samples = count / _cells_per_sample(tapers[0], 64) / _cells_per_sample(tapers[1], 5)
    samples = np.where(samples >= m + 3, samples, 0).astype(np.float32)
    if len(frame.range_rate) < TRAINING_COLUMNS or (samples > 0).sum() <= 0.5 * (count > 0).sum():
        raise ValueError(f"a map of shape {frame.rdm.shape} has too few cells to train STAP on")
    power = np.einsum("...ii->...", covariance).real / np.float32(m)
    floor = _noise_floor(power)
    loading = LOADING * floor + 1e-6 * power  # the second term outweighs float32's rounding
    np.einsum("...ii->...i", covariance)[...] += loading[..., None]
    antenna = replace(antenna, positions=antenna.positions[live])
    power = np.maximum(power, floor * LOADING)
    return Stap(frame, antenna, tapers, blocks, np.linalg.inv(covariance), power, floor, samples)
