"""The two repairs of Theorem 5, through the very functions that certify classifiers.

Each is tested with grids of one member, which leaves that member all of δ and is the sharpest case.
"""

from typing import Any, Literal

import numpy as np

import pbverify as pv
from pbverify.bounds.pac_bayes import KLBound
from pbverify.catalogue.pac_bayes.adversaries.divergence import worst_divergence
from pbverify.catalogue.pac_bayes.adversaries.linear import worst_linear_posterior
from pbverify.catalogue.pac_bayes.printed_theorem import theorem_5_printed, theorem_5_proof_printed
from pbverify.catalogue.pac_bayes.proofs import repair_proof
from pbverify.catalogue.pac_bayes.spaces import LINEAR_CLASSES, RIDGES, SCALES, with_ascent
from pbverify.catalogue.steps import steps_of
from pbverify.theory import repairs

Variant = Literal["v", "w"]

PRINTED = [theorem_5_printed, theorem_5_proof_printed]
#: The radii are sharpest at large m, and a finite source costs no more there.
SAMPLES: dict[str, Any] = LINEAR_CLASSES | {"m": pv.integers(1, 100_000), "scale": SCALES}
GAMMAS = pv.reals(0, 300)


def _is_usable(n: int, m: int, delta: float, gamma: float) -> bool:
    """Whether m is large enough for this γ, which does not depend on the rows."""
    return repairs.theorem_b(np.eye(1, n), np.ones(1), m, np.log(delta), gamma=gamma, variant="v") is not None


def _relative(sample: pv.Sample, log_delta: float, gamma: float, variant: Variant = "w") -> KLBound:
    bound = repairs.theorem_b(sample.atoms, sample.weights, sample.m, log_delta, gamma=gamma, variant=variant)
    if bound is None:
        raise pv.InputError(f"m = {sample.m} is too small for γ = {gamma:g}.")
    return bound


def _whole_level(delta: float, shares: dict[str, float]) -> float:
    """ln of the δ at which a theorem spends `delta` on its KL bound."""
    return np.log(delta / (1 - shares["PAC-Bayes"]))


@with_ascent
@pv.bound(
    **SAMPLES,
    ridge=RIDGES,
    cite="Alain, Theorem 5, corrected",
    corrects=PRINTED,
    steps=steps_of(repair_proof),
)
def theorem_5(sample: pv.Sample, m: int, delta: float, ridge: float, scale: float) -> pv.Sides:
    r"""Fix a ridge $\lambda > 0$ and a finite set $H$ of scales. With probability $1-\delta$, every
    $\eta \in H$ and every $Q = \mathcal{N}(\mu, C)$ satisfy $\mathrm{kl}(R_s\|R_d) \le \frac{1}{m}\left[K_A +
    \ln\frac{6|H|\sqrt{m}}{\delta}\right]$, where $2K_A = a[(\|\mu - \eta v_s\| + \eta\beta)^2 +
    \mathrm{tr}\,C] - \sum_i \ln((\lambda_i(\Sigma_s) - \alpha)_+ + \lambda) - \ln\det C - n$ and
    $a = \|\Sigma_s\| + \alpha + \lambda$.

    The prior is $\mathcal{N}(\eta v_d, (\Sigma_d + \lambda I)^{-1})$, which exists even if $\Sigma_d$ is
    singular, and $\alpha$ and $\beta$ are the thesis's. Both $\mu$ and $C$ are optimised against each sample.
    """
    bound = repairs.theorem_a(sample.centre, sample.covariance, m, np.log(delta), ridge=ridge)
    return worst_linear_posterior(sample, bound, scale=scale).sides


@pv.costly(1.5)
@pv.bound(**SAMPLES, ridge=RIDGES, cite="Alain, Theorem 5, corrected")
def theorem_5_kl(
    sample: pv.Sample, source: pv.Source, m: int, delta: float, ridge: float, scale: float
) -> pv.Sides:
    r"""With probability $1 - 2\delta/3$, every Gaussian $Q$ satisfies
    $\mathrm{KL}(Q\|\mathcal{N}(\eta v_d, (\Sigma_d + \lambda I)^{-1})) \le K_A$.

    This is a far sharper test of the corrected Theorem 5 than its final inequality. The divergence is exact,
    and most of the sources have a singular covariance. The level shown with each case is this $2\delta/3$.
    """
    log_delta = _whole_level(delta, repairs.THEOREM_A_SHARES)
    bound = repairs.theorem_a(sample.centre, sample.covariance, m, log_delta, ridge=ridge)
    return worst_divergence(bound, source.centre, source.covariance + ridge * np.eye(source.n), scale=scale)


@with_ascent
@pv.bound(**SAMPLES, gamma=GAMMAS, given=_is_usable, cite="Alain, Theorem 5, sharpened", corrects=PRINTED)
def theorem_5_relative(sample: pv.Sample, delta: float, gamma: float, scale: float) -> pv.Sides:
    r"""Fix finite sets $\Gamma$ and $H$. With probability $1-\delta$, every $\gamma \in \Gamma$, $\eta \in H$
    and $Q = \mathcal{N}(\mu, C)$ satisfy $\mathrm{kl}(R_s\|R_d) \le \frac{1}{m}\left[K_B +
    \ln\frac{4|\Gamma||H|\sqrt{m}}{\delta}\right]$, where $K_B$ bounds the divergence from the prior
    $\mathcal{N}(\eta A^{-1}v_d, A^{-1})$ with $A = I + \gamma\,\mathbb{E}\,vv'$.

    With $\hat{A}$ and $\hat{p}$ the sample's $A$ and $A^{-1}v$, and
    $\tilde{C} = \hat{A}^{1/2}C\hat{A}^{1/2}$, $2K_B = (\|\mu - \eta\hat{p}\|_{\hat{A}}/\sqrt{\ell} + \eta
    r)^2 + \mathrm{tr}\,\tilde{C} - \ln\det\tilde{C} - n + \frac{\epsilon}{\ell}\|\tilde{C} - I\|_F +
    \epsilon^2\frac{1/\ell - 1 + \ln\ell}{(1-\ell)^2}$. Here $\ell$, $\epsilon$ and $r$ bound the errors of
    $\hat{A}$ and $\hat{p}$ relative to $A$, so that the prior keeps its shape. Both $\mu$ and $C$ are
    optimised against each sample.
    """
    return worst_linear_posterior(sample, _relative(sample, np.log(delta), gamma), scale=scale).sides


@pv.costly(1.5)
@pv.bound(
    **SAMPLES,
    gamma=GAMMAS,
    variant=pv.choices("w", "v"),
    given=_is_usable,
    cite="Alain, Theorem 5, sharpened",
)
def theorem_5_relative_kl(
    sample: pv.Sample, source: pv.Source, delta: float, gamma: float, variant: Variant, scale: float
) -> pv.Sides:
    r"""With probability $1 - \delta/2$, every Gaussian $Q$ satisfies
    $\mathrm{KL}(Q\|\mathcal{N}(\eta p, A^{-1})) \le K_B$, for $p = A^{-1}v_d$ (variant w) or $p = v_d$
    (variant v).

    The divergence is exact, and most of the sources have a singular covariance. The level shown with each
    case is this $\delta/2$.
    """
    bound = _relative(sample, _whole_level(delta, repairs.THEOREM_B_SHARES), gamma, variant)
    precision = np.eye(source.n) + gamma * (source.covariance + np.outer(source.centre, source.centre))
    centre = np.linalg.solve(precision, source.centre) if variant == "w" else source.centre
    return worst_divergence(bound, centre, precision, scale=scale)
