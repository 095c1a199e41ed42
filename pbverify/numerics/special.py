"""Special functions in forms that keep their digits where those of SciPy or JAX lose them.

`xp` is NumPy or ``jax.numpy``.
"""

import math
from types import ModuleType

from pbverify.numerics.arrays import Array, count_down, special
from pbverify.numerics.definitions import defined_as

# B₂ₖ/(2k(2k − 1)). From _STIRLING_FROM on, the first term left out is below 1e-16.
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360)
_STIRLING_FROM = 12.0
# They reach the last bit from 2.5 standard deviations out.
_FRACTION_TERMS = 36
# Below this |b - a| / (b + a), nine terms of the series of artanh reach the last bit; above it, the
# plain formula loses under two digits.
_SERIES_RANGE = 0.125
_SERIES_DENOMINATORS = range(19, 1, -2)


def poisson_kl(xp: ModuleType, a: Array, b: Array, gap: Array) -> Array:
    """Return a ln(a/b) + gap for gap = b − a. It is non-negative, so two of them add without loss."""
    s = gap / (a + b)  # ln(b/a) = 2 artanh(s)
    square, series = s * s, 0.0
    for denominator in _SERIES_DENOMINATORS:
        series = (series + 1 / denominator) * square
    plain = gap - a * xp.log(xp.fmin(b / a, xp.finfo(float).max))  # fmin also drops the NaN of 0/0
    return xp.where(abs(s) < _SERIES_RANGE, s * (gap - 2 * a * series), plain)


@defined_as(lambda xp, a, h: special(xp).gammaln(a + h) - special(xp).gammaln(a) - h * xp.log(a))
def log_gamma_ratio(xp: ModuleType, a: Array, h: Array) -> Array:
    """Return ln Γ(a + h) − ln Γ(a) − h ln a, which tends to 0 as a grows."""
    return (a + h - 0.5) * xp.log1p(h / a) - h + _stirling_error(xp, a + h) - _stirling_error(xp, a)


@defined_as(lambda xp, a, h: special(xp).digamma(a + h) - special(xp).digamma(a))
def digamma_gap(xp: ModuleType, a: Array, h: Array) -> Array:
    """Return ψ(a + h) − ψ(a), to relative accuracy however large a is."""
    return xp.log1p(h / a) + h / (a + h) / (2 * a) + _stirling_slope(xp, a + h) - _stirling_slope(xp, a)


def log_beta_tail(xp: ModuleType, a: Array, b: Array, x: Array, y: Array) -> Array:
    """Return ln I_x(a, b), for y = 1 − x and an x well below the mean a/(a + b)."""
    total, gap = a + b, b * x - a * y
    deviance = poisson_kl(xp, a, total * x, gap) + poisson_kl(xp, b, total * y, -gap)
    error = _stirling_error(xp, total) - _stirling_error(xp, a) - _stirling_error(xp, b)
    return error - deviance + xp.log(xp.sqrt(a / total * b / (2 * math.pi)) / beta_fraction(xp, a, b, x, y))


def beta_fraction(xp: ModuleType, a: Array, b: Array, x: Array, y: Array) -> Array:
    """Return xᵃyᵇ/(B(a, b)·I_x(a, b)) under the conditions of `log_beta_tail`.

    The continued fraction is that of DiDonato and Morris (1992), which does not cancel when x is near 1.
    """
    lead = a * y - b * x + 1

    def nest(k: Array, rest: Array) -> Array:
        shared = k * (b - k) * x / (a + 2 * k - 1)
        denominator = k + shared + (a + k) / (a + 2 * k + 1) * (lead + k * (2 - x))
        return shared * (a + k - 1) * ((a + b + k - 1) / (a + 2 * k - 1) * x) / (denominator + rest)

    return a / (a + 1) * lead + count_down(xp, _FRACTION_TERMS, nest, xp.zeros_like(lead, dtype=float))


def _stirling_error(xp: ModuleType, x: Array) -> Array:
    """ln Γ(x) − (x − ½) ln x + x − ½ ln 2π."""
    small, inverse = _both_ranges(xp, x)
    direct = special(xp).gammaln(small) - (small - 0.5) * xp.log(small) + small - math.log(2 * math.pi) / 2
    series = sum(factor * inverse ** (2 * k + 1) for k, factor in enumerate(_STIRLING))
    return xp.where(x < _STIRLING_FROM, direct, series)


def _stirling_slope(xp: ModuleType, x: Array) -> Array:
    """The derivative of `_stirling_error`, ψ(x) − ln x + 1/(2x)."""
    small, inverse = _both_ranges(xp, x)
    series = -sum((2 * k + 1) * factor * inverse ** (2 * k + 2) for k, factor in enumerate(_STIRLING))
    return xp.where(x < _STIRLING_FROM, special(xp).digamma(small) - xp.log(small) + 0.5 / small, series)


def _both_ranges(xp: ModuleType, x: Array) -> tuple[Array, Array]:
    """x for the direct formula and 1/x for the series, each harmless where the other is used."""
    return xp.where(x < _STIRLING_FROM, x, 1.0), 1 / xp.where(x < _STIRLING_FROM, _STIRLING_FROM, x)
