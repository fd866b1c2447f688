"""Paper 2's figures."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rdmtrack.evaluate.divergence import polar_samples
from rdmtrack.mixture.polar import Mixture
from rdmtrack.mixture.table import Table
from rdmtrack.plots.style import COLOURS, GREEN, GREY, RED, legend_below, panels

Measurement = tuple[float, float, float, float]  # range, azimuth (due east) and their sigmas
LABELS = {"xlabel": "down-range from the measurement (m)", "ylabel": "cross-range (m)"}
C_AXIS = {"xscale": "log", "xlabel": "bias significance C"}
KL_AXES = C_AXIS | {"yscale": "log", "ylabel": "KL divergence (nats)"}


def draw_ellipse(ax: Axes, mean: np.ndarray, spread: np.ndarray, colour: str, label: str) -> None:
    """The 3 sigma ellipse of a Gaussian in the plane."""
    turn = np.linspace(0, 2 * np.pi, 200)
    edge = mean[:, None] + 3 * np.linalg.cholesky(spread) @ [np.cos(turn), np.sin(turn)]
    ax.plot(*edge, color=colour, label=label)


def _shades(count: int) -> np.ndarray:
    return colormaps["viridis"](np.linspace(0, 0.9, count))


def plot_bananas(measurements: dict[str, Measurement]) -> Figure:
    """Figure 1: samples of each measurement, and the Gaussian with their mean and covariance."""
    figure, axes = panels(1, len(measurements), sharey=True)
    for ax, (title, measurement) in zip(axes, measurements.items(), strict=True):
        points, _ = polar_samples(np.random.default_rng(0), measurement, 100_000)
        points -= measurement[0], 0
        ax.plot(*points[:3000].T, ".", color=GREY, ms=2, label="samples")
        draw_ellipse(ax, points.mean(0), np.cov(points.T), RED, "one Gaussian, 3 sigma")
        ax.plot(*points.mean(0), "+", color=RED, ms=10, mew=2)
        ax.set(title=title, **LABELS)
    return legend_below(figure)


def plot_divergences(table: Table, counts: tuple[int, ...]) -> Figure:
    """Figure 2: KL divergence against bias significance."""
    figure, ax = panels(size=(7, 4.6))
    c = table.significance
    ax.plot(c, 1.5 * c**2, "--", color=RED, label="first-order Gaussian")
    ax.plot(c, np.log1p(2 * c**2) / 2, color=RED, label="moment-matched Gaussian")
    for n, colour in zip(counts, _shades(len(counts)), strict=True):
        ax.plot(c, table.kl[n - 1].clip(1e-9), color=colour, label=f"{n} components")
    ax.set(**KL_AXES, xlim=(0.05, 100), ylim=(1e-3, 10))
    ax.grid(alpha=0.3)
    return legend_below(figure, 3)


def plot_monte_carlo(rows: pd.DataFrame) -> Figure:
    """Figures 3 and 5: the table's KL and the sampled KL, and their difference."""
    figure, (both, apart) = panels(1, 2)
    for (mrad, part), colour in zip(rows.groupby("mrad"), _shades(6), strict=True):
        both.plot("C", "sampled", "o", data=part, mfc="none", c=colour, label=f"{mrad:.0f} mrad")
        apart.plot(part["C"], part["sampled"] - part["predicted"], ".-", color=colour)
    both.plot(part["C"], part["predicted"], "k", label="predicted")
    both.set(**KL_AXES)
    apart.set(**C_AXIS, ylabel="sampled - predicted (nats)")
    return legend_below(figure, 7)


def plot_density(measurement: Measurement, mixture: Mixture) -> Figure:
    """Figure 4: the true density beside the mixture's, on one scale."""
    figure, axes = panels(1, 2, sharex=True, sharey=True)
    r, _, depth, angle = measurement
    along = np.linspace(-8 * r * angle**2 - 3 * depth, 8 * depth, 300)
    x, y = np.meshgrid(along, np.linspace(-4, 4, 300) * r * angle)
    scores = ((np.hypot(x + r, y) - r) / depth) ** 2 + (np.arctan2(y, x + r) / angle) ** 2
    fitted = mixture.log_density(np.c_[x.ravel() + r, y.ravel()]).reshape(x.shape)
    densities = {"true": -scores / 2, "mixture": fitted + np.log(2 * np.pi * depth * r * angle)}
    for ax, (title, density) in zip(axes, densities.items(), strict=True):
        image = ax.contourf(x, y, density, np.arange(-7, 0.6, 0.5), cmap="Greys")
        ax.set(title=title, **LABELS)
    for mean, covariance in zip(mixture.means, mixture.covariances, strict=True):
        draw_ellipse(axes[1], mean - [r, 0], covariance, GREEN, "components, 3 sigma")
    figure.colorbar(image, label="log density over the true peak")
    return legend_below(figure)


def plot_filters(results: pd.DataFrame) -> Figure:
    """Range error and consistency at each scan; a column for each bias significance."""
    figure, axes = panels(2, 3, size=(3.5, 2.9), sharex=True, sharey="row")
    for (top, bottom), (c, part) in zip(axes.T, results.groupby("C"), strict=True):
        for name, rows in part.reset_index().groupby("filter", sort=False):
            top.plot("scan", "range error", data=rows, color=COLOURS[str(name)], label=name)
            bottom.plot("scan", "NEES/4", data=rows, color=COLOURS[str(name)], label="_")
        for ax in (top, bottom):
            ax.axhline(1, color="k", ls=":")
            ax.set_yscale("log")
        top.set_title(f"C = {c:g}")
        bottom.set_xlabel("scan")
    axes[0, 0].set_ylabel("range error over the raw one")
    axes[1, 0].set_ylabel("NEES / 4")
    return legend_below(figure)
