"""A side-looking airborne radar over ground clutter. Its defaults are the benchmark's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft, ndimage

from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.geometry import direction, measure
from rdmtrack.radar.taper import make_taper
from rdmtrack.simulate.signals import Targets, complex_normal, echoes, random_targets, tapered

ALTITUDE, AIRSPEED = 3000.0, 100.0
TERRAIN_DB, TERRAIN_CELLS = 3.0, 60.0  # log-normal reflectivity along range, and its smoothing
DECORRELATED = 0.002  # share of the clutter's power that is independent between channels
SPIKE_CELLS = 4


@dataclass(frozen=True)
class Radar:
    """What the simulator needs to know. Targets do not migrate across cells during a dwell."""

    rows: int = 2048
    columns: int = 1024
    channels: int = 2
    taper: Any = "hamming"  # any window of scipy.signal.get_window
    spiky: bool = False
    clutter_db: float = 25.0  # over noise, at the beam's centre
    range_cell: float = 2.0  # m
    rate_span: float = 48.0  # m/s, about the clutter's centre
    wavelength: float = 0.03  # m
    spacing: float = 0.15  # m between channels
    beamwidth: float = 0.1  # one-way 3 dB

    @property
    def rates(self) -> np.ndarray:
        """Each column's range-rate (columns,) about the clutter's centre."""
        return (np.arange(self.columns) - self.columns // 2) * self.rate_span / self.columns

    @property
    def endo(self) -> np.ndarray:
        """The columns (columns,) whose clutter comes from within a beamwidth of the centre."""
        return np.abs(self.rates) <= AIRSPEED * self.beamwidth


def empty_frame(radar: Radar, platform: np.ndarray, aim: np.ndarray, time: float = 0.0) -> Frame:
    """A frame of zeros from a `platform` state (6,), centred on the ground point `aim` (3,)."""
    distance, rate, azimuth, elevation = measure(np.pad(aim, (0, 3)), platform)
    return Frame(
        rdm=np.zeros((radar.rows, radar.columns, radar.channels), np.complex64),
        range=distance + (np.arange(radar.rows) - radar.rows // 2) * radar.range_cell,
        range_rate=rate + radar.rates,
        time=time,
        platform_position=platform[:3],
        platform_velocity=platform[3:],
        look_azimuth=azimuth,
        look_elevation=elevation,
        beamwidth=radar.beamwidth,
        wavelength=radar.wavelength,
        channel_positions=np.arange(radar.channels) * radar.spacing,
    )


def clutter_power(rng: np.random.Generator, radar: Radar) -> np.ndarray:
    """Mean clutter power (rows, columns) a channel, over unit noise."""
    margin = int(4 * TERRAIN_CELLS)
    rough = rng.standard_normal(radar.rows + 2 * margin)
    smooth = ndimage.gaussian_filter1d(rough, TERRAIN_CELLS)[margin:-margin]
    terrain_db = TERRAIN_DB * smooth * np.sqrt(2 * np.sqrt(np.pi) * TERRAIN_CELLS)
    beam = Antenna(np.zeros(1), 0.0, radar.beamwidth).gain(-radar.rates / AIRSPEED) ** 2
    power = np.outer(10 ** ((radar.clutter_db + terrain_db) / 10), beam)
    if radar.spiky:
        rows, columns = (np.arange(n) // SPIKE_CELLS for n in power.shape)
        power *= rng.exponential(size=(rows[-1] + 1, columns[-1] + 1))[np.ix_(rows, columns)]
    return power.astype(np.float32)


def clutter_covariance(power: np.ndarray, radar: Radar, antenna: Antenna) -> np.ndarray:
    """The true covariance (rows, columns, m, m) of clutter of this `power`, before the taper."""
    s = antenna.steering(-radar.rates / AIRSPEED)
    shape = s[:, :, None] * s[:, None].conj() + DECORRELATED * np.eye(radar.channels)
    return power[..., None, None] * shape


def illuminate(
    rng: np.random.Generator, radar: Radar, frame: Frame, targets: Targets, power: np.ndarray | None = None
) -> Frame:
    """Fill an `empty_frame` with equation 7: targets + clutter + noise, all through one taper."""
    antenna = frame.antenna
    assert antenna is not None
    power = clutter_power(rng, radar) if power is None else power
    # Still ground at range-rate v lies at direction cosine -v / airspeed.
    phases = antenna.steering(-radar.rates / AIRSPEED).T.astype(np.complex64)[:, None]
    cells = phases * (np.sqrt(power) * complex_normal(rng, *power.shape))
    cells += np.sqrt(1 + DECORRELATED * power) * complex_normal(rng, radar.channels, *power.shape)
    tapers = make_taper(radar.taper, radar.rows), make_taper(radar.taper, radar.columns)
    background = tapered(fft.ifft2(cells, norm="ortho", overwrite_x=True), tapers)
    frame.rdm = np.moveaxis(background + echoes(targets, antenna, tapers), 0, -1)
    return frame


def simulate_map(
    seed: int | np.random.Generator, radar: Radar | None = None, power: np.ndarray | None = None, **targets: Any
) -> tuple[Frame, Targets]:
    """One benchmark map, 10 km out and broadside, and its truth.

    `power` fixes the `clutter_power`. Other keywords go to `random_targets`.
    """
    rng, radar = np.random.default_rng(seed), radar or Radar()
    platform = np.array([0, 0, ALTITUDE, AIRSPEED, 0, 0])
    aim = platform[:3] + 10_000 * direction(0.0, np.arcsin(-ALTITUDE / 10_000))
    truth = random_targets(rng, radar.rows, radar.endo, **targets)
    return illuminate(rng, radar, empty_frame(radar, platform, aim), truth, power), truth
