"""Space-time adaptive processing after the Doppler FFT: cancel clutter between channels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.covariance import (
    BLOCK,
    TRAINING_BLOCKS,
    TRAINING_COLUMNS,
    adaptive_weights,
    whiten,
    window_covariance,
)
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.kernels import kernel, share, square
from rdmtrack.radar.taper import Tapers, measure_tapers

SAMPLES_A_CHANNEL = 6  # a short map with many channels gets a wider window, to reach this
LOADING = 1e-3  # of the noise floor, added to each covariance's diagonal
DEAD = 0.02  # a channel whose voltage is below this share of the strongest's is left out


@dataclass(frozen=True)
class Stap:
    """A frame with its interference estimated. Every detector starts here."""

    frame: Frame
    antenna: Antenna  # the live channels; nominal if the frame has no geometry
    tapers: Tapers
    planes: np.ndarray  # (m, rows, columns) the live channels, scaled into complex64
    filled: np.ndarray  # (rows, columns) the cells that are not blanked
    whitener: np.ndarray  # (blocks, m, m, columns) W, with W^H W the inverse covariance R^-1
    power: np.ndarray  # (blocks, columns) mean interference power a channel
    floor: np.ndarray  # (blocks, 1) the part of that which is noise
    samples: np.ndarray  # (blocks, columns) independent samples behind R; 0 if too few

    def beams(self, offsets: np.ndarray) -> np.ndarray:
        """Adaptive matched filter outputs w^H x (k, rows, columns), of unit interference power.

        `offsets` (k,) are direction cosines off the beam's centre.
        """
        out = np.empty((len(offsets), *self.filled.shape), np.complex64)
        self._steer(offsets, 1, self.planes[None], out, np.empty((0, 0), np.float32))
        return out

    def strongest(
        self,
        offsets: np.ndarray,
        scale: np.ndarray,
        best: np.ndarray,
        maps: Any = None,
    ) -> np.ndarray:
        """Raise `best` (rows, columns) to each of those beams' power, times `scale` a block.

        Other `maps` (k, m, rows, columns) with this interference may take this one's place.
        """
        none = np.empty((0, 0, 0), np.complex64)
        self._steer(offsets, scale, self.planes[None] if maps is None else maps, none, best)
        return best

    def _steer(self, offsets: np.ndarray, scale: np.ndarray | int, *arrays: np.ndarray) -> None:
        s, scale = self.antenna.steering(offsets).astype(np.complex64), scale * (self.samples > 0)
        share(_beams, len(scale), self.whitener, s, scale.astype(np.float32), *arrays)

    def tail(self) -> tuple[np.ndarray, np.ndarray]:
        """a and b (blocks, columns) of P(|w^H x|^2 > t) = (1 + a t)^-b on interference.

        Estimating R from K samples fattens the tail of exp(-t), the more so at the map's edge and
        with many channels: a = rho / K at the mean loss factor rho, and b = K - m + 1.
        """
        m = len(self.planes)
        k = np.maximum(self.samples, m)
        return (k - m + 2) / (k + 1) / k, k - m + 1

    def per_cell(self, per_block: np.ndarray) -> np.ndarray:
        """(blocks, columns) to (rows, columns)."""
        return np.repeat(per_block, BLOCK, axis=0)[: len(self.filled)]

    def at(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At whole cells (n, 2): the samples x (n, m), and W (n, m, m)."""
        rows, columns = cells.T
        return self.planes[:, rows, columns].T, self.whitener[rows // BLOCK, :, :, columns]


def at_blocks(per_block: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Values (n,) of a (blocks, columns) array at whole cells (n, 2)."""
    return per_block[cells[:, 0] // BLOCK, cells[:, 1] % per_block.shape[1]]


@kernel
def _beams(
    first: int,
    last: int,
    whitener: np.ndarray,
    steering: np.ndarray,
    scale: np.ndarray,
    maps: np.ndarray,
    beams: np.ndarray,
    best: np.ndarray,
) -> None:
    """Fill whichever of `beams` and `best` is not empty."""
    count, m, rows, columns = maps.shape
    weights, beam = np.empty((m, columns), np.complex64), np.empty(columns, np.complex64)
    for block in range(first, last):
        factor = scale[block]
        for k, s in enumerate(steering):
            adaptive_weights(whitener[block], s, weights)
            for view, down in np.ndindex(count, min(BLOCK, rows - block * BLOCK)):
                beam[:], row = 0, block * BLOCK + down
                for a in range(m):
                    w, x = weights[a], maps[view, a, row]
                    for c in range(columns):
                        beam[c] += w[c].conjugate() * x[c]
                if len(beams):
                    for c in range(columns):  # an array expression takes seconds to compile
                        beams[k, row, c] = beam[c] * factor[c]
                else:
                    line = best[row]
                    for c in range(columns):
                        line[c] = max(line[c], square(beam[c]) * factor[c])


def _noise_floor(power: np.ndarray) -> np.ndarray:
    """The quieter columns' power (blocks, 1), blanked ones aside."""
    ranked = np.sort(power, axis=1)
    blank = (ranked <= 0).sum(1, keepdims=True)
    place = blank + (power.shape[1] - 1 - blank) // 4
    return np.take_along_axis(ranked, place, axis=1).clip(1e-20)


def interference(planes: np.ndarray, used: np.ndarray, tapers: Tapers) -> dict[str, Any]:
    """The last four fields of `Stap`, from the training cells marked in `used`."""
    m, rows, columns = planes.shape
    along, across = tapers[0].cells_a_sample(64), tapers[1].cells_a_sample(TRAINING_COLUMNS)
    wanted = SAMPLES_A_CHANNEL * m * along * across / np.clip(rows - 3 * BLOCK, BLOCK, 128)
    width = max(TRAINING_COLUMNS, int(min(wanted, columns / 4)) | 1)
    covariance, count = window_covariance(planes, used, TRAINING_BLOCKS, width)
    samples = count / (along * tapers[1].cells_a_sample(width))
    power = np.einsum("biic->bc", covariance.real) / m
    floor = _noise_floor(power)
    loading = LOADING * floor + 1e-6 * power  # the second term outweighs float32's rounding
    return {
        "whitener": whiten(covariance, loading),
        "power": np.maximum(power, LOADING * floor),
        "floor": floor,
        "samples": samples * (samples >= m + 3),
    }


def stap(frame: Frame) -> Stap:
    """Estimate and invert the interference covariance around every cell of a frame."""
    planes, live = frame.planes(DEAD)
    antenna = frame.antenna or Antenna.nominal(len(live))
    antenna = replace(antenna, positions=antenna.positions[live])
    if planes.shape[2] >= TRAINING_COLUMNS:
        tapers, filled = measure_tapers(planes), planes[0] != 0
        field = Stap(frame, antenna, tapers, planes, filled, **interference(planes, filled, tapers))
        if np.mean((field.samples > 0)[filled[::BLOCK]]) > 0.5:
            return field
    raise ValueError(f"a map of shape {frame.rdm.shape} has too few cells to train STAP on")
