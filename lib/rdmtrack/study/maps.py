"""Every map of the study, by name and number. Training, tuning and test seeds never meet."""

import zlib
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from rdmtrack.radar.frame import Frame
from rdmtrack.simulate.physical import Radar, simulate_map
from rdmtrack.simulate.sensor_model import SensorModel, fit_sensor_model
from rdmtrack.simulate.signals import Targets
from rdmtrack.simulate.variety import random_map

Map = tuple[Frame, Targets, np.ndarray]  # with its truth, and its endo-clutter columns
SPLITS = ("train", "tune", "test")
STAND_INS = {"train": 8, "test": 4}  # for the paper's real maps
TAPERS = ("hamming", "hamming", "hamming", "hann", "boxcar", ("taylor", 4, 35), ("chebwin", 60))


def stream(split: str, purpose: str, *numbers: int) -> np.random.Generator:
    """An independent random stream for each split, purpose and number."""
    return np.random.default_rng([SPLITS.index(split), zlib.crc32(purpose.encode()), *numbers])


@cache
def sensor_model(split: str, number: int, radar: Radar) -> SensorModel:
    """The section V-A model of one stand-in map, which has its own terrain and no targets."""
    return fit_sensor_model(simulate_map(stream(split, "stand-in", number), radar, count=0)[0])


def varied_radar(rng: np.random.Generator, radar: Radar) -> Radar:
    """Another radar on a smaller map, so that a network does not learn one radar by heart."""
    return replace(
        radar,
        rows=radar.rows // 2,
        columns=min(radar.columns, 256),
        channels=int(rng.choice([1, 2, 2, 2, 2, 3, 4, 8])),
        taper=TAPERS[rng.integers(len(TAPERS))],
        spiky=bool(rng.random() < 0.3),
        clutter_db=rng.uniform(15, 32),
    )


def draw_map(source: str, split: str, number: int, radar: Radar, **targets: Any) -> Map:
    """One map of a split. Keywords go to `random_targets`.

    `source` is "gaussian" or "spiky" (the benchmark), "fitted" (the paper's protocol), "varied"
    (radars near the benchmark's) or "random" (any radar).
    """
    rng = stream(split, source, number)
    if source == "fitted":
        model = sensor_model(split, number % STAND_INS[split], radar)
        return *model.draw(rng, **targets), model.endo
    if source == "random":
        frame, truth, radar = random_map(rng, radar, **targets)
        return frame, truth, radar.endo
    if source == "varied":
        radar = varied_radar(rng, radar)
    else:
        radar = replace(radar, spiky={"gaussian": False, "spiky": True}[source])
    return *simulate_map(rng, radar, **targets), radar.endo
