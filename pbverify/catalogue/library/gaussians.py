"""The two repairs of Theorem 5, against the worst Gaussian. Both sides are counted from the empirical risk."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.library.mutants import Bound, attacked
from pbverify.catalogue.pac_bayes.linear import losses

GAUSSIANS: dict[str, Any] = {
    "n": pv.integers(1, 2),
    "source": pv.sources("n"),
    "loc": pv.every(pv.vectors("n")),
    "covariance": pv.every(pv.covariances("n")),
    "m": pv.integers(1, 100),
    "delta": pv.reals(0.05, 0.5),
    # Each of the adversary's tries estimates every prior anew.
    "cost": 50,
}


def _margins(
    sample: pv.Sample, bound: Bound, loc: Any, covariance: Any, delta: float, **grids: Any
) -> pv.Sides:
    loss, counts = losses(loc, covariance), np.rint(sample.m * sample.weights)
    risk = sample.mean(loss)
    limit = bound(risk, loc, covariance, sample.atoms, delta, counts=counts, **grids)
    return sample.source.mean(loss) - risk, limit - risk


@attacked(pv.bounds.theorem_5, ("counts", 16), "Theorem A", **GAUSSIANS)
def bounds_theorem_5(sample: pv.Sample, bound: Bound, loc: Any, covariance: Any, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every Gaussian
    posterior on linear classifiers, when it takes the best of two scales."""
    return _margins(sample, bound, loc, covariance, delta, scales=[0, 2])


@attacked(pv.bounds.theorem_5_relative, ("counts", 16), "Theorem B", **GAUSSIANS)
def bounds_theorem_5_relative(
    sample: pv.Sample, bound: Bound, loc: Any, covariance: Any, delta: float
) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the risk of every Gaussian
    posterior on linear classifiers, when it takes the best of two scales and two values of $\gamma$."""
    return _margins(sample, bound, loc, covariance, delta, scales=[0, 2], gammas=[0, 1])
