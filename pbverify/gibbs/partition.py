"""The log-partition function ln Z = ln ∫ exp(−λR) dπ from Markov chains, by bridge sampling.

The bridge of Meng and Wong (1996) joins the posterior to a Student law fitted to its draws. Its terms are
bounded, so the estimate has a variance at any λ, unlike a mean over the prior or a harmonic mean.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_expit, logsumexp, softmax
from scipy.stats import multivariate_t

from pbverify.errors import InputError
from pbverify.gibbs.target import Target
from pbverify.numerics.arrays import Floats

_DEGREES_OF_FREEDOM = 7


def log_partition_terms(rng: np.random.Generator, target: Target, draws: Floats) -> Floats:
    """Return one term for each of the draws (chains, draws, n), whose mean estimates ln Z.

    A term is the estimate plus that draw's influence on it. So the Monte Carlo error of the terms' mean is
    that of the estimate, autocorrelation included, and stays so when other functions of the draws are added.
    """
    early, late = np.array_split(draws, 2, axis=1)
    # A law fitted to the very draws that it is bridged to would bias ln Z.
    first = _bridge(rng, target, early, fitted_to=late)
    second = _bridge(rng, target, late, fitted_to=early)
    return np.hstack([first, second])


def _bridge(rng: np.random.Generator, target: Target, draws: Floats, *, fitted_to: Floats) -> Floats:
    n = draws.shape[-1]
    w, other = draws.reshape(-1, n), fitted_to.reshape(-1, n)
    if len(np.unique(other, axis=0)) <= n:
        raise InputError(f"The chains visit too few points to estimate ln Z in dimension {n}. Raise `draws`.")
    centre = other.mean(axis=0)
    factor = np.linalg.cholesky(np.atleast_2d(np.cov(other.T)))
    student = multivariate_t(np.zeros(n), df=_DEGREES_OF_FREEDOM)

    def log_ratio(e: Floats) -> Floats:
        return target.log_density(centre + e @ factor.T) - student.logpdf(e) + np.log(factor.diagonal()).sum()

    inside = log_ratio(np.linalg.solve(factor, (w - centre).T).T)
    outside = log_ratio(student.rvs(len(w), random_state=rng).reshape(w.shape))

    def imbalance(log_z: float) -> float:
        return logsumexp(log_expit(outside - log_z)) - logsumexp(log_expit(log_z - inside))

    # This far beyond the chains' own ratios, their side of the balance is all or nothing.
    reach = math.log(len(w)) + abs(outside.max() - inside.min()) + np.ptp(inside)
    log_z = brentq(imbalance, inside.min() - reach, inside.max() + reach)
    influence = softmax(log_expit(outside - log_z)) - softmax(log_expit(log_z - inside))
    return (log_z + len(w) * influence).reshape(draws.shape[:2])
