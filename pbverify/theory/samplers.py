"""Exact samplers, in JAX, of the scalar that stretches a Gaussian vector into a spherical one.

A proposal maps `Noise` to candidates, and says which of them are accepted; the accepted ones have the
wanted law. Keeping the rejection loop outside lets a traced caller retry in place, and an eager caller
simply drop the rejects. Parameters are bound with `jax.tree_util.Partial`, so that they are traced and
one compilation serves all their values.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

# Both inversions below start within a few percent, so that four steps reach the last bit.
_NEWTON_STEPS = 4


class Noise(NamedTuple):
    """Independent variables: one standard normal and three uniforms on (0, 1] for each candidate."""

    normal: jax.Array
    uniforms: jax.Array


Proposal = Callable[[Noise], tuple[jax.Array, jax.Array]]


@partial(jax.jit, static_argnames="size")
def noise(key: jax.Array, size: tuple[int, ...]) -> Noise:
    """Draw the noise of `size` candidates."""
    uniforms = jax.random.uniform(key, (4, *size))
    # Half a step of the uniforms' grid centres them in (0, 1), where the normal quantile is finite.
    normal = math.sqrt(2) * jax.lax.erf_inv(2 * uniforms[0] - 1 + jnp.finfo(uniforms.dtype).eps)
    return Noise(normal, 1 - uniforms[1:])


@partial(jax.jit, static_argnames="size")
def accepted(key: jax.Array, proposal: Proposal, size: tuple[int, ...]) -> jax.Array:
    """Propose until each of `size` places has accepted a candidate."""

    def retry(state: tuple[jax.Array, jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array, jax.Array]:
        attempt, values, done = state
        candidates, fits = proposal(noise(jax.random.fold_in(key, attempt), size))
        return attempt + 1, jnp.where(done, values, candidates), done | fits

    start = jnp.uint32(0), jnp.zeros(size), jnp.zeros(size, bool)
    return jax.lax.while_loop(lambda state: ~state[2].all(), retry, start)[1]


def gamma_power(concentration: Any, factor: Any, power: Any, noise: Noise) -> tuple[jax.Array, jax.Array]:
    """Propose (factor · Gamma(concentration))^power, by Marsaglia and Tsang's method.

    `jax.random.gamma` uses the same method, but loops over the elements one by one on a CPU.
    """
    boosted = concentration < 1  # Gamma(a) is Gamma(a + 1) U^(1/a)
    d = concentration + boosted - 1 / 3
    y = noise.normal / jnp.sqrt(9 * d)
    log_cube = 3 * jnp.log1p(y)
    rejected = jnp.log(noise.uniforms[0]) > noise.normal**2 / 2 + d * (log_cube - y * (3 + y * (3 + y)))
    log_gamma = jnp.log(d) + log_cube + boosted * jnp.log(noise.uniforms[1]) / concentration
    # Stated as a rejection, so that a NaN parameter gives NaN draws and not an endless loop.
    return jnp.exp(power * (jnp.log(factor) + log_gamma)), ~(rejected | (y <= -1))


def logistic_radius(n: Any, noise: Noise) -> tuple[jax.Array, jax.Array]:
    """Propose √T, for T ~ Gamma(n/2) thinned by (1 + e⁻ᵀ)⁻²."""
    radius, fits = gamma_power(n / 2, 1.0, 0.5, noise)
    return radius, fits & (noise.uniforms[2] <= jax.nn.sigmoid(radius**2) ** 2)


def twice_kolmogorov(noise: Noise) -> tuple[jax.Array, jax.Array]:
    """Propose 2V, for V of Kolmogorov's law, by inverting whichever of its two series converges fast."""
    tail, upper = noise.uniforms[0] / 2, noise.normal > 0  # the mass beyond V, and its side of the median

    def step(_: int, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        x, t = state
        # Above the median, P(V > v) = 2(x − x⁴ + x⁹ − x¹⁶ + …) with x = exp(−2v²).
        x -= (x - x**4 + x**9 - x**16 + x**25 - tail / 2) / (1 - 4 * x**3 + 9 * x**8)
        # Below it, P(V < v) = 4 √(t/π) e⁻ᵗ (1 + e⁻⁸ᵗ + …) with t = π²/8v².
        t += (jnp.log(4 * jnp.sqrt(t / math.pi) * (1 + jnp.exp(-8 * t)) / tail) - t) / (1 - 0.5 / t)
        return x, t

    level = jnp.log(4 / math.sqrt(math.pi) / tail)
    x, t = jax.lax.fori_loop(0, _NEWTON_STEPS, step, (tail / 2, level + jnp.log(level) / 2))
    return jnp.sqrt(jnp.where(upper, -2 * jnp.log(x), math.pi**2 / (2 * t))), jnp.ones_like(upper)


def tabulated_radius(cdf: Any, log_radii: Any, noise: Noise) -> tuple[jax.Array, jax.Array]:
    """Propose a radius by inverting a table of its distribution function."""
    radius = jnp.exp(jnp.interp(noise.uniforms[0], cdf, log_radii))
    return radius, jnp.ones(radius.shape, bool)
