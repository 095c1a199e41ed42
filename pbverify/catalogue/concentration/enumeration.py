"""Every possible sample from a finite source, so that a proof's expectations are sums without any noise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

import pbverify as pv

SIGNS = pv.finite_source([1, -1])


@dataclass(frozen=True)
class Law:
    """The probability of each outcome. The methods take one value for each, along the first axis."""

    log_chances: np.ndarray

    def mean(self, values: np.ndarray) -> Any:
        # Dividing by the total removes the rounding error that all the terms share through ln m!.
        chances = np.exp(self.log_chances)
        return (values.T @ chances).T / chances.sum()

    def worst(self, values: np.ndarray, radius: Callable[..., Any], m: int, scale: float) -> pv.Sides:
        """The two sides of "X ≤ radius(m, ln δ, scale) with probability 1 − δ", at the worst δ.

        That is the δ at which it fails by the most, or else has the least slack. For a continuous radius that
        falls as δ grows, it holds for every δ exactly when each value x is at most that at δ = P(X ≥ x).
        """
        order = np.argsort(-values)
        values = values[order]
        log_tails = np.logaddexp.accumulate(self.log_chances[order])
        radii = radius(m, log_tails - log_tails[-1], scale)
        shares = np.divide(values, radii, out=np.zeros(len(values)), where=radii > 0)
        worst = np.argmax(values - radii if (values > radii).any() else shares)
        return values[worst], radii[worst]

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - self.mean(values)

    def gap_to_mean_ghost(self, values: np.ndarray, norm: Callable[..., Any]) -> float:
        """E‖Ẽ(X̃ − X)‖, where the ghost X̃ is an independent copy of X."""
        return self.mean(norm(self.mean(values[:, None] - values)))

    def gap_to_ghost(self, values: np.ndarray, norm: Callable[..., Any]) -> float:
        """E‖X̃ − X‖."""
        return self.mean(self.mean(norm(values[:, None] - values)))


def every_sample(source: pv.FiniteSource, m: int) -> tuple[pv.Sample, Law]:
    """All the samples of m rows, as one batch."""
    samples, log_chances = pv.all_samples(source, m, log=True)
    return samples, Law(log_chances)


def every_draw(m: int, *sources: pv.FiniteSource) -> tuple[list[np.ndarray], Law]:
    """The rows, (outcomes, m, n), of m independent draws from each source.

    Outcomes that differ only by the same reordering of every source's rows count as one.
    """
    weights = reduce(np.multiply.outer, [source.weights for source in sources])
    joint, law = every_sample(pv.FiniteSource(np.zeros((weights.size, 1)), weights.ravel()), m)
    counts = np.rint(m * joint.weights).astype(int)
    kinds = np.repeat(np.tile(np.arange(weights.size), len(counts)), counts.ravel()).reshape(-1, m)
    drawn = np.unravel_index(kinds, weights.shape)
    return [source.atoms[chosen] for source, chosen in zip(sources, drawn, strict=True)], law
