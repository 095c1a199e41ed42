"""The expressions that recur in this section."""

from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import eigvalsh, norm

import pbverify as pv


class Terms(NamedTuple):
    centre: Any
    determinant: Any
    trace: Any


def budget(divergence: Any, m: int, delta: float) -> Any:
    """The right side of (2.1)."""
    return (divergence + np.log(2 * np.sqrt(m) / delta)) / m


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


def gaussian_terms(shift: np.ndarray, precision: np.ndarray, covariance: np.ndarray) -> Terms:
    """Terms (i), (ii) and (iii) of the thesis's (3.8), whose sum is twice the KL between two Gaussians.

    `shift` is the difference of the centres, `precision` the prior's, and `covariance` the posterior's.
    """
    trace = (precision * covariance).sum(axis=(-2, -1)) - shift.shape[-1]
    centre = np.vecdot(shift, np.matvec(precision, shift))
    return Terms(centre, -log_det(precision) - log_det(covariance), trace)


def terms_of_3_8(covariance_d: np.ndarray, precision_q: np.ndarray, shift: np.ndarray | None = None) -> Terms:
    """(i), (ii) and (iii), for v_d − v_q = `shift`. Only (i) depends on it."""
    shift = np.zeros(len(precision_q)) if shift is None else shift
    return gaussian_terms(shift, covariance_d, np.linalg.inv(precision_q))


def relative_prior(law: pv.Source | pv.Sample, gamma: float, variant: str = "w") -> tuple[Any, Any]:
    """Theorem B's centre p and precision A = I + γ·E vv′. Of a sample, their estimates."""
    v = law.centre
    precision = np.eye(v.shape[-1]) + gamma * (law.covariance + v[..., :, None] * v[..., None, :])
    return np.linalg.solve(precision, v[..., None])[..., 0] if variant == "w" else v, precision


def relative_bound(law: pv.FiniteSource | pv.Sample, m: int, log_delta: float, **options: Any) -> pv.KLBound:
    """Theorem B's bound, for a claim whose spaces ensure that there is one."""
    bound = pv.theorem_b(law.atoms, law.weights, m, log_delta, **options)
    if bound is None:
        raise pv.InputError(f"m = {m} is too small for γ = {options['gamma']:g}.")
    return bound


def printed_determinant_term(covariance_d: np.ndarray, precision_q: np.ndarray) -> float:
    # As printed in Lemma 5: (3.8) has det Σ_q⁻¹ in the denominator.
    return np.log(np.linalg.det(np.linalg.inv(covariance_d)) / np.linalg.det(precision_q))
