"""`check`, `proof`, `search` and `sharpen`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pbverify.catalogue import catalogue
from pbverify.claims.claim import Claim
from pbverify.claims.loader import BrokenFile, with_steps
from pbverify.commands.bounding import bound_map
from pbverify.commands.running import Options, checked_count, execute
from pbverify.commands.targets import Targets, checked_levels, find_claims, listed, only_claims
from pbverify.engine.budget import Budget, check_budget, search_budget
from pbverify.engine.judges.bounds.grids import level_value
from pbverify.engine.judges.experiment import MAX_ROWS
from pbverify.engine.runtime.scheduler import Scheduler
from pbverify.engine.sharpening import judge_with_constants
from pbverify.errors import InputError
from pbverify.results.run import Run
from pbverify.results.verdicts import Result


def check(*targets: Targets, **options: Any) -> Run:
    """Judge claims, and the steps of their proofs.

    Parameters
    ----------
    *targets
        Ids of the catalogue, ``.py`` files, ``"file.py::id"``, or claims. By default the whole catalogue,
        whose constants are sharpened too.
    **options
        `seed`, `effort` ("quick", "standard" or "deep"), `workers`, `dask` (a scheduler's address), and
        `out`, a folder for the report. Nothing is written without it.
    """
    if targets:
        return _check("check", find_claims(targets), Options(**options))
    return _check("check", [*catalogue()], Options(**options), sharpens=True, finish=_with_bound_map)


def _with_bound_map(run: Run) -> Run:
    return run.model_copy(update={"bound_map": tuple(bound_map())})


def sharpen(*targets: Targets, **options: Any) -> Run:
    """Find the best value of each claim's `constant`, to 0.2%. The options are those of `check`.

    A result's `constant` has `holds_at`, `refuted_at`, and the `witness` there. Claims without one are left out.
    """
    loaded = [claim for claim in find_claims(targets) if isinstance(claim, BrokenFile) or claim.constant]
    if not loaded:
        raise InputError(
            "There is no constant to sharpen: give an argument the space pv.constant(low, high)."
        )
    return _check("sharpen", loaded, Options(**options), sharpens=True)


def proof(*targets: Targets, **options: Any) -> Run:
    """Judge the proofs of claims step by step. The options are those of `check`."""
    loaded = find_claims(targets)
    if not any(isinstance(claim, BrokenFile) or claim.proof for claim in loaded):
        proved = ", ".join(claim.id for claim in catalogue() if claim.proof)
        raise InputError(
            f"There is no proof to check: give the claim `steps`. In the catalogue, these have one: {proved}."
        )
    return _check("proof", loaded, Options(**options))


def _check(command: str, loaded: Sequence[Claim | BrokenFile], options: Options, **extras: Any) -> Run:
    claims = only_claims(loaded)
    budgets = {
        claim: check_budget(claim, options.effort, is_step=claim not in claims)
        for claim in with_steps(claims)
    }
    return _judge(command, loaded, budgets, options, {}, **extras)


def search(*targets: Targets, m: int | None = None, delta: float | None = None, **options: Any) -> Run:
    """Spend a long search on each claim's worst case; for bounds, at one `m` and `delta` if they are given.

    Each result's `worst` is the case with the least slack, and `slack` the factor by which the bound could shrink.
    """
    sizes = [{"m": checked_count("m", size, 1, MAX_ROWS)} for size in listed(m)]
    levels = checked_levels(delta, None)
    if not targets or len(sizes) > 1 or len(levels) > 1:
        raise InputError("`search` takes at least one claim, and at most one m and one delta.")

    def pinned(claim: Claim) -> Claim:
        values = {**(sizes[0] if sizes else {}), **(level_value(claim, *levels[0]) if levels else {})}
        for name in values.keys() - claim.domain.spaces.keys():
            raise InputError(f"{claim.id} has no argument {name}.")
        return replace(claim, domain=claim.domain.pinned(values), cases=()) if values else claim

    settings = Options(**options)
    loaded = [pinned(claim) if isinstance(claim, Claim) else claim for claim in find_claims(targets)]
    budgets = {claim: search_budget(claim, settings.effort) for claim in only_claims(loaded)}
    return _judge("search", loaded, budgets, settings, {"m": listed(m), "delta": listed(delta)})


def _judge(
    command: str,
    loaded: Sequence[Claim | BrokenFile],
    budgets: Mapping[Claim, Budget],
    options: Options,
    settings: dict[str, Any],
    *,
    sharpens: bool = False,
    **extras: Any,
) -> Run:
    def job(scheduler: Scheduler) -> Iterator[Result]:
        return judge_with_constants(scheduler, only_claims(loaded), budgets, options.seed, sharpens=sharpens)

    return execute(command, loaded, job, options, settings=settings, **extras)
