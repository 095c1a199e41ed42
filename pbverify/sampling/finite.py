"""Sources with finitely many atoms, and their samples, which are counts and so cost the same at any m."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.numerics.definitions import defined_as
from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.samples import (
    WRITTEN,
    RowSample,
    Sample,
    gibbs_losses,
    weighted_covariance,
    weighted_mean,
)
from pbverify.sampling.sources import CACHED_VALUES, MAX_BATCH, Source, WithAtoms

#: The table of the atoms' outer products is kept up to this many values (128 MB).
MAX_PRODUCTS = 2**24
#: With this few atoms, centring each sample directly is as quick as the table.
FEW_ATOMS = 4
#: A multinomial count costs about as much as looking up this many rows.
ROWS_PER_COUNT = 2
#: Up to this dimension, a sample's second moments cost less than looking its rows up again.
FEW_COLUMNS = 16
#: Counts and positions are seldom expanded to rows, so a batch of them may be larger.
COUNT_BATCH_VALUES = 2**23


@dataclass(frozen=True, eq=False, repr=False)
class FiniteSource(WithAtoms):
    """`atoms` (k, n), drawn with the positive probabilities `weights` (k,)."""

    atoms: np.ndarray
    weights: np.ndarray
    radius: float = 1.0
    label: str | None = None
    is_independent = True

    @property
    def name(self) -> str:  # type: ignore[override]
        if self.label or self.atoms.size > 12:
            return self.label or f"{len(self.atoms)} atoms in {self.n} dimensions"
        points = [", ".join(f"{x + 0.0:.6g}" for x in atom) for atom in self.atoms]
        points = [f"({point})" if self.n > 1 else point for point in points]
        # A weight that would round to 1 is written as what the others leave.
        rest = np.delete(self.weights, self.weights.argmax()).sum()
        weights = [f"1 - {rest:.6g}" if p > 0.5 and 0 < rest < 1e-6 else f"{p:.6g}" for p in self.weights]
        return ", ".join(f"P({point}) = {p}" for point, p in zip(points, weights, strict=True))

    def undo_rounding(self) -> None:
        """Run in ball arithmetic, on a copy: make the weights sum to 1 exactly."""
        if np.ptp(self.weights) < 1e-14 / len(self.weights):
            self.weights[:] = 1 / len(self.weights)
        else:
            heaviest = self.weights.argmax()
            self.weights[heaviest] = 1 - np.delete(self.weights, heaviest).sum()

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
    def largest_norm(self) -> np.ndarray:
        return np.asarray(np.linalg.norm(self.atoms, axis=1).max())

    @shared_array
    def _uniform(self) -> np.ndarray:
        return np.array(np.ptp(self.weights) == 0)

    def draws_counts(self, m: int) -> bool:
        return len(self.atoms) <= max(32, m // ROWS_PER_COUNT)

    @shared_array
    def with_ones(self) -> np.ndarray:
        return np.column_stack([self.atoms, np.ones(len(self.atoms))])

    def positions(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return rng.choice(len(self.atoms), size=(trials, m), p=None if self._uniform else self.weights)

    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return self.rows_along(self.positions(rng, trials, m))

    def unlikely(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        shares = np.geomspace(1 / m, 1, trials)[:, None]
        return CountSample(
            self, m, rng.multinomial(m, (1 - shares) * self.weights + shares / len(self.weights))
        )

    def draw(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        if self.draws_counts(m):
            return CountSample(self, m, rng.multinomial(m, self.weights, size=trials))
        return TableSample(self, m, self.positions(rng, trials, m))

    def values_per_sample(self, m: int) -> int:
        return super().values_per_sample(len(self.atoms) if self.draws_counts(m) else m)

    def batch(self, m: int) -> int:
        return min(max(COUNT_BATCH_VALUES // self.values_per_sample(m), 1), MAX_BATCH)

    def gibbs_losses(self, posterior: Any) -> np.ndarray:
        return gibbs_losses(posterior, self.atoms)

    def gibbs_risk(self, posterior: Any) -> float:
        return min(float(self.weights @ self.gibbs_losses(posterior)), 1.0)


def as_finite(source: Source, atoms: int, label: str | None = None) -> FiniteSource:
    """A finite stand-in for a continuous law: some of its rows, each as likely. It is exact as a law of its own."""
    rows = source.rows(np.random.default_rng(0), 1, atoms)[0]
    # The stand-in may not leave a space that bounds the variance.
    excess = np.trace(np.atleast_2d(np.cov(rows.T, bias=True))) / np.trace(source.covariance)
    rows = rows if source.radius < np.inf or excess <= 1 else rows / np.sqrt(excess)
    return FiniteSource(rows, np.full(atoms, 1 / atoms), source.radius, label)


class TableSample(RowSample):
    """`data` holds the position of each row among the source's atoms, (trials, m)."""

    source: FiniteSource

    @shared_array
    def rows(self) -> np.ndarray:
        return self.source.rows_along(self.data)

    @shared_array
    def _moments(self) -> np.ndarray:
        """The second moments of (v, 1), which hold the first ones too."""
        table, step = self.source.with_ones, max(CACHED_VALUES // (self.m * self.source.n), 1)
        blocks = (table.take(self.data[at : at + step], axis=0) for at in range(0, len(self), step))
        return np.concatenate([rows.mT @ rows for rows in blocks]) / self.m

    @shared_array
    def centre(self) -> np.ndarray:
        return np.clip(self._centre(), *self.source.hull)

    @defined_as(lambda self: self.rows.mean(axis=1))
    def _centre(self) -> np.ndarray:
        if self.source.n > FEW_COLUMNS:
            return np.ones(self.m) @ self.rows / self.m
        return self._moments[:, -1, :-1]

    @defined_as(Sample.plain_covariance)
    def _covariance(self) -> np.ndarray:
        return self._recentred(self._moments[:, :-1, :-1].copy(), self.centre)

    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        chosen, positions = self.steps_to_redraw(rng, share), self.data.copy()
        positions[:, chosen] = self.source.positions(rng, len(self), len(chosen))
        return positions


class CountSample(Sample):
    """`data` holds how often each atom of a finite source was drawn, (trials, k): the same cost at any m."""

    source: FiniteSource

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

    @property
    def rows(self) -> np.ndarray:
        raise InputError(
            "These samples keep how often each row was drawn, not the order: use `ordered=True`."
        )

    def mean(self, function: Callable[[np.ndarray], Any]) -> np.ndarray:
        return weighted_mean(function, self.source.atoms[None], self.weights)

    @defined_as(Sample.plain_covariance)
    def _covariance(self) -> np.ndarray:
        source = self.source
        if not source.tabulates_products:
            return weighted_covariance(source.atoms, self.weights, self.centre)
        # One matrix product gives every sample's second moments about the source's centre.
        moments = (self.weights @ source.products).take(source.packing, axis=1)
        return self._recentred(moments, self.weights @ (source.atoms - source.centre))

    def written(self, trial: int) -> dict[str, Any]:
        drawn = np.flatnonzero(self.data[trial])
        rows = self.source.atoms[drawn]
        listed = {
            "rows": (rows[:, 0] if rows.shape[1] == 1 else rows).tolist(),
            "counts": self.data[trial, drawn].tolist(),
        }
        return listed if rows.size <= WRITTEN else {}

    def _rows_of(self, trials: np.ndarray) -> np.ndarray:
        return self.source.atoms

    @defined_as(Sample._covariance_gap)
    def _covariance_gap(self) -> np.ndarray:
        if 1 < len(self.source.atoms) <= self.source.n:
            return CountSample(self.source.in_own_span(), self.m, self.data).covariance_gap
        return super()._covariance_gap()

    def gibbs_risk(self, posterior: Any) -> np.ndarray:
        return np.minimum(self.weights @ self.source.gibbs_losses(posterior), 1.0)

    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        removed = rng.binomial(self.data, max(share, 1 / self.m))
        return self.data - removed + rng.multinomial(removed.sum(axis=1), self.source.weights)
