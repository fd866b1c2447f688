"""Range-Doppler maps."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from rdmtrack.plots.style import BLUE, RED, legend_below, panels
from rdmtrack.radar.frame import Frame, as_frame

LABELS = {"xlabel": "range-rate (m/s)", "ylabel": "range (m)"}


def decibels(frame: Frame) -> np.ndarray:
    """Power (rows, columns) over the noise floor, summed over channels."""
    power = np.sum(np.abs(frame.planes()[0]) ** 2, axis=0)
    level = np.median(power, axis=0)
    return 10 * np.log10(
        (power / np.quantile(level[level > 0] if level.any() else power.max(), 0.25)).clip(1e-3)
    )


def extent(frame: Frame) -> tuple[float, float, float, float]:
    """The map's outer edges: left, right, bottom, top."""
    (bottom, left), (top, right) = frame.coordinates(np.array([(0, 0), frame.rdm.shape[:2]]) - 0.5)
    return left, right, bottom, top


def draw_map(ax: Axes, frame: Frame) -> AxesImage:
    """The map on these axes. A large one shows each pixel's strongest cell, so no target fades."""
    image = decibels(frame)
    for axis in (0, 1):
        image = np.maximum.reduceat(
            image, np.arange(0, image.shape[axis], image.shape[axis] // 513 + 1), axis
        )
    ax.set(**LABELS)
    return ax.imshow(
        image, "cividis", vmin=0, vmax=35, aspect="auto", origin="lower", extent=extent(frame)
    )


def plot_frame(
    frame: Frame | str | Path,
    detections: pd.DataFrame | None = None,
    endo: np.ndarray | None = None,
) -> Figure:
    """A map, with its `detections` ringed and the edges of the `endo` columns drawn."""
    frame, (figure, ax) = as_frame(frame), panels(size=(8, 5.5))
    figure.colorbar(draw_map(ax, frame), label="power over noise (dB)")
    if detections is not None:
        ax.plot(
            detections["range_rate"],
            detections["range"],
            "o",
            mfc="none",
            mec=RED,
            ms=11,
            mew=1.6,
            label="detections",
        )
    for edge in [] if endo is None else np.flatnonzero(np.diff(endo)):
        ax.axvline(frame.range_rate[edge : edge + 2].mean(), color=RED, label="endo-exo divide")
    if ax.lines:
        legend_below(figure)
    return figure


def plot_bleed(frame: Frame, truth: np.ndarray, estimate: np.ndarray) -> Figure:
    """The cells around a target at fractional cell `truth` (2,), and equation 4's `estimate`."""
    figure, ax = panels(size=(6, 4.8))
    image = ax.imshow(
        decibels(frame),
        "cividis",
        vmin=0,
        aspect="auto",
        origin="lower",
        extent=extent(frame),
        interpolation="nearest",
    )
    figure.colorbar(image, label="power over noise (dB)")
    marks = {
        "truth": (truth, "+", "k"),
        "brightest cell": (estimate.round(), "s", BLUE),
        "equation 4": (estimate, "x", RED),
    }
    for label, (cell, marker, colour) in marks.items():
        ax.plot(
            *frame.coordinates(cell)[::-1],
            marker,
            color=colour,
            ms=10,
            mew=2,
            mfc="none",
            label=label,
        )
    corners = frame.coordinates(truth.round() + [[-3.5], [3.5]])
    ax.set(xlim=corners[:, 1], ylim=corners[:, 0], **LABELS)
    legend_below(figure)
    return figure


def plot_sensor_fit(rates: np.ndarray, true: np.ndarray, fitted: np.ndarray) -> Figure:
    """Two-channel covariances (columns, 2, 2) along the ridge: their power and their phase."""
    figure, (power, phase) = panels(1, 2)
    for label, r, style in (("true", true, "k-"), ("fitted", fitted, ".")):
        power.plot(rates, 10 * np.log10(r[:, 0, 0].real), style, ms=3, label=label)
        phase.plot(rates, np.angle(r[:, 1, 0]), style, ms=3)
    power.set(xlabel=LABELS["xlabel"], ylabel="clutter and noise power (dB)")
    phase.set(xlabel=LABELS["xlabel"], ylabel="phase between the channels (rad)")
    legend_below(figure)
    return figure
