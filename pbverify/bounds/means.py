"""Upper limits on the mean of independent losses in [0, 1], such as those of a fixed predictor on new rows."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pbverify.bounds.arguments import between, checked, frequencies, require_broadcast, require_concrete
from pbverify.bounds.binary_kl import kl_inverse_upper
from pbverify.bounds.rounding import log, risk_limit, root, rounded_up
from pbverify.errors import InputError
from pbverify.numerics.arrays import Array, Floats
from pbverify.numerics.binomial import upper_limit
from pbverify.numerics.definitions import accurate_to

#: m times a mean may miss a whole number by this share, which the binomial limit's own margin covers.
_COUNT_ROUNDING = 1e-13
#: Just short of all, so that a loss of 1 leaves the boldest bettor something.
_LARGEST_STAKE = 0.999
#: The betting limit is located to this relative width, and then raised by a hundred times as much.
_ROOT_WIDTH = 1e-12


def hoeffding(risk: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """Hoeffding's (1963) bound: risk + √(ln(1/δ)/2m).

    Parameters
    ----------
    risk : array_like
        The mean of m independent losses in [0, 1] with one law. The predictor must not depend on them.
    m : array_like
    delta : array_like
        The probability that the bound is below the true mean.
    """
    risk, m, delta = checked(risk=risk, m=m, delta=delta)
    return risk_limit(risk + root(-log(delta) / (2 * m)))


def chernoff(risk: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """The kl form of Hoeffding's (1963) bound: the largest R with kl(risk‖R) ≤ ln(1/δ)/m.

    It has the arguments and assumptions of `hoeffding`, which is never lower.
    """
    risk, m, delta = checked(risk=risk, m=m, delta=delta)
    return kl_inverse_upper(risk, rounded_up(-log(delta) / m))


def monte_carlo(risk: ArrayLike, draws: ArrayLike, delta: ArrayLike) -> Array:
    """An upper limit on a posterior's empirical risk, from that of predictors drawn from it.

    This is `chernoff` over the draws (Langford and Caruana, 2001). Pass the result to a PAC-Bayes bound as
    its `risk`; the two fail with probability at most the sum of their δ.

    Parameters
    ----------
    risk : array_like
        The mean empirical risk of `draws` independent predictors, drawn after the posterior was fitted.
    """
    risk, draws, delta = checked(risk=risk, draws=draws, delta=delta)
    return chernoff(risk, draws, delta)


def bernstein(risk: ArrayLike, m: ArrayLike, delta: ArrayLike, true_variance: ArrayLike) -> Array:
    """Bernstein's bound: risk + √(2·true_variance·ln(1/δ)/m) + ln(1/δ)/3m.

    The form is that of Boucheron, Lugosi and Massart (2013), and the assumptions are those of `hoeffding`.
    `true_variance` bounds the variance of one loss and is known beforehand; for the sample's, use
    `maurer_pontil`.
    """
    risk, m, delta, variance = checked(risk=risk, m=m, delta=delta, true_variance=true_variance)
    cost = -log(delta) / m
    return risk_limit(risk + root(2 * variance * cost) + cost / 3)


def maurer_pontil(risk: ArrayLike, m: ArrayLike, delta: ArrayLike, variance: ArrayLike) -> Array:
    """The empirical Bernstein bound: risk + √(2·variance·ln(2/δ)/m) + 7 ln(2/δ)/(3(m − 1)).

    Maurer and Pontil (2009). `variance` is that of the m ≥ 2 losses, with the divisor m − 1. The
    assumptions are those of `hoeffding`.
    """
    risk, m, delta, variance = checked(risk=risk, m=m, delta=delta, variance=variance)
    m = between(m, 2, math.inf, "m must be at least 2 for a sample variance")
    level = math.log(2) - log(delta)
    return risk_limit(risk + root(2 * variance * level / m) + 7 * level / (3 * (m - 1)))


def binomial(errors: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """The exact bound for 0-1 losses: the R at which `errors` or fewer in m rows have probability δ.

    Clopper and Pearson (1934). `errors` is a count, not a rate; for losses between 0 and 1, use
    `hoeffding_bentkus`. The other assumptions are those of `hoeffding`. JAX cannot trace it.
    """
    require_concrete("binomial", errors, m, delta)
    errors, m, delta = checked(errors=errors, m=m, delta=delta)
    if np.any(errors > m):
        raise InputError("errors must be at most m, the number of rows.")
    return _binomial_limits(errors, m, delta)


def hoeffding_bentkus(risk: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """The lesser of `chernoff` and of `binomial` for ⌈m·risk⌉ errors at δ/e (Bentkus, 2004).

    Both bound the same tail, so the choice is free (Bates, Angelopoulos, Lei, Malik and Jordan, 2021). The
    arguments and assumptions are those of `hoeffding`. JAX cannot trace it.
    """
    require_concrete("hoeffding_bentkus", risk, m, delta)
    risk, m, delta = checked(risk=risk, m=m, delta=delta)
    errors = np.ceil(m * risk * (1 - _COUNT_ROUNDING))
    return np.minimum(chernoff(risk, m, delta), _binomial_limits(errors, m, delta / math.e))


def betting(losses: ArrayLike, delta: ArrayLike, *, counts: ArrayLike | None = None) -> Array:
    """The least mean R against which bets on the losses would have multiplied their capital by 1/δ.

    A stake s turns 1 into ∏ᵢ (1 + s(R − lossᵢ)/(1 − R)), whose expectation is 1 if R is the true mean. The
    capital is split evenly over ⌈log₄ m⌉ stakes that halve from 0.999: the diversified Kelly strategy of
    Waudby-Smith and Ramdas (2024), on a geometric grid. It adapts to the variance, and the order of the
    losses does not matter. The assumptions are those of `hoeffding`. JAX cannot trace it.

    Parameters
    ----------
    losses : array_like, shape (..., k)
        Each sample on the last axis. The other axes broadcast with `delta`.
    counts : array_like, shape (..., k), optional
        How many rows have each loss.
    """
    require_concrete("betting", losses, delta, counts)
    (losses,) = checked(losses=losses)
    (delta,) = checked(delta=delta)
    if losses.ndim == 0:
        raise InputError("losses must hold the loss of each row, not their mean.")
    shares, m = frequencies(counts, losses.shape)
    require_broadcast({"samples": np.broadcast_shapes(losses.shape, shares.shape)[:-1], "delta": delta.shape})
    stakes = _LARGEST_STAKE / 2.0 ** np.arange(max(math.ceil(math.log2(m) / 2), 1))
    return _least_rejected_mean(losses, m * shares, stakes, -log(delta))


def _binomial_limits(errors: Array, m: Array, delta: Array) -> Array:
    """`upper_limit`, broadcast. Samples of one size share their few distinct counts."""
    limits = np.vectorize(upper_limit, otypes=[float])
    if np.ndim(errors) == 0 or np.ndim(m) or np.ndim(delta):
        return limits(errors, m, delta)[()]
    distinct = np.unique(errors)
    return limits(distinct, m, delta)[np.searchsorted(distinct, errors)]


def _log_capital(mean: Array, losses: Array, counts: Array, stakes: Floats) -> Array:
    """What the bets against a `mean` (...) make of 1 on the losses (..., k). It rises with the mean."""
    gains = (mean[..., None] - losses) / (1 - mean[..., None])
    each = [(counts * np.log1p(stake * gains)).sum(axis=-1) for stake in stakes]
    return np.logaddexp.reduce(each) - math.log(len(stakes))


@accurate_to(1e-9)
def _least_rejected_mean(losses: Floats, counts: Floats, stakes: Floats, level: Array) -> Array:
    """Solve `_log_capital` = `level`, rounded up; 1 where the capital never gets there."""
    from scipy.optimize.elementwise import find_root  # Slow to import, and needed by no other bound.

    *shape, k = np.broadcast_shapes(losses.shape, counts.shape, (*np.shape(level), 1))
    losses, counts = (np.broadcast_to(array, (*shape, k)).reshape(-1, k) for array in (losses, counts))
    levels = np.broadcast_to(level, shape).ravel()
    samples = np.arange(len(losses))
    top = 1 - _ROOT_WIDTH

    def surplus(mean: Floats, sample: Array) -> Floats:
        return _log_capital(mean, losses[sample], counts[sample], stakes) - levels[sample]

    found = find_root(surplus, (0.0, top), args=(samples,), tolerances={"xrtol": _ROOT_WIDTH})
    limit = np.fmin(found.x * (1 + 100 * _ROOT_WIDTH), top)
    return np.where(surplus(limit, samples) >= 0, limit, 1.0).reshape(shape)[()]
