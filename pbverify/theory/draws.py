"""Draws from posteriors in bulk: float64 NumPy out, seeded by a NumPy generator.

The randomness and the proposals are the JAX code behind ``Elliptical.sample``. It runs here on blocks of
one fixed size, so that nothing is compiled again for a new dimension, count or shape.
"""

import jax
import numpy as np

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats
from pbverify.numerics.definitions import accurate_to
from pbverify.theory import samplers
from pbverify.theory.distributions import Posterior
from pbverify.theory.families import Family, standard_law
from pbverify.theory.posteriors import parts

# A block takes a few hundred microseconds: long against JAX's dispatch, short for a caller who needs little.
_NORMALS_PER_BLOCK = 2**14
_CANDIDATES_PER_BLOCK = 2**12


@accurate_to(None)
def draw(rng: np.random.Generator, q: Posterior, count: int) -> Floats:
    """Return `count` independent draws from a posterior or a mixture, as an array (count, n)."""
    weights, components = zip(*parts(q), strict=True)
    if len(components) == 1:
        (only,) = components
        family, n, shape = only.law
        w = standard_draws(rng, family, n, count, shape) @ only.scale_tril.T
        w += only.loc
        return w
    choices = rng.choice(len(weights), size=checked_count(count), p=np.divide(weights, sum(weights)))
    w = np.empty((count, *components[0].event_shape))
    for index, component in enumerate(components):
        chosen = np.flatnonzero(choices == index)
        w[chosen] = draw(rng, component, len(chosen))
    return w


def standard_draws(
    rng: np.random.Generator, family: str | Family, n: int, count: int, shape: float | None = None
) -> Floats:
    """Return `count` independent draws with location 0 and scatter I, as an array (count, n)."""
    family, n, shape = standard_law(family, n, shape)
    with jax.enable_x64(True):
        normals = _normals(rng, checked_count(count) * n).reshape(count, n)
        if family.proposal is None:
            return normals
        return family.stretch(np, normals, _scalars(rng, family.proposal(n, shape), count))


def _normals(rng: np.random.Generator, count: int) -> Floats:
    normals = np.empty(count)
    for start in range(0, count, _NORMALS_PER_BLOCK):
        normals[start : start + _NORMALS_PER_BLOCK] = np.asarray(_normal_block(_seed(rng)))[: count - start]
    return normals


def _scalars(rng: np.random.Generator, proposal: samplers.Proposal, count: int) -> Floats:
    scalars, filled = np.empty(count), 0
    while filled < count:
        candidates, accepted = map(np.asarray, _propose(proposal, _noise_block(_seed(rng))))
        kept = candidates[accepted][: count - filled]
        scalars[filled : filled + len(kept)] = kept
        filled += len(kept)
    return scalars


def _seed(rng: np.random.Generator) -> np.ndarray:
    return np.frombuffer(rng.bytes(8), dtype="<u4")


def _key(seed: jax.Array) -> jax.Array:
    return jax.random.wrap_key_data(seed, impl="threefry2x32")


@jax.jit
def _normal_block(seed: jax.Array) -> jax.Array:
    return jax.random.normal(_key(seed), (_NORMALS_PER_BLOCK,))


@jax.jit
def _noise_block(seed: jax.Array) -> samplers.Noise:
    return samplers.noise(_key(seed), (_CANDIDATES_PER_BLOCK,))


@jax.jit
def _propose(proposal: samplers.Proposal, noise: samplers.Noise) -> tuple[jax.Array, jax.Array]:
    return proposal(noise)


def checked_count(count: int) -> int:
    """Return a number of draws, or refuse it."""
    if not (isinstance(count, int | np.integer) and count >= 0):
        raise InputError(f"The number of draws must be a non-negative integer, not {count!r}.")
    return count
