"""The KL divergence between elliptical laws.

`kl_divergence` takes the first route that applies; each route can also be called by itself.
"""

import math
from functools import lru_cache
from typing import Any, Self

import numpy as np
from scipy import linalg

from pbverify.errors import InputError
from pbverify.numerics.arrays import Floats
from pbverify.numerics.quadrature import NEGLIGIBLE_DEPTH, integrate, log_integrate
from pbverify.theory.draws import draw
from pbverify.theory.families import Family, log_generator, radius, standard_law
from pbverify.theory.posteriors import Elliptical, Posterior, checked, parts
from pbverify.theory.radius import EXPONENT_TOLERANCE, log_sphere_area

# Scatters count as proportional if the eigenvalues of their ratio agree to this. The error it causes is
# of second order, since the mean eigenvalue is used.
_PROPORTIONAL_TOLERANCE = 1e-9
# For expectations of a log-density, relative to its typical size. It bounds an estimate of the error
# that is itself some hundred times too large.
_TOLERANCE = 1e-10
_MONTE_CARLO_DRAWS = 2**16
_DRAWS_PER_CHUNK = 2**11  # keeps the quadrature nodes of a scale mixture's density near the cache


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


def kl_divergence(
    q: Posterior, p: Posterior, *, draws: int = _MONTE_CARLO_DRAWS, seed: int = 0
) -> Divergence:
    """Return KL(q‖p), a float with a ``.route`` and an ``.error``; infinite where the integral diverges.

    No sampling is needed against a Gaussian p, between Student laws, or when the scatters are
    proportional. Other pairs, and mixtures, go to `monte_carlo_kl` with `draws` and `seed`.
    """
    _check_dimensions(q, p)
    if len(parts(q)) == len(parts(p)) == 1:
        q, p = _elliptical_pair(q, p)
        if p.family == "gaussian":
            return gaussian_kl(q, p) if q.family == "gaussian" else gaussian_prior_kl(q, p)
        if q.family == p.family == "student_t":
            return student_kl(q, p)
        if _are_equal(_principal_axes(q, p)[0]):
            return proportional_kl(q, p)
    return monte_carlo_kl(q, p, draws=draws, seed=seed)


def gaussian_kl(q: Posterior, p: Posterior) -> Divergence:
    """Return KL(q‖p) between Gaussians, in closed form."""
    factor, shift = _whitened(*_elliptical_pair(q, p, "gaussian", "gaussian"))
    # Every term is non-negative, so that a divergence near 0 keeps its digits.
    log_ratios = 2 * np.log(factor.diagonal())
    spread = (np.expm1(log_ratios) - log_ratios).sum() + (np.tril(factor, -1) ** 2).sum()
    return Divergence((shift @ shift + spread) / 2, "gaussian")


def gaussian_prior_kl(q: Posterior, p: Posterior) -> Divergence:
    """Return KL(q‖p) for q of any family and a Gaussian p, from the entropy and the variance of q."""
    q, p = _elliptical_pair(q, p, None, "gaussian")
    (family, n, shape), (factor, shift) = q.law, _whitened(q, p)
    mean_square = shift @ shift + family.variance(np, n, shape) * (factor**2).sum()
    return _from_cross_entropy(q, factor, -log_generator("gaussian", n, mean_square), "gaussian_prior")


def student_kl(q: Posterior, p: Posterior) -> Divergence:
    """Return KL(q‖p) between any two Student laws, by one integral.

    Frullani's formula turns E_q ln(1 + u/ν_p), for u the Mahalanobis form of p, into an integral over s
    of the Laplace transforms of two quadratic forms in Gaussians.
    """
    q, p = _elliptical_pair(q, p, "student_t", "student_t")
    nu_q, nu_p, n = q.shape_parameter, p.shape_parameter, q.event_shape[0]
    eigenvalues, shift = _principal_axes(q, p)
    rates, offsets = nu_q * eigenvalues / nu_p, shift**2 / nu_p

    def log_integrand(_: Any, t: Floats) -> Floats:  # t = ln 2s
        log_factors = np.logaddexp(0, t[..., None] + np.log(rates))
        log_chi = np.logaddexp(0, t)
        drift = np.exp(t - log_chi) * (np.exp(-log_factors) @ offsets)
        return -nu_q / 2 * log_chi + np.log(-np.expm1(-(log_factors.sum(-1) + nu_q * np.log1p(drift)) / 2))

    low = -NEGLIGIBLE_DEPTH - math.log1p(nu_q + rates.sum() + nu_q * offsets.sum())
    high = NEGLIGIBLE_DEPTH * (1 + 2 / nu_q) + max(0, -math.log(rates.max()))
    mean_log = math.exp(log_integrate(log_integrand, low, high)[0])
    cross_entropy = (nu_p + n) / 2 * mean_log - log_generator("student_t", n, 0.0, nu_p)
    return _from_cross_entropy(q, _whitened(q, p)[0], cross_entropy, "student")


def proportional_kl(q: Posterior, p: Posterior) -> Divergence:
    """Return KL(q‖p) for any families whose scatters are proportional, by two integrals.

    Where p is standard, a draw of q is the shift plus a spherical vector, and its norm depends only on
    the radius of that vector and on its angle with the shift.
    """
    q, p = _elliptical_pair(q, p)
    eigenvalues, shift = _principal_axes(q, p)
    if not _are_equal(eigenvalues):
        raise InputError("This route needs proportional scatters; kl_divergence handles any.")
    scale, distance, law = math.sqrt(eigenvalues.mean()), float(np.linalg.norm(shift)), radius(*q.law)
    if _escapes(q, p, distance + scale * math.exp(law.horizon)):
        return Divergence(math.inf, "proportional")
    typical = _mean_surprise(p, distance, np.array([scale * math.exp(law.mode)]))[0]
    cross_entropy = law.expect(
        lambda radii: _mean_surprise(p, distance, scale * radii),
        tolerance=_TOLERANCE * (1 + abs(typical)),
        kink=distance / scale,
    )
    return _from_cross_entropy(q, _whitened(q, p)[0], cross_entropy, "proportional")


def monte_carlo_kl(
    q: Posterior, p: Posterior, *, draws: int = _MONTE_CARLO_DRAWS, seed: int = 0
) -> Divergence:
    """Estimate KL(q‖p) as the mean of ln q − ln p over draws from q, with its standard error.

    An infinite divergence is read off the tails, since no sample would show it. Where the divergence is
    finite but ln p has no variance under q, the standard error understates the true one.
    """
    _check_dimensions(q, p)
    if draws < 2:
        raise InputError(f"A standard error needs at least 2 draws, not {draws}.")
    if any(all(_escapes(a, b, _longest_axis(a, b)) for _, b in parts(p)) for _, a in parts(q)):
        return Divergence(math.inf, "monte_carlo")
    rng, log_ratios = np.random.default_rng(seed), np.empty(draws)
    for start in range(0, draws, _DRAWS_PER_CHUNK):
        w = draw(rng, q, min(_DRAWS_PER_CHUNK, draws - start))
        log_ratios[start : start + len(w)] = q.log_prob(w) - p.log_prob(w)
    if np.isposinf(log_ratios).any():
        return Divergence(math.inf, "monte_carlo")
    return Divergence(log_ratios.mean(), "monte_carlo", log_ratios.std(ddof=1) / math.sqrt(draws))


def entropy(family: str | Family, n: int, shape: float | None = None) -> float:
    """Return the differential entropy, in nats, of the family's law with scatter I on Rⁿ."""
    return _entropy(*standard_law(family, n, shape))


@lru_cache(maxsize=256)
def _entropy(family: Family, n: int, shape: float | None) -> float:
    if family.entropy is not None:
        return float(family.entropy(n, shape))
    law = radius(family, n, shape)
    return -law.expect(lambda radii: law.log_generator(radii**2), tolerance=_TOLERANCE * n)


def _from_cross_entropy(q: Elliptical, factor: Floats, cross_entropy: float, route: str) -> Divergence:
    """Subtract the entropy of q, in the coordinates where p is standard."""
    return Divergence(cross_entropy - entropy(*q.law) - np.log(factor.diagonal()).sum(), route)


def _mean_surprise(p: Elliptical, distance: float, radii: Floats) -> Floats:
    """Average −ln g_p over spheres of the given radii, centred at `distance` from the origin."""
    family, n, shape = p.law

    def surprise(r: Floats, angle: Any) -> Floats:
        square = (distance - r) ** 2 + 4 * distance * r * np.sin(angle / 2) ** 2
        return -log_generator(family, n, np.maximum(square, np.finfo(float).tiny), shape)

    farthest = surprise(radii, math.pi)
    if distance == 0:
        return farthest
    if n == 1:
        return (farthest + surprise(radii, 0.0)) / 2
    # The angle has the density sinⁿ⁻², which in high dimension is negligible away from the equator.
    band = min(math.pi / 2, math.sqrt(2 * NEGLIGIBLE_DEPTH / max(n - 2, 1)))
    edges = np.tile(math.pi / 2 + band * np.linspace(-1, 1, 3), (len(radii), 1))
    constant = math.exp(log_sphere_area(n - 1) - log_sphere_area(n))
    return integrate(
        lambda rows, angle: constant * np.sin(angle) ** (n - 2) * surprise(radii[rows], angle),
        edges,
        _TOLERANCE * (1 + np.abs(farthest)),
    )


def _escapes(q: Elliptical, p: Elliptical, farthest: float) -> bool:
    """Whether q has too much mass where p has next to none, given how far it reaches at its horizon."""
    law, (family, n, shape) = radius(*q.law), p.law
    near, far = -log_generator(family, n, (farthest / np.array([math.e, 1 + _TOLERANCE])) ** 2, shape)
    if math.isinf(far):
        return True
    # −ln p grows like a power of the radius, and q has no moment of that order.
    return law.is_heavy and 0 < near < far and math.log(far / near) > law.tail_exponent - EXPONENT_TOLERANCE


def _longest_axis(q: Elliptical, p: Elliptical) -> float:
    return math.sqrt(_principal_axes(q, p)[0].max()) * math.exp(radius(*q.law).horizon)


def _whitened(q: Elliptical, p: Elliptical) -> tuple[Floats, Floats]:
    """Return the Cholesky factor and the location of q, in the coordinates where p is standard."""
    both = np.column_stack([q.scale_tril, q.loc - p.loc])
    solved = linalg.solve_triangular(p.scale_tril, both, lower=True, check_finite=False)
    return solved[:, :-1], solved[:, -1]


def _principal_axes(q: Elliptical, p: Elliptical) -> tuple[Floats, Floats]:
    """Return the eigenvalues of the whitened scatter of q, and its location in their eigenbasis."""
    factor, shift = _whitened(q, p)
    axes, singular_values, _ = np.linalg.svd(factor)
    return singular_values**2, shift @ axes


def _are_equal(eigenvalues: Floats) -> bool:
    return bool(np.ptp(eigenvalues) <= _PROPORTIONAL_TOLERANCE * eigenvalues.max())


def _elliptical_pair(
    q: Posterior, p: Posterior, q_family: str | None = None, p_family: str | None = None
) -> tuple[Elliptical, Elliptical]:
    _check_dimensions(q, p)
    laws = []
    for name, law, family in ("q", q, q_family), ("p", p, p_family):
        (_, first), *others = parts(law)
        if others or family not in (None, first.family):
            raise InputError(
                f"This route needs {name} to be one {family or 'elliptical'} law; use kl_divergence."
            )
        laws.append(first)
    return laws[0], laws[1]


def _check_dimensions(q: Posterior, p: Posterior) -> None:
    if checked(q).event_shape != checked(p, "p").event_shape:
        raise InputError(f"q has dimension {q.event_shape[0]}, but p has dimension {p.event_shape[0]}.")
