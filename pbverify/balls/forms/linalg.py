"""`numpy.linalg` and `scipy.linalg`. Determinants and solutions of exact matrices are exact."""

import math
from collections.abc import Callable
from functools import reduce
from operator import matmul
from typing import Any

import numpy as np
import scipy.linalg
from flint import acb_mat, arb, arb_mat, fmpq, fmpq_mat

from pbverify.balls import arithmetic, trace
from pbverify.balls.arrays import Balls, array, elementwise, objects
from pbverify.balls.forms.elementary import log, maximum, sign, sqrt
from pbverify.balls.forms.spectra import enclose_spectrum
from pbverify.balls.forms.table import replaces
from pbverify.balls.numbers import Ball, Whole, ball, value_of

#: Larger matrices are solved in balls even if they are exact.
EXACT_SIZE = 32
#: The named pairs that NumPy returns.
SignAndLog, Spectrum = type(np.linalg.slogdet(np.eye(1))), type(np.linalg.eigh(np.eye(1)))
Singular, Factors = type(np.linalg.svd(np.eye(1))), type(np.linalg.qr(np.eye(1)))


def _flint(*matrices: Balls, exact: bool = True) -> list[Any]:
    tables = [[[value_of(entry) for entry in row] for row in objects(matrix)] for matrix in matrices]
    kinds = {type(value) for table in tables for row in table for value in row}
    if float in kinds:
        raise np.linalg.LinAlgError("The matrix has an infinite or NaN entry.")
    trace.now.charge(sum(matrix.size * len(matrix) for matrix in matrices) / 4)
    is_exact = exact and kinds == {fmpq} and len(matrices[0]) <= EXACT_SIZE
    return [fmpq_mat(table) if is_exact else arb_mat(table) for table in tables]


def _balls(values: Any) -> Balls:
    return np.frompyfunc(Ball, 1, 1)(np.array(values, dtype=object)).view(Balls)


def _in_doubles(matrix: Balls) -> np.ndarray:
    return np.frompyfunc(lambda x: arithmetic.double(value_of(x)), 1, 1)(objects(matrix)).astype(float)


def _stacked(*originals: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Register a form on one matrix, for functions that take stacks of them."""

    def register(form: Callable[..., Any]) -> Callable[..., Any]:
        def on_stack(a: Any, *arguments: Any, check_finite: bool = True, **options: Any) -> Any:
            a = array(a)
            if a.ndim == 2:
                return form(a, *arguments, **options)
            results = [on_stack(matrix, *arguments, **options) for matrix in a]
            is_pair = isinstance(results[0], tuple)
            return results[0]._make(map(array, zip(*results, strict=True))) if is_pair else array(results)

        return replaces(*originals)(on_stack)

    return register


def _identity(n: int) -> Balls:
    return array(np.eye(n))


@_stacked(np.linalg.det, scipy.linalg.det)
def det(a: Balls) -> Ball:
    return Ball(_flint(a)[0].det())


@_stacked(np.linalg.slogdet)
def _slogdet(a: Balls) -> Any:
    determinant = det(a)
    return SignAndLog(sign(determinant), log(abs(determinant)))


@replaces(np.linalg.solve, scipy.linalg.solve)
def solve(a: Any, b: Any, *, assume_a: Any = None, check_finite: bool = True) -> Balls:
    a, b = array(a), array(b)
    if b.ndim == 1:
        return solve(a, b[:, None])[..., 0]
    if a.ndim > 2 or b.ndim > 2:
        return inv(a) @ b
    left, right = _flint(a, b)
    try:
        return _balls(left.solve(right).tolist())
    except ZeroDivisionError:
        if type(left) is fmpq_mat:
            raise np.linalg.LinAlgError("Singular matrix") from None
        return _balls(np.full(b.shape, arithmetic.UNKNOWN))


@_stacked(np.linalg.inv, scipy.linalg.inv)
def inv(a: Balls) -> Balls:
    return solve(a, _identity(len(a)))


@replaces(scipy.linalg.solve_triangular)
def _solve_triangular(
    a: Any, b: Any, trans: Any = 0, lower: bool = False, check_finite: bool = True
) -> Balls:
    triangle = array(a) * array(np.tri(len(a)) if lower else np.tri(len(a)).T)
    return solve(triangle if trans in (0, "N") else triangle.T, b)


@_stacked(np.linalg.cholesky)
def cholesky(a: Balls, upper: bool = False) -> Balls:
    factor = _identity(len(a))
    for j in range(len(a)):
        column = a[j:, j] - (factor[j:, :j] @ factor[j, :j] if j else 0)
        if arithmetic.certain_order(value_of(column[0]), arithmetic.ZERO) in (-1, 0):
            raise np.linalg.LinAlgError("Matrix is not positive definite")
        factor[j:, j] = column / sqrt(column[0])
    return factor.T if upper else factor


@_stacked(np.linalg.eigh, scipy.linalg.eigh)
def eigh(a: Balls) -> Any:
    lower = np.tri(len(a), dtype=bool)
    entries = np.where(lower, objects(a), objects(a).T)
    if all(arithmetic.is_zero(value_of(entry)) for entry in entries[~lower]):
        order = a.diagonal().argsort()
        values = a.diagonal().astype(float).copy()
        values.sort()
        return Spectrum(values, _identity(len(a))[:, order])
    return Spectrum(*map(_balls, enclose_spectrum(_flint(array(entries), exact=False)[0])))


@_stacked(np.linalg.eigvalsh, scipy.linalg.eigvalsh)
def eigvalsh(a: Balls) -> Balls:
    return eigh(a).eigenvalues


@_stacked(np.linalg.eigvals, scipy.linalg.eigvals)
def _eigvals(a: Balls) -> Balls:
    """Real ones only, in the order that NumPy gives them."""
    trace.now.charge(len(a) ** 3 * trace.now.precision / 32)
    try:
        found = acb_mat(_flint(a, exact=False)[0]).eig(multiple=True)
    except ValueError:
        raise FloatingPointError("The precision is too low to tell these eigenvalues apart.") from None
    if not all(0 in value.imag for value in found):
        raise NotImplementedError
    values = _balls([value.real for value in found])
    values.sort()
    return values[np.linalg.eigvals(_in_doubles(a)).real.argsort().argsort()]


@_stacked(np.linalg.svdvals, scipy.linalg.svdvals)
def svdvals(a: Balls) -> Balls:
    squares = eigvalsh(a.T @ a if a.shape[0] >= a.shape[1] else a @ a.T)
    return elementwise(lambda square: sqrt(maximum(square, ball(0))))(squares[::-1])


@_stacked(np.linalg.svd, scipy.linalg.svd)
def _svd(a: Balls, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    if not compute_uv:
        return svdvals(a)
    if a.shape[0] < a.shape[1] or (full_matrices and a.shape[0] > a.shape[1]):
        raise NotImplementedError
    squares, right = (part[..., ::-1] for part in eigh(a.T @ a))
    agreement = (_in_doubles(right) * np.linalg.svd(_in_doubles(a)).Vh.T).sum(axis=0)
    right = right * array(np.where(agreement < 0, -1, 1))  # The signs that NumPy gives.
    return Singular(a @ right / squares**0.5, squares**0.5, right.T)


@_stacked(np.linalg.qr)
def _qr(a: Balls) -> Any:
    if a.shape[0] < a.shape[1]:
        raise NotImplementedError
    signs = np.where(np.linalg.qr(_in_doubles(a)).R.diagonal() < 0, -1, 1)
    triangle = (cholesky(a.T @ a) * array(signs)).T
    return Factors(a @ inv(triangle), triangle)


@_stacked(np.linalg.matrix_rank)
def matrix_rank(a: Balls) -> Whole:
    (matrix,) = _flint(a)
    return Whole(matrix.rank() if type(matrix) is fmpq_mat else sum(map(bool, svdvals(a))))


@_stacked(np.linalg.pinv, scipy.linalg.pinv)
def _pinv(a: Balls) -> Balls:
    if matrix_rank(a) < min(a.shape):
        raise NotImplementedError
    return solve(a.T @ a, a.T) if a.shape[0] >= a.shape[1] else solve(a @ a.T, a).T


@_stacked(np.linalg.matrix_power)
def _matrix_power(a: Balls, n: int) -> Balls:
    return reduce(matmul, [a if n > 0 else inv(a)] * abs(n)) if n else _identity(len(a))


@_stacked(scipy.linalg.expm)
def _expm(a: Balls) -> Balls:
    trace.now.charge(len(a) ** 3 * math.sqrt(trace.now.precision))
    return _balls(_flint(a, exact=False)[0].exp().tolist())


def _of_symmetric(a: Balls, function: Callable[[Balls], Balls]) -> Balls:
    if not all(arb(value_of(entry)).overlaps(arb(0)) for entry in (a - a.T).flat):
        raise NotImplementedError
    values, basis = eigh(a)
    return basis * function(values) @ basis.T


@replaces(np.linalg.norm, scipy.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = array(x, float)
    if ord is None or (isinstance(ord, str) and ord == "fro"):
        return (x**2).sum(axis, keepdims=keepdims) ** 0.5
    if isinstance(axis, int) or (axis is None and x.ndim == 1):
        if ord == 0 or abs(ord) == math.inf:
            reduction = (x != 0).sum if ord == 0 else abs(x).max if ord > 0 else abs(x).min
            return reduction(axis, keepdims=keepdims)
        return (abs(x) ** ord).sum(axis, keepdims=keepdims) ** (Whole(1) / ord)
    if keepdims:
        raise NotImplementedError
    x = np.moveaxis(x, tuple(map(int, axis or (0, 1))), (-2, -1))
    if isinstance(ord, str):
        return svdvals(x).sum(axis=-1)
    sizes = svdvals(x) if abs(ord) == 2 else abs(x).sum(axis=-2 if abs(ord) == 1 else -1)
    return sizes.max(axis=-1) if ord > 0 else sizes.min(axis=-1)


@replaces(np.linalg.vector_norm)
def _vector_norm(x: Any, *, axis: Any = None, ord: Any = 2) -> Any:
    if isinstance(axis, tuple):  # To `norm`, two axes are a matrix.
        raise NotImplementedError
    return norm(array(x).ravel() if axis is None else x, ord, axis)


@replaces(np.linalg.cond)
def _cond(x: Any) -> Any:
    sizes = svdvals(x)
    return sizes.max(axis=-1) / sizes.min(axis=-1)


@replaces(scipy.linalg.cho_solve)
def _cho_solve(pair: tuple[Balls, bool], b: Any, check_finite: bool = True) -> Balls:
    factor, lower = pair
    return solve(factor @ factor.T if lower else factor.T @ factor, b)


replaces(np.linalg.matrix_norm)(lambda x, *, ord="fro": norm(x, ord, (-2, -1)))
replaces(scipy.linalg.cholesky)(lambda a, lower=False, check_finite=True: cholesky(a, not lower))
replaces(scipy.linalg.cho_factor)(lambda a, lower=False, check_finite=True: (cholesky(a, not lower), lower))
_stacked(scipy.linalg.sqrtm)(lambda a: _of_symmetric(a, np.sqrt))
_stacked(scipy.linalg.logm)(lambda a: _of_symmetric(a, np.log))
_stacked(scipy.linalg.fractional_matrix_power)(lambda a, t: _of_symmetric(a, lambda values: values**t))
