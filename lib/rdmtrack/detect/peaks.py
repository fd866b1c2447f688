"""From a map of scores to a list of targets. Doppler wraps; range does not."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rdmtrack.detect.stap import Stap

WINDOW = np.array([(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1)])  # W(k) of equation 4


@dataclass(frozen=True)
class Peaks:
    """What a detector found in one map."""

    image: np.ndarray  # (rows, columns) every cell's score
    cells: np.ndarray  # (n, 2) whole row and column
    places: np.ndarray  # (n, 2) fractional row and column
    scores: np.ndarray  # (n,)
    features: np.ndarray | None = None  # (n, 32) from a network


class Detector(Protocol):
    """Anything that finds the peaks above a threshold."""

    def threshold(self, false_alarm_rate: float) -> float: ...

    def __call__(self, field: Stap, threshold: float) -> Peaks: ...


def windows(values: np.ndarray, cells: np.ndarray, outside: float) -> np.ndarray:
    """The 3 x 3 values (n, 9) around whole cells (n, 2); `outside` past the ends of range."""
    rows, columns = np.moveaxis(cells[:, None] + WINDOW, -1, 0)
    found = values[rows.clip(0, len(values) - 1), columns % values.shape[1]]
    return np.where((rows >= 0) & (rows < len(values)), found, outside)


def find_peaks(scores: np.ndarray, threshold: float) -> np.ndarray:
    """The cells (n, 2) above `threshold` that beat their 8 neighbours; of a tie, the first."""
    cells = np.argwhere(scores > threshold)
    return cells[windows(scores, cells, -np.inf).argmax(1) == 4]


def power_peaks(power: np.ndarray, threshold: float) -> Peaks:
    """The peaks of a map of power, placed by equation 4 with power for weights."""
    cells = find_peaks(power, threshold)
    return Peaks(power, cells, centroid(cells, windows(power, cells, 0)), power[*cells.T])


def centroid(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Equation 4: fractional cells (n, 2), from the `weights` (n, 9) of each cell's window."""
    return cells + weights @ WINDOW / weights.sum(1, keepdims=True)
