"""A bound at one point: its trials, and the case that they make."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.engine.evaluation import NAN, ClaimError, claim_error, evaluate, guarded
from pbverify.engine.judges.arbiter import State
from pbverify.engine.judges.bounds.order import reads_order
from pbverify.engine.judges.judge import TIE
from pbverify.engine.statistics.independence import require_independence
from pbverify.engine.statistics.intervals import clopper_pearson
from pbverify.engine.statistics.tally import BIN_WIDTH, Tally, slack_of
from pbverify.errors import InputError
from pbverify.results.base import Verdict
from pbverify.results.cases import SPREAD_LEVELS, BoundCase
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.paths import InOrder
from pbverify.sampling.samples import Sample
from pbverify.sampling.sources import Source
from pbverify.spaces.space import Point

#: One sample may hold this many numbers (400 MB).
MAX_SAMPLE_VALUES = 50_000_000
#: `check` sums a case that has up to this many terms, and `coverage --exact` up to the second limit.
SMALL_SUM = 200_000
MAX_SUM = 100_000_000
#: Counts are exact in a double up to here, with room for their products.
MAX_ROWS = 10**12
#: A sum ignores NaNs on samples whose probability is below this share of δ.
NEGLIGIBLE = 1e-3
EPSILON = float(np.finfo(float).eps)
#: The logarithm of an exact sum is at least this accurate.
LOG_SUM_ERROR = 1e-11


def refuse_oversized(source: Source, m: int) -> None:
    if m > MAX_ROWS:
        raise InputError(f"m = {m:,} is past the limit of {MAX_ROWS:.0e} rows.")
    if source.values_per_sample(m) > MAX_SAMPLE_VALUES:
        raise InputError(
            f"A sample of m = {m:,} rows from {source.name} would take {source.values_per_sample(m):,} numbers, "
            f"and the memory limit is {MAX_SAMPLE_VALUES:,}. Lower m or n, or use a finite source such as "
            "two-point, which costs the same at any m."
        )


class Outcomes(NamedTuple):
    """Each trial, in doubles."""

    lhs: np.ndarray
    rhs: np.ndarray
    #: lhs − rhs, less a tie's width and the claim's tolerance. Positive on a failure.
    excess: np.ndarray
    #: lhs/rhs where both are positive; elsewhere ∞ for a failure, and 0 for a success.
    ratio: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def selected(self, trials: np.ndarray) -> "Outcomes":
        return Outcomes(*(field[trials] for field in self))

    @property
    def is_suspect(self) -> np.ndarray:
        """Whether a trial fails, ties, or has a side that is infinite or NaN."""
        margin = self.rhs - self.lhs
        return ~((margin > TIE * np.abs(self.rhs)) & (margin < np.inf))

    @property
    def is_doubtful(self) -> np.ndarray:
        return self.is_suspect & ~(self.excess > 0)

    @property
    def states(self) -> np.ndarray:
        undefined = np.isnan(self.lhs) | np.isnan(self.rhs)
        return np.where(undefined, State.UNDEFINED, np.where(self.excess > 0, State.FAILS, State.PASSES))

    def tally(self, log_weights: np.ndarray | None = None) -> Tally:
        return Tally.of(self.ratio, self.excess > 0, self.is_suspect, log_weights)


@dataclass(frozen=True)
class Setting:
    claim: Bound
    point: Point
    #: Whether equal rows are kept apart here, although the claim was not found to read their order.
    unmerged: bool = False

    def __post_init__(self) -> None:
        if self.m < 1 or not 0 < self.point.get("delta", 1) <= 1 or self.point.get("log_delta", 0) > 0:
            raise ClaimError("A bound needs m ≥ 1 and δ in (0, 1]")

    @property
    def source(self) -> Any:
        return self.point[self.claim.source_argument]

    @property
    def law(self) -> Any:
        """What the samples are drawn from, or summed over."""
        in_order = isinstance(self.source, FiniteSource) and (self.unmerged or reads_order(self.claim))
        return InOrder(self.source) if in_order else self.source

    @property
    def m(self) -> int:
        return self.point["m"]

    @property
    def delta(self) -> float:
        return self.point["delta"] if "delta" in self.point else math.exp(self.point["log_delta"])

    @property
    def log_delta(self) -> float:
        return math.log(self.point["delta"]) if "delta" in self.point else self.point["log_delta"]

    @property
    def log_sum_error(self) -> float:
        """The relative error of an exact sum. A term's is ε times how far its counts are from their means."""
        return LOG_SUM_ERROR + 16 * EPSILON * (math.sqrt(self.m * (40 - self.log_delta)) - self.log_delta)

    @property
    def log_refuting(self) -> float:
        """The least failure probability that rounding cannot explain.

        Rounding a risk, or 1 − δ, changes each row's law by ε, and so any probability by up to mε.
        """
        blur = math.exp(min(math.log(4 * EPSILON * self.m) - self.log_delta, 0))
        return self.log_delta + self.log_sum_error + math.log1p(blur)

    def outcomes(
        self,
        rng: np.random.Generator,
        sample: Sample,
        log_weights: np.ndarray | None = None,
        *,
        lenient: bool = False,
    ) -> Outcomes:
        """NaN is an error, unless the caller is `lenient` and leaves that to the balls."""
        wanted = (len(sample),)
        try:
            lhs, rhs = evaluate(self.claim, self.point, sample=sample, rng=rng)
        except ClaimError as error:
            if not (lenient and isinstance(error.__cause__, ArithmeticError)):
                raise
            lhs = rhs = np.full(wanted, np.nan)
        shapes = {lhs.shape, rhs.shape}
        if not shapes <= {(), wanted} or (wanted not in shapes and "sample" in self.claim.sides.parameters):
            raise claim_error(
                self.claim,
                f"its sides have the shapes {lhs.shape} and {rhs.shape}, but need one value for each of the "
                f"{len(sample)} trials. Reduce over the other axes only, with axis=-1 for example",
            )
        lhs, rhs = (side if side.ndim else np.full(wanted, side) for side in (lhs, rhs))
        size = np.minimum(np.abs(lhs), np.abs(rhs))  # Finite unless both sides are infinite.
        excess = lhs - rhs - TIE * size
        if self.claim.tolerance:
            excess -= self.claim.tolerance * np.maximum(size, 1)
        if np.isnan(excess).any():
            weights = (size if log_weights is None else log_weights)[np.isnan(size)]
            if not lenient and self.are_likely_enough(weights, exact=log_weights is not None):
                raise claim_error(self.claim, NAN)
            excess = np.where(np.isnan(excess), np.where(lhs > rhs, np.inf, -np.inf), excess)
        positive = (lhs > 0) & ((rhs > 0) & (rhs < np.inf))
        ratio = np.where(positive, lhs / rhs, np.where(excess > 0, np.inf, 0.0))
        return Outcomes(lhs, rhs, excess, np.where(excess > 0, ratio, np.minimum(ratio, 1)))

    def are_likely_enough(self, log_weights: np.ndarray, *, exact: bool) -> bool:
        """Whether outcomes of these weights matter. Any that was drawn does."""
        if not exact or not len(log_weights):
            return bool(len(log_weights))
        return bool(np.logaddexp.reduce(log_weights) > self.log_delta + math.log(NEGLIGIBLE))

    def audit(self, rng: np.random.Generator) -> None:
        def batch(size: int) -> np.ndarray:
            sample = guarded(self.claim, self.law.draw, rng, min(size, 8 * self.law.batch(self.m)), self.m)
            return self.outcomes(rng, sample).excess

        if self.claim.uses_rng:
            require_independence(self.claim, batch)

    def _case(self, tally: Tally, *, exact: bool, **evidence: Any) -> BoundCase:
        levels = [self.log_delta, *(math.log1p(-level) for level in SPREAD_LEVELS)]
        quantile, *spread = tally.upper_quantiles(levels, exact=exact)
        # A bin of the histogram is known by its top, which may lie just above 1 where the quantile does not.
        quantile = (
            min(quantile, 1) if evidence["verdict"] == "holds" and quantile < 1 + 2 * BIN_WIDTH else quantile
        )
        return BoundCase(
            point=self.claim.domain.dump(self.point),
            source=self.source.name,
            n=self.source.n,
            m=self.m,
            delta=self.delta,
            log_delta=self.log_delta,
            method="exact" if exact else "sampled",
            # Fewer than 1/δ trials do not reach the quantile that the slack is defined by.
            slack=slack_of(quantile) if exact or tally.trials * self.delta >= 1 else None,
            ratio_quantiles=tuple(spread),
            **evidence,
            **({"terms": tally.trials} if exact else {"trials": tally.trials, "failures": tally.failures}),
        )

    def verdict_on(self, interval: tuple[float, float]) -> Verdict:
        if interval[0] > 0 and math.log(interval[0]) > self.log_refuting:
            return "refuted"
        return "holds" if interval[1] <= self.delta else "inconclusive"

    def sampled_case(self, tally: Tally, alpha: float) -> BoundCase:
        interval = clopper_pearson(tally.failures, tally.trials, alpha)
        return self._case(tally, exact=False, verdict=self.verdict_on(interval), failure_interval=interval)

    def exact_case(self, tally: Tally, log_omitted: float = -math.inf) -> BoundCase:
        low = min(tally.log_failure_mass, 0.0)
        high = min(float(np.logaddexp(low, log_omitted)), 0.0)
        held = high <= self.log_delta + self.log_sum_error
        return self._case(
            tally,
            exact=True,
            verdict="refuted" if low > self.log_refuting else "holds" if held else "inconclusive",
            failure_interval=(
                math.exp(low - self.log_sum_error),
                math.exp(min(high + self.log_sum_error, 0)),
            ),
            log_failure=low,
        )
