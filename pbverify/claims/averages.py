"""Claims that one mean is at most another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pbverify.claims.claim import Decorator
from pbverify.claims.expectations import Expectation, drawing_options, range_mistakes
from pbverify.claims.on_samples import OnSamples
from pbverify.spaces.source_space import SourceSpace


class AverageOverDraws(Expectation):
    kind = "on_average"


@dataclass(frozen=True, eq=False, repr=False)
class AverageOverSamples(OnSamples):
    kind = "on_average"

    range: tuple[float, float] | None = None

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        yield from range_mistakes(self.range)


def on_average(**spaces: Any) -> Decorator:
    """Claim that E lhs ≤ E rhs, where either side may be random. Array sides compare entry by entry.

    With `source` and `m` the function may name `sample`, as a `bound`'s does, and small supports are summed
    exactly. With a `posterior` or a `sampler` it may name `w`, as an `expectation`'s does.

    Other Parameters
    ----------------
    range : (low, high)
        The limits of both sides. With them the test is valid at any number of draws.

    The other options are those of `inequality`.
    """
    options = drawing_options(spaces)
    has_source = "source" in spaces or any(isinstance(each, SourceSpace) for each in spaces.values())
    if options["sampler"] or not has_source:
        return AverageOverDraws.decorator(spaces, **options)
    return AverageOverSamples.decorator(spaces, range=options["range"])
