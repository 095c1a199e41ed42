"""Laws of the rows of a sample, each with its exact centre and covariance."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify import theory
from pbverify.errors import InputError
from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.samples import CountSample, RowSample, Sample, weighted_covariance

#: The table of the atoms' outer products is kept up to this many values (128 MB).
MAX_PRODUCTS = 2**24
#: With this few atoms, centring each sample directly is as quick as the table.
FEW_ATOMS = 4
#: A multinomial count costs about as much as looking up this many rows.
ROWS_PER_COUNT = 2
#: A batch of rows stays in the last-level cache. Counts are seldom expanded to rows, so theirs is larger.
ROW_BATCH_VALUES, COUNT_BATCH_VALUES, MAX_BATCH = 2**19, 2**23, 2**13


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
class FiniteSource(Source):
    """`atoms` (k, n), drawn with the positive probabilities `weights` (k,)."""

    atoms: np.ndarray
    weights: np.ndarray
    radius: float = 1.0
    label: str | None = None

    @property
    def name(self) -> str:  # type: ignore[override]
        if self.label or self.atoms.size > 12:
            return self.label or f"{len(self.atoms)} atoms in {self.n} dimensions"
        points = [", ".join(f"{x:.6g}" for x in atom) for atom in self.atoms]
        points = [f"({point})" if self.n > 1 else point for point in points]
        return ", ".join(f"P({point}) = {p:.6g}" for point, p in zip(points, self.weights, strict=True))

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

    @shared_array
    def packing(self) -> np.ndarray:
        """Where each entry of a symmetric matrix lies in its packed upper triangle."""
        rows, columns = np.triu_indices(self.n)
        position = np.empty((self.n, self.n), dtype=int)
        position[rows, columns] = position[columns, rows] = np.arange(len(rows))
        return position

    @property
    def tabulates_products(self) -> bool:
        return len(self.atoms) > FEW_ATOMS and self.atoms.size * (self.n + 1) // 2 <= MAX_PRODUCTS

    @shared_array
    def products(self) -> np.ndarray:
        """The packed outer product of each centred atom."""
        rows, columns = np.triu_indices(self.n)
        centred = self.atoms - self.centre
        return centred[:, rows] * centred[:, columns]

    @shared_array
    def _span_coordinates(self) -> np.ndarray:
        return np.transpose(np.linalg.qr((self.atoms - self.atoms[0])[1:].T, mode="r"))

    def in_own_span(self) -> "FiniteSource":
        """The same shape in the k − 1 dimensions that k atoms span. Its covariances have the same spectra."""
        atoms = np.vstack([np.zeros(len(self.atoms) - 1), self._span_coordinates])
        return FiniteSource(atoms, self.weights, 2 * self.radius)

    @shared_array
    def _uniform(self) -> np.ndarray:
        return np.array(np.ptp(self.weights) == 0)

    def _counts_pay(self, m: int) -> bool:
        return len(self.atoms) <= max(32, m // ROWS_PER_COUNT)

    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        chosen = rng.choice(len(self.atoms), size=(trials, m), p=None if self._uniform else self.weights)
        return self.atoms.take(chosen, axis=0)

    def draw(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        if self._counts_pay(m):
            return CountSample(self, m, rng.multinomial(m, self.weights, size=trials))
        return super().draw(rng, trials, m)

    def values_per_sample(self, m: int) -> int:
        return super().values_per_sample(len(self.atoms) if self._counts_pay(m) else m)

    def batch(self, m: int) -> int:
        if not self._counts_pay(m):
            return super().batch(m)
        return min(max(COUNT_BATCH_VALUES // self.values_per_sample(m), 1), MAX_BATCH)

    def gibbs_losses(self, posterior: Any) -> np.ndarray:
        return theory.risks.gibbs_losses(posterior, self.atoms)

    def gibbs_risk(self, posterior: Any) -> float:
        return min(float(self.weights @ self.gibbs_losses(posterior)), 1.0)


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
