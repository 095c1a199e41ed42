"""Section 3.2: the divergence (3.8) from a prior with a full covariance, and the lemmas on its terms."""

import numpy as np
from numpy.linalg import inv

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.pac_bayes import spaces, terms
from pbverify.catalogue.pac_bayes.proofs import lemma_4_proof, lemma_5_proof, lemma_6_proof
from pbverify.catalogue.pac_bayes.spaces import ALL_MATRICES
from pbverify.catalogue.pac_bayes.terms import log_det, norm_ceiling, terms_of_3_8


@pv.identity(n=spaces.DIMENSIONS, source=pv.sources("n"), cite="Alain, equation (3.7)")
def equation_3_7(source: pv.FiniteSource) -> pv.Sides:
    r"""$\mathbb{E}\,xx' - v_d v_d'$ is the covariance of $v = yx$, whatever the labels $y = \pm 1$."""
    x = source.atoms * np.resize([1, -1], (len(source.atoms), 1))
    return (source.weights * x.T) @ x - np.outer(source.centre, source.centre), source.covariance


@pv.identity(**spaces.PRECISIONS, v_d=spaces.VECTORS, v_q=spaces.VECTORS, cite="Alain, equation (3.8)")
def equation_3_8(
    v_d: np.ndarray, v_q: np.ndarray, covariance_d: np.ndarray, precision_q: np.ndarray
) -> pv.Sides:
    r"""For $Q = \mathcal{N}(v_q, \Sigma_q^{-1})$ and $P = \mathcal{N}(v_d, \Sigma_d^{-1})$,
    $2\,\mathrm{KL}(Q\|P)$ is the sum of (i) $(v_d - v_q)'\Sigma_d(v_d - v_q)$, (ii)
    $\ln\frac{\det\Sigma_d^{-1}}{\det\Sigma_q^{-1}}$ and (iii) $\mathrm{tr}(\Sigma_d\Sigma_q^{-1}) - n$.

    Both matrices are precisions here: the source's covariance $\Sigma_d$ serves as the prior's precision.
    """
    q, p = pv.posterior("gaussian", v_q, inv(precision_q)), pv.posterior("gaussian", v_d, inv(covariance_d))
    return 2 * pv.kl_divergence(q, p), sum(terms_of_3_8(covariance_d, precision_q, v_d - v_q))


@pv.inequality(**spaces.CENTRES | spaces.ESTIMATE, cite="Alain, Lemma 4", steps=steps_of(lemma_4_proof))
def lemma_4(
    v_d: np.ndarray, v_s: np.ndarray, v_q: np.ndarray, covariance_d: np.ndarray, covariance_s: np.ndarray
) -> pv.Sides:
    r"""$(v_d - v_q)'\Sigma_d(v_d - v_q) \le
    (\|\Sigma_d - \Sigma_s\| + \|\Sigma_s\|)(\|v_d - v_s\| + \|v_s - v_q\|)^2$."""
    term = (v_d - v_q) @ covariance_d @ (v_d - v_q)
    return term, norm_ceiling(covariance_d, covariance_s) * terms.detour(v_d, v_s, v_q) ** 2


@pv.inequality(
    **ALL_MATRICES, cite="Alain, Lemma 5", expect="refuted", steps=steps_of(lemma_5_proof, "lemma_5_step")
)
def lemma_5_printed(
    n: int, covariance_d: np.ndarray, covariance_s: np.ndarray, precision_q: np.ndarray
) -> pv.Sides:
    r"""$\ln\frac{\det\Sigma_d^{-1}}{\det\Sigma_q} \le
    n\ln(\|\Sigma_d - \Sigma_s\| + \|\Sigma_s\|) - \ln\det\Sigma_q$.

    Erratum (false statement): The proof takes $1/\lambda_{\min}(\Sigma_d)$ for $\|\Sigma_d\|$. The left side
    grows as $\Sigma_d$ nears a singular matrix, so no upper limit on $\Sigma_d$ can control it; a lower limit
    does, by Weyl's inequality. The correction also restores $\det\Sigma_q^{-1}$, which term (ii) has in
    (3.8).
    """
    # As printed.
    limit = n * np.log(norm_ceiling(covariance_d, covariance_s)) - log_det(precision_q)
    return terms.printed_determinant_term(covariance_d, precision_q), limit


@pv.inequality(
    **spaces.NEARBY,
    precision_q=spaces.MATRICES,
    cite="Alain, Lemma 5, corrected",
    corrects=lemma_5_printed,
    steps=steps_of(lemma_5_proof, "lemma_5_repair"),
)
def lemma_5(covariance_s: np.ndarray, towards: np.ndarray, reach: float, precision_q: np.ndarray) -> pv.Sides:
    r"""If $e = \|\Sigma_d - \Sigma_s\| < \lambda_{\min}(\Sigma_s)$, then term (ii) of (3.8) is at most
    $\ln\det\Sigma_q - \sum_i \ln(\lambda_i(\Sigma_s) - e)$.

    To meet the condition, $\Sigma_d$ is taken on the way from $\Sigma_s$ to the matrix `towards`, with $e$ at
    most `reach` times $\lambda_{\min}(\Sigma_s)$.
    """
    covariance_d = terms.nearby(covariance_s, towards, reach)
    limit = log_det(precision_q) - np.log(terms.eigenvalue_floors(covariance_d, covariance_s)).sum()
    return terms_of_3_8(covariance_d, precision_q).determinant, limit


@pv.inequality(
    **ALL_MATRICES, cite="Alain, Lemma 6", expect="refuted", steps=steps_of(lemma_6_proof, "lemma_6_step")
)
def lemma_6_printed(covariance_d: np.ndarray, covariance_s: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""Term (iii) of (3.8), $\mathrm{tr}(\Sigma_d\Sigma_q^{-1}) - n$, is at most $(\|\Sigma_d - \Sigma_s\| +
    \|\Sigma_s\|)\,\mathrm{tr}\,\Sigma_q$.

    Erratum (misapplied): A true inequality is misapplied. The lemma correctly bounds
    $\mathrm{tr}(\Sigma_d\Sigma_q)$, but it is offered as a bound on term (iii), which has $\Sigma_q^{-1}$:
    the posterior's precision has been taken for its covariance. The same argument, applied to
    $\Sigma_q^{-1}$, gives the correction.
    """
    # As printed: Σ_q for its inverse.
    limit = norm_ceiling(covariance_d, covariance_s) * np.trace(precision_q)
    return terms_of_3_8(covariance_d, precision_q).trace, limit


@pv.inequality(
    **ALL_MATRICES,
    cite="Alain, Lemma 6, corrected",
    corrects=lemma_6_printed,
    steps=steps_of(lemma_6_proof, "lemma_6_repair"),
)
def lemma_6(n: int, covariance_d: np.ndarray, covariance_s: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""Term (iii) of (3.8) is at most $(\|\Sigma_d - \Sigma_s\| + \|\Sigma_s\|)\,\mathrm{tr}\,\Sigma_q^{-1} -
    n$."""
    limit = norm_ceiling(covariance_d, covariance_s) * np.trace(inv(precision_q)) - n
    return terms_of_3_8(covariance_d, precision_q).trace, limit
