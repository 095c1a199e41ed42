"""Bounds from the losses of a fixed model on rows that it has not seen."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pbverify.bounds.binary_kl import kl_inverse_upper
from pbverify.certification.inputs import Inputs
from pbverify.certification.ledger import ledger
from pbverify.certification.losses import ZERO_ONE
from pbverify.certification.options import CertificateOptions
from pbverify.certification.split import Partition
from pbverify.errors import InputError
from pbverify.numerics.binomial import upper_limit
from pbverify.results.certificate import Certificate

#: From the positions of rows, their labels and the model's answers.
Answers = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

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
    inequality = "held-out binomial" if loss == ZERO_ONE else "held-out Chernoff–Hoeffding"
    shares = {inequality: 1 / 2, _BY_CLASS: 1 / 2} if options.per_class else {inequality: 1.0}
    charges = ledger(options.delta, shares, {inequality: tries, _BY_CLASS: tries * len(dataset.classes)})
    levels = {charge.purpose: charge.delta / charge.statements for charge in charges}

    rows, losses = np.unique(np.concatenate(samples)), np.zeros(len(dataset.y))
    losses[rows] = loss.on_unit_scale(loss.function(*answer(rows)), rows.shape)

    def limit(sample: np.ndarray, purpose: str) -> float:
        m, total = len(sample), math.fsum(losses[sample])
        if loss == ZERO_ONE or not m:
            return upper_limit(round(total), m, levels[purpose])
        return float(kl_inverse_upper(total / m, -math.log(levels[purpose]) / m))

    worst, codes = max(samples, key=lambda sample: limit(sample, inequality)), dataset.codes
    class_bounds = {
        name: max(limit(sample[codes[sample] == code], _BY_CLASS) for sample in samples)
        for code, name in enumerate(dataset.classes if options.per_class else ())
    }
    return inputs.certificate(
        options,
        notes,
        classifier_bound=loss.in_own_units(limit(worst, inequality)),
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
