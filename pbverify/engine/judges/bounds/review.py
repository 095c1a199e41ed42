"""The samples that are kept of a bound's trials, and what the balls say of each."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pbverify.engine.evaluation import claim_error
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
from pbverify.sampling.samples import Sample

#: At most this many samples are kept, and this many numbers.
KEPT_SAMPLES, KEPT_VALUES = 20_000, 2_000_000
#: Of the samples that clearly pass, only this many are kept: enough to show a gross error of the doubles.
KEPT_PASSING = 64
#: Samples go to the balls in groups that double, up to this size.
LARGEST_GROUP = 256
#: A claim with randomness of its own is tried on this many seeds for one on which it fails.
SEEDS = 200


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
        if not len(trials):
            return None
        return self.setting.example(self.kept.sample, self.kept.outcomes, int(trials[0]))

    def log_mass(self, chosen: np.ndarray) -> float:
        return float(np.logaddexp.reduce(self.kept.log_weights[chosen], initial=-math.inf))

    @property
    def log_failure_mass(self) -> float:
        return self.log_mass(self.states == State.FAILS)

    def run(self, trials: np.ndarray, limit: float) -> None:
        group, rng = self.kept.selected(trials), stream(0, "confirm")
        doubles = group.outcomes
        if self.setting.claim.uses_rng:
            doubles, rng = self._redrawn(group)
        point, call = self.setting.point, self.setting.in_balls(rng, group.sample, doubles.chosen)
        ruling = self.arbiter.rule(point, limit, every_entry=len(trials) > 1, call=call)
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
            sides = (doubles.lhs, doubles.rhs)
            is_first_mismatch = self.agrees.all() and not agrees.all()
            if is_first_mismatch and not self.arbiter.explains(point, *sides, limit, entries, call=call):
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
            if not stands:
                self.obstacle = self.obstacle or "rounding decides some of its random outcomes"
        self.states[trials], self.agrees[trials] = states, agrees & (states != State.UNKNOWN)

    def _redrawn(self, group: Kept) -> tuple[Outcomes, np.random.Generator]:
        """Outcomes on draws that can be repeated, with a failure among them if the group had one."""
        for seed in range(SEEDS):
            chosen = group.outcomes.chosen
            sides = self.setting.sides_at(stream(seed, "confirm"), group.sample, chosen)
            outcomes = self.setting.outcomes_of(Table(*sides, chosen))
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
