"""The proof of the corrected Theorem 5.

In the steps that involve no chance, `source` and `rows` are two finite laws, which stand for the source and
the sample. Their covariances may be singular.
"""

from typing import Any

import numpy as np
from numpy.linalg import eigvalsh, norm

import pbverify as pv
from pbverify.catalogue.pac_bayes import transcription
from pbverify.catalogue.pac_bayes.spaces import (
    DIMENSIONS,
    LINEAR_CLASSES,
    MATRICES,
    RIDGES,
    SCALES,
    VECTORS,
)
from pbverify.catalogue.pac_bayes.terms import detour, log_det, operator_norm

PROOF = "Alain, Theorem 5, corrected proof"
LAWS: dict[str, Any] = {"n": DIMENSIONS, "source": pv.sources("n"), "rows": pv.sources("n"), "ridge": RIDGES}
#: By how much α exceeds the error that it bounds.
MARGINS = pv.reals(0, 2)


def _precision(source: pv.Source, ridge: float) -> np.ndarray:
    return source.covariance + ridge * np.eye(source.n)


def _alpha(source: pv.Source, rows: pv.Source, margin: float) -> float:
    return operator_norm(source.covariance - rows.covariance) + margin


def _ceiling(rows: pv.Source, alpha: float, ridge: float) -> float:
    return operator_norm(rows.covariance) + alpha + ridge


def _log_floors(rows: pv.Source, alpha: float, ridge: float) -> float:
    return np.log(np.maximum(eigvalsh(rows.covariance) - alpha, 0) + ridge).sum()


@pv.bound(**LINEAR_CLASSES, ridge=RIDGES, cite=f"{PROOF}, line 1")
def theorem_5_repair_1_good_event(
    sample: pv.Sample, source: pv.Source, m: int, delta: float, ridge: float
) -> pv.Sides:
    r"""By Lemmas 3 and 8, with probability $1 - 2\delta/3$, the prior's precision $A = \Sigma_d + \lambda I$
    satisfies $A \preceq aI$, and $\|v_d - v_s\| \le \beta$.

    The level shown with each case is this $2\delta/3$.
    """
    bound = pv.theorem_a(sample.centre, sample.covariance, m, np.log(3 * delta / 2), ridge=ridge)
    root = bound.precision_root[:, 0, 0]
    ratios = operator_norm(_precision(source, ridge)) / root**2, root * sample.centre_gap / bound.centre_error
    return np.maximum(*ratios), 1.0


@pv.inequality(**LAWS, margin=MARGINS, loc=VECTORS, scale=SCALES, cite=f"{PROOF}, line 2")
def theorem_5_repair_2_centre(
    source: pv.Source, rows: pv.Source, ridge: float, margin: float, loc: np.ndarray, scale: float
) -> pv.Sides:
    r"""If $\|\Sigma_d - \Sigma_s\| \le \alpha$, then
    $\|\mu - \eta v_d\|_A^2 \le a(\|\mu - \eta v_s\| + \eta\|v_d - v_s\|)^2$."""
    shift, ceiling = loc - scale * source.centre, _ceiling(rows, _alpha(source, rows, margin), ridge)
    distance = detour(scale * source.centre, scale * rows.centre, loc)
    return shift @ _precision(source, ridge) @ shift, ceiling * distance**2


@pv.inequality(**LAWS, margin=MARGINS, covariance=MATRICES, cite=f"{PROOF}, line 3")
def theorem_5_repair_3_trace(
    source: pv.Source, rows: pv.Source, ridge: float, margin: float, covariance: np.ndarray
) -> pv.Sides:
    r"""If $\|\Sigma_d - \Sigma_s\| \le \alpha$, then $\mathrm{tr}(AC) \le a\,\mathrm{tr}\,C$."""
    ceiling = _ceiling(rows, _alpha(source, rows, margin), ridge)
    return np.trace(_precision(source, ridge) @ covariance), ceiling * np.trace(covariance)


@pv.inequality(**LAWS, margin=MARGINS, cite=f"{PROOF}, line 4")
def theorem_5_repair_4_determinant(
    source: pv.Source, rows: pv.Source, ridge: float, margin: float
) -> pv.Sides:
    r"""If $\|\Sigma_d - \Sigma_s\| \le \alpha$, then by Weyl's inequality
    $-\ln\det A \le -\sum_i \ln((\lambda_i(\Sigma_s) - \alpha)_+ + \lambda)$."""
    return -log_det(_precision(source, ridge)), -_log_floors(rows, _alpha(source, rows, margin), ridge)


@pv.identity(
    n=DIMENSIONS,
    rows=pv.sources("n"),
    ridge=RIDGES,
    loc=VECTORS,
    covariance=MATRICES,
    scale=SCALES,
    priors=pv.integers(1, 100),
    m=pv.integers(1, 10**6),
    delta=pv.reals(1e-9, 0.5, log=True),
    cite=f"{PROOF}, line 5",
)
def theorem_5_repair_5_sum(
    rows: pv.Source,
    ridge: float,
    loc: np.ndarray,
    covariance: np.ndarray,
    scale: float,
    priors: int,
    m: int,
    delta: float,
) -> pv.Sides:
    r"""The three limits, put into (3.8), and (2.1) at the level $\delta/(3|H|)$ for each $\eta \in H$, add up
    to the right side of the theorem as `pbverify certify` computes it."""
    alpha, beta = transcription.radii(m, delta)
    spread = (norm(loc - scale * rows.centre) + scale * beta) ** 2 + np.trace(covariance)
    twice = (
        _ceiling(rows, alpha, ridge) * spread - _log_floors(rows, alpha, ridge) - log_det(covariance) - rows.n
    )
    bound = pv.theorem_a(rows.centre, rows.covariance, m, np.log(delta), ridge=ridge, priors=priors)
    return twice / 2 + np.log(6 * priors * np.sqrt(m) / delta), m * bound.budget(loc, covariance, scale)
