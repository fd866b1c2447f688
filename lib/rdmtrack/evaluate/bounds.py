"""What no detector can beat, for a target of known signal-to-interference ratio."""

import numpy as np
from scipy.stats import ncx2

from rdmtrack.radar.antenna import Antenna


def detection_bound(sinr: np.ndarray, false_alarm_rate: float) -> np.ndarray:
    """The chance (n,) of detection with covariance, place and angle known, and no taper."""
    return ncx2.sf(-2 * np.log(false_alarm_rate), 2, 2 * sinr)


def cramer_rao(snr: np.ndarray, antenna: Antenna) -> np.ndarray:
    """The least sigma (n, 3) in row, column and direction cosine, in white noise.

    `snr` (n,) is summed over channels. Each is a tone's frequency: variance 1 / (2 snr var(phase
    slope)), over samples, pulses and channel positions.
    """
    spread = (2 * np.pi) ** 2 * np.array([1 / 12, 1 / 12, np.var(antenna.positions)])
    return 1 / np.sqrt(2 * np.outer(snr, spread))
