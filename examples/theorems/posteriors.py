"""PAC-Bayes bounds as they are printed: for every posterior q on n hypotheses. Each has a false twin."""

import numpy as np
from scipy.special import softmax

import pbverify as pv

CLASS = {
    "n": pv.integers(2, 6),
    "source": pv.loss_sources("n"),
    "prior": pv.simplex("n"),
    "q": pv.every(pv.simplex("n")),
    "m": pv.integers(2, 500),
    "delta": pv.reals(1e-6, 0.5, log=True),
}


def risks(q, sample):
    """The empirical risk of q, and its true risk."""
    return np.vecdot(q, sample.centre), q @ sample.source.centre


@pv.bound(**CLASS, cite="Maurer (2004), Theorem 5")
def kl(sample, prior, q, m, delta):
    r"""$\mathrm{kl}(\hat R(q) \| R(q)) \le (\mathrm{KL}(q \| \pi) + \ln(2\sqrt m/\delta))/m$."""
    return pv.binary_kl(*risks(q, sample)), (pv.kl(q, prior) + np.log(2 * np.sqrt(m) / delta)) / m


@pv.bound(**CLASS, expect="refuted")
def kl_twin(sample, prior, q, m, delta):
    r"""Without $2\sqrt m$."""
    return pv.binary_kl(*risks(q, sample)), (pv.kl(q, prior) + np.log(1 / delta)) / m


def catoni_gap(empirical, true, c):
    return -np.log1p(np.expm1(-c) * true) - c * empirical


@pv.bound(**CLASS, c=pv.reals(0.01, 10, log=True), cite="Catoni (2007), Theorem 1.2.6")
def catoni(sample, prior, q, m, delta, c):
    r"""$-\ln(1 - (1 - e^{-C}) R(q)) - C \hat R(q) \le (\mathrm{KL}(q \| \pi) + \ln(1/\delta))/m$."""
    return catoni_gap(*risks(q, sample), c), (pv.kl(q, prior) + np.log(1 / delta)) / m


@pv.bound(**CLASS, c=pv.reals(0.01, 10, log=True), expect="refuted")
def catoni_twin(sample, prior, q, m, delta, c):
    """With nine tenths of the divergence."""
    return catoni_gap(*risks(q, sample), c), (0.9 * pv.kl(q, prior) + np.log(1 / delta)) / m


EVERY_LAMBDA = {**CLASS, "lam": pv.every(pv.reals(0.01, 1.99))}


@pv.bound(**EVERY_LAMBDA, cite="Thiemann, Igel, Wintenberger and Seldin (2017)")
def pac_bayes_lambda(sample, prior, q, m, delta, lam):
    r"""For all $\lambda$, $(1 - \lambda/2) R(q) \le \hat R(q) + (\mathrm{KL} + \ln(2\sqrt m/\delta))/\lambda m$."""
    empirical, true = risks(q, sample)
    return (1 - lam / 2) * true, empirical + (pv.kl(q, prior) + np.log(2 * np.sqrt(m) / delta)) / (lam * m)


@pv.bound(**EVERY_LAMBDA, expect="refuted")
def pac_bayes_lambda_twin(sample, prior, q, m, delta, lam):
    r"""With $\lambda/8$ for $\lambda/2$."""
    empirical, true = risks(q, sample)
    return (1 - lam / 8) * true, empirical + (pv.kl(q, prior) + np.log(2 * np.sqrt(m) / delta)) / (lam * m)


def observed_variance(q, sample):
    return np.vecdot(q, sample.covariance.diagonal(axis1=1, axis2=2)) * sample.m / (sample.m - 1)


@pv.bound(**CLASS, eta=pv.reals(0.01, 1), lam=pv.reals(0.01, 0.9), cite="Tolstikhin and Seldin (2013)")
def empirical_bernstein(sample, prior, q, m, delta, eta, lam):
    """Bernstein's inequality, with the variance bounded from the sample. Each step has half of δ."""
    empirical, true = risks(q, sample)
    cost = (pv.kl(q, prior) + np.log(2 / delta)) / m
    variance = (observed_variance(q, sample) + cost / lam) / (1 - lam * m / (2 * (m - 1)))
    return true - empirical, (np.e - 2) * eta * variance + cost / eta


@pv.bound(**CLASS, eta=pv.reals(0.01, 1), expect="refuted")
def empirical_bernstein_twin(sample, prior, q, m, delta, eta):
    """With the observed variance taken for the true one."""
    empirical, true = risks(q, sample)
    cost = (pv.kl(q, prior) + np.log(2 / delta)) / m
    return true - empirical, (np.e - 2) * eta * observed_variance(q, sample) + cost / eta


@pv.bound(**CLASS, eta=pv.reals(0.01, 0.5), cite="Mhammedi, Grünwald and Guedj (2019)")
def unexpected_bernstein(sample, prior, q, m, delta, eta):
    """The observed second moment stands in for the variance, at the price of a larger constant."""
    empirical, true = risks(q, sample)
    penalty = (-np.log1p(-eta) - eta) * np.vecdot(q, sample.mean(np.square))
    return eta * (true - empirical), penalty + (pv.kl(q, prior) + np.log(1 / delta)) / m


@pv.bound(**CLASS, eta=pv.reals(0.01, 0.5), expect="refuted")
def unexpected_bernstein_twin(sample, prior, q, m, delta, eta):
    """With η²/3 for that constant."""
    empirical, true = risks(q, sample)
    penalty = eta**2 / 3 * np.vecdot(q, sample.mean(np.square))
    return eta * (true - empirical), penalty + (pv.kl(q, prior) + np.log(1 / delta)) / m


def halves(q, sample):
    """How far the losses lie above 1/2, and below it, each scaled to [0, 1]."""
    above, below = (
        sample.mean(lambda loss: (2 * loss - 1).clip(0)),
        sample.mean(lambda loss: (1 - 2 * loss).clip(0)),
    )
    return np.vecdot(q, above), np.vecdot(q, below)


@pv.costly(2)
@pv.bound(**CLASS, cite="Wu and Seldin (2022)")
def split_kl(sample, source, prior, q, m, delta):
    """The parts of the loss above and below 1/2 each get a kl bound."""
    above, below = halves(q, sample)
    budget = (pv.kl(q, prior) + np.log(4 * np.sqrt(m) / delta)) / m
    return q @ source.centre, (
        1 + pv.kl_inverse_upper(above, budget) - pv.kl_inverse_lower(below, budget)
    ) / 2


@pv.costly(2)
@pv.bound(**CLASS, expect="refuted")
def split_kl_twin(sample, source, prior, q, m, delta):
    """With the part below taken as observed."""
    above, below = halves(q, sample)
    budget = (pv.kl(q, prior) + np.log(4 * np.sqrt(m) / delta)) / m
    return q @ source.centre, (1 + pv.kl_inverse_upper(above, budget) - below) / 2


VOTERS = {**CLASS, "source": pv.loss_sources("n", values=(0, 1))}


def vote_and_tandem(sample, prior, q, delta):
    """The majority vote's risk, and the bound on the chance that two voters both err."""
    vote = sample.source.mean(lambda errors: np.matvec(errors, q) >= 1 / 2)
    budget = (2 * pv.kl(q, prior) + np.log(2 * np.sqrt(sample.m) / delta)) / sample.m
    return vote, pv.kl_inverse_upper(sample.mean(lambda errors: np.matvec(errors, q) ** 2), budget)


@pv.costly(2)
@pv.bound(**VOTERS, cite="Masegosa, Lorenzen, Igel and Seldin (2020)")
def tandem(sample, prior, q, delta):
    """A weighted majority vote errs at most four times as often as two of its voters together."""
    vote, both = vote_and_tandem(sample, prior, q, delta)
    return vote, 4 * both


@pv.costly(2)
@pv.bound(**VOTERS, expect="refuted")
def tandem_twin(sample, prior, q, delta):
    """With three for four."""
    vote, both = vote_and_tandem(sample, prior, q, delta)
    return vote, 3 * both


LEARNT = {name: space for name, space in CLASS.items() if name != "prior"}
LEARNT |= {"m": pv.integers(2, 100), "c": pv.reals(0.01, 10, log=True), "beta": pv.reals(0, 100)}


@pv.bound(**LEARNT, cite="Ambroladze, Parrado-Hernández and Shawe-Taylor (2007)")
def learnt_prior(sample, q, m, delta, c, beta):
    """The prior is learnt on half of the rows, and the risk is measured on the others."""
    first, rest = sample.split(m // 2)
    prior = softmax(-beta * first.centre, axis=-1)
    return catoni_gap(*risks(q, rest), c), (pv.kl(q, prior) + np.log(1 / delta)) / rest.m


@pv.bound(**LEARNT, expect="refuted")
def learnt_prior_twin(sample, q, m, delta, c, beta):
    """With the risk measured on all the rows."""
    prior = softmax(-beta * sample.split(m // 2)[0].centre, axis=-1)
    return catoni_gap(*risks(q, sample), c), (pv.kl(q, prior) + np.log(1 / delta)) / m


GIBBS = {name: space for name, space in LEARNT.items() if name != "q"}


def one_draw(sample, rng, beta):
    """The risks of one hypothesis from the Gibbs posterior, and ln(q/π) there, for a uniform prior."""
    q = softmax(-beta * sample.centre, axis=-1)
    drawn = np.eye(q.shape[1])[(rng.random((len(q), 1)) > q.cumsum(axis=1)[:, :-1]).sum(axis=1)]
    return *risks(drawn, sample), np.log(np.vecdot(drawn, q) * q.shape[1])


@pv.bound(**GIBBS, cite="Catoni (2007), Theorem 1.2.7")
def single_draw(sample, rng, m, delta, c, beta):
    """For one draw from the posterior, the log ratio of the masses takes the divergence's place."""
    empirical, true, log_ratio = one_draw(sample, rng, beta)
    return catoni_gap(empirical, true, c), (log_ratio + np.log(1 / delta)) / m


@pv.bound(**GIBBS, expect="refuted")
def single_draw_twin(sample, rng, m, delta, c, beta):
    """With half of that ratio."""
    empirical, true, log_ratio = one_draw(sample, rng, beta)
    return catoni_gap(empirical, true, c), (log_ratio / 2 + np.log(1 / delta)) / m
