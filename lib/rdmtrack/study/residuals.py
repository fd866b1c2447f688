"""The residuals of correct detections: what the CVAE trains on and is judged by."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rdmtrack.detect.errors import conditions, residual_units
from rdmtrack.detect.measurement import Sightings, sight
from rdmtrack.detect.peaks import Detector
from rdmtrack.detect.pipeline import load_detector, load_pipeline
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.roc import match
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.geometry import wrap
from rdmtrack.simulate.physical import Radar
from rdmtrack.simulate.signals import Targets
from rdmtrack.study.cache import Arrays, joined
from rdmtrack.study.maps import draw_map

SPREAD = 0.1  # a swept beam finds half its targets beyond the benchmark's 0.05
FIRST_MAP = 1_000_000  # clear of the maps that train and test the detector


def residuals(seen: Sightings, truth: Targets) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The correct detections' indices (k,), their targets' (k,), and truth - estimate (k, 3)."""
    shape = seen.peaks.image.shape
    found = match(seen.peaks.places, seen.peaks.scores, truth.cells, shape)
    targets = np.flatnonzero(found >= 0)
    r = np.c_[truth.cells, truth.offset][targets] - seen.estimates[found[targets]]
    r[:, :2] = wrap(r[:, :2], np.array(shape))
    return found[targets], targets, r


def residual_examples(detector: Detector, frame: Frame, truth: Targets) -> Arrays:
    """One map's correct detections: the CVAE's inputs, residuals in its units, and twins."""
    seen = sight(detector, stap(frame), detector.threshold(3e-5))
    correct, _, r = residuals(seen, truth)
    x, endo = (values[correct] for values in conditions(seen))
    return {"x": x, "r": (r / residual_units(seen)[correct]).astype(np.float32), "endo": endo}


def training_residuals(
    weights: Path, radar: Radar, sources: tuple[str, ...], first: int, count: int
) -> Arrays:
    """`residual_examples` from `count` training maps, of each of `sources` in turn.

    Maps are a quarter of the benchmark's length, and every other one is as coarse in Doppler
    as the tracking scenes.
    """
    parts, detector = [], load_detector(weights)
    for number in range(first, first + count):
        source, targets = sources[number % len(sources)], {"spread": SPREAD}
        columns = min(radar.columns, 256) if number % 2 else radar.columns
        small = replace(radar, rows=max(radar.rows // 4, 256), columns=columns)
        if source == "random":
            targets["calibrated"] = True
        else:
            targets["count"] = small.rows * columns // 3500 + 10
            targets["snr_db"] = 40.0 if number % 25 == 0 else 26.0
        frame, truth, _ = draw_map(source, "train", FIRST_MAP + number, small, **targets)
        parts.append(residual_examples(detector, frame, truth))
    return joined(parts)


def held_out_errors(weights: Path, radar: Radar, source: str, split: str, number: int) -> Arrays:
    """One map's correct detections: residuals, the CVAE's covariances, and their circumstances."""
    frame, truth, _ = draw_map(source, split, FIRST_MAP + number, radar, spread=SPREAD)
    pipeline = load_pipeline(None, 1e-6, weights)
    seen = pipeline.sight(stap(frame))
    correct, targets, r = residuals(seen, truth)
    return {
        "residual": r,
        "covariance": pipeline.errors(seen)[correct],
        "sinr": seen.bearings.sinr[correct],
        "offset": truth.offset[targets],
        "endo": truth.endo[targets],
        "snr": truth.sinr[targets],
    }
