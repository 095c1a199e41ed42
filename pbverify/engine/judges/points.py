"""The judge of inequalities and identities."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pbverify.engine.evaluation import ClaimError, admits, claim_error, evaluate
from pbverify.engine.judges import rounding
from pbverify.engine.judges.judge import Judge, Reading
from pbverify.engine.judges.probe import Excess, Probe
from pbverify.results.base import Verdict
from pbverify.results.cases import PointCase
from pbverify.spaces.choices import Choices
from pbverify.spaces.space import Point

#: Below this size the second score is linear in the gap; above, logarithmic.
GAP_UNIT = 1e-3
#: A search offers rounding errors by the hundred, so a claim that has shown one is probed this many times.
WARY_PROBES = 6
#: The entries of an array share rounding errors, so each one's scale includes this much of the largest.
SHARED_SCALE = 1e-4
#: An infinite gap counts if this share of the ordinary points have one. Teeth of the second share betray a pole.
INFINITE_SHARE, POLE_TEETH = 0.2, 1e-3


class Sides(NamedTuple):
    lhs: float
    rhs: float
    #: lhs − rhs for an inequality, and its size for an identity.
    gap: float
    scale: float


class InequalityJudge(Judge):
    ordinary_points = 200
    is_random = False
    _probes = 1

    @cached_property
    def _call_cost(self) -> float:
        """Arrays take longer than scalars, to draw and to compute with."""
        return 0.6 + len(self.claim.domain.sized) / 2

    def _gap(self, lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        return np.where(lhs == rhs, 0.0, lhs - rhs)  # Equal infinities agree.

    def _sides(self, point: Point) -> Sides:
        """The entry that comes nearest to failing."""
        self.spent += self._call_cost
        lhs, rhs = evaluate(self.claim, point)
        if lhs.shape != rhs.shape and lhs.size != 1 and rhs.size != 1:
            raise claim_error(self.claim, f"its sides have the shapes {lhs.shape} and {rhs.shape}")
        gaps = self._gap(lhs, rhs)
        if not gaps.size:
            raise claim_error(self.claim, "its sides are empty")
        if gaps.size == 1:
            left, right, gap = lhs.item(), rhs.item(), gaps.item()
            scale = sum(abs(side) for side in (left, right) if math.isfinite(side))
        else:
            scales = sum(np.where(np.isfinite(side), np.abs(side), 0) for side in (lhs, rhs))
            scales += SHARED_SCALE * np.max(scales)
            index = (gaps - rounding.tolerance(scales)).argmax()
            left, right, gap, scale = (
                float(np.broadcast_to(a, gaps.shape).flat[index]) for a in (lhs, rhs, gaps, scales)
            )
        if math.isnan(gap):
            raise claim_error(self.claim, "it returned NaN")
        return Sides(left, right, gap, scale)

    def _slack(self, sides: Sides) -> float | None:
        positive = sides.lhs > rounding.ABSOLUTE and 0 < sides.rhs < math.inf
        return sides.rhs / sides.lhs if positive else None

    def screen(self, point: Point) -> Reading:
        sides = self._sides(point)
        tolerance = rounding.tolerance(sides.scale)
        if sides.gap > tolerance:
            tolerance = rounding.tolerance(sides.scale, rounding.condition_number(self.claim.domain, point))
        excess = sides.gap - tolerance
        scores = (self._relative_excess(sides, tolerance), math.asinh(excess / GAP_UNIT))
        return Reading(
            scores, excess > 0, excess > 0, tied=abs(sides.gap) <= tolerance, slack=self._slack(sides)
        )

    def _relative_excess(self, sides: Sides, tolerance: float) -> float:
        return min(max((sides.gap - tolerance) / (sides.scale + 1e3 * tolerance), -2.0), 2.0)

    def decide(self, point: Point, *, thorough: bool = True) -> PointCase:
        sides, condition = self._sides(point), rounding.condition_number(self.claim.domain, point)
        tolerance = rounding.tolerance(sides.scale, condition)

        def excess(nearby: Point) -> float:
            if not admits(self.claim, nearby):
                return math.nan
            other = self._sides(nearby)
            return other.gap - rounding.tolerance(other.scale, condition)

        verdict: Verdict = "holds"
        if sides.gap > tolerance:
            self.audit(point)  # Or a claim's own noise would pass for rounding.
            infinite = sides.gap == math.inf
            violation = POLE_TEETH * (1 + sides.scale) if infinite else sides.gap - tolerance
            probe = Probe(self.rng, self.claim.domain, point, excess, violation)
            # A named case may lie outside the spaces, and has no neighbours there.
            tries = range(self._probes if self.claim.domain.contains(point) else 0)
            if infinite and not self._is_widely_infinite(point, excess):
                verdict = "inconclusive"
            elif not infinite and any(probe.is_noisy() for _ in tries):
                tolerance = sides.gap  # The sides agree as well as this formula can tell.
            else:
                lost = any(probe.has_lost_its_digits(sides.scale) for _ in tries)
                verdict = "inconclusive" if lost else "refuted"
            if verdict != "refuted":
                self._probes = WARY_PROBES
        slack = self._slack(sides)
        return PointCase(
            point=self.claim.domain.dump(point),
            verdict=verdict,
            lhs=sides.lhs,
            rhs=sides.rhs,
            tolerance=tolerance,
            slack=max(slack, 1.0) if slack and verdict == "holds" else slack,
        )

    def _is_widely_infinite(self, point: Point, excess: Excess) -> bool:
        """Whether nothing overflowed here, and many ordinary points have an infinite gap too."""
        domain = self.claim.domain
        fixed = {name: point[name] for name, space in domain.spaces.items() if isinstance(space, Choices)}
        try:
            with np.errstate(over="raise", under="raise"):
                values = [excess(point), *(excess(domain.ordinary(self.rng, fixed)) for _ in range(32))]
        except ClaimError:
            return False
        return values.count(math.inf) > 1 + INFINITE_SHARE * sum(not math.isnan(value) for value in values)

    def audit(self, point: Point) -> None:
        first, second = self._sides(point), self._sides(point)
        if abs(first.gap - second.gap) > rounding.tolerance(first.scale):
            raise claim_error(
                self.claim,
                "it gives different values at the same point. A random claim is a bound or an expectation",
            )


class IdentityJudge(InequalityJudge):
    """An identity is the inequality |lhs − rhs| ≤ 0."""

    def _gap(self, lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        return np.abs(super()._gap(lhs, rhs))

    def _slack(self, sides: Sides) -> None:
        return None

    def _relative_excess(self, sides: Sides, tolerance: float) -> float:
        return math.log(sides.gap / tolerance + rounding.EPSILON)

    def screen(self, point: Point) -> Reading:
        return super().screen(point)._replace(tied=False)
