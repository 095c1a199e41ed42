"""The terms that the proofs are written in, for the score T = w′x.

Probabilities come from the distribution function, and expectations from integrating the density. Neither
uses the closed forms of the moments, so that consecutive lines of a proof are computed apart.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.assembly import Decorator, named_after
from pbverify.catalogue.elliptical import laws

Function = Callable[[np.ndarray], np.ndarray]

#: Further out, 1 − Φ(r) and 1 − (E sgn)² lose the nine digits to which two lines are compared.
LARGEST_MARGIN = 3.0
#: Nearer to 0 than this, so does 1 − 2Φ(r).
SMALLEST_MARGIN = 0.01
#: What integrating a line costs, against a few lines of NumPy.
STEP_COST = 6
#: What the quadrature of `Score` is good to.
TOLERANCE = 1e-9

# Panels double in width away from each kink. The last leaves out 1e-14 of a Student(5) variance.
_DISTANCES = 2.0 ** np.arange(-10, 18)
_EDGES = np.concatenate([-_DISTANCES, [0], _DISTANCES])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


def same_generator_cdf(family: str, z: Any) -> Any:
    """Φ as printed, not to be repaired: that of the law on the line with the posterior's own generator."""
    return pv.marginal(family, 1).survival(-z)


class Score:
    """The law of T = ℓ + sZ at one point of `laws.points`, with r = −ℓ/s."""

    def __init__(self, family: str, n: int, loc: np.ndarray, scatter: np.ndarray, x: np.ndarray, **_: Any):
        self.family, self.x = family, x
        self.posterior, self.marginal = pv.posterior(family, loc, scatter), pv.marginal(family, n)
        self.loc, self.scale = loc @ x, laws.scale(scatter, x)
        self.r = -self.loc / self.scale

    @cached_property
    def above(self) -> float:
        """P(T > 0)."""
        return pv.gibbs_risk(self.posterior, [self.x], [-1])

    @cached_property
    def below(self) -> float:
        """P(T ≤ 0)."""
        return pv.gibbs_risk(self.posterior, [self.x], [1])

    @property
    def standard_below(self) -> float:
        """P(Z ≤ r), by integration."""
        z, masses = self._rule
        return masses[z <= self.r].sum()

    @property
    def cdf(self) -> float:
        """Φ(r), where Φ is the distribution function of Z."""
        return self.marginal.survival(-self.r)

    @property
    def printed_cdf(self) -> float:
        """Φ(r), as printed."""
        return same_generator_cdf(self.family, self.r)

    def mean(self, function: Function) -> float:
        """E f(T)."""
        z, masses = self._rule
        return masses @ function(self.loc + self.scale * z)

    def variance(self, function: Function) -> float:
        """Var f(T), from centred values."""
        mean = self.mean(function)
        return self.mean(lambda t: (function(t) - mean) ** 2)

    def mean_above(self, function: Function = np.positive) -> float:
        """E[f(T) | T > 0], by default of T itself."""
        return self.mean(lambda t: function(t) * (t > 0)) / self.mean(lambda t: t > 0)

    def mean_below(self, function: Function = np.positive) -> float:
        """E[f(T) | T ≤ 0], by default of T itself."""
        return self.mean(lambda t: function(t) * (t <= 0)) / self.mean(lambda t: t <= 0)

    def total_expectation(self, function: Function) -> float:
        """P(T > 0) E[f(T) | T > 0] + P(T ≤ 0) E[f(T) | T ≤ 0]."""
        return self.above * self.mean_above(function) + self.below * self.mean_below(function)

    @cached_property
    def _rule(self) -> tuple[np.ndarray, np.ndarray]:
        """Gauss–Legendre nodes for Z, and their masses. The density may have a kink at 0, and f at r."""
        edges = np.union1d(_EDGES, self.r + _EDGES)[:, None]
        halves = np.diff(edges, axis=0) / 2
        z = (edges[:-1] + halves * (1 + _NODES)).ravel()
        return z, (halves * _WEIGHTS).ravel() * self.marginal.density(z)


def margins_from(smallest: float) -> Callable[..., bool]:
    """The precondition that x ≠ 0, and that |r| lies between `smallest` and `LARGEST_MARGIN`."""
    return lambda loc, scatter, x: (
        x.any() and smallest <= abs(loc @ x) / laws.scale(scatter, x) <= LARGEST_MARGIN
    )


def step_decorator(theorem: str, given: Callable[..., bool]) -> Callable[..., Decorator]:
    """Return ``step(place, families, **options)``: `pv.identity` for a function of a `Score`."""

    def step(place: str, families: tuple[str, ...] = laws.FAMILIES, **options: Any) -> Decorator:
        spaces = laws.points(*families) | {"given": given}
        cite = f"Alain, proof of {theorem}, {place}"
        identity = pv.identity(**spaces, cite=cite, tolerance=TOLERANCE, **options)
        costly = pv.costly(STEP_COST)
        return lambda line: costly(identity(named_after(line, lambda **point: line(Score(**point)))))

    return step
