"""From a posterior to its bound, in float64 NumPy. Fitting and rechecking both use it."""

import math
from typing import NamedTuple

import numpy as np

from pbverify.bounds.gibbs_risks import catoni, maurer
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.linear.priors import Prior
from pbverify.certification.linear.standard_law import StandardLaw


class Evaluation(NamedTuple):
    posterior: WeightPosterior
    choices: dict[str, float]
    risk: float
    kl_terms: dict[str, float]
    bound: float


def evaluate(
    rows: np.ndarray,
    posterior: WeightPosterior,
    prior: Prior,
    scale: float,
    law: StandardLaw,
    *,
    slope: float | None,
) -> Evaluation:
    """The bound on the Gibbs risk: Catoni's at `slope`, or else Langford–Seeger's."""
    risk = float(law.losses(posterior.margins(rows)).mean())
    terms = prior.bound.terms(posterior.loc, posterior.covariance, scale) | {"tails": law.negentropy}
    # Each term is non-negative but for rounding.
    kl_terms = {name: max(float(nats), 0.0) for name, nats in terms.items()}
    numbers = risk, sum(kl_terms.values()), len(rows), math.exp(prior.bound.log_delta)
    bound = maurer(*numbers) if slope is None else catoni(*numbers, slope)
    return Evaluation(posterior, prior.choices(scale), risk, kl_terms, float(bound))
