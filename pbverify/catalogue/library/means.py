"""The bounds for a fixed predictor. Both sides are counted from the sample's mean."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.library.mutants import SUMMED, Bound, attacked

LOSSES: dict[str, Any] = {"source": pv.loss_sources(1), **SUMMED}
ERRORS: dict[str, Any] = {**LOSSES, "source": pv.loss_sources(1, values=(0, 1))}


def _margins(sample: pv.Sample, limit: np.ndarray) -> pv.Sides:
    return sample.source.centre[0] - sample.centre[:, 0], limit - sample.centre[:, 0]


@attacked(pv.bounds.binomial, ("delta", 1.1), "Clopper and Pearson (1934)", **ERRORS)
def bounds_binomial(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers an error rate."""
    return _margins(sample, bound(np.rint(m * sample.centre[:, 0]), m=m, delta=delta))


def _from_the_mean(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the mean of losses in $[0, 1]$."""
    return _margins(sample, bound(sample.centre[:, 0], m=m, delta=delta))


FROM_THE_MEAN = [
    *attacked(pv.bounds.hoeffding, ("m", 2), "Hoeffding (1963)", **LOSSES)(_from_the_mean),
    *attacked(pv.bounds.chernoff, ("delta", 1.9), "Hoeffding (1963)", **LOSSES)(_from_the_mean),
    *attacked(pv.bounds.hoeffding_bentkus, ("delta", 1.9), "Bentkus (2004)", **LOSSES)(_from_the_mean),
]


@attacked(pv.bounds.bernstein, ("delta", 1.9), "Boucheron et al. (2013)", **LOSSES)
def bounds_bernstein(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the mean of losses in $[0, 1]$."""
    variance = sample.source.covariance[0, 0]
    return _margins(sample, bound(sample.centre[:, 0], m=m, delta=delta, true_variance=variance))


@attacked(pv.bounds.maurer_pontil, ("m", 3), "Maurer and Pontil (2009)", **LOSSES)
def bounds_maurer_pontil(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the mean of losses in $[0, 1]$."""
    variance = sample.covariance[:, 0, 0] * m / (m - 1)
    return _margins(sample, bound(sample.centre[:, 0], m=m, delta=delta, variance=variance))


@attacked(pv.bounds.betting, ("counts", 2), "Waudby-Smith and Ramdas (2024)", **LOSSES, cost=4)
def bounds_betting(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the mean of losses in $[0, 1]$."""
    return _margins(sample, bound(sample.atoms[..., 0], delta, counts=np.rint(m * sample.weights)))


@attacked(pv.bounds.monte_carlo, ("delta", 1.9), "Langford and Caruana (2001)", **LOSSES)
def bounds_monte_carlo(sample: pv.Sample, bound: Bound, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers a posterior's empirical risk.

    The source is the law of the empirical risk of one draw, and $m$ counts the draws.
    """
    return _margins(sample, bound(sample.centre[:, 0], draws=m, delta=delta))
