"""SciPy's optimisers as proposers. Each runs in a greenlet, so that it can be paused, resumed and dropped."""

import contextvars
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet
from scipy import optimize

from pbverify.engine.search.proposers import Proposer
from pbverify.engine.search.suspects import Visit
from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

#: From points of the unit cube (points, d) to the values to minimise.
Objective = Callable[[np.ndarray], np.ndarray]
Optimiser = Callable[[np.random.Generator, Objective, np.ndarray], object]

#: What an optimiser sees where there is no reading. It is below any score.
NO_SCORE = -1e3
#: The step of a finite difference.
STEP = 1e-7
#: Above this many coordinates, only gradients make headway.
FEW_COORDINATES = 8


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
    return optimize.minimize(
        lambda x: objective(x[None])[0], start, method="Nelder-Mead", bounds=_cube(start), options=options
    )


def gradient(rng: np.random.Generator, objective: Objective, start: np.ndarray) -> object:
    """The quickest on smooth claims, and the only one that scales to dozens of dimensions."""

    def with_slope(x: np.ndarray) -> tuple[float, np.ndarray]:
        steps = np.where(x < 1 - STEP, STEP, -STEP)
        values = objective(np.vstack([x, x + np.diag(steps)]))
        return values[0], (values[1:] - values[0]) / steps

    options = {"ftol": 1e-12, "gtol": 1e-10}
    return optimize.minimize(
        with_slope, start, jac=True, method="L-BFGS-B", bounds=_cube(start), options=options
    )


def evolution(rng: np.random.Generator, objective: Objective, start: np.ndarray) -> object:
    """Global: it looks over the whole cube, and needs no slope."""
    others = np.clip(rng.uniform(-0.1, 1.1, (min(7 + 2 * len(start), 24), len(start))), 0, 1)
    options = {"polish": False, "tol": 1e-6, "vectorized": True, "updating": "deferred"}
    return optimize.differential_evolution(
        lambda x: objective(x.T), _cube(start), init=np.vstack([start, others]), rng=rng, **options
    )


#: The optimisers take turns in this order, with few coordinates and with many.
TURNS: dict[bool, tuple[Optimiser, ...]] = {
    True: (simplex, gradient, simplex, evolution, simplex, gradient, simplex),
    False: (gradient, gradient, simplex, gradient, gradient, evolution, gradient),
}
#: A turn of differential evolution, on a coarse chart.
GLOBAL_TURN = 3


class Climb(Proposer):
    """Raises one score from one point."""

    def __init__(self, rng: np.random.Generator, domain: Domain, start: Visit, score: int, turn: int) -> None:
        self.best, self.score = start, score
        coordinates, self._decode = domain.chart(start.point, coarse=turn % 2 == 1)
        self.coordinates, self._history = len(coordinates), [start.reading.scores[score]]
        optimiser = TURNS[self.coordinates <= FEW_COORDINATES][turn % 7]
        caller = getcurrent()
        self._optimiser = greenlet(lambda: optimiser(rng, caller.switch, coordinates))
        # A greenlet starts with no context, and NumPy keeps its handling of errors there.
        self._optimiser.gr_context = contextvars.copy_context()
        self._asked: Any = self._optimiser.switch() if self.coordinates else None

    @property
    def is_finished(self) -> bool:
        return self._asked is None or self._optimiser.dead or not np.isfinite(self._asked).all()

    @property
    def promise(self) -> float:
        """Its score, plus three times what the latter half of its steps gained: a case of equality soon stalls."""
        gain = self._history[-1] - self._history[len(self._history) // 2]
        return -math.inf if self.is_finished or self.best.reading.tied else self._history[-1] + 3 * gain

    def ask(self) -> Sequence[Point]:
        return [] if self.is_finished else list(map(self._decode, self._asked))

    def tell(self, visits: Sequence[Visit | None]) -> None:
        # Past an apparent failure, the optimiser would be maximising rounding error or sampling noise.
        if any(visit and visit.reading.suspicious for visit in visits):
            self._asked = None
            return
        self.best = max(
            (self.best, *filter(None, visits)), key=lambda visit: visit.reading.scores[self.score]
        )
        self._history += [self.best.reading.scores[self.score]] * len(visits)
        self._asked = self._optimiser.switch(
            -np.array([visit.reading.scores[self.score] if visit else NO_SCORE for visit in visits])
        )

    def close(self) -> None:
        self._optimiser.throw()
