"""Families made from a user's own density generator."""

import inspect
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import numpy as np
from jax.tree_util import Partial

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats
from pbverify.numerics.definitions import QUADRATURE, accurate_to
from pbverify.theory import samplers
from pbverify.theory.families import FAMILIES, Family
from pbverify.theory.radius import EXPONENT_TOLERANCE, Radius
from pbverify.theory.tabulated_marginal import TabulatedMarginal


def generator_family(log_generator: Callable[..., Any], *, name: str = "custom") -> Family:
    """Return the family whose standard law has a density proportional to g(‖e‖²).

    The normalising constant, the moments and the sampler come from quadrature over the radius. The
    sampler inverts a table whose distribution function is within about 1e-6 of the true one.

    Parameters
    ----------
    log_generator : callable
        ln g(u), elementwise and up to a constant; −∞ outside a bounded support. If it has an argument
        named `n`, it receives the dimension. NumPy code will do, except for `log_prob` under a JAX
        transformation, which needs ``jax.numpy`` or plain arithmetic.
    name : str
        The ``.family`` of the posteriors made from it.
    """
    if not callable(log_generator):
        raise InputError(f"log_generator must be a function of u = ‖e‖², not {log_generator!r}.")
    if name in FAMILIES:
        raise InputError(f"{name} is a built-in family; choose another name.")
    generator = _Generator(log_generator, name)
    return Family(
        name, generator.log_density, generator.variance, generator.proposal, has_mean=generator.has_mean
    )


@accurate_to(QUADRATURE, absolute=QUADRATURE)
class _Generator:
    """The formulas of a `Family`, from an unnormalised generator."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function, self._name = function, name
        self._takes_n = "n" in inspect.signature(function).parameters
        self._radii: dict[int, Radius] = {}
        self._variances: dict[int, float] = {}

    def log_density(self, xp: ModuleType, n: int, u: Any, shape: None) -> Any:
        return (self._concrete(n, u) if xp is np else self._call(n, u)) - self._radius(n).log_mass

    def variance(self, xp: ModuleType, n: int, shape: None) -> float:
        if n not in self._variances:
            normalised = Radius(partial(self.log_density, np, n, shape=None), n)
            self._variances[n] = TabulatedMarginal(normalised).variance
        return self._variances[n]

    def proposal(self, n: int, shape: None) -> samplers.Proposal:
        return Partial(samplers.tabulated_radius, *map(np.copy, self._radius(n).cdf_table))

    def has_mean(self, n: int, shape: None) -> bool:
        return self._radius(n).tail_exponent > 1 + EXPONENT_TOLERANCE

    def _radius(self, n: int) -> Radius:
        if n not in self._radii:
            self._radii[n] = Radius(partial(self._concrete, n), n)
        return self._radii[n]

    def _call(self, n: int, u: Any) -> Any:
        return self._function(u, n=n) if self._takes_n else self._function(u)

    def _concrete(self, n: int, u: Floats) -> Floats:
        """Evaluate in float64, whichever library the function is written in."""
        # JAX compiles each operation anew for each size, so sizes are rounded up to a power of four.
        size = 4 ** (max(u.size, 256).bit_length() // 2 + 1)
        padded = np.pad(u.ravel(), (0, size - u.size), constant_values=1.0)
        with jax.enable_x64(True), jax.ensure_compile_time_eval(), np.errstate(all="ignore"):
            values = np.asarray(self._call(n, padded), dtype=float)
        if values.shape != padded.shape:
            raise InputError(f"The generator of {self._name} must return one value for each element of u.")
        values = values[: u.size].reshape(u.shape)
        undefined = np.isnan(values) & ~np.isnan(u)
        if undefined.any():
            raise InputError(
                f"The generator of {self._name} is NaN at u = {u[undefined].min():.6g}. "
                "Return -inf where the density is zero."
            )
        return values
