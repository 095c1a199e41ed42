"""The printed proof of Lemma 6, and the proof of its correction."""

from typing import Any

import numpy as np
from numpy.linalg import eigvalsh, inv, svdvals

import pbverify as pv
from pbverify.catalogue.pac_bayes.spaces import ALL_MATRICES, PRECISIONS
from pbverify.catalogue.pac_bayes.terms import norm_ceiling, operator_norm, terms_of_3_8

PROOF, REPAIR = "Alain, proof of Lemma 6", "Alain, Lemma 6, corrected proof"


def _triangle(trace: float, n: int, covariance_d: np.ndarray, covariance_s: np.ndarray) -> pv.Sides:
    return operator_norm(covariance_d) * trace, norm_ceiling(covariance_d, covariance_s) * trace


@pv.identity(**PRECISIONS, cite="Alain, Lemma 6, first equality", expect="refuted")
def lemma_6_step_1_term_iii(covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""Term (iii) of (3.8), $\mathrm{tr}(\Sigma_d\Sigma_q^{-1}) - n$, is $\mathrm{tr}(\Sigma_d\Sigma_q)$.

    Erratum (misapplied): Term (iii) is $\mathrm{tr}(\Sigma_d\Sigma_q^{-1}) - n$. Every later line of the
    proof is true, and stays true with $\Sigma_q^{-1}$ in the place of $\Sigma_q$.
    """
    # As printed: Σ_q for its inverse, and no −n.
    return terms_of_3_8(covariance_d, precision_q).trace, np.trace(covariance_d @ precision_q)


@pv.inequality(**PRECISIONS, cite=f"{PROOF}, line 1")
def lemma_6_step_2_von_neumann(covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""$\mathrm{tr}(\Sigma_d\Sigma_q) \le \sum_i \sigma_i(\Sigma_d)\,\sigma_i(\Sigma_q)$, the singular values
    being in the same order."""
    return np.trace(covariance_d @ precision_q), svdvals(covariance_d) @ svdvals(precision_q)


@pv.inequality(**PRECISIONS, cite=f"{PROOF}, line 1")
def lemma_6_step_3_largest_singular_value(covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""$\sum_i \sigma_i(\Sigma_d)\,\sigma_i(\Sigma_q) \le \sum_i \|\Sigma_d\|\,\sigma_i(\Sigma_q)$."""
    values = svdvals(precision_q)
    return svdvals(covariance_d) @ values, operator_norm(covariance_d) * values.sum()


@pv.identity(**PRECISIONS, cite=f"{PROOF}, line 1")
def lemma_6_step_4_trace(covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""$\sum_i \|\Sigma_d\|\,\sigma_i(\Sigma_q) = \|\Sigma_d\| \sum_i \lambda_i(\Sigma_q) =
    \|\Sigma_d\|\,\mathrm{tr}\,\Sigma_q$."""
    sums = [svdvals(precision_q).sum(), eigvalsh(precision_q).sum(), np.trace(precision_q)]
    lines = operator_norm(covariance_d) * np.array(sums)
    return lines[:-1], lines[1:]


@pv.inequality(**ALL_MATRICES, cite=f"{PROOF}, line 2")
def lemma_6_step_5_triangle(precision_q: np.ndarray, **estimate: Any) -> pv.Sides:
    r"""$\|\Sigma_d\|\,\mathrm{tr}\,\Sigma_q \le (\|\Sigma_d - \Sigma_s\| +
    \|\Sigma_s\|)\,\mathrm{tr}\,\Sigma_q$."""
    return _triangle(np.trace(precision_q), **estimate)


@pv.inequality(**PRECISIONS, cite=f"{REPAIR}, line 1")
def lemma_6_repair_1_trace_inequality(n: int, covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""The printed argument, applied to $\Sigma_q^{-1}$: term (iii) of (3.8) satisfies
    $\mathrm{(iii)} + n \le \|\Sigma_d\|\,\mathrm{tr}\,\Sigma_q^{-1}$."""
    term = terms_of_3_8(covariance_d, precision_q).trace
    return term + n, operator_norm(covariance_d) * np.trace(inv(precision_q))


@pv.inequality(**ALL_MATRICES, cite=f"{REPAIR}, line 2")
def lemma_6_repair_2_triangle(precision_q: np.ndarray, **estimate: Any) -> pv.Sides:
    r"""$\|\Sigma_d\|\,\mathrm{tr}\,\Sigma_q^{-1} \le
    (\|\Sigma_d - \Sigma_s\| + \|\Sigma_s\|)\,\mathrm{tr}\,\Sigma_q^{-1}$."""
    return _triangle(np.trace(inv(precision_q)), **estimate)
