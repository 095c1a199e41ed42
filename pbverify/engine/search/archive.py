"""The best points that a search has seen."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from pbverify.engine.search.suspects import Visit, regions

T = TypeVar("T")

#: How many of the best points are kept for each score.
LEADERS = 12
#: Scores that agree to this many decimals come from the same point, near enough.
DECIMALS = 9


def slack_of(visit: Visit) -> float:
    return visit.reading.slack or math.inf


def near_the_top(rng: np.random.Generator, ranked: Sequence[T]) -> T:
    """Mostly one of the first, but any at times: the top may be crowded by cases of equality."""
    return ranked[int((len(ranked) + 1) ** (rng.random() ** 1.5)) - 1]


def best_first(visits: Iterable[Visit], score: int) -> list[Visit]:
    return sorted(visits, key=lambda visit: -visit.reading.scores[score])


def _distinct_best(visits: Iterable[Visit], score: int) -> list[Visit]:
    """Sampled readings count once for each region: a lucky point's neighbours share its draws, and its luck."""
    best: dict[Hashable, Visit] = {}
    for visit in best_first(visits, score):
        key = round(visit.reading.scores[score], DECIMALS) if visit.reading.exact else tuple(regions(visit))
        best.setdefault(key, visit)
        if len(best) == LEADERS:
            break
    return list(best.values())


class Archive:
    def __init__(self) -> None:
        #: By score, and by whether the reading is exact: the noise of sampled ones would put them on top.
        self.leaders: defaultdict[tuple[int, bool], list[Visit]] = defaultdict(list)
        #: The least slack in each region, since the least of all may be rounding noise.
        self._tightest: dict[Hashable, Visit] = {}

    def __bool__(self) -> bool:
        return any(self.leaders.values())

    def add(self, visits: Iterable[Visit]) -> None:
        rivals = [visit for visit in visits if not visit.reading.tied]
        for exact in {visit.reading.exact for visit in rivals}:
            for score in (0, 1):
                table = self.leaders[score, exact]
                level = table[-1].reading.scores[score] if len(table) == LEADERS else -math.inf
                new = [v for v in rivals if v.reading.exact == exact and v.reading.scores[score] >= level]
                if new:
                    self.leaders[score, exact] = _distinct_best([*table, *new], score)

    def note_slack(self, visit: Visit, regions: Iterable[Hashable]) -> None:
        for region in regions:
            if region not in self._tightest or slack_of(visit) < slack_of(self._tightest[region]):
                self._tightest[region] = visit

    @property
    def tightest(self) -> list[Visit]:
        return sorted({id(visit): visit for visit in self._tightest.values()}.values(), key=slack_of)

    def leader(self, rng: np.random.Generator, score: int | None = None) -> Visit:
        """An exact table is three times as likely as a sampled one."""
        tables = [
            table
            for (ranked_by, exact), table in self.leaders.items()
            if table and score in (None, ranked_by)
            for _ in range(3 if exact else 1)
        ]
        return near_the_top(rng, tables[rng.integers(len(tables))])

    def take_sampled(self) -> list[Visit]:
        """Remove the sampled leaders, whose readings are to be made again on more draws."""
        taken = (visit for score in (0, 1) for visit in self.leaders.pop((score, False), ()))
        return list({id(visit): visit for visit in taken}.values())
