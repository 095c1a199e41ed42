"""A classification problem in the plane, where quadrature gives what the samplers should find."""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit, roots_legendre

import pbverify as pv
from pbverify.catalogue.gibbs.finite_classes import gibbs_law

#: The rows v = yx. No classifier gets them all right: the best err on the last alone.
ROWS = np.array(
    [[0.9, 0.1], [0.7, 0.6], [0.5, -0.4], [0.2, 0.9], [0.8, -0.2], [0.4, 0.3], [-0.1, 0.7], [-0.6, -0.3]]
)
INVERSE_TEMPERATURE = 12.0
#: One loss for each kernel: NUTS, and the ensemble. Both lie in [0, 1], as the oracle inequality needs.
LOSSES = pv.choices("sigmoid", "zero_one")
#: Every prior is a mixture of the same two laws, so that all share each kernel's compiled program.
MIXTURES = {"gaussian": (1.0, 0.0), "student_t": (0.0, 1.0), "mixture": (0.5, 0.5)}
#: These give an ESS of some thousands, which keeps R-hat well clear of its limit on any seed.
LONG_RUNS: dict[str, Any] = {"sigmoid": {"draws": 2500}, "zero_one": {"draws": 1000, "warmup": 100}}
#: Gauss–Legendre nodes across a sector, and along a ray. Doubling both moves no integral here by 1e-10.
ANGLES, RADII = 16, 64
#: Half of a ray's nodes lie within this distance of the origin.
MEDIAN_RADIUS = 3.0
#: What that quadrature is good to.
TOLERANCE = 1e-8


def named_prior(name: str) -> Any:
    gaussian = pv.posterior("gaussian", [-0.5, 0.5], [[2.0, 0.6], [0.6, 1.0]])
    student = pv.posterior("student_t", [0.5, -0.5], [[1.0, -0.3], [-0.3, 1.5]], shape=7.0)
    return pv.mixture(MIXTURES[name], [gaussian, student])


def sampled(rng: Any, prior: str, loss: str, rows: Any = ROWS, **options: Any) -> "pv.GibbsPosterior":
    options.setdefault("inverse_temperature", INVERSE_TEMPERATURE)
    return pv.gibbs_posterior(named_prior(prior), rows, np.ones(len(rows)), loss=loss, seed=rng, **options)


def converged(rng: np.random.Generator, prior: str, loss: str, **options: Any) -> "pv.GibbsPosterior":
    return sampled(rng, prior, loss, **LONG_RUNS[loss], **options)


def risk(loss: str, w: np.ndarray) -> np.ndarray:
    """The mean loss of each w on `ROWS`."""
    margins = w @ ROWS.T
    return (expit(-margins) if loss == "sigmoid" else (1 - np.sign(margins)) / 2).mean(axis=-1)


@cache
def discretised(prior: str, angles: int = ANGLES, radii: int = RADII) -> tuple[np.ndarray, np.ndarray]:
    """The prior as a finite law: the nodes (k, 2) of a polar rule, and their log-weights.

    The 0-1 risk jumps only on the lines normal to the rows, so the sectors end there.
    """
    normals = np.arctan2(ROWS[:, 0], -ROWS[:, 1]) % math.pi
    edges = np.sort([*normals, *(normals + math.pi), normals.min() + 2 * math.pi])
    (across, across_weights), (along, along_weights) = roots_legendre(angles), roots_legendre(radii)
    half_widths = np.diff(edges)[:, None] / 2
    angle = (edges[:-1, None] + half_widths * (1 + across)).ravel()
    radius = MEDIAN_RADIUS * (1 + along) / (1 - along)
    stretch = 2 * MEDIAN_RADIUS / (1 - along) ** 2
    areas = np.outer(radius * stretch * along_weights, half_widths * across_weights).ravel()
    nodes = np.multiply.outer(radius, np.column_stack([np.cos(angle), np.sin(angle)])).reshape(-1, 2)
    return nodes, np.log(areas) + named_prior(prior).log_prob(nodes)


def exact_posterior(prior: str, loss: str) -> tuple[np.ndarray, np.ndarray]:
    """The Gibbs posterior on `ROWS`, in the same form."""
    nodes, log_prior = discretised(prior)
    return nodes, gibbs_law(log_prior, -INVERSE_TEMPERATURE * risk(loss, nodes))


def compared(w: np.ndarray, prior: str, loss: str) -> tuple[np.ndarray, np.ndarray]:
    """The risk, the coordinates and two bounded quadratics of each draw, and their exact posterior means."""

    def summaries(w: np.ndarray) -> np.ndarray:
        size = 1 + (w**2).sum(axis=1)
        return np.column_stack([risk(loss, w), w, 1 / size, w.prod(axis=1) / size])

    nodes, log_posterior = exact_posterior(prior, loss)
    return summaries(w), np.exp(log_posterior) @ summaries(nodes)
