"""The proof of the corrected Theorem 5.

In the steps that involve no chance, `source` and `rows` are two finite laws, which stand for the source and
the sample. Their covariances may be singular.
"""

from typing import Any

import numpy as np
from numpy.linalg import eigvalsh, norm

import pbverify as pv
from pbverify.catalogue.pac_bayes import spaces, transcription
from pbverify.catalogue.pac_bayes.spaces import DIMENSIONS, MATRICES, RIDGES, SCALES, VECTORS
from pbverify.catalogue.pac_bayes.terms import detour, log_det, operator_norm

PROOF = "Alain, Theorem 5, corrected proof"
SAMPLE: dict[str, Any] = {"n": DIMENSIONS, "rows": pv.sources("n"), "ridge": RIDGES}
#: α exceeds the error that it bounds by `margin`.
LAWS: dict[str, Any] = {**SAMPLE, "source": pv.sources("n"), "margin": pv.reals(0, 2)}


def _precision(source: pv.Source, ridge: float) -> np.ndarray:
    return source.covariance + ridge * np.eye(source.n)


def _limits(rows: pv.Source, alpha: float, ridge: float) -> tuple[float, float]:
    """a, and the lower limit on ln det A."""
    floors = np.maximum(eigvalsh(rows.covariance) - alpha, 0) + ridge
    return operator_norm(rows.covariance) + alpha + ridge, np.log(floors).sum()


def _prior(n: int, source: pv.Source, rows: pv.Source, ridge: float, margin: float) -> tuple[Any, ...]:
    """A, and its two limits for a valid α."""
    alpha = operator_norm(source.covariance - rows.covariance) + margin
    return _precision(source, ridge), *_limits(rows, alpha, ridge)


@pv.bound(**spaces.LINEAR_CLASSES, ridge=RIDGES, cite=f"{PROOF}, line 1")
def theorem_5_repair_1_good_event(sample: pv.Sample, m: int, delta: float, ridge: float) -> pv.Sides:
    r"""By Lemmas 3 and 8, with probability $1 - 2\delta/3$, the prior's precision $A = \Sigma_d + \lambda I$
    satisfies $A \preceq aI$, and $\|v_d - v_s\| \le \beta$.

    The level shown with each case is this $2\delta/3$.
    """
    bound = pv.theorem_a(sample.centre, sample.covariance, m, np.log(3 * delta / 2), ridge=ridge)
    root = bound.precision_root[:, 0, 0]
    largest = operator_norm(_precision(sample.source, ridge))
    return np.maximum(largest / root**2, root * sample.centre_gap / bound.centre_error), 1.0


@pv.inequality(**LAWS, loc=VECTORS, scale=SCALES, cite=f"{PROOF}, line 2")
def theorem_5_repair_2_centre(loc: np.ndarray, scale: float, **laws: Any) -> pv.Sides:
    r"""If $\|\Sigma_d - \Sigma_s\| \le \alpha$, then
    $\|\mu - \eta v_d\|_A^2 \le a(\|\mu - \eta v_s\| + \eta\|v_d - v_s\|)^2$."""
    precision, ceiling, _ = _prior(**laws)
    centre, estimate = scale * laws["source"].centre, scale * laws["rows"].centre
    return (loc - centre) @ precision @ (loc - centre), ceiling * detour(centre, estimate, loc) ** 2


@pv.inequality(**LAWS, covariance=MATRICES, cite=f"{PROOF}, line 3")
def theorem_5_repair_3_trace(covariance: np.ndarray, **laws: Any) -> pv.Sides:
    r"""If $\|\Sigma_d - \Sigma_s\| \le \alpha$, then $\mathrm{tr}(AC) \le a\,\mathrm{tr}\,C$."""
    precision, ceiling, _ = _prior(**laws)
    return np.trace(precision @ covariance), ceiling * np.trace(covariance)


@pv.inequality(**LAWS, cite=f"{PROOF}, line 4")
def theorem_5_repair_4_determinant(**laws: Any) -> pv.Sides:
    r"""If $\|\Sigma_d - \Sigma_s\| \le \alpha$, then by Weyl's inequality
    $-\ln\det A \le -\sum_i \ln((\lambda_i(\Sigma_s) - \alpha)_+ + \lambda)$."""
    precision, _, log_floors = _prior(**laws)
    return -log_det(precision), -log_floors


@pv.identity(
    **SAMPLE,
    **spaces.GAUSSIANS,
    priors=pv.integers(1, 100),
    m=pv.integers(1, 10**6),
    delta=pv.reals(1e-9, 0.5, log=True),
    cite=f"{PROOF}, line 5",
)
def theorem_5_repair_5_sum(
    rows: pv.Source, ridge: float, loc: Any, covariance: Any, scale: float, priors: int, m: int, delta: float
) -> pv.Sides:
    r"""The three limits, put into (3.8), and (2.1) at the level $\delta/(3|H|)$ for each $\eta \in H$, add up
    to the right side of the theorem as `pbverify certify` computes it."""
    alpha, beta = transcription.radii(m, delta)
    spread = (norm(loc - scale * rows.centre) + scale * beta) ** 2 + np.trace(covariance)
    ceiling, log_floors = _limits(rows, alpha, ridge)
    twice = ceiling * spread - log_floors - log_det(covariance) - rows.n
    bound = pv.theorem_a(rows.centre, rows.covariance, m, np.log(delta), ridge=ridge, priors=priors)
    return twice / 2 + np.log(6 * priors * np.sqrt(m) / delta), m * bound.budget(loc, covariance, scale)
