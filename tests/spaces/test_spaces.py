import json

import numpy as np
import pytest
from hypothesis import given, settings

import pbverify as pv
from pbverify.spaces.domain import Domain

SPACES = {
    "n": pv.integers(1, 5),
    "plain": pv.reals(-2, 7),
    "level": pv.reals(1e-10, 0.5, log=True),
    "m": pv.integers(3, 10**6),
    "shape": pv.choices(np.abs, lambda x: x, lambda x: -x, 2.5),
    "x": pv.vectors("n"),
    "y": pv.vectors("n"),
    "a": pv.covariances("n"),
    "q": pv.posteriors(["gaussian", "student_t"], "n", 3),
    "source": pv.sources("n"),
    "losses": pv.loss_sources("n"),
}
DOMAIN = Domain(SPACES)


def assert_inside(point):
    n = point["n"]
    assert [type(point[name]) for name in ("n", "plain", "level", "m")] == [int, float, float, int]
    assert -2 <= point["plain"] <= 7
    assert 1e-10 <= point["level"] <= 0.5
    assert 3 <= point["m"] <= 10**6
    for vector in (point["x"], point["q"].loc):
        assert (vector.shape, vector.dtype) == ((n,), float)
        assert np.all((vector == 0) | ((np.abs(vector) >= 1e-12) & (np.abs(vector) <= 3)))
    for matrix in (point["a"], point["q"].scatter):
        np.testing.assert_array_equal(matrix, matrix.T)
        assert 1e-3 <= np.linalg.eigvalsh(matrix).min() <= np.linalg.eigvalsh(matrix).max() <= 1e3
    assert point["q"].shape_parameter == (3 if point["q"].family == "student_t" else None)
    assert np.linalg.norm(point["source"].atoms, axis=1).max() <= 1 + 1e-15
    assert 0 <= point["losses"].atoms.min() <= point["losses"].atoms.max() <= 1
    for source in (point["source"], point["losses"]):
        assert source.centre.shape == (n,)
        assert source.weights.min() > 0
        assert source.weights.sum() == pytest.approx(1, abs=1e-14)


@pytest.fixture(scope="module")
def points():
    rng = np.random.default_rng(0)
    return [draw(rng) for _ in range(150) for draw in (DOMAIN.ordinary, DOMAIN.extreme, DOMAIN.extreme)]


def test_every_way_of_reaching_a_point_stays_inside(points):
    rng = np.random.default_rng(1)
    for point in points:
        start, decode = DOMAIN.chart(point, coarse=rng.random() < 0.5)
        numbers, rebuild = DOMAIN.numbers(point)
        moved = decode(np.clip(rng.uniform(-0.3, 1.3, len(start)), 0, 1))
        shaken = rebuild(numbers + rng.standard_normal(len(numbers)))
        for each in (point, moved, shaken, DOMAIN.mutate(rng, point), *list(DOMAIN.simpler(point))[::9]):
            assert_inside(each)


def test_a_chart_starts_at_its_point(points):
    for point in points:
        start, decode = DOMAIN.chart(point)
        again = decode(start)
        for name in ("plain", "level", "m", "x", "a"):
            np.testing.assert_allclose(again[name], point[name], rtol=1e-6, atol=1e-7)
        np.testing.assert_allclose(again["source"].weights, point["source"].weights, rtol=1e-3, atol=1e-11)


def test_a_point_survives_json(points):
    for point in points:
        loaded = DOMAIN.load(json.loads(json.dumps(DOMAIN.dump(point), allow_nan=False)))
        assert loaded["shape"] is point["shape"]
        assert DOMAIN.contains(loaded)
        # A named source is written with its atoms, and comes back as a plain table of them.
        named = {name: point[name] for name in ("source", "losses") if point[name].label}
        np.testing.assert_allclose(loaded["losses"].centre, point["losses"].centre, rtol=1e-14)
        np.testing.assert_array_equal(DOMAIN.numbers(loaded | named)[0], DOMAIN.numbers(point)[0])


def test_extreme_points_reach_ends_ties_and_degenerate_values(points):
    assert {-2.0, 0.0, 7.0} <= {point["plain"] for point in points}
    assert {3, 10**6} <= {point["m"] for point in points}
    assert any(0 < abs(point["plain"]) < 1e-6 for point in points)
    assert any(np.linalg.cond(point["a"]) > 9e5 for point in points)
    assert any(point["n"] > 2 and point["x"] is point["y"] for point in points)
    assert any(point["source"].weights.min() < 1e-8 for point in points)


def test_a_point_outside_is_noticed(points):
    assert not DOMAIN.contains({**points[0], "plain": 7.1})


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(pv.strategy(pv.inequality(**SPACES, given=lambda m: m > 3)(lambda: (0, 1))))
def test_strategies_stay_inside_and_meet_the_precondition(point):
    assert_inside(point)
    assert point["m"] > 3


@settings(max_examples=5, derandomize=True, deadline=None, database=None)
@given(pv.strategy(pv.vectors("n"), n=4))
def test_a_strategy_takes_its_dimension(x):
    assert x.shape == (4,)


def test_a_family_may_be_another_argument():
    claim = pv.inequality(family=pv.choices("laplace_mixture"), q=pv.posteriors("family", 2))(lambda: (0, 1))
    assert claim.domain.ordinary(np.random.default_rng(0))["q"].family == "laplace_mixture"


@pytest.mark.parametrize(
    "build",
    [
        lambda: pv.reals(1, 0),
        lambda: pv.reals(0, np.inf),
        lambda: pv.reals(0, np.nan),
        lambda: pv.reals(0, 1, log=True),
        lambda: pv.integers(0.5, 2),
        lambda: pv.vectors(0),
        lambda: pv.choices(),
        lambda: pv.strategy(pv.vectors("n")),
    ],
)
def test_an_impossible_space_is_refused(build):
    with pytest.raises(pv.InputError):
        build()


def test_a_source_with_two_heaviest_atoms_lies_in_its_space():
    source = pv.finite_source([0.0, 0.5, 1.0], [0.4, 0.2, 0.4])
    assert Domain({"source": pv.loss_sources(1)}).contains({"source": source})
