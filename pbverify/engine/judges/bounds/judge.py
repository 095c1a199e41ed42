"""The judge of bounds: an exact sum where it can, fresh samples where it cannot, splitting for rare failures."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.engine.evaluation import guarded
from pbverify.engine.judges.bounds import splitting
from pbverify.engine.judges.bounds.confirmation import ReadsOrder, confirmed
from pbverify.engine.judges.bounds.grids import grid_levels, grid_sources
from pbverify.engine.judges.bounds.review import Kept, tally_and_keep
from pbverify.engine.judges.bounds.scores import TAIL_TRIALS, sampled_reading, summed_reading, tilted_reading
from pbverify.engine.judges.bounds.tilting import can_tilt, tilted_trials
from pbverify.engine.judges.bounds.trials import SMALL_SUM, Outcomes, Setting
from pbverify.engine.judges.experiment import VALUES_PER_EVALUATION, reads_order, refuse_oversized
from pbverify.engine.judges.judge import Concern, Judge, Landmarks, Reading, mean_gap
from pbverify.engine.statistics.tally import Tally
from pbverify.engine.streams import stream
from pbverify.results.cases import BoundCase
from pbverify.sampling import enumeration
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.samples import Sample
from pbverify.sampling.sources import Source
from pbverify.spaces.simplex import Simplex
from pbverify.spaces.source_space import FiniteSources, SourceSpace
from pbverify.spaces.space import Point

#: A quick look sums up to this many terms, or else draws this many samples.
SCREEN_TERMS, SCREEN_TRIALS = 500, 256
#: It draws fewer if they would take more than this many numbers.
SCREEN_VALUES = 12_000
#: A decision that is not thorough draws at most this many trials, for as long as they fail more often than δ.
PROMISING_TRIALS = 2**16
#: The trials of a decision double from look to look.
FEWEST_TRIALS, LOOKS = 32, 16
#: Sums over two atoms skip counts whose total probability is this many nats below δ.
SCREEN_DEPTH, DECISION_DEPTH = 5, 40
#: The budget's `draws` are trials of this many numbers each.
VALUES_PER_DRAW = 200
#: After balls have cleared a failure, the search passes over those up to this many times as wide, to this limit.
NOISE_MARGIN, LARGEST_NOISE = 100, 1e-6


def _is_coin(law: Source) -> bool:
    """Counts of two atoms can be summed at any m."""
    return isinstance(law, FiniteSource) and len(law.atoms) == 2


class BoundJudge(Judge):
    ordinary_points, sharpens_with_draws = 32, False
    claim: Bound
    _noise = 0.0

    @property
    def needs_draws(self) -> bool:
        return self.claim.uses_rng or not isinstance(self.claim.source_space, SourceSpace)

    @cached_property
    def reads_order(self) -> bool:  # type: ignore[override]
        return reads_order(self.claim) or not isinstance(self.claim.source_space, FiniteSources)

    @cached_property
    def landmarks(self) -> Sequence[Landmarks]:
        """The grid's sources; and its levels, at which a few hundred samples can show a failure."""
        sources = list(map(self._with_shapes, grid_sources(self.claim, quickly=True)))
        levels = grid_levels(self.claim, (0.5, 0.35, 0.2, 0.1, 0.05))
        drawn = self.needs_draws or self.reads_order
        return [Landmarks(0.15 if drawn else 0.1, sources), Landmarks(0.6 if drawn else 0.15, levels)]

    def _with_shapes(self, source: Source) -> Point:
        """A named source, with its dimension. Its hypotheses are all alike, so any prior on them is uniform."""
        name, domain = self.claim.source_argument, self.claim.domain
        space = domain.sized[name]
        n = space.dimension_of(source)
        priors = [
            key for key, each in domain.sized.items() if isinstance(each, Simplex) and each.n == space.n
        ]
        dimension = {space.n: n} if isinstance(space.n, str) else {}
        return {name: source, **dimension, **dict.fromkeys(priors, np.full(n, 1 / n))}

    def _batch(
        self, setting: Setting, sample: Sample, log_weights: np.ndarray | None = None, *, thorough: bool
    ) -> tuple[Sample, Outcomes, np.ndarray | None]:
        outcomes = setting.outcomes(self.rng, sample, log_weights, lenient=True, for_slack=thorough)
        return sample, outcomes, log_weights

    def _is_summable(self, setting: Setting, most: float) -> bool:
        law = setting.law
        return not self.claim.uses_rng and (_is_coin(law) or enumeration.term_count(law, setting.m) <= most)

    def _setting(self, point: Point, *, unmerged: bool | None = None) -> Setting:
        setting = Setting(self.claim, point, unmerged, self.meter)
        guarded(self.claim, refuse_oversized, setting.law, setting.m)
        return setting

    def typical_gap(self, point: Point) -> float:
        setting = self._setting(point)
        table = setting.table(self.rng, setting.draw(self.rng, FEWEST_TRIALS), quick=True)
        return mean_gap(table.lhs, table.rhs)

    def audit(self, point: Point) -> None:
        self._setting(point).audit(self.rng)

    def screen(self, point: Point) -> Reading:
        setting = self._setting(point)
        source, m = setting.law, setting.m
        if not self._is_summable(setting, SCREEN_TERMS):
            return self._screen_draws(setting)._replace(zoom=self.zoom)
        if _is_coin(source) and m > SCREEN_TERMS // 4:
            counts = enumeration.likely_counts(source, m, setting.log_delta - SCREEN_DEPTH)
            sample, log_weights = enumeration.strided_terms(source, m, counts, SCREEN_TERMS)
        else:
            sample, log_weights = enumeration.all_terms(source, m)
        read = partial(summed_reading, setting, log_weights=log_weights)
        return self._reading(read, setting.outcomes(self.rng, sample, log_weights, quick=True))

    def _screen_draws(self, setting: Setting) -> Reading:
        batch = setting.law.batch(setting.m)
        wanted = max(SCREEN_VALUES // setting.values_per_trial, 3 * FEWEST_TRIALS)
        affordable = min(SCREEN_TRIALS, wanted, batch, int(10 * SCREEN_TRIALS / self.claim.cost))
        trials = min(self.zoom * max(FEWEST_TRIALS, affordable), max(FEWEST_TRIALS, 4 * batch))
        # The same draws at every point give an optimiser a steadier surface.
        rng = stream(self.zoom, "screen")
        if setting.delta * trials >= TAIL_TRIALS or not can_tilt(setting):
            outcomes = setting.outcomes(rng, setting.draw(rng, trials), quick=True)
            return self._reading(partial(sampled_reading, setting), outcomes)
        _, outcomes, log_weights = tilted_trials(rng, setting, trials)
        return self._reading(partial(tilted_reading, setting, log_weights=log_weights), outcomes)

    def _reading(self, read: Callable[[Outcomes], Reading], outcomes: Outcomes) -> Reading:
        """Failures no wider than those that were rounding wait their turn, and do not lead the search."""
        reading = read(outcomes)
        if not (reading.suspicious and self._noise):
            return reading
        beyond = read(outcomes._replace(excess=outcomes.excess - self._noise))
        if beyond.suspicious:
            return beyond
        size = float(outcomes.excess.max())
        return beyond._replace(concern=Concern.GAP, scale=size, gap=size, tied=True, slack=None)

    def _confirmed(
        self,
        setting: Setting,
        tally: Tally,
        kept: Kept,
        case_of: Callable[[Tally], BoundCase],
        *,
        thorough: bool,
    ) -> BoundCase:
        case = confirmed(self.arbiter, setting, tally, kept, case_of, thorough=thorough)
        if case.verdict != "refuted" and not case.doubt and case_of(tally).verdict == "refuted":
            widest = NOISE_MARGIN * float(kept.outcomes.excess.max())
            self._noise = max(self._noise, widest if widest < LARGEST_NOISE else 0)
        return case

    def decide(self, point: Point, *, thorough: bool = True) -> BoundCase:
        try:
            return self._decide(self._setting(point), thorough=thorough)
        except ReadsOrder:
            return self._decide(self._setting(point, unmerged=True), thorough=thorough)

    def _decide(self, setting: Setting, *, thorough: bool) -> BoundCase:
        size = setting.values_per_trial
        affordable = min(SMALL_SUM, 2 * self.budget.draws, self.budget.draws * VALUES_PER_DRAW / size)
        if self._is_summable(setting, max(affordable, self.budget.terms, SCREEN_TERMS)):
            return self._sum(setting, thorough=thorough)
        return self._simulate(setting, thorough=thorough)

    def _sum(self, setting: Setting, *, thorough: bool) -> BoundCase:
        source, m = setting.law, setting.m
        ranks, log_omitted = range(int(enumeration.term_count(source, m))), -math.inf
        if _is_coin(source) and len(ranks) > SMALL_SUM / 10 / self.claim.cost:
            # With two atoms, a term's rank is the count of the first.
            ranks = enumeration.likely_counts(source, m, setting.log_delta - DECISION_DEPTH)
            log_omitted = math.log(2) + setting.log_delta - DECISION_DEPTH
        batch = source.batch(m)
        batches = (enumeration.terms(source, m, at, min(at + batch, ranks.stop)) for at in ranks[::batch])
        tally, kept = tally_and_keep(self._batch(setting, *terms, thorough=thorough) for terms in batches)
        case_of = partial(setting.exact_case, log_omitted=log_omitted)
        return self._confirmed(setting, tally, kept, case_of, thorough=thorough)

    def _draw(
        self, setting: Setting, trials: int, so_far: tuple[Tally, Kept] | None = None
    ) -> tuple[Tally, Kept]:
        batch = setting.law.batch(setting.m)
        sizes = np.diff([*range(0, trials, batch), trials]).tolist()
        samples = (setting.draw(self.rng, size) for size in sizes)
        return tally_and_keep((self._batch(setting, sample, thorough=False) for sample in samples), so_far)

    def _simulate(self, setting: Setting, *, thorough: bool) -> BoundCase:
        self.guarantee = "finite-sample"
        alpha = self.next_alpha() / (LOOKS + 1)
        values = self.budget.draws * VALUES_PER_DRAW
        most = int(min(2 * self.budget.draws, 4 * values / setting.values_per_trial))
        most = most if thorough else min(most, PROMISING_TRIALS)
        rare = splitting.is_rare(setting, most)
        most = min(most, 16 * SCREEN_TRIALS) if rare else most
        first = min(int(4 * SCREEN_TRIALS / self.claim.cost), most)
        tally, kept = self._draw(setting, max(FEWEST_TRIALS, first))
        case, end = setting.sampled_case(tally, alpha), self.meter.spent + 2 * values / VALUES_PER_EVALUATION
        for _ in range(LOOKS - 1):
            promising = tally.failures > setting.delta * tally.trials
            is_spent = tally.trials >= most or self.meter.spent > end
            if case.verdict != "inconclusive" or is_spent or not (thorough or promising):
                break
            tally, kept = self._draw(setting, tally.trials, (tally, kept))
            case = setting.sampled_case(tally, alpha)
        case_of, was_open = partial(setting.sampled_case, alpha=alpha), case.verdict == "inconclusive"
        case = self._confirmed(setting, tally, kept, case_of, thorough=thorough)
        if was_open and case.verdict == "inconclusive" and rare and not case.doubt:
            return splitting.split(
                self.rng, self.arbiter, setting, case, alpha=alpha, values=values, estimate=False
            )
        return case
