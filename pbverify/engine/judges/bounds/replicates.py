"""A rare failure's probability, from independent runs that each estimate it without bias."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from pbverify.engine.judges.arbiter import MOST_OPERATIONS, Arbiter, State
from pbverify.engine.judges.bounds.confirmation import COMPLETING_OPERATIONS
from pbverify.engine.judges.bounds.review import Kept, Review
from pbverify.engine.judges.bounds.trials import Setting
from pbverify.engine.statistics.intervals import positive_mean_floor
from pbverify.results.cases import BoundCase
from pbverify.sampling.samples import Sample

REPLICATES = 32


class Replicate(NamedTuple):
    estimate: float
    #: One of the failures behind it, chosen in proportion to its share of the estimate.
    failure: Sample | None = None


def with_interval(
    setting: Setting, plain: BoundCase, low: float, mean: float, high: float, **evidence: Any
) -> BoundCase:
    """The case that plain sampling left open, with what a better method has found."""
    interval = (low, max(min(high, plain.failure_interval[1]), low))
    found = {"failure_interval": interval, "log_failure": math.log(mean) if mean else None}
    return plain.model_copy(update={"verdict": setting.verdict_on(interval), **found, **evidence})


def from_replicates(
    rng: np.random.Generator,
    arbiter: Arbiter,
    setting: Setting,
    plain: BoundCase,
    replicates: Sequence[Replicate],
    alpha: float,
) -> BoundCase:
    """The lower limit is valid for any estimator, and the upper is Student's. Some run must have a failure."""
    runs = np.array([each.estimate for each in replicates])
    low, mean = positive_mean_floor(runs, alpha), float(runs.mean())
    error = (runs / mean).std(ddof=1) / math.sqrt(len(runs))
    high = mean * math.exp(-stdtrit(len(runs) - 1, alpha / 2) * error)
    if setting.verdict_on((low, 1)) != "refuted":
        return with_interval(setting, plain, low, mean, high)
    review = _reviewed(rng, arbiter, setting, [each.failure for each in replicates if each.failure])
    if not review.agrees.all():
        # Keeping a run only if its random failure is confirmed leaves it unbiased, for the true failures.
        runs[runs > 0] *= review.states == State.FAILS
        low, mean = positive_mean_floor(runs, alpha), float(runs.mean())
    checked = {"confirmed": review.count == len(review.states), "reviewed": review.count}
    return with_interval(
        setting, plain, low, mean, high, **checked, example=review.example(), doubt=review.obstacle
    )


def _reviewed(rng: np.random.Generator, arbiter: Arbiter, setting: Setting, failures: list[Sample]) -> Review:
    sample = replace(failures[0], data=np.concatenate([each.data for each in failures]))
    kept = Kept(sample, setting.outcomes(rng, sample, quick=True), np.zeros(len(sample)))
    review = Review(arbiter, setting, kept)
    everything = np.ones(len(sample), dtype=bool)
    review.run_in_order(everything, COMPLETING_OPERATIONS / 2, lambda: False)
    if not review.agrees.all():
        review.run_in_order(everything, MOST_OPERATIONS, lambda: State.UNKNOWN in review.states)
    return review
