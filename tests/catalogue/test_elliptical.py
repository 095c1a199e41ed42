import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.catalogue import catalogue
from pbverify.catalogue.elliptical import (
    divergences,
    laws,
    projections,
    relu_proofs,
    relus,
    risks,
    scores,
    sign_proofs,
    signs,
)
from pbverify.claims.loader import with_steps
from pbverify.theory import divergences as routes
from pbverify.theory import families, marginals

CLAIMS = {claim.id: claim for claim in catalogue() if ".elliptical." in claim.sides.function.__module__}
QUICK = {"effort": "quick", "workers": 1}

STANDARD_NORMAL = {"family": "gaussian", "n": 1, "loc": np.zeros(1), "scatter": np.eye(1), "x": np.ones(1)}
PLANAR_LAPLACE = {
    "family": "laplace_generator",
    "n": 2,
    "loc": np.array([1.0, 0.0]),
    "scatter": np.eye(2),
    "x": np.array([1.0, 0.0]),
}


def closed_form(claim, **point):
    return claim.sides({**point, "w": np.zeros((1, point["n"]))})[1]


@pytest.fixture(scope="module")
def results():
    run = pv.check(*CLAIMS.values(), **QUICK)
    return {each.id: each for result in run.results for each in (result, *result.steps)}


@pytest.mark.parametrize("claim", list(with_steps(CLAIMS.values())), ids=lambda claim: claim.id)
def test_verdict_is_as_expected(results, claim):
    assert results[claim.id].verdict == claim.expect, results[claim.id].reason


def test_entries_are_complete():
    claims = list(with_steps(CLAIMS.values()))
    false = {claim.id for claim in claims if claim.expect == "refuted" and claim.section != "Controls"}
    assert len({claim.id for claim in claims}) == len(claims)
    assert all(claim.cite and claim.statement for claim in claims)
    assert {claim.id for claim in claims if claim.erratum} == false
    assert {other for claim in claims for other in claim.corrects} == false
    assert not any(claim.cases for claim in claims if claim.expect == "refuted")


@pytest.mark.parametrize(
    ("claim", "first_break"),
    [
        ("theorem_2_printed", "theorem_2_step_6_same_generator"),
        ("theorem_3_mean_printed", "theorem_3_step_6_flipped_condition"),
        ("theorem_3_variance_printed", "theorem_3_step_11_complement"),
        ("corollary_2", "corollary_2_step_3_dropped_factor"),
        ("theorem_2", None),
        ("theorem_3", None),
        ("corollary_1", None),
    ],
)
def test_proofs_break_where_they_should(results, claim, first_break):
    assert results[claim].proof.first_break == first_break


@pytest.mark.parametrize("claim", ["theorem_2", "theorem_3"])
def test_every_family_and_a_mixture_are_listed(results, claim):
    assert {case.point["family"] for case in results[claim].cases} >= {*families.FAMILIES, "mixture"}


def test_the_claims_load_without_jax_or_pandas():
    modules = "pbverify.catalogue.elliptical"
    code = (
        f"import importlib, sys, {modules} as topic\n"
        f"for name in topic.MODULES: importlib.import_module('{modules}.' + name)\n"
        "sys.exit(bool({'jax', 'pandas'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_same_generator_overstates_the_mean_sign():
    assert closed_form(signs.theorem_2, **PLANAR_LAPLACE)[0] == pytest.approx(0.52297, abs=5e-6)
    assert closed_form(signs.theorem_2_printed, **PLANAR_LAPLACE) == pytest.approx(0.63212, abs=5e-6)
    assert sign_proofs.theorem_2_step_6_same_generator(**PLANAR_LAPLACE) == pytest.approx(
        (0.52297, 0.63212), abs=5e-6
    )
    for claim, mean in (projections.lemma_1, 0.52297), (projections.lemma_1_printed, 0.63212):
        assert 1 - 2 * closed_form(claim, **PLANAR_LAPLACE, t=0.0) == pytest.approx(mean, abs=5e-6)


def test_theorem_3_on_a_standard_normal():
    assert closed_form(relus.theorem_3, **STANDARD_NORMAL) == pytest.approx([0.3989, 0.3408], abs=5e-5)
    assert closed_form(relus.theorem_3_mean_printed, **STANDARD_NORMAL) == pytest.approx(-0.3989, abs=5e-5)
    assert closed_form(relus.theorem_3_variance_printed, **STANDARD_NORMAL) == pytest.approx(0.8989, abs=5e-5)
    assert relu_proofs.variance_line_5(scores.Score(**STANDARD_NORMAL)) == pytest.approx(0.1011, abs=5e-5)


def test_equation_2_5_on_two_margins_of_one():
    point = {"n": 1, "m": 2, "x1": np.ones(1), "y1": 1, "x2": -np.ones(1), "y2": -1}
    point["posterior"] = pv.posterior("gaussian", [1.0], [[1.0]])
    assert closed_form(risks.equation_2_5_printed, **point) == pytest.approx(-0.183, abs=5e-4)
    assert closed_form(risks.equation_2_5, **point) == pytest.approx(0.159, abs=5e-4)


@pytest.mark.parametrize(
    ("family", "oracle"), [("student_t", stats.t(5, 1.5, 2)), ("logistic_mixture", stats.logistic(1.5, 2))]
)
def test_truncated_moments_agree_with_scipy(family, oracle):
    t = scores.Score(family, 2, np.array([1.5, 3.0]), np.diag([4.0, 1.0]), np.array([1.0, 0.0]))
    assert (t.above, t.below) == pytest.approx((oracle.sf(0), oracle.cdf(0)), rel=1e-12)
    assert t.mean_above(np.square) == pytest.approx(oracle.expect(np.square, lb=0, conditional=True))
    assert t.mean_below() == pytest.approx(oracle.expect(ub=0, conditional=True))


@pytest.mark.parametrize("route", ["gaussian", "gaussian_prior", "student", "proportional"])
def test_each_divergence_claim_takes_its_route(results, route):
    claim = getattr(divergences, f"kl_{route}")
    points = [claim.domain.load(case.point) for case in results[claim.id].cases]
    assert {closed_form(claim, **point).route for point in points} == {route}


def scaled(factor, entry=None):
    """Make a function's result wrong by `factor`, or one entry of it."""

    def mutate(function):
        def mutant(*args, **kwargs):
            result = function(*args, **kwargs)
            if entry is None:
                return factor * result
            return [factor * value if index == entry else value for index, value in enumerate(result)]

        return mutant

    return mutate


def ignoring_the_dimension(function):
    return lambda family, n: function(family, 1)


@pytest.mark.parametrize(
    ("claim", "owner", "name", "mutate"),
    [
        ("lemma_1", pv, "marginal", ignoring_the_dimension),
        ("lemma_2", pv, "marginal", ignoring_the_dimension),
        ("marginal_generator", marginals.LogisticMarginal, "_density", scaled(1.001)),
        ("theorem_2", pv, "sign_moments", scaled(0.9, entry=0)),
        ("theorem_2", pv, "sign_moments", scaled(0.9, entry=1)),
        ("theorem_2_step_2_conditioning", marginals.Marginal, "survival", scaled(0.999)),
        ("theorem_3", pv, "relu_moments", scaled(0.99, entry=0)),
        ("theorem_3", pv, "relu_moments", scaled(0.9, entry=1)),
        ("theorem_3_mended_5_closed_forms", marginals.LaplaceMarginal, "_excess", scaled(1.000001, entry=1)),
        ("theorem_3_heavy_tails", marginals.StudentMarginal, "_excess", scaled(1.2, entry=0)),
        ("theorem_3_heavy_tails", marginals.StudentMarginal, "_excess", scaled(1.2, entry=1)),
        ("corollary_1", signs.corollary_proofs, "erf", scaled(0.9)),
        ("corollary_2", signs.corollary_proofs, "erf", scaled(0.9)),
        ("zero_one_loss", risks, "sgn", lambda _: np.sign),
        ("equation_2_2", pv, "gibbs_risk", scaled(0.9)),
        ("equation_2_5", risks, "erf", scaled(0.9)),
        ("hinge_risk", pv, "hinge_risk", scaled(0.95)),
        ("kl_gaussian", routes, "gaussian_kl", scaled(0.95)),
        ("kl_gaussian_prior", routes, "gaussian_prior_kl", scaled(0.95)),
        ("kl_student", routes, "student_kl", scaled(0.95)),
        ("kl_proportional", routes, "proportional_kl", scaled(0.95)),
    ],
)
def test_a_broken_formula_is_refuted(monkeypatch, claim, owner, name, mutate):
    monkeypatch.setattr(owner, name, mutate(getattr(owner, name)))
    assert pv.check(claim, **QUICK).results[0].verdict == "refuted"


def test_a_biased_estimate_breaks_the_monte_carlo_claim(monkeypatch):
    q, p = (pv.posterior("gaussian", [loc], [[1.0]]) for loc in (1.0, 0.0))
    gap, allowance = divergences.kl_monte_carlo(q, p, 0.5)
    assert gap < allowance
    monkeypatch.setattr(routes, "draw", scaled(2)(routes.draw))
    gap, allowance = divergences.kl_monte_carlo(q, p, 0.5)
    assert gap > allowance


def test_the_laplace_control_holds_on_the_line():
    control = CLAIMS["control_independent_laplace"]
    point = STANDARD_NORMAL | {"family": "laplace_mixture", "loc": np.ones(1)}
    w = control.sampler(point | {"rng": np.random.default_rng(0), "draws": 100_000})
    assert laws.sgn(w).mean() == pytest.approx(closed_form(control, **point), abs=0.01)
