"""The note's lemma, which singles out the Gibbs law."""

import numpy as np
from scipy.special import log_softmax

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.gibbs import variational_steps
from pbverify.catalogue.gibbs.finite_classes import gibbs_law, integral, kl, log_partition
from pbverify.catalogue.gibbs.spaces import CLASSES, FUNCTIONS, LAWS


@pv.identity(
    **CLASSES,
    h=FUNCTIONS,
    rho=LAWS,
    cite="Guedj, the lemma (Donsker and Varadhan's formula)",
    steps=steps_of(variational_steps),
)
def donsker_varadhan(prior: np.ndarray, h: np.ndarray, rho: np.ndarray) -> tuple[np.ndarray, float]:
    r"""$\ln \int e^h \, d\pi = \sup_\rho \{ \int h \, d\rho - \mathrm{KL}(\rho \| \pi) \}$, and the Gibbs
    law $g \propto e^h \pi$ attains the supremum.

    On a finite set, two numbers must equal the left side: the value at $g$, and the larger of that and the
    value at a rival $\rho$, which the search chooses.
    """
    log_prior = log_softmax(prior)
    laws = np.array([gibbs_law(log_prior, h), log_softmax(rho)])
    values = integral(laws, h) - kl(laws, log_prior)
    return np.maximum.accumulate(values), log_partition(log_prior, h)
