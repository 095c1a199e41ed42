"""The proof of Lemma 4, line by line."""

import numpy as np
from numpy.linalg import norm

import pbverify as pv
from pbverify.catalogue.pac_bayes.spaces import CENTRES, COVARIANCE, ESTIMATE, VECTORS
from pbverify.catalogue.pac_bayes.terms import detour, norm_ceiling, operator_norm

PROOF = "Alain, proof of Lemma 4"


def _expanded(first: float, second: float) -> float:
    return first**2 + second**2 + 2 * first * second


def _weighted_lengths(covariance_d: np.ndarray, *vectors: np.ndarray) -> list[float]:
    return [np.sqrt(vector @ covariance_d @ vector) for vector in vectors]


@pv.inequality(**CENTRES | COVARIANCE, cite=f"{PROOF}, lines 1 and 2")
def lemma_4_step_1_cauchy_schwarz(
    v_d: np.ndarray, v_s: np.ndarray, v_q: np.ndarray, covariance_d: np.ndarray
) -> pv.Sides:
    r"""With $x = v_d - v_s$ and $y = v_s - v_q$: $(v_d - v_q)'\Sigma_d(v_d - v_q) \le
    \|x\|_{\Sigma_d}^2 + \|y\|_{\Sigma_d}^2 + 2\|x\|_{\Sigma_d}\|y\|_{\Sigma_d}$."""
    lengths = _weighted_lengths(covariance_d, v_d - v_s, v_s - v_q)
    return (v_d - v_q) @ covariance_d @ (v_d - v_q), _expanded(*lengths)


@pv.identity(**COVARIANCE, x=VECTORS, cite=f"{PROOF}, lines 3 and 4")
def lemma_4_step_2_cholesky(x: np.ndarray, covariance_d: np.ndarray) -> pv.Sides:
    r"""If $\Sigma_d = L'L$, then $\|x\|_{\Sigma_d}^2 = \|Lx\|^2$."""
    return x @ covariance_d @ x, norm(np.linalg.cholesky(covariance_d, upper=True) @ x) ** 2


@pv.inequality(**COVARIANCE, x=VECTORS, cite=f"{PROOF}, line 4")
def lemma_4_step_3_operator_norm(x: np.ndarray, covariance_d: np.ndarray) -> pv.Sides:
    r"""$\|Lx\|^2 \le \|\Sigma_d\|\,\|x\|^2$."""
    return norm(np.linalg.cholesky(covariance_d, upper=True) @ x) ** 2, operator_norm(covariance_d) * (x @ x)


@pv.inequality(**COVARIANCE, x=VECTORS, y=VECTORS, cite=f"{PROOF}, equation (3.9)")
def lemma_4_step_4_both_terms(x: np.ndarray, y: np.ndarray, covariance_d: np.ndarray) -> pv.Sides:
    r"""$\|x\|_{\Sigma_d}^2 + \|y\|_{\Sigma_d}^2 + 2\|x\|_{\Sigma_d}\|y\|_{\Sigma_d} \le
    \|\Sigma_d\|(\|x\|^2 + \|y\|^2 + 2\|x\|\|y\|)$."""
    plain = _expanded(np.sqrt(x @ x), np.sqrt(y @ y))
    return _expanded(*_weighted_lengths(covariance_d, x, y)), operator_norm(covariance_d) * plain


@pv.inequality(**CENTRES | ESTIMATE, cite=f"{PROOF}, last line")
def lemma_4_step_5_triangle(
    v_d: np.ndarray, v_s: np.ndarray, v_q: np.ndarray, covariance_d: np.ndarray, covariance_s: np.ndarray
) -> pv.Sides:
    r"""$\|\Sigma_d\|(\|x\|^2 + \|y\|^2 + 2\|x\|\|y\|) \le
    (\|\Sigma_d - \Sigma_s\| + \|\Sigma_s\|)(\|x\| + \|y\|)^2$."""
    plain = _expanded(*_weighted_lengths(np.eye(len(v_d)), v_d - v_s, v_s - v_q))
    ceiling = norm_ceiling(covariance_d, covariance_s)
    return operator_norm(covariance_d) * plain, ceiling * detour(v_d, v_s, v_q) ** 2
