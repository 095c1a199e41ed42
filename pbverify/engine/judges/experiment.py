"""A claim about samples at one point: its law, and both its sides on a batch of trials."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pbverify.balls.arithmetic import DIGITS
from pbverify.balls.arrays import array, objects
from pbverify.balls.lifting import Lifter
from pbverify.claims.on_samples import OnSamples
from pbverify.engine import adversary
from pbverify.engine.budget import Meter
from pbverify.engine.evaluation import ClaimError, admitted_point, claim_error, evaluate, guarded
from pbverify.engine.judges.arbiter import Call
from pbverify.engine.streams import stream
from pbverify.errors import InputError
from pbverify.sampling.enumeration import term_count
from pbverify.sampling.finite import CountSample, FiniteSource
from pbverify.sampling.paths import InOrder, PathSample
from pbverify.sampling.samples import Sample
from pbverify.sampling.sources import Source
from pbverify.spaces.space import Moves, Point

#: One sample may hold this many numbers (400 MB).
MAX_SAMPLE_VALUES = 50_000_000
#: Counts are exact in a double up to here, with room for their products.
MAX_ROWS = 10**12
#: After its starts, the adversary takes so many steps on the trials where lhs/rhs has passed so much.
STAGES = ((2, 0.4), (6, 0.8))
#: For a slack, this many of the trials that are nearest to failing get all the steps too.
NEAREST = 32
#: Its candidates share one call of the claim, up to this many numbers, which stay in the processor's cache.
SHARED_VALUES = 2**17
#: Handling this many numbers costs as much as one plain evaluation, and a call costs so many before any numbers.
VALUES_PER_EVALUATION, CALL_COST = 2_500, 3

#: Whether a claim reads the order is probed at these sizes, on this many samples each.
PROBED_SIZES, PROBED_TRIALS = (6, 12, 24, 48), 32
#: Samples of more rows than this are not written out to try.
MAX_PROBED_ROWS = 10_000
#: Sums in another order differ by rounding, which an optimiser in the claim may blow up on a few samples.
DIFFERENCE, DIFFERING_SHARE = 1e-4, 0.25

#: What probes have found out about each claim.
_KNOWN = WeakKeyDictionary[OnSamples, dict[object, bool]]()


def refuse_oversized(source: Source, m: int) -> None:
    if m > MAX_ROWS:
        raise InputError(f"m = {m:,} is past the limit of {MAX_ROWS:.0e} rows.")
    if source.values_per_sample(m) > MAX_SAMPLE_VALUES:
        raise InputError(
            f"A sample of m = {m:,} rows from {source.name} would take {source.values_per_sample(m):,} numbers, "
            f"and the memory limit is {MAX_SAMPLE_VALUES:,}. Lower m or n, or use a finite source such as "
            "two-point, which costs the same at any m unless the claim reads the order of the rows."
        )


class Table(NamedTuple):
    """Both sides, (trials, entries), and the coordinates of all the `every` arguments, (trials, d)."""

    lhs: np.ndarray
    rhs: np.ndarray
    chosen: np.ndarray
    #: The largest lhs/rhs that the adversary met on each trial, which need not be where the gap was largest.
    ratio: np.ndarray | None = None


@dataclass(frozen=True)
class Experiment:
    claim: OnSamples
    point: Point
    #: Whether equal rows are kept apart; by default, if the claim has been found to read their order.
    unmerged: bool | None = None
    meter: Meter = field(default_factory=Meter, compare=False)

    @property
    def source(self) -> Any:
        return self.point[self.claim.source_argument]

    @property
    def m(self) -> int:
        return self.point["m"]

    @cached_property
    def law(self) -> Any:
        """What the samples are drawn from, or summed over."""
        source = self.source
        if not isinstance(source, FiniteSource):
            return source
        if self.unmerged is not None:
            return InOrder(source) if self.unmerged else source
        may_merge = source.draws_counts(self.m) or term_count(source, self.m) < math.inf
        return InOrder(source) if may_merge and reads_order(self.claim) else source

    @cached_property
    def moves(self) -> dict[str, Moves]:
        return {
            name: guarded(self.claim, space.moves, self.point) for name, space in self.claim.chosen.items()
        }

    @property
    def values_per_trial(self) -> int:
        """How many numbers one trial handles, over all the adversary's calls."""
        candidates = sum(
            STAGES[0][0] * (each.starts.shape[1] + 4) + len(each.starts) for each in self.moves.values()
        )
        return self.law.values_per_sample(self.m) * (1 + candidates // 4)

    def draw(self, rng: np.random.Generator, trials: int) -> Sample:
        sample = guarded(self.claim, self.law.draw, rng, trials, self.m)
        self.meter.spent += sample.data.size / VALUES_PER_EVALUATION
        return sample

    def values_of(self, chosen: np.ndarray) -> dict[str, np.ndarray]:
        """The `every` arguments that these coordinates stand for."""
        return {name: self.moves[name].decode(part) for name, part in self.parts_of(chosen).items()}

    def parts_of(self, chosen: np.ndarray) -> dict[str, np.ndarray]:
        ends = np.cumsum([0, *(each.starts.shape[1] for each in self.moves.values())])
        return {
            name: chosen[..., start:end] for name, start, end in zip(self.moves, ends, ends[1:], strict=False)
        }

    def table(
        self,
        rng: np.random.Generator,
        sample: Sample,
        *,
        quick: bool = False,
        for_slack: bool = False,
        matters: np.ndarray | bool = True,
    ) -> Table:
        """`matters` marks the trials on which an adversary should do more than try its starts."""
        if not self.moves:
            return Table(*self.call(rng, sample, {}), np.empty((len(sample), 0)))
        # The adversary sees the sample, but not the claim's own draws: it practises on others.
        practice = rng.spawn(1)[0] if self.claim.uses_rng else rng
        contest = _Contest(self, practice, sample)
        chosen, ratio, is_open = contest.play(0), contest.ratio, contest.is_open
        # Trials that come near to failing get more steps, and so do the nearest, which set the slack.
        for steps, near in STAGES[: 1 if quick else 2]:
            nearest = np.argsort(-ratio * matters)[: NEAREST * for_slack]
            trials = np.union1d(np.flatnonzero((is_open | (ratio > near)) & matters), nearest)
            if len(trials):
                contest = _Contest(self, practice, sample.selected(trials))
                is_last = steps == STAGES[-1][0]
                chosen[trials] = contest.play(steps, chosen[trials], for_slack=for_slack and is_last)
                ratio[trials] = np.maximum(ratio[trials], contest.ratio)
        return Table(*self.sides_at(rng, sample, chosen), chosen, None if self.claim.uses_rng else ratio)

    def sides_at(
        self, rng: np.random.Generator, sample: Sample, chosen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.call(rng, sample, self.values_of(chosen))

    def call(
        self, rng: np.random.Generator, sample: Sample, values: Mapping[str, Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        sides = evaluate(self.claim, self.point, sample=sample, rng=rng, **values)
        lhs, rhs = self._aligned(*sides, len(sample))
        handled = sample.values_held + lhs.size + sum(value.size for value in values.values())
        self.meter.spent += (CALL_COST / 2 if values else CALL_COST) + handled / VALUES_PER_EVALUATION
        return lhs, rhs

    def _aligned(self, lhs: np.ndarray, rhs: np.ndarray, trials: int) -> tuple[np.ndarray, np.ndarray]:
        """Each side has the trial axis first, or none. Its other axes broadcast as NumPy's do."""
        if lhs.shape == (trials,) and rhs.shape in ((), (trials,)):  # By far the most common.
            return lhs[:, None], (rhs if rhs.ndim else np.broadcast_to(rhs, trials))[:, None]
        sides = [
            side if side.shape[:1] == (trials,) and self._has_trial_axis(index, side, other) else side[None]
            for index, (side, other) in enumerate(((lhs, rhs), (rhs, lhs)))
        ]
        rank = max(side.ndim for side in sides)
        sides = [side.reshape(len(side), *[1] * (rank - side.ndim), *side.shape[1:]) for side in sides]
        try:
            shape = np.broadcast_shapes(*(side.shape for side in sides))
        except ValueError:
            shape = (0,)
        if 0 in shape or (shape[0] != trials and "sample" in self.claim.sides.parameters):
            raise claim_error(
                self.claim,
                f"its sides have the shapes {lhs.shape} and {rhs.shape}, but need a first axis for the {trials} "
                "trials, and other axes that broadcast. Reduce over those only, with axis=-1 for example",
            )
        lhs, rhs = (np.broadcast_to(side, (trials, *shape[1:])).reshape(trials, -1) for side in sides)
        return lhs, rhs

    def _has_trial_axis(self, index: int, side: np.ndarray, other: np.ndarray) -> bool:
        """A side as long as the trials may instead be as long as the rows. Another number of trials tells."""
        if side.ndim >= other.ndim or side.shape[0] != other.shape[-side.ndim] or len(side) == 1:
            return True
        known, key = _KNOWN.setdefault(self.claim, {}), (index, side.ndim, other.ndim)
        if key not in known:
            rng, trials = stream(0, "axes"), len(side) + 1
            values = self.values_of(self.starts(trials))
            sides = evaluate(self.claim, self.point, sample=self.draw(rng, trials), rng=rng, **values)
            known[key] = sides[index].shape[:1] == (trials,)
        return known[key]

    def starts(self, trials: int) -> np.ndarray:
        """Any coordinates for the `every` arguments."""
        rows = [each.starts[np.arange(trials) % len(each.starts)] for each in self.moves.values()]
        return np.concatenate([np.empty((trials, 0)), *rows], axis=-1)

    def in_balls(self, rng: np.random.Generator, sample: Sample, chosen: np.ndarray) -> Call:
        """The call that gives both sides in balls, (trials, entries), with the same draws each time."""
        values = {
            name: np.round(value, DIGITS) if self.moves[name].geometry == "simplex" else value
            for name, value in self.values_of(chosen).items()
        }

        def call(lifter: Lifter, function: Callable[..., Any]) -> tuple[Any, Any]:
            lifted = lifter.lift({"sample": sample, "rng": copy.deepcopy(rng), **values})
            for name, space in self.claim.chosen.items():
                if values[name].dtype == object:
                    lifted[name] = np.fromiter(lifter.lift(list(values[name])), object)
                elif space.constrains(values[name][0]):
                    lifted[name] = array(list(map(lifter.lift(space).exactly, lifted[name])))
            lhs, rhs = function(**lifted)
            return self._aligned(objects(lhs), objects(rhs), len(sample))

        return call

    def depends_on_merging(self, rng: np.random.Generator, merged: CountSample) -> bool:
        """Whether the sides change when these samples' rows are written out, in a random order."""
        if merged.m > MAX_PROBED_ROWS:
            return False
        paths = rng.permuted([np.repeat(np.arange(len(counts)), counts) for counts in merged.data], axis=1)
        unmerged, chosen = PathSample(merged.source, merged.m, paths), self.starts(len(merged))
        vars(unmerged)["centre"] = merged.centre  # Its last bits are no reason to give up the counts.
        try:
            second = self.sides_at(copy.deepcopy(rng), unmerged, chosen)
        except ClaimError:
            return False
        try:
            sides = np.array([self.sides_at(copy.deepcopy(rng), merged, chosen), second])
        except (ClaimError, ValueError):
            return True
        scale = np.abs(np.where(np.isfinite(sides), sides, 0)).max(axis=(0, 2, 3))[:, None, None]
        same = np.isclose(sides[0], sides[1], rtol=0, atol=DIFFERENCE * scale + 1e-12, equal_nan=True)
        return bool((~same).any(axis=(0, 2)).mean() >= DIFFERING_SHARE)


class _Contest:
    """The claim on one batch of samples, as the adversary sees it."""

    def __init__(self, experiment: Experiment, rng: np.random.Generator, sample: Sample) -> None:
        self.experiment, self.rng, self.sample = experiment, rng, sample
        self.ratio, self.weight = np.zeros(len(sample)), np.ones(len(sample))
        self._repeats = {1: sample}
        #: Whether the right side has been 0 or less, so that a ratio says nothing of how near a failure is.
        self.is_open = np.zeros(len(sample), dtype=bool)
        self._is_new = True

    def play(self, steps: int, start: np.ndarray | None = None, *, for_slack: bool = False) -> np.ndarray:
        moves, trials = self.experiment.moves, len(self.sample)
        parts = None if start is None else self.experiment.parts_of(start)
        found = adversary.worst(self.gain, moves, trials, steps, parts)
        if for_slack:  # Dinkelbach's step: where lhs − r·rhs is positive, lhs/rhs is above r.
            self.weight = np.where(self.ratio > 0, np.minimum(self.ratio, 1), 1)
            adversary.worst(self.gain, moves, trials, STAGES[0][0], found)
        return np.concatenate([found[name] for name in moves], axis=-1)

    def gain(self, coordinates: Mapping[str, np.ndarray]) -> np.ndarray:
        count, trials = max(map(len, coordinates.values())), len(self.sample)
        values = {name: self.experiment.moves[name].decode(x) for name, x in coordinates.items()}
        gains, done = [], 0
        while done < count:
            # The first call shows what the claim reads, which is then computed once for all candidates.
            is_probe = self._is_new and self.sample.data[0].size > PROBED_TRIALS
            alone = is_probe or self.experiment.claim.uses_rng
            copies = 1 if alone else min(max(SHARED_VALUES // self.sample.values_held, 1), count - done)
            if copies not in self._repeats:
                self._repeats[copies] = self.sample.repeated(copies)
            parts = {
                name: (value[done : done + copies] if len(value) > 1 else value.repeat(copies, axis=0))
                .reshape(-1, *value.shape[2:])
                .copy()
                for name, value in values.items()
            }
            rng = copy.deepcopy(self.rng) if self.experiment.claim.uses_rng else self.rng
            sides = self.experiment.call(rng, self._repeats[copies], parts)
            lhs, rhs = (side.reshape(copies, trials, -1) for side in sides)
            if lhs.shape[-1] > 1:
                entries = np.fmax(lhs - self.weight[:, None] * rhs, -np.inf).argmax(axis=-1)[..., None]
                lhs, rhs = (np.take_along_axis(side, entries, axis=-1) for side in (lhs, rhs))
            lhs, rhs = lhs[..., 0], rhs[..., 0]
            self.is_open |= (rhs <= 0).any(axis=0)
            self.ratio = np.fmax(self.ratio, np.fmax.reduce(np.where(rhs > 0, lhs / rhs, 0)))
            gains.append(np.fmax(lhs - self.weight * rhs, -np.inf))
            done, self._is_new = done + copies, False
        return np.concatenate(gains)


def reads_order(claim: OnSamples) -> bool:
    """A finite source's sample is kept as counts, which cost the same at any m, unless that changes the sides."""
    known = _KNOWN.setdefault(claim, {})
    if "order" not in known:
        names_rows = "rows" in claim.sides.function.__code__.co_names
        known["order"] = names_rows or any(_probe(claim, size) for size in PROBED_SIZES)
    return known["order"]


def _probe(claim: OnSamples, size: int) -> bool:
    rng, sizes = stream(size, "order"), claim.domain.spaces["m"]
    try:
        m = sizes.nearest(size) or min(sizes.members() or ())
        point = admitted_point(rng, claim, {"m": m}) or admitted_point(rng, claim)
    except ClaimError:
        return False
    if not point or not isinstance(source := point[claim.source_argument], FiniteSource):
        return False
    counts = rng.multinomial(point["m"], source.weights, size=max(4, int(PROBED_TRIALS / claim.cost)))
    merged = CountSample(source, point["m"], counts)
    return Experiment(claim, point, unmerged=False).depends_on_merging(rng, merged)
