"""95% intervals over seeds or maps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t


def half_width(values: pd.Series) -> float:
    """Half the width of Student's interval for the mean; NaN for one value."""
    return values.sem() * t.ppf(0.975, values.count() - 1)


def with_interval(values: pd.Series, digits: int = 3) -> str:
    """The mean, plus or minus that."""
    return f"{values.mean():.{digits}f} ± {half_width(values):.{digits}f}"


def bootstrap(
    statistic: Callable[[list], float], parts: Sequence[Any]
) -> tuple[float, float, float]:
    """The statistic of all `parts`, and its interval from 200 seeded resamplings of them."""
    picks = np.random.default_rng(0).integers(len(parts), size=(200, len(parts)))
    low, high = np.quantile([statistic([parts[i] for i in pick]) for pick in picks], [0.025, 0.975])
    return statistic(list(parts)), low, high
