"""One hunt: a claim's own cases, then ordinary points, then the search, and last the cases to report."""

import contextlib
import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.engine.budget import FALSE_ALARM, Budget
from pbverify.engine.evaluation import ATTEMPTS, ClaimError, admits, admitted_point
from pbverify.engine.judges import judge_for
from pbverify.engine.judges.judge import ZOOM, Judge
from pbverify.engine.search.rounds import REJECTION_COST, Refuted, Search
from pbverify.engine.search.shrink import shrink
from pbverify.engine.search.suspects import Visit
from pbverify.engine.streams import stream
from pbverify.engine.verdicts import Finding
from pbverify.errors import InputError
from pbverify.results.cases import Case, PointCase
from pbverify.results.wording import describe_point
from pbverify.spaces.space import Point

#: Errors on more than this share of the ordinary points, and on more than one, are not isolated.
ERROR_SHARE = 0.02
#: A worst case may lose this much of its tightness in return for round numbers.
TIGHTNESS_LOSS = 1.0002
#: Shrinking may always spend this much, on top of its share of the budget.
SHRINK_COST = 600
#: A smaller budget could afford too few close looks.
LEAST_FOR_ZOOM = 3_000
#: Balls look into this many of the ordinary points that gave an error, or an infinite side.
SECOND_LOOKS = 6
#: Doubles have found the least slack if balls bear it out to this relative error.
SLACK_AGREEMENT = 0.01


def hunt(claim: Claim, budget: Budget, seed: int, index: int) -> Finding:
    # Half of the level is for the hunts, and half for the grid.
    judge = judge_for(claim, budget, stream(seed, "hunt", index), FALSE_ALARM / 2 / budget.hunts)
    hunter = _Hunter(judge)
    finding = hunter.finding
    try:
        hunter.run(first=index == 0)
    except ClaimError as error:
        finding.error = str(error)
    finding.cases += hunter.search.doubts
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
        spent = self.judge.meter.spent
        ordinary = self._ordinary_visits()
        members = self.domain.members(
            int(self.budget.evaluations * len(ordinary) / (self.judge.meter.spent - spent + 1))
        )
        if members is not None:  # The search will be short, so balls get what it would have cost.
            self.search.suspects.credit += self.budget.evaluations
        # The widest gaps go first, since they are the least likely to be rounding.
        for visit in sorted(ordinary, key=lambda visit: -visit.reading.gap):
            if self.judge.meter.spent < self.budget.evaluations + SHRINK_COST:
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
        self._report_tightest()
        for point in self._finalists(ordinary):
            with self.search.counting_errors():
                self._report(point, named=False)
        self._report_infinities(ordinary)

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

    def _report(self, point: Point, *, named: bool) -> Case:
        self.search.counts["evaluations"] += 1
        point = point if named else self.search.rounded(point)
        try:
            case = self.judge.decide(point)
        except ClaimError as error:
            raise ClaimError(f"{error}, at {describe_point(self.domain.dump(point))}") from error
        if case.verdict == "refuted" and not named:
            raise Refuted(point, case)
        if case.verdict == "refuted":
            self.judge.audit(point)
        self.finding.cases.append(case.model_copy(update={"origin": "named" if named else "search"}))
        return case

    def _ordinary_points(self) -> list[Point]:
        """Ordinary points that meet the precondition, and on the way the share that do."""
        wanted, drawn = min(self.judge.ordinary_points, max(8, self.budget.evaluations // 10)), 0
        points: list[Point] = []
        errors = []
        while len(points) < wanted and drawn < ATTEMPTS * wanted:
            point, drawn = self.domain.ordinary(self.rng), drawn + 1
            try:
                points += [point] * admits(self.claim, point)
            except ClaimError as error:
                errors.append(f"{error}, at {describe_point(self.domain.dump(point))}")
        if len(errors) > max(1, ERROR_SHARE * drawn):
            raise ClaimError(errors[0])
        self.finding.admitted = len(points) / drawn if self.claim.given else None
        return points

    def _is_defined(self, point: Point, error: ClaimError) -> bool:
        """Whether balls can judge a point at which doubles gave an error."""
        with contextlib.suppress(ClaimError):
            return error.may_be_rounding and bool(self._report(point, named=False))
        return False

    def _ordinary_visits(self) -> list[Visit]:
        """Raises the first error, unless the errors are isolated or come from rounding."""
        visits, failed = [], []
        for point in self._ordinary_points():
            try:
                self.search.counts["evaluations"] += 1
                visits.append(Visit(point, self.judge.screen(point)))
            except ClaimError as error:
                failed.append((point, error))
        looked_at = failed[:SECOND_LOOKS]
        undefined = [(point, error) for point, error in looked_at if not self._is_defined(point, error)]
        errors = len(failed) * len(undefined) // max(len(looked_at), 1)
        if errors > max(1, ERROR_SHARE * len(visits)) or (errors and not visits):
            raise ClaimError(f"{undefined[0][1]}, at {describe_point(self.domain.dump(undefined[0][0]))}")
        self.search.counts["nans"] += errors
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
        return list({id(visit.point): visit.point for visit in visits}.values())

    def _report_tightest(self) -> None:
        """Go up from the least slack in doubles, until balls agree that it is no rounding noise."""
        end = None
        for point, reading in self.search.tightest:
            slack = reading.slack or math.inf
            if end is None:
                point = self._shrunk(point, partial(self._is_as_tight, slack), self.budget.evaluations / 10)[
                    -1
                ]
                end = self.judge.work + SHRINK_COST + self.budget.evaluations / 10
            with self.search.counting_errors():
                found = getattr(self._report(point, named=False), "slack", None)
                if self.judge.work > end or math.isclose(found or 0, slack, rel_tol=SLACK_AGREEMENT):
                    return

    def _is_as_tight(self, slack: float, point: Point) -> bool:
        reading = self.judge.screen(point)
        return not reading.suspicious and 0 < (reading.slack or 0) <= TIGHTNESS_LOSS * slack

    def _report_infinities(self, ordinary: list[Visit]) -> None:
        """An infinite side compares nothing, unless it is a true infinity and only part of the domain has it."""
        infinite = [visit.point for visit in ordinary if visit.reading.scale == math.inf]
        if self.judge.is_random or len(infinite) <= max(1, ERROR_SHARE * len(ordinary)):
            return
        for point in infinite[:SECOND_LOOKS]:
            with self.search.counting_errors():
                case = self.judge.decide(self.search.rounded(point))
                if case.verdict == "refuted":
                    raise Refuted(self.search.rounded(point), case)
                assert isinstance(case, PointCase)
                stays_infinite = math.inf in (abs(case.lhs), abs(case.rhs)) and not case.decimals
                if stays_infinite and (len(infinite) == len(ordinary) or not case.confirmed):
                    doubt = "a side is infinite, so that nothing is compared"
                    self.finding.cases.append(
                        case.model_copy(update={"verdict": "inconclusive", "doubt": doubt})
                    )

    def _shrunk(self, point: Point, shows: Callable[[Point], bool], cost: float) -> list[Point]:
        end = self.judge.work + cost

        def test(candidate: Point) -> bool:
            if self.judge.work > end:
                raise TimeoutError
            self.judge.meter.spent += REJECTION_COST
            with contextlib.suppress(ClaimError):
                self.search.counts["evaluations"] += (admitted := admits(self.claim, candidate))
                return admitted and shows(candidate)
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
        trail = self._shrunk(refuted.point, self.judge.failure_test(refuted.point), cost)
        # Shrinking trusts quick looks, so its result is judged in full. If that fails, an earlier step is tried.
        while len(trail) > 1:
            with contextlib.suppress(ClaimError):
                if (case := self.judge.decide(trail[-1])).verdict == "refuted":
                    return Refuted(trail[-1], case)
            trail = trail[: 2 * len(trail) // 3]
        return refuted
