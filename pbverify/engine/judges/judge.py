"""What the search needs from the judge of each kind of claim."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, Literal, NamedTuple

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.engine.budget import Budget, Meter
from pbverify.engine.evaluation import ClaimError
from pbverify.engine.judges.arbiter import Arbiter
from pbverify.results.cases import Case
from pbverify.spaces.space import Point

Guarantee = Literal["deterministic", "finite-sample", "asymptotic"]


#: A relative gap below this may be the rounding of a well-behaved formula, so the search passes over it.
#: It decides nothing: smaller gaps go to the balls too, only less often.
TIE = 1e-9
#: A closer look takes this many times the draws, and the closest the second number.
ZOOM, CLOSEST_ZOOM = 16, 64


class Concern(IntEnum):
    """Why a point deserves a run in balls, the most pressing first."""

    GAP = 0
    #: Overflow, underflow, an infinity or NaN.
    ACCIDENT = 1
    TIE = 2
    NONE = 3


class Reading(NamedTuple):
    """A quick look at one point. It guides the search, and is never evidence."""

    #: Two measures of nearness to failing, for optimisers to raise. One is often flat where the other is not.
    scores: tuple[float, float]
    #: Whether it looks like a failure; and whether so clearly that shrinking may move a witness here.
    suspicious: bool = False
    clear: bool = False
    #: Whether the look involved no randomness, so that a decision can add little.
    exact: bool = True
    #: Whether the sides are simply equal, which leaves an optimiser nothing to climb.
    tied: bool = False
    slack: float | None = None
    #: For an exact reading: what balls might change, and the sizes of the sides and of their gap.
    concern: Concern | None = None
    scale: float = 1.0
    gap: float = 0.0
    #: For a sampled reading: whether it failed too often, significantly or not; and the judge's `zoom`.
    excessive: bool = False
    zoom: int = 1
    #: Arguments, each with another value at which the point may be nearer to failing.
    hints: Sequence[tuple[str, float]] = ()


class Landmarks(NamedTuple):
    """Values for some arguments, and the share of fresh points that take one of them."""

    share: float
    values: Sequence[Point]


def mean_gap(lhs: Any, rhs: Any) -> float:
    return float(np.arcsinh(lhs - rhs).clip(-1e3, 1e3).mean())


class Judge(ABC):
    #: How many ordinary points show whether the claim runs at all.
    ordinary_points: int
    #: Whether the claim may give different values at one point.
    is_random = True
    #: Whether a gap either way is a failure.
    two_sided = False
    #: Whether a slight error shows only on many draws, whatever the point.
    sharpens_with_draws = True
    #: Whether its samples keep their order, so that few of its points can be summed.
    reads_order = False

    def __init__(self, claim: Claim, budget: Budget, rng: np.random.Generator, alpha: float) -> None:
        self.claim, self.budget, self.rng = claim, budget, rng
        self.arbiter = Arbiter(claim, two_sided=self.two_sided, evaluations=budget.evaluations)
        self.meter = Meter()
        #: How many times the usual number of draws a quick look takes.
        self.zoom = 1
        self.guarantee: Guarantee = "deterministic"
        self._alpha, self._tests = alpha, 0

    @property
    def needs_draws(self) -> bool:
        """Whether every point must be sampled, so that a quick look can miss a slight failure."""
        return self.is_random

    @property
    def work(self) -> float:
        """What has been spent, in doubles and in balls."""
        return self.meter.spent + self.arbiter.cost

    def look_again(self, point: Point, reading: Reading) -> Reading:
        """A point that seems to fail gets four times the draws, until it is clear whether that was luck."""
        zoom = self.zoom
        try:
            while reading.excessive and not reading.clear and reading.zoom < CLOSEST_ZOOM:
                self.zoom = 4 * reading.zoom
                reading = self.screen(point)
        finally:
            self.zoom = zoom
        return reading

    def failure_test(self, witness: Point) -> Callable[[Point], bool]:
        """A quick test that a point fails as this witness does, for shrinking it."""
        with contextlib.suppress(ClaimError):
            most = ZOOM**2 if self.needs_draws and self.sharpens_with_draws else 0
            while not (reading := self.screen(witness)).clear and self.zoom < most:
                self.zoom *= 4
            if reading.clear or not reading.exact:
                return lambda point: self.look_again(point, self.screen(point)).clear
        return self.is_refuted_at

    def is_refuted_at(self, point: Point) -> bool:
        """The slow test, for a failure that doubles do not show."""
        return self.decide(point, thorough=False).verdict == "refuted"

    @property
    def landmarks(self) -> Sequence[Landmarks]:
        """Values of some arguments that deserve a search of the others."""
        return ()

    def tolerance_at(self, scale: Any) -> Any:
        """The gap between two means of this size that is a tie, or that the claim's `tolerance` allows."""
        return TIE * np.abs(scale) + (self.claim.tolerance or 0) * np.maximum(np.abs(scale), 1)

    def next_alpha(self) -> float:
        """The level of one more statistical test. However many there are, they sum to less than `alpha`."""
        self._tests += 1
        return self._alpha / (self._tests * (self._tests + 1))

    @abstractmethod
    def screen(self, point: Point) -> Reading:
        """Look cheaply, and add the cost to the meter."""

    @abstractmethod
    def typical_gap(self, point: Point) -> float:
        """A measure of lhs − rhs on average, which shows which way a constant pushes the claim."""

    @abstractmethod
    def audit(self, point: Point) -> None:
        """Raise a `ClaimError` if the claim's own randomness voids a refutation at this point."""

    @abstractmethod
    def decide(self, point: Point, *, thorough: bool = True) -> Case:
        """Judge the point on fresh evidence. Unless thorough, give up once a refutation looks unlikely."""
