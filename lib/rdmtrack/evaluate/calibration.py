"""Do stated covariances describe the errors that were made?"""

import numpy as np
from scipy.special import chdtri


def mahalanobis(residuals: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Squared distances (n,) of residuals (n, d) under covariances (n, d, d) or (d, d)."""
    return (residuals * np.linalg.solve(covariances, residuals[..., None])[..., 0]).sum(-1)


def coverage(
    residuals: np.ndarray, covariances: np.ndarray, level: np.ndarray | float = 0.95
) -> np.ndarray:
    """The share of residuals inside their Gaussian regions of probability `level`."""
    limit = chdtri(residuals.shape[-1], 1 - level)
    return np.less_equal.outer(mahalanobis(residuals, covariances), limit).mean(0)


def log_likelihood(residuals: np.ndarray, covariances: np.ndarray) -> float:
    """Mean Gaussian log-density of the residuals, in nats."""
    normaliser = np.linalg.slogdet(2 * np.pi * covariances)[1]
    return float(-0.5 * np.mean(mahalanobis(residuals, covariances) + normaliser))


def best_scale(residuals: np.ndarray, covariances: np.ndarray) -> float:
    """The factor on all covariances that maximises that likelihood."""
    return float(mahalanobis(residuals, covariances).mean() / residuals.shape[-1])
