"""The space of values that a claim lists."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.spaces.space import Point, Space, hypothesis_strategies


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

    def draw(self, rng: np.random.Generator, point: Point) -> Any:
        return self.values[rng.integers(len(self.values))]

    def simpler(self, value: Any) -> Iterator[Any]:
        return iter(self.values[: self._index(value) or 0])

    def column(self, rng: np.random.Generator, size: int) -> np.ndarray | None:
        kinds = set(map(type, self.values))
        is_plain = kinds == {float} or (kinds == {int} and max(map(abs, self.values)) < 2**62)
        return rng.choice(self.values, size) if is_plain else None

    def strategy(self, point: Point) -> Any:
        return hypothesis_strategies().sampled_from(self.values)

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


def choices(*values: Any) -> Choices:
    """Any of the values: numbers, families, functions, sources. Witnesses prefer the earlier ones."""
    if not values:
        raise InputError("`choices` needs at least one value.")
    return Choices(tuple(value.item() if isinstance(value, np.generic) else value for value in values))
