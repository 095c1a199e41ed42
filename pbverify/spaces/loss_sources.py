"""The space of laws of losses."""

from collections.abc import Callable

import numpy as np

from pbverify.sampling.sources import Source
from pbverify.spaces.interval import Interval
from pbverify.spaces.source_space import MANY_ATOMS, SourceSpace
from pbverify.spaces.space import Dimension, checked_dimension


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

    def _many_atoms(self, rng: np.random.Generator, n: int) -> np.ndarray:
        style = rng.random()
        if style < 0.35:
            return np.eye(n) if style < 0.17 else 1 - np.eye(n)
        errors = MANY_ATOMS // 2 if style < 0.65 else rng.integers(1, MANY_ATOMS)
        return (rng.random((MANY_ATOMS, n)).argsort(axis=0) < errors).astype(float)


def loss_sources(n: Dimension) -> LossSources:
    """Laws on [0, 1]ⁿ: the losses of `n` hypotheses on one example, so that `.centre` is their risks."""
    return LossSources(n=checked_dimension(n))
