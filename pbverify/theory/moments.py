"""Exact moments of sgn(w′x) and relu(w′x) when w is drawn from a posterior.

For an elliptical law w′x = ℓ + sZ, with ℓ = loc′x, s² = x′·scatter·x and Z the family's standard marginal.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, finite_array
from pbverify.theory.families import Family, log_generator, radius, standard_law
from pbverify.theory.marginals import Marginal
from pbverify.theory.posteriors import Posterior, parts
from pbverify.theory.tabulated_marginal import TabulatedMarginal

__all__ = ["Projection", "log_generator", "marginal", "projections", "relu_moments", "sign_moments"]

# 1 − 2S magnifies the error of S at most a hundredfold while it stays above this.
_NEARLY_BALANCED = 0.01
# A sum of squares outside this range has lost terms to underflow, or is about to overflow.
_SMALLEST_SQUARE, _LARGEST_SQUARE = 1e-280, 1e280


class Projection(NamedTuple):
    """The law of w′x under one component, for each x: loc + scale·Z."""

    weight: float
    loc: Floats
    scale: Floats
    marginal: Marginal

    @property
    def margin(self) -> Floats:
        """loc/scale, and 0 where x is 0."""
        with np.errstate(over="ignore"):
            return self.loc / np.where(self.scale > 0, self.scale, np.inf)

    def relu_moments(self) -> tuple[Floats, Floats]:
        """Return the mean and the variance of max(0, loc + scale·Z)."""
        a = np.abs(self.margin)
        first, second = self.marginal.excess(a)
        mean = np.maximum(self.loc, 0) + self.scale * np.where(self.scale > 0, first, 0)
        if np.isinf(variance := self.marginal.variance):
            return mean, np.where(self.scale > 0, np.inf, 0)
        # Above 0 the moments are those of Z less what the relu cuts off, so that a² never has to cancel.
        spread = np.where(self.loc > 0, variance - second - 2 * first * a, second) - first**2
        return mean, self.scale * (self.scale * spread)


def marginal(family: str | Family, n: int, shape: float | None = None) -> Marginal:
    """Return the law of one coordinate of the family's standard law on Rⁿ.

    With n = 1 this is the law on the line that has the family's generator.
    """
    return _marginal(*standard_law(family, n, shape))


def sign_moments(q: Posterior, x: ArrayLike) -> tuple[Any, Any]:
    """Return the mean and the variance of sgn(w′x) for w ~ q.

    With S = P(Z > |ℓ|/s) they are sgn(ℓ)(1 − 2S) and 4S(1 − S).

    Parameters
    ----------
    q : posterior or mixture
    x : array_like, shape (n,) or (k, n)
        Non-zero points. The results are scalars, or have shape (k,).
    """
    laws, pick = at_nonzero_points(q, x)
    mean = positive = negative = np.zeros(1)
    for law in laws:
        margin = law.margin
        tail = law.marginal.survival(np.abs(margin))
        central = 1 - 2 * tail
        if (balanced := (central < _NEARLY_BALANCED) & (margin != 0)).any():
            central[balanced] = law.marginal.central(margin[balanced])
        mean = mean + law.weight * np.sign(margin) * central
        positive = positive + law.weight * np.where(margin > 0, 1 - tail, tail)
        negative = negative + law.weight * np.where(margin > 0, tail, 1 - tail)
    return mean[pick], 4 * (positive * negative)[pick]


def relu_moments(q: Posterior, x: ArrayLike) -> tuple[Any, Any]:
    """Return the mean and the variance of max(0, w′x) for w ~ q; either may be infinite.

    The arguments are those of `sign_moments`.
    """
    laws, pick = at_nonzero_points(q, x)
    weights = np.array([law.weight for law in laws])
    means, variances = np.array([law.relu_moments() for law in laws]).swapaxes(0, 1)
    mean, variance = weights @ means, weights @ variances
    if len(laws) > 1 and np.isfinite(mean).all():
        variance += weights @ (means - mean) ** 2
    return mean[pick], variance[pick]


def projections(q: Posterior, rows: Floats) -> list[Projection]:
    """Return the law of w′x under each component of q, for the x in `rows`, of shape (k, n)."""
    laws = []
    for weight, component in parts(q):
        if rows.shape[1:] != component.event_shape:
            raise InputError(
                f"The posterior has dimension {component.event_shape[0]}, but points have {rows.shape[1]}."
            )
        scale = _norms(rows @ component.scale_tril)
        laws.append(Projection(weight, rows @ component.loc, scale, marginal(*component.law)))
    return laws


@lru_cache(maxsize=256)
def _marginal(family: Family, n: int, shape: float | None) -> Marginal:
    return TabulatedMarginal(radius(family, n, shape)) if family.marginal is None else family.marginal(shape)


def at_nonzero_points(q: Posterior, x: ArrayLike) -> tuple[list[Projection], int | slice]:
    """Return the projections, and the index that gives a result the shape that `x` calls for."""
    points = finite_array(x, "x")
    if points.ndim not in (1, 2):
        raise InputError(f"x must have shape (n,) or (k, n), not {points.shape}.")
    laws = projections(q, np.atleast_2d(points))
    if not laws[0].scale.all():
        which = "x" if points.ndim == 1 else f"Row {laws[0].scale.argmin()} of x"
        raise InputError(f"{which} is zero, so that w′x is 0 for every w. The moments need x ≠ 0.")
    return laws, 0 if points.ndim == 1 else slice(None)


def _norms(rows: Floats) -> Floats:
    squares = np.einsum("ki,ki->k", rows, rows)
    norms = np.sqrt(squares)
    if (extreme := (squares < _SMALLEST_SQUARE) | (squares > _LARGEST_SQUARE)).any():
        norms[extreme] = np.hypot.reduce(rows[extreme], axis=1, initial=0.0)
    return norms
