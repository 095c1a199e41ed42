"""The law of one coordinate of a spherical vector, for any generator.

The density is one integral of the generator; P(Z > a), H₁ and H₂/2 are then each the integral, from a to
infinity, of the one before. Nothing is subtracted, so the accuracy is relative in the far tail too. Each
logarithm is tabulated against ln a on first use, after which a point costs one polynomial.
"""

import math
from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, namespace
from pbverify.numerics.quadrature import NEGLIGIBLE_DEPTH, log_integrate, tabulate
from pbverify.theory.marginals import Marginal
from pbverify.theory.radius import EXPONENT_TOLERANCE, FAR, Radius, log_sphere_area

Table = Callable[[Floats], Floats]

UNTRACEABLE = (
    "This family's moments come from a table, which JAX cannot trace. Those of gaussian, student_t, "
    "laplace_mixture and logistic_mixture have closed forms, which it can."
)

_LOG_UNDERFLOW = -750.0  # the exponential of anything lower is 0 in a double
# P(Z > 0) must come out as ½. A larger error means that the quadrature has missed part of the generator.
_MASS_TOLERANCE = 1e-8


class TabulatedMarginal(Marginal):
    """The marginal of the spherical law that has the given radius."""

    def __init__(self, radius: Radius) -> None:
        self._radius = radius
        # An integration can raise a logarithm by this much, so each table goes deeper than the next.
        self._gain = max(radius.horizon, 0) + NEGLIGIBLE_DEPTH / 2
        self._high = FAR if radius.is_heavy else radius.reach(4 * self._gain - _LOG_UNDERFLOW)
        self._low = min(radius.low, radius.mode - NEGLIGIBLE_DEPTH)
        self._exponent = radius.tail_exponent if radius.is_heavy else math.inf

    def _size(self, z: Any) -> tuple[ModuleType, Any]:
        if namespace(z) is not np:
            raise InputError(UNTRACEABLE)
        return super()._size(z)

    def _density(self, xp: ModuleType, a: Any) -> Any:
        return _look_up(self._log_density, a)

    def _tail(self, xp: ModuleType, a: Any) -> Any:
        return np.minimum(_look_up(self._log_tail, a), 0.5)

    def _central(self, xp: ModuleType, a: Any) -> Any:
        a = np.minimum(a, math.exp(self._high))
        return np.minimum(2 * a * _look_up(self._log_mean_density, a), 1.0)

    def _excess(self, xp: ModuleType, a: Any) -> tuple[Any, Any]:
        return _look_up(self._log_first_excess, a), 2 * _look_up(self._log_half_second_excess, a)

    @cached_property
    def _log_density(self) -> Table:
        n, log_generator = self._radius.n, self._radius.log_generator

        def exact(x: Floats) -> Floats:
            square = np.exp(2 * x)
            if n == 1:
                return log_generator(square)
            return log_sphere_area(n - 1) + log_integrate(  # over the log-radius of the other coordinates
                lambda rows, t: (n - 1) * t + log_generator(square[rows] + np.exp(2 * t)),
                np.minimum(x, self._radius.mode) - NEGLIGIBLE_DEPTH,
                np.maximum(x, self._radius.mode) + NEGLIGIBLE_DEPTH,
            )

        return self._tabulate(exact, order=-1, decay=self._exponent + 1)

    @cached_property
    def _log_mean_density(self) -> Table:
        def exact(x: Floats) -> Floats:
            start = np.minimum(x, self._radius.low) - NEGLIGIBLE_DEPTH
            return log_integrate(lambda _, t: self._log_density(t) + t, start, x) - x

        return self._tabulate(exact, order=0, decay=1.0)

    @cached_property
    def _log_tail(self) -> Table:
        table = self._integrate_tail(self._log_density, order=0)
        mass = 2 * _look_up(table, 0.0)
        if not abs(mass - 1) < _MASS_TOLERANCE:
            raise InputError(
                f"The generator is too irregular to integrate: its marginal comes out with mass {mass:.9g}. "
                "If it has several narrow peaks, give each a family of its own and take their mixture."
            )
        return table

    @cached_property
    def _log_first_excess(self) -> Table:
        return self._integrate_tail(self._log_tail, order=1)

    @cached_property
    def _log_half_second_excess(self) -> Table:
        return self._integrate_tail(self._log_first_excess, order=2)

    def _integrate_tail(self, table: Table, *, order: int) -> Table:
        """Tabulate the integral from a to infinity, which is a moment of the given order."""
        decay = self._exponent - order
        if decay <= EXPONENT_TOLERANCE:
            return lambda x: np.full_like(x, np.inf)
        beyond = table(np.array(self._high)) + self._high - math.log(decay)

        def exact(x: Floats) -> Floats:
            within = log_integrate(lambda _, t: table(t) + t, x, np.maximum(x, self._high))
            return np.logaddexp(within, beyond)

        return self._tabulate(exact, order=order, decay=decay)

    def _tabulate(self, exact: Table, *, order: int, decay: float) -> Table:
        """Return a table that is constant before its start, and falls like a^(−decay) after its end."""
        low, high = self._low, self._high
        floor = _LOG_UNDERFLOW - (2 - order) * self._gain
        polynomial = tabulate(exact, self._radius.cuts(low, high), floor)
        slope = min(decay, 1e100)  # finite, so that it can multiply 0
        return lambda x: polynomial(np.minimum(np.maximum(x, low), high)) - slope * np.maximum(x - high, 0)


def _look_up(table: Table, a: Any) -> Any:
    return np.exp(table(np.log(np.minimum(a, np.finfo(float).max) + np.finfo(float).tiny)))
