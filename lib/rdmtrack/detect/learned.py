"""A trained UNet as a detector: logits to peaks, and a false-alarm rate to a threshold."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, logsumexp, softmax

from rdmtrack.detect.devices import has_bfloat16, pick_device
from rdmtrack.detect.inputs import WHITENED_PLANES, raw_input, whitened_input
from rdmtrack.detect.peaks import Calibrated, Peaks, centroid, find_peaks, windows
from rdmtrack.detect.stap import Stap
from rdmtrack.detect.unet import FEATURES, UNet, tiles
from rdmtrack.detect.weights import save_weights

RAW_CHANNELS = 2


@dataclass(frozen=True)
class UNetRecipe:
    """How a UNet is built and trained. The defaults made the shipped weights."""

    whitened: bool = True  # False: the paper's raw channels
    doubling: bool = False
    balance: float = 0.25  # exponent on equation 3's class weights; the paper's is 1
    subcell: bool = True  # teach each 3 x 3 window where in it the target lies
    sources: tuple[str, ...] = ("fitted", "spiky", "fitted", "varied", "varied")  # maps a round
    rounds: int = 50  # an epoch; each draws its own maps
    epochs: int = 1
    mined: bool = True  # cut patches at targets and their likeliest impostors, not at random
    patches: tuple[tuple[int, int], ...] = ((32, 32),) * 7 + ((96, 4),)  # (side, batch), in turn
    steps: int = 72  # a round
    learning_rate: float = 2e-3
    seed: int = 0

    def network(self) -> UNet:
        """An untrained network."""
        return UNet(WHITENED_PLANES if self.whitened else 2 * RAW_CHANNELS, self.doubling)

    def planes(self, field: Stap) -> torch.Tensor:
        """That network's input (planes, rows, columns)."""
        if not self.whitened and len(field.planes) != RAW_CHANNELS:
            raise ValueError(f"a UNet on raw input needs maps of {RAW_CHANNELS} live channels")
        return whitened_input(field) if self.whitened else raw_input(field)


@dataclass
class UNetDetector(Calibrated):
    """The UNet with equation 4's centroid. A peak's score is the log-odds of a target there."""

    network: UNet
    recipe: UNetRecipe

    def __call__(self, field: Stap, threshold: float) -> Peaks:
        """The peaks that score above `threshold`, with the features h_12 at each."""
        planes = self.recipe.planes(field)
        image = np.empty(planes.shape[1:], np.float32)
        floor = threshold - np.log(9)  # the least that the best pixel of such a window can have
        kept = [np.empty((0, FEATURES), np.float32)]
        index = np.zeros(image.shape, np.int32)  # of each cell above the floor, into `kept`
        for top, left, logits, features in tiles(self.network, planes):
            tile = np.s_[top : top + logits.shape[0], left : left + logits.shape[1]]
            image[tile] = logits.numpy()
            high = image[tile] > floor
            index[tile][high] = sum(map(len, kept)) + np.arange(high.sum())
            kept.append(features.permute(1, 2, 0).numpy()[high])
        cells = find_peaks(image, floor)
        window = windows(image, cells).astype(float)
        if self.recipe.subcell:  # odds, unlike probabilities, do not saturate on strong targets
            scores, weights = logsumexp(window, axis=1), softmax(window, axis=1)
        else:
            scores, weights = window[:, 4], expit(window)
        cells, weights, scores = (x[scores > threshold] for x in (cells, weights, scores))
        found = np.concatenate(kept)[index[*cells.T]]
        return Peaks(image, cells, centroid(cells, weights), scores, found)

    def save(self, path: Path) -> None:
        """Write the weights with their recipe and calibration."""
        save_weights(path, "unet", self.network.arrays(), recipe=asdict(self.recipe), **self.notes)

    def on(self, device: str | None, fast: bool) -> "UNetDetector":
        """Move to a device. With `fast`, it runs in bfloat16 where the hardware has that."""
        where = pick_device(device)
        precision = torch.bfloat16 if fast and has_bfloat16(where) else torch.float32
        self.network.eval().to(where, precision)
        self.network.head.float()  # scores need more than bfloat16's three digits
        return self
