"""The look-up table: a mixture's invariants, by number of components and bias significance."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from rdmtrack.mixture.fit import divergence, first_guess, fit_mixture
from rdmtrack.radar.files import write_npz

SHIPPED = Path(__file__).parents[1] / "data" / "mixtures.npz"
FORMAT = 1


def to_invariants(fit: np.ndarray, c: float) -> np.ndarray:
    """A canonical fit (6, k) as paper 2's invariants (6, k), with angles counter-clockwise.

    They are w, (r_k - r) / sigma_r, (theta_k - theta) / sigma_theta, minor / sigma_r^2,
    major / (r sigma_theta)^2 and (psi - theta - pi / 2) / sigma_theta.
    """
    logit, mean_v, log_v, mean_u, slope, log_u = fit
    shape = np.exp(2 * log_u), np.exp(2 * log_v), -slope / (2 * c)
    return np.array([softmax(logit), mean_u + c * mean_v**2, mean_v, *shape])


def to_fit(invariants: np.ndarray, c: float) -> np.ndarray:
    """The inverse of `to_invariants`."""
    weight, offset, angle, minor, major, tilt = invariants
    along = np.log(weight), angle, np.log(major) / 2
    return np.array([*along, offset - c * angle**2, -2 * c * tilt, np.log(minor) / 2])


def rescale(invariants: np.ndarray, ratio: float) -> np.ndarray:
    """Invariants for `ratio` times the bias significance.

    A component's sag below the arc grows as C, and the thickness that this adds as C^2. Scaling
    one row is safe where blending two is not: neighbouring rows may be different local optima.
    """
    weight, offset, angle, minor, major, tilt = invariants
    thickness = np.maximum(1 + (minor - 1) * ratio**2, minor / 2)
    return np.array([weight, offset * ratio, angle, thickness, major, tilt])


def fit_column(components: int, significance: np.ndarray) -> np.ndarray:
    """The best invariants (rows, 6, k) found: each row starts afresh, and from its neighbours."""
    best: dict[int, tuple[float, np.ndarray]] = {}

    def attempt(row: int, start: np.ndarray) -> None:
        c = significance[row]
        fit = fit_mixture(c, start)
        if (kl := divergence(fit, c)) < best.get(row, (np.inf,))[0]:
            best[row] = kl, to_invariants(fit[:, fit[1].argsort()], c)

    rows = range(len(significance))
    for row in rows:
        attempt(row, first_guess(significance[row], components, 0.3 * (row % 2)))
    for source, row in [(row + 1, row) for row in rows[-2::-1]] + [(r - 1, r) for r in rows[1:]]:
        c = significance[row]
        start = to_fit(rescale(best[source][1], c / significance[source]), c)
        if divergence(start, c) < 1.2 * best[row][0]:
            attempt(row, start)
    return np.array([best[row][1] for row in rows])


@dataclass(frozen=True)
class Table:
    """Mixtures of 1 to n components on a logarithmic grid of bias significance."""

    significance: np.ndarray  # (rows,)
    columns: list[np.ndarray]  # for k = 1 to n, invariants (rows, 6, k)
    kl: np.ndarray  # (n, rows) nats

    @classmethod
    def of(cls, significance: np.ndarray, columns: list[np.ndarray]) -> "Table":
        """From `fit_column` for k = 1 to n."""
        pairs = [zip(column, significance, strict=True) for column in columns]
        kl = [[divergence(to_fit(row, c), c) for row, c in column] for column in pairs]
        return cls(significance, columns, np.array(kl))

    def invariants(self, components: int, c: float) -> np.ndarray:
        """The invariants (6, components) at any bias significance, from the nearest row."""
        row = np.abs(np.log(self.significance / c)).argmin()
        return rescale(self.columns[components - 1][row], c / self.significance[row])

    def divergences(self, c: float) -> np.ndarray:
        """The KL (n,) that 1 to n components reach at this bias significance."""
        row = np.interp(np.log(c), np.log(self.significance), np.arange(len(self.significance)))
        below, above = self.kl[:, [int(row), int(np.ceil(row))]].clip(1e-12).T
        return below * (above / below) ** (row % 1)

    def save(self, path: Path) -> None:
        """Write as `.npz`."""
        packed = np.concatenate(self.columns, axis=-1)
        write_npz(path, format=FORMAT, significance=self.significance, packed=packed, kl=self.kl)


@cache
def load_table(path: Path = SHIPPED) -> Table:
    """Read what `Table.save` wrote."""
    with np.load(path, allow_pickle=False) as file:
        columns = np.split(file["packed"], np.arange(1, len(file["kl"])).cumsum(), axis=-1)
        return Table(file["significance"], columns, file["kl"])
