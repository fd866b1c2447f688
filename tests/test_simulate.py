import numpy as np
import pytest
from scipy.stats import poisson

from rdmtrack import (
    Radar,
    detect_frames,
    fit_sensor_model,
    load_frame,
    load_sensor_model,
    simulate_map,
    simulate_scenario,
)
from rdmtrack.simulate.physical import clutter_power, true_covariance
from rdmtrack.study.maps import SPLITS, stream


def test_sensor_model_recovers_a_known_covariance():
    radar = Radar(1024, 256, channels=3)
    power = clutter_power(np.random.default_rng(0), radar)
    frame, _ = simulate_map(0, radar, power, count=0)
    frame.rdm = frame.rdm * 1e-4
    model = fit_sensor_model(frame)
    cells = np.arange(4, 1024, 8)[:, None], np.flatnonzero(model.endo)
    true = 1e-8 * true_covariance(power, radar, frame.antenna, *cells)
    error = np.linalg.norm(model.clutter + np.diag(model.noise) - true, axis=(2, 3))
    assert np.allclose(model.noise, 1e-8, rtol=0.03, atol=0)
    assert np.median(error / np.linalg.norm(true, axis=(2, 3))) < 0.15


def test_a_draw_has_the_noise_and_the_taper_of_its_source():
    drawn, _ = fit_sensor_model(simulate_map(0, Radar(512, 128), count=0)[0]).draw(1, count=0)
    exo = drawn.rdm[:, :20]
    assert np.mean(np.abs(exo) ** 2) == pytest.approx(1, abs=0.06)
    assert abs(np.mean(exo[1:] * exo[:-1].conj())) == pytest.approx(0.625, abs=0.05)  # Hamming's


@pytest.mark.parametrize("clutter_db", [25, -np.inf])
def test_a_saved_sensor_model_draws_the_same_maps(tmp_path, clutter_db):
    model = fit_sensor_model(simulate_map(0, Radar(65, 64, clutter_db=clutter_db), count=0)[0])
    model.save(tmp_path / "model.npz")
    again = load_sensor_model(tmp_path / "model.npz").draw(5)[0]
    assert np.array_equal(again.rdm, model.draw(5)[0].rdm)
    assert again.look_elevation == model.frame.look_elevation


def test_sensor_model_finds_the_ridge_of_a_real_recording(recording):
    assert np.flatnonzero(fit_sensor_model(recording).endo).tolist() == [63, 64, 65]


def test_a_target_has_its_stated_power_and_phase():
    radar = Radar(64, 64, taper="boxcar", clutter_db=-np.inf)
    frame, truth = simulate_map(2, radar, count=1, snr_db=80)
    u, x = truth.offset[0], frame.rdm.reshape(-1, 2)
    voltage = abs(truth.amplitude[0]) * np.exp(-4 * np.log(2) * (u / 0.1) ** 2)
    assert np.linalg.norm(x[:, 0]) == pytest.approx(voltage, rel=1e-3)
    assert np.angle(x[:, 1] @ x[:, 0].conj()) == pytest.approx(2 * np.pi * 5 * u, abs=1e-3)


def test_vehicles_stop_and_their_velocity_is_their_motion():
    scene = simulate_scenario("move-stop-move", 1)
    position, velocity = np.split(scene.vehicles, 2, axis=-1)
    assert np.abs(np.gradient(position, 0.32, axis=0) - velocity)[1:-1].max() < 0.3
    assert (np.linalg.norm(velocity, axis=-1).min(0) == 0).all()


def test_splits_share_no_stream():
    firsts = {stream(split, "gaussian", n).integers(2**62) for split in SPLITS for n in range(100)}
    assert len(firsts) == 300


def test_frames_saved_side_by_side_equal_those_drawn_in_turn(tmp_path):
    scene = simulate_scenario("move-stop-move", 1, 4, 64, 32)
    scene.save_frames(tmp_path)
    for path, frame in zip(sorted(tmp_path.iterdir()), scene.frames(), strict=True):
        np.testing.assert_allclose(load_frame(path).rdm, frame.rdm, atol=1e-4)
    with pytest.raises(ValueError, match="already holds frames"):
        scene.save_frames(tmp_path)


@pytest.mark.parametrize("channels", [2, 3, 8])
def test_movers_in_a_frame_do_not_become_its_clutter(channels):
    frame, _ = simulate_map(1, Radar(256, 128, channels), count=10, snr_db=28)
    model = fit_sensor_model(frame)
    alarms = sum(len(detect_frames(model.draw(s, count=0)[0], "cfar")[0]) for s in range(30))
    assert alarms <= poisson.ppf(0.999, 30 * 256 * 128 * 1e-6)
