"""Dependent sources and the methods of a sample, against sums written out by hand."""

import itertools

import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.sampling.paths import InOrder

ATOMS, WEIGHTS = np.array([[0, 1], [0.5, 0.25], [1, 0]]), np.array([0.5, 0.3, 0.2])
#: A birth-and-death chain, whose stationary law is (1/4, 1/2, 1/4).
TRANSITION = np.array([[0.8, 0.2, 0], [0.1, 0.8, 0.1], [0, 0.2, 0.8]])
STATIONARY = np.array([0.25, 0.5, 0.25])


def finite():
    return pv.finite_source(ATOMS, WEIGHTS)


def chain():
    return pv.markov_sources(3).load({"losses": [0, 0.5, 1], "transition": TRANSITION.tolist()})


def gambler(event="ahead", level=1):
    written = {"first": [-0.5, 1], "then": [-0.25, 0.25], "event": event, "level": level}
    return pv.martingales().load(written)


def test_all_samples_of_independent_rows_are_multinomial():
    sample, chances = pv.all_samples(finite(), 4)
    counts = np.array([each for each in itertools.product(range(5), repeat=3) if sum(each) == 4])
    expected = np.column_stack([counts @ ATOMS / 4, stats.multinomial.pmf(counts, 4, WEIGHTS)])
    found = np.column_stack([sample.centre, chances])
    np.testing.assert_allclose(sorted(found.tolist()), sorted(expected.tolist()))


def test_all_samples_of_a_chain_are_its_possible_paths():
    sample, chances = pv.all_samples(chain(), 3)
    found = dict(zip(map(tuple, 2 * sample.rows[..., 0]), chances, strict=True))
    paths = np.einsum("a,ab,bc->abc", STATIONARY, TRANSITION, TRANSITION)
    assert found == pytest.approx({path: chance for path, chance in np.ndenumerate(paths) if chance})


def test_all_samples_of_a_gambler_who_stops_when_ahead():
    sample, chances = pv.all_samples(pv.martingales().load("gambler:stop=1"), 3)
    found = {}
    for path, chance in zip(map(tuple, sample.rows[..., 0]), chances, strict=True):
        found[path] = found.get(path, 0) + chance
    losers = {(-1, *rest): 1 / 8 for rest in itertools.product((-1, 1), repeat=2)}
    assert found == pytest.approx({(1, 0, 0): 1 / 2, **losers})


@pytest.mark.parametrize(
    ("m", "message"), [(0, "positive whole"), (2.5, "positive whole"), (10**6, "too many")]
)
def test_all_samples_refuses_what_it_cannot_list(m, message):
    with pytest.raises(pv.InputError, match=message):
        pv.all_samples(finite(), m)


@pytest.mark.parametrize("source", [finite, chain, gambler])
def test_draws_follow_the_probabilities_of_the_exact_sum(source):
    everything, chances = pv.all_samples(source(), 4, ordered=True)
    rows = source().rows(np.random.default_rng(0), 20_000, 4)
    paths, which = np.unique(np.concatenate([everything.rows, rows]), axis=0, return_inverse=True)
    listed, drawn = np.split(which.ravel(), [len(chances)])
    expected = np.bincount(listed, chances, len(paths)) * len(rows)
    assert stats.chisquare(np.bincount(drawn, minlength=len(paths)), expected).pvalue > 1e-4


def test_one_long_path_of_a_chain_keeps_its_transitions():
    """A few long paths are run in blocks, which many short ones are not."""
    uniforms = np.random.default_rng(0).random((2, 5_003))
    for numbers, path in zip(uniforms, chain().paths(uniforms), strict=True):
        laws = np.vstack([STATIONARY, TRANSITION[path[:-1]]])
        np.testing.assert_array_equal(path, (numbers[:, None] >= laws.cumsum(axis=1)).sum(axis=1))


@pytest.mark.parametrize("level", [0.5, 1.5])
@pytest.mark.parametrize("event", ["ahead", "behind", "surprise", "variance"])
def test_a_gamblers_steps_have_mean_zero_and_the_stated_variance_given_any_past(event, level):
    sample, chances = pv.all_samples(gambler(event, level), 6)
    steps, variances = sample.rows[..., 0], sample.conditional_variances[..., 0]
    assert set(variances.ravel()) == {1 / 2, 1 / 16}
    for t in range(6):
        past = np.unique(steps[:, :t], axis=0, return_inverse=True)[1].ravel()
        mean, square = (
            np.bincount(past, chances * steps[:, t] ** k) / np.bincount(past, chances) for k in (1, 2)
        )
        np.testing.assert_allclose(mean, 0, atol=1e-12)
        np.testing.assert_allclose(square[past], variances[:, t])


@pytest.mark.parametrize("source", [finite, chain, gambler])
def test_split_gives_the_first_rows_and_the_rest(source):
    sample, _ = pv.all_samples(source(), 5, ordered=True)
    for part, rows in zip(sample.split(2), np.split(sample.rows, [2], axis=1), strict=True):
        assert part.m == rows.shape[1]
        np.testing.assert_array_equal(part.rows, rows)
        np.testing.assert_allclose(part.centre, rows.mean(axis=1), atol=1e-15)


def test_the_rest_of_a_martingale_remembers_its_past():
    sample, _ = pv.all_samples(gambler(), 5)
    np.testing.assert_array_equal(
        sample.split(2)[1].conditional_variances, sample.conditional_variances[:, 2:]
    )


@pytest.mark.parametrize("k", [0, 5, -1, 2.5])
def test_split_leaves_no_part_empty(k):
    with pytest.raises(pv.InputError, match="from 1 to 4"):
        pv.all_samples(chain(), 5)[0].split(k)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("function", [np.square, lambda rows: rows.max(axis=-1)], ids=["vector", "scalar"])
def test_the_mean_over_a_sample_is_unbiased_for_the_mean_over_its_source(function, ordered):
    sample, chances = pv.all_samples(finite(), 3, ordered=ordered)
    np.testing.assert_allclose(finite().mean(function), WEIGHTS @ function(ATOMS))
    np.testing.assert_allclose(chances @ sample.mean(function), WEIGHTS @ function(ATOMS))


def test_a_row_that_was_not_drawn_is_no_part_of_the_mean():
    sample, _ = pv.all_samples(finite(), 1)
    means = sample.mean(lambda rows: np.where(rows[..., 0] == 1, np.inf, rows[..., 0]))
    assert sorted(means) == [0, 0.5, np.inf]


def test_mean_refuses_a_function_that_reduces_over_the_rows():
    with pytest.raises(pv.InputError, match="needs a map"):
        pv.all_samples(finite(), 3)[0].mean(np.sum)


@pytest.mark.parametrize("law", [lambda: InOrder(finite()), chain, gambler])
def test_the_weights_of_tilted_paths_give_the_exact_tail(law):
    everything, chances = pv.all_samples(law(), 9)
    # The standard error is at most 1.3%.
    tilted, log_weights = law().tilted(np.random.default_rng(0), 400_000, 9, np.array([(2, 1), (3, 0.5)]))
    for level in np.quantile(everything.centre[:, 0], [0.5, 0.98]) + 1e-9:
        estimate = np.exp(log_weights) @ (tilted.centre[:, 0] > level)
        assert estimate == pytest.approx(chances @ (everything.centre[:, 0] > level), rel=0.06)


def test_a_few_tilted_paths_reach_a_tail_of_one_in_a_billion():
    coin = InOrder(pv.named_source("bernoulli:p=0.3"))
    tilted, log_weights = coin.tilted(np.random.default_rng(0), 2000, 400, np.array([(20, 1)]))
    estimate = np.exp(log_weights) @ (tilted.rows.sum(axis=(1, 2)) > 177)
    assert estimate == pytest.approx(stats.binom.sf(177, 400, 0.3), rel=0.3, abs=0)


@pytest.mark.parametrize(("n", "offset"), [(1, 0), (3, 1e7), (20, 0)])
def test_a_sample_from_a_large_table_has_the_moments_of_its_rows(n, offset):
    rng = np.random.default_rng(0)
    sample = pv.finite_source(offset + rng.random((500, n))).draw(rng, 700, 40)
    covariances = [np.cov(rows.T, bias=True).reshape(n, n) for rows in sample.rows]
    np.testing.assert_allclose(sample.centre, sample.rows.mean(axis=1), rtol=1e-13)
    np.testing.assert_allclose(sample.covariance, covariances, atol=1e-9)


def test_a_mean_over_counts_may_depend_on_the_trial():
    rng = np.random.default_rng(0)
    sample, q = finite().draw(rng, 5, 30), rng.dirichlet([1, 1], size=5)
    expected = (sample.weights * (q @ ATOMS.T) ** 2).sum(axis=1)
    np.testing.assert_allclose(sample.mean(lambda rows: np.matvec(rows, q) ** 2), expected)
