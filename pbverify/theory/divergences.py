"""The KL divergence between elliptical laws.

`kl_divergence` takes the first route that applies; each route can also be called by itself. The first
three also run under a JAX trace, where they return a plain array.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, Self

import jax
import numpy as np
from scipy import linalg

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats, fresh, namespace, precision
from pbverify.numerics.definitions import QUADRATURE, accurate_to, defined_as
from pbverify.theory.cross_entropies import LOG_DENSITY_TOLERANCE, spherical_cross_entropy, student_mean_log
from pbverify.theory.distributions import Elliptical, Posterior, broadcast
from pbverify.theory.draws import checked_count, draw
from pbverify.theory.families import FAMILIES, Family, log_generator, radius, standard_law
from pbverify.theory.posteriors import as_posterior, parts
from pbverify.theory.radius import EXPONENT_TOLERANCE

# Scatters count as proportional if the eigenvalues of their ratio agree to this. The error it causes is
# of second order, since the mean eigenvalue is used.
_PROPORTIONAL_TOLERANCE = 1e-9
_MONTE_CARLO_DRAWS = 2**16
_DRAWS_PER_CHUNK = 2**11  # keeps the quadrature nodes of a scale mixture's density near the cache


class UntraceableError(InputError, NotImplementedError):
    """No route to a divergence runs under JAX. NumPyro's ELBO takes this as its cue to sample instead."""


class Divergence(float):
    """A KL divergence in nats that says how it was obtained.

    Attributes
    ----------
    route : str
        ``gaussian``, ``gaussian_prior``, ``student``, ``proportional`` or ``monte_carlo``.
    error : float
        The standard error of a Monte Carlo estimate; 0 on the routes that do not sample.
    """

    route: str
    error: float

    def __new__(cls, value: float, route: str = "", error: float = 0.0) -> Self:
        self = super().__new__(cls, max(value, 0.0))
        self.route, self.error = route, float(error)
        return self


def kl_divergence(q: Posterior, p: Posterior, *, draws: int = _MONTE_CARLO_DRAWS, seed: int = 0) -> Any:
    """Return KL(q‖p), a float with a ``.route`` and an ``.error``; infinite where the integral diverges.

    No sampling is needed against a Gaussian p, from a Gaussian or Student q to a Student p, or when the
    scatters are proportional. Other pairs, and mixtures, go to `monte_carlo_kl` with `draws` and `seed`.
    JAX can trace the first two kinds of pair, and then gets a plain array.
    """
    q, p = _pair(q, p)
    concrete = namespace(q, p) is np
    if len(parts(q)) == len(parts(p)) == 1:
        q, p = _elliptical_pair(q, p)
        if p.family == "gaussian":
            return gaussian_kl(q, p) if q.family == "gaussian" else gaussian_prior_kl(q, p)
        if q.family == p.family == "student_t":
            return student_kl(q, p)
        if concrete and _are_equal(_principal_axes(q, p)[0]):
            return proportional_kl(q, p)
        if (q.family, p.family) == ("gaussian", "student_t"):
            return student_kl(q, p)
    if concrete:
        return monte_carlo_kl(q, p, draws=draws, seed=seed)
    raise UntraceableError(
        "JAX can trace the KL from one law to a Gaussian, or from a Gaussian or Student law to a Student law. "
        "For this pair, average q.log_prob(w) - p.log_prob(w) over draws."
    )


def numpyro_kl(q: Any, p: Any) -> Any:
    """Return `kl_divergence` as NumPyro's function of that name does: an array with the shape of the batch."""
    try:
        q, p = as_posterior(q), as_posterior(p, "p")
    except InputError as error:
        raise NotImplementedError(str(error)) from None
    xp, batch = namespace(q, p), np.broadcast_shapes(q.batch, p.batch)
    if not batch:
        return xp.asarray(kl_divergence(q, p))[()]
    pair = broadcast(q, batch), broadcast(p, batch)
    if xp is np:
        pairs = (jax.tree.map(itemgetter(index), pair) for index in np.ndindex(batch))
        return np.reshape([kl_divergence(*each) for each in pairs], batch)
    flat = jax.tree.map(lambda leaf: leaf.reshape(-1, *leaf.shape[len(batch) :]), pair)
    return jax.vmap(kl_divergence)(*flat).reshape(batch)


def gaussian_kl(q: Posterior, p: Posterior) -> Any:
    """Return KL(q‖p) between Gaussians, in closed form."""
    factor, shift = _whitened(*_elliptical_pair(q, p, ["gaussian"], ["gaussian"]))
    xp = namespace(factor)
    # Every term is non-negative, so that a divergence near 0 keeps its digits.
    log_ratios = 2 * xp.log(factor.diagonal())
    spread = (xp.expm1(log_ratios) - log_ratios).sum() + (xp.tril(factor, -1) ** 2).sum()
    return _divergence((shift @ shift + spread) / 2, "gaussian")


def gaussian_prior_kl(q: Posterior, p: Posterior) -> Any:
    """Return KL(q‖p) for q of any family and a Gaussian p, from the entropy and the variance of q."""
    q, p = _elliptical_pair(q, p, p_families=["gaussian"])
    family, n, shape = q.law
    factor, shift = _whitened(q, p)
    mean_square = shift @ shift + family.variance(namespace(shape), n, shape) * (factor**2).sum()
    cross_entropy = -FAMILIES["gaussian"].log_density(namespace(mean_square), n, mean_square, None)
    return _from_cross_entropy(q, factor, cross_entropy, "gaussian_prior")


@accurate_to(QUADRATURE, absolute=QUADRATURE)
def student_kl(q: Posterior, p: Posterior) -> Any:
    """Return KL(q‖p) from a Student law or a Gaussian to a Student law, by one integral."""
    q, p = _elliptical_pair(q, p, ["student_t", "gaussian"], ["student_t"])
    xp = namespace(q, p)
    family, n, nu_p = p.law
    factor, shift = _whitened(q, p)
    # With this many degrees of freedom, a Student law is Gaussian to the last bit.
    nu_q = 100 / float(precision(xp).eps) if q.family == "gaussian" else q.shape_parameter
    mean_log = student_mean_log(xp, fresh(xp, factor), shift, nu_q, nu_p)
    cross_entropy = (nu_p + n) / 2 * mean_log - family.log_density(xp, n, 0.0, nu_p)
    return _from_cross_entropy(q, factor, cross_entropy, "student")


@accurate_to(QUADRATURE, absolute=QUADRATURE)
def proportional_kl(q: Posterior, p: Posterior) -> Divergence:
    """Return KL(q‖p) for any families whose scatters are proportional, by two integrals.

    Where p is standard, a draw of q is the shift plus a spherical vector, and its norm depends only on
    the radius of that vector and on its angle with the shift.
    """
    q, p = _elliptical_pair(q, p)
    eigenvalues, shift = _principal_axes(q, p)
    if not _are_equal(eigenvalues):
        raise InputError("This route needs proportional scatters; kl_divergence handles any.")
    scale = math.sqrt(eigenvalues.mean())
    distance = float(np.linalg.norm(shift))
    law = radius(*q.law)
    if _is_infinite(q, p, distance + scale * math.exp(law.horizon)):
        return Divergence(math.inf, "proportional")
    typical = spherical_cross_entropy(p, distance, np.array([scale * math.exp(law.mode)]))[0]
    cross_entropy = law.expect(
        lambda radii: spherical_cross_entropy(p, distance, scale * radii),
        tolerance=LOG_DENSITY_TOLERANCE * (1 + abs(typical)),
        kink=distance / scale,
    )
    return _from_cross_entropy(q, _whitened(q, p)[0], cross_entropy, "proportional")


@accurate_to(None)
def monte_carlo_kl(
    q: Posterior, p: Posterior, *, draws: int = _MONTE_CARLO_DRAWS, seed: int = 0
) -> Divergence:
    """Estimate KL(q‖p) as the mean of ln q − ln p over draws from q, with its standard error.

    An infinite divergence is read off the tails, since no sample would show it. Where the divergence is
    finite but ln p has no variance under q, the standard error understates the true one.
    """
    q, p = _pair(q, p)
    if checked_count(draws) < 2:
        raise InputError(f"A standard error needs at least 2 draws, not {draws}.")
    if any(all(_is_infinite(a, b, _longest_axis(a, b)) for _, b in parts(p)) for _, a in parts(q)):
        return Divergence(math.inf, "monte_carlo")
    rng = np.random.default_rng(seed)
    log_ratios = np.empty(draws)
    for start in range(0, draws, _DRAWS_PER_CHUNK):
        w = draw(rng, q, min(_DRAWS_PER_CHUNK, draws - start))
        log_ratios[start : start + len(w)] = q.log_prob(w) - p.log_prob(w)
    if np.isposinf(log_ratios).any():
        return Divergence(math.inf, "monte_carlo")
    return Divergence(log_ratios.mean(), "monte_carlo", log_ratios.std(ddof=1) / math.sqrt(draws))


def entropy(family: str | Family, n: int, shape: Any = None) -> Any:
    """Return the differential entropy, in nats, of the family's law with scatter I on Rⁿ."""
    family, n, shape = standard_law(family, n, shape)
    if namespace(shape) is np:
        return float(family.entropy(n, shape)) if family.entropy else _integrated_entropy(family, n, shape)
    if family.entropy is None:
        raise UntraceableError(f"The entropy of {family.name} needs a shape that JAX is not tracing.")
    return family.entropy(n, shape)


@accurate_to(QUADRATURE, absolute=QUADRATURE)
@lru_cache(maxsize=256)
def _integrated_entropy(family: Family, n: int, shape: float | None) -> float:
    law = radius(family, n, shape)
    return -law.expect(lambda radii: law.log_generator(radii**2), tolerance=LOG_DENSITY_TOLERANCE * n)


@defined_as(lambda value, route: np.maximum(value, 0.0))
def _divergence(value: Any, route: str) -> Any:
    xp = namespace(value)
    return Divergence(value, route) if xp is np else xp.where(value < 0, 0.0, value)


def _from_cross_entropy(q: Elliptical, factor: Any, cross_entropy: Any, route: str) -> Any:
    """Subtract the entropy of q, in the coordinates where p is standard."""
    log_volume = namespace(factor).log(factor.diagonal()).sum()
    return _divergence(cross_entropy - entropy(*q.law) - log_volume, route)


def _is_infinite(q: Elliptical, p: Elliptical, farthest: float) -> bool:
    """Whether the tail of q, which reaches `farthest` at its horizon, makes the divergence infinite."""
    law = radius(*q.law)
    family, n, shape = p.law
    near, far = -log_generator(
        family, n, (farthest / np.array([math.e, 1 + LOG_DENSITY_TOLERANCE])) ** 2, shape
    )
    if math.isinf(far):
        return True
    # −ln p grows like a power of the radius, and q has no moment of that order.
    return law.is_heavy and 0 < near < far and math.log(far / near) > law.tail_exponent - EXPONENT_TOLERANCE


def _longest_axis(q: Elliptical, p: Elliptical) -> float:
    return math.sqrt(_principal_axes(q, p)[0].max()) * math.exp(radius(*q.law).horizon)


def _whitened(q: Elliptical, p: Elliptical) -> tuple[Floats, Floats]:
    """Return the Cholesky factor and the location of q, in the coordinates where p is standard."""
    xp = namespace(q.loc, q.scale_tril, p.loc, p.scale_tril)
    both = xp.column_stack([fresh(xp, q.scale_tril), fresh(xp, q.loc) - fresh(xp, p.loc)])
    solve = (linalg if xp is np else jax.scipy.linalg).solve_triangular
    solved = solve(fresh(xp, p.scale_tril), both, lower=True, check_finite=False)
    return solved[:, :-1], solved[:, -1]


def _principal_axes(q: Elliptical, p: Elliptical) -> tuple[Floats, Floats]:
    """Return the eigenvalues of the whitened scatter of q, and its location in their eigenbasis."""
    factor, shift = _whitened(q, p)
    axes, singular_values, _ = np.linalg.svd(factor)
    return singular_values**2, shift @ axes


def _are_equal(eigenvalues: Floats) -> bool:
    return bool(np.ptp(eigenvalues) <= _PROPORTIONAL_TOLERANCE * eigenvalues.max())


def _elliptical_pair(
    q: Posterior, p: Posterior, q_families: Sequence[str] = (), p_families: Sequence[str] = ()
) -> tuple[Elliptical, Elliptical]:
    laws = []
    for name, law, families in zip("qp", _pair(q, p), (q_families, p_families), strict=True):
        (_, first), *others = parts(law)
        if others or (families and first.family not in families):
            kind = " or ".join(families) or "elliptical"
            raise InputError(f"This route needs {name} to be one {kind} law; use kl_divergence.")
        laws.append(first)
    return laws[0], laws[1]


def _pair(q: Any, p: Any) -> tuple[Posterior, Posterior]:
    q, p = as_posterior(q), as_posterior(p, "p")
    if q.event_shape != p.event_shape:
        raise InputError(f"q has dimension {q.event_shape[0]}, but p has dimension {p.event_shape[0]}.")
    return q, p
