"""Telling a real violation from rounding error, by looking at the points around it.

No tolerance can: (eˣ − 1)/x is off by 10⁻⁴ at x = 10⁻¹². But rounding error is a sawtooth, where mathematics
is continuous apart from a few steps. Its teeth lie close together, or else, where few digits are left, they
fade away on the road to more moderate arguments.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from pbverify.engine.evaluation import ClaimError
from pbverify.engine.judges.rounding import EPSILON, RELATIVE
from pbverify.spaces.domain import Domain
from pbverify.spaces.space import Point

#: A violation must be this many times the size of the teeth around it.
MARGIN = 20
LAST_BITS = 64 * EPSILON
#: The relative lengths of the lines through a point on which teeth are counted.
LENGTHS = (1e-10, 1e-7, 1e-4, 3e-3)
#: Fewer steps than this are the claim's own; so are steps whose sizes span less than the second figure.
TEETH, FADING = 3, 1000
#: Cuts that are uneven cannot fall in step with the teeth.
CUTS = np.array([0, 0.2361, 0.5279, 0.7639, 1])
#: Over four cuts a bend shrinks 65,000 times and a kink 250 times. What shrinks less than 8 times is a step.
LASTING, SHRINKAGE, MAX_CUTS = 4, 8, 12
#: Numbers this near a half-integer, or this large, are where formulas lose their digits.
TINY, HUGE = 1e-3, 1e6

#: By how much a point violates the claim: positive if it does.
Excess = Callable[[Point], float]
Curve = Callable[[float], float]


def _step(curve: Curve, start: float, end: float, least: float, wider: tuple[float, ...] = ()) -> float:
    """The size of a discontinuity of at least `least` between two times, or 0 if none turns up.

    It follows the part whose rise is most surprising. `wider` holds the surprises of the cuts before.
    """
    times = np.append(start + (end - start) * CUTS[:-1], end)
    rises, runs = np.diff([curve(time) for time in times.tolist()]), np.diff(times)
    surprises = np.abs(rises - runs * np.sort(rises / runs)[1:3].mean())
    surprise = float(surprises.max())
    if not least <= surprise < math.inf or len(wider) > MAX_CUTS:
        return 0.0
    if len(wider) >= LASTING and SHRINKAGE * surprise > max(wider[-LASTING:]):
        return surprise
    # Where most parts hold a tooth, it is the smooth one that surprises; the runner-up then has one.
    rough = len(wider) < 2 or SHRINKAGE * surprise > wider[-1]
    parts = np.argsort(-surprises)[: 2 if rough else 1]
    steps = (_step(curve, times[i], times[i + 1], least, (*wider, surprise)) for i in parts)
    return next(filter(None, steps), 0.0)


class Probe:
    def __init__(
        self, rng: np.random.Generator, domain: Domain, point: Point, excess: Excess, violation: float = 0.0
    ) -> None:
        self.rng, self.domain, self.point, self.excess = rng, domain, point, excess
        self.numbers, self.rebuild = domain.numbers(point)
        self.violation = violation
        self.huge = np.abs(self.numbers) > HUGE
        # From one integer to the next is a step of the claim's own, unless they are huge.
        self.movable = ~domain.whole_numbers(point) | self.huge

    def _cells(self, start: float, end: float, count: int) -> list[tuple[float, float]]:
        cuts = (np.arange(1, count) + self.rng.uniform(-0.4, 0.4, count - 1)) / count
        return list(pairwise([start, *(start + (end - start) * cuts).tolist(), end]))

    def _along(self, path: Callable[[float], np.ndarray]) -> Curve:
        @cache
        def at(numbers: bytes) -> float:
            with contextlib.suppress(ClaimError):
                return self.excess(self.rebuild(np.frombuffer(numbers)))
            return math.nan

        return lambda time: at(np.where(self.movable, path(time), self.numbers).tobytes())

    def _line(self, length: float) -> Curve:
        """0 and ±1 stay put: they are exact, and a claim may fail there alone."""
        shares = self.rng.choice([-1, 1], len(self.numbers)) * self.rng.uniform(0.5, 1, len(self.numbers))
        stride = length * shares * self.numbers * (np.abs(self.numbers) != 1)
        return self._along(lambda time: self.numbers + time * stride)

    def flickers(self) -> bool:
        """Whether the violation comes and goes with the arguments' last digits."""
        times = np.sort(self.rng.uniform(-1, 1, 16))
        lines = (np.array([*map(self._line(length), times)]) for length in (LAST_BITS, LENGTHS[0]))
        return any(np.count_nonzero(np.diff(line > 0)) > TEETH for line in lines)

    def is_noisy(self) -> bool:
        """Whether the arguments' last bits, or teeth close together, could account for the violation."""
        least = self.violation / MARGIN
        if any(abs(self._line(LAST_BITS)(self.rng.random()) - self.violation) > least for _ in range(16)):
            return True
        for curve in map(self._line, LENGTHS):
            cells = self._cells(-1, 1, 8) if _step(curve, -1, 0, least) or _step(curve, 0, 1, least) else []
            if sum(_step(curve, *cell, least) > 0 for cell in cells) >= TEETH:
                return True
        return False

    def has_lost_its_digits(self, size: float) -> bool:
        """Whether teeth as large as the violation fade away along some road, for sides of this size.

        Once every digit is lost, as in 1 − Φ(9) = 0, the result is smooth again, and wrong.
        """
        for curve in map(self._along, self._roads()):
            cells = [*reversed(self._cells(0, 1, 12)), (0, 1 / 32), (0, 1 / 128)]
            found = ((cell[0], _step(curve, *cell, self.violation / MARGIN)) for cell in cells)
            start, largest = next((pair for pair in found if pair[1]), (0.0, 0.0))
            cells = (
                self._cells(start, min(start + 1 / 3, 1), 16) + self._cells(start, 1, 8) if largest else []
            )
            steps = [step for cell in cells if (step := _step(curve, *cell, RELATIVE * size))]
            if len(set(np.round(np.log(steps)))) >= TEETH and FADING * min(steps) < max(largest, *steps):
                return True
        return False

    def _roads(self) -> Iterator[Callable[[float], np.ndarray]]:
        """Making extreme numbers moderate; towards the origin; and towards an ordinary point."""
        residues = np.where(self.huge, self.numbers, self.numbers - np.round(2 * self.numbers) / 2)
        tiny = (residues != 0) & (np.abs(residues) < TINY)
        growth = np.where(tiny, 0.1, np.where(self.huge, HUGE, 1)) / np.where(
            tiny | self.huge, np.abs(residues), 1
        )
        if (tiny | self.huge).any():
            yield lambda time: self.numbers - residues + residues * growth**time
        yield lambda time: self.numbers * (1 - 0.99 * time)
        structure = {name: self.point[name] for name in self.domain.structural}
        target, _ = self.domain.numbers(self.domain.ordinary(self.rng, structure))
        if target.shape == self.numbers.shape:
            yield lambda time: self.numbers + time * (target - self.numbers)
