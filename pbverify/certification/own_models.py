"""Certificates for a model of the user's, which reads the rows as the user gave them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing as take

from pbverify.certification.encoding import convert, encode, learn_columns
from pbverify.certification.held_out import held_out_certificate, label_array
from pbverify.certification.inputs import Inputs, is_path
from pbverify.certification.losses import ZERO_ONE, BoundedLoss
from pbverify.certification.matching import match_columns
from pbverify.certification.options import CertificateOptions
from pbverify.certification.split import Partition, shuffled
from pbverify.data.arrays import as_table
from pbverify.data.messages import listed
from pbverify.data.table import RawTable, is_named_by_position
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate, ColumnEncoding, Model

#: scikit-learn's messages may print a whole array.
_MESSAGE_LENGTH = 300


def require_model(model: Any, loss: BoundedLoss, *, fitted: bool) -> None:
    methods = all(hasattr(model, name) for name in (("predict",) if fitted else ("fit", "predict")))
    if isinstance(model, type):
        raise InputError(f"Give a model such as {model.__name__}(), not its class.")
    if not (methods or (fitted and callable(model))):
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
    X, rows, notes = rows_of(inputs, list(features)), partition.fitting, list[str]()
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
    X, partition = rows_of(inputs, names), inputs.units(options.seed).partition(lambda _: 0, options.seed)
    columns = tuple(ColumnEncoding(name=name) for name in names) if inputs.table else ()
    description = (
        f"{getattr(model, '__name__', type(model).__name__)}, as it was given, bounded on all the rows."
    )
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


def without_leaks_used(inputs: Inputs, X: Any, names: Sequence[str], outcome: Callable[[Any], Any]) -> Inputs:
    """A fixed model cannot do without a column, so it is refused if shuffling a leak changes its `outcome`."""
    for place, name in enumerate(names):
        if name in inputs.leaks:
            order = shuffled(X.shape[0], 0)
            if isinstance(X, pd.DataFrame):
                (changed := X.copy()).isetitem(place, X.iloc[order, place].array)
            elif sparse.issparse(X):
                changed = sparse.hstack([X[:, :place], X[order][:, [place]], X[:, place + 1 :]], "csr")
            else:
                (changed := X.copy())[:, place] = X[order, place]
            if not np.array_equal(outcome(X), outcome(changed)):
                raise InputError(
                    f"The model depends on column {name!r}, which {inputs.leaks[name]}, so new rows may not "
                    "tell it as much. Fit the model without that column, or vouch for it with `keep=`."
                )
    return replace(inputs, leaks={})


def rows_of(inputs: Inputs, names: Sequence[str]) -> Any:
    if inputs.table is None:
        return inputs.X.tocsr() if sparse.issparse(inputs.X) else inputs.X
    places = {column.name: place for place, column in enumerate(inputs.table.columns)}
    return select(inputs.X, inputs.table, [places[name] for name in names])


def select(X: Any, table: RawTable, places: list[int]) -> Any:
    """Some columns of X, in the form in which it came. A file's come as pandas would read them."""
    if is_path(X):
        frame = pd.DataFrame({table.columns[place].name: table.columns[place].cells for place in places})
        return frame.to_numpy() if all(map(is_named_by_position, frame)) else frame.reset_index(drop=True)
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, places]
    if isinstance(X, list):  # NumPy alone would turn the numbers beside a word into words.
        X = pd.DataFrame(X).to_numpy()
    X = X.tocsr() if sparse.issparse(X) else np.asarray(X)
    return X if places == list(range(X.shape[1])) else X[:, places]


def labels_of(inputs: Inputs) -> np.ndarray:
    dataset = inputs.dataset
    if inputs.y is not None and inputs.reference.positive is None:
        y = inputs.y.toarray() if sparse.issparse(inputs.y) else np.asarray(inputs.y)
        return y[:, 0] if y.shape[1:] == (1,) else y
    if not dataset.classes:
        return dataset.y
    labels = label_array(dataset.answers)
    return (labels.astype(str) if labels.dtype == object else labels)[dataset.codes]


def answers_of(model: Any, X: Any) -> np.ndarray:
    """The model's answers. It gets names for its columns if it was fitted with them, and otherwise none."""
    if hasattr(model, "feature_names_in_") and not sparse.issparse(X):
        X = pd.DataFrame(X).infer_objects().set_axis(model.feature_names_in_, axis=1)
    elif hasattr(model, "n_features_in_") and isinstance(X, pd.DataFrame):
        X = X.to_numpy()
    answers = np.asarray(getattr(model, "predict", model)(X))
    return answers[:, 0] if answers.shape[1:] == (1,) else answers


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
        if (
            options.loss == ZERO_ONE
            and len(inputs.dataset.classes) > 1
            and set(y.flat).isdisjoint(answers.flat)
        ):
            raise InputError(
                f"The model answers {answers.flat[0:1].tolist()[0]!r}, but the labels are such as "
                f"{y.flat[0:1].tolist()[0]!r}. Give the labels that it was fitted on, or another `loss=`."
            )
        return labels, answers

    return held_out_certificate(inputs, options, partition, answer, estimator=predictor, **fields)


def _seeded_clone(estimator: Any, seed: int) -> Any:
    copy = clone(estimator, safe=False)
    if isinstance(copy, BaseEstimator):
        unset = [
            name
            for name, value in copy.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        copy.set_params(**dict.fromkeys(unset, seed % 2**32))
    return copy


def _dtypes(X: Any) -> list[Any]:
    return list(X.dtypes) if isinstance(X, pd.DataFrame) else [X.dtype]


def _encoded(model: Model, X: Any) -> np.ndarray:
    cells = [replace(column, decimal=model.decimal) for column in as_table(X).columns]
    return encode(model.columns, convert(model.columns, cells, X.shape[0]))
