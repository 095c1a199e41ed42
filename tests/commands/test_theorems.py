"""Statements for every posterior, on average and on dependent rows, from the decorator to the replay."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

import pbverify as pv

QUICK = {"effort": "quick", "workers": 1}
SAVED = "out/results.json"
#: It holds for each q fixed in advance, and not for all at once.
NO_DIVERGENCE = """
    @pv.costly(10)
    @pv.bound(source=pv.loss_sources(6), q=pv.every(pv.simplex(6)), m=pv.integers(1, 4), delta=pv.reals(0.2, 0.5))
    def hoeffding(sample, source, q, m, delta):
        return np.vecdot(q, source.centre - sample.centre), np.sqrt(np.log(1 / delta) / (2 * m))
"""
CHAIN = """
    @pv.costly(10)
    @pv.bound(source=pv.markov_sources(2), m=pv.integers(1, 8), delta=pv.reals(0.01, 0.2))
    def hoeffding(sample, source, m, delta):
        return sample.centre[:, 0] - source.centre[0], np.sqrt(np.log(1 / delta) / (2 * m))
"""
#: Fair steps of one law do not end this far ahead so often. A gambler who stops there does.
GAMBLER = """
    @pv.costly(10)
    @pv.bound(source=pv.martingales(), m=pv.integers(8, 10), delta=pv.reals(0.6, 0.7))
    def ahead(sample, m):
        return m * sample.centre[:, 0], 0.9
"""


def test_a_witness_shows_a_failing_sample_and_the_posterior_that_breaks_it(write):
    pv.check(write(NO_DIVERGENCE), out="out", **QUICK)
    witness = pv.read_run(SAVED)["hoeffding"].witness
    example, source, case = witness.case.example, witness.point["source"], witness.case
    q, rows = (
        np.array(example["chosen"]["q"]),
        np.repeat(example["sample"]["rows"], example["sample"].get("counts", 1), axis=0),
    )
    gap = q @ (pv.loss_sources(6).load(source).centre - rows.mean(axis=0))
    assert len(rows) == case.m
    assert q.min() >= 0
    assert q.sum() == pytest.approx(1)
    assert gap == pytest.approx(example["lhs"])
    assert gap > np.sqrt(np.log(1 / case.delta) / (2 * case.m))
    assert case.confirmed
    assert pv.replay(SAVED, seed=7)["hoeffding"].verdict == "refuted"


def test_the_same_bound_holds_for_a_posterior_fixed_in_advance(write):
    claims = write(NO_DIVERGENCE.replace("pv.every(pv.simplex(6))", "pv.simplex(6)"))
    assert pv.check(claims, **QUICK)["hoeffding"].verdict == "holds"


@pytest.mark.parametrize("trials", [None, 4_000], ids=["exact", "sampled"])
def test_coverage_counts_the_samples_on_which_any_posterior_fails(write, trials):
    """Of six fair coins, one is enough, and it fails when it shows no error in three rows."""
    run = pv.coverage(write(NO_DIVERGENCE), source="bernoulli:n=6,p=0.5", m=3, delta=0.3, trials=trials)
    (case,) = run["hoeffding"].cases
    assert case.method == ("sampled" if trials else "exact")
    assert np.exp(case.log_failure_estimate) == pytest.approx(1 - (7 / 8) ** 6, abs=0.03 if trials else 1e-9)


@pytest.mark.parametrize(
    ("space", "lhs"),
    [
        ("pv.reals(-1, 2)", "-((x - target) ** 2)"),
        ("pv.integers(-50, 50)", "-abs(x - 7 * target)"),
        ("pv.choices(0, 1, 5)", "-abs(x - target)"),
        ("pv.vectors(2, -1, 2)", "-((x - target[:, None]) ** 2).sum(axis=-1)"),
        ("pv.covariances(2)", "-((x[:, 0, 0] - 2 - target) ** 2)"),
    ],
)
def test_every_finds_the_one_value_that_each_sample_fails_at(write, space, lhs):
    claims = write(f"""
        @pv.bound(source=pv.loss_sources(1), x=pv.every({space}), m=pv.integers(1, 2), delta=pv.reals(0.1, 0.5))
        def needle(sample, x):
            target = sample.centre[:, 0]
            return {lhs}, -1e-3
    """)
    (case,) = pv.coverage(claims, source="bernoulli:p=0.3", m=1, delta=0.5)["needle"].cases
    assert np.exp(case.log_failure_estimate) == pytest.approx(1)


def test_a_slow_chain_is_found_described_and_replayed(write):
    pv.check(write(CHAIN), out="out", **QUICK)
    witness = pv.read_run(SAVED)["hoeffding"].witness
    source, case = witness.point["source"], witness.case
    losses, transition = np.array(source["losses"]), np.array(source["transition"])
    stationary = np.array([transition[1, 0], transition[0, 1]]) / (transition[1, 0] + transition[0, 1])
    paths = np.array(list(np.ndindex(*[2] * case.m)))
    chances = stationary[paths[:, 0]] * transition[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    fails = losses[paths].mean(axis=1) - stationary @ losses > np.sqrt(np.log(1 / case.delta) / (2 * case.m))
    assert chances @ fails == pytest.approx(np.exp(case.log_failure))
    assert chances @ fails > case.delta
    assert "a stationary chain with losses" in witness.summary
    assert pv.replay(SAVED, seed=7)["hoeffding"].verdict == "refuted"


def test_a_gambler_who_stops_is_found_described_and_replayed(write):
    pv.check(write(GAMBLER), out="out", **QUICK)
    summary = pv.read_run(SAVED)["ahead"].witness.summary
    assert "each step is" in summary
    assert "until the sum" in summary
    assert pv.replay(SAVED, seed=7)["ahead"].verdict == "refuted"


@pytest.mark.parametrize("trials", [None, 4_000], ids=["exact", "sampled"])
@pytest.mark.parametrize(
    ("claims", "source", "delta", "expected"),
    [
        # Only nine ones in nine rows fail, and a step keeps its state with probability 0.95.
        (CHAIN, "chain:stay=0.9", 0.02, 0.95**8 / 2),
        # By reflection, a walk reaches 1 twice as often as it ends above 1, plus as often as it ends there.
        (GAMBLER, "gambler:stop=1", 0.6, 2 * stats.binom.sf(5, 9, 0.5) + stats.binom.pmf(5, 9, 0.5)),
    ],
    ids=["chain", "gambler"],
)
def test_coverage_on_a_dependent_source_follows_its_law(write, claims, source, delta, expected, trials):
    (case,) = pv.coverage(write(claims), source=source, m=9, delta=delta, trials=trials)[0].cases
    assert np.exp(case.log_failure_estimate) == pytest.approx(expected, abs=0.03 if trials else 1e-9)


def test_a_claims_strategy_gives_arguments_that_its_function_takes():
    @pv.bound(
        states=pv.integers(2, 3),
        source=pv.markov_sources("states"),
        q=pv.every(pv.simplex("states")),
        m=pv.integers(1, 5),
        delta=pv.reals(0.1, 0.5),
    )
    def claim(sample, q):
        return sample.centre[:, 0], q.sum(axis=-1)

    @settings(max_examples=20, derandomize=True, database=None, deadline=None)
    @given(pv.strategy(claim))
    def holds(point):
        sample = point["source"].draw(np.random.default_rng(0), 4, point["m"])
        assert point["q"].shape == (1, point["states"])
        lhs, rhs = claim(sample=sample, q=point["q"])
        assert lhs.shape == (4,)
        assert rhs == pytest.approx([1])

    holds()


@pytest.mark.parametrize(("constant", "verdict"), [(4, "holds"), (4.001, "refuted")])
def test_an_exact_average_tells_a_sharp_constant_from_one_just_past_it(write, constant, verdict):
    claims = write(f"""
        @pv.costly(10)
        @pv.on_average(source=pv.loss_sources(1, values=(0, 1)), m=pv.integers(1, 6))
        def variance(sample, source, m):
            return (sample.centre[:, 0] - source.centre[0]) ** 2, 1 / ({constant} * m)
    """)
    run = pv.check(claims, out="out", **QUICK)
    assert run["variance"].verdict == verdict
    if verdict == "refuted":
        witness = run["variance"].witness
        p = pv.loss_sources(1).load(witness.point["source"]).centre[0]
        assert witness.case.terms > 0
        assert witness.case.estimate == pytest.approx(p * (1 - p) / witness.point["m"])
        assert pv.replay(SAVED)["variance"].verdict == "refuted"


@pytest.mark.parametrize(("share", "verdict"), [(1, "holds"), (3, "holds"), (0.8, "refuted")])
@pytest.mark.parametrize(
    ("spaces", "argument", "value"),
    [
        ("sampler=lambda rng, draws: rng.random((draws, 1))", "w", "w[:, 0]"),
        ("source=uniform, m=pv.integers(1, 3)", "sample", "sample.rows[:, 0, 0]"),
    ],
    ids=["draws", "samples"],
)
def test_a_sampled_average_is_tested_on_one_side(write, spaces, argument, value, share, verdict):
    """For a uniform u, E u² = 1/3 = E 2u/3, though u² is the larger a third of the time."""
    claims = write(f"""
        uniform = pv.sampled_source(lambda rng, count: rng.random((count, 1)), centre=[0.5], covariance=[[1 / 12]])

        @pv.costly(30)
        @pv.on_average({spaces}, range=(0, 2))
        def moments({argument}):
            return {value} ** 2, {share} * 2 * {value} / 3
    """)
    result = pv.check(claims, **QUICK)["moments"]
    assert result.verdict == verdict, result.reason
    assert all(case.draws > 0 for case in result.cases)


@pytest.mark.parametrize(
    "space", ["pv.loss_sources(12)", "pv.sources(3)", "pv.real_sources()", "pv.markov_sources(3)"]
)
def test_a_claim_may_read_the_weights_of_every_source_in_its_space(write, space):
    claims = write(f"""
        @pv.costly(30)
        @pv.bound(source={space}, m=pv.integers(1, 5), delta=pv.reals(0.1, 0.5))
        def largest(sample, source):
            return sample.centre[:, 0] - source.atoms[:, 0].max(), source.weights.sum()
    """)
    result = pv.check(claims, **QUICK)["largest"]
    assert (result.verdict, result.nans, result.undecided) == ("holds", 0, ()), result.reason


@pytest.mark.parametrize("name", ["w", "sample", "rng"])
def test_a_name_is_reserved_only_where_it_is_supplied(write, name):
    claims = write(f"""
        @pv.costly(30)
        @pv.inequality({name}=pv.simplex(3))
        def collision({name}):
            return {name} @ {name}, 0.9
    """)
    weights = np.array(pv.check(claims, **QUICK)["collision"].witness.point[name])
    assert weights @ weights > 0.9


@pytest.mark.parametrize("mistake", ["x=pv.reals(1, 0)", "y=pv.reals(0, 1)", "x=pv.nothing(2)"])
def test_one_bad_decorator_does_not_stop_the_other_claims(write, mistake):
    template = """
        @pv.costly(30)
        @pv.inequality({})
        def {}(x):
            return x * x, {}
    """
    good = "x=pv.reals(0, 1)"
    parts = [(good, "before", "x"), (mistake, "broken", "x"), (good, "after", "x / 2")]
    run = pv.check(write("".join(template.format(*part) for part in parts)), **QUICK)
    assert {each.id: each.verdict for each in run} == {
        "before": "holds",
        "broken": "error",
        "after": "refuted",
    }
    assert "line 9" in run["broken"].reason


@pytest.mark.parametrize(
    ("sides", "verdict"),
    [("a, a + b", "holds"), ("a @ a, (a + b) @ (a + b)", "refuted")],
    ids=["sum", "square"],
)
def test_the_loewner_order_survives_sums_and_not_squares(write, sides, verdict):
    claims = write(f"""
        @pv.costly(10)
        @pv.inequality(a=pv.covariances(2), b=pv.covariances(2))
        def order(a, b):
            return pv.loewner({sides})
    """)
    result = pv.check(claims, **QUICK)["order"]
    assert result.verdict == verdict, result.reason
    if verdict == "refuted":
        a, b = (np.array(result.witness.point[name]) for name in "ab")
        assert np.linalg.eigvalsh((a + b) @ (a + b) - a @ a)[0] < 0
