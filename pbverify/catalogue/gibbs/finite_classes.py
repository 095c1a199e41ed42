"""Gibbs laws on a finite class, and the oracle inequality that they satisfy.

A law is given by the logarithms of its weights, on the last axis, so that no λ makes it underflow.
"""

import math
from typing import Any

import numpy as np
from scipy.special import log_softmax


def gibbs_law(log_prior: np.ndarray, h: np.ndarray) -> np.ndarray:
    """The log-weights of the law proportional to eʰ·π. The Gibbs posterior has h = −λR_n."""
    return log_softmax(log_prior + h, axis=-1)


def log_partition(log_prior: np.ndarray, h: np.ndarray) -> Any:
    """ln ∫ eʰ dπ."""
    return np.logaddexp.reduce(log_prior + h, axis=-1)


def integral(log_law: np.ndarray, values: np.ndarray) -> Any:
    """∫ values dρ."""
    return (np.exp(log_law) * values).sum(axis=-1)


def kl(log_law: np.ndarray, log_prior: np.ndarray) -> Any:
    """KL(ρ‖π), for laws without a weight of 0."""
    return integral(log_law, log_law - log_prior)


def best_tradeoff(log_prior: np.ndarray, risks: np.ndarray, price: float) -> Any:
    """The infimum over ρ of ∫ risks dρ + price·KL(ρ‖π), by the formula of Donsker and Varadhan."""
    return -price * log_partition(log_prior, -risks / price)


def deviation(inverse_temperature: float, m: int, delta: float) -> float:
    """λ/(8m) + ln(1/δ)/λ: how far ∫R dρ may stray from ∫R_n dρ on one side, beyond KL(ρ‖π)/λ."""
    return inverse_temperature / (8 * m) - math.log(delta) / inverse_temperature


def oracle_bound(
    log_prior: np.ndarray, risks: np.ndarray, inverse_temperature: float, m: int, delta: float
) -> float:
    """The infimum over ρ of ∫R dρ + λ/(4m) + 2(KL(ρ‖π) + ln(2/δ))/λ.

    For losses in [0, 1], it bounds the risk of the Gibbs posterior with probability 1 − δ over the m rows.
    """
    tradeoff = best_tradeoff(log_prior, risks, 2 / inverse_temperature)
    return tradeoff + 2 * deviation(inverse_temperature, m, delta / 2)
