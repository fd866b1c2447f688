"""Gaussians in bulk. Means are (..., 6) and covariances (..., 6, 6)."""

import numpy as np

from rdmtrack.radar.geometry import wrap

FLAT = 1e-6  # variance left to height and climb when the ground plane supplies them


def transposed(matrices: np.ndarray) -> np.ndarray:
    """A copy, since NumPy multiplies small contiguous matrices several times faster."""
    return np.ascontiguousarray(matrices.mT)


def outer(vectors: np.ndarray) -> np.ndarray:
    """v v^T (..., d, d)."""
    return np.einsum("...i,...j->...ij", vectors, vectors)


def apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """M v (..., i)."""
    return np.einsum("...ij,...j->...i", matrices, vectors)


def process_noise(dt: float, intensity: np.ndarray) -> np.ndarray:
    """Q (..., 6, 6) of equation 1, for white acceleration of `intensity` (..., 3, 3) m^2/s^3."""
    spread = np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], np.ones((3, 3)))
    return np.tile(intensity, (2, 2)) * spread


def innovation(z: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """z - predicted (..., m), with azimuth wrapped."""
    residual = z - predicted[..., : z.shape[-1]]
    residual[..., 2] = wrap(residual[..., 2])
    return residual


def update(
    mean: np.ndarray, covariance: np.ndarray, residual: np.ndarray, h: np.ndarray, r: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The Kalman update: mean, covariance, squared Mahalanobis distance and log-likelihood.

    It is in Joseph's form, so that covariances stay positive.
    """
    cross = covariance @ transposed(h)
    s = h @ cross + r
    inverse = np.linalg.inv(s)
    gain, distance = cross @ inverse, (residual * apply(inverse, residual)).sum(-1)
    keep = np.eye(mean.shape[-1]) - gain @ h
    covariance = keep @ covariance @ transposed(keep) + gain @ r @ transposed(gain)
    density = -(distance + np.linalg.slogdet(2 * np.pi * s)[1]) / 2
    return mean + apply(gain, residual), covariance, distance, density


def blend(
    shares: np.ndarray, mean: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The moments (n, j, ...) of j mixtures, with `shares` (n, j, k), of Gaussians (n, k, ...)."""
    shares = shares / shares.sum(-1, keepdims=True)
    offset = mean - mean[:, :1]  # small numbers, so that second moments do not cancel
    centre = shares @ offset
    second = shares @ (covariance + outer(offset)).reshape(*mean.shape[:2], 36)
    return mean[:, :1] + centre, second.reshape(*centre.shape, 6) - outer(centre)
