"""The families of spherical laws. To add one, write its formulas and list it in `FAMILIES`."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from types import ModuleType
from typing import Any

import numpy as np
import scipy.special
from jax.tree_util import Partial
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.numerics.arrays import namespace, special
from pbverify.numerics.special import digamma_gap, log_gamma_ratio
from pbverify.theory import marginals, samplers, scale_mixtures
from pbverify.theory.radius import Radius, log_sphere_area


@dataclass(frozen=True, eq=False, repr=False)
class Family:
    """Spherical laws of a vector e in Rⁿ, one for each dimension n and value of the shape.

    Attributes
    ----------
    log_density : callable
        ``(xp, n, u, shape)``: the normalised log-density at ‖e‖² = u; `xp` is NumPy or ``jax.numpy``.
    variance : callable
        ``(xp, n, shape)``: the variance of one coordinate.
    proposal : callable or None
        ``(n, shape)``: the sampler of the scalar s in `stretch`; None if s is 1.
    is_scale_mixture : bool
        Whether e is s·G, with G standard normal, or else s·G/‖G‖.
    marginal, entropy : callable, optional
        ``(shape)`` and ``(n, shape)``: closed forms. Quadrature stands in for a missing one.
    has_mean : callable
        ``(n, shape)``: whether E‖e‖ is finite.
    default_shape : float or None
        None for a family that takes no shape.
    """

    name: str
    log_density: Callable[[ModuleType, int, Any, Any], Any]
    variance: Callable[[ModuleType, int, Any], Any]
    proposal: Callable[[int, Any], samplers.Proposal] | None
    is_scale_mixture: bool = False
    marginal: Callable[[Any], marginals.Marginal] | None = None
    entropy: Callable[[int, Any], Any] | None = None
    has_mean: Callable[[int, Any], Any] = lambda n, shape: True
    default_shape: float | None = None

    def stretch(self, xp: ModuleType, normals: Any, scalars: Any) -> Any:
        """Turn standard normal vectors, on the last axis, and accepted scalars into draws of e."""
        if not self.is_scale_mixture:
            scalars = scalars / xp.sqrt(xp.einsum("...i,...i->...", normals, normals))
        return normals * scalars[..., None]

    def log_generator(self, xp: ModuleType, n: int, u: Any, shape: Any) -> Any:
        """`log_density`, for which a u that overflows, or a power of it, is a density of 0."""
        with np.errstate(all="ignore"):
            return xp.where(u == np.inf, -np.inf, self.log_density(xp, n, u, shape))[()]

    def checked_shape(self, shape: Any) -> Any:
        """Return the shape as a float, or the default if it is None. One that JAX is tracing is left alone."""
        if shape is None:
            return self.default_shape
        if self.default_shape is None:
            raise InputError(f"The family {self.name} takes no shape; leave it out.")
        if (xp := namespace(shape)) is not np:
            return xp.asarray(shape, dtype=float)
        try:
            if 0 < float(shape) < math.inf:
                return float(shape)
        except (TypeError, ValueError):
            pass
        raise InputError(f"The shape of {self.name} must be a positive, finite number, not {shape!r}.")

    def __repr__(self) -> str:
        return f"Family({self.name!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A built-in family travels by name, and so finds its tables and compiled code again.
        if FAMILIES.get(self.name) is self:
            return find_family, (self.name,)
        return super().__reduce_ex__(protocol)


def _gamma_power(concentration: Any, factor: Any, power: Any) -> samplers.Proposal:
    return Partial(samplers.gamma_power, 1.0 * concentration, 1.0 * factor, 1.0 * power)


def _student_log_density(xp: ModuleType, n: int, u: Any, nu: Any) -> Any:
    log_mode = log_gamma_ratio(namespace(nu), nu / 2, n / 2) - n / 2 * math.log(2 * math.pi)
    return log_mode - (nu + n) / 2 * xp.log1p(u / nu)


def _student_variance(xp: ModuleType, n: int, nu: Any) -> Any:
    return xp.where(nu > 2, nu / xp.where(nu > 2, nu - 2, 1), xp.inf)


def _student_entropy(n: int, nu: Any) -> Any:
    xp = namespace(nu)
    return (nu + n) / 2 * digamma_gap(xp, nu / 2, n / 2) - _student_log_density(xp, n, 0.0, nu)


def _laplace_log_density(xp: ModuleType, n: int, u: Any, shape: None) -> Any:
    return -_power(xp, u, 0.5) - log_sphere_area(n) - math.lgamma(n)


def _logistic_log_density(xp: ModuleType, n: int, u: Any, shape: None) -> Any:
    log_mass = n / 2 * math.log(math.pi) + math.log(_dirichlet_eta(n / 2 - 1))
    return -u - 2 * xp.log1p(xp.exp(-u)) - log_mass


def _dirichlet_eta(s: float) -> float:
    return math.log(2) if s == 1 else float((1 - 2 ** (1 - s)) * scipy.special.zeta(s))


def _power_exponential_log_density(xp: ModuleType, n: int, u: Any, beta: Any) -> Any:
    c = 1 / (2 * beta)
    log_mass = log_sphere_area(n) + xp.log(c) + n * c * math.log(2) + special(xp).gammaln(n * c)
    return -_power(xp, u, beta) / 2 - log_mass


def _power_exponential_variance(xp: ModuleType, n: int, beta: Any) -> Any:
    c, gammaln = 1 / (2 * beta), special(xp).gammaln
    return xp.exp(c * math.log(4) + gammaln((n + 2) * c) - gammaln(n * c)) / n


def _power(xp: ModuleType, u: Any, exponent: Any) -> Any:
    """Return u^exponent, with the gradient 0 and not NaN at the cusp, where a chain may well start."""
    return xp.where(u == 0, 0.0, xp.where(u == 0, 1.0, u) ** exponent)


FAMILIES: Mapping[str, Family] = {
    family.name: family
    for family in [
        Family(
            "gaussian",
            log_density=lambda xp, n, u, _: -(u + n * math.log(2 * math.pi)) / 2,
            variance=lambda xp, n, _: 1.0,
            proposal=None,
            is_scale_mixture=True,
            marginal=lambda _: marginals.GaussianMarginal(),
            entropy=lambda n, _: n / 2 * math.log(2 * math.pi * math.e),
        ),
        Family(
            "student_t",
            log_density=_student_log_density,
            variance=_student_variance,
            proposal=lambda n, nu: _gamma_power(nu / 2, 2 / nu, -0.5),
            is_scale_mixture=True,
            marginal=marginals.StudentMarginal,
            entropy=_student_entropy,
            has_mean=lambda n, nu: nu > 1,
            default_shape=5.0,
        ),
        Family(
            "laplace_mixture",
            log_density=scale_mixtures.laplace_log_density,
            variance=lambda xp, n, _: 1.0,
            proposal=lambda n, _: _gamma_power(1, 1, 0.5),
            is_scale_mixture=True,
            marginal=lambda _: marginals.LaplaceMarginal(),
        ),
        Family(
            "logistic_mixture",
            log_density=scale_mixtures.logistic_log_density,
            variance=lambda xp, n, _: math.pi**2 / 3,
            proposal=lambda n, _: Partial(samplers.twice_kolmogorov),
            is_scale_mixture=True,
            marginal=lambda _: marginals.LogisticMarginal(),
        ),
        Family(
            "laplace_generator",
            log_density=_laplace_log_density,
            variance=lambda xp, n, _: n + 1.0,
            proposal=lambda n, _: _gamma_power(n, 1, 1),
        ),
        Family(
            "logistic_generator",
            log_density=_logistic_log_density,
            variance=lambda xp, n, _: _dirichlet_eta(n / 2) / (2 * _dirichlet_eta(n / 2 - 1)),
            proposal=lambda n, _: Partial(samplers.logistic_radius, float(n)),
        ),
        Family(
            "power_exponential",
            log_density=_power_exponential_log_density,
            variance=_power_exponential_variance,
            proposal=lambda n, beta: _gamma_power(n / (2 * beta), 2, 1 / (2 * beta)),
            default_shape=0.75,
        ),
    ]
}


def find_family(family: str | Family) -> Family:
    """Return the record of a family, given by its name or as a record."""
    if isinstance(family, Family):
        return family
    if isinstance(family, str) and family in FAMILIES:
        return FAMILIES[family]
    if f"{family}_mixture" in FAMILIES:
        raise InputError(
            f"{family!r} names two different laws. Choose {family}_mixture, whose coordinates are {family} "
            f"in every dimension, or {family}_generator, which has the same density generator in every one."
        )
    raise InputError(f"Unknown family {family!r}. Choose from {', '.join(FAMILIES)}.")


def standard_law(family: str | Family, n: int, shape: float | None) -> tuple[Family, int, float | None]:
    """Check the three things that define a spherical law, and return them in canonical form."""
    if not (isinstance(n, int | np.integer) and n >= 1):
        raise InputError(f"The dimension must be a positive integer, not {n!r}.")
    record = find_family(family)
    return record, operator.index(n), record.checked_shape(shape)


def log_generator(family: str | Family, n: int, u: ArrayLike, shape: float | None = None) -> Any:
    """Return ln g(u), for the generator g normalised so that g(‖e‖²) is a density on Rⁿ."""
    family, n, shape = standard_law(family, n, shape)
    return family.log_generator(np, n, np.asarray(u, dtype=float), shape)


@lru_cache(maxsize=256)
def radius(family: Family, n: int, shape: float | None) -> Radius:
    """Return the law of ‖e‖."""
    return Radius(partial(log_generator, family, n, shape=shape), n)
