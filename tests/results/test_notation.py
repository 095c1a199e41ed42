import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pbverify.results import notation


@pytest.mark.parametrize(
    ("x", "text"),
    [
        (2.2249, "2.22"),
        (0.05, "0.05"),
        (20000.0, "20000"),
        (-1.2345e-9, "-1.23e-9"),
        (3e12, "3e12"),
        (-0.0, "0"),
        (-math.inf, "-inf"),
        (math.nan, "nan"),
        (None, ""),
    ],
)
def test_number(x, text):
    assert notation.number(x) == text


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(allow_nan=False))
def test_limits_are_rounded_outwards(x):
    assert float(notation.lower(x)) <= x <= float(notation.upper(x))


def test_a_round_limit_is_not_rounded_further():
    assert notation.interval((0.05, 0.07)) == "[0.05, 0.07]"


def test_close_numbers_are_told_apart():
    assert notation.apart(1.0000002, 1.0000001) == ("1.0000002", "1.0000001")


@pytest.mark.parametrize(("slack", "text"), [(0.99996, "0.99996"), (1 - 1e-15, "1"), (4.4712, "4.47")])
def test_only_a_tight_bound_has_slack_one(slack, text):
    assert notation.factor(slack) == text


def test_probability_below_the_smallest_double():
    assert notation.probability(-1400) == "9.7e-609"


@pytest.mark.parametrize(
    ("numeral", "text"), [("-1.5e-9", "−1.5×10⁻⁹"), ("[1e-12, 2.1e8]", "[10⁻¹², 2.1×10⁸]"), ("-inf", "−∞")]
)
def test_typeset(numeral, text):
    assert notation.typeset(numeral) == text


def test_small_arguments_are_written_out_and_large_ones_described():
    source = {"name": "found", "atoms": [[1.0], [-1.0]], "weights": [0.25, 0.75]}
    point = {"source": source, "x": [0.5] * 30, "scatter": [[1.0] * 9] * 9}
    assert notation.arguments(point) == (
        "source = found (atoms = [[1], [-1]], weights = [0.25, 0.75]), "
        "x = (30 entries), scatter = (9 × 9 matrix)"
    )


@pytest.mark.parametrize(
    ("value", "full", "brief"),
    [
        (1 / 3, "0.333333333333", "0.333"),
        ([[1.0, 0.0], [0.0, 1.0]], "[[1, 0], [0, 1]]", "(2 × 2 matrix)"),
        (
            {"family": "gaussian", "shape": None, "loc": [0.12345]},
            "gaussian (loc = [0.12345])",
            "gaussian (loc = [0.123])",
        ),
        ({"name": "P(1) = 1", "atoms": [[1.0]], "weights": [1.0]}, "{P(1) = 1}", "{P(1) = 1}"),
    ],
)
def test_an_argument_in_full_and_in_brief(value, full, brief):
    assert (notation.argument(value), notation.argument(value, notation.BRIEF)) == (full, brief)
