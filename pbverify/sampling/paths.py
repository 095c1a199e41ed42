"""Laws of sequences over finitely many states, and their samples, which keep the order of their rows.

Each step takes one uniform number, and each state has a stretch of [0, 1) that may depend on the past.
That one description gives a law its draws, the probabilities of an exact sum, its tilts, and the moves of splitting.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.samples import RowSample, Sample
from pbverify.sampling.sources import Source

#: Up to this many states, comparing with each threshold is quicker than a binary search.
FEW_STATES = 8
#: Tilts are chosen among these logarithms of odds, and their negatives.
LOG_ODDS = np.geomspace(1e-3, 30, 128)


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
        return law.refreshed(rng, self.data, self.steps_to_redraw(rng, share))


class PathLaw(Source):
    #: How many states a step may take.
    states: int

    @abstractmethod
    def paths(self, uniforms: np.ndarray) -> np.ndarray:
        """The states that these numbers lead through, (trials, m)."""

    @property
    @abstractmethod
    def step_laws(self) -> np.ndarray:
        """Each law that a step may have, (laws, states)."""

    @abstractmethod
    def laws_along(self, paths: np.ndarray) -> np.ndarray:
        """Which of them each step had, given the past."""

    def stretches(self, paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each step, where its stretch starts, and its length: the step's probability given the past."""
        laws, which = self.step_laws, self.laws_along(paths)
        return (laws.cumsum(axis=1) - laws)[which, paths], laws[which, paths]

    def sample_of(self, paths: np.ndarray) -> Sample:
        return PathSample(self, paths.shape[1], paths)

    def draw(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        return self.sample_of(self.paths(rng.random((trials, m))))

    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return self.draw(rng, trials, m).rows

    def tilted(
        self, rng: np.random.Generator, trials: int, m: int, tilts: np.ndarray
    ) -> tuple[Sample, np.ndarray]:
        """Paths that lean to the first states or to the last, and log weights that undo it (importance sampling).

        A tilt multiplies the odds of each uniform number, over a first share of the steps. `tilts` (k, 2) holds its
        KL, roughly, and that share. Each is made both ways, and the weights are those of their mixture.
        """
        lengths = np.ceil(m * tilts[:, 1])
        odds = np.append(self._odds_for(tilts[:, 0] / lengths), [1, 1])
        is_tilted = np.arange(m) < np.concatenate([lengths, lengths, [0, 0]])[:, None]
        each = trials // len(odds) + 1
        uniforms = rng.random((len(odds), each, m))
        leaning = uniforms * np.where(is_tilted, odds[:, None], 1)[:, None]
        leaning = np.minimum(leaning / (leaning + (1 - uniforms)), np.nextafter(1, 0))
        paths = self.paths(leaning.reshape(-1, m))

        # Between two of the lengths, a path's likelihood depends only on how often it takes each kind of step.
        starts = np.unique(np.append(0, lengths[lengths < m])).astype(int)
        table = is_tilted[:, starts, None, None] * self._log_ratios(odds)[:, None]
        parts = np.searchsorted(starts, np.arange(m), side="right") - 1
        kinds = (parts * len(self.step_laws) + self.laws_along(paths)) * self.states + paths
        size = table[0].size
        counts = np.bincount((kinds + size * np.arange(len(paths))[:, None]).ravel(), None, size * len(paths))
        log_densities = counts.reshape(-1, size) @ table.reshape(-1, size).T
        return self.sample_of(paths), -np.logaddexp.reduce(log_densities, axis=1) - np.log(each)

    def _odds_for(self, divergences: np.ndarray) -> np.ndarray:
        """The odds that give a step each of these KLs, or as much as they can: (2, k), downwards and upwards."""
        ladder = np.exp(np.multiply.outer([-1, 1], LOG_ODDS))
        log_ratios = self._log_ratios(ladder)
        reached = (self.step_laws * np.exp(log_ratios) * log_ratios).sum(axis=-1).max(axis=-1)
        wanted = np.minimum(divergences, 0.99 * reached[:, -1:])
        return np.take_along_axis(ladder, (reached[:, None, :] < wanted[..., None]).sum(axis=-1), axis=1)

    def _log_ratios(self, odds: np.ndarray) -> np.ndarray:
        """ln of how much likelier these tilts make each step, (..., laws, states)."""
        ends, odds = self.step_laws.cumsum(axis=1).clip(0, 1), odds[..., None, None]
        starts = (ends - self.step_laws).clip(0)
        return np.log(odds / (starts + (1 - starts) * odds) / (ends + (1 - ends) * odds))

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

    @property
    def step_laws(self) -> np.ndarray:
        return self.source.weights[None]

    def laws_along(self, paths: np.ndarray) -> np.ndarray:
        return np.zeros_like(paths)

    def sample_of(self, paths: np.ndarray) -> Sample:
        return PathSample(self.source, paths.shape[1], paths)

    def refreshed(self, rng: np.random.Generator, paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
        paths = paths.copy()
        paths[:, steps] = self.paths(rng.random((len(paths), len(steps))))
        return paths
