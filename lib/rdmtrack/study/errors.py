"""Learned errors against equation 14 and against the Cramer-Rao bound, on held-out maps."""

from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.detect.measurement import radar_covariance
from rdmtrack.evaluate.bounds import cramer_rao
from rdmtrack.evaluate.calibration import best_scale, coverage, log_likelihood
from rdmtrack.radar.antenna import Antenna
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays, joined
from rdmtrack.study.residuals import held_out_errors
from rdmtrack.study.run import Run

AXES = ["range", "range-rate", "angle"]


def error_sample(run: Run, weights: Path, split: str = "test") -> Arrays:
    """Correct detections on benchmark maps in Gaussian clutter, out to the beam's edge."""
    maps = run.profile.error_maps if split == "test" else max(run.profile.error_maps // 4, 1)
    jobs = [(weights, run.profile.radar, "gaussian", split, n) for n in range(maps)]
    return joined(run.each(held_out_errors, jobs))


def error_models(test: Arrays, tuning: Arrays, radar: Radar) -> dict[str, np.ndarray]:
    """Each model's covariances (n, 3, 3) for `test`. Equation 14's are scaled to fit `tuning`."""

    def scaled(sample: Arrays) -> np.ndarray:
        return radar_covariance(sample["sinr"], radar.beamwidth)

    r, one = tuning["residual"], radar_covariance(1.0, radar.beamwidth)
    by_axis = np.mean(r**2 / np.einsum("nii->ni", scaled(tuning)), axis=0)
    return {
        "CVAE": test["covariance"],
        "eq. 14, constant": np.tile(one * best_scale(r, one), (len(test["sinr"]), 1, 1)),
        "eq. 14, by SNR": scaled(test) * best_scale(r, scaled(tuning)),
        "eq. 14, by SNR and axis": scaled(test) * by_axis,
    }


def calibration_table(test: Arrays, models: dict[str, np.ndarray]) -> pd.DataFrame:
    """The share of errors in each model's 95% regions, and their mean log-likelihood."""
    edge = np.abs(test["offset"]) > 0.05
    groups = {"endo": test["endo"], "exo": ~test["endo"], "beam's edge": edge}
    rows = {
        (name, group): [rows.sum(), coverage(r, c), log_likelihood(r, c)]
        for name, covariance in models.items()
        for group, rows in groups.items()
        for r, c in [(test["residual"][rows], covariance[rows])]
    }
    table = pd.DataFrame(rows, ["detections", "held by 95%", "log-likelihood"], dtype=float).T
    return table.astype({"detections": int}).rename_axis(["model", "where"])


def efficiency(test: Arrays, radar: Radar) -> pd.DataFrame:
    """Exo-clutter errors in units of the Cramer-Rao bound, one row a target, with its SNR in dB."""
    antenna = Antenna(np.arange(radar.channels) * radar.spacing / radar.wavelength)
    kept = ~test["endo"] & (np.abs(test["offset"]) <= 0.05)  # the benchmark's targets
    ratio = test["residual"][kept] / cramer_rao(test["snr"][kept], antenna)
    return pd.DataFrame(ratio, pd.Index(10 * np.log10(test["snr"][kept]), name="SNR (dB)"), AXES)
