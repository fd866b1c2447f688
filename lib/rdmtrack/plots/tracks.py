"""Detections and tracks on the ground."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rdmtrack.plots.maps import draw_map
from rdmtrack.plots.style import COLOURS, GREY, PALETTE, RED, legend_below, panels
from rdmtrack.radar.files import whole
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.geometry import direction
from rdmtrack.radar.tables import Table, checked

GROUND = {"xlabel": "east (m)", "ylabel": "north (m)"}


def on_ground(detections: pd.DataFrame, scans: pd.DataFrame) -> np.ndarray:
    """East and north (n, 2) of each detection."""
    scans = scans.sort_values("time")
    origin = np.array(
        [
            np.interp(detections["time"], scans["time"], scans[f"platform_{axis}"])
            for axis in ("east", "north", "up")
        ]
    ).T
    distance = detections["range"].to_numpy()
    elevation = np.arcsin(np.clip(-origin[:, 2] / distance, -1, 1))
    return (origin + distance[:, None] * direction(detections["azimuth"].to_numpy(), elevation))[
        :, :2
    ]


def draw_tracks(
    ax: Axes,
    tracks: pd.DataFrame | None,
    truth: pd.DataFrame | None,
    points: np.ndarray | None = None,
) -> None:
    """Whichever are given: detections (n, 2) in grey, each track in a colour, truth dashed."""
    if points is not None:
        ax.plot(*points.T, ".", color=GREY if tracks is None else "0.75", ms=2, label="detections")
    for n, (_, rows) in enumerate([] if tracks is None else tracks.groupby("track")):
        colour = PALETTE[n % len(PALETTE)]
        ax.plot(
            rows["east"], rows["north"], ".", color=colour, ms=3, label="tracks, coloured in turn"
        )
    for _, rows in [] if truth is None else truth.groupby("target"):
        ax.plot(rows["east"], rows["north"], "k--", lw=0.8, label="truth")
    ax.set(aspect="equal", **GROUND)
    ax.locator_params(nbins=5)


def plot_tracks(
    tracks: Table,
    truth: Table | None = None,
    *,
    detections: Table | None = None,
    scans: Table | None = None,
) -> Figure:
    """Tracks from above, over the `truth`, and over the `detections` if their `scans` are given."""
    figure, ax = panels(size=(7, 7))
    points = None
    if detections is not None and scans is not None:
        points = on_ground(checked(detections, "detections"), checked(scans, "scans"))
    draw_tracks(
        ax, checked(tracks, "tracks"), None if truth is None else checked(truth, "truth"), points
    )
    ax.set_adjustable("datalim")
    if ax.lines:
        legend_below(figure)
    return figure


def plot_systems(
    truth: pd.DataFrame, scans: pd.DataFrame, tables: dict[str, pd.DataFrame]
) -> Figure:
    """Paper 1's Figures 8 to 10: a panel for each table of detections or of tracks."""
    figure, axes = panels(1, len(tables), size=(4.2, 4.7), sharex=True, sharey=True)
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        tracks = table if "track" in table else None
        draw_tracks(ax, tracks, truth, on_ground(table, scans) if tracks is None else None)
        count = (
            f"{len(table)} detections" if tracks is None else f"{table['track'].nunique()} tracks"
        )
        ax.set_title(f"{name}: {count}", color=COLOURS[name])
        ax.label_outer()
    legend_below(figure)
    return figure


def plot_scenarios(scenarios: dict[str, tuple[pd.DataFrame, np.ndarray]]) -> Figure:
    """Each scenario's truth, and the platform's states (t, 6)."""
    figure, axes = panels(1, len(scenarios), size=(4.6, 4.9), sharey=True)
    for ax, (name, (truth, platform)) in zip(axes, scenarios.items(), strict=True):
        draw_tracks(ax, None, truth)
        ax.plot(*platform[:, :2].T, ":", label="platform")
        ax.plot(*platform[-1, :2], "D", color=PALETTE[0])
        ax.set_title(name)
    legend_below(figure)
    return figure


def plot_stop(truth: pd.DataFrame, tracks: dict[str, pd.DataFrame]) -> Figure:
    """One vehicle's speed, and its distance from each system's nearest track."""
    figure, (speed, error) = panels(2, 1, size=(8, 2.2), sharex=True)
    speed.plot(truth["time"], np.hypot(truth["v_east"], truth["v_north"]), "k")
    for name, table in tracks.items():
        both = truth.merge(table, on="time", suffixes=("", "_track"))
        apart = np.hypot(both["east"] - both["east_track"], both["north"] - both["north_track"])
        nearest = apart.groupby(both["time"]).min().reindex(truth["time"])
        error.plot(nearest.where(nearest < 200), color=COLOURS[name], label=name)
    speed.set_ylabel("true speed (m/s)")
    error.set(xlabel="time (s)", ylabel="nearest track (m)")
    legend_below(figure)
    return figure


def animate(
    path: Path,
    frames: Iterable[Frame],
    detections: pd.DataFrame,
    tracks: pd.DataFrame,
    truth: pd.DataFrame,
) -> None:
    """Write a GIF: each frame with its detections, beside the tracks so far."""
    figure, (left, right) = panels(1, 2, size=(4, 3.8))
    writer = PillowWriter(fps=3)
    with whole(path) as partial, writer.saving(figure, partial, dpi=70):
        for frame in frames:
            left.clear()
            right.clear()
            draw_map(left, frame)
            now = detections[detections["time"] == frame.time]
            left.plot(now["range_rate"], now["range"], "o", mfc="none", mec=RED, ms=10, mew=2)
            left.set_title(f"{frame.time:.0f} s: map and detections")
            draw_tracks(right, tracks[tracks["time"] <= frame.time], truth)
            right.set(title="tracks; truth dashed", xlim=(-3200, 3200), ylim=(-3200, 3200))
            writer.grab_frame()
            figure.set_layout_engine("none")
