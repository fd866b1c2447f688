"""The rules behind the claims table's verdicts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from rdmtrack.evaluate.intervals import half_width
from rdmtrack.study import claims

SCATTER = pd.Series([-1.0, -0.5, 0.0, 0.5, 1.0])


@pytest.mark.parametrize(
    ("mean", "scatter", "theirs", "verdict"),
    [
        (0.02, 0.001, 0.02, claims.YES),
        (0.02, 0.1, 0.02, claims.UNCLEAR),
        (0.0, 0.0, 0.005, claims.UNCLEAR),
        (0.1, 0.001, 0.4, claims.PARTLY),
        (0.1, 1.0, 0.4, claims.UNCLEAR),
        (0.1, 0.2, 0.4, claims.NO),
        (-0.1, 0.001, 0.1, claims.NO),
    ],
)
def test_no_effect_is_never_called_reproduced(mean, scatter, theirs, verdict):
    assert claims.gap_verdict(mean + scatter * SCATTER, theirs, 0.03)[0] == verdict


def test_paired_intervals_equal_scipys_in_any_order_of_rows():
    new, old = np.random.default_rng(0).normal(size=(2, 5))
    scores = pd.DataFrame({"system": [*"nnnnnooooo"], "seed": [*range(5)] * 2})
    scores = scores.assign(scenario="s", gospa=np.r_[new, old]).sample(frac=1, random_state=0)
    gap = claims.paired(scores, "n", "o")["gospa"]
    ours = gap.mean() + half_width(gap) * np.array([-1, 1])
    np.testing.assert_allclose(ours, ttest_rel(new, old).confidence_interval())
