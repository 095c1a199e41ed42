"""The judge of bounds: an exact sum where it can, fresh samples where it cannot, splitting for rare failures."""

import math
from functools import reduce
from operator import add

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.engine.evaluation import admits, guarded
from pbverify.engine.judges.bounds import splitting
from pbverify.engine.judges.bounds.scores import sampled_reading, summed_reading
from pbverify.engine.judges.bounds.trials import SMALL_SUM, Setting, refuse_oversized
from pbverify.engine.judges.judge import Judge, Reading
from pbverify.engine.judges.probe import Probe
from pbverify.engine.statistics.tally import Tally
from pbverify.engine.streams import stream
from pbverify.results.cases import BoundCase
from pbverify.sampling import enumeration
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.samples import Sample
from pbverify.spaces.source_space import SourceSpace
from pbverify.spaces.space import Point

#: A quick look sums up to this many terms, or else draws this many samples.
SCREEN_TERMS, SCREEN_TRIALS = 500, 256
#: The trials of a decision double from look to look.
FEWEST_TRIALS, LOOKS = 32, 16
#: Sums over two atoms skip counts whose total probability is this many nats below δ.
SCREEN_DEPTH, DECISION_DEPTH = 5, 40
#: Handling this many numbers costs as much as one plain evaluation.
VALUES_PER_EVALUATION = 2_500
#: A call costs this many evaluations before any numbers.
CALL_COST = 3
#: The budget's `draws` are trials of this many numbers each.
VALUES_PER_DRAW = 200


class BoundJudge(Judge):
    ordinary_points = 32
    claim: Bound

    @property
    def needs_draws(self) -> bool:
        return self.claim.uses_rng or not isinstance(
            self.claim.domain.spaces[self.claim.source_argument], SourceSpace
        )

    def _charge(self, sample: Sample, *, drawn: bool) -> None:
        """Count the numbers that were drawn, and those that the claim had computed."""
        self.spent += CALL_COST + (sample.values_held + drawn * sample.data.size) / VALUES_PER_EVALUATION

    def _tally(self, setting: Setting, sample: Sample, log_weights: np.ndarray | None = None) -> Tally:
        tally = setting.evidence(self.rng, sample, log_weights).tally(log_weights)
        self._charge(sample, drawn=log_weights is None)
        return tally

    def _is_summable(self, setting: Setting, most: float) -> bool:
        source = setting.source
        if self.claim.uses_rng or not isinstance(source, FiniteSource):
            return False
        return len(source.atoms) == 2 or enumeration.term_count(source, setting.m) <= most

    def _setting(self, point: Point) -> Setting:
        setting = Setting(self.claim, point)
        guarded(self.claim, refuse_oversized, setting.source, setting.m)
        return setting

    def audit(self, point: Point) -> None:
        self._setting(point).audit(self.rng)

    def screen(self, point: Point) -> Reading:
        setting = self._setting(point)
        source, m = setting.source, setting.m
        if not self._is_summable(setting, SCREEN_TERMS):
            affordable = min(SCREEN_TRIALS, source.batch(m), int(10 * SCREEN_TRIALS / self.claim.cost))
            trials = min(self.zoom * max(FEWEST_TRIALS, affordable), max(FEWEST_TRIALS, 4 * source.batch(m)))
            rng = stream(0, "screen")  # The same draws at every point give an optimiser a steadier surface.
            sample = guarded(self.claim, source.draw, rng, trials, m)
            reading = sampled_reading(setting, setting.outcomes(rng, sample))
            self._charge(sample, drawn=True)
            return reading
        if len(source.atoms) == 2 and m > SCREEN_TERMS // 4:
            counts = enumeration.likely_counts(source, m, setting.log_delta - SCREEN_DEPTH)
            sample, log_weights = enumeration.strided_terms(source, m, counts, SCREEN_TERMS)
        else:
            sample, log_weights = enumeration.all_terms(source, m)
        reading = summed_reading(setting, setting.outcomes(self.rng, sample, log_weights), log_weights)
        self._charge(sample, drawn=False)
        return reading

    def decide(self, point: Point, *, thorough: bool = True) -> BoundCase:
        setting = self._setting(point)
        size = setting.source.values_per_sample(setting.m)
        affordable = min(SMALL_SUM, 2 * self.budget.draws, self.budget.draws * VALUES_PER_DRAW / size)
        if not self._is_summable(setting, max(affordable, self.budget.terms, SCREEN_TERMS)):
            return self._simulate(setting, thorough=thorough)
        case = self._sum(setting)
        if case.verdict == "refuted" and Probe(self.rng, self.claim.domain, point, self._excess).flickers():
            return case.model_copy(update={"verdict": "inconclusive"})
        return case

    def _excess(self, point: Point) -> float:
        reading = self.screen(point) if admits(self.claim, point) else None
        return reading.scores[0] if reading and reading.exact else math.nan

    def _sum(self, setting: Setting) -> BoundCase:
        source, m = setting.source, setting.m
        ranks, log_omitted = range(int(enumeration.term_count(source, m))), -math.inf
        if len(source.atoms) == 2 and len(ranks) > SMALL_SUM / 10 / self.claim.cost:
            # With two atoms, a term's rank is the count of the first.
            ranks = enumeration.likely_counts(source, m, setting.log_delta - DECISION_DEPTH)
            log_omitted = math.log(2) + setting.log_delta - DECISION_DEPTH
        batch = source.batch(m)
        batches = (
            enumeration.terms(source, m, start, min(start + batch, ranks.stop)) for start in ranks[::batch]
        )
        return setting.exact_case(
            reduce(add, (self._tally(setting, *terms) for terms in batches)), log_omitted
        )

    def _draw(self, setting: Setting, trials: int) -> Tally:
        batch = setting.source.batch(setting.m)
        sizes = np.diff([*range(0, trials, batch), trials]).tolist()
        samples = (guarded(self.claim, setting.source.draw, self.rng, size, setting.m) for size in sizes)
        return reduce(add, (self._tally(setting, sample) for sample in samples))

    def _simulate(self, setting: Setting, *, thorough: bool) -> BoundCase:
        self.guarantee = "finite-sample"
        alpha = self.next_alpha() / (LOOKS + 1)
        values = self.budget.draws * VALUES_PER_DRAW
        most = int(min(2 * self.budget.draws, 4 * values / setting.source.values_per_sample(setting.m)))
        rare = splitting.is_rare(setting, most)
        most = min(most, 16 * SCREEN_TRIALS) if rare or not thorough else most
        tally = self._draw(setting, max(FEWEST_TRIALS, min(int(4 * SCREEN_TRIALS / self.claim.cost), most)))
        case = setting.sampled_case(tally, alpha)
        for _ in range(LOOKS - 1):
            promising = tally.failures > setting.delta * tally.trials
            if case.verdict != "inconclusive" or tally.trials >= most or not (thorough or promising):
                break
            tally += self._draw(setting, tally.trials)
            case = setting.sampled_case(tally, alpha)
        if case.verdict == "inconclusive" and rare and thorough:
            return splitting.split(self.rng, setting, case, alpha=alpha, values=values, estimate=False)
        return case
