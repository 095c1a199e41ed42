"""NumPy's functions on arrays. Most only move entries or do arithmetic on them, and so serve as their own forms."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.integrate
import scipy.linalg

from pbverify.balls import trace
from pbverify.balls.arrays import (
    Balls,
    array,
    array_or_number,
    elementwise,
    on_objects,
    plain,
    scalar_or_array,
)
from pbverify.balls.forms.elementary import floor, isfinite, isnan, log, maximum, minimum
from pbverify.balls.forms.table import named, replaces
from pbverify.balls.numbers import NUMBERS, Ball, Truth, Whole, ball, number

MOVING = """
    append argwhere array_equal array_split ascontiguousarray atleast_1d atleast_2d atleast_3d bincount block
    broadcast_arrays broadcast_shapes broadcast_to choose column_stack compress concatenate copy count_nonzero
    delete diag diag_indices diagflat diagonal dstack expand_dims extract fill_diagonal flatnonzero flip fliplr
    flipud hsplit hstack indices insert ix_ matrix_transpose meshgrid moveaxis ndim nonzero pad put_along_axis
    ravel ravel_multi_index repeat reshape resize roll rot90 select shape size split squeeze stack swapaxes take
    take_along_axis tile transpose tril tril_indices triu triu_indices unravel_index vsplit vstack where
"""
#: These guess wherever they compare two balls that overlap.
COMPARING = "digitize intersect1d isin lexsort searchsorted setdiff1d union1d unique"
ARITHMETIC = (
    "convolve correlate cross diff dot ediff1d einsum inner kron outer polyval tensordot trapezoid vdot"
)
#: These call a method of the array, or a ufunc.
DELEGATING = """
    all amax amin any argmax argmin argsort around clip cumprod cumsum cumulative_prod cumulative_sum max mean min
    prod ptp round sort std sum trace var
"""


def _is_numeric(x: Any) -> bool:
    return isinstance(x, (np.ndarray, *NUMBERS)) or (isinstance(x, list | tuple) and all(map(_is_numeric, x)))


def _as_numpy_takes(x: Any) -> Any:
    """Arrays as objects, and integers as Python's, which NumPy takes for axes and shapes."""
    if isinstance(x, list | tuple):
        return type(x)(map(_as_numpy_takes, x)) if type(x) in (list, tuple) else x
    if isinstance(x, int):
        return bool(x) if isinstance(x, Truth | bool) else int(x)
    return plain(array(x)) if isinstance(x, np.ndarray | Ball | float) else x


def _moving(function: Callable[..., Any]) -> Callable[..., Any]:
    def form(*arguments: Any, dtype: Any = None, **options: Any) -> Any:
        given = {name: _as_numpy_takes(option) for name, option in options.items()}
        result = array_or_number(function(*map(_as_numpy_takes, arguments), **given))
        return result if dtype is None else array(result, dtype)

    return form


def _arithmetic(function: Callable[..., Any]) -> Callable[..., Any]:
    def form(*arguments: Any, **options: Any) -> Any:
        arrays = [
            array(each) if isinstance(each, list | tuple) and _is_numeric(each) else each
            for each in arguments
        ]
        return on_objects(function)(*arrays, **options)

    return form


def _delegating(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, *arguments, **options: array_or_number(function(array(a), *arguments, **options))


for _function in (
    *named(np, MOVING + COMPARING),
    *named(scipy.linalg, "block_diag circulant hankel toeplitz"),
):
    replaces(_function)(_moving(_function))
for _function in (*named(np, ARITHMETIC), *named(np.linalg, "multi_dot outer"), scipy.integrate.trapezoid):
    replaces(_function)(_arithmetic(_function))
for _function in named(np, DELEGATING):
    replaces(_function)(_delegating(_function))


@replaces(np.array)
def _array(x: Any, dtype: Any = None, *, ndmin: int = 0, **layout: Any) -> Any:
    copy = array(x, dtype).copy()
    return copy.reshape((1,) * (ndmin - copy.ndim) + copy.shape)


@replaces(np.asarray, np.asanyarray)
def _asarray(x: Any, dtype: Any = None, **layout: Any) -> Any:
    return array(x, dtype)


@replaces(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    trace.now.charge(np.prod(plain(array(shape))) / 20)
    return np.broadcast_to(plain(array(fill_value, dtype)), _as_numpy_takes(shape)).copy().view(Balls)


@replaces(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Any:
    a = array(a)
    own_dtype = float if a.dtype == object else a.dtype
    return full(a.shape if shape is None else shape, fill_value, dtype or own_dtype)


def _register_filled(name: str, fill: int) -> None:
    replaces(getattr(np, name))(lambda shape, dtype=float: full(shape, fill, dtype))
    replaces(getattr(np, f"{name}_like"))(lambda a, dtype=None, shape=None: _full_like(a, fill, dtype, shape))


def _zeros_and_ones(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *sizes, dtype=float, **options: array(_moving(function)(*sizes, **options), dtype)


for _name, _fill in {"zeros": 0, "empty": 0, "ones": 1}.items():
    _register_filled(_name, _fill)
for _function in (np.eye, np.identity, np.tri):
    replaces(_function)(_zeros_and_ones(_function))


@replaces(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    count = max(-int(floor((number(start) - stop) / step)), 0)
    trace.now.foresee(count)
    steps = array(np.arange(count), int if all(isinstance(x, int) for x in (start, stop, step)) else float)
    return array(steps if start == 0 and step == 1 else start + step * steps, dtype)


@replaces(np.linspace)
def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, axis: int = 0) -> Any:
    start, stop = array(start), array(stop)
    shares = arange(num) / max(num - 1 if endpoint else num, 1)
    shares = shares.reshape(-1, *[1] * max(start.ndim, stop.ndim))
    return np.moveaxis(start * (1 - shares) + stop * shares, 0, axis)


@replaces(np.logspace)
def _logspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10) -> Any:
    return ball(base) ** linspace(start, stop, num, endpoint)


@replaces(np.geomspace)
def _geomspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    return start * ball(stop / start) ** linspace(0, 1, num, endpoint)


@replaces(np.fromiter)
def _fromiter(entries: Any, dtype: Any, count: int = -1) -> Any:
    return array(list(entries), dtype)[: None if count < 0 else count]


@replaces(np.vectorize)
def vectorize(function: Callable[..., Any], otypes: Any = None) -> Callable[..., Any]:
    return elementwise(function)


@replaces(np.apply_along_axis)
def _apply_along_axis(function: Callable[..., Any], axis: int, a: Any, *more: Any) -> Any:
    lanes = np.moveaxis(array(a), axis, -1)
    results = array([function(lane, *more) for lane in lanes.reshape(-1, lanes.shape[-1])])
    if results.ndim > 1:
        raise NotImplementedError
    return results.reshape(lanes.shape[:-1])[()]


@replaces(np.average)
def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    a = array(a)
    if weights is None:
        return a.mean(axis)
    weights = array(weights)
    if weights.shape != a.shape:
        weights = np.moveaxis(weights.reshape(-1, *[1] * (a.ndim - 1)), 0, axis)
    return (a * weights).sum(axis) / weights.sum(axis)


def _sorted_lanes(a: Any, axis: int | None) -> Any:
    lanes = array(a).flatten() if axis is None else np.moveaxis(array(a), axis, 0).copy()
    lanes.sort(0)
    return lanes


@replaces(np.partition)
def _partition(a: Any, kth: Any, axis: int = -1) -> Any:
    return np.moveaxis(_sorted_lanes(a, axis), 0, axis)


@replaces(np.quantile)
def quantile(a: Any, q: Any, axis: int | None = None, method: str = "linear") -> Any:
    lanes = _sorted_lanes(a, axis)
    last = Whole(len(lanes) - 1)

    def at(share: Any) -> Any:
        place = share * last
        ranks = {
            "lower": lambda: floor(place),
            "higher": lambda: -floor(-place),
            "inverted_cdf": lambda: maximum(-floor(-share * (last + 1)) - 1, Whole(0)),
        }
        if method in ranks:
            return lanes[int(ranks[method]())]
        if method != "linear":
            raise NotImplementedError
        with trace.ordering():  # Interpolation is continuous, so either side of a knot serves.
            below = int(floor(place))
        return lanes[below] + (place - below) * (lanes[min(below + 1, last)] - lanes[below])

    return array([at(share) for share in array(q)]) if np.ndim(q) else at(number(q))


@replaces(np.interp)
def _interp(x: Any, xp: Any, fp: Any) -> Any:
    xp, fp = array(xp), array(fp)

    def at(point: Any) -> Any:
        point = minimum(maximum(point, xp[0]), xp[-1])
        with trace.ordering():
            right = min(max(int(np.searchsorted(plain(xp).astype(object), point)), 1), len(xp) - 1)
        left = right - 1
        return fp[left] + (point - xp[left]) * (fp[right] - fp[left]) / (xp[right] - xp[left])

    return elementwise(at)(x)


@replaces(np.cov)
def cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Any:
    parts = (array(each) for each in (m, y) if each is not None)
    rows = array(np.vstack([plain(each if rowvar or each.ndim == 1 else each.T) for each in parts]))
    centred = rows - rows.mean(axis=1, keepdims=True)
    divisor = rows.shape[1] - (int(not bias) if ddof is None else ddof)
    return scalar_or_array((centred @ centred.T / divisor).squeeze())


@replaces(np.corrcoef)
def _corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = cov(x, y, rowvar)
    deviations = covariance.diagonal() ** 0.5
    return covariance / deviations / deviations[:, None]


@replaces(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return elementwise(lambda x, y: abs(x - y) <= atol + rtol * abs(y) if isfinite(y) else x == y)(a, b)


@replaces(np.nan_to_num)
def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    largest = np.finfo(float).max
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return elementwise(lambda z: z if isfinite(z) else ball(nan if isnan(z) else high if z > 0 else low))(x)


replaces(np.allclose)(lambda *arguments, **options: _isclose(*arguments, **options).all())
replaces(np.median)(lambda a, axis=None: quantile(a, 0.5, axis))
replaces(np.percentile)(lambda a, q, *more, **options: quantile(a, array(q) / 100, *more, **options))
replaces(np.nansum)(lambda a, axis=None: _nan_to_num(a, posinf=np.inf, neginf=-np.inf).sum(axis))
replaces(np.real)(lambda x: x)
replaces(np.isscalar)(lambda x: isinstance(x, NUMBERS))
replaces(np.emath.logn)(lambda base, x: elementwise(log)(x) / log(base))
replaces(np.linalg.trace)(lambda a: array(a).trace(axis1=-2, axis2=-1))
replaces(np.linalg.diagonal)(lambda a: array(a).diagonal(axis1=-2, axis2=-1))
replaces(np.linalg.matmul)(lambda a, b: array(a) @ b)
replaces(np.linalg.vecdot)(lambda a, b, axis=-1: (array(a) * b).sum(axis))
replaces(np.vander)(
    lambda x, N=None, increasing=False: array(x)[:, None] ** arange(N or len(x))[:: 1 if increasing else -1]
)
replaces(scipy.linalg.hilbert)(lambda n: 1 / (arange(n)[:, None] + arange(n) + 1))
