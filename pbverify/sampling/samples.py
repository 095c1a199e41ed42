"""Batches of samples. Every array has a leading trial axis."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pbverify import theory
from pbverify.numerics.shared_array import shared_array

if TYPE_CHECKING:
    from pbverify.sampling.sources import FiniteSource, Source

#: Subtracting a squared shift this many times the variance that remains would cost two digits.
CANCELLATION = 100


def weighted_covariance(atoms: np.ndarray, weights: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Σ_i w_i (a_i − c)(a_i − c)′, for atoms (..., k, n), weights (..., k) and centre (..., n)."""
    scaled = (atoms - centre[..., None, :]) * np.sqrt(weights)[..., None]
    return scaled.mT @ scaled


@dataclass(frozen=True, eq=False)
class Sample(ABC):
    """Independent samples of `m` rows each from one source; ``len(sample)`` is their number.

    Attributes
    ----------
    centre : (trials, n)
    covariance : (trials, n, n), with divisor m
    atoms, weights : (trials, k, n) and (trials, k)
        The rows, and the share of the sample that each stands for. A sample mean of f is
        ``(sample.weights * f(sample.atoms)).sum(axis=1)``. Every atom occurs in its sample.
    """

    source: "Source"
    m: int
    data: np.ndarray

    if TYPE_CHECKING:
        centre: Any = None
        covariance: Any = None
        atoms: Any = None
        weights: Any = None

    def __len__(self) -> int:
        return len(self.data)

    @property
    def values_held(self) -> int:
        """How many numbers have been drawn or computed so far."""
        return sum(array.size for array in vars(self).values() if isinstance(array, np.ndarray))

    @shared_array
    def centre_gap(self) -> np.ndarray:
        """‖v_s − v_d‖, (trials,)."""
        error = self.centre - self.source.centre
        return np.sqrt(np.einsum("tn,tn->t", error, error))

    @shared_array
    def covariance_gap(self) -> np.ndarray:
        """‖Σ_s − Σ_d‖ in the operator norm, (trials,)."""
        return self._covariance_gap()

    def _covariance_gap(self) -> np.ndarray:
        error = self.covariance - self.source.covariance
        if self.source.n == 1:
            return np.abs(error[:, 0, 0])
        spectrum = np.linalg.eigvalsh(error)
        return np.maximum(-spectrum[:, 0], spectrum[:, -1])

    def gibbs_risk(self, posterior: Any) -> np.ndarray:
        """The empirical Gibbs risk of a posterior over linear classifiers, (trials,)."""
        return (self.weights * theory.risks.gibbs_losses(posterior, self.atoms)).sum(axis=1)

    def _recentred(self, moments: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """Covariances, from second moments about a point that is `shift` away from each centre.

        That saves a pass over the rows. Samples in which it would cancel digits are centred row by row.
        """
        moments -= shift[:, :, None] * shift[:, None, :]
        cancelled = shift**2 > CANCELLATION * moments.diagonal(axis1=1, axis2=2)
        if cancelled.any():
            trials = np.flatnonzero(cancelled.any(axis=1))
            moments[trials] = weighted_covariance(
                self._rows_of(trials), self.weights[trials], self.centre[trials]
            )
        return moments

    @abstractmethod
    def _rows_of(self, trials: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        """`data` with about this share of the rows drawn anew: a reversible move under the sample's law."""


class RowSample(Sample):
    """`data` holds the rows themselves, (trials, m, n)."""

    @shared_array
    def atoms(self) -> np.ndarray:
        return self.data.view()

    @shared_array
    def weights(self) -> np.ndarray:
        return np.broadcast_to(1 / self.m, self.data.shape[:2])

    @shared_array
    def centre(self) -> np.ndarray:
        return np.ones(self.m) @ self.data / self.m

    @shared_array
    def covariance(self) -> np.ndarray:
        return self._recentred(self.data.mT @ self.data / self.m, self.centre)

    def _rows_of(self, trials: np.ndarray) -> np.ndarray:
        return self.data[trials]

    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        chosen = rng.choice(self.m, size=max(1, round(share * self.m)), replace=False)
        rows = self.data.copy(order="K")
        rows[:, chosen] = self.source.rows(rng, len(self), len(chosen))
        return rows


class CountSample(Sample):
    """`data` holds how often each atom of a finite source was drawn, (trials, k): the same cost at any m."""

    source: "FiniteSource"

    @shared_array
    def atoms(self) -> np.ndarray:
        # An atom that was not drawn gives way to one that was, so that a maximum over atoms is the sample's.
        drawn = np.where(self.data > 0, np.arange(self.data.shape[1]), self.data.argmax(axis=1)[:, None])
        return self.source.atoms[drawn]

    @shared_array
    def weights(self) -> np.ndarray:
        return self.data / self.m

    @shared_array
    def centre(self) -> np.ndarray:
        lowest, highest = self.source.hull
        return np.minimum(np.maximum(self.weights @ self.source.atoms, lowest), highest)

    @shared_array
    def covariance(self) -> np.ndarray:
        source = self.source
        if not source.tabulates_products:
            return weighted_covariance(source.atoms, self.weights, self.centre)
        # One matrix product gives every sample's second moments about the source's centre.
        moments = (self.weights @ source.products).take(source.packing, axis=1)
        return self._recentred(moments, self.weights @ (source.atoms - source.centre))

    def _rows_of(self, trials: np.ndarray) -> np.ndarray:
        return self.source.atoms

    def _covariance_gap(self) -> np.ndarray:
        if 1 < len(self.source.atoms) <= self.source.n:
            return CountSample(self.source.in_own_span(), self.m, self.data).covariance_gap
        return super()._covariance_gap()

    def gibbs_risk(self, posterior: Any) -> np.ndarray:
        return np.minimum(self.weights @ self.source.gibbs_losses(posterior), 1.0)

    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        removed = rng.binomial(self.data, max(share, 1 / self.m))
        return self.data - removed + rng.multinomial(removed.sum(axis=1), self.source.weights)
