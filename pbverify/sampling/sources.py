"""Laws of the rows of a sample, each with its exact centre and covariance."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.sampling.samples import RowSample, Sample

#: A batch of rows stays in the last-level cache.
ROW_BATCH_VALUES, MAX_BATCH = 2**19, 2**13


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

    @property
    def n(self) -> int:
        return len(self.centre)

    @abstractmethod
    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        """Independent rows, (trials, m, n)."""

    @abstractmethod
    def gibbs_risk(self, posterior: Any) -> float:
        """The true Gibbs risk of a posterior over linear classifiers, when the rows are v = yx."""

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

    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return self.sampler(rng, trials, m)

    def gibbs_risk(self, posterior: Any) -> float:
        if not self.symmetric:
            raise InputError(f"The Gibbs risk on {self.name} is not known exactly. Use a finite source.")
        return 0.5
