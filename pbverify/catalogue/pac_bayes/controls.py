"""Planted errors in PAC-Bayes bounds. Each must be refuted, or the section's other verdicts mean little."""

import numpy as np

import pbverify as pv
from pbverify.catalogue.pac_bayes.linear import losses
from pbverify.catalogue.pac_bayes.spaces import CROWDED_CLASSES, SPHERES
from pbverify.catalogue.pac_bayes.terms import budget


@pv.bound(**SPHERES, scale=pv.choices(1, 10, 100), cite="Planted in Alain, equation (3.2)", expect="refuted")
def control_prior_from_sample(sample: pv.Sample, m: int, delta: float, scale: int) -> pv.Sides:
    r"""Langford and Seeger's bound holds for the prior $\mathcal{N}(\eta v_s, I)$, centred on the very sample
    that the risk is measured on.

    It does not: the posterior can equal that prior, and so fit the sample at no cost in divergence.
    """
    risk = sample.mean(losses(scale * sample.centre, np.eye(sample.source.n)))
    return pv.binary_kl(risk, 0.5), budget(0, m, delta)  # Planted: the posterior is its own prior.


@pv.bound(**CROWDED_CLASSES, cite="Planted in Alain, equation (2.1)", expect="refuted")
def control_dropped_kl(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every posterior satisfies
    $\mathrm{kl}(R_s(Q)\|R_d(Q)) \le \frac{1}{m}\ln\frac{2\sqrt{m}}{\delta}$.

    This is (2.1) without its divergence. It is true of any posterior fixed in advance, so only one that is
    chosen against the sample can expose it.
    """
    # The kl is convex, so the worst posterior is on one hypothesis.
    return pv.binary_kl(sample.centre, source.centre), budget(0, m, delta)  # Planted: no divergence.
