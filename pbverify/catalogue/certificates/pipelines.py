"""Each method's coverage, through the whole pipeline.

Each trial certifies a fresh sample, from the shuffle to the bounds, and sums the true risks over a finite
source. A fit is costly, so δ is large: a few dozen trials then decide a case.
"""

from typing import cast

import numpy as np
from scipy.special import expit

import pbverify as pv
from pbverify import certification
from pbverify.certification import methods

#: Enough columns to overfit, and the fewest rows that give Theorem B a γ above 0.
COLUMNS, ROWS = 12, 84
#: The time of a trial, relative to an ordinary claim's. At this cost the engine starts from its fewest trials.
COST = 32


def _labelled_source(signal: float, name: str) -> pv.Source:
    """Rows (x, y): x is one of 128 points, and P(y = 1) is logistic in its first coordinate."""
    points = np.random.default_rng(0).standard_normal((128, COLUMNS))
    rows = np.vstack([np.column_stack([points, np.full(len(points), y)]) for y in (-1, 1)])
    return pv.finite_source(rows, expit(signal * rows[:, 0] * rows[:, -1]) / len(points), name=name)


NOISY_LABELS = _labelled_source(4.0, "logistic labels")
FAIR_COINS = _labelled_source(0.0, "fair-coin labels")


def risk_over_bound(
    method: methods.Method, sample: pv.Sample, delta: float, rng: np.random.Generator
) -> np.ndarray:
    """For each trial, the larger of the two true risks as a multiple of its bound."""
    source = cast(pv.FiniteSource, sample.source)
    ratios = []
    X, y = source.atoms[:, :-1], source.atoms[:, -1]
    for atoms, weights in zip(sample.atoms, sample.weights, strict=True):
        # A sample may come as sorted counts, but `certify` assumes rows in i.i.d. order.
        rows = rng.permutation(np.repeat(atoms, np.rint(weights * sample.m).astype(int), axis=0))
        certificate = certification.certify(rows[:, :-1], rows[:, -1], delta=delta, method=method)
        gibbs = source.weights @ np.abs((y > 0) - certification.positive_votes(certificate, X))
        classifier = source.weights @ ((y > 0) != (certification.decision_scores(certificate, X) > 0))
        ratios.append(max(gibbs / certificate.gibbs_bound, classifier / certificate.classifier_bound))
    return np.array(ratios)


def _coverage_claim(method: methods.Method) -> pv.Claim:
    def sides(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
        return risk_over_bound(method, sample, delta, rng), 1.0

    sides.__name__ = f"certificate_{method.name}"
    sides.__doc__ = (
        rf"With probability $1 - \delta$, both bounds of the method {method.name} cover the true risks."
        f"\n\n{method.description}"
    )
    return pv.costly(COST)(pv.bound(source=NOISY_LABELS, m=ROWS, delta=0.75)(sides))


METHOD_CLAIMS = [_coverage_claim(method) for method in methods.METHODS.values()]


@pv.costly(COST)
@pv.bound(source=FAIR_COINS, m=ROWS, delta=0.75)
def certificate_fair_coins(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
    r"""On fair-coin labels, both default bounds are $1/2$ or more with probability $1 - \delta$."""
    return risk_over_bound(methods.auto, sample, delta, rng), 1.0
