"""Divide the rows into those that may shape a model or a prior, and those of the bound."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

#: More rows than this barely improve a model of the size that is saved, and are better used in the bound.
_MAX_PRIOR_ROWS = 50_000
#: Sets the shuffle's stream apart from ``default_rng(seed)``. Data simulated from that stream would
#: otherwise be sorted by their own first column, and the two sides of the split would differ in law.
_SHUFFLE_KEY = tuple(b"pbverify shuffle")


class Partition(NamedTuple):
    """Positions of rows."""

    fitting: np.ndarray
    #: One of these is an i.i.d. sample that is independent of the fitting rows, so the largest of their bounds
    #: holds, at no cost in δ: the first if repeated rows are independent draws, and the last if they are copies.
    samples: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class Units:
    """The rows that are split: all, or one of each subject."""

    rows: np.ndarray
    #: For each, a number from 0 that equal rows share, and its class. None if repeats are independent draws.
    keys: np.ndarray | None = None
    classes: np.ndarray | None = None
    #: The subject of every row of the table.
    groups: np.ndarray | None = None

    def partition(self, fitting_size: Callable[[int], int], seed: int, *, reverse: bool = False) -> Partition:
        """Shuffle, and fit on the first units, or on the last."""
        order = shuffled(len(self.rows), seed)[:: -1 if reverse else 1]
        size = fitting_size(len(self.rows))
        fitting, samples = order[:size], [order[size:]]
        if self.keys is not None and self.classes is not None:
            fitting, unseen = _apart_from_copies(self.keys[order], self.classes[order], size, seed)
            fitting = order[fitting]
            samples.append(order[unseen])
        fitting = self.rows[fitting]
        if self.groups is not None:
            order = shuffled(len(self.groups), seed)
            fitting = order[np.isin(self.groups[order], self.groups[fitting])]
        return Partition(fitting, tuple(self.rows[sample] for sample in samples))


def shuffled(rows: int, seed: int, purpose: bytes = b"") -> np.ndarray:
    """A permutation that ignores the labels."""
    return np.argsort(_random_bits(rows, seed, purpose), kind="stable")


def _random_bits(rows: int, seed: int, purpose: bytes) -> np.ndarray:
    """NumPy keeps the raw stream fixed from version to version."""
    return np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(*_SHUFFLE_KEY, *purpose))).random_raw(rows)


def _apart_from_copies(
    keys: np.ndarray, classes: np.ndarray, size: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows to fit on, chosen from the first `size` alone, and a fair sample of the other distinct rows.

    A row with many copies is nearly always among the first, so an oversampled class would be missing from
    the rest. Rows that repeat among the first are therefore split again by lot, and the classes are then
    thinned until each row has had the same chance to be in the sample.
    """
    _, first, copies = np.unique(keys, return_index=True, return_counts=True)
    early = np.bincount(keys[:size], minlength=len(first))
    share = size / len(keys)
    lots = _random_bits(len(keys), seed, b"lots")[first] / 2.0**64
    fitted = (early == 1) | ((early > 1) & ((lots < share) | (first == 0)))

    none, one = (_hypergeometric(count, len(keys), copies, size) for count in (0, 1))
    _, strata = np.unique(classes[first], return_inverse=True)
    chances = np.bincount(strata, none + (1 - none - one) * (1 - share)) / np.bincount(strata)
    thinned = _random_bits(len(keys), seed, b"thinning")[first] / 2.0**64 * chances[strata] > chances.min()
    return np.sort(first[fitted]), np.sort(first[~fitted & ~thinned])


def _hypergeometric(count: int, rows: int, copies: np.ndarray, size: int) -> np.ndarray:
    """The chance that the first `size` of the rows hold `count` of these copies."""
    from scipy.stats import hypergeom  # The catalogue loads this module, and scipy.stats is slow to import.

    distinct, inverse = np.unique(copies, return_inverse=True)
    return hypergeom.pmf(count, rows, distinct, size)[inverse]


def few_rows(rows: int) -> int:
    """Enough rows to learn the encoding, for methods whose prior needs none."""
    return min(rows // 2, int(np.clip(rows // 20, 20, 200)))


def half_the_rows(rows: int) -> int:
    return min(rows // 2, _MAX_PRIOR_ROWS)


def three_eighths_of_the_rows(rows: int) -> int:
    return min(max(3 * rows // 8, 1), _MAX_PRIOR_ROWS)
