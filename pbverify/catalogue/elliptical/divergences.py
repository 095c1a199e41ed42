"""The KL divergence between elliptical laws: one claim for each route of `pv.kl_divergence`."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.elliptical.laws import FAMILIES, FIXED_GENERATORS, TYPICAL

#: The thesis asks for these divergences, and prints none of them.
OURS: dict[str, Any] = {"n": pv.integers(1, 4), "printed": False}
NOT_GAUSSIAN = [family for family in FAMILIES if family != "gaussian"]
#: A scale mixture's density is itself an integral: inside two more, it is too slow to search with.
ELEMENTARY_PRIORS = [family for family in NOT_GAUSSIAN if not family.endswith("_mixture")]
#: Between laws this close, the draws would resolve the divergence more finely than quadrature computes it.
INDISTINCT = 1e-4
NEARBY_LOC = [0.5, 0.0, 0.0]
ESTIMATE_DRAWS = 2048
#: A normal error passes this many standard errors once in 4·10¹¹ times, which leaves room for a search.
STANDARD_ERRORS = 7


def _typical(family: str, shape: float | None = None) -> dict[str, Any]:
    return {"family": family, "shape": shape, "loc": TYPICAL["loc"], "scatter": TYPICAL["scatter"]}


def _nearby(family: str, shape: float | None = None) -> dict[str, Any]:
    """A prior near `_typical`. Draws resolve a small divergence far better than a large one."""
    return {"family": family, "shape": shape, "loc": NEARBY_LOC, "scatter": np.diag([2.0, 1.5, 1.0])}


def _students(nu: float, prior_nu: float) -> dict[str, Any]:
    laws = {"posterior": _typical("student_t", nu), "prior": _nearby("student_t", prior_nu)}
    return {"nu": nu, "prior_nu": prior_nu, **laws}


def _apart(posterior: Any, prior_loc: np.ndarray) -> bool:
    return np.abs(posterior.loc - prior_loc).max() > INDISTINCT


def _sides(w: np.ndarray, posterior: Any, prior: Any) -> pv.Sides:
    return posterior.log_prob(w) - prior.log_prob(w), pv.kl_divergence(posterior, prior)


@pv.costly(2)
@pv.expectation(
    **OURS,
    posterior=pv.posteriors("gaussian", "n"),
    prior=pv.posteriors("gaussian", "n"),
    cases=[{"posterior": _typical("gaussian"), "prior": _nearby("gaussian")}],
    cite="Alain, section 2.3, the KL between Gaussians",
)
def kl_gaussian(w: np.ndarray, posterior: Any, prior: Any) -> pv.Sides:
    r"""For $Q = \mathcal{N}(\mu_1, S_1)$ and $P = \mathcal{N}(\mu_0, S_0)$, with $d = \mu_1 - \mu_0$,
    $2\,\mathrm{KL}(Q \| P) = d'S_0^{-1}d + \operatorname{tr}(S_0^{-1}S_1) - \ln\det(S_0^{-1}S_1) - n$.

    Like the next three claims, this is compared with the mean of $\ln q(w) - \ln p(w)$ over draws from $Q$.
    """
    return _sides(w, posterior, prior)


@pv.costly(4)
@pv.expectation(
    **OURS,
    posterior=pv.posteriors(NOT_GAUSSIAN, "n"),
    prior=pv.posteriors("gaussian", "n"),
    # Against a Gaussian, ln q − ln p has half the tail index of a Student law: too heavy to judge at ν = 5.
    cases=[
        {"posterior": _typical(family, 30 if family == "student_t" else None), "prior": _nearby("gaussian")}
        for family in NOT_GAUSSIAN
    ],
    cite="Alain, section 2.3, the KL to a Gaussian prior",
)
def kl_gaussian_prior(w: np.ndarray, posterior: Any, prior: Any) -> pv.Sides:
    r"""For an elliptical $Q$ with mean $\mu_1$, covariance $C$ and entropy $H$, and
    $P = \mathcal{N}(\mu_0, S_0)$,
    $2\,\mathrm{KL}(Q \| P) = d'S_0^{-1}d + \operatorname{tr}(S_0^{-1}C) + \ln\det(2\pi S_0) - 2H$, where
    $d = \mu_1 - \mu_0$. The entropy is one integral over the radius."""
    return _sides(w, posterior, prior)


@pv.costly(3)
@pv.expectation(
    **OURS,
    nu=pv.reals(1, 100, log=True),
    prior_nu=pv.reals(1, 100, log=True),
    posterior=pv.posteriors("student_t", "n", shape="nu"),
    prior=pv.posteriors("student_t", "n", shape="prior_nu"),
    cases=[_students(1, 3), _students(5, 5), _students(30, 2)],
    given=lambda posterior, prior: _apart(posterior, prior.loc),
    cite="Alain, section 2.3, the KL between Student laws",
)
def kl_student(w: np.ndarray, posterior: Any, prior: Any) -> pv.Sides:
    r"""Between any two Student laws, $\mathrm{KL}(Q \| P)$ is a closed form plus $\frac{\nu_0 + n}{2} J$,
    where $J = \mathbb{E}_Q \ln(1 + (w - \mu_0)'S_0^{-1}(w - \mu_0)/\nu_0)$ is one integral on the half-line.

    The integral comes from Frullani's formula for a logarithm, and the Laplace transform of a Gaussian
    quadratic form. The locations, the scatters and the degrees of freedom may all differ.
    """
    return _sides(w, posterior, prior)


@pv.costly(4)
@pv.expectation(
    **OURS,
    posterior=pv.posteriors(None, "n"),
    prior_family=pv.choices(*ELEMENTARY_PRIORS),
    prior_loc=pv.vectors("n"),
    ratio=pv.reals(0.1, 10, log=True),
    cases=[
        {"posterior": _typical(family), "prior_family": prior, "prior_loc": NEARBY_LOC, "ratio": 1.5}
        for family, prior in [
            ("gaussian", "logistic_mixture"),
            ("laplace_mixture", "student_t"),
            ("student_t", "laplace_generator"),
            ("logistic_generator", "power_exponential"),
        ]
    ],
    given=lambda posterior, prior_family, prior_loc: (
        _apart(posterior, prior_loc) and {posterior.family, prior_family} != {"student_t"}
    ),
    cite="Alain, section 2.3, the KL for proportional scatters",
)
def kl_proportional(
    w: np.ndarray, posterior: Any, prior_family: str, prior_loc: np.ndarray, ratio: float
) -> pv.Sides:
    r"""Between elliptical laws of any two families whose scatters are proportional, $\mathrm{KL}(Q \| P)$ is
    a double integral, whatever $n$: over the radius of a draw from $Q$, and over its angle with
    $\mu_1 - \mu_0$."""
    return _sides(w, posterior, pv.posterior(prior_family, prior_loc, ratio * posterior.scatter))


@pv.costly(16)
@pv.inequality(
    **OURS,
    posterior=pv.posteriors(FIXED_GENERATORS, "n"),
    prior=pv.posteriors("gaussian", "n"),
    share=pv.reals(0.1, 0.9),
    given=lambda posterior, prior: _apart(posterior, prior.loc),
    cite="Alain, section 2.3, the KL from draws",
)
def kl_monte_carlo(posterior: Any, prior: Any, share: float) -> pv.Sides:
    r"""Where $\mathrm{KL}(Q \| P)$ is estimated from draws, the estimate lies within seven of its stated
    standard errors of the true value.

    Here $Q$ is written as a mixture of two copies of itself, which only sampling handles, while the true
    value comes from one of the exact routes.
    """
    disguised = pv.mixture([share, 1 - share], [posterior, posterior])
    estimate = pv.kl_divergence(disguised, prior, draws=ESTIMATE_DRAWS)
    return abs(estimate - pv.kl_divergence(posterior, prior)), STANDARD_ERRORS * estimate.error
