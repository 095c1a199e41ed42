"""Arguments that are chosen after the sample."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from pbverify.errors import InputError
from pbverify.spaces.space import Point, Space


@dataclass(frozen=True)
class Every(Space):
    space: Space

    def draw(self, rng: np.random.Generator, point: Point) -> Any:
        return self.space.draw(rng, point)

    def parents(self, arguments: Collection[str]) -> tuple[str, ...]:
        return self.space.parents(arguments)

    def strategy(self, point: Point) -> Any:
        return self.space.strategy(point)


def every(space: Space) -> Every:
    """A quantifier inside the probability: the engine chooses the value after each sample, to hurt the claim most.

    The argument arrives with the trial axis first, so a scalar one is (trials,). The space is one of `simplex`,
    `reals`, `integers`, `choices`, `vectors` and `covariances`, or one of your own that holds numbers or arrays.
    """
    if not isinstance(space, Space) or isinstance(space, Every) or not space.holds_numbers:
        raise InputError(
            "`every` takes simplex, reals, integers, choices, vectors or covariances. "
            "For a Gaussian posterior, write loc=every(vectors(n)) and covariance=every(covariances(n))."
        )
    return Every(space)
