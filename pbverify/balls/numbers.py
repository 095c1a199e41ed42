"""The scalars that a lifted function computes with. They behave as Python's and NumPy's do, without rounding."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb, fmpq

from pbverify.balls import arithmetic, trace
from pbverify.balls.arithmetic import Value

#: A larger power of an integer becomes a ball.
WHOLE_BITS = 2**20
#: An operation on a fraction costs one more for each so many bits.
BITS_PER_OPERATION = 256
_LARGEST, _SMALLEST = arb(1e308), arb(1e-307)
#: Tuples, since a union would be built anew at each `isinstance`.
_BOOLEANS = (bool, np.bool_)
_INTEGERS = (int, np.integer)
_EXACT = (*_INTEGERS, np.bool_)
_FLOATS = (float, np.floating)

_operator: Any = None


class Scalar:
    """What NumPy's scalars can do besides arithmetic, they do as arrays with no axes."""

    __slots__ = ()
    __iter__ = None
    #: Set by `arrays`, which is built on these scalars.
    to_array: Callable[[Any], Any]

    if TYPE_CHECKING:  # The end of this module defines them.
        __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _operator
        __floordiv__ = __mod__ = __pow__ = __rpow__ = __lt__ = __le__ = __gt__ = __ge__ = _operator

    def __array_ufunc__(self, *args: Any, **options: Any) -> Any:
        return Scalar.to_array(self).__array_ufunc__(*args, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(Scalar.to_array(self), name)

    def __getitem__(self, index: Any) -> Any:
        return Scalar.to_array(self)[index]

    def conjugate(self) -> Any:
        return self


def _roughly(value: Value) -> Value:
    """As a rough run holds it: only small integers stay exact, and the range of a double is watched."""
    if type(value) is float or arithmetic.is_zero(value):
        return value
    if type(value) is fmpq and value.q != 1:
        value = arb(value)
    trace.now.out_of_range |= not _SMALLEST < abs(arb(value)) < _LARGEST
    return +arb(value) if type(value) is fmpq and value.height_bits() > 53 else value


class Ball(Scalar):
    """A real number, in place of a float."""

    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        # Every operation ends here, so this does the work of `Trace.charge` without the call.
        now = trace.now
        bits = value.height_bits() if type(value) is fmpq else 0
        now.operations += 1 + bits // BITS_PER_OPERATION
        if now.operations > now.limit:
            now.stop()
        if bits > arithmetic.EXACT_BITS:
            value = arb(value)
        self.value = _roughly(value) if now.precision == trace.ROUGH else value

    def __float__(self) -> float:
        trace.now.opaque.append("a conversion to double precision")
        return arithmetic.double(self.value)

    def __bool__(self) -> bool:
        return arithmetic.order(self.value, arithmetic.ZERO) != 0

    def __hash__(self) -> int:
        return hash(arithmetic.double(self.value))

    def __format__(self, style: str) -> str:
        trace.now.formatted = True
        return format(arithmetic.double(self.value), style)

    def __repr__(self) -> str:
        return format(self)

    def __pos__(self) -> "Ball":
        return self

    def __neg__(self) -> "Ball":
        return Ball(-self.value)

    def __abs__(self) -> "Ball":
        return Ball(arithmetic.absolute(self.value))

    def __floor__(self) -> "Whole":
        value = arithmetic.floor(self.value)
        if type(value) is arb:
            raise FloatingPointError("The precision is too low for this integer.")
        return Whole(int(value) if type(value) is float else int(value.p))

    def __ceil__(self) -> "Whole":
        return -math.floor(-self)

    def __trunc__(self) -> "Whole":
        return math.floor(self) if arithmetic.double(self.value) >= 0 else math.ceil(self)

    def __int__(self) -> int:
        return int.__int__(math.trunc(self))

    def __round__(self, digits: int | None = None) -> Any:
        """Halves go to the even neighbour."""
        if digits is not None:
            return round(self * Whole(10) ** digits) / Whole(10) ** digits
        nearest = math.floor(self + 0.5)
        return nearest - 1 if nearest % 2 and nearest == self + 0.5 else nearest

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def is_integer(self) -> bool:
        return type(self.value) is not float and bool(self == Ball(arithmetic.floor(self.value)))

    def __getattr__(self, name: str) -> Any:
        return self if name == "real" else super().__getattr__(name)


class Whole(Scalar, int):
    """An integer whose quotients and negative powers are balls."""

    __slots__ = ()
    __hash__ = int.__hash__

    def __neg__(self) -> "Whole":
        return Whole(-int(self))

    def __abs__(self) -> "Whole":
        return Whole(abs(int(self)))

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __round__(self, digits: Any = None) -> "Whole":
        return Whole(round(int(self), digits))


class Truth(Whole):
    """The result of a comparison. As with NumPy's, ``~`` negates it."""

    __slots__ = ()

    def __invert__(self) -> "Truth":
        return FALSE if self else TRUE

    def __repr__(self) -> str:
        return repr(bool(self))


FALSE, TRUE = Truth(0), Truth(1)
NAN, INFINITY = Ball(math.nan), Ball(math.inf)
#: What `number` accepts.
NUMBERS = (Ball, int, float, Fraction, np.floating, np.integer, np.bool_)


def truth(holds: Any) -> Truth:
    return TRUE if holds else FALSE


def number(x: Any) -> Any:
    """The `Ball`, `Whole` or `Truth` that a scalar stands for."""
    if isinstance(x, Scalar):
        return x
    if isinstance(x, _BOOLEANS):
        return truth(x)
    return Whole(x) if isinstance(x, _INTEGERS) else Ball(value_of(x))


def ball(x: Any) -> Ball:
    return x if type(x) is Ball else Ball(value_of(x))


def value_of(x: Any) -> Value:
    if type(x) is Ball:
        return x.value
    if isinstance(x, _EXACT):
        return fmpq(int(x))
    if isinstance(x, _FLOATS):
        return arithmetic.meaning(float(x))
    if isinstance(x, Fraction):
        return fmpq(int(x.numerator), int(x.denominator))
    if isinstance(x, np.ndarray) and x.ndim == 0:
        return value_of(x[()])
    raise TypeError(f"A {type(x).__name__} is not a real number.")


def _whole(x: int) -> Whole:
    now, bits = trace.now, x.bit_length()
    now.charge(0.5 + bits // (8 * BITS_PER_OPERATION))
    now.out_of_range |= bits > 63
    return Whole(x)


def _floor_quotient(x: Value, y: Value) -> Value:
    return arithmetic.floor(arithmetic.divide(x, y))


def _remainder(x: Value, y: Value) -> Value:
    return arithmetic.subtract(x, arithmetic.multiply(y, _floor_quotient(x, y)))


def _define(
    name: str, on_values: Callable[[Value, Value], Value], stays_whole: Callable[[int, int], Any]
) -> None:
    """An operator and its reflection, for both kinds of number."""
    on_integers = getattr(operator, name)

    def forward(x: Any, y: Any) -> Any:
        if type(x) is Ball and type(y) is Ball:
            return Ball(on_values(x.value, y.value))
        if not (isinstance(x, NUMBERS) and isinstance(y, NUMBERS)):
            # A list times a `Whole` repeats, as Python goes on to find.
            return NotImplemented
        if isinstance(x, _INTEGERS) and isinstance(y, _INTEGERS) and stays_whole(int(x), int(y)):
            return _whole(on_integers(int(x), int(y)))
        return Ball(on_values(value_of(x), value_of(y)))

    for kind in (Ball, Whole):
        setattr(kind, f"__{name}__", forward)
        setattr(kind, f"__r{name}__", lambda y, x: forward(x, y))


def _define_comparison(name: str) -> None:
    holds = getattr(operator, name)

    def compare(x: Any, y: Any) -> Any:
        if isinstance(x, int) and isinstance(y, int):
            return truth(holds(int(x), int(y)))
        if not isinstance(y, NUMBERS):
            return NotImplemented
        return truth(holds(arithmetic.order(value_of(x), value_of(y)), 0))

    for kind in (Ball, Whole):
        setattr(kind, f"__{name}__", compare)


def _define_on_bits(name: str) -> None:
    operation = getattr(operator, f"__{name}__")

    def forward(x: Any, y: Any) -> Any:
        if not (isinstance(x, _EXACT) and isinstance(y, _EXACT)):
            return NotImplemented
        logical = all(isinstance(each, Truth | bool | np.bool_) for each in (x, y)) and "shift" not in name
        return (truth if logical else _whole)(operation(int(x), int(y)))

    setattr(Whole, f"__{name}__", forward)
    setattr(Whole, f"__r{name}__", lambda y, x: forward(x, y))


_define("add", arithmetic.add, lambda x, y: True)
_define("sub", arithmetic.subtract, lambda x, y: True)
_define("mul", arithmetic.multiply, lambda x, y: True)
_define("truediv", arithmetic.divide, lambda x, y: False)
_define("floordiv", _floor_quotient, lambda x, y: y)
_define("mod", _remainder, lambda x, y: y)
_define("pow", arithmetic.power, lambda x, y: y >= 0 and (abs(x) - 1).bit_length() * y <= WHOLE_BITS)
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _define_comparison(_name)
for _name in ("and", "or", "xor", "lshift", "rshift"):
    _define_on_bits(_name)
