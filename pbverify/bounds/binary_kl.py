"""The KL divergence between Bernoulli laws, its two inverses, and its exponential moment."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.numerics.special import poisson_kl

_EPS = float(np.finfo(float).eps)
_TINY = float(np.finfo(float).tiny)

# A mean of losses in [0, 1], or of weights that sum to 1, leaves the interval by a few ulps at most.
_ROUNDING_SLACK = 1e-12
# The first guess is at most a third too large, and each step squares the relative error.
_NEWTON_STEPS = 4
# exp(-800) is 0 in a double, so no larger budget moves an inverse.
_LARGEST_LOG_RATIO = 800.0
# Past these odds r, r ln(1 + g/r) is g to the last bit; the cap keeps g/r from underflowing.
_LARGEST_ODDS = 1e100
# What the inverses give away to stay on the safe side: several times the rounding error of the last
# Newton step, and a few steps of the subnormal grid, where errors are not relative.
_SAFETY = 32 * _EPS
_SUBNORMAL_SAFETY = 2e-323
# Elements handled at once: the temporaries stay in cache.
_BLOCK = 8192


def binary_kl(q: ArrayLike, p: ArrayLike) -> Any:
    """Return kl(q‖p) = q ln(q/p) + (1 − q) ln((1 − q)/(1 − p)).

    The result is never negative, and is accurate to 1e-12 relative even where p is next to q.

    Parameters
    ----------
    q, p : array_like
        Probabilities, broadcast together. 0 ln 0 is 0; the divergence is infinite if p is 0 or 1
        and q differs from it.
    """
    return _broadcast(_divergence, _probability(q, "q"), _probability(p, "p"))


def kl_inverse_upper(q: ArrayLike, budget: ArrayLike) -> Any:
    """Return the largest p with kl(q‖p) ≤ budget, rounded up and within 1e-12 relative.

    Parameters
    ----------
    q : array_like
        Empirical risks, in [0, 1].
    budget : array_like
        Non-negative, possibly infinite; broadcast with `q`.
    """
    return _broadcast(_upper, _probability(q, "q"), _budget(budget))


def kl_inverse_lower(q: ArrayLike, budget: ArrayLike) -> Any:
    """Return the smallest p with kl(q‖p) ≤ budget, rounded down and within 1e-12 relative.

    The arguments are those of `kl_inverse_upper`.
    """
    return _broadcast(_lower, _probability(q, "q"), _budget(budget))


def kl_moment(m: int) -> float:
    """Return I_kl(m) = Σₖ C(m, k) (k/m)ᵏ (1 − k/m)^(m−k), which is E exp(m kl(R_s‖R_d)) at any R_d.

    The sum equals 1 + Σ_{k≥1} m! / ((m − k)! mᵏ), whose terms fall like exp(−k²/2m), so that the
    cost is of order √m.
    """
    if not (m >= 1 and float(m).is_integer()):
        raise InputError(f"m must be a positive integer, not {m}.")
    terms = min(int(m), 10 * math.isqrt(int(m)) + 10)  # the last one is below exp(-50)
    return float(1 + np.cumprod(1 - np.arange(terms) / m).sum())


def _divergence(q: Any, p: Any) -> Any:
    gap = p - q
    return poisson_kl(np, q, p, gap) + poisson_kl(np, 1 - q, 1 - p, -gap)


def _upper(q: Any, budget: Any) -> Any:
    p = q - (1 - q) * np.expm1(-_log_ratio(1 - q, q, budget))
    return np.where(budget > 0, np.minimum(p * (1 + _SAFETY) + _SUBNORMAL_SAFETY, 1.0), q)


def _lower(q: Any, budget: Any) -> Any:
    # The exponential turns the last bits of a large exponent into hundreds of ulps, hence a second margin.
    p = q * np.exp(-_log_ratio(q, 1 - q, budget) * (1 + 3 * _EPS))
    return np.where(budget > 0, np.maximum(p * (1 - _SAFETY) - _SUBNORMAL_SAFETY, 0.0), q)


def _log_ratio(mass: Any, rest: Any, budget: Any) -> Any:
    """Return the u ≥ 0 at which shrinking `mass` by the factor exp(−u) costs a kl of `budget`.

    With the odds r = rest/mass and g = 1 − exp(−u), the equation is u − r ln(1 + g/r) = budget/mass.
    Its left side is convex and close to linear wherever it is not close to quadratic, which suits Newton.
    """
    target = np.fmin(budget / mass, _LARGEST_LOG_RATIO)
    odds = np.minimum(rest / mass + _TINY, _LARGEST_ODDS)
    u = target + np.sqrt(2 * target) * np.sqrt(odds / (1 + odds))
    floor = u / 2  # where u is itself of the size of the rounding errors, a step may overshoot 0
    for _ in range(_NEWTON_STEPS):
        g = -np.expm1(-u)
        excess = u - odds * np.log1p(g / odds) - target
        u = np.maximum(u - excess / g * (odds + g) / (1 + odds), floor)
    return u


def _broadcast(function: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    """Apply an elementwise function, in blocks if the arguments are large."""
    try:
        size = np.broadcast(first, second).size
    except ValueError:
        raise InputError(f"Shapes {first.shape} and {second.shape} do not broadcast together.") from None
    with np.errstate(all="ignore"):  # the ends of [0, 1] go through 0/0 and x/0 on purpose
        if size <= _BLOCK:
            return function(first, second)[()]
        with np.nditer([first, second, None], ["external_loop", "buffered"], buffersize=_BLOCK) as blocks:
            for a, b, out in blocks:
                out[...] = function(a, b)
            return blocks.operands[2]


def _probability(value: ArrayLike, name: str) -> Any:
    array, low, high = _with_range(value, name)
    if low >= 0 and high <= 1:
        return array
    if low >= -_ROUNDING_SLACK and high <= 1 + _ROUNDING_SLACK:
        return np.clip(array, 0.0, 1.0)
    raise InputError(f"{name} must lie in [0, 1], not {high if low >= -_ROUNDING_SLACK else low}.")


def _budget(value: ArrayLike) -> Any:
    array, low, _ = _with_range(value, "The budget")
    if not low >= 0:
        raise InputError(f"The budget must be zero or more, not {low}.")
    return array


def _with_range(value: ArrayLike, name: str) -> tuple[Any, float, float]:
    """Return the value in float64 with its extremes, which are NaN if any element is."""
    try:
        array: Any = np.asarray(value, dtype=float)[()] + 0.0  # -0.0 would flip the sign of an infinity
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number or an array of numbers, not {value!r}.") from None
    if array.ndim == 0:
        return array, array, array
    return array, array.min(initial=1.0), array.max(initial=0.0)
