"""The hybrid detector without its network: what signal processing alone wins back."""

import numpy as np

from rdmtrack.detect.candidates import LEVEL, screen
from rdmtrack.detect.peaks import Peaks
from rdmtrack.detect.placing import place
from rdmtrack.detect.stap import Stap

TESTS_A_CELL = 8  # about; five views and three beams are far from independent


class Retapered:
    """The best of five views and a fan of beams, with sidelobes discounted."""

    def threshold(self, false_alarm_rate: float) -> float:
        """The power that Gaussian interference exceeds at about this rate a cell."""
        return -np.log(false_alarm_rate / TESTS_A_CELL)

    def __call__(self, field: Stap, threshold: float) -> Peaks:
        """The peaks whose power is above `threshold`."""
        found = screen(field, min(threshold, LEVEL))
        return place(found, found.power, threshold)
