from fractions import Fraction

import numpy as np
import pytest

import pbverify as pv

UNIT = pv.reals(0, 1)


def test_a_witness_is_small_and_round(judged):
    @pv.inequality(n=pv.integers(1, 12), x=pv.vectors("n"))
    def norms(x):
        return np.abs(x).sum(), 1.6 * np.linalg.norm(x)

    witness = judged(norms).witness
    assert witness.point["n"] == 3
    assert all(value == round(value) for value in witness.point["x"])
    assert (witness.case.lhs, witness.case.rhs) == norms(np.array(witness.point["x"]))


def test_a_claim_that_holds_reports_its_least_slack(judged):
    result = judged(pv.inequality(x=pv.reals(0.1, 10))(lambda x: (1, x + 1 / x)))
    assert (result.verdict, result.witness) == ("holds", None)
    assert result.slack == pytest.approx(2, rel=1e-3)
    assert result.typical_slack > 4


@pytest.mark.parametrize("sign", [1, -1])
def test_an_identity_fails_in_either_direction(sign, judged):
    assert judged(pv.identity(x=UNIT)(lambda x: (x, x + sign * 1e-7))).verdict == "refuted"


def test_an_inequality_fails_in_one_direction_only(judged):
    assert judged(pv.inequality(x=UNIT)(lambda x: (x, x + 1e-7))).verdict == "holds"


def test_arrays_compare_entry_by_entry(judged):
    case = judged(pv.inequality(x=UNIT)(lambda x: (np.array([0, 3, 1]), np.array([1, 2, 9])))).witness.case
    assert (case.lhs, case.rhs) == (3, 2)


def test_the_verdict_ignores_what_is_expected(judged):
    result = judged(pv.inequality(x=UNIT, expect="refuted")(lambda x: (x, 1)))
    assert (result.verdict, result.as_expected) == ("holds", False)


def test_a_precondition_keeps_the_search_and_the_witness_inside_it(judged):
    assert (
        judged(pv.inequality(x=UNIT, y=UNIT, given=lambda x, y: x <= y)(lambda x, y: (x, y))).verdict
        == "holds"
    )
    assert judged(pv.inequality(x=UNIT, given=lambda x: 0.33 < x < 0.37)(lambda x: (1, x))).witness.point[
        "x"
    ] == pytest.approx(0.35, abs=0.02)


def test_a_precondition_that_is_never_met_is_inconclusive(judged):
    result = judged(pv.inequality(x=UNIT, given=lambda x: x > 1)(lambda x: (x, 0)))
    assert (result.verdict, "precondition" in result.reason) == ("inconclusive", True)


def test_a_named_case_is_always_tried(judged):
    claim = pv.inequality(m=pv.integers(1, 10**6), cases=[{"m": 73_421}])(lambda m: (m == 73_421, 0))
    assert judged(claim).witness.point == {"m": 73_421}


def test_a_small_space_is_exhausted(judged):
    assert judged(pv.inequality(m=pv.integers(1, 1500))(lambda m: (m == 1237, 0))).witness.point == {
        "m": 1237
    }


def test_isolated_nans_are_counted_and_change_nothing(judged):
    result = judged(pv.inequality(x=UNIT)(lambda x: (x * np.log(x), 0)))
    assert (result.verdict, result.nans > 0) == ("holds", True)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: (np.sqrt(x - 0.2), 9), "NaN"),
        (lambda x: (1 / 0, x), "ZeroDivisionError"),
        (lambda x: x < 2, "two sides"),
        (lambda x: (np.ones(3), np.ones((3, 1))), "shapes"),
        (lambda x: (1j, 2), "real numbers"),
        (lambda x: (None, 2), "real numbers"),
    ],
)
def test_a_fault_is_an_error_with_its_line(function, cause, judged):
    result = judged(pv.inequality(x=UNIT)(function))
    assert result.verdict == "error"
    assert cause in result.reason
    assert f"test_points.py, line {function.__code__.co_firstlineno}" in result.reason


def test_exact_arithmetic_is_accepted(judged):
    assert judged(pv.inequality(m=pv.integers(1, 2000))(lambda m: (Fraction(m, 3), 2**m))).verdict == "holds"


def test_an_infinite_side_refutes_only_where_it_is_no_overflow(judged):
    assert judged(pv.inequality(x=UNIT)(lambda x: (np.inf, x))).verdict == "refuted"
    assert judged(pv.inequality(x=pv.reals(0, 1000))(lambda x: (np.log(np.exp(x)), x + 1))).verdict == "holds"


def test_a_claim_may_alter_its_arguments(judged):
    def doubled(x):
        x *= 2
        return x.sum(), 5

    assert judged(pv.inequality(x=pv.vectors(2))(doubled)).witness.case.lhs <= 12


def test_the_steps_of_a_proof_get_verdicts_of_their_own(judged):
    def step(name, factor):
        def sides(x):
            return x, factor * x

        sides.__name__ = name
        return pv.costly(20)(pv.inequality(x=pv.reals(1, 2))(sides))

    broken = judged(
        pv.inequality(x=UNIT, steps=[step("a", 2), step("b", 0.9), step("c", 0.5)])(lambda x: (x, 1))
    )
    sound = judged(pv.inequality(x=UNIT, steps=[step("a", 2), step("b", 5), step("c", 1)])(lambda x: (x, 1)))
    assert (broken.verdict, broken.proof.verdict, broken.proof.first_break) == ("holds", "refuted", "b")
    assert (sound.proof.verdict, sound.proof.loosest_step) == ("holds", "b")
