"""NumPyro's Gibbs posteriors over linear classifiers, against quadrature."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.gibbs import plane
from pbverify.catalogue.gibbs.finite_classes import kl, oracle_bound

#: One short run for each data set. NUTS keeps its default warm-up, for which its program is compiled.
SHORT_RUNS = {"sigmoid": {"chains": 1, "draws": 50}, "zero_one": {"draws": 8, "warmup": 30}}
AGAINST_QUADRATURE: dict[str, Any] = {"loss": plane.LOSSES, "tolerance": plane.TOLERANCE, "printed": False}


def posterior_chains(rng: np.random.Generator, prior: str, loss: str) -> pv.Chains:
    return plane.converged(rng, prior, loss).chains


def chains_with_kl_terms(rng: np.random.Generator, prior: str, loss: str) -> pv.Chains:
    """The terms ride along as a last coordinate, so that the verdict is gated on them and on w alike."""
    found = plane.converged(rng, prior, loss)
    return pv.Chains(np.dstack([found.chains.draws, found.kl_terms]), found.chains.divergences)


@pv.expectation(
    prior=pv.choices(*plane.MIXTURES),
    **AGAINST_QUADRATURE,
    sampler=posterior_chains,
    cite="Guedj, the quasi-posterior, as NumPyro draws it",
)
def gibbs_posterior(w: np.ndarray, prior: str, loss: str) -> pv.Sides:
    r"""NumPyro's draws follow the Gibbs posterior $\hat\pi_\lambda \propto e^{-\lambda R_n} \pi$.

    For linear classifiers in the plane, the draws and a quadrature rule must agree on the posterior mean of
    $R_n$, of $w$ and of two bounded quadratics. NUTS samples the sigmoid loss, and a gradient-free ensemble
    the 0-1 loss.
    """
    return plane.compared(w, prior, loss)


@pv.expectation(
    prior="mixture",
    **AGAINST_QUADRATURE,
    sampler=chains_with_kl_terms,
    cite="Guedj, the quasi-posterior, its KL from draws",
)
def gibbs_posterior_kl(w: np.ndarray, prior: str, loss: str) -> pv.Sides:
    r"""$\mathrm{KL}(\hat\pi_\lambda \| \pi) = -\lambda \int R_n \, d\hat\pi_\lambda
    - \ln \int e^{-\lambda R_n} \, d\pi$.

    The right side comes from the chains, its logarithm by bridge sampling. The left side is the definition
    of the divergence, integrated by quadrature in the plane.
    """
    (_, log_posterior), (_, log_prior) = plane.exact_posterior(prior, loss), plane.discretised(prior)
    return w[:, -1], kl(log_posterior, log_prior)


@pv.costly(100)
@pv.bound(
    source=pv.finite_source(plane.ROWS, name="eight points in the plane"),
    m=1000,
    delta=0.5,
    inverse_temperature=100.0,
    prior="mixture",
    **AGAINST_QUADRATURE,
    cite="Guedj, the oracle inequality, corrected and on draws from NumPyro",
)
def oracle_inequality_sampled(
    sample: pv.Sample, rng: Any, prior: str, loss: str, inverse_temperature: float, m: int, delta: float
) -> pv.Sides:
    r"""The oracle inequality holds for linear classifiers as NumPyro draws them: with probability
    $1 - \varepsilon$, the true risk of one draw is at most $\inf_\rho \{ \int R \, d\rho + \lambda / (4n)
    + 2 (\mathrm{KL}(\rho \| \pi) + \ln(2 / \varepsilon)) / \lambda \}$.

    Each fresh data set gets a short run of its own, too short for diagnostics: this judges the draw that
    the sampler delivers. The true risk is exact, and the infimum comes from quadrature.
    """
    options = {"inverse_temperature": inverse_temperature, **SHORT_RUNS[loss]}
    drawn = [
        plane.sampled(rng, prior, loss, rows=rows, weights=weights, **options).draw(rng)
        for rows, weights in zip(sample.atoms, sample.weights, strict=True)
    ]
    nodes, log_prior = plane.discretised(prior)
    bound = oracle_bound(log_prior, plane.risk(loss, nodes), inverse_temperature, m, delta)
    return plane.risk(loss, np.array(drawn)), bound
