"""The bounds for majority votes, against the worst weights. A row says which voters err on one example."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.library.gibbs_risks import CLASS
from pbverify.catalogue.library.mutants import Bound, attacked

VOTERS: dict[str, Any] = {**CLASS, "source": pv.loss_sources("n", values=(0, 1))}


def _vote_risk(sample: pv.Sample, q: Any) -> Any:
    return sample.source.mean(lambda errors: np.matvec(errors, q) >= 1 / 2)


def _tandem_risk(sample: pv.Sample, q: Any) -> Any:
    return sample.mean(lambda errors: np.matvec(errors, q) ** 2)


def first_order_mutant(risk: Any, kl: Any, m: int, delta: float) -> Any:
    """its factor 2 becomes 1.5"""
    return np.minimum(1.5 * pv.bounds.maurer(risk, kl, m, delta), 1)


def tandem_mutant(tandem_risk: Any, kl: Any, m: int, delta: float) -> Any:
    """its factor 4 becomes 3"""
    return np.minimum(3 * pv.bounds.maurer(tandem_risk, 2 * kl, m, delta), 1)


@attacked(pv.bounds.first_order, first_order_mutant, "Langford and Shawe-Taylor (2002)", **VOTERS)
def bounds_first_order(sample: pv.Sample, bound: Bound, prior: Any, q: Any, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the error rate of every weighted vote."""
    return _vote_risk(sample, q), bound(np.vecdot(q, sample.centre), pv.kl(q, prior), m, delta)


@attacked(pv.bounds.tandem, tandem_mutant, "Masegosa et al. (2020)", **VOTERS)
def bounds_tandem(sample: pv.Sample, bound: Bound, prior: Any, q: Any, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the error rate of every weighted vote."""
    return _vote_risk(sample, q), bound(_tandem_risk(sample, q), pv.kl(q, prior), m, delta)


@attacked(pv.bounds.c_bound, ("m", 16), "Lacasse et al. (2006)", **VOTERS)
def bounds_c_bound(sample: pv.Sample, bound: Bound, prior: Any, q: Any, m: int, delta: float) -> pv.Sides:
    r"""With probability $1 - \delta$, `bound` covers the error rate of every weighted vote."""
    risk = np.vecdot(q, sample.centre)
    disagreement = 2 * (risk - _tandem_risk(sample, q))
    return _vote_risk(sample, q), bound(risk, pv.kl(q, prior), m=m, delta=delta, disagreement=disagreement)
