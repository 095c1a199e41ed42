"""Doubles search, balls decide: the claim's own function, run again at rising precision."""

import contextlib
import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
from flint import arb

from pbverify.balls import arithmetic, trace
from pbverify.balls.arithmetic import Value
from pbverify.balls.arrays import objects
from pbverify.balls.lifting import Lifter
from pbverify.balls.numbers import value_of
from pbverify.balls.trace import TooCostly, Trace
from pbverify.claims.claim import Claim
from pbverify.errors import InputError
from pbverify.spaces.space import Point

#: In bits. A gap below 10⁻⁶⁰⁰ of the terms that it came from is taken for equality.
PRECISIONS = (128, 512, 2048)
#: One run may do this many operations if a refutation hangs on it; the second number if it has a `tolerance`.
MOST_OPERATIONS, VOUCHED_OPERATIONS = 3_000_000, 300_000
#: A routine one may do between these many, according to the budget.
FEWEST_OPERATIONS, ROUTINE_OPERATIONS = 4_000, 60_000
#: Setting a run up costs as much as this many operations, and so many cost as much as one evaluation in doubles.
SETUP_OPERATIONS, OPERATIONS_PER_EVALUATION = 40, 25
#: Doubles agree with balls if they share this much of the larger side.
AGREEMENT = 1e-6

UNDECIDED_COMPARISON = "it compares two numbers that 600 digits cannot tell apart"
NO_ENCLOSURE = "ball arithmetic cannot pin its sides down"
CHANGED_MEANING = "it computes something else in ball arithmetic than in doubles"


#: Calls a claim's ball form, whose point is filled in, with what else it needs. It returns both sides.
Call = Callable[[Lifter, Callable[..., Any]], tuple[Any, Any]]


class State(IntEnum):
    """What the balls say of one entry of the sides. A higher state is worse for the claim."""

    PASSES = 0
    OVERLAPS = 1
    UNDEFINED = 2
    UNKNOWN = 3
    FAILS = 4


@dataclass
class Ruling:
    trace: Trace
    #: Both sides and their gap, broadcast together and flattened. All are empty if the run gave no sides.
    lhs: list[Value] = field(default_factory=list)
    rhs: list[Value] = field(default_factory=list)
    gaps: list[Value] = field(default_factory=list)
    states: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    #: Whether the point meets the precondition in exact arithmetic.
    admitted: bool = True
    #: Why the run gave no sides, and whether that is because the claim is not defined at the point.
    failure: str | None = None
    undefined: bool = False

    @property
    def is_rigorous(self) -> bool:
        """Whether every number was exact or enclosed."""
        return not (self.failure or self.trace.opaque or self.trace.vouched)

    def is_vague(self, scale: float) -> bool:
        """Whether the balls are too wide to clear a gap, for some other reason than the arguments' own width."""
        radius = max((float(gap.rad()) for gap in self.gaps if type(gap) is arb), default=0.0)
        overlap = radius / max(scale, 1) if State.OVERLAPS in self.states else 0
        is_wide = max(overlap, self.trace.widest_guess) > AGREEMENT
        cannot_narrow = not self.is_rigorous or self.trace.precision == PRECISIONS[-1]
        return State.UNKNOWN in self.states or (is_wide and cannot_narrow)

    def selected(self, entries: np.ndarray | None) -> "Ruling":
        if entries is None:
            return self
        lhs, rhs, gaps = ([values[i] for i in entries] for values in (self.lhs, self.rhs, self.gaps))
        return replace(self, lhs=lhs, rhs=rhs, gaps=gaps, states=self.states[entries])

    def agrees_with(self, lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        """For each entry, whether doubles gave what the balls did."""
        doubles = np.reshape(np.broadcast_arrays(lhs, rhs), (2, -1))
        balls = np.array([[_faithful_double(x) for x in side] for side in (self.lhs, self.rhs)])
        if doubles.shape != balls.shape:
            return np.zeros(len(self.states), dtype=bool)
        scale = np.where(np.isfinite(balls), np.abs(balls), 0).max(axis=0)
        radii = [[float(x.rad()) if type(x) is arb else 0 for x in side] for side in (self.lhs, self.rhs)]
        undefined = np.isnan(doubles) & (self.states == State.UNDEFINED)
        is_close = np.abs(doubles - balls) <= AGREEMENT * scale + radii
        return ((doubles == balls) | undefined | is_close).all(axis=0)


def _faithful_double(x: Value) -> float:
    """NaN for a number that would overflow or underflow, so that no double agrees with it."""
    rounded = arithmetic.double(x)
    lost = type(x) is not float and (math.isinf(rounded) or (rounded == 0 and x != 0))
    return math.nan if lost else rounded


class Arbiter:
    def __init__(self, claim: Claim, *, two_sided: bool = False, evaluations: float = math.inf) -> None:
        #: A routine run may cost about a tenth of the search's evaluations.
        self.routine = min(
            max(evaluations * claim.cost * OPERATIONS_PER_EVALUATION / 10, FEWEST_OPERATIONS),
            ROUTINE_OPERATIONS,
        )
        self.claim, self.two_sided = claim, two_sided
        self.operations = 0.0
        self._lifters = defaultdict[int, Lifter](lambda: Lifter(claim.sides.function))

    @property
    def cost(self) -> float:
        """What all its runs have cost, in evaluations of this claim."""
        return self.operations / OPERATIONS_PER_EVALUATION / self.claim.cost

    def obstacle(self, ruling: Ruling) -> str | None:
        """Why a gap in this ruling is no witness."""
        if ruling.trace.opaque and self.claim.tolerance is None:
            call = ruling.trace.opaque[0]
            return f"it calls {call}, which has no ball form. If that is accurate, say how with `tolerance=`"
        if ruling.failure and self.claim.tolerance is None:
            return f"{ruling.failure}. If doubles are accurate for it, say how with `tolerance=`"
        return UNDECIDED_COMPARISON if ruling.trace.guessed and not ruling.failure else None

    def rule(self, point: Point, limit: float, *, every_entry: bool = False, **supplied: Any) -> Ruling:
        """At the first precision that shows a failure, or with `every_entry` at the first that settles all."""
        ruling = None
        for precision in PRECISIONS:
            last, ruling = ruling, self.run(point, Trace(precision, limit), **supplied)
            if ruling.failure and last and not last.failure:
                return last
            if ruling.failure != NO_ENCLOSURE and self._is_final(ruling, last, every_entry=every_entry):
                break
        assert ruling
        return ruling

    def _is_final(self, ruling: Ruling, last: Ruling | None, *, every_entry: bool) -> bool:
        is_first_tie = ruling.trace.tied and last is None and ruling.trace.operations < ROUTINE_OPERATIONS
        if ruling.trace.guessed or is_first_tie:
            return bool(ruling.trace.opaque)
        if not every_entry and State.FAILS in ruling.states:
            return True
        if State.UNKNOWN in ruling.states:
            return False
        overlapping = np.flatnonzero(ruling.states == State.OVERLAPS)
        if last is None or last.failure or len(last.gaps) != len(ruling.gaps):
            return not len(overlapping) or not ruling.is_rigorous
        # Balls that a higher precision did not narrow owe their width to the arguments.
        return all(2 * arb(ruling.gaps[i]).rad() > arb(last.gaps[i]).rad() for i in overlapping)

    def explains(
        self,
        point: Point,
        lhs: np.ndarray,
        rhs: np.ndarray,
        limit: float,
        entries: np.ndarray | None = None,
        **supplied: Any,
    ) -> bool:
        """Whether rounding can account for these doubles. If not, lifting may have changed the function."""
        rough = self.run(point, Trace(trace.ROUGH, limit), **supplied)
        if rough.failure or rough.trace.guessed or rough.trace.tied or rough.trace.out_of_range:
            return True
        doubles = np.reshape(np.broadcast_arrays(lhs, rhs), (2, -1))
        rough = rough.selected(entries)
        return doubles.shape[1] == len(rough.lhs) and all(
            _may_be(x, rounded)
            for side, row in zip((rough.lhs, rough.rhs), doubles, strict=True)
            for x, rounded in zip(side, row, strict=True)
        )

    @contextlib.contextmanager
    def lifting(self, record: Trace) -> Iterator[Lifter]:
        try:
            with trace.running(record):
                (lifter := self._lifters[record.precision]).restart()
                yield lifter
        finally:
            self.operations += SETUP_OPERATIONS + record.operations

    def run(
        self,
        point: Point,
        record: Trace,
        towards: tuple[Point, float] = ({}, 0),
        call: Call | None = None,
        **supplied: Any,
    ) -> Ruling:
        """One run, at the point moved a share of the way `towards` another.

        A generator in `supplied` is copied, so that each run has the same draws.
        """
        ruling = Ruling(record)
        if self.claim.tolerance:  # Doubles are vouched for, so a long run has little to add.
            record.limit = min(record.limit, VOUCHED_OPERATIONS)
        supplied = {name: copy.deepcopy(x) if name == "rng" else x for name, x in supplied.items()}
        try:
            with self.lifting(record) as lifter:
                spaces = self.claim.domain.spaces
                arguments = {name: _exactly(lifter, spaces[name], point[name]) for name in spaces}
                for name, other in towards[0].items():
                    arguments[name] = arguments[name] + (lifter.lift(other) - arguments[name]) * towards[1]
                if self.claim.given:
                    ruling.admitted = self._admits(lifter, arguments)
                    if not ruling.admitted:
                        return ruling
                function = lifter.lift(self.claim.sides.function)

                def filled(**others: Any) -> Any:
                    return self.claim.sides.call(function, arguments | others)

                lhs, rhs = call(lifter, filled) if call else filled(**lifter.lift(supplied))
                self._compare(ruling, *np.broadcast_arrays(objects(lhs), objects(rhs)))
        except (np.linalg.LinAlgError, InputError) as error:
            ruling.failure, ruling.undefined = f"in exact arithmetic, it raises: {error}", not record.guessed
        except (Exception, TooCostly) as error:
            imprecise = isinstance(error, FloatingPointError) or record.guessed
            cause = f"it cannot run in ball arithmetic ({error!r:.120})"
            ruling.failure = NO_ENCLOSURE if imprecise else cause
        # NumPy's loops over objects may turn `TooCostly` into another exception, so the count is what tells.
        if ruling.failure and record.is_spent:
            ruling.failure = f"it takes over {record.limit:,.0f} operations in ball arithmetic"
        return ruling

    def _admits(self, lifter: Lifter, arguments: dict[str, Any]) -> bool:
        """Doubles have admitted the point already, so only a rigorous refusal counts."""
        assert self.claim.given
        record = Trace(trace.now.precision, ROUTINE_OPERATIONS)
        with trace.running(record), contextlib.suppress(Exception, TooCostly):
            return bool(
                self.claim.given.call(lifter.lift(self.claim.given.function), arguments) or record.opaque
            )
        return True

    def _compare(self, ruling: Ruling, lhs: np.ndarray, rhs: np.ndarray) -> None:
        ruling.lhs, ruling.rhs = ([value_of(x) for x in side.flat] for side in (lhs, rhs))
        compared = [self._state(*pair) for pair in zip(ruling.lhs, ruling.rhs, strict=True)]
        ruling.gaps, ruling.states = [gap for gap, _ in compared], np.array([state for _, state in compared])

    def _state(self, lhs: Value, rhs: Value) -> tuple[Value, State]:
        is_infinite = type(lhs) is float or type(rhs) is float
        are_equal = is_infinite and lhs is not rhs and lhs == rhs
        gap = arithmetic.ZERO if are_equal else arithmetic.subtract(lhs, rhs)
        excess = arithmetic.absolute(gap) if self.two_sided else gap
        if self.claim.tolerance and not is_infinite:
            excess -= self.claim.tolerance * arb(1).max(abs(arb(lhs))).max(abs(arb(rhs)))
        sign = arithmetic.certain_order(excess, arithmetic.ZERO)
        if sign is None:
            return gap, State.UNKNOWN if arithmetic.is_unknown(gap) else State.OVERLAPS
        return gap, State.UNDEFINED if math.isnan(sign) else State.FAILS if sign > 0 else State.PASSES


def _exactly(lifter: Lifter, space: Any, value: Any) -> Any:
    """The value in balls, and in its space exactly: a probability vector sums to 1 there too."""
    lifted = lifter.lift(value)
    return lifter.lift(space).exactly(lifted) if space.constrains(value) else lifted


def _may_be(x: Value, rounded: float) -> bool:
    if type(x) is float or not math.isfinite(rounded):
        return arithmetic.is_unknown(x) or str(x) == str(rounded)
    return arb(x).overlaps(arb(rounded, AGREEMENT * abs(rounded)))
