import cloudpickle
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pbverify.errors import InputError
from pbverify.theory.divergences import entropy, kl_divergence
from pbverify.theory.draws import draw, standard_draws
from pbverify.theory.generators import generator_family
from pbverify.theory.moments import marginal, relu_moments
from pbverify.theory.posteriors import posterior

BALL = generator_family(lambda u: np.where(u <= 1, 0.0, -np.inf), name="ball")


def student(nu):
    return generator_family(lambda u, n: 7 - (nu + n) / 2 * np.log1p(u / nu), name="own_student")


@pytest.mark.parametrize("nu", [0.3, 1, 1.05, 2, 2.05, 9, 300])
@pytest.mark.parametrize("n", [1, 4])
def test_a_power_tail_matches_students_closed_forms(nu, n):
    family, z = student(nu), np.array([0, 1e-4, 1, 5, 30, *([1e6, 1e30] if nu < 10 else [])])
    own, exact = marginal(family, n), marginal("student_t", n, nu)
    for method in "density", "survival", "central", "excess":
        assert_allclose(getattr(own, method)(z), getattr(exact, method)(z), rtol=1e-9)
    assert_allclose(entropy(family, n), entropy("student_t", n, nu), rtol=1e-9)
    q, twin = (
        posterior(law, np.ones(n), np.eye(n), shape) for law, shape in [(family, None), ("student_t", nu)]
    )
    assert_allclose([q.mean, q.variance], [twin.mean, twin.variance], rtol=1e-9)


@pytest.mark.parametrize("n", [1, 2, 10])
def test_a_bounded_support(n):
    z, law = np.array([0, 0.2, 0.9, 0.999, 1.001, 5]), marginal(BALL, n)
    assert_allclose(law.survival(z), stats.beta((n + 1) / 2, (n + 1) / 2).sf((z + 1) / 2), rtol=1e-8)
    assert_allclose(law.variance, 1 / (n + 2), rtol=1e-9)
    radii = np.linalg.norm(standard_draws(np.random.default_rng(0), BALL, n, 100_000), axis=1)
    assert radii.max() <= 1
    assert stats.kstest(radii**n, "uniform").pvalue > 1e-4


def test_kl_between_balls_is_the_ratio_of_volumes_or_infinite():
    def ball(centre, scatter):
        return posterior(BALL, [centre, 0], np.diag(scatter))

    assert kl_divergence(ball(0, [3, 3]), ball(0, [3, 3])) == pytest.approx(0, abs=1e-9)
    assert kl_divergence(ball(0.5, [1, 1]), ball(0, [4, 4])) == pytest.approx(np.log(4))
    assert kl_divergence(ball(0, [1, 2]), ball(0, [4, 4])) == pytest.approx(np.log(8) / 2)
    assert kl_divergence(ball(1.01, [1, 1]), ball(0, [4, 4])) == np.inf
    assert kl_divergence(ball(0, [1, 4.0001]), ball(0, [4, 4])) == np.inf


def test_a_generator_in_jax_is_exact_and_traceable():
    family = generator_family(lambda u: -jnp.sqrt(u))
    q, twin = (posterior(law, [1, 0], [[2, 1], [1, 3]]) for law in (family, "laplace_generator"))
    w = draw(np.random.default_rng(0), q, 5)
    assert q.family == "custom"
    assert_allclose(jax.jit(q.log_prob)(w), twin.log_prob(w), rtol=1e-5)
    assert_allclose(q.log_prob(w), twin.log_prob(w), rtol=1e-11)
    assert_allclose(relu_moments(q, w), relu_moments(twin, w), rtol=1e-9)
    z = (np.asarray(jax.jit(lambda key: q.sample(key, (20_000,)))(jax.random.key(0)))[:, 0] - 1) / np.sqrt(2)
    assert stats.kstest(marginal("laplace_generator", 2).survival(z), "uniform").pvalue > 1e-4


def test_pickling():
    q = posterior(student(4), [1, 0], np.eye(2))
    expected = relu_moments(q, [1, 1])
    assert relu_moments(cloudpickle.loads(cloudpickle.dumps(q)), [1, 1]) == expected


@pytest.mark.parametrize(
    ("log_generator", "message"),
    [
        (lambda u: -np.log1p(u), "no density in dimension 2"),
        (lambda u: u, "no density"),
        (lambda u: -u - 2 * np.log(u), "no density"),
        (lambda u: np.full_like(u, -np.inf), "no density"),
        (lambda u: np.log(1 - u), "NaN at u = 1.*-inf"),
        (lambda u: -u.sum(), "one value for each"),
        ("gaussian", "must be a function"),
    ],
)
def test_bad_generators_are_named(log_generator, message):
    with pytest.raises(InputError, match=message):
        posterior(generator_family(log_generator), [0, 0], np.eye(2)).log_prob([0.1, 0.2])


def test_a_generator_that_defeats_the_quadrature_is_refused():
    rings = generator_family(lambda u: np.logaddexp(-50 * (u**0.5 - 1) ** 2, -50 * (u**0.5 - 5) ** 2))
    with pytest.raises(InputError, match="too irregular"):
        marginal(rings, 3).survival(1)


def test_a_built_in_name_is_refused():
    with pytest.raises(InputError, match="built-in"):
        generator_family(np.negative, name="gaussian")
