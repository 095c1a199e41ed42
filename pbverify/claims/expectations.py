"""Claims that a closed form is the mean of a random quantity."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pbverify.claims.claim import Callback, Claim, Decorator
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
            return self.sampler(self.arguments(point) | {"rng": rng, "draws": count})
        return draw_from(rng, point[self._laws[0]], count) if self._laws else None

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        yield from self.sampler.unmet([*self.domain.spaces, "rng", "draws"]) if self.sampler else ()
        if self.range is not None and not (len(self.range) == 2 and self.range[0] < self.range[1]):
            yield f"`range` must be (low, high) with low < high, not {self.range}."
        if "w" in self.sides.parameters and not (self.sampler or len(self._laws) == 1):
            yield "`w` needs an argument `posterior` to be drawn from, or a `sampler`."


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
    limits, sampler = spaces.pop("range", None), spaces.pop("sampler", None)
    bounded = limits is not None and all(map(math.isfinite, limits))
    return Expectation.decorator(
        spaces, range=limits if bounded else None, sampler=sampler and Callback(sampler)
    )
