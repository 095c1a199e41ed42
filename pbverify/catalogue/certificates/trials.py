"""What the coverage claims share: labelled sources, and a trial that certifies a fresh sample.

True risks are summed over a finite source. They are high, and the samples large, so that a bound is a small
multiple of its risk, and one that is a third too low fails in nearly every trial.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

import pbverify as pv
from pbverify.catalogue.assembly import Decorator, named_after

#: Enough columns to overfit.
COLUMNS = 12
#: A fit is costly, and 32 trials without a failure decide a case at this level.
DELTA = 0.5
#: The time of a trial, relative to an ordinary claim's. At this cost the engine starts from its fewest trials.
COST = 128
#: Fits have no ball form, so the claims vouch for them: far above the rounding of a bound, and far below its terms.
TOLERANCE = 1e-9


def _labelled_source(signal: float, name: str, points: int = 512) -> pv.FiniteSource:
    """Rows (x, y): x is one of so many points, and P(y = 1) is logistic in its first coordinate."""
    X = np.random.default_rng(0).standard_normal((points, COLUMNS))
    rows = np.vstack([np.column_stack([X, np.full(points, y)]) for y in (-1, 1)])
    return pv.finite_source(rows, expit(signal * rows[:, 0] * rows[:, -1]) / points, name=name)


NOISY_LABELS = _labelled_source(1.0, "logistic labels")
FAIR_COINS = _labelled_source(0.0, "fair-coin labels")
#: The two have the same rows, with other weights.
POINTS, LABELS = NOISY_LABELS.atoms[:, :-1], NOISY_LABELS.atoms[:, -1]


def coverage(source: pv.FiniteSource, m: int, **options: Any) -> Decorator:
    """`pv.bound` for `ratio(X, y, delta, rng)`, which certifies one sample: a true risk over its bound."""
    bound = pv.bound(source=source, m=m, delta=DELTA, tolerance=TOLERANCE, **options)

    def decorate(ratio: Callable[..., float]) -> pv.Claim:
        def sides(sample: pv.Sample, delta: float, rng: np.random.Generator) -> pv.Sides:
            # A sample may come as sorted counts, but a certificate assumes rows in i.i.d. order.
            counted = zip(sample.atoms, np.rint(sample.weights * m).astype(int), strict=True)
            tables = (rng.permutation(np.repeat(atoms, counts, axis=0)) for atoms, counts in counted)
            return np.array([ratio(rows[:, :-1], rows[:, -1], delta, rng) for rows in tables]), 1.0

        return pv.costly(COST)(bound(named_after(ratio, sides)))

    return decorate


def classifier_ratio(certificate: Any, source: pv.FiniteSource = NOISY_LABELS) -> float:
    return source.weights @ (pv.predict(certificate, POINTS) != LABELS) / certificate.classifier_bound


def larger_ratio(certificate: Any, source: pv.FiniteSource = NOISY_LABELS) -> float:
    """The larger of a PAC-Bayes method's two true risks, as a multiple of its bound."""
    gibbs = source.weights @ np.abs((LABELS > 0) - pv.positive_votes(certificate, POINTS))
    return max(gibbs / certificate.gibbs_bound, classifier_ratio(certificate, source))
