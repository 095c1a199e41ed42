"""NumPyro's kernels, run on a `Target` in short compiled calls.

`MCMC.run` compiles anew for each data set and cannot be interrupted, so the kernels are stepped from here.
They get a potential and no model, which keeps clear of NumPyro's handler stack, shared by all threads.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer import AIES, NUTS

from pbverify.errors import InputError
from pbverify.gibbs.target import Target
from pbverify.numerics.arrays import Floats
from pbverify.sampling.diagnostics import Chains
from pbverify.theory.draws import draw
from pbverify.theory.posteriors import Elliptical, parts

# Rows are padded to a power of two, and to this at least, so that samples of similar sizes share a program.
_FEWEST_ROWS = 16
# A compiled call returns after this many transitions, or once it has done this much work, which takes
# a fraction of a second. One evaluation of the density costs an overhead, and (n + _WORK_PER_LOSS) a row.
_BLOCK, _WORK_PER_CALL = 1024, 2e8
_WORK_PER_EVALUATION, _WORK_PER_LOSS = 2e4, 20
# Above NumPyro's 0.8: shorter steps cope with the change of curvature between a prior's core and its tails.
_ACCEPTANCE = 0.9


class _Frame(NamedTuple):
    """The kernels move z, where w = origin + factor·z, so that their defaults suit a prior of any scale."""

    origin: Any
    factor: Any

    def place(self, z: Any) -> Any:
        return self.origin + z @ self.factor.T


def run_chains(
    rng: np.random.Generator, target: Target, *, chains: int, draws: int, warmup: int, thinning: int
) -> Chains:
    """Run independent NUTS chains on a smooth loss, and else one ensemble, whose walkers are the chains."""
    weights, components = zip(*parts(target.prior), strict=True)
    heaviest = components[np.argmax(weights)]
    frame = _Frame(heaviest.loc, heaviest.scale_tril)
    # The chains start apart, and in every component in turn, so that R-hat can see a failure to mix.
    starts = np.array([_start(rng, components[chain % len(components)]) for chain in range(chains)])
    starts = np.linalg.solve(frame.factor, (starts - frame.origin).T).T

    with jax.enable_x64(True):
        # The copies matter: JAX keeps the precision at which it first saw a NumPy array.
        arguments = jax.device_put(jax.tree.map(partial(np.array, dtype=float), (_padded(target), frame)))
        run = partial(_run, rng, *arguments, draws=draws, warmup=warmup, thinning=thinning)
        paths, divergences = zip(*map(run, starts if target.loss.smooth else [starts]), strict=True)
    return Chains(frame.place(np.concatenate(paths)), sum(divergences))


def _start(rng: np.random.Generator, component: Elliptical) -> Floats:
    # A Gaussian step, since a draw from a heavy tail can lie too far out to return from during the warm-up.
    w = component.loc + component.scale_tril @ rng.standard_normal(len(component.loc))
    return w if np.isfinite(component.log_prob(w)) else draw(rng, component, 1)[0]


def _padded(target: Target) -> Target:
    m, n = target.rows.shape
    size = max(_FEWEST_ROWS, 1 << (m - 1).bit_length())
    return replace(
        target, rows=np.resize(target.rows, (size, n)), weights=np.pad(target.weights, (0, size - m))
    )


def _run(
    rng: np.random.Generator,
    target: Target,
    frame: _Frame,
    start: Floats,
    *,
    draws: int,
    warmup: int,
    thinning: int,
) -> tuple[Floats, int]:
    """Return the kept positions of one chain or one ensemble, (chains, draws, n), and their divergences."""
    adaptation = warmup if target.loss.smooth else 0  # an ensemble tunes nothing
    state = _initial_state(target, frame, start, rng.integers(2**32, size=2, dtype=np.uint32), adaptation)
    kept, divergences, done, total = [], 0, 0, warmup + draws * thinning
    while done < total:
        state, *block = _advance(target, frame, state, min(_BLOCK, total - done), adaptation)
        count, positions, diverged = jax.device_get(block)
        ages = done + np.arange(count) - warmup
        kept.append(positions[:count][(ages >= 0) & (ages % thinning == thinning - 1)])
        divergences += int(diverged[:count][ages >= 0].sum())
        done += int(count)
    return np.concatenate(kept).reshape(draws, -1, start.shape[-1]).swapaxes(0, 1), divergences


def _started_kernel(
    target: Target, frame: _Frame, z: jax.Array, key: jax.Array, warmup: int
) -> tuple[Any, Any]:
    def potential(z: jax.Array) -> jax.Array:
        return -target.log_density(frame.place(z))

    if target.loss.smooth:
        kernel = NUTS(potential_fn=potential, target_accept_prob=_ACCEPTANCE)
    else:
        kernel, key = AIES(potential_fn=potential), jnp.broadcast_to(key, len(z))
    return kernel, kernel.init(key, warmup, z)


@partial(jax.jit, static_argnames="warmup")
def _initial_state(target: Target, frame: _Frame, z: jax.Array, seed: jax.Array, warmup: int) -> Any:
    try:
        jax.eval_shape(target.log_density, z)
    except jax.errors.JAXTypeError as error:
        raise InputError(
            "JAX cannot trace the prior's generator or the loss. Write it with jax.numpy, not with NumPy."
        ) from error
    _, state = _started_kernel(target, frame, z, jax.random.wrap_key_data(seed, impl="threefry2x32"), warmup)
    # Weak types would harden in the first transition, and `_advance` would then be compiled twice.
    return jax.tree.map(lambda leaf: jnp.asarray(leaf, dtype=jnp.asarray(leaf).dtype), state)


@partial(jax.jit, static_argnames="warmup")
def _advance(target: Target, frame: _Frame, state: Any, most: int, warmup: int) -> tuple[Any, ...]:
    """Make up to `most` transitions. Return the state, their number, their positions and which diverged."""
    kernel, _ = _started_kernel(target, frame, state.z, state.rng_key, warmup)
    m, n = target.rows.shape
    affordable = _WORK_PER_CALL / (_WORK_PER_EVALUATION + m * (n + _WORK_PER_LOSS))

    def transition(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        spent, state, count, positions, diverged = carry
        state = kernel.sample(state, (), {})
        if target.loss.smooth:
            spent, diverged = spent + state.num_steps, diverged.at[count].set(state.diverging)
        else:
            spent += 2 * len(state.z)  # each walker, and its proposal
        return spent, state, count + 1, positions.at[count].set(state.z), diverged

    start = 0, state, 0, jnp.zeros((_BLOCK, *state.z.shape)), jnp.zeros(_BLOCK, bool)
    return jax.lax.while_loop(lambda carry: (carry[0] < affordable) & (carry[2] < most), transition, start)[
        1:
    ]
