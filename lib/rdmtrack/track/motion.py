"""How targets move: at constant velocity as in paper 1, or in interacting modes that can stop."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.linalg import expm
from scipy.special import ndtr

from rdmtrack.radar.geometry import transition
from rdmtrack.track.beliefs import TINY, Beliefs
from rdmtrack.track.kalman import apply, blend, outer, process_noise, transposed

STEADY, LEFT, RIGHT, BRAKING, STOPPED, STARTING = range(6)
LONGEST_STEP, MOST_STEPS = 2.5, 16  # a longer wait is crossed in steps, so that modes can switch
CREEP = 0.03  # m/s; a stopped vehicle keeps its heading as a velocity too slow to matter


class Move(NamedTuple):
    """One step of equation 1, once the modes have mixed."""

    before: Beliefs
    phi: np.ndarray  # (..., 6, 6)
    after: Beliefs


def coast(b: Beliefs, dt: float, noise: np.ndarray, gain: np.ndarray | float = 1.0) -> Move:
    """Equations 1 and 8, with white acceleration `noise` (..., 3, 3).

    On the way, the velocity east + 1j north is multiplied by `gain` (...): it turns, or grows.
    """
    phi = np.tile(transition(dt), (*np.shape(gain), 1, 1))
    for row, factor in ((0, dt * (1 + gain) / 2), (3, gain)):
        phi[..., row, 3] = phi[..., row + 1, 4] = np.real(factor)
        phi[..., row, 4], phi[..., row + 1, 3] = -np.imag(factor), np.imag(factor)
    covariance = phi @ b.covariance @ transposed(phi) + process_noise(dt, noise)
    return Move(b, phi, Beliefs(b.owner, b.weight, apply(phi, b.mean), covariance))


class Motion(ABC):
    """What the two models share. `unrest` scales how often steady vehicles manoeuvre."""

    start: ClassVar[np.ndarray]  # a new track's share (modes,) in each mode

    @abstractmethod
    def moves(self, b: Beliefs, dt: float, climbs: bool, unrest: float) -> Iterator[Move]:
        """The steps that cross `dt` seconds."""

    def predict(self, b: Beliefs, dt: float, climbs: bool, unrest: float) -> Beliefs:
        """The beliefs `dt` seconds on."""
        return deque(self.moves(b, dt, climbs, unrest), 1)[0].after


@dataclass(frozen=True)
class ConstantVelocity(Motion):
    """One mode, with white acceleration."""

    acceleration: float = 1.0  # m^2/s^3
    start = np.ones(1)

    def moves(self, b: Beliefs, dt: float, climbs: bool, unrest: float) -> Iterator[Move]:
        yield coast(b, dt, self.acceleration * np.diag([1, 1, climbs]))


@dataclass(frozen=True)
class StopAndGo(Motion):
    """A vehicle is steady, manoeuvring (turning, braking or starting) or stopped.

    Braking and starting keep to the heading. The radar hears only the speed along its line of
    sight, and that is how the filter learns that the speed across it has gone too.
    """

    steady: float = 1e-4  # white acceleration, m^2/s^3
    turn_along: float = 0.1  # the same while turning, along the heading
    turn_across: float = 1.5
    change_along: float = 1.1  # and while braking or starting
    change_across: float = 0.08
    braking: float = 2.0  # m/s^2
    starting: float = 1.2
    turning: float = 1.45
    turn_every: float = 40.0  # s of steady driving, on average
    brake_every: float = 30.0
    turn_lasts: float = 12.0  # s
    start_lasts: float = 9.0
    stop_lasts: float = 14.0
    start = np.array([0.88, 0.02, 0.02, 0.04, 1e-3, 0.04])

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

    def moves(self, b: Beliefs, dt: float, climbs: bool, unrest: float) -> Iterator[Move]:
        steps = int(np.clip(np.ceil(dt / LONGEST_STEP), 1, MOST_STEPS))
        dt, rates = dt / steps, self._rates * np.c_[[unrest, 1, 1, 1, 1, 1]]
        switch = expm(dt * (rates - np.diag(rates.sum(1)))).T.clip(0)  # (to, from)
        for _ in range(steps):
            weight, mean, covariance = b.weight, b.mean, b.covariance
            shares = switch * weight[:, None] + TINY * np.eye(6)
            speed, heading = _headings(mean[:, BRAKING], covariance[:, BRAKING])
            unsure = np.einsum("nij,nij->n", heading, covariance[:, BRAKING, 3:5, 3:5])
            spent = ndtr((self.braking * dt - speed) / np.sqrt(unsure + self.change_along * dt))
            shares[:, STOPPED, BRAKING] += spent * shares[:, BRAKING, BRAKING]
            shares[:, BRAKING, BRAKING] *= 1 - 0.999 * spent
            mixed = Beliefs(b.owner, shares.sum(2), *blend(shares, mean, covariance))
            yield (move := self._move(mixed.normalised()[0], dt, climbs))
            b = move.after

    def _move(self, b: Beliefs, dt: float, climbs: bool) -> Move:
        speed, heading = _headings(b.mean, b.covariance)
        push = min(dt, 2 * LONGEST_STEP)
        change = push * np.array([0, 0, 0, -self.braking, -np.inf, self.starting])
        gain = np.where(change == 0, 1, np.maximum(speed + change, CREEP) / speed).astype(complex)
        swing = push * self.turning / np.maximum(speed[:, LEFT:BRAKING], 4)
        gain[:, LEFT:BRAKING] = np.exp(swing * [1j, -1j])
        turning = self.turn_along, self.turn_across
        changing = self.change_along, self.change_across
        pairs = [(self.steady, self.steady), turning, turning, changing, (1e-6, 1e-6), changing]
        along, across = np.array(pairs).T[..., None, None]
        noise = np.zeros((*gain.shape, 3, 3))
        noise[..., :2, :2] = (along - across) * heading + across * np.eye(2)
        noise[..., 2, 2] = across.ravel() * climbs
        return coast(b, dt, noise, gain)


def _headings(mean: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Root-mean-square speed (...), and the mean of u u^T (..., 2, 2) for the unit heading u."""
    second = outer(mean[..., 3:5]) + covariance[..., 3:5, 3:5]
    square = second[..., 0, 0] + second[..., 1, 1]
    return np.sqrt(square), second / square[..., None, None]
