"""Tracks in hindsight: each one's final story, from its first detection to its last."""

from collections.abc import Iterator

import numpy as np

from rdmtrack.radar.geometry import jacobian, measure
from rdmtrack.track.mht import OPENING_SCANS, Mht
from rdmtrack.track.model import sight_speed
from rdmtrack.track.motion import coast
from rdmtrack.track.scans import Scan
from rdmtrack.track.sensor import visible
from rdmtrack.track.smoother import Step, smooth

ALL_ALONG = 100.0  # odds that a target found in the opening scans was there from the first


class Hindsight:
    """Call `record` after each step of the tracker, and `paths` at the end."""

    def __init__(self, tracker: Mht) -> None:
        self.tracker = tracker
        self.steps: list[Step] = []
        self.closed: list[np.ndarray] = []  # at each scan, the tracks that ended

    def record(self, scan: Scan) -> None:
        """Keep what smoothing needs of every leaf that is still alive."""
        leaves, b = self.tracker.leaves, self.tracker.beliefs
        found = leaves["history"][:, -1] - (self.tracker.detections - len(scan.z))
        mean = b.total(np.einsum("pm,pmi->pi", b.weight, b.mean))
        self.steps.append(Step(scan, leaves["parent"].copy(), found, mean, b.total(b.weight)))
        self.closed.append(self.tracker.ended[self.tracker.ended["id"] >= 0])

    def _stories(self) -> tuple[list[np.ndarray], list[Step]]:
        """Walk back from each track's last leaf: the ids at each scan, and their steps."""
        leaves, best = self.tracker.leaves, self.tracker.best
        last = np.unique(leaves["tree"], return_index=True)[1]  # a tree's chosen leaf comes first
        last = last[np.isin(leaves["tree"][last], best["tree"][best["id"] >= 0])]
        live = (leaves["there"] > 0.5) & (leaves["unwatched"] <= 2 * self.tracker.revisit)
        front = np.c_[last, leaves["id"][last], live[last]]  # leaf, id, and whether it was there
        ids, steps = [], []
        for step, closed in zip(self.steps[::-1], self.closed[::-1], strict=True):
            front[:, 2] |= step.found[front[:, 0]] >= 0
            at, name = front[front[:, 2] > 0, :2].T
            ids.append(name)
            steps.append(Step(step.scan, at, step.found[at], step.mean[at], step.modes[at]))
            front[:, 0] = step.parent[front[:, 0]]
            front = np.r_[front, np.c_[closed["parent"], closed["id"], np.zeros(len(closed), int)]]
            front = front[front[:, 0] >= 0]
        return ids[::-1], steps[::-1]

    def paths(self) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
        """Times, each with ids (n,), states (n, 6) and covariances (n, 6, 6)."""
        ids, steps = self._stories()
        smoothed = smooth(ids, steps, self.tracker.settings.model.motion.intensities)
        for k, (step, names, (mean, covariance)) in enumerate(
            zip(steps, ids, smoothed, strict=True)
        ):
            yield step.scan.time, names, mean, covariance
            if 0 < k < OPENING_SCANS:
                new = ~np.isin(names, ids[k - 1])
                yield from self._before(k, names[new], mean[new], covariance[new])

    def _before(
        self, first: int, ids: np.ndarray, mean: np.ndarray, covariance: np.ndarray
    ) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
        """Carry tracks back from their `first` scan, for as long as they could have been missed."""
        known, odds = self.tracker.estimates, np.full(len(ids), ALL_ALONG)
        for k in reversed(range(first)):
            scan, noise = self.steps[k].scan, -np.diag([0.1, 0.1, 0])  # negative, as dt is
            mean, covariance = coast(
                mean, covariance, scan.time - self.steps[k + 1].scan.time, noise
            )
            h = jacobian(mean, scan.platform)
            covered = scan.covers(
                measure(mean, scan.platform),
                np.einsum("nii->ni", h @ covariance @ h.mT).clip(1e-18),
            )
            clear = visible(known.blind_speed, *sight_speed(h[:, 1, 3:], mean, covariance)[:2])
            odds *= 1 - known.detection_probability * covered * clear
            yield scan.time, ids[odds > 1], mean[odds > 1], covariance[odds > 1]
