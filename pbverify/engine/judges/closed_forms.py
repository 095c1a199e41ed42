"""An expectation's closed form in ball arithmetic, and on the way a few of its draws."""

import copy
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from pbverify.balls import arithmetic
from pbverify.balls.trace import Trace
from pbverify.engine.evaluation import ClaimError, evaluate
from pbverify.engine.judges.arbiter import CHANGED_MEANING, NO_ENCLOSURE, PRECISIONS, Arbiter, Ruling
from pbverify.spaces.space import Point

#: A closed form is known well enough at this many bits, relative to itself or to the mean.
ENOUGH_BITS = 30


class ClosedForm(NamedTuple):
    values: np.ndarray
    #: How far the closed form may be from `values`, plus how far doubles put lhs from its true value.
    error: np.ndarray
    #: Why a disagreement with the draws would be no witness.
    obstacle: str | None = None
    confirmed: bool = False


def closed_form(
    arbiter: Arbiter, point: Point, rhs: np.ndarray, scale: np.ndarray, limit: float, **supplied: Any
) -> ClosedForm:
    """`rhs` is the closed form in doubles, `scale` the size of lhs, and `supplied` holds a few draws."""
    claim = arbiter.claim
    vouched = (claim.tolerance or 0) * np.maximum(np.where(np.isfinite(rhs), np.abs(rhs), 0), 1)
    for precision in PRECISIONS:
        ruling = arbiter.run(point, Trace(precision, limit), **supplied)
        if ruling.undefined:
            return ClosedForm(rhs * np.nan, vouched)
        if ruling.failure not in (None, NO_ENCLOSURE):
            return ClosedForm(rhs, vouched, arbiter.obstacle(ruling))
        values, radii = _entries(ruling, len(rhs))
        if (radii <= 2.0**-ENOUGH_BITS * np.fmax(np.abs(values), scale)).all() and not ruling.trace.guessed:
            break
    if ruling.failure or np.isinf(radii).any():
        return ClosedForm(rhs, vouched, NO_ENCLOSURE)

    try:
        doubles = evaluate(claim, point, **copy.deepcopy(supplied))
    except ClaimError:
        doubles = (np.full((len(ruling.lhs) // len(rhs), len(rhs)), np.nan), rhs)
    drawn = np.reshape([arithmetic.double(x) for x in ruling.lhs], (-1, len(rhs)))
    matches = np.isclose(values, rhs, rtol=1e-6, atol=0, equal_nan=True).all()
    if drawn.size != doubles[0].size or not (matches or arbiter.explains(point, *doubles, limit, **supplied)):
        return ClosedForm(rhs, vouched, None if claim.tolerance else CHANGED_MEANING)
    noise = np.nan_to_num(np.abs(drawn - doubles[0].reshape(drawn.shape))).max(axis=0)

    is_rigorous = ruling.is_rigorous
    # Calls in doubles that only lhs makes are as good as the draws themselves.
    if not (is_rigorous or claim.tolerance):
        distorted = arbiter.run(point, Trace(ruling.trace.precision, limit, distorts=True), **supplied)
        is_rigorous = not distorted.failure and np.array_equal(_entries(distorted, len(rhs))[0], values)
    obstacle = None if is_rigorous or not ruling.trace.opaque else arbiter.obstacle(ruling)
    return ClosedForm(values, vouched + radii + noise, obstacle, is_rigorous)


def _entries(ruling: Ruling, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The midpoint and the radius of each entry of the right side."""
    if ruling.failure:
        return np.full(count, np.nan), np.full(count, np.inf)
    entries = ruling.rhs[:count]
    radii = [np.inf if arithmetic.is_unknown(x) else float(x.rad()) if type(x) is arb else 0 for x in entries]
    return np.array([arithmetic.double(x) for x in entries]), np.array(radii)
