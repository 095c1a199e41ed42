"""Grids of cases for bounds: the standing one that `check` runs, and one that the user names."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from pbverify.claims.bounds import Bound
from pbverify.claims.claim import Claim
from pbverify.engine.budget import Budget
from pbverify.engine.evaluation import ClaimError, admitted_point
from pbverify.engine.judges.bounds.splitting import is_rare
from pbverify.engine.judges.bounds.trials import MAX_SUM, SMALL_SUM, Setting, refuse_oversized
from pbverify.engine.streams import stream
from pbverify.errors import InputError
from pbverify.sampling import enumeration
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.named_sources import named_source
from pbverify.sampling.paths import InOrder
from pbverify.sampling.sources import Source
from pbverify.spaces.choices import Choices
from pbverify.spaces.source_space import SourceSpace
from pbverify.spaces.space import Point, Space

SIZES = (10, 100, 1_000, 10_000)
LEVELS = (0.2, 0.05, 0.01)
#: With fewer expected failures than this, even none at all would leave a case undecided.
DECISIVE = 24

#: A setting, and its number of trials; None for an exact sum.
Planned = tuple[Setting, int | None]


def level_value(claim: Claim, log_delta: float, delta: float | None = None) -> Point:
    """The level, as the argument that this claim takes."""
    if "log_delta" in claim.domain.spaces:
        return {"log_delta": log_delta}
    if math.exp(log_delta) == 0:
        raise InputError(
            f"ln δ = {log_delta:g} is too small for {claim.id}, which takes `delta` and not `log_delta`."
        )
    return {"delta": delta or math.exp(log_delta)}


def _nearest(space: Space, wish: float) -> Any:
    if isinstance(space, Choices):
        return min(space.values, key=lambda value: abs(value - wish))
    return space.nearest(wish)


def _is_small_sum(claim: Claim, source: Source, m: int) -> bool:
    terms = enumeration.term_count(source, m)
    return (
        not claim.uses_rng and terms <= SMALL_SUM and terms * source.values_per_sample(m) <= 100 * SMALL_SUM
    )


def standing_grid(claim: Claim, budget: Budget, seed: int) -> Iterator[Planned]:
    """Named sources, sizes and levels, each moved into the claim's spaces, as far as the budget reaches."""
    spaces = claim.domain.spaces
    if not (isinstance(claim, Bound) and budget.trials):
        return
    if not isinstance(space := spaces[claim.source_argument], SourceSpace):
        return

    def dimension(wish: int) -> int:
        return _nearest(spaces[space.n], wish) if isinstance(space.n, str) else space.n

    level = claim.level_argument
    levels = {
        _nearest(spaces[level], level_value(claim, math.log(delta), delta)[level]): None for delta in LEVELS
    }
    sizes = {_nearest(spaces["m"], m): None for m in SIZES}
    rng = stream(seed, "grid")
    for name, m, value in product(dict.fromkeys(space.grid(dimension)), sizes, levels):
        with contextlib.suppress(ClaimError, InputError):  # The hunt reports what is wrong with the claim.
            source = named_source(name)
            fixed = {claim.source_argument: source, "m": m, level: value}
            if dimension(source.n) == source.n and (point := admitted_point(rng, claim, fixed)):
                setting = Setting(claim, point)
                if _is_small_sum(claim, setting.law, m):
                    yield setting, None
                elif (
                    budget.trials * setting.delta >= DECISIVE
                    and budget.trials * setting.law.values_per_sample(m) <= budget.case_values
                ):
                    yield setting, budget.trials


def _refuse_long_sum(claim: Claim, source: Source, m: int) -> None:
    remedy = "Leave out --exact to sample instead; a tiny δ is then reached by splitting."
    if not isinstance(source, FiniteSource | InOrder) or claim.uses_rng:
        cause = f"{claim.id} uses `rng`" if claim.uses_rng else f"{source.name} is not finite"
        raise InputError(f"There is no exact sum, because {cause}. {remedy}")
    terms = enumeration.term_count(source, m)
    if terms > MAX_SUM or terms * source.values_per_sample(m) > 100 * MAX_SUM:
        count = f"{terms:.2g}" if terms < 1e30 else "over 1e+30"
        raise InputError(
            f"The exact sum over {source.name} at m = {m:,} has {count} terms. The limit is "
            f"{MAX_SUM:.0e} terms, or fewer in high dimension. {remedy}"
        )


def named_grid(
    claim: Bound,
    sources: Sequence[Source],
    sizes: Sequence[int],
    levels: Sequence[Point],
    *,
    trials: int,
    exact: bool | None,
    seed: int,
) -> Iterator[Planned]:
    """Every combination that meets the precondition. With `exact` None, small sums are exact."""
    rng = stream(seed, "grid")
    for source, m, level in product(sources, sizes, levels):
        setting = Setting(claim, {claim.source_argument: source, "m": m, **level})
        refuse_oversized(setting.law, m)
        if exact:
            _refuse_long_sum(claim, setting.law, m)
        try:
            point = admitted_point(rng, claim, claim.domain.load(setting.point))
        except (InputError, ClaimError) as error:
            raise InputError(f"{claim.id} cannot run on {source.name}: {error}") from error
        if point:
            setting = Setting(claim, point)
            summed = exact or (
                _is_small_sum(claim, setting.law, m) and (exact is None or is_rare(setting, trials))
            )
            yield setting, None if summed else trials
