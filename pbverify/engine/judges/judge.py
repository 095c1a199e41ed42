"""What the search needs from the judge of each kind of claim."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.engine.budget import Budget
from pbverify.results.cases import Case
from pbverify.spaces.space import Point

Guarantee = Literal["deterministic", "finite-sample", "asymptotic"]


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


class Judge(ABC):
    #: How many ordinary points show whether the claim runs at all.
    ordinary_points: int
    #: Whether the claim may give different values at one point.
    is_random = True

    def __init__(self, claim: Claim, budget: Budget, rng: np.random.Generator, alpha: float) -> None:
        self.claim, self.budget, self.rng = claim, budget, rng
        self.spent = 0.0
        #: How many times the usual number of draws a quick look takes.
        self.zoom = 1
        self.guarantee: Guarantee = "deterministic"
        self._alpha, self._tests = alpha, 0

    @property
    def needs_draws(self) -> bool:
        """Whether every point must be sampled, so that a quick look can miss a slight failure."""
        return self.is_random

    def next_alpha(self) -> float:
        """The level of one more statistical test. However many there are, they sum to less than `alpha`."""
        self._tests += 1
        return self._alpha / (self._tests * (self._tests + 1))

    @abstractmethod
    def screen(self, point: Point) -> Reading:
        """Look cheaply, and add the cost to `spent`."""

    @abstractmethod
    def audit(self, point: Point) -> None:
        """Raise a `ClaimError` if the claim's own randomness voids a refutation at this point."""

    @abstractmethod
    def decide(self, point: Point, *, thorough: bool = True) -> Case:
        """Judge the point on fresh evidence. Unless thorough, give up once a refutation looks unlikely."""
