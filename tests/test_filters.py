"""The filter inside the MHT, against sampling and closed forms."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from rdmtrack.radar.geometry import measure
from rdmtrack.study.filters import run_filter
from rdmtrack.track import model
from rdmtrack.track.beliefs import Beliefs, merged
from rdmtrack.track.kalman import update
from rdmtrack.track.model import Model, Outlook, after_miss
from rdmtrack.track.scans import Scan
from rdmtrack.track.sensor import visible

PLATFORM = np.array([0, 12e3, 3e3, 100, 0, 0])
MEAN = np.array([500, 0, 0, 5, 2.5, 0])
SPREAD = np.diag([40.0, 3, 1e-3, 2, 1.5, 1e-3]) ** 2
BELIEF = Beliefs(np.zeros(1, int), np.ones((1, 1)), MEAN[None, None], SPREAD[None, None])


def scan_of(z, sigma):
    return Scan(0, PLATFORM, z[None], np.diag(sigma)[None] ** 2, *np.full((2, 3), np.nan), 1)


def test_update_equals_the_information_form():
    rng = np.random.default_rng(0)
    h, residual, r = rng.normal(size=(3, 6)), rng.normal(size=3), np.diag([1.0, 2, 3])
    mean, covariance, _, density = update(MEAN, SPREAD, residual, h, r)
    wanted = np.linalg.inv(np.linalg.inv(SPREAD) + h.T @ np.linalg.inv(r) @ h)
    assert np.allclose(covariance, wanted)
    assert np.allclose(mean, MEAN + wanted @ h.T @ np.linalg.solve(r, residual))
    assert density == pytest.approx(multivariate_normal(cov=h @ SPREAD @ h.T + r).logpdf(residual))


def test_a_miss_moves_the_belief_as_weighted_samples_do():
    view = Outlook.of(BELIEF, scan_of(np.ones(3), np.ones(3)))
    after, silence = after_miss(view, np.full((1, 1), 0.9), 1.5)
    x = np.random.default_rng(0).multivariate_normal(MEAN, SPREAD, 400_000)
    weight = 1 - 0.9 * visible(1.5, x[:, 3:] @ view.h[0, 0, 1, 3:], 0)
    assert silence[0] == pytest.approx(weight.mean(), rel=0.01)
    assert np.allclose(after.mean[0, 0, 3:], np.average(x, 0, weight)[3:], atol=0.02)
    assert np.allclose(
        after.covariance[0, 0, 3:, 3:], np.cov(x.T, aweights=weight)[3:, 3:], atol=0.04
    )


def test_mixture_and_ekf_agree_on_a_straight_measurement(monkeypatch):
    scan = scan_of(measure(MEAN, PLATFORM)[:3] + [2, 0.5, 1e-3], [5, 0.1, 1e-3])
    view = Outlook.of(BELIEF, scan)
    plain, *_, likelihood = Model().after_hits(view, scan, 0)
    monkeypatch.setattr(model, "HAND_OVER", 0)
    mixed, *_, mixed_likelihood = Model(mixtures=True).after_hits(view, scan, 0)
    assert mixed_likelihood == pytest.approx(likelihood, rel=0.01)
    assert np.allclose(mixed.mean, plain.mean, atol=0.05)


def test_a_curved_birth_keeps_its_range_and_merging_keeps_its_moments():
    scan = scan_of(measure(MEAN, PLATFORM)[:3], [0.5, 0.05, 0.03])
    born = Model(mixtures=True).start(scan, np.arange(1))
    assert len(born.owner) >= 10
    assert measure(born.estimates(PLATFORM)[0], PLATFORM)[0, 0] == pytest.approx(
        scan.z[0, 0], abs=0.1
    )
    twice = born.parts(np.arange(len(born.owner)).repeat(2)).normalised()[0]
    fewer = merged(twice, PLATFORM)
    assert len(fewer.owner) <= len(born.owner)
    assert np.allclose(
        fewer.estimates(PLATFORM)[1], born.estimates(PLATFORM)[1], rtol=0.01, atol=0.5
    )


def test_the_mixture_stays_honest_where_the_ekf_does_not():
    mixture, ekf = (run_filter(name, 10.0, 100) for name in ("Mixture", "EKF"))
    assert mixture["range error"][2:].max() < 1 < ekf["range error"][2]
    assert 0.8 < mixture["NEES/4"].mean() < 1.3 and ekf["NEES/4"].mean() > 20
