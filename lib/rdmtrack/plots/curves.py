"""Detection curves."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rdmtrack.evaluate.bounds import detection_bound
from rdmtrack.evaluate.roc import Roc
from rdmtrack.plots.style import COLOURS, GREEN, PINK, legend_below, panels

Curves = dict[str, Roc]


def _roc(ax: Axes, curves: Curves, rates: np.ndarray) -> None:
    for name, curve in curves.items():
        ax.plot(rates, curve.found_at(rates), color=COLOURS[name], label=name)


def plot_pixel_roc(curves: Curves) -> Figure:
    """Paper 1's Figure 5: all false positive rates, and the low ones on a logarithmic axis."""
    figure, (whole, low) = panels(1, 2)
    _roc(whole, curves, np.geomspace(1e-7, 1, 300))
    _roc(low, curves, np.geomspace(1e-7, 0.1, 100))
    whole.set(xlabel="false positive rate", ylabel="true positive rate", ylim=(0, 1.01))
    low.set(xlabel="false positive rate", xscale="log")
    legend_below(figure)
    return figure


def plot_rocs(groups: dict[str, Curves], sinr: dict[str, np.ndarray] | None = None) -> Figure:
    """A panel for each group, with the bound for targets of that `sinr`, if given."""
    figure, axes = panels(1, len(groups), sharey=True)
    rates = np.geomspace(2e-7, 1e-4, 40)
    for ax, (title, curves) in zip(axes, groups.items(), strict=True):
        _roc(ax, curves, rates)
        if sinr:
            ax.plot(
                rates, [detection_bound(sinr[title], r).mean() for r in rates], "k--", label="Bound"
            )
        ax.set(title=title, xscale="log", xlabel="false alarms a cell")
        ax.grid(alpha=0.3)
    axes[0].set_ylabel("share of targets found")
    legend_below(figure)
    return figure


def _thresholds(curve: Roc) -> np.ndarray:
    return np.quantile(curve.hits[np.isfinite(curve.hits)], np.linspace(0, 1, 1000))


def plot_precision_recall(curves: Curves) -> Figure:
    """Paper 1's Figure 6."""
    figure, ax = panels(size=(6, 4))
    for name, curve in curves.items():
        at = _thresholds(curve)
        ax.plot(curve.recall(at), curve.precision(at), color=COLOURS[name], label=name)
    ax.axvline(0.8125, color="k", ls=":", label="recall 0.8125")
    ax.set(xlabel="recall", ylabel="precision")
    legend_below(figure, 4)
    return figure


def plot_thresholds(curves: Curves, scales: dict[str, tuple[str, float, float]]) -> Figure:
    """Paper 1's Figure 7. `scales` gives each detector's axis: its name and its two ends."""
    figure, axes = panels(1, len(scales), sharey=True)
    for ax, (name, (label, *ends)) in zip(axes, scales.items(), strict=True):
        at = np.linspace(ends[0], ends[1], 300)
        ax.plot(at, curves[name].precision(at), color=GREEN, label="precision")
        ax.plot(at, curves[name].recall(at), "--", color=PINK, label="recall")
        ax.set(title=name, xlabel=f"threshold on {label}")
    axes[0].set_ylabel("share")
    legend_below(figure)
    return figure


def plot_against_snr(groups: dict[str, Curves], sinr: dict[str, np.ndarray], rate: float) -> Figure:
    """The share found against each target's SINR at an ideal receiver, in bins of 1.5 dB."""
    figure, axes = panels(1, len(groups), sharey=True)
    edges = np.arange(3, 28, 1.5)
    middles = (edges[1:] + edges[:-1]) / 2
    for ax, (title, curves) in zip(axes, groups.items(), strict=True):
        for name, curve in curves.items():
            level, found = (
                10 * np.log10(sinr[title][: len(curve.hits)]),
                curve.hits > curve.threshold(rate),
            )
            share = np.histogram(level[found], edges)[0] / np.histogram(level, edges)[0].clip(1)
            ax.plot(middles, share, ".-", color=COLOURS[name], label=name)
        ax.plot(middles, detection_bound(10 ** (middles / 10), rate), "k--", label="Bound")
        ax.set(title=title, xlabel="signal over clutter and noise, at best (dB)")
    axes[0].set_ylabel("share of targets found")
    legend_below(figure)
    return figure


def plot_losses(losses: dict[str, list[float]], step: str) -> Figure:
    """Training curves."""
    figure, ax = panels(size=(6, 3.2))
    for name, values in losses.items():
        ax.plot(np.arange(len(values)) + 1, values, color=COLOURS[name], label=name)
    ax.set(xlabel=step, ylabel="training loss", yscale="log")
    ax.legend(frameon=False)
    return figure
