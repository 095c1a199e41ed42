"""Grids of cases for bounds: the standing one that `check` runs, and one that the user names."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import Any, TypeGuard

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.claims.claim import Claim
from pbverify.engine.budget import Budget
from pbverify.engine.evaluation import ClaimError, admitted_point
from pbverify.engine.judges.bounds.splitting import is_rare
from pbverify.engine.judges.bounds.trials import MAX_SUM, SMALL_SUM, Setting
from pbverify.engine.judges.experiment import refuse_oversized
from pbverify.engine.streams import stream
from pbverify.errors import InputError
from pbverify.sampling import enumeration
from pbverify.sampling.finite import FiniteSource, as_finite
from pbverify.sampling.named_sources import BUILDERS, named_source
from pbverify.sampling.paths import PathLaw
from pbverify.sampling.sources import NoAtoms, SampledSource, Source
from pbverify.spaces.choices import Choices
from pbverify.spaces.source_space import SourceSpace
from pbverify.spaces.sources import Sources
from pbverify.spaces.space import Point, Space

SIZES = (10, 100, 1_000, 10_000)
LEVELS = (0.2, 0.05, 0.01)
#: With fewer expected failures than this, even none at all would leave a case undecided.
DECISIVE = 24
#: A finite stand-in for a continuous law has this many atoms.
STAND_IN_ATOMS = 64
#: A trial costs at least as much as drawing this many numbers.
TRIAL_VALUES = 1_000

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


def _dimension(claim: Claim, space: SourceSpace, wish: int) -> int:
    return _nearest(claim.domain.spaces[space.n], wish) if isinstance(space.n, str) else space.n


def _is_small_sum(setting: Setting) -> bool:
    terms = enumeration.term_count(setting.law, setting.m)
    return (
        not setting.claim.uses_rng
        and terms <= SMALL_SUM
        and terms * setting.values_per_trial <= 100 * SMALL_SUM
    )


def _usable(rng: np.random.Generator, claim: Bound, source: Source) -> Source:
    """The source, or a finite stand-in if it is continuous and the claim reads a source's atoms."""
    if not isinstance(source, SampledSource):
        return source
    try:
        sizes = (_nearest(claim.domain.spaces["m"], m) for m in (8, *SIZES))
        points = (admitted_point(rng, claim, {claim.source_argument: source, "m": m}) for m in sizes)
        if (point := next(filter(None, points), None)) and source.values_per_sample(point["m"]) <= SMALL_SUM:
            (setting := Setting(claim, point)).table(rng, setting.draw(rng, 1), quick=True)
    except (ClaimError, InputError) as error:
        if isinstance(error.__cause__, NoAtoms):
            return _stand_in(source)
    return source


@lru_cache(maxsize=64)
def _stand_in(source: Source) -> Source:
    with contextlib.suppress(InputError):
        if named_source(source.name) is source:
            return named_source(f"{source.name}{',' if ':' in source.name else ':'}atoms={STAND_IN_ATOMS}")
    return as_finite(source, STAND_IN_ATOMS)


def grid_sources(claim: Bound, *, quickly: bool = False) -> Iterator[Source]:
    """The named sources that fit the claim's spaces; `quickly` leaves out those that need JAX."""
    space = claim.source_space
    if isinstance(space, SourceSpace):
        for name in dict.fromkeys(space.grid(partial(_dimension, claim, space))):
            if not quickly or name.partition(":")[0] in BUILDERS:
                with contextlib.suppress(InputError):
                    source = named_source(name)
                    if _dimension(claim, space, size := space.dimension_of(source)) == size:
                        yield _usable(stream(0, "atoms"), claim, source)


def grid_levels(claim: Bound, deltas: Sequence[float]) -> list[Point]:
    name = claim.level_argument
    wishes = (level_value(claim, math.log(delta), delta)[name] for delta in deltas)
    return [
        {name: value} for value in dict.fromkeys(_nearest(claim.domain.spaces[name], wish) for wish in wishes)
    ]


def has_grid(claim: Claim, budget: Budget) -> TypeGuard[Bound]:
    return isinstance(claim, Bound) and budget.trials > 0


def is_costly(claim: Claim) -> bool:
    """Whether a trial takes longer to judge than to draw."""
    return claim.cost > 1 or bool(claim.chosen)


def standing_grid(claim: Bound, budget: Budget, seed: int) -> Iterator[Planned]:
    """Named sources, sizes and levels, each moved into the claim's spaces, as far as the budget reaches."""
    rng, sizes = stream(seed, "grid"), {_nearest(claim.domain.spaces["m"], m): None for m in SIZES}
    for source, m, level in product(grid_sources(claim), sizes, grid_levels(claim, LEVELS)):
        with contextlib.suppress(ClaimError, InputError):  # The hunt reports what is wrong with the claim.
            if point := admitted_point(rng, claim, {claim.source_argument: source, "m": m, **level}):
                setting = Setting(claim, point)
                # However small a sample, a costly claim spends its time on each trial.
                size = max(setting.values_per_trial, TRIAL_VALUES * is_costly(claim))
                terms = enumeration.term_count(setting.law, m)
                if _is_small_sum(setting) and terms * size <= budget.case_values:
                    yield setting, None
                elif budget.trials * setting.delta >= DECISIVE and budget.trials * size <= budget.case_values:
                    yield setting, budget.trials


def default_source(claim: Bound) -> str | None:
    """A source for a claim whose space does not hold the sphere."""
    space = claim.source_space
    if not isinstance(space, SourceSpace) or isinstance(space, Sources):
        return None
    return next(iter(space.grid(partial(_dimension, claim, space))), None)


def _refuse_long_sum(claim: Claim, source: Source, m: int) -> None:
    remedy = "Leave out --exact to sample instead; a tiny δ is then reached by splitting."
    if not isinstance(source, FiniteSource | PathLaw) or claim.uses_rng:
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
    for source, m, level in product(
        [_usable(stream(0, "atoms"), claim, each) for each in sources], sizes, levels
    ):
        try:
            point = admitted_point(
                rng, claim, claim.domain.load({claim.source_argument: source, "m": m, **level})
            )
        except (InputError, ClaimError) as error:
            raise InputError(f"{claim.id} cannot run on {source.name}: {error}") from error
        if point:
            setting = Setting(claim, point)
            refuse_oversized(setting.law, m)
            if exact:
                _refuse_long_sum(claim, setting.law, m)
            summed = exact or (_is_small_sum(setting) and (exact is None or is_rare(setting, trials)))
            yield setting, None if summed else trials
