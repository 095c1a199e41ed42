"""What the coverage claims share: labelled sources, and a trial that certifies a fresh sample.

True risks are summed over a finite source. They are high, and the samples large, so that a bound is a small
multiple of its risk, and one that is a third too low fails in nearly every trial.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

import pbverify as pv

#: Enough columns to overfit.
COLUMNS = 12
#: A fit is costly, and 32 trials without a failure decide a case at this level.
DELTA = 0.5
#: A held-out bound is exact: it fails nearly as often as its δ allows, and no number of trials could confirm
#: it. So it is asked for this share of δ. `certificate_binomial` checks the level itself, by an exact sum.
HELD_OUT_SHARE = 1 / 100
#: The time of a trial, relative to an ordinary claim's. At this cost the engine starts from its fewest trials.
COST = 128
#: Fits have no ball form, so the claims vouch for them: far above the rounding of a bound, and far below its terms.
TOLERANCE = 1e-9


def _labelled_source(signal: float, points: int, name: str) -> pv.FiniteSource:
    """Rows (x, y): x is one of so many points, and P(y = 1) is logistic in its first coordinate."""
    X = np.random.default_rng(0).standard_normal((points, COLUMNS))
    rows = np.vstack([np.column_stack([X, np.full(points, y)]) for y in (-1, 1)])
    return pv.finite_source(rows, expit(signal * rows[:, 0] * rows[:, -1]) / points, name=name)


NOISY_LABELS = _labelled_source(1.0, 512, "logistic labels")
FAIR_COINS = _labelled_source(0.0, 512, "fair-coin labels")
#: The two have the same rows, with other weights.
POINTS, LABELS = NOISY_LABELS.atoms[:, :-1], NOISY_LABELS.atoms[:, -1]


def coverage(
    source: pv.FiniteSource, m: int, **options: Any
) -> Callable[[Callable[..., pv.Sides]], pv.Claim]:
    """`pv.bound` for a claim that certifies each of its samples."""
    bound = pv.bound(source=source, m=m, delta=DELTA, tolerance=TOLERANCE, **options)
    return lambda sides: pv.costly(COST)(bound(sides))


def each_trial(
    ratio: Callable[[np.ndarray, np.ndarray], float], sample: pv.Sample, rng: np.random.Generator
) -> pv.Sides:
    """For each trial, `ratio(X, y)`: a true risk as a multiple of its bound."""
    ratios = []
    for atoms, weights in zip(sample.atoms, sample.weights, strict=True):
        # A sample may come as sorted counts, but a certificate assumes rows in i.i.d. order.
        rows = rng.permutation(np.repeat(atoms, np.rint(weights * sample.m).astype(int), axis=0))
        ratios.append(ratio(rows[:, :-1], rows[:, -1]))
    return np.array(ratios), 1.0


def classifier_ratio(certificate: Any, source: pv.FiniteSource = NOISY_LABELS) -> float:
    return source.weights @ (pv.predict(certificate, POINTS) != LABELS) / certificate.classifier_bound
