"""Theorem 5 as printed. Its statement and the last line of its proof differ, so each is a claim."""

import pbverify as pv
from pbverify.catalogue.pac_bayes import transcription
from pbverify.catalogue.pac_bayes.proofs import theorem_5_proof
from pbverify.catalogue.pac_bayes.spaces import SPHERES
from pbverify.catalogue.steps import steps_of


@pv.bound(**SPHERES, cite="Alain, Theorem 5", expect="refuted", steps=steps_of(theorem_5_proof))
def theorem_5_printed(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every $Q = \mathcal{N}(v_q, \Sigma_q^{-1})$ satisfies
    $\mathrm{kl}(R_s\|R_d) \le \frac{1}{2m}\left[a((\beta + \|v_s - v_q\|)^2 + \mathrm{tr}\,\Sigma_q) +
    n\ln\frac{a}{\det\Sigma_q} - n\right] + 2\ln\frac{6\sqrt{m}}{\delta}$, where $a = \alpha + \|\Sigma_s\|$,
    and $\alpha$ and $\beta$ are the radii of Lemmas 8 and 3 at $\delta/3$.

    It is tested at the posterior that makes the right side least: $v_q = v_s$ and $\Sigma_q = (n/a)I$. The
    sources are spheres, since the prior exists only if $\Sigma_d$ is invertible.

    Erratum (false statement): In high dimension the right side is negative at $v_q = v_s$ and
    $\Sigma_q = (n/a)I$, on every sample. The causes are Lemma 5, the use of $\Sigma_q$ as both a precision
    and a covariance, and a stray factor $n$ on $\ln\det\Sigma_q$. The idea itself is sound: with a ridge on
    the prior's precision and a lower limit on its eigenvalues, the same plan of proof gives a true theorem.
    """
    kl, limit = transcription.at_least_limit(sample, delta, determinants=source.n)  # As printed: n ln det.
    return kl, transcription.statement(limit, m, delta)


@pv.bound(**SPHERES, cite="Alain, proof of Theorem 5, last display", expect="refuted")
def theorem_5_proof_printed(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every $Q = \mathcal{N}(v_q, \Sigma_q^{-1})$ satisfies
    $\mathrm{kl}(R_s\|R_d) \le \frac{1}{m}\left[\frac{1}{2}\left(a((\beta + \|v_s - v_q\|)^2 +
    \mathrm{tr}\,\Sigma_q) + n\ln\frac{a}{\det\Sigma_q} - n\right) + \ln\frac{6\sqrt{m}}{\delta}\right]$,
    where $a = \alpha + \|\Sigma_s\|$.

    Erratum (false statement): This line has the confidence term in its proper place, inside the factor $1/m$,
    but it shares the statement's limit on the divergence. That limit is negative at $v_q = v_s$ and
    $\Sigma_q = (n/a)I$ once $n$ is large enough. The corrected theorem has the same form, with a valid limit.
    """
    kl, limit = transcription.at_least_limit(sample, delta, determinants=source.n)  # As printed: n ln det.
    return kl, transcription.last_line(limit, m, delta)
