"""The law of one coordinate Z of a spherical vector, for the families that have it in closed form."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbverify.numerics.arrays import compiled, count_down, namespace, precision, special
from pbverify.numerics.definitions import defined_as
from pbverify.numerics.special import beta_fraction, log_gamma_ratio


class Marginal(ABC):
    """A symmetric law on the line. Its methods take arrays of any shape, and stay accurate in the tails.

    A subclass gives each quantity at a ≥ 0, with its right derivative at 0; `xp` is NumPy or ``jax.numpy``.
    """

    #: The shape parameter, if JAX may trace it.
    shape: Any = None

    @cached_property
    def variance(self) -> Any:
        """Var Z, which may be infinite."""
        return 2 * self._excess(*self._size(0.0))[1]

    def density(self, z: ArrayLike) -> Any:
        """Return the density of Z."""
        return self._density(*self._size(z))

    def survival(self, z: ArrayLike) -> Any:
        """Return P(Z > z)."""
        xp, a = self._size(z)
        tail = self._tail(xp, a)
        return xp.where(xp.asarray(z) < 0, 1 - tail, tail)[()]

    def central(self, z: ArrayLike) -> Any:
        """Return P(|Z| < |z|), without the cancellation of 1 − 2 P(Z > |z|) near 0."""
        return self._central(*self._size(z))

    def excess(self, a: ArrayLike) -> tuple[Any, Any]:
        """Return H₁ = E(Z − a)₊ and H₂ = E(Z − a)₊², which may be infinite."""
        xp, size = self._size(a)
        first, second = self._excess(xp, size)
        below = xp.asarray(a) < 0
        if xp is np and not below.any():
            return first, second
        mirrored = self.variance + size**2 - xp.where(xp.isinf(second), 0.0, second)
        return xp.where(below, first + size, first)[()], xp.where(below, mirrored, second)[()]

    def _size(self, z: ArrayLike) -> tuple[ModuleType, Any]:
        xp = namespace(z, self.shape)
        signed = xp.asarray(z, dtype=float)
        return xp, abs(signed) if xp is np else xp.where(signed < 0, -signed, signed)

    @abstractmethod
    def _density(self, xp: ModuleType, a: Any) -> Any: ...

    @abstractmethod
    def _tail(self, xp: ModuleType, a: Any) -> Any: ...

    @abstractmethod
    def _central(self, xp: ModuleType, a: Any) -> Any: ...

    @abstractmethod
    def _excess(self, xp: ModuleType, a: Any) -> tuple[Any, Any]: ...


def _gaussian_excess(law: Marginal, xp: ModuleType, a: Any) -> tuple[Any, Any]:
    density, tail = law.density(a), law.survival(a)
    return density - a * tail, (1 + a * a) * tail - a * density


class GaussianMarginal(Marginal):
    """The standard normal law."""

    _UNDERFLOW = 40.0  # the density is 0 in a double from here on

    @defined_as(lambda law, xp, a: xp.exp(-a * a / 2) / math.sqrt(2 * math.pi))
    def _density(self, xp: ModuleType, a: Any) -> Any:
        return xp.exp(-(xp.minimum(a, self._UNDERFLOW) ** 2) / 2) / math.sqrt(2 * math.pi)

    def _tail(self, xp: ModuleType, a: Any) -> Any:
        return special(xp).ndtr(-a)

    def _central(self, xp: ModuleType, a: Any) -> Any:
        return special(xp).erf(a / math.sqrt(2))

    @defined_as(_gaussian_excess)
    def _excess(self, xp: ModuleType, a: Any) -> tuple[Any, Any]:
        # Taking the density out first keeps its rounding error, of a² ulps, clear of the cancellation.
        density = self._density(xp, a)
        if xp is np:
            a = np.minimum(a, self._UNDERFLOW)
            mills = math.sqrt(math.pi / 2) * special(np).erfcx(a / math.sqrt(2))
        else:  # Older versions of JAX have no erfcx. The cap keeps the tail just clear of underflow.
            a = xp.minimum(a, math.sqrt(-2 * math.log(precision(xp).tiny)) - 1)
            mills = self._tail(xp, a) * xp.exp(a * a / 2) * math.sqrt(2 * math.pi)
        return density * (1 - a * mills), density * ((1 + a * a) * mills - a)


class StudentMarginal(Marginal):
    """Student's law with `nu` degrees of freedom."""

    _NEAR_ZERO = 0.01  # below it, some versions of stdtr lose up to half their digits
    # The closed form of H₂ cancels min(ν, a²)² ulps. Where both are large a continued fraction takes over.
    _LARGE_NU, _LARGE_A, _FRACTION_TERMS = 100.0, 8.0, 40
    # Up to this a, and to √ν, so many terms of the series for the central mass reach the last bit.
    _SERIES_RANGE, _SERIES_TERMS = 2.5, 64

    def __init__(self, nu: Any) -> None:
        xp = namespace(nu)
        self.shape = nu
        self._mode = xp.exp(log_gamma_ratio(xp, nu / 2, 0.5)) / math.sqrt(2 * math.pi)

    @defined_as(lambda law, xp, a: a)
    def _capped(self, xp: ModuleType, a: Any) -> Any:
        """Return an a whose square leaves room for a few more factors."""
        return xp.minimum(a, math.sqrt(precision(xp).max) / 1e4)

    def _power(self, xp: ModuleType, a: Any, exponent: Any) -> Any:
        return xp.exp(-exponent * xp.log1p(self._capped(xp, a) ** 2 / self.shape))

    def _density(self, xp: ModuleType, a: Any) -> Any:
        return self._mode * self._power(xp, a, (self.shape + 1) / 2)

    @defined_as(lambda law, xp, a: special(xp).stdtr(law.shape, -a))
    def _tail(self, xp: ModuleType, a: Any) -> Any:
        if xp is not np:
            return compiled(xp, self._traced_masses)(self.shape, a)[1]
        tail = np.asarray(special(np).stdtr(self.shape, -a))
        near = a < self._NEAR_ZERO
        if near.any():
            tail[near] = (1 - self._central(np, a[near])) / 2
        return tail[()]

    @defined_as(lambda law, xp, a: 1 - 2 * law.survival(a))
    def _central(self, xp: ModuleType, a: Any) -> Any:
        if xp is not np:
            return compiled(xp, self._traced_masses)(self.shape, a)[0]
        nu, square = self.shape, np.minimum(a, 1.0) ** 2
        near = special(np).betainc(0.5, nu / 2, square / (nu + square))
        return np.where(a < 1, near, 1 - 2 * special(np).stdtr(nu, -a))[()]

    @staticmethod
    def _traced_masses(nu: Any, a: Any) -> tuple[Any, Any]:
        """`_central` and `_tail`. JAX's betainc fails at large ν, and has no gradient at 0 or in ν."""
        xp, law = namespace(a), StudentMarginal(nu)
        edge = xp.minimum(xp.sqrt(nu), law._SERIES_RANGE)
        near, far = xp.where(a < edge, a, 0.0), xp.where(a < edge, edge, law._capped(xp, a))
        share = near**2 / (nu + near**2)

        def nest(k: Any, inner: Any) -> Any:
            return 1 + inner * ((nu - 1) / 2 + k) * share / (k + 0.5)

        series = count_down(xp, law._SERIES_TERMS, nest, xp.ones_like(share))
        central = 2 * near * law._density(xp, near) * series
        x, y = 1 / (1 + far**2 / nu), 1 / (1 + nu / far**2)
        front = law._mode * law._power(xp, far, nu / 2) * xp.sqrt(nu * y)
        tail = front / (2 * beta_fraction(xp, nu / 2, 0.5, x, y))
        return xp.where(a < edge, central, 1 - 2 * tail), xp.where(a < edge, (1 - central) / 2, tail)

    @staticmethod
    def _excess_ratios(nu: Any, a: Any) -> tuple[Any, Any]:
        """H₁/H₀ and H₂/H₁, each H_k/H_{k−1} coming from the next."""

        def nest(k: Any, ratios: tuple[Any, Any]) -> tuple[Any, Any]:
            return k * (nu + a * a) / (a * (nu - 2 * k - 1) + (nu - k - 1) * ratios[0]), ratios[0]

        return count_down(namespace(nu, a), StudentMarginal._FRACTION_TERMS, nest, (0 * a, 0 * a))

    def _excess(self, xp: ModuleType, a: Any) -> tuple[Any, Any]:
        nu, a = self.shape, self._capped(xp, a)
        tail = self._tail(xp, a)
        first_gap = xp.where(nu > 1, nu - 1, 1)
        second_gap = xp.where(nu > 2, nu - 2, 1)
        # Once the tail has underflowed, the two terms no longer cancel as they should.
        first = (nu / first_gap * self._mode * self._power(xp, a, first_gap / 2) - a * tail) * (tail > 0)
        second = ((nu + a * a) * tail - (nu - 3) * a * first) / second_gap
        first, second = self._far_excess(xp, a, tail, (first, second))
        return xp.where(nu > 1, first, np.inf)[()], xp.where(nu > 2, second, np.inf)[()]

    @defined_as(lambda law, xp, a, tail, closed_forms: closed_forms)
    def _far_excess(
        self, xp: ModuleType, a: Any, tail: Any, closed_forms: tuple[Any, Any]
    ) -> tuple[Any, Any]:
        """The closed forms, or the continued fraction where they cancel."""
        nu = self.shape
        first, second = closed_forms
        if namespace(nu) is not np or nu >= self._LARGE_NU:
            large = (a >= self._LARGE_A) & (nu >= self._LARGE_NU)
            find = compiled(xp, self._excess_ratios)
            ratios = find(xp.where(large, nu, self._LARGE_NU), xp.where(large, a, self._LARGE_A))
            first = xp.where(large, tail * ratios[0], first)
            second = xp.where(large, first * ratios[1], second)
        return first, second


class LaplaceMarginal(Marginal):
    """Laplace's law with variance 1."""

    def _density(self, xp: ModuleType, a: Any) -> Any:
        return math.sqrt(2) * self._tail(xp, a)

    def _tail(self, xp: ModuleType, a: Any) -> Any:
        return xp.exp(-math.sqrt(2) * a) / 2

    def _central(self, xp: ModuleType, a: Any) -> Any:
        return -xp.expm1(-math.sqrt(2) * a)

    def _excess(self, xp: ModuleType, a: Any) -> tuple[Any, Any]:
        tail = self._tail(xp, a)
        return tail / math.sqrt(2), tail


class LogisticMarginal(Marginal):
    """The standard logistic law."""

    # B₂, B₄, …: with v ≤ ln 2, so many terms of the dilogarithm's series reach the last bit.
    _BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)

    def _density(self, xp: ModuleType, a: Any) -> Any:
        return special(xp).expit(a) * special(xp).expit(-a)

    def _tail(self, xp: ModuleType, a: Any) -> Any:
        return special(xp).expit(-a)

    def _central(self, xp: ModuleType, a: Any) -> Any:
        return xp.tanh(a / 2)

    @defined_as(lambda law, xp, a: (xp.log1p(xp.exp(-a)), -2 * special(xp).spence(1 + xp.exp(-a))))
    def _excess(self, xp: ModuleType, a: Any) -> tuple[Any, Any]:
        v, series = xp.log1p(xp.exp(-a)), 0.0
        for k, number in reversed(list(enumerate(self._BERNOULLI, start=1))):
            series = (series + number / math.factorial(2 * k + 1)) * v * v
        return v, 2 * v * (1 + v / 4 + series)  # −2 Li₂(−e⁻ᵃ)
