"""Theorem 5 as printed, in its parts. Its mistakes are kept on purpose."""

import numpy as np

import pbverify as pv
from pbverify.bounds import concentration
from pbverify.bounds.comparators import KL
from pbverify.bounds.pac_bayes import langford_seeger_budget
from pbverify.catalogue.pac_bayes.adversaries.linear import gaussian_risks
from pbverify.numerics.arrays import Array


def radii(m: int, delta: float) -> tuple[float, float]:
    """α and β."""
    log_third = np.log(delta / 3)
    return concentration.covariance_radius(m, log_third), concentration.centre_radius(m, log_third)


def divergence_limit(n: int, ceiling: Array, distance: Array, trace: Array, log_det: Array) -> Array:
    """The sum of Lemmas 4 to 6, halved. `trace` and `log_det` are those of Σ_q."""
    return (ceiling * (distance**2 + trace) + n * np.log(ceiling) - log_det - n) / 2


def last_line(limit: Array, m: int, delta: float) -> Array:
    return langford_seeger_budget(limit, m, np.log(delta / 3))


def statement(limit: Array, m: int, delta: float) -> Array:
    return limit / m + 2 * np.log(6 * np.sqrt(m) / delta)


def at_least_limit(sample: pv.Sample, delta: float, *, determinants: int) -> pv.Sides:
    """kl(R_s‖R_d) and the limit on the KL, at the posterior that makes this limit least.

    With ln det Σ_q counted `determinants` times, that is v_q = v_s and Σ_q = determinants·I/(α + ‖Σ_s‖).
    """
    n, (alpha, beta) = sample.source.n, radii(sample.m, delta)
    ceiling = alpha + np.linalg.eigvalsh(sample.covariance)[:, -1]
    precision = determinants / ceiling
    risks = gaussian_risks(sample, sample.centre, np.eye(n) / precision[:, None, None])
    return KL(*risks), divergence_limit(n, ceiling, beta, n * precision, determinants * n * np.log(precision))
