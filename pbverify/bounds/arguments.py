"""What the arguments of a bound may be. A value that rounding has pushed just outside is moved back in.

A concrete value that is further out raises an `InputError`. A traced one cannot, and becomes NaN.
"""

import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from pbverify.errors import InputError
from pbverify.numerics.arrays import Array, namespace, precision
from pbverify.numerics.definitions import defined_as

#: How far a long sum may stray from its range: 1e-12 in double precision.
_ULPS = 4500
_DOUBLE, _SINGLE = (_ULPS * float(np.finfo(kind).eps) for kind in (np.float64, np.float32))
#: How far two statistics of one sample, perhaps summed in single precision, may contradict each other.
_RELATIVE_CONFLICT, _ABSOLUTE_CONFLICT = 1e-4, 2e-6
#: This many nats make every bound 1 at any m up to `_MOST_ROWS`, and unlike infinity they can multiply 0.
_MOST_NATS, _MOST_ROWS = 1e30, 1e20


class _Range(NamedTuple):
    low: float
    high: float
    wording: str
    #: An open range excludes its ends, and forgives no rounding.
    is_open: bool = False
    is_whole: bool = False
    #: Values of a larger size are cut to this one.
    cap: float = math.inf

    @property
    def ends(self) -> tuple[float, float]:
        return max(self.low, -self.cap), min(self.high, self.cap)


_PROBABILITY = _Range(0, 1, "lie in [0, 1]")
_FRACTION = _Range(0, 1, "lie strictly between 0 and 1", is_open=True)
_POSITIVE = _Range(0, math.inf, "be positive and finite", is_open=True)
_SIZE = _Range(1, _MOST_ROWS, "be a whole number from 1 to 1e20", is_whole=True)
_COUNT = _Range(0, _MOST_ROWS, "be a whole number, zero or more", is_whole=True)
_RANGES = {
    **dict.fromkeys(["q", "p", "risk", "tandem_risk", "losses", "second_moment", "excess"], _PROBABILITY),
    **dict.fromkeys(["delta", "split"], _FRACTION),
    **dict.fromkeys(["c", "radius", "ridge"], _POSITIVE),
    **dict.fromkeys(["m", "draws"], _SIZE),
    **dict.fromkeys(["errors", "counts"], _COUNT),
    **dict.fromkeys(["variance", "disagreement"], _Range(0, 1 / 2, "lie in [0, 1/2]")),
    **dict.fromkeys(["scales", "gammas"], _Range(0, _MOST_NATS, "be finite, and zero or more")),
    "budget": _Range(0, math.inf, "be zero or more"),
    "kl": _Range(0, math.inf, "be zero or more", cap=_MOST_NATS),
    "log_ratio": _Range(-math.inf, math.inf, "be a number", cap=_MOST_NATS),
    "log_delta": _Range(-math.inf, 0, "be negative and finite", is_open=True),
    "lam": _Range(0, 2, "lie strictly between 0 and 2", is_open=True),
    "true_variance": _Range(0, 1 / 4, "lie in [0, 1/4]"),
}


def checked(**arguments: Any) -> list[Array]:
    """Return the arguments as floats, each within the range that its name calls for. They must broadcast."""
    arrays = []
    for name, value in arguments.items():
        xp = namespace(value)
        arrays.append(_concrete(name, value) if xp is np else _traced(xp, name, value))
    require_broadcast({name: array.shape for name, array in zip(arguments, arrays, strict=True)})
    return arrays


def require_broadcast(shapes: dict[str, tuple[int, ...]]) -> None:
    """Refuse shapes that do not broadcast together."""
    if len({*shapes.values()} - {()}) > 1:
        try:
            np.broadcast_shapes(*shapes.values())
        except ValueError:
            listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
            raise InputError(f"These shapes do not broadcast together: {listed}.") from None


def require_concrete(function: str, *values: Any) -> None:
    """Refuse values that JAX is tracing."""
    if namespace(values) is not np:
        raise InputError(f"{function} needs concrete numbers, and cannot take those that JAX is tracing.")


def between(value: Array, low: Array, high: Array, rule: str) -> Array:
    """Return a value that other arguments confine to [low, high], as the sentence `rule` says."""
    xp = namespace(value, low, high)
    slack = _RELATIVE_CONFLICT * value + _ABSOLUTE_CONFLICT
    valid = (value >= low - slack) & (value <= high + slack)
    if xp is not np:
        value = value * xp.where(valid, 1.0, xp.nan)
    elif not valid.all():
        raise InputError(f"{rule}, not {np.broadcast_to(value, valid.shape)[~valid][0]:g}.")
    return clipped(xp, value, low, high)


def clipped(xp: ModuleType, value: Array, low: Array, high: Array) -> Array:
    """``clip``, but with the whole gradient at either end, where JAX's own gives half."""
    if xp is np:
        return np.minimum(np.maximum(value, low), high)
    return xp.where(value < low, low, xp.where(value > high, high, value))


def frequencies(counts: Any, shape: tuple[int, ...]) -> tuple[Array, int]:
    """Return the share of each row on the last axis of `shape`, and m. Without `counts`, a row counts once."""
    (counts,) = checked(counts=np.ones(shape[-1]) if counts is None else counts)
    if counts.shape[-1:] != shape[-1:]:
        raise InputError(
            f"counts must have one entry for each of {shape[-1]} rows, not shape {counts.shape}."
        )
    require_broadcast({"rows": shape, "counts": counts.shape})
    totals = np.unique(counts.sum(axis=-1))
    if len(totals) != 1 or totals[0] == 0:
        raise InputError(f"Each sample must have the same number of rows, and at least one, not {totals}.")
    return counts / totals[0], int(totals[0])


def _within_range(name: str, value: Any) -> Array:
    allowed, array = _RANGES[name], np.asarray(value, dtype=float)[()]
    if np.any((array < allowed.low - _DOUBLE) | (array > allowed.high + _DOUBLE)):
        raise InputError(f"{name} must {allowed.wording}.")
    return clipped(np, array, allowed.low, allowed.high)


@defined_as(_within_range)
def _concrete(name: str, value: Any) -> Array:
    allowed = _RANGES[name]
    floor, ceiling = allowed.ends
    # A search passes millions of single numbers, most of them well inside their range.
    if isinstance(value, float) and floor < value < ceiling and not allowed.is_whole:
        return np.float64(value)
    try:
        given = np.asarray(value)
        array: Any = given.astype(float, copy=False)[()] + 0.0  # -0.0 would flip the sign of an infinity
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a number or an array of numbers, not {value!r}.") from None
    if array.size == 0:
        return array
    slack = _SINGLE if given.dtype.kind == "f" and given.itemsize < 8 else _DOUBLE
    low, high = (array.min(), array.max()) if array.ndim else (array, array)
    for end in low, high:
        if not _admits(allowed, end, slack):
            raise InputError(f"{name} must {allowed.wording}, not {end}.")
    if allowed.is_whole and given.dtype.kind not in "iub":
        whole = np.rint(array)
        fractional = abs(array - whole) > _DOUBLE * (1 + whole)
        if fractional.any():
            raise InputError(f"{name} must {allowed.wording}, not {array[fractional][0]}.")
        return whole
    return array if floor <= low and high <= ceiling else clipped(np, array, floor, ceiling)


def _traced(xp: ModuleType, name: str, value: Any) -> Array:
    allowed, array = _RANGES[name], xp.asarray(value, dtype=float)
    coarsest = xp.finfo(xp.result_type(xp.asarray(value), xp.float32)).eps
    valid = _admits(allowed, array, _ULPS * float(max(coarsest, precision(xp).eps)))
    if allowed.is_whole:
        valid &= array == xp.rint(array)
    return clipped(xp, array * xp.where(valid, 1.0, xp.nan), *allowed.ends)


def _admits(allowed: _Range, value: Array, slack: float) -> Array:
    if allowed.is_open:
        return (value > allowed.low) & (value < allowed.high)
    return (value >= allowed.low - slack) & (value <= allowed.high + slack)
