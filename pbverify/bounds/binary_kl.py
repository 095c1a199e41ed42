"""The KL divergence between Bernoulli laws, its two inverses, and its exponential moment."""

import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gamma, gammaincc, rel_entr

from pbverify.bounds.arguments import checked, require_concrete
from pbverify.errors import InputError
from pbverify.numerics.arrays import namespace, precision
from pbverify.numerics.definitions import defined_as, solve_increasing
from pbverify.numerics.special import poisson_kl

# The first guess is at most a third too large, and each step squares the relative error.
_NEWTON_STEPS = 4
# exp(-800) is 0 in a double, so no larger budget moves an inverse.
_LARGEST_LOG_RATIO = 800.0
# Past the odds r = eps⁻², r ln(1 + g/r) is g to the last bit; a cap there keeps g/r from underflowing.
_LARGEST_ODDS_POWER = -2
# What the inverses give away to stay on the safe side: several times the rounding error of the last
# Newton step, and a few steps of the subnormal grid, where errors are not relative.
_SAFETY_ULPS = 32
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
    require_concrete("binary_kl", q, p)
    return _in_blocks(_divergence, *checked(q=q, p=p))


def kl_inverse_upper(q: ArrayLike, budget: ArrayLike) -> Any:
    """Return the largest p with kl(q‖p) ≤ budget, rounded up and within 1e-12 relative.

    Under a JAX transformation it has the caller's precision, and is differentiated implicitly.

    Parameters
    ----------
    q : array_like
        Empirical risks, in [0, 1].
    budget : array_like
        Non-negative, possibly infinite; broadcast with `q`.
    """
    return _solve(_upper, *checked(q=q, budget=budget))


def kl_inverse_lower(q: ArrayLike, budget: ArrayLike) -> Any:
    """Return the smallest p with kl(q‖p) ≤ budget, rounded down and within 1e-12 relative.

    The arguments are those of `kl_inverse_upper`.
    """
    return _solve(_lower, *checked(q=q, budget=budget))


@defined_as(lambda m: gammaincc(m + 1, m) * gamma(m + 1) * (math.e / m) ** m)
def kl_moment(m: int) -> float:
    """Return I_kl(m) = Σₖ C(m, k) (k/m)ᵏ (1 − k/m)^(m−k), which is E exp(m kl(R_s‖R_d)) at any R_d.

    The sum equals 1 + Σ_{k≥1} m! / ((m − k)! mᵏ), whose terms fall like exp(−k²/2m), so that the
    cost is of order √m.
    """
    if not (m >= 1 and float(m).is_integer()):
        raise InputError(f"m must be a positive integer, not {m}.")
    terms = min(int(m), 10 * math.isqrt(int(m)) + 10)  # the last one is below exp(-50)
    return float(1 + np.cumprod(1 - np.arange(terms) / m).sum())


def _plain_divergence(q: Any, p: Any) -> Any:
    return rel_entr(q, p) + rel_entr(1 - q, 1 - p)


@np.vectorize
def _plain_upper(q: float, budget: float) -> float:
    return solve_increasing(lambda p: _plain_divergence(q, p), budget, q, 1)


@np.vectorize
def _plain_lower(q: float, budget: float) -> float:
    return solve_increasing(lambda p: -_plain_divergence(q, p), -budget, 0, q)


@defined_as(lambda xp, q, p: _plain_divergence(q, p))
def _divergence(xp: ModuleType, q: Any, p: Any) -> Any:
    gap = p - q
    return poisson_kl(xp, q, p, gap) + poisson_kl(xp, 1 - q, 1 - p, -gap)


def _solve(solver: Callable[[ModuleType, Any, Any], Any], q: Any, budget: Any) -> Any:
    if namespace(q, budget) is np:
        return _in_blocks(solver, q, budget)
    from pbverify.bounds.implicit_gradient import traced_inverse

    return traced_inverse(solver, q, budget)


@defined_as(lambda xp, q, budget: _plain_upper(q, budget))
def _upper(xp: ModuleType, q: Any, budget: Any) -> Any:
    p = q - (1 - q) * xp.expm1(-_log_ratio(xp, 1 - q, q, budget))
    safe = p * (1 + _SAFETY_ULPS * precision(xp).eps) + _SUBNORMAL_SAFETY
    return xp.where(budget > 0, xp.minimum(safe, 1.0), q)


@defined_as(lambda xp, q, budget: _plain_lower(q, budget))
def _lower(xp: ModuleType, q: Any, budget: Any) -> Any:
    eps = precision(xp).eps
    # The exponential turns the last bits of a large exponent into hundreds of ulps, hence a second margin.
    p = q * xp.exp(-_log_ratio(xp, q, 1 - q, budget) * (1 + 3 * eps))
    return xp.where(budget > 0, xp.maximum(p * (1 - _SAFETY_ULPS * eps) - _SUBNORMAL_SAFETY, 0.0), q)


def _log_ratio(xp: ModuleType, mass: Any, rest: Any, budget: Any) -> Any:
    """Return the u ≥ 0 at which shrinking `mass` by the factor exp(−u) costs a kl of `budget`.

    With the odds r = rest/mass and g = 1 − exp(−u), the equation is u − r ln(1 + g/r) = budget/mass.
    Its left side is convex and close to linear wherever it is not close to quadratic, which suits Newton.
    """
    limits = precision(xp)
    target = xp.fmin(budget / mass, _LARGEST_LOG_RATIO)
    odds = xp.minimum(rest / mass + limits.tiny, limits.eps**_LARGEST_ODDS_POWER)
    u = target + xp.sqrt(2 * target) * xp.sqrt(odds / (1 + odds))
    floor = u / 2  # where u is itself of the size of the rounding errors, a step may overshoot 0
    for _ in range(_NEWTON_STEPS):
        g = -xp.expm1(-u)
        excess = u - odds * xp.log1p(g / odds) - target
        u = xp.maximum(u - excess / g * (odds + g) / (1 + odds), floor)
    return u


@defined_as(lambda function, first, second: function(np, first, second))
def _in_blocks(function: Callable[[ModuleType, Any, Any], Any], first: Any, second: Any) -> Any:
    """Apply an elementwise function in NumPy, in blocks if the arguments are large."""
    with np.errstate(all="ignore"):  # the ends of [0, 1] go through 0/0 and x/0 on purpose
        if np.broadcast(first, second).size <= _BLOCK:
            return function(np, first, second)[()]
        with np.nditer([first, second, None], ["external_loop", "buffered"], buffersize=_BLOCK) as blocks:
            for a, b, out in blocks:
                out[...] = function(np, a, b)
            return blocks.operands[2]
