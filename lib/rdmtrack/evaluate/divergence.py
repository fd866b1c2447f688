"""Paper 2's Monte Carlo check: a mixture's KL divergence from the exact polar measurement."""

import numpy as np

from rdmtrack.mixture.polar import Mixture


def polar_samples(
    rng: np.random.Generator, measurement: tuple[float, float, float, float], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Points (count, 2) east and north, and their true log-densities (count,).

    `measurement` is range, azimuth and their sigmas. No small angle is assumed.
    """
    centre, sigma = np.reshape(measurement, (2, 2, 1))
    scores = rng.standard_normal((2, count))
    r, azimuth = centre + sigma * scores
    density = -(scores**2).sum(0) / 2 - np.log(2 * np.pi * sigma.prod() * np.abs(r))
    return np.c_[r * np.sin(azimuth), r * np.cos(azimuth)], density


def empirical_kl(mixture: Mixture, points: np.ndarray, density: np.ndarray) -> float:
    """The mean log-ratio, in nats, over what `polar_samples` returned."""
    return float(np.mean(density - mixture.log_density(points)))
