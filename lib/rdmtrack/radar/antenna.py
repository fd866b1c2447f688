"""A line array and its beam, in direction cosines `u` along the array's axis."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Antenna:
    """Channel `positions` (m,) in wavelengths, and the beam's centre and one-way 3 dB width."""

    positions: np.ndarray
    look: float
    beamwidth: float

    @classmethod
    def nominal(cls, channels: int) -> "Antenna":
        """What to assume of an unknown array: evenly spaced, looking broadside."""
        return cls(np.arange(channels) / 2, 0.0, 2 / channels)

    def steering(self, offset: np.ndarray) -> np.ndarray:
        """The channels' phases (..., m) for an echo `offset` (...) from the beam's centre."""
        return np.exp(2j * np.pi * np.multiply.outer(self.look + offset, self.positions))

    def gain(self, offset: np.ndarray) -> np.ndarray:
        """Two-way voltage gain `offset` from the beam's centre."""
        return np.exp(-4 * np.log(2) * (offset / self.beamwidth) ** 2)

    @property
    def reach(self) -> float:
        """How far off the beam's centre an echo can be placed: one beamwidth, if unambiguous."""
        gaps = np.diff(np.unique(self.positions))
        return min(self.beamwidth, 0.5 / gaps.min()) if len(gaps) else self.beamwidth
