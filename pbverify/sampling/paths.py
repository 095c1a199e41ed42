"""Samples from a finite source that keep the order of their rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.samples import RowSample, Sample
from pbverify.sampling.sources import Source


class PathSample(RowSample):
    """`data` holds which atom each row is, (trials, m)."""

    source: FiniteSource

    @shared_array
    def rows(self) -> np.ndarray:
        return self.source.atoms.take(self.data, axis=0)

    @shared_array
    def centre(self) -> np.ndarray:
        lowest, highest = self.source.hull
        return np.minimum(np.maximum(np.ones(self.m) @ self.rows / self.m, lowest), highest)

    def refreshed(self, rng: np.random.Generator, share: float) -> np.ndarray:
        chosen = rng.choice(self.m, size=max(1, round(share * self.m)), replace=False)
        paths = self.data.copy()
        paths[:, chosen] = self.source.choose(rng, len(self), len(chosen))
        return paths


@dataclass(frozen=True, eq=False, repr=False)
class InOrder(Source):
    """The law of a finite source's rows as a sequence, with none merged."""

    source: FiniteSource

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.source.name

    @property
    def n(self) -> int:
        return self.source.n

    def rows(self, rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        return self.source.rows(rng, trials, m)

    def gibbs_risk(self, posterior: Any) -> float:
        return self.source.gibbs_risk(posterior)

    def draw(self, rng: np.random.Generator, trials: int, m: int) -> Sample:
        return PathSample(self.source, m, self.source.choose(rng, trials, m))
