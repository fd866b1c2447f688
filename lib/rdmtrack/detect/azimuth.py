"""A detection's angle, from the channels' phases at its peak. Every detector uses this."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from rdmtrack.detect.peaks import vertex
from rdmtrack.radar.antenna import Antenna


@dataclass(frozen=True)
class Bearings:
    """Each array is (n,). Angles are direction cosines off the beam's centre."""

    offset: np.ndarray  # the likeliest angle
    pull: np.ndarray  # the likelihood's mean, about that angle
    spread: np.ndarray  # and its root mean square
    sinr: np.ndarray  # signal over interference after STAP, at that angle


def angle_fit(steering: np.ndarray, x: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """|s^H R^-1 x|^2 / (s^H R^-1 s) (n, k), for each s of (k, m), x (n, m) and W (n, m, m)."""
    white = (whitener.reshape(-1, x.shape[1]) @ steering.T).reshape(*x.shape, len(steering))
    z = np.einsum("nab,nb->na", whitener, x).conj()
    return np.abs(np.einsum("na,nak->nk", z, white)) ** 2 / (np.abs(white) ** 2).sum(1)


def estimate_bearings(antenna: Antenna, x: np.ndarray, whitener: np.ndarray) -> Bearings:
    """Maximise `angle_fit` over the antenna's reach.

    No prior draws the estimate to the beam's centre: a tracker could not average that bias out.
    """
    grid, step = np.linspace(-1, 1, max(len(antenna.fan(16)), 101), retstep=True)
    fit = angle_fit(antenna.steering(grid * antenna.reach), x, whitener)
    fit *= 1 - 1e-9 * grid**2  # one channel fits every angle alike: then take the centre
    index, height, curvature = vertex(fit)
    offset = index * step - 1
    likelihood, error = softmax(fit, axis=1), grid - offset[:, None]
    sharp = curvature > 1  # narrower than the grid can show: use the parabola's width
    pull = np.where(sharp, 0, (likelihood * error).sum(1))
    spread = np.sqrt(np.where(sharp, step**2 / curvature, (likelihood * error**2).sum(1)))
    unit = antenna.reach
    return Bearings(unit * offset, unit * pull, unit * spread, np.maximum(height, 1))
