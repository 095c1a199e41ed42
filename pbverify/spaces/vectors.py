"""The space of vectors in a cube."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pbverify.spaces.interval import FINEST, Interval, checked_interval
from pbverify.spaces.space import Chart, Dimension, Moves, Point, SizedSpace, checked_dimension, loaded_array


@dataclass(frozen=True)
class Vectors(SizedSpace):
    interval: Interval
    n: Dimension = field(kw_only=True)

    def draw(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        return self.nearest(self.interval.ordinary(rng, self.dimension(point)))

    def extreme(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        vector = self.interval.extreme_pattern(rng, self.dimension(point))
        if rng.random() < 0.15:
            vector = vector * 10 ** (-6 * rng.random() ** 2)
        return self.nearest(vector)

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        # Coarsely, equal coordinates move together.
        levels, position = np.unique(value, return_inverse=True) if coarse else (value, slice(None))
        start, decode = self.interval.chart(levels)
        return start, lambda unit: self.nearest(decode(unit)[position])

    def nearest(self, value: np.ndarray) -> np.ndarray:
        vector = self.interval.clip(value)
        low, high = self.interval.low, self.interval.high
        least = min(FINEST, high) if low > 0 else max(-FINEST, low) if high < 0 else 0
        vector[np.abs(vector) < FINEST] = least
        return vector

    def constrains(self, value: np.ndarray) -> bool:
        return False

    def numbers(self, value: np.ndarray) -> np.ndarray:
        return value

    def moves(self, point: Point) -> Moves:
        n = self.dimension(point)
        middle = np.full(
            n, (self.interval.clip(np.array(0.0)) - self.interval.low) / (self.interval.width or 1)
        )
        axes = np.eye(n) * 0.25
        starts = np.vstack([middle, np.full((3, n), [[0], [0.5], [1]]), middle + axes, middle - axes])
        return Moves("box", starts.clip(0, 1), self.interval.spread)

    def strategy(self, point: Point) -> Any:
        return self.interval.strategy(self.dimension(point)).map(self.nearest)

    def load(self, written: Any) -> np.ndarray:
        return loaded_array(written, 1)


def vectors(n: Dimension, low: float = -3, high: float = 3) -> Vectors:
    """Vectors of dimension `n` with coordinates in [low, high], each 0 or at least 1e-12 in size."""
    return Vectors(checked_interval(low, high), n=checked_dimension(n))
