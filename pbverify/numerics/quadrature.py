"""Adaptive integration and tabulation, many problems at a time.

SciPy's adaptive routines take one integral at a time, or share one subdivision among all. Here each
problem bisects its own panels, while a single call evaluates the nodes of every open panel. An integrand
is a function ``f(rows, x)``: `rows` is a column that says which problem each row of `x` belongs to.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import PPoly

from pbverify.numerics.arrays import Floats

Integrand = Callable[[NDArray[np.intp], Floats], Floats]

# What lies exp(-40) below the peak does not show in a double.
NEGLIGIBLE_DEPTH = 40.0

_DEGREE = 16
_NODES = chebyshev.chebpts2(_DEGREE + 1)  # with the ends, so that no jump can hide beside them
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE)).T
_INTEGRALS = chebyshev.chebval(1.0, chebyshev.chebint(np.eye(_DEGREE + 1), lbnd=-1))
_TO_POWERS = np.array(
    [
        np.pad(Chebyshev.basis(k, domain=[0, 1]).convert(kind=Polynomial).coef, (0, _DEGREE - k))
        for k in range(_DEGREE + 1)
    ]
)
# Both tolerances bound the last Chebyshev coefficients, which overstate the error of a smooth function.
# They lie above the rounding noise of logarithms of size 1e4, and well below the promised 1e-9.
_INTEGRAL_TOLERANCE = 1e-11
_TABLE_TOLERANCE = 3e-11
# Only a singularity makes a panel this narrow, and beside one the tolerance grows as the panel shrinks.
_NARROW = 1e-3
# Bisection isolates a jump to the last bits in 44 steps. A problem with this many open panels at once
# is chasing noise.
_MOST_BISECTIONS = 44
_MOST_OPEN_PANELS = 24
# A panel that is left with this error holds a jump, which a polynomial would overshoot.
_JUMP = 1e-3
_MOST_ZOOMS = 16


class _Panels(NamedTuple):
    rows: NDArray[np.intp]
    low: Floats
    width: Floats
    values: Floats
    coefficients: Floats
    error: Floats


def integrate(function: Integrand, edges: Floats, tolerance: ArrayLike) -> Floats:
    """Integrate over each row of `edges`, whose inner entries are first cuts, to an absolute tolerance."""
    total, limits = np.zeros(len(edges)), np.broadcast_to(tolerance, len(edges))
    for panels in _bisect(function, edges, lambda p: p.error * p.width > limits[p.rows]):
        total += np.bincount(panels.rows, panels.coefficients @ _INTEGRALS * panels.width / 2, len(edges))
    return total


def log_integrate(log_function: Integrand, low: ArrayLike, high: ArrayLike) -> Floats:
    """Return ln ∫ exp(log_function) on each interval, however narrow or low the function's peak is."""
    grid, values = zoom(log_function, low, high)
    peak = np.nan_to_num(values.max(axis=1))
    rough = np.trapezoid(np.exp(values - peak[:, None]), grid)
    edges = np.linspace(grid[:, 0], grid[:, -1], 5, axis=1)

    def scaled(rows: NDArray[np.intp], x: Floats) -> Floats:
        return np.exp(np.minimum(log_function(rows, x) - peak[rows], NEGLIGIBLE_DEPTH))

    with np.errstate(divide="ignore", over="ignore"):
        return peak + np.log(integrate(scaled, edges, _INTEGRAL_TOLERANCE * rough))


def zoom(log_function: Integrand, low: Any, high: Any, *, points: int = 33) -> tuple[Floats, Floats]:
    """Narrow each interval to where the function is not negligible; return a grid on it, and the values."""
    low, high = np.broadcast_arrays(np.atleast_1d(low), high)
    rows = np.arange(len(low))
    for _ in range(_MOST_ZOOMS):
        grid = np.linspace(low, high, points, axis=1)
        values = log_function(rows[:, None], grid)
        kept = values >= values.max(axis=1, keepdims=True) - NEGLIGIBLE_DEPTH
        first, last = kept.argmax(axis=1), points - 1 - kept[:, ::-1].argmax(axis=1)
        if (last - first >= points // 3).all():
            break
        low, high = grid[rows, np.maximum(first - 1, 0)], grid[rows, np.minimum(last + 1, points - 1)]
    return grid, values


def tabulate(log_function: Callable[[Floats], Floats], edges: Floats, floor: float) -> PPoly:
    """Approximate a logarithm by a piecewise polynomial, wherever it is above the negative `floor`."""

    def floored(_: NDArray[np.intp], x: Floats) -> Floats:
        return np.maximum(log_function(x.ravel()), 2 * floor).reshape(x.shape)

    def unresolved(panels: _Panels) -> NDArray[np.bool_]:
        error = panels.error * np.minimum(panels.width / _NARROW, 1)
        return (error > _TABLE_TOLERANCE) & (panels.values.max(axis=1) > floor)

    panels = _Panels(*map(np.concatenate, zip(*_bisect(floored, edges[None], unresolved), strict=True)))
    powers, jumps = panels.coefficients @ _TO_POWERS, panels.error > _JUMP
    powers[jumps] = 0
    powers[jumps, 0] = panels.values[jumps].min(axis=1)
    powers /= panels.width[:, None] ** np.arange(_DEGREE + 1)
    order = np.argsort(panels.low)
    return PPoly(powers[order, ::-1].T, np.append(panels.low[order], edges[-1]))


def _bisect(
    function: Integrand, edges: Floats, unresolved: Callable[[_Panels], NDArray[np.bool_]]
) -> Iterator[_Panels]:
    """Yield Chebyshev interpolants on panels that together cover each row of `edges`."""
    rows = np.repeat(np.arange(len(edges)), edges.shape[1] - 1)
    low, width = edges[:, :-1].ravel(), np.diff(edges).ravel()
    for bisections_left in range(_MOST_BISECTIONS, -1, -1):
        values = function(rows[:, None], low[:, None] + width[:, None] * ((_NODES + 1) / 2))
        coefficients = values @ _TO_CHEBYSHEV
        error = np.maximum(abs(coefficients[:, -1]), abs(coefficients[:, -2]))
        panels = _Panels(rows, low, width, values, coefficients, error)
        split = unresolved(panels) & (bisections_left > 0)
        split &= np.bincount(rows, split)[rows] <= _MOST_OPEN_PANELS
        yield _Panels._make(field[~split] for field in panels)
        if not split.any():
            return
        rows, low, width = rows[split], low[split], width[split] / 2
        rows, low, width = np.append(rows, rows), np.append(low, low + width), np.append(width, width)
