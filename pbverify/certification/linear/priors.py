"""The priors that a method offers, and the constructions that methods share."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from pbverify.bounds import pac_bayes, repairs
from pbverify.certification.ledger import ledger
from pbverify.certification.linear.posterior import WeightPosterior
from pbverify.certification.linear.split import Split
from pbverify.results.certificate import Charge

#: γ = m/divisor. Theorem B is vacuous near γ = m/10, and its KL penalty is small only well below that.
_GAMMA_DIVISORS = (4096, 512, 64)


class Prior(NamedTuple):
    """The priors N(ηp, A⁻¹) for each η in `scales`, and the settings that gave p and A."""

    bound: pac_bayes.KLBound
    scales: tuple[float, ...] = (1.0,)
    settings: Mapping[str, float] = {}

    def choices(self, scale: float) -> dict[str, float]:
        """The point on the method's grids, as a certificate records it."""
        return {**self.settings, **({"eta": scale} if len(self.scales) > 1 else {})}


class Priors(NamedTuple):
    """All that a method may choose among after seeing the rows of the bound, and the δ that each part uses."""

    options: Sequence[Prior]
    ledger: tuple[Charge, ...]
    #: The slope of Catoni's bound, fixed along with the priors. None stands for Langford–Seeger.
    slope: float | None = None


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
    """The grid Γ. Below 1, γ leaves the prior nearly spherical, and is not worth its share of δ."""
    return (0.0, *(m / divisor for divisor in _GAMMA_DIVISORS if m >= divisor))


def scale_grid(m: int, unit: float = 1.0) -> tuple[float, ...]:
    """The grid H: 0, and seven values from m^¼ to √(2m), where the unknown centre already costs some 20 nats."""
    return (0.0, *(unit * m**0.25 * (4 * m) ** (step / 24) for step in range(7)))


def one_prior(centre: np.ndarray, precision: np.ndarray, split: Split, delta: float) -> Priors:
    """A single prior that does not depend on the rows of the bound."""
    bound = pac_bayes.known_prior(centre, precision, split.m, math.log(delta))
    return Priors([Prior(bound)], ledger(delta, {"PAC-Bayes": 1.0}))


def pilot_prior(precision: np.ndarray, split: Split, delta: float) -> Priors:
    """A prior centred on a multiple of the pilot, so large that drawing the weights adds less risk than the
    sampling error of m rows.
    """
    weights = split.pilot.weights
    margins = WeightPosterior(weights, np.linalg.cholesky(np.linalg.inv(precision))).margins(split.prior_rows)
    typical = math.sqrt(np.mean(margins**2))
    return one_prior(weights * (4 * split.m**0.25 / typical) if typical else weights, precision, split, delta)
