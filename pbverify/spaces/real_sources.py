"""The space of laws on the line whose variance is bounded, and whose rows are not."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.own_sources import ROUNDING
from pbverify.sampling.sources import Source
from pbverify.spaces.interval import Interval
from pbverify.spaces.simplex import SHARES
from pbverify.spaces.source_space import FiniteSources
from pbverify.spaces.space import Chart, Point

#: Atoms closer than this are not stretched apart: their distance has too few digits.
CLOSEST = 1e-9


@dataclass(frozen=True)
class RealSources(FiniteSources):
    """A law is a shape, with atoms in [−1, 1], stretched to a share of the variance allowed, and then shifted."""

    variance: float
    coordinates = Interval(-1.0, 1.0)

    @property
    def support(self) -> str:  # type: ignore[override]
        return f"the line, with variance at most {self.variance:g}"

    def admits(self, source: Source) -> bool:
        is_on_the_line = source.is_independent and source.n == 1
        return is_on_the_line and source.covariance[0, 0] <= self.variance * (1 + ROUNDING)

    def radius(self, n: int) -> float:
        return math.inf

    def grid(self, dimension: Callable[[int], int]) -> list[str]:
        return [f"{kind}:variance={self.variance!r}" for kind in ("normal", "pareto")]

    def _project(self, atoms: np.ndarray) -> np.ndarray:
        return atoms

    def _extreme_atoms(self, rng: np.random.Generator, count: int, n: int) -> np.ndarray:
        atoms = np.concatenate([rng.permutation([1.0, -1.0]), self.coordinates.extreme(rng, count)])
        return atoms[:count, None]

    def _stretched(self, shape: FiniteSource, share: float, centre: float) -> FiniteSource:
        spread = shape.covariance[0, 0] if np.ptp(shape.atoms) > CLOSEST else math.inf
        atoms = (shape.atoms - shape.centre) * math.sqrt(share * self.variance / spread) + centre
        return self.within(FiniteSource(atoms, shape.weights, math.inf))

    def within(self, source: FiniteSource) -> FiniteSource:
        excess = source.covariance[0, 0] / self.variance
        if excess <= 1:
            return source
        return FiniteSource(
            source.centre + (source.atoms - source.centre) / np.sqrt(excess), source.weights, math.inf
        )

    def constrains(self, value: Any) -> bool:
        return isinstance(value, FiniteSource)

    def exactly(self, value: Any) -> Any:
        centre = value.weights @ value.atoms
        excess = value.weights @ (value.atoms - centre) ** 2 / self.variance
        value.atoms[:] = centre + (value.atoms - centre) / np.sqrt(np.maximum(excess, 1))
        return value

    def draw(self, rng: np.random.Generator, point: Point) -> FiniteSource:
        return self._stretched(
            super().draw(rng, point), rng.uniform(0.2, 1), rng.normal() * self.variance**0.5
        )

    def extreme(self, rng: np.random.Generator, point: Point) -> FiniteSource:
        share = 1.0 if rng.random() < 0.75 else SHARES.extreme(rng, 1).item()
        centre = 0.0 if rng.random() < 0.6 else rng.normal() * 10 ** rng.uniform(-1, 3) * self.variance**0.5
        return self._stretched(super().extreme(rng, point), share, centre)

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        if not self._movable(value) or np.ptp(value.atoms) == 0:
            return np.empty(0), lambda _: value
        middle, reach = value.hull.mean(), np.ptp(value.atoms) / 2
        standard = FiniteSource((value.atoms - middle) / reach, value.weights)
        start, shape = super().chart(standard, coarse=coarse)
        share, centre = min(value.covariance[0, 0] / self.variance, 1), value.centre[0]
        return np.append(start, share), lambda unit: self._stretched(shape(unit[:-1]), unit[-1], centre)

    def rebuild(self, numbers: np.ndarray, like: Any) -> Source:
        rebuilt = super().rebuild(numbers, like)
        return self.within(rebuilt) if isinstance(rebuilt, FiniteSource) else rebuilt

    def simpler(self, value: Any) -> Any:
        return map(self.within, super().simpler(value))

    def strategy(self, point: Point) -> Any:
        return super().strategy(point).map(lambda shape: self._stretched(shape, 1.0, 0.0))


def real_sources(variance: float = 1) -> RealSources:
    """Laws on the line (n = 1) with at most this variance, any mean, and no bound on the rows."""
    if not 0 < variance < math.inf:
        raise InputError(f"`real_sources` needs a positive, finite variance, not {variance}.")
    return RealSources(float(variance), n=1)
