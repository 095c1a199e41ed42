"""Claims that hold with probability 1 − δ over a sample."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pbverify.claims.claim import Claim, Decorator
from pbverify.sampling.sources import Source
from pbverify.spaces.source_space import SourceSpace


class Bound(Claim):
    kind = "bound"
    supplied = ("sample", "rng")

    @cached_property
    def source_argument(self) -> str:
        """The argument that the samples are drawn from."""
        named = [name for name, space in self.domain.spaces.items() if isinstance(space, SourceSpace)]
        return "source" if "source" in self.domain.spaces or not named else named[0]

    @property
    def level_argument(self) -> str:
        return "log_delta" if "log_delta" in self.domain.spaces else "delta"

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        spaces = self.domain.spaces
        source = spaces.get(self.source_argument)
        listed = source.members() if source else None
        if not (
            isinstance(source, SourceSpace) or (listed and all(isinstance(each, Source) for each in listed))
        ):
            yield "a bound needs `source`: pv.sources(n), pv.loss_sources(n), or sources of your own."
        if not self.ranges_within("m", 1, math.inf, whole=True):
            yield "a bound needs `m`, the number of rows, with a space of positive integers."
        if len(spaces.keys() & {"delta", "log_delta"}) != 1:
            yield "a bound needs a space for one of `delta` and `log_delta`."
        elif "delta" in spaces and not self.ranges_within("delta", math.ulp(0), 1):
            yield "`delta` must lie in (0, 1]."
        elif "log_delta" in spaces and not self.ranges_within("log_delta", -math.inf, 0):
            yield "`log_delta` must be at most 0."


def bound(**spaces: Any) -> Decorator:
    """Claim that lhs ≤ rhs with probability at least 1 − δ, over a sample of m rows from a source.

    It needs spaces for `source`, `m`, and `delta` or `log_delta`. The function may name `sample`, a batch
    of samples, and `rng`; it returns sides of shape (trials,) or scalars. The options are those of `inequality`.
    """
    return Bound.decorator(spaces)
