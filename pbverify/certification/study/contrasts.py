"""Paired comparisons: two arms on the same samples."""

import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.95


def contrast(fits: pd.DataFrame, arm: str, control: str) -> pd.DataFrame:
    """For each source and size, the arm's bound relative to the control's, in %. Negative is tighter.

    The columns are the geometric mean `change` over seeds, and its t interval from `low` to `high`.
    """
    bounds = fits.set_index(["arm", "source", "rows", "seed"])["bound"]
    ratios = np.log(bounds[arm] / bounds[control]).groupby(["source", "rows"], sort=False)
    mean, margin = ratios.mean(), ratios.sem() * stats.t.ppf((1 + LEVEL) / 2, ratios.size() - 1)
    return 100 * np.expm1(pd.DataFrame({"change": mean, "low": mean - margin, "high": mean + margin}))
