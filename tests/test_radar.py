"""Geometry, tapers and covariance, against closed forms and plain loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import get_window

from rdmtrack import Radar, detect_frames, frame_from_cube, simulate_map
from rdmtrack.radar.covariance import whiten, window_covariance
from rdmtrack.radar.geometry import cone_azimuth, direction, jacobian, measure, wrap
from rdmtrack.radar.taper import make_taper, measure_tapers
from rdmtrack.simulate.signals import complex_normal

seeds = st.integers(0, 2**32)


@given(seeds)
def test_jacobian_equals_finite_differences(seed):
    rng = np.random.default_rng(seed)
    state, platform = rng.normal(0, [5e3, 5e3, 1e3, 50, 50, 5], (2, 6))
    step = measure(state + 1e-3 * np.eye(6), platform) - measure(state - 1e-3 * np.eye(6), platform)
    assert np.allclose(jacobian(state, platform), wrap(step).T / 2e-3, atol=1e-7)


def test_conventions():
    z = measure(np.array([300, 0, 0, 10, 0, 0]), np.array([0, 0, 400, 0, 0, 0]))
    assert np.allclose(z, [500, 6, np.pi / 2, -np.arcsin(0.8)])


@given(st.floats(-3.1, 3.1), st.floats(0.2, 2.9), st.sampled_from([-1, 1]), st.floats(-1, 0))
def test_cone_azimuth_inverts_the_direction_cosine(heading, angle, side, elevation):
    axis, azimuth = direction(heading, 0.05), heading + side * angle
    cosine = direction(azimuth, elevation) @ axis
    assert abs(wrap(cone_azimuth(cosine, elevation, axis, azimuth + 0.1) - azimuth)) < 1e-9


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("window", ["hann", "hamming", ("taylor", 4, 35)])
def test_taper_is_measured_from_the_map(window, centred):
    frame, _ = simulate_map(1, Radar(256, 255, taper=window, centred=centred), count=10)
    for taper, n in zip(measure_tapers(frame.planes()[0]), (256, 255), strict=True):
        true = np.roll(get_window(window, n, fftbins=False), -(n // 2) * centred)
        assert np.abs(taper.weights - true / np.sqrt(np.mean(true**2))).mean() < 0.06


def test_matched_filter_wins_back_the_hamming_loss():
    taper, shift = make_taper("hamming", 512), np.array([0.25])
    assert abs(taper.response(np.zeros(1))[0, 0]) ** 2 == pytest.approx(1 / 1.363, abs=0.002)
    taps = taper.matched(shift, 8, 1e-4)[0]
    assert 0.97 < abs(taps @ taper.response(shift)[np.arange(-8, 9), 0]) ** 2 < 1


@given(seeds, st.integers(1, 4), st.integers(20, 600), st.integers(5, 12))
def test_window_covariance_equals_a_plain_sum(seed, m, rows, columns):
    rng = np.random.default_rng(seed)
    planes, used = complex_normal(rng, m, rows, columns), rng.random((rows, columns)) < 0.8
    lower, count = window_covariance(planes, used, np.array([1, 1, 0, 1, 1]), 3)
    block, column = rng.integers(len(lower)), rng.integers(columns)
    inside = np.isin(np.abs(np.arange(rows) // 8 - block), (1, 2))[:, None]
    inside = used & inside & (np.abs(wrap(np.arange(columns) - column, columns)) <= 1)
    x = planes[:, inside]
    assert count[block, column] == inside.sum()
    assert np.allclose(
        lower[block, ..., column], np.tril(x @ x.conj().T) / max(inside.sum(), 1), atol=1e-5
    )


@given(seeds, st.integers(1, 20))
def test_whitener_equals_numpys_inverse(seed, m):
    x = complex_normal(np.random.default_rng(seed), m, 3 * m)
    r = x @ x.conj().T
    w = whiten(np.tril(r)[None, ..., None].copy(), np.array([[0.5]]))[0, ..., 0]
    assert np.allclose(w.conj().T @ w, np.linalg.inv(r + 0.5 * np.eye(m)), atol=1e-4)


def test_a_squinted_cube_is_unfolded_about_the_ground():
    rate = -100 * np.cos(1.0) + 9.3  # far outside +-30 m/s
    phase = 0.3 * np.arange(64)[:, None] + 2 * rate * np.arange(64) / 4000 / 0.03
    cube = np.exp(2j * np.pi * phase) + complex_normal(np.random.default_rng(0), 64, 64)
    frame = frame_from_cube(cube, 1e7, 4000, 0.03, platform_velocity=[0, 100, 0], look_azimuth=1.0)
    assert detect_frames(frame)[0]["range_rate"].tolist() == pytest.approx([rate], abs=0.05)


@pytest.mark.parametrize("part", [np.asarray, np.real])
def test_a_cube_puts_its_target_where_physics_does(part):
    distance, rate, bandwidth, prf, wavelength = 31.3, 2.2, 150e6, 4000.0, 0.004
    fast, slow = np.arange(256)[:, None] / 256, np.arange(128) / prf
    phase = 2 * bandwidth * distance / 299_792_458 * fast + 2 * rate * slow / wavelength
    cube = np.exp(2j * np.pi * phase)[..., None] + complex_normal(
        np.random.default_rng(0), 256, 128, 2
    )
    found, _ = detect_frames(frame_from_cube(part(cube), bandwidth, prf, wavelength))
    assert found[["range", "range_rate"]].to_numpy() == pytest.approx(
        np.array([[distance, rate]]), abs=0.02
    )
