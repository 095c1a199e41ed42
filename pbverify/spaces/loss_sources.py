"""The space of laws of losses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.sampling.finite import FiniteSource, as_finite
from pbverify.sampling.named_sources import MAX_COINS, named_source
from pbverify.sampling.sources import Source
from pbverify.spaces.interval import Interval
from pbverify.spaces.source_space import MANY_ATOMS, FiniteSources
from pbverify.spaces.space import Chart, Dimension, checked_dimension

#: The chance of an error for each of several independent hypotheses.
RISKS = Interval(1e-3, 1 - 1e-3)


def _coins(n: int, p: float) -> Any:
    return named_source(f"bernoulli:n={n},p={RISKS.clip(np.array(p)):.6g}")


def _risk_of_coins(source: Source) -> float | None:
    """p, if the source is several independent coins."""
    return float(source.centre[0]) if source.name.startswith("bernoulli:") and source.n > 1 else None


@dataclass(frozen=True)
class LossSources(FiniteSources):
    values: tuple[float, ...] | None = None
    coordinates = Interval(0.0, 1.0)

    @property
    def support(self) -> str:  # type: ignore[override]
        return f"{set(self.values) if self.values else '[0, 1]'} in every coordinate, and be independent"

    @property
    def _has_coins(self) -> bool:
        return self.values is None or {0, 1} <= {*self.values}

    def admits(self, source: Source) -> bool:
        if not (source.is_independent and source.hull.min() >= 0 and source.hull.max() <= 1):
            return False
        finite = source if isinstance(source, FiniteSource) else as_finite(source, MANY_ATOMS)
        return self.values is None or bool(np.isin(finite.atoms, self.values).all())

    def radius(self, n: int) -> float:
        return n**0.5

    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        coins = [f"bernoulli:n={dimension(n)},p={p}" for n in (1, 20) for p in (0.1, 0.5)]
        return coins * self._has_coins + [f"uniform:n={dimension(3)}"] * (self.values is None)

    def _project(self, atoms: np.ndarray) -> np.ndarray:
        if self.values is None:
            return self.coordinates.clip(atoms)
        return np.take(self.values, np.abs(atoms[..., None] - self.values).argmin(axis=-1))

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        if (risk := _risk_of_coins(value)) is None or value.n > MAX_COINS:
            return super().chart(value, coarse=coarse or self.values is not None)
        return np.array([risk]), lambda unit: _coins(value.n, unit[0])

    def simpler(self, value: Any) -> Iterator[FiniteSource]:
        risk = _risk_of_coins(value) or 0.5
        rounder = dict.fromkeys([0.5, round(risk, 1), round(risk, 2)])
        yield from (
            _coins(value.n, p) for p in takewhile(lambda p: abs(p - risk) > 1e-9, rounder) if 0 < p < 1
        )
        yield from super().simpler(value)

    def restrict(self, value: Any, kept: np.ndarray) -> FiniteSource:
        risk = _risk_of_coins(value)
        return _coins(len(kept), risk) if risk and len(kept) > 1 else super().restrict(value, kept)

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

    def _spread_out(self, rng: np.random.Generator, n: int) -> FiniteSource:
        if self._has_coins and n <= MAX_COINS and rng.random() < 0.5:
            return _coins(n, round(rng.uniform(0.02, 0.98), 2))
        return self.build(*np.unique(self._many_atoms(rng, n), axis=0, return_counts=True))

    def _many_atoms(self, rng: np.random.Generator, n: int) -> np.ndarray:
        style = rng.random()
        if style < 0.35:
            return np.eye(n) if style < 0.17 else 1 - np.eye(n)
        errors = MANY_ATOMS // 2 if style < 0.65 else rng.integers(1, MANY_ATOMS)
        return (rng.random((MANY_ATOMS, n)).argsort(axis=0) < errors).astype(float)


def loss_sources(n: Dimension, values: Sequence[float] | None = None) -> LossSources:
    """Laws on [0, 1]ⁿ: the losses of `n` hypotheses on one example, so that `.centre` is their risks.

    With ``values=(0, 1)``, a loss takes those values only.
    """
    if values is not None and not (np.ndim(values) == 1 and len(values) and all(0 <= x <= 1 for x in values)):
        raise InputError(f"`values` must list some losses in [0, 1], such as (0, 1), not {values!r}.")
    return LossSources(None if values is None else tuple(sorted(map(float, values))), n=checked_dimension(n))
