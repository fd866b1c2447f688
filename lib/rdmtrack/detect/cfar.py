"""The constant false-alarm rate test on STAP's output: paper 1's baseline detector."""

import numpy as np

from rdmtrack.detect.peaks import Peaks, power_peaks
from rdmtrack.detect.stap import Stap


def cfar_scores(field: Stap) -> np.ndarray:
    """The statistic 2 |w^H x|^2 (rows, columns), steered at the beam's centre.

    It is corrected for the number of training cells, to be chi-square with 2 degrees of freedom
    everywhere.
    """
    a, b = field.tail()
    scores = field.strongest(np.zeros(1), a, np.zeros(field.filled.shape, np.float32))
    np.log1p(scores, out=scores)
    scores *= field.per_cell(2 * b)
    return scores


class Cfar:
    """STAP + CFAR."""

    def threshold(self, false_alarm_rate: float) -> float:
        """The score that interference exceeds at this rate a cell; the paper's 30 is 3.1e-7."""
        return -2 * np.log(false_alarm_rate)

    def __call__(self, field: Stap, threshold: float) -> Peaks:
        """The peaks that score above `threshold`."""
        return power_peaks(cfar_scores(field), threshold)
