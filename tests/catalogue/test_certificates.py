"""Each certificate claim can fail: errors planted in the certifier trip it."""

import math

import numpy as np
import pytest

import pbverify as pv
from pbverify.catalogue import catalogue
from pbverify.certification import METHODS, inputs, split
from pbverify.certification.linear import evaluation

CLAIMS = {claim.id: claim for claim in catalogue()}
PAC_BAYES = [name for name in METHODS if name not in ("auto", "tuned_prior")]
TRIALS = 3


def ratios(name):
    """Each trial's true risk over its bound. Above 1, the trial fails."""
    claim, rng = CLAIMS[f"certificate_{name}"], np.random.default_rng(0)
    (source,), (m,), (delta,) = (claim.domain.spaces[key].members() for key in ("source", "m", "delta"))
    return claim.sides.function(source.draw(rng, TRIALS, m), delta, rng)[0]


def shrink_bounds(monkeypatch, factor):
    honest = inputs.Inputs.certificate

    def certificate(*arguments, **fields):
        bounds = {name: factor * fields[name] for name in fields.keys() & {"gibbs_bound", "classifier_bound"}}
        return honest(*arguments, **fields | bounds)

    monkeypatch.setattr(inputs.Inputs, "certificate", certificate)


@pytest.mark.parametrize("name", [*METHODS, "estimator", "fitted", "posterior", "fair_coins"])
def test_the_risks_are_below_the_bounds_and_above_half_of_them(name):
    assert all(0.55 < ratio < 1 for ratio in ratios(name))


@pytest.mark.parametrize("name", ["pbgd", "fitted"])
def test_the_engine_refutes_bounds_that_are_a_third_too_low(monkeypatch, name):
    shrink_bounds(monkeypatch, 2 / 3)
    assert pv.check(f"certificate_{name}", effort="quick", workers=1)[0].verdict == "refuted"


@pytest.mark.parametrize("name", PAC_BAYES)
def test_a_missing_term_fails_every_trial(monkeypatch, name):
    def without_the_moment(risk, kl, m, delta):
        return pv.kl_inverse_upper(risk, (kl - math.log(delta)) / m)

    monkeypatch.setattr(evaluation, "maurer", without_the_moment)
    assert all(ratios(name) == math.inf)


@pytest.mark.parametrize("name", ["auto", "estimator"])
def test_a_bound_on_the_fitting_rows_fails_most_trials(monkeypatch, name):
    honest = split.Units.partition

    def leaky(*arguments, **options):
        fitting = honest(*arguments, **options).fitting
        return split.Partition(fitting, (fitting,))

    monkeypatch.setattr(split.Units, "partition", leaky)
    assert np.median(ratios(name)) > 1


@pytest.mark.parametrize(
    ("guard", "blind"), [("find_leaks", lambda *_, **__: ()), ("judge_repeats", lambda *_: (True, []))]
)
def test_fair_coins_are_certified_without_either_guard(monkeypatch, guard, blind):
    monkeypatch.setattr(inputs, guard, blind)
    assert all(ratios("fair_coins") > 1)
