import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

import pbverify as pv


@parametrize_with_checks([pv.CertifiedClassifier()])
def test_scikit_learns_conventions(estimator, check, monkeypatch):
    if "array_api" in str(check):  # It is skipped without this.
        monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def test_it_is_certify_on_a_frame_with_text_and_gaps(clinic):
    X, y = clinic[["age", "ward", "weight"]], clinic["outcome"]
    fitted, certificate = pv.CertifiedClassifier(delta=0.1).fit(X, y), pv.certify(X, y, delta=0.1)
    assert (fitted.gibbs_bound_, fitted.classifier_bound_) == (
        certificate.gibbs_bound,
        certificate.classifier_bound,
    )
    assert np.array_equal(fitted.predict(X), pv.predict(fitted.certificate_, X))
    assert 1 - fitted.score(X, y) < fitted.classifier_bound_
