"""All of a claim's spaces together."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.spaces.choices import Choices, choices
from pbverify.spaces.space import Point, SizedSpace, Space, hypothesis_strategies

#: How often an extreme argument is put at or beside an earlier one: many claims are tight where two agree.
TIE_CHANCE = 0.2


@dataclass(frozen=True, eq=False)
class Domain:
    spaces: Mapping[str, Space]

    @cached_property
    def structural(self) -> tuple[str, ...]:
        """The arguments that shape others, such as a dimension. They cannot vary on their own."""
        return tuple(dict.fromkeys(parent for parents in self._parents.values() for parent in parents))

    @cached_property
    def _parents(self) -> dict[str, tuple[str, ...]]:
        return {name: space.parents(self.spaces) for name, space in self.spaces.items()}

    @cached_property
    def sized(self) -> dict[str, SizedSpace]:
        return {name: space for name, space in self.spaces.items() if isinstance(space, SizedSpace)}

    @cached_property
    def free(self) -> dict[str, Space]:
        return {name: space for name, space in self.spaces.items() if name not in self.structural}

    @cached_property
    def _drawing_order(self) -> list[tuple[str, Space, str | None]]:
        """Each argument, its space, and the last earlier argument that has the same space."""
        names = sorted(self.spaces, key=lambda name: name not in self.structural)
        twins = [
            [old for old in names[:i] if self.free.get(old) == self.spaces[new]]
            for i, new in enumerate(names)
        ]
        return [
            (name, self.spaces[name], same[-1] if same else None)
            for name, same in zip(names, twins, strict=True)
        ]

    @property
    def twins(self) -> dict[str, str]:
        """For each free argument that has the space of an earlier one, that one's name."""
        return {name: twin for name, _, twin in self._drawing_order if twin and name in self.free}

    @property
    def is_list(self) -> bool:
        """Whether the claim simply lists its points, so that there is nothing to search."""
        return all(isinstance(space, Choices) for space in self.spaces.values())

    def members(self, limit: int) -> list[Point] | None:
        """Every point, if there are no more than `limit`."""
        members = [space.members() for space in self.spaces.values()]
        finite = [values for values in members if values is not None]
        if len(finite) < len(members) or math.prod(map(len, finite)) > limit:
            return None
        return [dict(zip(self.spaces, values, strict=True)) for values in product(*finite)]

    def contains(self, point: Point) -> bool:
        def inside(name: str, space: Space) -> bool:
            numbers = space.numbers(point[name])
            nearest = space.numbers(space.rebuild(numbers, point[name]))
            return np.abs(nearest - numbers).max(initial=0) <= 1e-6 * np.abs(numbers).max(initial=0)

        listed = (point[name] in (self.spaces[name].members() or [point[name]]) for name in self.structural)
        return all(listed) and all(inside(name, space) for name, space in self.free.items())

    def pinned(self, values: Point) -> "Domain":
        return Domain({**self.spaces, **{name: choices(value) for name, value in values.items()}})

    def ordinary(self, rng: np.random.Generator, fixed: Point | None = None) -> Point:
        """An ordinary point that agrees with `fixed`, whose arrays also settle the dimensions."""
        point = dict(fixed or {})
        for name in [name for name in point if name in self.sized]:
            space, value = self.sized[name], point[name]
            if isinstance(space.n, str):
                point.setdefault(space.n, space.dimension_of(value))
            if space.dimension_of(value) != space.dimension(point):
                found, needed = space.dimension_of(value), space.dimension(point)
                raise InputError(f"{name} has dimension {found}, where the claim needs {needed}.")
        for name, argument, _ in self._drawing_order:
            if name not in point:
                point[name] = argument.draw(rng, point)
        return point

    def extreme(self, rng: np.random.Generator, fixed: Point | None = None) -> Point:
        point = dict(fixed or {})
        for name, space, twin in self._drawing_order:
            if name in point:
                continue
            if twin and name in self.free and rng.random() < TIE_CHANCE:
                point[name] = point[twin] if rng.random() < 0.25 else _beside(rng, space, point[twin])
            else:
                point[name] = space.extreme(rng, point)
        return point

    def mutate(self, rng: np.random.Generator, point: Point) -> Point:
        """The point with one argument moved or drawn anew, along with those that it shapes."""
        changed, space, _ = self._drawing_order[rng.integers(len(self.spaces))]
        if changed in self.free and rng.random() < 0.5:
            return {**point, changed: _beside(rng, space, point[changed])}
        return self.changed(rng, {name: value for name, value in point.items() if name != changed}, {})

    def changed(self, rng: np.random.Generator, point: Point, values: Point) -> Point:
        """The point with these values. Arguments that it lacks are drawn anew, as are those whose shape changes."""
        moved = {
            name
            for name in self.structural
            if name not in point or values.get(name, point[name]) != point[name]
        }
        kept = {name: value for name, value in point.items() if moved.isdisjoint(self._parents[name])}
        return self.extreme(rng, {**kept, **values})

    def chart(
        self, point: Point, *, coarse: bool = False
    ) -> tuple[np.ndarray, Callable[[np.ndarray], Point]]:
        """Coordinates in the unit cube for the points of the same shape."""
        charts = {name: space.chart(point[name], coarse=coarse) for name, space in self.free.items()}
        start, parts = _joined({name: start for name, (start, _) in charts.items()})

        # A finite difference moves one argument, so the others are kept from the last steps.
        @lru_cache(maxsize=2 * len(parts))
        def value_at(name: str, coordinates: bytes) -> Any:
            return charts[name][1](np.frombuffer(coordinates))

        def decode(unit: np.ndarray) -> Point:
            return {**point, **{name: value_at(name, unit[part].tobytes()) for name, part in parts.items()}}

        return np.clip(start, 0, 1), decode

    def numbers(self, point: Point) -> tuple[np.ndarray, Callable[[np.ndarray], Point]]:
        """The numbers in a point, and the map from other numbers to the nearest point of the domain."""
        numbers, parts = _joined({name: space.numbers(point[name]) for name, space in self.free.items()})

        def rebuild(other: np.ndarray) -> Point:
            return {
                **point,
                **{name: self.free[name].rebuild(other[part], point[name]) for name, part in parts.items()},
            }

        return numbers, rebuild

    def rounded(self, point: Point, digits: int) -> Point:
        numbers, rebuild = self.numbers(point)
        # Integers keep all their digits, even those that a double would lose.
        whole = {name: value for name, value in point.items() if isinstance(value, int)}
        return {**rebuild(np.array([float(f"{number:.{digits}g}") for number in numbers])), **whole}

    def reductions(self, point: Point) -> Iterator[Point]:
        """The point in fewer dimensions."""
        for dimension in self.dimensions:
            n, allowed = point[dimension], self.spaces[dimension].members() or ()
            arrays = {name: space for name, space in self.sized.items() if space.n == dimension}
            smaller = [np.arange(size) for size in (1, 2, n // 2) if 0 < size < n - 1]
            for kept in (*smaller, *(np.delete(np.arange(n), dropped) for dropped in range(n))):
                if len(kept) and len(kept) in allowed:
                    restricted = {name: space.restrict(point[name], kept) for name, space in arrays.items()}
                    yield {**point, **restricted, dimension: len(kept)}

    def simpler(self, point: Point) -> Iterator[Point]:
        """Points of a plainer structure: in fewer dimensions, or with one argument simpler."""
        yield from self.reductions(point)
        for name, space in self.free.items():
            for value in space.simpler(point[name]):
                yield {**point, name: value}

    @cached_property
    def dimensions(self) -> list[str]:
        return [name for name in self.spaces if any(space.n == name for space in self.sized.values())]

    def strategy(self) -> Any:
        """A Hypothesis strategy for points."""

        def points(draw: Callable[[Any], Any]) -> Point:
            point: dict[str, Any] = {}
            for name, space, _ in self._drawing_order:
                point[name] = draw(space.strategy(point))
            return point

        return hypothesis_strategies().composite(points)()

    def dump(self, point: Point) -> dict[str, Any]:
        return {name: space.dump(point[name]) for name, space in self.spaces.items()}

    def load(self, written: Mapping[str, Any]) -> Point:
        """Values from their JSON, or as a user gives them."""
        point = {}
        for name, value in written.items():
            if name not in self.spaces:
                raise InputError(f"{name} is not among the claim's arguments: {', '.join(self.spaces)}.")
            try:
                point[name] = self.spaces[name].load(value)
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise InputError(f"{name} cannot be {str(value)[:80]}: {error}") from error
        return point


def _beside(rng: np.random.Generator, space: Space, value: Any) -> Any:
    start, decode = space.chart(value)
    step = 0.3 * 10 ** (-5 * rng.random() ** 2) * rng.standard_normal(len(start))
    return decode(np.clip(start + step, 0, 1))


def _joined(arrays: Mapping[str, np.ndarray]) -> tuple[np.ndarray, dict[str, slice]]:
    """One array made of many, and where each non-empty one lies in it."""
    ends = np.cumsum([0, *map(len, arrays.values())]).tolist()
    parts = {
        name: slice(*span) for name, span in zip(arrays, pairwise(ends), strict=True) if span[0] < span[1]
    }
    return np.concatenate([np.empty(0), *arrays.values()]), parts
