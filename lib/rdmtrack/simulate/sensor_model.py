"""Paper 1's sensor model (section V-A): fit it to one map, then draw as many as needed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.special import gammainccinv

from rdmtrack.radar.antenna import Antenna
from rdmtrack.radar.covariance import (
    BLOCK,
    TRAINING_BLOCKS,
    TRAINING_COLUMNS,
    whiten,
    window_covariance,
)
from rdmtrack.radar.files import write_npz
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.frame_files import as_frame, read_npz
from rdmtrack.radar.taper import Taper, Tapers, measure_tapers
from rdmtrack.simulate.signals import Targets, complex_normal, echoes, random_targets, tapered

FORMAT = 1


@dataclass(frozen=True)
class SensorModel:
    """Gaussian noise and clutter with the statistics of one frame, in that frame's units."""

    frame: Frame  # lends its axes and geometry to every draw
    noise: np.ndarray  # (m,) power of each channel
    endo: np.ndarray  # (columns,) the clutter ridge
    clutter: np.ndarray  # (blocks of rows, endo columns, m, m) covariance
    tapers: Tapers

    def draw(self, seed: int | np.random.Generator, **targets: Any) -> tuple[Frame, Targets]:
        """A new map by equation 7, and its truth. Keywords go to `random_targets`."""
        rng = np.random.default_rng(seed)
        rows, columns, m = self.frame.rdm.shape
        truth = random_targets(rng, rows, self.endo, **targets)
        # Taper first and colour after, so that each cell has exactly the fitted covariance.
        white = tapered(complex_normal(rng, m, rows, columns), self.tapers)
        signal = echoes(truth, self.frame.antenna or Antenna.nominal(m), self.tapers)
        root = _eigen_map(self.clutter + np.diag(self.noise), np.sqrt)
        ridge = np.pad(white[..., self.endo], ((0, 0), (0, -rows % BLOCK), (0, 0)))
        ridge = ridge.reshape(m, len(root), BLOCK, -1).transpose(1, 3, 0, 2)
        ridge = (root @ ridge).transpose(2, 0, 3, 1).reshape(m, len(root) * BLOCK, -1)
        level = np.sqrt(self.noise).astype(np.float32)[:, None, None]
        background = level * white
        background[..., self.endo] = ridge[:, :rows]
        return replace(self.frame, rdm=np.moveaxis(background + level * signal, 0, -1)), truth

    def save(self, path: str | Path) -> None:
        """Write as `.npz`: the statistics and the geometry, not the map that they came from."""
        known = {k: v for k, v in vars(self.frame).items() if v is not None and k != "rdm"}
        known |= {"noise": self.noise, "endo": self.endo, "clutter": self.clutter}
        known |= {f"taper_{axis}": taper.weights for axis, taper in enumerate(self.tapers)}
        write_npz(path, sensor_model=FORMAT, middles=[t.middle for t in self.tapers], **known)


def load_sensor_model(path: str | Path) -> SensorModel:
    """Read what `SensorModel.save` wrote."""
    try:
        stored = read_npz(Path(path))
        if stored.pop("sensor_model", None) != FORMAT:
            raise ValueError(f"it is not one that SensorModel.save wrote, in format {FORMAT}")
        noise, endo, clutter, middles = map(stored.pop, ("noise", "endo", "clutter", "middles"))
        first, second = (Taper(stored.pop(f"taper_{axis}"), middles[axis]) for axis in (0, 1))
        blank = np.broadcast_to(np.complex64(0), (len(first.weights), len(endo), len(noise)))
        return SensorModel(Frame(blank, **stored), noise, endo, clutter, (first, second))
    except Exception as error:  # a damaged archive fails in many ways
        raise ValueError(f"{path}: not readable as a sensor model: {error}") from error


def _eigen_map(matrices: np.ndarray, function: Any) -> np.ndarray:
    """Apply `function` to the eigenvalues of Hermitian matrices, negative ones taken as zero."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * function(values.clip(0))[..., None, :]) @ vectors.conj().mT


def find_ridge(power: np.ndarray) -> np.ndarray:
    """The run of columns (columns,) around the strongest that stands clear of the noise floor.

    `power` is (rows, columns). Medians over range ignore targets. Clear means by 1 dB, or by
    six standard errors of such a median where the map has few rows.
    """
    profile = np.median(power, axis=0)
    floor = np.quantile(profile[profile > 0], 0.25)
    peak = profile.argmax()
    raised = np.roll(profile > floor * max(1.26, 1 + 6 * 2 / np.sqrt(len(power))), -peak)
    run = np.minimum.accumulate(raised) | np.minimum.accumulate(raised[::-1])[::-1]
    return np.roll(run, peak)


def find_movers(planes: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """The cells (rows, columns) around each one that the clutter nearby cannot explain.

    Left in, a mover would become a stripe of clutter along range. The ridge's crest is spared,
    since what is bright there is the ground.
    """
    m, rows, columns = planes.shape
    lower, count = window_covariance(
        planes, filled, TRAINING_BLOCKS, min(columns, TRAINING_COLUMNS)
    )
    whitener = whiten(lower, 1e-5 * np.einsum("biic->bc", lower.real) + 1e-20)
    blocks = zip(whitener, np.split(planes, range(BLOCK, rows, BLOCK), axis=1), strict=True)
    white = (np.einsum("abc,brc->arc", w, x) for w, x in blocks)
    energy = np.concatenate([(np.abs(z) ** 2).sum(0) for z in white])  # x^H R^-1 x
    spare = count.repeat(BLOCK, axis=0)[:rows] / 4 - m  # a taper leaves 1 sample to 4 cells
    bright = energy * spare > gammainccinv(m, 1e-10) * (spare + m)
    crest = np.median(np.abs(planes[0]), axis=0).argmax()
    bright[:, (crest + np.arange(-2, 3)) % columns] = False
    return ndimage.maximum_filter(bright, 5, mode="wrap")


def fit_sensor_model(frame: Frame | str | Path, window_blocks: int = 17) -> SensorModel:
    """Fit noise to the exo-clutter cells, and clutter to a window moving along range.

    The window is `window_blocks` blocks of 8 rows long and a 64th of the ridge wide. Its
    covariance holds noise too, which is taken out so that equation 7 does not count it twice.
    Movers in the frame are left out.
    """
    frame = as_frame(frame)
    planes, live = frame.planes()
    power = np.abs(frame.rdm).astype(float) ** 2
    units = power.sum() / np.sum(np.abs(planes) ** 2, dtype=float)
    power = power[power.any(axis=(1, 2))]
    endo = find_ridge(power.mean(-1))
    exo = power[:, ~endo]
    noise = np.median(exo[exo.any(-1)], axis=0) / np.log(2)  # an exponential's median to its mean
    window = np.ones(window_blocks), endo.sum() // 64 | 1
    filled = np.asarray(planes.any(0))
    lower, _ = window_covariance(planes, filled & ~find_movers(planes, filled), *window)
    total = np.zeros((len(lower), endo.sum(), len(live), len(live)), complex)
    total[..., np.flatnonzero(live)[:, None], live] = np.moveaxis(lower[..., endo], -1, 1)
    clutter = _eigen_map(units * total - np.diag(noise), np.positive)
    return SensorModel(frame, noise, endo, clutter, measure_tapers(planes))
