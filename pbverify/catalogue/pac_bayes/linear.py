"""Posteriors on linear classifiers, which the engine chooses against each sample, and their risks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtr

import pbverify as pv
from pbverify.catalogue.pac_bayes.comparators import KL

#: A posterior's centre and covariance, in the coordinates in which the prior is standard.
SHIFTS: dict[str, Any] = {"shift": pv.every(pv.vectors("n", -4, 4))}
SHIFTS_AND_SPREADS: dict[str, Any] = {**SHIFTS, "spread": pv.every(pv.covariances("n"))}
#: A tail probability for each row, on each of the adversary's tries.
with_tails = pv.costly(12)


def losses(loc: np.ndarray, scatter: np.ndarray, cdf: Callable[..., Any] = ndtr) -> Callable[..., Any]:
    """P(w′v < 0) for rows (trials, k, n), where `cdf` is that of one standardised projection of w."""
    # A zero row has the margin 0, and so the loss ½.
    return lambda rows: cdf(-np.matvec(rows, loc) / (np.sqrt(np.vecdot(rows @ scatter, rows)) + 1e-300))


def risk_divergence(sample: pv.Sample, loss: Callable[..., Any]) -> np.ndarray:
    """kl(R_s‖R_d)."""
    return KL(sample.mean(loss), sample.source.mean(loss))


def against(
    sample: pv.Sample, bound: pv.KLBound, shift: Any, spread: Any, scale: float = 1.0, **_: Any
) -> pv.Sides:
    """Both sides of a bound, for a Gaussian posterior given relative to the bound's estimate of its prior."""
    unwhiten = np.linalg.inv(bound.precision_root).mT
    loc, covariance = scale * bound.centre + np.matvec(unwhiten, shift), unwhiten @ spread @ unwhiten.mT
    return risk_divergence(sample, losses(loc, covariance)), bound.budget(loc, covariance, scale)
