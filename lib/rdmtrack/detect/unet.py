"""Paper 1's UNet (section III-B), and running it over a large map in tiles."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

FEATURES = 32  # a pixel, in the last layer before the head
LEVELS = 6
STRIDE = 2 ** (LEVELS - 1)  # an input's sides are multiples of this


def _block(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    convolutions = [nn.Conv2d(n, outputs, 3, padding=1) for n in (inputs, outputs)]
    for layer in convolutions:
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    first, second = convolutions
    return nn.Sequential(first, nn.ReLU(True), second, nn.ReLU(True), nn.Dropout2d(dropout))


class UNet(nn.Module):
    """Six contracting and six expanding blocks, 32 wide throughout or `doubling` at each level."""

    def __init__(self, planes: int, doubling: bool = False, dropout: float = 0.02) -> None:
        super().__init__()
        widths = [FEATURES * 2 ** (level * doubling) for level in range(LEVELS)]
        finer = [FEATURES, *widths[:-1]]
        self.down = nn.ModuleList(
            _block(n, width, dropout) for n, width in zip([planes, *widths], widths, strict=False)
        )
        self.up = nn.ModuleList(  # each but the deepest also takes the skip connection
            _block(widths[k] * (1 if k == LEVELS - 1 else 2), finer[k], dropout)
            for k in reversed(range(LEVELS))
        )
        self.head = nn.Conv2d(FEATURES, 1, 1)  # a softmax over two classes is one logit's sigmoid
        self.head.bias = nn.Parameter(torch.tensor([-6.0]))  # targets are rare
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """(n, planes, h, w) to logits (n, h, w) and the features h_12 (n, 32, h, w)."""
        x = x.contiguous(memory_format=torch.channels_last)
        skips: list[Tensor] = []
        for block in self.down:
            x = block(functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        x = self.up[0](skips.pop())
        for block in list(self.up)[1:]:
            x = block(torch.cat([functional.interpolate(x, scale_factor=2), skips.pop()], dim=1))
        return self.head(x := x.float())[:, 0], x

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights by name, as they are stored."""
        return {name: tensor.numpy(force=True) for name, tensor in self.state_dict().items()}

    def restore(self, arrays: dict[str, np.ndarray]) -> "UNet":
        """Take on what `arrays` gave."""
        self.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        return self


def crop(planes: Tensor, top: int, left: int, rows: int, columns: int) -> Tensor:
    """A patch of (planes, h, w) that may overhang: both axes wrap."""
    height, width = planes.shape[1:]
    if 0 <= top <= height - rows and 0 <= left <= width - columns:
        return planes[:, top : top + rows, left : left + columns]
    down, across = torch.arange(top, top + rows), torch.arange(left, left + columns)
    return planes[:, down[:, None] % height, across % width]


def tiles(
    network: UNet, planes: Tensor, size: int = 256, halo: int = STRIDE // 2
) -> Iterator[tuple[int, int, Tensor, Tensor]]:
    """Run over (planes, h, w); yield each tile's top, left, logits and features.

    Tiles share one pooling grid and overlap by `halo` cells, which are thrown away.
    """
    height, width = planes.shape[1:]
    like = next(network.parameters())
    for top, left in product(range(0, height, size), range(0, width, size)):
        rows, columns = min(size, height - top), min(size, width - left)
        padded = (n + 2 * halo + -(n + 2 * halo) % STRIDE for n in (rows, columns))
        patch = crop(planes, top - halo, left - halo, *padded)
        with torch.inference_mode():
            logits, features = network(patch[None].to(like))
        keep = ..., slice(halo, halo + rows), slice(halo, halo + columns)
        yield top, left, logits[0][keep].cpu(), features[0][keep].cpu()
