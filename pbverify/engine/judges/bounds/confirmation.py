"""Putting a bound's outcomes to the balls.

Doubles tally every sample. The failing and the doubtful ones are kept, likeliest first, and a few are run in
balls. While those agree with the doubles the tally stands, and a refutation goes on until the confirmed
failures alone suffice. Once one disagrees, only what the balls have judged counts.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import partial

import numpy as np

from pbverify.engine.evaluation import NAN, claim_error
from pbverify.engine.judges.arbiter import (
    MOST_OPERATIONS,
    NO_ENCLOSURE,
    Arbiter,
    State,
)
from pbverify.engine.judges.bounds.review import Kept, Review
from pbverify.engine.judges.bounds.trials import Setting
from pbverify.engine.statistics.tally import Tally
from pbverify.engine.streams import stream
from pbverify.results.cases import BoundCase
from pbverify.sampling.finite import CountSample

#: Once the doubles have been borne out, confirming the rest may take this many operations, and a spot check the second.
COMPLETING_OPERATIONS, SPOT_OPERATIONS = 200_000, 10_000


class ReadsOrder(Exception):
    """The failures at a point come from merging equal rows, which the claim's probe did not show."""


def _probes(kept: Kept, *, thorough: bool) -> np.ndarray:
    """The likeliest failure and the narrowest, the likeliest doubtful outcome, and the pass that sets the slack."""
    outcomes = kept.outcomes
    failing, doubtful = np.flatnonzero(outcomes.excess > 0), np.flatnonzero(outcomes.is_doubtful)
    narrowest = failing[np.argsort(outcomes.ratio[failing])[:1]]
    passing = np.flatnonzero(~outcomes.is_suspect)[: 2 * thorough]
    return np.unique(np.concatenate([failing[:1], narrowest, doubtful[:1], doubtful[-1:], passing]))


def is_at_stake(case: BoundCase, tally: Tally, case_of: Callable[[Tally], BoundCase]) -> bool:
    """Whether the verdict on a tally's case rests on outcomes that balls might overturn."""
    if case.verdict == "refuted" or tally.suspects == tally.failures:
        return case.verdict == "refuted"
    return case_of(tally.with_failures(tally.log_suspect_mass)).verdict != case.verdict


def confirmed(
    arbiter: Arbiter,
    setting: Setting,
    tally: Tally,
    kept: Kept,
    case_of: Callable[[Tally], BoundCase],
    *,
    thorough: bool,
) -> BoundCase:
    """The case that a tally makes, once balls have reviewed the outcomes behind it."""
    review = Review(arbiter, setting, kept)
    case = _reviewed(review, tally, case_of, thorough=thorough)
    return case.model_copy(update={"example": review.example()}) if case.verdict == "refuted" else case


def _reviewed(
    review: Review, tally: Tally, case_of: Callable[[Tally], BoundCase], *, thorough: bool
) -> BoundCase:
    case, arbiter, setting, kept = case_of(tally), review.arbiter, review.setting, review.kept
    at_stake = is_at_stake(case, tally, case_of)
    if not (at_stake or thorough):
        return case
    if case.verdict == "refuted" and isinstance(kept.sample, CountSample):
        merged = kept.sample.selected(np.flatnonzero(kept.outcomes.excess > 0)[:16])
        if len(merged) and setting.depends_on_merging(stream(0, "order"), merged):
            raise ReadsOrder
    limit = MOST_OPERATIONS if at_stake else arbiter.routine
    review.run(_probes(kept, thorough=thorough), limit)

    doubtful = kept.outcomes.is_doubtful
    is_blocked = State.UNKNOWN in review.states and review.obstacle != NO_ENCLOSURE
    if is_blocked and State.FAILS not in review.states:
        # The balls have nothing to say. That matters if failures, or overflows that may hide them, would refute.
        overflowed = review.log_mass(doubtful & ~np.isfinite(kept.outcomes.excess))
        at_worst = case_of(tally.with_failures(np.logaddexp(tally.log_failure_mass, overflowed)))
        if at_worst.verdict != "refuted":
            return case
        return case.model_copy(update={"verdict": "inconclusive", "doubt": review.obstacle, "slack": None})
    if review.agrees.all() and State.FAILS in review.states[doubtful]:
        # Doubles are right as far as they go, but some of their ties are failures.
        review.run_in_order(doubtful, MOST_OPERATIONS, lambda: False)
        review.agrees &= ~doubtful | (review.states >= 0)
        hidden = review.log_mass(doubtful & (review.states == State.FAILS))
        case = case_of(tally.with_failures(np.logaddexp(tally.log_failure_mass, hidden)))

    if review.agrees.all() and case.verdict == "refuted":
        if review.is_rigorous:
            _complete(review, lambda mass: case_of(tally.with_failures(mass)).verdict == "refuted")
        if review.agrees.all():
            is_confirmed = review.is_rigorous and _least(review, tally, case_of).verdict == "refuted"
            return case.model_copy(update={"confirmed": is_confirmed, "reviewed": review.count})
    if review.agrees.all():
        _raise_if_undefined(review, case)
        return case
    return _from_balls_alone(review, tally, case, case_of, thorough=thorough)


def _least(review: Review, tally: Tally, case_of: Callable[[Tally], BoundCase]) -> BoundCase:
    """The case, if only the confirmed failures count."""
    return case_of(tally.with_failures(review.log_failure_mass))


def _complete(review: Review, refutes: Callable[[float], bool]) -> None:
    """Run failures until they refute on their own; or only a few more, where that is out of reach."""
    failing = review.kept.outcomes.excess > 0

    def is_enough() -> bool:
        return refutes(review.log_failure_mass) or not review.agrees.all()

    review.run_in_order(failing, review.operations + SPOT_OPERATIONS, is_enough)
    needed = bisect_left(np.logaddexp.accumulate(review.kept.log_weights[failing]), True, key=refutes)
    # The first runs, of one or two samples each, overstate what a sample costs.
    if (needed - review.count) * review.operations / max(review.count, 1) < 2 * COMPLETING_OPERATIONS:
        review.run_in_order(failing, review.operations + COMPLETING_OPERATIONS, is_enough)


def _from_balls_alone(
    review: Review, tally: Tally, case: BoundCase, case_of: Callable[[Tally], BoundCase], *, thorough: bool
) -> BoundCase:
    """Doubles have been wrong here, so only what the balls judge counts."""
    arbiter, kept, least = review.arbiter, review.kept, partial(_least, review, tally, case_of)

    def most() -> BoundCase:
        settled = kept.outcomes.is_suspect & (review.states >= 0)
        open_mass = _log_difference(tally.log_suspect_mass, review.log_mass(settled))
        if settled.sum() == tally.suspects:
            open_mass = -math.inf
        unsafe = review.log_mass(review.states >= State.UNKNOWN)
        return case_of(tally.with_failures(np.logaddexp(open_mass, unsafe)))

    # Doubles that are wrong about a clear pass may be wrong about any.
    doubted = kept.outcomes.is_suspect | (State.FAILS in review.states[~kept.outcomes.is_suspect])
    is_promising = thorough or State.FAILS in review.states or not np.isfinite(kept.outcomes.excess).all()
    allowance = (MOST_OPERATIONS if State.FAILS in review.states else arbiter.routine) * is_promising
    if State.UNKNOWN not in review.states:
        review.run_in_order(doubted, allowance, lambda: least().verdict == "refuted")
    _raise_if_undefined(review, case)
    low, high = least(), most()
    verdict = "holds" if high.verdict == "holds" else "inconclusive"
    verdict = "refuted" if low.verdict == "refuted" else verdict
    unfinished = "doubles are unreliable here, and too few of its samples could be run in balls"
    doubt = review.obstacle or (unfinished if State.FAILS in review.states else None)
    evidence = {
        "verdict": verdict,
        "reviewed": review.count,
        "failure_interval": (low.failure_interval[0], high.failure_interval[1]),
        "confirmed": review.is_rigorous and verdict != "inconclusive",
        "doubt": doubt if high.verdict == "refuted" and verdict == "inconclusive" else None,
    }
    shown = case if evidence["doubt"] else low
    return shown.model_copy(update={**evidence, "slack": None, "ratio_quantiles": ()})


def _raise_if_undefined(review: Review, case: BoundCase) -> None:
    undefined = review.kept.log_weights[review.states == State.UNDEFINED]
    if review.setting.are_likely_enough(undefined, exact=case.method == "exact"):
        raise claim_error(review.setting.claim, NAN)


def _log_difference(larger: float, smaller: float) -> float:
    """Rounded up, so that what cancels is not lost."""
    return larger + math.log(1e-12 - math.expm1(min(smaller - larger, 0))) if larger > -math.inf else larger
