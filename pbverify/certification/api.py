"""Certify data, by one method or by all, or certify a model that is already fitted.

The pipelines are imported where they are used: one needs JAX and the others scikit-learn, which are slow to import.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from pbverify.certification.inputs import Inputs, load
from pbverify.certification.losses import ZERO_ONE, BoundedLoss, find_loss
from pbverify.certification.methods import DEFAULT_METHOD, METHODS, HeldOutMethod, Method, auto, tuned_prior
from pbverify.certification.options import CertificateOptions, require_known
from pbverify.data.selection import ColumnKey
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate


def certify(
    X: Any,
    y: Any = None,
    *,
    delta: float = 0.05,
    estimator: Any = None,
    loss: str | Callable[..., Any] | None = None,
    loss_range: tuple[float, float] | None = None,
    per_class: bool = False,
    method: str | Method | HeldOutMethod | None = None,
    features: str | None = None,
    family: str = "gaussian",
    shape: float | None = None,
    seed: int = 0,
    label: ColumnKey | None = None,
    positive: Any = None,
    drop: Iterable[ColumnKey] = (),
    keep: Iterable[ColumnKey] = (),
    group: Any = None,
    independent: bool | None = None,
) -> Certificate:
    """Fit a model, and bound its risk on new rows.

    If the rows are i.i.d. and the options were chosen without looking at them, then with probability
    at least 1 − δ all the certificate's bounds hold. Give raw columns: the split, encoding and scaling
    happen here, so that they do not depend on the rows of the bound.

    Parameters
    ----------
    X
        An array of shape (rows, columns), a DataFrame, or the path of a data file.
    y
        The labels, unless they are a column of the file or DataFrame.
    estimator
        A scikit-learn estimator to use in place of the default's ensemble. A clone is fitted on half of the
        rows, and kept as the certificate's `estimator`.
    loss, loss_range
        By default the risk is the error rate. Otherwise "absolute", "squared", "capped_absolute",
        "capped_squared" or a function from (y, answers) to each row's loss; and its lowest and highest values.
    per_class
        Spend half of δ on a bound for the error rate within each class.
    method
        A name in `METHODS`, or a `Method` of your own. The default, "auto", is nearly always the tightest. The
        others are PAC-Bayes bounds for two classes, and have a `gibbs_bound` too.
    features, family, shape
        A PAC-Bayes method's feature map ("linear", "ranks", "polynomial" or "rbf") and its posterior's family,
        as in `pbverify.posterior`. With any of them, the default method is "tuned_prior".
    seed
        Fixes the shuffle. Keeping the best of several seeds voids the guarantee.
    label, drop, keep
        Columns, by name or by position from 1. The label is by default the last. Columns that number the
        rows, follow their order or repeat the label are left out, unless they are in `keep`.
    positive
        The class to set against all others.
    group
        The subject of each row, as a column or an array. The risk is then that on a row of a new subject.
    independent
        Whether repeated rows are draws of their own. By default the bounds allow for copies, unless the table
        is so discrete that its repeats are natural.
    """
    if not isinstance(method, Method | HeldOutMethod):
        name = DEFAULT_METHOD if method is None else method
        require_known("method", name, METHODS)
        method = METHODS[name]
    options = CertificateOptions(delta, features, family, shape, seed, find_loss(loss, loss_range), per_class)
    if method == auto and options.describe_a_posterior:
        method = tuned_prior
    columns = {"label": label, "positive": positive, "drop": drop, "keep": keep, "group": group}
    read = partial(load, X, y, **columns, independent=independent, target=_target(options.loss))
    if estimator is None:
        return _run(read(), method, options)
    from pbverify.certification.own_models import certify_estimator, require_model

    if method != auto:
        raise InputError(
            "`estimator=` takes the place of `method=`, `features=` and `family=`. Leave those out."
        )
    require_model(estimator, options.loss, fitted=False)
    return certify_estimator(estimator, read(lenient=True), options)


def certify_fitted(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    delta: float = 0.05,
    loss: str | Callable[..., Any] | None = None,
    loss_range: tuple[float, float] | None = None,
    per_class: bool = False,
    seed: int = 0,
    label: ColumnKey | None = None,
    drop: Iterable[ColumnKey] = (),
    keep: Iterable[ColumnKey] = (),
    group: Any = None,
    independent: bool | None = None,
) -> Certificate:
    """Bound the risk of a fitted model, from rows that played no part in fitting or choosing it.

    `model` has a method `predict`, or is a function of X. X is whatever it takes, or the path of a data file.
    The other parameters are those of `certify`.
    """
    from pbverify.certification.own_models import certify_model, require_model

    options = CertificateOptions(delta, seed=seed, loss=find_loss(loss, loss_range), per_class=per_class)
    require_model(model, options.loss, fitted=True)
    reading = {"label": label, "drop": drop, "keep": keep, "group": group, "independent": independent}
    return certify_model(model, load(X, y, **reading, target=_target(options.loss), lenient=True), options)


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
    keep: Iterable[ColumnKey] = (),
    group: Any = None,
    independent: bool | None = None,
) -> tuple[Certificate, ...]:
    """`certify` by every method, for two classes. Each certificate is valid alone, but the lowest of them is not.

    To keep the lowest, pass δ divided by the number of `METHODS`.
    """
    options = CertificateOptions(delta, features, family, shape, seed)
    inputs = load(
        X, y, label=label, positive=positive, drop=drop, keep=keep, group=group, independent=independent
    )
    inputs.dataset.require_two_classes("Comparing the methods")
    return tuple(_run(inputs, method, options) for method in METHODS.values())


def _target(loss: BoundedLoss) -> str:
    if loss == ZERO_ONE:
        return "classes"
    return "either" if loss.name == "custom" else "quantity"


def _run(inputs: Inputs, method: Method | HeldOutMethod, options: CertificateOptions) -> Certificate:
    if isinstance(method, Method):
        from pbverify.certification.pipeline import Pipeline

        return Pipeline(inputs, method, options).fit()
    from pbverify.certification.ensemble.pipeline import EnsemblePipeline

    return EnsemblePipeline(inputs, options).fit()
