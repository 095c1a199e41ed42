"""Recompute a saved certificate, reusing only its posterior: the bounds hold for every posterior."""

import math
from typing import Any

from pbverify.certification.inputs import is_path, load
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.methods import METHODS
from pbverify.certification.options import CertificateOptions, require_known
from pbverify.certification.pipeline import Pipeline
from pbverify.certification.prediction import model_of
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate, Model

#: Another machine's libraries derive the same model to about this.
_TOLERANCE = 1e-6


def recheck(certificate: Certificate, data: Any = None) -> Certificate:
    """The certificate of the saved posterior on the data. Compare its bounds with the saved ones.

    The split, encoding, features, priors and ledger are derived afresh from the data and the options.

    Parameters
    ----------
    data
        A path, a DataFrame that holds the label, or a pair (X, y). By default, the file that was certified.

    Raises
    ------
    InputError
        If these are not the certified data, or the saved model is not one that they give.
    """
    saved, reference = model_of(certificate), certificate.data
    require_known("method", certificate.method, METHODS)
    data = reference.path if data is None else data
    if data is None:
        raise InputError("This certificate was made from data in memory. Give that data again, as (X, y).")
    X, y = data if isinstance(data, tuple) else (data, None)
    dataset, found = load(X, y, label=reference.label, positive=reference.positive, drop=reference.drop)
    if found.digest != reference.digest:
        raise InputError(f"{X if is_path(X) else 'The data'} differs from the data that was certified.")

    options = CertificateOptions(
        certificate.delta,
        certificate.requested_features,
        certificate.family,
        certificate.shape,
        certificate.seed,
    )
    pipeline = Pipeline(dataset, found, METHODS[certificate.method], options)
    posterior = WeightPosterior.saved_in(saved)
    if len(posterior.loc) != pipeline.split.n:
        raise InputError(
            f"The posterior has {len(posterior.loc)} weights, but the data gives {pipeline.split.n}."
        )
    rechecked = pipeline.bound(posterior, certificate.choices)
    if not _agree(_predictor(saved), _predictor(model_of(rechecked))):
        raise InputError("The saved encoding, features or classifier are not those that the data gives.")
    return rechecked


def _predictor(model: Model) -> dict[str, Any]:
    """The model without its column names, which may differ between savings of a file."""
    return model.model_dump(exclude={"columns": {"__all__": {"name"}}, "loc": True, "covariance_root": True})


def _agree(saved: Any, derived: Any) -> bool:
    if isinstance(derived, dict):
        return all(_agree(saved[key], value) for key, value in derived.items())
    if isinstance(derived, tuple) and isinstance(saved, tuple):
        return len(saved) == len(derived) and all(map(_agree, saved, derived))
    if isinstance(derived, float):
        return math.isclose(saved, derived, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    return saved == derived
