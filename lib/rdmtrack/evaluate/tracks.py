"""Tracks against truth: GOSPA and paper 1's five metrics, as docs/methods.md defines them."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from rdmtrack.radar.tables import SAME_TIME, checked, refuse


def assign(x: np.ndarray, y: np.ndarray, gate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """GOSPA's pairing of points (n, 2) and (m, 2): both indices (k,), and distances (k,)."""
    distance = cdist(x, y)
    i, j = linear_sum_assignment(np.minimum(distance, gate) ** 2)
    near = distance[i, j] < gate
    return i[near], j[near], distance[i, j][near]


def _ratio(a: float, b: float) -> float:
    return float(a / b) if b else float("nan")


def score_tracks(
    truth: pd.DataFrame, tracks: pd.DataFrame, gate: float = 100.0
) -> dict[str, float]:
    """Mean GOSPA (cut-off `gate` metres, p = 2, alpha = 2) and the five metrics.

    Distances are over the ground, in metres. A ratio with nothing under it is NaN.
    """
    if not 0 < gate < np.inf:
        raise ValueError("gate must be a positive number of metres")
    truth, tracks = checked(truth, "truth"), checked(tracks, "tracks")
    times = np.union1d(truth["time"], tracks["time"]).astype(float)
    starts = times[np.diff(times, prepend=-np.inf) > SAME_TIME]
    rows, places = [], []
    for table, label in ((truth, "target"), (tracks, "track")):
        scan = np.searchsorted(starts, table["time"].to_numpy(float), side="right") - 1
        keys = pd.DataFrame({"scan": scan, "label": table[label].to_numpy()})
        refuse(table, keys.duplicated(), f"this {label} appears twice at one time")
        rows.append(keys.groupby("scan").indices)
        places.append(table[["east", "north"]].to_numpy(float))

    none = np.empty(0, int)
    gospa, matched = 0.0, [(none, none, np.empty(0))]
    for index in range(len(starts)):
        a, b = (side.get(index, none) for side in rows)
        i, j, distance = assign(places[0][a], places[1][b], gate)
        gospa += np.sqrt(distance @ distance + gate**2 / 2 * (len(a) + len(b) - 2 * len(i)))
        matched.append((a[i], b[j], distance))
    i, j, errors = map(np.concatenate, zip(*matched, strict=True))
    pairs = {"target": truth["target"].to_numpy()[i], "track": tracks["track"].to_numpy()[j]}
    counts, n = pd.DataFrame(pairs).value_counts(), len(errors)
    return {
        "gospa": _ratio(gospa, len(starts)),
        "target_completeness": _ratio(n, len(truth)),
        "track_completeness": _ratio(n, len(tracks)),
        "target_purity": _ratio(counts.groupby("target").max().sum(), n),
        "track_purity": _ratio(counts.groupby("track").max().sum(), n),
        "localisation_error": _ratio(errors.sum(), n),
        "localisation_rms": _ratio(errors @ errors, n) ** 0.5,
        "tracks": int(tracks["track"].nunique()),
    }
