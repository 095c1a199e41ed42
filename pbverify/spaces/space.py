"""The base class of spaces."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from pbverify.errors import InputError, missing_extra

#: Values of a claim's arguments, by name.
Point = Mapping[str, Any]
#: A fixed dimension, or the name of the integer argument that gives it.
Dimension = int | str
#: A value's coordinates in the unit cube, and the map from other coordinates to values.
Chart = tuple[np.ndarray, Callable[[np.ndarray], Any]]


class Moves(NamedTuple):
    """How an adversary may vary an argument, for all trials at once."""

    #: A "list" is only tried. A "line" and a "box" have coordinates in [0, 1]. A "simplex" has masses.
    geometry: Literal["list", "line", "box", "simplex"]
    #: Coordinates to start from, (starts, d).
    starts: np.ndarray
    #: From coordinates (..., d) to values, with the same leading axes.
    decode: Callable[[np.ndarray], np.ndarray]


def listed_moves(values: Sequence[Any]) -> Moves:
    if len({np.shape(value) for value in values}) == 1 and np.asarray(values[0]).dtype.kind in "biuf":
        table = np.asarray(values)
    else:
        table = np.fromiter(values, dtype=object)
    return Moves("list", np.arange(len(values), dtype=float)[:, None], lambda x: table[x[..., 0].astype(int)])


class Space(ABC):
    """The values that one argument of a claim ranges over.

    A space of numbers or arrays needs only `draw`. With `nearest` as well, the search can move its values
    towards a failure, and round those of a witness. Every other method has a default built on these two.
    """

    #: Whether values can be stacked along a trial axis, as `every` needs.
    holds_numbers: ClassVar[bool] = True

    @abstractmethod
    def draw(self, rng: np.random.Generator, point: Point) -> Any:
        """A value that a person might try. `point` holds the arguments that `parents` names."""

    def nearest(self, value: Any) -> Any:
        """The member closest to any number or array of the right shape; None if values cannot be moved."""
        return None

    def extreme(self, rng: np.random.Generator, point: Point) -> Any:
        """A value from the ends, corners and degenerate parts of the space."""
        return self.draw(rng, point)

    def members(self) -> Sequence[Any] | None:
        """Every value, if there are finitely many."""
        return None

    def simpler(self, value: Any) -> Iterator[Any]:
        """Values of a plainer structure, plainest first."""
        return iter(())

    def parents(self, arguments: Collection[str]) -> tuple[str, ...]:
        """The arguments that must be drawn before this one, in a claim that has these."""
        return ()

    def numbers(self, value: Any) -> np.ndarray:
        """The numbers that a person would write down for this value, and that the search may change."""
        return np.empty(0) if self.nearest(value) is None else np.ravel(value).astype(float)

    def rebuild(self, numbers: np.ndarray, like: Any) -> Any:
        """The member closest to a value like this one, but with these numbers."""
        if not len(numbers):
            return like
        return self.nearest(numbers.reshape(np.shape(like)) if np.ndim(like) else numbers.item())

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        """Coordinates for an optimiser. A coarse chart keeps only the few that usually matter most."""
        numbers = self.numbers(value)
        reach = np.maximum(np.abs(numbers), 1)
        return np.full(len(numbers), 0.5), lambda unit: self.rebuild(numbers + (2 * unit - 1) * reach, value)

    def column(self, rng: np.random.Generator, size: int) -> np.ndarray | None:
        """Many values at once, mostly extreme, if they are plain numbers."""
        return None

    def column_near(
        self, rng: np.random.Generator, values: np.ndarray, reach: np.ndarray | None = None
    ) -> np.ndarray:
        """A neighbour of each value, about `reach` away as a share of the space; by default, at any distance."""
        return values

    def moves(self, point: Point) -> Moves:
        """How `every` varies this argument. By default it tries the members, or some values."""
        rng = np.random.default_rng(0)
        return listed_moves(self.members() or [draw(rng, point) for draw in (self.draw, self.extreme) * 24])

    def constrains(self, value: Any) -> bool:
        """Whether rounding may have moved this member out of the space, so that balls need `exactly`."""
        nearest = self.nearest(value) if isinstance(value, np.ndarray) else None
        return nearest is not None and np.allclose(nearest, value, rtol=1e-9, atol=0)

    def exactly(self, value: Any) -> Any:
        """Run in ball arithmetic: the member that a rounded value stands for."""
        return self.nearest(value)

    def dump(self, value: Any) -> Any:
        """The value as JSON."""
        return np.asarray(value).tolist()

    def load(self, written: Any) -> Any:
        """The value from its JSON, or from the way that a user gives it in `cases`."""
        return np.array(written) if isinstance(written, list) else written

    def strategy(self, point: Point) -> Any:
        """A Hypothesis strategy for the values."""
        rngs = hypothesis_strategies().integers(0, 2**64).map(np.random.default_rng)
        return rngs.map(lambda rng: self.draw(rng, point)) | rngs.map(lambda rng: self.extreme(rng, point))


class SizedSpace(Space):
    """A space whose values have a dimension `n`, which a witness has as low as it can."""

    n: Dimension

    def parents(self, arguments: Collection[str]) -> tuple[str, ...]:
        return (self.n,) if isinstance(self.n, str) else ()

    def dimension(self, point: Point) -> int:
        return int(point[self.n] if isinstance(self.n, str) else self.n)

    def dimension_of(self, value: Any) -> int:
        return len(value)

    def restrict(self, value: Any, kept: np.ndarray) -> Any:
        """The value in only these dimensions."""
        return value[kept]


def checked_dimension(n: Dimension) -> Dimension:
    if isinstance(n, str):
        return n
    if isinstance(n, int | np.integer) and n >= 1:
        return int(n)
    raise InputError(f"A dimension is a positive integer or the name of an integer argument, not {n!r}.")


def loaded_array(written: Any, ndim: int) -> np.ndarray:
    array = np.array(written, dtype=float)
    if array.ndim != ndim or not np.isfinite(array).all():
        raise ValueError(f"it must be a {ndim}-dimensional array of finite numbers")
    return array


def hypothesis_strategies() -> ModuleType:
    try:
        from hypothesis import strategies
    except ImportError as error:
        raise missing_extra("pv.strategy", "test") from error
    return strategies
