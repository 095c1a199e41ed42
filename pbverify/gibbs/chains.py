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
from pbverify.gibbs.evaluation import in_double
from pbverify.gibbs.losses import ModelLoss
from pbverify.gibbs.priors import UnconstrainedPrior
from pbverify.gibbs.target import UNTRACEABLE, Target
from pbverify.numerics.arrays import Floats
from pbverify.sampling.diagnostics import Chains
from pbverify.theory.distributions import Elliptical
from pbverify.theory.draws import draw
from pbverify.theory.posteriors import parts

# Rows are padded to a power of two, and to this at least, so that samples of similar sizes share a program.
_FEWEST_ROWS = 16
# A compiled call returns after this many transitions, or once it has done this much work, which takes
# a fraction of a second. One evaluation of the density costs an overhead, and (n + _WORK_PER_LOSS) a row.
_BLOCK, _WORK_PER_CALL = 1024, 2e8
_WORK_PER_EVALUATION, _WORK_PER_LOSS = 2e4, 20
# Above NumPyro's 0.8: shorter steps cope with the change of curvature between a prior's core and its tails.
_ACCEPTANCE = 0.9
# The distance between the quartiles of a standard normal law.
_NORMAL_QUARTILES = 1.349


class _Frame(NamedTuple):
    """The kernels move z, where w = origin + factor·z, so that their defaults suit a prior of any scale."""

    origin: Any
    factor: Any

    def place(self, z: Any) -> Any:
        return self.origin + z @ self.factor.T


def run_chains(
    rng: np.random.Generator, target: Target, *, chains: int, draws: int, warmup: int, thinning: int
) -> Chains:
    """Run independent NUTS chains on a smooth loss, and else one ensemble, whose walkers are the chains.

    The draws are positions, as `Target.log_density` takes them.
    """
    frame, starts = _frame_and_starts(rng, target.prior, chains)
    starts = np.linalg.solve(frame.factor, (starts - frame.origin).T).T
    with jax.enable_x64(True):
        arguments = jax.device_put(in_double((_padded(target), frame)))
        run = partial(_run, rng, *arguments, draws=draws, warmup=warmup, thinning=thinning)
        paths, records, divergences = zip(*map(run, starts if target.loss.smooth else [starts]), strict=True)
    statistics = {name: np.concatenate([record[name] for record in records]) for name in records[0]}
    return Chains(frame.place(np.concatenate(paths)), sum(divergences), statistics)


def _frame_and_starts(rng: np.random.Generator, prior: Any, chains: int) -> tuple[_Frame, Floats]:
    """The chains start apart, and in every component in turn, so that R-hat can see a failure to mix."""
    if isinstance(prior, UnconstrainedPrior):
        pilot = prior.pilot_draws(rng, chains)
        low, middle, high = np.quantile(pilot, [0.25, 0.5, 0.75], axis=0)
        spread = np.where(high > low, high - low, 1.0) / _NORMAL_QUARTILES
        # A draw from a heavy tail can lie too far out to return from during the warm-up, so it is pulled in.
        steps = np.arcsinh((pilot[:chains] - middle) / spread)
        return _Frame(middle, np.diag(spread)), middle + spread * steps
    weights, components = zip(*parts(prior), strict=True)
    heaviest = components[np.argmax(weights)]
    starts = np.array([_start(rng, components[chain % len(components)]) for chain in range(chains)])
    return _Frame(heaviest.loc, heaviest.scale_tril), starts


def _start(rng: np.random.Generator, component: Elliptical) -> Floats:
    # A Gaussian step, since a draw from a heavy tail can lie too far out to return from during the warm-up.
    w = component.loc + component.scale_tril @ rng.standard_normal(len(component.loc))
    return w if np.isfinite(component.log_prob(w)) else draw(rng, component, 1)[0]


def _padded(target: Target) -> Target:
    if isinstance(target.loss, ModelLoss):  # It may read the rows together, as a ranking loss does.
        return target
    m, n = target.rows.shape
    size = max(_FEWEST_ROWS, 1 << (m - 1).bit_length())
    rows = np.resize(target.rows, (size, n))
    return replace(target, rows=rows, weights=np.pad(target.weights, (0, size - m)))


def _run(
    rng: np.random.Generator,
    target: Target,
    frame: _Frame,
    start: Floats,
    *,
    draws: int,
    warmup: int,
    thinning: int,
) -> tuple[Floats, dict[str, np.ndarray], int]:
    """Return the kept positions of one chain or ensemble, (chains, draws, n), their records, and divergences."""
    adaptation = warmup if target.loss.smooth else 0  # an ensemble tunes nothing
    state = _initial_state(target, frame, start, rng.integers(2**32, size=2, dtype=np.uint32), adaptation)
    total = warmup + draws * thinning
    kept = []
    done = divergences = 0
    while done < total:
        state, *block = _advance(target, frame, state, min(_BLOCK, total - done), adaptation)
        count, records = jax.device_get(block)
        ages = done + np.arange(count) - warmup
        wanted = np.flatnonzero((ages >= 0) & (ages % thinning == thinning - 1))
        kept.append({name: values[wanted] for name, values in records.items()})
        if target.loss.smooth:
            divergences += int(records["diverging"][:count][ages >= 0].sum())
        done += int(count)
    joined = {name: np.concatenate([block[name] for block in kept]) for name in kept[0]}
    positions = joined.pop("position").reshape(draws, -1, start.shape[-1]).swapaxes(0, 1)
    return positions, {name: values.reshape(draws, -1).T for name, values in joined.items()}, divergences


def _started_kernel(
    target: Target, frame: _Frame, z: jax.Array, key: jax.Array, warmup: int
) -> tuple[Any, Any]:
    def potential(z: jax.Array) -> jax.Array:
        return -target.log_density(frame.place(z))

    if target.loss.smooth:
        kernel = NUTS(potential_fn=potential, target_accept_prob=_ACCEPTANCE)
    else:
        kernel = AIES(potential_fn=potential)
        key = jnp.broadcast_to(key, len(z))
    return kernel, kernel.init(key, warmup, z)


@partial(jax.jit, static_argnames="warmup")
def _initial_state(target: Target, frame: _Frame, z: jax.Array, seed: jax.Array, warmup: int) -> Any:
    try:
        jax.eval_shape(target.log_density, z)
    except jax.errors.JAXTypeError as error:
        raise InputError(UNTRACEABLE) from error
    _, state = _started_kernel(target, frame, z, jax.random.wrap_key_data(seed, impl="threefry2x32"), warmup)
    # Weak types would harden in the first transition, and `_advance` would then be compiled twice.
    return jax.tree.map(lambda leaf: jnp.asarray(leaf, dtype=jnp.asarray(leaf).dtype), state)


@partial(jax.jit, static_argnames="warmup")
def _advance(target: Target, frame: _Frame, state: Any, most: int, warmup: int) -> tuple[Any, ...]:
    """Make up to `most` transitions. Return the state, their number, and a record of each."""
    kernel, _ = _started_kernel(target, frame, state.z, state.rng_key, warmup)
    work = len(target.rows) * (max(state.z.shape[-1], target.rows[0].size) + _WORK_PER_LOSS)
    affordable = _WORK_PER_CALL / (_WORK_PER_EVALUATION + work)

    def record(before: Any, after: Any) -> dict[str, jax.Array]:
        if not target.loss.smooth:
            return {"position": after.z, "accepted": (after.z != before.z).any(axis=-1)}
        return {
            "position": after.z,
            "diverging": after.diverging,
            "energy": after.energy,
            "lp": -after.potential_energy,
            "acceptance_rate": after.accept_prob,
            "step_size": before.adapt_state.step_size,
            "n_steps": after.num_steps,
            "tree_depth": jnp.frexp(after.num_steps.astype(float))[1],
        }

    def transition(carry: tuple[Any, ...]) -> tuple[Any, ...]:
        spent, before, count, records = carry
        after = kernel.sample(before, (), {})
        spent += after.num_steps if target.loss.smooth else 2 * len(after.z)  # each walker, and its proposal
        records = jax.tree.map(lambda block, new: block.at[count].set(new), records, record(before, after))
        return spent, after, count + 1, records

    blank = jax.tree.map(lambda leaf: jnp.zeros((_BLOCK, *leaf.shape), leaf.dtype), record(state, state))
    start = 0, state, 0, blank
    _, *end = jax.lax.while_loop(lambda carry: (carry[0] < affordable) & (carry[2] < most), transition, start)
    return tuple(end)
