import numpy as np
import pytest
from scipy import stats

import pbverify as pv

COIN, UNIFORM = pv.named_source("bernoulli:p=0.3"), pv.named_source("uniform")


def mean_below(limit, source, m, **options):
    return pv.bound(source=source, m=m, **options)(lambda sample: (sample.centre[:, 0], limit))


@pytest.mark.parametrize(("factor", "verdict"), [(1.0001, "holds"), (1, "holds"), (0.9999, "refuted")])
def test_an_exact_sum_decides_on_the_very_edge(factor, verdict, judged):
    failure = stats.binom.sf(12, 20, 0.3)
    result = judged(mean_below(0.6, COIN, 20, delta=factor * failure))
    assert (result.verdict, result.guarantee) == (verdict, "deterministic")
    assert result.cases[0].log_failure == pytest.approx(np.log(failure), rel=1e-12)


def test_slack_is_the_bound_over_the_lower_quantile(judged):
    result = judged(mean_below(0.9, COIN, 50, delta=0.05))
    assert result.slack == pytest.approx(0.9 / (stats.binom.ppf(0.95, 50, 0.3) / 50))


def test_slack_needs_positive_sides(judged):
    claim = pv.bound(source=COIN, m=5, delta=0.1)(lambda sample: (sample.centre[:, 0] - 3, -1))
    assert (judged(claim).verdict, judged(claim).slack) == ("holds", None)


def test_a_level_too_small_for_a_double_is_summed_in_log_space(judged):
    result = judged(mean_below(0.9999, COIN, 1000, log_delta=-1300.0))
    assert result.verdict == "refuted"
    assert result.witness.case.log_failure == pytest.approx(1000 * np.log(0.3))


def test_a_billion_rows_are_summed_over_the_likely_counts(judged):
    limit = 0.3 + 2 * np.sqrt(0.21 / 10**9)
    (case,) = judged(mean_below(limit, COIN, 10**9, delta=0.05)).cases
    assert case.failure_interval == pytest.approx((stats.norm.sf(2),) * 2, rel=1e-3)


@pytest.mark.parametrize(("delta", "verdict"), [(0.08, "refuted"), (0.1, "inconclusive"), (0.125, "holds")])
def test_sampling_decides_only_what_its_interval_does(delta, verdict, judged):
    result = judged(mean_below(0.9, UNIFORM, 1, delta=delta))
    low, high = result.cases[0].failure_interval
    assert (result.verdict, result.guarantee) == (verdict, "finite-sample")
    assert low < 0.1 < high


def test_an_interval_is_at_the_false_alarm_level():
    (case,) = pv.coverage(mean_below(2, UNIFORM, 1, delta=0.1), source="uniform", m=1, trials=1000)[0].cases
    assert case.failure_interval == pytest.approx((0, 1 - (0.5e-6) ** (1 / 1000)))


@pytest.mark.parametrize(("m", "limit"), [(400, 0.465), (60, 0.6)])
def test_splitting_agrees_with_the_exact_sum(m, limit):
    claim = pv.bound(source=COIN, m=m, delta=1e-13)(lambda sample, rng: (sample.centre[:, 0], limit))
    exact = stats.binom.sf(round(limit * m), m, 0.3)
    (case,) = pv.coverage(claim, source=COIN, m=m, delta=1e-13, trials=1000, effort="quick")[0].cases
    assert (case.method, case.verdict) == ("splitting", "refuted")
    assert case.failure_interval[0] < exact < case.failure_interval[1] < 4 * case.failure_interval[0]
    assert case.log_failure == pytest.approx(np.log(exact), abs=0.3)


@pytest.mark.parametrize(("factor", "verdict"), [(0.1, "refuted"), (10, "holds")])
def test_splitting_decides_a_rare_failure_on_a_continuous_source(factor, verdict, judged):
    exact = stats.irwinhall(20).sf(17)
    result = judged(mean_below(17 / 20, UNIFORM, 20, delta=factor * exact), cost=1)
    assert (result.verdict, result.cases[0].method) == (verdict, "splitting")


def test_a_failure_on_a_rare_atom_at_a_tiny_level_is_found(judged):
    @pv.bound(source=pv.loss_sources(1), m=pv.integers(1, 500), delta=pv.reals(1e-11, 1e-9, log=True))
    def no_range_term(sample, source, m, delta):
        return (sample.centre - source.centre)[:, 0], np.sqrt(source.covariance[0, 0] / (m * delta)) / 1.1

    witness = judged(no_range_term, cost=2).witness
    assert (witness.case.method, len(witness.point["source"]["atoms"])) == ("exact", 2)
    assert min(witness.point["source"]["weights"]) < 1e-8


def test_a_point_mass_is_not_refuted_by_rounding(judged):
    claim = pv.bound(source=pv.finite_source([0.1]), m=3, delta=0.1)(
        lambda sample: (sample.centre[:, 0] * 3 - 0.3, 0)
    )
    assert judged(claim).verdict == "holds"


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda sample: (np.linalg.norm(sample.centre), 1), "axis=-1"),
        (lambda sample: (np.ones((3, len(sample))), np.ones(5)), "shapes"),
        (lambda sample: (np.sqrt(sample.centre[:, 0] - 0.5), 1), "NaN"),
    ],
)
def test_a_fault_is_an_error(function, cause, judged):
    result = judged(pv.bound(source=pv.loss_sources(2), m=pv.integers(1, 20), delta=0.1)(function))
    assert (result.verdict, cause in result.reason) == ("error", True)


def test_claims_and_levels_share_their_draws_and_are_unaffected_by_company():
    def claim(name, limit):
        def sides(sample):
            return sample.centre[:, 0], limit

        sides.__name__ = name
        return pv.bound(source=pv.loss_sources(1), m=5, delta=0.1)(sides)

    grid = {"source": "uniform", "m": 5, "delta": [0.3, 0.2], "trials": 70_000}
    together, alone = (
        pv.coverage(claim("a", 0.6), claim("b", 0.6), **grid),
        pv.coverage(claim("c", 0.6), **grid),
    )
    (failures,) = {case.failures for result in (*together, *alone) for case in result.cases}
    assert failures / 70_000 == pytest.approx(stats.irwinhall(5).sf(3), abs=0.006)


def test_the_standing_grid_stays_inside_the_claims_spaces():
    @pv.bound(
        n=pv.integers(2, 4), source=pv.loss_sources("n"), m=pv.integers(20, 50), delta=pv.reals(0.02, 0.1)
    )
    def loose(sample):
        return sample.centre.max(axis=1), 2

    grid = [case for case in pv.check(loose, effort="quick")[0].cases if case.origin == "grid"]
    assert {case.n for case in grid} == {2, 3, 4}
    assert {case.m for case in grid} == {20, 50}
    assert {case.delta for case in grid} == {0.1, 0.05, 0.02}


@pytest.mark.parametrize(("claim", "slack"), [("lemma_3", 2.224), ("lemma_7", 4.47), ("lemma_8", 4.56)])
def test_search_finds_the_worst_known_sources_unaided(claim, slack):
    (result,) = pv.search(claim, m=100, delta=0.05, effort="quick")
    assert result.verdict == "holds"
    assert 0.9 * slack < result.slack <= slack * 1.001


def test_a_failure_on_a_thousand_atoms_is_not_too_costly_for_the_balls(judged):
    @pv.bound(source=pv.named_source("bernoulli:n=10"), m=600, delta=0.05)
    def no_union_bound(sample, source, m, delta):
        return (source.centre - sample.centre).max(axis=1), np.sqrt(np.log(1 / delta) / (4 * m))

    assert judged(no_union_bound).verdict == "refuted"


@pytest.mark.parametrize(("limit", "has_grid"), [(2, True), (0.4, False)])
def test_a_costly_claim_has_its_grid_unless_the_search_refutes_it(limit, has_grid, judged):
    claim = mean_below(limit, pv.loss_sources(1), pv.integers(10, 100), delta=pv.reals(0.05, 0.2))
    assert any(case.origin == "grid" for case in judged(claim).cases) == has_grid


def test_a_sampled_witness_is_shrunk_to_a_fair_walk(judged):
    @pv.bound(source=pv.martingales(), m=pv.integers(20, 200), delta=pv.reals(0.01, 0.2))
    def at_all_times(sample, m, delta):
        return sample.rows[..., 0].cumsum(axis=1), np.sqrt(np.arange(1, m + 1) * np.log(1 / delta))

    point = judged(at_all_times, cost=1).witness.point
    assert point["source"]["first"] == point["source"]["then"] == [-1, 1]
    assert point["delta"] == round(point["delta"], 2)


def crossing_probability(boundary):
    """That a fair walk ever passes it, by carrying the law of the walks that have not."""
    law, crossed = np.ones(1), 0.0
    for t, limit in enumerate(boundary, 1):
        law = np.convolve(law, [0.5, 0.5])
        beyond = 2 * np.arange(t + 1) - t > limit
        crossed, law = crossed + law[beyond].sum(), np.where(beyond, 0, law)
    return crossed


@pytest.mark.parametrize(("share", "is_refuted"), [(0.4, True), (1, False)])
def test_tilting_finds_the_late_crossing_of_a_boundary_that_is_nearest_early_on(share, is_refuted):
    t = np.arange(1, 301)
    boundary = np.sqrt((t + 10) * (np.log1p(t / 10) + 33))
    exact = crossing_probability(boundary)

    @pv.bound(source=pv.named_source("gambler"), m=300, delta=pv.reals(1e-12, 1))
    def mixture(sample):
        return sample.rows[..., 0].cumsum(axis=1), boundary

    result = pv.coverage(mixture, source="gambler", m=300, delta=share * exact, trials=100, workers=1)[0]
    assert (result.verdict == "refuted") == is_refuted
    if is_refuted:
        assert result.witness.case.method == "tilting"
        assert result.witness.case.failure_interval[0] < exact < result.witness.case.failure_interval[1]
