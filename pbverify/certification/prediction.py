"""Use the models that a certificate holds."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pbverify.certification.encoding import convert, encode
from pbverify.certification.ensemble.evaluation import decide, ensemble_scores
from pbverify.certification.given_rows import answers_of, select
from pbverify.certification.held_out import label_array
from pbverify.certification.inputs import as_first_released, is_path, naming_the_file, table_of
from pbverify.certification.linear.features import embed
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.matching import match_columns
from pbverify.data.cells import parse
from pbverify.data.columns.labels import answer_named
from pbverify.data.formats.layout import Expected
from pbverify.data.table import RawColumn, RawTable
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate, Model


def predict(certificate: Certificate, X: Any) -> np.ndarray:
    """The certified model's answers: classes in the labels' own type, or numbers for a quantity.

    X is an array, a DataFrame or a path. Its columns are matched by name, unless it or the certified data has
    no names, and are read as the types that they had then.
    """
    if certificate.estimator is not None and certificate.model is not None:
        if certificate.model.columns:
            X = select(X, *_matched(certificate, certificate.model, X))
        return answers_of(certificate.estimator, X)
    if ensemble := model_of(certificate).ensemble:
        answers = decide(ensemble, _ensemble_scores(certificate, X))
    else:
        answers = (decision_scores(certificate, X) > 0).astype(int)
    labels = certificate.labels or [answer_named(name) for name in certificate.classes]
    return label_array(labels)[answers] if labels else answers


def decision_scores(certificate: Certificate, X: Any) -> np.ndarray:
    """Of two classes, a score that is positive where the answer is the positive class. Of more, a score for each."""
    model = model_of(certificate)
    if model.ensemble is None:
        return embed(model.columns, model.feature_map, _features(certificate, X)) @ model.classifier
    if not certificate.classes:
        raise InputError("This model predicts a quantity, so it has no scores for classes. Use `predict`.")
    scores = _ensemble_scores(certificate, X)
    scores = -scores @ np.array(model.ensemble.costs) if model.ensemble.costs else scores
    return scores[:, 1] - scores[:, 0] if len(certificate.classes) == 2 else scores


def positive_votes(certificate: Certificate, X: Any) -> np.ndarray:
    """For each row, the probability that the classifier answers the positive class: 0 or 1, with no posterior."""
    from pbverify.certification.linear.standard_law import standard_law  # It imports JAX.

    if len(certificate.classes) != 2:
        raise InputError(f"Votes need two classes, and this certificate has {len(certificate.classes)}.")
    model = model_of(certificate)
    if model.ensemble:
        return (decision_scores(certificate, X) > 0).astype(float)
    law = standard_law(certificate.family, len(model.loc), certificate.shape)
    rows = embed(model.columns, model.feature_map, _features(certificate, X))
    return law.losses(-WeightPosterior.saved_in(model).margins(rows))


def holds_its_model(certificate: Certificate) -> bool:
    model = certificate.model
    return model is not None and bool(model.ensemble or model.classifier)


def model_of(certificate: Certificate) -> Model:
    if certificate.model is None or not holds_its_model(certificate):
        raise InputError(
            "This certificate holds no model: one of your own is not saved with it. Use it directly."
        )
    return certificate.model


def _ensemble_scores(certificate: Certificate, X: Any) -> np.ndarray:
    model = model_of(certificate)
    assert model.ensemble is not None
    encoded = encode(model.columns, _features(certificate, X))
    return ensemble_scores(model.ensemble, encoded, len(certificate.classes) or 1)


def _matched(certificate: Certificate, model: Model, X: Any) -> tuple[RawTable, list[int]]:
    names = [column.name for column in model.columns]
    with naming_the_file(X):
        table = table_of(X, Expected(names, model.decimal))
        layouts = model.layouts
        if certificate.data.left_out is None:
            table = as_first_released(table, X)
            found = tuple(column.name for column in table.columns)
            # Version 0.1.0 saved no layouts, so a file without a header is taken to have the certified file's.
            layouts = (found,) if is_path(X) and certificate.data.path and set(names) < set(found) else ()
        return table, match_columns(names, layouts, table)


def _features(certificate: Certificate, X: Any) -> pd.DataFrame:
    model = model_of(certificate)
    table, places = _matched(certificate, model, X)
    cells = [table.columns[place] for place in places]
    if model.decimal == "," and not is_path(X):
        cells = [_with_decimal_commas(column) for column in cells]
    with naming_the_file(X):
        return convert(model.columns, cells, len(table.columns[0].cells))


def _with_decimal_commas(column: RawColumn) -> RawColumn:
    """Text in memory is read as it was in the certified file, if it is a number so."""

    def read(cell: object) -> object:
        value = parse(cell, ",") if isinstance(cell, str) else None
        return value if isinstance(value, float) else cell

    return replace(column, cells=column.cells.map(read)) if column.cells.dtype.kind == "O" else column
