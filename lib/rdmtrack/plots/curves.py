"""Detection curves."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rdmtrack.evaluate.bounds import detection_bound
from rdmtrack.evaluate.roc import Roc
from rdmtrack.plots.style import COLOURS, legend_below, panels, plot_lines

Curves = dict[str, Roc]


def _found(curves: Curves, rates: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({name: roc.found_at(rates.values) for name, roc in curves.items()}, rates)


def plot_pixel_roc(curves: Curves) -> Figure:
    """Paper 1's Figure 5: all false positive rates, on a linear axis and on a logarithmic one."""
    table = _found(curves, pd.Index(np.geomspace(1e-7, 1, 300), name="false positive rate"))
    figure = plot_lines({"linear": table, "logarithmic": table}, "true positive rate")
    figure.axes[1].set(xscale="log", ylim=(0, 1.01))
    return figure


def plot_rocs(groups: dict[str, Curves], sinr: dict[str, np.ndarray] | None = None) -> Figure:
    """A panel for each group, with the bound for targets of that `sinr`, if given."""
    rates = pd.Index(np.geomspace(2e-7, 1e-4, 40), name="false alarms a cell")
    tables = {title: _found(curves, rates) for title, curves in groups.items()}
    for title, values in (sinr or {}).items():
        tables[title]["Bound"] = [detection_bound(values, rate).mean() for rate in rates]
    return plot_lines(tables, "share of targets found", xscale="log")


def plot_precision_recall(curves: Curves) -> Figure:
    """Paper 1's Figure 6."""
    figure, ax = panels(size=(6, 4))
    for name, curve in curves.items():
        at = np.quantile(curve.hits[np.isfinite(curve.hits)], np.linspace(0, 1, 1000))
        ax.plot(curve.recall(at), curve.precision(at), color=COLOURS[name], label=name)
    ax.axvline(0.8125, color="k", ls=":", label="recall 0.8125")
    ax.set(xlabel="recall", ylabel="precision")
    return legend_below(figure, 4)


def plot_thresholds(curves: Curves, scales: dict[str, tuple[str, float, float]]) -> Figure:
    """Paper 1's Figure 7. `scales` gives each detector's axis: its name and its two ends."""
    tables = {}
    for name, (label, low, high) in scales.items():
        at, curve = np.linspace(low, high, 300), curves[name]
        table = pd.DataFrame({"precision": curve.precision(at), "recall": curve.recall(at)}, at)
        tables[name] = table.rename_axis(f"threshold on {label}")
    return plot_lines(tables, "share")


def plot_against_snr(groups: dict[str, Curves], sinr: dict[str, np.ndarray], rate: float) -> Figure:
    """The share found against each target's SINR at an ideal receiver, in bins of 1.5 dB."""
    tables, middles = {}, np.arange(3.75, 27, 1.5)
    for title, curves in groups.items():
        found = pd.DataFrame({name: roc.hits > roc.threshold(rate) for name, roc in curves.items()})
        table = found.groupby(10 * np.log10(sinr[title]) // 1.5 * 1.5 + 0.75).mean()
        table = table.reindex(middles).assign(Bound=detection_bound(10 ** (middles / 10), rate))
        tables[title] = table.rename_axis("signal over clutter and noise, at best (dB)")
    return plot_lines(tables, "share of targets found")
