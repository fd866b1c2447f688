"""Scenes for the tracker alone: detections drawn straight from the truth, with no maps."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from rdmtrack.radar.geometry import direction, measure, wrap
from rdmtrack.radar.tables import PLATFORM, detection_table
from rdmtrack.simulate.motion import SCENE_RADIUS, orbit, truth_table, vehicle

Traffic = Callable[[np.random.Generator, np.ndarray, int], np.ndarray]  # to states (t, k, 6)
FALSE_RATES = 25.0  # m/s to either side of the ground's


def scattered(
    rng: np.random.Generator, times: np.ndarray, count: int, stops: bool = False
) -> np.ndarray:
    """Vehicles that have nothing to do with each other."""
    return np.stack([vehicle(rng, times, stops) for _ in range(count)], axis=1)


def come_and_go(rng: np.random.Generator, times: np.ndarray, count: int) -> np.ndarray:
    """Vehicles that each stay for a third to a half of the time; NaN while away."""
    states, span = scattered(rng, times, count, stops=True), times[-1]
    first = rng.uniform(-0.2, 0.7, count) * span
    away = (times[:, None] < first) | (
        times[:, None] > first + rng.uniform(1 / 3, 0.5, count) * span
    )
    return np.where(away[..., None], np.nan, states)


def convoy(rng: np.random.Generator, times: np.ndarray, count: int) -> np.ndarray:
    """Vehicles that follow one stop-and-go path, two seconds and a car's length apart."""
    fine = np.arange(0, times[-1] + 2 * count + 1, 0.5)
    path, lags = vehicle(rng, fine, True), 2.0 * np.arange(count)
    states = np.stack([np.interp(times[:, None] + lags, fine, axis) for axis in path.T], axis=-1)
    states[..., :3] += 6 * np.arange(count)[:, None] * path[0, 3:] / np.linalg.norm(path[0, 3:])
    return states


def crossing(
    rng: np.random.Generator, times: np.ndarray, count: int, turn: float = 0.0
) -> np.ndarray:
    """Vehicles of like speed and heading that pass one spot at mid-time, and then may `turn`."""
    heading = rng.uniform(-0.6, 0.6) + rng.uniform(-0.3, 0.3, count)
    since = times[:, None] - times[-1] / 2
    heading = heading + turn * rng.choice([-1, 0, 1], count) * np.clip(since / 8, 0, 1)
    velocity = rng.uniform(9, 11, (count, 1)) * direction(heading, 0.0)
    position = np.cumsum(velocity * np.gradient(times)[:, None, None], axis=0)
    position += rng.normal(0, 10, (count, 3)) * [1, 1, 0] - position[len(times) // 2]
    return np.concatenate([position, velocity], axis=-1)


@dataclass(frozen=True)
class TableScene:
    """Traffic under an orbiting radar that sees all of it at every scan."""

    traffic: Traffic = scattered
    vehicles: int = 8
    scans: int = 120
    false_per_scan: float = 2.0
    detection_probability: float = 0.9
    blind_speed: float = 1.5  # m/s along the line of sight
    sigmas: tuple[float, float, float] = (1.5, 0.1, 0.004)
    jitter: float = 0.0  # scans come 1 +- this many seconds apart

    def draw(self, seed: int | np.random.Generator) -> tuple[pd.DataFrame, ...]:
        """The detection, scan and truth tables."""
        rng = np.random.default_rng(seed)
        times = np.r_[0, np.cumsum(1 + self.jitter * rng.uniform(-1, 1, self.scans - 1))]
        platforms, states = orbit(times), self.traffic(rng, times, self.vehicles)
        rows = [self._scan(rng, *pair) for pair in zip(states, platforms, strict=True)]
        z = np.concatenate(rows)
        covariance = np.tile(np.diag(self.sigmas) ** 2, (len(z), 1, 1))
        detections = detection_table(times.repeat([len(row) for row in rows]), z, covariance)
        scans = pd.DataFrame(np.c_[times, platforms], columns=["time", *PLATFORM])
        return detections, scans, truth_table(times, states).dropna()

    def _scan(
        self, rng: np.random.Generator, states: np.ndarray, platform: np.ndarray
    ) -> np.ndarray:
        z = measure(states, platform)[:, :3]
        own = z[:, 1] - measure(states * [1, 1, 1, 0, 0, 0], platform)[:, 1]
        seen = (rng.random(len(z)) < self.detection_probability) & (np.abs(own) >= self.blind_speed)
        n = rng.poisson(self.false_per_scan)
        ground = (
            SCENE_RADIUS
            * np.sqrt(rng.random((n, 1)))
            * direction(rng.uniform(0, 2 * np.pi, n), 0.0)
        )
        false = measure(np.pad(ground, ((0, 0), (0, 3))), platform)[:, :3]
        false[:, 1] += rng.uniform(-FALSE_RATES, FALSE_RATES, n)
        z = rng.permutation(np.r_[(z + rng.normal(0, self.sigmas, z.shape))[seen], false])
        return np.c_[z[:, :2], wrap(z[:, 2])]


_stops, _coarse = partial(scattered, stops=True), (15.0, 0.1, 0.01)
SCENES = {
    "steady": TableScene(),
    "stops": TableScene(_stops),
    "dense": TableScene(_stops, false_per_scan=50, detection_probability=0.7, sigmas=_coarse),
    "crowd": TableScene(vehicles=100, false_per_scan=50, scans=20),
    "convoy": TableScene(
        convoy, false_per_scan=10, detection_probability=0.8, sigmas=(5, 0.3, 0.004)
    ),
    "crossing": TableScene(
        crossing, false_per_scan=10, detection_probability=0.8, sigmas=(5, 0.3, 0.004)
    ),
    "junction": TableScene(
        partial(crossing, turn=np.pi / 2),
        false_per_scan=10,
        detection_probability=0.8,
        sigmas=(5, 0.3, 0.004),
    ),
    "come and go": TableScene(come_and_go, 16, false_per_scan=50, detection_probability=0.8),
    "uneven scans": TableScene(_stops, false_per_scan=50, detection_probability=0.8, jitter=0.9),
}
