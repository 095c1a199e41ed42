import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from scipy import stats

import pbverify as pv
from pbverify.sampling.finite import CountSample
from pbverify.sampling.samples import RowSample

FAMILIES = [
    "gaussian",
    "student_t",
    "laplace_mixture",
    "logistic_mixture",
    "laplace_generator",
    "logistic_generator",
]
NAMES = [
    "sphere:n=1",
    "sphere:n=4",
    "two-point:p=0.2",
    "two-class:n=5",
    "breast-cancer",
    "bernoulli:n=3,p=0.2",
    "uniform:n=2",
    "student_t:n=2,shape=1",
    "power_exponential:n=7,shape=2",
    *FAMILIES,
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", NAMES)
def test_a_named_source_has_the_moments_that_it_declares(name, rng):
    source, count = pv.named_source(name), 60_000
    rows = source.rows(rng, 1, count)[0]
    centred = rows - source.centre
    squares = (centred**2).sum(axis=1)
    assert np.linalg.norm(rows, axis=1).max() <= source.radius + 1e-12
    assert np.all(np.abs(centred.mean(axis=0)) < 5 * centred.std(axis=0) / count**0.5)
    assert abs(squares.mean() - np.trace(source.covariance)) < 5 * squares.std() / count**0.5 + 1e-12
    np.testing.assert_allclose(
        centred.T @ centred / count, source.covariance, atol=0.03 * source.covariance.max()
    )


def test_the_clipped_gaussian_covariance_is_exact():
    n = 5
    limit = n / 0.8**2  # The squared radius at which it is clipped.
    expected = stats.chi2(n + 2).cdf(limit) * n / limit + stats.chi2(n).sf(limit)
    assert np.trace(pv.named_source("gaussian:n=5").covariance) == pytest.approx(expected, rel=2e-3)


def test_the_two_class_source_is_anisotropic():
    spectrum = np.linalg.eigvalsh(pv.named_source("two-class:n=6,anisotropy=50").covariance)
    assert spectrum[-1] / spectrum[0] == pytest.approx(50)


@pytest.mark.parametrize(
    ("k", "n", "m"), [(2, 1, 9), (3, 7, 5), (8, 3, 1), (8, 3, 40), (50, 4, 10), (50, 4, 400)]
)
def test_a_sample_agrees_with_its_rows_written_out(k, n, m, rng):
    source = pv.finite_source(rng.uniform(-0.3, 0.3, (k, n)), rng.dirichlet(np.ones(k)))
    sample, q = source.draw(rng, 5, m), pv.posterior("student_t", np.ones(n), np.eye(n))
    for trial in range(5):
        rows = np.repeat(sample.atoms[trial], np.round(sample.weights[trial] * m).astype(int), axis=0)
        covariance = np.atleast_2d(np.cov(rows.T, bias=True)) if m > 1 else np.zeros((n, n))
        assert len(rows) == m
        np.testing.assert_allclose(sample.centre[trial], rows.mean(axis=0), atol=1e-15)
        np.testing.assert_allclose(sample.covariance[trial], covariance, atol=1e-15)
        assert sample.centre_gap[trial] == pytest.approx(np.linalg.norm(rows.mean(axis=0) - source.centre))
        assert sample.covariance_gap[trial] == pytest.approx(
            np.linalg.norm(covariance - source.covariance, 2)
        )
        assert sample.gibbs_risk(q)[trial] == pytest.approx(pv.gibbs_risk(q, rows, np.ones(m)))
        np.testing.assert_array_equal(sample.atoms[trial].max(axis=0), rows.max(axis=0))


def test_a_sample_of_one_repeated_atom_has_no_variance_however_far_from_the_centre():
    source = pv.finite_source(np.linspace(0.1, 0.9, 8))
    assert not CountSample(source, 7, 7 * np.eye(8, dtype=int)).covariance.any()


def test_covariances_are_computed_from_centred_rows():
    rows = 1e8 + np.array([[[0.0], [1.0]]])
    assert RowSample(pv.named_source("uniform"), 2, rows).covariance.item() == pytest.approx(0.25, rel=1e-15)


def test_claims_cannot_alter_the_draws_that_they_share(rng):
    with pytest.raises(ValueError, match="read-only"):
        pv.named_source("sphere:n=2").draw(rng, 3, 4).centre[0] = 0


@pytest.mark.parametrize("m", [1, 2, 333])
def test_a_coordinate_on_the_sphere_is_uniform_in_three_dimensions(m, rng):
    rows = pv.named_source("sphere:n=3").draw(rng, 200_001 // m, m).rows.reshape(-1, 3)
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-15)
    for direction in (*np.eye(3), np.ones(3) / np.sqrt(3)):
        assert stats.kstest(rows @ direction, stats.uniform(-1, 2).cdf).pvalue > 1e-4


def test_a_risk_never_rounds_to_one():
    assert pv.finite_source([1.0, 1 - 1e-9], [1 - 1e-12, 1e-12]).centre[0] < 1


def test_a_zero_row_counts_one_half():
    q = pv.posterior("gaussian", [50.0], [[1.0]])
    assert pv.finite_source([0.0, 1.0]).gibbs_risk(q) == pytest.approx(0.25)


@pytest.mark.parametrize("name", ["two-point:p=0.3", "sphere:n=1"])
def test_refreshing_keeps_the_law_of_a_sample(name, rng):
    source = pv.named_source(name)
    sample = source.draw(rng, 40_000, 20)
    moved = type(sample)(source, 20, sample.refreshed(rng, 0.25))
    assert moved.centre.var() == pytest.approx(source.covariance.item() / 20, rel=0.04)
    assert np.corrcoef(sample.centre[:, 0], moved.centre[:, 0])[0, 1] == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cube", "none of sphere"),
        ("laplace", "laplace_mixture"),
        ("sphere:n=0", "n must be an integer"),
        ("sphere:k=3", "no parameter 'k'"),
        ("two-point:p=1.5", "a probability"),
        ("two-point:p=nan", "a probability"),
    ],
)
def test_a_bad_name_is_explained(name, cause):
    with pytest.raises(pv.InputError, match=cause):
        pv.named_source(name)


@pytest.mark.parametrize(
    ("moments", "cause"),
    [
        ({"centre": 0.45, "covariance": 1 / 12}, "the centre"),
        ({"centre": 0.5, "covariance": 1 / 10}, "the covariance"),
        ({"centre": 0.5, "covariance": 1 / 12, "radius": 0.9}, "beyond its radius"),
        ({"centre": [0.5, 0.5], "covariance": np.eye(2)}, "returned shape"),
    ],
)
def test_wrong_moments_are_refused(moments, cause):
    with pytest.raises(pv.InputError, match=cause):
        pv.sampled_source(lambda rng, count: rng.random(count), **moments)


def test_a_numpyro_model_is_a_source(rng):
    def model():
        numpyro.sample("v", dist.Uniform(0, 0.5).expand([2]))

    source = pv.model_source(model, centre=[0.25, 0.25], covariance=np.eye(2) / 48)
    assert source.draw(rng, 2000, 12).centre.var() == pytest.approx(1 / 48 / 12, rel=0.1)


@pytest.mark.parametrize("weights", [[0.5, 0.6], [1.5, -0.5], [1.0], [np.nan, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(pv.InputError, match="sum to 1"):
        pv.finite_source([0, 1], weights)
