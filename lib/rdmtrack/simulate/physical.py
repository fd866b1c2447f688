"""A side-looking airborne radar over ground clutter. Its defaults are the benchmark's."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import fft, ndimage

from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.geometry import direction, measure, wrap
from rdmtrack.radar.kernels import THREADS
from rdmtrack.radar.taper import Tapers, make_taper
from rdmtrack.simulate.motion import AIRSPEED, ALTITUDE
from rdmtrack.simulate.signals import Targets, complex_normal, echoes, random_targets, tapered

TERRAIN_DB, TERRAIN_CELLS = 3.0, 60.0  # log-normal reflectivity along range, and its smoothing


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
    # How other radars differ from the benchmark's:
    centred: bool = False  # the FFTs' phase origin is the middle sample, not the first
    filled: float = 1.0  # share of each FFT that holds samples; the rest is zero padding
    squint: float = 0.0  # rad from broadside
    ridge_width: float = 1.0  # over the benchmark's, as a slower or faster platform would make it
    ridge_centre: float = 0.0  # m/s from the map's middle
    decorrelated: float = 0.002  # share of the clutter's power that is independent between channels
    spike_cells: int = 4  # side of a block of spiky clutter
    spike_shape: float = 1.0  # of its Gamma distribution
    drift_db: float = 0.0  # rise of the noise floor from the first row to the last
    noise_correlation: float = 0.0  # between any two channels

    @property
    def rates(self) -> np.ndarray:
        """Each column's range-rate (columns,) about the clutter's centre."""
        return (np.arange(self.columns) - self.columns // 2) * self.rate_span / self.columns

    @property
    def clutter_offsets(self) -> np.ndarray:
        """Where each column's clutter (columns,) lies: ground at v is at u = -v / airspeed."""
        return -wrap(self.rates - self.ridge_centre, self.rate_span) / (AIRSPEED * self.ridge_width)

    @property
    def noise(self) -> np.ndarray:
        """Each row's noise power (rows,)."""
        return 10 ** (self.drift_db / 10 * np.linspace(-0.5, 0.5, self.rows, dtype=np.float32))

    @property
    def tapers(self) -> Tapers:
        """Along range and along Doppler."""
        shape = partial(make_taper, self.taper, centred=self.centred, filled=self.filled)
        return shape(self.rows), shape(self.columns)

    @property
    def endo(self) -> np.ndarray:
        """The columns (columns,) whose clutter comes from within a beamwidth of the centre."""
        return np.abs(self.clutter_offsets) <= self.beamwidth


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
    beam = Antenna(np.zeros(1), 0.0, radar.beamwidth).gain(radar.clutter_offsets) ** 2
    power = np.outer(10 ** ((radar.clutter_db + terrain_db) / 10), beam)
    if radar.spiky:
        rows, columns = (np.arange(n) // radar.spike_cells for n in power.shape)
        shape, blocks = radar.spike_shape, (rows[-1] + 1, columns[-1] + 1)
        power *= rng.gamma(shape, 1 / shape, blocks)[np.ix_(rows, columns)]
    return power.astype(np.float32)


def true_covariance(
    power: np.ndarray, radar: Radar, antenna: Antenna, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Clutter and noise (..., m, m) before the taper, at whole cells, from the `clutter_power`."""
    s, eye = antenna.steering(radar.clutter_offsets[columns]), np.eye(radar.channels)
    clutter = s[..., None] * s[..., None, :].conj() + radar.decorrelated * eye
    noise = np.multiply.outer(radar.noise[rows], eye + radar.noise_correlation * (1 - eye))
    return power[rows, columns, None, None] * clutter + noise


def illuminate(
    rng: np.random.Generator,
    radar: Radar,
    frame: Frame,
    targets: Targets,
    power: np.ndarray | None = None,
) -> Frame:
    """Fill an `empty_frame` with equation 7: targets + clutter + noise, all through one taper."""
    antenna = frame.antenna
    assert antenna is not None
    power = clutter_power(rng, radar) if power is None else power
    noise = radar.noise
    own = (1 - radar.noise_correlation) * noise[:, None] + radar.decorrelated * power
    cells = complex_normal(rng, radar.channels, *power.shape)
    cells *= np.sqrt(own)
    clutter = np.sqrt(power) * complex_normal(rng, *power.shape)
    phases = antenna.steering(radar.clutter_offsets).T.astype(np.complex64)
    for channel, phase in zip(cells, phases, strict=True):
        channel += phase * clutter
    if radar.noise_correlation:
        cells += np.sqrt(radar.noise_correlation * noise)[:, None] * complex_normal(rng, *own.shape)
    tapers = radar.tapers
    background = tapered(fft.ifft2(cells, norm="ortho", overwrite_x=True, workers=THREADS), tapers)
    background += echoes(targets, antenna, tapers)
    frame.rdm = np.moveaxis(background, 0, -1)
    return frame


def simulate_map(
    seed: int | np.random.Generator,
    radar: Radar | None = None,
    power: np.ndarray | None = None,
    **targets: Any,
) -> tuple[Frame, Targets]:
    """One benchmark map, 10 km out, and its truth.

    `power` fixes the `clutter_power`. Other keywords go to `random_targets`.
    """
    rng, radar = np.random.default_rng(seed), radar or Radar()
    platform = np.array([0, 0, ALTITUDE, AIRSPEED, 0, 0])
    aim = platform[:3] + 10_000 * direction(radar.squint, np.arcsin(-ALTITUDE / 10_000))
    truth = random_targets(rng, radar.rows, radar.endo, **targets)
    power = clutter_power(rng, radar) if power is None else power
    frame = illuminate(rng, radar, empty_frame(radar, platform, aim), truth, power)
    antenna = frame.antenna
    assert antenna is not None
    echo = (truth.amplitude * antenna.gain(truth.offset))[:, None] * antenna.steering(truth.offset)
    r = true_covariance(power, radar, antenna, *(truth.cells.round().astype(int) % power.shape).T)
    sinr = (echo.conj() * np.linalg.solve(r, echo[..., None])[..., 0]).sum(1).real
    return frame, replace(truth, sinr=sinr)
