"""Divide the rows into those that may shape the features and the prior, and those of the bound."""

import numpy as np

#: More rows than this barely improve a classifier of a few hundred weights, and are better used in the bound.
_MAX_PRIOR_ROWS = 50_000
#: Sets the shuffle's stream apart from ``default_rng(seed)``. Data simulated from that stream would
#: otherwise be sorted by their own first column, and the two sides of the split would differ in law.
_SHUFFLE_KEY = tuple(b"pbverify shuffle")


def shuffled(rows: int, seed: int) -> np.ndarray:
    """A permutation that ignores the labels. NumPy keeps the raw stream fixed from version to version."""
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=_SHUFFLE_KEY))
    return np.argsort(stream.random_raw(rows), kind="stable")


def split_indices(rows: int, prior_size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the prior's rows, and of the bound's."""
    order = shuffled(rows, seed)
    return order[:prior_size], order[prior_size:]


def few_rows(rows: int) -> int:
    """Enough rows to learn the encoding, for methods whose prior needs none."""
    return min(rows // 2, int(np.clip(rows // 20, 20, 200)))


def half_the_rows(rows: int) -> int:
    return min(rows // 2, _MAX_PRIOR_ROWS)


def three_eighths_of_the_rows(rows: int) -> int:
    return min(max(3 * rows // 8, 1), _MAX_PRIOR_ROWS)
