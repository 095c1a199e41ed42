"""From a data set to the default certificate, and from a saved one back to its bounds."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pbverify.certification.encoding import encode, learn_columns
from pbverify.certification.ensemble.evaluation import decide, ensemble_scores
from pbverify.certification.ensemble.stacking import FITTED_WITH, fit_ensemble
from pbverify.certification.held_out import held_out_certificate, label_array
from pbverify.certification.inputs import Inputs
from pbverify.certification.losses import ZERO_ONE
from pbverify.certification.methods import auto
from pbverify.certification.options import CertificateOptions
from pbverify.certification.split import Partition, half_the_rows
from pbverify.errors import InputError
from pbverify.numerics.blas import one_blas_thread
from pbverify.results.certificate import Certificate, Model

#: Up to this many rows, each half is fitted and bounded by the other, at δ/2. The two bounds are nearly
#: independent, so the lower gains more than the union bound costs. With more, the gain is not worth the time.
_ROWS_FOR_TWO_TRIES = 20_000
#: From this many rows, a third of them is tried first: a model that is already flawless needs no more.
_ROWS_FOR_A_THIRD = 300
#: Rows encoded at a time.
_BLOCK_ROWS = 65_536


class _Try(NamedTuple):
    """Which end of the shuffle is fitted, 1 or 2, and the share of the rows."""

    end: float
    share: float


class EnsemblePipeline:
    def __init__(self, inputs: Inputs, options: CertificateOptions) -> None:
        self.inputs, self.dataset, self.options = inputs, inputs.dataset, options
        self.units = inputs.units(options.seed)
        rows = len(self.units.rows)
        self.ends = (1, 2) if rows <= _ROWS_FOR_TWO_TRIES else (1,)
        tries_third = self.dataset.classes and _ROWS_FOR_A_THIRD <= rows <= _ROWS_FOR_TWO_TRIES
        self.shares = (1 / 3, 0.5) if tries_third else (0.5,)

    @one_blas_thread()
    def fit(self) -> Certificate:
        certificates = [self._certificate(*self._fit(end)) for end in self.ends]
        return min(certificates, key=lambda certificate: certificate.classifier_bound or 0)

    @one_blas_thread()
    def bound(self, model: Model, choices: dict[str, float]) -> Certificate:
        """The certificate of a saved model. It is fitted again, to show that it has not seen the bound's rows."""
        chosen = _Try(choices.get("end", 0), choices.get("share", 0))
        if chosen.end not in self.ends or chosen.share not in self.shares or model.ensemble is None:
            raise InputError(f"The choices {choices} are not on the grids that {auto.name} pays for.")
        if len(model.columns) != self.dataset.features.shape[1]:
            raise InputError("The saved encoding is not the one that the data gives.")
        again, refitted = self._fit(chosen.end)
        rows = np.arange(len(self.dataset.y))
        if again == chosen and np.allclose(self._answers(model, rows), self._answers(refitted, rows), atol=0):
            return self._certificate(chosen, model)
        if model.ensemble.fitted_with == FITTED_WITH:
            raise InputError("The saved encoding or classifier is not the one that the data gives.")
        caution = (
            f"The model was fitted with {model.ensemble.fitted_with}, and these libraries fit another. "
            "That it saw only its fitting rows is taken on trust"
        )
        return self._certificate(chosen, model, [caution])

    def _partition(self, chosen: _Try) -> Partition:
        def size(rows: int) -> int:
            return half_the_rows(int(2 * chosen.share * rows))

        return self.units.partition(size, self.options.seed, reverse=chosen.end == 2)

    def _fit(self, end: float) -> tuple[_Try, Model]:
        """Whether to go on to more rows depends on those fitted so far alone, and so costs no δ."""
        dataset, seed = self.dataset, int(self.options.seed)
        y = dataset.codes if dataset.classes else dataset.y
        for share in self.shares:
            chosen = _Try(end, share)
            rows = self._partition(chosen).fitting
            table = dataset.features.iloc[rows]
            columns = learn_columns(table, dataset.date_formats)
            X = np.ascontiguousarray(encode(columns, table))
            is_last = share == self.shares[-1]
            ensemble = fit_ensemble(X, y[rows], len(dataset.classes), seed, only_if_flawless=not is_last)
            if ensemble is not None:
                break
        assert ensemble is not None
        ensemble = ensemble.model_copy(update={"costs": self._costs()})
        return chosen, self.inputs.model(columns, ensemble=ensemble)

    def _costs(self) -> tuple[tuple[float, ...], ...]:
        loss = self.options.loss
        labels = label_array(self.dataset.answers)
        if loss == ZERO_ONE or not len(labels):
            return ()
        pairs = np.repeat(labels, len(labels)), np.tile(labels, len(labels))
        costs = loss.on_unit_scale(loss.function(*pairs), pairs[0].shape).reshape(len(labels), -1)
        return tuple(map(tuple, costs.tolist()))

    def _answers(self, model: Model, rows: np.ndarray) -> np.ndarray:
        assert model.ensemble is not None
        width = len(self.dataset.classes) or 1
        scores = []
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = self.dataset.features.iloc[rows[start : start + _BLOCK_ROWS]]
            scores.append(ensemble_scores(model.ensemble, encode(model.columns, block), width))
        return decide(model.ensemble, np.concatenate(scores))

    def _certificate(self, chosen: _Try, model: Model, notes: Sequence[str] = ()) -> Certificate:
        dataset = self.dataset
        labels = label_array(dataset.answers)

        def answer(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            answers = self._answers(model, rows)
            if not dataset.classes:
                return dataset.y[rows], answers
            return labels[dataset.codes[rows]], labels[answers]

        weights: Counter[str] = Counter()
        for member in model.ensemble.members if model.ensemble else ():
            weights.update({member.name: member.weight})
        return held_out_certificate(
            self.inputs,
            self.options,
            self._partition(chosen),
            answer,
            tries=len(self.ends),
            notes=notes,
            method=auto.name,
            description=auto.description,
            choices=chosen._asdict(),
            features=", ".join(f"{weight:.0%} {name}" for name, weight in weights.most_common()),
            model=model,
        )
