"""The printed proof of Lemma 5, and the proof of its correction. A term common to both sides is left out."""

import numpy as np
from numpy.linalg import eigvalsh

import pbverify as pv
from pbverify.catalogue.pac_bayes import terms
from pbverify.catalogue.pac_bayes.spaces import COVARIANCE, ESTIMATE, NEARBY, PRECISIONS
from pbverify.catalogue.pac_bayes.terms import eigenvalue_floors, log_det, nearby, operator_norm

PROOF, REPAIR = "Alain, proof of Lemma 5", "Alain, Lemma 5, corrected proof"


@pv.identity(**PRECISIONS, cite=f"{PROOF}, line 1")
def lemma_5_step_1_split_logarithm(covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""$\ln\frac{\det\Sigma_d^{-1}}{\det\Sigma_q} = -\ln\det\Sigma_d - \ln\det\Sigma_q$."""
    term = terms.printed_determinant_term(covariance_d, precision_q)
    return term, -log_det(covariance_d) - log_det(precision_q)


@pv.identity(**COVARIANCE, cite=f"{PROOF}, lines 1 and 2")
def lemma_5_step_2_eigenvalues(covariance_d: np.ndarray) -> pv.Sides:
    r"""$-\ln\det\Sigma_d = -\ln\prod_i \lambda_i(\Sigma_d) = -\sum_i \ln\lambda_i(\Sigma_d)$."""
    spectrum = eigvalsh(covariance_d)
    product = -np.log(spectrum.prod())
    return [-log_det(covariance_d), product], [product, -np.log(spectrum).sum()]


@pv.inequality(**COVARIANCE, cite=f"{PROOF}, line 2")
def lemma_5_step_3_smallest_eigenvalue(n: int, covariance_d: np.ndarray) -> pv.Sides:
    r"""$-\sum_i \ln\lambda_i(\Sigma_d) \le -n\ln\lambda_{\min}(\Sigma_d)$."""
    spectrum = eigvalsh(covariance_d)
    return -np.log(spectrum).sum(), -n * np.log(spectrum.min())


@pv.identity(**COVARIANCE, cite=f"{PROOF}, line 3", expect="refuted")
def lemma_5_step_4_operator_norm(n: int, covariance_d: np.ndarray) -> pv.Sides:
    r"""$-n\ln\lambda_{\min}(\Sigma_d) = n\ln\|\Sigma_d\|$.

    Erratum (false statement): $1/\lambda_{\min}(\Sigma_d)$ is the norm of $\Sigma_d^{-1}$, not of $\Sigma_d$.
    What is needed here is a lower limit on the eigenvalues of $\Sigma_d$, and Weyl's inequality gives one:
    $\lambda_i(\Sigma_d) \ge \lambda_i(\Sigma_s) - \|\Sigma_d - \Sigma_s\|$.
    """
    # As printed: ‖Σ_d‖ for ‖Σ_d⁻¹‖.
    return -n * np.log(eigvalsh(covariance_d)[0]), n * np.log(operator_norm(covariance_d))


@pv.inequality(**ESTIMATE, cite=f"{PROOF}, line 3")
def lemma_5_step_5_triangle(n: int, covariance_d: np.ndarray, covariance_s: np.ndarray) -> pv.Sides:
    r"""$n\ln\|\Sigma_d\| \le n\ln(\|\Sigma_d - \Sigma_s\| + \|\Sigma_s\|)$."""
    return n * np.log(operator_norm(covariance_d)), n * np.log(terms.norm_ceiling(covariance_d, covariance_s))


@pv.identity(**PRECISIONS, cite=f"{REPAIR}, line 1")
def lemma_5_repair_1_eigenvalues(covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""Term (ii) of (3.8) is $\ln\det\Sigma_q - \sum_i \ln\lambda_i(\Sigma_d)$."""
    term = terms.terms_of_3_8(covariance_d, precision_q).determinant
    return term, log_det(precision_q) - np.log(eigvalsh(covariance_d)).sum()


@pv.inequality(**ESTIMATE, cite=f"{REPAIR}, line 2")
def lemma_5_repair_2_weyl(covariance_d: np.ndarray, covariance_s: np.ndarray) -> pv.Sides:
    r"""Weyl's inequality: $\lambda_i(\Sigma_s) - e \le \lambda_i(\Sigma_d)$ for every $i$, where
    $e = \|\Sigma_d - \Sigma_s\|$."""
    return eigenvalue_floors(covariance_d, covariance_s), eigvalsh(covariance_d)


@pv.inequality(**NEARBY, cite=f"{REPAIR}, line 3")
def lemma_5_repair_3_logarithms(covariance_s: np.ndarray, towards: np.ndarray, reach: float) -> pv.Sides:
    r"""If $e < \lambda_{\min}(\Sigma_s)$, then
    $-\sum_i \ln\lambda_i(\Sigma_d) \le -\sum_i \ln(\lambda_i(\Sigma_s) - e)$."""
    covariance_d = nearby(covariance_s, towards, reach)
    return -np.log(eigvalsh(covariance_d)).sum(), -np.log(eigenvalue_floors(covariance_d, covariance_s)).sum()
