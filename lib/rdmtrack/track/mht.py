"""A track-oriented multiple hypothesis tracker.

Every detection starts a tree. Each leaf is one story of that target: which detections it made,
and a score, the log-odds of that story against all of them being false alarms. A leaf also
carries the chance that its target is still there, which sums over every time it may have left.
"""

from dataclasses import dataclass

import numpy as np

from rdmtrack.track.beliefs import Beliefs, joined, merged
from rdmtrack.track.hypotheses import best_hypothesis
from rdmtrack.track.model import Model, Outlook, after_miss
from rdmtrack.track.motion import STEADY, StopAndGo
from rdmtrack.track.scans import Scan
from rdmtrack.track.sensor import Estimates, Sensor

MISS, UNBORN = -1, -2  # in a leaf's history
OPENING_SCANS = 24  # in which targets that were there all along are still turning up
SETTLED = 6  # hits after which a track teaches the estimates
LEAF = [
    ("tree", int),
    ("id", int),  # of the track; -1 until it is confirmed
    ("score", float),
    ("gain", float),  # of this scan's detection over a miss
    ("there", float),
    ("was_there", float),  # at the scan before
    ("hits", int),
    ("parent", int),  # among the leaves that the last scan kept
    ("unwatched", int),  # scans since the beam and the map last covered it
    ("exposed", bool),  # it was in plain view of this scan, and seen at the look before
]


@dataclass(frozen=True)
class Settings:
    """The tracker's numbers; docs/methods.md says how they were tuned."""

    model: Model = Model()
    sensor: Sensor = Sensor()
    births_per_scan: float = 0.02
    depth: int = 6  # N of N-scan pruning, counted in scans that could have seen the target
    leaves: int = 16  # kept a tree
    margin: float = 9.0  # nats behind its tree's best at which a leaf is dropped
    patience: float = 3.0  # nats below a new tree's score at which an unconfirmed leaf is dropped
    sure_gain: float = 6.0  # nats at which a confirmed track's detection starts no rival tree
    confirm_hits: int = 2
    confirm_score: float = 3.0
    gone: float = 1e-3  # the chance of being there at which a track is dropped


MODELS = {"full": Model(StopAndGo(), mixtures=True), "paper": Model()}


class Mht:
    """Feed `step` one scan at a time."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.estimates = settings, Estimates(settings.sensor)
        self.leaves = np.empty(0, [*LEAF, ("history", int, settings.depth + 1)])
        self.beliefs: Beliefs  # one for each leaf
        self.best = self.leaves  # the best global hypothesis
        self.ended = self.leaves  # its tracks that this scan closed
        self.opening: list[Scan] = []
        self.time, self.detections, self.ids = np.nan, 0, 0
        self.newborn = 0.0  # the usual score of a new tree
        self.revisit = 4  # the most scans that a track has waited for the beam

    def step(self, scan: Scan) -> tuple[np.ndarray, Beliefs]:
        """The ids (n,) of the confirmed tracks after this scan, and what is believed of them."""
        dt = scan.time - self.time
        beliefs = self._branch(scan, dt)
        chosen = best_hypothesis(self.leaves["score"], self.leaves["tree"], self.leaves["history"])
        self._name(chosen)
        best = self.best = self.leaves[chosen]
        shown = (best["id"] >= 0) & self.present(best)
        kept = self._prune(chosen)
        report = beliefs[chosen[shown]]
        self._learn(scan, dt, best[shown], report)
        self.leaves, self.beliefs = self.leaves[kept], merged(beliefs[kept], scan.platform)
        self.time, self.detections = scan.time, self.detections + len(scan.z)
        return best["id"][shown], report

    def present(self, leaves: np.ndarray) -> np.ndarray:
        """Which leaves (n,) are likelier there than not, and were covered lately."""
        return (leaves["there"] > 0.5) & (leaves["unwatched"] <= 2 * self.revisit)

    def _births(self, scan: Scan, false: float) -> np.ndarray:
        """New targets a scan (n,), at each detection: many more where the radar has yet to look."""
        births = np.full(len(scan.z), self.settings.births_per_scan)
        if len(self.opening) < OPENING_SCANS:
            variance = np.einsum("nii->ni", scan.covariance)
            covered = np.array([old.covers(scan.z, variance) for old in self.opening])
            unseen = np.prod(1 - self.estimates.detection_probability * covered, axis=0)
            births += unseen * max(len(scan.z) - false, 1.0)
            self.opening.append(scan)
        return births

    def _branch(self, scan: Scan, dt: float) -> Beliefs:
        """Replace the leaves by their children, and start a tree at each detection."""
        s, each = self.settings, np.arange(len(scan.z))
        false = self.estimates.false_per_scan(len(scan.z))
        born = np.zeros(len(each), self.leaves.dtype)
        born["history"], born["id"], born["parent"] = UNBORN, -1, -1
        born["there"] = born["hits"] = 1
        born["tree"] = born["history"][:, -1] = self.detections + each
        born["score"] = np.log(self._births(scan, false) / false)
        self.newborn = np.log(s.births_per_scan / false)
        leaves, beliefs = self._children(scan, dt, false) if len(self.leaves) else ([], [])
        self.leaves = np.concatenate([*leaves, born])
        return joined([*beliefs, s.model.start(scan, each)])

    def _children(self, scan: Scan, dt: float, false: float) -> tuple[list, list[Beliefs]]:
        """Each leaf's child for a miss, then one for each detection in its gate; and beliefs."""
        s, known, miss = self.settings, self.estimates, self.leaves.copy()
        ahead = s.model.motion.predict(self.beliefs, dt, scan.z.shape[1] > 3, known.unrest)
        view, chance = Outlook.of(ahead, scan), known.detection_probability
        blind, covered = s.model.blind_speed(known), scan.covers(view.z, view.variance)
        missed, unseen = after_miss(view, chance * covered, blind)
        updated, parent, found, likelihood = s.model.after_hits(view, scan, blind)

        there = miss["there"] * np.exp(-dt / known.lifetime)
        watched = ahead.total((ahead.weight * covered).sum(1)) > 0.1
        miss["exposed"] = (miss["history"][:, -1] >= 0) & (1 - unseen > 0.9 * chance)
        miss["parent"], miss["gain"], miss["was_there"] = np.arange(len(miss)), 0, miss["there"]
        waited, miss["unwatched"] = miss["unwatched"].copy(), (miss["unwatched"] + 1) * ~watched
        there[miss["unwatched"] > 50 * self.revisit] = 0
        active = np.r_[np.flatnonzero(watched | (there < s.gone)), parent]
        looked = np.isin(miss["tree"], miss["tree"][active])
        miss["history"][looked] = np.c_[miss["history"][looked, 1:], np.full(looked.sum(), MISS)]
        silence = 1 - there * (1 - unseen)  # no penalty where the beam was not
        miss["score"] += np.log(silence)
        miss["there"] = there * unseen / silence

        hit = miss[parent]
        odds = (there / silence)[parent] * chance * likelihood * scan.volume / false
        hit["gain"] = np.log(odds.clip(1e-300))
        hit["score"] += hit["gain"]
        hit["history"][:, -1], hit["there"], hit["unwatched"] = self.detections + found, 1, 0
        hit["hits"] += 1
        self.revisit = waited[parent][hit["id"] >= 0].max(initial=self.revisit)
        return [miss, hit], [missed, updated]

    def _name(self, chosen: np.ndarray) -> None:
        """Give newly confirmed trees an id: that of the track they replace, or else a new one."""
        s, leaves, best = self.settings, self.leaves, self.leaves[chosen]
        sure = (best["hits"] >= s.confirm_hits) & (best["score"] >= s.confirm_score)
        lost = self.best[(self.best["id"] >= 0) & ~np.isin(self.best["id"], best["id"])]
        heirs = {d: leaf["id"] for leaf in lost for d in leaf["history"] if d >= 0}
        for leaf in best[sure & (best["id"] < 0)]:
            name = next((heirs[d] for d in leaf["history"] if d in heirs), self.ids)
            if name == self.ids:
                self.ids += 1
            else:
                heirs = {d: other for d, other in heirs.items() if other != name}
                leaves["id"][leaves["id"] == name] = -1
            leaves["id"][leaves["tree"] == leaf["tree"]] = name

    def _prune(self, chosen: np.ndarray) -> np.ndarray:
        """The leaves to keep. What the best hypothesis says of `depth` looks ago becomes final."""
        s, leaves, best = self.settings, self.leaves, self.best
        history = leaves["history"]
        trees, tree = np.unique(leaves["tree"], return_inverse=True)
        final = np.full(len(trees), UNBORN)  # so a tree not chosen by then is dropped
        ended = (best["there"] < s.gone) & (best["history"] < 0).all(1)
        final[tree[chosen[~ended]]], self.ended = best["history"][~ended, 0], best[ended]
        keep = (history[:, 0] == final[tree]) & ~np.isin(tree, tree[chosen[ended]])
        keep &= ~np.isin(history[:, 1:], final[final >= 0]).any(1)

        sure = best["history"][(best["id"] >= 0) & (best["gain"] > s.sure_gain), -1]
        keep &= (leaves["id"] >= 0) | ~np.isin(history[:, -1], sure)
        bar = np.full(len(trees), -np.inf)
        np.maximum.at(bar, tree[keep], leaves["score"][keep])
        bar[tree[chosen]] = best["score"]
        spare = (leaves["id"] >= 0) & (history[:, -1] < 0)  # a track's miss gets twice the margin
        keep &= leaves["score"] >= bar[tree] - s.margin * (1 + spare)
        hopeful = (leaves["there"] > s.gone) & (leaves["score"] > self.newborn - s.patience)
        keep &= (leaves["id"] >= 0) | hopeful

        rank = leaves["score"].copy()
        rank[chosen] = np.inf
        order = np.flatnonzero(keep)
        order = order[np.lexsort((-rank[order], tree[order]))]
        return order[np.arange(len(order)) - np.searchsorted(tree[order], tree[order]) < s.leaves]

    def _learn(self, scan: Scan, dt: float, shown: np.ndarray, beliefs: Beliefs) -> None:
        """Update what was not given of the sensor, from the best hypothesis."""
        known, best = self.estimates, self.best
        explained = np.sum((best["history"][:, -1] >= self.detections) & (best["hits"] > 1))
        known.count_unexplained(len(scan.z) - int(explained))
        old = best[best["hits"] >= SETTLED]
        known.departures += np.sum(old["was_there"] - old["there"])
        known.stays += np.sum(old["there"] * dt)
        hit = shown["history"][:, -1] >= self.detections
        trial = shown["exposed"] & (shown["hits"] - hit >= 3)
        known.hits, known.looks = known.hits + hit[trial].sum(), known.looks + trial.sum()
        settled = hit & (shown["hits"] >= SETTLED)
        if settled.any():
            weight = beliefs.total(beliefs.weight)[settled]
            known.count_modes(1 - weight[:, STEADY], dt)
            if known.given.blind_speed is None:
                means = np.einsum("pm,pmi->pi", beliefs.weight, beliefs.mean)
                state = beliefs.total(means)[settled]
                sight = state[:, :3] - scan.platform[:3]
                known.count_speeds((sight * state[:, 3:]).sum(1) / np.linalg.norm(sight, axis=1))
