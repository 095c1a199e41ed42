"""Batches of samples. Every array has a leading trial axis."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pbverify import theory
from pbverify.errors import InputError
from pbverify.numerics.definitions import defined_as
from pbverify.numerics.shared_array import shared_array

#: Subtracting a squared shift this many times the variance that remains would cost two digits.
CANCELLATION = 100
#: A witness holds its failing sample up to this many numbers.
WRITTEN = 2_000


def gibbs_losses(posterior: Any, rows: np.ndarray) -> np.ndarray:
    """P(w′v < 0) for each row v. Only a claim that asks for it imports JAX."""
    return theory.risks.gibbs_losses(posterior, rows)


def weighted_mean(
    function: Callable[[np.ndarray], Any], atoms: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Along the second axis of atoms (trials or 1, k, n), with weights (trials or 1, k)."""
    values = np.asarray(function(atoms))
    if values.ndim < 2 or values.shape[1] != atoms.shape[1]:
        raise InputError(
            f"`mean` needs a map from (..., n) to (...) or (..., k), not from {atoms.shape} to {values.shape}."
        )
    return _weighted_sum(weights, values)


def _plain_sum(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    weights = weights.reshape(weights.shape + (1,) * (values.ndim - 2))
    return (weights * np.where(weights > 0, values, 0)).sum(axis=1)


@defined_as(_plain_sum)
def _weighted_sum(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    table = values.reshape(*values.shape[:2], -1)
    if values.dtype.kind not in "biuf" or not np.isfinite(table).all():
        return _plain_sum(weights, values)
    sums = weights @ table[0] if len(table) == 1 else (weights[:, None] @ table)[:, 0]
    # Weights that add up to just over 1 may not carry a mean of losses past 1.
    return sums.clip(table.min(), table.max()).reshape(-1, *values.shape[2:])


def _plain_covariance(atoms: np.ndarray, weights: np.ndarray, centre: np.ndarray) -> np.ndarray:
    centred = atoms - centre[..., None, :]
    return (centred * weights[..., None]).mT @ centred


@defined_as(_plain_covariance)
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
    rows : (trials, m, n), in the order drawn
    atoms, weights : (trials, k, n) and (trials, k)
        The rows, of which equal ones may be merged, and the share of the sample that each stands for.
        Every atom occurs in its sample.
    """

    #: The `Source` that drew it.
    source: Any
    m: int
    data: np.ndarray

    if TYPE_CHECKING:
        centre: Any = None
        rows: Any = None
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
        return (self.weights * gibbs_losses(posterior, self.atoms)).sum(axis=1)

    @shared_array
    def covariance(self) -> np.ndarray:
        return self._covariance()

    @abstractmethod
    def _covariance(self) -> np.ndarray: ...

    def plain_covariance(self) -> np.ndarray:
        return weighted_covariance(self.atoms, self.weights, self.centre)

    def mean(self, function: Callable[[np.ndarray], Any]) -> np.ndarray:
        """The mean over rows of a function that maps (..., n) to (...) or (..., k): (trials,) or (trials, k)."""
        return weighted_mean(function, self.atoms, self.weights)

    def split(self, k: int) -> tuple["Sample", "Sample"]:
        """Two samples: the first k rows, and the rest."""
        if not (isinstance(k, int | np.integer) and 0 < k < self.m):
            raise InputError(f"Splitting {self.m} rows needs a whole number from 1 to {self.m - 1}, not {k}.")
        return self._part(slice(k), k), self._part(slice(k, None), self.m - k)

    def _part(self, rows: slice, count: int) -> "Sample":
        return RowSample(self.source, count, self.rows[:, rows])

    def selected(self, trials: np.ndarray) -> Self:
        return replace(self, data=self.data[trials])

    def repeated(self, copies: int) -> Self:
        """All the trials, so many times over, with what has been computed of them."""
        trials = np.tile(np.arange(len(self)), copies)
        repeated = self.selected(trials)
        for name, array in vars(self).items():
            if isinstance(array, np.ndarray) and name != "data":
                vars(repeated)[name] = array[trials]
                vars(repeated)[name].flags.writeable = False
        return repeated

    def written(self, trial: int) -> dict[str, Any]:
        """One sample, as JSON."""
        rows = self.rows[trial]
        return {"rows": (rows[:, 0] if rows.shape[1] == 1 else rows).tolist()} if rows.size <= WRITTEN else {}

    def _recentred(self, moments: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """Covariances, from second moments about a point that is `shift` away from each centre.

        That saves a pass over the rows. Samples in which it would cancel digits are centred row by row.
        """
        moments -= shift[:, :, None] * shift[:, None, :]
        cancelled = shift**2 > CANCELLATION * moments.diagonal(axis1=1, axis2=2)
        if cancelled.any():
            trials = np.flatnonzero(cancelled.any(axis=1))
            rows = self._rows_of(trials)
            moments[trials] = weighted_covariance(rows, self.weights[trials], self.centre[trials])
        return moments

    @abstractmethod
    def _rows_of(self, trials: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        """`data` with about this share of the rows drawn anew: a reversible move under the sample's law."""


class RowSample(Sample):
    """`data` holds the rows themselves, (trials, m, n)."""

    @shared_array
    def rows(self) -> np.ndarray:
        return self.data.view()

    @shared_array
    def atoms(self) -> np.ndarray:
        return self.rows

    @shared_array
    def weights(self) -> np.ndarray:
        return np.broadcast_to(1 / self.m, self.data.shape[:2])

    @shared_array
    def centre(self) -> np.ndarray:
        return np.ones(self.m) @ self.rows / self.m

    @defined_as(Sample.plain_covariance)
    def _covariance(self) -> np.ndarray:
        return self._recentred(self.rows.mT @ self.rows / self.m, self.centre)

    def _rows_of(self, trials: np.ndarray) -> np.ndarray:
        return self.rows[trials]

    def steps_to_redraw(self, rng: np.random.Generator, share: float) -> np.ndarray:
        return rng.choice(self.m, size=max(1, round(share * self.m)), replace=False)

    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        chosen, rows = self.steps_to_redraw(rng, share), self.data.copy(order="K")
        rows[:, chosen] = self.source.rows(rng, len(self), len(chosen))
        return rows
