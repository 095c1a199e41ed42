import math

import pytest

from pbverify.results.cases import BoundCase, ExpectationCase, PointCase
from pbverify.results.wording import describe_doubt, describe_failure, describe_outcome


def bound(**changes):
    fields = {
        "point": {},
        "verdict": "refuted",
        "method": "sampled",
        "delta": 0.05,
        "log_delta": math.log(0.05),
        "trials": 2000,
        "failures": 800,
        "failure_interval": (0.33339, 0.46661),
    }
    return BoundCase(source="sphere:n=1", n=1, m=10, **fields | changes)


def mean(**changes):
    fields = {"verdict": "refuted", "expected": 0.25, "interval": (0.4, 0.6), "resolution": 0.1}
    return ExpectationCase(point={}, draws=1024, estimate=0.5, **fields | changes)


def test_a_witness_has_the_digits_to_be_checked_by_hand():
    case = PointCase(point={"x": 1.00000000001}, verdict="refuted", lhs=1.00000000002, rhs=1, tolerance=0)
    assert describe_failure(case) == (
        "At x = 1.00000000001: the left side is 1.00000000002 and the right side is 1."
    )


@pytest.mark.parametrize(
    ("case", "ending"),
    [
        (mean(), "1,024 fresh draws give 0.5 ± 0.1, but the closed form gives 0.25"),
        (mean(verdict="holds", expected=0.45), "1,024 draws give 0.5 ± 0.1, and the closed form gives 0.45"),
        (bound(), "at least 0.3333, above δ = 0.05 (800 of 2,000 fresh samples)"),
        (bound(verdict="holds", delta=0.5), "at most 0.4667, and δ = 0.5 (800 of 2,000 samples)"),
        (bound(method="splitting"), "at least 0.3333, above δ = 0.05 (by splitting)"),
        (bound(delta=0, log_delta=-1400), "above δ = 9.7e-609 (800 of 2,000 fresh samples)"),
        (
            bound(method="exact", log_failure=math.log(0.050001), failure_interval=(0.050001,) * 2),
            "0.050001, above δ = 0.05 (exact sum)",
        ),
        (
            bound(method="exact", delta=0, log_delta=-1400, log_failure=-1399.9),
            "log probability -1399.9, above ln δ = -1400 (exact sum)",
        ),
    ],
)
def test_an_outcome_gives_both_numbers_and_its_evidence(case, ending):
    assert "".join(describe_outcome(case)).endswith(ending)


@pytest.mark.parametrize(
    ("case", "remedy"),
    [
        (bound(delta=1e-4), "about 184,207 trials"),
        (bound(delta=1e-12), "an exact sum"),
        (mean(rhat=1.2, ess=900.0, divergences=0), "R-hat at most 1.01"),
        (mean(resolution=math.inf), "`range`"),
        (mean(rhat=1.0, ess=900.0, divergences=0), "--effort"),
    ],
)
def test_a_doubt_says_what_would_settle_it(case, remedy):
    assert remedy in describe_doubt(case, false_alarm=1e-6, max_rhat=1.01, min_ess=400)
