"""Okabe and Ito's colour-blind-safe palette, with one colour for each system throughout."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from rdmtrack.radar.files import whole

ORANGE, SKY, GREEN, YELLOW = "#E69F00", "#56B4E9", "#009E73", "#F0E442"
BLUE, RED, PINK, GREY = "#0072B2", "#D55E00", "#CC79A7", "#777777"
PALETTE = [BLUE, RED, GREEN, PINK, ORANGE, SKY, GREY, "#882255"]
COLOURS = {
    name: colour
    for colour, names in {
        RED: ["STAP + CFAR", "Baseline-Filter", "EKF", "eq. 14, constant"],
        BLUE: ["UNet", "ML-Filter", "CVAE"],
        SKY: ["UNet, raw input", "UKF"],
        ORANGE: ["Re-tapered", "Adaptive inflation", "eq. 14, by SNR"],
        GREEN: ["Hybrid", "Full", "Full, smoothed", "Mixture"],
        PINK: ["Polar bank", "eq. 14, by SNR and axis"],
    }.items()
    for name in names
}


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (4.6, 3.7), **shared: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, each `size` inches. Pyplot's state is not touched."""
    figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    axes = figure.subplots(rows, columns, **shared)
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
        ax.set_prop_cycle(color=PALETTE)
    return figure, axes


def legend_below(figure: Figure, columns: int = 6) -> None:
    """One legend for every label of every panel."""
    found = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(found.values(), found, loc="outside lower center", ncols=columns, frameon=False)


def save(figure: Figure, path: Path) -> None:
    """Write a figure whole."""
    with whole(path) as partial:
        figure.savefig(partial, dpi=100)
