"""A planted error, which shows that the comparison with quadrature can fail."""

import numpy as np

import pbverify as pv
from pbverify.catalogue.gibbs import plane


def colder_chains(rng: np.random.Generator, prior: str, loss: str) -> pv.Chains:
    # The planted error. Do not repair.
    return plane.converged(rng, prior, loss, inverse_temperature=1.5 * plane.INVERSE_TEMPERATURE).chains


@pv.expectation(
    prior="gaussian",
    loss="sigmoid",
    sampler=colder_chains,
    tolerance=plane.TOLERANCE,
    expect="refuted",
    cite="Planted in Guedj, the quasi-posterior",
)
def control_gibbs_temperature(w: np.ndarray, prior: str, loss: str) -> pv.Sides:
    r"""Draws at the inverse temperature $1.5 \lambda$ follow the Gibbs posterior $\hat\pi_\lambda$.

    They do not. The chains converge, but to another law, so no diagnostic objects: only the comparison with
    quadrature shows that they favour low risks too much.
    """
    return plane.compared(w, prior, loss)
