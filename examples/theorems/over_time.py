"""Bounds that hold at all times at once: the sides have an entry for each time. Each has a false twin."""

import numpy as np

import pbverify as pv

LEVELS = {"m": pv.integers(1, 300), "delta": pv.reals(1e-9, 0.5, log=True)}
LOSSES = {"source": pv.loss_sources(1), **LEVELS}


def capital(sample, bets):
    """After each row, from betting these shares of it on the row lying above its mean."""
    return (1 + bets * (sample.rows[..., 0] - sample.source.centre[0])).cumprod(axis=1)


@pv.bound(**LOSSES, lam=pv.reals(0, 1), cite="Ville (1939)")
def ville(sample, delta, lam):
    r"""A fair game that starts from 1 never pays more than $1/\delta$."""
    return capital(sample, lam), 1 / delta


@pv.bound(**LOSSES, lam=pv.reals(0, 1), expect="refuted")
def ville_twin(sample, delta, lam):
    """With a tenth less."""
    return capital(sample, lam), 0.9 / delta


@pv.bound(source=pv.martingales(), **LEVELS, cite="Howard, Ramdas, McAuliffe and Sekhon (2021)")
def stitched(sample, m, delta):
    r"""$S_t \le 1.7 \sqrt{t (\ln\ln 2t + 0.72 \ln(5.2/\delta))}$ for all $t$."""
    t = np.arange(1, m + 1)
    return sample.rows[..., 0].cumsum(axis=1), 1.7 * np.sqrt(
        t * (np.log(np.log(2 * t)) + 0.72 * np.log(5.2 / delta))
    )


@pv.bound(source=pv.martingales(), **LEVELS, expect="refuted")
def stitched_twin(sample, m, delta):
    """With the radius that holds at each one time."""
    t = np.arange(1, m + 1)
    return sample.rows[..., 0].cumsum(axis=1), np.sqrt(2 * t * np.log(1 / delta))


def running_means(sample):
    return sample.rows.cumsum(axis=1) / np.arange(1, sample.m + 1)[:, None]


@pv.bound(**LOSSES, cite="Waudby-Smith and Ramdas (2024)")
def betting(sample, source, delta):
    """A bettor who follows the rows so far never rejects the true mean."""
    lead = running_means(sample)[..., 0] - source.centre[0]
    bets = np.clip(4 * np.pad(lead[:, :-1], ((0, 0), (1, 0))), -1 / 2, 1 / 2)
    return capital(sample, bets), 1 / delta


@pv.bound(**LOSSES, expect="refuted")
def betting_twin(sample, source, delta):
    """With a running mean that already holds the row bet on."""
    lead = running_means(sample)[..., 0] - source.centre[0]
    return capital(sample, np.clip(4 * lead, -1 / 2, 1 / 2)), 1 / delta


CLASS = {
    "n": pv.integers(2, 4),
    "source": pv.loss_sources("n"),
    "prior": pv.simplex("n"),
    "q": pv.every(pv.simplex("n")),
    "m": pv.integers(1, 100),
    "delta": pv.reals(1e-6, 0.5, log=True),
}


@pv.bound(**CLASS, lam=pv.reals(0.01, 10, log=True), cite="Chugg, Wang and Ramdas (2023)")
def anytime_pac_bayes(sample, source, prior, q, m, delta, lam):
    r"""For all $t$ and $q$, $R(q) - \hat R_t(q) \le \lambda/8 + (\mathrm{KL}(q \| \pi) + \ln(1/\delta))/\lambda t$."""
    cost = (pv.kl(q, prior)[:, None] + np.log(1 / delta)) / np.arange(1, m + 1)
    return np.matvec(source.centre - running_means(sample), q), lam / 8 + cost / lam


@pv.bound(**CLASS, expect="refuted")
def anytime_pac_bayes_twin(sample, source, prior, q, m, delta):
    r"""With the best $\lambda$ for each $t$ and $q$, which was to be fixed in advance."""
    cost = (pv.kl(q, prior)[:, None] + np.log(1 / delta)) / np.arange(1, m + 1)
    return np.matvec(source.centre - running_means(sample), q), np.sqrt(cost / 2)
