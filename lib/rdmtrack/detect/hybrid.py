"""The hybrid detector: classical candidates, rescored by a small network."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from rdmtrack.detect.candidates import LEVEL, screen
from rdmtrack.detect.layers import Array, Weights, linear, silu, softplus, standardise
from rdmtrack.detect.peaks import Calibrated, Peaks
from rdmtrack.detect.placing import place
from rdmtrack.detect.stap import Stap
from rdmtrack.detect.weights import save_weights

LOWEST_LEVEL = 6.5  # screening at this level passes over 1e-2 candidates a cell


@dataclass(frozen=True)
class HybridRecipe:
    """How the network is built and trained. The defaults made the shipped weights."""

    widths: tuple[int, ...] = (128, 96, 32)
    maps: int = 5000  # of randomised radars
    steps: int = 20_000
    batch: int = 1024
    learning_rate: float = 2e-3
    seed: int = 0


@dataclass
class HybridDetector(Calibrated):
    """A peak's score is the log-odds of a target: its amplitude, plus a learned correction.

    The correction is bounded and the amplitude is not, so a stronger target always scores higher.
    """

    weights: Weights
    recipe: HybridRecipe

    def log_odds(self, features: Array, power: Array) -> tuple[Array, Array]:
        """Candidates' features (n, FEATURES) and power (n,) to scores (n,) and the last layer."""
        hidden = standardise(self.weights, features)
        for k in range(len(self.recipe.widths)):
            hidden = silu(linear(self.weights, f"body.{2 * k}", hidden))
        correction = linear(self.weights, "head", hidden)[:, 0]
        return 8 * (power**0.5 - 4) + 6 - softplus(6 - correction), hidden

    def __call__(self, field: Stap, threshold: float) -> Peaks:
        """The peaks that score above `threshold`. A low one lowers the screening level too."""
        marks = [self.threshold(rate) for rate in (1e-2, 1e-4)] if self.calibration else [0, 0]
        found = screen(field, float(np.interp(threshold, marks, [LOWEST_LEVEL, LEVEL])))
        scores, hidden = self.log_odds(found.features, found.power.astype(np.float32))
        return place(found, scores, threshold, hidden)

    def save(self, path: Path) -> None:
        """Write the weights with their recipe and calibration."""
        save_weights(path, "hybrid", self.weights, recipe=asdict(self.recipe), **self.notes)
