import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit

import pbverify as pv
from pbverify.catalogue.gibbs import (
    controls,
    finite_classes,
    oracle,
    oracle_steps,
    plane,
    sampling,
    variational,
)
from pbverify.claims.loader import claims_in
from pbverify.gibbs import chains, posterior


def section():
    for module in variational, sampling, oracle, controls:
        yield from claims_in(module, section="")


def judged(claim):
    (result,) = pv.check(claim, effort="quick", workers=1).results
    return result


@pytest.mark.parametrize("claim", list(section()), ids=lambda claim: claim.id)
def test_every_verdict_is_as_expected(claim):
    result = judged(claim)
    assert result.verdict == claim.expect
    assert [step.verdict for step in result.steps] == ["holds"] * len(claim.steps)
    for case in result.cases if claim.kind == "expectation" else ():
        # Far enough inside the gate that another seed does not trip it.
        assert case.ess > 2000
        assert len(case.ranks) >= 4


def test_all_priors_and_data_sets_share_one_program_for_each_kernel():
    rng = np.random.default_rng(0)
    for loss in plane.LOSSES.values:
        plane.converged(rng, "gaussian", loss)
    compiled = chains._advance._cache_size()
    for loss, options in sampling.SHORT_RUNS.items():
        plane.sampled(rng, "student_t", loss, rows=plane.ROWS[:5], inverse_temperature=3.0, **options)
    assert chains._advance._cache_size() == compiled


def test_the_schema_read_literally_fails_with_probability_0_347():
    # The constant classifiers 1 and 0 against Y ~ Bernoulli(0.52).
    source, rng = pv.finite_source([[0, 1], [1, 0]], [0.52, 0.48]), np.random.default_rng(0)
    excess, bound = oracle.oracle_inequality_printed(source.draw(rng, 400_000, 100), rng, 2, 100, 0.05)
    ones = np.arange(101)
    exact = stats.binom.pmf(ones, 100, 0.52) @ expit(100 - 2 * ones)

    assert bound == pytest.approx(math.log(2 / (1 + math.exp(-4)) / 0.05) / 100)
    assert exact == pytest.approx(0.347, abs=5e-4)
    assert (excess > bound).mean() == pytest.approx(exact, abs=3e-3)
    assert oracle.oracle_inequality_printed.erratum["kind"] == "schema"


def test_the_mean_can_beat_every_hypothesis():
    # Each hypothesis is off by 1 half of the time, for a risk of ½. Their mean is always off by ½.
    source = pv.finite_source([[1, 0], [0, 1]])
    sample = source.draw(np.random.default_rng(0), 3, 10)
    excess, _ = oracle.oracle_inequality_mean(
        sample, source, prior=np.zeros(2), inverse_temperature=1e-9, m=10, delta=0.1
    )
    np.testing.assert_allclose(excess, 1 / 4 - 1 / 2)


@pytest.mark.parametrize("prior", plane.MIXTURES)
@pytest.mark.parametrize("loss", plane.LOSSES.values)
def test_the_polar_rule_has_converged(prior, loss):
    def integrals(nodes, log_prior):
        tilted = np.exp(log_prior - plane.INVERSE_TEMPERATURE * plane.risk(loss, nodes))
        return [np.exp(log_prior).sum(), *(tilted @ nodes / tilted.sum()), math.log(tilted.sum())]

    coarse = integrals(*plane.discretised(prior))
    assert coarse == pytest.approx(integrals(*plane.discretised(prior, 32, 128)), abs=1e-10)
    assert coarse[0] == pytest.approx(1, abs=1e-10)


def test_the_polar_rule_agrees_with_other_routes():
    prior, (nodes, log_prior) = plane.named_prior("mixture"), plane.discretised("mixture")
    closed_form = pv.gibbs_risk(prior, plane.ROWS, np.ones(len(plane.ROWS)))
    assert np.exp(log_prior) @ plane.risk("zero_one", nodes) == pytest.approx(closed_form, abs=1e-10)

    def tilted(w):
        return np.exp(prior.log_prob(w) - 12 * expit(-w @ plane.ROWS.T).mean(axis=1))

    adaptive = integrate.cubature(tilted, [-np.inf] * 2, [np.inf] * 2, rtol=1e-6).estimate
    assert np.exp(log_prior - 12 * plane.risk("sigmoid", nodes)).sum() == pytest.approx(adaptive, rel=1e-5)


def with_sampler(sampler):
    return pv.expectation(prior="gaussian", loss=plane.LOSSES, sampler=sampler)(plane.compared)


@pytest.mark.parametrize("inverse_temperature", [plane.INVERSE_TEMPERATURE, 100.0])
def test_short_chains_are_inconclusive_whether_right_or_wrong(inverse_temperature):
    def sampler(rng, prior, loss):
        return plane.sampled(rng, prior, loss, inverse_temperature=inverse_temperature, draws=30).chains

    result = judged(with_sampler(sampler))
    assert [case.verdict for case in result.cases] == ["inconclusive"] * 2
    assert result.verdict == "inconclusive"


def test_one_divergence_is_inconclusive():
    claim = with_sampler(
        lambda rng, prior, loss: replace(plane.converged(rng, prior, loss).chains, divergences=1)
    )
    assert judged(claim).verdict == "inconclusive"


def no_remainder(log_prior, risks, inverse_temperature, m, delta):
    return finite_classes.best_tradeoff(log_prior, risks, 2 / inverse_temperature)


def no_prior(log_prior, h):
    return finite_classes.gibbs_law(np.zeros_like(log_prior), h)


def no_data(rng, target, **options):
    return chains.run_chains(rng, replace(target, inverse_temperature=0.0), **options)


def shifted(function, shift):
    return lambda *arguments: function(*arguments) + shift


@pytest.mark.parametrize(
    ("claim", "module", "name", "broken"),
    [
        (variational.donsker_varadhan, variational, "gibbs_law", no_prior),
        (variational.donsker_varadhan, variational, "kl", lambda *laws: 0.99 * finite_classes.kl(*laws)),
        (oracle.oracle_inequality, oracle, "oracle_bound", no_remainder),
        (oracle.oracle_inequality_draw, oracle, "oracle_bound", no_remainder),
        (oracle.oracle_inequality_mean, oracle, "oracle_bound", no_remainder),
        (
            oracle_steps.oracle_upper_deviation,
            oracle_steps,
            "deviation",
            lambda *given: finite_classes.deviation(*given) / 2,
        ),
        (oracle.oracle_dimension, oracle, "support_surprise", lambda size, dimension: size * dimension**0.5),
        (
            sampling.gibbs_posterior_kl,
            posterior,
            "log_partition_terms",
            shifted(posterior.log_partition_terms, 0.3),
        ),
        (sampling.oracle_inequality_sampled, posterior, "run_chains", no_data),
    ],
    ids=lambda value: getattr(value, "id", value if isinstance(value, str) else ""),
)
def test_breaking_a_formula_refutes_its_claim(monkeypatch, claim, module, name, broken):
    monkeypatch.setattr(module, name, broken)
    assert judged(claim).verdict == "refuted"
