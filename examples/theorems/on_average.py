"""Bounds in expectation, and by the rank of a fresh row. Each has a false twin."""

import numpy as np
from scipy.special import softmax

import pbverify as pv

GIBBS = {
    "n": pv.integers(2, 3),
    "source": pv.loss_sources("n"),
    "m": pv.integers(1, 6),
    "beta": pv.reals(0.01, 100, log=True),
    "given": lambda source: len(source.weights) <= 8,
}


def gap_and_information(sample, source, beta):
    """The Gibbs posterior's generalisation gap, and the mutual information between it and the sample."""
    everything, chances = pv.all_samples(source, sample.m)
    posteriors = softmax(-beta * everything.centre, axis=-1)
    gap = np.vecdot(softmax(-beta * sample.centre, axis=-1), source.centre - sample.centre)
    return gap, chances @ pv.kl(posteriors, chances @ posteriors)


@pv.on_average(**GIBBS, cite="Xu and Raginsky (2017), Theorem 1")
def xu_raginsky(sample, source, m, beta):
    r"""$\mathbb E[R(W) - \hat R(W)] \le \sqrt{I(W; S)/2m}$."""
    gap, information = gap_and_information(sample, source, beta)
    return gap, np.sqrt(information / (2 * m))


@pv.on_average(**GIBBS, expect="refuted")
def xu_raginsky_twin(sample, source, m, beta):
    """With 2.1 for 2."""
    gap, information = gap_and_information(sample, source, beta)
    return gap, np.sqrt(information / (2.1 * m))


CLASS = {"n": pv.integers(2, 8), "source": pv.loss_sources("n"), "m": pv.integers(1, 100), "range": (-1, 2)}


@pv.on_average(**CLASS, cite="Boucheron, Lugosi and Massart (2013), section 2.5")
def maximal(sample, source, n, m):
    r"""$\mathbb E \max_i (R_i - \hat R_i) \le \sqrt{\ln(n)/2m}$."""
    return (source.centre - sample.centre).max(axis=-1), np.sqrt(np.log(n) / (2 * m))


@pv.on_average(**CLASS, expect="refuted")
def maximal_twin(sample, source, n, m):
    """With 3 for 2."""
    return (source.centre - sample.centre).max(axis=-1), np.sqrt(np.log(n) / (3 * m))


SCORES = {"source": pv.loss_sources(1), "m": pv.integers(2, 200), "delta": pv.reals(0.01, 0.5)}


def fresh_and_ranked(sample, rank):
    """The last score, and the one of this rank among the others; past the largest, 1."""
    ranked = np.pad(np.sort(sample.rows[:, :-1, 0], axis=1), ((0, 0), (0, 1)), constant_values=1)
    return sample.rows[:, -1, 0], ranked[:, int(np.ceil(rank)) - 1]


@pv.bound(**SCORES, cite="Vovk, Gammerman and Shafer (2005)")
def conformal_coverage(sample, m, delta):
    r"""On any law, a fresh score is at most the one of rank $\lceil (1 - \delta) m \rceil$ among $m - 1$ others."""
    return fresh_and_ranked(sample, (1 - delta) * m)


@pv.bound(**SCORES, expect="refuted")
def conformal_coverage_twin(sample, m, delta):
    """With the plain empirical quantile."""
    return fresh_and_ranked(sample, (1 - delta) * (m - 1))


CONTROL = {
    "n": pv.integers(1, 5),
    "source": pv.loss_sources("n"),
    "m": pv.integers(2, 50),
    "alpha": pv.reals(0.02, 0.9),
}


def controlled_loss(sample, allowed):
    """The last row's loss, at the first threshold where the others' total is allowed. Losses fall to 0."""
    losses = np.pad(-np.sort(-sample.rows, axis=-1), ((0, 0), (0, 0), (0, 1)))
    threshold = (losses[:, :-1, :-1].sum(axis=1) > allowed).sum(axis=1)
    return losses[np.arange(len(sample)), -1, threshold]


@pv.on_average(**CONTROL, range=(0, 1), cite="Angelopoulos, Bates, Fisch, Lei and Schuster (2024)")
def conformal_risk_control(sample, m, alpha):
    r"""Leaving room for one more loss of 1 keeps the expected loss on a fresh row at most $\alpha$."""
    return controlled_loss(sample, alpha * m - 1), alpha


@pv.on_average(**CONTROL, range=(0, 1), expect="refuted")
def conformal_risk_control_twin(sample, m, alpha):
    """With room for half of one."""
    return controlled_loss(sample, alpha * m - 1 / 2), alpha
