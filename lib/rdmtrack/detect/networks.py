"""What the networks share: the device, a short training loop, and thresholds from tuning maps."""

import os
from collections.abc import Callable, Iterable

import numpy as np
import torch
from scipy.interpolate import make_interp_spline
from torch import Tensor, nn

Progress = Callable[[range], Iterable[int]]
Calibration = list[tuple[float, float]]  # false-alarm rates a cell, and the scores that gave them


def pick_device(name: str | None = None) -> torch.device:
    """The device of this name or of $RDMTRACK_DEVICE; else CUDA where there is one."""
    name = (
        name
        or os.environ.get("RDMTRACK_DEVICE")
        or ("cuda" if torch.cuda.is_available() else "cpu")
    )
    try:
        return torch.ones(1).to(name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"device {name!r} is not usable here; try cpu") from error


def threshold_at(calibration: Calibration, false_alarm_rate: float) -> float:
    """The score that gave this rate on tuning maps; linear in log rate between and beyond them."""
    rates, thresholds = np.array(sorted(calibration)).T
    return float(make_interp_spline(np.log(rates), thresholds, k=1)(np.log(false_alarm_rate)))


class Standardise(nn.Module):
    """Inputs to zero mean and unit spread, clipped to the range that training saw."""

    centre: Tensor
    scale: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))

    def fit(self, x: Tensor) -> None:
        """Learn both from examples (n, inputs)."""
        some = x[:: len(x) // 100_000 + 1].float()
        self.centre, self.scale = some.mean(0), some.std(0).clamp(min=0.05)

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.centre) / self.scale).clamp(-6, 6)


def minimise(
    network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, progress: Progress
) -> list[float]:
    """AdamW with a falling learning `rate`. Returns the mean loss of every 100 steps."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2, fused=True)
    losses = torch.zeros(steps)
    for step in progress(range(steps)):
        optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1 - step / steps)
        optimiser.zero_grad()
        (value := loss()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        losses[step] = value.item()
    return [part.mean().item() for part in losses.split(100)]
