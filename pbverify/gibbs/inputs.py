"""From the arguments of `gibbs_posterior` to a `Target`."""

import math
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

import jax
import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.gibbs.evaluation import for_each, in_double
from pbverify.gibbs.losses import Loss, ModelLoss, find_loss
from pbverify.gibbs.priors import UnconstrainedPrior, sampler_prior
from pbverify.gibbs.target import UNTRACEABLE, Target
from pbverify.numerics.arrays import Floats, finite_array
from pbverify.theory.draws import draw
from pbverify.theory.risks import signed_rows

#: A loss is tried at this many draws from the prior, to see whether it is defined and has a gradient.
_TRIALS = 16


def checked_target(
    prior: Any,
    X: ArrayLike,
    y: ArrayLike | None,
    inverse_temperature: Any,
    loss: str | Loss | Callable[..., Any],
    weights: ArrayLike | None,
    smooth: bool | None,
) -> Target:
    """Return the target, or raise an `InputError` that names the argument at fault."""
    prior = sampler_prior(prior)
    if not (isinstance(inverse_temperature, Real) and 0 <= float(inverse_temperature) < math.inf):
        raise InputError(f"inverse_temperature must be a finite number ≥ 0, not {inverse_temperature!r}.")
    if callable(loss):
        rows = _data(X, "X")
        labels = None if y is None else _data(y, "y")
        if labels is not None and len(labels) != len(rows):
            raise InputError(
                f"y must have one entry for each of the {len(rows)} rows of X, not {len(labels)}."
            )
        shares = _shares(weights, len(rows))
        target = Target(prior, rows, shares, float(inverse_temperature), ModelLoss(loss, smooth=True), labels)
        positions = _try_loss(target, loss, weighted=weights is not None)
        smooth = _has_gradient(target, positions) if smooth is None else smooth
    elif y is None:
        raise InputError("A loss of the margin needs labels y. Without them, pass a function loss(w, X, y).")
    else:
        rows = signed_rows(X, y)
        target = Target(prior, rows, _shares(weights, len(rows)), float(inverse_temperature), find_loss(loss))
        n = rows.shape[1]
        if target.shape != (n,):
            size = f"dimension {target.shape[0]}" if len(target.shape) == 1 else f"shape {target.shape}"
            raise InputError(
                f"The prior has {size}, but X has {n} columns: its draws must have shape ({n},)."
            )
    return target if smooth is None else replace(target, loss=replace(target.loss, smooth=bool(smooth)))


def _data(value: ArrayLike, name: str) -> np.ndarray:
    """Integers stay integers, so that a loss can index with them."""
    array, given = finite_array(value, name), np.asarray(value)
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} must have at least one row, not shape {array.shape}.")
    return given.astype(np.int64) if given.dtype.kind in "iu" else array


def _shares(weights: ArrayLike | None, m: int) -> Floats:
    shares = np.ones(m) if weights is None else finite_array(weights, "weights")
    if shares.shape != (m,) or shares.min() < 0 or not shares.any():
        raise InputError(f"weights must be {m} numbers ≥ 0, one for each row of X, and not all 0.")
    return shares / shares.sum()


def _try_loss(target: Target, loss: Callable[..., Any], *, weighted: bool) -> Floats:
    """Check the shape and the values of a user's loss, and return the positions at which it was tried."""
    m = len(target.rows)
    try:
        with jax.enable_x64(True):
            given = in_double((np.zeros(target.shape), target.rows, target.labels))
            shape = jax.eval_shape(lambda *given: jax.numpy.asarray(loss(*given)), *given).shape
    except jax.errors.JAXTypeError as error:
        raise InputError(UNTRACEABLE) from error
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"loss(w, X, y) fails for the prior's w, of shape {target.shape}: {error}"
        ) from error
    if shape != (m,) and (weighted or shape != ()):
        mean = "" if weighted else ", or their mean"
        raise InputError(
            f"loss(w, X, y) must return the loss of each of the {m} rows{mean}, not shape {shape}."
        )
    rng = np.random.default_rng(0)
    if isinstance(target.prior, UnconstrainedPrior):
        positions = target.prior.pilot_draws(rng, _TRIALS)[:_TRIALS]
    else:
        positions = draw(rng, target.prior, _TRIALS)
    if not np.isfinite(target.risk(target.values(positions))).any():
        raise InputError(f"loss(w, X, y) is NaN or infinite at each of {_TRIALS} draws from the prior.")
    return positions


def _has_gradient(target: Target, positions: Floats) -> bool:
    try:
        slopes = for_each(_slope, target, positions, 1)
    except (ValueError, NotImplementedError):  # JAX cannot differentiate a while loop or a callback.
        return False
    return bool((np.isfinite(slopes).all(axis=1) & slopes.any(axis=1)).any())


def _slope(target: Target, position: jax.Array) -> jax.Array:
    return jax.grad(lambda position: target.risk(target.values(position)))(position)
