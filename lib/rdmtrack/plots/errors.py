"""Measurement errors, and how well they are foretold."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rdmtrack.evaluate.calibration import coverage
from rdmtrack.plots.mixtures import draw_ellipse
from rdmtrack.plots.style import BLUE, COLOURS, GREY, ORANGE, legend_below, panels, plot_lines


def plot_residuals(sample: dict[str, np.ndarray]) -> Figure:
    """Each axis's error against the detection's strength."""
    figure, axes = panels(1, 3, size=(3.5, 3.4))
    labels = "range error (cells)", "range-rate error (cells)", "angle error (direction cosine)"
    level, endo = 10 * np.log10(sample["sinr"]), sample["endo"]
    for ax, error, label in zip(axes, sample["residual"].T, labels, strict=True):
        for name, rows, colour in (("endo", endo, ORANGE), ("exo", ~endo, BLUE)):
            ax.plot(level[rows], error[rows], ".", ms=2.5, color=colour, label=f"{name}-clutter")
        limit = 1.3 * np.quantile(np.abs(error), 0.99)
        ax.set(xlabel="SINR after STAP (dB)", ylabel=label, ylim=(-limit, limit))
    return legend_below(figure)


def plot_ellipses(cases: dict[str, np.ndarray], sample: dict, models: dict) -> Figure:
    """For each case's rows of `sample`: errors in angle and range, and each model's mean claim."""
    figure, axes = panels(1, len(cases), sharex=True, sharey=True)
    for ax, (title, rows) in zip(axes, cases.items(), strict=True):
        ax.plot(*sample["residual"][rows].T[::-2], ".", ms=3, color=GREY, label="true errors")
        for name, covariance in models.items():
            mean = covariance[rows].mean(0)[::-2, ::-2]
            draw_ellipse(ax, np.zeros(2), mean, COLOURS[name], f"{name}, 3 sigma")
        ax.set(title=title, xlabel="angle error (direction cosine)", ylabel="range error (cells)")
    return legend_below(figure)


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
    beam.set(title="95% regions", xlabel="|u| off the beam's centre", ylabel="share of errors held")
    return legend_below(figure)


def plot_efficiency(ratios: dict[str, pd.DataFrame]) -> Figure:
    """RMS error over the Cramer-Rao bound, in bins of 4 dB. Each table is indexed by SNR."""
    rms = {}
    for name, table in ratios.items():
        bins = (table**2).groupby(table.index // 4 * 4 + 2)
        rms[name] = (bins.mean() ** 0.5)[bins.size() >= min(30, bins.size().max())]
    both = pd.concat(rms, axis=1).sort_index().rename_axis("SNR over both channels (dB)")
    tables = {axis: both.xs(axis, axis=1, level=1).assign(Bound=1.0) for axis in table}
    return plot_lines(tables, "RMS error over the bound", ylim=(0, None))
