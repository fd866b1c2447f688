"""From raw samples to a range-Doppler map."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import fft
from scipy.constants import speed_of_light

from rdmtrack.radar.frame import Frame, check_size
from rdmtrack.radar.taper import make_taper


def frame_from_cube(
    cube: np.ndarray,
    bandwidth: float,
    pulse_rate: float,
    wavelength: float,
    *,
    taper: Any = "hamming",
    first_range: float = 0.0,
    compressed: bool = False,
    doppler_sign: int = 1,
    **geometry: Any,
) -> Frame:
    """Taper and transform a (sample, pulse, channel) cube. `geometry` is any other key of a frame.

    Samples are a dechirped sweep of `bandwidth` Hz, or with `compressed`, range cells already,
    `bandwidth` of them a second. Real samples give half as many cells. `doppler_sign` is 1 if a
    receding target's phase advances from pulse to pulse, as in FMCW, and -1 if it falls behind.
    Doppler repeats, so the map takes the span that is centred on the ground's own range-rate.
    `taper` is any window of `scipy.signal.get_window`, such as "hann", or None.
    """
    cube = np.asarray(cube)
    if cube.ndim not in (2, 3) or cube.dtype.kind not in "iufc" or min(cube.shape[:2]) < 4:
        raise ValueError(f"a cube holds numbers as (sample, pulse, channel), not {cube.shape}")
    check_size(cube.size)
    if not all(0 < x < np.inf for x in (bandwidth, pulse_rate, wavelength)) or doppler_sign**2 != 1:
        raise ValueError("bandwidth, pulse_rate and wavelength must be positive; doppler_sign +-1")
    taper = taper or "boxcar"
    rdm, (samples, pulses) = np.atleast_3d(cube), cube.shape[:2]
    if not compressed:
        rdm = fft.fft(rdm * make_taper(taper, samples).weights[:, None, None], axis=0, norm="ortho")
        rdm = rdm if np.iscomplexobj(cube) else rdm[: samples // 2]
    rdm = fft.fft(rdm * make_taper(taper, pulses).weights[:, None], axis=1, norm="ortho")
    distance = first_range + np.arange(len(rdm)) * speed_of_light / (2 * bandwidth)
    step = doppler_sign * pulse_rate * wavelength / 2 / pulses
    frame = Frame(rdm, distance, step * np.arange(pulses), wavelength=wavelength, **geometry)
    first = round(_ground_rate(frame) / step) - pulses // 2
    return replace(frame, rdm=np.roll(rdm, -first, 1), range_rate=frame.range_rate + first * step)


def _ground_rate(frame: Frame) -> float:
    """The range-rate of the ground at the beam's centre; 0 if that is not known."""
    if frame.platform_velocity is None or frame.look is None:
        return 0.0
    return float(-frame.look @ frame.platform_velocity)
