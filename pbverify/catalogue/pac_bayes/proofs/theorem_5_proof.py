"""The printed proof of Theorem 5, line by line."""

from functools import partial
from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.pac_bayes import spaces, terms, transcription

PROOF = "Alain, proof of Theorem 5"
SIZES, LEVELS = pv.reals(0.001, 10, log=True), pv.reals(0.001, 0.999)
LIMITS: dict[str, Any] = {"n": spaces.DIMENSIONS, "ceiling": SIZES, "precision_q": spaces.MATRICES}


def _limit(n: int, ceiling: float, distance: float, precision: np.ndarray) -> float:
    return transcription.divergence_limit(n, ceiling, distance, np.trace(precision), terms.log_det(precision))


@pv.identity(**spaces.PRECISIONS, cite=f"{PROOF}, use of Lemma 5", expect="refuted")
def theorem_5_step_1_term_ii(covariance_d: np.ndarray, precision_q: np.ndarray) -> pv.Sides:
    r"""Term (ii) of (3.8), $\ln\frac{\det\Sigma_d^{-1}}{\det\Sigma_q^{-1}}$, is the quantity that Lemma 5
    bounds, $\ln\frac{\det\Sigma_d^{-1}}{\det\Sigma_q}$.

    Erratum (slip of the pen): In (3.8) the denominator is $\det\Sigma_q^{-1}$. From Lemma 5 onwards
    $\Sigma_q$ is handled as the posterior's covariance, though it was introduced, and stays in the theorem,
    as its precision. Either convention will do, if it is kept throughout.
    """
    term = terms.terms_of_3_8(covariance_d, precision_q).determinant
    return term, terms.printed_determinant_term(covariance_d, precision_q)


@pv.inequality(**spaces.CENTRES | spaces.ALL_MATRICES, cite=f"{PROOF}, first display", expect="refuted")
def theorem_5_step_2_three_lemmas(
    n: int, v_d: Any, v_s: Any, v_q: Any, covariance_d: Any, covariance_s: Any, precision_q: Any
) -> pv.Sides:
    r"""With $c = \|\Sigma_d - \Sigma_s\| + \|\Sigma_s\|$ and $d = \|v_d - v_s\| + \|v_s - v_q\|$:
    $2\,\mathrm{KL}(Q\|P) \le c\,(d^2 + \mathrm{tr}\,\Sigma_q) + n\ln c - \ln\det\Sigma_q - n$.

    Here $Q = \mathcal{N}(v_q, \Sigma_q^{-1})$ and $P = \mathcal{N}(v_d, \Sigma_d^{-1})$.

    Erratum (false statement): This line inherits the faults of Lemmas 5 and 6, and its right side can be
    negative. With their corrections it becomes $2\,\mathrm{KL} \le c\,(d^2 + \mathrm{tr}\,\Sigma_q^{-1}) +
    \ln\det\Sigma_q - \sum_i \ln(\lambda_i(\Sigma_s) - e) - n$, for $e = \|\Sigma_d - \Sigma_s\| <
    \lambda_{\min}(\Sigma_s)$.
    """
    ceiling, distance = terms.norm_ceiling(covariance_d, covariance_s), terms.detour(v_d, v_s, v_q)
    limit = _limit(n, ceiling, distance, precision_q)
    return sum(terms.terms_of_3_8(covariance_d, precision_q, v_d - v_q)), 2 * limit


@pv.bound(**spaces.LINEAR_CLASSES, cite=f"{PROOF}, use of Lemmas 3 and 8")
def theorem_5_step_3_both_radii(sample: pv.Sample, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - 2\delta/3$, both $\|\Sigma_d - \Sigma_s\| \le \alpha$ and
    $\|v_d - v_s\| \le \beta$.

    The level shown with each case is this $2\delta/3$.
    """
    alpha, beta = transcription.radii(m, 3 * delta / 2)
    return np.maximum(sample.covariance_gap / alpha, sample.centre_gap / beta), 1.0


@pv.inequality(**LIMITS, distance=SIZES, margins=pv.vectors(2, 0, 10), cite=f"{PROOF}, second display")
def theorem_5_step_4_substitution(
    n: int, ceiling: float, distance: float, margins: np.ndarray, precision_q: np.ndarray
) -> pv.Sides:
    r"""The right side of the first display does not fall when $c$ and $d$ grow, so the two errors may be
    replaced by $\alpha$ and $\beta$."""
    larger = _limit(n, ceiling + margins[0], distance + margins[1], precision_q)
    return _limit(n, ceiling, distance, precision_q), larger


@pv.identity(**LIMITS, cite=f"{PROOF}, second display", symbols={"ceiling": "a"}, expect="refuted")
def theorem_5_step_5_one_logarithm(n: int, ceiling: float, precision_q: np.ndarray) -> pv.Sides:
    r"""With $a = \alpha + \|\Sigma_s\|$: $n\ln a - \ln\det\Sigma_q = n\ln\frac{a}{\det\Sigma_q}$.

    Erratum (slip of the pen): Gathering the logarithms has put the factor $n$ on the determinant too. The
    right side should be $\ln\frac{a^n}{\det\Sigma_q}$.
    """
    # As printed: n on both logarithms.
    return n * np.log(ceiling) - terms.log_det(precision_q), n * np.log(ceiling / np.linalg.det(precision_q))


@pv.inequality(delta=LEVELS, cite=f"{PROOF}, the level of the second display", expect="refuted")
def theorem_5_step_6_union_bound(delta: float) -> pv.Sides:
    r"""The second display fails with probability at most $\frac{2}{3\delta}$, and (2.1) with probability at
    most $\frac{\delta}{3}$, which together are at most $\delta$.

    Erratum (slip of the pen): The level $1 - \frac{2}{3\delta}$ is negative for every $\delta < 2/3$. It
    should be $1 - \frac{2\delta}{3}$, which is what Lemmas 3 and 8 give with these radii.
    """
    return 2 / (3 * delta) + delta / 3, delta  # As printed: δ in the denominator.


@pv.costly(5)
@pv.bound(
    **spaces.SPHERES | {"m": pv.integers(100, 1000)},
    cite=f"{PROOF}, last display, with its slips mended",
    shows=partial(transcription.shown, precision="$I/a$"),
    # Hundreds of rows in tens of dimensions are too many for balls, and doubles give a largest eigenvalue well.
    tolerance=1e-9,
    expect="refuted",
)
def theorem_5_step_7_langford_seeger(sample: pv.Sample, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every posterior satisfies $\mathrm{kl}(R_s\|R_d) \le \frac{1}{m}\left[
    \frac{1}{2}\left(a((\beta + \|v_s - v_q\|)^2 + \mathrm{tr}\,\Sigma_q) + \ln\frac{a^n}{\det\Sigma_q} -
    n\right) + \ln\frac{6\sqrt{m}}{\delta}\right]$.

    Here $a = \alpha + \|\Sigma_s\|$, $\alpha = \frac{2}{\sqrt{m}}(2 + \sqrt{2\ln(6/\delta)})$ and $\beta =
    \frac{1}{\sqrt{m}}(2 + \sqrt{2\ln(3/\delta)})$. It is tested at $v_q = v_s$ and $\Sigma_q = I/a$.

    Erratum (false statement): Mending the two slips above does not save the last line. At $v_q = v_s$ and
    $\Sigma_q = I/a$ its limit on the divergence is $a\beta^2/2 + n\ln a$, which is negative once $a < 1$ and
    $n$ is large, whether $\Sigma_q$ is read as a precision or as a covariance. The cause is Lemma 5, and the
    corrected theorem replaces it.
    """
    kl, limit = transcription.at_least_limit(sample, delta, determinants=1)
    return kl, transcription.last_line(limit, m, delta)


@pv.inequality(
    limit=pv.reals(-100, 100), m=pv.integers(1, 10**6), delta=LEVELS, cite="Alain, Theorem 5 and its proof"
)
def theorem_5_step_8_statement(limit: float, m: int, delta: float) -> pv.Sides:
    r"""The statement follows from the last line: for any limit $B$ on the divergence,
    $\frac{1}{m}\left[B + \ln\frac{6\sqrt{m}}{\delta}\right] \le \frac{B}{m} + 2\ln\frac{6\sqrt{m}}{\delta}$.

    This is true, but surely not what was meant. The last term has slipped out of the factor $1/2m$, so that
    it grows with $m$.
    """
    return transcription.last_line(limit, m, delta), transcription.statement(limit, m, delta)
