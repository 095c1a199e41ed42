"""What the appendix's steps compute on the way, without which their witnesses could not be checked."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

import pbverify as pv
from pbverify.catalogue.concentration.enumeration import every_sample
from pbverify.catalogue.concentration.proofs.appendix_radii import printed_deviation
from pbverify.catalogue.shown import Values


def neighbours(m: int, old: np.ndarray, new: np.ndarray, others: np.ndarray) -> Values:
    """The rows as the claims use them, shortened to length 1, and the two samples' sums."""
    a, c, u = (row / max(1.0, float(np.linalg.norm(row))) for row in (old, new, others))
    return {"old": a, "new": c, "others": u, "A": a + (m - 1) * u, "C": c + (m - 1) * u, "K": 1}


def signs(m: int, flips: int) -> Values:
    return {"flips": np.where(np.arange(m) < flips, -1, 1)}


def _worst(source: Any, m: int, *, centred: bool) -> tuple[pv.Sample, float, float]:
    """The sample on which ‖Σ_s − Σ_d‖ most exceeds the printed deviation, ln δ there, and the mean."""
    sample, law = every_sample(source, m)
    gap = sample.covariance_gap
    mean = law.mean(gap)
    value, _ = law.worst(
        gap - centred * mean, lambda log_delta: printed_deviation(m, log_delta, source.radius)
    )
    reached = gap - centred * mean >= value
    least = np.argmin(np.where(reached, gap, np.inf), keepdims=True)
    return sample.selected(least), logsumexp(law.log_chances[reached]), mean


def worst_deviation(source: Any, m: int) -> Values:
    sample, log_delta, mean = _worst(source, m, centred=True)
    return {
        "K": source.radius,
        r"\delta": np.exp(log_delta),
        r"\Sigma_d": source.covariance,
        r"\Sigma_s": sample.covariance[0],
        r"\mathbb{E} \|\Sigma_s - \Sigma_d\|": mean,
    }


def worst_coin(p: float, m: int) -> Values:
    sample, log_delta, _ = _worst(pv.finite_source([1, -1], [p, 1 - p]), m, centred=False)
    return {
        "K": 1,
        "k": round(m * (1 + sample.centre[0, 0]) / 2),
        r"\ln\delta": log_delta,
        r"\Sigma_d": 4 * p * (1 - p),
        r"\Sigma_s": sample.covariance[0, 0, 0],
    }
