"""Tracks in hindsight: each one's final story, from its first detection to its last."""

from collections.abc import Iterator

import numpy as np

from rdmtrack.radar.geometry import jacobian, measure, transition
from rdmtrack.track.kalman import process_noise
from rdmtrack.track.mht import OPENING_SCANS, Mht
from rdmtrack.track.model import sight_speed
from rdmtrack.track.scans import Scan
from rdmtrack.track.sensor import visible
from rdmtrack.track.smoother import Step, smooth

ALL_ALONG = 100.0  # odds that a target found in the opening scans was there from the first


class Hindsight:
    """Call `record` after each step of the tracker, and `paths` at the end."""

    def __init__(self, tracker: Mht) -> None:
        self.tracker = tracker
        self.scans: list[Scan] = []
        self.lineage: list[np.ndarray] = []  # (2, leaves) each: their parents, and their detections
        self.closed: list[np.ndarray] = []  # at each scan, the tracks that ended

    def record(self, scan: Scan) -> None:
        """Note where every leaf that is still alive came from."""
        leaves = self.tracker.leaves
        found = leaves["history"][:, -1] - (self.tracker.detections - len(scan.z))
        self.scans.append(scan)
        self.lineage.append(np.array([leaves["parent"], found]))
        self.closed.append(self.tracker.ended[self.tracker.ended["id"] >= 0])

    def _stories(self) -> list[Step]:
        """Walk back from each track's last leaf."""
        leaves, best = self.tracker.leaves, self.tracker.best
        last = np.unique(leaves["tree"], return_index=True)[1]  # a tree's chosen leaf comes first
        last = last[np.isin(leaves["tree"][last], best["tree"][best["id"] >= 0])]
        live = self.tracker.present(leaves)
        front = np.c_[last, leaves["id"][last], live[last]]  # leaf, id, and whether it was there
        steps = []
        for k in reversed(range(len(self.scans))):
            (parent, found), closed = self.lineage[k], self.closed[k]
            front[:, 2] |= found[front[:, 0]] >= 0
            at, name = front[front[:, 2] > 0, :2].T
            steps.append(Step(self.scans[k], name, found[at]))
            front[:, 0] = parent[front[:, 0]]
            front = np.r_[front, np.c_[closed["parent"], closed["id"], np.zeros(len(closed), int)]]
            front = front[front[:, 0] >= 0]
        return steps[::-1]

    def paths(self) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
        """Times, each with ids (n,), states (n, 6) and covariances (n, 6, 6)."""
        steps = self._stories()
        smoothed = smooth(steps, self.tracker.settings.model, self.tracker.estimates)
        for k, (step, (mean, covariance)) in enumerate(zip(steps, smoothed, strict=True)):
            yield step.scan.time, step.ids, mean, covariance
            if 0 < k < OPENING_SCANS:
                new = ~np.isin(step.ids, steps[k - 1].ids)
                yield from self._before(k, step.ids[new], mean[new], covariance[new])

    def _before(
        self, first: int, ids: np.ndarray, mean: np.ndarray, covariance: np.ndarray
    ) -> Iterator[tuple[float, np.ndarray, np.ndarray, np.ndarray]]:
        """Carry tracks back from their `first` scan, for as long as they could have been missed."""
        known, odds = self.tracker.estimates, np.full(len(ids), ALL_ALONG)
        for k in reversed(range(first)):
            scan = self.scans[k]
            back = transition(dt := scan.time - self.scans[k + 1].time)
            noise = -process_noise(dt, np.diag([0.1, 0.1, 0]))  # since dt is negative
            mean, covariance = mean @ back.T, back @ covariance @ back.T + noise
            h = jacobian(mean, scan.platform)
            variance = np.einsum("nii->ni", h @ covariance @ h.mT).clip(1e-18)
            covered = scan.covers(measure(mean, scan.platform), variance)
            clear = visible(known.blind_speed, *sight_speed(h[:, 1, 3:], mean, covariance)[:2])
            odds *= 1 - known.detection_probability * covered * clear
            yield scan.time, ids[odds > 1], mean[odds > 1], covariance[odds > 1]
