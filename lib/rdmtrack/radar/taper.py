"""Tapers: the weights on samples and pulses that spread a point target over nearby cells.

A taper here has unit mean square, so it leaves the noise power of a cell as it was.
"""

from typing import Any

import numpy as np
from scipy import fft, ndimage

from rdmtrack.radar.geometry import wrap

Tapers = tuple[np.ndarray, np.ndarray]  # along range, along Doppler


def make_taper(window: Any, length: int) -> np.ndarray:
    """A taper (length,) from any window of `scipy.signal.get_window`; "boxcar" is none."""
    from scipy.signal import get_window  # slow to import, and only simulation needs it

    taper = get_window(window, length, fftbins=False)
    return taper / np.sqrt(np.mean(taper**2))


def measure_tapers(rdm: np.ndarray, lines: int = 128) -> Tapers:
    """Both tapers of a map (range, range-rate, channel), from its own spectrum.

    Undoing one FFT leaves white noise times the taper. Each column is first scaled to the same
    power, so that a clutter ridge does not drown the rest.
    """
    rows = rdm[:: max(1, len(rdm) // lines)]
    level = np.sqrt(np.mean(np.abs(rows) ** 2, axis=(0, 2), keepdims=True))
    scale = np.divide(1, level, out=np.zeros_like(level), where=level > 0)
    step = max(1, rdm.shape[1] // lines)
    columns = (rdm[:, ::step] * scale[:, ::step]).swapaxes(0, 1)
    return _line_taper(columns), _line_taper(rows * scale)


def _line_taper(lines: np.ndarray) -> np.ndarray:
    power = np.mean(np.abs(fft.ifft(lines, axis=1)) ** 2, axis=(0, 2), dtype=float)
    power = ndimage.uniform_filter1d(power, len(power) // 64 | 1, mode="wrap").clip(1e-30)
    return np.sqrt(power / power.mean())


def correlation(taper: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """The noise's complex correlation between cells `lags` apart."""
    return fft.fft(taper**2, norm="forward")[lags % len(taper)]


def point_samples(taper: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Untapered samples (length, n) of unit-energy echoes that land on fractional `cells` (n,).

    Time runs through the taper's middle, wherever the FFT's phase origin put that.
    """
    n = len(taper)
    neighbour = correlation(taper, np.array(1))
    middle = -np.angle(neighbour) / (2 * np.pi) * n if abs(neighbour) > 0.1 else (n - 1) / 2
    time = middle + wrap(np.arange(n) - middle, n)
    return np.exp(2j * np.pi * np.outer(time, cells) / n) / np.sqrt(n)


def point_response(taper: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """What those echoes leave along one axis of a map (length, n)."""
    return fft.fft(taper[:, None] * point_samples(taper, cells), axis=0, norm="ortho")
