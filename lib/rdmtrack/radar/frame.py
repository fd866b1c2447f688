"""One range-Doppler map with what is known of the radar that made it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.geometry import direction

MAX_SAMPLES = 2**29  # of one map: 8192 x 2048 x 32 channels
MAX_CHANNELS = 48
MAX_GAP = 100  # wavelengths between channels
SCALARS = ("time", "look_azimuth", "look_elevation", "beamwidth", "wavelength")
VECTORS = ("platform_position", "platform_velocity", "array_axis")


@dataclass
class Frame:
    """A complex map `rdm` (range, range-rate, channel) and its axes; see docs/formats.md."""

    rdm: np.ndarray
    range: np.ndarray
    range_rate: np.ndarray
    time: float | None = None
    platform_position: np.ndarray | None = None
    platform_velocity: np.ndarray | None = None
    look_azimuth: float | None = None
    look_elevation: float | None = None
    beamwidth: float | None = None
    wavelength: float | None = None
    channel_positions: np.ndarray | None = None
    array_axis: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.range = _axis("range", self.range)
        self.range_rate = _axis("range_rate", self.range_rate)
        self.rdm = _map(self.rdm, (len(self.range), len(self.range_rate)))
        sizes = dict.fromkeys(SCALARS, 1) | dict.fromkeys(VECTORS, 3)
        for name, size in (sizes | {"channel_positions": self.rdm.shape[2]}).items():
            if (value := getattr(self, name)) is not None:
                numbers = _numbers(name, value)
                if len(numbers) != size:
                    raise ValueError(f"{name} holds {len(numbers)} numbers; it needs {size}")
                setattr(self, name, numbers.item() if name in SCALARS else numbers)
        for name, limit in (("wavelength", np.inf), ("beamwidth", np.pi)):
            if (value := getattr(self, name)) is not None and not 0 < value <= limit:
                raise ValueError(f"{name} is {value:g}; it must be positive, in metres or radians")
        for name, limit in (("look_azimuth", 2 * np.pi), ("look_elevation", np.pi / 2)):
            if (value := getattr(self, name)) is not None and abs(value) > limit + 1e-6:
                raise ValueError(f"{name} is {value:g}; angles are in radians, not degrees")

        if self.wavelength and self.channel_positions is not None:
            gap = np.diff(np.sort(self.channel_positions)).max(initial=0) / self.wavelength
            if gap > MAX_GAP:
                raise ValueError(f"channels are {gap:.0f} wavelengths apart; both are in metres")

    @property
    def cell(self) -> np.ndarray:
        """A cell's size (2,) in metres and m/s; negative along a descending axis."""
        return np.array([(a[-1] - a[0]) / (len(a) - 1) for a in (self.range, self.range_rate)])

    def coordinates(self, cells: np.ndarray) -> np.ndarray:
        """Fractional (row, column) pairs (n, 2) to range and range-rate (n, 2)."""
        return np.array([self.range[0], self.range_rate[0]]) + cells * self.cell

    @property
    def axis(self) -> np.ndarray | None:
        """The array's unit axis (3,): as given, or else along the platform's velocity."""
        along = self.platform_velocity if self.array_axis is None else self.array_axis
        return None if along is None or not along[:2].any() else along / np.linalg.norm(along)

    def elevation(self, distance: np.ndarray) -> np.ndarray:
        """Elevation of the ground at each range; the beam's, where the height is unknown."""
        if self.platform_position is None:
            return np.full_like(distance, self.look_elevation or 0.0)
        return np.arcsin(np.clip(-self.platform_position[2] / np.maximum(distance, 1e-9), -1, 1))

    @property
    def look(self) -> np.ndarray | None:
        """The unit vector (3,) along the beam's centre; to the ground, if no elevation is given."""
        down = self.look_elevation
        if down is None:
            down = self.elevation(self.range.mean(keepdims=True)).item()
        return None if self.look_azimuth is None else direction(self.look_azimuth, down)

    @property
    def antenna(self) -> Antenna | None:
        """The array and its beam, or None if the frame does not describe them."""
        axis, look = self.axis, self.look
        if axis is None or look is None or self.channel_positions is None or not self.wavelength:
            return None
        positions = self.channel_positions / self.wavelength
        return Antenna(positions, float(axis @ look), self.beamwidth or np.inf)

    def planes(self, dead: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The map as (live channels, rows, columns) in complex64, and which (m,) are live.

        A live channel's voltage is above `dead` times the strongest's. The scale is set near 1.
        """
        level = np.abs(self.rdm[:: len(self.rdm) // 32 + 1]).mean((0, 1), dtype=float)
        level = level if level.all() else np.abs(self.rdm).mean((0, 1), dtype=float)
        if not level.any():
            raise ValueError("rdm is all zeros")
        live, scale = level > dead * level.max(), 2.0 ** -np.frexp(level.max())[1].item()
        planes = np.empty((live.sum(), *self.rdm.shape[:2]), np.complex64)
        for plane, channel in zip(planes, np.flatnonzero(live), strict=True):
            np.multiply(self.rdm[..., channel], scale, out=plane)
        return planes, live


def check_size(samples: float) -> None:
    """Refuse a map past the limit."""
    if samples > MAX_SAMPLES:
        raise ValueError(f"{samples:,.0f} samples are more than the limit of {MAX_SAMPLES:,}")


def _numbers(name: str, value: Any) -> np.ndarray:
    numbers = np.ravel(value)
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must hold finite real numbers")
    return numbers.astype(float)


def _axis(name: str, value: Any) -> np.ndarray:
    axis = _numbers(name, value)
    if len(axis) < 2 or axis[0] == axis[-1]:
        raise ValueError(f"{name} needs two or more different values")
    even, step = np.linspace(axis[0], axis[-1], len(axis), retstep=True)
    if np.abs(axis - even).max() > 0.25 * abs(step):
        raise ValueError(f"{name} must be evenly spaced (was Doppler left unshifted?)")
    return axis


def _map(value: Any, shape: tuple[int, int]) -> np.ndarray:
    rdm = np.asarray(value)
    if rdm.dtype.kind != "c":
        raise ValueError("rdm is not complex: a map of power or dB has lost the phase STAP needs")
    if rdm.ndim not in (2, 3) or rdm.shape[:2] != shape or not rdm.size:
        raise ValueError(
            f"rdm has shape {rdm.shape}, but its axes need {shape} or {(*shape, 'channels')}, "
            "in the order (range, range-rate, channel)"
        )
    check_size(rdm.size)
    if rdm.ndim == 3 and rdm.shape[2] > MAX_CHANNELS:
        raise ValueError(f"the last axis has {rdm.shape[2]} channels; the limit is {MAX_CHANNELS}")
    if not np.isfinite(rdm).all():
        raise ValueError("rdm holds NaN or infinite values")
    return np.atleast_3d(rdm)
