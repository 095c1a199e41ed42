"""The note's lemma, which singles out the Gibbs law. The note prints no proof, so the steps are the usual ones."""

import numpy as np
from scipy.special import log_softmax

import pbverify as pv
from pbverify.catalogue.gibbs.finite_classes import gibbs_law, integral, kl, log_partition
from pbverify.catalogue.gibbs.spaces import CLASSES, LAWS

TILTS = CLASSES | {"h": pv.vectors("n", -50, 50), "rho": LAWS}
CITE = "Guedj, the lemma (usual proof)"


@pv.identity(**TILTS, cite=CITE, printed=False)
def donsker_varadhan_gap(prior: np.ndarray, h: np.ndarray, rho: np.ndarray) -> pv.Sides:
    r"""A law $\rho$ falls short of the log-partition function by its divergence from the Gibbs law $g$:
    $\int h \, d\rho + \mathrm{KL}(\rho \| g) = \ln \int e^h \, d\pi + \mathrm{KL}(\rho \| \pi)$.
    """
    log_prior, log_rho = log_softmax(prior), log_softmax(rho)
    lhs = integral(log_rho, h) + kl(log_rho, gibbs_law(log_prior, h))
    return lhs, log_partition(log_prior, h) + kl(log_rho, log_prior)


@pv.inequality(**TILTS, cite=CITE, printed=False)
def donsker_varadhan_gap_sign(prior: np.ndarray, h: np.ndarray, rho: np.ndarray) -> pv.Sides:
    r"""That divergence is never negative: $0 \le \mathrm{KL}(\rho \| g)$."""
    return 0.0, kl(log_softmax(rho), gibbs_law(log_softmax(prior), h))


STEPS = [donsker_varadhan_gap, donsker_varadhan_gap_sign]


@pv.identity(**TILTS, cite="Guedj, the lemma (Donsker and Varadhan's formula)", steps=STEPS)
def donsker_varadhan(prior: np.ndarray, h: np.ndarray, rho: np.ndarray) -> pv.Sides:
    r"""$\ln \int e^h \, d\pi = \sup_\rho \{ \int h \, d\rho - \mathrm{KL}(\rho \| \pi) \}$, and the Gibbs
    law $g \propto e^h \pi$ attains the supremum.

    On a finite set, two numbers must equal the left side: the value at $g$, and the larger of that and the
    value at a rival $\rho$, which the search chooses.
    """
    log_prior = log_softmax(prior)
    laws = np.array([gibbs_law(log_prior, h), log_softmax(rho)])
    values = integral(laws, h) - kl(laws, log_prior)
    return np.maximum.accumulate(values), log_partition(log_prior, h)
