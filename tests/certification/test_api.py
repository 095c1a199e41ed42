import json

import numpy as np
import pytest

import pbverify as pv
from pbverify.certification import METHODS, decision_scores, methods, positive_votes
from pbverify.certification.linear.features import embed
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.data import as_features
from pbverify.results.certificate import Certificate


def test_a_frame_and_two_savings_of_it_give_one_certificate(clinic, tmp_path):
    clinic.to_csv(tmp_path / "plain.csv", index=False)
    shouted = clinic.assign(ward=clinic["ward"].str.upper()).rename(columns=str.upper)
    shouted.to_csv(tmp_path / "other.txt", index=False, sep=";", decimal=",", encoding="utf-16")
    first, *others = (
        pv.certify(clinic, label="outcome", drop=["id"]),
        pv.certify(clinic.iloc[:, 1:4], clinic["outcome"]),
        pv.certify(tmp_path / "plain.csv", drop=["id"]),
        pv.certify(tmp_path / "other.txt", label=5, drop=[1]),
    )
    for other in others:
        assert (other.classifier_bound, other.model.ensemble) == (
            first.classifier_bound,
            first.model.ensemble,
        )
        assert other.data.digest == first.data.digest


def test_compare_gives_each_methods_own_certificate(noisy):
    assert pv.compare(*noisy()) == tuple(pv.certify(*noisy(), method=name) for name in METHODS)


def test_a_new_method_takes_one_function(noisy, monkeypatch):
    monkeypatch.setitem(METHODS, "first_column", None)

    @methods.method()
    def first_column(split, delta):
        """A hunch."""
        return methods.one_prior(5 * np.eye(split.n)[0], np.eye(split.n), split, delta)

    found = {certificate.method: certificate for certificate in pv.compare(*noisy())}
    assert found["first_column"].description == "A hunch."
    assert found["first_column"].gibbs_bound < found["zero_prior"].gibbs_bound


def test_a_saved_certificate_predicts_by_name_or_by_position(clinic):
    text = pv.certify(clinic, drop="id").model_dump_json()
    certificate = Certificate.model_validate_json(text)
    answers = pv.predict(certificate, clinic.iloc[:, ::-1])

    json.loads(text, parse_constant=pytest.fail)
    assert np.mean(answers != clinic["outcome"]) < certificate.classifier_bound < 0.2
    assert np.array_equal(pv.predict(certificate, clinic.iloc[:3, 1:4].to_numpy()), answers[:3])
    with pytest.raises(pv.InputError, match="fitted on 3 or 4 or 5 columns"):
        pv.predict(certificate, np.ones((2, 6)))


def test_votes_are_those_of_draws_from_the_posterior(noisy):
    X, y = noisy()
    certificate = pv.certify(X, y, method="zero_prior", family="student_t", shape=3.0)
    model, fitted = certificate.model, WeightPosterior.saved_in(certificate.model)
    q = pv.posterior("student_t", fitted.loc, fitted.covariance / 3, shape=3.0)
    scores = (
        pv.draw(np.random.default_rng(0), q, 40_000)
        @ embed(model.columns, model.feature_map, as_features(X)).T
    )
    assert positive_votes(certificate, X) == pytest.approx(np.mean(scores > 0, axis=0), abs=0.012)
    assert np.array_equal(positive_votes(certificate, X) > 0.5, decision_scores(certificate, X) > 0)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0.0], [1.0]], [0, 1]),
        (np.zeros((30, 1)), np.arange(30) % 2),
        (np.arange(30.0)[:, None], np.arange(30) == 7),
        ([[f"name {i}"] for i in range(30)], np.arange(30) % 2),
    ],
    ids=["two rows", "a constant", "one positive", "only names"],
)
def test_data_with_nothing_to_learn_gets_a_bound_and_a_caution(X, y):
    for certificate in pv.compare(X, y):
        assert certificate.empirical_classifier_risk <= certificate.classifier_bound <= 1
        assert "commoner class" in certificate.notes[-1]


@pytest.mark.parametrize("delta", [1e-300, 0.999])
def test_extreme_levels_give_bounds(noisy, delta):
    assert all(
        c.empirical_classifier_risk <= c.classifier_bound <= 1 for c in pv.compare(*noisy(), delta=delta)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 0}, "delta must"),
        ({"delta": 1}, "delta must"),
        ({"delta": float("nan")}, "delta must"),
        ({"delta": "0.05"}, "delta must"),
        ({"seed": -1}, "seed must"),
        ({"seed": 0.5}, "seed must"),
        ({"method": "svm"}, "Unknown method 'svm'.*pbgd"),
        ({"features": "stumps"}, "Unknown feature map 'stumps'.*rbf"),
        ({"family": "laplace"}, "laplace_mixture"),
        ({"family": "student_t", "shape": 2.0}, "no variance"),
        ({"label": 1}, "given twice"),
        ({"drop": [1]}, "Only a file or a DataFrame"),
    ],
)
def test_bad_options_are_named(noisy, options, message):
    with pytest.raises(pv.InputError, match=message):
        pv.certify(*noisy(), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "cure"}, "no column 'cure'"),
        ({"drop": [6]}, "no column 6"),
        ({"label": 5, "drop": [5]}, "both"),
    ],
)
def test_bad_columns_are_named(clinic, options, message):
    with pytest.raises(pv.InputError, match=message):
        pv.certify(clinic, **options)


def test_an_array_needs_labels(noisy):
    with pytest.raises(pv.InputError, match="needs its labels"):
        pv.certify(noisy()[0])


@pytest.mark.parametrize(("columns", "features"), [(512, None), (31, "polynomial")])
def test_too_many_features_are_refused_with_the_limit(noisy, columns, features):
    with pytest.raises(pv.InputError, match="limit of 512"):
        pv.certify(*noisy(columns=columns), method="zero_prior", features=features)


def test_the_notebook_view_escapes_text_and_rounds_bounds_up():
    html = Certificate(
        method="<b>", delta=0.05, rows=9, gibbs_bound=0.10001, classifier_bound=0.2
    )._repr_html_()
    assert "&lt;b&gt;" in html
    assert "10.01%" in html
