"""The space of elliptical posteriors. JAX is imported only once one is built."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from pbverify import theory
from pbverify.spaces.covariances import Covariances, covariances
from pbverify.spaces.space import Chart, Dimension, Point, SizedSpace, hypothesis_strategies
from pbverify.spaces.vectors import Vectors, vectors


def _moved(like: Any, loc: np.ndarray, scatter: np.ndarray) -> Any:
    return theory.posteriors.posterior(like.family_record, loc, scatter, like.shape_parameter)


@dataclass(frozen=True)
class Posteriors(SizedSpace):
    #: Empty for all the built-in families.
    families: tuple[Any, ...]
    shape: float | str | None
    locs: Vectors
    scatters: Covariances
    n: Dimension = field(kw_only=True)
    holds_numbers = False

    def parents(self, arguments: Collection[str]) -> tuple[str, ...]:
        names = (self.n, self.shape, self.family_argument(arguments))
        return tuple(name for name in names if isinstance(name, str))

    def family_argument(self, arguments: Collection[str]) -> str | None:
        """The argument that holds the family, if the space was given the name of one."""
        return self.families[0] if len(self.families) == 1 and self.families[0] in arguments else None

    def dimension_of(self, value: Any) -> int:
        return len(value.loc)

    def families_at(self, point: Point) -> tuple[Any, ...]:
        if name := self.family_argument(point):
            return (point[name],)
        return self.families or tuple(theory.families.FAMILIES)

    def build(self, family: Any, point: Point, loc: np.ndarray, scatter: np.ndarray) -> Any:
        family = theory.families.find_family(family)
        shape = point[self.shape] if isinstance(self.shape, str) else self.shape
        return theory.posteriors.posterior(family, loc, scatter, shape if family.default_shape else None)

    def _any_family(self, rng: np.random.Generator, point: Point) -> Any:
        families = self.families_at(point)
        return families[rng.integers(len(families))]

    def draw(self, rng: np.random.Generator, point: Point) -> Any:
        loc, scatter = self.locs.draw(rng, point), self.scatters.draw(rng, point)
        return self.build(self._any_family(rng, point), point, loc, scatter)

    def extreme(self, rng: np.random.Generator, point: Point) -> Any:
        loc, scatter = self.locs.extreme(rng, point), self.scatters.extreme(rng, point)
        return self.build(self._any_family(rng, point), point, loc, scatter)

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
        loc_start, loc = self.locs.chart(value.loc, coarse=coarse)
        scatter_start, scatter = self.scatters.chart(value.scatter, coarse=coarse)
        split = len(loc_start)
        start = np.concatenate([loc_start, scatter_start])
        return start, lambda unit: _moved(value, loc(unit[:split]), scatter(unit[split:]))

    def numbers(self, value: Any) -> np.ndarray:
        return np.concatenate([value.loc, self.scatters.numbers(value.scatter)])

    def rebuild(self, numbers: np.ndarray, like: Any) -> Any:
        n = len(like.loc)
        return _moved(like, self.locs.nearest(numbers[:n]), self.scatters.rebuild(numbers[n:], like.scatter))

    def simpler(self, value: Any) -> Iterator[Any]:
        return (_moved(value, value.loc, scatter) for scatter in self.scatters.simpler(value.scatter))

    def restrict(self, value: Any, kept: np.ndarray) -> Any:
        return _moved(value, value.loc[kept], self.scatters.restrict(value.scatter, kept))

    def strategy(self, point: Point) -> Any:
        st = hypothesis_strategies()
        families = st.sampled_from(self.families_at(point))
        return st.builds(
            self.build, families, st.just(point), self.locs.strategy(point), self.scatters.strategy(point)
        )

    def dump(self, value: Any) -> Any:
        loc, scatter = value.loc.tolist(), value.scatter.tolist()
        return {"family": value.family, "shape": value.shape_parameter, "loc": loc, "scatter": scatter}

    def load(self, written: Any) -> Any:
        if not isinstance(written, dict):
            given = theory.posteriors.as_posterior(written, "it")
            return _moved(given, given.loc, given.scatter)
        own = {family.name: family for family in self.families if not isinstance(family, str)}
        family: Any = own.get(written["family"], written["family"])
        return theory.posteriors.posterior(family, written["loc"], written["scatter"], written.get("shape"))


def draw_from(rng: np.random.Generator, posterior: Any, count: int) -> np.ndarray:
    return theory.draws.draw(rng, posterior, count)


class CommonDraws:
    """One set of draws for each family, moved to each posterior: cheap, and a smooth surface for an optimiser."""

    def __init__(self, fresh_rng: Callable[[], np.random.Generator]) -> None:
        @lru_cache(maxsize=48)
        def standard(family: Any, n: int, shape: float | None, count: int) -> np.ndarray:
            """A row for each coordinate, and one of ones, so that a single product scales and shifts them."""
            draws = theory.draws.standard_draws(fresh_rng(), family, n, count, shape)
            return np.ascontiguousarray(np.vstack([draws.T, np.ones(count)]))

        self._standard = standard

    def __call__(self, posterior: Any, count: int) -> np.ndarray:
        affine = np.column_stack([posterior.scale_tril, posterior.loc])
        return (affine @ self._standard(*posterior.law, count)).T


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
