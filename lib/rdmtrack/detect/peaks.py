"""From a map of scores to a list of targets. Both axes wrap, as an FFT's do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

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
    snapshots: tuple[np.ndarray, np.ndarray] | None = None  # x and W, if better than the cell's
    sigmas: np.ndarray | None = None  # (n, 2) cells, if the way of placing gives them


class Detector(Protocol):
    """Anything that finds the peaks above a threshold."""

    def threshold(self, false_alarm_rate: float) -> float: ...

    def __call__(self, field: Stap, threshold: float) -> Peaks: ...


@dataclass(kw_only=True)
class Calibrated:
    """What a trained detector knows beside its weights."""

    calibration: Sequence[tuple[float, float]] = ()  # false-alarm rates a cell, and their scores
    losses: Sequence[float] = ()  # in the course of training

    @property
    def notes(self) -> dict[str, Any]:
        """Both, for the header of its file."""
        return {"calibration": self.calibration, "losses": self.losses}

    def threshold(self, false_alarm_rate: float) -> float:
        """The score that gave this rate on tuning maps; linear in log rate between and beyond."""
        rates, scores = np.array(sorted(self.calibration)).T
        k = np.searchsorted(rates[1:-1], false_alarm_rate)
        share = np.log(false_alarm_rate / rates[k]) / np.log(rates[k + 1] / rates[k])
        return float(scores[k] + share * (scores[k + 1] - scores[k]))


def windows(values: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The 3 x 3 values (n, 9) around whole cells (n, 2)."""
    return values[*np.moveaxis((cells[:, None] + WINDOW) % values.shape, -1, 0)]


def find_peaks(scores: np.ndarray, threshold: float) -> np.ndarray:
    """The cells (n, 2) above `threshold` that beat their 8 neighbours; of a tie, the first."""
    cells = np.column_stack(np.divmod(np.flatnonzero(scores > threshold), scores.shape[1]))
    return cells[windows(scores, cells).argmax(1) == 4]


def power_peaks(power: np.ndarray, threshold: float) -> Peaks:
    """The peaks of a map of power, placed by equation 4 with power for weights."""
    cells = find_peaks(power, threshold)
    return Peaks(power, cells, centroid(cells, windows(power, cells)), power[*cells.T])


def vertex(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parabola through the top of each row of (n, k): its index, height and curvature (n,)."""
    best = values.argmax(1).clip(1, values.shape[1] - 2)
    left, middle, right = np.take_along_axis(values, best[:, None] + [-1, 0, 1], axis=1).T
    curvature = np.maximum(2 * middle - left - right, 1e-12)
    return best + np.clip((right - left) / (2 * curvature), -1, 1), middle, curvature


def centroid(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Equation 4: fractional cells (n, 2), from the `weights` (n, 9) of each cell's window."""
    return cells + weights @ WINDOW / weights.sum(1, keepdims=True)
