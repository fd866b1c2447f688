"""Okabe and Ito's colour-blind-safe palette, with one colour for each system throughout."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from rdmtrack.radar.files import whole

ORANGE, SKY, GREEN = "#E69F00", "#56B4E9", "#009E73"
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
} | {"Bound": "k", "precision": GREEN, "recall": PINK}
RING = {"ls": "", "marker": "o", "mfc": "none", "mec": RED, "ms": 10, "mew": 1.6}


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


def legend_below(figure: Figure, columns: int = 6) -> Figure:
    """The figure, with one legend for every label of every panel."""
    pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    if found := {label: handle for panel in pairs for handle, label in panel}:
        place: Any = "outside lower center"
        figure.legend(found.values(), found, loc=place, ncols=columns, frameon=False)
    return figure


def plot_lines(tables: dict[str, pd.DataFrame], ylabel: str, **settings: Any) -> Figure:
    """A panel for each table, and a line for each column. The index, by its name, is the x axis."""
    size = (6.5 if len(tables) == 1 else 4.6 if len(tables) == 2 else 3.5), 3.7
    figure, axes = panels(1, len(tables), size, sharey=True, squeeze=False)
    for ax, (title, table) in zip(axes[0], tables.items(), strict=True):
        for name in table:
            line = "--" if name in ("Bound", "recall") else ".-" if len(table) < 20 else "-"
            ax.plot(table[name].dropna(), line, color=COLOURS.get(name), label=name)
        ax.set(title=title, xlabel=table.index.name, ylabel=ylabel, **settings)
        ax.grid(alpha=0.3)
        ax.label_outer()
    return legend_below(figure, 3 * len(tables))


def save(figure: Figure, path: Path) -> None:
    """Write a figure whole."""
    with whole(path) as partial:
        figure.savefig(partial, dpi=100)
