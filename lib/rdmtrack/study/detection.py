"""Detectors side by side on the same test maps."""

from collections import defaultdict
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.detect.cfar import Cfar
from rdmtrack.detect.peaks import Detector
from rdmtrack.detect.pipeline import load_detector
from rdmtrack.detect.retapered import Retapered
from rdmtrack.detect.stap import stap
from rdmtrack.evaluate.bounds import detection_bound
from rdmtrack.evaluate.intervals import bootstrap
from rdmtrack.evaluate.roc import Roc, peak_roc, pixel_roc
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays
from rdmtrack.study.maps import draw_map
from rdmtrack.study.models import hybrid_weights, unet_weights
from rdmtrack.study.run import Run

CFAR, UNET, RAW = "STAP + CFAR", "UNet", "UNet, raw input"
RETAPERED, HYBRID = "Re-tapered", "Hybrid"
RATE = 1e-6  # false alarms a cell, for the headline
MAIN_LOBE = 2  # cells that a Hamming taper spreads a target over, to each side


def score_map(
    unet: Path | None, raw: Path | None, hybrid: Path | None, radar: Radar, source: str, number: int
) -> Arrays:
    """Every detector's curves on one test map, keyed "detector|count|region|field"."""
    frame, truth, endo = draw_map(source, "test", number, radar)
    field, result = stap(frame), {"sinr": truth.sinr}
    detectors: dict[str, Detector] = {CFAR: Cfar()} | ({RETAPERED: Retapered()} if hybrid else {})
    learned = {UNET: unet, RAW: raw, HYBRID: hybrid}
    detectors |= {name: load_detector(path) for name, path in learned.items() if path}
    for name, detector in detectors.items():
        peaks = detector(field, detector.threshold(2e-4))
        counts = {"peak": peak_roc(peaks.places, peaks.scores, truth.cells, endo, radar.rows)}
        if source == "fitted":
            counts["pixel"] = pixel_roc(peaks.image, truth.cells, endo, MAIN_LOBE)
            counts["strict pixel"] = pixel_roc(peaks.image, truth.cells, endo, 0)
        for count, regions in counts.items():
            for region, roc in regions.items():
                result |= {f"{name}|{count}|{region}|{k}": v for k, v in asdict(roc).items()}
    return result


@dataclass(frozen=True)
class Trial:
    """Test maps of one kind. The UNets, being slow, may have met only the first of them."""

    parts: dict[tuple[str, str, str], list[Roc]]  # by detector, way of counting, and region
    sinr: list[np.ndarray]  # of each map's targets, for an ideal receiver

    def curves(
        self, count: str = "peak", region: str = "all", maps: int | None = None
    ) -> dict[str, Roc]:
        """Each detector's curve, pooled over the first `maps` or all that it met."""
        wanted = {key[0]: rocs for key, rocs in self.parts.items() if key[1:] == (count, region)}
        return {name: Roc.pool(rocs[:maps]) for name, rocs in wanted.items()}

    def found(self, maps: int) -> pd.DataFrame:
        """The share found at `RATE`, for each detector that met `maps` maps, and the bound."""
        rows = {
            key[0]: bootstrap(lambda some: float(Roc.pool(some).found_at(RATE)), rocs[:maps])
            for key, rocs in self.parts.items()
            if key[1:] == ("peak", "all") and len(rocs) >= maps
        }
        best = [detection_bound(sinr, RATE).mean() for sinr in self.sinr[:maps]]
        rows["Bound"] = bootstrap(np.mean, best)
        table = pd.DataFrame(rows, ["found", "low", "high"]).T.sort_values("found")
        gain = table["found"] - rows[CFAR][0]
        return table.assign(**{"gap closed": gain / gain["Bound"]})


def detection_trial(run: Run, source: str) -> Trial:
    """The benchmark in "gaussian" or "spiky" clutter, or the paper's protocol on "fitted" maps."""
    p, unets = run.profile, (unet_weights(run), unet_weights(run, raw=True))
    if source == "fitted":
        files: list[tuple] = [(*unets, None)] * p.protocol_maps
    else:
        hybrid, rest = hybrid_weights(run), p.benchmark_maps - p.unet_maps
        files = [(*unets, hybrid)] * p.unet_maps + [(None, None, hybrid)] * rest
    jobs = [(*paths, p.radar, source, number) for number, paths in enumerate(files)]
    parts, results = defaultdict(list), run.each(score_map, jobs)
    for result in results:
        for key in (key.removesuffix("hits") for key in result if key.endswith("hits")):
            hits, false, weights, cells = (result[key + f.name] for f in fields(Roc))
            name, count, region, _ = key.split("|")
            parts[name, count, region].append(Roc(hits, false, weights, float(cells)))
    return Trial(dict(parts), [result["sinr"] for result in results])


def operating_points(protocol: Trial, count: str = "pixel") -> pd.DataFrame:
    """The three points that paper 1 quotes, for each detector, with intervals."""
    points = {
        "TPR at FPR 0.05": lambda some: float(Roc.pool(some).found_at(0.05)),
        "TPR at FPR 1e-6": lambda some: float(Roc.pool(some).found_at(1e-6)),
        "precision at recall 0.8125": lambda some: Roc.pool(some).precision_at(0.8125),
    }
    rows = {
        (point, name): bootstrap(statistic, protocol.parts[name, count, "all"])
        for point, statistic in points.items()
        for name in (CFAR, UNET, RAW)
    }
    return pd.DataFrame(rows, ["ours", "low", "high"]).T.rename_axis(["point", "detector"])
