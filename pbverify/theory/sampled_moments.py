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
from pbverify.theory.distributions import Posterior
from pbverify.theory.draws import checked_count, draw
from pbverify.theory.moments import at_nonzero_points, average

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
    laws, wanted = at_nonzero_points(q, x)
    if checked_count(draws) < 1:
        raise InputError(f"The number of draws must be positive, not {draws}.")
    # Each relu is summed less its value at the location, or a narrow posterior's variance would cancel.
    offsets = np.maximum(average(laws, [law.loc for law in laws]), 0)
    task = partial(_sums, q, np.array(x, dtype=float, ndmin=2), offsets)
    counts = np.diff([*range(0, draws, DRAWS_PER_TASK), draws]).tolist()
    with one_blas_thread(), ThreadPoolExecutor(os.cpu_count()) as pool:
        sums = sum(pool.map(task, rng.spawn(len(counts)), counts), np.zeros((3, 1)))
    positive, mean, square = sums[:, wanted] / draws
    return SampledMoments(
        sign_mean=2 * positive - 1,
        sign_variance=4 * positive * (1 - positive),
        relu_mean=offsets[wanted] + mean,
        relu_variance=np.maximum(square - mean**2, 0),
    )


def _sums(q: Posterior, points: Floats, offsets: Floats, rng: np.random.Generator, count: int) -> Floats:
    """How many margins are positive, and the sums of relu(margin) − offset and of its square."""
    w = draw(rng, q, count)
    step = min(max(CACHED_MARGINS // len(points), 1), count)
    # With a last weight of 1, the matrix product subtracts the offsets too.
    columns = np.vstack([points.T, -offsets])
    extended = np.ones((step, len(columns)))
    floors = np.tile(-offsets, (step, 1))
    margins = np.empty_like(floors)
    ones = np.ones(step)
    sums = np.zeros((3, len(points)))
    for start in range(0, count, step):
        rows = min(step, count - start)
        extended[:rows, :-1] = w[start : start + rows]
        shifted = np.matmul(extended[:rows], columns, out=margins[:rows])
        sums[0] += (shifted > floors[:rows]).view(np.uint8).sum(axis=0, dtype=np.uint16)
        np.maximum(shifted, floors[:rows], out=shifted)
        sums[1] += ones[:rows] @ shifted
        sums[2] += np.einsum("dk,dk->k", shifted, shifted)
    return sums
