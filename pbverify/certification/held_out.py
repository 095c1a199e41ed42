"""Bounds from the losses of a fixed model on rows that it has not seen."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pbverify.bounds.means import betting, binomial, chernoff
from pbverify.certification.inputs import Inputs
from pbverify.certification.ledger import ledger
from pbverify.certification.losses import ZERO_ONE
from pbverify.certification.options import CertificateOptions
from pbverify.certification.split import Partition
from pbverify.errors import InputError
from pbverify.results.certificate import Certificate

#: From the positions of rows, their labels and the model's answers.
Answers = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_BINOMIAL, _CHERNOFF, _BETTING = "held-out binomial", "held-out Chernoff", "held-out betting"
#: From the losses in [0, 1] and δ. A quantity's losses are mostly far inside their range, which betting exploits.
_LIMITS: dict[str, Callable[[np.ndarray, float], Any]] = {
    _BINOMIAL: lambda losses, delta: binomial(np.count_nonzero(losses), len(losses), delta),
    _CHERNOFF: lambda losses, delta: chernoff(losses.mean(), len(losses), delta),
    _BETTING: betting,
}
_BY_CLASS = "each class"


def held_out_certificate(
    inputs: Inputs,
    options: CertificateOptions,
    partition: Partition,
    answer: Answers,
    *,
    tries: int = 1,
    notes: Sequence[str] = (),
    **fields: Any,
) -> Certificate:
    """The certificate of a model that has seen the partition's fitting rows alone, as the best of so many `tries`."""
    dataset, loss, samples = inputs.dataset, options.loss, partition.samples
    if options.per_class and not dataset.classes:
        raise InputError(f"`per_class=` needs classes, but the label {dataset.label!r} is a quantity.")
    inequality = _CHERNOFF if dataset.classes else _BETTING
    if loss == ZERO_ONE:
        inequality = _BINOMIAL
    shares = {inequality: 1 / 2, _BY_CLASS: 1 / 2} if options.per_class else {inequality: 1.0}
    charges = ledger(options.delta, shares, {inequality: tries, _BY_CLASS: tries * len(dataset.classes)})
    levels = {charge.purpose: charge.delta / charge.statements for charge in charges}

    rows = np.unique(np.concatenate(samples))
    losses = np.zeros(len(dataset.y))
    losses[rows] = loss.on_unit_scale(loss.function(*answer(rows)), rows.shape)

    def limit(sample: np.ndarray, purpose: str) -> float:
        return float(_LIMITS[inequality](losses[sample], levels[purpose])) if len(sample) else 1.0

    bounds = [limit(sample, inequality) for sample in samples]
    worst = samples[np.argmax(bounds)]
    codes = dataset.codes
    class_bounds = {
        name: max(limit(sample[codes[sample] == code], _BY_CLASS) for sample in samples)
        for code, name in enumerate(dataset.classes if options.per_class else ())
    }
    return inputs.certificate(
        options,
        notes,
        classifier_bound=loss.in_own_units(max(bounds)),
        class_bounds=class_bounds,
        classifier_inequality=inequality,
        prior_rows=len(partition.fitting),
        bound_rows=len(worst),
        empirical_classifier_risk=loss.in_own_units(losses[worst].mean()) if len(worst) else None,
        ledger=charges,
        **fields,
    )


def label_array(labels: Sequence[Any]) -> np.ndarray:
    """Classes in their own type. Among words, a number stays a number."""
    is_mixed = len({isinstance(label, str) for label in labels}) > 1
    return np.array(labels, dtype=object if is_mixed else None)
