"""Stationary reversible Markov chains, with a loss on each state."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.paths import PathLaw, state_at
from pbverify.sampling.sources import WithAtoms

#: A step of the loop should handle about this many chains, or Python's overhead would outweigh it.
CHAINS_PER_STEP = 2048


@dataclass(frozen=True, eq=False, repr=False)
class MarkovSource(WithAtoms, PathLaw):
    """`atoms` (k, 1) are the losses. `flows` (k, k) is symmetric, and proportional to P(state i, then state j).

    Attributes
    ----------
    weights : (k,), the stationary law, from which the first state is drawn
    transition : (k, k)
    second_eigenvalue : float, the second largest of `transition`, with its sign
    """

    atoms: np.ndarray
    flows: np.ndarray
    label: str | None = None
    radius = 1.0

    @property
    def name(self) -> str:  # type: ignore[override]
        def listed(values: np.ndarray) -> str:
            return f"({', '.join(f'{x:.6g}' for x in values)})"

        losses, rows = listed(self.atoms[:, 0]), ", ".join(map(listed, self.transition))
        return self.label or f"a stationary chain with losses {losses} and transition rows {rows}"

    @property
    def states(self) -> int:  # type: ignore[override]
        return len(self.atoms)

    @shared_array
    def weights(self) -> np.ndarray:
        return self.flows.sum(axis=1) / self.flows.sum()

    @shared_array
    def transition(self) -> np.ndarray:
        return self.flows / self.flows.sum(axis=1, keepdims=True)

    @cached_property
    def second_eigenvalue(self) -> float:
        if self.states <= 2:
            return float(np.trace(self.transition) - 1)
        roots = np.sqrt(self.flows.sum(axis=1))
        return float(np.linalg.eigvalsh(self.flows / roots / roots[:, None])[-2])

    def paths(self, uniforms: np.ndarray) -> np.ndarray:
        trials, m = uniforms.shape
        # With few trials, blocks of steps run side by side from every state, and are then joined.
        blocks = max(min(CHAINS_PER_STEP // (trials * self.states), math.isqrt(m) // 4), 1)
        length, starts = -(-m // blocks), self.states if blocks > 1 else 1
        padded = np.pad(uniforms, ((0, 0), (0, blocks * length - m))).reshape(-1, length).T
        following = np.stack([state_at(row[:-1], padded) for row in self.transition.cumsum(axis=1)], axis=-1)
        following[0, ::blocks] = state_at(self.weights.cumsum()[:-1], uniforms[:, :1])
        offsets = self.states * np.arange(trials * blocks)[:, None]
        walks = np.empty((length + 1, trials * blocks, starts), dtype=following.dtype)
        walks[0] = np.arange(starts)
        for step, table in enumerate(following):
            walks[step + 1] = table.take(offsets + walks[step])
        entered = np.zeros((trials, blocks), dtype=int)
        for block in range(1, blocks):
            entered[:, block] = walks[-1, block - 1 :: blocks][np.arange(trials), entered[:, block - 1]]
        return walks[1:, np.arange(trials * blocks), entered.ravel()].T.reshape(trials, -1)[:, :m]

    @shared_array
    def step_laws(self) -> np.ndarray:
        return np.vstack([self.transition, self.weights])

    def laws_along(self, paths: np.ndarray) -> np.ndarray:
        return np.hstack([np.full((len(paths), 1), self.states), paths[:, :-1]])
