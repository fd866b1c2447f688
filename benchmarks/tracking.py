"""The tracker beside Stone Soup, on scenes with hard association, and under load. About 10 minutes.

Times are CPU time on one core. Needs the extra named benchmarks.
"""

import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from stone_soup import Options, stone_soup
from table_scenes import SCENES, TableScene
from threadpoolctl import threadpool_limits

from rdmtrack import score_tracks
from rdmtrack.evaluate.intervals import half_width
from rdmtrack.evaluate.tracks import nees
from rdmtrack.simulate.motion import orbit
from rdmtrack.study.maps import stream
from rdmtrack.track.mht import MODELS, Mht, Settings
from rdmtrack.track.scans import split_scans
from rdmtrack.track.sensor import Sensor
from rdmtrack.track.tracks import track

RESULTS = Path(__file__).parent / "results"
SEEDS = 10
SHOWN = ["gospa", "target_completeness", "track_completeness", "target_purity", "track_purity"]
PEERS = {
    "steady": {"Stone Soup GNN": Options(q=1e-4, coast=60, confirm=2)},
    "stops": {"Stone Soup GNN": Options(coast=10)},
    "dense": {"Stone Soup GNN": Options(coast=4, confirm=4, gate=3.7)},
    "crowd": {
        "Stone Soup GNN": Options(q=1e-4, coast=60),
        "Stone Soup MHT": Options(q=1e-4, coast=60, mht=True),
    },
}


def told(scene: TableScene) -> Settings:
    """The defaults, and the three sensor options."""
    sensor = Sensor(scene.detection_probability, scene.false_per_scan, scene.blind_speed)
    return Settings(MODELS["full"], sensor)


def ours(tables: tuple, settings: Settings, smooth: bool = False) -> tuple[pd.DataFrame, float]:
    """Tracks, and the CPU seconds of the whole call, checks included."""
    start = time.process_time()
    return track(*tables[:2], settings, smooth), time.process_time() - start


def row(tables: tuple, tracks: pd.DataFrame, seconds: float) -> dict[str, float]:
    """Scores at a gate of 100 m; NEES at 500 m, so that large errors count."""
    scores = score_tracks(tables[2], tracks)
    found = {name: scores[name] for name in SHOWN} | {"ms a scan": 1000 * seconds / len(tables[1])}
    return found | (
        {"NEES/4": nees(tables[2], tracks, 500).mean() / 4} if "v_east" in tracks else {}
    )


def scene_rows(name: str, seed: int) -> dict[tuple[str, str, int], dict[str, float]]:
    """Every contender on one seed of one scene."""
    tables, settings = SCENES[name].draw(stream("test", name, seed)), told(SCENES[name])
    runs = {"rdmtrack": ours(tables, settings)}
    if name in PEERS:
        runs["rdmtrack, told nothing"] = ours(tables, Settings(MODELS["full"]))
        runs["rdmtrack, smoothed"] = ours(tables, settings, smooth=True)
        runs |= {peer: stone_soup(*tables[:2], options) for peer, options in PEERS[name].items()}
    else:
        runs["rdmtrack, one hypothesis"] = ours(tables, replace(settings, leaves=1))
    return {(name, who, seed): row(tables, *result) for who, result in runs.items()}


def summary(names: list[str]) -> pd.DataFrame:
    """Means over seeds, with half the 95% interval of GOSPA."""
    rows = {
        k: v for name in names for seed in range(SEEDS) for k, v in scene_rows(name, seed).items()
    }
    groups = (
        pd.DataFrame(rows)
        .T.rename_axis(["scene", "tracker", "seed"])
        .groupby(level=[0, 1], sort=False)
    )
    table = groups.mean()
    table.insert(1, "gospa ±", groups["gospa"].agg(half_width))
    return table


def circling(rng: np.random.Generator, times: np.ndarray, count: int) -> np.ndarray:
    """Vehicles that stay in the scene for ever, on wide circles."""
    states = [orbit(1.2 * times + lag) for lag in rng.uniform(0, 700, count)]
    return np.stack(states, axis=1) * [0.12, 0.12, 0, 0.144, 0.144, 0] + rng.normal(
        0, 400, (count, 6)
    ) * [1, 1, 0, 0, 0, 0]


def under_load(scene: TableScene, watch_memory: bool) -> dict[str, float]:
    """Time a scan, or the memory held a tenth of the way through and at the end."""
    looks = list(split_scans(*scene.draw(stream("test", "load"))[:2]))
    tracker, times, held = Mht(told(scene)), np.zeros(len(looks)), {}
    if watch_memory:
        tracemalloc.start()
    for index, scan in enumerate(looks):
        start = time.process_time()
        tracker.step(scan)
        times[index] = 1000 * (time.process_time() - start)
        if watch_memory and index + 1 in (len(looks) // 10, len(looks)):
            held[f"MB held at scan {index + 1}"] = tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    return held or {"ms a scan": times.mean(), "slowest scan, ms": times.max()}


def loads() -> pd.DataFrame:
    """A large scene, a pile-up, and a long run."""
    cases = {
        "1,000 targets, 500 false alarms": (
            TableScene(vehicles=1000, false_per_scan=500, scans=20),
            False,
        ),
        "pile-up of 50": (
            replace(SCENES["crossing"], vehicles=50, scans=60),
            False,
        ),
        "10,000 scans": (TableScene(circling, scans=10_000), True),
    }
    return pd.DataFrame({name: under_load(*case) for name, case in cases.items()}).T.rename_axis(
        "case"
    )


def main(parts: str = "peer,hard,load") -> None:
    """Print and save each table."""
    hard = [name for name in SCENES if name not in PEERS]
    work = {"peer": lambda: summary([*PEERS]), "hard": lambda: summary(hard), "load": loads}
    with threadpool_limits(1):
        for part in parts.split(","):
            table = work[part]().round(3)
            print(table.to_string())
            table.to_csv(RESULTS / f"tracking_{part}.csv")


if __name__ == "__main__":
    typer.run(main)
