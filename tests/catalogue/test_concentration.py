import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import binom

import pbverify as pv
from pbverify.catalogue import catalogue
from pbverify.catalogue.concentration import comparisons, mcdiarmid
from pbverify.catalogue.concentration.enumeration import SIGNS, every_draw, every_sample
from pbverify.catalogue.concentration.proofs import appendix_conclusion, appendix_deviation, centre
from pbverify.claims.loader import with_steps
from pbverify.report.document import Math
from pbverify.report.formats import mathml
from pbverify.report.prose import paragraphs

SECTION = [claim for claim in catalogue() if ".concentration." in claim.sides.function.__module__]
TRIANGLE = pv.finite_source([[1, 0], [-0.6, 0.8], [0, -0.5]], [0.5, 0.3, 0.2])
COIN = pv.finite_source([1, -1])


def quickly(*targets):
    return {result.id: result for result in pv.check(*targets, effort="quick", workers=1).results}


def exact_case(claim, source, **grid):
    (result,) = pv.coverage(claim, source=source, exact=True, workers=1, **grid).results
    (case,) = result.cases
    return case


@pytest.fixture(scope="module")
def results():
    return quickly(*SECTION)


def test_every_statement_and_step_has_its_expected_verdict(results):
    judged = [each for result in results.values() for each in (result, *result.steps)]
    assert {each.id: each.verdict for each in judged} == {
        each.id: each.expect for each in with_steps(SECTION)
    }


def test_the_false_statements_are_the_printed_ones_and_the_controls(results):
    assert {name for name, result in results.items() if result.verdict == "refuted"} == {
        "equation_3_1_printed",
        "lemma_7_appendix_printed",
        "lemma_8_beats_7_printed",
        "control_centre_radius",
        "control_covariance_radius",
    }


@pytest.mark.parametrize(
    ("name", "first_break"),
    [
        ("lemma_3", "lemma_3_step_4_mcdiarmid_printed"),
        ("lemma_7", "lemma_7_step_5_cross_term"),
        ("lemma_7_sharp", None),
    ],
)
def test_a_lemma_holds_whether_or_not_its_proof_does(results, name, first_break):
    assert (results[name].verdict, results[name].proof.first_break) == ("holds", first_break)


def test_only_the_appendix_names_its_counterexample():
    assert [claim.id for claim in with_steps(SECTION) if claim.cases] == ["lemma_7_appendix_printed"]


@pytest.mark.parametrize("claim", [*with_steps(SECTION)], ids=lambda claim: claim.id)
def test_each_entry_is_ready_for_the_report(claim):
    text = paragraphs(claim.sides.function.__doc__)
    spans = [span for paragraph in text for span in paragraph.text]
    assert claim.cite
    assert all(mathml.parse(span) is not None for span in spans if isinstance(span, Math))
    assert not any("$" in span for span in spans if isinstance(span, str))
    assert bool(claim.erratum) == (claim.expect == "refuted" and not claim.id.startswith("control_"))


@pytest.mark.parametrize(
    ("name", "p", "m", "slack"),
    [
        ("lemma_3", 0.5, 100, 2.22),
        ("lemma_3", 0.5, 1000, 2.27),
        ("lemma_7", 0.147, 100, 4.47),
        ("lemma_7", 0.1478, 1000, 4.51),
        ("lemma_8", 0.147, 100, 4.56),
        ("lemma_8", 0.1478, 1000, 4.72),
    ],
)
def test_slack_on_the_worst_known_sources(name, p, m, slack):
    assert exact_case(name, f"two-point:p={p}", m=m, delta=0.05).slack == pytest.approx(slack, abs=0.005)


def test_the_appendix_fails_at_a_level_too_small_for_a_double():
    m, heads = 8000, np.arange(8001)
    gaps = np.abs(4 * heads * (m - heads) / m**2 - 0.75)
    failing = gaps > pv.bounds.thesis_covariance_radius(m, log_delta=-1400) / 2
    case = exact_case("lemma_7_appendix_printed", "two-point:p=0.25", m=m, log_delta=-1400)
    assert case.verdict == "refuted"
    assert case.log_failure == pytest.approx(-1396.74, abs=0.005)
    assert case.log_failure == pytest.approx(logsumexp(binom.logpmf(heads[failing], m, 0.25)))


@pytest.mark.parametrize(("m", "verdict"), [(3, "holds"), (4, "refuted")])
def test_a_sum_in_place_of_the_mean_fails_from_four_rows(m, verdict):
    assert exact_case("equation_3_1_printed", pv.finite_source([1]), m=m, delta=0.05).verdict == verdict


def test_lemma_8_is_ahead_from_3_to_34_rows():
    ahead = [m for m in range(1, 10_001) if np.less(*comparisons.lemma_8_beats_7_printed(m, 0.05))]
    assert ahead == list(range(3, 35))


def neighbours(m, old, new, others):
    return {"n": len(old), "m": m} | {
        name: np.array(row, dtype=float) for name, row in (("old", old), ("new", new), ("others", others))
    }


def test_the_figures_in_the_errata():
    flipped, constant = neighbours(2, [1], [-1], [1]), pv.finite_source([1])
    assert appendix_deviation.lemma_7_step_5_cross_term(**flipped) == pytest.approx((1, 0.5))
    assert appendix_deviation.lemma_7_step_9_bounded_difference(**flipped) == pytest.approx((1, 0.5))
    assert appendix_deviation.lemma_7_step_10_mcdiarmid(COIN, 2) == pytest.approx((0.5, 0.416), abs=5e-4)
    assert appendix_conclusion.lemma_7_step_22_signs_cancel_once(constant, 2) == pytest.approx((1, 2**0.5))
    assert appendix_conclusion.lemma_7_step_31_mean_double_sum(constant, 3) == pytest.approx((1, 2 / 3))


def test_the_two_terms_exceed_their_bound_in_the_plane():
    m, cos, sin = 10**6, math.cos(math.pi / 8), math.sin(math.pi / 8)
    sides = appendix_deviation.lemma_7_step_6_both_terms(**neighbours(m, [cos, sin], [-cos, sin], [1, 0]))
    assert m * np.array(sides) == pytest.approx([4.4, 4], abs=0.005)


@pytest.mark.parametrize(
    ("formula", "factor", "name"),
    [
        ("centre_radius", 0.4, "lemma_3"),
        ("thesis_covariance_radius", 0.2, "lemma_7"),
        ("covariance_radius", 0.2, "lemma_8"),
        ("sharp_covariance_radius", 0.99, "lemma_7_sharp_step_11_conclusion"),
        ("sharp_covariance_radius", 1.2, "lemma_7_sharp_beats_both"),
        ("covariance_radius", 1.01, "lemma_8_beats_7"),
    ],
)
def test_a_broken_radius_is_refuted(monkeypatch, formula, factor, name):
    radius = getattr(pv.bounds, formula)
    monkeypatch.setattr(pv.bounds, formula, lambda *arguments: factor * radius(*arguments))
    (claim,) = (claim for claim in with_steps(SECTION) if claim.id == name)
    assert quickly(replace(claim, steps=()))[name].verdict == "refuted"


def test_mcdiarmid_is_refuted_with_a_deviation_a_tenth_too_small(monkeypatch):
    deviation = mcdiarmid.deviation
    monkeypatch.setattr(mcdiarmid, "deviation", lambda *arguments: 0.9 * deviation(*arguments))
    assert quickly("theorem_4")["theorem_4"].verdict == "refuted"


def test_unfair_signs_do_not_cancel(monkeypatch):
    monkeypatch.setattr(centre, "SIGNS", pv.finite_source([1, -1], [0.6, 0.4]))
    name = "lemma_3_step_15_signs_cancel"
    assert quickly(name)[name].verdict == "refuted"


def test_sums_over_counts_agree_with_a_loop_over_ordered_samples():
    m, gap, signed = 3, 0.0, 0.0
    for chosen in map(list, product(range(3), repeat=m)):
        rows, chance = TRIANGLE.atoms[chosen], TRIANGLE.weights[chosen].prod()
        gap += chance * np.linalg.norm(np.cov(rows.T, bias=True) - TRIANGLE.covariance, 2)
        signed += chance * np.mean([np.linalg.norm(signs @ rows) for signs in product([1, -1], repeat=m)])
    sample, law = every_sample(TRIANGLE, m)
    assert law.mean(sample.covariance_gap) == pytest.approx(gap)
    (rows, signs), law = every_draw(m, TRIANGLE, SIGNS)
    assert law.mean(np.linalg.norm((signs * rows).sum(axis=1), axis=1)) == pytest.approx(signed)


@pytest.mark.parametrize(("power", "value", "tail"), [(0.25, 1, 1 / 8), (4, 0.5, 5 / 8)])
def test_the_worst_level_counts_equal_values_together(power, value, tail):
    sample, law = every_sample(COIN, 4)
    sides = law.worst(sample.centre_gap, lambda m, log_delta, scale: (-log_delta) ** power, 4, 1)
    assert sides == pytest.approx((value, (-math.log(tail)) ** power))
