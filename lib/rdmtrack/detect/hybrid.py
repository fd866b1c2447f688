"""The hybrid detector: classical candidates, rescored by a small network."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rdmtrack.detect.candidates import FEATURES, LEVEL, screen
from rdmtrack.detect.networks import (
    Calibration,
    Progress,
    Standardise,
    minimise,
    pick_device,
    threshold_at,
)
from rdmtrack.detect.peaks import Peaks
from rdmtrack.detect.placing import place
from rdmtrack.detect.stap import Stap
from rdmtrack.detect.weights import load_weights, save_weights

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


class HybridDetector(nn.Module):
    """A peak's score is the log-odds of a target: its amplitude, plus a learned correction.

    The correction is bounded and the amplitude is not, so a stronger target always scores higher.
    """

    def __init__(self, recipe: HybridRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.calibration: Calibration = []
        self.losses: list[float] = []  # of every 100 steps of training
        self.standardise = Standardise(FEATURES)
        sizes = zip((FEATURES, *recipe.widths), recipe.widths, strict=False)
        self.body = nn.Sequential(*(f for size in sizes for f in (nn.Linear(*size), nn.SiLU())))
        self.head = nn.Linear(recipe.widths[-1], 1)

    def log_odds(self, features: Tensor, power: Tensor) -> tuple[Tensor, Tensor]:
        """Candidates' features (n, FEATURES) and power (n,) to scores (n,) and the last layer."""
        hidden = self.body(self.standardise(features))
        correction = self.head(hidden)[:, 0]
        return 8 * (power.sqrt() - 4) + 6 - functional.softplus(6 - correction), hidden

    def threshold(self, false_alarm_rate: float) -> float:
        """The score that gave this rate a cell on tuning maps."""
        return threshold_at(self.calibration, false_alarm_rate)

    def __call__(self, field: Stap, threshold: float) -> Peaks:
        """The peaks that score above `threshold`. A low one lowers the screening level too."""
        marks = [self.threshold(rate) for rate in (1e-2, 1e-4)] if self.calibration else [0, 0]
        found = screen(field, float(np.interp(threshold, marks, [LOWEST_LEVEL, LEVEL])))
        inputs = (torch.from_numpy(x).to(self.head.weight) for x in (found.features, found.power))
        with torch.inference_mode():
            scores, hidden = (x.cpu().numpy() for x in self.log_odds(*inputs))
        return place(found, scores, threshold, hidden)

    def save(self, path: Path) -> None:
        """Write the weights with their recipe and calibration."""
        notes = {"calibration": self.calibration, "losses": self.losses}
        save_weights(path, "hybrid", self.state_dict(), recipe=asdict(self.recipe), **notes)

    @classmethod
    def load(cls, path: Path, device: str | None = None) -> "HybridDetector":
        """Read what `save` wrote."""
        tensors, notes = load_weights(path, "hybrid")
        detector = cls(HybridRecipe(**notes["recipe"]))
        detector.load_state_dict(tensors)
        detector.calibration, detector.losses = notes["calibration"], notes["losses"]
        return detector.to(pick_device(device))


def train_hybrid(
    recipe: HybridRecipe, features: Tensor, facts: Tensor, progress: Progress = iter
) -> HybridDetector:
    """Minimise the cross entropy over candidates.

    `facts` (n, 3) holds each one's power, whether it is a target, and how many it stands for.
    """
    torch.manual_seed(recipe.seed)
    detector, device = HybridDetector(recipe), pick_device()
    detector.standardise.fit(features)
    detector.to(device)

    def loss() -> Tensor:
        rows = torch.randint(len(features), (recipe.batch,))
        power, target, weight = facts[rows].to(device).T
        scores, _ = detector.log_odds(features[rows].to(device).float(), power)
        return functional.binary_cross_entropy_with_logits(scores, target, weight)

    detector.losses = minimise(detector, loss, recipe.steps, recipe.learning_rate, progress)
    return detector
