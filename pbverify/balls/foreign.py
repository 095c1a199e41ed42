"""Libraries' functions and objects, as a lifted function meets them: through a ball form, or else in doubles."""

import io
import logging
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from flint import arb

from pbverify.balls import arithmetic, trace
from pbverify.balls.arrays import UFUNCS, Balls, array, array_or_number, elementwise, objects, plain
from pbverify.balls.forms import laws
from pbverify.balls.numbers import NUMBERS, Ball, Truth, Whole, value_of

#: A call in doubles costs about as much as this many operations on balls.
CALL_COST = 50
#: What these return is given, not computed: a random draw, a property of the machine, or nothing.
GIVEN = (
    np.random.Generator,
    np.random.RandomState,
    np.finfo,
    np.iinfo,
    np.errstate,
    np.dtype,
    np.broadcast,
    logging.Logger,
)


class Lifts(Protocol):
    def lift(self, x: Any) -> Any: ...
    def lower(self, x: Any) -> Any: ...


def rounded(x: Any) -> Any:
    """A lifted number or array, as NumPy would have it."""
    if isinstance(x, Balls):
        if x.dtype != object:
            return plain(x)
        return np.array(np.frompyfunc(rounded, 1, 1)(objects(x)), dtype=float)
    if isinstance(x, Truth):
        return bool(x)
    return int(x) if isinstance(x, Whole) else arithmetic.double(value_of(x))


def _has_reals(x: Any) -> bool:
    if isinstance(x, tuple | list | dict):
        return any(map(_has_reals, x.values() if isinstance(x, dict) else x))
    return isinstance(x, np.ndarray | np.generic | float | complex) and np.asarray(x).dtype.kind in "fc"


class Foreign:
    """`error` is the relative and absolute accuracy of one of our own functions, and of whatever it returns."""

    def __init__(
        self,
        lifter: Lifts,
        original: Any,
        error: tuple[float, float] | None = None,
        form: Callable[..., Any] | None = None,
    ) -> None:
        self._lifter, self.original, self._error = lifter, original, error
        self._form = form or _form_by_name(lifter, original)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if self._form:
            try:
                return self._form(*arguments, **options)
            except (NotImplementedError, TypeError):
                pass
        trace.now.charge(CALL_COST)
        lowered, named = self._lifter.lower((arguments, options))
        result = self.original(*lowered, **named)
        owner = getattr(self.original, "__self__", None)
        if isinstance(result, GIVEN) or isinstance(owner, GIVEN) or _scipy_law(result):
            return self._lifter.lift(result)
        # A function from integers to integers, or to text, does not round.
        is_discrete = isinstance(result, str | int | np.integer | np.ndarray | tuple | list)
        if is_discrete and not _has_reals((result, lowered, named)) and not any(map(callable, lowered)):
            return self._lifter.lift(result)
        # Nor does one that only logs: it gives no number back, and is given nothing to write into.
        if isinstance(result, io.IOBase | None) and all(map(np.isscalar, (*lowered, *named.values()))):
            return result
        (trace.now.opaque if self._error is None else trace.now.vouched).append(self._name)
        return self._inexact(result)

    @property
    def _name(self) -> str:
        owner = getattr(self.original, "__self__", None)
        name = getattr(self.original, "__name__", type(self.original).__name__)
        return f"{law}.{name}" if (law := _scipy_law(owner)) else name

    def _inexact(self, result: Any) -> Any:
        """What a call in doubles returned."""
        if isinstance(result, tuple) or type(result) is list:
            entries = map(self._inexact, result)
            return result._make(entries) if hasattr(result, "_make") else tuple(entries)
        if hasattr(result, "__array__") and not isinstance(result, type):
            result = np.asarray(result)[()]
        if not _has_reals(result) or isinstance(result, dict):
            is_plain = result is None or isinstance(result, (str, np.ndarray, *NUMBERS))
            return self._lifter.lift(result) if is_plain else Foreign(self._lifter, result, self._error)
        if np.iscomplexobj(result):
            return result
        lifted = array_or_number(result)
        if trace.now.distorts:
            return lifted * 1.001 + 0.001
        return lifted if self._error is None else elementwise(self._widened)(lifted)

    def _widened(self, x: Ball) -> Ball:
        relative, absolute = self._error or (0, 0)
        return x if type(x.value) is float else x + Ball(arb(0, absolute + relative * abs(arb(x.value))))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self.original, name)
        if callable(member):
            return Foreign(self._lifter, member, self._error)
        if self._error is not None:
            trace.now.vouched.append(name)
        return self._lifter.lift(member) if isinstance(self.original, GIVEN) else self._inexact(member)

    def __getitem__(self, index: Any) -> Any:
        return Foreign(self._lifter, self.original.__getitem__, self._error)(index)

    def __or__(self, other: Any) -> Any:
        """A union of types, for `isinstance`."""
        return self.original | getattr(other, "original", other)

    __ror__ = __or__

    def __enter__(self) -> Any:
        return self.original.__enter__()

    def __exit__(self, *details: Any) -> Any:
        return self.original.__exit__(*details)

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(self._lifter.lower(instance), self.original)


def _scipy_law(x: Any) -> str | None:
    """The name of a law of `scipy.stats`, frozen or not."""
    kind = type(getattr(x, "dist", x))
    is_law = kind.__module__.startswith("scipy.stats") and kind.__name__.endswith(("_gen", "_frozen"))
    return kind.__name__.rpartition("_")[0] if is_law else None


def _form_by_name(lifter: Lifts, original: Any) -> Callable[..., Any] | None:
    """The forms of ufuncs, of their methods, and of `scipy.stats`."""
    owner: Any = getattr(original, "__self__", None)
    name = getattr(original, "__name__", "")
    ufunc, method = (original, "__call__") if isinstance(original, np.ufunc) else (owner, name)
    if isinstance(ufunc, np.ufunc):
        return lambda *inputs, **options: _ufunc_call(ufunc, method, *inputs, **options)
    if name == "entropy" and owner is None and getattr(original, "__module__", "").startswith("scipy.stats"):
        return laws.entropy
    law = _scipy_law(owner)
    form = laws.method_form(law, name) if law else None
    if form and type(owner).__name__.endswith("_frozen"):
        return lambda *x: form(*x, *lifter.lift(owner.args), **lifter.lift(owner.kwds))
    return form


def _ufunc_call(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if method == "__call__" and not options and ufunc in UFUNCS and all(isinstance(x, Ball) for x in inputs):
        return UFUNCS[ufunc](*inputs)
    # NumPy sorts out the arguments, and hands them to `Balls.__array_ufunc__`.
    return getattr(ufunc, method)(array(inputs[0]), *inputs[1:], **options)
