"""One hunt: a claim's own cases, then ordinary points, then the search, and last the cases to report."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.engine.budget import Budget
from pbverify.engine.evaluation import ATTEMPTS, ClaimError, admits, admitted_point
from pbverify.engine.judges import judge_for
from pbverify.engine.judges.judge import ZOOM, Judge
from pbverify.engine.search.archive import slack_of
from pbverify.engine.search.proposers import Listed
from pbverify.engine.search.search import Found, Search
from pbverify.engine.search.sieve import Sieve, can_sieve
from pbverify.engine.search.suspects import Visit
from pbverify.engine.search.witnesses import SHRINK_COST, shrunk, smallest_witness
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
#: A smaller budget could afford too few close looks.
LEAST_FOR_ZOOM = 3_000
#: Where every point needs draws: how many times the usual number, for what share of the budget.
ZOOMS = ((1, 0.45), (4, 0.25), (ZOOM, 0.3))
#: Balls look into this many of the ordinary points that gave an error, or an infinite side.
SECOND_LOOKS = 6
#: Doubles have found the least slack if balls bear it out to this relative error.
SLACK_AGREEMENT = 0.01


def hunt(claim: Claim, budget: Budget, seed: int, index: int) -> Finding:
    # Half of the level is for the hunts, and half for the grid.
    hunter = Hunter(judge_for(claim, budget, stream(seed, "hunt", index), budget.alpha / 2 / budget.hunts))
    finding, search = hunter.finding, hunter.search
    try:
        if index == 0:
            hunter.try_named_points()
        if not (claim.domain.is_list or finding.refutes):
            ordinary = hunter.pursue()
            hunter.report(ordinary)
        if search.found:
            hunter.judge.audit(search.found.point)
            finding.cases.append(smallest_witness(hunter.judge, search.found).case)
        elif search.error and not finding.cases:
            raise search.error
    except ClaimError as error:
        finding.error = str(error)
    finding.cases += search.doubts
    finding.guarantee = hunter.judge.guarantee
    for name, count in search.counts.items():
        setattr(finding, name, count)
    return finding


class Hunter:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.claim, self.budget, self.rng = judge, judge.claim, judge.budget, judge.rng
        self.domain, self.meter = self.claim.domain, judge.meter
        self.search, self.finding = Search(judge, self.domain), Finding()

    def try_named_points(self) -> None:
        for point in self._named_points():
            self.search.counts["evaluations"] += 1
            try:
                case = self.judge.decide(point)
            except ClaimError as error:
                raise self._located(error, point) from error
            if case.verdict == "refuted":
                self.judge.audit(point)
            self.finding.cases.append(case.model_copy(update={"origin": "named"}))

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

    def _located(self, error: ClaimError, point: Point) -> ClaimError:
        return ClaimError(f"{error}, at {describe_point(self.domain.dump(point))}")

    def pursue(self, leads: Sequence[Point] = ()) -> list[Visit]:
        """Search, starting from any leads. Returns the ordinary visits."""
        search, evaluations = self.search, self.budget.evaluations
        search.feed(Listed(leads), math.inf)
        spent = self.meter.spent
        ordinary = [] if search.found else self._ordinary_visits()
        members = self.domain.members(int(evaluations * len(ordinary) / (self.meter.spent - spent + 1)))
        if members is not None:  # The search will be short, so balls get what it would have cost.
            search.suspects.credit += evaluations
        # The widest gaps go first, since they are the least likely to be rounding.
        for visit in sorted(ordinary, key=lambda visit: -visit.reading.gap):
            if self.meter.spent >= evaluations + SHRINK_COST or search.found:
                break
            if visit.reading.suspicious and self.judge.is_random:  # By now its kind may be known as rounding.
                search.visit(visit.point)
            else:
                search.follow_up(visit)
        search.archive.add(visit for visit in ordinary if not visit.reading.suspicious)
        if search.found:
            return ordinary
        if members is not None:
            search.feed(Listed(members), math.inf)
        elif can_sieve(self.judge, self.domain, ordinary):
            search.run(evaluations, sieve := Sieve(self.judge, self.domain, search.archive, ordinary))  # type: ignore[arg-type]
            search.counts["evaluations"] += sieve.evaluations
        elif evaluations < LEAST_FOR_ZOOM or not (self.judge.needs_draws and self.judge.sharpens_with_draws):
            search.run(evaluations)
        else:
            # A gross error shows anywhere on few draws. A slight one needs many, at a few good points.
            for zoom, share in ZOOMS:
                search.look_closer(zoom)
                search.run(share * evaluations)
        return ordinary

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
                errors.append(self._located(error, point))
        if len(errors) > max(1, ERROR_SHARE * drawn):
            raise errors[0]
        self.finding.admitted = len(points) / drawn if self.claim.given else None
        return points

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
        undefined = [
            (point, error)
            for point, error in looked_at
            if not (error.may_be_rounding and self._decided(point, counted=False))
        ]
        errors = len(failed) * len(undefined) // max(len(looked_at), 1)
        if (errors > max(1, ERROR_SHARE * len(visits)) or (errors and not visits)) and not self.search.found:
            raise self._located(undefined[0][1], undefined[0][0])
        self.search.counts["nans"] += errors
        if visits and not self.judge.is_random:
            self.judge.audit(visits[0].point)
        slacks = [visit.reading.slack for visit in visits if visit.reading.slack]
        self.finding.typical_slack = float(np.median(slacks)) if slacks else None
        return visits

    def _decided(self, point: Point, *, counted: bool = True) -> Case | None:
        """Judge a point in full, and keep the case. None if it is undefined there, or the hunt is over."""
        if self.search.found:
            return None
        self.search.counts["evaluations"] += 1
        try:
            case = self.judge.decide(point := self.search.rounded(point))
        except ClaimError as error:
            if counted:
                self.search.count_error(self._located(error, point))
            return None
        if case.verdict == "refuted":
            self.search.found = Found(point, case)
        else:
            self.finding.cases.append(case)
        return case

    def report(self, ordinary: Sequence[Visit]) -> None:
        """Judge in full the worst points found, those that only draws can decide, and a few ordinary ones."""
        if self.search.found:
            return
        self._report_tightest()
        count = self.budget.finalists
        visits = [
            *self.search.archive.leaders[0, True][:1],
            *self.search.sampled_finalists(count // 2),
            *ordinary[: count // 2],
        ]
        for point in {id(visit.point): visit.point for visit in visits}.values():
            self._decided(point)
        self._report_infinities(ordinary)

    def _report_tightest(self) -> None:
        """Go up from the least slack in doubles, until balls agree that it is no rounding noise."""
        end = None
        for visit in self.search.archive.tightest:
            point, slack = visit.point, slack_of(visit)
            if end is None:
                is_as_tight = partial(self._is_as_tight, slack)
                point = shrunk(self.judge, point, is_as_tight, self.budget.evaluations / 10)[-1]
                end = self.judge.work + SHRINK_COST + self.budget.evaluations / 10
            found = getattr(self._decided(point), "slack", None) or 0
            # A quick look with a weaker adversary overstates the slack, which is no sign of noise.
            was_overstated = self.claim.chosen and 0 < found < slack
            agrees = was_overstated or math.isclose(found, slack, rel_tol=SLACK_AGREEMENT)
            if agrees or self.search.found or self.judge.work > end:
                return

    def _is_as_tight(self, slack: float, point: Point) -> bool:
        reading = self.judge.screen(point)
        return not reading.suspicious and 0 < (reading.slack or 0) <= TIGHTNESS_LOSS * slack

    def _report_infinities(self, ordinary: Sequence[Visit]) -> None:
        """An infinite side compares nothing, unless it is a true infinity and only part of the domain has it."""
        infinite = [visit.point for visit in ordinary if visit.reading.scale == math.inf]
        if self.judge.is_random or len(infinite) <= max(1, ERROR_SHARE * len(ordinary)):
            return
        for point in infinite[:SECOND_LOOKS]:
            case = self._decided(point)
            if not isinstance(case, PointCase) or case.verdict != "holds" or case.decimals:
                continue
            is_true_in_part = case.confirmed and len(infinite) < len(ordinary)
            if math.inf in (abs(case.lhs), abs(case.rhs)) and not is_true_in_part:
                doubt = "a side is infinite, so that nothing is compared"
                self.finding.cases[-1] = case.model_copy(update={"verdict": "inconclusive", "doubt": doubt})
