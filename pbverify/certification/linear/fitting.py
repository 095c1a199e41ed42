"""The search for a posterior. Every posterior has a valid bound, so this affects only tightness.

A kl bound is the least of Catoni's bounds over the slope C. The search therefore alternates: minimise
C·Σ loss + KL with L-BFGS, then move C and η. Each round works in coordinates in which the current
posterior is standard, without which L-BFGS stalls on anisotropic data.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.ndimage import map_coordinates
from scipy.optimize import minimize

from pbverify.bounds.binary_kl import kl_inverse_upper
from pbverify.bounds.pac_bayes import KLBound, catoni_slope
from pbverify.certification.linear.evaluation import Evaluation, evaluate
from pbverify.certification.linear.posterior import Covariance, WeightPosterior
from pbverify.certification.linear.priors import Prior
from pbverify.certification.linear.standard_law import TABLE_REACH, StandardLaw
from pbverify.numerics.arrays import Array, namespace

_MAX_ROUNDS = 12
_LBFGS_OPTIONS = {"maxiter": 30, "ftol": 1e-6, "gtol": 1e-3}
#: The search ends when a round lowers the bound by less than this fraction.
_MIN_IMPROVEMENT = 3e-4
#: Rows in one compiled call. It returns within a second, so that Ctrl-C is seen.
_BLOCK_ROWS = 8192
#: Blocks are padded to a multiple of this, so that samples of about one size share a compilation.
_PADDING = 64
#: Keeps the slope finite when the risk is 0 or the bound is 1.
_EPSILON = 1e-9
#: No round stretches the posterior by more than e to this power, so that a long trial step cannot overflow.
_MAX_LOG_STRETCH = 10.0


class _RoundStart(NamedTuple):
    """The point from which a round starts."""

    posterior: WeightPosterior
    scale: Array
    #: The change in η for a unit step, which is 0 once η is on its grid, and the limits of η.
    scale_step: Array
    scale_range: Array
    #: The same for the logarithm of a spherical posterior's spread.
    spread_step: Array


def fit_posterior(
    rows: np.ndarray, prior: Prior, law: StandardLaw, *, slope: float | None, covariance: Covariance
) -> Evaluation:
    """The best posterior found for one prior, with η on its grid, and its bound."""
    m, n = rows.shape
    bound = prior.bound
    scales = np.array(prior.scales)
    # Start from the least positive η: a large one gives large margins, where the loss has almost no gradient.
    scale = scales[scales > 0].min()
    length = np.linalg.norm(bound.centre @ bound.precision_root)
    precision = bound.precision_root @ bound.precision_root.T
    root = np.linalg.cholesky(np.linalg.inv(precision)) if covariance == "full" else np.ones(())
    start = _RoundStart(
        WeightPosterior(scale * bound.centre, root),
        scale,
        scale_step=1 / length if length else 0.0,
        scale_range=scales[[0, -1]],
        spread_step=1 / math.sqrt(2 * n) if covariance == "spherical" else 0.0,
    )
    blocks = _blocks(rows)
    # A first slope that is too large is harmless, but one too small can end at μ = 0, whose risk is 1/2.
    current_slope = slope or _best_slope(0.1, kl_inverse_upper(0.1, (n + 10) / m))

    rounds: list[Evaluation] = []
    for _ in range(_MAX_ROUNDS):
        posterior = _minimise_round(start, bound, blocks, current_slope, law.table)
        scale = scales[np.argmin(bound.kl(posterior.loc, posterior.covariance, scales))]
        found = evaluate(rows, posterior, prior, float(scale), law, slope=slope)
        rounds.append(found)
        if len(rounds) > 1 and found.bound > rounds[-2].bound * (1 - _MIN_IMPROVEMENT):
            break
        start = start._replace(posterior=posterior, scale=scale, scale_step=0.0)
        current_slope = slope or _best_slope(found.risk, found.bound)
    return min(rounds, key=lambda found: found.bound)


def _best_slope(risk: float, bound: float) -> float:
    return max(catoni_slope(*np.clip([risk, bound], _EPSILON, 1 - _EPSILON)), _EPSILON)


def _blocks(rows: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Blocks of one shape, each with the number of its rows that are not padding."""
    count = math.ceil(len(rows) / _BLOCK_ROWS)
    size = _PADDING * math.ceil(len(rows) / (count * _PADDING))
    parts = [rows[start : start + size] for start in range(0, len(rows), size)]
    shape = (size, rows.shape[1])
    return [(part if len(part) == size else np.resize(part, shape), len(part)) for part in parts]


def _minimise_round(
    start: _RoundStart, bound: KLBound, blocks: list[tuple[np.ndarray, int]], slope: float, table: np.ndarray
) -> WeightPosterior:
    """One round of L-BFGS at a fixed slope."""
    n = len(bound.centre)
    # Scalars become arrays of one type, or each method would be compiled anew.
    start, bound = jax.tree.map(lambda leaf: np.asarray(leaf, dtype=float), (start, bound))

    def objective(step: np.ndarray) -> tuple[float, np.ndarray]:
        parts = [_block_objective(step, start, bound, *block, slope, table) for block in blocks]
        values, gradients = zip(*parts, strict=True)
        return sum(map(float, values)), np.sum([np.asarray(part) for part in gradients], axis=0)

    no_step = np.zeros(1 + n + (n * (n + 1) // 2 if start.posterior.root.ndim else 1))
    with jax.enable_x64(True):
        step = minimize(objective, no_step, jac=True, method="L-BFGS-B", options=_LBFGS_OPTIONS).x
    return _apply_step(step, start, bound.centre)[0]


def _apply_step(step: Array, start: _RoundStart, centre: Array) -> tuple[WeightPosterior, Array]:
    """The posterior and the η to which a step leads. μ moves with the prior's centre."""
    xp, n = namespace(step), len(centre)

    def stretch(logarithm: Array) -> Array:
        return xp.exp(xp.clip(logarithm, -_MAX_LOG_STRETCH, _MAX_LOG_STRETCH))

    scale = xp.clip(start.scale + start.scale_step * step[0], *start.scale_range)
    loc = start.posterior.loc + (scale - start.scale) * centre
    root = start.posterior.root
    if root.ndim == 0:
        return WeightPosterior(loc + root * step[1:-1], root * stretch(start.spread_step * step[-1])), scale
    indices = np.zeros((n, n), dtype=int)
    indices[np.tril_indices(n)] = np.arange(n + 1, len(step))
    factor = xp.tril(step[indices], -1) + xp.diag(stretch(step[indices.diagonal()]))
    return WeightPosterior(loc + root @ step[1 : n + 1], root @ factor), scale


@jax.jit
@jax.value_and_grad
def _block_objective(
    step: Array, start: _RoundStart, bound: KLBound, rows: Array, count: Array, slope: Array, table: Array
) -> Array:
    """The first `count` rows' part of C·Σ loss + KL, in nats."""
    posterior, scale = _apply_step(step, start, bound.centre)
    positions = (jnp.arcsinh(posterior.margins(rows)) / TABLE_REACH + 1) * (len(table) - 1) / 2
    losses = map_coordinates(table, [positions], order=1, mode="nearest")
    loss = jnp.sum(losses, where=jnp.arange(len(rows)) < count)
    return slope * loss + _divergence(posterior, bound, scale) * count / bound.m


def _divergence(posterior: WeightPosterior, bound: KLBound, scale: Array) -> Array:
    loc, root = posterior
    if root.ndim:
        return bound.kl(loc, posterior.covariance, scale)
    # Between spherical laws the covariance term is n times that of one coordinate, which saves n³ operations.
    one_coordinate = bound._replace(centre=bound.centre[:1], precision_root=bound.precision_root[:1, :1])
    terms = bound.terms(loc, jnp.eye(len(loc)), scale)
    spread = one_coordinate.terms(loc[:1], root**2 * jnp.eye(1))["covariance"]
    return terms["centre"] + terms["unknown centre"] + len(loc) * spread
