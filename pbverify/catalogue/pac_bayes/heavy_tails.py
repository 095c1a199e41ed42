"""Langford and Seeger's bound for linear classifiers whose posterior is elliptical but not Gaussian."""

from functools import lru_cache

import numpy as np

import pbverify as pv
from pbverify.bounds import pac_bayes
from pbverify.catalogue.pac_bayes.adversaries.linear import LinearPosterior, worst_linear_posterior
from pbverify.catalogue.pac_bayes.spaces import LINEAR_CLASSES, VECTORS, with_ascent


@lru_cache(maxsize=256)
def _negentropy(family: str, n: int, shape: float | None) -> float:
    """The KL from the family to the Gaussian with the same centre and covariance."""
    q = pv.posterior(family, np.zeros(n), np.eye(n), shape)
    return pv.kl_divergence(q, pv.posterior("gaussian", q.loc, q.covariance))


def worst_of_family(
    sample: pv.Sample, prior_loc: np.ndarray, delta: float, family: str, shape: float | None = None
) -> LinearPosterior:
    """Against a Gaussian prior, the KL is that of the Gaussian with Q's covariance, plus Q's negentropy."""
    n = sample.source.n
    gaussian = pac_bayes.known_prior(prior_loc, np.eye(n), sample.m, np.log(delta))
    bound = gaussian._replace(offset=2 * _negentropy(family, n, shape))
    return worst_linear_posterior(sample, bound, marginal=pv.marginal(family, n, shape))


@with_ascent
@pv.bound(
    **LINEAR_CLASSES,
    prior_loc=VECTORS,
    nu=pv.reals(2.1, 30, log=True),
    cite="Alain, equation (2.1), for Student posteriors",
    printed=False,
)
def langford_seeger_student_t(sample: pv.Sample, prior_loc: np.ndarray, nu: float, delta: float) -> pv.Sides:
    r"""Against a prior $\mathcal{N}(p, I)$, (2.1) holds with probability $1-\delta$ for every Student
    posterior with $\nu$ degrees of freedom, whatever its centre and scatter.

    Both are optimised against each sample. For $\nu \le 2$ the divergence from this prior is infinite.
    """
    return worst_of_family(sample, prior_loc, delta, "student_t", nu).sides


@with_ascent
@pv.bound(
    **LINEAR_CLASSES, prior_loc=VECTORS, cite="Alain, equation (2.1), for Laplace posteriors", printed=False
)
def langford_seeger_laplace(sample: pv.Sample, prior_loc: np.ndarray, delta: float) -> pv.Sides:
    r"""Against a prior $\mathcal{N}(p, I)$, (2.1) holds with probability $1-\delta$ for every elliptical
    posterior with Laplace marginals. Its centre and scatter are optimised against each sample."""
    return worst_of_family(sample, prior_loc, delta, "laplace_mixture").sides


@with_ascent
@pv.bound(
    **LINEAR_CLASSES, prior_loc=VECTORS, cite="Alain, equation (2.1), for logistic posteriors", printed=False
)
def langford_seeger_logistic(sample: pv.Sample, prior_loc: np.ndarray, delta: float) -> pv.Sides:
    r"""Against a prior $\mathcal{N}(p, I)$, (2.1) holds with probability $1-\delta$ for every elliptical
    posterior with logistic marginals. Its centre and scatter are optimised against each sample."""
    return worst_of_family(sample, prior_loc, delta, "logistic_mixture").sides
