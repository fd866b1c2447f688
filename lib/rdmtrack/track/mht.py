"""A track-oriented multiple hypothesis tracker.

Every detection starts a tree. Each leaf is one story of that target: which detections it made,
and a score, the log-odds of that story against all of them being false alarms. A leaf also
carries the chance that its target is still there, which sums over every time it may have left.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rdmtrack.radar.tables import STATE
from rdmtrack.track.ekf import Ekf
from rdmtrack.track.hypotheses import best_hypothesis
from rdmtrack.track.scans import Scan, split_scans

MISS, UNBORN = -1, -2  # in a leaf's history


@dataclass(frozen=True)
class Settings:
    """The tracker's numbers; docs/methods.md says how they were tuned."""

    model: Ekf = field(default_factory=Ekf)
    false_per_scan: float | None = None  # None: the running mean of unexplained detections
    births_per_scan: float = 0.02
    lifetime: float = 1000.0  # s that a target stays, on average
    depth: int = 4  # N of N-scan pruning, counted in scans that could have seen the target
    leaves: int = 32  # kept a tree
    confirm_hits: int = 3
    confirm_score: float = 5.0
    gone: float = 1e-3  # the chance of being there at which a track is dropped

    def __post_init__(self) -> None:
        if not 0 < self.model.detection_probability <= 1:
            raise ValueError("the detection probability must be above 0 and at most 1")
        if self.false_per_scan is not None and not 0 <= self.false_per_scan < np.inf:
            raise ValueError("false alarms a scan must be zero or more")


class Mht:
    """Feed `step` one scan at a time; it returns the confirmed tracks as known at that scan."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        numbers = [("tree", int), ("score", float), ("there", float), ("hits", int), ("id", int)]
        self.leaves = np.empty(0, [*numbers, ("history", int, self.settings.depth + 1)])
        self.states = np.empty(0)  # the model's, one for each leaf
        self.best = self.leaves  # the best global hypothesis
        self.time = np.nan
        self.scans = self.detections = self.unexplained = self.ids = 0

    def step(self, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
        """The ids (n,) and states (n,) of the confirmed tracks after this scan."""
        self._branch(scan)
        chosen = best_hypothesis(self.leaves["score"], self.leaves["tree"], self.leaves["history"])
        self._name(chosen)
        self.best = self.leaves[chosen]
        shown = chosen[(self.best["id"] >= 0) & (self.best["there"] > 0.5)]
        report = self.leaves["id"][shown], self.states[shown]
        self.unexplained += len(scan.z) - np.sum(self.best["history"] >= self.detections)
        self.time, self.scans, self.detections = (
            scan.time,
            self.scans + 1,
            self.detections + len(scan.z),
        )
        self._prune(chosen)
        return report

    def _false_per_scan(self) -> float:
        given = self.settings.false_per_scan
        return max((self.unexplained + 1) / (self.scans + 1) if given is None else given, 0.05)

    def _branch(self, scan: Scan) -> None:
        """Give each leaf a child for a miss and one for each detection in its gate; add births."""
        s, false = self.settings, self._false_per_scan()
        born = np.zeros(len(scan.z), self.leaves.dtype)
        born["history"], born["there"], born["hits"], born["id"] = UNBORN, 1, 1, -1
        born["tree"] = born["history"][:, -1] = self.detections + np.arange(len(scan.z))
        born["score"] = np.log(s.births_per_scan / false)
        leaves, states = [born], [s.model.start(scan)]
        if len(self.leaves):
            dt, miss = scan.time - self.time, self.leaves.copy()
            missed, seen, parent, found, density, updated = s.model.step(self.states, dt, scan)
            there = miss["there"] * np.exp(-dt / s.lifetime)
            active = np.r_[np.flatnonzero((seen > 0.1) | (there < s.gone)), parent]
            looked = np.isin(miss["tree"], miss["tree"][active])
            miss["history"][looked] = np.c_[
                miss["history"][looked, 1:], np.full(looked.sum(), MISS)
            ]

            hit = miss[parent]
            hit["score"] += np.log(there[parent].clip(1e-300) * scan.volume / false) + density
            hit["history"][:, -1], hit["there"] = self.detections + found, 1
            hit["hits"] += 1
            silence = (1 - there * seen).clip(1e-12)  # no penalty where the beam was not
            miss["score"] += np.log(silence)
            miss["there"] = there * (1 - seen) / silence
            leaves, states = [miss, hit, *leaves], [missed, updated, *states]
        self.leaves, self.states = np.concatenate(leaves), np.concatenate(states)

    def _name(self, chosen: np.ndarray) -> None:
        """Give newly confirmed trees an id: that of the track they replace, or else a new one."""
        s, leaves, best = self.settings, self.leaves, self.leaves[chosen]
        sure = (best["hits"] >= s.confirm_hits) & (best["score"] >= s.confirm_score)
        lost = self.best[(self.best["id"] >= 0) & ~np.isin(self.best["id"], best["id"])]
        for leaf in best[sure & (best["id"] < 0)]:
            shared = np.isin(lost["history"], leaf["history"][leaf["history"] >= 0]).any(1)
            if shared.any():
                name, lost = lost["id"][shared][0], np.delete(lost, shared.argmax())
                leaves["id"][leaves["id"] == name] = -1
            else:
                name, self.ids = self.ids, self.ids + 1
            leaves["id"][leaves["tree"] == leaf["tree"]] = name

    def _prune(self, chosen: np.ndarray) -> None:
        """N-scan pruning: what the best hypothesis says of `depth` looks ago becomes final."""
        s, leaves, best = self.settings, self.leaves, self.best
        history = leaves["history"]
        trees, tree = np.unique(leaves["tree"], return_inverse=True)
        final = np.full(len(trees), UNBORN)  # so a tree not chosen by then is dropped
        ended = (best["there"] < s.gone) & (best["history"] < 0).all(1)
        final[tree[chosen[~ended]]] = best["history"][~ended, 0]
        keep = history[:, 0] == final[tree]
        keep &= ~np.isin(history[:, 1:], final[final >= 0]).any(1)

        rank = leaves["score"].copy()
        rank[chosen] = np.inf
        order = np.flatnonzero(keep)
        order = order[np.lexsort((-rank[order], tree[order]))]
        order = order[np.arange(len(order)) - np.searchsorted(tree[order], tree[order]) < s.leaves]
        self.leaves, self.states = leaves[order], self.states[order]


def track(
    detections: pd.DataFrame,
    scans: pd.DataFrame,
    settings: Settings | None = None,
    progress: Callable[[Iterable[Scan]], Iterable[Scan]] = iter,
) -> pd.DataFrame:
    """The rows of tracks.csv: what was known at each scan, coasted points included."""
    tracker, rows = Mht(settings), [np.empty((0, 8))]
    for scan in progress(split_scans(detections, scans)):
        ids, states = tracker.step(scan)
        rows.append(np.c_[np.full(len(ids), scan.time), ids, states["mean"]])
    table = pd.DataFrame(np.concatenate(rows), columns=["time", "track", *STATE])
    table = table[["time", "track", "east", "north", "v_east", "v_north", "up", "v_up"]]
    return table.astype({"track": int}).sort_values(["time", "track"], ignore_index=True)
