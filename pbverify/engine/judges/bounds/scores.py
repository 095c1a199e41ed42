"""Scores that lead an optimiser towards a bound's failure.

The failure probability is flat almost everywhere, and so is a quantile. These scores look instead at the
corners of the tail's staircase, (value, probability of at least that value), which move continuously.
"""

import math

import numpy as np
from scipy.special import ndtri, ndtri_exp

from pbverify.engine.judges.bounds.trials import Outcomes, Setting
from pbverify.engine.judges.judge import Concern, Reading
from pbverify.engine.statistics.tally import slack_of, upper_quantile

#: An infinite side counts as this large.
LARGE = 1e100
#: The deepest quantile read off a simulation is the one that this many trials exceed.
TAIL_TRIALS = 6


def _staircase(values: np.ndarray, log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-values)
    return values[order], np.logaddexp.accumulate(log_weights[order])


def summed_reading(setting: Setting, outcomes: Outcomes, log_weights: np.ndarray) -> Reading:
    excess = np.minimum(np.maximum(outcomes.excess, -LARGE), LARGE)
    log_refuting, depth = setting.log_refuting, 1 - setting.log_delta
    descending, log_tails = _staircase(excess, log_weights)
    typical = abs(upper_quantile(descending, log_tails, math.log(0.75)))
    # Positive exactly when some corner is both a failure and more likely than δ.
    violation = float(np.minimum(descending / (typical + 1e-300), (log_tails - log_refuting) / depth).max())

    descending, log_tails = _staircase(outcomes.ratio, log_weights)
    slack = slack_of(upper_quantile(descending, log_tails, setting.log_delta))
    # A radius grows like ln(1/δ) at most, so this penalty on corners rarer than δ always outweighs their gain.
    shortfall = np.maximum(log_refuting + 1e-6 - log_tails, 0)
    tightness = float((np.log(np.minimum(descending, 1) + 1e-300) - 2 * shortfall / depth).max())
    lhs, rhs = float(outcomes.lhs[entry := int(log_weights.argmax())]), float(outcomes.rhs[entry])
    gap = max(float(excess[excess > 0][log_weights[excess > 0].argmax()]), 0) if violation > 0 else 0
    # Sides that are both 0 may have underflowed.
    concern = (
        Concern.GAP if violation > 0 else None if 0 < abs(lhs) + abs(rhs) < math.inf else Concern.ACCIDENT
    )
    return Reading(
        (violation, tightness),
        violation > 0,
        violation > 0,
        tied=not excess.any(),
        slack=slack,
        concern=concern,
        scale=abs(lhs) + abs(rhs),
        gap=gap,
    )


def sampled_reading(setting: Setting, outcomes: Outcomes) -> Reading:
    descending = -np.sort(-np.minimum(np.maximum(outcomes.excess, -LARGE), LARGE))
    trials, failures = len(descending), int(np.count_nonzero(descending > 0))
    allowed = setting.delta * trials
    rank = min(max(int(allowed), TAIL_TRIALS), trials - 1)
    violation = math.tanh(descending[rank] / (abs(descending[3 * trials // 4]) + 1e-300))
    # Beyond the trials, the tightness supposes a Gaussian tail. That guess is often too bold to be the only guide.
    beyond = ndtri_exp(setting.log_delta) / ndtri(TAIL_TRIALS / trials) if allowed < TAIL_TRIALS else 1
    median, ratio = np.sort(outcomes.ratio)[[trials // 2, -1 - rank]]
    ratio = median + (ratio - median) * beyond
    tightness = math.tanh(math.log(ratio)) if 0 < ratio < math.inf else violation
    surprise = (failures - allowed) / math.sqrt(allowed * (1 - setting.delta) + 0.2)
    return Reading((violation, tightness), surprise > 3, surprise > 5, exact=False, tied=not descending.any())
