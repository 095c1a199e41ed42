"""Making a witness as plain as it can be while the judge still refutes it."""

import contextlib
from collections.abc import Callable

from pbverify.engine.evaluation import ClaimError, admits
from pbverify.engine.judges.judge import Judge
from pbverify.engine.search.search import REJECTION_COST, Found, Search
from pbverify.engine.search.shrink import shrink
from pbverify.spaces.space import Point

#: Shrinking may always spend this much, on top of its share of the budget, which is larger where each try is sampled.
SHRINK_COST, SHRINK_SHARE, SAMPLED_SHARE = 600, 0.2, 0.6


def shrunk(judge: Judge, point: Point, shows: Callable[[Point], bool], cost: float) -> list[Point]:
    """The point, and ever plainer ones that show the same."""
    end = judge.work + cost

    def test(candidate: Point) -> bool:
        judge.meter.spent += REJECTION_COST
        with contextlib.suppress(ClaimError):
            return admits(judge.claim, candidate) and shows(candidate)
        return False

    return [point, *shrink(judge.claim.domain, point, test, lambda: judge.work < end)]


def smallest_witness(judge: Judge, found: Found) -> Found:
    found, domain = _simplified(judge, found), judge.claim.domain
    # Dropping coordinates seldom keeps a delicate failure alive, so look afresh in fewer dimensions.
    for name in domain.dimensions:
        for n in list(domain.spaces[name].simpler(found.point[name]))[:3]:
            (search := Search(judge, domain.pinned({name: n}))).run(judge.budget.evaluations / 20)
            if search.found:
                found = _simplified(judge, search.found)
                break
    return found


def _simplified(judge: Judge, found: Found) -> Found:
    share = SAMPLED_SHARE if getattr(found.case, "trials", 0) else SHRINK_SHARE
    cost = SHRINK_COST / judge.claim.cost + share * judge.budget.evaluations
    trail = shrunk(judge, found.point, judge.failure_test(found.point), cost)
    # Shrinking trusts quick looks, so its result is judged in full. If that fails, an earlier step is tried.
    while len(trail) > 1:
        with contextlib.suppress(ClaimError):
            if (case := judge.decide(trail[-1])).verdict == "refuted":
                return Found(trail[-1], case)
        trail = trail[: 2 * len(trail) // 3]
    return found
