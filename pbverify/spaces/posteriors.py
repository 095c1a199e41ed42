"""The space of elliptical posteriors. JAX is imported only once one is built."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pbverify import theory
from pbverify.spaces.arrays import Covariances, Vectors, covariances, vectors
from pbverify.spaces.space import Dimension, Point, Space


def _moved(like: Any, loc: np.ndarray, scatter: np.ndarray) -> Any:
    return theory.posteriors.posterior(like.family_record, loc, scatter, like.shape_parameter)


@dataclass(frozen=True)
class Posteriors(Space):
    #: Empty for all the built-in families.
    families: tuple[Any, ...]
    shape: float | str | None
    locs: Vectors
    scatters: Covariances
    family_argument: str | None = None
    n: Dimension = field(kw_only=True)

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(name for name in (self.n, self.shape, self.family_argument) if isinstance(name, str))

    def bound_to(self, names: Sequence[str]) -> "Posteriors":
        named = len(self.families) == 1 and self.families[0] in names
        return replace(self, families=(), family_argument=self.families[0]) if named else self

    def dimension_of(self, value: Any) -> int:
        return len(value.loc)

    def families_at(self, point: Point) -> tuple[Any, ...]:
        if self.family_argument:
            return (point[self.family_argument],)
        return self.families or tuple(theory.families.FAMILIES)

    def build(self, family: Any, point: Point, loc: np.ndarray, scatter: np.ndarray) -> Any:
        family = theory.families.find_family(family)
        shape = point[self.shape] if isinstance(self.shape, str) else self.shape
        return theory.posteriors.posterior(family, loc, scatter, shape if family.default_shape else None)

    def _any_family(self, rng: np.random.Generator, point: Point) -> Any:
        families = self.families_at(point)
        return families[rng.integers(len(families))]

    def ordinary(self, rng: np.random.Generator, point: Point) -> Any:
        loc, scatter = self.locs.ordinary(rng, point), self.scatters.ordinary(rng, point)
        return self.build(self._any_family(rng, point), point, loc, scatter)

    def extreme(self, rng: np.random.Generator, point: Point) -> Any:
        loc, scatter = self.locs.extreme(rng, point), self.scatters.extreme(rng, point)
        return self.build(self._any_family(rng, point), point, loc, scatter)

    def chart(self, value: Any, *, coarse: bool = False) -> tuple[np.ndarray, Callable[[np.ndarray], Any]]:
        loc_start, loc = self.locs.chart(value.loc, coarse=coarse)
        scatter_start, scatter = self.scatters.chart(value.scatter, coarse=coarse)
        split = len(loc_start)
        start = np.concatenate([loc_start, scatter_start])
        return start, lambda unit: _moved(value, loc(unit[:split]), scatter(unit[split:]))

    def numbers(self, value: Any) -> np.ndarray:
        return np.concatenate([value.loc, self.scatters.numbers(value.scatter)])

    def rebuild(self, numbers: np.ndarray, like: Any) -> Any:
        n = len(like.loc)
        return _moved(like, self.locs.rebuild(numbers[:n]), self.scatters.rebuild(numbers[n:], like.scatter))

    def simpler(self, value: Any) -> Iterator[Any]:
        return (_moved(value, value.loc, scatter) for scatter in self.scatters.simpler(value.scatter))

    def restrict(self, value: Any, kept: np.ndarray) -> Any:
        return _moved(value, value.loc[kept], self.scatters.restrict(value.scatter, kept))

    def dump(self, value: Any) -> Any:
        loc, scatter = value.loc.tolist(), value.scatter.tolist()
        return {"family": value.family, "shape": value.shape_parameter, "loc": loc, "scatter": scatter}

    def load(self, written: Any) -> Any:
        if not isinstance(written, dict):
            return _moved(written, written.loc, written.scatter)
        own = {family.name: family for family in self.families if not isinstance(family, str)}
        family: Any = own.get(written["family"], written["family"])
        return theory.posteriors.posterior(family, written["loc"], written["scatter"], written.get("shape"))


def posteriors(family: Any, n: Dimension, shape: float | str | None = None) -> Posteriors:
    """Elliptical laws with `.loc` from ``vectors(n)`` and `.scatter` from ``covariances(n)``.

    Parameters
    ----------
    family
        A family, a list of families, None for all seven, or the name of an argument that holds one.
    shape
        ν or β, for the families that take one; or the name of an argument that holds it.
    """
    families = () if family is None else tuple(family) if isinstance(family, list | tuple) else (family,)
    locs = vectors(n)
    return Posteriors(families, shape, locs, covariances(n), n=locs.n)
