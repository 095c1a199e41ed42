"""False claims that need a tuned parameter on a product of coins, a rare event inside `rng`, or small integers.

The plugin runs each of them as a test.
"""

import logging

import numpy as np
from scipy import special

import pbverify as pv

CLASS = {
    "n": pv.integers(1, 10),
    "source": pv.loss_sources("n"),
    "m": pv.integers(2, 100),
    "delta": pv.reals(1e-6, 0.5, log=True),
    "rate": pv.reals(0.1, 100, log=True),
    "expect": "refuted",
}
SIDE = pv.integers(1, 1000)


@pv.bound(**CLASS)
def alquier_without_its_divergence(sample, source, m, delta, rate):
    gap = source.centre[sample.centre.argmin(axis=1)] - sample.centre.min(axis=1)
    return gap, rate / (8 * m) - np.log(delta) / rate


@pv.bound(**CLASS, sharpness=pv.reals(0, 100))
def prior_learnt_on_rows_that_are_used_again(sample, source, m, delta, rate, sharpness):
    prior = special.softmax(-sharpness * sample.split(m // 2)[0].centre, axis=1)
    moment = special.logsumexp(rate * (source.centre - sample.centre), b=prior, axis=1)
    return moment, rate**2 / (8 * m) - np.log(delta)


@pv.bound(
    source=pv.named_source("two-point"),
    m=pv.integers(1, 200),
    delta=CLASS["delta"],
    stay=pv.reals(0.5, 0.99),
    expect="refuted",
)
def chain_with_half_its_variance(sample, rng, m, delta, stay):
    turns = np.where(rng.random((len(sample), m)) < stay, 1, -1).cumprod(axis=1)
    signs = (2 * rng.integers(2, size=(len(sample), 1)) - 1) * turns
    return signs.mean(axis=1), np.sqrt(-np.log(delta) / (m * (1 - stay)))


@pv.identity(a=SIDE, b=SIDE, c=SIDE, given=lambda a, b, c: a**2 + b**2 == c**2, expect="refuted")
def every_hypotenuse_is_a_multiple_of_five(c):
    return c % 5, 0


def test_a_witness_may_shrink_to_a_point_with_nothing_left_to_round():
    @pv.inequality(p=pv.simplex(2))
    def never_near_even(p):
        return p.prod(), 0.24

    assert pv.check(never_near_even, effort="quick")[0].witness.point["p"] == [0.5, 0.5]


def test_a_claim_that_logs_is_still_refuted(tmp_path):
    log = str(tmp_path / "log")

    @pv.inequality(x=pv.choices(0.5, 2.5))
    def logged(x):
        logging.getLogger(__name__).debug("at %f", x)
        with open(log, "a") as file:  # noqa: PTH123
            file.write(f"{x:.3f}")
        return x, 1

    assert pv.check(logged, effort="quick")[0].verdict == "refuted"


def test_rounding_through_text_refutes_nothing():
    @pv.identity(x=pv.choices(1.0, 2.0))
    def round_trip(x):
        return 1e20 * (49 * float(str(x / 49)) - x), 0

    assert pv.check(round_trip, effort="quick")[0].verdict == "inconclusive"
