"""Laws of sequences over finitely many states, and their samples, which keep the order of their rows.

Each step takes one uniform number, and each state has a stretch of [0, 1) that may depend on the past.
That one description gives a law its draws, the probabilities of an exact sum, and the moves of splitting.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.samples import RowSample, Sample
from pbverify.sampling.sources import Source

#: Up to this many states, comparing with each threshold is quicker than a binary search.
FEW_STATES = 8


class PathSample(RowSample):
    """`data` holds the state of each row, (trials, m)."""

    @shared_array
    def rows(self) -> np.ndarray:
        return self.source.rows_along(self.data)

    @shared_array
    def centre(self) -> np.ndarray:
        lowest, highest = self.source.hull
        return np.minimum(np.maximum(np.ones(self.m) @ self.rows / self.m, lowest), highest)

    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        law = self.source if isinstance(self.source, PathLaw) else InOrder(self.source)
        return law.refreshed(
            rng, self.data, rng.choice(self.m, size=max(1, round(share * self.m)), replace=False)
        )


class PathLaw(Source):
    #: How many states a step may take.
    states: int

    @abstractmethod
    def paths(self, uniforms: np.ndarray) -> np.ndarray:
        """The states that these numbers lead through, (trials, m)."""

    @abstractmethod
    def stretches(self, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each step, where its stretch starts, and its length: the step's probability given the past."""

    def sample_of(self, paths: np.ndarray) -> Sample:
        return PathSample(self, paths.shape[1], paths)

    def draw(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        return self.sample_of(self.paths(rng.random((trials, m))))

    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return self.draw(rng, trials, m).rows

    def unlikely(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        paths = self.paths(rng.random((trials, m)))
        changed = rng.random((trials, m)) < np.geomspace(1 / m, 1, trials)[:, None]
        return self.sample_of(np.where(changed, rng.integers(self.states, size=paths.shape), paths))

    def refreshed(self, rng: np.random.Generator, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Numbers that would have given these paths, with those of some steps drawn anew."""
        start, length = self.stretches(paths)
        start[:, steps], length[:, steps] = 0, 1
        return self.paths(start + length * rng.random(paths.shape))


def state_at(thresholds: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """How many of the rising thresholds each number has reached."""
    if len(thresholds) >= FEW_STATES:
        return np.searchsorted(thresholds, uniforms, side="right")
    return sum(((uniforms >= each).view(np.int8) for each in thresholds), np.zeros(uniforms.shape, np.int8))


@dataclass(frozen=True, eq=False, repr=False)
class InOrder(PathLaw):
    """The law of a finite source's rows as a sequence, with none merged."""

    source: FiniteSource

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.source.name

    @property
    def n(self) -> int:
        return self.source.n

    @property
    def states(self) -> int:  # type: ignore[override]
        return len(self.source.atoms)

    def paths(self, uniforms: np.ndarray) -> np.ndarray:
        return state_at(self.source.weights.cumsum()[:-1], uniforms)

    def stretches(self, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights: Any = self.source.weights
        return (weights.cumsum() - weights)[paths], weights[paths]

    def sample_of(self, paths: np.ndarray) -> Sample:
        return PathSample(self.source, paths.shape[1], paths)

    def refreshed(self, rng: np.random.Generator, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
        paths = paths.copy()
        paths[:, steps] = self.paths(rng.random((len(paths), len(steps))))
        return paths
