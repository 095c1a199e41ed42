"""Rounding a bound to its safe side, in whichever precision it was computed."""

import numpy as np

from pbverify.bounds.arguments import clipped
from pbverify.numerics.arrays import Array, namespace, precision
from pbverify.numerics.definitions import defined_as

#: Several times the error of a dozen operations on positive terms, JAX's logarithms among them.
_ULPS = 32


@defined_as(lambda value: value)
def rounded_up(value: Array) -> Array:
    """Return the result of a short formula without cancellation, raised past its rounding errors."""
    return value + _ULPS * float(precision(namespace(value)).eps) * abs(value)


def risk_limit(value: Array) -> Array:
    """Return the same, and 1 where it is more."""
    return clipped(namespace(value), rounded_up(value), 0.0, 1.0)


def log(value: Array) -> Array:
    """The logarithm. That of a concrete δ stays in double precision, where a traced formula may be single."""
    return namespace(value).log(value)


@defined_as(np.sqrt)
def root(value: Array) -> Array:
    """The square root, raised just enough to have a finite gradient at 0."""
    xp = namespace(value)
    return xp.sqrt(value + float(precision(xp).tiny))
