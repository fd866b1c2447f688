import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from rdmtrack import polar_mixture
from rdmtrack.evaluate.divergence import empirical_kl, polar_samples
from rdmtrack.mixture.fit import divergence, first_guess, kl_and_gradient, quadrature
from rdmtrack.mixture.table import load_table, to_fit


def test_table_matches_the_lowest_known_divergences(shared):
    for n, c, best in pd.read_csv(shared("reference/mixture_kl.csv")).itertuples(index=False):
        kl = divergence(to_fit(load_table().invariants(n, c), c), c)
        assert kl <= best + max(0.02 * best, 0.0005), (n, c)


@given(st.floats(-2, 2), st.integers(1, 20))
def test_table_is_good_between_its_rows(decades, n):
    c, table = 10**decades, load_table()
    kl = divergence(to_fit(table.invariants(n, c), c), c)
    assert kl == pytest.approx(table.divergences(c)[n - 1], rel=0.05, abs=5e-4)


@given(st.floats(-2, 2))
def test_one_component_has_the_closed_form(decades):
    c = 10**decades
    assert load_table().divergences(c)[0] == pytest.approx(
        np.log1p(2 * c**2) / 2, rel=0.01, abs=1e-5
    )


def test_gradient_equals_finite_differences():
    fit, points = first_guess(2.0, 3, 0.2), quadrature(2.0)
    numeric = approx_fprime(fit.ravel(), lambda x: kl_and_gradient(x.reshape(6, 3), points)[0])
    assert np.allclose(kl_and_gradient(fit, points)[1].ravel(), numeric, atol=1e-5)


@given(st.floats(-7, 7), st.floats(-1, 1), st.floats(-3, -1), st.floats(3, 6))
def test_sampled_divergence_meets_the_budget_at_any_azimuth(azimuth, log_c, log_angle, log_range):
    r, angle = 10**log_range, 10**log_angle
    measurement = r, azimuth, r * angle**2 / 2 / 10**log_c, angle
    mixture = polar_mixture(*measurement, max_kl=0.1)
    points = polar_samples(np.random.default_rng(0), measurement, 200_000)
    assert mixture.kl <= 0.1 and empirical_kl(mixture, *points) == pytest.approx(
        mixture.kl, abs=0.015
    )
    n = len(mixture.weights)
    assert n == 1 or polar_mixture(*measurement, components=n - 1).kl > 0.1


def test_density_equals_scipys():
    mixture = polar_mixture(1e5, 1.0, 5.0, 0.01, components=4)
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    theirs = sum(w * multivariate_normal(m, c).pdf(mixture.means) for w, m, c in parts)
    assert np.allclose(mixture.log_density(mixture.means), np.log(theirs))


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ((1e5, 0, 0, 0.01), {}, "positive"),
        ((1e5, np.nan, 1, 0.01), {}, "finite"),
        ((1e5, 0, 5, 2.0), {}, "degrees"),
        ((1e5, 0, 0.05, 0.01), {"max_kl": 1e-4}, "out of reach"),
        ((1e5, 0, 5, 0.01), {"components": 99}, "whole number"),
    ],
)
def test_refusals(arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        polar_mixture(*arguments, **options)
