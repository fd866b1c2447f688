"""A line array and its beam, in direction cosines `u` along the array's axis."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Antenna:
    """Channel `positions` (m,) in wavelengths, and the beam's centre and one-way 3 dB width."""

    positions: np.ndarray
    look: float = 0.0
    beamwidth: float = np.inf  # not known: an echo may come from anywhere

    @classmethod
    def nominal(cls, channels: int) -> "Antenna":
        """What to assume of an unknown array: evenly spaced, and open to every angle."""
        return cls(np.arange(channels) / 2)

    def steering(self, offset: np.ndarray) -> np.ndarray:
        """The channels' phases (..., m) for an echo `offset` (...) from the beam's centre."""
        return np.exp(2j * np.pi * np.multiply.outer(self.look + offset, self.positions))

    def gain(self, offset: np.ndarray) -> np.ndarray:
        """Two-way voltage gain `offset` from the beam's centre."""
        return np.exp(-4 * np.log(2) * (offset / self.beamwidth) ** 2)

    @property
    def aperture(self) -> float:
        """The array's length in wavelengths, each channel's share included."""
        return float(np.ptp(self.positions) * (1 + 1 / max(len(self.positions) - 1, 1)))

    @property
    def width(self) -> float:
        """lambda / L of equation 14: the beamwidth, or the array's own if that is not known."""
        return self.beamwidth if self.beamwidth < np.inf else 1 / max(self.aperture, 0.5)

    @property
    def reach(self) -> float:
        """How far off the beam's centre an echo can be placed: one beamwidth, if unambiguous."""
        gap = np.diff(np.unique(self.positions)).min(initial=np.inf)
        return min(self.beamwidth, 0.5 / gap if gap < np.inf else 1.0, 1.0)

    def fan(self, density: float) -> np.ndarray:
        """Offsets (k,) that cover the reach, `density` to each of the array's own beamwidths."""
        count = min(int(np.ceil(2 * self.reach * self.aperture * density - 1e-9)), 4096) | 1
        return (np.arange(count) - count // 2) * 2 * self.reach / count
