"""Our spaces as Hypothesis strategies."""

from typing import Any

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.errors import InputError, missing_extra
from pbverify.spaces.arrays import EIGENVALUES, Covariances, Vectors, compose, rotation
from pbverify.spaces.interval import Interval
from pbverify.spaces.posteriors import Posteriors
from pbverify.spaces.scalars import Integers, Reals
from pbverify.spaces.source_spaces import MAX_MOVED_ATOMS, SHARES, SourceSpace
from pbverify.spaces.space import Point, Space

try:
    from hypothesis import assume
    from hypothesis import strategies as st
    from hypothesis.extra.numpy import arrays
except ImportError as error:
    raise missing_extra("pv.strategy", "test") from error


def _floats(interval: Interval) -> st.SearchStrategy[float]:
    if interval.log:
        return st.floats(0, 1).map(lambda unit: float(interval.spread(unit)))
    return st.floats(interval.low, interval.high)


def _draw(draw: st.DrawFn, space: Space, point: Point) -> Any:
    n = space.dimension(point)

    def array(shape: int | tuple[int, int], interval: Interval) -> np.ndarray:
        return draw(arrays(float, shape, elements=_floats(interval)))

    match space:
        case Reals():
            return draw(_floats(space.interval))
        case Integers():
            return draw(st.integers(space.low, space.high))
        case Vectors():
            return space.rebuild(array(n, space.interval))
        case Covariances():
            return compose(array(n, EIGENVALUES), rotation(array((n, n), Interval(-1, 1))))
        case Posteriors():
            family = draw(st.sampled_from(space.families_at(point)))
            return space.build(
                family, point, _draw(draw, space.locs, point), _draw(draw, space.scatters, point)
            )
        case SourceSpace():
            count = draw(st.integers(1, MAX_MOVED_ATOMS))
            return space.build(array((count, n), space.coordinates), array(count, SHARES))
    return draw(st.sampled_from(space.members() or ()))


@st.composite
def _values(draw: st.DrawFn, space: Space, point: Point) -> Any:
    return _draw(draw, space, point)


@st.composite
def _points(draw: st.DrawFn, claim: Claim) -> dict[str, Any]:
    point: dict[str, Any] = {}
    for name in (*claim.domain.structural, *claim.domain.free):
        point[name] = _draw(draw, claim.domain.spaces[name], point)
    assume(claim.admits(point))
    return point


def strategy(space: Space | Claim, **arguments: Any) -> st.SearchStrategy[Any]:
    """A Hypothesis strategy for a space; or, for a claim, for dicts of arguments that meet its precondition.

    `arguments` gives the values that a space refers to by name: ``strategy(vectors("n"), n=3)``.
    """
    if isinstance(space, Claim):
        return _points(space)
    for name in sorted({*space.parents} - arguments.keys()):
        raise InputError(
            f"This space refers to the argument {name}. Pass its value: strategy(space, {name}=...)."
        )
    return _values(space, arguments)
