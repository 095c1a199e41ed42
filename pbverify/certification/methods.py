"""The methods. To add a PAC-Bayes one, write a function from a split to its priors under `@method`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pbverify.bounds import pac_bayes, repairs
from pbverify.bounds.binary_kl import kl_inverse_upper
from pbverify.certification.ledger import ledger
from pbverify.certification.linear.posterior import Covariance
from pbverify.certification.linear.priors import (
    Prior,
    Priors,
    gamma_grid,
    one_prior,
    pilot_prior,
    relative_priors,
    scale_grid,
)
from pbverify.certification.linear.split import Split
from pbverify.certification.split import few_rows, half_the_rows, three_eighths_of_the_rows


@dataclass(frozen=True)
class Method:
    """A PAC-Bayes certificate for a linear classifier of two classes.

    Attributes
    ----------
    priors
        From a split and δ. It may read the bound's rows only through a theorem whose δ is in the ledger.
    prior_size
        From the number of rows, how many are set aside for the encoding, the features and the prior.
    features
        The kinds of feature map that are compared on those rows, unless the user names one.
    covariance
        The posterior's: fitted in full, a fitted multiple of I, or I itself.
    held_out_share
        The part of δ that goes to a binomial bound on the pilot classifier.
    """

    name: str
    description: str
    priors: Callable[[Split, float], Priors]
    prior_size: Callable[[int], int] = few_rows
    features: tuple[str, ...] = ("linear",)
    covariance: Covariance = "full"
    held_out_share: float = 0.0

    @property
    def max_features(self) -> int:
        """The pilot takes n³ operations a step, and a full covariance is saved as n²/2 numbers."""
        return 512 if self.covariance == "full" else 2048


class HeldOutMethod(NamedTuple):
    """A certificate that counts a model's losses on rows that it has not seen."""

    name: str
    description: str


auto = HeldOutMethod(
    "auto", "An ensemble of linear, kernel and tree models, with a bound from rows it has not seen."
)
METHODS: dict[str, Method | HeldOutMethod] = {auto.name: auto}
DEFAULT_METHOD = auto.name


def method(**options: Any) -> Callable[[Callable[[Split, float], Priors]], Method]:
    """Register a function as a method, under its own name and described by its docstring."""

    def register(priors: Callable[[Split, float], Priors]) -> Method:
        description = priors.__doc__ or ""
        METHODS[priors.__name__] = registered = Method(priors.__name__, description, priors, **options)
        return registered

    return register


@method(
    prior_size=three_eighths_of_the_rows,
    features=("linear", "ranks", "rbf"),
    covariance="spherical",
    held_out_share=1 / 2,
)
def tuned_prior(split: Split, delta: float) -> Priors:
    """Features, prior and Catoni's slope learnt on 3/8 of the rows, and both bounds taken on the rest."""
    # The slope that would be best if the pilot's error rate recurred and the posterior moved by one nat.
    risk = min(split.pilot.error_rate, 0.5)
    expected = kl_inverse_upper(risk, min((1 - math.log(delta)) / split.m, 1.0))
    return pilot_prior(np.eye(split.n), split, delta)._replace(slope=pac_bayes.catoni_slope(risk, expected))


@method(covariance="spherical")
def pbgd(split: Split, delta: float) -> Priors:
    """The prior N(0, I) and a spherical posterior that minimises the bound (Germain et al. 2009)."""
    return one_prior(np.zeros(split.n), np.eye(split.n), split, delta)


@method()
def zero_prior(split: Split, delta: float) -> Priors:
    """The prior N(0, I) and a posterior with a full covariance."""
    return one_prior(np.zeros(split.n), np.eye(split.n), split, delta)


@method(covariance="identity")
def equation_3_6(split: Split, delta: float) -> Priors:
    """The expectation prior N(E yx, I) and the posterior N(μ, I), as in the thesis's (3.6)."""
    bound = pac_bayes.equation_3_6(split.rows.mean(axis=0), split.m, math.log(delta))
    return Priors([Prior(bound)], ledger(delta, pac_bayes.EQUATION_3_6_SHARES))


@method()
def theorem_5(split: Split, delta: float) -> Priors:
    """Theorem A, the minimal repair: the prior's precision is the source's covariance plus a ridge."""
    # A larger ridge always helps. At n, the unknown determinant costs under (‖Σ_s‖ + α)/2 nats.
    ridge = split.n
    centre = split.rows.mean(axis=0)
    covariance = np.atleast_2d(np.cov(split.rows, rowvar=False, bias=True))
    scales = scale_grid(split.m, unit=1 / math.sqrt(ridge))
    bound = repairs.theorem_a(centre, covariance, split.m, math.log(delta), ridge=ridge, priors=len(scales))
    return Priors([Prior(bound, scales)], ledger(delta, repairs.THEOREM_A_SHARES, {"PAC-Bayes": len(scales)}))


@method()
def theorem_5_relative(split: Split, delta: float) -> Priors:
    """Theorem B: the prior's precision is I + γ·E xx′, and its centre the source's ridge regression."""
    return relative_priors(split, delta, gamma_grid(split.m))


@method()
def theorem_5_control(split: Split, delta: float) -> Priors:
    """B0, the control: Theorem B with γ = 0, so that the prior is spherical and all else is equal."""
    return relative_priors(split, delta, (0.0,))


@method(prior_size=half_the_rows)
def learnt_prior(split: Split, delta: float) -> Priors:
    """A spherical prior centred on a classifier learnt from half of the rows (Ambroladze et al. 2006)."""
    return pilot_prior(np.eye(split.n), split, delta)
