"""Measurement errors, and how well they are foretold."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rdmtrack.evaluate.calibration import coverage
from rdmtrack.plots.style import BLUE, COLOURS, ORANGE, legend_below, panels


def plot_residuals(sample: dict[str, np.ndarray]) -> Figure:
    """Each axis's error against the detection's strength."""
    figure, axes = panels(1, 3, size=(3.5, 3.4))
    labels = "range error (cells)", "range-rate error (cells)", "angle error (direction cosine)"
    for ax, error, label in zip(axes, sample["residual"].T, labels, strict=True):
        for name, rows, colour in (
            ("exo", ~sample["endo"], BLUE),
            ("endo", sample["endo"], ORANGE),
        ):
            ax.plot(
                10 * np.log10(sample["sinr"][rows]),
                error[rows],
                ".",
                ms=2,
                color=colour,
                label=f"{name}-clutter",
            )
        limit = 1.3 * np.quantile(np.abs(error), 0.99)
        ax.set(xlabel="SINR after STAP (dB)", ylabel=label, ylim=(-limit, limit))
    legend_below(figure)
    return figure


def plot_calibration(sample: dict[str, np.ndarray], models: dict[str, np.ndarray]) -> Figure:
    """What each region holds against what it claims, and the 95% region across the beam."""
    figure, (endo, exo, beam) = panels(1, 3, size=(3.6, 3.7))
    r, levels, edges = sample["residual"], np.linspace(0.01, 0.99, 50), np.linspace(0, 0.1, 6)
    zones = np.digitize(np.abs(sample["offset"]), edges[1:-1])
    for name, c in models.items():
        for ax, rows in ((endo, sample["endo"]), (exo, ~sample["endo"])):
            ax.plot(levels, coverage(r[rows], c[rows], levels), color=COLOURS[name], label=name)
        held = [coverage(r[zones == k], c[zones == k]) for k in np.unique(zones)]
        beam.plot(edges[np.unique(zones)] + 0.01, held, ".-", color=COLOURS[name])
    for ax, title in ((endo, "endo-clutter"), (exo, "exo-clutter")):
        ax.plot([0, 1], [0, 1], "k:", label="ideal")
        ax.set(title=title, xlabel="probability claimed", ylabel="share of errors held")
    beam.axhline(0.95, color="k", ls=":")
    beam.set(title="95% regions", xlabel="|direction cosine| off the beam's centre")
    legend_below(figure)
    return figure


def plot_efficiency(ratios: dict[str, pd.DataFrame]) -> Figure:
    """RMS error over the Cramer-Rao bound, in bins of 4 dB. Each table is indexed by SNR."""
    figure, axes = panels(1, 3, size=(3.5, 3.4), sharey=True)
    for name, table in ratios.items():
        bins = (table**2).groupby(table.index // 4 * 4 + 2)
        rms = (bins.mean() ** 0.5)[bins.size() >= min(30, bins.size().max())]
        for ax, axis in zip(axes, rms, strict=True):
            ax.plot(rms[axis], ".-", color=COLOURS[name], label=name)
            ax.axhline(1, color="k", ls="--", label="Cramér-Rao bound")
            ax.set(title=axis, xlabel="SNR over both channels (dB)")
    axes[0].set(ylabel="RMS error over the bound", ylim=(0, None))
    legend_below(figure)
    return figure
