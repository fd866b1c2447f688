"""Slips that would give wrong tracks in silence: degrees, milliseconds, a flipped range-rate."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from rdmtrack.radar.geometry import direction, wrap
from rdmtrack.radar.tables import refuse

FASTEST = 60.0  # m/s over the ground
MOST = 20_000  # detections looked at
NEIGHBOURS = 12


def _own_speeds(z: np.ndarray, platform: np.ndarray, unit: float) -> np.ndarray:
    """|Speed| (n,) along the line of sight, once the platform's is taken out."""
    elevation = z[:, 3] * unit if z.shape[1] > 3 else np.arcsin(-platform[:, 2] / z[:, 0])
    return np.abs(z[:, 1] + (direction(z[:, 2] * unit, elevation) * platform[:, 3:]).sum(1))


def _pairs(time: np.ndarray, z: np.ndarray, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Earlier and later detections (k,) that are near in time, range and range-rate."""
    window = max(8 * np.median(np.diff(np.unique(time))), 4.0)
    rate = np.quantile(np.abs(z[:, 1]), 0.9) + 1
    sizes = window, rate * window + 4 * np.median(sigma[:, 0]), 2 + 4 * np.median(sigma[:, 1])
    points = np.c_[time - time[0], z[:, :2]] / sizes
    later = KDTree(points).query(points, NEIGHBOURS, p=np.inf, distance_upper_bound=1)[1].ravel()
    first = np.arange(len(time)).repeat(NEIGHBOURS)
    kept = np.append(time, -np.inf)[later] > time[first]
    return first[kept], later[kept]


def _true_pairs(
    time: np.ndarray, z: np.ndarray, sigma: np.ndarray
) -> tuple[int, float, np.ndarray]:
    """How many pairs are of one target; a margin that chance will not reach; and a mask of them.

    Two detections of one target differ in range by range-rate times the time between them. Chance
    pairs fit either sign alike, so the excess of one sign over the other counts the true pairs.
    """
    i, j = _pairs(time, z, sigma)
    dt, step, noise = time[j] - time[i], z[j] - z[i], np.hypot(sigma[i], sigma[j])
    travel = (z[i, 1] + z[j, 1]) / 2 * dt
    slack = 2 * np.hypot(noise[:, 0], noise[:, 1] * dt) + 0.3 * dt
    right, flipped = (np.abs(step[:, 0] - sign * travel) < slack for sign in (1, -1))
    near = np.abs(wrap(step[:, 2])) < 4 * noise[:, 2] + FASTEST * dt / z[i, 0]
    votes = (right.astype(int) - flipped) * near
    later = np.isin(np.arange(len(z)), j[votes != 0])
    return votes.sum(), 5 * np.sqrt(np.abs(votes).sum()) + 1, later


def check_plausible(
    detections: pd.DataFrame, z: np.ndarray, sigma: np.ndarray, platform: np.ndarray
) -> None:
    """Refuse them, in a table in time order, with `z` and `sigma` (n, m) and `platform` (n, 6)."""
    detections, time = detections[:MOST], detections["time"].to_numpy(float)[:MOST]
    z, sigma, platform = z[:MOST], sigma[:MOST], platform[:MOST]
    if len(z) < 5 or time[0] == time[-1]:
        return
    degrees = "azimuths imply impossible ground speeds: angles are in radians, not degrees"
    speed, if_degrees = (_own_speeds(z, platform, unit) for unit in (1, np.pi / 180))
    if np.quantile(speed, 0.75) > 0.75 * FASTEST and np.quantile(if_degrees, 0.75) < FASTEST / 2:
        refuse(detections, speed == speed.max(), degrees)

    count, margin, later = _true_pairs(time, z, sigma)
    if count < -margin:
        cause = "ranges contradict the sign of range_rate, which must be positive when receding"
        refuse(detections, later, cause)
    in_radians = z * np.r_[1, 1, [np.pi / 180] * (z.shape[1] - 2)]
    slow = "ranges move as if time were in milliseconds, not seconds"
    for cause, when, seen in ((degrees, time, in_radians), (slow, time / 1000, z)):
        mended, margin, later = _true_pairs(when, seen, sigma)
        if mended > margin and count < mended / 3:
            refuse(detections, later, cause)
