"""Detectors side by side on the same test maps."""

from collections import defaultdict
from dataclasses import asdict, fields
from pathlib import Path

from rdmtrack.detect.cfar import Cfar
from rdmtrack.detect.inputs import MatchedInput
from rdmtrack.detect.learned import UNetDetector
from rdmtrack.detect.peaks import Detector
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.roc import Roc, peak_roc, pixel_roc
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays
from rdmtrack.study.maps import draw_map
from rdmtrack.study.models import unet_weights
from rdmtrack.study.run import Run

Curves = dict[tuple[str, str, str], Roc]  # by detector, way of counting, and region
MAIN_LOBE = 2  # cells that a Hamming taper spreads a target over, to each side


def score_map(unet: Path, raw: Path, radar: Radar, source: str, number: int) -> Arrays:
    """Every detector's curves on one test map, keyed "detector|count|region|field"."""
    frame, truth, endo = draw_map(source, "test", number, radar)
    field, result = stap(frame), {}
    detectors: dict[str, Detector] = {"STAP + CFAR": Cfar(), "UNet": UNetDetector.load(unet)}
    detectors |= {"UNet, raw input": UNetDetector.load(raw), "Whitened input alone": MatchedInput()}
    for name, detector in detectors.items():
        peaks = detector(field, detector.threshold(1e-3))
        counts = {"peak": peak_roc(peaks.places, peaks.scores, truth.cells, endo, radar.rows)}
        if source == "fitted":
            counts["pixel"] = pixel_roc(peaks.image, truth.cells, endo, MAIN_LOBE)
            counts["strict pixel"] = pixel_roc(peaks.image, truth.cells, endo, 0)
        for count, regions in counts.items():
            for region, roc in regions.items():
                result |= {f"{name}|{count}|{region}|{k}": v for k, v in asdict(roc).items()}
    return result


def detection_curves(run: Run, source: str) -> Curves:
    """Curves pooled over the test maps of "gaussian", "spiky" or "fitted"."""
    maps = run.profile.protocol_maps if source == "fitted" else run.profile.benchmark_maps
    shared = unet_weights(run), unet_weights(run, raw=True), run.profile.radar, source
    parts = defaultdict(list)
    for result in run.each(score_map, [(*shared, number) for number in range(maps)]):
        for key in (key.removesuffix("hits") for key in result if key.endswith("hits")):
            hits, false, weights, cells = (result[key + f.name] for f in fields(Roc))
            name, count, region, _ = key.split("|")
            parts[name, count, region].append(Roc(hits, false, weights, float(cells)))
    return {key: Roc.pool(rocs) for key, rocs in parts.items()}
