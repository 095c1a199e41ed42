"""Every way of reaching a posterior or a source stays inside its space, and survives being saved."""

import json

import numpy as np
import pytest
from hypothesis import find, given, settings

import pbverify as pv

ROUNDING = 1e-9
SEEDED = settings(max_examples=25, derandomize=True, database=None, deadline=None)


def is_probability_vector(q):
    return q.shape == (4,) and q.min() >= 0 and abs(q.sum() - 1) < ROUNDING


def has_two_losses(source):
    return (
        source.n == 3 and set(source.atoms.ravel()) <= {0.25, 1} and abs(source.weights.sum() - 1) < ROUNDING
    )


def has_small_variance(source):
    rows = source.atoms[:, 0]
    return source.n == 1 and source.weights @ (rows - source.weights @ rows) ** 2 <= 4 * (1 + 1e-6)


def is_reversible_chain(source):
    flows = source.weights[:, None] * source.transition
    second = np.sort(np.linalg.eigvals(source.transition).real)[-2]
    return (
        source.atoms.shape == (3, 1)
        and 0 <= source.atoms.min() <= source.atoms.max() <= 1
        and np.allclose(source.transition.sum(axis=1), 1)
        and np.allclose(flows, flows.T, atol=0)
        and abs(source.second_eigenvalue - second) < 1e-6
    )


def is_fair_game(source):
    sample, chances = pv.all_samples(source, 3)
    steps = sample.rows[..., 0]
    return steps.min() >= -0.5 and steps.max() <= 2 and np.allclose(chances @ steps, 0, atol=ROUNDING)


SPACES = {
    "simplex": (pv.simplex(4), is_probability_vector),
    "losses": (pv.loss_sources(3, values=(0.25, 1)), has_two_losses),
    "real": (pv.real_sources(variance=4), has_small_variance),
    "markov": (pv.markov_sources(3), is_reversible_chain),
    "martingale": (pv.martingales(-0.5, 2), is_fair_game),
}
each_space = pytest.mark.parametrize(("space", "belongs"), SPACES.values(), ids=SPACES)


def visited(space, count=40):
    """Ordinary and extreme values, and where the search and the shrinker go from them."""
    rng = np.random.default_rng(0)
    for value in [propose(rng, {}) for propose in (space.draw, space.extreme) for _ in range(count)]:
        yield value
        yield from space.simpler(value)
        yield space.rebuild(np.round(space.numbers(value), 1), value)
        for coarse in (False, True):
            start, decode = space.chart(value, coarse=coarse)
            yield decode(rng.random(len(start)))
            yield decode(rng.integers(2, size=len(start)) * 1.0)


@each_space
def test_the_search_stays_in_the_space(space, belongs):
    assert [value for value in visited(space) if not belongs(value)] == []


@each_space
def test_the_strategy_stays_in_the_space(space, belongs):
    @SEEDED
    @given(pv.strategy(space))
    def stays(value):
        assert belongs(value)

    stays()


@each_space
def test_a_saved_value_loads_as_itself(space, belongs):
    for value in visited(space, 10):
        loaded = space.load(json.loads(json.dumps(space.dump(value))))
        assert belongs(loaded)
        if isinstance(value, np.ndarray):
            np.testing.assert_array_equal(loaded, value)
        else:
            np.testing.assert_allclose(
                *(each.rows(np.random.default_rng(0), 8, 20) for each in (loaded, value))
            )


@pytest.mark.parametrize(
    ("name", "is_extreme"),
    [
        ("simplex", lambda q: q.max() == 1),
        ("simplex", lambda q: np.count_nonzero(q) == 3),
        ("real", lambda source: np.ptp(source.atoms) > 1000 and source.covariance[0, 0] > 3.99),
        ("markov", lambda source: source.second_eigenvalue > 0.99),
        ("markov", lambda source: source.second_eigenvalue < -0.1),
        ("martingale", lambda source: source.first.variance == 1 and source.then.variance == 0),
    ],
    ids=["vertex", "face", "heavy tail", "slow chain", "restless chain", "gambler who stops"],
)
def test_the_search_reaches_the_hard_cases(name, is_extreme):
    assert any(map(is_extreme, visited(SPACES[name][0])))


def test_the_strategy_soon_reaches_a_slow_chain():
    slow = find(
        pv.strategy(pv.markov_sources(2)), lambda source: source.second_eigenvalue > 0.5, settings=SEEDED
    )
    assert np.trace(slow.transition) > 1.5


@pytest.mark.parametrize(
    ("name", "written", "message"),
    [
        ("simplex", [0.5, 0.5, 0.5, 0], "sum to 1"),
        ("losses", "bernoulli:n=3", "must lie in"),
        ("real", "normal:variance=5", "variance at most 4"),
        ("real", "chain", "must lie in"),
        ("markov", {"losses": [0, 1, 1], "transition": np.roll(np.eye(3), 1, axis=0).tolist()}, "reversible"),
        ("markov", {"losses": [0, 2], "transition": [[0.5, 0.5], [0.5, 0.5]]}, "must lie in"),
        ("martingale", {"first": [0.1, 1]}, "down ≤ 0"),
        ("martingale", "gambler", "must lie in"),
    ],
)
def test_a_value_outside_the_space_does_not_load(name, written, message):
    with pytest.raises(ValueError, match=message):
        SPACES[name][0].load(written)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pv.loss_sources(2, values=(0, 2)), "losses in"),
        (lambda: pv.real_sources(variance=0), "positive, finite"),
        (lambda: pv.markov_sources(1000), "at most"),
        (lambda: pv.martingales(0, 1), "low < 0 < high"),
        (lambda: pv.every(pv.loss_sources(2)), "takes simplex"),
        (lambda: pv.every(pv.every(pv.simplex(2))), "takes simplex"),
    ],
)
def test_a_space_that_makes_no_sense_is_refused(build, message):
    with pytest.raises(pv.InputError, match=message):
        build()


def test_a_gambler_is_described_in_words():
    source = pv.martingales().load({"first": [-0.25, 1], "then": [0, 0], "event": "ahead", "level": 3})
    assert source.name == (
        "each step is 1 with probability 0.2 and otherwise -0.25, until the sum reaches 3; from then on 0"
    )
