"""The posteriors and inputs that this section's claims range over."""

from typing import Any

import numpy as np

import pbverify as pv

#: Families whose density generator is one function in every dimension, so that "the same g" names one law.
FIXED_GENERATORS = ("gaussian", "laplace_generator", "logistic_generator", "power_exponential")
#: Named here because the families' own module imports JAX. Each has four moments at its default shape.
FAMILIES = (*FIXED_GENERATORS, "student_t", "laplace_mixture", "logistic_mixture")
#: Tails without a mean, and tails lighter than a Gaussian's.
EXTREME_SHAPES = ("student_t:shape=1", "power_exponential:shape=3")
#: Few, because a generator's marginal is tabulated anew in each dimension.
DIMENSIONS = pv.choices(1, 2, 3, 10)
#: A correlated posterior and a moderate margin: every family puts much of its mass on each side of 0.
TYPICAL = {
    "loc": [1.0, -0.5, 0.25],
    "scatter": [[2.0, 0.5, 0.0], [0.5, 1.0, -0.25], [0.0, -0.25, 0.5]],
    "x": [1.0, 1.0, 2.0],
}


def sgn(a: Any) -> np.ndarray:
    """The sign as the thesis defines it, which is −1 at 0."""
    return np.where(a > 0, 1.0, -1.0)


def relu(a: Any) -> np.ndarray:
    return np.maximum(a, 0.0)


def scale(scatter: np.ndarray, x: np.ndarray) -> float:
    return np.sqrt(x @ scatter @ x)


def moment_sides(values: np.ndarray, mean: float, variance: float) -> pv.Sides:
    """Sides that test a mean and a variance. Centring at the claimed mean keeps the rows independent."""
    return np.column_stack([values, (values - mean) ** 2]), [mean, variance]


def law(family: str, loc: np.ndarray, scatter: np.ndarray, **unused: Any) -> Any:
    """The posterior that a name stands for: a family, ``family:shape=…``, or ``mixture``."""
    if family == "mixture":
        # The scales are alike, so that no moment rests on a rare, huge draw from one component.
        components = [
            law("laplace_generator", loc, scatter),
            law("student_t", -loc, scatter / 4),
            law("gaussian", loc[::-1], 2 * scatter),
        ]
        return pv.mixture([0.5, 0.3, 0.2], components)
    name, _, shape = family.partition(":shape=")
    return pv.posterior(name, loc, scatter, float(shape) if shape else None)


def points(*families: str) -> dict[str, Any]:
    """Spaces for a posterior and an input x ≠ 0.

    The family is an argument of its own, so that a witness shrinks to the first that still refutes.
    """
    return {
        "family": pv.choices(*families),
        "n": DIMENSIONS,
        "loc": pv.vectors("n"),
        "scatter": pv.covariances("n"),
        "x": pv.vectors("n"),
        "given": lambda x: x.any(),
    }


def drawn(*families: str) -> dict[str, Any]:
    """The same, with draws of the whole vector w."""
    return {**points(*families), "sampler": lambda rng, draws, **point: pv.draw(rng, law(**point), draws)}


def each_of(*families: str) -> dict[str, Any]:
    """The same, with every family among the cases listed."""
    return {**drawn(*families), "cases": [{"family": family, **TYPICAL} for family in families]}
