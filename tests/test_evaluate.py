from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stonesoup.measures import Euclidean
from stonesoup.metricgenerator.ospametric import GOSPAMetric
from stonesoup.types.state import State

from rdmtrack import score_tracks
from rdmtrack.evaluate.bounds import detection_bound
from rdmtrack.evaluate.roc import Roc, match


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(1, 6))
def test_gospa_equals_stone_soups(seed, targets, tracks):
    rng = np.random.default_rng(seed)
    a, b = (
        pd.DataFrame(rng.uniform(0, 300, (n, 2)), columns=["east", "north"])
        for n in (targets, tracks)
    )
    states = ([State(x, datetime(2020, 1, 1)) for x in table.to_numpy()] for table in (b, a))
    theirs = GOSPAMetric(c=100, p=2, measure=Euclidean()).compute_gospa_metric(*states)[0]
    ours = score_tracks(a.assign(time=0, target=a.index), b.assign(time=0, track=b.index))
    assert ours["gospa"] == pytest.approx(theirs.value["distance"])


def test_the_five_metrics_on_a_case_worked_out_in_full():
    truth = pd.DataFrame({"time": range(5), "target": "truck", "east": 0.0, "north": 0.0})
    tracks = pd.DataFrame(
        {"time": range(1, 5), "track": [1, 1, 2, 2], "east": [3, 3, 3, 900], "north": 4}
    )
    scores = score_tracks(truth, tracks)
    assert list(scores.values())[1:6] == pytest.approx([3 / 5, 3 / 4, 2 / 3, 1, 5])


def test_a_target_is_found_once_and_across_the_wrap():
    peaks = np.array([[5, 63.6], [5, 0.4], [20, 20]])
    found = match(peaks, np.array([2, 1, 3]), np.array([[5, 0.2], [21.6, 20]]), (64, 64))
    assert found.tolist() == [0, -1]


def test_roc_and_bound_equal_the_closed_form_for_swerling_1():
    rng = np.random.default_rng(0)
    curve = Roc.of(rng.exponential(11, 10**6), rng.exponential(1, 10**7), 1e7)
    for rate in (1e-3, 0.1):
        assert curve.found_at(rate) == pytest.approx(rate ** (1 / 11), abs=0.005)
        bound = detection_bound(rng.exponential(10, 200_000), rate).mean()
        assert bound == pytest.approx(rate ** (1 / 11), abs=0.005)
