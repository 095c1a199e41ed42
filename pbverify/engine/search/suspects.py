"""Which points go to the balls, which cost tens to thousands of times more than doubles.

A formula that cancels offers the search thousands of false gaps, all alike. So points are filed by region,
and the region that balls have seen least goes next: a gap of a new kind, or in a new place, never waits long.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from pbverify.engine.judges.judge import Concern, Judge, Reading
from pbverify.spaces.space import Point

#: Gaps may take this share of what the search has spent, and all other concerns the second share.
GAP_SHARE, ROUTINE_SHARE = 0.12, 0.04
#: They start as if this share of the budget had been spent.
HEAD_START = 0.3


Key = tuple[Concern, Hashable]


class Visit(NamedTuple):
    point: Point
    reading: Reading


def _magnitude(x: float) -> Hashable:
    """Its sign and size, in steps that widen away from 1."""
    if not 0 < abs(x) < math.inf:
        return x if x == x else None
    exponent = math.frexp(x)[1]
    if abs(exponent) <= 16:
        return x > 0, exponent // 2
    return x > 0, int(math.copysign(3 * math.log2(abs(exponent)), exponent))


def regions(visit: Visit) -> list[Hashable]:
    """The size of the sides and of their gap, and then that of each scalar argument."""
    point, reading = visit
    share = reading.gap / reading.scale if 0 < reading.scale < math.inf else 0
    coarse = (_decade(reading.scale), _decade(share))
    return [coarse, *((name, _magnitude(x)) for name, x in point.items() if isinstance(x, int | float))]


def _decade(x: float) -> float:
    """Coarser than `_magnitude`: 10⁻³ and 10⁻⁵ are alike, and so are 10⁻⁴⁰ and 10⁻⁶⁰."""
    return round(math.asinh(math.log10(x) / 2) * 1.5) if 0 < x < math.inf else x


class Suspects:
    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        #: Work that counts as spent, and so earns runs in balls, although the search never did it.
        self.credit = HEAD_START * judge.budget.evaluations
        #: How long the search takes over a unit of its budget, relative to a search of single points.
        self.pace = 1.0
        #: Gaps are kept apart from the other concerns, under True and False.
        self._waiting: dict[bool, dict[Key, Visit]] = {True: {}, False: {}}
        self._work = {True: 0.0, False: 0.0}
        self._seen = Counter[Key]()
        self._urgent: list[Visit] = []

    def file(self, visit: Visit, concern: Concern, places: list[Hashable]) -> None:
        if concern == Concern.GAP and not self._seen[concern, places[0]]:
            self._urgent.append(visit)
        else:
            self._waiting[concern == Concern.GAP] |= {(concern, place): visit for place in places}

    def due(self) -> Iterator[Visit]:
        """The visits to decide now. What the judge spends on each, before the next is asked for, is charged."""
        while visit := self._next():
            concern, start = Concern(visit.reading.concern or 0), self.judge.work
            waiting = self._waiting[concern == Concern.GAP]
            for key in ((concern, place) for place in regions(visit)):
                self._seen[key] += 1
                if waiting.get(key) is visit:
                    del waiting[key]
            yield visit
            self._work[concern == Concern.GAP] += self.judge.work - start

    def _next(self) -> Visit | None:
        if self._urgent:
            return self._urgent.pop()
        for gaps, share in ((True, GAP_SHARE), (False, ROUTINE_SHARE)):
            waiting = self._waiting[gaps]
            if waiting and self._work[gaps] < share * self.pace * (self.judge.meter.spent + self.credit):
                # Each step down in concern counts as twice the visits.
                return waiting.pop(min(waiting, key=lambda key: (1 + self._seen[key]) * 2 ** key[0]))
        return None
