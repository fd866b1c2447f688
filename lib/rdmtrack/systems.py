"""Baseline-Filter and ML-Filter, from the maps of a scenario to tracks and their scores."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.detect.measurement import BASELINE_SNR_DB, to_table
from rdmtrack.detect.pipeline import load_pipeline
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.tracks import score
from rdmtrack.radar.tables import AXES, scan_row
from rdmtrack.simulate.physical import Radar
from rdmtrack.simulate.scenario import SCENARIOS, Scenario, make_scenario
from rdmtrack.study.cache import Arrays
from rdmtrack.study.parallel import in_parallel
from rdmtrack.study.maps import stream
from rdmtrack.study.models import unet_weights, with_cvae
from rdmtrack.study.residuals import residuals
from rdmtrack.study.run import Run
from rdmtrack.track.mht import Settings, track

FALSE_PER_MAP = 0.64  # the paper's CFAR threshold of 30, on its 2048 x 1024 maps
TABLE_GATE = 500.0  # m, for the five metrics; the paper's errors exceed GOSPA's 100 m
SNR_GRID_DB = np.arange(0.0, 25.0, 3.0)


@dataclass(frozen=True)
class Scene:
    """One seed of one scenario, after detection."""

    name: str
    seed: int
    scenario: Scenario
    scans: pd.DataFrame
    detections: dict[str, pd.DataFrame]  # by detector
    correct: dict[str, np.ndarray]  # which of those found a vehicle: for tuning and plots only


@dataclass(frozen=True)
class System:
    """A detector at a threshold, feeding the MHT."""

    name: str
    detector: str
    threshold: float = -np.inf
    snr_db: float = BASELINE_SNR_DB  # of equation 14, for the detector that uses it
    settings: Settings = Settings()

    def detections(self, scene: Scene) -> pd.DataFrame:
        """What the tracker is given."""
        table = scene.detections[self.detector]
        scale = 10 ** ((BASELINE_SNR_DB - self.snr_db) / 20)
        table = table.assign(**{f"sigma_{a}": table[f"sigma_{a}"] * scale for a in AXES})
        return table[table["score"] > self.threshold]

    def tracks(self, scene: Scene) -> pd.DataFrame:
        """What it makes of that."""
        return track(self.detections(scene), scene.scans, self.settings)


def _scenario(name: str, split: str, seed: int, radar: Radar, duration: float) -> Scenario:
    return make_scenario(name, stream(split, name, seed), radar, duration)


def detect_scene(weights: Path | None, *which: object) -> Arrays:
    """CFAR, and the UNet if there are `weights`, on every frame of a scenario: records by name.

    CFAR runs at the paper's false alarms a map. The UNet keeps far more, to be thresholded later.
    """
    scenario = _scenario(*which)  # type: ignore[arg-type]
    rate = FALSE_PER_MAP / (scenario.radar.rows * scenario.radar.columns)
    pipelines = {"cfar": load_pipeline("cfar", rate)}
    if weights:
        pipelines["unet"] = load_pipeline("unet", 4 * rate, weights)
    tables: dict[str, list] = {name: [] for name in ("scans", *pipelines)}
    for index in range(len(scenario.times)):
        frame, truth = scenario.dwell(index)
        field = stap(frame)
        tables["scans"].append(pd.DataFrame([scan_row(frame)]))
        for name, pipeline in pipelines.items():
            seen = pipeline.sight(field)
            table = to_table(seen, pipeline.errors(seen))
            tables[name].append(table.assign(correct=table.index.isin(residuals(seen, truth)[0])))
    return {name: pd.concat(parts).to_records(index=False) for name, parts in tables.items()}


def scenes(run: Run, split: str, seeds: int, learned: int | None = None) -> list[Scene]:
    """Both scenarios over `seeds` seeds. Only the first `learned` (or all) meet the UNet."""
    weights, size = (
        with_cvae(run, unet_weights(run)),
        (run.profile.scene_radar, run.profile.duration),
    )
    keys = [(name, split, seed) for seed in range(seeds) for name in SCENARIOS]
    jobs = [(weights if key[2] < (learned or seeds) else None, *key, *size) for key in keys]
    found = []
    for key, result in zip(keys, run.each(detect_scene, jobs), strict=True):
        tables = {name: pd.DataFrame(records) for name, records in result.items()}
        scans = tables.pop("scans")
        correct = {name: table.pop("correct").to_numpy() for name, table in tables.items()}
        found.append(Scene(key[0], key[2], _scenario(*key, *size), scans, tables, correct))
    return found


def _scores(system: System, scene: Scene) -> dict:
    truth, tracks = scene.scenario.truth, system.tracks(scene)
    labels = {"scenario": scene.name, "system": system.name, "seed": scene.seed}
    return labels | score(truth, tracks, TABLE_GATE) | {"gospa": score(truth, tracks)["gospa"]}


def evaluate(systems: list[System], tested: list[Scene]) -> pd.DataFrame:
    """One row of metrics for each system on each scene."""
    jobs = [(system, scene) for system in systems for scene in tested]
    return pd.DataFrame(in_parallel(_scores, jobs, "tracking"))


def matching_threshold(tuning: list[Scene], detector: str) -> float:
    """The threshold at which `detector` makes as many true detections as CFAR."""
    both = [scene for scene in tuning if detector in scene.detections]
    true = np.concatenate([s.detections[detector]["score"][s.correct[detector]] for s in both])
    wanted = sum(scene.correct["cfar"].sum() for scene in both)
    return float(np.r_[np.sort(true)[::-1], -np.inf][min(wanted, len(true))])


def tuned_systems(run: Run) -> tuple[list[System], pd.DataFrame]:
    """Both systems as tuning seeds set them, and the baseline's GOSPA at each SNR tried."""
    tuning = scenes(run, "tune", run.profile.tuning_seeds, learned=1)
    trials = [System(str(snr), "cfar", snr_db=snr) for snr in SNR_GRID_DB.tolist()]
    rows = evaluate(trials, tuning).astype({"system": float}).rename(columns={"system": "snr_db"})
    gospa = rows.pivot_table("gospa", "snr_db", "scenario")
    baseline = System("Baseline-Filter", "cfar", snr_db=float(gospa.mean(axis=1).idxmin()))
    return [baseline, System("ML-Filter", "unet", matching_threshold(tuning, "unet"))], gospa
