"""A witness's further values. The catalogue's are worked through here as a reader would, from the values alone."""

import math

import numpy as np
import pytest

import pbverify as pv
from pbverify.catalogue import catalogue
from pbverify.claims.loader import with_steps
from pbverify.engine.explanation import explained
from pbverify.results.cases import PointCase
from pbverify.results.verdicts import Witness


def at(claim, **point):
    case = PointCase(point={}, verdict="refuted", lhs=1, rhs=0, tolerance=0)
    return explained(claim, Witness(point=claim.domain.dump(claim.domain.load(point)), summary="", case=case))


def built_in(id):
    return next(claim for claim in with_steps(catalogue()) if claim.id == id)


def test_a_bound_shows_values_of_its_failing_sample():
    coin = pv.finite_source([0, 1], [0.7, 0.3])

    @pv.bound(source=coin, m=10, delta=0.01, shows=lambda sample: {"q": sample.centre[0], "c": math.inf})
    def narrow(sample):
        return sample.centre[:, 0], 0.45

    witness = pv.check(narrow, effort="quick", workers=1)[0].witness
    assert witness.values == {"q": [witness.case.example["lhs"]], "c": "inf"}


@pytest.mark.parametrize("shows", [lambda x: 1 / 0, lambda x: [x]])
def test_a_mistake_in_shows_is_reported_and_spares_the_verdict(shows):
    @pv.inequality(x=pv.choices(1, 2), shows=shows)
    def false(x):
        return x, 0

    result = pv.check(false, effort="quick", workers=1)[0]
    assert result.verdict == "refuted"
    assert "could not be computed" in result.witness.remark


@pytest.mark.parametrize(
    "option",
    [{"symbols": {"y": "a"}}, {"shows": lambda y: {}}, {"shows": {}}, {"printed": "no"}, {"paper": 1}],
)
def test_a_malformed_option_is_refused(option):
    with pytest.raises(pv.InputError):
        pv.inequality(x=1, **option)(lambda x: (x, x))


def test_rows_are_shown_as_the_step_uses_them():
    step = built_in("lemma_7_step_6_both_terms")
    point = {"n": 2, "m": 5, "old": np.array([-1.0, 0]), "new": np.ones(2), "others": np.array([-1.0, 0])}
    values = at(step, **point).values

    def gap(first, second):
        return np.linalg.norm(np.outer(*[values[first]] * 2) - np.outer(*[values[second]] * 2), 2)

    assert gap("old", "new") / 5 + gap("A", "C") / 25 == pytest.approx(step(**point)[0])


def test_the_level_behind_an_exact_tail_is_shown():
    step, m = built_in("lemma_7_step_32_conclusion"), 9000
    values = at(step, p=0.26, m=m).values
    share = values["k"] / m
    radius = (m - 1) / m**1.5 * math.sqrt(-2 * values[r"\ln\delta"]) + 2 / math.sqrt(m) + 2 / m
    assert (values[r"\Sigma_d"] - 4 * share * (1 - share), radius) == pytest.approx(step(0.26, m))


def test_theorem_5s_right_side_follows_from_what_is_shown():
    m, n, delta = 37, 30, 0.01
    witness = pv.coverage(
        "theorem_5_printed", source=f"sphere:n={n}", m=m, delta=delta, trials=50, workers=1
    )[0].witness
    a, beta = witness.values["a"], witness.values[r"\beta"]
    bracket = a * (beta**2 + n * n / a) + n * (math.log(a) - n * math.log(n / a)) - n
    assert bracket / (2 * m) + 2 * math.log(6 * math.sqrt(m) / delta) == pytest.approx(
        witness.case.example["rhs"]
    )
    assert witness.case.example["rhs"] < 0 <= witness.case.example["lhs"]
