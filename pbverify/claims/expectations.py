"""Claims that a closed form is the mean of a random quantity."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pbverify.claims.claim import Callback, Claim, Decorator
from pbverify.sampling.own_sources import HANDLER_STACK
from pbverify.spaces.posteriors import Posteriors, draw_from
from pbverify.spaces.space import Point


@dataclass(frozen=True, eq=False, repr=False)
class Expectation(Claim):
    kind = "expectation"
    supplied = ("w", "rng")

    range: tuple[float, float] | None = None
    sampler: Callback | None = None

    @cached_property
    def _laws(self) -> list[str]:
        """The arguments that `w` could be drawn from."""
        spaces = self.domain.spaces
        if "posterior" in spaces:
            return ["posterior"]
        return [name for name, space in spaces.items() if isinstance(space, Posteriors)]

    @property
    def elliptical_argument(self) -> str | None:
        """The argument that `w` is drawn from, if its values differ only in their family, location and scatter."""
        name = None if self.sampler else next(iter(self._laws), None)
        return name if name and isinstance(self.domain.spaces[name], Posteriors) else None

    def draw(self, rng: np.random.Generator, point: Point, count: int) -> Any:
        """`count` draws of `w`, or `Chains`; None for a claim that takes all its randomness from `rng`."""
        if self.sampler:
            with HANDLER_STACK:
                return self.sampler(self.arguments(point) | {"rng": rng, "draws": count})
        return draw_from(rng, point[self._laws[0]], count) if self._laws else None

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        if self.sampler:
            yield from self.sampler.unmet([*self.domain.spaces, "rng", "draws"])
        yield from range_mistakes(self.range)
        if "w" in self.sides.parameters and not (self.sampler or len(self._laws) == 1):
            yield "`w` needs an argument `posterior` to be drawn from, or a `sampler`."


def range_mistakes(limits: tuple[float, float] | None) -> Iterator[str]:
    if limits is not None and not (len(limits) == 2 and limits[0] < limits[1]):
        yield f"`range` must be (low, high) with low < high, not {limits}."


def drawing_options(keywords: dict[str, Any]) -> dict[str, Any]:
    """Take `range` and `sampler` out of a decorator's keywords."""
    limits, sampler = keywords.pop("range", None), keywords.pop("sampler", None)
    bounded = limits is not None and all(map(math.isfinite, limits))
    return {"range": limits if bounded else None, "sampler": sampler and Callback(sampler)}


def expectation(**spaces: Any) -> Decorator:
    """Claim that E lhs = rhs, where lhs has one entry for each row of `w`, the draws from the posterior.

    Other Parameters
    ----------------
    range : (low, high)
        The limits of lhs. With them the test is valid at any number of draws; without, only asymptotically.
    sampler : function
        Another source of `w`. It may name `rng`, `draws` and any of the claim's arguments, and returns an
        array with `draws` rows, or `Chains`.

    The other options are those of `inequality`.
    """
    options = drawing_options(spaces)
    return Expectation.decorator(spaces, **options)
