"""Spaces of vectors and of covariance matrices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pbverify.spaces.interval import FINEST, Interval
from pbverify.spaces.scalars import checked_interval
from pbverify.spaces.space import Dimension, Point, Space, checked_dimension

EIGENVALUES = Interval(1e-3, 1e3, log=True)
#: Rotating a spectrum moves its eigenvalues by up to n·ε·10³, so it is kept this far inside the limits.
ROTATED_EIGENVALUES = Interval(1e-3 * (1 + 1e-7), 1e3 * (1 - 1e-12), log=True)
ORDINARY_EIGENVALUES = Interval(0.1, 10, log=True)
#: Above this dimension an optimiser varies the spectrum alone: n(n − 1)/2 angles would drown it.
MAX_ROTATED = 8


def extreme_pattern(rng: np.random.Generator, interval: Interval, n: int) -> np.ndarray:
    """n values that are extreme together: at a corner, all equal, on two levels, or all but one."""
    style = rng.random()
    if style < 0.15:
        return interval.ordinary(rng, n)
    if style < 0.3:
        return interval.landmarks[rng.integers(len(interval.landmarks), size=n)]
    if style < 0.6:
        return interval.extreme(rng, n)
    levels = interval.extreme(rng, 2)
    if style < 0.7:
        return np.full(n, levels[0])
    return np.where(np.arange(n) == rng.integers(n) if style < 0.87 else rng.random(n) < 0.5, *levels)


def _array(written: Any, ndim: int) -> np.ndarray:
    array = np.array(written, dtype=float)
    if array.ndim != ndim or not np.isfinite(array).all():
        raise ValueError(f"it must be a {ndim}-dimensional array of finite numbers")
    return array


class ArraySpace(Space):
    def numbers(self, value: np.ndarray) -> np.ndarray:
        return value.ravel()

    def fresh(self, value: np.ndarray) -> np.ndarray:
        return value.copy()

    def dump(self, value: np.ndarray) -> Any:
        return value.tolist()


@dataclass(frozen=True)
class Vectors(ArraySpace):
    interval: Interval
    n: Dimension = field(kw_only=True)

    def ordinary(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        return self.rebuild(self.interval.ordinary(rng, self.dimension(point)))

    def extreme(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        vector = extreme_pattern(rng, self.interval, self.dimension(point))
        if rng.random() < 0.15:
            vector = vector * 10 ** (-6 * rng.random() ** 2)
        return self.rebuild(vector)

    def chart(self, value: Any, *, coarse: bool = False) -> tuple[np.ndarray, Callable[[np.ndarray], Any]]:
        # Coarsely, equal coordinates move together.
        levels, position = np.unique(value, return_inverse=True) if coarse else (value, slice(None))
        start, decode = self.interval.chart(levels)
        return start, lambda unit: self.rebuild(decode(unit)[position])

    def rebuild(self, numbers: np.ndarray, like: Any = None) -> np.ndarray:
        vector = self.interval.clip(numbers)
        low, high = self.interval.low, self.interval.high
        vector[np.abs(vector) < FINEST] = (
            min(FINEST, high) if low > 0 else max(-FINEST, low) if high < 0 else 0
        )
        return vector

    def load(self, written: Any) -> np.ndarray:
        return _array(written, 1)


def compose(eigenvalues: np.ndarray, basis: np.ndarray) -> np.ndarray:
    matrix = (basis * ROTATED_EIGENVALUES.clip(eigenvalues)) @ basis.T
    return (matrix + matrix.T) / 2


def rotation(skew: np.ndarray) -> np.ndarray:
    """Cayley's map from the upper triangle of a matrix to a rotation."""
    upper, identity = np.triu(skew, 1), np.eye(len(skew))
    return np.linalg.solve(identity - upper + upper.T, identity + upper - upper.T)


@dataclass(frozen=True)
class Covariances(ArraySpace):
    n: Dimension = field(kw_only=True)

    def ordinary(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        n = self.dimension(point)
        return compose(ORDINARY_EIGENVALUES.ordinary(rng, n), np.linalg.qr(rng.standard_normal((n, n))).Q)

    def extreme(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        n, style = self.dimension(point), rng.random()
        eigenvalues = extreme_pattern(rng, EIGENVALUES if rng.random() < 0.75 else ORDINARY_EIGENVALUES, n)
        if style < 0.4 or n == 1:
            return np.diag(eigenvalues)  # Diagonal matrices commute.
        angles = rng.standard_normal((n, n))
        if style < 0.55:
            return compose(eigenvalues, rotation(angles * 10 ** (-4 * rng.random())))
        if style < 0.7:
            angles[:, 0] = 1  # An eigenvector along the diagonal, as in an equicorrelation matrix.
        return compose(eigenvalues, np.linalg.qr(angles).Q)

    def chart(self, value: Any, *, coarse: bool = False) -> tuple[np.ndarray, Callable[[np.ndarray], Any]]:
        n = len(value)
        eigenvalues, basis = np.linalg.eigh(value)
        start, spectrum = EIGENVALUES.chart(EIGENVALUES.clip(eigenvalues))
        if coarse or n == 1 or n > MAX_ROTATED:
            return start, lambda unit: compose(spectrum(unit), basis)
        upper = np.triu_indices(n, 1)

        def decode(unit: np.ndarray) -> np.ndarray:
            angles = np.zeros((n, n))
            angles[upper] = 2 * unit[n:] - 1
            return compose(spectrum(unit[:n]), basis @ rotation(angles))

        return np.concatenate([start, np.full(len(upper[0]), 0.5)]), decode

    def numbers(self, value: np.ndarray) -> np.ndarray:
        return value[np.tri(len(value), dtype=bool)]

    def rebuild(self, numbers: np.ndarray, like: np.ndarray) -> np.ndarray:
        lower = np.tri(len(like), dtype=bool)
        matrix = np.empty_like(like)
        matrix[lower] = matrix.T[lower] = numbers
        eigenvalues, basis = np.linalg.eigh(matrix)
        inside = EIGENVALUES.low <= eigenvalues[0] and eigenvalues[-1] <= EIGENVALUES.high
        return matrix if inside else compose(eigenvalues, basis)

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        if np.count_nonzero(value) > len(value):
            yield np.eye(len(value))
            yield np.diag(value.diagonal())
            yield np.diag(EIGENVALUES.clip(np.linalg.eigvalsh(value)))

    def restrict(self, value: np.ndarray, kept: np.ndarray) -> np.ndarray:
        return value[np.ix_(kept, kept)]

    def load(self, written: Any) -> np.ndarray:
        matrix = _array(written, 2)
        if matrix.shape != matrix.T.shape or not np.allclose(matrix, matrix.T):
            raise ValueError("it must be a symmetric matrix")
        return matrix


def vectors(n: Dimension, low: float = -3, high: float = 3) -> Vectors:
    """Vectors of dimension `n` with coordinates in [low, high], each 0 or at least 1e-12 in size."""
    return Vectors(checked_interval(low, high), n=checked_dimension(n))


def covariances(n: Dimension) -> Covariances:
    """Symmetric n × n matrices with eigenvalues in [1e-3, 1e3]."""
    return Covariances(n=checked_dimension(n))
