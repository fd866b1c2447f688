"""Tracks against truth: GOSPA and paper 1's five metrics, as docs/methods.md defines them."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from rdmtrack.evaluate.calibration import mahalanobis
from rdmtrack.radar.tables import COVARIANCES, SAME_TIME, STATE, Table, checked, refuse


def assign(x: np.ndarray, y: np.ndarray, gate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """GOSPA's pairing of points (n, 2) and (m, 2): both indices (k,), and distances (k,)."""
    distance = cdist(x, y)
    i, j = linear_sum_assignment(np.minimum(distance, gate) ** 2)
    near = distance[i, j] < gate
    return i[near], j[near], distance[i, j][near]


def pair_up(
    truth: pd.DataFrame, tracks: pd.DataFrame, gate: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Over all times, the paired rows (k,) of each table and their distances; and mean GOSPA."""
    if not 0 < gate < np.inf:
        raise ValueError("gate must be a positive number of metres")
    times = np.union1d(truth["time"], tracks["time"]).astype(float)
    starts = times[np.diff(times, prepend=-np.inf) > SAME_TIME]
    rows, places = [], []
    for table, label in ((truth, "target"), (tracks, "track")):
        scan = np.searchsorted(starts, table["time"].to_numpy(float), side="right") - 1
        keys = pd.DataFrame({"scan": scan, "label": table[label].to_numpy()})
        refuse(table, keys.duplicated(), f"this {label} appears twice at one time")
        rows.append(keys.groupby("scan").indices)
        places.append(table[["east", "north"]].to_numpy(float))

    if all(rows) and not rows[0].keys() & rows[1].keys():
        raise ValueError("truth and tracks share no time; truth must be given at the scans' times")
    none = np.empty(0, int)
    gospa, matched = 0.0, [(none, none, np.empty(0))]
    for index in range(len(starts)):
        a, b = (side.get(index, none) for side in rows)
        i, j, distance = assign(places[0][a], places[1][b], gate)
        gospa += np.sqrt(distance @ distance + gate**2 / 2 * (len(a) + len(b) - 2 * len(i)))
        matched.append((a[i], b[j], distance))
    i, j, errors = map(np.concatenate, zip(*matched, strict=True))
    return i, j, errors, _ratio(gospa, len(starts))


def nees(truth: pd.DataFrame, tracks: pd.DataFrame, gate: float) -> np.ndarray:
    """e^T P^-1 e (k,) of each paired row, in position and velocity over the ground."""
    i, j, _, _ = pair_up(truth, tracks, gate)
    covariance, plane = np.zeros((len(j), 6, 6)), [0, 1, 3, 4]
    for name, (a, b) in COVARIANCES.items():
        covariance[:, a, b] = covariance[:, b, a] = tracks[name].to_numpy()[j]
    names = [STATE[axis] for axis in plane]
    error = truth[names].to_numpy()[i] - tracks[names].to_numpy()[j]
    return mahalanobis(error, covariance[:, plane][..., plane])


def _ratio(a: float, b: float) -> float:
    return float(a / b) if b else float("nan")


def score_tracks(truth: Table, tracks: Table, gate: float = 100.0) -> dict[str, float]:
    """Mean GOSPA (cut-off `gate` metres, p = 2, alpha = 2) and the five metrics.

    Distances are over the ground, in metres. A ratio with nothing under it is NaN.
    """
    truth, tracks = checked(truth, "truth"), checked(tracks, "tracks")
    i, j, errors, gospa = pair_up(truth, tracks, gate)
    pairs = {"target": truth["target"].to_numpy()[i], "track": tracks["track"].to_numpy()[j]}
    counts, n = pd.DataFrame(pairs).value_counts(), len(errors)
    return {
        "gospa": gospa,
        "target_completeness": _ratio(n, len(truth)),
        "track_completeness": _ratio(n, len(tracks)),
        "target_purity": _ratio(counts.groupby("target").max().sum(), n),
        "track_purity": _ratio(counts.groupby("track").max().sum(), n),
        "localisation_error": _ratio(errors.sum(), n),
        "localisation_rms": _ratio(errors @ errors, n) ** 0.5,
        "tracks": int(tracks["track"].nunique()),
    }
