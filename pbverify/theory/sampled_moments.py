"""The moments of Theorems 2 and 3 from draws, at many points at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.theory.arrays import Floats
from pbverify.theory.draws import draw
from pbverify.theory.moments import at_nonzero_points
from pbverify.theory.posteriors import Posterior

DRAWS_PER_BATCH = 2**14
#: Margins are computed and reduced this many at a time, which stay in the processor's cache.
CACHED_MARGINS = 2**16
#: Signs are counted in bytes.
MAX_ROWS = 255


class SampledMoments(NamedTuple):
    sign_mean: Floats
    sign_variance: Floats
    relu_mean: Floats
    relu_variance: Floats


def sampled_moments(rng: np.random.Generator, q: Posterior, x: ArrayLike, draws: int) -> SampledMoments:
    """Estimate the mean and variance of sgn(w′x) and relu(w′x), for x of shape (n,) or (k, n).

    Whole vectors w are drawn once and projected on every x, so no marginal law is used. Memory does not
    grow with `draws`.
    """
    _, wanted = at_nonzero_points(q, x)
    if draws < 1:
        raise InputError(f"The number of draws must be positive, not {draws}.")
    columns = np.array(x, dtype=float, ndmin=2).T.copy()
    step = min(max(CACHED_MARGINS // columns.shape[1], 1), MAX_ROWS)
    sums, ones = np.zeros((3, columns.shape[1])), np.ones(step)
    zeros = np.zeros((step, columns.shape[1]))
    for start in range(0, draws, DRAWS_PER_BATCH):
        w = draw(rng, q, min(DRAWS_PER_BATCH, draws - start))
        for first in range(0, len(w), step):
            relu = w[first : first + step] @ columns
            sums[0] += (relu > 0).view(np.uint8).sum(axis=0, dtype=np.uint8)
            np.maximum(relu, zeros[: len(relu)], out=relu)
            sums[1] += ones[: len(relu)] @ relu
            sums[2] += np.einsum("dk,dk->k", relu, relu)
    positive, mean, square = sums[:, wanted] / draws
    return SampledMoments(
        2 * positive - 1, 4 * positive * (1 - positive), mean, np.maximum(square - mean**2, 0)
    )
