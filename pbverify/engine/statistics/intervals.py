"""Confidence intervals. Each misses its target with probability at most `alpha`, half on either side."""

import math

import numpy as np
from scipy import optimize, special

from pbverify.numerics import binomial

STAKES = np.linspace(0.1, 1, 10)[:, None]


def clopper_pearson(successes: float, trials: int, alpha: float) -> tuple[float, float]:
    """For a binomial probability. A fractional count is rounded outwards."""
    low = binomial.lower_limit(math.floor(successes), trials, alpha / 2)
    return low, binomial.upper_limit(math.ceil(successes), trials, alpha / 2)


def unit_mean_interval(mean: float, variance: float, count: int, alpha: float) -> tuple[float, float]:
    """For the mean of any law on [0, 1].

    Binomial tails, times e, bound those of any such sum (Bentkus, 2004), which suits signs. The empirical
    Bernstein bound (Maurer and Pontil, 2009) suits a small variance. Each gets half of `alpha`.
    """
    low, high = clopper_pearson(min(max(mean, 0), 1) * count, count, alpha / (2 * math.e))
    logarithm, spare = math.log(8 / alpha), max(count - 1, 1)
    reach = math.sqrt(2 * variance * logarithm / spare) + 7 * logarithm / (3 * spare)
    return max(low, mean - reach), min(high, mean + reach)


def positive_mean_floor(values: np.ndarray, alpha: float) -> float:
    """A lower limit for the mean of any law on [0, ∞), from independent values.

    If the mean were μ, betting a share λ on each value/μ would be a fair game, whose winnings pass
    2/alpha with probability at most alpha/2 (Markov).
    """
    if not values.any():
        return 0.0
    mean = values.mean()

    def surprise(log_ratio: float) -> float:
        with np.errstate(divide="ignore"):
            winnings = np.log1p(STAKES * (values / mean * math.exp(log_ratio) - 1)).sum(axis=1)
        return special.logsumexp(winnings) - math.log(len(STAKES) * 2 / alpha)

    return mean * math.exp(-optimize.brentq(surprise, 0, 100))
