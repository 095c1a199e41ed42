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
#: Probabilities above e to this power can be added as they are, which is several times quicker.
UNDERFLOW = -700
#: The deepest quantile read off a simulation is the one that this many trials exceed.
TAIL_TRIALS = 6
#: Samples this close in lhs − rhs, relative to its typical size, make one corner. A hint lies so many nats below it.
ALIKE, BELOW_CORNER = 1e-3, 1e-4
EXTREME_CORNERS = 2


def _finite(excess: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(excess, -LARGE), LARGE)


def _staircase(values: np.ndarray, log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = (-values).argsort()
    if log_weights.min() < UNDERFLOW:
        return values[order], np.logaddexp.accumulate(log_weights[order])
    return values[order], np.log(np.exp(log_weights[order]).cumsum())


def summed_reading(setting: Setting, outcomes: Outcomes, log_weights: np.ndarray) -> Reading:
    excess = _finite(outcomes.excess)
    log_refuting, depth = setting.log_refuting, 1 - setting.log_delta
    descending, log_tails = _staircase(excess, log_weights)
    typical = abs(upper_quantile(descending, log_tails, math.log(0.75)))
    # Positive exactly when some corner is both a failure and more likely than δ.
    corners = np.minimum(descending / (typical + 1e-300), (log_tails - log_refuting) / depth)
    violation = float(corners[nearest := corners.argmax()])
    # A bound is tightest just below a corner, and Chernoff's method at the most extreme ones.
    top = descending[: 8 * EXTREME_CORNERS]
    extremes = (top[:-1] - top[1:] > ALIKE * typical).nonzero()[0][:EXTREME_CORNERS]
    levels = [float(log_tails[corner]) - BELOW_CORNER for corner in {nearest, *extremes}]

    descending, log_tails = _staircase(outcomes.ratio, log_weights)
    slack = slack_of(upper_quantile(descending, log_tails, setting.log_delta))
    # A radius grows like ln(1/δ) at most, so this penalty on corners rarer than δ always outweighs their gain.
    shortfall = np.maximum(log_refuting + 1e-6 - log_tails, 0)
    tightness = float((np.log(np.minimum(descending, 1) + 1e-300) - 2 * shortfall / depth).max())
    lhs, rhs = float(outcomes.lhs[entry := int(log_weights.argmax())]), float(outcomes.rhs[entry])
    gap = max(float(excess[excess > 0][log_weights[excess > 0].argmax()]), 0) if violation > 0 else 0
    # Sides that are both 0 may have underflowed.
    concern = None if 0 < abs(lhs) + abs(rhs) < math.inf else Concern.ACCIDENT
    name = setting.claim.level_argument
    return Reading(
        (violation, tightness),
        violation > 0,
        violation > 0,
        tied=not excess.any(),
        slack=slack,
        concern=Concern.GAP if violation > 0 else concern,
        scale=abs(lhs) + abs(rhs),
        gap=gap,
        hints=[(name, level if name == "log_delta" else math.exp(level)) for level in levels],
    )


def sampled_reading(setting: Setting, outcomes: Outcomes) -> Reading:
    descending = -np.sort(-_finite(outcomes.excess))
    trials, failures = len(descending), int(np.count_nonzero(descending > 0))
    allowed = setting.delta * trials
    rank = min(max(int(allowed), TAIL_TRIALS), trials - 1)
    # Beyond the trials, the tightness supposes a Gaussian tail. That guess is often too bold to be the only guide.
    beyond = ndtri_exp(setting.log_delta) / ndtri(TAIL_TRIALS / trials) if allowed < TAIL_TRIALS else 1
    median, ratio = np.sort(outcomes.ratio)[[trials // 2, -1 - rank]]
    surprise = (failures - allowed) / math.sqrt(allowed * (1 - setting.delta) + 0.2)
    return _noisy_reading(
        descending[rank], descending[3 * trials // 4], median + (ratio - median) * beyond, surprise
    )


def tilted_reading(setting: Setting, outcomes: Outcomes, log_weights: np.ndarray) -> Reading:
    descending, log_tails = _staircase(_finite(outcomes.excess), log_weights)
    excess = upper_quantile(descending, log_tails, setting.log_delta)
    typical = upper_quantile(descending, log_tails, log_tails[-1] + math.log(0.75))
    ratio = upper_quantile(*_staircase(outcomes.ratio, log_weights), setting.log_delta)
    # In units of δ. One heavy failure is as likely to be luck as five light ones, so none counts for more than 1/2.
    failures = np.exp(np.minimum(log_weights[outcomes.excess > 0] - setting.log_delta, -math.log(2)))
    surprise = (failures.sum() - 1) / math.sqrt(failures @ failures + 1e-300)
    return _noisy_reading(excess, typical, ratio, surprise)


def _noisy_reading(excess: float, typical: float, ratio: float, surprise: float) -> Reading:
    """From lhs − rhs at the level δ and typically, lhs/rhs at that level, and the failures in standard errors."""
    violation = math.tanh(excess / (abs(typical) + 1e-300))
    tightness = math.tanh(math.log(ratio)) if 0 < ratio < math.inf else violation
    if excess > 0:  # Past the edge, what counts is how often it fails, and not by how much.
        violation = tightness = math.tanh(surprise / 10)
    return Reading(
        (violation, tightness),
        surprise > 3,
        surprise > 5,
        exact=False,
        excessive=excess > 0 and surprise > 0,
        tied=excess == typical == 0,
    )
