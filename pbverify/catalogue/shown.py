"""What a reader needs, beside a witness's arguments, to check it by hand: the claims' `shows` functions."""

import re
from typing import Any

import numpy as np
from scipy.special import logsumexp

import pbverify as pv
from pbverify.catalogue.concentration.enumeration import every_sample
from pbverify.catalogue.concentration.proofs.appendix_radii import printed_deviation

Values = dict[str, Any]

GENERATORS = {"gaussian": "$e^{-u/2}$", "laplace_generator": r"$e^{-\sqrt{u}}$"}


def usual(statement: str, /, **point: Any) -> Values:
    """The thesis's K, g and r, where the statement uses them."""
    values: Values = {}
    if re.search("K(?!L)", statement) and "source" in point:
        values["K"] = point["source"].radius
    if "g)" in statement and point.get("family") in GENERATORS:
        values["g(u)"] = GENERATORS[point["family"]]
    if "$r = " in statement and {"loc", "scatter", "x"} <= point.keys():
        x = point["x"]
        values["r"] = -point["loc"] @ x / np.sqrt(x @ point["scatter"] @ x)
    return values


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


def mended_theorem_5(sample: pv.Sample, m: int, delta: float) -> Values:
    """All that the right side depends on, at v_q = v_s."""
    alpha = 2 * (2 + np.sqrt(2 * np.log(6 / delta))) / np.sqrt(m)
    beta = (2 + np.sqrt(2 * np.log(3 / delta))) / np.sqrt(m)
    norm = np.linalg.eigvalsh(sample.covariance[0])[-1]
    return {
        "source": "uniform on the unit sphere",
        "n": sample.source.n,
        r"\alpha": alpha,
        r"\beta": beta,
        r"\|\Sigma_s\|": norm,
        "a": alpha + norm,
        "v_q": "$v_s$",
        r"\Sigma_q": "$I/a$",
    }


def theorem_5(sample: pv.Sample, m: int, delta: float) -> Values:
    return mended_theorem_5(sample, m, delta) | {r"\Sigma_q": "$(n/a)I$"}
