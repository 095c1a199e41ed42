"""What the engine needs from the space of one argument."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pbverify.errors import InputError

#: Values of a claim's arguments, by name.
Point = Mapping[str, Any]
#: A fixed dimension, or the name of the integer argument that gives it.
Dimension = int | str


class Space(ABC):
    """The values of one argument. `point` holds the arguments drawn so far, dimensions first."""

    #: Arrays and sources have a dimension; scalars have None.
    n: Dimension | None = None

    @property
    def parents(self) -> tuple[str, ...]:
        """The arguments that must be drawn before this one."""
        return (self.n,) if isinstance(self.n, str) else ()

    def dimension(self, point: Point) -> int:
        return int(point[self.n] if isinstance(self.n, str) else self.n or 1)

    def dimension_of(self, value: Any) -> int:
        return len(value)

    def members(self) -> Sequence[Any] | None:
        """Every value, if there are finitely many."""
        return None

    def bound_to(self, names: Sequence[str]) -> "Space":
        """This space in a claim whose arguments have these names."""
        return self

    @abstractmethod
    def ordinary(self, rng: np.random.Generator, point: Point) -> Any:
        """A value that a person might try."""

    def extreme(self, rng: np.random.Generator, point: Point) -> Any:
        """A value from the ends, corners and degenerate parts of the space."""
        return self.ordinary(rng, point)

    def chart(self, value: Any, *, coarse: bool = False) -> tuple[np.ndarray, Callable[[np.ndarray], Any]]:
        """Coordinates in the unit cube for an optimiser, and their map to values of the same shape.

        A coarse chart keeps only the few coordinates that usually matter most.
        """
        return np.empty(0), lambda _: value

    def numbers(self, value: Any) -> np.ndarray:
        """The numbers that a person would write down for this value."""
        return np.empty(0)

    def rebuild(self, numbers: np.ndarray, like: Any) -> Any:
        """The value of the space nearest to one with these numbers."""
        return like

    def simpler(self, value: Any) -> Iterator[Any]:
        """Values of a plainer structure, plainest first."""
        return iter(())

    def restrict(self, value: Any, kept: np.ndarray) -> Any:
        """The value in fewer dimensions."""
        return value[kept]

    def fresh(self, value: Any) -> Any:
        """The value for one call of a claim, which is free to modify it."""
        return value

    def dump(self, value: Any) -> Any:
        """The value as JSON."""
        return value

    @abstractmethod
    def load(self, written: Any) -> Any:
        """The value from its JSON, or from the way that a user gives it in `cases`."""


def checked_dimension(n: Dimension) -> Dimension:
    if isinstance(n, str):
        return n
    if isinstance(n, int | np.integer) and n >= 1:
        return int(n)
    raise InputError(f"A dimension is a positive integer or the name of an integer argument, not {n!r}.")
