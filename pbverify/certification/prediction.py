"""Use the classifiers that a certificate holds."""

from typing import Any

import numpy as np
import pandas as pd

from pbverify.certification.linear.features import embed
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.linear.standard_law import standard_law
from pbverify.data import as_features
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate, Model


def predict(certificate: Certificate, X: Any) -> np.ndarray:
    """The deterministic classifier's answers, as the names in `certificate.classes`.

    X is an array or a DataFrame. Its columns are matched by name if it has all the model's names, and
    otherwise by position.
    """
    return np.array(certificate.classes)[(decision_scores(certificate, X) > 0).astype(int)]


def decision_scores(certificate: Certificate, X: Any) -> np.ndarray:
    """The deterministic classifier's scores, which are positive where it answers the positive class."""
    model = model_of(certificate)
    return _embed(model, X) @ model.classifier


def positive_votes(certificate: Certificate, X: Any) -> np.ndarray:
    """For each row, the probability that the randomised classifier answers the positive class."""
    model = model_of(certificate)
    law = standard_law(certificate.family, len(model.loc), certificate.shape)
    return law.losses(-WeightPosterior.saved_in(model).margins(_embed(model, X)))


def model_of(certificate: Certificate) -> Model:
    if certificate.model is None:
        raise InputError("This certificate holds no model.")
    return certificate.model


def _embed(model: Model, X: Any) -> np.ndarray:
    names = [column.name for column in model.columns]
    if isinstance(X, pd.DataFrame) and set(names) <= set(X.columns):
        X = X[names]
    return embed(model.columns, model.feature_map, as_features(X))
