"""The constant false-alarm rate test on STAP's output: paper 1's baseline detector."""

import numpy as np

from rdmtrack.detect.peaks import Peaks, power_peaks
from rdmtrack.detect.stap import Stap


def cfar_scores(field: Stap) -> np.ndarray:
    """The statistic 2 |w^H x|^2 (rows, columns), steered at the beam's centre.

    Estimating the covariance from K samples fattens its tail, the more so at the map's edge and
    with many channels. It is corrected to be chi-square with 2 degrees of freedom everywhere,
    from P(|w^H x|^2 > t) = (1 + rho t / K)^-(K - m + 1) at the mean loss factor rho.
    """
    m = len(field.blocks)
    k = np.maximum(field.samples, m)
    rho = (k - m + 2) / (k + 1)
    power = np.abs(field.beams(np.zeros(1))[0]) ** 2
    return field.per_cell(2 * (k - m + 1)) * np.log1p(field.per_cell(rho / k) * power)


class Cfar:
    """STAP + CFAR."""

    def threshold(self, false_alarm_rate: float) -> float:
        """The score that interference exceeds at this rate a cell; the paper's 30 is 3.1e-7."""
        return -2 * np.log(false_alarm_rate)

    def __call__(self, field: Stap, threshold: float) -> Peaks:
        """The peaks that score above `threshold`."""
        return power_peaks(cfar_scores(field), threshold)
