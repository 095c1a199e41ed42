"""Calling a claim on many points at once, where that is sure to give what one point at a time would.

A `Lanes` stands in for a scalar argument. It allows only operations that act on each entry alone, so a
function that runs on it cannot have mixed two points. Anything else, such as a branch or a sum, raises.
"""

import builtins
import functools
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

import pbverify

#: Beside ufuncs, these act on each entry alone. So do pbverify's functions of these names.
ENTRYWISE = {np.clip, np.round, np.around, np.isclose, np.nan_to_num, np.sinc, np.where}
OWN_ENTRYWISE = ("binary_kl", "kl_inverse_upper", "kl_inverse_lower")
SAME_IN_NUMPY = (
    "exp expm1 log1p log2 log10 sqrt sin cos tan sinh cosh tanh asin acos atan floor ceil fabs hypot pow"
)
SPECIAL_ENTRYWISE = (special.comb, special.factorial, special.polygamma, special.zeta)


class Lanes(NDArrayOperatorsMixin):
    def __init__(self, values: np.ndarray) -> None:
        self._values = values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None) -> "Lanes":
        if method != "__call__" or ufunc.signature or ufunc.nout != 1:
            return NotImplemented
        # Python adds two comparisons, where NumPy would take their union.
        counts = ufunc in (np.add, np.subtract, np.negative)
        return _entrywise(functools.partial(ufunc, dtype=float) if counts else ufunc)(*inputs)

    def __array_function__(
        self, function: Callable[..., Any], kinds: Any, arguments: Any, options: Any
    ) -> "Lanes":
        if function not in ENTRYWISE or (function is np.where and len(arguments) != 3):
            return NotImplemented
        return _entrywise(function)(*arguments, **options)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("Many points cannot stand for one array.")

    def __bool__(self) -> bool:
        raise TypeError("Many points cannot take one branch.")


def _entrywise(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*arguments: Any, **options: Any) -> Any:
        if not any(isinstance(each, Lanes) for each in arguments):
            return function(*arguments, **options)
        return Lanes(
            function(*map(values_of, arguments), **{name: values_of(x) for name, x in options.items()})
        )

    return apply


def values_of(x: Any) -> Any:
    """The entries of `Lanes`, or a scalar."""
    if isinstance(x, Lanes):
        return x._values
    if np.ndim(x):
        raise TypeError("An array would be taken for one entry of each point.")
    return x


def _either(scalar: Callable[..., Any], entrywise: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*given: Any, **options: Any) -> Any:
        has_lanes = any(isinstance(each, Lanes) for each in given)
        return (entrywise if has_lanes else scalar)(*given, **options)

    return apply


@functools.cache
def _replacements() -> dict[int, Callable[..., Any]]:
    """By the id of a function that takes only scalars, or that makes an array of its arguments."""
    pairs = {getattr(math, name): getattr(np, name) for name in SAME_IN_NUMPY.split()}
    pairs |= {
        math.erf: special.erf,
        math.erfc: special.erfc,
        math.gamma: special.gamma,
        math.lgamma: special.gammaln,
    }
    pairs |= {
        math.log: lambda x, base=math.e: np.log(x) / math.log(base),
        float: np.positive,
        np.float64: np.positive,
    }
    pairs |= {max: lambda *x: functools.reduce(np.maximum, x) if x[1:] else None}
    pairs |= {min: lambda *x: functools.reduce(np.minimum, x) if x[1:] else None}
    wrapped = (*SPECIAL_ENTRYWISE, *(getattr(pbverify, name) for name in OWN_ENTRYWISE))
    pairs |= {function: _entrywise(function) for function in wrapped}
    return {id(scalar): _either(scalar, entrywise) for scalar, entrywise in pairs.items()}


class _Module:
    def __init__(self, module: types.ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return _for_lanes(getattr(self._module, name), {})


class _Globals(dict[str, Any]):
    def __init__(self, original: dict[str, Any]) -> None:
        super().__init__(__builtins__=builtins)
        self._original = original

    def __missing__(self, name: str) -> Any:
        found = (self._original if name in self._original else vars(builtins))[name]
        return self.setdefault(name, _for_lanes(found, self._original))


def _for_lanes(x: Any, home: dict[str, Any]) -> Any:
    if isinstance(x, types.ModuleType):
        return _Module(x)
    if isinstance(x, types.FunctionType) and x.__globals__ is home:
        return on_lanes(x)
    return _replacements().get(id(x), x)


def on_lanes(function: Any) -> Callable[..., Any]:
    """The function, and the helpers beside it, with NumPy's functions in place of those of `math`."""
    rebound = types.FunctionType(
        function.__code__, _Globals(function.__globals__), None, function.__defaults__, function.__closure__
    )
    rebound.__kwdefaults__ = function.__kwdefaults__
    return rebound
