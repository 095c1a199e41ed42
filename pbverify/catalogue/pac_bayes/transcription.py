"""Theorem 5 as printed, in its parts. Its mistakes are kept on purpose."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.pac_bayes.linear import losses
from pbverify.catalogue.pac_bayes.terms import budget


def radii(m: int, delta: float) -> tuple[float, float]:
    """α and β."""
    return pv.bounds.covariance_radius(m, delta / 3), pv.bounds.centre_radius(m, delta / 3)


def divergence_limit(n: int, ceiling: Any, distance: Any, trace: Any, log_det: Any) -> Any:
    """The sum of Lemmas 4 to 6, halved. `trace` and `log_det` are those of Σ_q."""
    return (ceiling * (distance**2 + trace) + n * np.log(ceiling) - log_det - n) / 2


def last_line(limit: Any, m: int, delta: float) -> Any:
    return budget(limit, m, delta / 3)


def statement(limit: Any, m: int, delta: float) -> Any:
    return limit / m + 2 * np.log(6 * np.sqrt(m) / delta)


def at_least_limit(sample: pv.Sample, delta: float, *, determinants: int) -> pv.Sides:
    """kl(R_s‖R_d) and the limit on the KL, at the posterior that makes this limit least.

    With ln det Σ_q counted `determinants` times, that is v_q = v_s and Σ_q = determinants·I/(α + ‖Σ_s‖). The
    source must be symmetric, so that every true risk is ½.
    """
    n, (alpha, beta) = sample.source.n, radii(sample.m, delta)
    ceiling = alpha + np.linalg.eigvalsh(sample.covariance)[:, -1]
    precision = determinants / ceiling
    kl = pv.binary_kl(sample.mean(losses(sample.centre, np.eye(n) / precision[:, None, None])), 0.5)
    return kl, divergence_limit(n, ceiling, beta, n * precision, determinants * n * np.log(precision))


def shown(sample: pv.Sample, m: int, delta: float, precision: str = "$(n/a)I$") -> dict[str, Any]:
    """All that the right side depends on, at the posterior of `at_least_limit`."""
    (alpha, beta), norm = radii(m, delta), np.linalg.eigvalsh(sample.covariance[0])[-1]
    source = {"source": "uniform on the unit sphere", "n": sample.source.n}
    numbers = {r"\alpha": alpha, r"\beta": beta, r"\|\Sigma_s\|": norm, "a": alpha + norm}
    return source | numbers | {"v_q": "$v_s$", r"\Sigma_q": precision}
