"""A polar measurement as a Gaussian mixture in east and north."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy.special import logsumexp

from rdmtrack.mixture.table import Table, load_table

DEFAULT_KL = 0.05  # nats; about where one linearised Gaussian is known to fail (C = 0.2)
MAX_SIGMA_AZIMUTH = 0.5  # rad; the table rests on small angles


@dataclass(frozen=True)
class Mixture:
    """Weights (n,), means (n, 2) and covariances (n, 2, 2), east and north of the radar."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    kl: float  # nats from the true distribution, as the table predicts

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """The log-density (p,) at points (p, 2)."""
        roots = np.linalg.cholesky(self.covariances)
        scores = np.linalg.inv(roots) @ (points - self.means[:, None]).mT
        peaks = np.log(self.weights / (2 * np.pi * roots[:, 0, 0] * roots[:, 1, 1]))
        return logsumexp(peaks[:, None] - (scores**2).sum(1) / 2, axis=0)


def bias_significance(distance: float, sigma_range: float, sigma_azimuth: float) -> float:
    """C = r sigma_theta^2 / (2 sigma_r): the arc's sag at one sigma, over the range's sigma."""
    return distance * sigma_azimuth**2 / (2 * sigma_range)


def fewest_components(table: Table, c: float, max_kl: float | None) -> int:
    """The fewest that meet `max_kl`. By default: `DEFAULT_KL`, or as near as the table gets."""
    kl = table.divergences(c)
    enough = kl <= (max(DEFAULT_KL, kl.min()) if max_kl is None else max_kl)
    if not enough.any():
        raise ValueError(
            f"max_kl={max_kl:g} is out of reach at bias significance {c:.3g}: "
            f"the table's best, with up to {len(kl)} components, is {kl.min():.3g}"
        )
    return int(enough.argmax()) + 1


def polar_mixture(
    range: float,
    azimuth: float,
    sigma_range: float,
    sigma_azimuth: float,
    *,
    max_kl: float | None = None,
    components: int | None = None,
    table: Table | None = None,
) -> Mixture:
    """Paper 2's five steps, for a measurement in metres and radians east of north.

    Takes the fewest components that keep the KL divergence within `max_kl` nats, or exactly
    `components`.

    >>> len(polar_mixture(100e3, 0.3, 5.0, 0.01, max_kl=0.01).weights)
    5
    """
    table = table or load_table()
    if not all(0 < x < np.inf for x in (range, sigma_range, sigma_azimuth, 1 + abs(azimuth))):
        raise ValueError("range and both sigmas must be positive, and all four numbers finite")
    if sigma_azimuth > MAX_SIGMA_AZIMUTH:
        raise ValueError(f"sigma_azimuth is above {MAX_SIGMA_AZIMUTH} rad; is it in degrees?")
    c = bias_significance(range, sigma_range, sigma_azimuth)
    if c > (last := table.significance[-1]) * 1.001:
        raise ValueError(f"bias significance {c:.3g} is beyond the table, which ends at {last:g}")
    n = fewest_components(table, c, max_kl) if components is None else components
    if not isinstance(n, Integral) or not 1 <= n <= len(table.columns):
        raise ValueError(f"components must be a whole number from 1 to {len(table.columns)}")

    weight, offset, angle, minor, major, tilt = table.invariants(n, c)
    # The table's angles turn counter-clockwise, and azimuth clockwise.
    bearing, normal = azimuth - sigma_azimuth * angle, azimuth - sigma_azimuth * tilt
    means = (range + sigma_range * offset)[:, None] * np.c_[np.sin(bearing), np.cos(bearing)]
    axes = np.array([[np.sin(normal), np.cos(normal)], [np.cos(normal), -np.sin(normal)]])
    variances = np.array([minor * sigma_range**2, major * (range * sigma_azimuth) ** 2])
    covariances = np.einsum("aik,ajk,ak->kij", axes, axes, variances)
    return Mixture(weight, means, covariances, float(table.divergences(c)[n - 1]))
