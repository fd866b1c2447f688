"""The two networks, drawn from the layers that they really have."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rdmtrack.plots.style import GREY, ORANGE, SKY, panels


def _diagram(
    boxes: dict[str, tuple[float, float, str, str]],
    arrows: list[tuple[str, str, str]],
    size: tuple[float, float],
) -> tuple[Figure, Axes]:
    """Boxes (x, y, text, colour) by name, joined by arrows (from, to, line style)."""
    figure, ax = panels(size=size)
    drawn = {
        name: ax.text(
            x,
            y,
            text,
            ha="center",
            va="center",
            size=9,
            bbox={"boxstyle": "round", "fc": colour, "ec": GREY},
        )
        for name, (x, y, text, colour) in boxes.items()
    }
    for a, b, line in arrows:
        ends = {"patchA": drawn[a].get_bbox_patch(), "patchB": drawn[b].get_bbox_patch()}
        ax.annotate(
            "",
            boxes[b][:2],
            boxes[a][:2],
            arrowprops={"arrowstyle": "-|>", "ls": line, "color": "k", **ends},
            zorder=5,
        )
    ax.axis("off")
    return figure, ax


def plot_unet(network: Any) -> Figure:
    """Paper 1's Figure 2."""
    boxes, arrows, last = {}, [], len(network.down) - 1
    for side, blocks, sign in (("down", network.down, -1), ("up", network.up[::-1], 1)):
        for k, block in enumerate(blocks):
            text = (
                f"2 x conv 3x3: {block[0].in_channels} to {block[2].out_channels}\n1/{2**k} scale"
            )
            boxes[f"{side}{k}"] = sign * (1.3 + 0.3 * (last - k)), -1.0 * k, text, SKY
    for k in range(last):
        arrows += [
            (f"down{k}", f"down{k + 1}", "-"),
            (f"up{k + 1}", f"up{k}", "-"),
            (f"down{k}", f"up{k}", ":"),
        ]
    boxes["in"] = -2.8, 1.1, f"map: {network.down[0][0].in_channels} planes", "w"
    boxes["out"] = (
        2.8,
        1.1,
        f"{network.head.in_channels} features a pixel,\nthen conv 1x1: log-odds",
        ORANGE,
    )
    arrows += [(f"down{last}", f"up{last}", "-"), ("in", "down0", "-"), ("up0", "out", "-")]
    figure, ax = _diagram(boxes, arrows, (7.5, 5))
    ax.text(0, 0.12, "copy and join", ha="center", size=9)
    ax.text(-3.9, -4.5, "max-pool\non the way down", ha="left", size=9)
    ax.text(3.9, -4.5, "up-sample\non the way up", ha="right", size=9)
    ax.set(xlim=(-4, 4), ylim=(-last - 0.5, 1.6))
    return figure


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
    }
    arrows = [
        ("x", "p", "-"),
        ("x", "d", "-"),
        ("p", "rho", "-"),
        ("rho", "d", "-"),
        ("d", "out", "-"),
    ]
    arrows += [("x", "q", ":"), ("r", "q", ":"), ("q", "rho", ":"), ("q", "p", ":")]
    figure, ax = _diagram(boxes, arrows, (8, 3.2))
    ax.text(2.08, -0.42, "KL", size=9)
    ax.set(xlim=(-0.7, 5.8), ylim=(-1.4, 1.4))
    return figure
