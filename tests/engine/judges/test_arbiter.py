"""What is done with the balls' answer, in each kind of claim."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import pbverify as pv

UNIT, COIN = pv.reals(0, 1), pv.finite_source([1.0, 0.0])
LEVELS = {"m": pv.integers(1, 200), "delta": pv.reals(1e-6, 0.5, log=True)}


def root(x):
    return optimize.brentq(lambda t: t * t - x, 0, 3, xtol=1e-10)


@pytest.mark.parametrize(
    ("factor", "options", "verdict"),
    [
        (1, {}, "inconclusive"),
        (1.001, {}, "inconclusive"),
        (1, {"tolerance": 1e-8}, "holds"),
        (1.001, {"tolerance": 1e-8}, "refuted"),
    ],
)
def test_a_solver_needs_a_tolerance(factor, options, verdict, judged):
    result = judged(
        pv.identity(x=pv.reals(1, 4), **options)(lambda x: (root(x), factor * np.sqrt(x))), cost=20
    )
    assert result.verdict == verdict
    assert verdict != "inconclusive" or all(
        word in result.reason for word in ("brentq", "tolerance=", "x from")
    )
    assert not (result.witness and result.witness.case.confirmed)


def test_a_solver_with_room_to_spare_needs_none(judged):
    assert judged(pv.inequality(x=pv.reals(1, 4))(lambda x: (root(x), 3)), cost=20).verdict == "holds"


def test_a_tolerance_vouches_for_the_solver_and_not_for_cancellation(judged):
    claim = pv.identity(x=pv.reals(1e-14, 1, log=True), tolerance=1e-6)
    assert (
        judged(claim(lambda x: (root(2) * (np.exp(x) - 1) / x, 2**0.5 * special.exprel(x))), cost=20).verdict
        == "holds"
    )


def test_tolerance_may_still_be_an_argument(judged):
    assert judged(pv.inequality(tolerance=UNIT)(lambda tolerance: (tolerance, 0.5))).witness.point == {
        "tolerance": 1
    }


@pytest.mark.parametrize("tolerance", [0, -1e-9, 2, "1e-9", UNIT])
def test_a_bad_tolerance_is_refused(tolerance):
    with pytest.raises(pv.InputError, match="`tolerance` must be"):
        pv.inequality(x=UNIT, tolerance=tolerance)(lambda x: (x, 1))


def test_a_function_that_means_something_else_in_balls_decides_nothing(judged):
    integers = pv.inequality(n=pv.integers(1, 9))
    assert judged(integers(lambda n: (len(type(n).__name__), 4))).verdict == "holds"
    result = judged(integers(lambda n: (4, len(type(n).__name__))))
    assert (result.verdict, "something else" in result.reason) == ("inconclusive", True)


def test_sides_beyond_doubles_are_written_in_full(judged):
    assert "1.97007e434" in judged(pv.inequality(x=1000)(lambda x: (np.exp(x), np.exp(x - 1)))).reason
    assert "differ by 1.00000e-30" in judged(pv.identity(x=1.0)(lambda x: (x + 1e-30, x))).reason


def test_slack_never_comes_from_noise(judged):
    claim = pv.inequality(x=pv.reals(1e-12, 1, log=True))(lambda x: (1 - np.cos(x), x**2 / np.sqrt(2)))
    assert judged(claim, cost=1).slack == pytest.approx(math.sqrt(2), rel=1e-3)


def test_a_bound_s_slack_never_comes_from_noise(judged):
    @pv.bound(source=COIN, m=1, delta=0.1, x=pv.reals(1e-12, 1, log=True))
    def noisy(sample, x):
        return sample.centre[:, 0] * (1 - np.cos(x)), x**2 / np.sqrt(2)

    assert judged(noisy, cost=1).slack == pytest.approx(math.sqrt(2), rel=1e-3)


@pytest.mark.parametrize(
    ("space", "function", "verdict"),
    [
        (pv.reals(-1, 0), lambda x: (np.float64(1) / x, -1), "holds"),
        (UNIT, lambda x: (np.log(1 / np.float64(x)), 5000), "refuted"),
        (pv.integers(1, 9), lambda x: (np.float64(1) / (x - 1), 1), "holds"),
        (pv.integers(0, 9), lambda x: (np.where(x > 0, np.float64(1) / x, 2), 1), "refuted"),
    ],
)
def test_division_by_zero_counts_only_as_a_limit(space, function, verdict, judged):
    assert judged(pv.inequality(x=space)(function)).verdict == verdict


def test_a_side_that_is_always_infinite_does_not_hold(judged):
    result = judged(pv.inequality(x=UNIT)(lambda x: (x, np.inf)))
    assert (result.verdict, "infinite" in result.reason) == ("inconclusive", True)


def test_an_overflow_behind_a_solver_does_not_hold(judged):
    result = judged(pv.inequality(x=pv.reals(0, 2000))(lambda x: (x, special.boxcox(np.exp(x), 1))))
    assert (result.verdict, "x from" in result.reason) == ("inconclusive", True)


def test_a_point_lies_in_its_own_space_exactly(judged):
    class Simplex(pv.Space):
        def draw(self, rng, point):
            return rng.dirichlet(np.ones(3))

        def nearest(self, value):
            return (np.abs(value) + 1e-300) / (np.abs(value) + 1e-300).sum()

    assert judged(pv.identity(p=Simplex())(lambda p: (p.sum(), 1))).verdict == "holds"
    on_the_ball = pv.inequality(source=pv.sources(3))(lambda source: ((source.atoms**2).sum(axis=1), 1))
    assert judged(on_the_ball).verdict == "holds"


def test_the_share_that_given_admits_is_reported(judged):
    assert judged(
        pv.inequality(x=UNIT, given=lambda x: x < 0.25)(lambda x: (x, 1)), cost=1
    ).admitted == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize(("options", "verdict"), [({}, "inconclusive"), ({"tolerance": 1e-8}, "refuted")])
def test_a_bound_that_calls_a_solver_needs_a_tolerance(options, verdict, judged):
    @pv.bound(source=COIN, **LEVELS, **options)
    def too_tight(sample, m, delta):
        return sample.centre[:, 0] - 0.5, root(np.log(1 / delta) / (40 * m) % 9)

    assert judged(too_tight, cost=20).verdict == verdict


def test_coverage_is_confirmed_too():
    @pv.bound(source=pv.loss_sources(1), **LEVELS)
    def count_rounds_down(sample, source, m, delta):
        return stats.binom.ppf(delta, m, source.centre[0]), np.floor(m * sample.centre[:, 0])

    for exact in (True, False):
        run = pv.coverage(
            count_rounds_down, source=pv.finite_source([1, 0], [0.15, 0.85]), m=49, delta=0.55, exact=exact
        )
        assert run[0].verdict != "refuted"


def test_a_time_uniform_bound_is_judged_on_rows_in_order(judged):
    def running_mean_bound(rows_of):
        @pv.bound(source=COIN, m=pv.integers(100, 200), delta=0.3)
        def hoeffding_at_all_times(sample, m, delta):
            rows = rows_of(sample)[..., 0]
            times = np.arange(1, rows.shape[1] + 1)
            return ((rows.cumsum(axis=1) - times / 2) / np.sqrt(times)).max(axis=1), np.sqrt(
                np.log(1 / delta) / 2
            )

        return hoeffding_at_all_times

    for rows_of in (lambda sample: sample.rows, lambda sample: sample.atoms):
        assert judged(running_mean_bound(rows_of)).verdict == "refuted"


def test_few_paths_are_summed_exactly(judged):
    claim = pv.bound(source=COIN, m=6, delta=0.1)(lambda sample: (sample.rows[:, :3, 0].sum(axis=1), 2))
    case = judged(claim).witness.case
    assert (case.method, case.terms, case.log_failure) == ("exact", 64, pytest.approx(math.log(1 / 8)))


def test_a_long_exact_sum_is_accurate_and_says_how_far():
    claim = pv.bound(source=COIN, m=20_000_001, delta=0.4)(lambda sample: (sample.centre[:, 0], 0.5))
    low, high = pv.check(claim, effort="quick")[0].witness.case.failure_interval
    assert 0.5 - 1e-9 < low < 0.5 < high < 0.5 + 1e-9


def test_weights_are_normalised():
    assert pv.finite_source([1, 0], [0.5000000004] * 2).weights.tolist() == [0.5, 0.5]


def normal(rng, draws, s):
    return rng.normal(0, s, draws)


@pytest.mark.parametrize(("error", "verdict"), [(0, "holds"), (0.05, "refuted")])
def test_an_entropy_is_checked_through_a_sampler(error, verdict, judged):
    @pv.expectation(s=pv.reals(0.1, 10), sampler=normal)
    def entropy(w, s):
        return -stats.norm.logpdf(w, scale=s), np.log(2 * np.pi * np.e * s**2) / 2 + error

    result = judged(entropy, cost=1)
    assert result.verdict == verdict
    assert verdict == "holds" or "assumes" in result.reason


def test_only_the_closed_form_needs_a_ball_form(judged):
    drawn = pv.expectation(s=pv.reals(1, 2), sampler=normal, range=(0, 1))
    assert judged(drawn(lambda w: (stats.skewnorm.cdf(w, 0), 0.6))).witness.case.confirmed
    assert judged(drawn(lambda w: (w > 0, integrate.quad(np.exp, -np.inf, -1)[0]))).verdict == "inconclusive"


def test_a_wrong_lottery_is_refuted_where_its_jackpots_show(judged):
    @pv.expectation(p=pv.reals(1e-9, 1e-2, log=True), sampler=lambda rng, draws: rng.random(draws))
    def lottery(w, p):
        return w + (w < p) / p, 2.5

    assert judged(lottery, cost=1).witness.point["p"] > 1e-4
