"""Every interval assumes independent trials. A user's own randomness can break that without meaning to."""

from collections.abc import Callable

import numpy as np

from pbverify.claims.claim import Claim
from pbverify.engine.evaluation import claim_error

BATCHES = 8
#: Batches of eight values that do not overlap at all still fall below this level.
LEVEL = 1e-8


def require_independence(claim: Claim, batch: Callable[[int], np.ndarray]) -> None:
    """Raise an error if batches of values, which ``batch(size)`` makes, are all alike or of different laws."""
    from scipy.stats import kruskal

    first, *others = batches = [batch(max(8, int(256 / claim.cost))) for _ in range(BATCHES)]
    if all(np.array_equal(first, other) for other in others):
        if np.ptp(first) > 0:
            raise claim_error(
                claim, "it gives the same draws every time. Draw from `rng`, and not from a fixed seed"
            )
    elif kruskal(*batches).pvalue < LEVEL:
        raise claim_error(
            claim, "a whole batch shares one random draw. Draw one for each trial, with size=len(...)"
        )
