"""The expressions that recur in section 3.2."""

from typing import NamedTuple

import numpy as np
from numpy.linalg import eigvalsh, norm

from pbverify.catalogue.pac_bayes.adversaries.divergence import gaussian_terms


class Terms(NamedTuple):
    centre: float
    determinant: float
    trace: float


def log_det(matrix: np.ndarray) -> float:
    return np.linalg.slogdet(matrix).logabsdet


def operator_norm(symmetric: np.ndarray) -> float:
    return np.abs(eigvalsh(symmetric)).max()


def norm_ceiling(covariance_d: np.ndarray, covariance_s: np.ndarray) -> float:
    """‖Σ_d − Σ_s‖ + ‖Σ_s‖."""
    return operator_norm(covariance_d - covariance_s) + operator_norm(covariance_s)


def detour(v_d: np.ndarray, v_s: np.ndarray, v_q: np.ndarray) -> float:
    """‖v_d − v_s‖ + ‖v_s − v_q‖."""
    return float(norm(v_d - v_s) + norm(v_s - v_q))


def eigenvalue_floors(covariance_d: np.ndarray, covariance_s: np.ndarray) -> np.ndarray:
    """λᵢ(Σ_s) − ‖Σ_d − Σ_s‖, in ascending order."""
    return eigvalsh(covariance_s) - operator_norm(covariance_d - covariance_s)


def nearby(covariance_s: np.ndarray, towards: np.ndarray, reach: float) -> np.ndarray:
    """A Σ_d on the way from Σ_s to `towards`, at a distance of at most `reach`·λ_min(Σ_s).

    Every pair that meets the corrected Lemma 5's condition arises so. Independent matrices seldom meet it.
    """
    change, allowed = towards - covariance_s, reach * eigvalsh(covariance_s)[0]
    distance = operator_norm(change)
    return towards if distance <= allowed else covariance_s + allowed / distance * change


def terms_of_3_8(covariance_d: np.ndarray, precision_q: np.ndarray, shift: np.ndarray | None = None) -> Terms:
    """(i), (ii) and (iii), for v_d − v_q = `shift`. Only (i) depends on it."""
    shift = np.zeros(len(precision_q)) if shift is None else shift
    return Terms(*gaussian_terms(shift, covariance_d, np.linalg.inv(precision_q)))


def printed_determinant_term(covariance_d: np.ndarray, precision_q: np.ndarray) -> float:
    # As printed in Lemma 5: (3.8) has det Σ_q⁻¹ in the denominator.
    return np.log(np.linalg.det(np.linalg.inv(covariance_d)) / np.linalg.det(precision_q))
