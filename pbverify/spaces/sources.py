"""The space of laws on the unit ball."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.own_sources import ROUNDING
from pbverify.sampling.sources import Source
from pbverify.spaces.interval import Interval
from pbverify.spaces.source_space import MANY_ATOMS, FiniteSources
from pbverify.spaces.space import Dimension, checked_dimension


class Sources(FiniteSources):
    coordinates = Interval(-1.0, 1.0)
    support = "the unit ball"

    def admits(self, source: Source) -> bool:
        if isinstance(source, FiniteSource):
            return bool(source.largest_norm <= 1 + ROUNDING)
        return source.is_independent and source.radius <= 1 + ROUNDING

    def radius(self, n: int) -> float:
        return 1.0

    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        families = ("gaussian", "student_t", "laplace_mixture", "logistic_mixture")
        return [
            *(f"two-point:p={p}" for p in (0.5, 0.1, 0.01)),
            *(f"sphere:n={dimension(n)}" for n in (2, 10)),
            *(f"{family}:n={dimension(3)}" for family in families),
            f"two-class:n={dimension(10)}",
            *(name for name, n in (("breast-cancer", 30), ("digits", 64)) if dimension(n) == n),
        ]

    def simpler(self, value: Any) -> Iterator[FiniteSource]:
        yield from super().simpler(value)
        if self._movable(value) and np.triu(value.atoms, 1).any():
            # Rotated so that the first atom lies on the first axis, the second in the first plane, and so on.
            rotated = np.zeros_like(value.atoms)
            triangle = np.transpose(np.linalg.qr(value.atoms.T, mode="r"))
            rotated[:, : triangle.shape[1]] = -triangle
            yield self.build(rotated, value.weights)

    def constrains(self, value: Any) -> bool:
        return isinstance(value, FiniteSource)

    def exactly(self, value: Any) -> Any:
        # In place, since a sample refers to its source.
        value.atoms[:] = self._project(value.atoms)
        return value

    def _project(self, atoms: np.ndarray) -> np.ndarray:
        return atoms / np.sqrt(np.maximum((atoms * atoms).sum(axis=1, keepdims=True), 1.0))

    def _extreme_atoms(self, rng: np.random.Generator, count: int, n: int) -> np.ndarray:
        style = rng.random()
        if style < 0.55:  # On one line, through both poles.
            line = np.concatenate(
                [[1.0, -1.0] if style < 0.42 else [1.0], self.coordinates.extreme(rng, count)]
            )
            return np.outer(line[:count], np.eye(n)[0] if rng.random() < 0.7 else np.full(n, n**-0.5))
        if style < 0.68:
            axes = np.vstack([np.eye(n), -np.eye(n), np.zeros((max(count - 2 * n, 1), n))])
            return rng.permutation(axes)[:count]
        if style < 0.85:
            directions = rng.standard_normal((count, n))
            return directions / np.linalg.norm(directions, axis=1, keepdims=True)
        return self.coordinates.extreme(rng, count * n).reshape(count, n)

    def _spread_out(self, rng: np.random.Generator, n: int) -> FiniteSource:
        atoms = self._many_atoms(rng, n)
        return self.build(atoms, np.ones(len(atoms)))

    def _many_atoms(self, rng: np.random.Generator, n: int) -> np.ndarray:
        style = rng.random()
        if style < 0.6:
            return np.eye(n) if style < 0.2 else np.vstack([np.eye(n), -np.eye(n)])
        return np.unique(rng.choice([-1.0, 1.0], size=(MANY_ATOMS, n)), axis=0)


def sources(n: Dimension) -> Sources:
    """Laws of v = yx in dimension `n`, with ‖v‖ ≤ `.radius`, which is 1."""
    return Sources(n=checked_dimension(n))
