"""Running code that only JAX can run, such as a user's loss, on NumPy arrays in double precision."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from pbverify.numerics.arrays import namespace


def in_double(tree: Any) -> Any:
    """Copy every array, and widen all but arrays of integers, which may be indices.

    The copies matter: JAX keeps the precision at which it first saw a NumPy array.
    """

    def copy(leaf: Any) -> np.ndarray:
        array = np.array(leaf)
        return array if array.dtype.kind in "iub" and type(leaf) is not int else array.astype(float)

    return jax.tree.map(copy, tree)


def for_each(method: Callable[[Any, Any], Any], owner: Any, values: Any, axes: int) -> Any:
    """Return ``method(owner, value)`` for each value on the last `axes` axes."""
    cut = np.ndim(values) - axes
    leading, shape = np.shape(values)[:cut], np.shape(values)[cut:]
    if namespace(owner, values) is np:
        with jax.enable_x64(True):
            flat = np.array(values, dtype=float).reshape(-1, *shape)
            results = np.array(_in_turn(method, in_double(owner), flat))
    else:
        results = jax.vmap(partial(method, owner))(values.reshape(-1, *shape))
    return results.reshape(leading + results.shape[1:])[()]


@partial(jax.jit, static_argnums=0)
def _in_turn(method: Callable[[Any, Any], Any], owner: Any, values: Any) -> Any:
    """One value at a time, so that memory does not grow with draws × rows."""
    return jax.lax.map(partial(method, owner), values)
