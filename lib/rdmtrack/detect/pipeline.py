"""A detector joined to its model of error: from a frame to rows of detections.csv."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.detect.cfar import Cfar
from rdmtrack.detect.cvae import TwinCvae
from rdmtrack.detect.errors import learned_errors
from rdmtrack.detect.hybrid import HybridDetector, HybridRecipe
from rdmtrack.detect.measurement import Sightings, constant_errors, sight, to_table
from rdmtrack.detect.peaks import Detector
from rdmtrack.detect.stap import Stap, stap
from rdmtrack.detect.weights import SHIPPED, load_weights
from rdmtrack.radar.covariance import BLOCK
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.kernels import one_blas_thread

LEARNED = ("hybrid", "unet")
DETECTORS = (*LEARNED, "cfar")
BAND_SAMPLES = 2**23  # worked on at once, which bounds the memory beyond the map's own
OVERLAP = 96  # rows; more than the training window reaches


@dataclass(frozen=True)
class Pipeline:
    """Call it on a frame."""

    detector: Detector
    threshold: float
    errors: Callable[[Sightings], np.ndarray]

    def sight(self, field: Stap) -> Sightings:
        """The peaks above the threshold, with their angles."""
        return sight(self.detector, field, self.threshold)

    def __call__(self, frame: Frame) -> pd.DataFrame:
        tables = []
        with one_blas_thread():
            for band, own in bands(frame):
                seen = self.sight(stap(band))
                table = to_table(seen, self.errors(seen))
                tables.append(table[own[seen.peaks.cells[:, 0]]])
        return pd.concat(tables, ignore_index=True)


def bands(frame: Frame) -> Iterator[tuple[Frame, np.ndarray]]:
    """A large map in overlapping stretches of range, each with a mask of its own rows."""
    rows = len(frame.range)
    count = max(min(-(-frame.rdm.size // BAND_SAMPLES), rows // 512), 1)
    if count == 1:
        yield frame, np.ones(rows, bool)
        return
    edges = [part * rows // count // BLOCK * BLOCK for part in range(count)]
    for first, last in pairwise([*edges, rows]):
        cut = np.arange(max(first - OVERLAP, 0), min(last + OVERLAP, rows))
        if frame.rdm[first:last].any():
            band = replace(frame, rdm=frame.rdm[cut[0] : cut[-1] + 1], range=frame.range[cut])
            yield band, (cut >= first) & (cut < last)


def load_detector(
    weights: Path, device: str | None = None, fast: bool = False, kinds: Sequence[str] = LEARNED
) -> Detector:
    """The learned detector that a file holds, which must be one of these `kinds`."""
    arrays, notes = load_weights(weights, *kinds)
    known = {"calibration": notes["calibration"], "losses": notes["losses"]}
    if notes["kind"] == "hybrid":
        return HybridDetector(arrays, HybridRecipe(**notes["recipe"]), **known)
    from rdmtrack.detect.learned import UNetDetector, UNetRecipe  # only these need torch

    recipe = UNetRecipe(**notes["recipe"])
    return UNetDetector(recipe.network().restore(arrays), recipe, **known).on(device, fast)


def load_pipeline(
    name: str | None,
    false_alarm_rate: float,
    weights: str | Path | None = None,
    device: str | None = None,
    fast: bool = False,
) -> Pipeline:
    """The detector of this name; by default, the one that `weights` hold, or else the hybrid.

    `weights` is a safetensors file, or the folder that holds it.
    """
    if name not in (*DETECTORS, None):
        raise ValueError(f"no detector named {name!r}; choose from {', '.join(DETECTORS)}")
    if not 0 < false_alarm_rate <= 0.01:
        raise ValueError("the false-alarm rate is a chance for each cell: above 0, at most 0.01")
    if name == "cfar":
        if weights is not None:
            raise ValueError("the cfar detector takes no weights")
        return Pipeline(Cfar(), Cfar().threshold(false_alarm_rate), constant_errors)
    if device not in (None, "cpu"):  # a mistyped one is refused, whichever detector runs
        from rdmtrack.detect.devices import pick_device

        pick_device(device)
    kinds, path = (name,) if name else LEARNED, Path(weights or SHIPPED)
    if path.is_dir():
        files = [path / f"{kind}.safetensors" for kind in kinds]
        path = next(filter(Path.exists, files), files[0])
    detector = load_detector(path, device, fast, kinds)
    errors = partial(learned_errors, twins=TwinCvae.load(path))
    return Pipeline(detector, detector.threshold(false_alarm_rate), errors)
