"""Smoothing tracks whose detections are settled: the filter again, then Rauch-Tung-Striebel.

Going back, each belief counts as one Gaussian, and each step of the motion model as the linear
regression of a state on the next one.
"""

from dataclasses import dataclass

import numpy as np

from rdmtrack.track.beliefs import Beliefs, joined, merged
from rdmtrack.track.kalman import apply
from rdmtrack.track.model import Model, Outlook, after_miss
from rdmtrack.track.motion import Move
from rdmtrack.track.scans import Scan
from rdmtrack.track.sensor import Estimates

Gaussians = tuple[np.ndarray, np.ndarray]  # means (n, 6) and covariances (n, 6, 6)


@dataclass(frozen=True)
class Step:
    """The tracks that live at one scan."""

    scan: Scan
    ids: np.ndarray  # (n,)
    found: np.ndarray  # (n,) each one's detection in this scan, or a negative number


def _regression(move: Move) -> np.ndarray:
    """The gain (n, 6, 6) that best predicts the state before a move from the state after it."""
    before, phi, after = move
    (start, _), (end, spread) = before.moments(), after.moments()
    offsets = before.mean - start[before.owner, None], after.mean - end[after.owner, None]
    cross = before.covariance @ phi.mT + offsets[0][..., None] * offsets[1][..., None, :]
    cross = before.total(np.einsum("pm,pmij->pij", before.weight, cross))
    return np.linalg.solve(spread + 1e-9 * np.eye(6), cross.mT).mT


def _corrected(
    model: Model, known: Estimates, ahead: Beliefs, scan: Scan, found: np.ndarray
) -> Beliefs:
    """The beliefs (n,) after each one's own detection (n,), or miss."""
    view, blind = Outlook.of(ahead, scan), model.blind_speed(known)
    chance = known.detection_probability * scan.covers(view.z, view.variance)
    missed, _ = after_miss(view, chance, blind)
    part = np.flatnonzero(found[ahead.owner] >= 0)
    updated, hit, _, _ = model.after_hits(view, scan, blind, (part, found[ahead.owner[part]]))
    order = np.arange(len(found))
    order[hit] = len(found) + np.arange(len(hit))
    return joined([missed, updated])[order]


def smooth(steps: list[Step], model: Model, known: Estimates) -> list[Gaussians]:
    """Each step's tracks, given every detection of theirs."""
    path, links = [], []
    beliefs: Beliefs
    for k, step in enumerate(steps):
        old = new = np.empty(0, int)
        if k:
            _, old, new = np.intersect1d(steps[k - 1].ids, step.ids, return_indices=True)
        born = np.setdiff1d(np.arange(len(step.ids)), new)
        groups = [model.start(step.scan, step.found[born])]
        if len(old):
            dt, climbs = step.scan.time - steps[k - 1].scan.time, step.scan.z.shape[1] > 3
            gain = np.eye(6)
            for move in model.motion.moves(beliefs[old], dt, climbs, known.unrest):  # noqa: F821
                gain = gain @ _regression(move)
            links.append((k, old, new, gain, *move.after.moments()))
            groups.append(_corrected(model, known, move.after, step.scan, step.found[new]))
        beliefs = merged(joined(groups)[np.argsort(np.r_[born, new])], step.scan.platform)
        path.append(beliefs.moments())
    for k, old, new, gain, predicted, spread in reversed(links):
        (mean, covariance), (later, later_covariance) = path[k - 1 : k + 1]
        mean[old] += apply(gain, later[new] - predicted)
        covariance[old] += gain @ (later_covariance[new] - spread) @ gain.mT
    return path
