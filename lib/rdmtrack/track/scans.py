"""The detection and scan tables, checked and dealt out one scan at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rdmtrack.radar.geometry import direction, wrap
from rdmtrack.radar.tables import EXTENT, PLATFORM, SAME_TIME, checked, measurements, refuse
from rdmtrack.track.plausible import check_plausible

LEAST_SPAN = np.array([1000.0, 20.0, 0.1, 0.1])  # assumed of a scan that states no extent
LEAST_SIGMA = np.array([1e-3, 1e-4, 1e-7, 1e-7])  # added, so that no covariance is singular
MAX_DETECTIONS = 20_000  # a scan


@dataclass(frozen=True)
class Scan:
    """One look of the radar. Measurements are range, range-rate, azimuth and perhaps elevation."""

    time: float
    platform: np.ndarray  # (6,)
    z: np.ndarray  # (n, m)
    covariance: np.ndarray  # (n, m, m)
    centre: np.ndarray  # (3,) of the range, range-rate and azimuth covered; NaN if unbounded
    span: np.ndarray  # (3,) likewise
    volume: float  # of measurement space, over which false alarms and new targets spread

    def covers(self, z: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The chance (...) that predicted measurements (..., m) lie in the beam and on the map."""
        if np.isnan(self.span).all():
            return np.ones(z.shape[:-1])
        off, sigma = z[..., :3] - self.centre, np.sqrt(variance[..., :3])
        off[..., 2] = wrap(off[..., 2])
        inside = ndtr((self.span / 2 - off) / sigma) - ndtr((-self.span / 2 - off) / sigma)
        return np.nanprod(inside, axis=-1)


def _check(detections: pd.DataFrame, scans: pd.DataFrame) -> np.ndarray:
    """Refuse what would give wrong tracks in silence. Returns each detection's scan (n,)."""
    times, when = scans["time"].to_numpy(float), detections["time"].to_numpy(float)
    refuse(scans, np.diff(times, prepend=-np.inf) <= SAME_TIME, "this scan's time is given twice")
    scan = np.searchsorted(times, when - SAME_TIME)
    late = np.append(times, np.inf)[scan] - when
    refuse(detections, late > SAME_TIME, "no scan has this detection's time")
    refuse(detections, np.bincount(scan)[scan] > MAX_DETECTIONS, "too many detections in one scan")
    place = detections[["time", "range", "range_rate", "azimuth"]]
    refuse(detections, place.duplicated(), "this detection is given twice")
    for name in detections.filter(regex="^sigma_(range|range_rate|azimuth|elevation)$"):
        refuse(detections, detections[name] <= 0, f"{name} must be positive")
    for table, names in ((detections, "^(azimuth|elevation)$"), (scans, "^(look_|beamwidth$)")):
        for name in table.filter(regex=names):
            degrees = table[name].abs() > 2 * np.pi + 1e-3
            refuse(table, degrees, f"{name} is beyond 2 pi: angles are in radians, not degrees")
    height = 0 if "elevation" in detections else np.abs(scans["platform_up"].to_numpy()[scan])
    refuse(detections, detections["range"] <= height, "range is too short to reach the ground")
    return scan


def _coverage(scans: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The centre and span (scans, 3) of what each scan covered."""
    given = scans.reindex(columns=[*EXTENT, "look_azimuth", "beamwidth"]).to_numpy(float)
    low, high = given[:, 0:4:2], given[:, 1:4:2]
    centre, span = np.c_[(low + high) / 2, given[:, 4]], np.c_[high - low, given[:, 5]]
    refuse(scans, (span <= 0).any(1), "the beamwidth and both extents must be positive")
    beam = scans.reindex(columns=["look_azimuth", "look_elevation"]).to_numpy(float)
    ground = -(direction(*np.nan_to_num(beam).T) * scans[PLATFORM[3:]].to_numpy(float)).sum(1)
    folded = ~np.isnan(beam).any(1) & (np.abs(ground - centre[:, 1]) > span[:, 1] / 2 + 5)
    refuse(scans, folded, "the ground's range-rate is off the map: unfold the frames' range_rate")
    return centre, span


def split_scans(detections: pd.DataFrame, scans: pd.DataFrame) -> Iterator[Scan]:
    """Each scan in time order. Where one states no extent, the widest seen so far stands in."""
    detections = checked(detections, "detections")
    if "elevation" in detections:
        detections = checked(detections, "detections", ["elevation", "sigma_elevation"])
    detections = detections.sort_values(["time", "range", "range_rate", "azimuth"])
    scans = checked(scans, "scans").sort_values("time", kind="stable")
    scan = _check(detections, scans)
    edges = np.searchsorted(scan, np.arange(len(scans) + 1))
    z, covariance = measurements(detections)
    sigma = np.sqrt(np.einsum("nii->ni", covariance))
    least = np.linalg.eigvalsh(covariance / sigma[:, :, None] / sigma[:, None])[:, 0]
    refuse(detections, least < -1e-9, "no covariance has these correlations")

    widest = LEAST_SPAN[: z.shape[1]]
    rows = scans[["time", *PLATFORM]].to_numpy(float)
    check_plausible(detections, z, sigma, rows[scan, 1:])
    covariance += np.diag(LEAST_SIGMA[: z.shape[1]] ** 2)
    for row, centre, span, a, b in zip(rows, *_coverage(scans), edges, edges[1:], strict=False):
        if b > a:
            apart = z[a:b] - z[a]
            apart[:, 2] = wrap(apart[:, 2])
            widest = np.maximum(widest, np.ptp(apart, axis=0))
        volume = np.where(np.isnan(span), widest[:3], span).prod() * widest[3:].prod()
        yield Scan(row[0], row[1:], z[a:b], covariance[a:b], centre, span, volume)
