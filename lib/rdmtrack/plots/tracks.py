"""Detections and tracks on the ground."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rdmtrack.evaluate.tracks import score_tracks
from rdmtrack.plots.maps import draw_map
from rdmtrack.plots.style import COLOURS, GREY, PALETTE, RING, legend_below, panels
from rdmtrack.radar.files import whole
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.geometry import direction, measure
from rdmtrack.radar.tables import PLATFORM, STATE, Table, checked

GROUND = {"xlabel": "east (m)", "ylabel": "north (m)"}


def on_ground(detections: pd.DataFrame, scans: pd.DataFrame) -> np.ndarray:
    """East and north (n, 2) of each detection."""
    scans = scans.sort_values("time")
    flight = [np.interp(detections["time"], scans["time"], scans[name]) for name in PLATFORM[:3]]
    distance, azimuth = detections[["range", "azimuth"]].to_numpy().T
    sight = direction(azimuth, np.arcsin(np.clip(-flight[2] / distance, -1, 1)))
    return (flight + distance * sight.T)[:2].T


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
        style: dict = {"color": PALETTE[n % len(PALETTE)], "label": "tracks, coloured in turn"}
        ax.plot(rows["east"], rows["north"], ".", ms=3, **style)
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
    truth = None if truth is None else checked(truth, "truth")
    draw_tracks(ax, checked(tracks, "tracks"), truth, points)
    ax.set_adjustable("datalim")
    return legend_below(figure)


def plot_systems(truth: pd.DataFrame, scans: pd.DataFrame, tables: dict) -> Figure:
    """Paper 1's Figures 8 to 10: a panel for each table of detections or of tracks."""
    figure, axes = panels(1, len(tables), size=(4.2, 4.8), sharex=True, sharey=True)
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        if "track" in table:
            draw_tracks(ax, table, truth)
            scores = score_tracks(truth, table, 500)
            count = "{tracks} tracks, {localisation_error:.0f} m off on average".format(**scores)
        else:
            draw_tracks(ax, None, truth, on_ground(table, scans))
            count = f"{len(table)} detections"
        ax.set_title(f"{name}\n{count}", color=COLOURS[name])
        ax.label_outer()
    (left, bottom), (right, top) = truth[["east", "north"]].agg(["min", "max"]).to_numpy()
    axes[0].set(xlim=(left - 400, right + 400), ylim=(bottom - 400, top + 400))
    return legend_below(figure)


def plot_scenarios(scenarios: dict[str, tuple[pd.DataFrame, np.ndarray]]) -> Figure:
    """Each scenario's truth, and the platform's states (t, 6)."""
    figure, axes = panels(1, len(scenarios), size=(4.6, 4.9), sharey=True)
    for ax, (name, (truth, platform)) in zip(axes, scenarios.items(), strict=True):
        draw_tracks(ax, None, truth)
        ax.plot(*platform[:, :2].T, ":", label="platform")
        ax.plot(*platform[-1, :2], "D", color=PALETTE[0])
        ax.set_title(name)
    return legend_below(figure)


def plot_stop(truth: pd.DataFrame, platform: np.ndarray, tracks: dict, blind: float) -> Figure:
    """One vehicle's speed, and its distance from each system's nearest track.

    Shaded are the times at which its speed toward the `platform` (t, 6) is below `blind`.
    """
    figure, (speed, error) = panels(2, 1, size=(8, 2.3), sharex=True)
    time, state = truth["time"], truth[STATE].to_numpy()
    along = np.abs(measure(state, platform * [1, 1, 1, 0, 0, 0])[:, 1])
    speed.plot(time, np.linalg.norm(state[:, 3:], axis=1), "k", label="over the ground")
    speed.plot(time, along, "k:", label="along the line of sight")
    for ax in (speed, error):
        band = {"color": "0.88", "transform": ax.get_xaxis_transform(), "label": "blind zone"}
        ax.fill_between(time, 0, 1, where=along < blind, **band)
    for name, table in tracks.items():
        both = truth.merge(table, on="time", suffixes=("", "_track"))
        apart = np.hypot(both["east"] - both["east_track"], both["north"] - both["north_track"])
        nearest = apart.groupby(both["time"]).min().reindex(time)
        error.plot(nearest.where(nearest < 200), color=COLOURS[name], label=name)
    speed.set_ylabel("true speed (m/s)")
    error.set(xlabel="time (s)", ylabel="nearest track (m)")
    return legend_below(figure)


def animate(
    path: Path,
    frames: Iterable[Frame],
    detections: pd.DataFrame,
    tracks: pd.DataFrame,
    truth: pd.DataFrame,
) -> None:
    """Write a GIF: each frame with its detections, beside the tracks so far."""
    figure, (left, right) = panels(1, 2, size=(4.6, 4))
    writer = PillowWriter(fps=3)
    with whole(path) as partial, writer.saving(figure, partial, dpi=80):
        for frame in frames:
            left.clear()
            right.clear()
            image = draw_map(left, frame)
            if len(figure.axes) == 2:
                figure.colorbar(image, label="power over noise (dB)")
            now = detections[detections["time"] == frame.time]
            left.plot(now["range_rate"], now["range"], **RING)
            left.set_title(f"{frame.time:.0f} s: map and detections")
            draw_tracks(right, tracks[tracks["time"] <= frame.time], truth)
            right.set(title="tracks; truth dashed", xlim=(-3200, 3200), ylim=(-3200, 3200))
            writer.grab_frame()
            figure.set_layout_engine("none")
