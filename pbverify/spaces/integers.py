"""The space of integers in an interval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.spaces.interval import Interval, checked_interval
from pbverify.spaces.space import Chart, Moves, Point, Space, hypothesis_strategies, listed_moves

#: Shrinking tries this many of the integers nearest to 0 one by one.
SMALL_INTEGERS = 8
#: An adversary tries every one of this many.
LISTED_INTEGERS = 256


@dataclass(frozen=True)
class Integers(Space):
    low: int
    high: int

    @cached_property
    def _ranks(self) -> Interval:
        """Counting from the low end, on a log scale: m = 1 and m = 2 differ more than 999 and 1000."""
        return Interval(1.0, self.high - self.low + 2.0, log=True)

    def _at(self, unit: float) -> int:
        return min(self.low - 1 + int(self._ranks.spread(unit)), self.high)

    def members(self) -> Sequence[int]:
        return range(self.low, self.high + 1)

    def draw(self, rng: np.random.Generator, point: Point) -> int:
        return int(rng.integers(self.low, self.high, endpoint=True))

    def extreme(self, rng: np.random.Generator, point: Point) -> int:
        style = rng.random()
        if style < 0.25:
            return self.low if style < 0.13 else self.high
        if style < 0.3:
            return self.nearest(int(rng.integers(-1, 3)))
        return self.draw(rng, point) if style < 0.4 else self._at(rng.random())

    def chart(self, value: int, *, coarse: bool = False) -> Chart:
        if self.low == self.high:
            return np.empty(0), lambda _: value
        return self._ranks.chart(np.array([value - self.low + 1.5]))[0], lambda unit: self._at(unit.item())

    def nearest(self, value: float) -> int:
        return round(min(max(value, self.low), self.high))

    def column(self, rng: np.random.Generator, size: int) -> np.ndarray:
        style, ranks = rng.random(size), self._ranks.ordinary(rng, size).astype(np.int64)
        values = np.where(
            style < 0.3, rng.integers(self.low, self.high, size, endpoint=True), self.low - 1 + ranks
        )
        values = np.where(style > 0.8, rng.integers(-16, 17, size), values)
        return np.where(style > 0.93, self.high, values).clip(self.low, self.high)

    def column_near(
        self, rng: np.random.Generator, values: np.ndarray, reach: np.ndarray | None = None
    ) -> np.ndarray:
        ranks = values - self.low + 1.5
        steps = (self._ranks.near(rng, ranks, reach) - ranks).round().astype(np.int64)
        nudges = rng.integers(-1, 2, len(values)) * (rng.random(len(values)) < 0.3)
        return (values + steps + nudges).clip(self.low, self.high)

    def moves(self, point: Point) -> Moves:
        if self.high - self.low < LISTED_INTEGERS:
            return listed_moves(self.members())
        line = self._ranks.line()
        return line._replace(
            decode=lambda x: np.minimum(self.low - 1 + line.decode(x).astype(int), self.high)
        )

    def strategy(self, point: Point) -> Any:
        return hypothesis_strategies().integers(self.low, self.high)

    def simpler(self, value: int) -> Iterator[int]:
        smallest = self.nearest(0)
        distance, step = abs(value - smallest), 1 if value > smallest else -1
        for shorter in (*range(SMALL_INTEGERS), distance // 10, distance // 2):
            if shorter < distance:
                yield smallest + step * shorter

    def load(self, written: Any) -> int:
        if written != int(written):
            raise ValueError("it must be an integer")
        return int(written)


def integers(low: int, high: int) -> Integers:
    """The integers from `low` to `high`, ends included."""
    checked_interval(low, high)
    if low != int(low) or high != int(high) or max(-low, high) >= 2**62:
        raise InputError(f"`integers` needs whole numbers below 2⁶² in size, not {low} and {high}.")
    return Integers(int(low), int(high))
