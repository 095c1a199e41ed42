"""The chance of a false accusation: what each interval spends, and what they spend together."""

import math

import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.engine.budget import OWN
from pbverify.engine.judges.bounds import trials
from pbverify.engine.judges.points import InequalityJudge
from pbverify.engine.statistics import means
from pbverify.engine.statistics.intervals import unit_mean_interval
from pbverify.engine.statistics.means import UNSEEN, RunningMean

FALSE_ALARM = 1e-6
#: Half of the level goes to the search, and half of that to its first test.
FIRST_TEST = FALSE_ALARM / 4


@pytest.fixture
def levels_of(monkeypatch):
    """The levels at which a module calls an interval function, whose last argument is the level."""

    def watch(module, name):
        levels, interval = [], getattr(module, name)

        def recording(*arguments):
            levels.append(arguments[-1])
            return interval(*arguments)

        monkeypatch.setattr(module, name, recording)
        return levels

    return watch


@pytest.fixture
def never_failing():
    spaces = {"source": pv.loss_sources(1), "m": pv.integers(1, 100), "delta": pv.reals(0.05, 0.2)}
    return pv.bound(**spaces)(lambda sample: (sample.centre[:, 0], 2))


def level_spent(case):
    """Twice the chance of no failure at all, were the interval's upper end the truth."""
    return 2 * stats.binom.pmf(0, case.trials, case.failure_interval[1])


def test_any_number_of_tests_stay_within_a_judges_level(never_failing):
    judge = InequalityJudge(never_failing, OWN["quick"], np.random.default_rng(0), 0.01)
    assert 0.0099 < math.fsum(judge.next_alpha() for _ in range(10_000)) < 0.01


def test_the_cases_of_a_named_grid_share_the_level_equally(never_failing):
    (result,) = pv.coverage(never_failing, source="uniform", m=[1, 2, 3], delta=[0.1, 0.2], trials=1000)
    assert [level_spent(case) for case in result.cases] == pytest.approx([FALSE_ALARM / 6] * 6)


def test_the_standing_grid_spends_at_most_half_of_the_level(never_failing, judged):
    cases = judged(never_failing, cost=1).cases
    sampled = [case for case in cases if (case.origin, case.method) == ("grid", "sampled")]
    assert len(sampled) > 1
    assert sum(map(level_spent, sampled)) <= FALSE_ALARM / 2


def test_the_looks_at_a_bound_share_one_tests_level(levels_of, judged):
    levels = levels_of(trials, "clopper_pearson")
    on_the_edge = pv.bound(source=pv.named_source("uniform"), m=1, delta=0.1)
    judged(on_the_edge(lambda sample: (sample.centre[:, 0], 0.9)))
    assert len(levels) > 1
    assert sum(levels) <= FIRST_TEST


@pytest.mark.parametrize("entries", [1, 20])
def test_the_looks_at_an_expectation_and_its_entries_share_one_tests_level(entries, levels_of, judged):
    levels = levels_of(means, "unit_mean_interval")
    uniform = pv.expectation(sampler=lambda rng, draws: rng.random((draws, entries)), range=(0, 1))
    judged(uniform(lambda w: (w, 0.5)), cost=1)
    assert len(levels) > entries
    assert sum(levels) <= FIRST_TEST


def test_the_binomial_limits_of_a_bounded_mean_pay_bentkuss_factor():
    low, high = unit_mean_interval(0.3, 0.21, 1000, 0.01)
    tails = np.array([stats.binom.sf(299, 1000, low), stats.binom.cdf(300, 1000, high)])
    assert math.e * tails == pytest.approx([0.01 / 4] * 2)


def test_a_bounded_interval_is_maurer_and_pontils_in_the_units_of_its_range():
    values = np.random.default_rng(0).uniform(4, 6, 10_000)
    logarithm = math.log(8 / 0.01)
    reach = math.sqrt(2 * values.var(ddof=1) * logarithm / 10_000) + 7 * 40 * logarithm / (3 * 9999)
    interval = RunningMean(values[:, None], (-10, 30)).interval(0.01)
    assert interval.ravel() == pytest.approx(values.mean() + np.array([-reach, reach]))


def test_an_unbounded_interval_spends_half_of_its_level_on_each_side():
    values = np.random.default_rng(0).random(500_000)
    normal = np.ptp(stats.norm.interval(0.95, scale=stats.sem(values)))
    assert 1 < np.ptp(RunningMean(values[:, None], None).interval(0.05)) / normal < 1.1


def test_an_unbounded_interval_allows_for_the_part_of_a_pareto_mean_beyond_the_largest_draw():
    index, count = 2.5, 100_000
    values = np.random.default_rng(0).permutation(stats.pareto(index).ppf((np.arange(count) + 0.5) / count))
    beyond = UNSEEN / count * stats.pareto(index, scale=values.max()).mean()
    normal = stats.norm.isf(0.025) * stats.sem(values)
    assert RunningMean(values[:, None], None).interval(0.05)[1, 0] >= values.mean() + normal + beyond
