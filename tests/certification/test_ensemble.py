"""The default: its saved models, its bound, and its replay."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes, load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression

import pbverify as pv
from pbverify.certification.ensemble import members, stacking
from pbverify.certification.ensemble.evaluation import member_scores
from pbverify.certification.split import shuffled
from pbverify.results.certificate import Certificate


def saved(certificate):
    return Certificate.model_validate_json(certificate.model_dump_json())


def with_ensemble(certificate, ensemble):
    return certificate.model_copy(
        update={"model": certificate.model.model_copy(update={"ensemble": ensemble})}
    )


def held_out(certificate, rows):
    direction = 1 if certificate.choices["end"] == 1 else -1
    return shuffled(rows, certificate.seed)[::direction][certificate.prior_rows :]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_saved_boosting_gives_scikit_learns_own_scores(noisy, monkeypatch, classes):
    X, models = noisy()[0], []
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    monkeypatch.setattr(members, kind.__name__, lambda **options: models.append(kind(**options)) or models[0])
    y = np.digitize(X[:, 0], [0, 0.7][: classes - 1]) if classes else X[:, 0]
    scores = member_scores(members.boosting(X, y, 4, 0), X, None)
    assert scores == pytest.approx(
        models[0].predict_proba(X) if classes else models[0].predict(X)[:, None], abs=1e-5
    )


def test_a_saved_forest_and_a_saved_regression_keep_their_classes(noisy):
    X, signs = noisy()
    y = np.where(signs > 0, 3, 1)
    forest, linear = members.forest(X, y, 4, 0), members.linear(X, y, 4, 0)
    assert forest.outputs == linear.outputs == (1, 3)
    assert member_scores(forest, X, None)[:, 1] == pytest.approx(1.0 * (y == 3), abs=1e-5)
    assert member_scores(linear, X, None) == pytest.approx(LogisticRegression().fit(X, y).predict_proba(X))


def test_the_bound_is_the_binomial_limit_of_predicts_errors_at_the_ledgers_level():
    X, y = load_iris(return_X_y=True)
    certificate = saved(pv.certify(X, y, delta=0.04, per_class=True, independent=True))
    wrong, labels = (values[held_out(certificate, 150)] for values in (pv.predict(certificate, X) != y, y))

    assert [(charge.delta, charge.statements) for charge in certificate.ledger] == [(0.02, 2), (0.02, 6)]
    assert stats.binom.cdf(wrong.sum(), 75, certificate.classifier_bound) == pytest.approx(0.01)
    for label in range(3):
        own, bound = wrong[labels == label], certificate.class_bounds[str(label)]
        assert stats.binom.cdf(own.sum(), len(own), bound) == pytest.approx(0.02 / 6)
    assert certificate.gibbs_bound is None
    assert pv.recheck(certificate, (X, y)) == certificate


@pytest.mark.parametrize("rows", [84, 400])
def test_the_rows_of_the_bound_do_not_shape_the_model(rows):
    from pbverify.certification.ensemble.pipeline import EnsemblePipeline
    from pbverify.certification.inputs import load
    from pbverify.certification.options import CertificateOptions

    X = np.random.default_rng(0).standard_normal((rows, 2))
    y = X[:, 0] > 0
    X[y, 0] += 9
    chosen, model = EnsemblePipeline(load(X, y), CertificateOptions())._fit(1)
    bound = shuffled(rows, 0)[int(chosen.share * rows) :]
    X[bound], y[bound] = 100 * X[bound], ~y[bound]
    assert EnsemblePipeline(load(X, y), CertificateOptions())._fit(1) == (chosen, model)
    assert chosen.share == (1 / 3 if rows == 400 else 0.5)


@pytest.mark.parametrize(("gap", "fits"), [(0, 1), (9, 4)])
def test_a_try_that_cannot_be_flawless_stops_after_its_first_fold(noisy, monkeypatch, gap, fits):
    X, y = noisy()[0], (noisy(seed=1)[1] > 0) * 1
    X[:, 0] += gap * y
    calls, fit_fold = [], stacking._fit_fold
    monkeypatch.setattr(stacking, "_fit_fold", lambda *given: calls.append(given) or fit_fold(*given))
    ensemble = stacking.fit_ensemble(X, y, 2, 0, only_if_flawless=True)
    assert len(calls) == fits
    assert ensemble == (stacking.fit_ensemble(X, y, 2, 0) if gap else None)


def test_trees_find_what_kernels_cannot_among_noise_columns():
    X = np.random.default_rng(0).uniform(-1, 1, (390, 20))
    y = (np.abs(X[:, 0]) < 0.6) & (X[:, 1] > -0.6)
    assert pv.certify(X, y).classifier_bound < 0.1
    assert pv.certify(X, y, method="tuned_prior").classifier_bound > 0.25


def test_many_rows_take_the_one_fold_route(noisy, monkeypatch):
    monkeypatch.setattr(stacking, "_MANY_ROWS", 60)
    monkeypatch.setattr(members, "_FOREST_ROWS", 50)
    assert pv.certify(*noisy(rows=300)).classifier_bound < 0.2


def test_a_quantity_gets_the_betting_bound_of_predicts_losses():
    X, y = load_diabetes(return_X_y=True)
    certificate = saved(pv.certify(X, y, loss="absolute", loss_range=(0, 330)))
    losses = np.abs(pv.predict(certificate, X) - y)[held_out(certificate, 442)]
    assert certificate.classifier_bound == pytest.approx(330 * pv.bounds.betting(losses / 330, 0.025))
    assert losses.mean() < 48 < certificate.classifier_bound < 60
    assert pv.recheck(certificate, (X, y)) == certificate


def test_a_loss_of_the_users_steers_the_answers_and_is_needed_to_recheck(noisy):
    def costs(y, answers):
        return 30 * (y > answers) + 1 * (y < answers)

    X, y = noisy()
    certificate = saved(pv.certify(X, y, loss=costs, loss_range=(0, 30)))
    assert np.sum(pv.predict(certificate, X) > 0) > np.sum(y > 0) + 5
    assert pv.recheck(certificate, (X, y), loss=costs) == certificate
    assert pv.replay(pv.Run(command="certify", certificates=[certificate]))[0].verdict == "inconclusive"


def test_a_model_fitted_on_other_rows_is_refused_or_where_libraries_differ_marked(noisy):
    X, y = noisy()[0], noisy(seed=1)[1]
    certificate = pv.certify(X, y)
    leaky = stacking.fit_ensemble(X, (y > 0) * 1, 2, 0)
    with pytest.raises(pv.InputError, match="not the one that the data gives"):
        pv.recheck(with_ensemble(certificate, leaky), (X, y))
    foreign = with_ensemble(certificate, leaky.model_copy(update={"fitted_with": "others"}))
    assert "taken on trust" in " ".join(pv.recheck(foreign, (X, y)).notes)
    with pytest.raises(pv.InputError, match="not on the grids"):
        pv.recheck(certificate.model_copy(update={"choices": {"end": 1, "share": 0.01}}), (X, y))


def test_features_or_a_family_select_tuned_prior(noisy):
    by_name = pv.certify(*noisy(), method="tuned_prior", features="linear")
    assert pv.certify(*noisy(), features="linear") == by_name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pbgd"}, "needs two classes.*`positive=`"),
        ({"method": "pbgd", "per_class": True}, "Only the default method"),
        ({"loss": "squared"}, "Give one in `loss_range=`"),
        ({"loss": "huber"}, "Unknown loss 'huber'"),
        ({"loss_range": (0, 2)}, "needs a `loss=`"),
        ({"loss": "squared", "loss_range": (0, np.inf)}, "two finite numbers"),
        ({"loss": "squared", "loss_range": (0, 1e-4)}, "outside the range.*capped_squared"),
        ({"loss": "squared", "loss_range": (0, 4), "per_class": True}, "cannot be combined"),
        ({"loss": lambda y, answers: np.mean(y != answers)}, "Do not take its mean"),
    ],
)
def test_bad_options_are_named(options, message):
    X, y = load_iris(return_X_y=True)
    with pytest.raises(pv.InputError, match=message):
        pv.certify(X[::5], y[::5], **options)
