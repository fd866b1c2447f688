"""Tapers: the weights on samples and pulses that spread a point target over nearby cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft, ndimage

from rdmtrack.radar.geometry import wrap

FLAT = 0.1  # a taper that correlates neighbouring cells less than this does not show its middle


@dataclass(frozen=True)
class Taper:
    """The taper of one axis, in the FFT's own order of samples."""

    weights: np.ndarray  # (n,) of unit mean square, so a cell's noise power stays as it was
    middle: float  # the sample at the middle of the dwell: n / 2, or 0 if the phase is centred

    def correlation(self, lags: np.ndarray | int) -> np.ndarray:
        """The noise's complex correlation between cells `lags` apart."""
        return fft.fft(self.weights**2, norm="forward")[lags % len(self.weights)]

    def response(self, cells: np.ndarray) -> np.ndarray:
        """What unit-energy echoes at fractional `cells` (k,) leave along the axis (n, k)."""
        n = len(self.weights)
        time = self.middle + wrap(np.arange(n) - self.middle, n)
        samples = np.exp(2j * np.pi / n * np.outer(time, cells))
        return fft.fft(self.weights[:, None] * samples, axis=0, norm="forward")

    def matched(self, shifts: np.ndarray, reach: int, loading: np.ndarray | float) -> np.ndarray:
        """Filters (..., shifts, 2 reach + 1) for a target `shifts` of a cell from the middle tap.

        A taper correlates the noise of neighbouring cells. Each filter is (R^-1 g)^H, for that
        correlation R and the target's response g, so it undoes the taper as far as its taps can.
        `loading` (..., taps) is other noise, of which each tap has its own. Unit noise comes out.
        """
        taps = np.arange(-reach, reach + 1)
        noise = self.correlation(taps[:, None] - taps)
        loaded = noise + np.eye(len(taps)) * np.atleast_1d(loading)[..., None]
        g = self.response(shifts)[taps % len(self.weights)]
        h = np.linalg.inv(loaded) @ g
        return (h / np.sqrt((h.conj() * g).real.sum(-2, keepdims=True))).conj().mT

    def after(self, taps: np.ndarray) -> "Taper":
        """The taper that is left once a map has passed through one such filter."""
        n = len(self.weights)
        weights = self.weights * np.abs(fft.ifft(taps, max(n, len(taps)))[:n])
        return Taper(weights / np.sqrt(np.mean(weights**2)), self.middle)

    def cells_a_sample(self, length: int) -> float:
        """How many of `length` neighbouring cells are worth one independent sample of power."""
        lags = np.arange(1, min(length, 9))
        return float(1 + 2 * np.sum((1 - lags / length) * np.abs(self.correlation(lags)) ** 2))


Tapers = tuple[Taper, Taper]  # along range, along Doppler


def make_taper(window: Any, length: int, centred: bool = False, filled: float = 1.0) -> Taper:
    """Any window of `scipy.signal.get_window` ("boxcar" is none), over a share of the FFT."""
    from scipy.signal import get_window  # slow to import, and only simulation needs it

    n = round(length * filled)
    weights, shift = np.pad(get_window(window, n, fftbins=False), (0, length - n)), n // 2 * centred
    return Taper(np.roll(weights, -shift) / np.sqrt(np.mean(weights**2)), (n - 1) / 2 - shift)


def measure_tapers(planes: np.ndarray, samples: int = 2**17) -> Tapers:
    """Both tapers of a map (m, rows, columns), from about `samples` of its own cells.

    Undoing one FFT leaves white noise times the taper. Each column is first scaled to the same
    power, so that a clutter ridge does not drown the rest, and lines with a strong target are
    left out.
    """
    step = planes.size // samples
    rows = planes[:, :: max(1, min(step, planes.shape[1] // 64))]
    level = _typical(np.mean(np.abs(rows) ** 2, axis=0)) ** 0.5
    scale = np.divide(1, level, out=np.zeros_like(level), where=level > 0)
    stride = max(1, min(step, len(scale) // 32))
    return _line_taper((planes[..., ::stride] * scale[::stride]).mT), _line_taper(rows * scale)


def _typical(power: np.ndarray) -> np.ndarray:
    """Each column's mean (columns,) of `power` (rows, columns), without its loudest tenth."""
    return np.sort(power, axis=0)[: len(power) - len(power) // 10].mean(0)


def _line_taper(lines: np.ndarray) -> Taper:
    loudness = np.abs(lines).max((0, 2))
    usual = np.quantile(loudness[loudness > 0] if loudness.any() else 0, 0.5)
    lines = lines[:, loudness <= 2 * usual]
    power = np.mean(np.abs(fft.ifft(lines)) ** 2, axis=(0, 1), dtype=float)
    n = len(power)
    power = ndimage.uniform_filter1d(power, n // 128 | 1, mode="wrap").clip(1e-30)
    neighbour = fft.fft(power)[1] / power.sum()
    middle = -np.angle(neighbour) / (2 * np.pi) * n if abs(neighbour) > FLAT else (n - 1) / 2
    return Taper(np.sqrt(power / power.mean()), middle)
