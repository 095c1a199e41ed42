"""The derivative of a kl inverse, from the equation that it solves. It is imported only under a JAX trace."""

from collections.abc import Callable
from functools import partial
from types import ModuleType

import jax
import jax.numpy as jnp

from pbverify.bounds.arguments import clipped
from pbverify.numerics.arrays import Array, precision

Solver = Callable[[ModuleType, Array, Array], Array]


def traced_inverse(solver: Solver, q: Array, budget: Array) -> jax.Array:
    """Return the p with kl(q‖p) = budget that `solver` finds."""
    q, budget = jnp.broadcast_arrays(jnp.asarray(q, dtype=float), jnp.asarray(budget, dtype=float))
    return _compiled(solver, q, budget + precision(jnp).tiny)  # p then differs from q


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _inverse(solver: Solver, q: jax.Array, budget: jax.Array) -> jax.Array:
    return jnp.where(jnp.isnan(q + budget), jnp.nan, solver(jnp, q, budget))


@_inverse.defjvp
def _slopes(
    solver: Solver, primals: tuple[Array, Array], tangents: tuple[Array, Array]
) -> tuple[Array, Array]:
    """dp = [d budget + (logit p − logit q) dq] · p(1 − p)/(p − q)."""
    p, limits = _inverse(solver, *primals), precision(jnp)
    at_end = (p <= 0) | (p >= 1)
    # The slope in q is infinite at 0, but only logarithmically so: that at the nearest number stands in.
    q = jnp.where(at_end, 0.25, clipped(jnp, primals[0], limits.tiny, 1 - limits.epsneg))
    inner = jnp.where(at_end, 0.5, p)
    gap = inner - jnp.where(at_end, 0.25, primals[0])
    near = abs(gap) < q / 2
    log_ratio = jnp.where(near, jnp.log1p(jnp.where(near, gap, 0) / q), jnp.log(inner) - jnp.log(q))
    log_odds = log_ratio + jnp.log1p(jnp.maximum(gap / (1 - inner), limits.epsneg - 1))
    slope = jnp.where(at_end, 0.0, inner / gap * (1 - inner))
    return p, slope * tangents[1] + slope * log_odds * tangents[0]


_compiled = jax.jit(_inverse, static_argnums=0)
