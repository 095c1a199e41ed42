"""One hunt: a claim's own cases, then ordinary points, then the search, and last the cases to report."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.engine.budget import FALSE_ALARM, Budget
from pbverify.engine.evaluation import ClaimError, admits, admitted_point
from pbverify.engine.judges import judge_for
from pbverify.engine.judges.judge import Judge, Reading
from pbverify.engine.search.rounds import Refuted, Search, Visit
from pbverify.engine.search.shrink import shrink
from pbverify.engine.streams import stream
from pbverify.engine.verdicts import Finding
from pbverify.errors import InputError
from pbverify.results.cases import Case
from pbverify.results.wording import describe_point
from pbverify.spaces.space import Point

#: Errors on more than this share of the ordinary points, and on more than one, are not isolated.
ERROR_SHARE = 0.02
#: A worst case may lose this much of its tightness in return for round numbers.
TIGHTNESS_LOSS = 1.0002
#: Shrinking may always spend this much, on top of its share of the budget.
SHRINK_COST = 600
#: A closer look takes this many times the draws. A small budget could afford too few such looks.
ZOOM, LEAST_FOR_ZOOM = 16, 3_000


def hunt(claim: Claim, budget: Budget, seed: int, index: int) -> Finding:
    # Half of the level is for the hunts, and half for the grid.
    judge = judge_for(claim, budget, stream(seed, "hunt", index), FALSE_ALARM / 2 / budget.hunts)
    hunter = _Hunter(judge)
    finding = hunter.finding
    try:
        hunter.run(first=index == 0)
    except ClaimError as error:
        finding.error = str(error)
    finding.guarantee = judge.guarantee
    for name, count in hunter.search.counts.items():
        setattr(finding, name, count)
    return finding


class _Hunter:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.claim, self.budget, self.rng = judge, judge.claim, judge.budget, judge.rng
        self.domain = self.claim.domain
        self.search, self.finding = Search(judge, self.domain), Finding()

    def run(self, *, first: bool) -> None:
        try:
            self._pursue(first=first)
        except Refuted as refuted:
            self.judge.audit(refuted.point)
            self.finding.cases.append(self._smallest_witness(refuted))

    def _pursue(self, *, first: bool) -> None:
        for point in self._named_points() if first else ():
            self._report(point, named=True)
        if self.domain.is_list or any(case.verdict == "refuted" for case in self.finding.cases):
            return
        spent = self.judge.spent
        ordinary = self._ordinary_visits()
        members = self.domain.members(
            int(self.budget.evaluations * len(ordinary) / (self.judge.spent - spent + 1))
        )
        for visit in ordinary:
            if self.judge.spent < self.budget.evaluations + SHRINK_COST:
                with self.search.counting_errors():
                    self.search.follow_up(visit)
        self.search.promote(ordinary)
        if members is not None:
            self.search.promote(list(filter(None, map(self.search.visit, members))))
        elif self.budget.evaluations < LEAST_FOR_ZOOM or not self.judge.needs_draws:
            self.search.run(self.budget.evaluations)
        else:
            # A gross error shows anywhere on few draws. A slight one needs many, at a few good points.
            self.search.run(self.budget.evaluations / 3)
            self.search.zoom_in(ZOOM)
            self.search.run(2 * self.budget.evaluations / 3)
        for point in self._finalists(ordinary):
            with self.search.counting_errors():
                self._report(point, named=False)

    def _named_points(self) -> Iterator[Point]:
        for written in self.claim.cases:
            try:
                point = admitted_point(self.rng, self.claim, self.domain.load(written))
            except InputError as error:
                raise ClaimError(f"One of its `cases` is wrong: {error}") from error
            if point is None:
                raise ClaimError("One of its `cases` does not meet its precondition, `given`")
            yield point
        members = self.domain.members(10**6) if self.domain.is_list else None
        yield from (point for point in members or () if admits(self.claim, point))

    def _report(self, point: Point, *, named: bool) -> None:
        self.search.counts["evaluations"] += 1
        try:
            case = self.judge.decide(point)
        except ClaimError as error:
            raise ClaimError(f"{error}, at {describe_point(self.domain.dump(point))}") from error
        if case.verdict == "refuted" and not named:
            raise Refuted(point, case)
        if case.verdict == "refuted":
            self.judge.audit(point)
        self.finding.cases.append(case.model_copy(update={"origin": "named" if named else "search"}))

    def _ordinary_visits(self) -> list[Visit]:
        """Raises the first error, unless the errors are isolated."""
        visits, errors = [], []
        for _ in range(min(self.judge.ordinary_points, max(8, self.budget.evaluations // 10))):
            point = None
            try:
                if (point := admitted_point(self.rng, self.claim)) and (reading := self.search.look(point)):
                    visits.append(Visit(point, reading))
            except ClaimError as error:
                errors.append(
                    f"{error}, at {describe_point(self.domain.dump(point))}" if point else str(error)
                )
        if len(errors) > max(1, ERROR_SHARE * len(visits)) or (errors and not visits):
            raise ClaimError(errors[0])
        self.search.counts["nans"] += len(errors)
        if visits and not self.judge.is_random:
            self.judge.audit(visits[0].point)
        slacks = [visit.reading.slack for visit in visits if visit.reading.slack]
        self.finding.typical_slack = float(np.median(slacks)) if slacks else None
        return visits

    def _finalists(self, ordinary: list[Visit]) -> list[Point]:
        """The worst points found, the likeliest of those that only draws can decide, and a few ordinary ones."""
        leaders, count = self.search.leaders, self.budget.finalists
        visits = [
            *leaders[0, True][:1],
            *leaders[1, False][: count // 4],
            *leaders[0, False][: count // 2],
            *ordinary[: count // 2],
        ]
        points = list({id(visit.point): visit.point for visit in visits}.values())
        if tightest := self.search.tightest:
            limit = TIGHTNESS_LOSS * (tightest.reading.slack or 0)
            trail = self._shrunk(
                tightest.point,
                lambda reading: not reading.suspicious and 0 < (reading.slack or 0) <= limit,
                self.budget.evaluations / 10,
            )
            points.insert(0, trail[-1])
        return points

    def _shrunk(self, point: Point, shows: Callable[[Reading], bool], cost: float) -> list[Point]:
        end = self.judge.spent + cost

        def test(candidate: Point) -> bool:
            if self.judge.spent > end:
                raise TimeoutError
            with contextlib.suppress(ClaimError):
                return bool((reading := self.search.look(candidate)) and shows(reading))
            return False

        trail = [point]
        with contextlib.suppress(TimeoutError):
            for simpler in shrink(self.domain, point, test):
                trail.append(simpler)
        return trail

    def _smallest_witness(self, refuted: Refuted) -> Case:
        refuted = self._simplified(refuted)
        # Dropping coordinates seldom keeps a delicate failure alive, so look afresh in fewer dimensions.
        for name in self.domain.dimensions:
            for n in list(self.domain.spaces[name].simpler(refuted.point[name]))[:3]:
                try:
                    Search(self.judge, self.domain.pinned({name: n})).run(self.budget.evaluations / 20)
                except Refuted as smaller:
                    refuted = self._simplified(smaller)
                    break
        return refuted.case

    def _simplified(self, refuted: Refuted) -> Refuted:
        cost = SHRINK_COST / self.claim.cost + self.budget.evaluations / 5
        with contextlib.suppress(ClaimError):
            while (
                self.judge.zoom < ZOOM**2
                and self.judge.needs_draws
                and not self.judge.screen(refuted.point).clear
            ):
                self.judge.zoom *= 4
        trail = self._shrunk(refuted.point, lambda reading: reading.clear, cost)
        # Shrinking trusts quick looks, so its result is judged in full. If that fails, an earlier step is tried.
        while len(trail) > 1:
            with contextlib.suppress(ClaimError):
                if (case := self.judge.decide(trail[-1])).verdict == "refuted":
                    return Refuted(trail[-1], case)
            trail = trail[: 2 * len(trail) // 3]
        return refuted
