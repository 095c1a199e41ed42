"""What claims about samples share: a source, a number of rows, and arguments that are chosen afterwards."""

import math
from collections.abc import Iterator
from functools import cached_property

from pbverify.claims.claim import Claim
from pbverify.sampling.sources import Source
from pbverify.spaces.source_space import SourceSpace
from pbverify.spaces.space import Space


class OnSamples(Claim):
    supplied = ("sample", "rng")
    takes_every = True

    @cached_property
    def source_argument(self) -> str:
        """The argument that the samples are drawn from."""
        named = [name for name, space in self.domain.spaces.items() if isinstance(space, SourceSpace)]
        return "source" if "source" in self.domain.spaces or not named else named[0]

    @property
    def source_space(self) -> Space:
        return self.domain.spaces[self.source_argument]

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        source = self.domain.spaces.get(self.source_argument)
        listed = source.members() if source else None
        lists_sources = listed and all(isinstance(each, Source) for each in listed)
        if not (isinstance(source, SourceSpace) or lists_sources):
            yield f"`{self.kind}` needs `source`: pv.sources(n), pv.loss_sources(n), or sources of your own."
        if not self.ranges_within("m", 1, math.inf, whole=True):
            yield f"`{self.kind}` needs `m`, the number of rows, with a space of positive integers."
