"""Learned measurement errors: what the CVAE is told about a detection, and what it answers."""

import numpy as np
from scipy.special import chdtri

from rdmtrack.detect.cvae import TwinCvae
from rdmtrack.detect.measurement import Sightings
from rdmtrack.detect.stap import at_blocks

HELD = 0.97  # on tuning maps that holds 95% of real errors, whose tails are a little longer
ENDO_CNR = 2.0  # a detection is endo-clutter where clutter at least equals noise


def conditions(seen: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """The CVAE's inputs (n, features + 9), and which twin serves each detection (n,).

    The network's features are joined by nine scalars. Its input is power, which says little of
    the phases that an angle is measured from.
    """
    peaks, b, reach = seen.peaks, seen.bearings, seen.field.antenna.reach
    assert peaks.features is not None
    angle = b.offset / reach, b.pull / b.spread, np.log(b.spread / reach)
    cnr = at_blocks(seen.field.power / seen.field.floor, peaks.cells)
    scalars = np.column_stack([*angle, np.log(b.sinr), np.log(cnr), peaks.places - peaks.cells])
    sharpness = np.log(residual_units(seen)[:, :2] * np.sqrt(b.sinr)[:, None])
    x = np.c_[np.arcsinh(peaks.features), scalars, sharpness]
    return x.astype(np.float32), cnr > ENDO_CNR


def residual_units(seen: Sightings) -> np.ndarray:
    """The rough size (n, 3) of each residual. The CVAE works in these units."""
    cells = seen.peaks.sigmas
    if cells is None:
        cells = np.tile(np.sqrt(1 / seen.bearings.sinr + 0.03**2), (2, 1)).T
    return np.c_[cells, np.hypot(seen.bearings.spread, 2e-4 * seen.field.antenna.reach)]


def learned_errors(seen: Sightings, twins: TwinCvae) -> np.ndarray:
    """Covariances (n, 3, 3) in the map's units, from samples of equation 6.

    They are about the detector's estimate, not about the samples' mean: moving the estimate to that
    mean would draw it toward the beam's centre. A rare wild sample, such as an aliased angle, would
    inflate a variance. So the shape comes from clipped samples, and the size is set so that the
    95% ellipsoid holds `HELD` of them all.
    """
    r = twins.sample(*conditions(seen)).swapaxes(0, 1)  # (n, samples, 3)
    limit = 1.5 * np.quantile(np.abs(r), 0.95, axis=1, keepdims=True)
    shape = (clipped := r.clip(-limit, limit)).mT @ clipped
    distance = (r @ np.linalg.inv(shape) * r).sum(2)
    size = np.quantile(distance, HELD, axis=1, method="weibull") / chdtri(3, 0.05)
    units = residual_units(seen) * np.sqrt(size)[:, None]
    return shape * units[:, :, None] * units[:, None]
