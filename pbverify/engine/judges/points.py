"""The judge of inequalities and identities."""

import contextlib
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from pbverify.balls import arithmetic
from pbverify.balls.arithmetic import Value
from pbverify.balls.trace import Trace
from pbverify.engine.evaluation import (
    NAN,
    ClaimError,
    admitted_point,
    as_doubles,
    claim_error,
    returned_sides,
)
from pbverify.engine.judges.arbiter import (
    CHANGED_MEANING,
    MOST_OPERATIONS,
    NO_ENCLOSURE,
    PRECISIONS,
    ROUTINE_OPERATIONS,
    Ruling,
    State,
)
from pbverify.engine.judges.judge import TIE, Concern, Judge, Reading, mean_gap
from pbverify.results.base import Verdict
from pbverify.results.cases import PointCase
from pbverify.spaces.space import Point

EPSILON = float(np.finfo(float).eps)
#: Below this size the second score is linear in the gap; above, logarithmic.
GAP_UNIT = 1e-3
#: The first score of sides that differ in sign. It is below that of any two positive doubles.
FAR = -8.0
#: The entries of an array share rounding errors, so the search weighs each gap against this much of the largest.
SHARED_SCALE = 1e-4
#: A slack is reported only from sides that are known to this many bits.
SLACK_BITS = 16
#: Balls that have matched the doubles at this many points for each mismatch are trusted to clear a suspect.
MATCHES = 8
#: A long run is made for a slight gap once this many have been too costly for a routine one.
PATIENCE = 4
#: A failure at a pole is tested at these distances from it, as shares of the way to an ordinary point.
APPROACH = (1e-30, 1e-60)
#: Between those two, even ln ln(1/x) grows by more than this, and a gap that has a limit by far less.
DIVERGENCE = 1e-3


class Sides(NamedTuple):
    """Both sides in doubles, and their entry that comes nearest to failing."""

    arrays: tuple[np.ndarray, np.ndarray]
    lhs: float
    rhs: float
    #: lhs − rhs for an inequality, and its size for an identity; less the claim's tolerance.
    gap: float
    scale: float
    #: Whether both sides are integers or fractions, and differ the wrong way.
    exactly_fails: bool
    #: Whether something overflowed, underflowed or was invalid on the way.
    had_accident: bool

    @property
    def clearly_fails(self) -> bool:
        return self.gap > TIE * self.scale or self.exactly_fails


class InequalityJudge(Judge):
    ordinary_points = 200
    is_random = has_array_sides = False
    _matches = _mismatches = _too_costly = 0

    @cached_property
    def _call_cost(self) -> float:
        """Arrays take longer than scalars, to draw and to compute with."""
        return 0.6 + len(self.claim.domain.sized) / 2

    def gap(self, lhs: Any, rhs: Any) -> Any:
        differ = lhs != rhs  # Equal infinities agree.
        gap = np.where(differ, lhs - rhs, 0.0) if type(differ) is not bool else lhs - rhs if differ else 0.0
        gap = abs(gap) if self.two_sided else gap
        if self.claim.tolerance:
            size = np.maximum(np.maximum(np.abs(lhs), np.abs(rhs)), 1)
            gap = gap - self.claim.tolerance * np.where(size < np.inf, size, 1)
        return gap

    def _returned(self, point: Point) -> Sequence[Any]:
        return returned_sides(self.claim, point)

    def _in_balls(self, point: Point) -> dict[str, Any]:
        """What the arbiter needs, beside the point, to compute the same sides."""
        return {}

    def _sides(self, point: Point) -> Sides:
        self.meter.spent += self._call_cost
        accidents = []
        with np.errstate(over="call", under="call", invalid="call", call=lambda *_: accidents.append(True)):
            returned = self._returned(point)
        lhs, rhs = as_doubles(self.claim, returned)
        if lhs.shape != rhs.shape and lhs.size != 1 and rhs.size != 1:
            raise claim_error(self.claim, f"its sides have the shapes {lhs.shape} and {rhs.shape}")
        if lhs.size == rhs.size == 1:
            left, right = lhs.item(), rhs.item()
            gap = float(self.gap(left, right))
            scale = sum(abs(side) for side in (left, right) if math.isfinite(side))
        else:
            self.has_array_sides = True
            left, right, gap, scale = self._worst_entry(lhs, rhs)
        if math.isnan(gap):
            raise claim_error(self.claim, NAN)
        inexact = self.claim.tolerance or isinstance(returned[0], float)
        exact = not inexact and all(isinstance(side, Rational) for side in returned)
        fails = exact and (returned[0] != returned[1] if self.two_sided else returned[0] > returned[1])
        return Sides((lhs, rhs), left, right, gap, scale, bool(fails), bool(accidents))

    def _worst_entry(self, lhs: np.ndarray, rhs: np.ndarray) -> tuple[float, ...]:
        """Its two sides, its gap and its scale."""
        gaps = self.gap(lhs, rhs)
        if not gaps.size:
            raise claim_error(self.claim, "its sides are empty")
        scales = sum(np.where(np.isfinite(side), np.abs(side), 0) for side in (lhs, rhs))
        index = (gaps - TIE * (scales + SHARED_SCALE * np.max(scales))).argmax()
        return tuple(a.item(index if a.size > 1 else 0) for a in (lhs, rhs, gaps, np.asarray(scales)))

    def _slack(self, lhs: float, rhs: float) -> float | None:
        # Within a few thousand tolerances of 0, a solver's error would show in the slack.
        measurable = lhs > (self.claim.tolerance or 0) * 2**SLACK_BITS and 0 < rhs < math.inf
        return max(rhs / lhs, 1.0) if measurable and not self.two_sided and rhs / lhs < math.inf else None

    def _nearness(self, sides: Sides) -> float:
        """Positive on a failure, and blind to the sides' scale."""
        if sides.gap == 0 or not (0 < sides.lhs / (sides.rhs or math.nan) < math.inf):
            return -TIE if sides.gap == 0 else math.copysign(FAR, sides.gap)
        return math.copysign(math.asinh(math.log(sides.lhs / sides.rhs) / 2), sides.gap) - TIE

    def screen(self, point: Point) -> Reading:
        sides = self._sides(point)
        fails, tied = sides.clearly_fails, abs(sides.gap) <= TIE * sides.scale
        accident = sides.had_accident or not math.isfinite(sides.lhs - sides.rhs)
        concern = Concern.ACCIDENT if accident else Concern.TIE if tied else Concern.NONE
        return Reading(
            (self._nearness(sides), math.asinh((sides.gap - TIE * sides.scale) / GAP_UNIT)),
            fails,
            fails,
            tied=tied and not self.two_sided,
            slack=None if fails else self._slack(sides.lhs, sides.rhs),
            concern=Concern.GAP if fails else concern,
            scale=abs(sides.lhs) + abs(sides.rhs),
            gap=max(sides.gap, 0),
        )

    def typical_gap(self, point: Point) -> float:
        return mean_gap(*self._sides(point).arrays)

    def failure_test(self, witness: Point) -> Callable[[Point], bool]:
        with contextlib.suppress(ClaimError):
            if (first := self._sides(witness)).clearly_fails and math.isfinite(first.gap):
                # Far smaller gaps than the witness's may be rounding, into which shrinking would drift.
                floor = TIE * min(first.gap, 1)
                return lambda point: (sides := self._sides(point)).clearly_fails and sides.gap >= floor
        return self.is_refuted_at

    def decide(self, point: Point, *, thorough: bool = True) -> PointCase:
        try:
            sides = self._sides(point)
        except ClaimError as error:
            if not error.may_be_rounding:
                raise
            return self._decide_without_doubles(point, error)
        limit = MOST_OPERATIONS if sides.clearly_fails else self.arbiter.routine
        ruling = self.arbiter.rule(point, limit, **self._in_balls(point))
        if not ruling.admitted:
            raise claim_error(self.claim, "the point meets `given` only through rounding")
        if ruling.undefined:
            raise claim_error(self.claim, str(ruling.failure))
        if ruling.failure:
            return self._decide_in_doubles(point, sides, ruling)
        if sides.clearly_fails or State.FAILS in ruling.states:
            self.audit(point)  # Or a claim's own noise would pass for rounding.

        state, is_trusted = ruling.states.max(), self._trusts(point, ruling, sides, limit)
        if not is_trusted and (sides.clearly_fails or state == State.FAILS):
            return self._decide_in_doubles(point, sides, Ruling(ruling.trace, failure=CHANGED_MEANING))
        if state == State.UNDEFINED and is_trusted:
            raise claim_error(self.claim, f"in exact arithmetic {NAN}")
        if state != State.FAILS and sides.clearly_fails and ruling.is_vague(sides.scale):
            return self._case(point, "inconclusive", sides.lhs, sides.rhs, doubt=NO_ENCLOSURE)
        if state in (State.UNKNOWN, State.UNDEFINED) or not is_trusted:
            return self._case(point, "holds", sides.lhs, sides.rhs)
        return self._ruled_case(point, ruling)

    def _trusts(self, point: Point, ruling: Ruling, sides: Sides, limit: float) -> bool:
        """Whether the ball form is the same function as the one that ran in doubles."""
        if len(ruling.states) and ruling.agrees_with(*sides.arrays).all():
            self._matches += 1
            return True
        if State.FAILS not in ruling.states and self._matches >= MATCHES * (1 + self._mismatches):
            return True
        explained = sides.had_accident or self.arbiter.explains(
            point, *sides.arrays, limit, **self._in_balls(point)
        )
        self._matches, self._mismatches = self._matches + explained, self._mismatches + (not explained)
        return explained

    def _decide_without_doubles(self, point: Point, error: ClaimError) -> PointCase:
        """Balls may find finite sides where doubles overflowed. Otherwise the error stands."""
        ruling = self.arbiter.rule(point, ROUTINE_OPERATIONS, **self._in_balls(point))
        is_finite = all(type(x) is not float and not arithmetic.is_unknown(x) for x in ruling.gaps)
        if not ruling.gaps or not is_finite or self.arbiter.obstacle(ruling):
            raise error
        if isinstance(error.__cause__, ZeroDivisionError) and ruling.trace.divided_by_zero:
            raise error
        if not self.arbiter.explains(
            point, np.array(np.nan), np.array(np.nan), ROUTINE_OPERATIONS, **self._in_balls(point)
        ):
            raise error
        return self._ruled_case(point, ruling)

    def _decide_in_doubles(self, point: Point, sides: Sides, ruling: Ruling) -> PointCase:
        """The ball form gave nothing. Doubles refute only as far as the claim's author vouches for them."""
        last_bits = 0 if self.claim.tolerance else arithmetic.ULPS * EPSILON * sides.scale
        if not (sides.gap > last_bits or sides.exactly_fails):
            return self._case(point, "holds", sides.lhs, sides.rhs, slack=self._slack(sides.lhs, sides.rhs))
        if not sides.clearly_fails and ruling.trace.is_spent:
            return self._decide_slight_gap(point, sides)
        self.audit(point)
        overflowed = sides.had_accident and not math.isfinite(sides.gap)
        doubt = self.arbiter.obstacle(ruling)
        if overflowed and not doubt:
            doubt = f"it overflows, and {ruling.failure}"
        return self._case(point, "inconclusive" if doubt else "refuted", sides.lhs, sides.rhs, doubt=doubt)

    def _decide_slight_gap(self, point: Point, sides: Sides) -> PointCase:
        """A gap in the last digits, which a routine run was too short for.

        Such gaps are only ever sampled, so cheaper points stand in for it. A claim that has none gets a long run.
        """
        self._too_costly += 1
        if self._matches or self._too_costly != PATIENCE:
            return self._case(point, "holds", sides.lhs, sides.rhs, slack=self._slack(sides.lhs, sides.rhs))
        ruling = self.arbiter.run(point, Trace(PRECISIONS[0], MOST_OPERATIONS), **self._in_balls(point))
        if ruling.gaps and ruling.states.max() not in (State.UNKNOWN, State.UNDEFINED):
            return self._ruled_case(point, ruling)
        doubt = self.arbiter.obstacle(ruling) or NO_ENCLOSURE
        return self._case(point, "inconclusive", sides.lhs, sides.rhs, doubt=doubt)

    def _ruled_case(self, point: Point, ruling: Ruling) -> PointCase:
        ratios = [_ratio(*pair) for pair in zip(ruling.lhs, ruling.rhs, strict=True)]
        entry = max(range(len(ratios)), key=lambda i: (ruling.states[i] == State.FAILS, ratios[i] or 0))
        exact = (ruling.lhs[entry], ruling.rhs[entry], ruling.gaps[entry])
        lhs, rhs, _ = map(arithmetic.double, exact)
        fails, ratio = ruling.states[entry] == State.FAILS, ratios[entry]
        doubt = self.arbiter.obstacle(ruling) if fails else None
        is_at_pole = fails and not doubt and self._rests_on_a_pole(point, ruling, entry)
        if is_at_pole and not self._fails_in_the_limit(point, entry):
            raise claim_error(self.claim, "it divides by zero")
        hidden = any(
            type(x) is not float and (math.isinf(y) or (y == 0 and x != 0))
            for x, y in zip(exact, (lhs, rhs), strict=False)
        )
        slack = None
        if (
            ratio
            and ratio < math.inf
            and not self.two_sided
            and (not self.claim.tolerance or self._slack(lhs, rhs))
        ):
            slack = 1 / ratio if fails else max(1 / ratio, 1)
        needs_decimals = hidden or (fails and math.isclose(lhs, rhs, rel_tol=1e-14))
        return self._case(
            point,
            "inconclusive" if doubt else "refuted" if fails else "holds",
            lhs,
            rhs,
            doubt=doubt,
            confirmed=ruling.is_rigorous and not doubt,
            slack=slack,
            decimals=tuple(map(_decimal, exact)) if needs_decimals else None,
        )

    def _rests_on_a_pole(self, point: Point, ruling: Ruling, entry: int) -> bool:
        """Whether a failure needs x/0 to have a value. A quotient that `np.where` discards does not."""
        if not ruling.trace.divided_by_zero:
            return False
        strict = self.arbiter.run(
            point, Trace(ruling.trace.precision, MOST_OPERATIONS, refuses_poles=True), **self._in_balls(point)
        )
        return bool(strict.failure or strict.states[entry] != State.FAILS)

    def _fails_in_the_limit(self, point: Point, entry: int) -> bool:
        """x/0 has a value only as a limit. It counts if the gap grows, or stays, on the way in from the domain."""
        reals = [name for name, value in point.items() if np.asarray(value).dtype.kind == "f"]
        movable = [name for name in reals if self.claim.domain.spaces[name].members() is None]
        other = admitted_point(self.rng, self.claim, {name: point[name] for name in point.keys() - movable})
        if not movable or other is None:
            return False
        far, near = (
            self.arbiter.rule(
                point,
                MOST_OPERATIONS,
                every_entry=True,
                towards=({name: other[name] for name in movable}, share),
                **self._in_balls(point),
            )
            for share in APPROACH
        )
        if not all(each.gaps for each in (far, near)):
            return False
        first, second = (
            arithmetic.absolute(each.gaps[entry]) if self.two_sided else each.gaps[entry]
            for each in (far, near)
        )
        growth = arithmetic.double(arithmetic.subtract(second, first))
        return (near.states[entry] == State.FAILS and type(second) is not float) or growth > DIVERGENCE

    def _case(self, point: Point, verdict: Verdict, lhs: float, rhs: float, **evidence: Any) -> PointCase:
        tolerance = (self.claim.tolerance or 0) * max(1, *(abs(x) for x in (lhs, rhs, 1) if math.isfinite(x)))
        dumped = self.claim.domain.dump(point)
        return PointCase(point=dumped, verdict=verdict, lhs=lhs, rhs=rhs, tolerance=tolerance, **evidence)

    def audit(self, point: Point) -> None:
        try:
            first, second = self._sides(point), self._sides(point)
        except ClaimError as error:
            if error.may_be_rounding:
                return
            raise
        if abs(first.gap - second.gap) > TIE * first.scale:
            raise claim_error(
                self.claim,
                "it gives different values at the same point. A random claim is a bound or an expectation",
            )


class IdentityJudge(InequalityJudge):
    """An identity is the inequality |lhs − rhs| ≤ 0."""

    two_sided = True

    def _nearness(self, sides: Sides) -> float:
        size = sides.scale + (1 if self.claim.tolerance else 0)
        if not size or sides.gap == -math.inf:
            return FAR
        return math.log(abs(sides.lhs - sides.rhs) / size + EPSILON)


def _ratio(lhs: Value, rhs: Value) -> float | None:
    """lhs/rhs, if both are positive and neither is mere noise."""
    if type(lhs) is float or type(rhs) is float or not (lhs > 0 and rhs > 0):
        return None
    ratio = arb(lhs) / arb(rhs)
    return float(ratio) if ratio.rel_accuracy_bits() >= SLACK_BITS and float(ratio) > 1e-300 else None


def _decimal(x: Value) -> str:
    return str(x) if type(x) is float else arb(x).mid().str(6, radius=False).replace("+", "")
