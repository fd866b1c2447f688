"""From the detection and scan tables to the table of tracks."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from rdmtrack.radar.tables import COVARIANCES, STATE
from rdmtrack.track.mht import Mht, Settings
from rdmtrack.track.scans import Scan, split_scans
from rdmtrack.track.smoother import Hindsight

COLUMNS = ["time", "track", "east", "north", "v_east", "v_north", "up", "v_up", *COVARIANCES]


def _rows(time: float, ids: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    entries = covariance[:, *np.array([*COVARIANCES.values()]).T]
    return np.c_[np.full(len(ids), time), ids, mean, entries]


def track(
    detections: pd.DataFrame,
    scans: pd.DataFrame,
    settings: Settings,
    smooth: bool = False,
    progress: Callable[[Iterable[Scan]], Iterable[Scan]] = iter,
) -> pd.DataFrame:
    """The rows of tracks.csv: as known at each scan, or with `smooth`, in hindsight."""
    tracker, rows = Mht(settings), [np.empty((0, len(COLUMNS)))]
    hindsight = Hindsight(tracker)
    for scan in progress(split_scans(detections, scans)):
        ids, beliefs = tracker.step(scan)
        if smooth:
            hindsight.record(scan)
        else:
            rows.append(_rows(scan.time, ids, *beliefs.estimates(scan.platform)))
    rows += [_rows(*path) for path in hindsight.paths()] if smooth else []
    table = pd.DataFrame(np.concatenate(rows), columns=["time", "track", *STATE, *COVARIANCES])
    return table[COLUMNS].astype({"track": int}).sort_values(["time", "track"], ignore_index=True)
