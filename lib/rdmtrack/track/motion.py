"""How targets move: one constant-velocity mode as in paper 1, or interacting modes that can stop."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg import expm

from rdmtrack.radar.geometry import transition
from rdmtrack.track.beliefs import TINY, Beliefs
from rdmtrack.track.kalman import apply, blend, outer, process_noise

LONGEST_STEP, MOST_STEPS = 2.5, 16  # a longer wait is crossed in steps, so that modes can switch


@dataclass(frozen=True)
class ConstantVelocity:
    """Equation 1 with white acceleration."""

    acceleration: float = 2.0  # m^2/s^3

    @property
    def start(self) -> np.ndarray:
        """A new track's share (modes,) in each mode."""
        return np.ones(1)

    @property
    def intensities(self) -> np.ndarray:
        """Each mode's white acceleration (modes,) in m^2/s^3."""
        return np.array([self.acceleration])

    def predict(self, beliefs: Beliefs, dt: float, climbs: bool, unrest: float) -> Beliefs:
        """The beliefs `dt` seconds on."""
        noise = self.acceleration * np.diag([1, 1, climbs])
        return Beliefs(beliefs.owner, beliefs.weight, *coast(beliefs.mean, beliefs.covariance, dt, noise))


def coast(
    mean: np.ndarray, covariance: np.ndarray, dt: float, intensity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Equations 1 and 8 on Gaussians (..., 6), with white acceleration (..., 3, 3)."""
    phi = transition(dt)
    moved = (covariance.reshape(-1, 36) @ _both_sides(dt)).reshape(covariance.shape)
    return (mean.reshape(-1, 6) @ phi.T).reshape(mean.shape), moved + process_noise(dt, intensity)


@lru_cache(8)
def _both_sides(dt: float) -> np.ndarray:
    """Phi P Phi^T as one matrix (36, 36) on flattened P."""
    return np.kron(transition(dt), transition(dt)).T


STEADY, MANOEUVRING, STOPPED = range(3)


@dataclass(frozen=True)
class StopAndGo:
    """Steady, manoeuvring and stopped modes. Only a manoeuvring vehicle that is slow can stop."""

    steady: float = 1e-4  # m^2/s^3
    along: float = 4.0  # m^2/s^3 along the heading, while manoeuvring
    across: float = 3.0  # and across it
    steady_seconds: float = 25.0  # that a mode lasts, on average
    manoeuvre_seconds: float = 8.0
    stop_seconds: float = 20.0
    stop_rate: float = 0.5  # a second, for a manoeuvring vehicle at a crawl
    crawl: float = 2.0  # m/s

    @property
    def start(self) -> np.ndarray:
        """A new track's share (modes,) in each mode."""
        return np.array([0.75, 0.25, 1e-3])

    @property
    def intensities(self) -> np.ndarray:
        """Each mode's white acceleration (modes,) in m^2/s^3."""
        return np.array([self.steady, (self.along + self.across) / 2, 1e-5])

    def predict(self, beliefs: Beliefs, dt: float, climbs: bool, unrest: float) -> Beliefs:
        """The beliefs `dt` seconds on. `unrest` scales how often steady vehicles manoeuvre."""
        steps = int(np.clip(np.ceil(dt / LONGEST_STEP), 1, MOST_STEPS))
        dt, rates = dt / steps, np.zeros((3, 3))
        rates[STEADY, MANOEUVRING] = unrest / self.steady_seconds
        rates[MANOEUVRING, STEADY] = 1 / self.manoeuvre_seconds
        rates[STOPPED, MANOEUVRING] = 1 / self.stop_seconds
        switch = expm(dt * (rates - np.diag(rates.sum(1)))).T.clip(0)  # (to, from)
        weight, mean, covariance = beliefs.weight, beliefs.mean, beliefs.covariance
        for _ in range(steps):
            shares = switch * weight[:, None] + TINY * np.eye(3)
            mean, covariance = blend(shares, mean, covariance)
            mean, covariance = coast(mean, covariance, dt, self._noise(mean, covariance, climbs))
            weight = shares.sum(2)
            self._stop(weight, mean, covariance, dt)
        return Beliefs(beliefs.owner, weight, mean, covariance)

    def _noise(self, mean: np.ndarray, covariance: np.ndarray, climbs: bool) -> np.ndarray:
        """White acceleration (parts, modes, 3, 3). An unsure heading makes it the same every way."""
        noise = np.tile(np.multiply.outer(self.intensities, np.diag([1, 1, climbs])), (len(mean), 1, 1, 1))
        heading = outer(mean[:, MANOEUVRING, 3:5]) + covariance[:, MANOEUVRING, 3:5, 3:5] + np.eye(2)
        heading /= np.einsum("nii->n", heading)[:, None, None]
        noise[:, MANOEUVRING, :2, :2] = self.along * heading + self.across * (np.eye(2) - heading)
        return noise

    def _stop(self, weight: np.ndarray, mean: np.ndarray, covariance: np.ndarray, dt: float) -> None:
        """In place, hand the crawling share of the manoeuvring mode to the stopped one."""
        x, p = mean[:, MANOEUVRING], covariance[:, MANOEUVRING]
        s = p[:, 3:5, 3:5] + self.crawl**2 * np.eye(2)
        determinant = s[:, 0, 0] * s[:, 1, 1] - s[:, 0, 1] ** 2
        inverse = s[:, ::-1, ::-1] * [[1, -1], [-1, 1]] / determinant[:, None, None]
        pull = apply(inverse, x[:, 3:5])
        slow = self.crawl**2 / np.sqrt(determinant) * np.exp(-(pull * x[:, 3:5]).sum(1) / 2)
        moved = weight[:, MANOEUVRING] * slow * -np.expm1(-self.stop_rate * dt)

        # Where it stands, given that its velocity is about zero.
        cross = np.ascontiguousarray(p[:, :3, 3:5])
        place = x[:, :3] - apply(cross, pull) - mean[:, STOPPED, :3]
        spread = p[:, :3, :3] - cross @ inverse @ np.ascontiguousarray(cross.mT)
        weight[:, MANOEUVRING] -= moved
        weight[:, STOPPED] += moved
        share = (moved / weight[:, STOPPED])[:, None, None]
        spread = share * spread + (1 - share) * (covariance[:, STOPPED, :3, :3] + share * outer(place))
        mean[:, STOPPED, :3] += share[:, 0] * place
        mean[:, STOPPED, 3:], covariance[:, STOPPED] = 0, 1e-4 * np.diag([0, 0, 0, 1, 1, 0.01])
        covariance[:, STOPPED, :3, :3] = spread
