"""The search for a point at which a claim fails.

Each round draws extreme points, varies the best ones so far, and sends optimisers uphill from a few.
Whatever looks like a failure goes to the judge at once; the first that it confirms ends the search.
"""

import contextlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import islice

import numpy as np

from pbverify.balls.arithmetic import DIGITS
from pbverify.engine.evaluation import ClaimError, admits
from pbverify.engine.judges.judge import Concern, Judge, Reading
from pbverify.engine.search.optimisers import choose_optimiser
from pbverify.engine.search.suspects import Suspects, Visit, regions
from pbverify.results.cases import Case
from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

#: A round draws extreme points for this share of the budget, or for this cost if that is less.
ROUND_SHARE, ROUND_COST = 0.12, 600
#: The share of fresh points that are ordinary and not extreme, and of those whose dimension is not kept low.
ORDINARY_SHARE, ANY_DIMENSION_SHARE = 0.25, 0.4
#: How many times a point may lose dimensions before an optimiser starts from it.
REDUCTIONS = 4
#: How many of the best points are kept for each score.
LEADERS = 12
#: An optimiser may take this many steps for each coordinate.
STEPS_PER_COORDINATE = 50
#: A point that the precondition turns away still costs this much, so that the search always ends.
REJECTION_COST = 0.3
#: What an optimiser sees where there is no reading. It is below any score.
NO_SCORE = -1e3
#: What stands for the reading at a point where doubles raised or gave NaN.
FAILED = Reading((NO_SCORE, NO_SCORE), concern=Concern.ACCIDENT, scale=math.inf)
#: Enough cases of doubt to show the region that they lie in.
MAX_DOUBTS = 24


class Refuted(Exception):
    def __init__(self, point: Point, case: Case) -> None:
        self.point, self.case = point, case


class _Stop(Exception):
    """Ends an optimiser's run."""


def _slack(visit: Visit) -> float:
    return visit.reading.slack or math.inf


class Search:
    def __init__(self, judge: Judge, domain: Domain) -> None:
        self.judge, self.domain, self.rng = judge, domain, judge.rng
        self.counts = Counter[str]()
        self._met_gap = False
        self.suspects = Suspects(judge)
        #: Cases that could be neither refuted nor cleared.
        self.doubts: list[Case] = []
        #: The least slack in each region, since the least of all may be rounding noise.
        self._tightest: dict[Hashable, Visit] = {}
        #: The best visits by each score. Sampled readings are ranked apart, since their noise would put them on top.
        self.leaders: defaultdict[tuple[int, bool], list[Visit]] = defaultdict(list)

    def look(self, point: Point) -> Reading | None:
        """The judge's quick reading; None if the precondition fails."""
        if not admits(self.judge.claim, point):
            self.judge.meter.spent += REJECTION_COST
            return None
        self.counts["evaluations"] += 1
        return self.judge.screen(point)

    @property
    def tightest(self) -> list[Visit]:
        distinct = {id(visit): visit for visit in self._tightest.values()}
        return sorted(distinct.values(), key=_slack)

    def follow_up(self, visit: Visit) -> bool:
        """Put a visit to the judge, now or when its turn comes. Returns whether it is worth building on."""
        reading, places = visit.reading, regions(visit)
        if reading.concern is not None:
            self.suspects.file(visit, reading.concern, places)
        elif reading.suspicious:
            self._decide(visit)
        self.examine_suspects()
        if reading.suspicious and reading.exact:
            return False
        for place in places if reading.slack else ():
            if place not in self._tightest or _slack(visit) < _slack(self._tightest[place]):
                self._tightest[place] = visit
        return True

    def examine_suspects(self) -> None:
        for visit in self.suspects.due():
            with self.counting_errors(already_counted=visit.reading is FAILED):
                self._decide(visit)
                self.counts["nans"] -= visit.reading is FAILED

    def rounded(self, point: Point) -> Point:
        """The point in short decimals, which are exact in ball arithmetic; itself if those miss the precondition."""
        short = self.domain.rounded(point, DIGITS)
        return short if admits(self.judge.claim, short) else point

    def _decide(self, visit: Visit) -> None:
        point = self.rounded(visit.point)
        case = self.judge.decide(point, thorough=False)
        if case.verdict == "refuted":
            raise Refuted(point, case)
        if case.doubt and len(self.doubts) < MAX_DOUBTS:
            self.doubts.append(case)
        self.counts["rounding_gaps"] += visit.reading.suspicious and visit.reading.exact and not case.doubt

    @contextlib.contextmanager
    def counting_errors(self, *, already_counted: bool = False) -> Iterator[None]:
        try:
            yield
        except ClaimError:
            self.counts["nans"] += not already_counted
            self.judge.meter.spent += 1

    def visit(self, point: Point) -> Visit | None:
        try:
            reading = self.look(point)
        except ClaimError as error:
            self.counts["nans"] += 1
            self.judge.meter.spent += 1
            if error.may_be_rounding:
                self.follow_up(Visit(point, FAILED))
            return None
        with self.counting_errors():
            if reading and self.follow_up(Visit(point, reading)):
                return Visit(point, reading)
            self._met_gap = bool(reading)
        return None

    def promote(self, visits: list[Visit]) -> None:
        for score in (0, 1):
            for exact in (True, False):
                rivals = [
                    visit for visit in visits if visit.reading.exact == exact and not visit.reading.tied
                ]
                distinct = {
                    round(v.reading.scores[score], 9): v for v in (*rivals, *self.leaders[score, exact])
                }
                self.leaders[score, exact] = [
                    distinct[key] for key in sorted(distinct, reverse=True)[:LEADERS]
                ]

    def run(self, cost: float) -> None:
        """Search until `cost` is spent. Raises `Refuted` on a confirmed failure."""
        end, share = self.judge.meter.spent + cost, min(ROUND_SHARE * cost, ROUND_COST)
        while self.judge.meter.spent < end:
            fresh = self._sweep(share, self._fresh_point)
            if any(self.leaders.values()):
                self._sweep(share / 2, lambda: self.domain.mutate(self.rng, self._leader()[0].point))
            climbs_end = min(self.judge.meter.spent + 2 * share, end)
            for _ in range(4):
                if self.judge.meter.spent < climbs_end and any(self.leaders.values()):
                    start, score = (
                        self._among_fresh(fresh) if fresh and self.rng.random() < 0.7 else self._leader()
                    )
                    self._climb(
                        self._in_fewer_dimensions(start, score),
                        score,
                        min(self.judge.meter.spent + cost / 6, end),
                    )
        for visit in self.tightest[:1]:
            self._climb(self._in_fewer_dimensions(visit, 1), 1, end + cost / 10, coarse=True)

    def zoom_in(self, zoom: int) -> None:
        """Go on with more draws at each point, to tell the best points from sampling noise."""
        self.judge.zoom = zoom
        points = [visit.point for visit in self.leaders[0, False]]
        self.leaders.clear()
        self.promote([visit for point in points if (visit := self.visit(point))])

    def _fresh_point(self) -> Point:
        draw = self.domain.ordinary if self.rng.random() < ORDINARY_SHARE else self.domain.extreme
        # High dimensions cost far more and seldom show more, so mostly the lower of two draws is taken.
        tries = range(1 if self.rng.random() < ANY_DIMENSION_SHARE else 2)
        spaces = {name: self.domain.spaces[name] for name in self.domain.dimensions}
        return draw(
            self.rng,
            {name: min(space.extreme(self.rng, {}) for _ in tries) for name, space in spaces.items()},
        )

    def _in_fewer_dimensions(self, visit: Visit, score: int) -> Visit:
        """A plainer point that scores as well: it is cheaper to climb from, and has fewer coordinates."""
        for _ in range(REDUCTIONS):
            plainer = filter(None, map(self.visit, islice(self.domain.reductions(visit.point), REDUCTIONS)))
            level = visit.reading.scores[score] - 1e-9
            better = next(
                (each for each in plainer if each.reading.scores[score] >= level and not each.reading.tied),
                None,
            )
            if better is None:
                break
            visit = better
        return visit

    def _sweep(self, cost: float, propose: Callable[[], Point]) -> list[Visit]:
        end, visits = self.judge.meter.spent + cost, []
        while self.judge.meter.spent < end:
            if (visit := self.visit(propose())) and not visit.reading.tied:
                visits.append(visit)
        self.promote(visits)
        return visits

    def _rank(self, count: int) -> int:
        """Mostly near the top, but anywhere at times: the top may be crowded by cases of equality."""
        return int((count + 1) ** (self.rng.random() ** 1.5)) - 1

    def _leader(self) -> tuple[Visit, int]:
        tables = [(key, table) for key, table in self.leaders.items() if table]
        odds = np.array([3.0 if exact else 1.0 for (_, exact), _ in tables])
        (score, _), table = tables[self.rng.choice(len(tables), p=odds / odds.sum())]
        return table[self._rank(len(table))], score

    def _among_fresh(self, visits: list[Visit]) -> tuple[Visit, int]:
        score = int(self.rng.random() < 0.35)
        exact = [visit for visit in visits if visit.reading.exact]
        ranked = sorted(exact or visits, key=lambda visit: -visit.reading.scores[score])
        return ranked[self._rank(len(ranked))], score

    def _climb(self, best: Visit, score: int, end: float, *, coarse: bool | None = None) -> None:
        start, decode = self.domain.chart(
            best.point, coarse=self.rng.random() < 0.5 if coarse is None else coarse
        )
        steps = STEPS_PER_COORDINATE * (len(start) + 1)

        def objective(unit: np.ndarray) -> float:
            nonlocal best, steps
            steps, self._met_gap = steps - 1, False
            if steps < 0 or self.judge.meter.spent >= end or not np.isfinite(unit).all():
                raise _Stop
            visit = self.visit(decode(unit))
            # From here on the optimiser would be maximising rounding error or sampling noise.
            if self._met_gap or (visit and visit.reading.suspicious):
                raise _Stop
            if visit and visit.reading.scores[score] > best.reading.scores[score]:
                best = visit
            return -(visit.reading.scores[score] if visit else NO_SCORE)

        if len(start):
            with contextlib.suppress(_Stop):
                choose_optimiser(self.rng, len(start))(self.rng, objective, start)
            self.promote([best])
