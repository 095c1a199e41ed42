"""Planted errors in PAC-Bayes bounds. Each must be refuted, or the section's other verdicts mean little."""

import numpy as np

import pbverify as pv
from pbverify.bounds import pac_bayes
from pbverify.bounds.comparators import KL
from pbverify.catalogue.pac_bayes.adversaries.finite import worst_finite_posterior
from pbverify.catalogue.pac_bayes.adversaries.linear import gaussian_risks
from pbverify.catalogue.pac_bayes.spaces import CROWDED_CLASSES, SPHERES

#: With its divergence dropped, the bound puts next to no price on a posterior.
FREE = 1e9


@pv.bound(**SPHERES, scale=pv.choices(1, 10, 100), cite="Planted in Alain, equation (3.2)", expect="refuted")
def control_prior_from_sample(
    sample: pv.Sample, source: pv.Source, m: int, delta: float, scale: int
) -> pv.Sides:
    r"""Langford and Seeger's bound holds for the prior $\mathcal{N}(\eta v_s, I)$, centred on the very sample
    that the risk is measured on.

    It does not: the posterior can equal that prior, and so fit the sample at no cost in divergence.
    """
    loc, covariance = scale * sample.centre, np.eye(source.n)
    leaky = pac_bayes.known_prior(loc, covariance, m, np.log(delta))  # Planted: v_s for v_d.
    return KL(*gaussian_risks(sample, loc, covariance)), leaky.budget(loc, covariance)


@pv.bound(
    **CROWDED_CLASSES,
    cite="Planted in Alain, equation (2.1)",
    expect="refuted",
)
def control_dropped_kl(sample: pv.Sample, n: int, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every posterior satisfies
    $\mathrm{kl}(R_s(Q)\|R_d(Q)) \le \frac{1}{m}\ln\frac{2\sqrt{m}}{\delta}$.

    This is (2.1) without its divergence. It is true of any posterior fixed in advance, so only one that is
    chosen against the sample can expose it.
    """
    worst = worst_finite_posterior(sample, np.ones(n), KL, weight=FREE)
    budget = pac_bayes.langford_seeger_budget(0.0, m, np.log(delta))  # Planted: no divergence.
    return KL(worst.empirical_risk, worst.true_risk), budget
