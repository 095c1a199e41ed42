"""The space of positive definite matrices."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.linalg import lapack

from pbverify.spaces.interval import Interval
from pbverify.spaces.space import (
    Chart,
    Dimension,
    Moves,
    Point,
    SizedSpace,
    checked_dimension,
    hypothesis_strategies,
    loaded_array,
)

EIGENVALUES = Interval(1e-3, 1e3, log=True)
#: Rounding a rotated matrix to 12 digits moves its eigenvalues by about 10⁻⁸, so it is kept this far inside the limits.
ROTATED_EIGENVALUES = Interval(1e-3 * (1 + 3e-5), 1e3 * (1 - 1e-10), log=True)
ORDINARY_EIGENVALUES = Interval(0.1, 10, log=True)
#: Above this dimension an optimiser varies the spectrum alone: n(n − 1)/2 angles would be too many for it.
MAX_ROTATED = 8


def compose(eigenvalues: np.ndarray, basis: np.ndarray) -> np.ndarray:
    matrix = (basis * ROTATED_EIGENVALUES.clip(eigenvalues)) @ basis.mT
    return (matrix + matrix.mT) / 2


def rotation(angles: np.ndarray) -> np.ndarray:
    """Cayley's map from the skew part of a matrix to a rotation."""
    skew, identity = angles - angles.T, np.eye(len(angles))
    return lapack.dgesv(identity - skew, identity + skew)[2]


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Q of QR. On small matrices `np.linalg.qr` spends most of its time around these two calls."""
    return lapack.dorgqr(*lapack.dgeqrf(columns)[:2])[0]


@dataclass(frozen=True)
class Covariances(SizedSpace):
    n: Dimension = field(kw_only=True)

    def draw(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        n = self.dimension(point)
        return compose(ORDINARY_EIGENVALUES.ordinary(rng, n), _orthonormal(rng.standard_normal((n, n))))

    def extreme(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        n, style = self.dimension(point), rng.random()
        eigenvalues = (EIGENVALUES if rng.random() < 0.75 else ORDINARY_EIGENVALUES).extreme_pattern(rng, n)
        if style < 0.4 or n == 1:
            return np.diag(eigenvalues)  # Diagonal matrices commute.
        angles = rng.standard_normal((n, n))
        if style < 0.55:
            return compose(eigenvalues, rotation(angles * 10 ** (-4 * rng.random())))
        if style < 0.7:
            angles[:, 0] = 1  # An eigenvector along the diagonal, as in an equicorrelation matrix.
        return compose(eigenvalues, _orthonormal(angles))

    def chart(self, value: Any, *, coarse: bool = False) -> Chart:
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

    def moves(self, point: Point) -> Moves:
        """The coordinates are the entries of the matrix logarithm."""
        n = self.dimension(point)
        rows, columns = np.tril_indices(n)

        def decode(unit: np.ndarray) -> np.ndarray:
            logarithm = np.zeros((*unit.shape[:-1], n, n))
            logarithm[..., rows, columns] = (2 * unit - 1) * np.log(EIGENVALUES.high)
            exponents, basis = np.linalg.eigh(logarithm)
            return compose(np.exp(exponents)[..., None, :], basis)

        return Moves("box", 0.5 + np.outer([0, -0.15, 0.15, -0.4], rows == columns), decode)

    def strategy(self, point: Point) -> Any:
        n = self.dimension(point)
        bases = Interval(-1, 1).strategy((n, n)).map(rotation)
        return hypothesis_strategies().builds(compose, EIGENVALUES.strategy(n), bases)

    def load(self, written: Any) -> np.ndarray:
        matrix = loaded_array(written, 2)
        if matrix.shape != matrix.T.shape or not np.allclose(matrix, matrix.T):
            raise ValueError("it must be a symmetric matrix")
        return matrix


def covariances(n: Dimension) -> Covariances:
    """Symmetric n × n matrices with eigenvalues in [1e-3, 1e3]."""
    return Covariances(n=checked_dimension(n))
