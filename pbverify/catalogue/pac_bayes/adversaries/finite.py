"""The posterior on a finite class that does a PAC-Bayes bound most harm, for each sample of a batch.

It maximises mΔ(R_s(Q), R_d(Q)) − KL(Q‖P). A convex Δ lies above its tangent planes, and against the plane
with slopes (a, b) the best Q is P·exp(m(aR_s + bR_d)), by Donsker and Varadhan. Taking the tangent at Q and
then the best Q against it therefore never loses ground, and stays in a family that contains the optimum.
"""

from typing import NamedTuple

import numpy as np

from pbverify.bounds.comparators import Comparator
from pbverify.numerics.definitions import accurate_to
from pbverify.sampling.samples import Sample

#: Every hypothesis is tried as a start. This many of them are then followed, for this many steps.
_KEPT, _STEPS = 2, 12


class FinitePosterior(NamedTuple):
    """One posterior for each trial. `masses` has the shape (n, trials)."""

    masses: np.ndarray
    empirical_risk: np.ndarray
    true_risk: np.ndarray
    divergence: np.ndarray


@accurate_to(1e-10, absolute=1e-12)
def worst_finite_posterior(
    sample: Sample, prior: np.ndarray, comparator: Comparator, *, weight: float | None = None
) -> FinitePosterior:
    """Maximise `weight`·Δ(R_s(Q), R_d(Q)) − KL(Q‖P) over Q.

    Parameters
    ----------
    sample
        Rows of losses, one column for each of n hypotheses.
    prior : (n,)
        Positive masses, which need not sum to 1.
    weight
        What the bound divides the divergence by: m, unless given.
    """
    weight = weight or sample.m
    # Hypotheses, starts, trials: sums over a short first axis are the quick ones.
    empirical = np.ascontiguousarray(sample.centre.T)[:, None, :]
    true, log_prior = sample.source.centre[:, None, None], np.log(prior / prior.sum())[:, None, None]

    def tilted(empirical_risk: np.ndarray, true_risk: np.ndarray) -> FinitePosterior:
        a, b = comparator.slopes(empirical_risk, true_risk)
        tilt = weight * (a * empirical + b * true)
        tilt -= tilt.max(axis=0)
        masses = np.exp(log_prior + tilt)
        total = masses.sum(axis=0)
        masses /= total
        divergence = np.maximum((masses * tilt).sum(axis=0) - np.log(total), 0)
        return FinitePosterior(masses, (masses * empirical).sum(0), (masses * true).sum(0), divergence)

    def ranked(posterior: FinitePosterior) -> np.ndarray:
        gain = weight * comparator(posterior.empirical_risk, posterior.true_risk) - posterior.divergence
        return np.argsort(-gain, axis=0)

    trials = np.arange(len(sample))
    posterior = tilted(empirical[:, 0], true[:, 0])
    kept = ranked(posterior)[:_KEPT]
    posterior = FinitePosterior(*(field[..., kept, trials] for field in posterior))
    for _ in range(_STEPS):
        posterior = tilted(posterior.empirical_risk, posterior.true_risk)
    best = ranked(posterior)[0]
    return FinitePosterior(*(field[..., best, trials] for field in posterior))
