"""SciPy's optimisers on the unit cube. Each runs until it converges or its objective raises."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

Objective = Callable[[np.ndarray], float]
Optimiser = Callable[[np.random.Generator, Objective, np.ndarray], object]


def _cube(start: np.ndarray) -> optimize.Bounds:
    return optimize.Bounds(np.zeros(len(start)), np.ones(len(start)))


def simplex(rng: np.random.Generator, objective: Objective, start: np.ndarray) -> object:
    """Copes with kinks, steps and ridges, in a few dimensions."""
    steps = np.diag(np.where(start < 0.5, 1, -1) * 10 ** rng.uniform(-2, -0.5))
    options = {
        "initial_simplex": np.vstack([start, start + steps]),
        "adaptive": len(start) > 2,
        "xatol": 1e-7,
        "fatol": 1e-9,
    }
    return optimize.minimize(objective, start, method="Nelder-Mead", bounds=_cube(start), options=options)


def gradient(rng: np.random.Generator, objective: Objective, start: np.ndarray) -> object:
    """The quickest on smooth claims, and the only one that scales to dozens of dimensions."""
    options = {"ftol": 1e-12, "gtol": 1e-10, "eps": 1e-7}
    return optimize.minimize(objective, start, method="L-BFGS-B", bounds=_cube(start), options=options)


def evolution(rng: np.random.Generator, objective: Objective, start: np.ndarray) -> object:
    """Global: it looks over the whole cube, and needs no slope."""
    population = np.vstack(
        [start, np.clip(rng.uniform(-0.1, 1.1, (min(7 + 2 * len(start), 24), len(start))), 0, 1)]
    )
    return optimize.differential_evolution(
        objective, _cube(start), init=population, polish=False, tol=1e-6, rng=rng
    )


def choose_optimiser(rng: np.random.Generator, dimensions: int) -> Optimiser:
    optimisers: tuple[Optimiser, ...] = (simplex, gradient, evolution)
    return optimisers[rng.choice(3, p=(0.55, 0.3, 0.15) if dimensions <= 8 else (0.15, 0.7, 0.15))]
