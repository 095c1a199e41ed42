"""A planted error in the certifier."""

from dataclasses import replace
from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.certificates.trials import FAIR_COINS, coverage, larger_ratio


@coverage(FAIR_COINS, m=42, expect="refuted")
def control_leaky_certificate(X: np.ndarray, y: np.ndarray, delta: float, _: Any) -> float:
    r"""On fair-coin labels, a Gibbs bound is $1/2$ or more even if its prior was learnt on its own rows."""
    honest: Any = pv.METHODS["tuned_prior"]
    leaky = replace(
        honest,
        priors=lambda split, delta: honest.priors(replace(split, prior_rows=split.rows), delta),
        prior_size=lambda rows: rows // 4,
        features=("linear",),
    )
    return larger_ratio(pv.certify(X, y, delta=delta, method=leaky, independent=True), FAIR_COINS)
