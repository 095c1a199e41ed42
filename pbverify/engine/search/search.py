"""The search for a point at which a claim fails.

Each round sweeps fresh points, varies the best so far, and races a few optimisers by successive halving.
Whatever looks like a failure goes to the judge; the first that it confirms ends the search.
"""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pbverify.balls.arithmetic import DIGITS
from pbverify.engine.evaluation import ClaimError, admits
from pbverify.engine.judges.judge import TIE, ZOOM, Concern, Judge, Reading
from pbverify.engine.search.archive import Archive, best_first, near_the_top, slack_of
from pbverify.engine.search.climbs import GLOBAL_TURN, NO_SCORE, Climb
from pbverify.engine.search.proposers import Listed, Proposer, fresh_points, hinted, mutations, smallest_first
from pbverify.engine.search.sieve import Sieve
from pbverify.engine.search.suspects import Suspects, Visit, regions
from pbverify.results.cases import Case
from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

#: A round's sweep takes this share of the budget, or this cost if that is less.
SWEEP_SHARE, SWEEP_COST = 0.12, 800
#: A race starts with this many climbs. Each first gets so many steps for each coordinate, and three times
#: as many whenever the field has halved.
CLIMBS, FIRST_STEPS = 4, 7
#: How many times a point may lose dimensions before an optimiser starts from it.
REDUCTIONS = 4
#: A point that the precondition turns away still costs this much, so that the search always ends.
REJECTION_COST = 0.3
#: Beside a sieve, single points get this share of the budget; and the search takes this share of the time.
SINGLE_SHARE, SIEVE_PACE = 0.012, 0.12
#: What stands for the reading at a point where doubles raised or gave NaN.
FAILED = Reading((NO_SCORE, NO_SCORE), concern=Concern.ACCIDENT, scale=math.inf)
#: Enough cases of doubt to show the region that they lie in.
MAX_DOUBTS = 24


class Found(NamedTuple):
    point: Point
    case: Case


class Search:
    def __init__(self, judge: Judge, domain: Domain) -> None:
        self.judge, self.domain, self.rng, self.meter = judge, domain, judge.rng, judge.meter
        self.archive, self.suspects, self.counts = Archive(), Suspects(judge), Counter[str]()
        self.found: Found | None = None
        #: Cases that could be neither refuted nor cleared, and the last error at any point.
        self.doubts: list[Case] = []
        self.error: ClaimError | None = None
        self.landmarks = judge.landmarks if domain is judge.claim.domain else ()
        sources = [source for group in self.landmarks[:1] for source in reversed(group.values)]
        self._landmarks = itertools.cycle(sources) if judge.needs_draws or judge.reads_order else iter(())
        #: During a climb, the least slack of its steps so far.
        self._least_slack: float | None = None
        self._turns = itertools.count(int(self.rng.integers(14)))

    def run(self, cost: float, sieve: Sieve | None = None) -> None:
        """Search until `cost` is spent, or a failure is found."""
        end = self.meter.spent + cost
        if sieve:
            self.suspects.pace = SIEVE_PACE
            self.feed(sieve, cost * (1 - SINGLE_SHARE))
            cost *= SINGLE_SHARE
        self.feed(Listed(smallest_first(self.domain)), max(cost / 4, SWEEP_COST * bool(sieve)))
        sweep = Listed(fresh_points(self.rng, self.domain, self.landmarks))
        share = min(SWEEP_SHARE * cost, SWEEP_COST)
        # Where points are costly a race is too, and the next sweep grows to match it.
        end, raced = max(end, self.meter.spent + cost / 2), 0.0
        for turn in itertools.count():
            if self.meter.spent >= end or self.found:
                break
            fresh = self.feed(sweep, min(max(share, raced / 2), end - self.meter.spent))
            varied = mutations(self.rng, self.domain, self.archive, self.landmarks)
            mutated = self.feed(Listed(varied), max(share / 2, raced / 4))
            for visits in (fresh, mutated):
                hints = hinted(self.domain, best_first(visits, 0))
                visits += self.feed(Listed(hints), max(share / 2, raced / 4))
            start = self.meter.spent
            if self.archive:
                self._race(fresh, score=int(turn % 3 == 1), most=min(cost / 6, end - self.meter.spent))
            self._rule_out_luck()
            raced = self.meter.spent - start
        for visit in self.archive.tightest[:1]:
            self._finish([self._climb(visit, 1, turn=1)], cost / 10)

    def feed(self, proposer: Proposer, cost: float, steps: float = math.inf) -> list[Visit]:
        """Look at the proposer's points, up to this cost or this many. Returns those worth building on."""
        end, kept, is_climb = self.meter.spent + cost, [], isinstance(proposer, Climb)
        self._least_slack = math.inf if is_climb else None
        while self.meter.spent < end and steps > 0 and not self.found and (points := proposer.ask()):
            visits = [self.visit(point) for point in points]
            proposer.tell(visits)
            steps -= len(points)
            if not is_climb:  # A climb's steps are all alike, and only its best is kept.
                new = [
                    visit for visit in visits if visit and self._is_sound(visit) and not visit.reading.tied
                ]
                self.archive.add(new)
                kept += new
        self._least_slack = None
        return kept

    @staticmethod
    def _is_sound(visit: Visit) -> bool:
        """An exact reading that shows a failure, and has not ended the search, is rounding."""
        return not (visit.reading.suspicious and visit.reading.exact)

    def _climb(self, start: Visit, score: int, turn: int) -> Climb:
        return Climb(self.rng, self.domain, self._in_fewer_dimensions(start, score), score, turn)

    def _race(self, fresh: Sequence[Visit], score: int, most: float) -> None:
        # Exact readings are preferred, but one climb starts from a sampled one if there is any.
        pools = [[visit for visit in fresh if visit.reading.exact == exact] for exact in (True, False)]
        pools = [best_first(pool, score) for pool in pools if pool]
        starts = [near_the_top(self.rng, pools[-(index == 0)]) for index in range(CLIMBS - 1) if pools]
        climbs = [
            self._climb(start, score, next(self._turns))
            for start in (*starts, self.archive.leader(self.rng, score))
        ]
        # A named source seldom scores well until the other arguments have been tuned to it.
        landmark = next(self._landmarks, None)
        if landmark and (visit := self.visit(self.domain.ordinary(self.rng, landmark))):
            climbs[0].close()
            climbs[0] = Climb(self.rng, self.domain, visit, score, turn=GLOBAL_TURN)
        field, rungs, steps = list(climbs), len(climbs).bit_length(), FIRST_STEPS
        for _ in range(rungs - 1):
            for climb in field:
                self.feed(climb, most / rungs / len(field), steps * (climb.coordinates + 1))
            field, steps = sorted(field, key=lambda climb: -climb.promise)[: -(-len(field) // 2)], 3 * steps
        self._finish([*field, *climbs], most / rungs)

    def _finish(self, climbs: Sequence[Climb], cost: float) -> None:
        """The first climb goes on alone, and then all are dropped."""
        self.feed(climbs[0], cost, 9 * FIRST_STEPS * (climbs[0].coordinates + 1))
        self.archive.add(climb.best for climb in climbs)
        for climb in climbs:
            climb.close()

    def _in_fewer_dimensions(self, visit: Visit, score: int) -> Visit:
        """A plainer point that scores as well: it is cheaper to climb from, and has fewer coordinates."""
        for _ in range(REDUCTIONS):
            reductions = itertools.islice(self.domain.reductions(visit.point), REDUCTIONS)
            plainer = filter(None, map(self.visit, reductions))
            level = visit.reading.scores[score] - TIE
            usable = (each for each in plainer if self._is_sound(each) and not each.reading.tied)
            if not (better := next((each for each in usable if each.reading.scores[score] >= level), None)):
                break
            visit = better
        return visit

    def _rule_out_luck(self) -> None:
        for visit in self.archive.take_sampled():
            with contextlib.suppress(ClaimError):
                closer = Visit(visit.point, self.judge.look_again(visit.point, visit.reading))
                self.archive.add([closer])
                if closer.reading.zoom > visit.reading.zoom and not self.found:
                    self.follow_up(closer)

    def look_closer(self, zoom: int) -> None:
        """Go on with more draws at each point, to tell the best points from sampling noise."""
        self.judge.zoom = zoom
        self.feed(Listed(visit.point for visit in self.archive.take_sampled()), math.inf)

    def sampled_finalists(self, count: int) -> list[Visit]:
        """The sampled leaders that survive successive halving, on four times the draws at each step."""
        zoom, finalists = self.judge.zoom, list[Visit]()
        can_afford = self.judge.budget.evaluations > 2 * SWEEP_COST
        for score in (0, 1):
            field, self.judge.zoom = self.archive.leaders[score, False], zoom
            while len(field) > count / 2 and self.judge.zoom < ZOOM and can_afford:
                self.judge.zoom *= 4
                again = filter(None, (self.visit(visit.point) for visit in field))
                field = best_first(again, score)[: max(len(field), count) // 2]
            finalists += field[: max(count // 2, 1)]
        self.judge.zoom = zoom
        return finalists

    def visit(self, point: Point) -> Visit | None:
        if self.found:
            return None
        try:
            if not admits(self.judge.claim, point):
                self.meter.spent += REJECTION_COST
                return None
            self.counts["evaluations"] += 1
            visit = Visit(point, self.judge.screen(point))
        except ClaimError as error:
            self.count_error(error)
            if error.may_be_rounding:
                self.follow_up(Visit(point, FAILED))
            return None
        self.follow_up(visit)
        return visit

    def count_error(self, error: ClaimError) -> None:
        self.error = error
        self.counts["nans"] += 1
        self.meter.spent += 1

    def follow_up(self, visit: Visit) -> None:
        """Put a visit to the judge, now or when its turn comes."""
        reading = visit.reading
        is_plain = reading.concern in (None, Concern.NONE) and not reading.suspicious
        if is_plain and self._least_slack is not None:
            if slack_of(visit) >= self._least_slack:
                return
            self._least_slack = slack_of(visit)
        if reading.concern is not None or reading.slack:
            places = regions(visit)
            if reading.concern is not None:
                self.suspects.file(visit, reading.concern, places)
            if reading.slack and self._is_sound(visit):
                self.archive.note_slack(visit, places)
        for suspect in [visit] if reading.suspicious and reading.concern is None else self.suspects.due():
            self._decide(suspect)
            if self.found:
                return

    def rounded(self, point: Point) -> Point:
        """The point in short decimals, which are exact in ball arithmetic; itself if those miss the precondition."""
        short = self.domain.rounded(point, DIGITS)
        return short if admits(self.judge.claim, short) else point

    def _decide(self, visit: Visit) -> None:
        self.counts["nans"] -= visit.reading is FAILED
        try:
            case = self.judge.decide(point := self.rounded(visit.point), thorough=False)
        except ClaimError as error:
            self.count_error(error)
            return
        if case.verdict == "refuted":
            self.found = Found(point, case)
        elif not case.doubt:
            self.counts["rounding_gaps"] += not self._is_sound(visit)
        elif len(self.doubts) < MAX_DOUBTS:
            self.doubts.append(case)
