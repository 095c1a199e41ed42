"""The eigenvalues and eigenvectors of a symmetric matrix, enclosed.

Doubles give an approximate basis, Jacobi's rotations refine it, and the residual bounds the error: that of
the eigenvalues by Weyl's inequality, and that of the eigenvectors by Davis and Kahan's.
"""

from itertools import combinations

import numpy as np
from flint import arb, arb_mat, ctx

from pbverify.balls import trace

#: Rotations converge quadratically, so this many sweeps are never all needed.
SWEEPS = 12


def _objects(matrix: arb_mat) -> np.ndarray:
    return np.array(matrix.tolist(), dtype=object)


def _size(entries: np.ndarray) -> arb:
    """A bound on the operator norm."""
    return sum((entry.abs_upper() for entry in entries.flat), arb(0)).abs_upper()


def _orthonormal(basis: arb_mat, identity: arb_mat) -> arb_mat:
    """Newton and Schulz's iteration, which doubles the correct digits each time."""
    for _ in range((ctx.prec // 40).bit_length()):
        basis = (basis * (3 * identity - basis.transpose() * basis) / 2).mid()
    return basis


def _rotate(matrix: np.ndarray, basis: np.ndarray, floor: arb) -> bool:
    """One sweep of Jacobi's method, in place. Returns whether any entry was still above the floor."""
    pairs = [(i, j) for i, j in combinations(range(len(matrix)), 2) if abs(matrix[i, j].mid()) > floor]
    for i, j in pairs:
        trace.now.charge(3 * len(matrix) * (1 + ctx.prec / 1024))
        spread = (matrix[j, j] - matrix[i, i]).mid()
        angle = (2 * matrix[i, j] / spread).atan() / 2 if spread != 0 else arb.pi() / 4
        sine, cosine = (each.mid() for each in angle.mid().sin_cos())
        for lanes in (matrix, matrix.T, basis.T):
            lanes[i], lanes[j] = lanes[i] * cosine - lanes[j] * sine, lanes[i] * sine + lanes[j] * cosine
    return bool(pairs)


def enclose_spectrum(matrix: arb_mat) -> tuple[np.ndarray, np.ndarray]:
    """Rising eigenvalues, and eigenvectors in columns with the signs that NumPy gives them."""
    n = matrix.nrows()
    trace.now.charge(n**3 * (1 + ctx.prec / 256) / 4 + 4 * n * n)
    entries, identity = _objects(matrix), arb_mat(np.eye(n).tolist())
    size = _size(entries)
    if not size.is_finite():
        raise FloatingPointError("The precision is too low for this matrix.")
    start = np.linalg.eigh((entries / size).astype(float)).eigenvectors if size > 0 else np.eye(n)
    basis = _orthonormal(arb_mat(start.tolist()), identity)
    # Digits beyond the entries' own radii are not worth finding.
    floor = size * arb(2) ** (8 - ctx.prec) + max(entry.rad() for entry in entries.flat) / 16
    for _ in range(SWEEPS):
        columns = _objects(basis)
        if not _rotate(_objects((basis.transpose() * matrix.mid() * basis).mid()), columns, floor):
            break
        basis = arb_mat(columns.tolist()).mid()

    rotated = _objects(basis.transpose() * matrix * basis)
    middles = np.array([entry.mid() for entry in rotated.diagonal()])
    skew = _size(_objects(basis.transpose() * basis - identity))
    error = _size(rotated - np.diag(middles)) + 2 * skew * size
    order = np.argsort(middles, kind="stable")
    middles, columns = middles[order], _objects(basis)[:, order]
    for index, middle in enumerate(middles):
        # Among eigenvalues that cannot be told apart any basis serves, so only the others count.
        gaps = [gap for other in middles if (gap := abs(other - middle) - 2 * error) > 2 * error]
        columns[:, index] += arb(0, 2 * skew + sum((2 * error / gap for gap in gaps), arb(0)))
    return middles + arb(0, error), columns
