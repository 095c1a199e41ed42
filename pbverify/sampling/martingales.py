"""Martingales as a gambler makes them: one fair bet again and again, and after some event another, or none."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pbverify.numerics.shared_array import shared_array
from pbverify.sampling.paths import PathLaw, PathSample
from pbverify.sampling.samples import Sample

#: What the gambler may wait for, and the words for it.
EVENTS = {
    "ahead": "the sum reaches {:.6g}",
    "behind": "the sum falls to -{:.6g}",
    "surprise": "the sum reaches {:.6g} times the root of the summed conditional variances",
    "variance": "the summed conditional variances reach {:.6g}",
}
#: An event happens this far before its level, so that rounding never decides whether three tenths make 0.3.
REACH = 1 - 1e-9


class Bet(NamedTuple):
    """A step to `down` ≤ 0 or to `up` ≥ 0, with the odds that make its mean 0. If either is 0, so is the step."""

    down: float
    up: float

    @property
    def variance(self) -> float:
        return -self.down * self.up

    @property
    def steps(self) -> np.ndarray:
        return np.array([self.down, self.up]) * (self.variance > 0)

    @property
    def chances(self) -> np.ndarray:
        spread = self.up - self.down
        return np.array([self.up / spread, -self.down / spread] if self.variance > 0 else [1.0, 0.0])

    def __str__(self) -> str:
        if not self.variance > 0:
            return "0"
        return f"{self.up:.6g} with probability {self.chances[1]:.6g} and otherwise {self.down:.6g}"


class MartingaleSample(PathSample):
    source: "MartingaleSource"

    @shared_array
    def conditional_variances(self) -> np.ndarray:
        """The variance of each step given those before it, (trials, m, 1)."""
        variances = np.array([self.source.first.variance, self.source.then.variance])
        return variances[self.source.laws_along(self.data)][..., None]

    def _part(self, rows: slice, count: int) -> Sample:
        part = super()._part(rows, count)
        vars(part)["conditional_variances"] = self.conditional_variances[:, rows]
        return part


@dataclass(frozen=True, eq=False, repr=False)
class MartingaleSource(PathLaw):
    """Steps by the `first` bet until the `event` reaches its `level`, and by the bet `then` from there on."""

    first: Bet
    then: Bet
    event: str = "ahead"
    level: float = 1.0
    radius: float = 1.0
    states = 2

    @property
    def name(self) -> str:  # type: ignore[override]
        later = f", until {EVENTS[self.event].format(self.level)}; from then on {self.then}"
        return f"each step is {self.first}{later if self.then != self.first else ''}"

    @shared_array
    def centre(self) -> np.ndarray:
        return np.zeros(1)

    @shared_array
    def covariance(self) -> np.ndarray:
        """Of the first step."""
        return np.full((1, 1), self.first.variance)

    @shared_array
    def hull(self) -> np.ndarray:
        return np.array([[min(self.first.down, self.then.down)], [max(self.first.up, self.then.up)]])

    def laws_along(self, paths: np.ndarray) -> np.ndarray:
        """1 for each step that comes after the event. Up to there, the first bet alone has moved the sum."""
        if self.then == self.first:
            return np.zeros(paths.shape, dtype=np.int8)
        sums = self.first.steps[paths].cumsum(axis=1)
        variances = self.first.variance * np.arange(1, paths.shape[1] + 1)
        level = REACH * self.level * (np.sqrt(variances) if self.event == "surprise" else 1)
        watched = variances + 0 * sums if self.event == "variance" else sums
        reached = (-watched if self.event == "behind" else watched) >= level
        first = np.where(reached.any(axis=1), reached.argmax(axis=1), paths.shape[1])
        return (np.arange(paths.shape[1]) > first[:, None]).astype(np.int8)

    def paths(self, uniforms: np.ndarray) -> np.ndarray:
        early, late = ((uniforms >= bet.chances[0]).view(np.int8) for bet in (self.first, self.then))
        return np.where(self.laws_along(early), late, early)

    @shared_array
    def step_laws(self) -> np.ndarray:
        return np.array([self.first.chances, self.then.chances])

    def rows_along(self, paths: np.ndarray) -> np.ndarray:
        steps = np.array([self.first.steps, self.then.steps])
        return steps.take(2 * self.laws_along(paths) + paths)[..., None]

    def sample_of(self, paths: np.ndarray) -> Sample:
        return MartingaleSample(self, paths.shape[1], paths)
