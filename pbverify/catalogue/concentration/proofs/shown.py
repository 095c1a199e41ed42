"""The worst level and sample behind a step that tests every δ at once, for its witness."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

import pbverify as pv
from pbverify.catalogue.concentration.enumeration import every_sample
from pbverify.catalogue.concentration.proofs.appendix import printed_deviation


def _worst(source: Any, m: int, *, centred: bool) -> tuple[pv.Sample, float, float]:
    """The sample on which ‖Σ_s − Σ_d‖ most exceeds the printed deviation, ln δ there, and the mean."""
    sample, law = every_sample(source, m)
    gap = sample.covariance_gap
    mean = law.mean(gap)
    excess = gap - mean if centred else gap
    reached = excess >= law.worst(excess, printed_deviation, m, source.radius)[0]
    least = np.argmin(np.where(reached, gap, np.inf), keepdims=True)
    return sample.selected(least), logsumexp(law.log_chances[reached]), mean


def worst_deviation(source: Any, m: int) -> dict[str, Any]:
    sample, log_delta, mean = _worst(source, m, centred=True)
    return {
        "K": source.radius,
        r"\delta": np.exp(log_delta),
        r"\Sigma_d": source.covariance,
        r"\Sigma_s": sample.covariance[0],
        r"\mathbb{E} \|\Sigma_s - \Sigma_d\|": mean,
    }


def worst_coin(p: float, m: int) -> dict[str, Any]:
    sample, log_delta, _ = _worst(pv.finite_source([1, -1], [p, 1 - p]), m, centred=False)
    return {
        "K": 1,
        "k": round(m * (1 + sample.centre[0, 0]) / 2),
        r"\ln\delta": log_delta,
        r"\Sigma_d": 4 * p * (1 - p),
        r"\Sigma_s": sample.covariance[0, 0, 0],
    }
