"""What spaces of sources share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from pbverify.sampling.finite import FiniteSource, as_finite
from pbverify.sampling.named_sources import named_source
from pbverify.sampling.own_sources import finite_source
from pbverify.sampling.sources import Source
from pbverify.spaces.interval import FINEST, Interval
from pbverify.spaces.simplex import SHARES, heaviest, shares_of, weights_of
from pbverify.spaces.space import Chart, Dimension, Point, SizedSpace, hypothesis_strategies

#: The numbers of atoms to try. Two atoms can be summed exactly at any m, and are most often the worst.
ATOM_COUNTS = (1, *[2] * 11, 3, 3, 3, 3, 4, 4, 5, 6)
MIRRORED_SHARE = 0.1
#: A source with more atoms than this stands for a continuous law, and is not optimised atom by atom.
MAX_MOVED_ATOMS = 8
#: This many random corners make the coordinates all but independent.
MANY_ATOMS = 96
#: Results hold a source's atoms up to this many values: few if its name identifies it, many if not.
WRITTEN_IF_NAMED, WRITTEN = 64, 100_000


@dataclass(frozen=True)
class SourceSpace(SizedSpace):
    n: Dimension = field(kw_only=True)
    holds_numbers = False
    #: Where the rows lie, in words.
    support: ClassVar[str]

    @abstractmethod
    def admits(self, source: Source) -> bool:
        """Whether the source's rows lie where this space's do."""

    @abstractmethod
    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        """The named sources for the standing grid. `dimension` maps a wish to the nearest allowed."""

    def dimension_of(self, value: Any) -> int:
        return value.n

    def admitted(self, source: Any) -> Any:
        if not (isinstance(source, Source) and self.admits(source)):
            raise ValueError(f"its rows must lie in {self.support}")
        return source


class FiniteSources(SourceSpace):
    """Independent rows. The search visits finite laws: bounds fail on few atoms with tiny weights."""

    coordinates: ClassVar[Interval]

    @abstractmethod
    def radius(self, n: int) -> float: ...

    @abstractmethod
    def _project(self, atoms: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _extreme_atoms(self, rng: np.random.Generator, count: int, n: int) -> np.ndarray: ...

    def _spread_out(self, rng: np.random.Generator, n: int) -> FiniteSource:
        """A law on many atoms, which use every dimension."""
        raise NotImplementedError

    def build(self, atoms: np.ndarray, weights: np.ndarray) -> FiniteSource:
        weights = np.maximum(weights, FINEST)
        return FiniteSource(self._project(atoms), weights / weights.sum(), self.radius(atoms.shape[1]))

    def draw(self, rng: np.random.Generator, point: Point) -> FiniteSource:
        count, n = int(rng.integers(2, 6)), self.dimension(point)
        atoms = self.coordinates.ordinary(rng, count * n).reshape(count, n)
        return self.build(atoms, rng.dirichlet(np.full(count, 3.0)))

    def extreme(self, rng: np.random.Generator, point: Point) -> FiniteSource:
        n = self.dimension(point)
        if n > 1 and rng.random() < 0.2:
            return self._spread_out(rng, n)
        if rng.random() < MIRRORED_SHARE:
            # Two-sided bounds are tightest on equally rare atoms, either side of a common one.
            middle = np.full(n, self.coordinates.low + self.coordinates.width / 2)
            atom, share = self._extreme_atoms(rng, 1, n)[0], SHARES.extreme(rng, 1).item()
            return self.build(
                np.array([middle, atom, 2 * middle - atom]), np.array([1 - share, share / 2, share / 2])
            )
        count = ATOM_COUNTS[rng.integers(len(ATOM_COUNTS))]
        weights = np.ones(count) if rng.random() < 0.1 else weights_of(SHARES.extreme(rng, count - 1))
        if weights.min() == 0:
            weights = rng.dirichlet(np.ones(count))
        return self.build(self._extreme_atoms(rng, count, n), weights)

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        if not isinstance(value, FiniteSource) or len(value.atoms) > MAX_MOVED_ATOMS:
            return np.empty(0), lambda _: value
        _, group, sizes = np.unique(value.weights, return_inverse=True, return_counts=True)
        if coarse and len(sizes) > 1:  # Equal weights move together.
            start, shares = SHARES.chart(shares_of(np.bincount(group, value.weights)))
            return start, lambda unit: self.build(value.atoms, (weights_of(shares(unit)) / sizes)[group])
        start, shares = SHARES.chart(shares_of(value.weights))
        if coarse:
            return start, lambda unit: self.build(value.atoms, weights_of(shares(unit)))
        split, (places, atoms) = len(start), self.coordinates.chart(value.atoms.ravel())

        def decode(unit: np.ndarray) -> FiniteSource:
            return self.build(
                atoms(unit[split:]).reshape(value.atoms.shape), weights_of(shares(unit[:split]))
            )

        return np.concatenate([start, places]), decode

    def _movable(self, value: Source) -> bool:
        return isinstance(value, FiniteSource) and len(value.atoms) <= MAX_MOVED_ATOMS and not value.label

    def numbers(self, value: Any) -> np.ndarray:
        if not self._movable(value):
            return np.empty(0)
        # The heaviest weight follows from the others.
        return np.concatenate([value.atoms.ravel(), np.delete(value.weights, heaviest(value.weights))])

    def rebuild(self, numbers: np.ndarray, like: Any) -> Source:
        if not len(numbers):
            return like
        atoms, lighter = np.split(numbers, [like.atoms.size])
        weights = np.insert(lighter, heaviest(like.weights), 1 - lighter.sum())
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
        value = value if isinstance(value, FiniteSource) else as_finite(value, MANY_ATOMS)
        atoms, merged = np.unique(value.atoms[:, kept], axis=0, return_inverse=True)
        return self.build(atoms, np.bincount(merged.ravel(), value.weights))

    def strategy(self, point: Point) -> Any:
        st, n = hypothesis_strategies(), self.dimension(point)
        return st.integers(1, MAX_MOVED_ATOMS).flatmap(
            lambda count: st.builds(self.build, self.coordinates.strategy((count, n)), SHARES.strategy(count))
        )

    def dump(self, value: Source) -> Any:
        most = WRITTEN_IF_NAMED if getattr(value, "label", None) else WRITTEN
        if not isinstance(value, FiniteSource) or value.atoms.size > most:
            return {"name": value.name}
        return {"name": value.name, "atoms": value.atoms.tolist(), "weights": value.weights.tolist()}

    def load(self, written: Any) -> Source:
        source = written
        if isinstance(written, dict) and "atoms" in written:
            source = finite_source(written["atoms"], written["weights"])
        elif isinstance(written, dict | str):
            source = named_source(written if isinstance(written, str) else written["name"])
        if isinstance(self.admitted(source), FiniteSource) and source.radius != self.radius(source.n):
            return FiniteSource(source.atoms, source.weights, self.radius(source.n), source.label)
        return source
