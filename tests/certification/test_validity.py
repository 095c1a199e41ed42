"""What makes a certificate true: the independence of the bound's rows, the ledger, and coverage."""

import math

import numpy as np
import pytest
from scipy import stats

import pbverify as pv
from pbverify.certification import FEATURES, METHODS, decision_scores, positive_votes
from pbverify.certification.inputs import load
from pbverify.certification.linear import fitting
from pbverify.certification.linear.features import embed
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.linear.priors import relative_priors
from pbverify.certification.options import CertificateOptions
from pbverify.certification.pipeline import Pipeline
from pbverify.certification.split import shuffled
from pbverify.data import as_features


def pipeline(X, y, method, **options):
    return Pipeline(load(X, y, independent=True), METHODS[method], CertificateOptions(**options))


def bound_rows(certificate, X, y):
    kept = shuffled(len(y), certificate.seed)[certificate.prior_rows :]
    return embed(certificate.model.columns, certificate.model.feature_map, as_features(X[kept])), y[kept]


@pytest.mark.parametrize("features", [None, *FEATURES])
@pytest.mark.parametrize("method", ["tuned_prior", "learnt_prior", "zero_prior"])
def test_the_rows_of_the_bound_shape_neither_features_nor_prior(clinic, method, features):
    X, y = clinic.drop(columns=["id", "outcome"]), clinic["outcome"].to_numpy()
    first = pipeline(X, y, method, features=features)
    changed = shuffled(len(y), 0)[len(first.split.prior_rows) :]
    X.loc[changed, ["age", "ward", "weight"]] = [1e6, "Annex", np.nan]
    second = pipeline(X, np.where(np.isin(range(len(y)), changed), "ill", y), method, features=features)

    assert not np.allclose(first.split.rows, second.split.rows)
    assert first.split.columns == second.split.columns
    assert first.split.feature_map == second.split.feature_map
    assert first.priors.slope == second.priors.slope
    np.testing.assert_equal(first.priors.options, second.priors.options)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "auto"])
def test_the_ledger_sums_to_delta_and_pays_for_every_prior(noisy, method):
    X, y = noisy()
    certificate, priors = (
        pv.certify(X, y, method=method, delta=0.03),
        pipeline(X, y, method, delta=0.03).priors,
    )
    charge = next(charge for charge in certificate.ledger if charge.purpose == "PAC-Bayes")

    assert math.fsum(charge.delta for charge in certificate.ledger) == pytest.approx(0.03, rel=1e-14)
    assert charge.statements == sum(len(prior.scales) for prior in priors.options)
    for prior in priors.options:
        assert math.exp(prior.bound.log_delta) == pytest.approx(charge.delta / charge.statements)
        assert prior.bound.m == certificate.bound_rows == 84 - certificate.prior_rows


def test_a_discarded_gamma_is_still_paid_for(noisy):
    priors = relative_priors(pipeline(*noisy(), "zero_prior").split, 0.05, (0.0, 1e6))
    assert [prior.settings["gamma"] for prior in priors.options] == [0]
    assert [charge.statements for charge in priors.ledger] == [16, 2]


@pytest.mark.parametrize(
    ("family", "shape"),
    [("gaussian", None), ("student_t", 4.0), ("laplace_generator", None), ("power_exponential", 2.0)],
)
def test_the_bound_follows_from_the_public_formulas(noisy, family, shape):
    X, y = noisy()
    certificate = pv.certify(X, y, method="zero_prior", family=family, shape=shape)
    fitted = WeightPosterior.saved_in(certificate.model)
    q = pv.posterior(
        family, fitted.loc, fitted.covariance / pv.marginal(family, 4, shape).variance, shape=shape
    )
    risk = pv.gibbs_risk(q, *bound_rows(certificate, X, y))
    divergence = pv.kl_divergence(q, pv.posterior("gaussian", np.zeros(4), np.eye(4)))

    assert certificate.kl == pytest.approx(divergence, rel=1e-9)
    assert certificate.gibbs_bound == pytest.approx(
        pv.kl_inverse_upper(risk, (divergence + math.log(2 * 8 / 0.05)) / 64), rel=1e-9
    )
    assert certificate.classifier_bound == 2 * certificate.gibbs_bound


def test_tuned_prior_spends_half_of_delta_on_each_bound(noisy):
    X, y = noisy()
    certificate, priors = pv.certify(X, y, method="tuned_prior"), pipeline(X, y, "tuned_prior").priors
    (rows, labels), m, slope = bound_rows(certificate, X, y), certificate.bound_rows, priors.slope
    errors = np.count_nonzero(np.sign(rows @ certificate.model.classifier) != labels)
    fitted = WeightPosterior.saved_in(certificate.model)
    q = pv.posterior("gaussian", fitted.loc, fitted.covariance)
    prior = pv.posterior("gaussian", priors.options[0].bound.centre, np.eye(len(fitted.loc)))
    exponent = slope * pv.gibbs_risk(q, rows, labels) + (pv.kl_divergence(q, prior) + math.log(40)) / m

    assert stats.binom.cdf(errors, m, certificate.classifier_bound) == pytest.approx(0.025)
    assert certificate.gibbs_bound == pytest.approx((1 - math.exp(-exponent)) / (1 - math.exp(-slope)))


def test_tuned_prior_covers_the_true_risks_and_is_not_far_above_them():
    rng, failures, ratios = np.random.default_rng(0), 0, []
    grid = np.stack(np.meshgrid(*[np.linspace(-2, 2, 7)] * 3), axis=-1).reshape(-1, 3)
    chance = stats.norm.cdf(2 * grid[:, 0] + grid[:, 1])
    for _ in range(200):
        drawn = rng.integers(len(grid), size=84)
        certificate = pv.certify(
            grid[drawn], rng.random(84) < chance[drawn], delta=0.2, method="tuned_prior", independent=True
        )
        answers = decision_scores(certificate, grid) > 0
        votes = np.array([positive_votes(certificate, grid), answers])
        risks = np.mean(votes * (1 - chance) + (1 - votes) * chance, axis=1)
        ratios.append(risks / [certificate.gibbs_bound, certificate.classifier_bound])
        failures += ratios[-1].max() > 1
    assert 0 < failures <= 0.2 * 200
    assert np.all(np.median(ratios, axis=0) > 0.45)


@pytest.mark.parametrize("method", ["tuned_prior", "learnt_prior", "pbgd"])
def test_fair_coins_are_not_certified_even_with_more_columns_than_rows(method):
    rng = np.random.default_rng(1)
    certificates = [pv.certify(rng.random((30, 32)), rng.random(30) < 0.5, method=method) for _ in range(40)]
    too_low = sum(min(c.gibbs_bound, c.classifier_bound) < 0.5 for c in certificates)
    assert too_low <= stats.binom.ppf(0.999, 40, 0.05)


def test_a_file_sorted_by_label_is_shuffled(noisy):
    X, y = noisy()
    assert pv.certify(X[np.argsort(y)], np.sort(y)).classifier_bound < 0.35


def test_the_shuffle_is_seeded_and_the_same_on_every_numpy():
    assert shuffled(8, 0).tolist() == [6, 1, 3, 7, 2, 5, 0, 4]
    assert shuffled(8, 1).tolist() != shuffled(8, 0).tolist()


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_the_shuffle_is_unrelated_to_data_simulated_from_the_same_seed(seed):
    column = np.random.default_rng(seed).random(2000)
    assert abs(stats.spearmanr(column[shuffled(2000, seed)], np.arange(2000)).statistic) < 0.1


def test_an_optimiser_cut_short_loses_tightness_only(noisy, monkeypatch):
    X, y = noisy()
    converged = pv.certify(X, y, method="theorem_5")
    monkeypatch.setattr(fitting, "_MAX_ROUNDS", 1)
    monkeypatch.setattr(fitting, "_LBFGS_OPTIONS", {"maxiter": 1})
    hasty = pv.certify(X, y, method="theorem_5")
    assert hasty.gibbs_bound > converged.gibbs_bound
    assert pv.recheck(hasty, (X, y)).gibbs_bound == hasty.gibbs_bound
