"""Five filters on one target at 100 km, seen with a sharp range and a poor azimuth."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from rdmtrack.evaluate.calibration import mahalanobis
from rdmtrack.study.cache import Arrays
from rdmtrack.study.maps import stream
from rdmtrack.study.rivals import PHI, Q, in_tracker, polar_bank, to_polar, ukf
from rdmtrack.study.run import Run
from rdmtrack.track.model import SPEED_SIGMA

DISTANCE, SIGMA_AZIMUTH, SCANS = 100e3, 0.01, 60
FILTERS: dict[str, Callable] = {
    "EKF": in_tracker,
    "UKF": ukf,
    "Adaptive inflation": partial(in_tracker, inflate=True),
    "Polar bank": polar_bank,
    "Mixture": partial(in_tracker, mixtures=True),
}


def run_filter(name: str, significance: float, runs: int, split: str = "test") -> Arrays:
    """At each scan: RMS range error over the raw measurement's on the same runs, and NEES / 4."""
    rng = stream(split, "filters", round(significance))
    sigma = np.array([DISTANCE * SIGMA_AZIMUTH**2 / (2 * significance), SIGMA_AZIMUTH])
    place = np.tile([0.6, 0.8], (runs, 1)) * DISTANCE
    truth = [np.c_[place, rng.normal(0, SPEED_SIGMA, (runs, 2))]]
    for _ in range(SCANS - 1):
        truth.append(truth[-1] @ PHI.T + rng.standard_normal((runs, 4)) @ np.linalg.cholesky(Q).T)
    polar = to_polar(np.array(truth))[..., :2]
    z = polar + sigma * rng.standard_normal(polar.shape)
    x, p, distance = map(np.array, zip(*FILTERS[name](z, np.diag(sigma**2)), strict=True))
    error, raw = (np.linalg.norm(r - polar[..., 0], axis=1) for r in (distance, z[..., 0]))
    return {"range error": error / raw, "NEES/4": mahalanobis(x - truth, p).mean(1) / 4}


def compare_filters(run: Run) -> pd.DataFrame:
    """One row for each bias significance, filter and scan."""
    keys = list(product((1.0, 3.0, 10.0), FILTERS))
    parts = run.each(run_filter, [(name, c, run.profile.filter_runs) for c, name in keys])
    tables = [pd.DataFrame(part, range(1, SCANS + 1)) for part in parts]
    return pd.concat(tables, keys=keys, names=["C", "filter", "scan"])
