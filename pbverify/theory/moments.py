"""Exact moments of sgn(w′x) and relu(w′x) when w is drawn from a posterior.

For an elliptical law w′x = ℓ + sZ, with ℓ = loc′x, s² = x′·scatter·x and Z the family's standard marginal.
"""

from collections.abc import Iterable
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, fresh, namespace, real_array
from pbverify.numerics.definitions import QUADRATURE, accurate_to
from pbverify.theory.distributions import Posterior
from pbverify.theory.families import Family, radius, standard_law
from pbverify.theory.marginals import Marginal
from pbverify.theory.posteriors import parts
from pbverify.theory.tabulated_marginal import UNTRACEABLE, TabulatedMarginal

# 1 − 2S magnifies the error of S at most a hundredfold while it stays above this.
_NEARLY_BALANCED = 0.01
# A sum of squares outside this range has lost terms to underflow, or is about to overflow.
_SMALLEST_SQUARE, _LARGEST_SQUARE = 1e-280, 1e280


class Projection(NamedTuple):
    """The law of w′x under one component, for each x: loc + scale·Z."""

    weight: Any
    loc: Floats
    scale: Floats
    marginal: Marginal

    @property
    def xp(self) -> ModuleType:
        """NumPy, unless JAX is tracing some part of the law."""
        return namespace(self.weight, self.loc, self.scale, self.marginal.shape)

    @property
    def margin(self) -> Floats:
        """loc/scale, and 0 where x is 0."""
        with np.errstate(over="ignore"):
            return self.loc / self.xp.where(self.scale > 0, self.scale, np.inf)

    @property
    def distance(self) -> Floats:
        """The size of the margin. At 0 it has the gradient of the negative side, as the formulas assume."""
        margin = self.margin
        return self.xp.where(self.loc > 0, margin, -margin)

    def relu_moments(self) -> tuple[Floats, Floats]:
        """Return the mean and the variance of max(0, loc + scale·Z)."""
        xp, a, variance = self.xp, self.distance, self.marginal.variance
        first, second = self.marginal.excess(a)
        mean = xp.where(self.loc > 0, self.loc, 0) + self.scale * xp.where(self.scale > 0, first, 0)
        finite = xp.isfinite(variance)
        variance, first, second = (xp.where(finite, moment, 0) for moment in (variance, first, second))
        # Above 0 the moments are those of Z less what the relu cuts off, so that a² never has to cancel.
        spread = xp.where(self.loc > 0, variance - second - 2 * first * a, second) - first**2
        return mean, xp.where(finite | (self.scale == 0), self.scale * (self.scale * spread), np.inf)


def marginal(family: str | Family, n: int, shape: float | None = None) -> Marginal:
    """Return the law of one coordinate of the family's standard law on Rⁿ.

    With n = 1 this is the law on the line that has the family's generator.
    """
    family, n, shape = standard_law(family, n, shape)
    if family.marginal is not None:
        return family.marginal(shape)
    if namespace(shape) is not np:
        raise InputError(UNTRACEABLE)
    return _tabulated(family, n, shape)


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
        xp, a, above = law.xp, law.distance, law.loc > 0
        tail = law.marginal.survival(a)
        if xp is np:
            central = (1 - 2 * tail) * (a != 0)
            balanced = (central < _NEARLY_BALANCED) & (a != 0)
            if balanced.any():
                central[balanced] = law.marginal.central(a[balanced])
        else:
            central = law.marginal.central(a)
        mean = mean + law.weight * xp.where(above, central, -central)
        positive = positive + law.weight * xp.where(above, 1 - tail, tail)
        negative = negative + law.weight * xp.where(above, tail, 1 - tail)
    return mean[pick], 4 * (positive * negative)[pick]


def relu_moments(q: Posterior, x: ArrayLike) -> tuple[Any, Any]:
    """Return the mean and the variance of max(0, w′x) for w ~ q; either may be infinite.

    The arguments are those of `sign_moments`.
    """
    laws, pick = at_nonzero_points(q, x)
    means, variances = zip(*(law.relu_moments() for law in laws), strict=True)
    mean, variance = average(laws, means), average(laws, variances)
    if len(laws) > 1:
        xp = namespace(mean)
        with np.errstate(invalid="ignore"):
            gaps = [xp.where(xp.isfinite(mean), own - mean, 0) for own in means]
        variance = variance + average(laws, [gap**2 for gap in gaps])
    return mean[pick], variance[pick]


def average(laws: list[Projection], values: Iterable[Any]) -> Any:
    """Weigh one value for each component."""
    return sum(law.weight * value for law, value in zip(laws, values, strict=True))


def projections(q: Posterior, rows: Floats) -> list[Projection]:
    """Return the law of w′x under each component of q, for the x in `rows`, of shape (k, n)."""
    laws = []
    for weight, component in parts(q):
        if rows.shape[1:] != component.event_shape:
            raise InputError(
                f"The posterior has dimension {component.event_shape[0]}, but points have {rows.shape[1]}."
            )
        xp = namespace(rows, component.loc, component.scale_tril)
        points, loc, factor = (fresh(xp, array) for array in (rows, component.loc, component.scale_tril))
        laws.append(Projection(weight, points @ loc, _norms(xp, points @ factor), marginal(*component.law)))
    return laws


@accurate_to(QUADRATURE)
@lru_cache(maxsize=256)
def _tabulated(family: Family, n: int, shape: float | None) -> Marginal:
    return TabulatedMarginal(radius(family, n, shape))


def at_nonzero_points(q: Posterior, x: ArrayLike) -> tuple[list[Projection], int | slice]:
    """Return the projections, and the index that gives a result the shape that `x` calls for."""
    points = real_array(x, "x")
    if points.ndim not in (1, 2):
        raise InputError(f"x must have shape (n,) or (k, n), not {points.shape}.")
    laws = projections(q, namespace(points).atleast_2d(points))
    # The scales show a row that underflows too, but cannot be read while they are traced.
    sizes = laws[0].scale if laws[0].xp is np else abs(points).max(axis=-1)
    if namespace(sizes) is np and not sizes.all():
        which = "x" if points.ndim == 1 else f"Row {sizes.argmin()} of x"
        raise InputError(f"{which} is zero, so that w′x is 0 for every w. The moments need x ≠ 0.")
    return laws, 0 if points.ndim == 1 else slice(None)


def _norms(xp: ModuleType, rows: Floats) -> Floats:
    squares = xp.einsum("ki,ki->k", rows, rows)
    if xp is not np:  # A zero row must not give the gradient NaN.
        return xp.where(squares == 0, 0.0, xp.sqrt(xp.where(squares == 0, 1.0, squares)))
    norms = np.sqrt(squares)
    extreme = (squares < _SMALLEST_SQUARE) | (squares > _LARGEST_SQUARE)
    if extreme.any():
        norms[extreme] = np.hypot.reduce(rows[extreme], axis=1, initial=0.0)
    return norms
