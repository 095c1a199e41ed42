"""Claims that hold with probability 1 − δ over a sample."""

import math
from collections.abc import Iterator
from typing import Any

from pbverify.claims.claim import Decorator
from pbverify.claims.on_samples import OnSamples


class Bound(OnSamples):
    kind = "bound"

    @property
    def level_argument(self) -> str:
        return "log_delta" if "log_delta" in self.domain.spaces else "delta"

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        spaces = self.domain.spaces
        if len(spaces.keys() & {"delta", "log_delta"}) != 1:
            yield "a bound needs a space for one of `delta` and `log_delta`."
        elif "delta" in spaces and not self.ranges_within("delta", math.ulp(0), 1):
            yield "`delta` must lie in (0, 1]."
        elif "log_delta" in spaces and not self.ranges_within("log_delta", -math.inf, 0):
            yield "`log_delta` must be at most 0."


def bound(**spaces: Any) -> Decorator:
    """Claim that lhs ≤ rhs with probability at least 1 − δ, over a sample of m rows from a source.

    It needs spaces for `source`, `m`, and `delta` or `log_delta`. The function may name `sample`, a batch
    of samples, and `rng`; its sides have the trial axis first, or none. A trial fails if any of its entries does.
    An argument with the space ``every(...)`` is chosen after the sample. The options are those of `inequality`.
    """
    return Bound.decorator(spaces)
