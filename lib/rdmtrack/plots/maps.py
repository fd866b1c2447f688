"""Range-Doppler maps."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from rdmtrack.plots.style import BLUE, RED, RING, legend_below, panels
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.frame_files import as_frame
from rdmtrack.radar.tables import Table, checked

LABELS = {"xlabel": "range-rate (m/s)", "ylabel": "range (m)"}


def decibels(frame: Frame) -> np.ndarray:
    """Power (rows, columns) over the noise floor, summed over channels."""
    power = np.sum(np.abs(frame.planes()[0]) ** 2, axis=0)
    level = np.median(power, axis=0)
    floor = np.quantile(level[level > 0] if level.any() else power.max(), 0.25)
    return 10 * np.log10((power / floor).clip(1e-3))


def draw_map(ax: Axes, frame: Frame, image: np.ndarray | None = None) -> AxesImage:
    """The map, or another `image` of it in dB. A large one shows each pixel's strongest cell."""
    image = decibels(frame) if image is None else image
    (bottom, left), (top, right) = frame.coordinates(np.array([(0, 0), image.shape]) - 0.5)
    for axis, size in enumerate(image.shape):
        image = np.maximum.reduceat(image, np.arange(0, size, size // 513 + 1), axis)
    ax.set(**LABELS)
    edges = left, right, bottom, top
    return ax.imshow(image, "cividis", vmin=0, vmax=35, aspect="auto", origin="lower", extent=edges)


def plot_frame(
    frame: Frame | str | Path,
    detections: Table | None = None,
    endo: np.ndarray | None = None,
) -> Figure:
    """A map, with its `detections` ringed and the edges of the `endo` columns drawn."""
    frame, (figure, ax) = as_frame(frame), panels(size=(8, 5.5))
    figure.colorbar(draw_map(ax, frame), label="power over noise (dB)")
    if detections is not None:
        rings = checked(detections, "rings")
        ax.plot(rings["range_rate"], rings["range"], **RING, label="detections")
    for edge in [] if endo is None else np.flatnonzero(np.diff(endo)):
        ax.axvline(frame.range_rate[edge : edge + 2].mean(), color=RED, label="endo-exo divide")
    return legend_below(figure)


def plot_powers(frame: Frame, powers: dict[str, np.ndarray], targets: np.ndarray) -> Figure:
    """Maps of power over noise (rows, columns) side by side, with `targets` (n, 2) ringed."""
    figure, axes = panels(1, len(powers), (4.8, 4.2), sharey=True)
    for ax, (title, power) in zip(axes, powers.items(), strict=True):
        (image := draw_map(ax, frame, 10 * np.log10(power.clip(1e-3)))).set_clim(0, 20)
        ax.plot(*frame.coordinates(targets).T[::-1], **RING, label="true targets")
        ax.set_title(title)
    figure.colorbar(image, label="power (dB)", extend="max")
    return legend_below(figure)


def plot_bleed(frame: Frame, truth: np.ndarray, estimate: np.ndarray) -> Figure:
    """The cells around a target at fractional cell `truth` (2,), and equation 4's `estimate`."""
    figure, ax = panels(size=(6, 4.8))
    (image := draw_map(ax, frame)).set(interpolation="nearest", clim=(0, decibels(frame).max()))
    figure.colorbar(image, label="power over noise (dB)")
    marks = [(truth, "+", "k", "truth"), (estimate.round(), "s", BLUE, "brightest cell")]
    for cell, marker, colour, label in [*marks, (estimate, "x", RED, "equation 4")]:
        style = RING | {"marker": marker, "mec": colour, "mew": 2}
        ax.plot(*frame.coordinates(cell)[::-1], **style, label=label)
    corners = frame.coordinates(truth.round() + [[-3.5], [3.5]])
    ax.set(xlim=corners[:, 1], ylim=corners[:, 0])
    return legend_below(figure)


def plot_sensor_fit(rates: np.ndarray, true: np.ndarray, fitted: np.ndarray) -> Figure:
    """Two-channel covariances (columns, 2, 2) along the ridge: their power and their phase."""
    figure, (power, phase) = panels(1, 2)
    for label, r, style in (("true", true, "k-"), ("fitted", fitted, ".")):
        power.plot(rates, 10 * np.log10(r[:, 0, 0].real), style, ms=3, label=label)
        phase.plot(rates, np.angle(r[:, 1, 0]), style, ms=3)
    power.set(xlabel=LABELS["xlabel"], ylabel="clutter and noise power (dB)")
    phase.set(xlabel=LABELS["xlabel"], ylabel="phase between the channels (rad)")
    return legend_below(figure)
