"""The judge of expectations: a closed form against the mean of draws."""

import contextlib
import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from pbverify.claims.expectations import Expectation
from pbverify.engine.budget import FALSE_ALARM
from pbverify.engine.evaluation import NAN, ClaimError, admits, claim_error, evaluate, guarded
from pbverify.engine.judges.arbiter import MOST_OPERATIONS
from pbverify.engine.judges.closed_forms import ClosedForm, closed_form
from pbverify.engine.judges.judge import TIE, Judge, Reading, mean_gap
from pbverify.engine.statistics.independence import require_independence
from pbverify.engine.statistics.jackpots import jackpots
from pbverify.engine.statistics.means import TAIL_DRAWS, RunningMean
from pbverify.engine.streams import stream
from pbverify.results.base import Verdict
from pbverify.results.cases import ExpectationCase
from pbverify.sampling.diagnostics import MIN_ESS, Chains, Diagnosis, diagnose
from pbverify.spaces.posteriors import CommonDraws
from pbverify.spaces.space import Point

SCREEN_DRAWS = 2048
#: Draws are handled this many at a time, and double from look to look.
BATCH, LOOKS = 2**14, 16
#: A mean this far across its interval, counted from the closed form, earns up to this many times the draws.
DOUBT, EXTENSION = 0.45, 8
#: Stretched this much, a batch of Gaussian draws reaches ten standard deviations.
INFLATION = 2.5
DRAWS_PER_EVALUATION = 2000
#: A resolution this many times the closed form and the draws tests nothing.
COARSE = 10
TINY = float(np.finfo(float).tiny)
#: Jackpots are sought at this many other points of the domain.
JACKPOT_POINTS = 48
MISSED_JACKPOT = "other points show rare large values of lhs, which these draws may have missed"


def _needed_jackpots(lhs: np.ndarray, rhs: np.ndarray) -> set[int]:
    """The directions of jackpots without which the other draws, on their own, would refute the closed form."""
    sides = set()
    for values, marks, expected in zip(lhs.T, jackpots(lhs).T, rhs, strict=True):
        if marks.any():
            others = RunningMean(values[marks == 0, None], None, truncates=False)
            low, high = others.interval(FALSE_ALARM)[:, 0]
            needed = {1: expected > high, -1: expected < low}
            sides |= {side for side in needed if needed[side] and side in marks}
    return sides


def jackpot_sides(judge: Judge, sides_at: Callable[[Point, int], tuple[np.ndarray, np.ndarray]]) -> set[int]:
    """The directions in which, somewhere in the domain, the closed form needs jackpots to be right."""
    sides, domain = set(), judge.claim.domain
    count = min(judge.budget.draws, EXTENSION * judge.budget.draws // JACKPOT_POINTS)
    for index in range(JACKPOT_POINTS):
        point = (domain.extreme if index % 3 else domain.ordinary)(judge.rng)
        with contextlib.suppress(ClaimError):
            sides |= _needed_jackpots(*sides_at(point, count)) if admits(judge.claim, point) else set()
    return sides


def chain_reach(found: Sequence[Diagnosis], alpha: float) -> np.ndarray:
    """The Monte Carlo error is itself estimated, from few effective batches: hence Student's quantile."""
    return -stdtrit(math.sqrt(MIN_ESS), alpha / 2) * np.array([each.mcse for each in found])


def stretched(w: np.ndarray) -> np.ndarray:
    middle = np.median(w, axis=0)
    return middle + INFLATION * (w - middle)


class ExpectationJudge(Judge):
    ordinary_points, two_sided = 32, True
    _drew_chains = False
    #: On which sides of the closed form the mean has clearly lain.
    _signs = frozenset[float]()

    claim: Expectation

    @cached_property
    def _common_draws(self) -> CommonDraws:
        return CommonDraws(partial(stream, int(self.rng.integers(2**63))))

    def _draw(self, point: Point, count: int, *, screening: bool = False) -> Any:
        if screening and (law := self.claim.elliptical_argument):
            return self._common_draws(point[law], count)
        return self.claim.draw(self.rng, point, count)

    def _sides(self, point: Point, drawn: Any) -> tuple[np.ndarray, np.ndarray]:
        """lhs as (draws, entries) and rhs as (entries,)."""
        w = drawn.pooled if isinstance(drawn, Chains) else drawn
        supplied = {} if w is None else {"w": guarded(self.claim, np.array, w, float)}
        lhs, rhs = evaluate(self.claim, point, rng=self.rng, **supplied)
        rows = len(w) if w is not None else len(lhs) if lhs.ndim else 1
        if lhs.shape[:1] != (rows,) or not lhs.size or (rhs.size > 1 and rhs.shape != lhs.shape[1:]):
            shapes = f"its sides have the shapes {lhs.shape} and {rhs.shape}"
            raise claim_error(
                self.claim, f"{shapes}, but lhs needs a row for each of the {rows} draws, shaped like rhs"
            )
        self.meter.spent += 3 + lhs.size / DRAWS_PER_EVALUATION
        lowest, highest = lhs.min(), lhs.max()
        if not math.isfinite(highest - lowest):
            raise claim_error(self.claim, "its lhs is NaN or infinite")
        low, high = self.claim.range or (lowest, highest)
        if max(low - lowest, highest - high) > TIE * (high - low):
            raise claim_error(self.claim, f"lhs ran from {lowest:.4g} to {highest:.4g}, outside its `range`")
        lhs = lhs.reshape(rows, -1)
        return lhs, np.broadcast_to(rhs.ravel(), lhs.shape[1:])

    def _vouched(self, mean: np.ndarray) -> np.ndarray:
        return (self.claim.tolerance or 0) * np.maximum(np.abs(mean), 1)

    def screen(self, point: Point) -> Reading:
        drawn = guarded(self.claim, partial(self._draw, screening=True), point, self.zoom * SCREEN_DRAWS)
        lhs, rhs = self._sides(point, drawn)
        if np.isnan(rhs).any():
            raise claim_error(self.claim, NAN)
        count, mean = len(lhs), np.ones(len(lhs)) @ lhs / len(lhs)
        sizes = np.abs(np.subtract(lhs.T, mean[:, None], order="C"))
        squares = np.einsum("ed,ed->e", sizes, sizes)
        reach = np.ptp(self.claim.range) if self.claim.range else sizes.max(axis=1)
        standard_error = (np.sqrt(squares) + 3 * reach) / count + TIE * np.abs(mean) + TINY
        errors = (np.abs(mean - rhs) - self._vouched(mean)).clip(0) / standard_error
        if not self.claim.range:
            errors = np.where((sizes.sum(axis=1) ** 2 > TAIL_DRAWS * squares) & np.isfinite(rhs), errors, 0)
        error = min(float(errors.max()), 1e9)
        self._signs |= set(np.sign(mean - rhs)[errors > 4.5].tolist())
        return Reading((math.log1p(error),) * 2, error > 4.5, error > 6, exact=False)

    def typical_gap(self, point: Point) -> float:
        lhs, rhs = self._sides(point, guarded(self.claim, self._draw, point, self.zoom * SCREEN_DRAWS))
        return mean_gap(lhs.mean(axis=0), rhs)

    def audit(self, point: Point) -> None:
        def batch(size: int) -> np.ndarray:
            return self._sides(point, guarded(self.claim, self._draw, point, size))[0].sum(axis=1)

        own = self.claim.uses_rng or self.claim.sampler
        if own and not self._drew_chains:
            require_independence(self.claim, batch)

    def _closed_form(
        self, point: Point, drawn: Any, lhs: np.ndarray, rhs: np.ndarray, limit: float
    ) -> ClosedForm:
        """In balls, along with the draws that give the first, the least and the greatest lhs."""
        w = drawn.pooled if isinstance(drawn, Chains) else drawn
        rows = [0, *(int(pick(lhs.sum(axis=1))) for pick in (np.argmin, np.argmax))]
        supplied = {} if w is None else {"w": np.array(w, float)[rows]}
        form = closed_form(
            self.arbiter, point, rhs, np.abs(lhs).mean(axis=0), limit, rng=self.rng, **supplied
        )
        if np.isnan(form.values).any():
            raise claim_error(self.claim, NAN)
        return form

    def decide(self, point: Point, *, thorough: bool = True) -> ExpectationCase:
        alpha = self.next_alpha() / LOOKS
        batch = min(BATCH, self.budget.draws)
        drawn = guarded(self.claim, self._draw, point, batch)
        lhs, rhs = self._sides(point, drawn)
        alpha /= len(rhs)
        is_bounded = self.claim.range and not isinstance(drawn, Chains)
        self.guarantee = "finite-sample" if is_bounded else "asymptotic"
        if isinstance(drawn, Chains):
            self._drew_chains = True
            return self._decide_chains(point, drawn, lhs, rhs, alpha)

        running, is_final = RunningMean(lhs, self.claim.range), np.isnan(rhs).any()
        form = ClosedForm(rhs, self._vouched(running.mean))
        if thorough or is_final:
            form = self._closed_form(
                point, drawn, lhs, rhs, MOST_OPERATIONS if is_final else self.arbiter.routine / 2
            )
        doubt = None
        for look in range(LOOKS):
            while running.count < len(lhs) * 2**look:
                running.add(self._sides(point, guarded(self.claim, self._draw, point, batch))[0])
            interval = running.interval(alpha)
            entry, discrepancy = self._most_discrepant(running.mean, interval, form)
            if discrepancy > DOUBT and not (is_final or form.confirmed):
                form, is_final = self._closed_form(point, drawn, lhs, rhs, MOST_OPERATIONS), True
                entry, discrepancy = self._most_discrepant(running.mean, interval, form)
            if discrepancy > DOUBT and not self.claim.range:
                interval = running.interval(alpha, self._far_values(point, drawn))
                entry, discrepancy = self._most_discrepant(running.mean, interval, form)
            if discrepancy > 1:
                side = int(np.sign(form.values[entry] - running.mean[entry]))
                needs_jackpot = not self.claim.range and side in self._jackpot_sides
                missed = needs_jackpot and side not in jackpots(lhs)[:, entry]
                doubt = form.obstacle or (MISSED_JACKPOT if missed else None)
            # Without a range, only many draws give rare large values their chance to turn up.
            caught = discrepancy > 1 and (doubt or self.claim.range or running.count >= self.budget.draws / 2)
            wanted = self.budget.draws * (EXTENSION if discrepancy > DOUBT else thorough)
            if caught or running.count >= wanted:
                break
        # ArviZ looks at the first batch. Independent draws carry its figures over to the whole.
        found, growth = diagnose(lhs[None, :, entry]), running.count / len(lhs)
        sizes = np.maximum(np.abs(form.values), np.abs(lhs).mean(axis=0))
        is_coarse = bool(((interval[1] - interval[0] > 2 * COARSE * sizes) & (sizes > 0)).all())
        is_finite = np.isfinite([*interval, form.values]).all()
        known = is_finite and discrepancy <= (1 + DOUBT) / 2 and not is_coarse
        return self._case(
            point,
            "refuted" if discrepancy > 1 and not doubt else "holds" if known else "inconclusive",
            (running.mean[entry], interval[:, entry], form.values[entry]),
            draws=running.count,
            ess=found.ess * growth,
            mcse=found.mcse / math.sqrt(growth),
            confirmed=form.confirmed and not doubt,
            doubt=doubt,
            is_coarse=is_coarse,
        )

    @cached_property
    def _jackpot_sides(self) -> set[int]:
        return jackpot_sides(
            self, lambda point, count: self._sides(point, guarded(self.claim, self._draw, point, count))
        )

    def _far_values(self, point: Point, w: Any) -> np.ndarray | None:
        """lhs far out in the posterior's tails, where it may do what it never does on the draws."""
        if w is not None and not self.claim.sampler:
            with contextlib.suppress(ClaimError):
                return self._sides(point, stretched(w))[0]
        return None

    def _decide_chains(
        self, point: Point, chains: Chains, lhs: np.ndarray, rhs: np.ndarray, alpha: float
    ) -> ExpectationCase:
        found = chains.diagnose(lhs.T)
        mean, running = lhs.mean(axis=0), RunningMean(lhs, self.claim.range)
        reach = chain_reach(found, alpha)
        independent = running.interval(alpha)
        low, high = np.minimum(mean - reach, independent[0]), np.maximum(mean + reach, independent[1])
        interval = np.array([low, high])
        form = ClosedForm(rhs, self._vouched(mean))
        if np.isnan(rhs).any() or self._most_discrepant(mean, interval, form)[1] > 1:
            form = self._closed_form(point, chains, lhs, rhs, MOST_OPERATIONS)
        entry, discrepancy = self._most_discrepant(mean, interval, form)
        watched = [*found, *chains.diagnose(chains.columns)]
        worst = max(watched, key=lambda each: np.nan_to_num(each.rhat))
        converged = chains.divergences == 0 and all(each.converged for each in watched)
        doubt = form.obstacle if discrepancy > 1 and converged else None
        verdict: Verdict = "holds" if np.isfinite(interval).all() else "inconclusive"
        verdict = "refuted" if discrepancy > 1 else verdict
        return self._case(
            point,
            verdict if converged and not doubt and not math.isnan(watched[-1].rhat) else "inconclusive",
            (mean[entry], interval[:, entry], form.values[entry]),
            confirmed=form.confirmed,
            doubt=doubt,
            draws=len(lhs),
            ess=min(each.ess for each in watched),
            mcse=found[entry].mcse,
            rhat=worst.rhat,
            divergences=chains.divergences,
            ranks=worst.rank_histograms(),
        )

    def _case(
        self, point: Point, verdict: Verdict, entry: tuple[float, np.ndarray, float], **evidence: Any
    ) -> ExpectationCase:
        mean, (low, high), expected = entry
        resolution = max(high - expected, expected - low) + TIE * abs(mean)
        return ExpectationCase(
            point=self.claim.domain.dump(point),
            verdict=verdict,
            expected=expected,
            estimate=mean,
            interval=(low, high),
            assumes_tails=not self.claim.range,
            errs_one_way=verdict == "refuted" and len(self._signs | {np.sign(mean - expected)}) == 1,
            resolution=resolution if math.isfinite(expected) else math.inf,
            **evidence,
        )

    def _most_discrepant(self, mean: np.ndarray, interval: np.ndarray, form: ClosedForm) -> tuple[int, float]:
        """The entry whose closed form is furthest from the mean, and that distance as a share of the way to the
        interval's end: above 1, the closed form lies outside."""
        rhs = form.values
        room = np.where(rhs > mean, interval[1] - mean, mean - interval[0])
        room += TIE * np.abs(mean) + form.error
        # Unless lhs is bounded, no finite set of draws contradicts an infinite mean.
        testable = np.isfinite(room) & (np.isfinite(rhs) | bool(self.claim.range))
        discrepancy = np.where(testable, np.abs(rhs - mean) / room, 0)
        return int(discrepancy.argmax()), float(discrepancy.max())
