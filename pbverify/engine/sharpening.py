"""The best constant: short hunts bisect its range, led by earlier witnesses, and a full check has the last word."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Context
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from pbverify.claims.claim import Claim
from pbverify.engine.budget import FALSE_ALARM, Budget
from pbverify.engine.evaluation import ClaimError, admitted_point
from pbverify.engine.jobs import judge_claims
from pbverify.engine.judges import judge_for
from pbverify.engine.judges.judge import TIE
from pbverify.engine.runtime.scheduler import Scheduler
from pbverify.engine.search.hunt import Hunter
from pbverify.engine.search.search import Found
from pbverify.engine.search.witnesses import smallest_witness
from pbverify.engine.streams import stream
from pbverify.results.verdicts import Constant, Result, Witness
from pbverify.results.wording import describe_constant, describe_failure

#: The bracket's relative width. Near 0 it is instead this share of the whole range, squared.
WIDTH = 0.002
#: A hunt of the bisection gets this share of a check's budget.
SHORT_HUNT = 1 / 8
#: A full check that refutes starts the bisection again, at most this many times.
ROUNDS = 6
#: No bisection makes more hunts than this, so each may have this share of a round's level.
MOST_HUNTS = 64
#: The safe end is the one that scores lower on most of this many ordinary points.
VOTES = 24


class Bracket(NamedTuple):
    holds_at: float | None
    refuted_at: float | None = None
    witness: Witness | None = None


def at(claim: Claim, value: float) -> Claim:
    """The claim, with its constant fixed."""
    assert claim.constant
    cases = tuple({name: x for name, x in case.items() if name != claim.constant} for case in claim.cases)
    return replace(claim, domain=claim.domain.pinned({claim.constant: value}), cases=cases)


def _ends(claim: Claim) -> tuple[float, float]:
    space = claim.domain.spaces[str(claim.constant)]
    return space.nearest(-math.inf), space.nearest(math.inf)


def _is_two_sided(claim: Claim, budget: Budget) -> bool:
    return judge_for(claim, budget, stream(0, "constant"), 0).two_sided


def _between(a: float, b: float) -> float:
    """A short decimal near the middle."""
    middle = (a + b) / 2
    rounded = (float(Context(digits).create_decimal(middle)) for digits in range(1, 18))
    return next(each for each in rounded if abs(each - middle) <= abs(a - b) / 5)


def safest(claim: Claim, budget: Budget, seed: int) -> float:
    """The end at which the claim is weakest; for a claim of equality, the value that fits best."""
    judge, (low, high) = judge_for(claim, budget, stream(seed, "constant"), 0), _ends(claim)
    points = []
    with contextlib.suppress(ClaimError):  # The hunt reports what is wrong with the claim.
        points = list(filter(None, (admitted_point(judge.rng, claim) for _ in range(VOTES))))

    def gaps(value: float) -> np.ndarray:
        found = np.full(len(points), np.nan)
        for index, point in enumerate(points):
            with contextlib.suppress(ClaimError):
                judge.rng = stream(seed, "constant", index)
                found[index] = judge.typical_gap({**point, str(claim.constant): value})
        return found

    if not judge.two_sided:
        # An end at which the claim is undefined, as where it divides by 0, is judged from just inside.
        inside = [gaps(end + share * (high - low)) for end, share in ((low, 1e-3), (high, -1e-3))]
        return low if np.nansum(np.sign(inside[0] - inside[1])) < 0 else high
    judge.zoom = 16

    def misfit(value: float) -> float:
        return float(np.nan_to_num(np.abs(gaps(value)), nan=1e3).sum())

    grid = np.linspace(low, high, 17)
    best = int(np.argmin(list(map(misfit, grid))))
    reach = (grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)])
    for _ in range(3):  # Each pass is good to 10⁻⁸ of the offset that it seeks.
        centre = float(np.mean(reach))
        found = optimize.minimize_scalar(
            lambda x, c=centre: misfit(c + x), bounds=np.subtract(reach, centre), options={"xatol": 1e-14}
        )
        reach = (centre + found.x - (step := 1e-6 * (reach[1] - reach[0])), centre + found.x + step)
    value = float(np.mean(reach))
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    allowed = 1.05 * misfit(value) + 1e-15 * min(misfit(low), misfit(high))
    return next(each for each in rounded if misfit(each) <= allowed)


def bisect(claim: Claim, budget: Budget, seed: int, turn: int, safe: float, known: Bracket) -> Bracket:
    """From `safe` towards a known failure, or else towards the other end of the range."""
    name, span = str(claim.constant), abs(np.subtract(*_ends(claim)))
    edge = max(_ends(claim), key=lambda end: abs(end - safe))
    short = replace(
        budget, evaluations=max(int(budget.evaluations * SHORT_HUNT), min(budget.evaluations, 400))
    )
    leads: list[Mapping[str, Any]] = []
    with contextlib.suppress(ValueError):  # A source that only its name describes is no lead.
        leads += [claim.domain.load(known.witness.point)] if known.witness else []
    hunts, last = iter(range(MOST_HUNTS)), None

    def fails(value: float) -> bool:
        nonlocal last
        rng = stream(seed, "sharpen", turn, next(hunts))
        hunter = Hunter(judge_for(at(claim, value), short, rng, budget.alpha / MOST_HUNTS))
        with contextlib.suppress(ClaimError):
            ordinary = hunter.pursue([{**lead, name: value} for lead in leads[-4:]])
            if hunter.judge.needs_draws:
                hunter.report(ordinary[:0])
        if hunter.search.found:
            leads.append(hunter.search.found.point)
            last = (hunter.judge, hunter.search.found)
        return hunter.search.found is not None

    def is_narrow(a: float, b: float) -> bool:
        return abs(a - b) <= max(WIDTH * min(abs(a), abs(b)), WIDTH**3 * span)

    holds, refuted = safe, edge if known.refuted_at is None else known.refuted_at
    if known.refuted_at is None and not fails(edge):
        return Bracket(edge)
    # What short hunts have missed lies close by, so after a full check the first steps are small.
    step = 4 * WIDTH * (abs(refuted) or span) if known.witness else math.inf
    for _ in range(MOST_HUNTS - 1):
        if is_narrow(holds, refuted):
            break
        reach = math.copysign(min(2 * step, abs(holds - refuted)), holds - refuted)
        value = _between(refuted, refuted + reach)
        holds, refuted, step = (holds, value, 4 * step) if fails(value) else (value, refuted, math.inf)
    if last is None:
        return known._replace(holds_at=holds)
    found: Found = smallest_witness(*last)
    witness = Witness(point=found.case.point, summary=describe_failure(found.case), case=found.case)
    return Bracket(holds, refuted, witness)


def _each(scheduler: Scheduler, tasks: Mapping[Claim, Callable[[], Any]]) -> dict[Claim, Any]:
    return dict(zip(tasks, scheduler.map(tasks.values(), total=len(tasks)), strict=True))


def _fixed(claim: Claim, value: float, budget: Budget) -> Claim:
    """A fitted constant is a double, so a claim of equality is held to that much only."""
    fitted = _is_two_sided(claim, budget) and len(repr(value)) > 12
    return replace(at(claim, value), tolerance=claim.tolerance or TIE) if fitted else at(claim, value)


def judge_with_constants(
    scheduler: Scheduler,
    claims: Sequence[Claim],
    budgets: Mapping[Claim, Budget],
    seed: int,
    *,
    sharpens: bool,
) -> Iterator[Result]:
    """Each claim's result. One with a constant is judged at its safe end, or at the best value found."""
    safe = _each(
        scheduler, {c: partial(safest, c, budget, seed) for c, budget in budgets.items() if c.constant}
    )
    sought = [claim for claim in claims if claim.constant and sharpens]
    yield from _judge_at(scheduler, [claim for claim in claims if claim not in sought], budgets, seed, safe)

    budgets = {claim: replace(budgets[claim], alpha=FALSE_ALARM / (2 * ROUNDS)) for claim in sought}
    brackets = dict.fromkeys(sought, Bracket(None))
    for turn in range(ROUNDS):
        tasks = {
            c: partial(bisect, c, budgets[c], seed, turn, safe[c], known) for c, known in brackets.items()
        }
        brackets = _each(scheduler, tasks)
        values = {c: safe[c] for c in brackets}
        for claim, found in brackets.items():
            if found.holds_at is not None and turn < ROUNDS - 1 and not _is_two_sided(claim, budgets[claim]):
                values[claim] = found.holds_at
        judged = _judge_at(scheduler, list(brackets), {c: budgets[c] for c in brackets}, seed + turn, values)
        results = {(result.file, result.id): result for result in judged}
        for claim, found in list(brackets.items()):
            result, value = results[claim.file, claim.id], values[claim]
            if result.witness and value != safe[claim]:
                brackets[claim] = Bracket(None, value, result.witness)
                continue
            del brackets[claim]
            if result.witness:
                found = Bracket(None, value, result.witness)
            else:
                found = found._replace(holds_at=value if result.verdict == "holds" else None)
            constant = Constant(name=str(claim.constant), **found._asdict())
            yield result.model_copy(
                update={"constant": constant, "reason": f"{describe_constant(constant)} {result.reason}"}
            )


def _judge_at(
    scheduler: Scheduler,
    claims: Sequence[Claim],
    budgets: Mapping[Claim, Budget],
    seed: int,
    values: Mapping[Claim, float],
) -> Iterator[Result]:
    fixed_budgets = {}

    def fixed(claim: Claim) -> Claim:
        steps = tuple(fixed(step) if step in budgets else step for step in claim.proof)
        new = _fixed(claim, values[claim], budgets[claim]) if claim.constant else claim
        new = new if steps == claim.proof else replace(new, steps=steps)
        fixed_budgets[new] = budgets[claim]
        return new

    return judge_claims(scheduler, list(map(fixed, claims)), fixed_budgets, seed)
