"""Paper 1's conditional variational autoencoder (section IV): how wrong is this detection?"""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from rdmtrack.detect.networks import Progress, Standardise, minimise
from rdmtrack.detect.weights import fingerprint, load_weights, save_weights

RESIDUALS = 3  # range, range-rate and angle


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


class GaussianBlock(nn.Module):
    """Feed-forward, normalisation and ReLU layers that end in a Gaussian's mean and scale."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Linear(inputs, hidden), nn.LayerNorm(hidden), nn.ReLU()),
            *(nn.Linear(hidden, hidden), nn.LayerNorm(hidden), nn.ReLU()),
            nn.Linear(hidden, 2 * outputs),
        )

    def forward(self, *inputs: Tensor) -> Normal:
        mean, log_scale = self.layers(torch.cat(inputs, dim=-1)).chunk(2, dim=-1)
        return Normal(mean, log_scale.clamp(-5, 3).exp(), validate_args=False)


class Cvae(nn.Module):
    """One twin. `x` (n, inputs) describes detections, and `r` (n, 3) are their residuals."""

    def __init__(self, inputs: int, recipe: CvaeRecipe) -> None:
        super().__init__()
        self.encoder = GaussianBlock(inputs, recipe.hidden, recipe.latent)  # p(rho | X)
        self.reference = GaussianBlock(inputs + RESIDUALS, recipe.hidden, recipe.latent)  # q
        self.decoder = GaussianBlock(inputs + recipe.latent, recipe.hidden, RESIDUALS)  # P

    def loss(self, x: Tensor, r: Tensor) -> Tensor:
        """Equation 5: KL(q || p) - E_q log P(r | X, rho), averaged over the batch."""
        q = self.reference(x, r)
        divergence = kl_divergence(q, self.encoder(x)).sum(-1)
        return (divergence - self.decoder(x, q.rsample()).log_prob(r).sum(-1)).mean()

    def sample(self, x: Tensor, count: int) -> Tensor:
        """Equation 6: residuals (count, n, 3), drawn through the encoder and then the decoder.

        The draws are a fixed Sobol sequence, so a detection's do not depend on the others.
        """
        p = self.encoder(x)
        latent = p.loc.shape[-1]
        uniform = torch.quasirandom.SobolEngine(latent + RESIDUALS).draw(count) + 0.5 / count
        noise = torch.special.ndtri(uniform)[:, None]
        r = self.decoder(x.expand(count, -1, -1), p.loc + p.scale * noise[..., :latent])
        return r.loc + r.scale * noise[..., latent:]


class TwinCvae(nn.Module):
    """One CVAE for exo-clutter detections and one for endo-clutter, on standardised inputs."""

    def __init__(self, inputs: int, recipe: CvaeRecipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.losses: list[float] = []  # of every 100 steps of training
        self.exo, self.endo = Cvae(inputs, recipe), Cvae(inputs, recipe)
        self.standardise = Standardise(inputs)

    @torch.inference_mode()
    def sample(self, x: Tensor, endo: Tensor, count: int = 128) -> Tensor:
        """Residuals (count, n, 3), each from its own twin."""
        x, r = self.standardise(x), torch.empty(count, len(x), RESIDUALS)
        for twin, rows in ((self.exo, ~endo), (self.endo, endo)):
            for part in rows.nonzero()[:, 0].split(1024):
                r[:, part] = twin.sample(x[part], count)
        return r

    def save(self, detector: Path) -> None:
        """Write the weights with their recipe, beside the `detector`'s that they belong to."""
        notes = {
            "recipe": asdict(self.recipe),
            "losses": self.losses,
            "detector": fingerprint(detector),
        }
        save_weights(cvae_path(detector), "cvae", self.state_dict(), **notes)

    @classmethod
    def load(cls, detector: Path) -> "TwinCvae":
        """Read the twins that belong to the weights at `detector`."""
        tensors, notes = load_weights(cvae_path(detector), "cvae")
        if notes["detector"] != fingerprint(detector):
            raise ValueError(f"{cvae_path(detector)} was trained on other weights than {detector}")
        twins = cls(len(tensors["standardise.centre"]), CvaeRecipe(**notes["recipe"]))
        twins.load_state_dict(tensors)
        twins.losses = notes["losses"]
        return twins


def train_cvae(
    recipe: CvaeRecipe,
    x: Tensor,
    r: Tensor,
    endo: Tensor,
    progress: Progress = iter,
) -> TwinCvae:
    """Minimise the sum of two copies of equation 5."""
    torch.manual_seed(recipe.seed)
    twins = TwinCvae(x.shape[1], recipe)
    twins.standardise.fit(x)
    x = twins.standardise(x)
    parts = [(twins.exo, x[~endo], r[~endo]), (twins.endo, x[endo], r[endo])]
    parts = [part for part in parts if len(part[1])]

    def loss() -> Tensor:
        picks = [torch.randint(len(inputs), (recipe.batch,)) for _, inputs, _ in parts]
        return torch.stack(
            [f.loss(a[i], b[i]) for (f, a, b), i in zip(parts, picks, strict=True)]
        ).sum()

    twins.losses = minimise(twins, loss, recipe.steps, recipe.learning_rate, progress)
    if len(parts) == 1:  # a radar without clutter, or with nothing else: one twin serves for both
        for twin in (twins.exo, twins.endo):
            twin.load_state_dict(parts[0][0].state_dict())
    return twins
