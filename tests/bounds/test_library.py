"""What every function of `pv.bounds` promises, against the papers' formulas written out in mpmath."""

import inspect
import subprocess
import sys
from functools import partial

import jax
import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pbverify as pv


def kl_inverse(q, budget, end=1):
    """Bisect between q and `end` on the definition."""
    inside, outside = q, mp.mpf(end)
    for _ in range(90):
        p = (inside + outside) / 2
        if p in (0, 1):
            break
        divergence = sum(a * mp.log(a / b) for a, b in [(q, p), (1 - q, 1 - p)] if a > 0)
        inside, outside = (p, outside) if divergence <= budget else (inside, p)
    return inside


def budget(kl, m, delta):
    return (kl + mp.log(2 * mp.sqrt(m) / delta)) / m


def pac_bayes_bernstein(risk, kl, m, delta, variance):
    c, half = mp.mpf("1.15"), delta / 2
    nu_1 = max(mp.ceil(mp.log(mp.sqrt((mp.e - 2) * m / (4 * mp.log(1 / half))), c)) + 1, 1)
    nu_2 = mp.ceil(mp.log(mp.sqrt((m - 1) / mp.log(1 / half) + 1) / 2 + 0.5, c))
    k_1, k_2 = kl + mp.log(nu_1 / half), kl + mp.log(nu_2 / half)
    v = min(variance + (1 + c) * mp.sqrt(variance * k_2 / (2 * (m - 1))) + 2 * c * k_2 / (m - 1), 0.25)
    if mp.sqrt(k_1 / ((mp.e - 2) * v)) <= mp.sqrt(m):
        return risk + (1 + c) * mp.sqrt((mp.e - 2) * v * k_1 / m)
    return risk + 2 * k_1 / m


def unexpected_bernstein(risk, kl, m, delta, second_moment):
    k = max(int(mp.ceil(mp.log(mp.sqrt(m / mp.log(1 / delta)) / 2, 2))), 1)
    gammas = [mp.mpf(2) ** -j for j in range(1, k + 1)]
    return min(
        risk + (-g - mp.log(1 - g)) / g * second_moment + (kl + mp.log(k / delta)) / (g * m) for g in gammas
    )


def split_kl(risk, kl, m, delta, excess, split):
    shortfall, allowed = split + excess - risk, budget(kl, m, delta / 2)
    above, below = kl_inverse(excess / (1 - split), allowed), kl_inverse(shortfall / split, allowed, end=0)
    return split + (1 - split) * above - split * below


def c_bound(risk, kl, m, delta, disagreement):
    r = min(kl_inverse(risk, budget(kl, m, delta / 2)), 0.5)
    return 1 - (1 - 2 * r) ** 2 / (1 - 2 * kl_inverse(disagreement, budget(2 * kl, m, delta / 2), end=0))


ORACLES = {
    "maurer": lambda risk, kl, m, delta: kl_inverse(risk, budget(kl, m, delta)),
    "mcallester": lambda risk, kl, m, delta: risk + mp.sqrt(budget(kl, m, delta) / 2),
    "catoni": lambda risk, kl, m, delta, c: (
        (1 - mp.exp(-c * risk - (kl - mp.log(delta)) / m)) / (1 - mp.exp(-c))
    ),
    "pac_bayes_lambda": lambda risk, kl, m, delta, lam: (
        risk / (1 - lam / 2) + budget(kl, m, delta) / (lam * (1 - lam / 2))
    ),
    "time_uniform": lambda risk, kl, m, delta: kl_inverse(
        risk, (kl + mp.log(mp.sqrt(mp.pi * (m + 4 / mp.pi - 1)) / delta)) / m
    ),
    "single_draw": lambda risk, log_ratio, m, delta: kl_inverse(risk, budget(log_ratio, m, delta)),
    "pac_bayes_bernstein": pac_bayes_bernstein,
    "unexpected_bernstein": unexpected_bernstein,
    "split_kl": split_kl,
    "first_order": lambda risk, kl, m, delta: 2 * kl_inverse(risk, budget(kl, m, delta)),
    "tandem": lambda tandem_risk, kl, m, delta: 4 * kl_inverse(tandem_risk, budget(2 * kl, m, delta)),
    "c_bound": c_bound,
    "hoeffding": lambda risk, m, delta: risk + mp.sqrt(mp.log(1 / delta) / (2 * m)),
    "chernoff": lambda risk, m, delta: kl_inverse(risk, mp.log(1 / delta) / m),
    "monte_carlo": lambda risk, draws, delta: kl_inverse(risk, mp.log(1 / delta) / draws),
    "bernstein": lambda risk, m, delta, true_variance: (
        risk + mp.sqrt(2 * true_variance * mp.log(1 / delta) / m) + mp.log(1 / delta) / (3 * m)
    ),
    "maurer_pontil": lambda risk, m, delta, variance: (
        risk + mp.sqrt(2 * variance * mp.log(2 / delta) / m) + 7 * mp.log(2 / delta) / (3 * (m - 1))
    ),
}
CASES = 40
TYPICAL = {
    **dict.fromkeys(["risk", "tandem_risk"], 0.1),
    **dict.fromkeys(["kl", "log_ratio"], 20.0),
    **dict.fromkeys(["m", "draws"], 5000),
    **dict.fromkeys(["variance", "true_variance", "second_moment", "excess"], 0.03),
    **dict.fromkeys(["c", "lam", "split"], 0.4),
    "delta": 0.05,
    "disagreement": 0.15,
    "errors": 500,
    "radius": 2.0,
}
WRONG = {
    **dict.fromkeys(["risk", "tandem_risk", "excess"], (-0.01, 1.01)),
    **dict.fromkeys(["m", "draws"], (0, 10.5, np.inf)),
    **dict.fromkeys(["delta", "split"], (0, 1)),
    **dict.fromkeys(["c", "radius"], (0, np.inf)),
    "kl": (-0.01,),
    "log_ratio": (),
    "lam": (0, 2),
    "variance": (-0.01, 0.6),
    "true_variance": (-0.01, 0.3),
    "second_moment": (0.005, 0.2),
    "disagreement": (-0.01, 0.2),
    "errors": (-1, 0.1, 5001),
}
RADII = ["centre_radius", "covariance_radius", "thesis_covariance_radius", "sharp_covariance_radius"]
ELEMENTWISE = [*ORACLES, "binomial", "hoeffding_bentkus", *RADII]


def arguments(name, values):
    return {
        key: values[key] for key in inspect.signature(getattr(pv.bounds, name)).parameters if key in values
    }


def random_cases(seed, count=CASES):
    """Arguments at all scales, which both precisions hold exactly."""
    rng = np.random.default_rng(seed)

    def scales(low, high):
        return 10 ** rng.uniform(low, high, count)

    risk = rng.permuted([rng.random(count) / 2, scales(-9, 0), 1 - scales(-5, 0), np.zeros(count)], axis=0)[0]
    risk, split = np.float32([risk, rng.uniform(0.05, 0.95, count)]).astype(float)
    m, share = np.rint(scales(0.3, 7)), rng.uniform(0.05, 0.95, count)
    least_excess = np.maximum(risk - split, 0)
    values = {
        **dict.fromkeys(["risk", "tandem_risk"], risk),
        **dict.fromkeys(["m", "draws"], m),
        **dict.fromkeys(["variance", "true_variance"], share * risk * (1 - risk)),
        "kl": scales(-3, 3) * (share > 0.2),
        "log_ratio": rng.normal(0, 15, count),
        "delta": 0.9 * scales(-12, 0),
        "c": scales(-3, 1.5),
        "lam": 2 * rng.uniform(0.01, 0.99, count),
        "second_moment": risk**2 + share * risk * (1 - risk),
        "excess": least_excess + share * ((1 - split) * risk - least_excess),
        "split": split,
        "disagreement": 2 * share * risk * (1 - risk),
    }
    return {key: np.float32(value).astype(float) for key, value in values.items()}


def exact(name, cases):
    with mp.workdps(45):
        rows = zip(*cases.values(), strict=True)
        return np.array([min(ORACLES[name](*map(mp.mpf, row)), 1) for row in rows])


@pytest.mark.parametrize("name", ORACLES)
def test_the_formula_rounded_up_in_numpy_and_in_both_precisions_of_jax(name):
    function, cases = getattr(pv.bounds, name), arguments(name, random_cases(0))
    truth, found = exact(name, cases), [(function(**cases), 1e-12)]
    for double, tolerance in (True, 1e-12), (False, 2e-4):
        with jax.enable_x64(double):
            found.append((np.asarray(jax.jit(jax.vmap(function))(**cases), dtype=float), tolerance))
    assert (truth < 1).sum() > CASES / 4
    for values, tolerance in found:
        assert (values >= truth).all()
        tolerance *= 100 if name == "single_draw" else 1  # Its log-ratio may cancel the other terms.
        assert (values <= np.minimum(truth * (1 + tolerance) + 1e-25, 1)).all()


@pytest.mark.parametrize("name", ORACLES)
def test_gradients_are_those_of_the_formula_and_finite_at_the_edges(name):
    point = {key: float(value) for key, value in arguments(name, TYPICAL).items()}
    empty = dict.fromkeys(["risk", "tandem_risk", "variance", "true_variance", "second_moment"], 0.0)
    empty |= {"excess": 0.0, "disagreement": 0.0, "kl": 0.0, "log_ratio": -50.0}
    full = empty | {"risk": 1.0, "tandem_risk": 1.0, "second_moment": 1.0, "excess": 0.6}
    objective = jax.value_and_grad(lambda values: getattr(pv.bounds, name)(**values))
    gradient = jax.jit(objective, compiler_options={"xla_backend_optimization_level": 0})

    def formula(key, value):
        return ORACLES[name](**{key: mp.mpf(value) for key, value in point.items()} | {key: value})

    slopes = gradient(point)[1]
    with mp.workdps(30):
        for key, value in point.items():
            expected = mp.diff(partial(formula, key), value, h=value * 1e-8)
            assert slopes[key] == pytest.approx(float(expected), rel=1e-3), key
    for edge in empty, full, {"kl": np.inf, "log_ratio": np.inf}, {"kl": -1e-6}:
        assert np.isfinite(jax.tree.leaves(gradient(point | arguments(name, edge)))).all(), edge
    for key in point:
        for wrong in *WRONG[key], np.nan:
            assert np.isnan(gradient(point | {key: float(wrong)})[0]), (key, wrong)


def test_the_kl_inverse_has_second_derivatives_and_its_whole_slope_at_a_kl_of_zero():
    with jax.enable_x64(True), mp.workdps(40):
        curvature = jax.jit(jax.hessian(pv.kl_inverse_upper))(0.1, 0.05)
        slope = jax.grad(lambda kl: pv.bounds.maurer(0.1, kl, 100, 0.05))
        assert float(slope(0.0)) == pytest.approx(float(slope(1e-9)))
        expected = mp.diff(lambda q: kl_inverse(q, 0.05), 0.1, n=2, h=1e-6)
    assert float(curvature) == pytest.approx(float(expected), rel=1e-7)


def test_a_tiny_concrete_delta_survives_single_precision():
    traced = jax.jit(lambda risk: pv.bounds.maurer(risk, 5.0, 10**12, 1e-300))(0.1)
    assert traced == pytest.approx(pv.bounds.maurer(0.1, 5.0, 10**12, 1e-300), rel=1e-5)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_arguments_outside_the_assumptions_are_refused_by_name(name):
    point = arguments(name, TYPICAL)
    for key in point:
        for wrong in *WRONG[key], np.nan, "many":
            for value in wrong, [point[key], wrong]:
                with pytest.raises(pv.InputError, match=rf"\b{key} must"):
                    getattr(pv.bounds, name)(**point | {key: value})


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_broadcasting(name):
    function, point = getattr(pv.bounds, name), arguments(name, TYPICAL)
    first = next(iter(point))
    values, deltas = point[first] * np.array([1, 1.5, 1]), np.array([[0.1], [0.01]])
    expected = [[function(**point | {first: v, "delta": delta}) for v in values] for delta in deltas[:, 0]]
    assert isinstance(expected[0][0], float)
    assert_allclose(function(**point | {first: values, "delta": deltas}), expected, rtol=1e-14)
    assert_allclose(function(**point | {first: values, "delta": 0.1}), expected[0], rtol=1e-14)
    assert function(**point | {first: []}).shape == (0,)
    with pytest.raises(pv.InputError, match="broadcast"):
        function(**point | {first: values, "delta": [0.1, 0.01]})


@pytest.mark.parametrize("name", [name for name in ORACLES if "kl" in arguments(name, TYPICAL)])
def test_an_infinite_divergence_gives_one(name):
    assert getattr(pv.bounds, name)(**arguments(name, TYPICAL | {"kl": np.inf, "variance": 0})) == 1


def test_rounding_errors_in_the_arguments_are_forgiven():
    assert pv.bounds.maurer(-1e-17, -1e-15, 100, 0.05) == pv.bounds.maurer(0, 0, 100, 0.05)
    assert pv.bounds.hoeffding(np.float32(1.0000001), 100, 0.05) == 1
    assert pv.bounds.binomial(0.07 * 100, 100, 0.05) == pv.bounds.binomial(7, 100, 0.05)


def test_a_sample_variance_needs_two_rows():
    for name in "maurer_pontil", "pac_bayes_bernstein":
        with pytest.raises(pv.InputError, match="at least 2"):
            getattr(pv.bounds, name)(**arguments(name, TYPICAL | {"m": 1}))


@pytest.mark.parametrize("name", ["binomial", "hoeffding_bentkus", *RADII])
def test_what_jax_cannot_trace_says_so(name):
    with pytest.raises(pv.InputError, match=f"{name} needs concrete"):
        jax.jit(getattr(pv.bounds, name))(**arguments(name, TYPICAL))


def test_the_radii():
    m, level, radius = 400, np.log(20), 2.0
    expected = [
        radius * (2 + np.sqrt(2 * level)) / 20,
        2 * radius**2 * (2 + np.sqrt(2 * np.log(40))) / 20,
        2 * radius**2 * (399 * np.sqrt(2 * level) + 2 * 420) / 8000,
        radius**2 * (np.sqrt(1 / 300) + 1 / 400 + 2 * 399 * np.sqrt(2 * level) / 8000),
    ]
    for name, value in zip(RADII, expected, strict=True):
        function = getattr(pv.bounds, name)
        assert value < function(m, 0.05, radius) < value * (1 + 1e-13)
        assert function(m, radius=radius, log_delta=-level) == pytest.approx(value)
        with pytest.raises(pv.InputError, match="either delta or log_delta"):
            function(m)


def test_no_bound_imports_jax():
    calls = "; ".join(f"pv.bounds.{name}(**{arguments(name, TYPICAL)})" for name in ELEMENTWISE)
    others = "pv.bounds.betting([0.5], 0.05); pv.bounds.theorem_5(0.1, [1], [[1]], [[1]], 0.05)"
    script = f"import sys, pbverify as pv; {calls}; {others}; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
