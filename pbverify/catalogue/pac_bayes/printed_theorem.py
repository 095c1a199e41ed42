"""Theorem 5 as printed. Its statement and the last line of its proof differ, so each is a claim."""

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.pac_bayes import transcription
from pbverify.catalogue.pac_bayes.proofs import theorem_5_proof
from pbverify.catalogue.pac_bayes.spaces import SPHERES

WITNESSED = SPHERES | {"shows": transcription.shown}


@pv.bound(**WITNESSED, cite="Alain, Theorem 5", expect="refuted", steps=steps_of(theorem_5_proof))
def theorem_5_printed(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every $Q = \mathcal{N}(v_q, \Sigma_q^{-1})$ satisfies
    $\mathrm{kl}(R_s\|R_d) \le \frac{1}{2m}\left[a((\beta + \|v_s - v_q\|)^2 + \mathrm{tr}\,\Sigma_q) +
    n\ln\frac{a}{\det\Sigma_q} - n\right] + 2\ln\frac{6\sqrt{m}}{\delta}$, where $a = \alpha + \|\Sigma_s\|$,
    $\alpha = \frac{2}{\sqrt{m}}(2 + \sqrt{2\ln(6/\delta)})$ and $\beta = \frac{1}{\sqrt{m}}(2 +
    \sqrt{2\ln(3/\delta)})$.

    The radii $\alpha$ and $\beta$ are those of Lemmas 8 and 3 at $\delta/3$, for $K = 1$. The theorem is
    tested at the posterior that makes the right side least: $v_q = v_s$ and $\Sigma_q = (n/a)I$. The sources
    are spheres, since the prior exists only if $\Sigma_d$ is invertible.

    Erratum (false statement): In high dimension its right side is negative, and a kl never is. That happens
    at $v_q = v_s$ and $\Sigma_q = (n/a)I$, on every sample. The root is Lemma 5, which bounds
    $-\ln\det\Sigma_d$ through the largest eigenvalue where it needs the smallest. Two slips add to it:
    $\Sigma_q$ serves as both a precision and a covariance, and $\ln\det\Sigma_q$ has a stray factor $n$.
    Mending these two does not save the theorem. The idea itself is sound: with a ridge on the prior's
    precision and a lower limit on its eigenvalues, the same plan of proof gives a true theorem.
    """
    kl, limit = transcription.at_least_limit(sample, delta, determinants=source.n)  # As printed: n ln det.
    return kl, transcription.statement(limit, m, delta)


@pv.bound(**WITNESSED, cite="Alain, Theorem 5, the last line of its proof", expect="refuted")
def theorem_5_proof_printed(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every $Q = \mathcal{N}(v_q, \Sigma_q^{-1})$ satisfies
    $\mathrm{kl}(R_s\|R_d) \le \frac{1}{m}\left[\frac{1}{2}\left(a((\beta + \|v_s - v_q\|)^2 +
    \mathrm{tr}\,\Sigma_q) + n\ln\frac{a}{\det\Sigma_q} - n\right) + \ln\frac{6\sqrt{m}}{\delta}\right]$,
    where $a = \alpha + \|\Sigma_s\|$, $\alpha = \frac{2}{\sqrt{m}}(2 + \sqrt{2\ln(6/\delta)})$ and $\beta =
    \frac{1}{\sqrt{m}}(2 + \sqrt{2\ln(3/\delta)})$.

    It is tested at $v_q = v_s$ and $\Sigma_q = (n/a)I$, on spheres.

    Erratum (false statement): This line has the confidence term in its proper place, inside the factor $1/m$,
    but it shares the statement's limit on the divergence. That limit is negative at $v_q = v_s$ and $\Sigma_q
    = (n/a)I$ once $n$ is large enough. The corrected theorem has the same form, with a valid limit.
    """
    kl, limit = transcription.at_least_limit(sample, delta, determinants=source.n)  # As printed: n ln det.
    return kl, transcription.last_line(limit, m, delta)
