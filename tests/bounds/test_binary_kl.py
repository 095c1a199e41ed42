import json
import subprocess
import sys
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbverify.bounds.binary_kl import binary_kl, kl_inverse_lower, kl_inverse_upper, kl_moment
from pbverify.errors import InputError

REFERENCE = json.loads((Path(__file__).parents[1] / "reference_values.json").read_text())
FUNCTIONS = {"kl_inverse_upper": kl_inverse_upper, "kl_inverse_lower": kl_inverse_lower, "I_kl": kl_moment}
SMALLEST = 1e-290  # below this a double has no room for a relative error


def exact_kl(q, p):
    with mp.workdps(60 if min(q, p) > 1e-9 else 400):
        q, p = mp.mpf(float(q)), mp.mpf(float(p))
        if (p == 0 and q > 0) or (p == 1 and q < 1):
            return mp.inf
        return sum(a * mp.log(a / b) for a, b in [(q, p), (1 - q, 1 - p)] if a > 0)


def assert_safe_and_tight(q, budget):
    upper, lower = kl_inverse_upper(q, budget), kl_inverse_lower(q, budget)
    assert 0 <= lower <= q <= upper <= 1
    assert upper == 1 or exact_kl(q, upper) >= budget
    assert lower == 0 or exact_kl(q, lower) >= budget
    assert exact_kl(q, max(q, upper * (1 - 1e-12) - SMALLEST)) <= budget
    assert exact_kl(q, min(q, lower * (1 + 1e-12) + SMALLEST)) <= budget


def hard_risks(rng, count):
    small = 10 ** rng.uniform(-16, 0, count)
    return rng.permuted([rng.random(count), small, 1 - small, small**18], axis=0)[0]


@pytest.mark.parametrize("row", [row for row in REFERENCE if row["quantity"] in FUNCTIONS], ids=str)
def test_reference_values(row):
    value = FUNCTIONS[row["quantity"]](**row["params"])
    assert value == pytest.approx(float(row["value"]), rel=1e-12, abs=0)


def test_inverses_are_safe_and_tight_over_all_scales():
    rng = np.random.default_rng(0)
    for q in hard_risks(rng, 600):
        for budget in 10 ** rng.uniform(-35, 3), rng.choice([q, 1 - q]) * rng.choice([3, 720]) * rng.random():
            assert_safe_and_tight(q, budget)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.floats(0, 1), st.floats(min_value=0))
def test_inverses_are_safe_and_tight_at_the_edges(q, budget):
    assert_safe_and_tight(q, budget)


def test_kl_is_accurate_near_and_far_from_the_diagonal():
    rng = np.random.default_rng(1)
    q = hard_risks(rng, 600)
    near = q + np.minimum(q, 1 - q) * rng.choice([-1, 1], 600) * 10 ** rng.uniform(-12, 0, 600)
    for p in near, hard_risks(rng, 600):
        expected = [float(exact_kl(*pair)) for pair in zip(q, p, strict=True)]
        np.testing.assert_allclose(binary_kl(q, p), expected, rtol=1e-13, atol=SMALLEST)


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (binary_kl, (0, 0.001), -np.log1p(-0.001)),
        (binary_kl, (0, 0), 0),
        (binary_kl, (1, 1), 0),
        (binary_kl, (0.5, 0), np.inf),
        (binary_kl, (0, 1), np.inf),
        (binary_kl, (-0.0, 0.5), np.log(2)),
        (binary_kl, (1 + 2.3e-16, 0.5), np.log(2)),
        (kl_inverse_upper, (0.999995, 0.01), 1),
        (kl_inverse_upper, (1, 0.01), 1),
        (kl_inverse_upper, (0, 0.01), -np.expm1(-0.01)),
        (kl_inverse_upper, (0.1, 0.05), 0.22007860110692462),
        (kl_inverse_upper, (0.597, 2850), 1),
        (kl_inverse_upper, (0.3, 0), 0.3),
        (kl_inverse_lower, (-1e-17, 1), 0),
        (kl_inverse_lower, (0.3, np.inf), 0),
    ],
)
def test_inputs_that_trip_other_libraries(function, arguments, expected):
    value = function(*arguments)
    assert isinstance(value, float)
    assert value == pytest.approx(expected, rel=1e-12, abs=0)


def test_germain_2015_figure_4():
    budget = (5 + np.log(kl_moment(1000) / 0.05)) / 1000
    assert round(budget, 4) == 0.0117
    assert round(kl_inverse_lower(0.3, budget), 3) == 0.233
    assert round(kl_inverse_upper(0.3, budget), 3) == 0.373


def test_chernoff_interval_contains_the_exact_one_of_langford_2005():
    budget = np.log(1 / 0.05) / 100
    assert 0.25 < kl_inverse_lower(0.38, budget) < 0.30
    assert 0.47 < kl_inverse_upper(0.38, budget) < 0.52


def test_perez_ortiz_2021_table_1():
    budget = np.array([0.1383, 0.1856, 0.0810, 0.6857]) + np.log(2 * np.sqrt(60000) / 0.025) / 60000
    certificates = kl_inverse_upper([0.0951, 0.0742, 0.1531, 0.0235], budget)
    np.testing.assert_allclose(certificates, [0.3155, 0.3275, 0.3304, 0.5516], atol=1.5e-4)


@pytest.mark.parametrize("function", [binary_kl, kl_inverse_upper, kl_inverse_lower])
def test_large_arrays_broadcast_like_small_ones(function):
    first, second = np.linspace(0, 1, 301), np.linspace(0, 1, 101)
    expected = [function(q, second) for q in first]
    np.testing.assert_allclose(function(first[:, None], second), expected, rtol=1e-13)
    assert function([], 0.5).shape == (0,)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (kl_inverse_upper, (0.1, np.nan), "budget"),
        (kl_inverse_upper, (0.1, [1, -1e-3]), "budget.*-0.001"),
        (kl_inverse_lower, ([0.1, np.nan], 1), "q must.*nan"),
        (kl_inverse_lower, (1.001, 1), "q must.*1.001"),
        (binary_kl, (0.5, -0.1), "p must.*-0.1"),
        (binary_kl, ("half", 0.1), "number"),
        (binary_kl, ([0, 1], [0, 1, 1]), "broadcast"),
        (kl_moment, (0,), "positive integer"),
        (kl_moment, (2.5,), "positive integer"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)


def test_jax_is_not_imported():
    script = "import sys, pbverify.bounds.binary_kl; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
