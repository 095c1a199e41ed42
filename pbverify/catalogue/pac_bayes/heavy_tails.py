"""Langford and Seeger's bound for linear classifiers whose posterior is elliptical but not Gaussian."""

from functools import lru_cache
from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.pac_bayes.linear import SHIFTS_AND_SPREADS, losses, risk_divergence, with_tails
from pbverify.catalogue.pac_bayes.spaces import LINEAR_CLASSES, VECTORS
from pbverify.catalogue.pac_bayes.terms import budget, gaussian_terms

SPACES: dict[str, Any] = {**LINEAR_CLASSES, **SHIFTS_AND_SPREADS, "prior_loc": VECTORS, "printed": False}


@lru_cache(maxsize=256)
def _negentropy(family: str, n: int, shape: float | None) -> float:
    """The KL from the family to the Gaussian with the same centre and covariance."""
    q = pv.posterior(family, np.zeros(n), np.eye(n), shape)
    return pv.kl_divergence(q, pv.posterior("gaussian", q.loc, q.covariance))


def _sides(
    family: str, shape: float | None, sample: pv.Sample, prior_loc: Any, shift: Any, spread: Any, **point: Any
) -> pv.Sides:
    """Against a Gaussian prior, the KL is that of the Gaussian with Q's covariance, plus Q's negentropy."""
    n = sample.source.n
    law = pv.marginal(family, n, shape)
    loss = losses(prior_loc + shift, spread / law.variance, lambda z: law.survival(-z))
    divergence = sum(gaussian_terms(shift, np.eye(n), spread)) / 2 + _negentropy(family, n, shape)
    return risk_divergence(sample, loss), budget(divergence, sample.m, point["delta"])


@with_tails
@pv.bound(**SPACES, nu=pv.reals(2.1, 30, log=True), cite="Alain, equation (2.1), for Student posteriors")
def langford_seeger_student_t(sample: pv.Sample, nu: float, **point: Any) -> pv.Sides:
    r"""Against a prior $\mathcal{N}(p, I)$, (2.1) holds with probability $1-\delta$ for every Student
    posterior with $\nu$ degrees of freedom, whatever its centre and scatter.

    Both are optimised against each sample. For $\nu \le 2$ the divergence from this prior is infinite.
    """
    return _sides("student_t", nu, sample, **point)


@with_tails
@pv.bound(**SPACES, cite="Alain, equation (2.1), for Laplace posteriors")
def langford_seeger_laplace(sample: pv.Sample, **point: Any) -> pv.Sides:
    r"""Against a prior $\mathcal{N}(p, I)$, (2.1) holds with probability $1-\delta$ for every elliptical
    posterior with Laplace marginals. Its centre and scatter are optimised against each sample."""
    return _sides("laplace_mixture", None, sample, **point)


@with_tails
@pv.bound(**SPACES, cite="Alain, equation (2.1), for logistic posteriors")
def langford_seeger_logistic(sample: pv.Sample, **point: Any) -> pv.Sides:
    r"""Against a prior $\mathcal{N}(p, I)$, (2.1) holds with probability $1-\delta$ for every elliptical
    posterior with logistic marginals. Its centre and scatter are optimised against each sample."""
    return _sides("logistic_mixture", None, sample, **point)
