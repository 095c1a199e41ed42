"""Whole jobs: planning their tasks, and turning what comes back into results."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, islice

from pbverify.claims.claim import Claim
from pbverify.claims.loader import with_steps
from pbverify.engine.budget import FALSE_ALARM, Budget
from pbverify.engine.evaluation import ClaimError
from pbverify.engine.judges.arbiter import Arbiter
from pbverify.engine.judges.bounds import splitting
from pbverify.engine.judges.bounds.cells import Cell, Tallies, gather, merge
from pbverify.engine.judges.bounds.confirmation import is_at_stake
from pbverify.engine.judges.bounds.grids import Planned, has_grid, is_costly, standing_grid
from pbverify.engine.judges.bounds.trials import Setting
from pbverify.engine.runtime.scheduler import Scheduler
from pbverify.engine.search.hunt import hunt
from pbverify.engine.streams import stream
from pbverify.engine.verdicts import Finding, conclude
from pbverify.errors import InputError
from pbverify.results.cases import BoundCase
from pbverify.results.verdicts import Result
from pbverify.results.wording import describe_point

Outcome = BoundCase | str
#: A case's share of the chance of a false alarm, from its setting and its number of trials.
Level = Callable[[Setting, int | None], float]


def _grid(
    scheduler: Scheduler, planned: Sequence[Planned], level: Level, seed: int
) -> Callable[[], list[tuple[Setting, Outcome]]]:
    """Start on these settings. The function returned waits for their cases."""
    cells = gather(planned)
    tasks = chain.from_iterable(cell.tasks(seed) for cell in cells)
    returned = scheduler.map(tasks, total=sum(len(cell.chunks) for cell in cells))
    return partial(_cases, scheduler, cells, returned, level, seed)


def _cases(
    scheduler: Scheduler, cells: Sequence[Cell], returned: Iterator[Tallies], level: Level, seed: int
) -> list[tuple[Setting, Outcome]]:
    """Each setting's case or error. Those that rest on a comparison in doubt go on to the balls."""
    outcomes: list[tuple[Setting, Outcome]] = []
    reviews = {}
    for cell in cells:
        tallies = reduce(merge, islice(returned, len(cell.chunks)))
        for setting, tally in zip(cell.settings, tallies, strict=True):
            alpha = level(setting, cell.trials)
            case_of = partial(cell.case, setting, alpha=alpha)
            case = tally if isinstance(tally, str) else case_of(tally)
            if not isinstance(case, str) and not isinstance(tally, str) and is_at_stake(case, tally, case_of):
                alone = replace(cell, settings=[setting])
                reviews[len(outcomes)] = partial(alone.review, setting, tally, alpha, seed)
            outcomes.append((setting, case))
    return _replaced(scheduler, outcomes, reviews)


def _replaced(
    scheduler: Scheduler, outcomes: list[tuple[Setting, Outcome]], tasks: Mapping[int, Callable[[], Outcome]]
) -> list[tuple[Setting, Outcome]]:
    results = dict(zip(tasks, scheduler.map(tasks.values(), total=len(tasks)), strict=True))
    return [(setting, results.get(index, case)) for index, (setting, case) in enumerate(outcomes)]


def _grid_finding(outcomes: Sequence[tuple[Setting, Outcome]], claim: Claim, origin: str) -> Finding:
    own = [(setting, case) for setting, case in outcomes if setting.claim is claim]
    cases = [case.model_copy(update={"origin": origin}) for _, case in own if not isinstance(case, str)]
    errors = [
        f"{case}, at {describe_point(claim.domain.dump(setting.point))}"
        for setting, case in own
        if isinstance(case, str)
    ]
    isolated = origin == "grid" and len(errors) < len(cases)
    return Finding(
        cases=[*cases],
        error=errors[0] if errors and not isolated else None,
        guarantee="deterministic" if all(case.method == "exact" for case in cases) else "finite-sample",
        evaluations=len(cases),
        nans=len(errors),
    )


def _rehearse(plan: Callable[[], Iterable[Planned]]) -> None:
    with contextlib.suppress(InputError):
        list(plan())


def _plans(
    scheduler: Scheduler, plans: Mapping[Claim, Callable[[], Iterable[Planned]]]
) -> Callable[[], list[Planned]]:
    """Planning calls the claim, so a worker tries it first. The function returned waits for that, and then plans."""
    risky = {claim: plan for claim, plan in plans.items() if claim.file and scheduler.backend.is_isolated}
    rehearsals = scheduler.map([partial(_rehearse, plan) for plan in risky.values()], total=len(risky))

    def planned() -> list[Planned]:
        list(rehearsals)
        return [
            each
            for claim, plan in plans.items()
            if claim.sides not in scheduler.backend.lost
            for each in plan()
        ]

    return planned


def _loss(scheduler: Scheduler, claim: Claim) -> list[Finding]:
    return [Finding(error=why)] if (why := scheduler.backend.lost.get(claim.sides)) else []


def judge_claims(
    scheduler: Scheduler, claims: Sequence[Claim], budgets: Mapping[Claim, Budget], seed: int
) -> Iterator[Result]:
    """Each claim's result, as soon as it is known. `budgets` has an entry for each step to be judged too."""
    plans: dict[Claim, Callable[[], Iterable[Planned]]] = {
        c: partial(standing_grid, c, budget, seed) for c, budget in budgets.items() if has_grid(c, budget)
    }
    planned = _plans(scheduler, plans)
    # Claims that have a grid come last, so that the others' results need not wait for it.
    early, late = ([claim for claim in claims if (claim in plans) == gridded] for gridded in (False, True))
    judged = [each for each in with_steps([*early, *late]) if each in budgets]
    hunts = [
        partial(hunt, claim, budgets[claim], seed, index)
        for claim in judged
        for index in range(budgets[claim].hunts)
    ]
    found = scheduler.map(hunts, total=len(hunts))
    settings = planned()
    sizes = Counter(setting.claim for setting, _ in settings)
    findings: dict[Claim, list[Finding]] = {}

    def level(setting: Setting, trials: int | None) -> float:
        return budgets[setting.claim].alpha / 2 / sizes[setting.claim]

    def collect(claims: Sequence[Claim]) -> None:
        for claim in with_steps(claims):
            findings[claim] = list(islice(found, budgets[claim].hunts if claim in budgets else 0))

    def result(claim: Claim, grids: Sequence[tuple[Setting, Outcome]]) -> Result:
        steps = [result(step, grids) for step in claim.proof if step in budgets]
        grid = _grid_finding(grids, claim, "grid")
        return conclude(claim, [*_loss(scheduler, claim), *findings[claim], grid], steps)

    def results() -> Iterator[Result]:
        cheap = _grid(scheduler, [each for each in settings if not is_costly(each[0].claim)], level, seed)
        for claim in early:
            collect([claim])
            yield result(claim, ())
        collect(late)
        # A costly claim's grid waits for its hunts, since a refutation leaves it nothing to decide.
        is_open = {c: is_costly(c) and not any(each.refutes for each in findings[c]) for c in sizes}
        costly = _grid(scheduler, [each for each in settings if is_open[each[0].claim]], level, seed)
        grids = [*cheap(), *costly()]
        yield from (result(claim, grids) for claim in late)

    return results()


def _split(setting: Setting, plain: BoundCase, alpha: float, values: float, seed: int) -> BoundCase | str:
    try:
        return splitting.split(
            stream(seed, "split", setting.m),
            Arbiter(setting.claim),
            setting,
            plain,
            alpha=alpha,
            values=values,
            estimate=True,
        )
    except ClaimError as error:
        return str(error)


def cover(
    scheduler: Scheduler,
    plans: Mapping[Claim, Callable[[], Iterable[Planned]]],
    seed: int,
    *,
    rare_values: float,
) -> Iterator[Result]:
    """Coverage on a named grid. Cases whose δ is too small for their trials go on to splitting."""
    planned = _plans(scheduler, plans)()
    sizes = Counter(setting.claim for setting, _ in planned)

    def level(setting: Setting, trials: int | None) -> float:
        tests = 2 if trials and splitting.is_rare(setting, trials) else 1
        return FALSE_ALARM / sizes[setting.claim] / tests

    outcomes = _grid(scheduler, planned, level, seed)()
    rare = {
        index: partial(_split, setting, case, level(setting, case.trials), rare_values, seed)
        for index, (setting, case) in enumerate(outcomes)
        if not isinstance(case, str) and case.verdict == "inconclusive" and not case.doubt
        if case.trials and splitting.is_rare(setting, case.trials)
    }
    outcomes = _replaced(scheduler, outcomes, rare)
    for claim in plans:
        yield conclude(claim, [*_loss(scheduler, claim), _grid_finding(outcomes, claim, "named")])
