"""Telling a real gap between two sides from one that rounding could explain.

No tolerance alone can: (eˣ − 1)/x is off by 10⁻⁴ at x = 10⁻¹². But rounding errors are erratic where
mathematics is smooth, so a gap must also survive small changes of the arguments.
"""

import contextlib
from collections.abc import Callable

import numpy as np

from pbverify.claims.domain import Domain
from pbverify.claims.space import Point
from pbverify.engine.evaluation import Fault

EPSILON = float(np.finfo(float).eps)
#: Sides of order 1 that cancel leave a few ε behind: a point mass has variance 1e-17, not 0.
ABSOLUTE = 1e-14
#: Special functions, quadrature and root finders are good to nine digits or so.
RELATIVE = 1e-9
#: A backward-stable algorithm is off by a small multiple of ε times the condition number.
STABILITY = 16
#: A gap must be this many times the scatter caused by changing the arguments' last bits.
SCATTER_MARGIN = 10
LAST_BITS = 64 * EPSILON
#: The relative lengths of the lines along which a violation must not flicker on and off.
FINE_SCALES = (1e-12, 1e-9)
ALL_SCALES = (*FINE_SCALES, 1e-6, 1e-4)
#: A line may enter and leave a narrow region of violation, and graze another. More changes are flicker.
MAX_CHANGES = 3
#: Numbers this near a half-integer, or this large, are where formulas lose all their digits.
TINY, HUGE = 1e-3, 1e6

#: By how much a point violates the claim; positive if it does.
Excess = Callable[[Point], float]


def tolerance(scale: np.ndarray | float, condition: float = 0.0) -> np.ndarray | float:
    """The gap that rounding explains, between sides whose sizes add up to `scale`."""
    return ABSOLUTE + RELATIVE * scale + STABILITY * EPSILON * condition * (1 + scale)


def condition_number(point: Point) -> float:
    """The worst among the point's square matrices, or 0 if there is none."""
    matrices = (getattr(value, "scatter", value) for value in point.values())
    square = [a for a in matrices if isinstance(a, np.ndarray) and a.ndim == 2 and len(a) == a.shape[1] > 1]
    return min(max((float(np.linalg.cond(matrix)) for matrix in square), default=0.0), 1e12)


class Probe:
    """Looks at a violation from the points around it."""

    def __init__(self, rng: np.random.Generator, domain: Domain, point: Point, excess: Excess) -> None:
        self.rng, self.domain, self.point, self.excess = rng, domain, point, excess
        self.numbers, self.rebuild = domain.numbers(point)
        # 0 and ±1 are exact, and a claim may fail there alone.
        self.movable = np.abs(self.numbers) != 1

    def _along(self, path: Callable[[float], np.ndarray], times: np.ndarray) -> np.ndarray:
        values = np.full(len(times), np.nan)
        for index, time in enumerate(times):
            with contextlib.suppress(Fault):
                values[index] = self.excess(self.rebuild(path(time)))
        return values

    def _direction(self) -> np.ndarray:
        return self.numbers * self.movable * self.rng.uniform(-1, 1, len(self.numbers))

    def scatters(self) -> bool:
        """Whether the last bits of the arguments move the gap by much of its size."""
        values = self._along(lambda _: self.numbers + LAST_BITS * self._direction(), np.zeros(12))
        centre = self.excess(self.point)
        return bool((SCATTER_MARGIN * np.abs(values - centre) > centre).any())

    def flickers(self, scales: tuple[float, ...] = ALL_SCALES) -> bool:
        """Whether the violation comes and goes along a short line through the point."""
        direction = self._direction()
        lines = (scale * np.sort(self.rng.uniform(-1, 1, 24)) for scale in scales if direction.any())
        return any(
            len(_changes(self._along(lambda t: self.numbers + t * direction, line))) > MAX_CHANGES
            for line in lines
        )

    @property
    def is_extreme(self) -> bool:
        residue = np.abs(self.numbers - np.round(2 * self.numbers) / 2)
        return bool((((residue > 0) & (residue < TINY)) | (np.abs(self.numbers) > HUGE)).any())

    def frays(self) -> bool:
        """Whether the violation flickers where it ends, on the way to a moderate point.

        Once every digit is lost, as in 1 − Φ(9) = 0, nothing flickers nearby. It does where the last digits go.
        """
        structure = {name: self.point[name] for name in self.domain.structural}
        target, _ = self.domain.numbers(self.domain.ordinary(self.rng, structure))
        if target.shape != self.numbers.shape:
            return False
        large = np.abs(self.numbers) > HUGE
        anchor = np.where(large, 0, np.round(2 * self.numbers) / 2)
        residue = self.numbers - anchor
        extreme = large | ((residue != 0) & (np.abs(residue) < TINY))
        growth = np.where(large, 1, 0.1) / np.abs(np.where(extreme, residue, 1))

        def path(time: float) -> np.ndarray:
            if extreme.any():
                return np.where(extreme, anchor + residue * growth**time, self.numbers)
            return self.numbers + time * (target - self.numbers)

        times = np.linspace(0, 1, 48)
        for _ in range(3):
            changes = _changes(self._along(path, times))
            if len(changes) > MAX_CHANGES or not len(changes):
                return bool(len(changes))
            times = np.linspace(times[max(changes[-1] - 2, 0)], times[min(changes[-1] + 4, 47)], 48)
        return False


def _changes(excesses: np.ndarray) -> np.ndarray:
    """The positions after which a violation starts or stops."""
    known = np.flatnonzero(~np.isnan(excesses))
    return known[:-1][np.diff(excesses[known] > 0)]
