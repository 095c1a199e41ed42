"""Putting a bound's outcomes to the balls.

Doubles tally every sample. The failing and the doubtful ones are kept, likeliest first, and a few are run in
balls. While those agree with the doubles the tally stands, and a refutation goes on until the confirmed
failures alone suffice. Once one disagrees, only what the balls have judged counts.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pbverify.engine.evaluation import NAN, claim_error
from pbverify.engine.judges.arbiter import (
    CHANGED_MEANING,
    MOST_OPERATIONS,
    NO_ENCLOSURE,
    Arbiter,
    State,
)
from pbverify.engine.judges.bounds.trials import Outcomes, Setting
from pbverify.engine.judges.experiment import Table
from pbverify.engine.statistics.tally import Tally
from pbverify.engine.streams import stream
from pbverify.results.cases import BoundCase
from pbverify.sampling.finite import CountSample
from pbverify.sampling.samples import Sample

#: At most this many samples are kept, and this many numbers.
KEPT_SAMPLES, KEPT_VALUES = 20_000, 2_000_000
#: Of the samples that clearly pass, only this many are kept: enough to show a gross error of the doubles.
KEPT_PASSING = 64
#: Samples go to the balls in groups that double, up to this size.
LARGEST_GROUP = 256
#: Once the doubles have been borne out, confirming the rest may take this many operations, and a spot check the second.
COMPLETING_OPERATIONS, SPOT_OPERATIONS = 100_000, 10_000
#: A claim with randomness of its own is tried on this many seeds for one on which it fails.
SEEDS = 200


class ReadsOrder(Exception):
    """The failures at a point come from merging equal rows, which the claim's probe did not show."""


class Kept(NamedTuple):
    """Samples, their outcomes in doubles, and their log probabilities (0 for a drawn one)."""

    sample: Sample
    outcomes: Outcomes
    log_weights: np.ndarray

    def selected(self, trials: np.ndarray) -> "Kept":
        return Kept(self.sample.selected(trials), self.outcomes.selected(trials), self.log_weights[trials])

    def pruned(self) -> "Kept":
        """The likeliest suspects, and then a few that pass, the nearest to failing among them."""
        order = np.argsort(-self.log_weights, kind="stable")
        is_suspect = self.outcomes.is_suspect[order]
        most = min(KEPT_SAMPLES, max(KEPT_VALUES // self.sample.data[0].size, 2))
        passing = order[~is_suspect]
        nearest = passing[np.argsort(-self.outcomes.ratio[passing])[:1]]
        others = np.setdiff1d(passing[: min(KEPT_PASSING, most)], nearest, assume_unique=True)
        return self.selected(np.concatenate([order[is_suspect][:most], nearest, others]))

    def joined(self, other: "Kept") -> "Kept":
        sample = replace(self.sample, data=np.concatenate([self.sample.data, other.sample.data]))
        outcomes = Outcomes.joined([self.outcomes, other.outcomes])
        return Kept(sample, outcomes, np.concatenate([self.log_weights, other.log_weights])).pruned()


def tally_and_keep(
    batches: Iterable[tuple[Sample, Outcomes, np.ndarray | None]], so_far: tuple[Tally, Kept] | None = None
) -> tuple[Tally, Kept]:
    for sample, outcomes, log_weights in batches:
        tally = outcomes.tally(log_weights)
        kept = Kept(sample, outcomes, np.zeros(len(sample)) if log_weights is None else log_weights).pruned()
        so_far = (so_far[0] + tally, so_far[1].joined(kept)) if so_far else (tally, kept)
    assert so_far
    return so_far


@dataclass
class Review:
    """What the balls have said of the kept samples so far."""

    arbiter: Arbiter
    setting: Setting
    kept: Kept

    def __post_init__(self) -> None:
        #: A `State` for each sample, or −1 until it has been run.
        self.states = np.full(len(self.kept.sample), -1)
        self.agrees = np.ones(len(self.states), dtype=bool)
        self.is_rigorous = True
        self.obstacle: str | None = None
        self._start = self.arbiter.operations

    @property
    def operations(self) -> float:
        return self.arbiter.operations - self._start

    @property
    def count(self) -> int:
        """How many samples were run, all of them rigorously."""
        return int(np.count_nonzero(self.states >= 0)) * self.is_rigorous

    def example(self) -> dict[str, object] | None:
        """The likeliest failure, of those that the balls have seen if there are any."""
        failing = self.kept.outcomes.excess > 0
        trials = np.append(np.flatnonzero(failing & (self.states == State.FAILS)), np.flatnonzero(failing))
        return (
            self.setting.example(self.kept.sample, self.kept.outcomes, int(trials[0]))
            if len(trials)
            else None
        )

    def log_mass(self, chosen: np.ndarray) -> float:
        return float(np.logaddexp.reduce(self.kept.log_weights[chosen], initial=-math.inf))

    def run(self, trials: np.ndarray, limit: float) -> None:
        group, rng = self.kept.selected(trials), stream(0, "confirm")
        doubles = group.outcomes
        if self.setting.claim.uses_rng:
            doubles, rng = self._redrawn(group)
        call = self.setting.in_balls(rng, group.sample, doubles.chosen)
        ruling = self.arbiter.rule(self.setting.point, limit, every_entry=len(trials) > 1, call=call)
        if not ruling.admitted:
            raise claim_error(self.setting.claim, "the point meets `given` only through rounding")
        if len(trials) > 1 and (ruling.trace.guessed or ruling.undefined) and not ruling.trace.opaque:
            for half in np.array_split(trials, 2):  # One sample's tie says nothing of the others.
                self.run(half, limit)
            return
        self.is_rigorous &= ruling.is_rigorous
        obstacle = self.arbiter.obstacle(ruling)
        if ruling.failure:
            states, agrees = doubles.states, np.isfinite(doubles.excess) | (not obstacle)
            states = np.full(len(trials), State.UNDEFINED) if ruling.undefined else states
        else:
            table = ruling.states.reshape(len(trials), -1)
            entries = table.shape[1] * np.arange(len(trials)) + doubles.entry
            states, agrees = table.max(axis=1), ruling.selected(entries).agrees_with(doubles.lhs, doubles.rhs)
            if ruling.is_vague(float(np.abs(np.nan_to_num(doubles.lhs, posinf=0, neginf=0)).max())):
                states = np.where((states < State.UNDEFINED) & (doubles.excess > 0), State.UNKNOWN, states)
            agrees &= ((states == State.FAILS) == (doubles.excess > 0)) | doubles.is_doubtful
            if (
                not agrees.all()
                and self.agrees.all()
                and not self.arbiter.explains(
                    self.setting.point, doubles.lhs, doubles.rhs, limit, entries, call=call
                )
            ):
                states, obstacle = np.where(doubles.excess > 0, State.FAILS, states), CHANGED_MEANING
        if obstacle:
            # A tie in doubles is no gap, but an overflow may hide one.
            overflowed = ~np.isfinite(doubles.lhs - doubles.rhs) & bool(ruling.failure or ruling.trace.opaque)
            states = np.where((states == State.FAILS) | overflowed, State.UNKNOWN, states)
        if State.UNKNOWN in states:
            self.obstacle = self.obstacle or obstacle or NO_ENCLOSURE
        if self.setting.claim.uses_rng:  # The kept outcomes had other draws, and stand or fall with these.
            stands = agrees.all() and State.UNKNOWN not in states
            states = group.outcomes.states if stands else np.full(len(trials), State.UNKNOWN)
            self.is_rigorous = False
            self.obstacle = self.obstacle or (
                None if stands else "rounding decides some of its random outcomes"
            )
        self.states[trials], self.agrees[trials] = states, agrees & (states != State.UNKNOWN)

    def _redrawn(self, group: Kept) -> tuple[Outcomes, np.random.Generator]:
        """Outcomes on draws that can be repeated, with a failure among them if the group had one."""
        for seed in range(SEEDS):
            chosen = group.outcomes.chosen
            outcomes = self.setting.outcomes_of(
                Table(*self.setting.sides_at(stream(seed, "confirm"), group.sample, chosen), chosen)
            )
            if (outcomes.excess > 0).any() >= (group.outcomes.excess > 0).any():
                break
        return outcomes, stream(seed, "confirm")

    def run_in_order(self, chosen: np.ndarray, allowance: float, is_enough: Callable[[], bool]) -> None:
        waiting, size = np.flatnonzero(chosen & (self.states < 0)), 2
        while len(waiting) and self.operations < allowance and not is_enough():
            before = self.operations
            self.run(waiting[:size], MOST_OPERATIONS)
            affordable = (allowance - self.operations) * size / (self.operations - before)
            waiting, size = waiting[size:], int(max(min(2 * size, LARGEST_GROUP, affordable), 1))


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
    if (
        State.UNKNOWN in review.states
        and review.obstacle != NO_ENCLOSURE
        and State.FAILS not in review.states
    ):
        # The balls have nothing to say. That matters if failures, or overflows that may hide them, would refute.
        overflowed = review.log_mass(doubtful & ~np.isfinite(kept.outcomes.excess))
        if (
            case_of(tally.with_failures(np.logaddexp(tally.log_failure_mass, overflowed))).verdict
            != "refuted"
        ):
            return case
        return case.model_copy(update={"verdict": "inconclusive", "doubt": review.obstacle, "slack": None})
    if review.agrees.all() and State.FAILS in review.states[doubtful]:
        # Doubles are right as far as they go, but some of their ties are failures.
        review.run_in_order(doubtful, MOST_OPERATIONS, lambda: False)
        review.agrees &= ~doubtful | (review.states >= 0)
        hidden = review.log_mass(doubtful & (review.states == State.FAILS))
        case = case_of(tally.with_failures(np.logaddexp(tally.log_failure_mass, hidden)))

    def least() -> BoundCase:
        return case_of(tally.with_failures(review.log_mass(review.states == State.FAILS)))

    if review.agrees.all() and case.verdict == "refuted":
        failing = kept.outcomes.excess > 0
        masses = np.logaddexp.accumulate(kept.log_weights[failing])
        needed = bisect_left(
            masses, True, key=lambda mass: case_of(tally.with_failures(mass)).verdict == "refuted"
        )
        # Where the rest could not be completed, a few more samples are all that is worth running.
        can_complete = needed * review.operations / max(review.count, 1) < 4 * COMPLETING_OPERATIONS
        if review.is_rigorous:
            allowance = review.operations + (COMPLETING_OPERATIONS if can_complete else SPOT_OPERATIONS)
            review.run_in_order(
                failing, allowance, lambda: least().verdict == "refuted" or not review.agrees.all()
            )
        if review.agrees.all():
            return case.model_copy(
                update={
                    "confirmed": review.is_rigorous and least().verdict == "refuted",
                    "reviewed": review.count,
                }
            )
    if review.agrees.all():
        _raise_if_undefined(review, case)
        return case

    def most() -> BoundCase:
        settled = kept.outcomes.is_suspect & (review.states >= 0)
        open_mass = _log_difference(tally.log_suspect_mass, review.log_mass(settled))
        if (
            not (kept.outcomes.is_suspect & ~settled).any()
            and kept.outcomes.is_suspect.sum() == tally.suspects
        ):
            open_mass = -math.inf
        return case_of(
            tally.with_failures(np.logaddexp(open_mass, review.log_mass(review.states >= State.UNKNOWN)))
        )

    # Doubles that are wrong about a clear pass may be wrong about any.
    doubted = kept.outcomes.is_suspect | (State.FAILS in review.states[~kept.outcomes.is_suspect])
    is_promising = thorough or State.FAILS in review.states or not np.isfinite(kept.outcomes.excess).all()
    allowance = (MOST_OPERATIONS if State.FAILS in review.states else arbiter.routine) * is_promising
    if State.UNKNOWN not in review.states:
        review.run_in_order(doubted, allowance, lambda: least().verdict == "refuted")
    _raise_if_undefined(review, case)
    low, high = least(), most()
    verdict = (
        "refuted" if low.verdict == "refuted" else "holds" if high.verdict == "holds" else "inconclusive"
    )
    unfinished = "doubles are unreliable here, and too few of its samples could be run in balls"
    doubt = review.obstacle or (
        unfinished if State.FAILS in review.states and high.verdict == "refuted" else None
    )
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
