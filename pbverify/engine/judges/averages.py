"""The judges of `on_average`: an exact sum where the samples are few, and otherwise a one-sided test."""

import contextlib
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pbverify.balls import arithmetic
from pbverify.balls.arrays import array, objects
from pbverify.balls.lifting import Lifter
from pbverify.claims.averages import AverageOverDraws, AverageOverSamples
from pbverify.engine.evaluation import NAN, ClaimError, claim_error, evaluate, guarded
from pbverify.engine.judges.arbiter import MOST_OPERATIONS, Call
from pbverify.engine.judges.expectations import (
    DOUBT,
    EXTENSION,
    LOOKS,
    MISSED_JACKPOT,
    chain_reach,
    jackpot_sides,
    stretched,
)
from pbverify.engine.judges.experiment import VALUES_PER_EVALUATION, Experiment, refuse_oversized
from pbverify.engine.judges.judge import TIE, Judge, Reading, mean_gap
from pbverify.engine.judges.points import InequalityJudge
from pbverify.engine.statistics.independence import require_independence
from pbverify.engine.statistics.jackpots import jackpots
from pbverify.engine.statistics.means import RunningMean
from pbverify.engine.streams import stream
from pbverify.results.cases import ExpectationCase
from pbverify.sampling import enumeration
from pbverify.sampling.diagnostics import Chains
from pbverify.spaces.source_space import SourceSpace
from pbverify.spaces.space import Point

#: A quick look sums up to this many terms, and a decision up to the second number.
SCREEN_TERMS, SUMMED_TERMS = 500, 4_000
#: A quick look takes this many draws, and a decision starts with the second number.
SCREEN_DRAWS, BATCH = 512, 4_096
#: The budget's `draws` are each of this many numbers.
VALUES_PER_DRAW = 50
#: An infinite right side counts as this large.
LARGE = 1e100
#: Balls run this many of the draws behind a refutation.
REVIEWED = 3


class Draws(NamedTuple):
    """Both sides, (draws, entries), and for some of the draws the call that gives them in balls."""

    lhs: np.ndarray
    rhs: np.ndarray
    in_balls: Callable[[np.ndarray], tuple[Call, np.ndarray]]
    chains: Chains | None = None

    @property
    def gaps(self) -> np.ndarray:
        return np.maximum(self.lhs - self.rhs, -LARGE)


class AverageJudge(Judge):
    """The mean of lhs − rhs, by draws."""

    ordinary_points = 32
    claim: AverageOverDraws | AverageOverSamples

    @abstractmethod
    def _sides(self, rng: np.random.Generator, point: Point, count: int, *, quick: bool = False) -> Draws: ...

    @abstractmethod
    def _far_gaps(self, point: Point) -> np.ndarray | None:
        """lhs − rhs on outcomes too rare to be drawn."""

    def _size(self, point: Point) -> int:
        """How many numbers one draw takes."""
        return 1

    def _draws(self, rng: np.random.Generator, point: Point, count: int, *, quick: bool = False) -> Draws:
        drawn = self._sides(rng, point, count, quick=quick)
        if not np.isfinite(drawn.gaps).all():
            raise claim_error(self.claim, f"lhs is infinite, or {NAN}")
        if self.claim.range:
            (low, high), sides = self.claim.range, [drawn.lhs, drawn.rhs][: 2 if drawn.rhs.strides[0] else 1]
            lowest, highest = min(map(np.min, sides)), max(map(np.max, sides))
            if max(low - lowest, highest - high) > TIE * (high - low):
                raise claim_error(
                    self.claim, f"its sides ran from {lowest:.4g} to {highest:.4g}, outside its `range`"
                )
        return drawn

    def screen(self, point: Point) -> Reading:
        wanted = min(self.zoom * SCREEN_DRAWS, int(10 * SCREEN_DRAWS / self.claim.cost))
        count = max(min(wanted, 2**19 // self._size(point)), 32)
        drawn = self._draws(stream(0, "screen"), point, count, quick=True)
        gaps, scale = drawn.gaps, np.abs(drawn.lhs).mean(axis=0) + np.abs(drawn.rhs).mean(axis=0)
        mean = gaps.mean(axis=0) - self.tolerance_at(scale)
        reach = np.ptp(self.claim.range) if self.claim.range else np.abs(gaps).max(axis=0)
        standard_error = gaps.std(axis=0) / math.sqrt(len(gaps)) + 3 * reach / len(gaps) + 1e-300
        errors = float((mean / standard_error).max())
        scores = (math.asinh(errors), float(np.nan_to_num(mean / scale).max()))
        return Reading(scores, errors > 3, errors > 5, exact=False)

    def typical_gap(self, point: Point) -> float:
        return mean_gap(*self._draws(self.rng, point, 64, quick=True)[:2])

    def audit(self, point: Point) -> None:
        draws_its_own = self.claim.uses_rng or getattr(self.claim, "sampler", None)
        if draws_its_own and not self._draws(self.rng, point, 8).chains:
            require_independence(self.claim, lambda size: self._draws(self.rng, point, size).gaps.sum(axis=1))

    def decide(self, point: Point, *, thorough: bool = True) -> ExpectationCase:
        most = max(min(self.budget.draws, self.budget.draws * VALUES_PER_DRAW // self._size(point)), 256)
        batch = max(min(BATCH, most, 2**20 // self._size(point)), 2)
        first = self._draws(self.rng, point, batch)
        alpha, limits = self.next_alpha() / LOOKS / first.lhs.shape[1], self.claim.range
        if limits:
            fixed = first.rhs[0] if first.rhs.strides[0] == 0 else np.array(limits)
            limits = (limits[0] - min(fixed.max(), LARGE), limits[1] - fixed.min())
        self.guarantee = "finite-sample" if limits and not first.chains else "asymptotic"
        running = RunningMean(first.gaps, limits, truncates=True)
        far = None if limits else self._far_gaps(point)
        total_rhs, error = first.rhs.sum(axis=0), self.tolerance_at(np.abs(first.lhs).mean(axis=0))
        doubt, reviewed, confirmed = None, False, False
        for look in range(LOOKS):
            while running.count < len(first.lhs) * 2**look:
                running.add((drawn := self._draws(self.rng, point, batch)).gaps)
                total_rhs = total_rhs + drawn.rhs.sum(axis=0)
            low, high = self._chain_interval(first, alpha) if first.chains else running.interval(alpha, far)
            if (low > error).any() and not reviewed:
                noise, doubt, confirmed = self._review(point, first)
                error, reviewed = error + noise, True
            excess = np.nan_to_num((running.mean - error) / (running.mean - low))
            entry = int(excess.argmax())
            if excess[entry] > 1 and not (limits or doubt) and -1 in self._jackpot_sides:
                doubt = MISSED_JACKPOT if -1 not in jackpots(first.gaps)[:, entry] else None
            caught = excess[entry] > 1 and (doubt or limits or running.count >= most / 2)
            is_settled = (high <= error).all()
            wanted = EXTENSION * most if excess[entry] > DOUBT else most if thorough and not is_settled else 0
            if caught or running.count >= wanted or first.chains:
                break
        rhs = float(total_rhs[entry] / running.count)
        known = np.isfinite(high).all() and excess[entry] <= (1 + DOUBT) / 2
        lhs = float(first.lhs[:, entry].mean()) if rhs >= LARGE else rhs + float(running.mean[entry])
        return ExpectationCase(
            point=self.claim.domain.dump(point),
            verdict="refuted" if excess[entry] > 1 and not doubt else "holds" if known else "inconclusive",
            draws=running.count,
            expected=rhs,
            estimate=lhs,
            interval=(rhs + low[entry], rhs + high[entry]),
            resolution=max(float(high.max()), 0),
            assumes_tails=not limits,
            at_most=True,
            confirmed=confirmed and not doubt,
            doubt=doubt if excess[entry] > 1 else None,
        )

    def _chain_interval(self, drawn: Draws, alpha: float) -> np.ndarray:
        """The whole line, unless the chains have converged."""
        assert drawn.chains
        found = drawn.chains.diagnose(drawn.gaps.T)
        converged = drawn.chains.divergences == 0 and all(each.converged for each in found)
        reach = chain_reach(found, alpha) if converged else np.full(len(found), np.inf)
        return drawn.gaps.mean(axis=0) + np.array([-reach, reach])

    def _review(self, point: Point, drawn: Draws) -> tuple[np.ndarray | float, str | None, bool]:
        """How far doubles are from the balls on a few draws; any obstacle; and whether the run was rigorous."""
        order = np.argsort(drawn.gaps.sum(axis=1))
        call, gaps = drawn.in_balls(order[np.linspace(0, len(order) - 1, REVIEWED).astype(int)])
        ruling = self.arbiter.rule(point, MOST_OPERATIONS, every_entry=True, call=call)
        if len(ruling.gaps) != gaps.size:
            return 0.0, self.arbiter.obstacle(ruling), False
        exact = np.maximum(np.reshape([arithmetic.double(gap) for gap in ruling.gaps], gaps.shape), -LARGE)
        obstacle = self.arbiter.obstacle(ruling) if ruling.trace.opaque else None
        return 4 * np.nan_to_num(np.abs(exact - gaps), nan=np.inf).max(axis=0), obstacle, ruling.is_rigorous

    @cached_property
    def _jackpot_sides(self) -> set[int]:
        def gaps(point: Point, count: int) -> tuple[np.ndarray, np.ndarray]:
            values = self._draws(self.rng, point, min(count, 2**19 // self._size(point) + 1)).gaps
            return values, np.zeros(values.shape[1])

        # The rare rows of a finite source are known, and need no seeking.
        return jackpot_sides(self, gaps) if self.needs_draws else set()


class DrawnAverageJudge(AverageJudge):
    claim: AverageOverDraws

    def _on(self, rng: np.random.Generator, point: Point, w: Any) -> tuple[np.ndarray, np.ndarray]:
        lhs, rhs = evaluate(self.claim, point, rng=rng, **({} if w is None else {"w": w.copy()}))
        self.meter.spent += 3 + max(lhs.size, rhs.size) / VALUES_PER_EVALUATION
        return self._aligned(lhs, rhs, w)

    def _aligned(self, lhs: np.ndarray, rhs: np.ndarray, w: Any) -> tuple[np.ndarray, np.ndarray]:
        with contextlib.suppress(ValueError):
            shape = np.broadcast_shapes(lhs.shape, rhs.shape)
            has_rows = shape and (w is None or shape[0] == len(w)) and {lhs.ndim, rhs.ndim} != {1, 2}
            if has_rows or shape[1:] in (lhs.shape, rhs.shape):
                lhs, rhs = (np.broadcast_to(side, shape).reshape(shape[0], -1) for side in (lhs, rhs))
                return lhs, rhs
        raise claim_error(
            self.claim, f"its sides have the shapes {lhs.shape} and {rhs.shape}, but need a row for each draw"
        )

    def _sides(self, rng: np.random.Generator, point: Point, count: int, *, quick: bool = False) -> Draws:
        drawn = guarded(self.claim, self.claim.draw, rng, point, count)
        chains = drawn if isinstance(drawn, Chains) else None
        pooled = chains.pooled if chains else drawn
        w = None if pooled is None else guarded(self.claim, np.array, pooled, float)

        def in_balls(rows: np.ndarray) -> tuple[Call, np.ndarray]:
            few = None if w is None else w[rows]

            def call(lifter: Lifter, function: Callable[..., Any]) -> tuple[Any, Any]:
                supplied = {"rng": stream(0, "confirm"), **({} if few is None else {"w": few})}
                lhs, rhs = function(**lifter.lift(supplied))
                return self._aligned(objects(lhs), objects(rhs), few)

            return call, Draws(*self._on(stream(0, "confirm"), point, few), in_balls).gaps

        return Draws(*self._on(rng, point, w), in_balls, chains)

    def _far_gaps(self, point: Point) -> np.ndarray | None:
        with contextlib.suppress(ClaimError):
            w = None if self.claim.sampler else guarded(self.claim, self.claim.draw, self.rng, point, BATCH)
            if w is not None:
                return np.maximum(np.subtract(*self._on(self.rng, point, stretched(w))), -LARGE)
        return None


class SummedAverageJudge(InequalityJudge):
    """An exact sum makes the claim an inequality between two numbers."""

    claim: AverageOverSamples

    def _returned(self, point: Point) -> Sequence[Any]:
        experiment = Experiment(self.claim, point, meter=self.meter)
        sample, log_chances = enumeration.all_terms(experiment.law, experiment.m)
        table = experiment.table(self.rng, sample)
        possible = log_chances > -enumeration.IMPOSSIBLE / 2
        return [np.exp(log_chances[possible]) @ side[possible] for side in table[:2]]

    def _in_balls(self, point: Point) -> dict[str, Any]:
        experiment = Experiment(self.claim, point, meter=self.meter)
        sample, log_chances = enumeration.all_terms(experiment.law, experiment.m)
        possible = np.flatnonzero(log_chances > -enumeration.IMPOSSIBLE / 2)
        sample = sample.selected(possible)
        chosen = experiment.table(self.rng, sample).chosen if experiment.moves else np.empty((len(sample), 0))
        on_samples = experiment.in_balls(self.rng, sample, chosen)

        def call(lifter: Lifter, function: Callable[..., Any]) -> tuple[Any, Any]:
            exact = lifter.lift(enumeration.all_terms)(*lifter.lift((experiment.law, experiment.m)))[1]
            lhs, rhs = (np.exp(exact[possible]) @ array(side) for side in on_samples(lifter, function))
            return lhs, rhs

        return {"call": call}


class SampledAverageJudge(AverageJudge):
    claim: AverageOverSamples

    @cached_property
    def _summed(self) -> SummedAverageJudge:
        judge = SummedAverageJudge(self.claim, self.budget, self.rng, 0)
        judge.arbiter, judge.meter = self.arbiter, self.meter
        return judge

    @property
    def needs_draws(self) -> bool:
        return self.claim.uses_rng or not isinstance(self.claim.source_space, SourceSpace)

    def _terms(self, point: Point) -> float:
        experiment = Experiment(self.claim, point, meter=self.meter)
        guarded(self.claim, refuse_oversized, experiment.law, experiment.m)
        return math.inf if self.claim.uses_rng else enumeration.term_count(experiment.law, experiment.m)

    def _size(self, point: Point) -> int:
        return Experiment(self.claim, point, meter=self.meter).values_per_trial

    def screen(self, point: Point) -> Reading:
        return self._summed.screen(point) if self._terms(point) <= SCREEN_TERMS else super().screen(point)

    def decide(self, point: Point, *, thorough: bool = True) -> ExpectationCase:
        if (terms := self._terms(point)) > SUMMED_TERMS:
            return super().decide(point, thorough=thorough)
        case = self._summed.decide(point)
        evidence = case.model_dump(include={"point", "verdict", "confirmed", "doubt", "slack"})
        return ExpectationCase(
            **evidence,
            draws=0,
            terms=int(terms),
            expected=case.rhs,
            estimate=case.lhs,
            interval=(case.lhs,) * 2,
            resolution=0,
            at_most=True,
        )

    def _sides(self, rng: np.random.Generator, point: Point, count: int, *, quick: bool = False) -> Draws:
        experiment = Experiment(self.claim, point, meter=self.meter)
        sample = experiment.draw(rng, count)
        table = experiment.table(rng, sample, quick=quick)

        def in_balls(rows: np.ndarray) -> tuple[Call, np.ndarray]:
            few = (sample.selected(rows), table.chosen[rows])
            gaps = Draws(*experiment.sides_at(stream(0, "confirm"), *few), in_balls).gaps
            return experiment.in_balls(stream(0, "confirm"), *few), gaps

        return Draws(table.lhs, table.rhs, in_balls)

    def _far_gaps(self, point: Point) -> np.ndarray | None:
        experiment = Experiment(self.claim, point, meter=self.meter)
        with contextlib.suppress(ClaimError):
            trials = min(256, 8 * experiment.law.batch(experiment.m))
            if sample := experiment.law.unlikely(self.rng, trials, experiment.m):
                gaps = np.subtract(*experiment.table(self.rng, sample)[:2])
                return np.nan_to_num(gaps, posinf=LARGE, neginf=-LARGE)
        return None
