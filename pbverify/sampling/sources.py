"""Laws of the rows of a sample, each with its exact centre and covariance."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.samples import RowSample, Sample, weighted_covariance, weighted_mean

#: A batch of rows stays in the last-level cache.
ROW_BATCH_VALUES, MAX_BATCH = 2**19, 2**13
#: Within a batch, rows are drawn or looked up this many values at a time, which stay in the processor's cache.
CACHED_VALUES = 2**16


class NoAtoms(InputError, AttributeError):
    """A claim asked a continuous law for what only a finite one has."""


class Source(ABC):
    """A law on Rⁿ.

    Attributes
    ----------
    centre : (n,)
    covariance : (n, n)
    radius : float
        A bound on the norm of every row.
    """

    name: str
    radius: float
    centre: Any
    covariance: Any
    #: The least and greatest value of each coordinate, (2, n).
    hull: Any
    #: Whether the rows are independent, and all of one law.
    is_independent = False

    @property
    def n(self) -> int:
        return len(self.centre)

    @abstractmethod
    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        """(trials, m, n)."""

    def gibbs_risk(self, posterior: Any) -> float:
        """The true Gibbs risk of a posterior over linear classifiers, when the rows are v = yx."""
        raise NoAtoms(f"The Gibbs risk on {self.name} is not known exactly. Use a finite source.")

    def mean(self, function: Callable[[np.ndarray], Any]) -> Any:
        """The mean of a function that maps rows (..., n) to (...) or (..., k)."""
        raise NoAtoms(f"{self.name} has no atoms to sum over. Use a finite source.")

    def unlikely(self, rng: np.random.Generator, trials: int, m: int) -> Sample | None:
        """Samples that hold rows too rare to be drawn, if such rows are known."""
        return None

    def draw(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        return RowSample(self, m, self.rows(rng, trials, m))

    def values_per_sample(self, m: int) -> int:
        """How many numbers one sample takes to hold, with its covariance."""
        return (m + self.n) * self.n

    def batch(self, m: int) -> int:
        """How many samples to draw at a time."""
        return min(max(ROW_BATCH_VALUES // self.values_per_sample(m), 1), MAX_BATCH)

    def __repr__(self) -> str:
        return self.name


class WithAtoms(Source):
    """Each row is one of the `atoms` (k, n), with the positive probabilities `weights` (k,)."""

    atoms: Any
    weights: Any

    @property
    def n(self) -> int:
        return self.atoms.shape[1]

    @shared_array
    def hull(self) -> np.ndarray:
        return np.array([self.atoms.min(axis=0), self.atoms.max(axis=0)])

    @shared_array
    def centre(self) -> np.ndarray:
        # Kept strictly between distinct atoms: a risk that rounds to 1 would make a possible sample impossible.
        lowest, highest = np.nextafter(self.hull, self.hull[::-1])
        return np.minimum(np.maximum(self.weights @ self.atoms, lowest), highest)

    @shared_array
    def covariance(self) -> np.ndarray:
        return weighted_covariance(self.atoms, self.weights, self.centre)

    def mean(self, function: Callable[[np.ndarray], Any]) -> Any:
        # With a trial axis, so that the function may use an `every` argument as it does on a sample.
        means = weighted_mean(function, self.atoms[None], self.weights[None])
        return means[0] if len(means) == 1 else means

    def rows_along(self, paths: np.ndarray) -> np.ndarray:
        return self.atoms.take(paths, axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class SampledSource(Source):
    """A law known through ``sampler(rng, trials, m)`` and its moments."""

    name: str
    sampler: Callable[[np.random.Generator, int, int], np.ndarray]
    centre: np.ndarray
    covariance: np.ndarray
    radius: float
    hull: np.ndarray
    #: Whether v and −v have the same law.
    symmetric: bool = False
    is_independent = True

    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return self.sampler(rng, trials, m)

    def gibbs_risk(self, posterior: Any) -> float:
        return 0.5 if self.symmetric else super().gibbs_risk(posterior)

    @property
    def atoms(self) -> np.ndarray:
        raise NoAtoms(f"{self.name} has no atoms or weights. Use a finite source.")

    weights = atoms
