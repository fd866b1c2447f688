"""Training the two small networks: the hybrid's, and the twin CVAEs."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch.nn.functional import binary_cross_entropy_with_logits

from rdmtrack.detect.cvae import RESIDUALS, CvaeRecipe, TwinCvae, gaussian_block
from rdmtrack.detect.devices import pick_device
from rdmtrack.detect.hybrid import HybridDetector, HybridRecipe
from rdmtrack.detect.layers import Weights, part, standardise
from rdmtrack.radar.progress import progress


def _untrained(layers: dict[str, nn.Module], x: np.ndarray, device: torch.device) -> Weights:
    """These layers' weights, with the centre and scale of the examples `x` (n, inputs)."""
    some = torch.from_numpy(x[:: len(x) // 100_000 + 1]).to(device).float()
    weights = {"standardise.centre": some.mean(0), "standardise.scale": some.std(0).clip(0.05)}
    for name, layer in layers.items():
        weights.update(layer.to(device).named_parameters(name))
    return weights


def minimise(
    weights: Weights, loss: Callable[[], Tensor], recipe: CvaeRecipe | HybridRecipe
) -> tuple[Weights, list[float]]:
    """AdamW with a falling rate. Returns NumPy weights, and the mean loss of every 100 steps."""
    free, steps = [w for w in dict.fromkeys(weights.values()) if w.requires_grad], recipe.steps
    optimiser, losses = torch.optim.AdamW(free, weight_decay=0.2, fused=True), torch.zeros(steps)
    for step in progress(range(steps), "training"):
        share = min((step + 1) / 50, 1 - step / steps)
        optimiser.param_groups[0]["lr"] = share * recipe.learning_rate
        optimiser.zero_grad()
        (value := loss()).backward()
        torch.nn.utils.clip_grad_norm_(free, 5.0)
        optimiser.step()
        losses[step] = value.item()
    trained = {name: w.numpy(force=True) for name, w in weights.items()}
    return trained, [some.mean().item() for some in losses.split(100)]


def train_hybrid(recipe: HybridRecipe, features: np.ndarray, facts: np.ndarray) -> HybridDetector:
    """Minimise the cross entropy over candidates.

    `facts` (n, 3) holds each one's power, whether it is a target, and how many it stands for.
    """
    torch.manual_seed(recipe.seed)
    names = [*(f"body.{2 * k}" for k in range(len(recipe.widths))), "head"]
    layers = (nn.Linear(*size) for size in pairwise([features.shape[1], *recipe.widths, 1]))
    weights = _untrained(dict(zip(names, layers, strict=True)), features, device := pick_device())

    def loss() -> Tensor:
        rows = torch.randint(len(features), (recipe.batch,))
        x, known = (torch.from_numpy(a)[rows].to(device).float() for a in (features, facts))
        scores, _ = HybridDetector(weights, recipe).log_odds(x, known[:, 0])
        return binary_cross_entropy_with_logits(scores, known[:, 1], known[:, 2])

    trained, losses = minimise(weights, loss, recipe)
    return HybridDetector(trained, recipe, losses=losses)


def cvae_loss(twin: Weights, x: Tensor, r: Tensor) -> Tensor:
    """Equation 5: KL(q || p) - E_q log P(r | X, rho), averaged over the batch."""

    def block(name: str, *inputs: Tensor) -> Normal:
        return Normal(*gaussian_block(twin, name, *inputs), validate_args=False)

    q = block("reference", x, r)
    divergence = kl_divergence(q, block("encoder", x)).sum(-1)
    return (divergence - block("decoder", x, q.rsample()).log_prob(r).sum(-1)).mean()


def _twin_layers(twin: str, inputs: int, recipe: CvaeRecipe) -> dict[str, nn.Module]:
    layers, n, latent = dict[str, nn.Module](), recipe.hidden, recipe.latent
    names = "encoder", "reference", "decoder"
    sizes = (0, latent), (RESIDUALS, latent), (latent, RESIDUALS)  # further inputs, and outputs
    for block, (more, outputs) in zip(names, sizes, strict=True):
        stack = {0: nn.Linear(inputs + more, n), 1: nn.LayerNorm(n), 3: nn.Linear(n, n)}
        stack |= {4: nn.LayerNorm(n), 6: nn.Linear(n, 2 * outputs)}
        layers |= {f"{twin}.{block}.layers.{k}": layer for k, layer in stack.items()}
    return layers


def train_cvae(recipe: CvaeRecipe, x: np.ndarray, r: np.ndarray, endo: np.ndarray) -> TwinCvae:
    """Minimise the sum of two copies of equation 5, for inputs (n, k) and residuals (n, 3)."""
    torch.manual_seed(recipe.seed)
    layers = _twin_layers("exo", x.shape[1], recipe) | _twin_layers("endo", x.shape[1], recipe)
    weights = _untrained(layers, x, torch.device("cpu"))
    inputs, residuals = standardise(weights, torch.from_numpy(x)), torch.from_numpy(r)
    sides = {"exo": ~endo, "endo": endo}
    parts = [(part(weights, k), inputs[s], residuals[s]) for k, s in sides.items() if s.any()]

    def loss() -> Tensor:
        picks = [torch.randint(len(a), (recipe.batch,)) for _, a, _ in parts]
        each = [cvae_loss(w, a[i], b[i]) for (w, a, b), i in zip(parts, picks, strict=True)]
        return torch.stack(each).sum()

    if len(parts) == 1:  # a radar without clutter, or with nothing else: one twin serves for both
        weights |= {f"{side}.{name}": w for side in sides for name, w in parts[0][0].items()}
    trained, losses = minimise(weights, loss, recipe)
    return TwinCvae(trained, recipe, losses)
