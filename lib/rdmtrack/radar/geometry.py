"""Where a target is, as the radar sees it. East, north, up; SI units and radians."""

import numpy as np


def wrap(value: np.ndarray | float, period: np.ndarray | float = 2 * np.pi) -> np.ndarray:
    """Fold into [-period / 2, period / 2)."""
    return (np.asarray(value) + period / 2) % period - period / 2


def transition(dt: float) -> np.ndarray:
    """The constant-velocity dynamics matrix (6, 6) of equation 8."""
    return np.eye(6) + dt * np.eye(6, k=3)


def measure(state: np.ndarray, platform: np.ndarray) -> np.ndarray:
    """States (..., 6) to range, range-rate, azimuth and elevation (..., 4) from a platform (6,)."""
    p, v = np.split(state - platform, 2, axis=-1)
    distance = np.linalg.norm(p, axis=-1)  # equation 9
    rate = (p * v).sum(-1) / distance  # equation 10
    azimuth = np.arctan2(p[..., 0], p[..., 1])  # equation 11, in all four quadrants
    elevation = np.arcsin(p[..., 2] / distance)  # equation 12
    return np.stack([distance, rate, azimuth, elevation], axis=-1)


def jacobian(state: np.ndarray, platform: np.ndarray) -> np.ndarray:
    """The derivative (..., 4, 6) of `measure` at states (..., 6): equation 13."""
    p, v = np.split(state - platform, 2, axis=-1)
    distance = np.linalg.norm(p, axis=-1, keepdims=True)
    ground = np.linalg.norm(p[..., :2], axis=-1, keepdims=True)
    sight = p / distance
    h = np.zeros((*p.shape[:-1], 4, 6))
    h[..., 0, :3] = h[..., 1, 3:] = sight
    h[..., 1, :3] = (v - (v * sight).sum(-1, keepdims=True) * sight) / distance
    h[..., 2, :2] = p[..., [1, 0]] * [1, -1] / ground**2
    h[..., 3, :3] = ([0, 0, 1] - sight[..., 2:] * sight) / ground
    return h


def direction(azimuth: np.ndarray | float, elevation: np.ndarray | float) -> np.ndarray:
    """Unit vectors (..., 3) along the given angles."""
    level = np.cos(elevation)
    parts = level * np.sin(azimuth), level * np.cos(azimuth), np.sin(elevation)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def cone_azimuth(
    cosine: np.ndarray, elevation: np.ndarray, axis: np.ndarray, look_azimuth: float
) -> np.ndarray:
    """The azimuth (n,) whose direction cosine along `axis` (3,) is `cosine` (n,).

    A line array measures a cone, which meets an elevation twice: the side looked at is taken.
    """
    heading = np.arctan2(axis[0], axis[1])
    level = (cosine - axis[2] * np.sin(elevation)) / (np.hypot(*axis[:2]) * np.cos(elevation))
    side = 1.0 if wrap(look_azimuth - heading) >= 0 else -1.0
    return wrap(heading + side * np.arccos(np.clip(level, -1, 1)))
