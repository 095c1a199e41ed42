"""`certify` as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from pbverify.certification.api import certify
from pbverify.certification.prediction import decision_scores
from pbverify.data.selection import ColumnKey
from pbverify.errors import InputError


class CertifiedClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that comes with a bound on its error rate.

    The parameters are those of `certify`. Give it raw columns, with text and missing values if a DataFrame:
    a transformer fitted before it would see the rows of the bound, and so would a parameter search.

    Attributes
    ----------
    certificate_ : Certificate
    classifier_bound_ : float
        With probability 1 − δ over the training rows, `predict` errs on at most this share of new ones.
    gibbs_bound_ : float or None
        The same for the randomised classifier of a PAC-Bayes method.
    classes_ : ndarray of shape (classes,)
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
        per_class: bool = False,
        keep: tuple[ColumnKey, ...] = (),
        independent: bool | None = None,
    ) -> None:
        self.delta = delta
        self.method = method
        self.features = features
        self.family = family
        self.shape = shape
        self.seed = seed
        self.per_class = per_class
        self.keep = keep
        self.independent = independent

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        name = getattr(y, "name", None)
        X = self._validated(X, reset=True)
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The target has only one class. Rows of two classes are needed.")
        certificate = certify(X, pd.Series(codes, name=name), group=groups, **self.get_params())
        names = tuple(map(str, self.classes_))
        self.certificate_ = certificate.model_copy(
            update={
                "classes": names,
                "labels": tuple(self.classes_.tolist()),
                "class_bounds": dict(zip(names, certificate.class_bounds.values(), strict=False)),
            }
        )
        self.gibbs_bound_ = certificate.gibbs_bound
        self.classifier_bound_ = certificate.classifier_bound
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return decision_scores(self.certificate_, self._validated(X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _validated(self, X: Any, *, reset: bool) -> Any:
        """scikit-learn's checks, except that a DataFrame keeps its text columns."""
        return validate_data(
            self, X, reset=reset, skip_check_array=isinstance(X, pd.DataFrame), ensure_all_finite="allow-nan"
        )
