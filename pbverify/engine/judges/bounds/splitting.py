"""Rare failures, by multilevel splitting (Kahn and Harris, 1951; Au and Beck, 2001).

A small probability is a product of moderate ones: of passing each level of lhs − rhs, given the level before.
The samples that pass are copied, then moved by redrawing some of their rows. A pilot run chooses the
levels. Runs on those fixed levels are independent and unbiased, which is what a refutation rests on.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from pbverify.engine.judges.arbiter import Arbiter
from pbverify.engine.judges.bounds.innovations import Innovations
from pbverify.engine.judges.bounds.replicates import REPLICATES, Replicate, from_replicates, with_interval
from pbverify.engine.judges.bounds.tilting import can_tilt, tilt
from pbverify.engine.judges.bounds.trials import Outcomes, Setting
from pbverify.engine.judges.experiment import VALUES_PER_EVALUATION
from pbverify.engine.statistics.intervals import clopper_pearson
from pbverify.engine.statistics.tally import slack_of
from pbverify.results.cases import BoundCase
from pbverify.sampling.samples import Sample

#: Plain sampling gives way to splitting below this δ, if it would see fewer failures than the second figure
#: or if the rows can be tilted.
RARE, ENOUGH_FAILURES = 1e-3, 40
#: Failure probabilities are estimated down to here.
LOG_FLOOR = math.log(1e-13)
SURVIVING = 0.25
MAX_LEVELS = 60
FEWEST_PARTICLES, MOST_PARTICLES = 64, 1024
#: All the particles of one run together hold at most this many numbers (160 MB).
MAX_VALUES = 20_000_000
#: Even the smallest pilot run draws about this many samples.
PILOT_SAMPLES = 5_000
#: A pilot run stops where it is, once it has handled this many times the numbers that a case may draw.
PILOT_SHARE = 3
#: The share of rows redrawn in a move is tuned towards this acceptance rate.
ACCEPTANCE = 0.35
#: Copies make particles dependent. They count as this many times fewer independent draws.
DEPENDENCE = 3


class Level(NamedTuple):
    threshold: float
    share: float
    moves: int


class Particles:
    """Samples, all of which have passed the levels so far."""

    def __init__(self, rng: np.random.Generator, setting: Setting, count: int) -> None:
        self.rng, self.setting = rng, setting
        self.sample = setting.draw(rng, count)
        #: The numbers behind the claim's own draws, (particles, as many as it has used).
        self.uniforms = np.empty((count, 0))
        outcomes, self.uniforms = self._outcomes(self.sample, self.uniforms)
        self.excess, self.ratio = outcomes.excess, outcomes.ratio

    def _outcomes(self, sample: Sample, uniforms: np.ndarray) -> tuple[Outcomes, np.ndarray]:
        if not self.setting.claim.uses_rng:
            return self.setting.outcomes(self.rng, sample, quick=True), uniforms
        own: Any = Innovations(self.rng, uniforms)
        return self.setting.outcomes(own, sample, quick=True), own.uniforms

    def passing(self, threshold: float) -> float:
        return np.count_nonzero(self.excess > threshold) / len(self.excess)

    def climb(self, level: Level) -> float:
        """Keep those past the level, copy them and move the copies. Returns the share of moves accepted."""
        count = len(self.excess)
        # A random order makes each survivor's expected number of copies the same.
        parents = np.resize(self.rng.permutation(np.flatnonzero(self.excess > level.threshold)), count)
        data, accepted = self.sample.data[parents], 0
        self.excess, self.ratio = self.excess[parents], self.ratio[parents]
        self.uniforms = self.uniforms[parents]
        for _ in range(level.moves):
            refreshed = replace(self.sample, data=data).refreshed(self.rng, level.share)
            proposal, used = replace(self.sample, data=refreshed), self.uniforms.shape[1]
            redrawn = self.rng.random(used) < max(level.share, 1 / (used + 1))
            moved = self.uniforms.copy()
            moved[:, redrawn] = self.rng.random((count, np.count_nonzero(redrawn)))
            outcomes, moved = self._outcomes(proposal, moved)
            # Numbers that no particle had used are as good as fresh for all of them.
            self.uniforms = np.hstack([self.uniforms, self.rng.random((count, moved.shape[1] - used))])
            passed = outcomes.excess > level.threshold
            data[passed], self.uniforms[passed] = proposal.data[passed], moved[passed]
            self.excess[passed], self.ratio[passed] = outcomes.excess[passed], outcomes.ratio[passed]
            accepted += int(passed.sum())
        self.sample = replace(self.sample, data=data)
        return accepted / (count * level.moves)

    def next_threshold(self) -> float:
        """A level that some particles pass, even among ties; ∞ if all are tied."""
        below_top = self.excess[self.excess < self.excess.max()]
        wanted = np.quantile(self.excess, 1 - SURVIVING, method="lower")
        return float(min(wanted, below_top.max())) if len(below_top) else math.inf

    def ratio_exceeded_by(self, share: float) -> float:
        return float(np.quantile(self.ratio, 1 - share, method="lower"))


class Pilot(NamedTuple):
    levels: list[Level]
    #: The estimated probability of the last level, and the variance of its logarithm.
    log_reached: float
    log_variance: float
    #: The share of the last particles that fail.
    failing: float
    slack: float | None


def _pilot(rng: np.random.Generator, setting: Setting, count: int, log_floor: float, values: float) -> Pilot:
    end = setting.meter.spent + PILOT_SHARE * values / VALUES_PER_EVALUATION
    particles, levels = Particles(rng, setting, count), list[Level]()
    log_reached, log_variance, share, moves, slack = 0.0, 0.0, 0.5, 3, None
    while log_reached > log_floor and len(levels) < MAX_LEVELS and setting.meter.spent < end:
        if log_reached >= setting.log_delta > log_reached + math.log(8 / count):
            slack = slack_of(particles.ratio_exceeded_by(math.exp(setting.log_delta - log_reached)))
        threshold = particles.next_threshold()
        if threshold >= 0:
            break
        passing = particles.passing(threshold)
        log_reached += math.log(passing)
        log_variance += DEPENDENCE * (1 - passing) / (passing * count)
        levels.append(Level(threshold, share, moves))
        accepted = particles.climb(levels[-1])
        least = 1 / max(setting.m, particles.uniforms.shape[1])
        share = min(max(share * math.exp(2 * (accepted - ACCEPTANCE)), least), 1.0)
        moves = min(max(math.ceil(1.2 / (accepted + 1e-9)), 4), 24)
    return Pilot(levels, log_reached, log_variance, particles.passing(0), slack)


def _replicate(rng: np.random.Generator, setting: Setting, count: int, levels: list[Level]) -> Replicate:
    particles, reached = Particles(rng, setting, count), 1.0
    for level in levels:
        reached *= particles.passing(level.threshold)
        if reached == 0:
            return Replicate(0.0)
        particles.climb(level)
    failing = rng.permutation(np.flatnonzero(particles.excess > 0))[:1]
    return Replicate(
        reached * particles.passing(0), particles.sample.selected(failing) if len(failing) else None
    )


def is_rare(setting: Setting, trials: int) -> bool:
    return setting.delta < RARE and (trials * setting.delta < ENOUGH_FAILURES or can_tilt(setting))


def split(
    rng: np.random.Generator,
    arbiter: Arbiter,
    setting: Setting,
    plain: BoundCase,
    *,
    alpha: float,
    values: float,
    estimate: bool,
) -> BoundCase:
    """Improve on a case that plain sampling left open, drawing about `values` numbers.

    With `estimate`, follow the failure probability all the way down; otherwise only until it is plainly below δ.
    """
    if can_tilt(setting):
        alpha /= 2
        if tilted := tilt(rng, arbiter, setting, plain, alpha=alpha, values=values):
            return tilted
    one = Particles(rng, setting, 1)
    calls = setting.values_per_trial // setting.law.values_per_sample(setting.m)
    size = one.uniforms.size + calls * one.sample.values_held
    most = min(MOST_PARTICLES, MAX_VALUES // size)
    if most < FEWEST_PARTICLES or size * PILOT_SAMPLES > values:
        return plain
    count = int(min(max(values / (100 * size), 4 * FEWEST_PARTICLES), most))
    quantile = -special.ndtri(alpha / 2)
    margin = quantile * math.sqrt(-setting.log_delta * 10 / count) + 3
    pilot = _pilot(rng, setting, count, min(setting.log_delta - margin, LOG_FLOOR if estimate else 0), values)

    last = clopper_pearson(pilot.failing * count / DEPENDENCE, count // DEPENDENCE, alpha)[1]
    high = last * math.exp(min(pilot.log_reached + quantile * math.sqrt(pilot.log_variance), 0))
    mean = math.exp(pilot.log_reached) * pilot.failing
    case = with_interval(setting, plain, 0.0, mean, high)
    if mean > 0 and (estimate or high > setting.delta):
        moves = 1 + sum(level.moves for level in pilot.levels)
        count = int(min(max(values / (REPLICATES * moves * size), 2 * FEWEST_PARTICLES), most))
        replicates = [_replicate(rng, setting, count, pilot.levels) for _ in range(REPLICATES)]
        if any(each.estimate for each in replicates):
            case = from_replicates(rng, arbiter, setting, plain, replicates, alpha)
    # The pilot's slack is a rough estimate, which may not contradict the verdict.
    slack = max(pilot.slack, 1) if case.verdict == "holds" and pilot.slack else pilot.slack
    return case.model_copy(update={"method": "splitting", "slack": None if case.doubt else slack})
