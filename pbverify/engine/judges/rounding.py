"""The gap between two sides that rounding explains without further inquiry."""

from typing import Any

import numpy as np

from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

EPSILON = float(np.finfo(float).eps)
#: Sides of order 1 that cancel leave a few ε behind: a point mass has variance 1e-17, not 0.
ABSOLUTE = 1e-14
#: Special functions, quadrature and root finders are good to nine digits or so.
RELATIVE = 1e-9
#: A backward-stable algorithm is off by a small multiple of ε times the condition number.
STABILITY = 16
#: Past this a matrix is singular on purpose, and is not being inverted.
MAX_CONDITION = 1e10


def tolerance(scale: Any, condition: float = 0.0) -> Any:
    """For sides whose sizes add up to `scale`."""
    return ABSOLUTE + RELATIVE * scale + STABILITY * EPSILON * condition * (1 + scale)


def condition_number(domain: Domain, point: Point) -> float:
    """The worst among the point's square matrices, or 0 if there is none."""
    numbers = (space.condition_number(point[name]) for name, space in domain.spaces.items())
    return min(max(numbers, default=0.0), MAX_CONDITION)
