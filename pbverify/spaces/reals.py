"""The space of real numbers in an interval."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.spaces.interval import Interval, checked_interval
from pbverify.spaces.space import Chart, Moves, Point, Space


@dataclass(frozen=True)
class Reals(Space):
    interval: Interval

    def draw(self, rng: np.random.Generator, point: Point) -> float:
        return self.interval.spread(rng.random())

    def extreme(self, rng: np.random.Generator, point: Point) -> float:
        return self.interval.extreme(rng, 1).item()

    def chart(self, value: float, *, coarse: bool = False) -> Chart:
        start, decode = self.interval.chart(np.array([value]))
        return start, lambda unit: np.asarray(decode(unit.item())).item()

    def nearest(self, value: float) -> float:
        return min(max(value, self.interval.low), self.interval.high)

    def column(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return self.interval.extreme(rng, size)

    def column_near(
        self, rng: np.random.Generator, values: np.ndarray, reach: np.ndarray | None = None
    ) -> np.ndarray:
        return self.interval.near(rng, values, reach)

    def moves(self, point: Point) -> Moves:
        return self.interval.line()

    def strategy(self, point: Point) -> Any:
        return self.interval.strategy()

    def load(self, written: Any) -> float:
        if not math.isfinite(written):
            raise ValueError("it must be a finite number")
        return float(written)


def reals(low: float, high: float, log: bool = False) -> Reals:
    """The real numbers from `low` to `high`, ends included; with ``log=True``, spread evenly in their logarithm."""
    return Reals(checked_interval(low, high, log=log))
