"""Sketches: the radar from above, a tree of hypotheses, and the networks as they really are."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Arc, Wedge

from rdmtrack.plots.style import GREY, ORANGE, SKY, panels

Boxes = dict[str, tuple[float, float, str, str]]  # x, y, text and colour; "" for a bare label


def diagram(boxes: Boxes, solid: list[str], dotted: list[str], size: tuple[float, float]) -> Figure:
    """Boxes by name, and arrows along paths of names such as "a b c"."""
    (figure, ax), edges = panels(size=size), {}
    for name, (x, y, text, colour) in boxes.items():
        box = {"boxstyle": "round", "fc": colour or "none", "ec": GREY if colour else "none"}
        edges[name] = ax.text(x, y, text, ha="center", va="center", size=9, bbox=box)
        ax.plot(x, y, alpha=0)
    for path, line in [(path, "-") for path in solid] + [(path, ":") for path in dotted]:
        for a, b in pairwise(path.split()):
            ends = {"patchA": edges[a].get_bbox_patch(), "patchB": edges[b].get_bbox_patch()}
            arrow = {"arrowstyle": "-|>", "ls": line, "color": "k", **ends}
            ax.annotate("", boxes[b][:2], boxes[a][:2], arrowprops=arrow, zorder=5)
    ax.margins(0.12)
    ax.axis("off")
    return figure


def plot_geometry() -> Figure:
    """The aircraft and its beam from above, not to scale."""
    boxes = {
        "aircraft": (0.0, 0.0, "aircraft", "w"),
        "ahead": (5.0, 0.0, "flight, and the antenna's length", ""),
        "broadside": (0.0, 6.4, "broadside: u = 0", ""),
        "truck": (1.1, 4.87, "truck", ORANGE),
        "receding": (-3.6, 3.0, "ground behind: u < 0,\nits range grows", ""),
        "closing": (3.6, 3.0, "ground ahead: u > 0,\nits range shrinks", ""),
        "arc": (-3.6, 5.0, "dashed: one range", ""),
        "beam": (-0.8, 4.2, "beam", ""),
    }
    figure = diagram(boxes, ["aircraft ahead", "aircraft truck"], ["aircraft broadside"], (7, 4))
    figure.axes[0].add_patch(Wedge((0, 0), 6, 70, 110, color=SKY, alpha=0.4))
    figure.axes[0].add_patch(Arc((0, 0), 10, 10, theta1=55, theta2=125, ls="--"))
    return figure


def plot_trees(trees: Sequence[int], labels: list[str], chosen: Sequence[int]) -> Figure:
    """Leaves (n,) under their trees' roots, with the `chosen` ones coloured."""
    boxes: Boxes = {f"{k}": (k, 0, x, SKY if k in chosen else "w") for k, x in enumerate(labels)}
    for tree in set(trees):
        middle = fmean(k for k, own in enumerate(trees) if own == tree)
        boxes[f"root{tree}"] = middle, 1.0, f"tree {tree}", "w"
    return diagram(boxes, [f"root{tree} {k}" for k, tree in enumerate(trees)], [], (6, 2))


def plot_unet(network: Any) -> Figure:
    """Paper 1's Figure 2."""
    levels, features = range(len(network.down)), network.head.in_channels
    boxes = {
        "in": (-2.8, 1.1, f"map: {network.down[0][0].in_channels} planes", "w"),
        "out": (2.8, 1.1, f"{features} features a pixel,\nthen conv 1x1: log-odds", ORANGE),
        "copy": (0.0, 0.2, "copy and join", ""),
        "pool": (-3.2, -4.5, "max-pool\non the way down", ""),
        "sample": (3.2, -4.5, "up-sample\non the way up", ""),
    }
    for side, blocks, sign in (("down", network.down, -1), ("up", network.up[::-1], 1)):
        for k, (first, _, second, *_) in enumerate(blocks):
            text = f"2 x conv 3x3: {first.in_channels} to {second.out_channels}\n1/{2**k} scale"
            boxes[f"{side}{k}"] = sign * (2.8 - 0.3 * k), -k, text, SKY
    path = ["in", *(f"down{k}" for k in levels), *(f"up{k}" for k in levels[::-1]), "out"]
    return diagram(boxes, [" ".join(path)], [f"down{k} up{k}" for k in levels[:-1]], (7.5, 5))


def plot_cvae(twin: dict[str, Any]) -> Figure:
    """Paper 1's Figure 4: one of the twins, from its weights."""

    def sizes(block: str) -> str:
        shapes = [w.shape for name, w in sorted(twin.items()) if block in name and w.ndim == 2]
        return " - ".join(map(str, [shapes[0][1], *(outputs for outputs, _ in shapes)]))

    boxes = {
        "x": (0.0, 1.0, "features X\nof a detection", "w"),
        "r": (0.0, -1.0, "its residual r\n(training only)", "w"),
        "p": (2.0, 0.2, f"encoder p(ρ | X)\n{sizes('encoder')}", SKY),
        "q": (2.0, -1.0, f"reference q(ρ | X, r)\n{sizes('reference')}", ORANGE),
        "rho": (3.7, 0.2, "latent ρ", "w"),
        "d": (5.0, 1.0, f"decoder P(r | X, ρ)\n{sizes('decoder')}", SKY),
        "out": (5.0, -1.0, "samples of r,\nthen a covariance", "w"),
        "kl": (2.2, -0.4, "KL", ""),
    }
    return diagram(boxes, ["x p rho d out", "x d"], ["x q rho", "r q p"], (8, 3.2))
