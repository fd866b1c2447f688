"""Radars drawn at random, so that a network does not learn one radar by heart."""

from dataclasses import replace
from typing import Any

import numpy as np

from rdmtrack.radar.frame import Frame
from rdmtrack.radar.geometry import wrap
from rdmtrack.simulate.physical import Radar, simulate_map
from rdmtrack.simulate.signals import Targets, complex_normal

CELLS_A_TARGET = 3000
MOST_SAMPLES = 2**21  # of one map


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _pick(rng: np.random.Generator, *options: Any) -> Any:
    return options[rng.integers(len(options))]


def random_radar(rng: np.random.Generator, largest: Radar) -> Radar:
    """Any radar whose maps are no larger than those of `largest`. Two in five are much like it."""
    like = replace(largest, rows=min(largest.rows, 512), spiky=bool(rng.random() < 0.5))
    if rng.random() < 0.4:
        columns = min(largest.columns, _pick(rng, 256, 512, 1024, 1024))
        return replace(like, columns=columns, clutter_db=rng.uniform(20, 30))
    many = [round(_log_uniform(rng, 4.5, 20.4)) for _ in range(2)]
    channels = _pick(rng, 1, 1, 2, 2, 2, 3, 4, *many)
    columns = round(_log_uniform(rng, 64, largest.columns))
    rows = min(round(_log_uniform(rng, 64, largest.rows)), MOST_SAMPLES // columns // channels)
    taylor, chebyshev = ("taylor", 4, rng.uniform(25, 45)), ("chebwin", rng.uniform(50, 90))
    rarer = _pick(rng, "blackman", ("kaiser", rng.uniform(2, 8)), ("tukey", rng.uniform(0.1, 0.8)))
    return replace(
        like,
        rows=max(rows, 64),
        columns=columns,
        channels=channels,
        taper=_pick(rng, "boxcar", "hann", "hamming", taylor, chebyshev, rarer),
        centred=bool(rng.random() < 0.5),
        filled=rng.uniform(0.5, 1) if rng.random() < 0.1 else 1.0,
        spacing=_pick(rng, 0.15, 0.15, 0.015, _log_uniform(rng, 0.015, 0.15)),
        squint=_pick(rng, 0.0, rng.uniform(-0.8, 0.8)),
        clutter_db=_pick(
            rng, -np.inf, rng.uniform(5, 45), rng.uniform(15, 35), rng.uniform(15, 35)
        ),
        ridge_width=_pick(rng, _log_uniform(rng, 0.02, 0.5), _log_uniform(rng, 0.5, 2.5)),
        ridge_centre=_pick(rng, 0.0, rng.uniform(-24, 24)),
        decorrelated=_pick(rng, 0.002, _log_uniform(rng, 1e-4, 1e-2), _log_uniform(rng, 1e-2, 1)),
        spiky=bool(rng.random() < 0.35),
        spike_cells=_pick(rng, 1, 2, 4, 8),
        spike_shape=_log_uniform(rng, 0.5, 4),
        drift_db=_pick(rng, 0.0, rng.uniform(-15, 15)),
        noise_correlation=_pick(rng, 0.0, 0.0, rng.uniform(0, 0.8)),
    )


def random_map(
    rng: np.random.Generator, largest: Radar, calibrated: bool = False, **targets: Any
) -> tuple[Frame, Targets, Radar]:
    """A map of a `random_radar`, flawed now and then as real ones are.

    Targets are equally dense and, summed over channels, equally strong on every radar. That makes
    one threshold on the log-odds of a target give about one false-alarm rate on all of them.
    """
    radar = random_radar(rng, largest)
    count = rng.poisson(radar.rows * radar.columns / CELLS_A_TARGET)
    snr_db = rng.uniform(17, 33, count) - 10 * np.log10(radar.channels)
    if rng.random() < 0.3:
        snr_db[:: max(count // 2, 20)] += rng.uniform(10, 45)
    if rng.random() < 0.3:  # more targets, all strong
        strong = rng.uniform(33, 46, count // 2) - 10 * np.log10(radar.channels)
        snr_db = rng.permutation(np.r_[snr_db, strong])
    usual = {"count": len(snr_db), "snr_db": snr_db, "spread": _pick(rng, 0.05, 0.1), "even": True}
    frame, truth = simulate_map(rng, radar, **usual | targets)
    if rng.random() < 0.1:  # a blanked block
        corner = rng.integers((radar.rows, radar.columns))
        size = rng.integers(1, (radar.rows // 3, radar.columns // 3))
        frame.rdm[*map(slice, corner, corner + size)] = 0
    if rng.random() < 0.2:  # no geometry, and perhaps channels that are not calibrated
        errors = _pick(rng, 0, 0.1, 0.4) * (not calibrated) * complex_normal(rng, radar.channels)
        assert frame.antenna is not None
        period, look = radar.wavelength / radar.spacing, frame.antenna.look
        gains = np.exp(0.3 * errors.real + 2j * errors.imag)
        frame = Frame(frame.rdm * gains, frame.range, frame.range_rate)
        truth = replace(truth, offset=wrap(2 * (look + truth.offset) / period, 2))  # as if nominal
    return frame, truth, radar
