"""Spaces and claims as Hypothesis strategies."""

from typing import Any

from pbverify.claims.claim import Claim
from pbverify.errors import InputError
from pbverify.spaces.space import Space


def strategy(space: Space | Claim, **arguments: Any) -> Any:
    """A Hypothesis strategy for a space; or, for a claim, for dicts of arguments that meet its precondition.

    `arguments` gives the values that a space refers to by name: ``strategy(vectors("n"), n=3)``.
    """
    if isinstance(space, Claim):
        return space.domain.strategy().filter(space.admits)
    for name in sorted({*space.parents(arguments)} - arguments.keys()):
        raise InputError(
            f"This space refers to the argument {name}. Pass its value: strategy(space, {name}=...)."
        )
    return space.strategy(arguments)
