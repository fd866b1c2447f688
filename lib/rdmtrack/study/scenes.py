"""The tracking scenarios after detection. Every detector meets the same frames."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.detect.measurement import constant_errors, to_table
from rdmtrack.detect.pipeline import load_pipeline
from rdmtrack.detect.stap import stap
from rdmtrack.radar.tables import scan_row
from rdmtrack.simulate.scenario import SCENARIOS, Scenario, simulate_scenario
from rdmtrack.study.cache import Arrays
from rdmtrack.study.maps import stream
from rdmtrack.study.models import hybrid_weights, unet_weights, with_cvae
from rdmtrack.study.residuals import residuals
from rdmtrack.study.run import Run

FALSE_PER_MAP = 0.64  # the paper's CFAR threshold of 30, on its 2048 x 1024 maps


@dataclass(frozen=True)
class Scene:
    """One seed of one scenario."""

    name: str
    seed: int
    scenario: Scenario
    scans: pd.DataFrame
    detections: dict[str, pd.DataFrame]  # by detector; "hybrid, constant" has equation 14's errors
    correct: dict[str, np.ndarray]  # which of those found a vehicle: for tuning and plots only


def _scenario(name: str, split: str, seed: int, size: tuple[float, int, int]) -> Scenario:
    return simulate_scenario(name, stream(split, name, seed), *size)


def detect_scene(hybrid: Path, unet: Path | None, which: tuple) -> Arrays:
    """Each detector on every frame of a scenario, as records by name.

    CFAR and the hybrid run at the paper's false alarms a map. The UNet keeps more, to be
    thresholded later.
    """
    scenario = _scenario(*which)
    rate = FALSE_PER_MAP / (scenario.radar.rows * scenario.radar.columns)
    pipelines = {"cfar": load_pipeline("cfar", rate)}
    pipelines["hybrid"] = load_pipeline("hybrid", rate, hybrid)
    if unet:
        pipelines["unet"] = load_pipeline("unet", 4 * rate, unet)
    tables: dict[str, list] = {name: [] for name in ("scans", "hybrid, constant", *pipelines)}
    for index in range(len(scenario.times)):
        frame, truth = scenario.dwell(index)
        field = stap(frame)
        tables["scans"].append(pd.DataFrame([scan_row(frame)]))
        for name, pipeline in pipelines.items():
            seen = pipeline.sight(field)
            correct = np.isin(np.arange(len(seen.peaks.scores)), residuals(seen, truth)[0])
            tables[name].append(to_table(seen, pipeline.errors(seen)).assign(correct=correct))
            if name == "hybrid":
                plain = to_table(seen, constant_errors(seen))
                tables["hybrid, constant"].append(plain.assign(correct=correct))
    return {name: pd.concat(parts).to_records(index=False) for name, parts in tables.items()}


def scenes(run: Run, split: str = "test") -> list[Scene]:
    """Both scenarios over the split's seeds. The UNet, being slow, meets one tuning seed."""
    hybrid, unet = with_cvae(run, hybrid_weights(run)), with_cvae(run, unet_weights(run))
    seeds = range(run.profile.seeds if split == "test" else run.profile.tuning_seeds)
    keys = [(name, split, seed, run.profile.scene) for seed in seeds for name in SCENARIOS]
    jobs = [(hybrid, unet if split == "test" or key[2] == 0 else None, key) for key in keys]
    found = []
    for key, result in zip(keys, run.each(detect_scene, jobs), strict=True):
        tables = {name: pd.DataFrame(records) for name, records in result.items()}
        scans = tables.pop("scans")
        correct = {name: table.pop("correct").to_numpy() for name, table in tables.items()}
        found.append(Scene(key[0], key[2], _scenario(*key), scans, tables, correct))
    return found
