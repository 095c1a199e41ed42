import json
from pathlib import Path

import jax
import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate

from pbverify.errors import InputError
from pbverify.theory.draws import draw
from pbverify.theory.families import FAMILIES
from pbverify.theory.moments import marginal, relu_moments, sign_moments
from pbverify.theory.posteriors import mixture, posterior

REFERENCE = json.loads((Path(__file__).parents[1] / "reference_values.json").read_text())
MOMENTS = {"sgn": sign_moments, "relu": relu_moments}


def at_margin(family, n, loc, scale=1.0, shape=None):
    """Return a posterior with a full scatter, and a point at which w′x has the given location and scale."""
    rng = np.random.default_rng(n)
    root = np.eye(n) + rng.normal(size=(n, n)) / (2 * n)
    x = np.eye(n)[0]
    scatter = root @ root.T
    return posterior(family, loc * x, scatter * scale**2 / scatter[0, 0], shape), x


@pytest.mark.parametrize("row", [row for row in REFERENCE if "family" in row["params"]], ids=str)
def test_reference_values(row):
    function, moment = row["quantity"].split("_")
    mean, variance = MOMENTS[function](*at_margin(**row["params"]))
    assert_allclose(mean if moment == "mean" else variance, float(row["value"]), rtol=1e-10)


@pytest.mark.parametrize("n", [1, 2, 3, 50, 1000])
def test_quadrature_recovers_the_gaussian_down_to_underflow(n):
    z = np.concatenate([[0, 1e-200, 1e-12], np.geomspace(1e-6, 37, 200)])
    tabulated, exact = marginal("power_exponential", n, 1.0), marginal("gaussian", n)
    for method in "density", "survival", "central", "excess":
        assert_allclose(getattr(tabulated, method)(z), getattr(exact, method)(z), rtol=1e-9)


@pytest.mark.parametrize("n", [2, 7, 1000])
def test_laplace_generator_has_its_bessel_density(n):
    z, order = np.sqrt(n) * np.array([1e-3, 0.5, 3, 12]), mp.mpf(n) / 2
    constant = mp.sqrt(mp.pi) * mp.gamma(order + 0.5)
    expected = [float((mp.mpf(a) / 2) ** order * mp.besselk(order, a) / constant) for a in z]
    assert_allclose(marginal("laplace_generator", n).density(z), expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("family", "shape"),
    [("laplace_generator", None), ("logistic_generator", None)]
    + [("power_exponential", beta) for beta in (0.1, 0.5, 3.0, 30.0)],
)
@pytest.mark.parametrize("n", [1, 2, 1000])
def test_quadrature_has_the_right_mass_and_variance(family, shape, n):
    law, variance = marginal(family, n, shape), FAMILIES[family].variance(np, n, shape)
    z = np.sqrt(variance) * np.array([1e-9, 0.3, 1])
    assert_allclose(law.central(z) + 2 * law.survival(z), 1, rtol=1e-10)
    assert_allclose(law.variance, variance, rtol=1e-9)


@pytest.mark.parametrize("nu", [2.01, 7, 99, 100, 400, 1e4, 1e7])
def test_student_tails_keep_their_digits(nu):
    a = np.array([1e-9, 0.5, 7.9, 8.1, 30])
    with mp.workdps(260):  # the tail is a difference from 1/2, and as small as 1e-198
        v, expected = mp.mpf(nu), []
        for z in map(mp.mpf, a):
            f = (1 + z * z / v) ** (-(v + 1) / 2) / (mp.sqrt(v) * mp.beta(v / 2, 0.5))
            tail = 0.5 - z * f * mp.hyp2f1((v + 1) / 2, 1, 1.5, z * z / (v + z * z))
            first, second = (v + z * z) * f / (v - 1), (v * tail + z * (v + z * z) * f) / (v - 2)
            expected.append([tail, first - z * tail, second - 2 * z * first + z * z * tail])
    law = marginal("student_t", 3, nu)
    assert_allclose(np.transpose([law.survival(a), *law.excess(a)]), np.array(expected, float), rtol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("a", [-1.5, 0.0, 8.0])
def test_marginal_agrees_with_its_own_density_on_both_sides(family, a):
    law = marginal(family, 3)
    expected = [
        sum(
            integrate.quad(lambda z, k=k: (z - a) ** k * law.density(z), *ends, epsabs=0, epsrel=1e-10)[0]
            for ends in [(a, abs(a)), (abs(a), np.inf)]
        )
        for k in range(3)
    ]
    assert_allclose([law.survival(a), *law.excess(a)], expected, rtol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_extreme_margins(family):
    law = marginal(family, 3)
    assert_allclose(law.survival([[-np.inf, -1e200], [0, np.inf]]), [[1, 1], [0.5, 0]], atol=1e-300)
    assert_allclose(sign_moments(*at_margin(family, 3, 1e-13)), [2e-13 * law.density(0), 1], rtol=1e-9)
    assert_allclose(relu_moments(*at_margin(family, 3, 1e200)), [1e200, law.variance], rtol=1e-12)
    assert_allclose(relu_moments(*at_margin(family, 3, -1e200)), [0, 0], atol=1e-300)


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(FAMILIES)), st.floats(-50, 50), st.floats(-200, 200))
def test_sign_is_odd_and_relu_is_homogeneous(family, loc, exponent):
    q, x = at_margin(family, 3, loc)
    factor = 10**exponent
    mean, variance = sign_moments(q, [x, -x, factor * x])
    assert_allclose(mean, mean[0] * np.array([1, -1, 1]), rtol=1e-10, atol=1e-100)
    assert_allclose(variance + mean**2, 1, rtol=1e-10)
    up, down, doubled = relu_moments(q, [x, -x, 2 * x])[0]
    assert_allclose([up - down, doubled], [loc, 2 * up], atol=1e-12)


@pytest.mark.parametrize(("nu", "finite"), [(0.5, 0), (1, 0), (1.01, 1), (2, 1), (2.01, 2)])
@pytest.mark.parametrize("loc", [-3.0, 0.0, 3.0])
def test_infinite_moments_are_infinite(nu, finite, loc):
    q, x = at_margin("student_t", 2, loc, shape=nu)
    for law in q, mixture([0.5, 0.5], [q, at_margin("gaussian", 2, 1.0)[0]]):
        assert np.isposinf(relu_moments(law, x)).tolist() == [finite < 1, finite < 2]


def test_mixture_moments_agree_with_draws():
    components = [at_margin(family, 3, loc)[0] for loc, family in enumerate(FAMILIES, -3)]
    q, x = mixture(np.arange(1, 8) / 28, components), np.array([[1, 0.5, 0], [-1, 0, 2]])
    margins = draw(np.random.default_rng(0), q, 400_000) @ x.T
    for moments, values in (sign_moments, np.sign(margins)), (relu_moments, np.maximum(margins, 0)):
        assert_allclose(moments(q, x), [values.mean(axis=0), values.var(axis=0)], rtol=0.02, atol=0.005)


def test_mixture_keeps_a_tiny_variance_and_ignores_a_weightless_component():
    (near, x), (far, _) = at_margin("gaussian", 2, 20.0), at_margin("gaussian", 2, 30.0)
    q = mixture([0.3, 0.7, 0], [near, far, at_margin("student_t", 2, 0.0, shape=1)[0]])
    assert_allclose(sign_moments(q, x)[1], float(4 * 0.3 * mp.ncdf(-20)), rtol=1e-10)
    assert_allclose(relu_moments(q, x), [27, 22])


def test_results_are_float64_for_a_posterior_that_went_through_jit():
    q, x = at_margin("student_t", 2, 0.5)
    mean, _ = relu_moments(jax.jit(lambda law: law)(q), x)
    assert mean.dtype == np.float64
    assert_allclose(mean, relu_moments(q, x)[0], rtol=1e-6)


@pytest.mark.parametrize("moments", MOMENTS.values())
@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([0, 0], "x is zero"),
        ([[1, 0], [0, 0]], "Row 1 of x is zero"),
        ([1, np.nan], r"x\[1\] is nan"),
        ([1, 2, 3], "dimension 2.*3"),
        (1.0, "shape"),
    ],
)
def test_bad_points_are_named(moments, x, message):
    with pytest.raises(InputError, match=message):
        moments(posterior("gaussian", [0, 0], np.eye(2)), x)
