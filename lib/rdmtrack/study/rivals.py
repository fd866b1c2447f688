"""Other answers to the curved measurement, for comparison only. None is in the tracker.

Each follows many runs at once in the plane, from range and azimuth `z` (scans, runs, 2) a second
apart, and yields each scan's state (runs, 4), covariance (runs, 4, 4) and range (runs,).
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import softmax

from rdmtrack.track.beliefs import Beliefs, merged
from rdmtrack.track.kalman import apply, outer, update
from rdmtrack.track.model import SPEED_SIGMA, Model, Outlook
from rdmtrack.track.motion import ConstantVelocity
from rdmtrack.track.scans import Scan

Estimates = Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]
ACCELERATION = 1e-6  # m^2/s^3
PHI = np.eye(4) + np.eye(4, k=2)
Q = ACCELERATION * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(2))
BANK = 15
HARMLESS = 0.2  # Lerro and Bar-Shalom's limit on bias significance, as paper 2 quotes it


def to_polar(x: np.ndarray) -> np.ndarray:
    """East, north and their rates (..., 4) to range, azimuth and theirs."""
    p, v = x[..., 1] + 1j * x[..., 0], x[..., 3] + 1j * x[..., 2]
    return np.stack([abs(p), np.angle(p), abs(p) * (v / p).real, (v / p).imag], axis=-1)


def to_plane(y: np.ndarray) -> np.ndarray:
    """The inverse of `to_polar`."""
    p = y[..., 0] * np.exp(1j * y[..., 1])
    v = p * (y[..., 2] / y[..., 0] + 1j * y[..., 3])
    return np.stack([p.imag, p.real, v.imag, v.real], axis=-1)


def unscented(f: Callable, mean: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, ...]:
    """The mean and covariance of f(x), and its covariance with x, from sigma points."""
    spokes = np.sqrt(3) * np.linalg.cholesky(covariance).mT
    centre, spokes = f(mean), np.concatenate([spokes, -spokes], axis=-2)
    y = f(mean[..., None, :] + spokes) - centre[..., None, :]
    shift = y.sum(-2) / 6
    return centre + shift, y.mT @ y / 6 + outer(shift), spokes.mT @ y / 6


def _first(z: np.ndarray, r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The polar state (runs, 4) of one measurement, and its covariance."""
    known = np.tile([*np.diag(r), SPEED_SIGMA**2], (len(z), 1))
    variance = np.c_[known, (SPEED_SIGMA / z[:, 0]) ** 2]
    return np.pad(z, ((0, 0), (0, 2))), variance[:, None] * np.eye(4)


def ukf(z: np.ndarray, r: np.ndarray) -> Estimates:
    """The unscented Kalman filter."""
    x, p, _ = unscented(to_plane, *_first(z[0], r))
    for k, seen in enumerate(z):
        if k:
            x, p = x @ PHI.T, PHI @ p @ PHI.T + Q
            expected, s, cross = unscented(lambda x: to_polar(x)[..., :2], x, p)
            gain = cross @ np.linalg.inv(s + r)
            x, p = x + apply(gain, seen - expected), p - gain @ cross.mT
        yield x, p, unscented(to_polar, x, p)[0][:, 0]


def polar_bank(z: np.ndarray, r: np.ndarray) -> Estimates:
    """Filters in polar coordinates, where measuring is linear, split on the unknown angle rate."""
    y, p = (np.repeat(a[:, None], BANK, axis=1) for a in _first(z[0], r))
    places = np.linspace(-3.5, 3.5, BANK)
    y[..., 3], p[..., 3, 3] = places * np.sqrt(p[..., 3, 3]), p[..., 3, 3] * 0.3**2
    score = -(places**2) / 2 / (1 - 0.3**2) * np.ones((len(y), 1))
    for k, seen in enumerate(z):
        if k:
            y, p, _ = unscented(lambda y: to_polar(to_plane(y) @ PHI.T), y, p)
            p += Q / outer(np.where([1, 0, 1, 0], 1, y[..., :1]))
            y, p, _, density = update(y, p, seen[:, None] - y[..., :2], np.eye(2, 4), r)
            score += density
        weight, (x, spread, _) = softmax(score, axis=1), unscented(to_plane, y, p)
        mean = np.einsum("nk,nki->ni", weight, x)
        spread = np.einsum("nk,nkij->nij", weight, spread + outer(x - mean[:, None]))
        yield mean, spread, (weight * y[..., 0]).sum(1)


def in_tracker(
    z: np.ndarray, r: np.ndarray, mixtures: bool = False, inflate: bool = False
) -> Estimates:
    """The tracker's own filter, deaf to range-rate: the EKF, or with paper 2's `mixtures`.

    With `inflate`, the range variance is raised until the track's bias significance is harmless.
    """
    model, each = Model(ConstantVelocity(ACCELERATION), mixtures), np.arange(z.shape[1])
    plane, unbounded = [0, 1, 3, 4], np.full(3, np.nan)
    beliefs: Beliefs | None = None
    for seen in z:
        noise = np.tile(np.diag([r[0, 0], 1e12, r[1, 1]]), (len(each), 1, 1))
        scan = Scan(0, np.zeros(6), np.insert(seen, 1, 0, axis=1), noise, unbounded, unbounded, 1)
        view = Outlook.of(model.motion.predict(beliefs, 1, False, 1), scan) if beliefs else None
        if inflate:
            angle = r[1, 1] if view is None else view.variance[:, 0, 2]
            noise[:, 0, 0] = np.maximum(r[0, 0], (seen[:, 0] * angle / 2 / HARMLESS) ** 2)
        if view is None:
            beliefs = model.start(scan, each)
        else:
            owner = view.beliefs.owner
            updated, _, _ = model.correct(view, scan, np.arange(len(owner)), owner, np.inf)
            beliefs, _ = updated.normalised()
        beliefs = merged(beliefs, scan.platform)
        x, p = beliefs.estimates(scan.platform)
        yield x[:, plane], p[:, plane][..., plane], np.hypot(x[:, 0], x[:, 1])
