"""Sources that users bring: a table of atoms, a sampler, or a NumPyro model."""

import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pbverify.errors import InputError
from pbverify.sampling.finite import FiniteSource
from pbverify.sampling.sources import SampledSource

#: Declared moments are compared with this many draws: wrong moments would refute true claims.
AUDIT_DRAWS = 20_000
#: A moment is rejected beyond this many standard errors, plus Bernstein's allowance for a rare large row.
AUDIT_ERRORS = 7
#: Sums and norms may miss their limits by rounding.
ROUNDING = 1e-9
#: A model is compiled once, for blocks of this many rows.
MODEL_BLOCK = 2**14
#: NumPyro has one stack of handlers for all the threads of a process, so they must take turns with it.
HANDLER_STACK = threading.RLock()


def finite_source(
    atoms: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    radius: float | None = None,
    name: str | None = None,
) -> FiniteSource:
    """The law that draws each row of `atoms` (k, n) with its weight (default: equal weights).

    `radius` defaults to the largest norm of an atom, or to 1 if that is more.
    """
    rows = np.array(atoms, dtype=float)
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
        raise InputError("The atoms of a source must be a non-empty (k, n) array of finite numbers.")
    shares = np.full(len(rows), 1 / len(rows)) if weights is None else np.array(weights, dtype=float)
    if shares.shape != (len(rows),) or not (shares >= 0).all() or abs(shares.sum() - 1) > ROUNDING:
        raise InputError(f"The weights of a source must be {len(rows)} numbers ≥ 0 that sum to 1.")
    rows, shares = rows[shares > 0], shares[shares > 0]
    if abs(math.fsum(shares) - 1) > np.finfo(float).eps:  # Weights such as 0.1, 0.2 and 0.7 stay as written.
        shares /= math.fsum(shares)
    largest = float(np.linalg.norm(rows, axis=1).max())
    if radius is None:
        radius = 1.0 if largest <= 1 + ROUNDING else largest
    if largest > radius * (1 + ROUNDING):
        raise InputError(f"An atom has norm {largest:.6g}, beyond the source's radius {radius:g}.")
    return FiniteSource(rows, shares, radius, name)


def sampled_source(
    sampler: Callable[[np.random.Generator, int], ArrayLike],
    *,
    centre: ArrayLike,
    covariance: ArrayLike,
    radius: float = 1.0,
    name: str | None = None,
) -> SampledSource:
    """The law of the rows that ``sampler(rng, count)`` returns, (count, n), with its true moments.

    The moments and the radius (``inf`` for an unbounded law) are tested against draws, and refused if wrong.
    """
    name = name or getattr(sampler, "__name__", "own source")
    mean, spread = np.array(centre, dtype=float, ndmin=1), np.array(covariance, dtype=float, ndmin=2)
    n = len(mean)
    if mean.ndim != 1 or spread.shape != (n, n):
        raise InputError(f"{name}: a centre of shape {mean.shape} needs a covariance of shape {(n, n)}.")

    def rows(rng: np.random.Generator, trials: int, m: int) -> np.ndarray:
        drawn = np.asarray(sampler(rng, trials * m), dtype=float)
        if drawn.reshape(len(drawn), -1).shape != (trials * m, n):
            raise InputError(f"{name} returned shape {drawn.shape} when asked for {(trials * m, n)}.")
        return drawn.reshape(trials, m, n)

    drawn, again = (rows(np.random.default_rng(seed), 1, AUDIT_DRAWS)[0] for seed in (0, 1))
    if np.array_equal(drawn, again) and np.ptp(drawn, axis=0).any():
        raise InputError(
            f"{name} gives the same rows every time. Draw them from the generator that it is passed."
        )
    if not (np.linalg.norm(drawn, axis=1) <= radius * (1 + ROUNDING)).all():
        raise InputError(f"{name} draws rows that are NaN or beyond its radius {radius:g}. Raise `radius`.")
    centred = drawn - mean
    reach = 2 * radius if np.isfinite(radius) else np.abs(centred).max()
    _audit(f"{name}: the centre", centred, reach)
    for column, declared in zip(centred.T, spread, strict=True):
        _audit(f"{name}: the covariance", centred * column[:, None] - declared, reach**2)
    hull = np.array([drawn.min(axis=0), drawn.max(axis=0)])
    return SampledSource(name, rows, mean, spread, radius, hull)


def _audit(subject: str, errors: np.ndarray, reach: float) -> None:
    allowance = AUDIT_ERRORS * errors.std(axis=0) / len(errors) ** 0.5 + AUDIT_ERRORS**2 * reach / len(errors)
    bias = np.abs(errors.mean(axis=0))
    if not (bias <= allowance).all():
        raise InputError(f"{subject} differs by {bias.max():.3g} from that of {len(errors):,} draws.")


def _model_rows(block: Callable[[Any], Any], rng: np.random.Generator, count: int) -> np.ndarray:
    """Not a closure, which would be pickled with the lock."""
    import jax

    with HANDLER_STACK, jax.enable_x64(True):
        seeds = rng.integers(2**63, size=-(-count // MODEL_BLOCK))
        return np.concatenate([block(seed) for seed in seeds])[:count]


def model_source(model: Callable[[], Any], *, site: str = "v", **moments: Any) -> SampledSource:
    """The law of one site of a NumPyro model without arguments. Other options are `sampled_source`'s."""
    import jax
    from numpyro import handlers

    def row(key: Any) -> Any:
        trace = handlers.trace(handlers.seed(model, key)).get_trace()
        if site not in trace:
            raise InputError(f"The model has no site {site!r}, only {', '.join(trace)}. Pass `site=`.")
        return trace[site]["value"]

    block = jax.jit(lambda seed: jax.vmap(row)(jax.random.split(jax.random.key(seed), MODEL_BLOCK)))

    moments.setdefault("name", getattr(model, "__name__", None))
    return sampled_source(partial(_model_rows, block), **moments)
