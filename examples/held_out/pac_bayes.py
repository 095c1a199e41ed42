"""Bounds on a finite class with a uniform prior P, each with a subtly false twin.

The PAC-Bayes ones hold for every posterior Q at once, so the left side is the supremum over Q. The search was not
tuned on this folder.
"""

import numpy as np

import pbverify as pv

CLASS = {
    "n": pv.integers(1, 10),
    "source": pv.loss_sources("n"),
    "m": pv.integers(1, 10_000),
    "delta": pv.reals(1e-10, 0.5, log=True),
}


def worst_posterior(h):
    """The largest E_Q h − KL(Q‖P), by Donsker and Varadhan."""
    return np.logaddexp.reduce(h, axis=1) - np.log(h.shape[1])


def worst_consistent_risk(sample, source):
    return np.where(sample.centre == 0, source.centre, 0).max(axis=1)


@pv.bound(**CLASS)
def consistent_learner(sample, source, n, m, delta):
    r"""Every hypothesis without a loss on the sample has risk at most $\ln(n/\delta)/m$ (Blumer et al.)."""
    return worst_consistent_risk(sample, source), np.log(n / delta) / m


@pv.bound(**CLASS, expect="refuted")
def consistent_learner_twin(sample, source, n, m, delta):
    """With m + 1 for m. It fails above δ = e⁻², in a narrow window of risks."""
    return worst_consistent_risk(sample, source), np.log(n / delta) / (m + 1)


def bernstein_gap(sample, source, m, lam, constant):
    penalty = constant * lam**2 * source.covariance.diagonal()
    return worst_posterior(m * (lam * (source.centre - sample.centre) - penalty))


@pv.bound(**CLASS, lam=pv.reals(0.01, 1))
def pac_bayes_bernstein(sample, source, m, lam, delta):
    r"""$R_d \le R_s + (e - 2)\lambda E_Q\sigma^2 + (\mathrm{KL} + \ln(1/\delta)) / m\lambda$ (Seldin et al.)."""
    return bernstein_gap(sample, source, m, lam, np.e - 2), np.log(1 / delta)


@pv.bound(**CLASS, lam=pv.reals(0.01, 1), expect="refuted")
def pac_bayes_bernstein_twin(sample, source, m, lam, delta):
    """With the Gaussian's ½ for e − 2. It fails for a loss that is nearly always 1, a large λ and a small δ."""
    return bernstein_gap(sample, source, m, lam, 1 / 2), np.log(1 / delta)


def unexpected_gap(sample, source, m, eta, weight):
    mean_square = sample.covariance.diagonal(axis1=1, axis2=2) + sample.centre**2
    return worst_posterior(m * (eta * (source.centre - sample.centre) - weight * mean_square))


@pv.bound(**CLASS, eta=pv.reals(0.01, 0.5))
def unexpected_bernstein(sample, source, m, eta, delta):
    r"""$\eta(R_d - R_s) \le (-\ln(1 - \eta) - \eta) V + (\mathrm{KL} + \ln(1/\delta)) / m$.

    $V$ is the sample's mean squared loss under $Q$ (Mhammedi, Grünwald and Guedj).
    """
    return unexpected_gap(sample, source, m, eta, -np.log1p(-eta) - eta), np.log(1 / delta)


@pv.bound(**CLASS, eta=pv.reals(0.01, 0.5), expect="refuted")
def unexpected_bernstein_twin(sample, source, m, eta, delta):
    """With η²/2, the first term of the series. It fails for a small risk, a large m and a small δ."""
    return unexpected_gap(sample, source, m, eta, eta**2 / 2), np.log(1 / delta)


def worst_chi_square_ratio(sample, source):
    """The largest E_Q(R_d − R_s) / √(χ²(Q‖P) + 1), or 0, by Cauchy and Schwarz."""
    return np.sqrt(np.mean(np.maximum(source.centre - sample.centre, 0) ** 2, axis=1))


@pv.bound(**CLASS)
def chi_square(sample, source, m, delta):
    r"""$R_d \le R_s + \sqrt{(\chi^2(Q \| P) + 1) E_P\sigma^2 / m\delta}$ (Alquier and Guedj)."""
    return worst_chi_square_ratio(sample, source), np.sqrt(source.covariance.diagonal().mean() / (m * delta))


@pv.bound(**CLASS, expect="refuted")
def chi_square_twin(sample, source, m, delta):
    """With the prior's mean taken outside the root. It fails when one hypothesis has all the variance."""
    return worst_chi_square_ratio(sample, source), np.sqrt(source.covariance.diagonal() / (m * delta)).mean()
