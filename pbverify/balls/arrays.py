"""The arrays that a lifted function computes with."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pbverify.balls import arithmetic, trace
from pbverify.balls.numbers import NUMBERS, Ball, Scalar, Truth, Whole, ball, number, value_of

#: The scalar form of each ufunc, which `forms` fills in.
UFUNCS: dict[Any, Callable[..., Any]] = {}
#: On booleans and integers these can neither round nor overflow.
_EXACT_ON_INTEGERS = {
    *(np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal, np.maximum, np.minimum),
    *(np.logical_and, np.logical_or, np.logical_xor, np.logical_not, np.isnan, np.isinf, np.isfinite),
    *(np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.invert, np.sign, np.gcd, np.absolute, np.conjugate),
}


class Balls(np.ndarray):
    """Booleans and integers as NumPy holds them, so that they can index; all else as objects."""

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        result = apply_ufunc(ufunc, method, *inputs, **options)
        if out is None:
            return result
        np.copyto(plain(out[0]), plain(result), casting="unsafe", where=plain(options.get("where", True)))
        return out[0]

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(bool(index) if type(index) is Truth else index)
        return item if isinstance(item, np.ndarray) else number(item)

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(bool(index) if type(index) is Truth else index, value)

    def __format__(self, style: str) -> str:
        return format(self[()], style) if self.ndim == 0 else str(self)

    def item(self, *index: Any) -> Any:
        return number(super().item(*index))

    def tolist(self) -> Any:
        return objects(self).tolist()

    def astype(self, dtype: Any, *args: Any, **options: Any) -> Any:
        return scalar_or_array(array(self, dtype))

    def mean(self, axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool = False) -> Any:
        total = self.sum(axis=axis, keepdims=keepdims)
        return total / Whole(self.size // max(total.size, 1))

    def var(
        self, axis: Any = None, dtype: Any = None, out: None = None, ddof: Any = 0, keepdims: bool = False
    ) -> Any:
        total = ((self - self.mean(axis, keepdims=True)) ** 2).sum(axis=axis, keepdims=keepdims)
        return total / (Whole(self.size // max(total.size, 1)) - ddof)

    def std(self, *args: Any, **options: Any) -> Any:
        return self.var(*args, **options) ** 0.5

    def dot(self, other: Any) -> Any:
        return on_objects(np.dot)(self, other)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1, **storage: Any) -> Any:
        return self.diagonal(offset, axis1, axis2).sum(axis=-1)

    def round(self, decimals: int = 0, out: None = None) -> Any:
        return elementwise(lambda x: x if type(value_of(x)) is float else round(x, decimals))(self)

    def argmax(self, *args: Any, **options: Any) -> Any:
        with trace.ordering():
            return array_or_number(plain(self).argmax(*args, **options))

    def argmin(self, *args: Any, **options: Any) -> Any:
        with trace.ordering():
            return array_or_number(plain(self).argmin(*args, **options))

    def argsort(self, axis: Any = -1, *args: Any, **options: Any) -> Any:
        trace.now.charge(self.size * np.log2(self.size + 1) / 2)
        with trace.ordering():
            return array(plain(self).argsort(axis, kind="stable"))

    def sort(self, axis: Any = -1, *args: Any, **options: Any) -> None:
        self[...] = np.take_along_axis(plain(self), plain(self.argsort(axis)), axis)
        if self.dtype == object and trace.now.tied:
            # Neighbours that overlap may be in the wrong order. The maximum and minimum enclose both orders.
            lanes = np.moveaxis(self, axis, 0)
            highest = np.maximum.accumulate(lanes)
            lanes[...] = elementwise(_union)(highest, np.minimum.accumulate(lanes[::-1])[::-1])


def _union(x: Any, y: Any) -> Any:
    first, second = value_of(x), value_of(y)
    if arithmetic.certain_order(first, second) is not None:
        return x
    return Ball(arithmetic.arb(first).union(arithmetic.arb(second)))


def plain(x: Any) -> Any:
    """The same entries, without the ufuncs of `Balls`."""
    if isinstance(x, Scalar):
        x = array(x)
    return x.view(np.ndarray) if isinstance(x, Balls) else x


def _mapped(function: Callable[[Any], Any], entries: np.ndarray) -> np.ndarray:
    trace.now.foresee(entries.size)
    return np.fromiter(map(function, entries.flat), object, entries.size).reshape(entries.shape)


def objects(x: Any) -> np.ndarray:
    """A plain array of `Ball`, `Whole` and `Truth`."""
    return _mapped(number, plain(x) if isinstance(x, np.ndarray) else np.array(x, dtype=object))


def array(x: Any, dtype: Any = None) -> Balls:
    """The `Balls` that a number, a nested list or an array stands for. It is a copy only where it must be."""
    kind = np.dtype(getattr(dtype, "original", dtype)).kind if dtype is not None else None
    if isinstance(x, Balls) and kind in (None, "O"):
        return x
    if isinstance(x, np.ndarray) and x.dtype.kind in "biu" and kind != "f":
        return plain(x).astype(bool if (kind or x.dtype.kind) == "b" else np.int64, copy=False).view(Balls)
    if kind not in (None, *"biufO"):
        raise NotImplementedError
    entries = objects(x)
    if kind in ("b", "i", "u"):
        entries = _mapped(number, _mapped(bool if kind == "b" else int, entries))
        return _narrowed(entries, empty=bool if kind == "b" else np.int64)
    is_real = kind == "f" or (isinstance(x, np.ndarray) and x.dtype.kind == "f")
    return _mapped(ball, entries).view(Balls) if is_real else _narrowed(entries)


def _narrowed(entries: np.ndarray, *, empty: Any = object) -> Balls:
    """Booleans or 64-bit integers, if the entries are."""
    kinds = set(map(type, entries.flat))
    if not kinds or kinds == {Truth}:
        return entries.astype(bool if kinds else empty).view(Balls)
    if kinds <= {Truth, Whole, int} and all(entry.bit_length() < 64 for entry in entries.flat):
        return entries.astype(np.int64).view(Balls)
    return entries.view(Balls)


def scalar_or_array(x: Balls) -> Any:
    return x if x.ndim else x[()]


def array_or_number(x: Any) -> Any:
    """What a NumPy function returned, with its arrays and numbers lifted."""
    if isinstance(x, tuple | list):
        entries = map(array_or_number, x)
        return x._make(entries) if hasattr(x, "_make") else type(x)(entries)
    if isinstance(x, np.ndarray):
        return x.view(Balls) if x.dtype == object else array(x)
    return number(x) if isinstance(x, NUMBERS) else x


@cache
def _ufunc_of(form: Callable[..., Any], arguments: int, identity: Any) -> np.ufunc:
    def on_entries(*entries: Any) -> Any:
        return form(*map(number, entries))

    def on_pair(x: Any, y: Any) -> Any:
        """The same, but quicker on two balls, which is most of what a run does."""
        return form(x, y) if type(x) is Ball and type(y) is Ball else form(number(x), number(y))

    return np.frompyfunc(on_pair if arguments == 2 else on_entries, arguments, 1, identity=identity)


def _products(ufunc: np.ufunc, left: np.ndarray, right: np.ndarray) -> int:
    """At least how many multiplications a product of vectors or matrices takes."""
    rows = left.shape[-2] if ufunc is np.matmul and left.ndim > 1 else 1
    columns = right.shape[-1] if ufunc is np.matmul and right.ndim > 1 else 1
    return max(left.size * columns, right.size * rows)


def apply_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, dtype: Any = None, **options: Any) -> Any:
    arrays = [plain(array(each)) for each in inputs]
    options = {name: plain(option) if name == "where" else option for name, option in options.items()}
    kinds = {each.dtype.kind for each in arrays}
    is_logical = kinds == {"b"} and (method == "__call__" or ufunc is not np.multiply)
    if ("O" not in kinds and ufunc in _EXACT_ON_INTEGERS) or (is_logical and ufunc in (np.add, np.multiply)):
        return array_or_number(getattr(ufunc, method)(*arrays, **options))
    if ufunc.signature and ufunc in UFUNCS:
        trace.now.foresee(_products(ufunc, *arrays))
        return on_objects(ufunc)(*arrays, **options)
    if ufunc not in UFUNCS or method in ("at", "reduceat"):
        raise NotImplementedError(ufunc.__name__)
    if ufunc in (np.logical_and, np.logical_or):
        return array_or_number(getattr(ufunc, method)(*(each.astype(bool) for each in arrays), **options))
    if method == "__call__":
        options = {}
        trace.now.foresee(np.broadcast(*arrays).size)
    on_balls = getattr(_ufunc_of(UFUNCS[ufunc], ufunc.nin, ufunc.identity), method)
    result = on_balls(*(each.astype(object, copy=False) for each in arrays), **options)
    if not isinstance(result, np.ndarray):
        return number(result)
    is_truth = result.size == 0 and "?" in ufunc.types[-1].partition("->")[2]
    if "O" not in kinds or is_truth or (result.size and type(result.flat[0]) is Truth):
        entries = result if method == "__call__" else objects(result)
        return _narrowed(entries, empty=bool if is_truth else object)
    return result.view(Balls)


def elementwise(form: Callable[..., Any]) -> Callable[..., Any]:
    """A function of scalars, applied entry by entry with broadcasting."""

    def apply(*arguments: Any) -> Any:
        if all(isinstance(each, NUMBERS) for each in arguments):
            return form(*map(number, arguments))
        entries = np.broadcast_arrays(*map(objects, arguments))
        trace.now.foresee(entries[0].size)
        results = np.fromiter(map(form, *(each.flat for each in entries)), object, entries[0].size)
        return scalar_or_array(_narrowed(results.reshape(entries[0].shape)))

    return apply


def on_objects(function: Callable[..., Any]) -> Callable[..., Any]:
    """A NumPy function that does only arithmetic, which it can do on objects."""

    def apply(*arguments: Any, **options: Any) -> Any:
        arrays = [each for each in arguments if isinstance(each, np.ndarray)]
        options = {name: option for name, option in options.items() if name not in ("dtype", "optimize")}
        operands = (objects(each) if isinstance(each, np.ndarray) else each for each in arguments)
        result = function(*operands, **options)
        whole = isinstance(result, np.ndarray) and all(each.dtype.kind in "biu" for each in arrays)
        return _narrowed(objects(result)) if whole else array_or_number(result)

    return apply


Scalar.to_array = array
