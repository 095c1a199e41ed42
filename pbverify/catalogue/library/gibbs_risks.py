"""The PAC-Bayes bounds, against the worst posterior on a finite class.

Both sides are counted from the empirical risk, so that the slack is how many times too wide the margin is.
"""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.library.mutants import SUMMED, Bound, attacked

LEARNING: dict[str, Any] = {
    "n": pv.integers(1, 4),
    "source": pv.loss_sources("n"),
    "prior": pv.simplex("n"),
    "q": pv.every(pv.simplex("n")),
}
CLASS = LEARNING | SUMMED
#: Rows in order, and a claim's own draws, cannot be summed, so δ stays where trials can decide.
SAMPLED: dict[str, Any] = {**LEARNING, "m": pv.integers(1, 10), "delta": pv.reals(0.05, 0.5)}
LAMBDAS = pv.every(pv.reals(0.01, 1.99))


def _margins(sample: pv.Sample, bound: Bound, prior: Any, q: Any, **point: Any) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every posterior."""
    risk = np.vecdot(q, sample.centre)
    own = {name: value for name, value in point.items() if name not in ("n", "source", "rng")}
    return q @ sample.source.centre - risk, bound(risk, pv.kl(q, prior), **own) - risk


FROM_THE_RISK = [
    *attacked(pv.bounds.maurer, ("m", 2), "Maurer (2004)", **CLASS)(_margins),
    *attacked(pv.bounds.mcallester, ("m", 2), "McAllester (1999)", **CLASS)(_margins),
]


@attacked(pv.bounds.catoni, ("m", 2), "Catoni (2007)", **CLASS, c=pv.reals(0.01, 10, log=True))
def bounds_catoni(sample: pv.Sample, **point: Any) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every posterior, for a fixed $c$."""
    return _margins(sample, **point)


@attacked(pv.bounds.pac_bayes_lambda, ("m", 4), "Thiemann et al. (2017)", **CLASS, lam=LAMBDAS)
def bounds_pac_bayes_lambda(sample: pv.Sample, **point: Any) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every posterior, at every $\lambda$."""
    return _margins(sample, **point)


@attacked(pv.bounds.pac_bayes_bernstein, ("m", 3), "Tolstikhin and Seldin (2013)", **CLASS)
def bounds_pac_bayes_bernstein(sample: pv.Sample, q: Any, m: int, **point: Any) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every posterior."""
    variance = np.vecdot(q, sample.covariance.diagonal(axis1=1, axis2=2)) * m / (m - 1)
    return _margins(sample, q=q, m=m, variance=variance, **point)


@attacked(pv.bounds.unexpected_bernstein, ("m", 3), "Mhammedi et al. (2019)", **CLASS)
def bounds_unexpected_bernstein(sample: pv.Sample, q: Any, **point: Any) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every posterior."""
    return _margins(sample, q=q, second_moment=np.vecdot(q, sample.mean(np.square)), **point)


@attacked(pv.bounds.split_kl, ("m", 2), "Wu and Seldin (2022)", **CLASS, split=pv.reals(0.05, 0.95))
def bounds_split_kl(sample: pv.Sample, q: Any, split: float, **point: Any) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every posterior."""
    excess = np.vecdot(q, sample.mean(lambda losses: np.maximum(losses - split, 0)))
    return _margins(sample, q=q, excess=excess, split=split, **point)


@attacked(pv.bounds.time_uniform, ("m", 4), "Jang et al. (2023)", **SAMPLED)
def bounds_time_uniform(sample: pv.Sample, bound: Bound, prior: Any, q: Any, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every posterior after each of the first $m$ rows."""
    times = np.arange(1, sample.m + 1)
    risk = np.matvec(sample.rows, q).cumsum(axis=1) / times
    limit = bound(risk, pv.kl(q, prior)[:, None], m=times, delta=delta)
    return (q @ sample.source.centre)[:, None] - risk, limit - risk


@attacked(pv.bounds.single_draw, ("m", 16), "Rivasplata et al. (2020)", **SAMPLED)
def bounds_single_draw(
    sample: pv.Sample, bound: Bound, prior: Any, q: Any, delta: float, rng: Any
) -> pv.Sides:
    r"""With probability $1 - \delta$ over the sample and the draw, `bound` covers the risk
    of one hypothesis drawn from a posterior that was chosen against the sample."""
    drawn = (rng.random((len(q), 1)) >= q.cumsum(axis=1)[:, :-1]).sum(axis=1)
    trials = np.arange(len(q))
    risk, log_ratio = sample.centre[trials, drawn], np.log(q[trials, drawn]) - np.log(prior[drawn])
    return sample.source.centre[drawn] - risk, bound(risk, log_ratio, m=sample.m, delta=delta) - risk
