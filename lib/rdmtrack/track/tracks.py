"""From the detection and scan tables to the table of tracks."""

import numpy as np
import pandas as pd

from rdmtrack.radar.progress import progress
from rdmtrack.radar.tables import COVARIANCES, STATE, Table, checked
from rdmtrack.track.hindsight import Hindsight
from rdmtrack.track.mht import MODELS, Mht, Settings
from rdmtrack.track.scans import split_scans
from rdmtrack.track.sensor import Sensor

COLUMNS = ["time", "track", "east", "north", "v_east", "v_north", "up", "v_up", *COVARIANCES]


def _rows(time: float, ids: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    entries = covariance[:, *np.array([*COVARIANCES.values()]).T]
    return np.c_[np.full(len(ids), time), ids, mean, entries]


def track(
    detections: pd.DataFrame, scans: pd.DataFrame, settings: Settings, smooth: bool = False
) -> pd.DataFrame:
    """The rows of tracks.csv: as known at each scan, or with `smooth`, in hindsight."""
    tracker, rows = Mht(settings), [np.empty((0, len(COLUMNS)))]
    hindsight = Hindsight(tracker)
    for scan in progress(split_scans(detections, scans), "scans", len(scans)):
        ids, beliefs = tracker.step(scan)
        if smooth:
            hindsight.record(scan)
        else:
            rows.append(_rows(scan.time, ids, *beliefs.estimates(scan.platform)))
    rows += [_rows(*path) for path in hindsight.paths()] if smooth else []
    table = pd.DataFrame(np.concatenate(rows), columns=["time", "track", *STATE, *COVARIANCES])
    return table[COLUMNS].astype({"track": int}).sort_values(["time", "track"], ignore_index=True)


def track_detections(
    detections: Table,
    scans: Table,
    model: str = "full",
    *,
    detection_probability: float | None = None,
    false_per_scan: float | None = None,
    blind_speed: float | None = None,
    smooth: bool = False,
) -> pd.DataFrame:
    """The table of tracks, by the "full" model or the "paper" one.

    The three sensor options are learned from the data where they are left out. `blind_speed` is
    in m/s along the line of sight; the paper's model has no blind zone, and does not use it.
    """
    if model not in MODELS:
        raise ValueError(f"no model named {model!r}; choose {' or '.join(MODELS)}")
    sensor = Sensor(detection_probability, false_per_scan, blind_speed)
    tables = checked(detections, "detections"), checked(scans, "scans")
    return track(*tables, Settings(MODELS[model], sensor), smooth)
