"""Peaks as measurements: range, range-rate and azimuth, each with its covariance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rdmtrack.detect.azimuth import Bearings, estimate_bearings
from rdmtrack.detect.peaks import Detector, Peaks
from rdmtrack.detect.stap import Stap
from rdmtrack.radar.frame import Frame
from rdmtrack.radar.geometry import cone_azimuth, direction
from rdmtrack.radar.tables import detection_table

BASELINE_SNR_DB = 12.0  # equation 14's one number: a faint target's. Notebook 05 tunes its own


@dataclass(frozen=True)
class Sightings:
    """Detections in the map's own units: rows, columns and direction cosines."""

    field: Stap
    peaks: Peaks
    bearings: Bearings

    @property
    def estimates(self) -> np.ndarray:
        """Row, column and offset from the beam's centre (n, 3)."""
        return np.c_[self.peaks.places, self.bearings.offset]


def sight(detector: Detector, field: Stap, threshold: float) -> Sightings:
    """A detector's peaks above `threshold`, each with its angle."""
    peaks = detector(field, threshold)
    snapshots = peaks.snapshots or field.at(peaks.cells)
    return Sightings(field, peaks, estimate_bearings(field.antenna, *snapshots))


def radar_covariance(snr: np.ndarray | float, beamwidth: float) -> np.ndarray:
    """Equation 14 (..., 3, 3) in the map's units: c / 2B and lambda / 2NT are one cell each."""
    return np.multiply.outer(3 / (4 * np.asarray(snr)), np.diag([1, 1, beamwidth**2]))


def constant_errors(seen: Sightings, snr_db: float = BASELINE_SNR_DB) -> np.ndarray:
    """The baseline's covariances (n, 3, 3): equation 14 at one SNR for every detection."""
    snr = np.full(len(seen.peaks.scores), 10 ** (snr_db / 10))
    return radar_covariance(snr, seen.field.antenna.width)


def _azimuths(frame: Frame, distance: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, ...]:
    """Azimuths (n,) on the ground and their slopes in direction cosine; NaN without geometry."""
    antenna, axis = frame.antenna, frame.axis
    if antenna is None or axis is None or frame.look_azimuth is None:
        return distance * np.nan, distance * np.nan
    elevation = frame.elevation(distance)
    azimuth = cone_azimuth(antenna.look + offset, elevation, axis, frame.look_azimuth)
    slope = np.cos(elevation) * (direction(azimuth + np.pi / 2, 0.0) @ axis)
    least = np.sqrt(antenna.reach) / 2  # along the array the slope vanishes, but errors are finite
    return azimuth, 1 / np.copysign(np.maximum(np.abs(slope), least), slope)


def to_table(seen: Sightings, covariance: np.ndarray) -> pd.DataFrame:
    """The rows of detections.csv, from covariances (n, 3, 3) in the map's units."""
    frame = seen.field.frame
    distance, rate = frame.coordinates(seen.peaks.places).T
    azimuth, slope = _azimuths(frame, distance, seen.bearings.offset)
    units = np.c_[np.tile(frame.cell, (len(slope), 1)), slope]
    covariance = covariance * units[:, :, None] * units[:, None]
    table = detection_table(frame.time, np.c_[distance, rate, azimuth], covariance)
    return table.assign(score=seen.peaks.scores.astype(float))
