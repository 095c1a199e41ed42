"""Whether a bound reads the order of the rows.

A finite source's sample is kept as counts, which cost the same at any m. That changes nothing for a claim
that reads only means, so any other is found out here, and is then judged on its rows in the order drawn.
"""

import contextlib
import copy
from weakref import WeakKeyDictionary

import numpy as np

from pbverify.claims.bounds import Bound
from pbverify.engine.evaluation import ClaimError, admitted_point, evaluate
from pbverify.engine.streams import stream
from pbverify.sampling.finite import CountSample, FiniteSource
from pbverify.sampling.paths import PathSample
from pbverify.spaces.space import Point

#: The probe tries these sizes, on this many samples each.
SIZES, TRIALS = (6, 12, 24, 48), 32
#: Samples of more rows than this are not expanded to try.
MAX_ROWS = 10_000
#: Sums in another order differ by rounding, which an optimiser in the claim may blow up on a few samples.
DIFFERENCE, DIFFERING_SHARE = 1e-4, 0.25

_KNOWN = WeakKeyDictionary[Bound, bool]()


def reads_order(claim: Bound) -> bool:
    if claim not in _KNOWN:
        _KNOWN[claim] = "rows" in claim.sides.function.__code__.co_names or any(_probes(claim))
    return _KNOWN[claim]


def _probes(claim: Bound) -> list[bool]:
    rng, sizes, found = stream(0, "order"), claim.domain.spaces["m"], []
    for size in SIZES if "sample" in claim.sides.parameters or claim.sides.takes_all else ():
        with contextlib.suppress(ClaimError):
            m = sizes.nearest(size) or min(sizes.members() or ())
            point = admitted_point(rng, claim, {"m": m}) or admitted_point(rng, claim)
            if point and isinstance(source := point[claim.source_argument], FiniteSource):
                counts = rng.multinomial(point["m"], source.weights, size=max(4, int(TRIALS / claim.cost)))
                found.append(depends_on_merging(rng, claim, point, CountSample(source, point["m"], counts)))
    return found


def depends_on_merging(rng: np.random.Generator, claim: Bound, point: Point, merged: CountSample) -> bool:
    """Whether the sides change when these samples' rows are written out, in a random order."""
    if merged.m > MAX_ROWS:
        return False
    kinds = np.arange(merged.data.shape[1])
    paths = rng.permuted([np.repeat(kinds, counts) for counts in merged.data], axis=1)
    unmerged = PathSample(merged.source, merged.m, paths)
    vars(unmerged)["centre"] = merged.centre  # Its last bits are no reason to give up the counts.
    try:
        second = evaluate(claim, point, sample=unmerged, rng=copy.deepcopy(rng))
    except ClaimError:
        return False
    try:
        first = evaluate(claim, point, sample=merged, rng=copy.deepcopy(rng))
        sides = np.array(np.broadcast_arrays(*first, *second)).reshape(2, 2, -1)
    except (ClaimError, ValueError):
        return True
    scale = np.abs(np.where(np.isfinite(sides), sides, 0)).max(initial=0, axis=(0, 2))[:, None]
    same = np.isclose(sides[0], sides[1], rtol=0, atol=DIFFERENCE * scale + 1e-12, equal_nan=True)
    return bool((~same).any(axis=0).mean() >= DIFFERING_SHARE)
