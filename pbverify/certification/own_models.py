"""Certificates for a model of the user's, which reads the rows as the user gave them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing as take

from pbverify.certification.encoding import convert, encode, learn_columns
from pbverify.certification.given_rows import answers_of, labels_of, rows_of, without_leaks_used
from pbverify.certification.held_out import held_out_certificate
from pbverify.certification.inputs import Inputs
from pbverify.certification.losses import ZERO_ONE, BoundedLoss
from pbverify.certification.matching import match_columns
from pbverify.certification.options import CertificateOptions
from pbverify.certification.split import Partition
from pbverify.data.arrays import as_table
from pbverify.data.messages import listed
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate, ColumnEncoding, Model

#: scikit-learn's messages may print a whole array.
_MESSAGE_LENGTH = 300


def require_model(model: Any, loss: BoundedLoss, *, fitted: bool) -> None:
    if isinstance(model, type):
        raise InputError(f"Give a model such as {model.__name__}(), not its class.")
    predicts = hasattr(model, "predict")
    is_usable = (predicts or callable(model)) if fitted else (predicts and hasattr(model, "fit"))
    if not is_usable:
        needs = "a method `predict`, or be a function of X" if fitted else "the methods `fit` and `predict`"
        raise InputError(f"The model must have {needs}. A {type(model).__name__} does not.")
    if loss == ZERO_ONE and isinstance(model, BaseEstimator) and is_regressor(model):
        raise InputError(
            f"{type(model).__name__} predicts a quantity, so it needs `loss=` and `loss_range=`."
        )


def certify_estimator(
    estimator: Any, inputs: Inputs, options: CertificateOptions, *, fitted: bool = False
) -> Certificate:
    """Fit a clone on half of the rows, and bound it on the others. A recheck gives the clone, already `fitted`."""
    features, y = inputs.dataset.features, labels_of(inputs)
    if features.columns.empty:
        raise InputError(
            f"No column is left to fit on, without {listed(inputs.leaks)}. `keep=` overrides that."
        )
    partition = inputs.units(options.seed).partition(lambda rows: rows // 2, options.seed)
    X = rows_of(inputs, list(features))
    rows = partition.fitting
    notes: list[str] = []
    columns = learn_columns(features.iloc[rows], inputs.dataset.date_formats) if inputs.table else ()
    model = inputs.model(columns)

    def attempt(candidate: Any) -> Certificate:
        if not fitted:
            candidate.fit(take(X, rows), y[rows])
        description = f"{type(estimator).__name__}, fitted on half of the rows and bounded on the others."
        fields = {"method": "estimator", "description": description, "model": model, "notes": notes}
        return _certificate(candidate, X, inputs, options, partition, **fields)

    has_gaps_or_words = inputs.table is not None and (
        features.isna().to_numpy().any() or not all(dtype.kind in "biuf" for dtype in _dtypes(X))
    )
    with _failures_of(type(estimator).__name__):
        try:
            return attempt(estimator if fitted else _seeded_clone(estimator, options.seed))
        except (TypeError, ValueError) as error:
            if isinstance(error, InputError) or fitted or not has_gaps_or_words:
                raise
        notes.append("The estimator does not take these columns as they are, and got the default's encoding")
        encoder = FunctionTransformer(partial(_encoded, model))
        return attempt(make_pipeline(encoder, _seeded_clone(estimator, options.seed)))


def certify_model(model: Any, inputs: Inputs, options: CertificateOptions) -> Certificate:
    """Bound a model that is already fitted, on all the rows."""
    names = list(inputs.candidates)
    if inputs.table is not None and hasattr(model, "feature_names_in_"):
        places = match_columns(list(map(str, model.feature_names_in_)), (), inputs.table)
        names = [inputs.table.columns[place].name for place in places]
        if inputs.y is None and inputs.dataset.label in names:
            raise InputError(
                f"The model reads the label, {inputs.dataset.label!r}. Name another with `label=`."
            )
    X = rows_of(inputs, names)
    partition = inputs.units(options.seed).partition(lambda _: 0, options.seed)
    columns = tuple(ColumnEncoding(name=name) for name in names) if inputs.table else ()
    model_name = getattr(model, "__name__", type(model).__name__)
    description = f"{model_name}, as it was given, bounded on all the rows."
    with _failures_of("The model"):
        # A function's only column may be its answers, or an index into them.
        is_lookup = len(names) == 1 and not hasattr(model, "n_features_in_")
        inputs = without_leaks_used(inputs, X, () if is_lookup else names, partial(answers_of, model))
        fields = {"method": "fitted", "description": description, "model": inputs.model(columns)}
        return _certificate(model, X, inputs, options, partition, **fields)


@contextmanager
def _failures_of(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except NotFittedError as error:
        raise InputError(
            f"{name} is not fitted. Fit it on other rows, or give it to `certify` as `estimator=`."
        ) from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} failed on these rows: {shorten(str(error), _MESSAGE_LENGTH)}") from error


def _certificate(
    predictor: Any, X: Any, inputs: Inputs, options: CertificateOptions, partition: Partition, **fields: Any
) -> Certificate:
    y = labels_of(inputs)

    def answer(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, answers = y[rows], answers_of(predictor, take(X, rows))
        if options.loss.name != "custom" and answers.shape != labels.shape:
            raise InputError(
                f"The model's answers have shape {answers.shape}, but the labels {labels.shape}."
            )
        counts_errors = options.loss == ZERO_ONE and len(inputs.dataset.classes) > 1
        if counts_errors and set(y.flat).isdisjoint(answers.flat):
            raise InputError(
                f"The model answers {answers.item(0)!r}, but the labels are such as "
                f"{y.item(0)!r}. Give the labels that it was fitted on, or another `loss=`."
            )
        return labels, answers

    return held_out_certificate(inputs, options, partition, answer, estimator=predictor, **fields)


def _seeded_clone(estimator: Any, seed: int) -> Any:
    copy = clone(estimator, safe=False)
    if isinstance(copy, BaseEstimator):
        settings = copy.get_params()
        unset = [name for name in settings if name.endswith("random_state") and settings[name] is None]
        copy.set_params(**dict.fromkeys(unset, seed % 2**32))
    return copy


def _dtypes(X: Any) -> list[Any]:
    return list(X.dtypes) if isinstance(X, pd.DataFrame) else [X.dtype]


def _encoded(model: Model, X: Any) -> np.ndarray:
    cells = [replace(column, decimal=model.decimal) for column in as_table(X).columns]
    return encode(model.columns, convert(model.columns, cells, X.shape[0]))
