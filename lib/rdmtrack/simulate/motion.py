"""Paths of the platform and of ground vehicles, as states (t, 6)."""

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid

from rdmtrack.radar.geometry import direction, transition
from rdmtrack.radar.tables import STATE

ALTITUDE, AIRSPEED = 3000.0, 100.0
STANDOFF, SCENE_RADIUS = 12_000.0, 3_000.0  # m
SPEEDS = (5.0, 20.0)  # m/s


def straight_flight(times: np.ndarray) -> np.ndarray:
    """Platform states (t, 6) by equation 8, passing due north of the scene after a minute."""
    abeam = np.array([0, STANDOFF, ALTITUDE, AIRSPEED, 0, 0])
    return np.array([transition(time - 60) @ abeam for time in times])


def orbit(times: np.ndarray) -> np.ndarray:
    """Platform states (t, 6) on a clockwise circle about the scene, starting due north."""
    angle = AIRSPEED / STANDOFF * times
    position = STANDOFF * direction(angle, 0.0) + [0, 0, ALTITUDE]
    return np.c_[position, AIRSPEED * direction(angle + np.pi / 2, 0.0)]


def _legs(rng: np.random.Generator, duration: float, stops: bool) -> np.ndarray:
    """Knots (k, 3) of time, speed and heading: cruise, brake, wait, pull away, go on, turn."""
    speed, heading = rng.uniform(*SPEEDS), rng.uniform(0, 2 * np.pi)
    legs = [(0.0, speed, heading)]
    while stops and sum(leg[0] for leg in legs) < duration:
        legs += [(rng.uniform(10, 40), speed, heading), (speed / rng.uniform(1.5, 3), 0, heading)]
        speed = rng.uniform(*SPEEDS)
        legs += [(rng.uniform(10, 20), 0, heading), (speed / rng.uniform(1, 2), speed, heading)]
        legs += [(rng.uniform(2, 10), speed, heading)]
        turn = rng.choice([-1, 1]) * np.radians(rng.uniform(45, 120))
        heading += turn
        legs += [(abs(turn) * speed / rng.uniform(1.5, 3), speed, heading)]  # 1.5 to 3 m/s^2 across
    knots = np.array(legs)
    return np.c_[knots[:, 0].cumsum(), knots[:, 1:]]


def vehicle(rng: np.random.Generator, times: np.ndarray, stops: bool) -> np.ndarray:
    """States (t, 6) of one vehicle whose whole path lies in the scene."""
    fine = np.interp(np.arange(10 * len(times) - 9) / 10, np.arange(len(times)), times)
    while True:
        when, *knots = _legs(rng, times[-1], stops).T
        speed, heading = (np.interp(fine, when, values) for values in knots)
        velocity = speed[:, None] * direction(heading, 0.0)
        start = SCENE_RADIUS * np.sqrt(rng.random()) * direction(rng.uniform(0, 2 * np.pi), 0.0)
        position = start + cumulative_trapezoid(velocity, fine, axis=0, initial=0)
        if np.linalg.norm(position, axis=1).max() <= SCENE_RADIUS:
            return np.c_[position, velocity][::10]


def truth_table(times: np.ndarray, states: np.ndarray) -> pd.DataFrame:
    """The rows of truth.csv, from states (t, k, 6)."""
    t, k = states.shape[:2]
    keys = pd.DataFrame({"time": times.repeat(k), "target": np.tile(np.arange(k), t)})
    return keys.join(pd.DataFrame(states.reshape(-1, 6), columns=STATE))
