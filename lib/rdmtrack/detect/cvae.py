"""Paper 1's conditional variational autoencoder (section IV): how wrong is this detection?

Each twin has three blocks: the encoder p(rho | X), the decoder P(r | X, rho), and for training,
the reference q(rho | X, r). X describes a detection, and r is its residual.
"""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from rdmtrack.detect.layers import Array, Weights, library, linear, normalise, part, standardise
from rdmtrack.detect.weights import SHIPPED, fingerprint, load_weights, save_weights

RESIDUALS = 3  # range, range-rate and angle
SOBOL = np.load(SHIPPED / "sobol.npy")  # (128, 16) the sequence's first points, times 128
NOISE = ndtri((SOBOL + 0.5) / len(SOBOL)).astype(np.float32)[:, None]
AT_ONCE = 8  # detections, so that their samples stay in the cache


@dataclass(frozen=True)
class CvaeRecipe:
    """How the twins are built and trained. The defaults made the shipped weights."""

    hidden: int = 48
    latent: int = 3
    maps: int = 600  # that supply the residuals
    sources: tuple[str, ...] = ("gaussian", "gaussian", "spiky", "gaussian", "varied")  # in turn
    steps: int = 4000
    batch: int = 256
    learning_rate: float = 3e-3
    seed: int = 0


def cvae_path(detector: Path) -> Path:
    """Where the twins of a detector's weights are kept."""
    return detector.with_stem(f"{detector.stem}_cvae")


def gaussian_block(twin: Weights, block: str, *inputs: Array) -> tuple[Array, Array]:
    """Feed-forward, normalisation and ReLU layers that end in a Gaussian's mean and scale."""
    x, layer = library(inputs[0]).concatenate(inputs, -1), f"{block}.layers.{{}}".format
    for k in (0, 3):
        x = normalise(twin, layer(k + 1), linear(twin, layer(k), x)).clip(0, None)
    x = linear(twin, layer(6), x)
    return x[:, : x.shape[1] // 2], library(x).exp(x[:, x.shape[1] // 2 :].clip(-5, 3))


def sample(twin: Weights, x: np.ndarray) -> np.ndarray:
    """Equation 6: residuals (128, n, 3) for `x` (n, inputs), through the encoder and the decoder.

    The draws are a fixed Sobol sequence, so a detection's do not depend on the others.
    """
    mean, scale = gaussian_block(twin, "encoder", x)
    count, latent = len(NOISE), mean.shape[1]
    rho = (mean + scale * NOISE[..., :latent]).reshape(-1, latent)
    decoded = gaussian_block(twin, "decoder", np.tile(x, (count, 1)), rho)
    mean, scale = np.reshape(decoded, (2, count, len(x), RESIDUALS))
    return mean + scale * NOISE[..., latent : latent + RESIDUALS]


class TwinCvae:
    """One CVAE for exo-clutter detections and one for endo-clutter, on standardised inputs."""

    def __init__(self, weights: Weights, recipe: CvaeRecipe, losses: list[float]) -> None:
        self.weights, self.recipe = weights, recipe
        self.losses = losses  # of every 100 steps of training
        self.exo, self.endo = part(weights, "exo"), part(weights, "endo")

    def sample(self, x: np.ndarray, endo: np.ndarray) -> np.ndarray:
        """Residuals (128, n, 3), each from its own twin."""
        x, r = standardise(self.weights, x), np.empty((len(NOISE), len(x), RESIDUALS))
        for twin, rows in ((self.exo, np.flatnonzero(~endo)), (self.endo, np.flatnonzero(endo))):
            for some in np.array_split(rows, len(rows) // AT_ONCE + 1):
                r[:, some] = sample(twin, x[some])
        return r

    def save(self, detector: Path) -> None:
        """Write the weights with their recipe, beside the `detector`'s that they belong to."""
        notes = {"losses": self.losses, "detector": fingerprint(detector)}
        save_weights(cvae_path(detector), "cvae", self.weights, recipe=asdict(self.recipe), **notes)

    @classmethod
    def load(cls, detector: Path) -> "TwinCvae":
        """Read the twins that belong to the weights at `detector`."""
        weights, notes = load_weights(cvae_path(detector), "cvae")
        if notes["detector"] != fingerprint(detector):
            raise ValueError(f"{cvae_path(detector)} was trained on other weights than {detector}")
        return cls(weights, CvaeRecipe(**notes["recipe"]), notes["losses"])
