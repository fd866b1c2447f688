"""The UNet's loss, and a training loop that resumes."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rdmtrack.detect.devices import pick_device
from rdmtrack.detect.learned import UNetRecipe
from rdmtrack.detect.patches import Batch
from rdmtrack.detect.peaks import WINDOW
from rdmtrack.detect.unet import UNet
from rdmtrack.detect.weights import load_weights, save_weights
from rdmtrack.radar.progress import progress

TARGET_SHARE = 300 / (2048 * 1024)  # K / (h w)


def cross_entropy(positive: Tensor, negative: Tensor, balance: float) -> Tensor:
    """Equation 3, summed, from the logits of the pixels with and without a target."""
    w1, w0 = (1 / TARGET_SHARE) ** balance, (1 / (1 - TARGET_SHARE)) ** balance
    return -w1 * functional.logsigmoid(positive).sum() - w0 * functional.logsigmoid(-negative).sum()


def unet_loss(logits: Tensor, labels: Tensor, recipe: UNetRecipe) -> Tensor:
    """The loss a pixel, for logits (n, h, w) and labels (n, 3, h, w).

    With `recipe.subcell`, a target's 3 x 3 window counts as one pixel whose odds are its pixels'
    sum, and their shares of that sum learn the weights whose centroid is the true place.
    """
    y = labels[:, 0] > 0
    if not recipe.subcell:
        return cross_entropy(logits[y], logits[~y], recipe.balance) / y.numel()
    inner = np.s_[:, 1:-1, 1:-1]  # pixels whose window lies whole in the patch
    window = logits.unfold(1, 3, 1).unfold(2, 3, 1)[y[inner]].flatten(1)  # (k, 9)
    clear = functional.max_pool2d(labels[:, 0], 3, 1) == 0
    presence = cross_entropy(window.logsumexp(1), logits[inner][clear], recipe.balance)
    offsets = labels[:, 1:].movedim(1, -1)[inner][y[inner]]
    shares = (1 - (offsets[:, None] - offsets.new_tensor(WINDOW)).abs()).relu().prod(-1)
    placement = functional.cross_entropy(window, shares, reduction="sum")
    return (presence + 2 * placement) / y.numel()


def _state(network: UNet, optimiser: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    moments = optimiser.state_dict()["state"]
    flat = {f"adam/{i}/{k}": v for i, entry in moments.items() for k, v in entry.items()}
    return network.arrays() | {name: moment.numpy(force=True) for name, moment in flat.items()}


def _restore(network: UNet, optimiser: torch.optim.Optimizer, tensors: dict[str, Any]) -> None:
    state = optimiser.state_dict()
    for name in [name for name in tensors if name.startswith("adam/")]:
        _, i, key = name.split("/")
        state["state"].setdefault(int(i), {})[key] = torch.tensor(tensors.pop(name))
    optimiser.load_state_dict(state)
    network.restore(tensors)


def train_unet(
    recipe: UNetRecipe,
    data: Callable[[int], Iterable[Batch]],
    checkpoint: Path,
    start: Path | None = None,
    device_name: str | None = None,
) -> tuple[UNet, list[float]]:
    """Train on `data(round)` for each round; return the network and each round's mean loss.

    It begins from the weights at `start`, if given.
    Every round ends in `checkpoint`. A run that resumes from it ends with the same weights.
    """
    device, rounds = pick_device(device_name), recipe.rounds * recipe.epochs
    torch.manual_seed(recipe.seed)
    network = recipe.network().to(device)
    if start:
        network.restore(load_weights(start, "unet")[0])
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), weight_decay=0.05)
    losses: list[float] = []
    if checkpoint.exists():
        tensors, notes = load_weights(checkpoint, "checkpoint")
        _restore(network, optimiser, tensors)
        losses = notes["losses"]
    for turn in progress(range(len(losses), rounds), "UNet rounds"):
        torch.manual_seed(recipe.seed * rounds + turn)
        total = 0.0
        for step, (planes, labels) in enumerate(data(turn)):
            done = (turn + (step + 0.5) / recipe.steps) / rounds
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * min(done / 0.05, 1 - done)
            network.train(done < 0.8)  # finish without dropout, as it will be run
            loss = unet_loss(network(planes.to(device))[0], labels.to(device), recipe)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.1)
            optimiser.step()
            total += loss.item()
        losses.append(total / recipe.steps)
        notes = {"recipe": asdict(recipe), "losses": losses}
        save_weights(checkpoint, "checkpoint", _state(network, optimiser), **notes)
    return network.eval(), losses
