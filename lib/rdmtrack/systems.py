"""Baseline-Filter, ML-Filter and Full, from a scene's detections to tracks and their scores."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rdmtrack.detect.measurement import BASELINE_SNR_DB
from rdmtrack.evaluate.tracks import nees, score_tracks
from rdmtrack.radar.tables import AXES
from rdmtrack.study.cache import Arrays
from rdmtrack.study.run import Run
from rdmtrack.study.scenes import Scene, scenes
from rdmtrack.track.mht import MODELS, Settings
from rdmtrack.track.model import Model
from rdmtrack.track.tracks import track

TABLE_GATE = 500.0  # m, for the five metrics; the paper's errors exceed GOSPA's 100 m
NEES_95 = 9.488  # chi-square with 4 degrees of freedom
SNR_GRID_DB = [9.0, 12.0, 15.0, 18.0, 21.0, 24.0, 27.0]
SYSTEMS = ["Baseline-Filter", "ML-Filter", "Full"]
ABLATION = ["Baseline-Filter", "+ hybrid detector", "+ learned errors", "+ mixtures", "Full"]


@dataclass(frozen=True)
class System:
    """A detector at a threshold, feeding the MHT."""

    name: str
    detector: str
    model: Model = MODELS["paper"]
    threshold: float = -np.inf
    snr_db: float = BASELINE_SNR_DB  # of equation 14, where that gives the errors
    smooth: bool = False

    def detections(self, scene: Scene) -> pd.DataFrame:
        """What the tracker is given."""
        table = scene.detections[self.detector]
        scale = 10 ** ((BASELINE_SNR_DB - self.snr_db) / 20)
        table = table.assign(**{f"sigma_{a}": table[f"sigma_{a}"] * scale for a in AXES})
        return table[table["score"] > self.threshold]

    def tracks(self, scene: Scene) -> pd.DataFrame:
        """What it makes of that. It is told nothing about the sensor."""
        return track(self.detections(scene), scene.scans, Settings(self.model), self.smooth)


def track_scene(system: System, scene: Scene) -> Arrays:
    """One system's metrics on one scene: GOSPA at 100 m, and the rest at `TABLE_GATE`."""
    truth, tracks = scene.scenario.truth, system.tracks(scene)
    scores, errors = score_tracks(truth, tracks, TABLE_GATE), nees(truth, tracks, TABLE_GATE)
    scores["gospa"], count = score_tracks(truth, tracks)["gospa"], max(len(errors), 1)
    scores["nees"], scores["held"] = errors.sum() / count, np.sum(errors < NEES_95) / count
    scores["median_nees"] = float(pd.Series(errors).median())
    return {name: np.array(value) for name, value in scores.items()}


def evaluate(run: Run, systems: list[System], tested: list[Scene]) -> pd.DataFrame:
    """One row of metrics for each system on each scene."""
    jobs = [(system, scene) for system in systems for scene in tested]
    labels = [{"scenario": b.name, "system": a.name, "seed": b.seed} for a, b in jobs]
    return pd.DataFrame(labels).join(pd.DataFrame(run.each(track_scene, jobs)).astype(float))


def consistency(scores: pd.DataFrame, systems: list[str]) -> pd.DataFrame:
    """Whether these systems' covariances describe their errors, from the rows of `evaluate`."""
    means = scores.groupby(["scenario", "system"]).mean().reindex(systems, level="system")
    names = {"nees": "mean NEES/4", "median_nees": "median NEES/4", "held": "held by 95%"}
    return (means[[*names]] / [4, 4, 1]).rename(columns=names)


def false_alarms(systems: dict[str, System], tested: list[Scene]) -> pd.Series:
    """False detections a scene that each of the paper's detectors gives its tracker."""
    pair = systems["Baseline-Filter"], systems["ML-Filter"]
    false = [[np.sum(~s.correct[a.detector][a.detections(s).index]) for a in pair] for s in tested]
    return pd.DataFrame(false, columns=[system.detector for system in pair]).mean()


def matching_threshold(tuning: list[Scene], detector: str) -> float:
    """The threshold at which `detector` makes as many true detections as CFAR."""
    both = [scene for scene in tuning if detector in scene.detections]
    true = np.concatenate([s.detections[detector]["score"][s.correct[detector]] for s in both])
    wanted = sum(scene.correct["cfar"].sum() for scene in both)
    return float(np.r_[np.sort(true)[::-1], -np.inf][min(wanted, len(true))])


def tuned_systems(run: Run) -> tuple[dict[str, System], pd.DataFrame]:
    """Every system by name, as tuning seeds set it, and GOSPA at each SNR tried in equation 14."""
    tuning, gospa = scenes(run, "tune"), {}
    for detector in ("cfar", "hybrid, constant"):
        trials = [System(str(snr), detector, snr_db=snr) for snr in SNR_GRID_DB]
        scores = evaluate(run, trials, tuning)
        gospa[detector] = scores.groupby("system", sort=False)["gospa"].mean()
    table = pd.DataFrame(gospa).set_axis(pd.Index(SNR_GRID_DB, name="SNR (dB)"))
    full = System("Full", "hybrid", MODELS["full"])
    systems = [
        System("Baseline-Filter", "cfar", snr_db=float(table["cfar"].idxmin())),
        System("ML-Filter", "unet", threshold=matching_threshold(tuning, "unet")),
        System("+ hybrid detector", "hybrid, constant", snr_db=float(table.iloc[:, 1].idxmin())),
        System("+ learned errors", "hybrid"),
        System("+ mixtures", "hybrid", Model(mixtures=True)),
        full,
        replace(full, name="Full, no mixtures", model=Model(full.model.motion)),
        replace(full, name="Full, smoothed", smooth=True),
    ]
    return {system.name: system for system in systems}, table
