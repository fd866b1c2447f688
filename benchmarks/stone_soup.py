"""The peer: Stone Soup's nearest-neighbour tracker (GNN) and its MHT (multi-frame assignment).

Stone Soup 1.9.1 has no model of a target on the ground, no initiator for it, and no birth or death
in its MHT, so those are supplied here. Needs the extra named benchmarks.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2
from stonesoup.base import Property
from stonesoup.dataassociator.mfa import MFADataAssociator
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.deleter.time import UpdateTimeStepsDeleter
from stonesoup.gater.base import Gater
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.hypothesiser.mfa import MFAHypothesiser
from stonesoup.hypothesiser.probability import PDAHypothesiser
from stonesoup.initiator.base import Initiator
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.nonlinear import NonLinearGaussianMeasurement
from stonesoup.models.transition.linear import (
    CombinedLinearGaussianTransitionModel,
    ConstantVelocity,
)
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.tracker.simple import MultiTargetTracker
from stonesoup.types.angle import Bearing
from stonesoup.types.array import StateVector
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.mixture import GaussianMixture
from stonesoup.types.numeric import Probability
from stonesoup.types.state import GaussianState, TaggedWeightedGaussianState
from stonesoup.types.track import Track
from stonesoup.types.update import GaussianMixtureUpdate, GaussianStateUpdate
from stonesoup.updater.kalman import ExtendedKalmanUpdater

from rdmtrack.radar.tables import PLATFORM
from rdmtrack.track.kalman import update

EPOCH = datetime(2020, 1, 1)
VOLUME = np.pi * 3000.0**2 / 12370.0 * 50.0  # of the scene, in rad x m x m/s


@dataclass(frozen=True)
class Options:
    """Tuned for each scene."""

    q: float = 2.0  # m^2/s^3
    coast: int = 25  # missed scans that delete a track
    confirm: int = 3  # detections
    gate: float = 4.5
    mht: bool = False
    false_per_scan: float = 50.0  # the last two serve only the MHT
    detection_probability: float = 0.85


class GroundRadar(NonLinearGaussianMeasurement):
    """East, its rate, north and its rate, to bearing from east, range and range-rate.

    It is written in scalars, which is the fastest way for one state at a time.
    """

    platform: tuple = Property()
    ndim_meas = 3

    def _relative(self, state: Any) -> tuple[float, ...]:
        e, ve, n, vn = np.asarray(state.state_vector, float).ravel()
        pe, pn, pu, we, wn, wu = self.platform
        e, n, ve, vn = e - pe, n - pn, ve - we, vn - wn
        r = (e * e + n * n + pu * pu) ** 0.5
        return e, n, ve, vn, r, (e * ve + n * vn + pu * wu) / r

    def function(self, state: Any, noise: bool = False, **kwargs: Any) -> StateVector:
        e, n, _, _, r, rate = self._relative(state)
        return StateVector([Bearing(np.arctan2(n, e)), r, rate])

    def jacobian(self, state: Any, **kwargs: Any) -> np.ndarray:
        e, n, ve, vn, r, rate = self._relative(state)
        across = [(ve - rate * e / r) / r, e / r, (vn - rate * n / r) / r, n / r]
        return np.array([np.array([-n, 0, e, 0]) / (e * e + n * n), [e / r, 0, n / r, 0], across])


class GroundInitiator(Initiator):
    """One track a detection: placed on the ground, then updated from a vague prior."""

    def initiate(self, detections: set, timestamp: datetime, **kwargs: Any) -> set:
        tracks = set()
        for seen in detections:
            model, (bearing, r, _) = (
                seen.measurement_model,
                np.array(seen.state_vector, float).ravel(),
            )
            pe, pn, pu = model.platform[:3]
            ground = np.sqrt(r**2 - pu**2)
            x = np.array([pe + ground * np.cos(bearing), 0, pn + ground * np.sin(bearing), 0])
            prior = GaussianState(x, p := np.diag([1e6, 100.0] * 2))
            residual = np.array(seen.state_vector - model.function(prior), float).ravel()
            state = update(x, p, residual, model.jacobian(prior), np.asarray(model.covar()))[:2]
            tracks.add(
                Track([GaussianStateUpdate(*state, SingleHypothesis(None, seen), timestamp)])
            )
        return tracks


class RangeWindow(Gater):
    """A cheap gate before Stone Soup's own, for its speed alone."""

    predictor: KalmanPredictor = Property()
    updater: ExtendedKalmanUpdater = Property()

    def hypothesise(self, track: Track, detections: set, timestamp: datetime, **kwargs: Any) -> Any:
        if detections:
            ahead = self.predictor.predict(track, timestamp=timestamp)
            z = self.updater.predict_measurement(ahead, next(iter(detections)).measurement_model)
            centre, width = z.state_vector[1, 0], 6 * np.sqrt(z.covar[1, 1])
            detections = {d for d in detections if abs(d.plain_range - centre) < width}
        return self.hypothesiser.hypothesise(track, detections, timestamp, **kwargs)


def _scans(detections: pd.DataFrame, scans: pd.DataFrame) -> Iterator[tuple[datetime, set]]:
    noise = np.diag(detections[["sigma_azimuth", "sigma_range", "sigma_range_rate"]].iloc[0] ** 2)
    for when, *platform in scans[["time", *PLATFORM]].to_numpy():
        stamp, found = EPOCH + timedelta(seconds=when), set()
        model = GroundRadar(
            ndim_state=4, mapping=(0, 2), noise_covar=noise, platform=tuple(platform)
        )
        for row in detections[detections["time"] == when].itertuples():
            z = StateVector([Bearing(np.pi / 2 - row.azimuth), row.range, row.range_rate])
            found.add(seen := Detection(z, timestamp=stamp, measurement_model=model))
            seen.plain_range = row.range
        yield stamp, found


def _mht(
    scans: list, hypothesiser: Gater, updater: Any, initiator: Initiator, coast: int
) -> Iterator:
    """Detections that no leading hypothesis uses go to the initiator."""
    associator = MFADataAssociator(MFAHypothesiser(hypothesiser), slide_window=3)
    misses: dict[Track, int] = {}
    for stamp, detections in scans:
        unused, leading = set(detections), {}
        for track, hypotheses in associator.associate(set(misses), detections, stamp).items():
            ranked = sorted(hypotheses, key=lambda h: h.prediction.weight, reverse=True)
            parts = [updater.update(h) if h else h.prediction for h in ranked]
            track.append(GaussianMixtureUpdate(components=parts, hypothesis=hypotheses))
            unused.discard(ranked[0].measurement)
            leading[track], misses[track] = parts[0], 0 if ranked[0] else misses[track] + 1
        misses = {track: count for track, count in misses.items() if count < coast}
        for born in initiator.initiate(unused, stamp):
            part = TaggedWeightedGaussianState(
                born.state_vector, born.covar, timestamp=stamp, weight=Probability(1), tag=[]
            )
            track = Track([GaussianMixture([part])])
            misses[track], leading[track] = 0, part
        yield stamp, {track.id: leading[track] for track in misses}


def stone_soup(
    detections: pd.DataFrame, scans: pd.DataFrame, options: Options
) -> tuple[pd.DataFrame, float]:
    """Causal tracks, and the CPU seconds of the scan loop alone."""
    looks = list(_scans(detections, scans))
    predictor = KalmanPredictor(
        CombinedLinearGaussianTransitionModel([ConstantVelocity(options.q)] * 2)
    )
    updater = ExtendedKalmanUpdater(None, force_symmetric_covariance=True)
    nearest = DistanceHypothesiser(predictor, updater, Mahalanobis(), missed_distance=options.gate)
    gnn = GNNWith2DAssignment(RangeWindow(nearest, predictor, updater))
    initiator = MultiMeasurementInitiator(
        None,
        UpdateTimeStepsDeleter(2),
        gnn,
        updater,
        min_points=options.confirm,
        initiator=GroundInitiator(),
    )
    if options.mht:
        odds = (
            options.false_per_scan / VOLUME,
            options.detection_probability,
            chi2.cdf(options.gate**2, 3),
        )
        pda = RangeWindow(PDAHypothesiser(predictor, updater, *odds), predictor, updater)
        steps = _mht(looks, pda, updater, initiator, options.coast)
    else:
        tracker = MultiTargetTracker(
            initiator, UpdateTimeStepsDeleter(options.coast), looks, gnn, updater
        )
        steps = ((stamp, {t.id: t.state for t in tracks}) for stamp, tracks in tracker)
    start = time.process_time()
    rows = [
        ((stamp - EPOCH).total_seconds(), name, *np.asarray(state.state_vector, float).ravel()[::2])
        for stamp, states in steps
        for name, state in states.items()
    ]
    return pd.DataFrame(
        rows, columns=["time", "track", "east", "north"]
    ), time.process_time() - start
