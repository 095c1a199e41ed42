"""A planted error in the certifier."""

from dataclasses import replace

import numpy as np

import pbverify as pv
from pbverify.catalogue.certificates.pipelines import COST, FAIR_COINS, ROWS, risk_over_bound
from pbverify.certification import methods
from pbverify.certification.linear.priors import Priors
from pbverify.certification.linear.split import Split


def _leaky_priors(split: Split, delta: float) -> Priors:
    """A planted error: the prior's rows are the bound's."""
    return methods.auto.priors(replace(split, prior_rows=split.rows), delta)


@pv.costly(COST)
@pv.bound(source=FAIR_COINS, m=ROWS // 2, delta=0.25, expect="refuted")
def control_leaky_certificate(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
    r"""On fair-coin labels, a Gibbs bound is $1/2$ or more even if its prior was learnt on its own rows."""
    leaky = replace(
        methods.auto, priors=_leaky_priors, prior_size=lambda rows: rows // 4, features=("linear",)
    )
    return risk_over_bound(leaky, sample, delta, rng), 1.0
