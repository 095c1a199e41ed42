"""PAC-Bayes bounds on a finite class with a uniform prior, each with a subtly false twin.

They hold for every posterior Q at once. By Donsker and Varadhan, the largest E_Q h − KL(Q‖P) is ln E_P exp h,
so that is the left side.
"""

import numpy as np

import pbverify as pv

CLASS = {"n": pv.integers(1, 10), "source": pv.loss_sources("n")}
LEVELS = {"m": pv.integers(1, 1000), "delta": pv.reals(1e-10, 0.5, log=True)}


def worst_posterior(h):
    return np.logaddexp.reduce(h, axis=1) - np.log(h.shape[1])


def catoni_gap(sample, source, m, c):
    return worst_posterior(-m * (np.log1p(np.expm1(-c) * source.centre) + c * sample.centre))


@pv.bound(**CLASS, **LEVELS, c=pv.reals(0.1, 10))
def catoni(sample, source, m, c, delta):
    r"""$-\ln(1 - (1 - e^{-c}) R_d) - c R_s \le (\mathrm{KL} + \ln(1/\delta)) / m$."""
    return catoni_gap(sample, source, m, c), np.log(1 / delta)


@pv.bound(**CLASS, **LEVELS, c=pv.reals(0.1, 10), expect="refuted")
def catoni_twin(sample, source, m, c, delta):
    """With 0.98 ln(1/δ). It fails for a large c."""
    return catoni_gap(sample, source, m, c), 0.98 * np.log(1 / delta)


DEEP = {"m": pv.integers(1, 100_000), "log_delta": pv.reals(-200, -1), "lam": pv.reals(0.01, 1.9)}


@pv.bound(**CLASS, **DEEP)
def pac_bayes_lambda(sample, source, m, lam, log_delta):
    r"""$(1 - \lambda/2) R_d \le R_s + (\mathrm{KL} + \ln(2\sqrt m/\delta)) / m\lambda$ (Thiemann et al.)."""
    return worst_posterior(m * lam * ((1 - lam / 2) * source.centre - sample.centre)), np.log(
        2 * m**0.5
    ) - log_delta


@pv.bound(**CLASS, **DEEP, expect="refuted")
def pac_bayes_lambda_twin(sample, source, m, lam, log_delta):
    """With λ/2.5. It fails for a small risk, a small λ, a large m and a tiny δ, all at once."""
    return worst_posterior(m * lam * ((1 - lam / 2.5) * source.centre - sample.centre)), np.log(
        2 * m**0.5
    ) - log_delta


@pv.bound(**CLASS, **LEVELS, lam=pv.reals(0.1, 1000, log=True))
def alquier(sample, source, m, lam, delta):
    r"""$R_d \le R_s + \lambda/8m + (\mathrm{KL} + \ln(1/\delta)) / \lambda$."""
    return worst_posterior(lam * (source.centre - sample.centre)), lam**2 / (8 * m) + np.log(1 / delta)


@pv.bound(**CLASS, **LEVELS, lam=pv.reals(0.1, 1000, log=True), expect="refuted")
def alquier_twin(sample, source, m, lam, delta):
    """With λ/9.5m. It fails for a small δ, with λ near its best value."""
    return worst_posterior(lam * (source.centre - sample.centre)), lam**2 / (9.5 * m) + np.log(1 / delta)


@pv.bound(**CLASS, **LEVELS)
def maurer(sample, source, m, delta):
    r"""$m\,E_Q\,\mathrm{kl}(R_s \| R_d) \le \mathrm{KL} + \ln(2\sqrt m/\delta)$."""
    return worst_posterior(m * pv.binary_kl(sample.centre, source.centre)), np.log(2 * np.sqrt(m) / delta)


@pv.bound(**CLASS, **LEVELS, expect="refuted")
def maurer_twin(sample, source, m, delta):
    """With √m for 2√m, which Maurer shows to be too small. It fails at the smallest m."""
    return worst_posterior(m * pv.binary_kl(sample.centre, source.centre)), np.log(np.sqrt(m) / delta)
