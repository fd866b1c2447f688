"""Fitting a mixture to the banana in canonical form, where its shape depends on C alone.

With v = cross-range / (r sigma_theta) and u = (down-range - r) / sigma_r, a small-angle
measurement is v ~ N(0, 1), u = n - C v^2, n ~ N(0, 1).

A fit is a (6, k) array. Component k has weight exp(fit[0]) / sum, and under it
v ~ N(fit[1], exp(fit[2])^2) and u | v ~ N(fit[3] + fit[4] (v - fit[1]), exp(fit[5])^2).
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtri, roots_hermitenorm, softmax

Points = tuple[np.ndarray, np.ndarray, np.ndarray]  # v, u and probability, each (p,)


def quadrature(c: float, across: int = 241, deep: int = 7) -> Points:
    """Weighted points that stand for the banana. Unlike samples, they carry no noise."""
    v = np.linspace(-6, 6, across)
    n, weights = roots_hermitenorm(deep)
    p = np.outer(np.exp(-(v**2) / 2), weights).ravel()
    kept = p > 1e-11 * p.max()
    return v.repeat(deep)[kept], (n - c * v[:, None] ** 2).ravel()[kept], p[kept] / p[kept].sum()


def _expect(fit: np.ndarray, points: Points) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The E step: KL, each point's mass in each component (k, p), and both standard scores."""
    v, u, p = points
    _, mean_v, log_v, mean_u, slope, log_u = fit[..., None]
    a = (v - mean_v) * np.exp(-log_v)
    b = (u - mean_u - slope * (v - mean_v)) * np.exp(-log_u)
    log_q = log_softmax(fit[0])[:, None] - log_v - log_u - (a * a + b * b) / 2
    top = log_q.max(0)
    q = np.exp(np.maximum(log_q - top, -60))
    total = q.sum(0)
    return -1 - p @ (top + np.log(total)), q * (p / total), a, b  # the banana's entropy: ln 2 pi e


def divergence(fit: np.ndarray, c: float) -> float:
    """KL(banana || mixture) in nats, on a finer grid than fitting uses."""
    return max(_expect(fit, quadrature(c, 1201, 15))[0], 0.0)


def _maximise(mass: np.ndarray, points: Points) -> np.ndarray:
    """The M step: each component takes the moments of its share of the points."""
    v, u, _ = points
    weight = mass.sum(1)
    share = mass / weight[:, None]
    mean_v, mean_u = share @ v, share @ u
    dv, du = v - mean_v[:, None], u - mean_u[:, None]
    var_v = (share * dv**2).sum(1)
    slope = (share * dv * du).sum(1) / var_v
    var_u = (share * (du - slope[:, None] * dv) ** 2).sum(1)
    return np.array([np.log(weight), mean_v, np.log(var_v) / 2, mean_u, slope, np.log(var_u) / 2])


def first_guess(c: float, components: int, shift: float = 0.0) -> np.ndarray:
    """Overlapping slices along the arc, moved sideways by `shift` of a slice."""
    points = quadrature(c)
    centres = 1.6 * ndtri((np.arange(components) + 0.5 + shift) / components)
    nearness = -((points[0] - centres[:, None]) ** 2) * components**2 / 16
    return _maximise(softmax(nearness, axis=0) * points[2], points)


def em(fit: np.ndarray, points: Points, steps: int) -> tuple[np.ndarray, list[float]]:
    """Expectation maximisation: the new fit, and the KL before each step."""
    history = []
    for _ in range(steps):
        kl, mass, _, _ = _expect(fit, points)
        fit = _maximise(mass, points)
        history.append(kl)
    return fit, history


def kl_and_gradient(fit: np.ndarray, points: Points) -> tuple[float, np.ndarray]:
    """KL, and its derivative (6, k) in every number of the fit."""
    kl, mass, a, b = _expect(fit, points)
    weight, sigma_v, sigma_u = mass.sum(1), np.exp(fit[2]), np.exp(fit[5])
    ma, mb = mass * a, mass * b
    ascent = [
        weight - softmax(fit[0]),
        ma.sum(1) / sigma_v - fit[4] * mb.sum(1) / sigma_u,
        (ma * a).sum(1) - weight,
        mb.sum(1) / sigma_u,
        (ma * b).sum(1) * sigma_v / sigma_u,
        (mb * b).sum(1) - weight,
    ]
    return kl, -np.array(ascent)


def fit_mixture(c: float, start: np.ndarray, steps: int = 300) -> np.ndarray:
    """A few steps of EM from `start`, then L-BFGS, since EM crawls once components overlap."""
    points = quadrature(c, 241 if c < 10 else 481)
    start, _ = em(start, points, 10)
    one, sigma_v, sigma_u = np.ones(start.shape[1]), np.exp(start[2]), np.exp(start[5])
    along = np.array([one, sigma_v, one, sigma_u, sigma_u / sigma_v, one])
    along /= np.sqrt(softmax(start[0]).clip(1e-4))  # steps of equal effect on the KL

    def unpack(x: np.ndarray) -> np.ndarray:
        step = x.reshape(start.shape) * along
        step[3] += start[4] * step[1]  # a component slides along its own axis
        return start + step

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        kl, gradient = kl_and_gradient(unpack(x), points)
        gradient[1] += start[4] * gradient[3]
        return kl, (gradient * along).ravel()

    options = {"maxiter": steps, "ftol": 1e-9, "gtol": 1e-7, "maxcor": 30}
    with np.errstate(over="ignore", invalid="ignore"):  # a wild trial step is simply rejected
        best = minimize(
            objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
    return unpack(best.x)
