"""The proof of the oracle inequality. The note announces it and does not print it; this is Catoni's."""

from typing import Any

import numpy as np
from scipy.special import log_softmax

import pbverify as pv
from pbverify.catalogue.gibbs.finite_classes import deviation, gibbs_law, integral, kl, log_partition
from pbverify.catalogue.gibbs.spaces import CLASSES, LAWS, LEARNING, SAMPLES, TEMPERED

CITE = "Guedj, the oracle inequality (usual proof)"


def _at_worst(gaps: Any, prior: Any, inverse_temperature: float, m: int, delta: float, **_: Any) -> pv.Sides:
    """The supremum over ρ of ∫ gaps dρ − KL(ρ‖π)/λ, by the lemma, and its limit."""
    worst = log_partition(log_softmax(prior), inverse_temperature * gaps) / inverse_temperature
    return worst, deviation(inverse_temperature, m, delta)


@pv.inequality(source=pv.loss_sources(1), m=SAMPLES["m"], **TEMPERED, sign=pv.choices(1, -1), cite=CITE)
def oracle_hoeffding_moment(
    source: pv.FiniteSource, m: int, inverse_temperature: float, sign: int
) -> pv.Sides:
    r"""Hoeffding's lemma, for one hypothesis with losses in $[0, 1]$:
    $\ln \mathbb{E} \, e^{\pm \lambda (R - R_n)} \le \lambda^2 / (8n)$.
    """
    exponents = sign * inverse_temperature / m * (source.centre - source.atoms[:, 0])
    # Both sides are divided by n, the number of independent factors in the moment.
    return log_partition(np.log(source.weights), exponents), (inverse_temperature / m) ** 2 / 8


@pv.bound(**LEARNING, cite=CITE)
def oracle_upper_deviation(sample: pv.Sample, **point: Any) -> pv.Sides:
    r"""By Markov's inequality and the lemma, with probability $1 - \varepsilon$ every $\rho$ has
    $\int (R - R_n) \, d\rho - \mathrm{KL}(\rho \| \pi) / \lambda
    \le \lambda / (8n) + \ln(1 / \varepsilon) / \lambda$.

    Each sample meets the $\rho$ that is worst for it.
    """
    return _at_worst(sample.source.centre - sample.centre, **point)


@pv.inequality(**CLASSES, risks=pv.vectors("n", 0, 1), rho=LAWS, **TEMPERED, cite=CITE)
def oracle_gibbs_minimises(
    prior: np.ndarray, risks: np.ndarray, rho: np.ndarray, inverse_temperature: float
) -> pv.Sides:
    r"""The Gibbs posterior $\hat\pi_\lambda$ minimises
    $\int R_n \, d\rho + \mathrm{KL}(\rho \| \pi) / \lambda$, so any $\rho$ may take its place in that bound.
    """
    log_prior = log_softmax(prior)
    laws = np.array([gibbs_law(log_prior, -inverse_temperature * risks), log_softmax(rho)])
    at_gibbs, at_rho = integral(laws, risks) + kl(laws, log_prior) / inverse_temperature
    return at_gibbs, at_rho


@pv.bound(**LEARNING, cite=CITE)
def oracle_lower_deviation(sample: pv.Sample, **point: Any) -> pv.Sides:
    r"""The way back from $R_n$ to $R$ costs as much: with probability $1 - \varepsilon$ every $\rho$ has
    $\int (R_n - R) \, d\rho - \mathrm{KL}(\rho \| \pi) / \lambda
    \le \lambda / (8n) + \ln(1 / \varepsilon) / \lambda$. Each direction is given half of $\varepsilon$.
    """
    return _at_worst(sample.centre - sample.source.centre, **point)
