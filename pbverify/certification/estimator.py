"""`certify` as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from pbverify.certification.api import certify
from pbverify.certification.prediction import decision_scores
from pbverify.errors import InputError


class CertifiedClassifier(ClassifierMixin, BaseEstimator):
    """A binary classifier that comes with a bound on its error rate.

    The parameters are those of `certify`. Give it raw columns, with text and missing values if a DataFrame:
    a transformer fitted before it would see the rows of the bound, and so would a parameter search.

    Attributes
    ----------
    certificate_ : Certificate
    classifier_bound_ : float
        With probability 1 − δ over the training rows, `predict` errs on at most this share of new ones.
    gibbs_bound_ : float
        The same for the randomised classifier.
    classes_ : ndarray of shape (2,)
    """

    def __init__(
        self,
        *,
        delta: float = 0.05,
        method: str | None = None,
        features: str | None = None,
        family: str = "gaussian",
        shape: float | None = None,
        seed: int = 0,
    ) -> None:
        self.delta = delta
        self.method = method
        self.features = features
        self.family = family
        self.shape = shape
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X, y = self._validated(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        assert_all_finite(y, input_name="y")
        if type_of_target(y, input_name="y", raise_unknown=True) != "binary":
            raise InputError(f"Only binary classification is supported. The target is {type_of_target(y)}.")
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The target has only one class. Rows of two classes are needed.")
        certificate = certify(X, codes, **self.get_params())
        self.certificate_ = certificate.model_copy(update={"classes": tuple(map(str, self.classes_))})
        self.gibbs_bound_ = certificate.gibbs_bound
        self.classifier_bound_ = certificate.classifier_bound
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return decision_scores(self.certificate_, self._validated(X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def _validated(self, X: Any, *, reset: bool) -> Any:
        """scikit-learn's checks, except that a DataFrame keeps its text columns."""
        return validate_data(
            self, X, reset=reset, skip_check_array=isinstance(X, pd.DataFrame), ensure_all_finite="allow-nan"
        )
