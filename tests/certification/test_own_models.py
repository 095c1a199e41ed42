import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import pbverify as pv
from pbverify.results.certificate import Certificate


def test_a_clone_is_fitted_on_half_and_bounded_on_the_rest(coins):
    forest = RandomForestClassifier(5, bootstrap=False)
    certificate = pv.certify(coins, estimator=forest)
    errors = np.sum(pv.predict(certificate, coins) != coins.y)  # It errs on none that it has seen.

    assert not hasattr(forest, "estimators_")
    assert stats.binom.cdf(errors, 150, certificate.classifier_bound) == pytest.approx(0.05)
    assert certificate.gibbs_bound is None
    assert pv.certify(coins, estimator=forest).classifier_bound == certificate.classifier_bound


def test_a_pipeline_gets_the_columns_as_they_are_and_a_bare_estimator_gets_them_encoded(clinic, tmp_path):
    clinic.to_csv(path := tmp_path / "clinic.csv", index=False)
    encoder = make_column_transformer(
        (OneHotEncoder(categories=[["North", "South", "East"]]), ["ward"]), ("passthrough", ["age"])
    )
    for estimator in (make_pipeline(encoder, DecisionTreeClassifier()), DecisionTreeClassifier()):
        for data in (clinic, path):
            certificate = pv.certify(data, estimator=estimator)
            assert (
                np.mean(pv.predict(certificate, data) != clinic.outcome) < certificate.classifier_bound < 0.15
            )
            assert ("default's encoding" in " ".join(certificate.notes)) == hasattr(estimator, "criterion")


def test_documents_wide_matrices_and_images_are_rows_too():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=120)
    texts = [f"topic{label} word{rng.integers(10**6)}" for label in y]
    wide = sparse.coo_matrix((1 + rng.random(120), (range(120), y)), shape=(120, 30_000))
    images = rng.random((120, 2, 2)) + y[:, None, None]
    for certificate in (
        pv.certify(texts, y, estimator=make_pipeline(CountVectorizer(), LogisticRegression())),
        pv.certify(wide, y, estimator=DecisionTreeClassifier()),
        pv.certify_fitted(lambda X: X[:, 0, 0].astype(int), images, y),
    ):
        assert certificate.classifier_bound == pytest.approx(1 - 0.05 ** (1 / certificate.bound_rows))
        assert certificate.bound_rows >= 60


def test_a_fitted_model_is_bounded_on_every_row_and_on_copies_once(noisy):
    model, (X, y) = LogisticRegression().fit(*noisy(seed=1)), noisy()
    certificate, errors = pv.certify_fitted(model, X, y, delta=0.1), np.sum(model.predict(X) != y)
    assert stats.binom.cdf(errors, 84, certificate.classifier_bound) == pytest.approx(0.1)
    assert (certificate.prior_rows, certificate.gibbs_bound) == (0, None)

    rows = np.concatenate([np.arange(84), *[np.flatnonzero(model.predict(X) == y)] * 5])
    assert (
        pv.certify_fitted(model, X[rows], y[rows], delta=0.1).classifier_bound == certificate.classifier_bound
    )


def test_a_saved_certificate_rechecks_once_it_is_given_its_model(noisy):
    model, (X, y) = LinearRegression().fit(*noisy(seed=1)), noisy()
    certificate = pv.certify_fitted(model, X, y, loss="capped_squared", loss_range=(0, 2))
    saved = Certificate.model_validate_json(certificate.model_dump_json())
    assert saved.empirical_classifier_risk == pytest.approx(np.minimum((model.predict(X) - y) ** 2, 2).mean())
    assert pv.recheck(saved, (X, y), model=model) == certificate
    for call in (pv.predict, pv.recheck):
        with pytest.raises(pv.InputError, match="not saved with"):
            call(saved, X)


def test_a_fitted_model_that_reads_a_leak_is_refused(coins):
    table = coins.sort_values("y").assign(n=range(300))
    X, y = table.drop(columns="y"), table.y
    honest, leaky = (DecisionTreeClassifier().fit(rows[::2], y[::2]) for rows in (X[list("abcd")], X))
    assert pv.certify_fitted(honest, table[1::2], label="y", delta=0.001).classifier_bound > 0.5
    with pytest.raises(pv.InputError, match="depends on column 'n', which numbers the rows"):
        pv.certify_fitted(leaky, X[1::2], y[1::2])
    assert pv.certify_fitted(leaky, X[1::2], y[1::2], keep="n").classifier_bound < 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: pv.certify(X, y, estimator=LogisticRegression), r"such as LogisticRegression\(\)"),
        (lambda X, y: pv.certify(X, y, estimator="forest"), "`fit` and `predict`"),
        (lambda X, y: pv.certify(X, y, estimator=LinearRegression()), "needs `loss=`"),
        (lambda X, y: pv.certify(X, y, estimator=LogisticRegression(), method="pbgd"), "takes the place of"),
        (lambda X, y: pv.certify(X, y, estimator=LogisticRegression(C=-1)), "LogisticRegression failed.*'C'"),
        (lambda X, y: pv.certify_fitted(LogisticRegression(), X, y), "not fitted"),
        (lambda X, y: pv.certify_fitted(lambda X: X, X, y), r"shape \(84, 3\)"),
        (
            lambda X, y: pv.certify_fitted(LogisticRegression().fit(X, y), X, y.astype(str)),
            "the labels are such as",
        ),
        (
            lambda X, y: pv.certify_fitted(LogisticRegression().fit(X, y), pd.DataFrame(X[:, :2]), y),
            "2 features",
        ),
    ],
)
def test_bad_models_are_named(noisy, call, message):
    with pytest.raises(pv.InputError, match=message):
        call(*noisy())
