"""Recompute a saved certificate from its model and its data, trusting none of its figures."""

import math
from typing import Any

from pbverify.certification.inputs import is_path, load
from pbverify.certification.losses import find_loss
from pbverify.certification.methods import METHODS, Method, tuned_prior
from pbverify.certification.options import CertificateOptions, require_known
from pbverify.certification.prediction import holds_its_model, model_of
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate, Model

#: Another machine's libraries derive the same linear model to about this.
_TOLERANCE = 1e-6


def recheck(
    certificate: Certificate, data: Any = None, *, model: Any = None, loss: Any = None
) -> Certificate:
    """The certificate of the saved model on the data. Compare its bounds with the saved ones.

    The split, encoding, features, priors and ledger are derived afresh from the data and the options.

    Parameters
    ----------
    data
        A path, a DataFrame that holds the label, (X, y) or (X, y, group). By default, the file that was certified.
    model, loss
        Your own fitted model and your own loss, which a file does not hold.

    Raises
    ------
    InputError
        If these are not the certified data, or the saved model is not one that they give.
    """
    reference = certificate.data
    if missing := what_is_missing(certificate, model=model, loss=loss):
        raise InputError(missing)
    data = reference.path if data is None else data
    if data is None:
        raise InputError("This certificate was made from data in memory. Give that data again, as (X, y).")
    X, y, groups, *_ = (*data, None, None) if isinstance(data, tuple) else (data, None, None)
    is_own = not holds_its_model(certificate)
    options = CertificateOptions(
        certificate.delta,
        certificate.requested_features,
        certificate.family or "gaussian",
        certificate.shape,
        certificate.seed,
        find_loss(loss if certificate.loss == "custom" else certificate.loss, certificate.loss_range),
        per_class=bool(certificate.class_bounds),
    )
    inputs = load(
        X,
        y,
        **reference.model_dump(include={"label", "positive", "drop", "keep", "independent"}),
        group=reference.group if groups is None else groups,
        target="classes" if certificate.classes else "quantity",
        lenient=is_own,
        saved=reference,
    )
    if inputs.reference.digest != reference.digest:
        raise InputError(f"{X if is_path(X) else 'The data'} differs from the data that was certified.")

    # Each branch imports scikit-learn or JAX, which are slow to import.
    if is_own:
        from pbverify.certification.own_models import certify_estimator, certify_model

        own = certificate.estimator if model is None else model
        if certificate.method == "fitted":
            return certify_model(own, inputs, options)
        return certify_estimator(own, inputs, options, fitted=True)
    saved = model_of(certificate)
    if saved.ensemble:
        from pbverify.certification.ensemble.pipeline import EnsemblePipeline

        return EnsemblePipeline(inputs, options).bound(saved, certificate.choices)
    from pbverify.certification.linear.posterior import WeightPosterior
    from pbverify.certification.pipeline import Pipeline

    require_known("method", certificate.method, METHODS)
    method = METHODS[certificate.method]
    if not isinstance(method, Method):  # In version 0.1.0, "auto" was what is now called "tuned_prior".
        method = tuned_prior
    rechecked = Pipeline(inputs, method, options).bound(WeightPosterior.saved_in(saved), certificate.choices)
    if not _agree(_predictor(saved), _predictor(model_of(rechecked))):
        raise InputError("The saved encoding, features or classifier are not those that the data gives.")
    return rechecked.model_copy(update={"method": certificate.method})


def what_is_missing(certificate: Certificate, *, model: Any = None, loss: Any = None) -> str:
    """Why the certificate cannot be rechecked from the data alone, if it cannot."""
    if certificate.model is None:
        return "This certificate holds no model. To check a posterior's, call `certify_posterior` again."
    if not holds_its_model(certificate) and model is None and certificate.estimator is None:
        return "Your own model is not saved with its certificate. Give it to `recheck` in Python, as `model`."
    if certificate.loss == "custom" and loss is None:
        return "Your own loss is not saved with its certificate. Give it to `recheck` in Python, as `loss`."
    return ""


def _predictor(model: Model) -> dict[str, Any]:
    """The classifier without the names and formats of its columns, which may differ between savings of a file."""
    return model.model_dump(
        include={"columns", "feature_map", "classifier"},
        exclude={"columns": {"__all__": {"name", "date_format"}}},
    )


def _agree(saved: Any, derived: Any) -> bool:
    if isinstance(derived, dict):
        return all(_agree(saved[key], value) for key, value in derived.items())
    if isinstance(derived, tuple) and isinstance(saved, tuple):
        return len(saved) == len(derived) and all(map(_agree, saved, derived))
    if isinstance(derived, float):
        return math.isclose(saved, derived, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    return saved == derived
