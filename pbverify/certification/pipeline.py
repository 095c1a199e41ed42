"""From a data set to a certificate, and from a saved certificate back to its bounds."""

import math
from collections.abc import Mapping
from operator import attrgetter

import numpy as np

from pbverify.certification.linear.evaluation import Evaluation, evaluate
from pbverify.certification.linear.fitting import fit_posterior
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.linear.preparation import prepare_split
from pbverify.certification.linear.standard_law import standard_law
from pbverify.certification.methods import Method
from pbverify.certification.options import CertificateOptions
from pbverify.data import Dataset
from pbverify.errors import InputError
from pbverify.numerics.binomial import upper_limit
from pbverify.numerics.blas import one_blas_thread
from pbverify.results.certificate import Certificate, Charge, DataReference, Model


def _same_choices(derived: Mapping[str, float], saved: Mapping[str, float]) -> bool:
    """Up to rounding: the grids are powers, whose last bits differ from one machine to another."""
    return derived.keys() == saved.keys() and all(
        math.isclose(derived[name], saved[name]) for name in derived
    )


class Pipeline:
    """The split and the priors of a certificate, from which it fits a posterior or evaluates a saved one."""

    @one_blas_thread()
    def __init__(
        self, dataset: Dataset, reference: DataReference, method: Method, options: CertificateOptions
    ) -> None:
        self.dataset, self.reference, self.method, self.options = dataset, reference, method, options
        self.split = prepare_split(
            dataset,
            method.prior_size(len(dataset.y)),
            (options.features,) if options.features else method.features,
            seed=options.seed,
            max_features=method.max_features,
        )
        self.priors = method.priors(self.split, options.delta * (1 - method.held_out_share))
        self.law = standard_law(options.family, self.split.n, options.shape)

    @one_blas_thread()
    def fit(self) -> Certificate:
        """Search for the posterior, and the prior among those in the ledger, with the lowest bound."""
        fits = [
            fit_posterior(
                self.split.rows, prior, self.law, slope=self.priors.slope, covariance=self.method.covariance
            )
            for prior in self.priors.options
        ]
        return self._certificate(min(fits, key=attrgetter("bound")))

    @one_blas_thread()
    def bound(self, posterior: WeightPosterior, choices: Mapping[str, float]) -> Certificate:
        """The certificate of a given posterior, against the prior that `choices` names."""
        for prior in self.priors.options:
            for scale in prior.scales:
                if _same_choices(prior.choices(scale), choices):
                    rows, slope = self.split.rows, self.priors.slope
                    return self._certificate(evaluate(rows, posterior, prior, scale, self.law, slope=slope))
        raise InputError(f"The choices {choices} are not on the grids that {self.method.name} pays for.")

    def _certificate(self, gibbs: Evaluation) -> Certificate:
        split, options, ledger = self.split, self.options, self.priors.ledger
        # Where the mean classifier errs, so does at least half of a symmetric posterior.
        classifiers = [(min(2 * gibbs.bound, 1.0), "twice the Gibbs bound", gibbs.posterior.loc)]
        if held_out := options.delta * self.method.held_out_share:
            pilot = split.pilot.weights
            classifiers.append(
                (upper_limit(self._errors(pilot), split.m, held_out), "held-out binomial", pilot)
            )
            ledger += (Charge(purpose="held-out binomial", delta=held_out),)
        classifier_bound, classifier_inequality, classifier = min(classifiers, key=lambda entry: entry[0])

        return Certificate(
            method=self.method.name,
            delta=options.delta,
            rows=len(self.dataset.y),
            gibbs_bound=gibbs.bound,
            classifier_bound=classifier_bound,
            description=self.method.description,
            gibbs_inequality="Langford–Seeger" if self.priors.slope is None else "Catoni",
            classifier_inequality=classifier_inequality,
            prior_rows=len(split.prior_rows),
            bound_rows=split.m,
            empirical_gibbs_risk=gibbs.risk,
            empirical_classifier_risk=self._errors(classifier) / split.m,
            kl_terms=gibbs.kl_terms,
            ledger=ledger,
            choices=dict(gibbs.choices),
            features=split.feature_map.kind,
            requested_features=options.features,
            family=options.family,
            shape=options.shape,
            seed=int(options.seed),
            classes=self.dataset.classes,
            data=self.reference,
            notes=self.dataset.notes + self._baseline_note(classifier_bound),
            model=Model(
                columns=split.columns,
                feature_map=split.feature_map,
                classifier=classifier.tolist(),
                loc=gibbs.posterior.loc.tolist(),
                covariance_root=gibbs.posterior.saved_root(),
            ),
        )

    def _errors(self, weights: np.ndarray) -> int:
        """A tie counts as an error, so the bound holds however ties are broken."""
        return int(np.count_nonzero(~(self.split.rows @ weights > 0)))

    def _baseline_note(self, classifier_bound: float) -> tuple[str, ...]:
        minority = min(np.mean(self.dataset.y > 0), np.mean(self.dataset.y < 0))
        if classifier_bound < minority:
            return ()
        return (f"The bound does not beat always answering the commoner class ({minority:.1%} errors)",)
