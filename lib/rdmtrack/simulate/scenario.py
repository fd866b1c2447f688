"""Paper 1's two tracking scenarios: ground vehicles under a swept beam, as frames and truth."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rdmtrack.radar.frame import Frame
from rdmtrack.radar.frame_files import save_frame
from rdmtrack.radar.geometry import direction, measure
from rdmtrack.radar.kernels import THREADS, one_blas_thread
from rdmtrack.radar.progress import progress
from rdmtrack.simulate.motion import SCENE_RADIUS, orbit, straight_flight, truth_table, vehicle
from rdmtrack.simulate.physical import Radar, empty_frame, illuminate
from rdmtrack.simulate.signals import Targets, complex_normal

SCENARIOS = ("constant-velocity", "move-stop-move")
DWELL = 0.32  # s
SWEEP = np.linspace(-0.25, 0.25, 6)  # rad about the scene's centre
SNR_DB = 26.0
LONGEST = 600.0  # s; past it, few straight paths stay in the scene


@dataclass(frozen=True)
class Scenario:
    """Where everything is at each dwell. Frames are drawn on demand, each from its own seed."""

    times: np.ndarray  # (t,)
    platform: np.ndarray  # (t, 6)
    vehicles: np.ndarray  # (t, k, 6)
    radar: Radar
    seed: int

    @property
    def truth(self) -> pd.DataFrame:
        """The rows of truth.csv."""
        return truth_table(self.times, self.vehicles)

    def dwell(self, index: int) -> tuple[Frame, Targets]:
        """One frame, and the vehicles as its map holds them."""
        rng, radar = np.random.default_rng([self.seed, index]), self.radar
        platform, states = self.platform[index], self.vehicles[index]
        ground = np.linalg.norm(platform[:2])
        azimuth = np.arctan2(*-platform[:2]) + SWEEP[index % len(SWEEP)]
        aim = platform[:3] * [1, 1, 0] + ground * direction(azimuth, 0.0)
        frame = empty_frame(radar, platform, aim, self.times[index])
        assert frame.antenna is not None
        z = measure(states, platform)  # equations 9 to 12
        cells = (z[:, :2] - frame.coordinates(np.zeros(2))) / frame.cell
        offset = direction(z[:, 2], z[:, 3]) @ frame.axis - frame.antenna.look
        amplitude = 10 ** (SNR_DB / 20) * complex_normal(rng, len(z))
        endo = radar.endo[cells[:, 1].round().astype(int) % radar.columns]
        targets = Targets(cells, offset, amplitude, endo)
        return illuminate(rng, radar, frame, targets), targets

    def frames(self) -> Iterator[Frame]:
        """Every frame, in order."""
        return (self.dwell(index)[0] for index in range(len(self.times)))

    def save_frames(self, folder: str | Path) -> None:
        """Write every frame. One is too small to keep two cores busy, so several go at once."""

        if any(Path(folder).glob("frame_*.npz")) or Path(folder, "truth.csv").exists():
            raise ValueError(f"{folder} already holds frames or truth.csv; choose an empty folder")

        def save(index: int) -> None:
            save_frame(self.dwell(index)[0], Path(folder, f"frame_{index:04d}.npz"))

        with one_blas_thread(), ThreadPoolExecutor(min(THREADS, 4)) as pool:
            list(progress(pool.map(save, range(len(self.times))), "frames", len(self.times)))


def simulate_scenario(
    name: str,
    seed: int | np.random.Generator = 0,
    duration: float = 120.0,
    rows: int = 512,
    columns: int = 256,
    vehicles: int = 8,
) -> Scenario:
    """Constant velocity under a straight flight, or move-stop-move under an orbit.

    The radar is the benchmark's, with range cells that make `rows` cover the whole scene.
    """
    if name not in SCENARIOS:
        raise ValueError(f"no scenario named {name!r}; choose {' or '.join(SCENARIOS)}")
    if not DWELL <= duration <= LONGEST:
        raise ValueError(f"duration must be {DWELL} to {LONGEST:g} seconds")
    if not (32 <= rows <= 8192 and 32 <= columns <= 2048):
        raise ValueError("a map needs 32 to 8192 rows and 32 to 2048 columns")
    radar = Radar(rows, columns, range_cell=2.048 * SCENE_RADIUS / rows)
    rng, stops = np.random.default_rng(seed), name == "move-stop-move"
    times = (np.arange(round(duration / DWELL)) * DWELL).round(6)
    platform = orbit(times) if stops else straight_flight(times)
    paths = np.stack([vehicle(rng, times, stops) for _ in range(vehicles)], axis=1)
    return Scenario(times, platform, paths, radar, int(rng.integers(2**63)))
