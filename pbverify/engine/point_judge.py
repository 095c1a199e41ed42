"""The judge of inequalities and identities."""

import math
from typing import NamedTuple

import numpy as np

from pbverify.claims.scalars import Choices
from pbverify.claims.space import Point
from pbverify.engine import rounding
from pbverify.engine.evaluation import Fault, admits, evaluate, fault
from pbverify.engine.judge import Judge, Reading
from pbverify.results.base import Verdict
from pbverify.results.cases import PointCase

#: Below this size the second score is linear in the gap; above, logarithmic.
GAP_UNIT = 1e-3


class Sides(NamedTuple):
    lhs: float
    rhs: float
    #: lhs − rhs for an inequality, and its size for an identity.
    gap: float
    scale: float


class PointJudge(Judge):
    ordinary_points = 200

    def _gap(self, lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        gap = np.where(lhs == rhs, 0.0, lhs - rhs)  # Equal infinities agree.
        return np.abs(gap) if self.claim.kind == "identity" else gap

    def _sides(self, point: Point) -> Sides:
        """The entry that comes nearest to failing."""
        self.spent += 1
        lhs, rhs = evaluate(self.claim, point)
        if lhs.shape != rhs.shape and lhs.size != 1 and rhs.size != 1:
            raise fault(self.claim, f"its sides have the shapes {lhs.shape} and {rhs.shape}")
        gaps = self._gap(lhs, rhs)
        if not gaps.size:
            raise fault(self.claim, "its sides are empty")
        if gaps.size == 1:
            left, right, gap = lhs.item(), rhs.item(), gaps.item()
            sizes = [abs(side) for side in (left, right) if math.isfinite(side)]
        else:
            # The entries of a matrix share their rounding errors, so the largest sets the scale for all.
            index = gaps.argmax()
            left, right, gap = (float(np.broadcast_to(a, gaps.shape).flat[index]) for a in (lhs, rhs, gaps))
            sizes = [np.abs(side).max(initial=0, where=np.isfinite(side)) for side in (lhs, rhs)]
        if math.isnan(gap):
            raise fault(self.claim, "it returned NaN")
        return Sides(left, right, gap, float(sum(sizes)))

    def _slack(self, sides: Sides) -> float | None:
        positive = (
            self.claim.kind == "inequality" and sides.lhs > rounding.ABSOLUTE and 0 < sides.rhs < math.inf
        )
        return sides.rhs / sides.lhs if positive else None

    def screen(self, point: Point) -> Reading:
        sides = self._sides(point)
        tolerance = float(rounding.tolerance(sides.scale))
        if sides.gap > tolerance:
            tolerance = float(rounding.tolerance(sides.scale, rounding.condition_number(point)))
        excess = sides.gap - tolerance
        relative = min(max(excess / (sides.scale + 1e3 * tolerance), -2.0), 2.0)
        if self.claim.kind == "identity":
            relative = math.log(sides.gap / tolerance + rounding.EPSILON)
        scores = (relative, math.asinh(excess / GAP_UNIT))
        tied = abs(sides.gap) <= tolerance and self.claim.kind == "inequality"
        return Reading(scores, excess > 0, excess > 0, tied=tied, slack=self._slack(sides))

    def decide(self, point: Point, *, thorough: bool = True) -> PointCase:
        sides, condition = self._sides(point), rounding.condition_number(point)
        tolerance = float(rounding.tolerance(sides.scale, condition))

        def excess(nearby: Point) -> float:
            if not admits(self.claim, nearby):
                return math.nan
            other = self._sides(nearby)
            return other.gap - float(rounding.tolerance(other.scale, condition))

        verdict: Verdict = "holds"
        if sides.gap > tolerance:
            probe = rounding.Probe(self.rng, self.claim.domain, point, excess)
            verdict = "inconclusive" if self._is_artefact(probe, sides) else "refuted"
        return PointCase(
            point=self.claim.domain.dump(point),
            verdict=verdict,
            lhs=sides.lhs,
            rhs=sides.rhs,
            tolerance=tolerance,
            slack=self._slack(sides),
        )

    def _is_artefact(self, probe: rounding.Probe, sides: Sides) -> bool:
        if math.isinf(sides.gap):
            return not self._is_truly_infinite(probe)
        vanished = sides.lhs == 0 or sides.rhs == 0
        return probe.scatters() or probe.flickers() or ((vanished or probe.is_extreme) and probe.frays())

    def _is_truly_infinite(self, probe: rounding.Probe) -> bool:
        """An infinite side is mostly overflow, or a number that has rounded to a pole.

        It counts only if nothing overflowed, and the claim is infinitely wrong at most ordinary points too.
        """
        spaces = self.claim.domain.spaces
        fixed = {name: probe.point[name] for name in spaces if isinstance(spaces[name], Choices)}
        try:
            with np.errstate(over="raise", under="raise"):
                others = [probe.excess(self.claim.domain.ordinary(self.rng, fixed)) for _ in range(16)]
        except Fault:
            return False
        admitted = [value for value in others if not math.isnan(value)]
        return admitted.count(math.inf) > 0.9 * len(admitted)
