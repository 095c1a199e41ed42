"""The evidence at one point of a claim's spaces."""

import math
from typing import Annotated, Literal

from pydantic import Field

from pbverify.results.base import Arguments, Number, Record, Verdict

#: The probabilities at which `BoundCase.ratio_quantiles` is given.
SPREAD_LEVELS = (0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


class Evidence(Record):
    point: Arguments
    verdict: Verdict
    #: "named" by the claim's `cases` or on the command line; the engine chose the others.
    origin: Literal["named", "grid", "search"] = "search"
    #: Whether ball arithmetic confirmed the comparisons that the verdict rests on.
    confirmed: bool = False
    #: What could not be judged here. A claim with such a case does not hold.
    doubt: str | None = None


class PointCase(Evidence):
    """Both sides of an inequality or identity. Of array-valued sides, the entry nearest to failing."""

    kind: Literal["point"] = "point"
    lhs: Number
    rhs: Number
    tolerance: Number
    slack: Number | None = None
    #: lhs, rhs and lhs − rhs in decimal, where doubles cannot hold the sides or tell them apart.
    decimals: tuple[str, str, str] | None = None


class BoundCase(Evidence):
    """How often a bound fails on samples of m rows from one source."""

    kind: Literal["bound"] = "bound"
    source: str
    n: int
    m: int
    #: 0.0 where only `log_delta` can hold the level.
    delta: float
    log_delta: float
    method: Literal["exact", "sampled", "splitting", "tilting"]
    #: Samples drawn, and how many failed. An exact sum draws none, and has `terms` instead.
    trials: int = 0
    failures: int = 0
    terms: int = 0
    #: How many of the samples behind a refutation were run again in ball arithmetic.
    reviewed: int = 0
    failure_interval: tuple[float, float]
    log_failure: Number | None = None
    #: How many times too large the bound is: 1 over the lower 1 − δ quantile of lhs/rhs.
    slack: Number | None = None
    ratio_quantiles: tuple[Number, ...] = ()
    #: For a refutation: one failing sample, the `every` arguments that break it, and both sides there.
    example: Arguments | None = None

    @property
    def log_failure_estimate(self) -> float:
        """The logarithm of the failure probability, as summed or as observed."""
        if self.log_failure is not None:
            return self.log_failure
        return math.log(self.failures / self.trials) if self.failures else -math.inf


class ExpectationCase(Evidence):
    """A closed form against the mean of draws. Of array-valued sides, the entry that agrees least."""

    kind: Literal["expectation"] = "expectation"
    draws: int
    expected: Number
    estimate: Number
    interval: tuple[Number, Number]
    #: A closed form off by more than this, either way, would have been refuted here.
    resolution: Number
    #: For `on_average`: the claim is that `estimate`, the mean of lhs, is at most `expected`, that of rhs.
    at_most: bool = False
    #: The terms of an exact sum, which draws nothing, and then rhs/lhs.
    terms: int = 0
    slack: Number | None = None
    #: For a refutation: whether the mean lay on the same side of the closed form wherever they clearly differed.
    errs_one_way: bool = False
    #: Whether the interval assumes that no value too rare to have been drawn carries the mean.
    assumes_tails: bool = False
    #: Whether the resolution is far coarser than the closed form and the draws, so that agreement shows nothing.
    is_coarse: bool = False
    ess: Number | None = None
    mcse: Number | None = None
    #: These three describe Markov chains. `ranks` has one histogram of pooled ranks for each chain.
    rhat: Number | None = None
    divergences: int | None = None
    ranks: tuple[tuple[int, ...], ...] = ()


Case = Annotated[PointCase | BoundCase | ExpectationCase, Field(discriminator="kind")]
