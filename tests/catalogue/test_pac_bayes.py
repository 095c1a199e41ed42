import math
from dataclasses import replace

import numpy as np
import pytest

import pbverify as pv
from pbverify.bounds import pac_bayes as bounds
from pbverify.catalogue import catalogue, pac_bayes
from pbverify.catalogue.pac_bayes import (
    binary_kl,
    finite_classes,
    heavy_tails,
    lemmas,
    printed_theorem,
    repaired_theorem,
    spherical_prior,
    transcription,
)
from pbverify.catalogue.pac_bayes.comparators import KL
from pbverify.catalogue.pac_bayes.linear import losses
from pbverify.catalogue.pac_bayes.proofs import relative_proof
from pbverify.claims.loader import with_steps
from pbverify.engine.budget import CATALOGUE

ONE = np.eye(1)


def section():
    return [claim for claim in catalogue() if claim.sides.function.__module__.startswith(pac_bayes.__name__)]


def verdict(claim):
    return pv.check(claim, effort="quick", workers=1).results[0].verdict


@pytest.fixture(scope="module")
def results():
    return {result.id: result for result in pv.check(*section(), effort="quick", workers=1).results}


def test_every_verdict_is_the_expected_one(results):
    judged = [each for result in results.values() for each in (result, *result.steps)]
    assert {each.id: each.verdict for each in judged} == {
        each.id: each.expect for each in with_steps(section())
    }


@pytest.mark.parametrize(
    ("claim", "first_break"),
    [
        ("lemma_4", None),
        ("lemma_5_printed", "lemma_5_step_4_operator_norm"),
        ("lemma_5", None),
        ("lemma_6_printed", "lemma_6_step_1_term_iii"),
        ("lemma_6", None),
        ("theorem_5_printed", "theorem_5_step_1_term_ii"),
        ("theorem_5", None),
        ("theorem_5_relative", None),
    ],
)
def test_where_each_proof_breaks(results, claim, first_break):
    assert results[claim].proof.first_break == first_break


def test_false_statements_have_errata_and_corrections_and_name_no_witness():
    corrected = {name for claim in section() for name in claim.corrects}
    for claim in with_steps(section()):
        is_false = claim.expect == "refuted" and not claim.id.startswith("control_")
        assert claim.cite
        assert not claim.cases
        assert bool(claim.erratum) == is_false
        assert (claim.id in corrected) == (is_false and claim in section())
    assert lemmas.lemma_6_printed.erratum["kind"] == "misapplied"


def test_theorem_1_as_printed_fails_on_one_row():
    sample = pv.finite_source([[0] * 6, [1] * 6], [0.5, 0.5]).draw(np.random.default_rng(0), 8, 1)
    lhs, rhs = finite_classes.theorem_1_printed(sample, np.full(6, 1 / 6), KL, 6, 1, 0.05)
    assert lhs == pytest.approx(0.693, abs=5e-4)
    assert rhs == pytest.approx(0.615, abs=5e-4)


def test_the_exchanged_risks_show_all_that_their_sides_need(results):
    example = results["langford_seeger_swapped_printed"].witness.case.example
    values = example["values"]
    assert sum(values["Q"]) == pytest.approx(1)
    assert values[r"\mathrm{KL}(Q\|P)"] == 0
    assert pv.binary_kl(values["R_d(Q)"], values["R_s(Q)"]) == pytest.approx(float(example["lhs"]))


@pytest.mark.parametrize(
    ("claim", "point", "sides"),
    [
        (binary_kl.kl_moment, (1,), (2, 2)),
        (binary_kl.pinsker_printed, (0.5, 0.1), (0.511, 0.32)),
        (lemmas.lemma_5_printed, (1, ONE / 2, ONE / 2, ONE), (0.693, -0.693)),
        (lemmas.lemma_5, (ONE / 2, ONE / 2, 0.5, ONE), (0.693, 0.693)),
        (lemmas.lemma_6_printed, (ONE, ONE, ONE / 10), (9, 0.1)),
        (lemmas.lemma_6, (1, ONE, ONE, ONE / 10), (9, 9)),
    ],
)
def test_known_figures(claim, point, sides):
    assert claim(*point) == pytest.approx(sides, abs=5e-4)


def test_theorem_5_as_printed_is_negative_on_every_sample_from_the_axes():
    n, m, delta, precision = 50, 100, 0.05, 25
    source = pv.finite_source(np.vstack([np.eye(n), -np.eye(n)]), np.full(2 * n, 1 / (2 * n)))
    sample = source.draw(np.random.default_rng(0), 4, m)
    assert sample.mean(losses(np.zeros(n), np.eye(n) / precision)) == pytest.approx(0.5)

    # The right sides grow with ‖Σ_s‖ and ‖v_s‖, which are at most 1.
    alpha, beta = transcription.radii(m, delta)
    limit = transcription.divergence_limit(n, alpha + 1, beta + 1, n * precision, n * n * math.log(precision))
    assert transcription.statement(limit, m, delta) == pytest.approx(-13.49, abs=0.005)
    assert transcription.last_line(limit, m, delta) == pytest.approx(-27.60, abs=0.005)
    assert (printed_theorem.theorem_5_printed(sample, source, m, delta)[1] < -13.49).all()
    assert (printed_theorem.theorem_5_proof_printed(sample, source, m, delta)[1] < -27.60).all()


@pytest.mark.parametrize(
    ("family", "shape"), [("student_t", 3.0), ("laplace_mixture", None), ("logistic_mixture", None)]
)
def test_heavy_tailed_sides_are_those_of_the_posterior_itself(family, shape):
    source, prior = pv.named_source("two-class:n=3"), pv.posterior("gaussian", [0.5, 0, -1], np.eye(3))
    sample = source.draw(np.random.default_rng(0), 1, 30)
    shift, spread = np.array([0.3, -1, 0.2]), np.diag([0.5, 1, 2])
    kl, budget = heavy_tails._sides(family, shape, sample, prior.loc, shift, spread, delta=0.05)
    q = pv.posterior(family, prior.loc + shift, spread / pv.marginal(family, 3, shape).variance, shape)
    assert kl == pytest.approx(pv.binary_kl(sample.gibbs_risk(q), source.gibbs_risk(q)))
    assert budget == pytest.approx((pv.kl_divergence(q, prior) + math.log(2 * 30**0.5 / 0.05)) / 30)


@pytest.mark.parametrize(
    "claim",
    [
        "mcallester",
        "langford_seeger",
        "langford_seeger_laplace",
        "equation_3_2",
        "equation_3_6",
    ],
)
def test_dropping_the_confidence_term_is_caught(monkeypatch, claim):
    monkeypatch.setattr(bounds, "langford_seeger_budget", lambda divergence, m, log_delta: divergence / m)
    for module in finite_classes, heavy_tails, spherical_prior:
        monkeypatch.setattr(module, "budget", lambda divergence, m, delta: divergence / m)
    assert verdict(claim) == "refuted"


def test_dropping_the_moment_from_theorem_1_is_caught(monkeypatch):
    monkeypatch.setattr(finite_classes, "log_moment", lambda comparator, m: 0.0)
    assert verdict("theorem_1") == "refuted"


@pytest.mark.parametrize(
    ("claim", "function", "change"),
    [
        (repaired_theorem.theorem_5_kl, "theorem_a", {"offset": 0.0}),
        (repaired_theorem.theorem_5_kl, "theorem_a", {"centre_error": 0.0}),
        (repaired_theorem.theorem_5_relative_kl, "theorem_b", {"centre_error": 0.0}),
        (repaired_theorem.theorem_5_relative_kl, "theorem_b", {"precision_error": 0.0}),
        (repaired_theorem.theorem_5_relative_kl, "theorem_b", {"floor": 1.0}),
        (relative_proof.theorem_5_relative_12_sum, "theorem_b", {"offset": 0.0}),
    ],
)
def test_dropping_a_term_from_a_repair_is_caught(monkeypatch, claim, function, change):
    sound = getattr(pv, function)

    def broken(*arguments, **options):
        bound = sound(*arguments, **options)
        return bound and bound._replace(**change)

    monkeypatch.setattr(pv, function, broken)
    monkeypatch.setitem(
        CATALOGUE, "quick", replace(CATALOGUE["quick"], trials=0)
    )  # The search alone must see it.
    assert verdict(claim) == "refuted"


@pytest.mark.parametrize("claim", ["lemma_4", "lemma_6"])
def test_ignoring_the_error_of_the_covariance_is_caught(monkeypatch, claim):
    monkeypatch.setattr(lemmas, "norm_ceiling", lambda _, covariance_s: np.linalg.norm(covariance_s, 2))
    assert verdict(claim) == "refuted"
