"""Tune the trackers' motion numbers: move each one, and keep what lowers GOSPA.

It starts from the defaults, on tuning seeds of three scenes at once. About 5 minutes.
"""

from dataclasses import fields, replace

import numpy as np
from table_scenes import SCENES

from rdmtrack import score_tracks
from rdmtrack.radar.progress import progress
from rdmtrack.study.maps import stream
from rdmtrack.study.parallel import results
from rdmtrack.track.mht import MODELS, Settings
from rdmtrack.track.model import Model
from rdmtrack.track.tracks import track

NAMES, SEEDS, STEP = ("steady", "stops", "dense"), 8, 1.5


def gospa(model: Model, name: str, seed: int) -> float:
    """One model on one tuning scene, told nothing of the sensor."""
    detections, scans, truth = SCENES[name].draw(stream("tune", name, seed))
    return score_tracks(truth, track(detections, scans, Settings(model)))["gospa"]


def trial(model: Model) -> np.ndarray:
    """Mean GOSPA (scenes,)."""
    jobs = [(model, name, seed) for name in NAMES for seed in range(SEEDS)]
    found = [*progress(results(gospa, jobs), "scenes", len(jobs))]
    return np.reshape(found, (len(NAMES), SEEDS)).mean(1)


def tune(model: Model) -> None:
    """One round over the motion model's numbers. A change must gain half a percent a scene."""
    print("start", (best := trial(model)).round(1))
    for field in fields(model.motion):
        for factor in (STEP, 1 / STEP):
            value = getattr(model.motion, field.name) * factor
            moved = replace(model, motion=replace(model.motion, **{field.name: value}))
            print(f"{field.name} = {value:.3g}", (scores := trial(moved)).round(1), flush=True)
            if np.log(scores / best).mean() < -0.005:
                model, best = moved, scores
                break
    print(model.motion, best.round(1))


if __name__ == "__main__":
    for each in MODELS.values():
        tune(each)
