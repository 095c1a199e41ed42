"""The space of probability vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pbverify.spaces.interval import FINEST, Interval
from pbverify.spaces.space import Chart, Dimension, Moves, Point, SizedSpace, checked_dimension, loaded_array

SHARES = Interval(0.0, 1.0)
#: An adversary's masses are multiples of this, so that their sums are exact: a risk of 1 stays 1.
GRAIN = 2.0**-44


def heaviest(weights: np.ndarray) -> int:
    """The first of the largest weights. Rounding does not choose among equal ones."""
    return int((weights >= (1 - 1e-9) * weights.max()).argmax())


def weights_of(shares: np.ndarray) -> np.ndarray:
    """Each entry takes its share of what the earlier ones left, and the last takes the rest."""
    left = np.concatenate([[1.0], np.cumprod(1 - shares)])
    return left * np.append(shares, 1.0)


def shares_of(weights: np.ndarray) -> np.ndarray:
    """The inverse of `weights_of`."""
    return (weights / np.maximum(np.cumsum(weights[::-1])[::-1], 1e-300))[:-1]


def _on_the_grain(masses: np.ndarray) -> np.ndarray:
    masses = np.rint(masses / GRAIN) * GRAIN
    rows = masses.reshape(-1, masses.shape[-1])
    rows[np.arange(len(rows)), rows.argmax(axis=1)] += 1 - rows @ np.ones(rows.shape[1])
    return rows.reshape(masses.shape)


@dataclass(frozen=True)
class Simplex(SizedSpace):
    n: Dimension = field(kw_only=True)

    def draw(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        return rng.dirichlet(np.full(self.dimension(point), 2.0))

    def extreme(self, rng: np.random.Generator, point: Point) -> np.ndarray:
        n, style = self.dimension(point), rng.random()
        if style < 0.25:
            return np.full(n, 1 / n)
        if style < 0.6:
            return self.nearest(rng.permutation(weights_of(SHARES.extreme(rng, n - 1))))
        return self.nearest(SHARES.extreme_pattern(rng, n))

    def nearest(self, value: np.ndarray) -> np.ndarray:
        masses = np.where(value >= FINEST * max(value.max(), FINEST), value, 0.0)
        return masses / masses.sum() if masses.any() else np.full(len(value), 1 / len(value))

    def constrains(self, value: np.ndarray) -> bool:
        return True

    def exactly(self, value: np.ndarray) -> np.ndarray:
        if np.ptp(value) < 1e-14 / len(value):
            return np.full(len(value), 1 / len(value))
        heaviest = value.argmax()
        value[heaviest] = 1 - np.delete(value, heaviest).sum()
        return value

    def numbers(self, value: np.ndarray) -> np.ndarray:
        # The heaviest follows from the others, and equal masses are as round as they can be.
        return np.delete(value, heaviest(value)) if np.ptp(value) else np.empty(0)

    def rebuild(self, numbers: np.ndarray, like: np.ndarray) -> np.ndarray:
        if not len(numbers):
            return like
        masses = np.insert(numbers, heaviest(like), 1 - numbers.sum())
        return masses if masses.min() >= 0 else self.nearest(masses)

    def chart(self, value: np.ndarray, *, coarse: bool = False) -> Chart:
        if coarse and not np.ptp(value):  # Equal masses stay equal.
            return np.empty(0), lambda _: value
        order = np.argsort(value)  # The lightest first, so that each keeps its digits.
        start, shares = SHARES.chart(shares_of(value[order]))
        return start, lambda unit: self.nearest(weights_of(shares(unit))[np.argsort(order)])

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        if np.ptp(value):
            yield np.full(len(value), 1 / len(value))

    def restrict(self, value: np.ndarray, kept: np.ndarray) -> np.ndarray:
        return self.nearest(value[kept])

    def moves(self, point: Point) -> Moves:
        return Moves("simplex", np.eye(self.dimension(point)), _on_the_grain)

    def strategy(self, point: Point) -> Any:
        return SHARES.strategy(self.dimension(point)).map(self.nearest)

    def load(self, written: Any) -> np.ndarray:
        masses = loaded_array(written, 1)
        if masses.min() < 0 or abs(masses.sum() - 1) > 1e-9:
            raise ValueError("its entries must be at least 0, and sum to 1")
        return masses


def simplex(n: Dimension) -> Simplex:
    """Probability vectors with `n` entries, faces and vertices included."""
    return Simplex(n=checked_dimension(n))
