"""The proof of Theorem B.

In the steps that involve no chance, `source` and `rows` are two finite laws, which stand for the source and
the sample. A Cholesky factor stands for each square root, which changes no norm and no spectrum.
"""

from typing import Any

import numpy as np
from numpy.linalg import cholesky, eigvalsh, inv, norm

import pbverify as pv
from pbverify.catalogue.pac_bayes import spaces
from pbverify.catalogue.pac_bayes.spaces import LINEAR_CLASSES, MATRICES
from pbverify.catalogue.pac_bayes.terms import log_det, operator_norm, relative_bound, relative_prior

PROOF = "Alain, Theorem 5, proof of Theorem B"
SAMPLES: dict[str, Any] = LINEAR_CLASSES | {"m": pv.integers(1, 100_000), "gamma": spaces.GAMMAS}
POSITIVE_GAMMAS = pv.reals(0.01, 300, log=True)
SAMPLE: dict[str, Any] = {"n": pv.integers(1, 3), "rows": pv.sources("n"), "gamma": POSITIVE_GAMMAS}
LAWS: dict[str, Any] = {**SAMPLE, "source": pv.sources("n")}


def _relative(matrix: np.ndarray, base: np.ndarray) -> np.ndarray:
    """B^−½ X B^−½, for X = `matrix` and B = `base`."""
    whiten = inv(cholesky(base))
    return whiten @ matrix @ whiten.mT


def _length(x: np.ndarray, matrix: np.ndarray) -> Any:
    return norm(np.vecmat(x, cholesky(matrix)), axis=-1)


def _divergence(matrix: np.ndarray) -> float:
    """D(X) = tr X − ln det X − n."""
    return np.trace(matrix) - log_det(matrix) - len(matrix)


class _Priors:
    """The prior, its estimate from the rows, and the best ℓ, u, ε and ρ that compare them."""

    def __init__(self, source: pv.Source, rows: Any, gamma: float, variant: str = "w", **_: Any):
        self.centre, self.precision = relative_prior(source, gamma, variant)
        self.estimated_centre, self.estimate = relative_prior(rows, gamma, variant)
        self.spectrum = eigvalsh(_relative(self.estimate, self.precision))
        self.floor, self.ceiling = self.spectrum[..., 0], self.spectrum[..., -1]
        self.error = norm(self.spectrum - 1, axis=-1)
        self.distance = _length(self.estimated_centre - self.centre, self.precision)


@pv.bound(**LINEAR_CLASSES, cite=f"{PROOF}, the lemma")
def theorem_5_relative_1_lemma(sample: pv.Sample, m: int, delta: float) -> pv.Sides:
    r"""The mean of $m$ i.i.d. vectors with $\|\zeta\| \le B$ is within $T(\hat\sigma, B)$ of its expectation
    with probability $1 - 3e^{-L}$, where $\hat\sigma^2 = \overline{\|\zeta\|^2}$.

    Both sides are proportional to $B$, so it is 1. The level shown with each case is $3e^{-L}$.
    """
    level = np.log(3 / delta) / m
    spread = np.sqrt(level / 2) + np.sqrt(sample.mean(lambda rows: np.vecdot(rows, rows)) + level / 2)
    linear = 2 * level / 3
    return sample.centre_gap, linear + np.sqrt(linear**2 + 2 * np.minimum(spread, 1) ** 2 * level)


@pv.bound(**SAMPLES, cite=f"{PROOF}, the spectrum")
def theorem_5_relative_2_spectrum(sample: pv.Sample, gamma: float, n: int, m: int, delta: float) -> pv.Sides:
    r"""By the matrix Chernoff bounds, with probability $1 - d/3$, each eigenvalue $t$ of $I + E =
    A^{-1/2}\hat{A}A^{-1/2}$ has $t\ln t - t + 1 \le (1 + \gamma)\ln(6n/d)/m$. So $\ell A \preceq \hat{A}
    \preceq uA$.

    The level shown with each case is this $d/3$.
    """
    t = _Priors(sample.source, sample, gamma).spectrum
    return t * np.log(t) - t + 1, (1 + gamma) * np.log(2 * n / delta) / m


@pv.inequality(**LAWS, cite=f"{PROOF}, the Frobenius error")
def theorem_5_relative_3_leverage(source: pv.Source, rows: pv.FiniteSource, gamma: float) -> pv.Sides:
    r"""If $\hat{A} \preceq uA$, then each row has $v'A^{-1}v \le \min(1, uh)$. So the lemma, for $\zeta =
    \gamma A^{-1/2}vv'A^{-1/2}$, bounds $\|E\|_F$ by $T(u\gamma\sqrt{\overline{h^2}}, \gamma)$."""
    priors, v = _Priors(source, rows, gamma), rows.atoms
    leverage = np.vecdot(v @ inv(priors.estimate), v)
    return np.vecdot(v @ inv(priors.precision), v), np.minimum(1, priors.ceiling * leverage)


@pv.identity(**LAWS, cite=f"{PROOF}, the centre")
def theorem_5_relative_4_residual(source: pv.Source, rows: pv.Source, gamma: float) -> pv.Sides:
    r"""The mean of $v(1 - \gamma v'p)$ over the rows, less its expectation, is $\hat{A}(\hat{p} - p)$. So the
    lemma, for $\zeta = A^{-1/2}v(1 - \gamma v'p)$, bounds $\ell\rho$, where $\rho = \|\hat{p} - p\|_A$."""
    priors = _Priors(source, rows, gamma)
    means = [law.mean(lambda v: v * (1 - gamma * v @ priors.centre)[..., None]) for law in (rows, source)]
    return np.subtract(*means), priors.estimate @ (priors.estimated_centre - priors.centre)


@pv.inequality(**LAWS, cite=f"{PROOF}, the centre")
def theorem_5_relative_5_arguments(source: pv.Source, rows: pv.FiniteSource, gamma: float) -> pv.Sides:
    r"""For this $\zeta$, both arguments of $T$ are bounded through $\rho$: $\hat\sigma \le \sqrt{u}\,s +
    u\gamma\kappa\rho$, and $\|p\| \le \|\hat{p}\| + \rho$ in $B = 1 + \gamma\|p\|$."""
    priors, v, weights = _Priors(source, rows, gamma), rows.atoms, rows.weights

    def spread(centre: np.ndarray, precision: np.ndarray) -> float:
        return np.sqrt(weights @ (np.vecdot(v @ inv(precision), v) * (1 - gamma * v @ centre) ** 2))

    leverage, u, rho = np.vecdot(v @ inv(priors.estimate), v), priors.ceiling, priors.distance
    coupling = np.sqrt(operator_norm(_relative((weights * leverage * v.T) @ v, priors.estimate)))
    limit = np.sqrt(u) * spread(priors.estimated_centre, priors.estimate) + u * gamma * coupling * rho
    arguments = [spread(priors.centre, priors.precision), norm(priors.centre)]
    return arguments, [limit, norm(priors.estimated_centre) + rho]


@pv.inequality(**LAWS, cite=f"{PROOF}, the centre")
def theorem_5_relative_6_start(source: pv.Source, rows: pv.Source, gamma: float) -> pv.Sides:
    r"""If $\ell A \preceq \hat{A}$, then $\rho \le \sqrt{\hat{p}'v_s/\ell} + 1/\sqrt{\gamma}$, where $r$
    starts."""
    priors = _Priors(source, rows, gamma)
    return priors.distance, np.sqrt(priors.estimated_centre @ rows.centre / priors.floor) + 1 / np.sqrt(gamma)


@pv.bound(**SAMPLES | spaces.USABLE, variant=spaces.VARIANTS, cite=f"{PROOF}, the three events")
def theorem_5_relative_7_good_event(sample: pv.Sample, gamma: float, variant: Any, delta: float) -> pv.Sides:
    r"""With probability $1 - d$, the numbers that `pbverify certify` computes satisfy $\ell A \preceq
    \hat{A}$, $\|E\|_F \le \epsilon$ and $\rho \le r$.

    The level shown with each case is this $d$.
    """
    bound = relative_bound(sample, sample.m, np.log(2 * delta), gamma=gamma, variant=variant)
    priors = _Priors(sample.source, sample, gamma, variant)
    errors = 1 - priors.floor, priors.error, priors.distance
    limits = np.broadcast_arrays(1 - bound.floor, bound.precision_error, bound.centre_error, priors.error)
    return np.column_stack(errors), np.column_stack(limits[:3])


@pv.inequality(**LAWS, loc=spaces.VECTORS, scale=spaces.SCALES, cite=f"{PROOF}, the divergence")
def theorem_5_relative_8_centre(loc: np.ndarray, scale: float, **laws: Any) -> pv.Sides:
    r"""If $\ell A \preceq \hat{A}$, then
    $\|\mu - \eta p\|_A \le \|\mu - \eta\hat{p}\|_{\hat{A}}/\sqrt{\ell} + \eta\rho$."""
    priors = _Priors(**laws)
    estimated = _length(loc - scale * priors.estimated_centre, priors.estimate)
    limit = estimated / np.sqrt(priors.floor) + scale * priors.distance
    return _length(loc - scale * priors.centre, priors.precision), limit


def _covariance_parts(priors: _Priors, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """C̃, C̃ − I and F."""
    root, identity = cholesky(priors.estimate), np.eye(len(covariance))
    whitened = root.T @ covariance @ root
    return whitened, whitened - identity, _relative(priors.precision, priors.estimate) - identity


@pv.identity(**LAWS, covariance=MATRICES, cite=f"{PROOF}, the divergence")
def theorem_5_relative_9_expansion(covariance: np.ndarray, **laws: Any) -> pv.Sides:
    r"""With $D(X) = \mathrm{tr}\,X - \ln\det X - n$ and $I + F = \hat{A}^{-1/2}A\hat{A}^{-1/2}$:
    $D(AC) = D(\tilde{C}) + \mathrm{tr}\,F(\tilde{C} - I) + D(I + F)$."""
    priors = _Priors(**laws)
    whitened, excess, f = _covariance_parts(priors, covariance)
    parts = _divergence(whitened) + np.trace(f @ excess) + _divergence(np.eye(len(f)) + f)
    return _divergence(priors.precision @ covariance), parts


@pv.inequality(**LAWS, covariance=MATRICES, cite=f"{PROOF}, the divergence")
def theorem_5_relative_10_trace(covariance: np.ndarray, **laws: Any) -> pv.Sides:
    r"""If $\ell A \preceq \hat{A}$ and $\|E\|_F \le \epsilon$, then
    $\mathrm{tr}\,F(\tilde{C} - I) \le \frac{\epsilon}{\ell}\|\tilde{C} - I\|_F$."""
    priors = _Priors(**laws)
    _, excess, f = _covariance_parts(priors, covariance)
    return np.trace(f @ excess), priors.error / priors.floor * norm(excess)


@pv.inequality(**LAWS, share=pv.reals(0.01, 0.999), cite=f"{PROOF}, the divergence")
def theorem_5_relative_11_determinant(share: float, **laws: Any) -> pv.Sides:
    r"""If also $\ell < 1$, then $D(I + F) \le \epsilon^2\frac{1/\ell - 1 + \ln\ell}{(1-\ell)^2}$.

    Here $\ell$ is `share` times the largest value, up to 1, that it may have.
    """
    priors = _Priors(**laws)
    floor = share * np.minimum(priors.floor, 1)
    limit = priors.error**2 * (1 / floor - 1 + np.log(floor)) / (1 - floor) ** 2
    return _divergence(_relative(priors.precision, priors.estimate)), limit


@pv.identity(
    **SAMPLE,
    **spaces.GAUSSIANS,
    gammas=pv.integers(1, 20),
    scales=pv.integers(1, 100),
    # Enough rows for every γ and δ here.
    m=pv.integers(10**4, 10**6),
    delta=pv.reals(1e-6, 0.5, log=True),
    cite=f"{PROOF}, the sum",
)
def theorem_5_relative_12_sum(
    rows: Any, gamma: float, loc: Any, covariance: Any, scale: float, m: int, delta: float, **grids: int
) -> pv.Sides:
    r"""The three limits, put into (3.8), and (2.1) at the level $\delta/(2|\Gamma||H|)$ for each prior, add up
    to the right side of the theorem as `pbverify certify` computes it."""
    gammas, scales = grids["gammas"], grids["scales"]
    bound = relative_bound(rows, m, np.log(delta), gamma=gamma, gammas=gammas, scales=scales)
    (centre, estimate), floor, error = relative_prior(rows, gamma), bound.floor, bound.precision_error
    whitened = (root := cholesky(estimate)).T @ covariance @ root
    twice = (_length(loc - scale * centre, estimate) / np.sqrt(floor) + scale * bound.centre_error) ** 2
    twice += _divergence(whitened) + error / floor * norm(whitened - np.eye(rows.n))
    twice += error**2 * (1 / floor - 1 + np.log(floor)) / (1 - floor) ** 2
    confidence = np.log(4 * gammas * scales * np.sqrt(m) / delta)
    return twice / 2 + confidence, m * bound.budget(loc, covariance, scale)
