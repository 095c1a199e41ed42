"""A closed interval as a search sees it. Wrong statements fail at its landmarks, the ends and 0, or near them."""

import functools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.spaces.space import Chart, Moves, hypothesis_strategies

#: The closest approach to a landmark, short of the landmark itself.
FINEST = 1e-12
#: Within this share of the interval's width from a landmark, an optimiser moves on a log scale.
NEAR = 1e-2
#: Up to this many extreme values come from an interval's stock, of this size.
FEW, STOCK = 256, 2**14
ROUND_NUMBERS = (-2.0, -1.0, -0.5, 0.1, 0.25, 0.5, 1.0, 2.0)


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    log: bool = False

    @property
    def width(self) -> float:
        return self.high - self.low

    @cached_property
    def landmarks(self) -> np.ndarray:
        return np.array([self.low, self.high, *([0.0] if self.low < 0 < self.high else [])])

    @cached_property
    def round_numbers(self) -> np.ndarray:
        return self.clip(np.array([self.low + self.width / 2, *ROUND_NUMBERS]))

    @cached_property
    def decades(self) -> float:
        """How many factors of ten lie between the whole width and the closest approach."""
        return math.log10(max(self.width, 1.0) / FINEST)

    def clip(self, values: Any) -> Any:
        if type(values) is float:
            return min(max(values, self.low), self.high)
        return np.minimum(np.maximum(values, self.low), self.high)

    def spread(self, unit: Any) -> Any:
        """Map [0, 1] evenly onto the interval, on its own scale."""
        if self.log:
            return self.clip(self.low ** (1 - unit) * self.high**unit)
        return self.clip(self.low * (1 - unit) + self.high * unit)

    def ordinary(self, rng: np.random.Generator, size: int) -> np.ndarray:
        return self.spread(rng.random(size))

    def extreme(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """A few values are taken from a stock, since drawing them costs NumPy as much as drawing hundreds."""
        if size > FEW:
            return self.draw_extremes(rng, size)
        start = int(rng.random() * (STOCK - FEW))
        return _stock(self)[start : start + size].copy()

    def draw_extremes(self, rng: np.random.Generator, size: int) -> np.ndarray:
        style, unit, pick, side = rng.random((4, size))
        landmark = self.landmarks[(pick * len(self.landmarks)).astype(int)]
        inward = np.where((landmark == self.high) | ((landmark > self.low) & (side < 0.5)), -1.0, 1.0)
        # The square favours moderate distances, and still reaches the finest.
        offset = inward * self.width * 10 ** (-self.decades * unit**2)
        values = np.where(style < 0.22, landmark, landmark + offset)
        values = np.where(style > (0.35 if self.log else 0.55), self.spread(unit), values)
        chosen = self.round_numbers[(side * len(self.round_numbers)).astype(int)]
        return self.clip(np.where(style > 0.92, chosen, values))

    def extreme_pattern(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """n values that are extreme together: at a corner, all equal, on two levels, all but one, or in turns."""
        style = rng.random()
        if style < 0.15:
            return self.ordinary(rng, n)
        if style < 0.3:
            return self.landmarks[rng.integers(len(self.landmarks), size=n)]
        if style < 0.48:
            return self.extreme(rng, n)
        if style < 0.6:  # A short period, with a wave on it: an exact period is often a saddle.
            wave = 1 + rng.random() * np.sin(2 * np.pi * (np.arange(n) / n + rng.random())) / 2
            return self.clip(np.resize(self.extreme(rng, 2 + (rng.random() < 0.25)), n) * wave)
        levels = self.extreme(rng, 2)
        if style < 0.7:
            return np.full(n, levels[0])
        return np.where(np.arange(n) == rng.integers(n) if style < 0.87 else rng.random(n) < 0.5, *levels)

    def near(self, rng: np.random.Generator, values: np.ndarray, reach: np.ndarray | None) -> np.ndarray:
        """Every other step is relative to the distance from the nearest landmark, and may be far longer than it."""
        size = len(values)
        reach = 10 ** (-8 * rng.random(size)) * (rng.random(size) < 0.75) if reach is None else reach
        steps = reach * (2 * rng.random(size) - 1)
        if self.log:
            return self.clip(values * np.exp(steps * (math.log(self.high) - math.log(self.low))))
        offset = functools.reduce(np.minimum, (np.abs(values - landmark) for landmark in self.landmarks))
        relative = rng.random(size) < 0.5
        return self.clip(values + np.where(relative, offset * np.expm1(4 * steps), steps * self.width))

    def line(self) -> Moves:
        """An adversary's moves. A linear scale that starts at 0 often hides its best value near that end."""
        ends = np.geomspace(1e-6, 2e-2, 0 if self.log else 6)
        starts = np.unique(np.concatenate([np.linspace(0, 1, 17), ends, 1 - ends[::2]]))
        return Moves("line", starts[:, None], lambda x: self.spread(x[..., 0]))

    def strategy(self, shape: int | tuple[int, int] | None = None) -> Any:
        """A Hypothesis strategy for one number, or for an array of them."""
        st = hypothesis_strategies()
        from hypothesis.extra.numpy import arrays

        floats = st.floats(0, 1).map(self.spread).map(float) if self.log else st.floats(self.low, self.high)
        return floats if shape is None else arrays(float, shape, elements=floats)

    def chart(self, values: np.ndarray) -> Chart:
        if self.width == 0:
            return np.empty(0), lambda _: values
        if self.log:
            span = math.log(self.high) - math.log(self.low)
            return (np.log(values) - math.log(self.low)) / span, self.spread
        landmark = self.landmarks[np.abs(values[:, None] - self.landmarks).argmin(axis=1)]
        offset = (values - landmark) / self.width
        near = (offset != 0) & (np.abs(offset) < NEAR)
        linear = (values - self.low) / self.width
        if not near.any():
            return linear, self.spread
        depth = np.log10(np.abs(offset), where=near, out=np.zeros(len(values))) / self.decades

        inward = np.sign(offset) * self.width

        def decode(unit: np.ndarray) -> np.ndarray:
            approach = landmark + inward * 10 ** (self.decades * (unit - 1))
            return self.clip(np.where(near, approach, self.low * (1 - unit) + self.high * unit))

        return np.where(near, np.maximum(1 + depth, 0), linear), decode


@functools.lru_cache(maxsize=64)
def _stock(interval: Interval) -> np.ndarray:
    return interval.draw_extremes(np.random.default_rng(0), STOCK)


def checked_interval(low: float, high: float, *, log: bool = False) -> Interval:
    if not (math.isfinite(high - low) and low <= high):
        raise InputError(f"A range needs finite ends with low ≤ high, not {low} and {high}.")
    if log and low <= 0:
        raise InputError(f"A log scale needs a positive low end, not {low}.")
    return Interval(float(low), float(high), log)
