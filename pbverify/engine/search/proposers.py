"""Where a search's points come from. Each proposer is asked for some, and told what was seen at them."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pbverify.engine.judges.judge import Landmarks
from pbverify.engine.search.archive import Archive
from pbverify.engine.search.suspects import Visit
from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

#: Points are proposed this many at a time, unless a proposer has a reason of its own.
BATCH = 8


class Proposer(ABC):
    @abstractmethod
    def ask(self) -> Sequence[Point]:
        """The next points to look at; none when it has finished."""

    def tell(self, visits: Sequence[Visit | None]) -> None:  # noqa: B027
        """What was seen at each: None where the point was turned away, or is nothing to build on."""


class Listed(Proposer):
    def __init__(self, points: Iterable[Point]) -> None:
        self._points = iter(points)

    def ask(self) -> Sequence[Point]:
        return list(itertools.islice(self._points, BATCH))


def fresh_points(rng: np.random.Generator, domain: Domain, landmarks: Sequence[Landmarks]) -> Iterator[Point]:
    """Three extreme points for each ordinary one, with some arguments now and then put at a landmark."""
    dimensions = {name: domain.spaces[name] for name in domain.dimensions}
    for turn in itertools.count():
        # High dimensions cost far more and seldom show more, so mostly the lower of two draws is taken.
        tries = range(1 if turn % 5 < 2 else 2)
        fixed = {name: min(space.extreme(rng, {}) for _ in tries) for name, space in dimensions.items()}
        for share, values in landmarks:
            if values and rng.random() < share:
                fixed |= values[int(rng.integers(len(values)))]
        yield domain.ordinary(rng, fixed) if turn % 4 == 0 else domain.extreme(rng, fixed)


def mutations(
    rng: np.random.Generator, domain: Domain, archive: Archive, landmarks: Sequence[Landmarks]
) -> Iterator[Point]:
    """Leaders with one argument changed. A landmark seldom scores well without scalars that have been tuned."""
    while archive:
        point = archive.leader(rng).point
        for share, values in landmarks:
            if values and rng.random() < share:
                yield domain.changed(rng, point, values[int(rng.integers(len(values)))])
        yield domain.mutate(rng, point)


def hinted(domain: Domain, visits: Iterable[Visit]) -> Iterator[Point]:
    """Each point with an argument moved as far as its space allows towards what the judge hinted at."""
    for point, reading in visits:
        moves = {(name, domain.spaces[name].nearest(wish)): None for name, wish in reading.hints}
        yield from ({**point, name: value} for name, value in moves if value not in (None, point[name]))


def smallest_first(domain: Domain) -> Iterator[Point]:
    """If every space is a list or a range, all the points, in shells around the plainest."""
    members = [space.members() for space in domain.spaces.values()]
    if not members or None in members:
        return
    # The integers nearest to 0 come first.
    axes = [_outwards(values) if isinstance(values, range) else list(values or ()) for values in members]
    for shell in range(max(map(len, axes))):
        for first, axis in enumerate(axes):
            before = (values[:shell] for values in axes[:first])
            after = (values[: shell + 1] for values in axes[first + 1 :])
            for values in itertools.product(*before, axis[shell : shell + 1], *after):
                yield dict(zip(domain.spaces, values, strict=True))


def _outwards(integers: range, most: int = 10_000) -> list[int]:
    middle = min(max(0, integers.start), integers[-1])
    return sorted(range(max(middle - most, integers.start), min(middle + most, integers.stop)), key=abs)
