"""The certificate methods. To add one, write a function from a split to its priors under `@method`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from pbverify.bounds import pac_bayes
from pbverify.bounds.binary_kl import kl_inverse_upper
from pbverify.certification.posterior import Posterior
from pbverify.certification.split import Split
from pbverify.results.certificate import Charge
from pbverify.theory import repairs

#: More rows than this barely improve a pilot of a few hundred weights, and they do tighten the bound.
_MAX_PRIOR_ROWS = 50_000
#: γ = m/divisor. Theorem B is empty near γ = m/10, and its price is small only well below that.
_GAMMA_DIVISORS = (4096, 512, 64)

Covariance = Literal["full", "spherical", "identity"]


class Prior(NamedTuple):
    """The priors N(ηp, A⁻¹) for each η in `scales`, and the settings that gave p and A."""

    bound: pac_bayes.KLBound
    scales: tuple[float, ...] = (1.0,)
    settings: Mapping[str, float] = {}

    def choices(self, scale: float) -> dict[str, float]:
        """The point on the method's grids, as a certificate records it."""
        return {**self.settings, **({"eta": scale} if len(self.scales) > 1 else {})}


class Priors(NamedTuple):
    """All that a method may choose among once it has seen the rows of the bound, and what that costs."""

    options: Sequence[Prior]
    ledger: tuple[Charge, ...]
    #: The slope of Catoni's bound, fixed along with the priors. None stands for Langford–Seeger.
    slope: float | None = None


def few_rows(rows: int) -> int:
    """Enough rows to learn the encoding, for methods whose prior needs none."""
    return min(rows // 2, int(np.clip(rows // 20, 20, 200)))


def half_the_rows(rows: int) -> int:
    return min(rows // 2, _MAX_PRIOR_ROWS)


@dataclass(frozen=True)
class Method:
    """How a certificate is made.

    Attributes
    ----------
    priors
        From a split and δ. It may read the bound's rows only through a theorem that pays for doing so.
    prior_size
        From the number of rows, how many are set aside for the encoding, the features and the prior.
    features
        The kinds of feature map that compete on those rows, unless the user names one.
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


METHODS: dict[str, Method] = {}
DEFAULT_METHOD = "auto"


def method(**options: Any) -> Callable[[Callable[[Split, float], Priors]], Method]:
    """Register a function as a method, under its own name and described by its docstring."""

    def register(priors: Callable[[Split, float], Priors]) -> Method:
        description = priors.__doc__ or ""
        METHODS[priors.__name__] = Method(priors.__name__, description, priors, **options)
        return METHODS[priors.__name__]

    return register


@method(
    prior_size=lambda rows: min(max(3 * rows // 8, 1), _MAX_PRIOR_ROWS),
    features=("linear", "ranks", "rbf"),
    covariance="spherical",
    held_out_share=1 / 2,
)
def auto(split: Split, delta: float) -> Priors:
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


def relative_priors(
    split: Split, delta: float, gammas: Sequence[float], variant: Literal["v", "w"] = "w"
) -> Priors:
    """The priors of Theorem B over a grid of γ that depends on m alone."""
    weights = np.full(split.m, 1 / split.m)
    options = []
    for gamma in gammas:
        # Unless scaled so, the centres of the two variants would shrink or grow with γ in the prior's norm.
        scales = scale_grid(split.m, unit=(1 + gamma) ** (0.5 if variant == "w" else -0.5))
        bound = repairs.theorem_b(
            split.rows,
            weights,
            split.m,
            math.log(delta),
            gamma=gamma,
            gammas=len(gammas),
            scales=len(scales),
            variant=variant,
        )
        if bound is not None:
            options.append(Prior(bound, scales, {"gamma": gamma}))
    statements = {"PAC-Bayes": len(gammas) * len(scales), "moments": len(gammas)}
    return Priors(options, ledger(delta, repairs.THEOREM_B_SHARES, statements))


def gamma_grid(m: int) -> tuple[float, ...]:
    """Γ. Below 1, γ leaves the prior all but spherical, and is not worth its place in the union bound."""
    return (0.0, *(m / divisor for divisor in _GAMMA_DIVISORS if m >= divisor))


def scale_grid(m: int, unit: float = 1.0) -> tuple[float, ...]:
    """H: 0, and seven values from m^¼ to √(2m), where the unknown centre already costs some 20 nats."""
    return (0.0, *(unit * m**0.25 * (4 * m) ** (step / 24) for step in range(7)))


def ledger(
    delta: float, shares: Mapping[str, float], statements: Mapping[str, int] = {}
) -> tuple[Charge, ...]:
    """δ in the `shares` of a theorem, with the number of `statements` in each that has more than one."""
    return tuple(
        Charge(purpose=purpose, delta=delta * share, statements=statements.get(purpose, 1))
        for purpose, share in shares.items()
    )


def one_prior(centre: np.ndarray, precision: np.ndarray, split: Split, delta: float) -> Priors:
    """A single prior that owes nothing to the rows of the bound."""
    bound = pac_bayes.known_prior(centre, precision, split.m, math.log(delta))
    return Priors([Prior(bound)], ledger(delta, {"PAC-Bayes": 1.0}))


def pilot_prior(precision: np.ndarray, split: Split, delta: float) -> Priors:
    """A prior centred so far out along the pilot that its noise adds less risk than sampling m rows does."""
    weights = split.pilot.weights
    margins = Posterior(weights, np.linalg.cholesky(np.linalg.inv(precision))).margins(split.prior_rows)
    typical = math.sqrt(np.mean(margins**2))
    return one_prior(weights * (4 * split.m**0.25 / typical) if typical else weights, precision, split, delta)
