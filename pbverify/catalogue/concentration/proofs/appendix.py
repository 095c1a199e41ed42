"""What the parts of the appendix share: its radii, and its sums over rows (..., m, n) and signs (..., m, 1).

Both radii are as printed, and too small: do not repair them.
"""

from typing import Any

import numpy as np

from pbverify.catalogue.concentration.proofs.matrices import outer

APPENDIX = "Alain, appendix"


def printed_deviation(m: int, log_delta: Any, radius: float) -> Any:
    """The bound on ‖Σ_s − Σ_d‖ less its mean, from a bounded difference that is half the true one."""
    return radius**2 * (m - 1) / np.sqrt(m**3) * np.sqrt(-2 * log_delta)


def printed_radius(m: int, log_delta: float, radius: float) -> float:
    """The appendix's last line, which lacks the factor 2 of Lemma 7."""
    return radius**2 / np.sqrt(m**3) * ((m - 1) * np.sqrt(-2 * log_delta) + 2 * (m + np.sqrt(m)))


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
