"""The closed forms under `jit` and `grad`, against their values in NumPy and differences of those."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pbverify as pv
from pbverify.numerics.arrays import namespace

#: Compiling is nearly all that these tests cost, so they skip the optimiser.
jit = partial(jax.jit, compiler_options={"xla_backend_optimization_level": 0})
X, Y = np.array([[1.0, 0.5], [-0.3, 0.2], [2.0, -9.0], [0.0, 0.0]]), np.array([1, -1, 1, 1])
#: The location, the Cholesky factor and ν: a general point, the usual start of a fit, and far in the tails.
POINTS = np.array([[1.0, -0.4, 0.8, 0.3, 1.2, 4.5], [0, 0, 1, 0, 1, 3.0], [9.0, 3.0, 1.0, 0.1, 0.5, 300.0]])


def law(family, point):
    factor = namespace(point).array([[point[2], 0], [point[3], point[4]]])
    return pv.posterior(family, point[:2], factor @ factor.T, point[5] if family == "student_t" else None)


def differences(function, point, step=1e-5):
    return np.array(
        [(function(point + h) - function(point - h)) / (2 * step) for h in step * np.eye(len(point))]
    ).T


def assert_traced_like_concrete(function, points=POINTS):
    with jax.enable_x64(True):
        traced = jit(jax.jacrev(lambda point: (value := function(point), value), has_aux=True))
        for point in points:
            slopes, value = traced(point)
            assert_allclose(value, function(point), rtol=1e-9, atol=1e-14)
            assert_allclose(slopes, differences(function, point), rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("family", ["gaussian", "student_t", "laplace_mixture", "logistic_mixture"])
def test_moments_and_risks(family):
    def closed_forms(point):
        q = law(family, point)
        values = pv.gibbs_risk(q, X, Y), pv.hinge_risk(q, X, Y), *pv.sign_moments(q, X[:3])
        return namespace(point).hstack([*values, *pv.relu_moments(q, X[:3])])

    # Laplace's density has a cusp, across which a difference is only accurate to first order.
    assert_traced_like_concrete(closed_forms, POINTS + 1e-3 * (family == "laplace_mixture"))


def test_a_mixtures_weights_and_covariance():
    def closed_forms(point):
        xp = namespace(point)
        q = pv.mixture(
            xp.array([point[5] / 10, 1 - point[5] / 10]), [law("gaussian", point), law("gaussian", POINTS[0])]
        )
        return xp.hstack([pv.gibbs_risk(q, X, Y), *pv.relu_moments(q, X[0]), q.covariance.ravel()])

    assert_traced_like_concrete(closed_forms, POINTS[:2])


@pytest.mark.parametrize(
    ("q", "p"),
    [
        ("gaussian", "gaussian"),
        ("student_t", "gaussian"),
        ("logistic_generator", "gaussian"),
        ("student_t", "student_t"),
        ("gaussian", "student_t"),
    ],
)
def test_divergences_in_both_arguments(q, p):
    def divergence(point):
        return pv.kl_divergence(law(q, point[:6]), law(p, point[6:]))

    # In the second pair the scatters are equal, and so are all their relative eigenvalues.
    assert_traced_like_concrete(divergence, np.hstack([POINTS, POINTS[[2, 1, 0]] + [0.5, 0, 0, 0, 0, 1]]))


def test_the_student_divergence_has_its_hessian_and_survives_single_precision():
    def divergence(point):
        return pv.kl_divergence(law("student_t", point), law("student_t", POINTS[0]))

    single = jit(jax.value_and_grad(divergence))(POINTS[1])
    assert_allclose(
        np.hstack(single), [divergence(POINTS[1]), *differences(divergence, POINTS[1])], rtol=1e-3
    )
    with jax.enable_x64(True):
        hessian = jit(jax.hessian(divergence))(POINTS[1].copy())
    expected = differences(lambda point: differences(divergence, point, 1e-3), POINTS[1], 1e-3)
    assert_allclose(hessian, expected, atol=1e-4)


@pytest.mark.parametrize(("double", "tolerance"), [(True, 1e-11), (False, 2e-4)])
def test_students_traced_tail_at_every_shape(double, tolerance):
    z = np.concatenate([[0, -1e-9, 2.4999, 2.5], np.linspace(-3, 8, 45), np.geomspace(1e-3, 1e8, 23)])
    with jax.enable_x64(double):
        traced = jit(lambda nu, z: pv.marginal("student_t", 1, nu).survival(z))
        for nu in 0.05, 1.0, 2.5, 6.25, 30.0, 1e3, 1e8, 1e16:
            assert_allclose(
                traced(nu, z), pv.marginal("student_t", 1, nu).survival(z), rtol=tolerance, atol=1e-30
            )


def test_traced_data_and_the_bound_as_an_objective():
    prior = law("gaussian", POINTS[1])

    @jit
    @jax.value_and_grad
    def objective(loc, X, y):
        q = pv.posterior("gaussian", loc, jnp.ones(2))
        return pv.bounds.maurer(pv.gibbs_risk(q, X, y), pv.kl_divergence(q, prior), 1000, 0.05)

    start, slope = objective(jnp.zeros(2), X, Y)
    assert objective(-slope, X, Y)[0] < start
    assert np.isnan(objective(jnp.zeros(2), X, np.array([1, 0, 1, 1]))[0])


def test_what_has_no_traced_form_says_so():
    with pytest.raises(pv.InputError, match="from a table"):
        jit(lambda point: pv.gibbs_risk(law("laplace_generator", point), X, Y))(POINTS[0])
    with pytest.raises(pv.InputError, match="over draws"):
        jit(lambda point: pv.kl_divergence(law("gaussian", point), law("laplace_mixture", point)))(POINTS[0])
