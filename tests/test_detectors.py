"""The shipped detectors, on the edges that break radar code."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from rdmtrack import Frame, Radar, detect_frames, frame_from_cube, simulate_map, simulate_scenario
from rdmtrack.detect import pipeline
from rdmtrack.detect.cfar import cfar_scores
from rdmtrack.detect.stap import stap
from rdmtrack.detect.views import BEAM_DENSITY, make_views
from rdmtrack.evaluate.roc import match
from rdmtrack.radar.geometry import measure, wrap
from rdmtrack.simulate.physical import illuminate
from rdmtrack.simulate.signals import Targets, complex_normal

SMALL = Radar(192, 128)
both = pytest.mark.parametrize("detector", ["hybrid", "cfar"])


def planted(cells, snr_db=30.0, radar=SMALL, seed=0):
    cells, n = np.array(cells, float), len(cells)
    targets = Targets(
        cells, np.full(n, 0.01), 10 ** (np.array(snr_db) / 20) * np.ones(n), np.zeros(n, bool)
    )
    return illuminate(
        np.random.default_rng(seed), radar, simulate_map(0, radar, count=0)[0], targets
    )


def places(frame, detector="hybrid", rate=1e-6):
    found = detect_frames(frame, detector, rate)[0][["range", "range_rate"]].to_numpy()
    return (found - frame.coordinates(np.zeros(2))) / frame.cell


def assert_exactly(found, cells, shape=(192, 128)):
    assert len(found) == len(cells)
    assert (match(found, np.zeros(len(found)), np.array(cells), shape) >= 0).all()


@pytest.mark.parametrize("channels", [1, 2, 8])
@pytest.mark.parametrize("taper", ["boxcar", "hann"])
def test_cfar_keeps_its_rate_on_noise(channels, taper):
    frame, _ = simulate_map(1, Radar(1024, 512, channels, taper, clutter_db=-np.inf), count=0)
    assert 0.5e-4 < np.mean(cfar_scores(stap(frame)) > -2 * np.log(1e-4)) < 2e-4


@pytest.mark.parametrize("rate", [1e-4, 1e-3])
@pytest.mark.parametrize("radar", [Radar(1024, 512, spiky=True), Radar(999, 511, 5, "hann")])
def test_hybrid_keeps_its_rate(radar, rate):
    frame, _ = simulate_map(1, radar, count=0)
    assert rate / 3 < len(places(frame, rate=rate)) / radar.rows / radar.columns < rate * 3


@pytest.mark.parametrize(("width", "clutter_db"), [(0.1, 25), (0.03, 35)])
def test_hybrid_keeps_its_rate_on_clutter_made_of_scatterers(width, clutter_db):
    rng, u, positions = np.random.default_rng(0), np.linspace(-0.3, 0.3, 1024), [0, 0.1, 0.27]
    ground = (
        complex_normal(rng, 2048, 1024) * 10 ** (clutter_db / 20) * 16 ** -((u / width) ** 2) / 29
    )
    pulses = np.exp(-2j * np.pi * np.outer(u / 0.48, np.arange(128)))
    cube = np.stack([ground * np.exp(2j * np.pi * p * u / 0.03) @ pulses for p in positions], -1)
    frame = frame_from_cube(cube + complex_normal(rng, *cube.shape), 75e6, 3200, 0.03)
    assert 1e-4 / 3 < len(places(frame, rate=1e-4)) / 2048 / 128 < 3e-4


@pytest.mark.parametrize("detector", ["hybrid", "unet", "cfar"])
@pytest.mark.parametrize("cell", [(0, 20), (191, 20), (90, 0), (90, 127), (90, 127.45), (0.2, 0.3)])
def test_a_target_at_the_edge_is_found_once(detector, cell):
    assert_exactly(places(planted([cell]), detector), [cell])


@both
@pytest.mark.parametrize("other", [(63.2, 20.3), (60.2, 23.3)])
def test_two_targets_three_cells_apart(detector, other):
    assert_exactly(places(planted([(60.2, 20.3), other]), detector), [(60.2, 20.3), other])


@both
@pytest.mark.parametrize("level", [0, 1e-4])
def test_a_dead_channel_is_left_out(detector, level):
    frame = planted([(60.2, 20.3)], radar=replace(SMALL, channels=3))
    frame.rdm[..., 1] = level * np.random.default_rng(0).normal(size=(192, 128))
    assert_exactly(places(frame, detector), [(60.2, 20.3)])


@both
def test_a_blanked_block_larger_than_the_training_window(detector):
    cells = [(30, 20), (305, 25), (200, 110)]
    frame = planted(cells, radar=Radar(400, 128))
    frame.rdm[100:300, 10:90] = 0
    assert_exactly(places(frame, detector), cells, (400, 128))


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("taper", ["boxcar", "hann", "hamming", ("taylor", 4, 30), ("chebwin", 50)])
def test_sidelobes_of_a_60_db_target_are_not_reported(taper, centred):
    cells, radar = [(100.4, 20.45), (30.3, 110.2)], replace(SMALL, taper=taper, centred=centred)
    found = places(planted(cells, [60, 25], radar))
    assert_exactly(found, cells)
    assert np.abs(found - cells[0]).max(1).min() < 0.05


@both
def test_a_descending_or_shifted_doppler_axis(detector):
    frame = planted([(60.2, 20.3), (150.4, 100.1)])
    wanted = detect_frames(frame, detector)[0]
    flipped = replace(frame, rdm=frame.rdm[:, ::-1], range_rate=frame.range_rate[::-1])
    rolled = replace(
        frame, rdm=np.roll(frame.rdm, -10, 1), range_rate=frame.range_rate + 10 * frame.cell[1]
    )
    for other in (flipped, rolled):
        found = detect_frames(other, detector)[0]
        assert np.allclose(found.iloc[:, :4], wanted.iloc[:, :4], atol=5e-3, rtol=0)


@settings(max_examples=10)
@given(st.floats(-30, 30), st.sampled_from([np.complex64, np.complex128]))
def test_scale_does_not_matter(decades, dtype):
    frame = planted([(60.2, 20.3)])
    scaled = replace(frame, rdm=(frame.rdm.astype(complex) * 10**decades).astype(dtype))
    assert np.allclose(places(scaled), places(frame), atol=1e-3)


def test_the_score_keeps_growing():
    scores = [
        detect_frames(planted([(60.2, 20.3)], db))[0]["score"].max() for db in range(20, 80, 10)
    ]
    assert (np.diff(scores) > 1).all()


@both
def test_a_map_in_bands_gives_the_same_targets(detector, monkeypatch):
    cells = [(10, 20), (511.6, 30), (509, 110), (1000, 100)]
    frame = planted(cells, radar=Radar(1024, 128))
    monkeypatch.setattr(pipeline, "BAND_SAMPLES", 1000)
    assert_exactly(places(frame, detector), cells, (1024, 128))


@pytest.mark.parametrize(
    ("change", "cause"),
    [(np.abs, "not complex"), (lambda x: x * np.nan, "NaN"), (np.zeros_like, "all zeros")],
)
def test_a_useless_map_is_refused_by_cause(change, cause):
    frame = planted([(60, 20)])
    with pytest.raises(ValueError, match=cause):
        detect_frames(replace(frame, rdm=change(frame.rdm)))


def test_a_tiny_map_says_why():
    frame = planted([(5, 5)])
    with pytest.raises(ValueError, match="too few cells"):
        detect_frames(Frame(frame.rdm[:8, :8], frame.range[:8], frame.range_rate[:8]))


def test_hybrid_beats_cfar_in_spiky_clutter():
    frame, truth = simulate_map(9, Radar(spiky=True))
    counts = {}
    for detector in ("hybrid", "cfar"):
        found = places(frame, detector)
        hits = np.sum(match(found, np.zeros(len(found)), truth.cells, (2048, 1024)) >= 0)
        counts[detector] = hits, len(found) - hits
    assert counts["hybrid"][0] > counts["cfar"][0] and counts["hybrid"][1] < counts["cfar"][1] / 4


def test_measurements_and_their_sigmas_are_right_off_broadside():
    scene, scores = simulate_scenario("constant-velocity", 4, 30, 256, 128), []
    for index, frame in enumerate(scene.frames()):  # looking up to 0.7 rad from broadside
        z = measure(scene.vehicles[index], scene.platform[index])[:, :3]
        for row in detect_frames(frame)[0].to_numpy():
            error = (row[1:4] - z)[np.abs((row[1:3] - z[:, :2]) / frame.cell).max(1) < 1]
            scores += [np.r_[e[:2], wrap(e[2])] / row[4:7] for e in error]
    held = np.mean(np.abs(scores) < 1.96, axis=0)
    assert (
        len(scores) > 100
        and (held > 0.88).all()
        and (np.median(np.abs(scores), axis=0) > 0.3).all()
    )


@both
def test_the_real_recording(recording, detector):
    found = places(recording, detector)
    for mover in [(61, 58), (60, 71)]:
        assert np.abs(found - mover).max(1).min() < 1.5
    assert np.abs(found[:, 1] - 64).max() < 32


@pytest.mark.parametrize("shape", [(70, 45, 1), (101, 64, 3), (96, 33, 5)])
def test_views_equal_scipys_filters_and_hold_the_strongest_beam(shape):
    views = make_views(stap(simulate_map(0, Radar(*shape), count=5)[0]))
    plain, fan = views.fields[0], views.fields[0].antenna.fan(BEAM_DENSITY)
    for view, (i, j) in zip(views.fields[1:], np.ndindex(2, 2), strict=True):
        theirs = ndimage.correlate1d(plain.planes, views.filters[0][i].conj(), 1)
        theirs = ndimage.correlate1d(theirs, views.filters[1][j].conj(), 2, mode="wrap")
        np.testing.assert_allclose(view.planes[:, 5:-5], theirs[:, 5:-5], atol=1e-3)
    powers = [
        np.abs(view.beams(fan)).max(0) ** 2 * view.per_cell(scale)
        for view, scale in zip(views.fields, views.scales, strict=True)
    ]
    np.testing.assert_allclose(views.best, np.max(powers, axis=0), rtol=1e-4, atol=1e-6)
