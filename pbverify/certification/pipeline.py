"""From a data set to a PAC-Bayes certificate, and from a saved one back to its bounds."""

import math
from collections.abc import Mapping
from operator import attrgetter

import numpy as np

from pbverify.bounds.means import binomial
from pbverify.certification.inputs import Inputs
from pbverify.certification.linear.evaluation import Evaluation, evaluate
from pbverify.certification.linear.fitting import fit_posterior
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.linear.preparation import prepare_splits
from pbverify.certification.linear.split import Split
from pbverify.certification.linear.standard_law import standard_law
from pbverify.certification.losses import ZERO_ONE
from pbverify.certification.methods import Method
from pbverify.certification.options import CertificateOptions
from pbverify.errors import InputError
from pbverify.numerics.blas import one_blas_thread
from pbverify.results.certificate import Certificate, Charge


def _same_choices(derived: Mapping[str, float], saved: Mapping[str, float]) -> bool:
    """Up to rounding: the grids are powers, whose last bits differ from one machine to another."""
    if derived.keys() != saved.keys():
        return False
    return all(math.isclose(derived[name], saved[name]) for name in derived)


def _errors(split: Split, weights: np.ndarray) -> int:
    """A tie counts as an error, so the bound holds however ties are broken."""
    return int(np.count_nonzero(~(split.rows @ weights > 0)))


class Pipeline:
    """The split and the priors of a certificate, from which it fits a posterior or evaluates a saved one."""

    @one_blas_thread()
    def __init__(self, inputs: Inputs, method: Method, options: CertificateOptions) -> None:
        if options.per_class or options.loss != ZERO_ONE:
            raise InputError(f"Only the default method takes `loss=` and `per_class=`, not {method.name}.")
        inputs.dataset.require_two_classes(f"The method {method.name}")
        self.inputs, self.method, self.options = inputs, method, options
        fitting, samples = inputs.units(options.seed).partition(method.prior_size, options.seed)
        if not len(samples[-1]):
            raise InputError(
                "Too few distinct rows are left for the bound. If repeats are not copies, say so with `independent=`."
            )
        kinds = (options.features,) if options.features else method.features
        splits = prepare_splits(inputs.dataset, fitting, samples, kinds, method.max_features)
        level = options.delta * (1 - method.held_out_share)
        # The posterior is fitted to the last sample, and must also be bounded on the other, if there is one.
        *self.others, (self.split, self.priors) = [(split, method.priors(split, level)) for split in splits]
        self.law = standard_law(options.family, self.split.n, options.shape)

    @one_blas_thread()
    def fit(self) -> Certificate:
        """Search for the posterior, and the prior among those in the ledger, with the lowest bound."""
        rows, slope = self.split.rows, self.priors.slope
        fits = [
            fit_posterior(rows, prior, self.law, slope=slope, covariance=self.method.covariance)
            for prior in self.priors.options
        ]
        return self._certificate(min(fits, key=attrgetter("bound")))

    @one_blas_thread()
    def bound(self, posterior: WeightPosterior, choices: Mapping[str, float]) -> Certificate:
        """The certificate of a given posterior, against the prior that `choices` names."""
        if len(posterior.loc) != self.split.n:
            raise InputError(
                f"The posterior has {len(posterior.loc)} weights, but the data gives {self.split.n}."
            )
        for prior in self.priors.options:
            for scale in prior.scales:
                if _same_choices(prior.choices(scale), choices):
                    rows, slope = self.split.rows, self.priors.slope
                    return self._certificate(evaluate(rows, posterior, prior, scale, self.law, slope=slope))
        raise InputError(f"The choices {choices} are not on the grids that {self.method.name} pays for.")

    def _certificate(self, fitted: Evaluation) -> Certificate:
        options, posterior = self.options, fitted.posterior
        bounded = [(fitted, self.split, self.priors)]
        for split, priors in self.others:
            evaluations = (
                evaluate(split.rows, posterior, prior, scale, self.law, slope=priors.slope)
                for prior in priors.options
                for scale in prior.scales
            )
            bounded.append((min(evaluations, key=attrgetter("bound")), split, priors))
        gibbs, split, priors = max(bounded, key=lambda entry: entry[0].bound)

        # Where the mean classifier errs, so does at least half of a symmetric posterior.
        classifiers = [(min(2 * gibbs.bound, 1.0), "twice the Gibbs bound", posterior.loc)]
        ledger = priors.ledger
        if held_out := options.delta * self.method.held_out_share:
            pilot = split.pilot.weights
            limit = max(float(binomial(_errors(each, pilot), each.m, held_out)) for _, each, _ in bounded)
            classifiers.append((limit, "held-out binomial", pilot))
            ledger += (Charge(purpose="held-out binomial", delta=held_out),)
        classifier_bound, classifier_inequality, classifier = min(classifiers, key=lambda entry: entry[0])

        return self.inputs.certificate(
            options,
            method=self.method.name,
            gibbs_bound=gibbs.bound,
            classifier_bound=classifier_bound,
            description=self.method.description,
            gibbs_inequality="Langford–Seeger" if priors.slope is None else "Catoni",
            classifier_inequality=classifier_inequality,
            prior_rows=len(split.prior_rows),
            bound_rows=split.m,
            empirical_gibbs_risk=gibbs.risk,
            empirical_classifier_risk=_errors(split, classifier) / split.m,
            kl_terms=gibbs.kl_terms,
            ledger=ledger,
            choices=dict(fitted.choices),
            features=split.feature_map.kind,
            requested_features=options.features,
            family=options.family,
            shape=options.shape,
            model=self.inputs.model(
                split.columns,
                feature_map=split.feature_map,
                classifier=classifier.tolist(),
                loc=posterior.loc.tolist(),
                covariance_root=posterior.saved_root(),
            ),
        )
