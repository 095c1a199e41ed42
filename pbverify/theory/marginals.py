"""The law of one coordinate Z of a spherical vector, for the families that have it in closed form."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


class Marginal(ABC):
    """A symmetric law on the line. Its methods take arrays of any shape, and stay accurate in the tails."""

    @property
    def variance(self) -> float:
        """Var Z, which may be infinite."""
        return 2 * float(self._excess(np.float64(0))[1])

    def density(self, z: ArrayLike) -> Any:
        """Return the density of Z."""
        return self._density(_size(z))

    def survival(self, z: ArrayLike) -> Any:
        """Return P(Z > z)."""
        tail, sign = self._tail(_size(z)), np.sign(np.asarray(z))
        return (1 - sign) / 2 + sign * tail

    def central(self, z: ArrayLike) -> Any:
        """Return P(|Z| < |z|), without the cancellation of 1 − 2 P(Z > |z|) near 0."""
        return self._central(_size(z))

    def excess(self, a: ArrayLike) -> tuple[Any, Any]:
        """Return H₁ = E(Z − a)₊ and H₂ = E(Z − a)₊², which may be infinite."""
        first, second = self._excess(_size(a))
        below = np.minimum(a, 0.0)
        if below.any() and math.isfinite(self.variance):
            second = np.where(below < 0, self.variance + below**2 - second, second)[()]
        return first - below, second

    @abstractmethod
    def _density(self, a: Any) -> Any: ...

    @abstractmethod
    def _tail(self, a: Any) -> Any: ...

    @abstractmethod
    def _central(self, a: Any) -> Any: ...

    @abstractmethod
    def _excess(self, a: Any) -> tuple[Any, Any]: ...


class GaussianMarginal(Marginal):
    """The standard normal law."""

    _UNDERFLOW = 40.0  # the density is 0 in a double from here on

    def _density(self, a: Any) -> Any:
        return np.exp(-(np.minimum(a, self._UNDERFLOW) ** 2) / 2) / math.sqrt(2 * math.pi)

    def _tail(self, a: Any) -> Any:
        return special.ndtr(-a)

    def _central(self, a: Any) -> Any:
        return special.erf(a / math.sqrt(2))

    def _excess(self, a: Any) -> tuple[Any, Any]:
        # Taking the density out first keeps its rounding error, of a² ulps, clear of the cancellation.
        a = np.minimum(a, self._UNDERFLOW)
        density, mills = self._density(a), math.sqrt(math.pi / 2) * special.erfcx(a / math.sqrt(2))
        return density * (1 - a * mills), density * ((1 + a * a) * mills - a)


class StudentMarginal(Marginal):
    """Student's law with `nu` degrees of freedom."""

    _NEAR_ZERO = 0.01  # below it, some versions of stdtr lose up to half their digits
    # The closed form of H₂ cancels min(ν, a²)² ulps. Where both are large a continued fraction takes over.
    _LARGE_NU, _LARGE_A, _FRACTION_TERMS = 100.0, 8.0, 40
    _LARGEST = 1e150  # its square is still a double

    def __init__(self, nu: float) -> None:
        self.nu = nu
        if nu < self._LARGE_NU:
            self._mode = math.gamma((nu + 1) / 2) / math.gamma(nu / 2) / math.sqrt(nu * math.pi)
        else:  # Stirling's series, since a difference of log-gammas would lose digits that H₂ needs
            self._mode = math.exp(-1 / (4 * nu) + nu**-3 / 24 - nu**-5 / 20) / math.sqrt(2 * math.pi)

    def _power(self, a: Any, exponent: float) -> Any:
        return np.exp(-exponent * np.log1p(np.minimum(a, self._LARGEST) ** 2 / self.nu))

    def _density(self, a: Any) -> Any:
        return self._mode * self._power(a, (self.nu + 1) / 2)

    def _tail(self, a: Any) -> Any:
        tail, near = np.asarray(special.stdtr(self.nu, -a)), a < self._NEAR_ZERO
        if near.any():
            tail[near] = (1 - self._central(a[near])) / 2
        return tail[()]

    def _central(self, a: Any) -> Any:
        square = np.minimum(a, 1.0) ** 2
        near = special.betainc(0.5, self.nu / 2, square / (self.nu + square))
        return np.where(a < 1, near, 1 - 2 * special.stdtr(self.nu, -a))[()]

    def _excess(self, a: Any) -> tuple[Any, Any]:
        nu, a, infinite = self.nu, np.minimum(a, self._LARGEST), np.full_like(a, np.inf)[()]
        if nu <= 1:
            return infinite, infinite
        tail = self._tail(a)
        # Once the tail has underflowed, the two terms no longer cancel as they should.
        first = (nu / (nu - 1) * self._mode * self._power(a, (nu - 1) / 2) - a * tail) * (tail > 0)
        if nu <= 2:
            return first, infinite
        second = ((nu + a * a) * tail - (nu - 3) * a * first) / (nu - 2)
        if nu < self._LARGE_NU:
            return first, second
        far, ratios = np.maximum(a, self._LARGE_A), [0.0]
        for k in range(self._FRACTION_TERMS, 0, -1):  # H_k / H_{k−1}, from H_{k+1} / H_k
            ratios.append(k * (nu + far * far) / (far * (nu - 2 * k - 1) + (nu - k - 1) * ratios[-1]))
        first = np.where(a < far, first, tail * ratios[-1])
        return first[()], np.where(a < far, second, first * ratios[-2])[()]


class LaplaceMarginal(Marginal):
    """Laplace's law with variance 1."""

    def _density(self, a: Any) -> Any:
        return math.sqrt(2) * self._tail(a)

    def _tail(self, a: Any) -> Any:
        return np.exp(-math.sqrt(2) * a) / 2

    def _central(self, a: Any) -> Any:
        return -np.expm1(-math.sqrt(2) * a)

    def _excess(self, a: Any) -> tuple[Any, Any]:
        tail = self._tail(a)
        return tail / math.sqrt(2), tail


class LogisticMarginal(Marginal):
    """The standard logistic law."""

    _SERIES_RANGE = 1e-3  # below it 1 + x has lost three digits of x, and four terms give thirteen

    def _density(self, a: Any) -> Any:
        return special.expit(a) * special.expit(-a)

    def _tail(self, a: Any) -> Any:
        return special.expit(-a)

    def _central(self, a: Any) -> Any:
        return np.tanh(a / 2)

    def _excess(self, a: Any) -> tuple[Any, Any]:
        x = np.exp(-a)
        series = x * (1 - x * (1 / 4 - x * (1 / 9 - x / 16)))  # −Li₂(−x)
        return np.log1p(x), 2 * np.where(x < self._SERIES_RANGE, series, -special.spence(1 + x))


def _size(z: ArrayLike) -> Any:
    return np.abs(np.asarray(z, dtype=float))
