"""Every bound of the library that some numbers allow, side by side."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from pbverify import bounds
from pbverify.bounds.arguments import checked
from pbverify.bounds.pac_bayes import langford_seeger_budget
from pbverify.errors import InputError
from pbverify.results.run import BoundCell

GIBBS = "Risk of the randomised predictor"
VOTE = "Error rate of the majority vote, if the loss is 0-1"
MEAN = "Risk of a predictor chosen without these rows"
#: Catoni's c is tried from this value down, in halves, as far as 1/√m.
_LARGEST_SLOPE = 8.0
#: The report's map of the tightest bound: its m and δ, its empirical risks, and its values of KL/m.
_MAP_ROWS, _MAP_DELTA = 10_000, 0.05
_MAP_RISKS = (0.0, 0.003, 0.01, 0.03, 0.1, 0.2, 0.4)
_MAP_RATES = (1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3)


class Limit(NamedTuple):
    """What one function of `pbverify.bounds` gives."""

    name: str
    bound: float
    note: str = ""


class Numbers(NamedTuple):
    """What is known of a sample, under the names of the library's arguments."""

    m: int
    risk: float | None = None
    errors: int | None = None
    kl: float | None = None
    c: float | None = None
    variance: float | None = None
    second_moment: float | None = None
    excess: float | None = None
    split: float | None = None
    tandem_risk: float | None = None
    disagreement: float | None = None


def applicable_bounds(numbers: Numbers, delta: float) -> dict[str, list[Limit]]:
    """For each quantity that the numbers bound, its bounds, tightest first."""
    if numbers.kl is None:
        groups = {MEAN: _mean_limits(numbers, delta)}
    else:
        if numbers.risk is None:
            raise InputError("With --kl, give the posterior's mean loss as --risk, and not --errors.")
        groups = {
            GIBBS: _gibbs_limits(numbers, numbers.risk, numbers.kl, delta),
            VOTE: _vote_limits(numbers, numbers.risk, numbers.kl, delta),
        }
    return {subject: sorted(limits, key=lambda limit: limit.bound) for subject, limits in groups.items()}


def bound_map() -> Iterator[BoundCell]:
    """The PAC-Bayes bounds that need only a risk and a KL, as `pbverify bound` gives them, on a grid."""
    for risk, rate in product(_MAP_RISKS, _MAP_RATES):
        limits = applicable_bounds(Numbers(_MAP_ROWS, risk, kl=rate * _MAP_ROWS), _MAP_DELTA)[GIBBS]
        values = {limit.name: limit.bound for limit in limits}
        yield BoundCell(m=_MAP_ROWS, delta=_MAP_DELTA, risk=risk, kl_per_row=rate, bounds=values)


def _limit(name: str, *arguments: float, note: str = "") -> Limit:
    return Limit(name, float(getattr(bounds, name)(*arguments)), note)


def _mean_limits(numbers: Numbers, delta: float) -> Iterator[Limit]:
    for name in "c", "second_moment", "excess", "split", "tandem_risk", "disagreement":
        if getattr(numbers, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} belongs to a PAC-Bayes bound, which needs --kl.")
    m, risk = numbers.m, numbers.risk
    if numbers.errors is not None:
        yield _limit("binomial", numbers.errors, m, delta, note="exact")
        risk = numbers.errors / m
    if risk is None:
        raise InputError("Give --risk, or --errors.")
    for name in "chernoff", "hoeffding_bentkus", "hoeffding":
        yield _limit(name, risk, m, delta)
    if numbers.variance is not None:
        yield _limit("maurer_pontil", risk, m, delta, numbers.variance)


def _gibbs_limits(numbers: Numbers, risk: float, kl: float, delta: float) -> Iterator[Limit]:
    risk, kl, m, delta = common = checked(risk=risk, kl=kl, m=numbers.m, delta=delta)
    yield _limit("maurer", *common)
    yield _limit("mcallester", *common)
    yield _limit("time_uniform", *common, note="holds at every m at once")
    lam = 2 / (math.sqrt(2 * risk / langford_seeger_budget(kl, m, math.log(delta)) + 1) + 1)
    yield _limit("pac_bayes_lambda", *common, lam, note=f"at the best λ, {lam:.3g}, which is free")
    if numbers.c is None:
        slopes = _LARGEST_SLOPE / 2.0 ** np.arange(math.ceil(math.log2(_LARGEST_SLOPE * math.sqrt(m))) + 1)
        c = slopes[bounds.catoni(risk, kl, m, delta / len(slopes), slopes).argmin()]
        note = f"at c = {c:.3g}, the best of {len(slopes)}, which are paid for"
        yield _limit("catoni", risk, kl, m, delta / len(slopes), c, note=note)
    else:
        yield _limit("catoni", *common, numbers.c, note=f"if c = {numbers.c:g} was chosen beforehand")
    if numbers.variance is not None:
        yield _limit("pac_bayes_bernstein", *common, numbers.variance)
    if numbers.second_moment is not None:
        yield _limit("unexpected_bernstein", *common, numbers.second_moment)
    if numbers.excess is not None:
        yield _limit("split_kl", *common, numbers.excess, *([] if numbers.split is None else [numbers.split]))
    elif numbers.split is not None:
        raise InputError("--split needs --excess, the mean of the part of each loss above it.")


def _vote_limits(numbers: Numbers, risk: float, kl: float, delta: float) -> Iterator[Limit]:
    yield _limit("first_order", risk, kl, numbers.m, delta)
    if numbers.tandem_risk is not None:
        yield _limit("tandem", numbers.tandem_risk, kl, numbers.m, delta)
    if numbers.disagreement is not None:
        yield _limit("c_bound", risk, kl, numbers.m, delta, numbers.disagreement, note="for two classes")
