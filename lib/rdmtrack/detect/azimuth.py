"""A detection's angle, from the channels' phases at its peak. Every detector uses this."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from rdmtrack.detect.stap import Stap

GRID = np.linspace(-1, 1, 201)  # in units of the antenna's reach


@dataclass(frozen=True)
class Bearings:
    """Each array is (n,). Angles are direction cosines off the beam's centre."""

    offset: np.ndarray  # the likeliest angle
    pull: np.ndarray  # the likelihood's mean, about that angle
    spread: np.ndarray  # and its root mean square
    sinr: np.ndarray  # signal over interference after STAP, at that angle
    cnr: np.ndarray  # interference over noise before STAP


def estimate_bearings(field: Stap, cells: np.ndarray) -> Bearings:
    """Maximise |s^H R^-1 x|^2 / (s^H R^-1 s) over the angle of s, at whole cells (n, 2).

    No prior draws the estimate to the beam's centre: a tracker could not average that bias out.
    """
    x, inverse, cnr = field.at(cells)
    grid = GRID * field.antenna.reach
    s, step = field.antenna.steering(grid), grid[1] - grid[0]
    pairs = (s.conj()[:, :, None] * s[:, None]).reshape(len(s), -1)
    gain = (inverse.reshape(-1, pairs.shape[1]) @ pairs.T).real
    fit = np.abs(np.einsum("nab,nb->na", inverse, x) @ s.conj().T) ** 2 / gain
    fit *= 1 - 1e-9 * GRID**2  # one channel fits every angle alike: then take the centre
    best = fit.argmax(1).clip(1, len(grid) - 2)
    left, middle, right = np.take_along_axis(fit, best[:, None] + [-1, 0, 1], axis=1).T
    curvature = np.maximum(2 * middle - left - right, 1e-12)
    offset = grid[best] + step * np.clip((right - left) / (2 * curvature), -1, 1)

    likelihood, error = softmax(fit, axis=1), grid - offset[:, None]
    sharp = curvature > 1  # narrower than the grid can show: use the parabola's width
    pull = np.where(sharp, 0, (likelihood * error).sum(1))
    spread = np.sqrt(np.where(sharp, step**2 / curvature, (likelihood * error**2).sum(1)))
    return Bearings(offset, pull, spread, np.maximum(middle, 1), cnr)
