"""The appendix's sums over rows (..., m, n) and signs (..., m, 1)."""

import numpy as np

from pbverify.catalogue.concentration.proofs.matrices import outer


def single_sum(rows: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Σ_i b_i v_i v_i′."""
    return (signs * rows).mT @ rows


def double_sum(rows: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Σ_ij b_i v_i v_j′."""
    return outer((signs * rows).sum(axis=-2), rows.sum(axis=-2))


def products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The m² outer products of a row of `left` with a row of `right`, (outcomes, m², n, n)."""
    outcomes, m, n = left.shape
    return outer(left[:, :, None], right[:, None]).reshape(outcomes, m**2, n, n)
