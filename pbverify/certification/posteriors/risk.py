"""A posterior's empirical risk, by Monte Carlo. Call this under `jax.enable_x64`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pbverify.certification.losses import BoundedLoss
from pbverify.certification.posteriors.laws import Laws, chunks

#: The rows on which each draw is tried. The limit counts draws and not rows, so more would only take longer.
_BATCH_ROWS = 32


def sampled_risk(
    rng: np.random.Generator, laws: Laws, loss: BoundedLoss, X: np.ndarray, y: np.ndarray, draws: int
) -> float:
    """The mean of `draws` independent values in [0, 1], each with the empirical Gibbs risk as its expectation."""
    batch = min(_BATCH_ROWS, len(y))
    total = 0.0
    losses = None
    for key, size in chunks(rng, draws, laws.size + batch * np.size(X[0])):
        rows = _batches(rng, len(y), size, batch)
        arguments = laws.draw(key, (size,)), X[rows], y[rows]
        losses = losses or _over_draws(loss.function, arguments)
        total += loss.on_unit_scale(losses(*arguments), rows.shape).mean(axis=1).sum()
    return total / draws


def _batches(rng: np.random.Generator, rows: int, draws: int, batch: int) -> np.ndarray:
    """The positions of each draw's rows: random ones, or all if there are no more."""
    if batch < rows:
        return rng.integers(rows, size=(draws, batch))
    return np.tile(np.arange(rows), (draws, 1))


def _over_draws(loss: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """The loss over a first axis of draws: compiled if JAX can trace it, and otherwise a draw at a time."""
    compiled = jax.jit(jax.vmap(lambda *one: jnp.asarray(loss(*one))))
    try:
        compiled.trace(*arguments)
    except Exception:  # NumPy code fails on tracers in many ways. A true fault is raised again without them.
        return partial(_one_at_a_time, loss)
    return compiled


def _one_at_a_time(loss: Callable[..., Any], weights: Any, X: np.ndarray, y: np.ndarray) -> list[Any]:
    leaves, structure = jax.tree.flatten(jax.device_get(weights))
    return [
        loss(jax.tree.unflatten(structure, parts), rows, labels)
        for rows, labels, *parts in zip(X, y, *leaves, strict=True)
    ]
