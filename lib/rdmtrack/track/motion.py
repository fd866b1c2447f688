"""How targets move: at constant velocity as in paper 1, or in interacting modes that can stop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import expm
from scipy.special import ndtr

from rdmtrack.track.beliefs import TINY, Beliefs
from rdmtrack.track.kalman import apply, blend, outer, process_noise, transposed

STEADY, LEFT, RIGHT, BRAKING, STOPPED, STARTING = range(6)
LONGEST_STEP, MOST_STEPS = 2.5, 16  # a longer wait is crossed in steps, so that modes can switch
CREEP = 0.03  # m/s; a stopped vehicle keeps its heading as a velocity too slow to matter


def coast(
    mean: np.ndarray,
    covariance: np.ndarray,
    dt: float,
    noise: np.ndarray,
    gain: np.ndarray | float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Equations 1 and 8 on Gaussians (..., 6), with white acceleration `noise` (..., 3, 3).

    On the way, the velocity east + 1j north is multiplied by `gain` (...): it turns, or grows.
    """
    phi = np.tile(np.eye(6) + dt * np.eye(6, k=3), (*np.shape(gain), 1, 1))
    for row, factor in ((0, dt * (1 + gain) / 2), (3, gain)):
        phi[..., row, 3] = phi[..., row + 1, 4] = np.real(factor)
        phi[..., row, 4], phi[..., row + 1, 3] = -np.imag(factor), np.imag(factor)
    return apply(phi, mean), phi @ covariance @ transposed(phi) + process_noise(dt, noise)


@dataclass(frozen=True)
class ConstantVelocity:
    """One mode, with white acceleration."""

    acceleration: float = 2.0  # m^2/s^3
    start = np.ones(1)  # a new track's share in each mode

    @property
    def intensities(self) -> np.ndarray:
        """Each mode's white acceleration (modes,) in m^2/s^3."""
        return np.array([self.acceleration])

    def predict(self, b: Beliefs, dt: float, climbs: bool, unrest: float) -> Beliefs:
        """The beliefs `dt` seconds on."""
        noise = self.acceleration * np.diag([1, 1, climbs])
        return Beliefs(b.owner, b.weight, *coast(b.mean, b.covariance, dt, noise))


@dataclass(frozen=True)
class StopAndGo:
    """A vehicle is steady, manoeuvring (turning, braking or starting) or stopped.

    Braking and starting keep to the heading. The radar hears only the speed along its line of
    sight, and that is how the filter learns that the speed across it has gone too.
    """

    steady: float = 1e-4  # white acceleration, m^2/s^3
    turn_along: float = 0.3  # the same while turning, along the heading
    turn_across: float = 1.5
    change_along: float = 1.1  # and while braking or starting
    change_across: float = 0.02
    braking: float = 2.0  # m/s^2
    starting: float = 1.5
    turning: float = 1.6
    turn_every: float = 40.0  # s of steady driving, on average
    brake_every: float = 30.0
    turn_lasts: float = 12.0  # s
    start_lasts: float = 7.0
    stop_lasts: float = 14.0
    start = np.array([0.88, 0.02, 0.02, 0.04, 1e-3, 0.04])

    @property
    def intensities(self) -> np.ndarray:
        """Each mode's white acceleration (modes,) in m^2/s^3, were it all taken as noise."""
        turn, change = self.turning**2 + self.turn_across, self.braking**2
        return np.array([self.steady, turn, turn, change, 1e-5, change])

    @cached_property
    def _rates(self) -> np.ndarray:
        """Switches a second (from, to). Braking also ends in a stop once the speed is spent."""
        turn, brake, go = 0.5 / self.turn_every, 1 / self.brake_every, 1 / self.stop_lasts
        rates = np.zeros((6, 6))
        rates[STEADY] = 0, turn, turn, brake, 3e-4, 0.1 * brake
        rates[LEFT] = 1 / self.turn_lasts, 0, 0.01, 0.005, 5e-4, 0.005
        rates[RIGHT] = 1 / self.turn_lasts, 0.01, 0, 0.005, 5e-4, 0.005
        rates[BRAKING] = 0.02, 0.003, 0.003, 0, 0.005, 0.002
        rates[STOPPED] = 0, 0.03 * go, 0.03 * go, 0, 0, 0.94 * go
        rates[STARTING] = 1 / self.start_lasts, 0.01, 0.01, 0.002, 0, 0
        return rates

    def predict(self, b: Beliefs, dt: float, climbs: bool, unrest: float) -> Beliefs:
        """The beliefs `dt` seconds on. `unrest` scales how often steady vehicles manoeuvre."""
        steps = int(np.clip(np.ceil(dt / LONGEST_STEP), 1, MOST_STEPS))
        dt, rates = dt / steps, self._rates * np.c_[[unrest, 1, 1, 1, 1, 1]]
        switch = expm(dt * (rates - np.diag(rates.sum(1)))).T.clip(0)  # (to, from)
        weight, mean, covariance = b.weight, b.mean, b.covariance
        for _ in range(steps):
            shares = switch * weight[:, None] + TINY * np.eye(6)
            speed, heading = _headings(mean[:, BRAKING], covariance[:, BRAKING])
            unsure = np.einsum("nij,nij->n", heading, covariance[:, BRAKING, 3:5, 3:5])
            spent = ndtr((self.braking * dt - speed) / np.sqrt(unsure + self.change_along * dt))
            shares[:, STOPPED, BRAKING] += spent * shares[:, BRAKING, BRAKING]
            shares[:, BRAKING, BRAKING] *= 1 - 0.999 * spent
            weight = shares.sum(2)
            mean, covariance = self._move(*blend(shares, mean, covariance), dt, climbs)
        return Beliefs(b.owner, weight, mean, covariance).normalised()[0]

    def _move(
        self, mean: np.ndarray, covariance: np.ndarray, dt: float, climbs: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        speed, heading = _headings(mean, covariance)
        push = min(dt, 2 * LONGEST_STEP)
        change = push * np.array([0, 0, 0, -self.braking, -np.inf, self.starting])
        gain = np.where(change == 0, 1, np.maximum(speed + change, CREEP) / speed).astype(complex)
        swing = push * self.turning / np.maximum(speed[:, LEFT:BRAKING], 4)
        gain[:, LEFT:BRAKING] = np.exp(swing * [1j, -1j])
        turning, changing = (
            (self.turn_along, self.turn_across),
            (self.change_along, self.change_across),
        )
        pairs = [(self.steady, self.steady), turning, turning, changing, (1e-6, 1e-6), changing]
        along, across = np.array(pairs).T[..., None, None]
        noise = np.zeros((*gain.shape, 3, 3))
        noise[..., :2, :2] = (along - across) * heading + across * np.eye(2)
        noise[..., 2, 2] = across.ravel() * climbs
        return coast(mean, covariance, dt, noise, gain)


def _headings(mean: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Root-mean-square speed (...), and the mean of u u^T (..., 2, 2) for the unit heading u."""
    second = outer(mean[..., 3:5]) + covariance[..., 3:5, 3:5]
    square = second[..., 0, 0] + second[..., 1, 1]
    return np.sqrt(square), second / square[..., None, None]
