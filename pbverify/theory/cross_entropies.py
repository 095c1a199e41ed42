"""The integrals behind those KL divergences that have no closed form and need no draws."""

import math
from types import ModuleType
from typing import Any

import jax
import numpy as np

from pbverify.numerics.arrays import Floats
from pbverify.numerics.quadrature import NEGLIGIBLE_DEPTH, integrate
from pbverify.theory.distributions import Elliptical
from pbverify.theory.families import log_generator
from pbverify.theory.radius import log_sphere_area

# For expectations of a log-density, relative to its typical size. It bounds an estimate of the error
# that is itself some hundred times too large.
LOG_DENSITY_TOLERANCE = 1e-10
# The trapezoid rule converges geometrically: these nodes reach the last bit for scales up to 1e±30.
_STUDENT_NODES = 1024


def student_mean_log(xp: ModuleType, factor: Any, shift: Any, nu_q: Any, nu_p: Any) -> Any:
    """E ln(1 + ‖w‖²/ν_p), for w = shift + factor·e and a standard Student vector e.

    Frullani's formula turns it into an integral, over t = ln 2s, of the Laplace transforms of two quadratic
    forms in Gaussians.
    """
    constant: Any = np.asarray if xp is np else jax.lax.stop_gradient
    axes, lengths, _ = xp.linalg.svd(constant(factor))
    log_rates = 2 * xp.log(lengths) + xp.log(nu_q) - xp.log(nu_p)
    offsets = shift @ axes / xp.sqrt(nu_p)

    # Beyond `bend` the integrand only falls, like exp(−tν_q/2), so the nodes spread out.
    log_reach = xp.log1p(offsets @ offsets)
    low = -NEGLIGIBLE_DEPTH - xp.maximum(log_rates.max(), xp.log1p(nu_q) + log_reach)
    bend = constant(4 + xp.maximum(log_reach - log_rates.min(), 0))
    low, high = constant(low), constant(bend + xp.log1p(2 * NEGLIGIBLE_DEPTH / nu_q))
    u = xp.linspace(low, high, _STUDENT_NODES)
    t = u + xp.exp(u - bend)
    steps = (1 + xp.exp(u - bend)) * (high - low) / (_STUDENT_NODES - 1)

    exponents = t[:, None] + log_rates
    log_chi = xp.logaddexp(0, t)
    log_factors = xp.logaddexp(0, exponents)
    log_determinant = log_factors.sum(axis=-1)
    form = xp.exp(-log_factors) @ offsets**2
    if xp is not np:
        # Equal singular values have no gradient. Both terms are expanded to second order instead, in the
        # relative change of the scatter: a matrix of zeros that carries the derivatives.
        unit = axes.T @ factor / lengths[:, None]
        change = unit @ unit.T - constant(unit @ unit.T)
        shares = -xp.expm1(-log_factors)
        pull = offsets * xp.exp(exponents / 2 - log_factors)
        log_determinant += shares @ change.diagonal() - xp.vecdot(shares @ change**2, shares) / 2
        form += xp.vecdot(shares, (pull @ change) ** 2) - xp.vecdot(pull @ change, pull)
    drift = nu_q * xp.log1p(xp.exp(t - log_chi) * form)
    return steps @ (xp.exp(-nu_q / 2 * log_chi) * -xp.expm1(-(log_determinant + drift) / 2))


def spherical_cross_entropy(p: Elliptical, distance: float, radii: Floats) -> Floats:
    """Average −ln g_p over spheres of the given radii, centred at `distance` from the origin."""
    family, n, shape = p.law

    def negative_log_density(r: Floats, angle: Any) -> Floats:
        square = (distance - r) ** 2 + 4 * distance * r * np.sin(angle / 2) ** 2
        return -log_generator(family, n, np.maximum(square, np.finfo(float).tiny), shape)

    farthest = negative_log_density(radii, math.pi)
    if distance == 0:
        return farthest
    if n == 1:
        return (farthest + negative_log_density(radii, 0.0)) / 2
    # The angle has the density sinⁿ⁻², which in high dimension is negligible away from the equator.
    band = min(math.pi / 2, math.sqrt(2 * NEGLIGIBLE_DEPTH / max(n - 2, 1)))
    edges = np.tile(math.pi / 2 + band * np.linspace(-1, 1, 3), (len(radii), 1))
    constant = math.exp(log_sphere_area(n - 1) - log_sphere_area(n))
    return integrate(
        lambda rows, angle: constant * np.sin(angle) ** (n - 2) * negative_log_density(radii[rows], angle),
        edges,
        LOG_DENSITY_TOLERANCE * (1 + np.abs(farthest)),
    )
