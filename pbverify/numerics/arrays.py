"""Taking arrays in: checking them, and choosing between NumPy and JAX.

A formula that must run both on concrete float64 values and under a JAX trace is written once, against
a module ``xp`` that is either ``numpy`` or ``jax.numpy``.
"""

import importlib
import sys
from collections.abc import Callable
from functools import reduce
from types import ModuleType
from typing import Any

import numpy as np
import scipy.special
from numpy.typing import ArrayLike, NDArray

from pbverify.errors import InputError
from pbverify.numerics.definitions import defined_as

Floats = NDArray[np.float64]
#: A NumPy or JAX array, or a scalar that broadcasts with one.
Array = Any

_PLAIN = frozenset({float, int, type(None), np.float64, np.ndarray})


@defined_as(lambda *values: np)
def namespace(*values: Any) -> ModuleType:
    """Return ``jax.numpy`` if any value is being traced, and ``numpy`` otherwise. It never imports JAX."""
    jax: Any = sys.modules.get("jax")
    if jax is None or _PLAIN.issuperset(map(type, values)):
        return np
    return jax.numpy if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values)) else np


def special(xp: ModuleType) -> ModuleType:
    """Return the special functions that go with `xp`."""
    return scipy.special if xp is np else importlib.import_module("jax.scipy.special")


def precision(xp: ModuleType) -> Any:
    """Return the ``finfo`` of the floats in which `xp` computes at present."""
    return xp.finfo(float if xp is np else xp.result_type(float))


def compiled(xp: ModuleType, function: Callable[..., Any]) -> Callable[..., Any]:
    """Return the function, under `jit` for JAX, so that an eager `grad` does not compile its loops anew."""
    return function if xp is np else sys.modules["jax"].jit(function)


def count_down(xp: ModuleType, count: int, step: Callable[[Any, Any], Any], state: Any) -> Any:
    """Apply ``step(k, state)`` for k from `count` to 1. JAX compiles one step, and not each of them."""
    if xp is np:
        return reduce(lambda state, k: step(k, state), range(count, 0, -1), state)
    steps = xp.arange(count, 0, -1, dtype=float)
    return sys.modules["jax"].lax.scan(lambda state, k: (step(k, state), None), state, steps)[0]


def fresh(xp: ModuleType, value: Any) -> Any:
    """Return an `xp` array. JAX gets a copy: it keeps the precision at which it first traced an array."""
    return xp.asarray(value.copy() if xp is not np and isinstance(value, np.ndarray) else value)


def real_array(value: Any, name: str) -> Array:
    """Return a `finite_array`, unless JAX is tracing the value, whose entries then cannot be checked."""
    xp = namespace(value)
    return finite_array(value, name) if xp is np else xp.asarray(value, dtype=float)


def finite_array(value: ArrayLike, name: str) -> Floats:
    """Return the value in float64, or raise an `InputError` that locates its first bad entry."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name}{index or ''} is {array[*index]}; NaN and infinity are not allowed.")
    return array
