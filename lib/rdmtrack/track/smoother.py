"""The Rauch-Tung-Striebel smoother, on many tracks whose detections are settled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from rdmtrack.radar.geometry import jacobian, measure, transition
from rdmtrack.track.kalman import FLAT, apply, innovation, update
from rdmtrack.track.model import SPEED_SIGMA
from rdmtrack.track.motion import BRAKING, STOPPED, coast
from rdmtrack.track.scans import Scan

Gaussians = tuple[np.ndarray, np.ndarray]
PASSES = 2  # each linearises about the last one's path, which also straightens curved errors


@dataclass(frozen=True)
class Step:
    """Some leaves at one scan."""

    scan: Scan
    parent: np.ndarray  # (n,) among the step before, or -1
    found: np.ndarray  # (n,) detection in this scan, or negative
    mean: np.ndarray  # (n, 6)
    modes: np.ndarray  # (n, modes)


def smooth(ids: list[np.ndarray], steps: list[Step], intensities: np.ndarray) -> list[Gaussians]:
    """Means (n, 6) and covariances (n, 6, 6) at each step, of the tracks with those `ids` (n,)."""
    path = _rauch_tung_striebel(ids, [_stops(step, 0) for step in steps], intensities)
    if len(intensities) > STOPPED:
        steps = [_stops(s, _stillness(s, *x)) for s, x in zip(steps, path, strict=True)]
    for _ in range(PASSES):
        steps = [replace(s, mean=x) for s, (x, _) in zip(steps, path, strict=True)]
        path = _rauch_tung_striebel(ids, steps, intensities)
    return path


def _stillness(step: Step, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The chance (n,) of standing still, given also a path smoothed as if nothing ever did.

    A vehicle that turns into the blind zone looks stopped, until it turns up somewhere else.
    """
    given = mean, covariance, -mean[:, 3:5], np.eye(2, 6, 3)
    still, moving = (update(*given, sigma**2 * np.eye(2))[3] for sigma in (0.5, SPEED_SIGMA))
    return expit(logit(step.modes[:, STOPPED].clip(max=0.95)) + still - moving)


def _stops(step: Step, chance: np.ndarray | float) -> Step:
    """The step with this chance of being stopped. What that mode loses goes to braking."""
    modes = step.modes.copy()
    if modes.shape[1] > STOPPED:
        modes[:, BRAKING] += (modes[:, STOPPED] - chance).clip(0)
        modes[:, STOPPED] = chance
    return replace(step, modes=modes)


def _observe(step: Step, mean: np.ndarray, covariance: np.ndarray) -> None:
    """In place, update by the step's detections, and by standing still where that is likely."""
    scan, about, i = step.scan, step.mean, np.flatnonzero(step.found >= 0)
    z, r = scan.z[step.found[i]], scan.covariance[step.found[i]]
    h = jacobian(about[i], scan.platform)[:, : z.shape[1]]
    residual = innovation(z, measure(about[i], scan.platform)) - apply(h, mean[i] - about[i])
    mean[i], covariance[i] = update(mean[i], covariance[i], residual, h, r)[:2]
    if step.modes.shape[1] > STOPPED:
        i = np.flatnonzero(step.modes[:, STOPPED] > 0.5)
        r = np.multiply.outer(0.01 + 25 * (1 / step.modes[i, STOPPED] - 1), np.eye(2))
        mean[i], covariance[i] = update(mean[i], covariance[i], -mean[i, 3:5], np.eye(2, 6, 3), r)[
            :2
        ]


def _noises(ids: list[np.ndarray], steps: list[Step], intensities: np.ndarray) -> list[np.ndarray]:
    """Each step's white acceleration (n,). A manoeuvre shows only at the next detection."""
    noises = [step.modes @ intensities for step in steps]
    for k in reversed(range(1, len(steps))):
        _, old, new = np.intersect1d(ids[k - 1], ids[k], return_indices=True)
        step = steps[k - 1]
        unseen = (step.found[old] < 0) & (step.modes[old, STOPPED:][:, :1].sum(1) < 0.5)
        noises[k - 1][old] = np.maximum(noises[k - 1][old], noises[k][new] * unseen)
    return noises


def _rauch_tung_striebel(
    ids: list[np.ndarray], steps: list[Step], intensities: np.ndarray
) -> list[Gaussians]:
    """One forward and one backward pass. The filter's mode probabilities set the process noise."""
    filtered: list[Gaussians] = []
    links, noises = [], _noises(ids, steps, intensities)
    for k, step in enumerate(steps):
        axes = np.array([1, 1, step.scan.z.shape[1] > 3])
        vague = np.diag(np.r_[1e8 * axes, SPEED_SIGMA**2 * axes] + FLAT)
        mean, covariance = step.mean * [1, 1, 1, 0, 0, 0], np.tile(vague, (len(ids[k]), 1, 1))
        if k:
            _, old, new = np.intersect1d(ids[k - 1], ids[k], return_indices=True)
            dt, (x, p) = step.scan.time - steps[k - 1].scan.time, filtered[-1]
            noise = np.maximum(noises[k][new], steps[k - 1].modes[old] @ intensities)
            ahead = coast(
                x[old], p[old], dt, np.multiply.outer(noise, np.diag(axes)) + 1e-9 * np.eye(3)
            )
            mean[new], covariance[new] = ahead
            links.append((old, new, np.linalg.solve(ahead[1], transition(dt) @ p[old]).mT, *ahead))
        _observe(step, mean, covariance)
        filtered.append((mean, covariance))
    for k, (old, new, gain, x, p) in reversed(list(enumerate(links))):
        (mean, covariance), (later, spread) = filtered[k : k + 2]
        mean[old] += apply(gain, later[new] - x)
        covariance[old] += gain @ (spread[new] - p) @ gain.mT
    return filtered
