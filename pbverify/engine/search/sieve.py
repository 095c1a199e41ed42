"""The search of an inequality or identity whose arguments are all scalars: thousands of points at a time.

The sieve draws and varies points as columns, scores them together, and proposes only the few that stand out.
"""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pbverify.claims.claim import Callback
from pbverify.engine.evaluation import ClaimError, guarded
from pbverify.engine.judges.judge import TIE
from pbverify.engine.judges.points import InequalityJudge
from pbverify.engine.search.archive import Archive, near_the_top
from pbverify.engine.search.lanes import Lanes, on_lanes, values_of
from pbverify.engine.search.proposers import Proposer
from pbverify.engine.search.suspects import Visit
from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

Columns = dict[str, np.ndarray]

#: How many points a batch has, and what one costs: if the function takes them all at once, and if not.
BATCH = {True: 2**14, False: 2**9}
COST = {True: 0.045, False: 0.5}
#: A small budget is shared among this many batches, so that later ones can build on the earlier.
FEWEST_BATCHES = 24
#: Each kind of point that stands out is proposed this many times in a batch.
PROPOSED = 3
#: Larger integers would not stay exact in the doubles that a batch holds.
LARGEST_INTEGER = 2**26


def can_sieve(judge: Any, domain: Domain, visits: Sequence[Visit]) -> bool:
    scalar_sides = isinstance(judge, InequalityJudge) and not judge.has_array_sides
    has_columns = all(space.column(judge.rng, 1) is not None for space in domain.spaces.values())
    return scalar_sides and bool(visits) and has_columns


class Sieve(Proposer):
    def __init__(
        self, judge: InequalityJudge, domain: Domain, archive: Archive, visits: Sequence[Visit]
    ) -> None:
        self.judge, self.domain, self.archive, self.rng = judge, domain, archive, judge.rng
        self.evaluations, self._turn = 0, 0
        claim, known = judge.claim, self._columns([visit.point for visit in visits])
        self._sides, self.is_vectorised = self._caller(claim.sides, known, 2)
        self._given = claim.given and self._caller(claim.given, known, 1)[0]

    def _columns(self, points: Sequence[Point]) -> Columns:
        return {name: np.array([point[name] for point in points]) for name in self.domain.spaces}

    def _caller(
        self, callback: Callback, known: Columns, outputs: int
    ) -> tuple[Callable[[Columns], np.ndarray], bool]:
        """The quickest way to call it that agrees with one point at a time, and whether that is on `Lanes`."""
        names = [name for name in known if callback.takes_all or name in callback.parameters]

        def in_a_loop(columns: Columns) -> np.ndarray:
            count, function = len(next(iter(columns.values()))), callback.function
            found = np.full((count, outputs), np.nan)
            rows = zip(*(columns[name].tolist() for name in names), strict=True) if names else [()] * count
            for index, row in enumerate(rows):
                try:  # noqa: SIM105
                    found[index] = function(**dict(zip(names, row, strict=True)))
                except Exception:
                    pass
            return found.T

        def at_once(columns: Columns) -> np.ndarray:
            returned = callback.call(rebound, {name: Lanes(columns[name].astype(float)) for name in names})
            parts = map(values_of, returned if outputs > 1 else [returned])
            return np.array(np.broadcast_arrays(*parts, next(iter(columns.values())))[:-1], dtype=float)

        def safely(columns: Columns) -> np.ndarray:
            with contextlib.suppress(ClaimError):  # One point outside a function's domain stops them all.
                return guarded(claim, at_once, columns)
            head = {name: column[: BATCH[False]] for name, column in columns.items()}
            rest = len(next(iter(columns.values()))) - len(next(iter(head.values())))
            self.evaluations -= rest
            return np.pad(guarded(claim, in_a_loop, head), ((0, 0), (0, rest)), constant_values=np.nan)

        claim = self.judge.claim
        with contextlib.suppress(ClaimError, AttributeError):
            rebound = on_lanes(callback.function)
            integers = (abs(column).max() for column in known.values() if column.dtype.kind == "i")
            together, apart = guarded(claim, at_once, known), guarded(claim, in_a_loop, known)
            agreement = np.isclose(together, apart, 1e-9, 0, equal_nan=True).mean()
            if max(integers, default=0) < LARGEST_INTEGER and agreement > 0.9:
                return safely, True
        return lambda columns: guarded(claim, in_a_loop, columns), False

    def _fresh(self, size: int) -> Columns:
        columns: dict[str, Any] = {
            name: space.column(self.rng, size) for name, space in self.domain.spaces.items()
        }
        # Many claims are tight where two arguments agree.
        for name, twin in self.domain.twins.items():
            tied = slice(size // 5)
            columns[name][tied] = self.domain.spaces[name].column_near(self.rng, columns[twin][tied])
        return columns

    def _varied(self, size: int) -> Columns:
        """Each leader's neighbours, at distances from 10⁻⁸ to 1, with all the arguments moved or only some."""
        leaders = [self.archive.leader(self.rng).point for _ in range(14)]
        leaders += [
            near_the_top(self.rng, tightest).point for _ in range(2) if (tightest := self.archive.tightest)
        ]
        reach, columns = 10 ** (-8 * self.rng.random(size) ** 1.5), self._columns(leaders)
        for name, space in self.domain.spaces.items():
            moves = (self.rng.random(size) < 0.7) * reach
            columns[name] = space.column_near(self.rng, np.resize(columns[name], size), moves)
        return columns

    def ask(self) -> Sequence[Point]:
        self._turn += 1
        affordable = int(self.judge.budget.evaluations / FEWEST_BATCHES / COST[self.is_vectorised])
        size = max(min(BATCH[self.is_vectorised], affordable), 16)
        columns = self._varied(size) if self._turn % 2 == 0 and self.archive else self._fresh(size)
        self.judge.meter.spent += size * COST[self.is_vectorised]
        if self._given:
            admitted = self._given(columns)[0] == 1
            columns = {name: column[admitted if admitted.any() else [0]] for name, column in columns.items()}
        lhs, rhs = self._sides(columns)
        self.evaluations += len(lhs)
        chosen = self._standing_out(lhs, rhs)
        rows = zip(*(column[chosen].tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def _standing_out(self, lhs: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        """The widest gaps and the nearest misses, and at random some gaps, ties and accidents."""
        gap, scale = self.judge.gap(lhs, rhs), np.abs(lhs) + np.abs(rhs)
        share = gap / scale
        fails, is_accident = share > TIE, ~np.isfinite(scale)
        is_clear = (share < -TIE) | (self.judge.two_sided & ~fails & ~is_accident)
        chosen = [np.zeros(1, int)]
        for among, score in ((fails, gap), (fails, share), (is_clear, share), (is_clear, gap)):
            if len(indices := np.flatnonzero(among)):
                best = np.argpartition(-score[indices], min(PROPOSED, len(indices)) - 1)[:PROPOSED]
                chosen.append(indices[best])
        for among in (fails, is_accident, ~(fails | is_clear | is_accident)):
            if len(indices := np.flatnonzero(among)):
                chosen.append(self.rng.choice(indices, PROPOSED))
        return np.unique(np.concatenate(chosen))
