"""A detector joined to its model of error: from a frame to rows of detections.csv."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.detect.cfar import Cfar
from rdmtrack.detect.measurement import Sightings, constant_errors, to_table
from rdmtrack.detect.peaks import Detector
from rdmtrack.detect.stap import Stap, stap
from rdmtrack.radar.frame import Frame

DETECTORS = ("unet", "cfar")


@dataclass(frozen=True)
class Pipeline:
    """Call it on a frame."""

    detector: Detector
    threshold: float
    errors: Callable[[Sightings], np.ndarray]

    def sight(self, field: Stap) -> Sightings:
        """The peaks above the threshold, with their angles."""
        return Sightings.of(field, self.detector(field, self.threshold))

    def __call__(self, frame: Frame) -> pd.DataFrame:
        seen = self.sight(stap(frame))
        return to_table(seen, self.errors(seen))


def load_pipeline(name: str, false_alarm_rate: float, weights: str | Path | None = None) -> Pipeline:
    """The detector of this name. `weights` is its safetensors file, or the folder that holds it."""
    if name not in DETECTORS:
        raise ValueError(f"no detector named {name!r}; choose from {', '.join(DETECTORS)}")
    if not 0 < false_alarm_rate <= 0.01:
        raise ValueError("the false-alarm rate is a chance for each cell: above 0, at most 0.01")
    if name == "cfar":
        if weights is not None:
            raise ValueError("the cfar detector takes no weights")
        return Pipeline(Cfar(), Cfar().threshold(false_alarm_rate), constant_errors)

    # These import torch, which takes a second that CFAR should not pay.
    from rdmtrack.detect.cvae import TwinCvae
    from rdmtrack.detect.errors import learned_errors
    from rdmtrack.detect.learned import UNetDetector
    from rdmtrack.detect.weights import SHIPPED

    path = Path(weights or SHIPPED)
    path = path / f"{name}.safetensors" if path.is_dir() else path
    detector = UNetDetector.load(path)
    errors = partial(learned_errors, twins=TwinCvae.load(path))
    return Pipeline(detector, detector.threshold(false_alarm_rate), errors)
