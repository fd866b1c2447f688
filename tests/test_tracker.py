"""The MHT: against brute force, on whole scenes, and on the edges that break trackers."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_scenes import SCENES, TableScene

from rdmtrack import score_tracks, track_detections
from rdmtrack.evaluate.tracks import nees
from rdmtrack.radar.geometry import measure
from rdmtrack.radar.tables import PLATFORM, STATE, detection_table
from rdmtrack.track.hypotheses import best_hypothesis
from rdmtrack.track.mht import MODELS, Mht, Settings
from rdmtrack.track.scans import split_scans

models = pytest.mark.parametrize("model", ["full", "paper"])


def brute_force(scores, trees, history):
    choices = [[None, *np.flatnonzero(trees == tree)] for tree in np.unique(trees)]
    best = 0.0
    for choice in product(*choices):
        leaves = [leaf for leaf in choice if leaf is not None]
        used = history[leaves][history[leaves] >= 0]
        if len(set(used)) == len(used):
            best = max(best, scores[leaves].sum())
    return best


def one_target(
    times, platform=(0, 9e3, 2e3, 0, 0, 0), start=(0, 0, 0, 3, 10, 0), sigma=(2, 0.1, 0.003), axes=3
):
    times = np.array(times, float)
    truth, places = (
        np.array(x) + np.outer(times - times[0], [*x[3:], 0, 0, 0]) for x in (start, platform)
    )
    z = measure(truth, places) + np.random.default_rng(0).normal(
        0, [*sigma, 0.003], (len(times), 4)
    )
    detections = detection_table(times, z[:, :3], np.tile(np.diag(sigma) ** 2, (len(z), 1, 1)))
    if axes == 4:
        detections = detections.assign(elevation=z[:, 3], sigma_elevation=0.003)
    scans = pd.DataFrame(places, columns=PLATFORM).assign(time=times)
    return detections, scans, pd.DataFrame(truth, columns=STATE).assign(time=times, target=0)


def assert_followed(tracks, truth, share=0.9):
    scores = score_tracks(truth, tracks)
    assert scores["tracks"] == truth["target"].nunique() and scores["target_completeness"] >= share


@settings(max_examples=150)
@given(st.integers(0, 2**32))
def test_best_hypothesis_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    scores, trees = rng.normal(3, 3, 12), rng.integers(5, size=12)
    history = rng.integers(-1, 3, (12, 3))
    history = np.where(history < 0, -1, history + [0, 10, 20])
    chosen = best_hypothesis(scores, trees, history)
    assert scores[chosen].sum() == pytest.approx(brute_force(scores, trees, history))


@pytest.mark.parametrize("seed", range(3))
def test_the_trackers_best_hypothesis_equals_brute_force(seed):
    scene = replace(SCENES["convoy"], vehicles=2, scans=4, false_per_scan=0.3)
    tracker = Mht(Settings(MODELS["full"]))
    for scan in split_scans(*scene.draw(seed)[:2]):
        tracker.step(scan)
        leaves = tracker.leaves[tracker.leaves["score"] > 0]
        wanted = brute_force(leaves["score"], leaves["tree"], leaves["history"])
        assert tracker.best["score"].sum() == pytest.approx(wanted)


def test_full_holds_vehicles_through_stops_and_hindsight_is_better():
    detections, scans, truth = SCENES["stops"].draw(1)
    runs = [
        track_detections(detections, scans, m, smooth=s)
        for m, s in [("paper", 0), ("full", 0), ("full", 1)]
    ]
    paper, full, smooth = (score_tracks(truth, tracks) for tracks in runs)
    assert full["target_purity"] > 0.93 > 0.8 > paper["target_purity"]
    assert smooth["gospa"] < full["gospa"] < 0.8 * paper["gospa"]
    assert 0.3 < np.median(nees(truth, runs[1], 500)) / 3.36 < 1.5  # the median of chi-square


@models
def test_output_is_causal_and_blind_to_row_order(tables, model):
    detections, scans, _ = tables
    whole = track_detections(detections.sample(frac=1, random_state=0), scans[::-1], model)
    early = track_detections(detections.query("time < 12"), scans.query("time < 12"), model)
    pd.testing.assert_frame_equal(early, whole.query("time < 12"))


@models
@pytest.mark.parametrize("smooth", [False, True])
def test_azimuth_across_pi_from_a_still_platform_in_epoch_seconds(model, smooth):
    detections, scans, truth = one_target(1.8e9 + np.arange(40), start=(-100, 0, 0, 5, 10, 0))
    assert np.ptp(detections["azimuth"]) > 6
    assert_followed(track_detections(detections, scans, model, smooth=smooth), truth)


@models
def test_empty_scans_and_a_long_gap(model):
    detections, scans, truth = one_target([*range(20), *range(80, 100)])
    assert_followed(track_detections(detections.drop([8, 9]), scans, model), truth)
    assert track_detections(detections[:0], scans, model, smooth=True).empty
    assert track_detections(detections[:0], scans[:0], model).empty


@models
@pytest.mark.parametrize("smooth", [False, True])
def test_a_gap_of_a_month_starts_afresh(model, smooth):
    detections, scans, _ = one_target(range(20))
    for table in (detections, scans):
        table.loc[10:, "time"] += 3e6
    tracks = track_detections(detections, scans, model, smooth=smooth)
    assert tracks["track"].nunique() == 2 and np.isfinite(tracks).all(axis=None)


@models
def test_hundreds_of_births_in_one_scan(model):
    detections, scans, truth = TableScene(
        vehicles=300, scans=40, detection_probability=1, blind_speed=0
    ).draw(0)
    tracks = track_detections(detections.query("30 <= time < 36"), scans.query("time < 36"), model)
    assert (
        score_tracks(truth.query("time == 35"), tracks.query("time == 35"))["target_completeness"]
        > 0.95
    )


@models
@pytest.mark.parametrize("smooth", [False, True])
def test_a_nearly_singular_covariance(model, smooth):
    detections, scans, truth = one_target(range(30), sigma=(1e-7, 1e-7, 1e-9))
    detections["corr_range_range_rate"] = 1 - 1e-12
    assert_followed(track_detections(detections, scans, model, smooth=smooth), truth)


@models
def test_an_elevation_lets_a_target_fly(model):
    detections, scans, truth = one_target(range(40), start=(0, 0, 900, 3, 10, 2), axes=4)
    tracks = track_detections(detections, scans, model)
    assert_followed(tracks, truth)
    assert tracks["up"].iloc[-1] == pytest.approx(truth["up"].iloc[-1], abs=40)


@models
@pytest.mark.parametrize("smooth", [False, True])
def test_a_track_ends_when_its_vehicle_leaves(model, smooth):
    detections, scans, _ = one_target(range(100))
    assert 29 <= track_detections(detections[:30], scans, model, smooth=smooth)["time"].max() <= 35
    edge = scans.assign(range_min=detections["range"][29] - 1, range_max=2e4)
    assert 29 <= track_detections(detections[:30], edge, model, smooth=smooth)["time"].max() <= 40


@models
def test_a_miss_outside_the_beam_costs_nothing(model):
    detections, scans, truth = one_target(range(100))
    scans = scans.assign(look_azimuth=np.where(scans.index % 8, 1.0, np.pi), beamwidth=0.2)
    assert_followed(
        track_detections(detections[::8], scans, model, detection_probability=0.99), truth
    )


@pytest.mark.parametrize(("chance", "false", "blind"), [(0.6, 20, 3.0), (0.95, 2, 0.0)])
def test_the_sensor_is_learned_from_the_data(chance, false, blind):
    scene = replace(
        SCENES["stops"],
        vehicles=16,
        detection_probability=chance,
        false_per_scan=false,
        blind_speed=blind,
    )
    tracker = Mht(Settings(MODELS["full"]))
    for scan in split_scans(*scene.draw(0)[:2]):
        tracker.step(scan)
    assert tracker.estimates.detection_probability == pytest.approx(chance, abs=0.06)
    assert tracker.estimates.false_per_scan(0) == pytest.approx(false, rel=0.25)
    assert tracker.estimates.blind_speed == pytest.approx(blind, abs=0.8)


@pytest.mark.parametrize("name", [*SCENES])
def test_sound_scenes_pass_the_checks_and_flipped_ones_do_not(name):
    detections, scans, _ = SCENES[name].draw(2)
    assert len(list(split_scans(detections, scans))) == len(scans)
    with pytest.raises(ValueError, match="sign of range_rate"):
        next(split_scans(detections.assign(range_rate=-detections["range_rate"]), scans))


@pytest.mark.parametrize("speed", [0, 100])
def test_small_azimuths_in_degrees_are_refused(speed):
    detections, scans, _ = one_target(range(20), (-1000, -25e3, 2e3, speed, 0, 0))
    degrees = detections.assign(azimuth=np.degrees(detections["azimuth"]))
    assert degrees["azimuth"].abs().max() < np.pi
    with pytest.raises(ValueError, match="not degrees"):
        track_detections(degrees, scans)
