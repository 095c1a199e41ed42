"""Whole jobs: planning their tasks, and turning what comes back into results."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import chain, islice

from pbverify.claims.claim import Claim
from pbverify.claims.loader import with_steps
from pbverify.engine.budget import FALSE_ALARM, Budget
from pbverify.engine.evaluation import ClaimError
from pbverify.engine.judges.bounds import splitting
from pbverify.engine.judges.bounds.cells import Cell, Tallies, gather, merge
from pbverify.engine.judges.bounds.grids import Planned, standing_grid
from pbverify.engine.judges.bounds.trials import Setting
from pbverify.engine.runtime.scheduler import Scheduler
from pbverify.engine.search.hunt import hunt
from pbverify.engine.statistics.tally import Tally
from pbverify.engine.streams import stream
from pbverify.engine.verdicts import Finding, conclude
from pbverify.results.cases import BoundCase
from pbverify.results.verdicts import Result
from pbverify.results.wording import describe_point

Tallied = Iterable[tuple[Setting, Tally | str, bool]]


def _run_cells(scheduler: Scheduler, cells: Sequence[Cell], seed: int) -> Iterator[Tallies]:
    tasks = chain.from_iterable(cell.tasks(seed) for cell in cells)
    return scheduler.map(tasks, total=sum(len(cell.chunks) for cell in cells))


def _tallied(cells: Sequence[Cell], returned: Iterator[Tallies]) -> Tallied:
    """Each setting, its tally or error, and whether that is an exact sum."""
    for cell in cells:
        tallies = reduce(merge, islice(returned, len(cell.chunks)))
        yield from (
            (setting, tally, cell.trials is None)
            for setting, tally in zip(cell.settings, tallies, strict=True)
        )


def _case(setting: Setting, tally: Tally | str, exact: bool, alpha: float) -> BoundCase | str:
    if isinstance(tally, str):
        return f"{tally}, at {describe_point(setting.claim.domain.dump(setting.point))}"
    return setting.exact_case(tally) if exact else setting.sampled_case(tally, alpha)


def _grid_finding(outcomes: Sequence[BoundCase | str], origin: str) -> Finding:
    cases = [case.model_copy(update={"origin": origin}) for case in outcomes if not isinstance(case, str)]
    errors = [each for each in outcomes if isinstance(each, str)]
    isolated = origin == "grid" and len(errors) < len(cases)
    return Finding(
        cases=[*cases],
        error=errors[0] if errors and not isolated else None,
        guarantee="deterministic" if all(case.method == "exact" for case in cases) else "finite-sample",
        evaluations=len(cases),
        nans=len(errors),
    )


def judge_claims(
    scheduler: Scheduler, claims: Sequence[Claim], budgets: Mapping[Claim, Budget], seed: int
) -> Iterator[Result]:
    """Each claim's result, as soon as it is known. `budgets` has an entry for each step to be judged too."""
    planned = [each for claim, budget in budgets.items() for each in standing_grid(claim, budget, seed)]
    cells, sizes = gather(planned), Counter(setting.claim for setting, _ in planned)
    # Claims that have a grid come last, so that the others' results need not wait for it.
    order = sorted(claims, key=lambda claim: claim in sizes)
    judged = [each for each in with_steps(order) if each in budgets]
    hunts = [
        partial(hunt, claim, budgets[claim], seed, index)
        for claim in judged
        for index in range(budgets[claim].hunts)
    ]
    found, returned = scheduler.map(hunts, total=len(hunts)), _run_cells(scheduler, cells, seed)
    grids: defaultdict[Claim, list[BoundCase | str]] = defaultdict(list)

    def result(claim: Claim) -> Result:
        findings = list(islice(found, budgets[claim].hunts))
        steps = [result(step) for step in claim.proof if step in budgets]
        if claim in sizes and not grids:
            for setting, tally, exact in _tallied(cells, returned):
                grids[setting.claim].append(
                    _case(setting, tally, exact, FALSE_ALARM / 2 / sizes[setting.claim])
                )
        return conclude(claim, [*findings, _grid_finding(grids.get(claim, ()), "grid")], steps)

    return map(result, order)


def _split(setting: Setting, plain: BoundCase, alpha: float, values: float, seed: int) -> BoundCase | str:
    try:
        return splitting.split(
            stream(seed, "split", setting.m), setting, plain, alpha=alpha, values=values, estimate=True
        )
    except ClaimError as error:
        return str(error)


def cover(
    scheduler: Scheduler,
    claims: Sequence[Claim],
    planned: Sequence[Planned],
    seed: int,
    *,
    rare_values: float,
) -> Iterator[Result]:
    """Coverage on a named grid. Cases whose δ is too small for their trials go on to splitting."""
    cells, sizes = gather(planned), Counter(setting.claim for setting, _ in planned)
    returned = _run_cells(scheduler, cells, seed)
    outcomes: list[tuple[Claim, BoundCase | str]] = []
    rare = {}
    for setting, tally, exact in _tallied(cells, returned):
        two_looks = not exact and not isinstance(tally, str) and splitting.is_rare(setting, tally.trials)
        alpha = FALSE_ALARM / sizes[setting.claim] / (2 if two_looks else 1)
        case = _case(setting, tally, exact, alpha)
        if two_looks and not isinstance(case, str) and case.verdict == "inconclusive":
            rare[len(outcomes)] = partial(_split, setting, case, alpha, rare_values, seed)
        outcomes.append((setting.claim, case))
    for index, case in zip(rare, scheduler.map(rare.values(), total=len(rare)), strict=True):
        outcomes[index] = (outcomes[index][0], case)
    for claim in claims:
        yield conclude(claim, [_grid_finding([case for owner, case in outcomes if owner is claim], "named")])
