"""The proof of the variational formula. The note cites it and does not print it; this is the usual one."""

import numpy as np
from scipy.special import log_softmax

import pbverify as pv
from pbverify.catalogue.gibbs.finite_classes import gibbs_law, integral, kl, log_partition
from pbverify.catalogue.gibbs.spaces import CLASSES, FUNCTIONS, LAWS

CITE = "Guedj, the lemma (usual proof)"


@pv.identity(**CLASSES, h=FUNCTIONS, rho=LAWS, cite=CITE, printed=False)
def donsker_varadhan_gap(prior: np.ndarray, h: np.ndarray, rho: np.ndarray) -> tuple[float, float]:
    r"""A law $\rho$ falls short of the log-partition function by its divergence from the Gibbs law $g$:
    $\int h \, d\rho + \mathrm{KL}(\rho \| g) = \ln \int e^h \, d\pi + \mathrm{KL}(\rho \| \pi)$.
    """
    log_prior, log_rho = log_softmax(prior), log_softmax(rho)
    return (
        integral(log_rho, h) + kl(log_rho, gibbs_law(log_prior, h)),
        log_partition(log_prior, h) + kl(log_rho, log_prior),
    )


@pv.inequality(**CLASSES, h=FUNCTIONS, rho=LAWS, cite=CITE, printed=False)
def donsker_varadhan_gap_sign(prior: np.ndarray, h: np.ndarray, rho: np.ndarray) -> tuple[float, float]:
    r"""That divergence is never negative: $0 \le \mathrm{KL}(\rho \| g)$."""
    return 0.0, kl(log_softmax(rho), gibbs_law(log_softmax(prior), h))
