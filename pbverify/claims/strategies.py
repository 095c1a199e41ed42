"""Spaces and claims as Hypothesis strategies."""

from functools import partial
from typing import Any

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.errors import InputError
from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point, Space


def _stacked(claim: Claim, point: Point) -> Point:
    """An `every` argument has a trial axis, which broadcasts with a sample of any length."""
    return {name: np.asarray(value)[None] if name in claim.chosen else value for name, value in point.items()}


def strategy(space: Space | Claim, **arguments: Any) -> Any:
    """A Hypothesis strategy for a space; or, for a claim, for dicts of arguments that meet its precondition.

    `arguments` gives the values that a space refers to by name: ``strategy(vectors("n"), n=3)``.
    """
    if isinstance(space, Claim):
        points = Domain({**space.domain.spaces, **space.chosen}).strategy()
        return points.filter(space.admits).map(partial(_stacked, space))
    for name in sorted({*space.parents(arguments)} - arguments.keys()):
        raise InputError(
            f"This space refers to the argument {name}. Pass its value: strategy(space, {name}=...)."
        )
    return space.strategy(arguments)
