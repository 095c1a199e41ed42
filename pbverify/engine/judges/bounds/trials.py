"""A bound at one point: its trials, and the case that they make."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.engine.evaluation import ClaimError, claim_error, evaluate, guarded
from pbverify.engine.judges import rounding
from pbverify.engine.statistics.independence import require_independence
from pbverify.engine.statistics.intervals import clopper_pearson
from pbverify.engine.statistics.tally import Tally, slack_of
from pbverify.errors import InputError
from pbverify.results.base import Verdict
from pbverify.results.cases import SPREAD_LEVELS, BoundCase
from pbverify.sampling.finite import CountSample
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
#: No probe of nearby points guards each trial, so its absolute tolerance is wider than a point's.
TRIAL_TOLERANCE = 1e-12
#: A sum ignores NaNs on samples whose probability is below this share of δ.
NEGLIGIBLE = 1e-3
#: A failure must survive a relative change of this size in the counts, either way.
TILT = 1e-14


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
    #: lhs − rhs, less what rounding explains. Positive on a failure.
    excess: np.ndarray
    #: lhs/rhs where both are positive; elsewhere ∞ for a failure, and 0 for a success.
    ratio: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        return cls(
            np.concatenate([part.excess for part in parts]), np.concatenate([part.ratio for part in parts])
        )

    def tally(self, log_weights: np.ndarray | None = None) -> Tally:
        return Tally.of(self.ratio, self.excess > 0, log_weights)


@dataclass(frozen=True)
class Setting:
    claim: Bound
    point: Point

    def __post_init__(self) -> None:
        if self.m < 1 or not 0 < self.point.get("delta", 1) <= 1 or self.point.get("log_delta", 0) > 0:
            raise ClaimError("A bound needs m ≥ 1 and δ in (0, 1]")

    @property
    def source(self) -> Any:
        return self.point[self.claim.source_argument]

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
        """The relative error of an exact sum, mostly that of ln m!."""
        return rounding.RELATIVE + 8 * rounding.EPSILON * (self.m * math.log(self.m) - self.log_delta)

    @property
    def log_refuting(self) -> float:
        """The least failure probability that rounding cannot explain.

        Rounding a risk, or 1 − δ, changes each row's law by ε, and so any probability by up to mε.
        """
        blur = math.exp(min(math.log(4 * rounding.EPSILON * self.m) - self.log_delta, 0))
        return self.log_delta + self.log_sum_error + math.log1p(blur)

    def outcomes(
        self, rng: np.random.Generator, sample: Sample, log_weights: np.ndarray | None = None
    ) -> Outcomes:
        lhs, rhs = evaluate(self.claim, self.point, sample=sample, rng=rng)
        shapes, wanted = {lhs.shape, rhs.shape}, (len(sample),)
        if not shapes <= {(), wanted} or (wanted not in shapes and "sample" in self.claim.sides.parameters):
            raise claim_error(
                self.claim,
                f"its sides have the shapes {lhs.shape} and {rhs.shape}, but need one value for each of the "
                f"{len(sample)} trials. Reduce over the other axes only, with axis=-1 for example",
            )
        lhs = lhs if lhs.ndim else np.full(wanted, lhs)
        size = np.minimum(np.abs(lhs), np.abs(rhs))  # Finite unless both sides are infinite.
        excess = lhs - rhs - (TRIAL_TOLERANCE + 2 * rounding.RELATIVE * size)
        if np.isnan(excess).any():
            unknown = np.isnan(size)
            if self._are_likely_enough(unknown, log_weights):
                raise claim_error(self.claim, "it returned NaN")
            excess = np.where(np.isnan(excess), np.where(lhs > rhs, np.inf, -np.inf), excess)
        positive = (lhs > 0) & ((rhs > 0) & (rhs < np.inf))
        return Outcomes(excess, np.where(positive, lhs / rhs, np.where(excess > 0, np.inf, 0.0)))

    def _are_likely_enough(self, trials: np.ndarray, log_weights: np.ndarray | None) -> bool:
        if log_weights is None or not trials.any():
            return bool(trials.any())
        return bool(np.logaddexp.reduce(log_weights[trials]) > self.log_delta + math.log(NEGLIGIBLE))

    def evidence(
        self, rng: np.random.Generator, sample: Sample, log_weights: np.ndarray | None = None
    ) -> Outcomes:
        """The outcomes, less the failures that are accidents of arithmetic."""
        outcomes = self.outcomes(rng, sample, log_weights)
        failed = outcomes.excess > 0
        if not self._are_likely_enough(failed, log_weights):
            return outcomes
        if self._are_likely_enough(outcomes.excess == np.inf, log_weights):
            with np.errstate(over="raise"):
                self.outcomes(rng, sample, log_weights)
        if isinstance(sample, CountSample) and not self.claim.uses_rng:
            # m times the mean of k ones can fall just short of k, and a claim may take its floor.
            signs = np.where(self.source.atoms.sum(axis=1) < 0, -1, 1)
            for tilt in (TILT, -TILT):
                with contextlib.suppress(ClaimError):
                    again = self.outcomes(rng, replace(sample, data=sample.data[failed] * (1 + tilt * signs)))
                    for old, new in zip(outcomes, again, strict=True):
                        old[failed] = np.where(again.excess > 0, old[failed], new)
        return outcomes

    def audit(self, rng: np.random.Generator) -> None:
        def batch(size: int) -> np.ndarray:
            sample = guarded(
                self.claim, self.source.draw, rng, min(size, 8 * self.source.batch(self.m)), self.m
            )
            return self.outcomes(rng, sample).excess

        if self.claim.uses_rng:
            require_independence(self.claim, batch)

    def _case(self, tally: Tally, *, exact: bool, **evidence: Any) -> BoundCase:
        levels = [self.log_delta, *(math.log1p(-level) for level in SPREAD_LEVELS)]
        quantile, *spread = tally.upper_quantiles(levels, exact=exact)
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
            failure_interval=(math.exp(low), math.exp(high)),
            log_failure=low,
        )
