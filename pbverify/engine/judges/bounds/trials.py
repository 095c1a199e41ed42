"""A bound at one point: its trials, and the case that they make."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.engine.evaluation import NAN, ClaimError, claim_error
from pbverify.engine.explanation import shown
from pbverify.engine.judges.arbiter import State
from pbverify.engine.judges.experiment import Experiment, Table
from pbverify.engine.judges.judge import TIE
from pbverify.engine.statistics.independence import require_independence
from pbverify.engine.statistics.intervals import clopper_pearson
from pbverify.engine.statistics.tally import BIN_WIDTH, Tally, slack_of
from pbverify.results.base import Verdict
from pbverify.results.cases import SPREAD_LEVELS, BoundCase
from pbverify.sampling.samples import Sample

#: `check` sums a case that has up to this many terms, and `coverage --exact` up to the second limit.
SMALL_SUM = 200_000
MAX_SUM = 100_000_000
#: A sum ignores NaNs on samples whose probability is below this share of δ.
NEGLIGIBLE = 1e-3
EPSILON = float(np.finfo(float).eps)
#: The logarithm of an exact sum is at least this accurate.
LOG_SUM_ERROR = 1e-11


class Outcomes(NamedTuple):
    """Each trial in doubles, at its entry that is nearest to failing."""

    lhs: np.ndarray
    rhs: np.ndarray
    #: lhs − rhs, less a tie's width and the claim's tolerance. Positive on a failure.
    excess: np.ndarray
    #: lhs/rhs where both are positive; elsewhere ∞ for a failure, and 0 for a success.
    ratio: np.ndarray
    #: Which entry of the sides those are, and the coordinates of the `every` arguments.
    entry: np.ndarray
    chosen: np.ndarray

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


def _short(value: Any) -> Any:
    is_real = np.asarray(value).dtype.kind == "f"
    return np.vectorize(lambda x: float(f"{x:.9g}"))(value)[()] if is_real else value


@dataclass(frozen=True)
class Setting(Experiment):
    claim: Bound

    def __post_init__(self) -> None:
        if self.m < 1 or not 0 < self.point.get("delta", 1) <= 1 or self.point.get("log_delta", 0) > 0:
            raise ClaimError("A bound needs m ≥ 1 and δ in (0, 1]")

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
        **effort: bool,
    ) -> Outcomes:
        """NaN is an error, unless the caller is `lenient` and leaves that to the balls."""
        matters: np.ndarray | bool = True
        if log_weights is not None and self.moves:
            matters = log_weights > self.log_delta + math.log(NEGLIGIBLE / len(sample))
        try:
            table = self.table(rng, sample, matters=matters, **effort)
        except ClaimError as error:
            if not (lenient and isinstance(error.__cause__, ArithmeticError)):
                raise
            unknown = np.full((len(sample), 1), np.nan)
            table = Table(unknown, unknown, self.starts(len(sample)))
        outcomes = self.outcomes_of(table)
        if not lenient and outcomes.excess.min() == -np.inf:
            undefined = np.isnan(outcomes.lhs) | np.isnan(outcomes.rhs)
            weights = (outcomes.lhs if log_weights is None else log_weights)[undefined]
            if self.are_likely_enough(weights, exact=log_weights is not None):
                raise claim_error(self.claim, NAN)
        return outcomes

    def outcomes_of(self, table: Table) -> Outcomes:
        has_entries = table.lhs.shape[1] > 1
        lhs, rhs = (side if has_entries else side[:, 0] for side in table[:2])
        size = np.minimum(np.abs(lhs), np.abs(rhs))  # Finite unless both sides are infinite.
        excess = lhs - rhs - TIE * size
        if self.claim.tolerance:
            excess -= self.claim.tolerance * np.maximum(size, 1)
        ranks = excess
        if math.isnan(excess.max()):
            excess = np.where(np.isnan(excess), np.where(lhs > rhs, np.inf, -np.inf), excess)
            ranks = np.where(np.isnan(size), 0, excess)  # After a failure, NaN is what must be seen.
        if rhs.min() > 0 and size.max() < np.inf:
            ratio = np.maximum(lhs / rhs, 0)
        else:
            is_positive = (lhs > 0) & (rhs > 0) & (rhs < np.inf)
            ratio = np.where(is_positive, lhs / rhs, np.where(excess > 0, np.inf, 0.0))
        entry = np.zeros(len(lhs), dtype=int)
        if has_entries:
            entry, ratio = ranks.argmax(axis=1), ratio.max(axis=1)
            lhs, rhs, excess = (a[np.arange(len(a)), entry] for a in (lhs, rhs, excess))
        ratio = ratio if table.ratio is None else np.maximum(ratio, table.ratio)
        ratio = np.where(excess > 0, ratio, np.minimum(ratio, 1))
        return Outcomes(lhs, rhs, excess, ratio, entry, table.chosen)

    def example(self, sample: Sample, outcomes: Outcomes, trial: int) -> dict[str, Any]:
        """One trial, in full enough to check by hand."""
        values = self.values_of(outcomes.chosen[trial : trial + 1])
        chosen = {name: self.claim.chosen[name].dump(_short(value[0])) for name, value in values.items()}
        entry = {"entry": int(outcomes.entry[trial])} if outcomes.entry.any() else {}
        sides = {
            name: float(x) if np.isfinite(x := getattr(outcomes, name)[trial]) else str(x)
            for name in ("lhs", "rhs")
        }
        further = shown(self.claim, self.point, sample=sample.selected(np.array([trial])), **values)
        return {"sample": sample.written(trial), "chosen": chosen, **entry, **sides, **further}

    def are_likely_enough(self, log_weights: np.ndarray, *, exact: bool) -> bool:
        """Whether outcomes of these weights matter. Any that was drawn does."""
        if not exact or not len(log_weights):
            return bool(len(log_weights))
        return bool(np.logaddexp.reduce(log_weights) > self.log_delta + math.log(NEGLIGIBLE))

    def audit(self, rng: np.random.Generator) -> None:
        def batch(size: int) -> np.ndarray:
            sample = self.draw(rng, min(size, 8 * self.law.batch(self.m)))
            return self.outcomes(rng, sample, quick=True).excess

        if self.claim.uses_rng:
            require_independence(self.claim, batch)

    def _case(self, tally: Tally, *, exact: bool, **evidence: Any) -> BoundCase:
        levels = [self.log_delta, *(math.log1p(-level) for level in SPREAD_LEVELS)]
        quantile, *spread = tally.upper_quantiles(levels, exact=exact)
        # A bin of the histogram is known by its top, which may lie just above 1 where the quantile does not.
        if evidence["verdict"] == "holds" and quantile < 1 + 2 * BIN_WIDTH:
            quantile = min(quantile, 1)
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
