"""Spaces of sources. The search visits finite ones: bounds fail on few atoms, far apart, with tiny weights."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from pbverify.sampling.named_sources import named_source
from pbverify.sampling.own_sources import ROUNDING, finite_source
from pbverify.sampling.sources import FiniteSource, Source
from pbverify.spaces.interval import FINEST, Interval
from pbverify.spaces.space import Dimension, Point, Space, checked_dimension

SHARES = Interval(0.0, 1.0)
#: The numbers of atoms to try. Two atoms can be summed exactly at any m, and are most often the worst.
ATOM_COUNTS = (1, *[2] * 11, 3, 3, 3, 3, 4, 4, 5, 6)
MIRRORED_SHARE = 0.1
#: A source with more atoms than this stands for a continuous law, and is not optimised atom by atom.
MAX_MOVED_ATOMS = 8
#: This many random corners make the coordinates all but independent.
CROWD = 96
#: Results hold a source's atoms up to this many values: few if its name identifies it, many if not.
WRITTEN_IF_NAMED, WRITTEN = 64, 100_000


def _weights(shares: np.ndarray) -> np.ndarray:
    """Each atom takes its share of what the earlier ones left, and the last takes the rest."""
    left = np.concatenate([[1.0], np.cumprod(1 - shares)])
    return left * np.append(shares, 1.0)


def _shares(weights: np.ndarray) -> np.ndarray:
    """The inverse of `_weights`."""
    return (weights / np.cumsum(weights[::-1])[::-1])[:-1]


@dataclass(frozen=True)
class SourceSpace(Space):
    n: Dimension = field(kw_only=True)
    coordinates: ClassVar[Interval]

    @abstractmethod
    def admits(self, source: Source) -> bool:
        """Whether the source's rows lie where this space's do."""

    @abstractmethod
    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        """The named sources for the standing grid. `dimension` maps a wish to the nearest allowed."""

    @abstractmethod
    def radius(self, n: int) -> float: ...

    @abstractmethod
    def _project(self, atoms: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _extreme_atoms(self, rng: np.random.Generator, count: int, n: int) -> np.ndarray: ...

    @abstractmethod
    def _crowd(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """Many equally likely atoms, which use every dimension."""

    def build(self, atoms: np.ndarray, weights: np.ndarray) -> FiniteSource:
        weights = np.maximum(weights, FINEST)
        return FiniteSource(self._project(atoms), weights / weights.sum(), self.radius(atoms.shape[1]))

    def dimension_of(self, value: Source) -> int:
        return value.n

    def ordinary(self, rng: np.random.Generator, point: Point) -> FiniteSource:
        count, n = int(rng.integers(2, 6)), self.dimension(point)
        atoms = self.coordinates.ordinary(rng, count * n).reshape(count, n)
        return self.build(atoms, rng.dirichlet(np.full(count, 3.0)))

    def extreme(self, rng: np.random.Generator, point: Point) -> FiniteSource:
        n = self.dimension(point)
        if n > 1 and rng.random() < 0.15:
            atoms = self._crowd(rng, n)
            return self.build(atoms, np.ones(len(atoms)))
        if rng.random() < MIRRORED_SHARE:
            # Two-sided bounds are tightest on equally rare atoms, either side of a common one.
            middle = np.full(n, self.coordinates.low + self.coordinates.width / 2)
            atom, share = self._extreme_atoms(rng, 1, n)[0], SHARES.extreme(rng, 1).item()
            return self.build(
                np.array([middle, atom, 2 * middle - atom]), np.array([1 - share, share / 2, share / 2])
            )
        count = ATOM_COUNTS[rng.integers(len(ATOM_COUNTS))]
        weights = np.ones(count) if rng.random() < 0.1 else _weights(SHARES.extreme(rng, count - 1))
        if weights.min() == 0:
            weights = rng.dirichlet(np.ones(count))
        return self.build(self._extreme_atoms(rng, count, n), weights)

    def chart(self, value: Any, *, coarse: bool = False) -> tuple[np.ndarray, Callable[[np.ndarray], Any]]:
        if not self._movable(value):
            return super().chart(value)
        _, group, sizes = np.unique(value.weights, return_inverse=True, return_counts=True)
        if coarse and len(sizes) > 1:  # Equal weights move together.
            start, shares = SHARES.chart(_shares(np.bincount(group, value.weights)))
            return start, lambda unit: self.build(value.atoms, (_weights(shares(unit)) / sizes)[group])
        start, shares = SHARES.chart(_shares(value.weights))
        if coarse:
            return start, lambda unit: self.build(value.atoms, _weights(shares(unit)))
        split, (places, atoms) = len(start), self.coordinates.chart(value.atoms.ravel())

        def decode(unit: np.ndarray) -> FiniteSource:
            return self.build(atoms(unit[split:]).reshape(value.atoms.shape), _weights(shares(unit[:split])))

        return np.concatenate([start, places]), decode

    def _movable(self, value: Source) -> bool:
        return isinstance(value, FiniteSource) and len(value.atoms) <= MAX_MOVED_ATOMS and not value.label

    def numbers(self, value: Any) -> np.ndarray:
        if not self._movable(value):
            return np.empty(0)
        # The heaviest weight follows from the others.
        return np.concatenate([value.atoms.ravel(), np.delete(value.weights, value.weights.argmax())])

    def rebuild(self, numbers: np.ndarray, like: Any) -> Source:
        if not len(numbers):
            return like
        atoms, lighter = np.split(numbers, [like.atoms.size])
        weights = np.insert(lighter, like.weights.argmax(), 1 - lighter.sum())
        atoms = atoms.reshape(like.atoms.shape)
        if weights.min() < FINEST:
            return self.build(atoms, weights)
        return FiniteSource(self._project(atoms), weights, like.radius)

    def simpler(self, value: Any) -> Iterator[FiniteSource]:
        if not self._movable(value) or len(value.atoms) == 1:
            return
        for dropped in np.argsort(value.weights):
            atoms, weights = np.delete(value.atoms, dropped, axis=0), np.delete(value.weights, dropped)
            weights[np.linalg.norm(atoms - value.atoms[dropped], axis=1).argmin()] += value.weights[dropped]
            yield self.build(atoms, weights)

    def restrict(self, value: Any, kept: np.ndarray) -> FiniteSource:
        atoms, merged = np.unique(value.atoms[:, kept], axis=0, return_inverse=True)
        return self.build(atoms, np.bincount(merged.ravel(), value.weights))

    def dump(self, value: Source) -> Any:
        if not isinstance(value, FiniteSource) or value.atoms.size > (
            WRITTEN_IF_NAMED if value.label else WRITTEN
        ):
            return {"name": value.name}
        return {"name": value.name, "atoms": value.atoms.tolist(), "weights": value.weights.tolist()}

    def load(self, written: Any) -> Source:
        source = written
        if isinstance(written, dict) and "atoms" in written:
            source = finite_source(written["atoms"], written["weights"])
        elif isinstance(written, dict | str):
            source = named_source(written if isinstance(written, str) else written["name"])
        if not self.admits(source):
            raise ValueError(f"its rows must lie in {self.support}")
        if isinstance(source, FiniteSource) and source.radius != self.radius(source.n):
            return FiniteSource(source.atoms, source.weights, self.radius(source.n), source.label)
        return source

    support: ClassVar[str]


class Sources(SourceSpace):
    coordinates = Interval(-1.0, 1.0)
    support = "the unit ball"

    def admits(self, source: Source) -> bool:
        if isinstance(source, FiniteSource):
            return bool(np.linalg.norm(source.atoms, axis=1).max() <= 1 + ROUNDING)
        return source.radius <= 1 + ROUNDING

    def radius(self, n: int) -> float:
        return 1.0

    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        families = ("gaussian", "student_t", "laplace_mixture", "logistic_mixture")
        return [
            *(f"two-point:p={p}" for p in (0.5, 0.147, 0.1478, 0.01)),
            *(f"sphere:n={dimension(n)}" for n in (2, 10)),
            *(f"{family}:n={dimension(3)}" for family in families),
            f"two-class:n={dimension(10)}",
            *(name for name, n in (("breast-cancer", 30), ("digits", 64)) if dimension(n) == n),
        ]

    def simpler(self, value: Any) -> Iterator[FiniteSource]:
        yield from super().simpler(value)
        if self._movable(value) and np.triu(value.atoms, 1).any():
            # Rotated so that the first atom lies on the first axis, the second in the first plane, and so on.
            rotated, triangle = (
                np.zeros_like(value.atoms),
                np.transpose(np.linalg.qr(value.atoms.T, mode="r")),
            )
            rotated[:, : triangle.shape[1]] = -triangle
            yield self.build(rotated, value.weights)

    def _project(self, atoms: np.ndarray) -> np.ndarray:
        return atoms / np.maximum(np.sqrt((atoms * atoms).sum(axis=1, keepdims=True)), 1.0)

    def _extreme_atoms(self, rng: np.random.Generator, count: int, n: int) -> np.ndarray:
        style = rng.random()
        if style < 0.55:  # On one line, through both poles.
            line = np.concatenate(
                [[1.0, -1.0] if style < 0.42 else [1.0], self.coordinates.extreme(rng, count)]
            )
            return np.outer(line[:count], np.eye(n)[0] if rng.random() < 0.7 else np.full(n, n**-0.5))
        if style < 0.68:
            return rng.permutation(
                np.vstack([np.eye(n), -np.eye(n), np.zeros((count, n))])[: max(count, 2 * n + 1)]
            )[:count]
        if style < 0.85:
            directions = rng.standard_normal((count, n))
            return directions / np.linalg.norm(directions, axis=1, keepdims=True)
        return self.coordinates.extreme(rng, count * n).reshape(count, n)

    def _crowd(self, rng: np.random.Generator, n: int) -> np.ndarray:
        style = rng.random()
        if style < 0.6:
            return np.eye(n) if style < 0.2 else np.vstack([np.eye(n), -np.eye(n)])
        return np.unique(rng.choice([-1.0, 1.0], size=(CROWD, n)), axis=0)


class LossSources(SourceSpace):
    coordinates = Interval(0.0, 1.0)
    support = "[0, 1] in every coordinate"

    def admits(self, source: Source) -> bool:
        return bool(source.hull.min() >= 0 and source.hull.max() <= 1)

    def radius(self, n: int) -> float:
        return n**0.5

    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        coins = (f"bernoulli:n={dimension(n)},p={p}" for n in (1, 20) for p in (0.5, 0.1))
        return [*coins, f"uniform:n={dimension(3)}"]

    def _project(self, atoms: np.ndarray) -> np.ndarray:
        return self.coordinates.clip(atoms)

    def _extreme_atoms(self, rng: np.random.Generator, count: int, n: int) -> np.ndarray:
        style = rng.random()
        if style > 0.8:
            return self.coordinates.extreme(rng, count * n).reshape(count, n)
        # Every hypothesis errs on some atoms and not on others, so that each has a chance to be unlucky.
        atoms = rng.integers(2, size=(count, n)).astype(float)
        atoms[-1] = 1 - atoms[rng.integers(max(count - 1, 1), size=n), np.arange(n)]
        if style > 0.55:
            atoms = np.where(rng.random((count, n)) < 0.4, self.coordinates.extreme(rng, n), atoms)
        return atoms

    def _crowd(self, rng: np.random.Generator, n: int) -> np.ndarray:
        style = rng.random()
        if style < 0.35:
            return np.eye(n) if style < 0.17 else 1 - np.eye(n)
        errors = CROWD // 2 if style < 0.65 else rng.integers(1, CROWD)
        return (rng.random((CROWD, n)).argsort(axis=0) < errors).astype(float)


def sources(n: Dimension) -> Sources:
    """Laws of v = yx in dimension `n`, with ‖v‖ ≤ `.radius`, which is 1."""
    return Sources(n=checked_dimension(n))


def loss_sources(n: Dimension) -> LossSources:
    """Laws on [0, 1]ⁿ: the losses of `n` hypotheses on one example, so that `.centre` is their risks."""
    return LossSources(n=checked_dimension(n))
