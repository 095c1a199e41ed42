"""NumPy's ufuncs and the functions of `math`, on scalars."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, fmpq

from pbverify.balls import arithmetic, trace
from pbverify.balls.arithmetic import UNKNOWN, double
from pbverify.balls.forms.table import entrywise, named, replaces
from pbverify.balls.numbers import INFINITY, NAN, Ball, Truth, Whole, ball, number, truth, value_of

#: Poles, such as those of ln x and Γ(x), lie at integers no larger than this.
POLES = 10**6


def from_arb(
    function: Callable[..., arb], in_doubles: Callable[..., Any], cost: float = 1
) -> Callable[..., Ball]:
    """The form of a function that Arb has. Arb is silent on infinities, poles and domains, so doubles tell."""

    def form(*arguments: Any) -> Ball:
        values = [value_of(each) for each in arguments]
        if all(type(value) is not float for value in values):
            trace.now.charge(cost * (1 + (trace.now.precision / 512) ** 2))
            result = function(*map(arb, values))
            if result.is_finite():
                return Ball(result.fmpq() if result.is_integer() and abs(result) < POLES else result)
        with np.errstate(all="ignore"):
            rounded = float(in_doubles(*map(double, values)))
        if any(type(value) is float for value in values):
            return Ball(arithmetic.meaning(rounded))
        at_pole = math.isinf(rounded) and any(arithmetic.is_integer(x) and abs(x) <= POLES for x in values)
        outside = math.isnan(rounded) and all(type(x) is fmpq or x.rel_accuracy_bits() > 0 for x in values)
        return Ball(rounded if at_pole or outside else UNKNOWN)

    return form


def _near_one(function: Callable[[arb], arb]) -> Callable[[arb], arb]:
    """A monotone function on [−1, 1], for balls that reach past an end."""

    def clipped(x: arb) -> arb:
        if abs(x) < 1 or abs(x) > 1 or not x.is_finite():
            return function(x)
        return function(x.lower().max(arb(-1))).union(function(x.upper().min(arb(1))))

    return clipped


def _arb_form(name: str, function: Callable[..., arb], math_name: str | None = None) -> Callable[..., Ball]:
    ufunc = getattr(np, name)
    return entrywise(ufunc, *named(math, math_name or name))(from_arb(function, ufunc))


exp = _arb_form("exp", arb.exp)
expm1 = _arb_form("expm1", arb.expm1)
log = entrywise(np.log)(from_arb(arb.log, np.log))
log1p = _arb_form("log1p", arb.log1p)
arctan2 = _arb_form("arctan2", arb.atan2, "atan2")
_arb_form("sin", arb.sin)
_arb_form("cos", arb.cos)
_arb_form("tan", arb.tan)
_arb_form("sinh", arb.sinh)
_arb_form("cosh", arb.cosh)
_arb_form("tanh", arb.tanh)
_arb_form("arctan", arb.atan, "atan")
_arb_form("arcsin", _near_one(arb.asin), "asin")
_arb_form("arccos", _near_one(arb.acos), "acos")
_arb_form("arcsinh", arb.asinh, "asinh")
_arb_form("arccosh", arb.acosh, "acosh")
_arb_form("arctanh", arb.atanh, "atanh")
entrywise(np.sinc)(from_arb(arb.sinc_pi, np.sinc))


def pi() -> Ball:
    return Ball(arb.pi())


@entrywise(np.sqrt, math.sqrt)
def sqrt(x: Any) -> Ball:
    return Ball(arithmetic.power(value_of(x), fmpq(1, 2)))


@replaces(math.log)
def logarithm(x: Any, base: Any = None) -> Ball:
    """Exact at the powers of the base, where a floor or a ceiling is often taken."""
    if base is None:
        return log(x)
    estimate = log(x) / log(base)
    if trace.now.precision == trace.ROUGH:  # It stands for doubles, in which log(1000, 10) < 3.
        return estimate
    if type(estimate.value) is arb and type(value_of(x)) is fmpq and math.isfinite(double(estimate.value)):
        whole = ball(round(double(estimate.value)))
        if arithmetic.certain_order((ball(base) ** whole).value, value_of(x)) == 0:
            return whole
    return estimate


def _extreme(choose: Callable[[Any, Any], Any], among_integers: Any) -> Callable[[Any, Any], Any]:
    def form(x: Any, y: Any) -> Any:
        if isinstance(x, int) and isinstance(y, int):
            return among_integers(x, y)
        return Ball(choose(value_of(x), value_of(y)))

    return form


maximum = entrywise(np.maximum)(_extreme(arithmetic.maximum, max))
minimum = entrywise(np.minimum)(_extreme(arithmetic.minimum, min))


@entrywise(np.isnan, math.isnan)
def isnan(x: Any) -> Truth:
    value = value_of(x)
    trace.now.guessed |= arithmetic.is_unknown(value)
    return truth(type(value) is float and math.isnan(value))


@entrywise(np.isfinite, math.isfinite)
def isfinite(x: Any) -> Truth:
    return truth(not isnan(x) and type(value_of(x)) is not float)


@entrywise(np.floor)
def floor(x: Any) -> Any:
    return x if isinstance(x, int) else Ball(arithmetic.floor(x.value))


@entrywise(np.sign)
def sign(x: Any) -> Any:
    return (number if isinstance(x, int) else ball)(arithmetic.order(value_of(x), arithmetic.ZERO))


@entrywise(np.logaddexp)
def logaddexp(x: Any, y: Any) -> Ball:
    if not (isfinite(x) and isfinite(y)):
        return ball(maximum(x, y))
    # An exact shift, and each argument used once, so that a long sum's radius does not compound.
    low, high = sorted((x, y), key=lambda z: arb(value_of(z)).mid())
    shift = Ball(arb(value_of(high)).mid())
    return shift + log1p(expm1(high - shift) + exp(low - shift))


@entrywise(np.copysign, math.copysign)
def copysign(x: Any, y: Any) -> Ball:
    return ball(-abs(x) if y < 0 else abs(x))


def _trunc(x: Any) -> Any:
    return copysign(floor(abs(x)), x)


@replaces(math.isclose)
def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0) -> Truth:
    return truth(abs(a - b) <= maximum(rel_tol * maximum(abs(a), abs(b)), abs_tol))


_SIMPLE: dict[tuple[Any, ...], Any] = {
    (np.add,): operator.add,
    (np.subtract,): operator.sub,
    (np.multiply,): operator.mul,
    (np.divide,): operator.truediv,
    (np.floor_divide,): operator.floordiv,
    (np.remainder,): operator.mod,
    (np.power,): operator.pow,
    (np.negative,): operator.neg,
    (np.positive, np.conjugate): lambda x: x,
    (np.absolute,): abs,
    (np.less,): operator.lt,
    (np.less_equal,): operator.le,
    (np.greater,): operator.gt,
    (np.greater_equal,): operator.ge,
    (np.equal,): operator.eq,
    (np.not_equal,): operator.ne,
    (np.left_shift,): operator.lshift,
    (np.right_shift,): operator.rshift,
    (np.bitwise_and,): operator.and_,
    (np.logical_and,): lambda x, y: truth(x and y),
    (np.bitwise_or,): operator.or_,
    (np.logical_or,): lambda x, y: truth(x or y),
    (np.bitwise_xor,): operator.xor,
    (np.logical_not,): lambda x: truth(not x),
    (np.gcd,): lambda x, y: Whole(math.gcd(x, y)),
    (np.lcm,): lambda x, y: Whole(math.lcm(x, y)),
    (np.fabs, math.fabs): lambda x: abs(ball(x)),
    (np.float_power, math.pow): lambda x, y: ball(x) ** y,
    (np.square,): lambda x: x**2,
    (np.reciprocal,): lambda x: 1 / x,
    (np.cbrt, math.cbrt): lambda x: copysign(abs(x) ** (Whole(1) / 3), x),
    (np.exp2, math.exp2): lambda x: ball(2) ** x,
    (np.ldexp, math.ldexp): lambda x, y: x * ball(2) ** y,
    (np.log2, math.log2): lambda x: logarithm(x, 2),
    (np.log10, math.log10): lambda x: logarithm(x, 10),
    (np.logaddexp2,): lambda x, y: logaddexp(x * log(2), y * log(2)) / log(2),
    (np.hypot,): lambda x, y: sqrt(x**2 + y**2),
    (np.deg2rad, np.radians, math.radians): lambda x: x * pi() / 180,
    (np.rad2deg, np.degrees, math.degrees): lambda x: x * 180 / pi(),
    (np.ceil,): lambda x: -floor(-x),
    (np.trunc, np.fix): _trunc,
    (np.rint,): lambda x: ball(round(x)) if isfinite(x) else x,
    (np.fmod, math.fmod): lambda x, y: x - y * _trunc(x / y),
    (np.fmax,): lambda x, y: y if isnan(x) else x if isnan(y) else maximum(x, y),
    (np.fmin,): lambda x, y: y if isnan(x) else x if isnan(y) else minimum(x, y),
    (np._core.umath.clip,): lambda x, low, high: minimum(maximum(x, low), high),  # type: ignore[attr-defined]
    (np.heaviside,): lambda x, at_zero: ball(x > 0 if x else at_zero),
    (np.isinf, math.isinf): lambda x: truth(not (isnan(x) or isfinite(x))),
    (np.isposinf,): lambda x: x == INFINITY,
    (np.isneginf,): lambda x: x == -INFINITY,
    (np.signbit,): lambda x: x < 0,
    # The step to the next double guards against rounding, of which there is none here.
    (np.nextafter, math.nextafter): lambda x, towards: ball(x) if isfinite(x) else NAN,
    (math.floor,): lambda x: number(math.floor(x)),
    (math.ceil,): lambda x: number(math.ceil(x)),
    (math.trunc,): lambda x: number(math.trunc(x)),
    # These four work on whole axes, and NumPy has loops over objects for them.
    tuple(named(np, "matmul vecdot matvec vecmat")): NotImplemented,
}
for _originals, _form in _SIMPLE.items():
    entrywise(*_originals)(_form)

replaces(math.fsum)(lambda terms: sum(terms, ball(0)))
replaces(math.prod)(lambda factors, start=1: math.prod(factors, start=number(start)))
replaces(math.hypot)(lambda *sides: sqrt(sum(number(side) ** 2 for side in sides)))
replaces(math.dist)(lambda p, q: sqrt(sum((x - y) ** 2 for x, y in zip(p, q, strict=True))))
