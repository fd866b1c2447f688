"""The MHT's model of one target: how a belief starts, and what a scan does to it."""

from dataclasses import dataclass

import numpy as np

from rdmtrack.radar.geometry import direction, jacobian, measure
from rdmtrack.track.beliefs import Beliefs, runs
from rdmtrack.track.curved import HAND_OVER, linearise, pieces, significance
from rdmtrack.track.kalman import FLAT, apply, innovation, outer, update
from rdmtrack.track.motion import ConstantVelocity, Motion, StopAndGo
from rdmtrack.track.scans import Scan
from rdmtrack.track.sensor import Estimates, blind_edges, visible

SPEED_SIGMA = 10.0  # m/s on each axis, before a new track's range-rate is heard
GATE = 5.0  # Mahalanobis distance
GLIMPSE = 0.02  # the share of detections that the blind zone lets through


@dataclass(frozen=True)
class Outlook:
    """Beliefs as a scan should see them. Arrays are (parts, modes, ...)."""

    beliefs: Beliefs
    z: np.ndarray  # (..., m) predicted measurements
    h: np.ndarray  # (..., m, 6)
    variance: np.ndarray  # (..., m) of those predictions

    @classmethod
    def of(cls, beliefs: Beliefs, scan: Scan) -> "Outlook":
        """Equations 9 to 13 at every part and mode."""
        m = scan.z.shape[1]
        z, h = measure(beliefs.mean, scan.platform), jacobian(beliefs.mean, scan.platform)
        h = np.ascontiguousarray(h[..., :m, :])
        variance = np.einsum("...ij,...ij->...i", h @ beliefs.covariance, h)
        return cls(beliefs, z[..., :m], h, variance.clip(1e-18))


def sight_speed(
    sight: np.ndarray, mean: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A target's own speed along `sight` (..., 3), its variance, and its covariance (..., 6)."""
    cross = apply(covariance[..., 3:], sight)
    dot = "...i,...i->..."
    return np.einsum(dot, sight, mean[..., 3:]), np.einsum(dot, sight, cross[..., 3:]), cross


def after_miss(view: Outlook, chance: np.ndarray, blind: float) -> tuple[Beliefs, np.ndarray]:
    """The beliefs if nothing was detected, and each one's probability (n,) of that.

    `chance` (parts, modes) is that of a detection outside the blind zone. A miss draws the speed
    toward that zone, by the first two derivatives of log P(miss) in the mean speed.
    """
    b = view.beliefs
    if not blind:
        return Beliefs(b.owner, b.weight * (1 - chance), b.mean, b.covariance).normalised()
    speed, variance, cross = sight_speed(view.h[..., 1, 3:], b.mean, b.covariance)
    low, high, sigma = blind_edges(blind, speed, variance)
    silence = 1 - chance * visible(blind, speed, variance)
    at_low, at_high = chance / silence * np.exp(-np.square([low, high]) / 2) / np.sqrt(2 * np.pi)
    slope = (at_low - at_high) / sigma
    curvature = (low * at_low - high * at_high) / sigma**2 - slope**2
    mean = b.mean + slope[..., None] * cross
    covariance = b.covariance + curvature[..., None, None] * outer(cross)
    return Beliefs(b.owner, b.weight * silence, mean, covariance).normalised()


def near_pairs(view: Outlook, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
    """Parts and detections (k,) within the gate on every axis: a box round all modes' gates."""
    centre = view.z[np.arange(len(view.z)), view.beliefs.weight.argmax(1)]
    reach = np.abs(innovation(view.z, centre[:, None])) + GATE * np.sqrt(view.variance)
    reach[..., 0] += view.z[..., 0] * reach[..., 2].clip(max=1) ** 2 / 8  # an arc's sag
    reach, noise = reach.max(1), GATE * np.sqrt(np.einsum("nii->ni", scan.covariance))
    widest = np.hypot(reach[:, 0], noise[:, 0].max(initial=0))
    part, found = runs(*np.searchsorted(scan.z[:, 0], centre[:, 0] + [-widest, widest]))
    for axis in (1, 0):  # range-rate rules out the most
        limit = reach[part, axis] ** 2 + noise[found, axis] ** 2
        near = (scan.z[found, axis] - centre[part, axis]) ** 2 <= limit
        part, found = part[near], found[near]
    off = innovation(scan.z[found], centre[part])
    near = (np.abs(off) <= np.hypot(reach[part], noise[found])).all(1)
    return part[near], found[near]


@dataclass(frozen=True)
class Model:
    """The defaults are paper 1's: an EKF. Without an elevation, targets keep to the ground."""

    motion: Motion = ConstantVelocity()
    mixtures: bool = False  # paper 2's, wherever the EKF would fail

    def blind_speed(self, known: Estimates) -> float:
        """The blind zone's half-width in m/s. Only a model that can stop knows of one."""
        return known.blind_speed if isinstance(self.motion, StopAndGo) else 0.0

    def _curved(self, view: Outlook, scan: Scan, part: np.ndarray, found: np.ndarray) -> np.ndarray:
        """The pairs (k,) too curved for the EKF, which takes over a part that has grown sharp."""
        if not self.mixtures or scan.z.shape[1] > 3:
            return np.zeros(len(found), bool)
        weight = view.beliefs.weight[part]
        own = (weight * view.variance[part, :, 2]).sum(1) / weight.sum(1)
        own = np.where(own > 0.5, scan.covariance[found, 2, 2], own)  # a new track's prior is vague
        return significance(scan, found, own) > HAND_OVER

    def start(self, scan: Scan, found: np.ndarray) -> Beliefs:
        """A belief for each of these detections (n,), by an update from a vague prior."""
        z, m = scan.z[found], scan.z.shape[1]
        elevation = z[:, 3] if m == 4 else np.arcsin(-scan.platform[2] / z[:, 0])
        mean = np.zeros((len(z), 1, 6))
        mean[:, 0, :3] = scan.platform[:3] + z[:, :1] * direction(z[:, 2], elevation)
        variance = np.c_[np.tile(z[:, :1] ** 2, 3), np.full((len(z), 3), SPEED_SIGMA**2)]
        if m == 3:
            variance[:, 2::3] = FLAT
        each = np.arange(len(z))
        vague = Beliefs(each, np.ones((len(z), 1)), mean, variance[:, None, None] * np.eye(6))
        b = self.correct(Outlook.of(vague, scan), scan, each, found, np.inf)[0]
        modes = self.motion.start
        mean, covariance = (x.repeat(len(modes), axis=1) for x in (b.mean, b.covariance))
        return Beliefs(b.owner, b.weight * modes, mean, covariance).normalised()[0]

    def after_hits(
        self,
        view: Outlook,
        scan: Scan,
        blind: float,
        pairs: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> tuple[Beliefs, np.ndarray, np.ndarray, np.ndarray]:
        """For each pair in the gate (k,): the update, its belief, its detection, its likelihood.

        `pairs` of parts and detections, if given, are taken in place of those in the gate.
        """
        gate = np.inf if pairs else GATE
        b, parent, found = self.correct(view, scan, *(pairs or near_pairs(view, scan)), gate)
        if blind:
            sight = b.mean[..., :3] - scan.platform[:3]
            sight /= scan.z[found[b.owner], 0, None, None]
            speed, variance, _ = sight_speed(sight, b.mean, b.covariance)
            b.weight[:] *= visible(blind, speed, variance).clip(GLIMPSE)
        b, likelihood = b.normalised()
        return b, parent, found, likelihood

    def correct(
        self, view: Outlook, scan: Scan, part: np.ndarray, found: np.ndarray, gate: float
    ) -> tuple[Beliefs, np.ndarray, np.ndarray]:
        """Update parts (k,) by detections (k,). Weights come out times their likelihoods."""
        curved = self._curved(view, scan, part, found)
        b, (i, j) = view.beliefs, (part[~curved], found[~curved])
        r = np.repeat(scan.covariance[j, None], b.weight.shape[1], axis=1)
        if self.mixtures:  # range-rate multiplies two unknowns, the angle and the speed across it
            r[..., 1, 1] += _cross_term(view, i, scan.covariance[j, 2, 2])
        terms = [(i, j, np.ones(len(i)), innovation(scan.z[j, None], view.z[i]), view.h[i], r)]
        if curved.any():
            piece = pieces(scan, found[curved])
            i = part[curved][piece.source]
            angle = np.einsum("kii->k", piece.covariance) / scan.z[piece.found, 0] ** 2
            apart = ((piece.place[:, None] - b.mean[i, :, :2]) ** 2).sum(-1)
            spread = np.einsum("kmii->km", b.covariance[i, :, :2, :2] + piece.covariance[:, None])
            near = (apart <= gate**2 * spread).any(1)
            piece, i, angle = piece[near], i[near], angle[near]
            residual, h, r = linearise(scan, piece, b.mean[i], b.covariance[i])
            r[..., 2, 2] += _cross_term(view, i, angle)
            terms.append((i, piece.found, piece.weight, residual, h, r))
        i, j, prior, *linear = map(np.concatenate, zip(*terms, strict=True))
        mean, covariance, distance, density = update(b.mean[i], b.covariance[i], *linear)
        weight = b.weight[i] * prior[:, None] * np.exp(density.clip(-500))
        kept = np.flatnonzero((distance <= gate**2).any(1))
        pair = b.owner[i[kept]] * len(scan.z) + j[kept]
        pairs, owner = np.unique(pair, return_inverse=True)
        order = np.argsort(owner, kind="stable")
        updated = Beliefs(i, weight, mean, covariance).parts(kept[order], owner[order])
        return updated, *np.divmod(pairs, max(len(scan.z), 1))


def _cross_term(view: Outlook, part: np.ndarray, azimuth_variance: np.ndarray) -> np.ndarray:
    """The variance (k, modes) in range-rate that linearising leaves out."""
    angle = 1 / (1 / view.variance[part, :, 2] + 1 / azimuth_variance[:, None])
    covariance = view.beliefs.covariance
    return angle * (covariance[part, :, 3, 3] + covariance[part, :, 4, 4]) / 2
