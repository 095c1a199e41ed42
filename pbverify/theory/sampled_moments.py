"""The moments of Theorems 2 and 3 from draws, at many points at once."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats
from pbverify.numerics.blas import one_blas_thread
from pbverify.numerics.definitions import accurate_to
from pbverify.theory.draws import draw
from pbverify.theory.moments import at_nonzero_points
from pbverify.theory.posteriors import Posterior

#: Few enough for a count of signs to fit in 16 bits.
DRAWS_PER_TASK = 2**15
#: Margins are computed and reduced this many at a time, which stay in the processor's cache.
CACHED_MARGINS = 2**16


class SampledMoments(NamedTuple):
    sign_mean: Floats
    sign_variance: Floats
    relu_mean: Floats
    relu_variance: Floats


@accurate_to(None)
def sampled_moments(rng: np.random.Generator, q: Posterior, x: ArrayLike, draws: int) -> SampledMoments:
    """Estimate the mean and variance of sgn(w′x) and relu(w′x), for x of shape (n,) or (k, n).

    Whole vectors w are drawn once and projected on every x, so no marginal law is used. The draws are
    shared among the cores, whose number changes no result.
    """
    _, wanted = at_nonzero_points(q, x)
    if draws < 1:
        raise InputError(f"The number of draws must be positive, not {draws}.")
    columns = np.array(x, dtype=float, ndmin=2).T.copy()
    counts = np.diff([*range(0, draws, DRAWS_PER_TASK), draws]).tolist()
    with one_blas_thread(), ThreadPoolExecutor(os.cpu_count()) as pool:
        sums = sum(pool.map(partial(_sums, q, columns), rng.spawn(len(counts)), counts), np.zeros((3, 1)))
    positive, mean, square = sums[:, wanted] / draws
    return SampledMoments(
        2 * positive - 1, 4 * positive * (1 - positive), mean, np.maximum(square - mean**2, 0)
    )


def _sums(q: Posterior, columns: Floats, rng: np.random.Generator, count: int) -> Floats:
    """How many margins are positive, and the sums of their positive parts and of the squares of those."""
    w, step = draw(rng, q, count), max(CACHED_MARGINS // columns.shape[1], 1)
    sums, ones = np.zeros((3, columns.shape[1])), np.ones(step)
    margins, zeros = np.zeros((2, step, columns.shape[1]))
    for start in range(0, count, step):
        rows = min(step, count - start)
        relu = np.matmul(w[start : start + rows], columns, out=margins[:rows])
        sums[0] += (relu > 0).view(np.uint8).sum(axis=0, dtype=np.uint16)
        np.maximum(relu, zeros[:rows], out=relu)
        sums[1] += ones[:rows] @ relu
        sums[2] += np.einsum("dk,dk->k", relu, relu)
    return sums
