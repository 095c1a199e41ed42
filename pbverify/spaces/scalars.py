"""Spaces of single values: reals, integers and choices."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.spaces.interval import Interval
from pbverify.spaces.space import Point, Space

#: Small cases get this many integers from the low end to themselves.
SMALL_INTEGERS = 8


@dataclass(frozen=True)
class Reals(Space):
    interval: Interval

    def ordinary(self, rng: np.random.Generator, point: Point) -> float:
        return float(self.interval.spread(rng.random()))

    def extreme(self, rng: np.random.Generator, point: Point) -> float:
        return self.interval.extreme(rng, 1).item()

    def chart(self, value: float, *, coarse: bool = False) -> tuple[np.ndarray, Callable[[np.ndarray], Any]]:
        start, decode = self.interval.chart(self.numbers(value))
        return start, lambda unit: decode(unit).item()

    def numbers(self, value: float) -> np.ndarray:
        return np.array([value])

    def rebuild(self, numbers: np.ndarray, like: Any = None) -> float:
        return min(max(numbers.item(), self.interval.low), self.interval.high)

    def load(self, written: Any) -> float:
        if not math.isfinite(written):
            raise ValueError("it must be a finite number")
        return float(written)


@dataclass(frozen=True)
class Integers(Space):
    low: int
    high: int

    @cached_property
    def _ranks(self) -> Interval:
        """Counting from the low end, on a log scale: m = 1 and m = 2 differ more than 999 and 1000."""
        return Interval(1, self.high - self.low + 2, log=True)

    def _at(self, rank: np.ndarray) -> int:
        return min(self.low - 1 + int(rank.item()), self.high)

    def members(self) -> Sequence[int]:
        return range(self.low, self.high + 1)

    def ordinary(self, rng: np.random.Generator, point: Point) -> int:
        return int(rng.integers(self.low, self.high, endpoint=True))

    def extreme(self, rng: np.random.Generator, point: Point) -> int:
        style = rng.random()
        if style < 0.25:
            return self.low if style < 0.13 else self.high
        if style < 0.3:
            return self.rebuild(rng.integers(-1, 3, size=1))
        return self.ordinary(rng, point) if style < 0.4 else self._at(self._ranks.ordinary(rng, 1))

    def chart(self, value: int, *, coarse: bool = False) -> tuple[np.ndarray, Callable[[np.ndarray], Any]]:
        if self.low == self.high:
            return super().chart(value)
        start, decode = self._ranks.chart(np.array([value - self.low + 1.5]))
        return start, lambda unit: self._at(decode(unit))

    def numbers(self, value: int) -> np.ndarray:
        return np.array([float(value)])

    def rebuild(self, numbers: np.ndarray, like: Any = None) -> int:
        return min(max(round(numbers.item()), self.low), self.high)

    def simpler(self, value: int) -> Iterator[int]:
        smallest = self.rebuild(np.zeros(1))
        distance, step = abs(value - smallest), 1 if value > smallest else -1
        for shorter in (*range(SMALL_INTEGERS), distance // 10, distance // 2):
            if shorter < distance:
                yield smallest + step * shorter

    def load(self, written: Any) -> int:
        if written != int(written):
            raise ValueError("it must be an integer")
        return int(written)


@dataclass(frozen=True, eq=False)
class Choices(Space):
    values: tuple[Any, ...]

    @cached_property
    def _labels(self) -> list[Any]:
        labels = [_label(value) for value in self.values]
        return [label if labels.count(label) == 1 else f"{label} #{i + 1}" for i, label in enumerate(labels)]

    def _index(self, value: Any) -> int | None:
        return next((i for i, member in enumerate(self.values) if member is value), None)

    def members(self) -> Sequence[Any]:
        return self.values

    def ordinary(self, rng: np.random.Generator, point: Point) -> Any:
        return self.values[rng.integers(len(self.values))]

    def simpler(self, value: Any) -> Iterator[Any]:
        return iter(self.values[: self._index(value) or 0])

    def fresh(self, value: Any) -> Any:
        return value.copy() if isinstance(value, np.ndarray) else value

    def dump(self, value: Any) -> Any:
        index = self._index(value)
        return _label(value) if index is None else self._labels[index]

    def load(self, written: Any) -> Any:
        if self._index(written) is None and _label(written) in self._labels:
            return self.values[self._labels.index(_label(written))]
        if isinstance(written, str) and not all(isinstance(value, str) for value in self.values):
            raise ValueError(f"it must be one of {', '.join(map(str, self._labels))}")
        return written


def _label(value: Any) -> Any:
    """How a choice is written in results: itself if JSON can hold it, or else its name."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_label(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, int | str):
        return value
    names = (getattr(value, attribute, None) for attribute in ("name", "__name__", "family"))
    return next((name for name in names if isinstance(name, str)), type(value).__name__)


def checked_interval(low: float, high: float, *, log: bool = False) -> Interval:
    if not (math.isfinite(high - low) and low <= high):
        raise InputError(f"A range needs finite ends with low ≤ high, not {low} and {high}.")
    if log and low <= 0:
        raise InputError(f"A log scale needs a positive low end, not {low}.")
    return Interval(float(low), float(high), log)


def reals(low: float, high: float, log: bool = False) -> Reals:
    """The real numbers from `low` to `high`, ends included; with ``log=True``, spread evenly in their logarithm."""
    return Reals(checked_interval(low, high, log=log))


def integers(low: int, high: int) -> Integers:
    """The integers from `low` to `high`, ends included."""
    checked_interval(low, high)
    if low != int(low) or high != int(high) or max(-low, high) >= 2**62:
        raise InputError(f"`integers` needs whole numbers below 2⁶² in size, not {low} and {high}.")
    return Integers(int(low), int(high))


def choices(*values: Any) -> Choices:
    """Any of the values: numbers, families, functions, sources. Witnesses prefer the earlier ones."""
    if not values:
        raise InputError("`choices` needs at least one value.")
    return Choices(tuple(value.item() if isinstance(value, np.generic) else value for value in values))
