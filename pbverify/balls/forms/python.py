"""Python's built-in functions, and the types that convert numbers."""

import builtins
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from pbverify.balls import trace
from pbverify.balls.arrays import array, scalar_or_array
from pbverify.balls.forms.elementary import maximum, minimum
from pbverify.balls.forms.table import named, replaces
from pbverify.balls.numbers import NUMBERS, Ball, Truth, Whole, number


class Conversion(type):
    """A type such as `float`: calling it converts, and `isinstance` and ``dtype=`` still take it."""

    original: type
    instances: tuple[type, ...]
    convert: Callable[..., Any]

    def __call__(cls, *arguments: Any) -> Any:
        return cls.convert(*arguments)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, (cls.original, *cls.instances))

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.original, name)


def _conversion(
    original: type, instances: tuple[type, ...], convert: Callable[..., Any] | None = None
) -> None:
    def to_dtype(x: Any = 0, *more: Any) -> Any:
        if isinstance(x, str):
            if trace.now.formatted:
                trace.now.opaque.append("a conversion to text and back")
            return number(original(x, *more))
        converted = array(x, original)
        return converted.item() if original in (float, int, bool) else scalar_or_array(converted)

    fields = {"original": original, "instances": instances, "convert": staticmethod(convert or to_dtype)}
    replaces(original)(Conversion(original.__name__, (), fields))


def _fraction(top: Any = 0, bottom: Any = None) -> Any:
    if isinstance(top, Ball) or isinstance(bottom, Ball):
        return top if bottom is None else top / bottom
    return Fraction(top, bottom)


for _kind in (float, *named(np, "float16 float32 float64 longdouble floating")):
    _conversion(_kind, (Ball,))
for _kind in (int, *named(np, "int8 int16 int32 int64 uint8 uint32 uint64 integer")):
    _conversion(_kind, (Whole,))
_conversion(bool, (Truth,), lambda x=False: number(bool(x)))
_conversion(np.bool_, (Truth,))
_conversion(Fraction, (), _fraction)


@replaces(range)
class Range(Sequence[Whole]):
    def __init__(self, *limits: int) -> None:
        self.integers = range(*limits)

    def __len__(self) -> int:
        return len(self.integers)

    def __iter__(self) -> Iterator[Whole]:
        return map(Whole, self.integers)

    def __contains__(self, x: object) -> bool:
        return x in self.integers

    def __getitem__(self, index: Any) -> Any:
        found = self.integers[index]
        return Range(found.start, found.stop, found.step) if isinstance(found, range) else Whole(found)


def _extreme(original: Callable[..., Any], of_two: Callable[[Any, Any], Any]) -> None:
    """Unlike a comparison, the larger of two balls is known even where they overlap."""

    @replaces(original)
    def form(*arguments: Any, **options: Any) -> Any:
        entries = list(arguments[0] if len(arguments) == 1 else arguments)
        if entries and "key" not in options and all(isinstance(entry, NUMBERS) for entry in entries):
            return functools.reduce(of_two, map(number, entries))
        with trace.ordering():
            return original(entries, **options)


_extreme(max, maximum)
_extreme(min, minimum)


@replaces(sorted)
def _sorted(entries: Any, *, key: Any = None, reverse: bool = False) -> list[Any]:
    entries = list(entries)
    if key is None and all(isinstance(entry, NUMBERS) for entry in entries):
        ordered = array(entries)
        ordered.sort()
        return ordered.tolist()[:: -1 if reverse else 1]
    with trace.ordering():
        return sorted(entries, key=key, reverse=reverse)


@replaces(pow)
def _pow(x: Any, y: Any, modulus: Any = None) -> Any:
    return x**y if modulus is None else Whole(pow(int(x), int(y), int(modulus)))


@replaces(math.factorial)
def factorial(n: int) -> Whole:
    trace.now.charge(n // 100)
    return Whole(math.factorial(n))


replaces(len)(lambda sized: Whole(len(sized)))
replaces(sum)(lambda terms, start=0: builtins.sum(terms, number(start) if start == 0 else start))
replaces(enumerate)(lambda items, start=0: ((Whole(i), item) for i, item in enumerate(items, start)))
replaces(print)(lambda *arguments, **options: None)
