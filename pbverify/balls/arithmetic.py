"""Arithmetic on values: an exact fraction, an Arb ball, or a float that is a true infinity or NaN."""

import math
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq, fmpz

from pbverify.balls import trace

Value: TypeAlias = Any

#: A float with no more digits than this is the decimal that it prints as.
DIGITS = 12
#: Any other was computed before we saw it, as Python computes 2/3, and may be off by this many ulps.
ULPS = 16
#: A longer fraction becomes a ball.
EXACT_BITS = 16_384
#: Roots up to this order are tried for an exact value.
EXACT_ROOTS = 12
#: A ball that holds every number. Unlike NaN, it may narrow at a higher precision.
UNKNOWN = arb("nan")
ZERO, ONE = fmpq(0), fmpq(1)

_CONSTANTS: dict[float, Callable[[], arb]] = {
    math.pi: arb.pi,
    math.tau: lambda: 2 * arb.pi(),
    math.e: arb.const_e,
    np.euler_gamma: arb.const_euler,
}


def meaning(x: float) -> Value:
    """The number that a float stands for."""
    if not math.isfinite(x):
        return x
    if x.is_integer() and abs(x) <= 2**53:
        return fmpq(int(x))
    written = f"{x:.{DIGITS}g}"
    if float(written) == x:
        return fmpq(*Decimal(written).as_integer_ratio())
    return _CONSTANTS[x]() if x in _CONSTANTS else arb(x, ULPS * math.ulp(x))


def double(x: Value) -> float:
    """The nearest double to the midpoint."""
    try:
        return int(x.p) / int(x.q) if type(x) is fmpq else float(x)
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def is_unknown(x: Value) -> bool:
    return type(x) is arb and not x.is_finite()


def is_integer(x: Value) -> bool:
    return type(x) is fmpq and x.q == 1


def is_zero(x: Value) -> bool:
    """Of a ball, only if it is exactly 0."""
    # In python-flint 0.9, `fmpq.is_zero` is always False and an `arb` is always true.
    return x.is_zero() if type(x) is arb else not x


def certain_order(x: Value, y: Value) -> float | None:
    """The sign of x − y; NaN if either is; None if the balls overlap."""
    if type(x) is float or type(y) is float:
        if is_unknown(x) or is_unknown(y):
            return None
        x, y = (z if type(z) is float else 0.0 for z in (x, y))
        return 0 if x == y else math.nan if math.isnan(x - y) else math.copysign(1, x - y)
    if type(x) is not type(y):
        x, y = arb(x), arb(y)
    return 1 if x > y else -1 if x < y else 0 if x is y or x == y else None


def order(x: Value, y: Value) -> float:
    """The sign of x − y, where balls that overlap are guessed to be equal."""
    sign = certain_order(x, y)
    if sign is None:
        gap = arb(x) - arb(y)
        width = float(gap.rad() / abs(arb(x)).mid().max(arb(1))) if gap.is_finite() else math.inf
        trace.now.guessed, trace.now.widest_guess = True, max(trace.now.widest_guess, width)
    return sign or 0


def _with_infinities(operation: Callable[[Any, Any], Any], x: Value, y: Value, *, signed: bool) -> Value:
    """IEEE's rules, which need no more of a finite number than its sign."""
    if is_unknown(x) or is_unknown(y):
        return UNKNOWN
    x, y = (np.float64(z if type(z) is float else order(z, ZERO) if signed else 0) for z in (x, y))
    with np.errstate(all="ignore"):
        return meaning(float(operation(x, y)))


def add(x: Value, y: Value) -> Value:
    if type(x) is float or type(y) is float:
        return _with_infinities(operator.add, x, y, signed=False)
    return x + y


def subtract(x: Value, y: Value) -> Value:
    if type(x) is float or type(y) is float:
        return _with_infinities(operator.sub, x, y, signed=False)
    return ZERO if x is y else x - y


def multiply(x: Value, y: Value) -> Value:
    if type(x) is float or type(y) is float:
        return _with_infinities(operator.mul, x, y, signed=True)
    product = x * y
    return ZERO if is_zero(product) else product


def divide(x: Value, y: Value) -> Value:
    if is_zero(y):
        trace.now.divided_by_zero = True
        if trace.now.refuses_poles:
            return math.nan
    elif type(x) is not float and type(y) is not float:
        quotient = x / y
        return ZERO if is_zero(quotient) else quotient
    elif type(x) is not float and not is_unknown(x):
        return ZERO if math.isinf(y) else y
    return _with_infinities(operator.truediv, x, y, signed=True)


def floor(x: Value) -> Value:
    """An integer, unless x is too large for the precision. A ball that holds an integer is guessed to be it."""
    if type(x) is not arb:
        return x if type(x) is float else fmpq(x.floor())
    if not x.is_finite() or x.rad() > 0.25 or abs(x) > arb(2) ** EXACT_BITS:
        return x + arb(-0.5, 0.5)
    whole = x.floor().unique_fmpz()
    trace.now.guessed |= whole is None
    return x.upper().floor().fmpq() if whole is None else fmpq(whole)


def absolute(x: Value) -> Value:
    return abs(x).nonnegative_part() if type(x) is arb else abs(x)


def maximum(x: Value, y: Value) -> Value:
    sign = certain_order(x, y)
    if sign is None:
        return UNKNOWN if is_unknown(x) or is_unknown(y) else arb(x).max(arb(y))
    return math.nan if math.isnan(sign) else x if sign >= 0 else y


def minimum(x: Value, y: Value) -> Value:
    sign = certain_order(x, y)
    return -maximum(-x, -y) if sign is None or math.isnan(sign) else x if sign <= 0 else y


def power(x: Value, y: Value) -> Value:
    if is_zero(y) or (type(x) is fmpq and x == 1):
        return ONE
    if is_unknown(x) or is_unknown(y):
        return UNKNOWN
    if type(x) is float or type(y) is float or is_zero(x):
        if is_zero(x) and order(y, ZERO) < 0:
            return divide(ONE, ZERO)
        # A base only matters here by how it compares with 1, and an exponent by its sign and parity.
        base = x if type(x) is float else order(x, ZERO) * 2.0 ** order(absolute(x), ONE)
        with np.errstate(all="ignore"):
            return meaning(float(np.float64(base) ** double(y)))
    if type(x) is fmpq and type(y) is fmpq and (exact := _exact_power(x, y)) is not None:
        return exact
    x = arb(x)
    if x > 0 or (x < 0 and is_integer(y)):
        return x.sqrt() if type(y) is fmpq and y == fmpq(1, 2) else x ** (y.p if is_integer(y) else arb(y))
    if x < 0 or not arb(y) > 0:
        return math.nan if x < 0 else UNKNOWN
    reach = x.abs_upper() ** arb(y)  # The ball holds 0.
    return reach.union(-reach) if is_integer(y) and y.p % 2 else reach.union(arb(0)).nonnegative_part()


def _exact_power(x: fmpq, y: fmpq) -> fmpq | None:
    if y.q > EXACT_ROOTS or x.height_bits() * abs(y.p) > EXACT_BITS * y.q or (x < 0 and y.q > 1):
        return None
    root = x if y.q == 1 else fmpq(fmpz(x.p).root(int(y.q)), fmpz(x.q).root(int(y.q)))
    return root ** int(y.p) if y.q == 1 or root ** int(y.q) == x else None
