import cloudpickle
import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np
import numpyro
import pytest
from numpy.testing import assert_allclose
from numpyro.infer.util import log_density
from scipy import integrate, stats

from pbverify.errors import InputError
from pbverify.theory.families import FAMILIES, log_generator
from pbverify.theory.moments import marginal
from pbverify.theory.posteriors import mixture, posterior

LOC = np.array([1.0, -2.0, 0.5])
SCATTER = np.array([[2.0, 0.6, -0.3], [0.6, 1.0, 0.2], [-0.3, 0.2, 0.5]])
POINTS = np.random.default_rng(0).normal(size=(4, 2, 3)) * 3
ONE = posterior("gaussian", [0], [[1]])


def test_log_prob_agrees_with_scipy():
    gaussian, student = posterior("gaussian", LOC, SCATTER), posterior("student_t", LOC, SCATTER, 2.5)
    first, second = stats.multivariate_normal(LOC, SCATTER), stats.multivariate_t(LOC, SCATTER, df=2.5)
    assert_allclose(gaussian.log_prob(POINTS), first.logpdf(POINTS), rtol=1e-13)
    assert_allclose(student.log_prob(POINTS), second.logpdf(POINTS), rtol=1e-13)
    mixed = mixture([0.25, 0.75], [gaussian, student]).log_prob(POINTS)
    assert_allclose(mixed, np.log(0.25 * first.pdf(POINTS) + 0.75 * second.pdf(POINTS)), rtol=1e-13)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("n", [1, 2, 4, 5, 1000])
def test_density_has_mass_one_and_the_stated_variance(family, n):
    variance = posterior(family, np.zeros(n), np.eye(n)).variance[0]
    t = np.log(n * variance) / 2 + np.linspace(-30, 12, 4201)
    log_area = float(mp.log(2 * mp.pi ** (n / 2) / mp.gamma(n / 2)))
    density = np.exp(log_area + n * t + log_generator(family, n, np.exp(2 * t)))
    assert_allclose(integrate.trapezoid([density, density * np.exp(2 * t)], t), [1, n * variance], rtol=1e-10)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 8, 9, 30, 201])
def test_laplace_mixture_has_its_bessel_density(n):
    u, order = np.geomspace(1e-20, 1e8, 15), 1 - mp.mpf(n) / 2
    exact = [2 * (v / 2) ** (order / 2) * mp.besselk(order, mp.sqrt(2 * v)) for v in map(mp.mpf, u)]
    expected = [float(mp.log(value)) - n / 2 * np.log(2 * np.pi) for value in exact]
    assert_allclose(log_generator("laplace_mixture", n, u), expected, rtol=1e-12, atol=1e-11)
    assert log_generator("laplace_mixture", n, 0) == pytest.approx(np.inf if n > 1 else -np.log(2) / 2)


def test_logistic_mixture_is_logistic_on_the_line():
    z = np.concatenate([[0], np.geomspace(1e-3, 1e8, 100)])
    assert_allclose(log_generator("logistic_mixture", 1, z**2), stats.logistic.logpdf(z), rtol=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_log_prob_under_jit_vmap_and_grad(family):
    q = posterior(family, LOC, SCATTER)

    def log_prob(loc, scatter, shape, w):
        return posterior(family, loc, scatter, shape).log_prob(w)

    w, step = np.vstack([POINTS[:, 0], LOC]), 1e-5 * np.eye(3)
    with jax.enable_x64(True):
        traced = jax.jit(jax.vmap(jax.value_and_grad(log_prob), (None, None, None, 0)))
        values, gradients = map(np.asarray, traced(LOC.copy(), SCATTER.copy(), q.shape_parameter, w))
    differences = (q.log_prob(w[:-1, None] - step) - q.log_prob(w[:-1, None] + step)) / 2e-5
    assert_allclose(values, q.log_prob(w), rtol=1e-12)
    assert_allclose(gradients[:-1], differences, rtol=1e-6, atol=1e-7)
    assert_allclose(gradients[-1], 0)


@pytest.mark.parametrize("family", FAMILIES)
def test_sample_in_single_precision_with_the_posterior_as_an_argument(family):
    q, x = posterior(family, LOC, SCATTER), np.array([1.0, 2.0, -1.0])

    @jax.jit
    def run(law, key):
        w = law.sample(key, (200, 100))
        return w, law.log_prob(w[0])

    w, log_prob = map(np.asarray, run(q, jax.random.key(1)))
    assert (w.shape, w.dtype) == ((200, 100, 3), np.float32)
    assert_allclose(log_prob, q.log_prob(w[0]), rtol=1e-4)
    z = (w - LOC) @ x / np.sqrt(x @ SCATTER @ x)
    assert stats.kstest(marginal(family, 3).survival(z.ravel()), "uniform").pvalue > 1e-4


@pytest.mark.parametrize("family", FAMILIES)
def test_log_prob_of_a_point_whose_square_overflows(family):
    assert posterior(family, LOC, SCATTER).log_prob([1e200, 0, 0]) == -np.inf


def test_single_precision_use_leaves_no_trace():
    q, w = posterior("gaussian", LOC / 3, SCATTER / 3), POINTS[0, 0]
    single = jax.jit(q.log_prob)
    single(w)
    with jax.enable_x64(True):
        assert_allclose(jax.jit(lambda w: q.log_prob(w))(w), q.log_prob(w), rtol=1e-13)
    assert not jax.config.jax_enable_x64


def test_inside_a_numpyro_model():
    def prior(loc):
        return mixture(
            [0.3, 0.7], [posterior("student_t", loc, SCATTER), posterior("gaussian", -loc, SCATTER)]
        )

    def model(loc):
        with numpyro.plate("copies", 4):
            return numpyro.sample("w", prior(loc))

    def run(loc):
        w = numpyro.handlers.seed(model, 0)(loc)
        return w, log_density(model, (loc,), {}, {"w": w})[0]

    w, joint = jax.jit(run)(LOC)
    assert w.shape == (4, 3)
    assert_allclose(joint, prior(LOC).log_prob(w).sum(), rtol=1e-5)


def test_draws_are_differentiable_in_the_location_and_scatter():
    def first_coordinate(loc, scale):
        q = posterior("student_t", loc, scale**2 * jnp.eye(3))
        return q.rsample(jax.random.key(0))[0]

    value, (by_loc, by_scale) = jax.jit(jax.value_and_grad(first_coordinate, (0, 1)))(LOC, 2.0)
    assert_allclose([*by_loc, by_scale], [1, 0, 0, (value - LOC[0]) / 2], rtol=1e-5)


def test_mixture_mean_covariance_and_sample():
    inner = mixture([0.5, 0.5], [posterior("gaussian", [-1], [[1]]), posterior("gaussian", [3], [[2]])])
    q = mixture([0.5, 0.5], [inner, posterior("gaussian", [5], [[0.5]])])
    assert_allclose(q.weights, [0.25, 0.25, 0.5])
    assert_allclose([q.mean[0], q.covariance[0, 0]], [3, 7])
    w = np.asarray(jax.jit(lambda key: q.sample(key, (50_000,)))(jax.random.key(0)))
    assert_allclose([w.mean(), w.var()], [3, 7], rtol=0.03)


def test_moments_that_do_not_exist():
    assert np.isnan(posterior("student_t", LOC, SCATTER, 1).mean).all()
    assert posterior("student_t", [0, 0], np.eye(2), 2).covariance.tolist() == [[np.inf, 0], [0, np.inf]]


@pytest.mark.parametrize("family", FAMILIES)
def test_pickling(family):
    q = posterior(family, LOC, SCATTER)
    copy = cloudpickle.loads(cloudpickle.dumps(q))
    assert copy.family_record is FAMILIES[family]
    assert_allclose(copy.log_prob(POINTS), q.log_prob(POINTS), rtol=0)


def test_arguments_are_copied_into_float64_numpy():
    loc, scatter = np.zeros(2), np.eye(2)
    q = posterior("student_t", loc, scatter, np.int64(3))
    loc += 1
    scatter *= 2
    assert (q.loc.tolist(), q.scatter.tolist(), q.shape_parameter) == ([0, 0], [[1, 0], [0, 1]], 3.0)
    assert posterior("gaussian", jnp.zeros(2), jnp.eye(2)).scatter.dtype == np.float64


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("cauchy", LOC, SCATTER), "Unknown family 'cauchy'.*student_t"),
        (("laplace", LOC, SCATTER), "laplace_mixture.*laplace_generator"),
        (("logistic", LOC, SCATTER), "logistic_mixture.*logistic_generator"),
        (("gaussian", LOC, SCATTER, 3), "takes no shape"),
        (("student_t", LOC, SCATTER, 0), "positive"),
        (("student_t", LOC, SCATTER, np.nan), "positive"),
        (("gaussian", [0, np.nan], np.eye(2)), r"loc\[1\] is nan"),
        (("gaussian", [0, 0], [[1, 0], [0, np.inf]]), r"scatter\[1, 1\] is inf"),
        (("gaussian", [0, 0], [[1, 0], [0]]), "array of numbers"),
        (("gaussian", 0, 1), "loc must be a vector"),
        (("gaussian", [0, 0], SCATTER), r"shape \(2, 2\)"),
        (("gaussian", [0, 0], [[1, 0.5], [0, 1]]), "symmetric"),
        (("gaussian", [0, 0], [[1, 2], [2, 1]]), "not positive definite.*-1 to 3"),
        (("gaussian", [0, 0], np.diag([1, 0])), "not positive definite"),
        (("gaussian", [0, 0], np.outer([0.7, 0.1], [0.7, 0.1])), "not positive definite"),
    ],
)
def test_bad_posteriors_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        posterior(*arguments)


@pytest.mark.parametrize(
    ("weights", "components", "message"),
    [
        ([0.5, 0.6], [ONE, ONE], "sum to 1"),
        ([1.5, -0.5], [ONE, ONE], "non-negative"),
        ([], [], "sum to 1"),
        ([1], [ONE, ONE], "as many weights"),
        ([0.5, 0.5], [ONE, posterior("gaussian", LOC, SCATTER)], "one dimension"),
        ([1], ["gaussian"], "posterior"),
    ],
)
def test_bad_mixtures_are_named(weights, components, message):
    with pytest.raises(InputError, match=message):
        mixture(weights, components)
