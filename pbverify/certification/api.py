"""Certify data, by one method or by all."""

from collections.abc import Iterable
from typing import Any

from pbverify.certification.inputs import load
from pbverify.certification.methods import DEFAULT_METHOD, METHODS, Method
from pbverify.certification.options import CertificateOptions, require_known
from pbverify.certification.pipeline import Pipeline
from pbverify.data.selection import ColumnKey
from pbverify.results.certificate import Certificate


def certify(
    X: Any,
    y: Any = None,
    *,
    delta: float = 0.05,
    method: str | Method | None = None,
    features: str | None = None,
    family: str = "gaussian",
    shape: float | None = None,
    seed: int = 0,
    label: ColumnKey | None = None,
    positive: Any = None,
    drop: Iterable[ColumnKey] = (),
) -> Certificate:
    """Fit a binary classifier, and bound its error rate on new rows.

    If the rows are i.i.d. and the options were chosen without looking at them, then with probability
    at least 1 − δ `gibbs_bound` and `classifier_bound` both hold. Give raw columns: the split, encoding
    and scaling happen here, so that they do not depend on the rows of the bound.

    Parameters
    ----------
    X
        An array of shape (rows, columns), a DataFrame, or the path of a data file.
    y
        The labels, unless they are a column of the file or DataFrame.
    method
        A name in `METHODS`, or a `Method` of your own. The default, "auto", is nearly always the tightest.
    features
        "linear", "ranks", "polynomial" or "rbf". By default "auto" picks, and other methods are linear.
    family, shape
        The posterior's, as in `pbverify.posterior`. It must have a finite variance.
    seed
        Fixes the shuffle. Keeping the best of several seeds voids the guarantee.
    label, drop
        Columns, by name or by position from 1. The label is by default the last.
    positive
        The class to set against all others.
    """
    if not isinstance(method, Method):
        name = DEFAULT_METHOD if method is None else method
        require_known("method", name, METHODS)
        method = METHODS[name]
    options = CertificateOptions(delta, features, family, shape, seed)
    dataset, reference = load(X, y, label=label, positive=positive, drop=drop)
    return Pipeline(dataset, reference, method, options).fit()


def compare(
    X: Any,
    y: Any = None,
    *,
    delta: float = 0.05,
    features: str | None = None,
    family: str = "gaussian",
    shape: float | None = None,
    seed: int = 0,
    label: ColumnKey | None = None,
    positive: Any = None,
    drop: Iterable[ColumnKey] = (),
) -> tuple[Certificate, ...]:
    """`certify` by every method. Each certificate is valid alone, but the lowest of them is not.

    To keep the lowest, pass δ divided by the number of `METHODS`.
    """
    options = CertificateOptions(delta, features, family, shape, seed)
    dataset, reference = load(X, y, label=label, positive=positive, drop=drop)
    return tuple(Pipeline(dataset, reference, method, options).fit() for method in METHODS.values())
