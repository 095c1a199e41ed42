"""Confidence limits for a binomial probability (Clopper and Pearson, 1934). Counts may be fractional.

SciPy's inverses of the incomplete beta function are far off for some arguments, and NaN for others. They
serve as first guesses, which the function itself must confirm.
"""

import math
import sys
from collections.abc import Callable

import numpy as np
from scipy import special

from pbverify.numerics.definitions import defined_as
from pbverify.numerics.special import log_beta_tail

#: A limit is located to this relative width, and then moved out by as much again: well above the error of
#: the special functions, so that rounding never narrows an interval.
_WIDTH = 5e-11
#: Below this, the factors of SciPy's incomplete beta function may underflow before their product does.
_FAR_TAIL = 1e-100


def _plain_upper(k: float, n: int, alpha: float) -> float:
    return 1.0 if k >= n else special.betainccinv(k + 1, n - k, alpha)


def _plain_lower(k: float, n: int, alpha: float) -> float:
    return 0.0 if k <= 0 else special.betaincinv(k, n - k + 1, alpha)


@defined_as(_plain_upper)
def upper_limit(successes: float, trials: float, alpha: float) -> float:
    """The probability at which this many successes or fewer have the chance `alpha`, rounded up."""
    if successes >= trials or alpha <= 0:
        return 1.0
    a, b = _not_whole(successes + 1), float(trials - successes)

    def is_above(p: float) -> bool:
        return _is_within(special.betaincc(a, b, p), alpha, b, a, 1 - p, p)

    return min(_bracket(is_above, float(special.betainccinv(a, b, alpha)))[1] * (1 + _WIDTH), 1.0)


@defined_as(_plain_lower)
def lower_limit(successes: float, trials: float, alpha: float) -> float:
    """The probability at which this many successes or more have the chance `alpha`, rounded down."""
    if successes <= 0 or alpha <= 0:
        return 0.0
    a, b = _not_whole(successes), float(trials - successes + 1)

    def is_above(p: float) -> bool:
        return not _is_within(special.betainc(a, b, p), alpha, a, b, p, 1 - p)

    return _bracket(is_above, float(special.betaincinv(a, b, alpha)))[0] * (1 - _WIDTH)


def _not_whole(count: float) -> float:
    """The next double. For two whole numbers, SciPy sums powers of a rounded 1 − p, and loses `trials` ulps."""
    return math.nextafter(count, math.inf)


def _is_within(tail: float, alpha: float, a: float, b: float, x: float, y: float) -> bool:
    """Whether I_x(a, b) ≤ alpha, given SciPy's value of it, and y = 1 − x."""
    if max(tail, alpha) < _FAR_TAIL:
        return bool(log_beta_tail(np, a, b, x, y) <= math.log(alpha))
    return bool(tail <= alpha)


def _bracket(is_above: Callable[[float], bool], guess: float) -> tuple[float, float]:
    """Two neighbours in [0, 1] between which `is_above` turns true. A right guess needs no bisection."""
    low, high = 0.0, 1.0
    smallest = sys.float_info.min
    first_tries = [smallest, guess * (1 + _WIDTH / 3), guess * (1 - _WIDTH / 3)]
    while high > max(low * (1 + _WIDTH), smallest):
        p = first_tries.pop() if first_tries else math.sqrt(low) * math.sqrt(high)
        if max(low, smallest) <= p < high:
            low, high = (low, p) if is_above(p) else (p, high)
    return low, high
