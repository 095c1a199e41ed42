"""Section 3.1: the expectation prior N(v_d, I)."""

from typing import Any

import numpy as np
from numpy.linalg import norm

import pbverify as pv
from pbverify.catalogue.pac_bayes.linear import SHIFTS, against, losses, risk_divergence, with_tails
from pbverify.catalogue.pac_bayes.spaces import CENTRES, DIMENSIONS, LINEAR_CLASSES, VECTORS
from pbverify.catalogue.pac_bayes.terms import budget, detour

TWO_CENTRES: dict[str, Any] = {"n": DIMENSIONS, "v_d": VECTORS, "v_q": VECTORS}


def _divergence(v_q: np.ndarray, v_d: np.ndarray) -> float:
    return pv.kl_divergence(*(pv.posterior("gaussian", loc, np.eye(len(loc))) for loc in (v_q, v_d)))


@pv.identity(**TWO_CENTRES, cite="Alain, the sentence after (3.2)", expect="refuted")
def spherical_kl_printed(v_d: np.ndarray, v_q: np.ndarray) -> pv.Sides:
    r"""The divergence between $\mathcal{N}(v_q, I)$ and $\mathcal{N}(v_d, I)$ is the distance $\|v_q -
    v_d\|$.

    Erratum (slip of the pen): The divergence is half the square of that distance, as (3.2) has it just above.
    Nothing else depends on this sentence.
    """
    return _divergence(v_q, v_d), norm(v_q - v_d)  # As printed: neither squared nor halved.


@pv.identity(**TWO_CENTRES, cite="Alain, the sentence after (3.2), corrected", corrects=spherical_kl_printed)
def spherical_kl(v_d: np.ndarray, v_q: np.ndarray) -> pv.Sides:
    r"""$\mathrm{KL}(\mathcal{N}(v_q, I)\|\mathcal{N}(v_d, I)) = \frac{1}{2}\|v_q - v_d\|^2$."""
    return _divergence(v_q, v_d), norm(v_q - v_d) ** 2 / 2


@with_tails
@pv.bound(**LINEAR_CLASSES, **SHIFTS, cite="Alain, equation (3.2)")
def equation_3_2(sample: pv.Sample, shift: np.ndarray, n: int, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every $Q = \mathcal{N}(v_q, I)$ satisfies $\mathrm{kl}(R_s(Q)\|R_d(Q))
    \le \frac{1}{m}\left[\frac{1}{2}\|v_q - v_d\|^2 + \ln\frac{2\sqrt{m}}{\delta}\right]$.

    The prior may depend on the source, since it does not depend on the sample. On each sample $v_q$ is
    optimised, within 4 of the prior's centre on each axis.
    """
    kl = risk_divergence(sample, losses(sample.source.centre + shift, np.eye(n)))
    return kl, budget(np.vecdot(shift, shift) / 2, m, delta)


@pv.inequality(**CENTRES, cite="Alain, equation (3.3)")
def equation_3_3(v_d: np.ndarray, v_s: np.ndarray, v_q: np.ndarray) -> pv.Sides:
    r"""$\|v_d - v_q\|^2 \le (\|v_d - v_s\| + \|v_s - v_q\|)^2$."""
    return norm(v_d - v_q) ** 2, detour(v_d, v_s, v_q) ** 2


@with_tails
@pv.bound(**LINEAR_CLASSES, **SHIFTS, cite="Alain, equation (3.6)")
def equation_3_6(sample: pv.Sample, shift: np.ndarray, n: int, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every $Q = \mathcal{N}(v_q, I)$ satisfies $\mathrm{kl}(R_s(Q)\|R_d(Q))
    \le \frac{1}{m}\left[\frac{1}{2}(\|v_q - v_s\| + \beta)^2 + \ln\frac{4\sqrt{m}}{\delta}\right]$, where
    $\beta = \frac{K}{\sqrt{m}}\left(2 + \sqrt{2\ln(2/\delta)}\right)$.

    This is the bound of Parrado-Hernández et al., as `pbverify certify` computes it. On each sample $v_q$ is
    optimised, within 4 of $v_s$ on each axis.
    """
    return against(sample, pv.equation_3_6(sample.centre, m, np.log(delta)), shift, np.eye(n))
