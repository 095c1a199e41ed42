"""Rows and labels in the form in which the user gave them, for a model or a loss of the user's own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pbverify.certification.held_out import label_array
from pbverify.certification.inputs import Inputs, is_path
from pbverify.certification.split import shuffled
from pbverify.data.table import RawTable, is_named_by_position
from pbverify.errors import InputError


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


def without_leaks_used(inputs: Inputs, X: Any, names: Sequence[str], outcome: Callable[[Any], Any]) -> Inputs:
    """A fixed model cannot do without a column, so it is refused if shuffling a leak changes its `outcome`."""
    for place, name in enumerate(names):
        if name in inputs.leaks and not np.array_equal(outcome(X), outcome(_with_column_shuffled(X, place))):
            raise InputError(
                f"The model depends on column {name!r}, which {inputs.leaks[name]}, so new rows may not "
                "tell it as much. Fit the model without that column, or vouch for it with `keep=`."
            )
    return replace(inputs, leaks={})


def _with_column_shuffled(X: Any, place: int) -> Any:
    order = shuffled(X.shape[0], 0)
    if sparse.issparse(X):
        return sparse.hstack([X[:, :place], X[order][:, [place]], X[:, place + 1 :]], "csr")
    changed = X.copy()
    if isinstance(X, pd.DataFrame):
        changed.isetitem(place, X.iloc[order, place].array)
    else:
        changed[:, place] = X[order, place]
    return changed
