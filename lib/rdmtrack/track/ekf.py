"""Paper 1's filter: constant velocity on a 6-D state, with an extended Kalman update.

Every function works on many tracks at once: means are (n, 6) and covariances (n, 6, 6).
"""

from dataclasses import dataclass

import numpy as np

from rdmtrack.radar.geometry import direction, jacobian, measure, transition, wrap
from rdmtrack.track.scans import Scan

GAUSSIAN = np.dtype([("mean", float, 6), ("covariance", float, (6, 6))])
SPEED_SIGMA = 10.0  # m/s on each axis, before a new track's range-rate is heard
FLAT = 1e-6  # variance left to height and climb when the ground plane supplies them


def process_noise(dt: float, intensity: np.ndarray) -> np.ndarray:
    """Q (6, 6) of equation 1, for white acceleration of `intensity` (3,) m^2/s^3."""
    return np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], np.diag(intensity))


def update(
    mean: np.ndarray, covariance: np.ndarray, residual: np.ndarray, h: np.ndarray, r: np.ndarray
) -> np.ndarray:
    """The Kalman update, in Joseph's form so that covariances stay positive."""
    gain = np.linalg.solve(h @ covariance @ h.mT + r, h @ covariance).mT
    keep = np.eye(6) - gain @ h
    states = np.empty(len(mean), GAUSSIAN)
    states["mean"] = mean + (gain @ residual[..., None])[..., 0]
    states["covariance"] = keep @ covariance @ keep.mT + gain @ r @ gain.mT
    return states


def innovation(z: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """z - predicted (n, m), with azimuth wrapped."""
    residual = z - predicted[:, : z.shape[1]]
    residual[:, 2] = wrap(residual[:, 2])
    return residual


def near_pairs(
    predicted: np.ndarray, variance: np.ndarray, scan: Scan, gate: float
) -> tuple[np.ndarray, np.ndarray]:
    """Track and detection indices (k,) within `gate` sigmas on every axis: a box round the gate."""
    noise = np.einsum("nii->ni", scan.covariance)
    reach = gate * np.sqrt(variance[:, 0] + noise[:, 0].max(initial=0))
    first, last = np.searchsorted(scan.z[:, 0], predicted[:, 0] + [-reach, reach])  # range-sorted
    tracks = np.repeat(np.arange(len(first)), last - first)
    found = np.arange(len(tracks)) + (last - np.cumsum(last - first))[tracks]
    off = innovation(scan.z[found], predicted[tracks])
    near = (off**2 <= gate**2 * (variance[tracks] + noise[found])).all(1)
    return tracks[near], found[near]


@dataclass(frozen=True)
class Ekf:
    """The MHT's model of one target. Without an elevation, targets keep to the ground."""

    acceleration: float = 2.0  # white noise, m^2/s^3
    detection_probability: float = 0.7  # within the beam
    gate: float = 4.5  # Mahalanobis distance

    def start(self, scan: Scan) -> np.ndarray:
        """One new track (n,) for each detection: placed by it, then updated from a vague prior."""
        n, m = scan.z.shape
        elevation = scan.z[:, 3] if m == 4 else np.arcsin(-scan.platform[2] / scan.z[:, 0])
        place = scan.platform[:3] + scan.z[:, :1] * direction(scan.z[:, 2], elevation)
        mean = np.c_[place, np.zeros((n, 3))]
        variance = np.c_[np.tile(scan.z[:, :1] ** 2, 3), np.full((n, 3), SPEED_SIGMA**2)]
        if m == 3:
            variance[:, 2::3] = FLAT
        residual = innovation(scan.z, measure(mean, scan.platform))
        h = jacobian(mean, scan.platform)[:, :m]
        return update(mean, variance[:, None] * np.eye(6), residual, h, scan.covariance)

    def step(self, states: np.ndarray, dt: float, scan: Scan) -> tuple[np.ndarray, ...]:
        """Advance tracks (n,) by `dt` and try them on a scan.

        Returns the states after a miss (n,), their detection probabilities (n,), and for each
        pair in the gate: its track, its detection, log(P_D x likelihood) and the updated state.
        """
        m, phi = scan.z.shape[1], transition(dt)
        q = process_noise(dt, self.acceleration * np.array([1, 1, m == 4]))
        missed = np.empty(len(states), GAUSSIAN)
        mean = missed["mean"] = states["mean"] @ phi.T  # equation 1
        covariance = missed["covariance"] = phi @ states["covariance"] @ phi.T + q

        predicted, h = measure(mean, scan.platform), jacobian(mean, scan.platform)[:, :m]
        spread = h @ covariance @ h.mT
        variance = np.einsum("nii->ni", spread)
        i, j = near_pairs(predicted, variance, scan, self.gate)
        residual, s = innovation(scan.z[j], predicted[i]), spread[i] + scan.covariance[j]
        distance = (residual * np.linalg.solve(s, residual[..., None])[..., 0]).sum(1)
        i, j, residual, s, distance = (
            x[distance <= self.gate**2] for x in (i, j, residual, s, distance)
        )
        density = -0.5 * (distance + np.linalg.slogdet(2 * np.pi * s)[1])
        updated = update(mean[i], covariance[i], residual, h[i], scan.covariance[j])
        seen = self.detection_probability * scan.covers(predicted, variance)
        return missed, seen, i, j, np.log(self.detection_probability) + density, updated
