"""`coverage`."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from pbverify.claims.bounds import Bound
from pbverify.claims.claim import Claim
from pbverify.commands.running import Options, checked_count, execute
from pbverify.commands.targets import Targets, checked_levels, find_claims, find_source, listed, only_claims
from pbverify.engine.jobs import cover
from pbverify.engine.judges.bounds.grids import default_source, level_value, named_grid
from pbverify.engine.judges.experiment import MAX_ROWS
from pbverify.errors import InputError
from pbverify.results.run import Run
from pbverify.sampling.sources import Source

DEFAULT_SOURCE = "sphere:n=10"
DEFAULT_DELTA = 0.05
MAX_TRIALS = 10**12
#: For each effort: the trials of a case, and the numbers that splitting may draw for it.
EFFORTS = {"quick": (5_000, 2e8), "standard": (20_000, 1e9), "deep": (1_000_000, 2e10)}


def coverage(
    *targets: Targets,
    source: Source | str | Path | Iterable[Source | str | Path] | None = None,
    m: int | Iterable[int] = (100, 1000),
    delta: float | Iterable[float] | None = None,
    log_delta: float | Iterable[float] | None = None,
    trials: int | None = None,
    exact: bool = False,
    label: str | int | None = None,
    positive: str | None = None,
    drop: Iterable[str | int] = (),
    **options: Any,
) -> Run:
    """How often bounds fail, on every combination of a source, an m and a δ.

    Parameters
    ----------
    source
        A name such as ``"sphere:n=10"``, a source, or a data file, read with `label`, `positive` and `drop`.
        By default that sphere, or for a claim that cannot take it, the first source of its standing grid.
    delta, log_delta
        The levels; 0.05 by default.
    trials
        Samples for each case. Without it, a small support is summed exactly.
    exact
        Sum over all samples instead of drawing some.
    **options
        As for `check`.
    """
    common = Options(**options)
    sizes = [checked_count("m", size, 1, MAX_ROWS) for size in listed(m)]
    delta = DEFAULT_DELTA if delta is None and log_delta is None else delta
    levels = checked_levels(delta, log_delta)
    default_trials, rare_values = EFFORTS[common.effort]
    count = default_trials if trials is None else checked_count("trials", trials, 1, MAX_TRIALS)
    loaded = find_claims(targets)
    others = [claim for claim in only_claims(loaded) if not isinstance(claim, Bound)]
    # A file may hold other kinds of claim beside its bounds.
    loaded = [claim for claim in loaded if claim not in others]
    if others and (not loaded or not all(claim.file for claim in others)):
        raise InputError(f"Coverage is for bounds, and {others[0].id} is an {others[0].kind}. Use `check`.")
    claims = [claim for claim in loaded if isinstance(claim, Bound)]
    if source is None:
        source = next(filter(None, map(default_source, claims)), DEFAULT_SOURCE)
    if not (loaded and sizes and levels and listed(source)):
        raise InputError("Coverage needs at least one claim, one source, one m and one delta.")
    reading: dict[str, Any] = {"label": label, "positive": positive, "drop": listed(drop)}
    sources = [find_source(each, **reading) for each in listed(source)]
    for name, repeats in Counter(each.name for each in sources).items():
        if repeats > 1:
            raise InputError(f"Two sources are called {name}. Give each a `name` of its own.")
    # None leaves it to the size of each support.
    summed = None if trials is None and not exact else bool(exact)
    grid = partial(named_grid, trials=count, exact=summed, seed=common.seed)
    plans: dict[Claim, Any] = {
        claim: partial(grid, claim, sources, sizes, [level_value(claim, *level) for level in levels])
        for claim in claims
    }
    settings = {
        "source": [each.name if isinstance(each, Source) else str(each) for each in listed(source)],
        "m": sizes,
        "delta": listed(delta),
        "log_delta": listed(log_delta),
        "trials": trials and count,
        "exact": bool(exact),
        **reading,
    }
    return execute(
        "coverage",
        loaded,
        lambda scheduler: cover(scheduler, plans, common.seed, rare_values=rare_values),
        common,
        settings=settings,
        sources=sources,
    )
