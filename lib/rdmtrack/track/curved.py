"""Paper 2 in the filter: a curved measurement as a mixture of straight ones on the ground."""

from dataclasses import dataclass

import numpy as np

from rdmtrack.mixture.polar import MAX_SIGMA_AZIMUTH, bias_significance, polar_mixture
from rdmtrack.mixture.table import load_table
from rdmtrack.radar.geometry import jacobian, measure
from rdmtrack.track.beliefs import runs
from rdmtrack.track.kalman import apply
from rdmtrack.track.scans import Scan

# The bias significance below which the EKF serves. It is half the 0.2 that suits one measurement,
# since a track comes to know its range better than any one measurement tells it.
HAND_OVER = 0.1
BUDGET = 0.01  # nats of KL divergence, where the table reaches that
MOST_CURVED = 300.0  # beyond it, range is taken to be less sharp than it is


def significance(scan: Scan, found: np.ndarray, azimuth_variance: np.ndarray) -> np.ndarray:
    """Bias significance (k,) of a spread in azimuth, against the range sigmas of detections (k,).

    Over flat ground, that is C = r sigma_theta^2 / (2 sigma_r) times cos^2 of the grazing angle.
    """
    distance = scan.z[found, 0]
    sag = (distance - scan.platform[2] ** 2 / distance) * azimuth_variance / 2
    return sag / np.sqrt(scan.covariance[found, 0, 0])


@dataclass(frozen=True)
class Pieces:
    """Mixture components of some detections."""

    source: np.ndarray  # (k,) index into the detections that were asked for
    found: np.ndarray  # (k,) the detection itself
    weight: np.ndarray  # (k,) with the polar Jacobian, to give densities in range and azimuth
    place: np.ndarray  # (k, 2) east and north
    covariance: np.ndarray  # (k, 2, 2)

    def __getitem__(self, which: np.ndarray) -> "Pieces":
        return Pieces(*(values[which] for values in vars(self).values()))


def pieces(scan: Scan, found: np.ndarray) -> Pieces:
    """Look up the mixtures of detections (n,), which may repeat."""
    unique, index = np.unique(found, return_inverse=True)
    mixtures = []
    for z, covariance in zip(scan.z[unique], scan.covariance[unique], strict=True):
        ground = np.sqrt(z[0] ** 2 - scan.platform[2] ** 2)
        angle = min(np.sqrt(covariance[2, 2]), MAX_SIGMA_AZIMUTH)
        depth = max(np.sqrt(covariance[0, 0]) * z[0] / ground, ground * angle**2 / 2 / MOST_CURVED)
        kl = load_table().divergences(bias_significance(ground, depth, angle))
        mixtures.append(polar_mixture(ground, z[2], depth, angle, max_kl=max(BUDGET, kl.min())))
    ends = np.cumsum([0, *(len(m.weights) for m in mixtures)])
    source, rows = runs(ends[index], ends[index + 1])
    columns = zip(*((m.weights, m.means, m.covariances) for m in mixtures), strict=True)
    weight, place, covariance = (np.concatenate(column)[rows] for column in columns)
    found = found[source]
    return Pieces(source, found, weight * scan.z[found, 0], place + scan.platform[:2], covariance)


def linearise(
    scan: Scan, piece: Pieces, mean: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Residual, H and R of (east, north, range-rate), for pieces (k,) and Gaussians (k, modes).

    Range-rate is linearised between the two, nearer to whichever is surer.
    """
    apart = piece.place[:, None] - mean[..., :2]
    own = covariance[..., 0, 0] + covariance[..., 1, 1]
    point = mean.copy()
    share = own / (own + np.einsum("kii->k", piece.covariance)[:, None])
    point[..., :2] += apart * share[..., None]
    h, r = np.zeros((*own.shape, 3, 6)), np.zeros((*own.shape, 3, 3))
    h[..., :2, :2], h[..., 2, :] = np.eye(2), jacobian(point, scan.platform)[..., 1, :]
    r[..., :2, :2] = piece.covariance[:, None]
    r[..., 2, 2] = scan.covariance[piece.found, 1, 1, None]
    rate = measure(point, scan.platform)[..., 1] + apply(h, mean - point)[..., 2]
    return np.concatenate([apart, (scan.z[piece.found, 1, None] - rate)[..., None]], axis=-1), h, r
