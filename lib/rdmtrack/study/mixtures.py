"""Paper 2's Monte Carlo check of the look-up table."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.evaluate.divergence import empirical_kl, polar_samples
from rdmtrack.mixture.polar import polar_mixture
from rdmtrack.mixture.table import load_table
from rdmtrack.study.cache import Arrays
from rdmtrack.study.maps import stream
from rdmtrack.study.models import mixture_table
from rdmtrack.study.run import Run

DISTANCE = 100e3  # m
ANGLES, SIGNIFICANCES = np.geomspace(1e-3, 0.3, 6), np.geomspace(0.3, 10, 7)


def sampled_kl(table: Path, angle: float, samples: int) -> Arrays:
    """Predicted and sampled KL for 3 and 5 components, at one sigma in azimuth."""
    rows, rng = [], stream("test", "bananas", round(1e6 * angle))
    for c in SIGNIFICANCES:
        measurement = DISTANCE, 0.7, DISTANCE * angle**2 / (2 * c), angle
        points = polar_samples(rng, measurement, samples)
        for n in (3, 5):
            mixture = polar_mixture(*measurement, components=n, table=load_table(table))
            rows.append([mixture.kl, empirical_kl(mixture, *points)])
    return {"kl": np.array(rows)}


def monte_carlo(run: Run) -> pd.DataFrame:
    """One row for each sigma in azimuth, bias significance and number of components."""
    jobs = [(mixture_table(run), angle, run.profile.samples) for angle in ANGLES.tolist()]
    kl = np.concatenate([part["kl"] for part in run.each(sampled_kl, jobs)])
    keys = np.array([*product(1000 * ANGLES, SIGNIFICANCES, (3, 5))])
    columns = ["mrad", "C", "components", "predicted", "sampled"]
    return pd.DataFrame(np.c_[keys, kl], columns=columns).astype({"components": int})
