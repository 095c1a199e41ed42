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
    cite="Alain, Theorem 5, minimal repair (Theorem A)",
    corrects=PRINTED,
    steps=steps_of(repair_proof),
)
def theorem_5(sample: pv.Sample, m: int, delta: float, ridge: float, scale: float) -> pv.Sides:
    r"""Fix a ridge $\lambda > 0$ and a finite set $H$ of scales $\eta \ge 0$. With probability $1-\delta$,
    every $\eta \in H$ and every $Q = \mathcal{N}(\mu, C)$ satisfy $\mathrm{kl}(R_s\|R_d) \le
    \frac{1}{m}\left[K_A + \ln\frac{6|H|\sqrt{m}}{\delta}\right]$, where $2K_A = a[(\|\mu - \eta v_s\| +
    \eta\beta)^2 + \mathrm{tr}\,C] - \sum_i \ln((\lambda_i(\Sigma_s) - \alpha)_+ + \lambda) - \ln\det C - n$
    and $a = \|\Sigma_s\| + \alpha + \lambda$.

    The radii are the thesis's, $\alpha = \frac{2}{\sqrt{m}}(2 + \sqrt{2\ln(6/\delta)})$ and $\beta =
    \frac{1}{\sqrt{m}}(2 + \sqrt{2\ln(3/\delta)})$. The prior is $\mathcal{N}(\eta v_d, (\Sigma_d + \lambda
    I)^{-1})$, which exists even if $\Sigma_d$ is singular. The test optimises both $\mu$ and the covariance
    $C$ against each sample.

    Caveats: the rows must be i.i.d. with $\|v\| \le 1$, and $\lambda$ and $H$ fixed before the sample is
    seen. Up to the placing of the scales, this bound is worse on every sample than that of a spherical prior,
    because its proof replaces $\Sigma_d$ by $\|\Sigma_d\| I$. It mends the theorem, but gains nothing from
    the covariance. The proof was derived by a language model and checked numerically, and has not been
    peer-reviewed.
    """
    bound = repairs.theorem_a(sample.centre, sample.covariance, m, np.log(delta), ridge=ridge)
    return worst_linear_posterior(sample, bound, scale=scale).sides


@pv.costly(1.5)
@pv.bound(**SAMPLES, ridge=RIDGES, cite="Alain, Theorem 5, the bound on the KL in Theorem A", printed=False)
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
@pv.bound(
    **SAMPLES,
    gamma=GAMMAS,
    given=_is_usable,
    cite="Alain, Theorem 5, sharper repair (Theorem B)",
    corrects=PRINTED,
)
def theorem_5_relative(sample: pv.Sample, delta: float, gamma: float, scale: float) -> pv.Sides:
    r"""Fix finite sets $\Gamma$ and $H$ of numbers $\gamma, \eta \ge 0$. With probability $1-\delta$, every
    $\gamma \in \Gamma$, $\eta \in H$ and $Q = \mathcal{N}(\mu, C)$ satisfy $\mathrm{kl}(R_s\|R_d) \le
    \frac{1}{m}\left[K_B + \ln\frac{4|\Gamma||H|\sqrt{m}}{\delta}\right]$, where $2K_B = (\|\mu -
    \eta\hat{p}\|_{\hat{A}}/\sqrt{\ell} + \eta r)^2 + \mathrm{tr}\,\tilde{C} - \ln\det\tilde{C} - n +
    \frac{\epsilon}{\ell}\|\tilde{C} - I\|_F + \epsilon^2\frac{1/\ell - 1 + \ln\ell}{(1-\ell)^2}$.

    The prior is $\mathcal{N}(\eta A^{-1}v_d, A^{-1})$ with $A = I + \gamma\,\mathbb{E}\,vv'$. With a bar for
    a mean over the rows, $\hat{A} = I + \gamma\,\overline{vv'}$, $\hat{p} = \hat{A}^{-1}v_s$, $\tilde{C} =
    \hat{A}^{1/2}C\hat{A}^{1/2}$ and $h = v'\hat{A}^{-1}v$. The numbers $\ell$, $\epsilon$ and $r$ bound the
    errors of $\hat{A}$ and $\hat{p}$ relative to $A$, so that the prior keeps its shape. They use $d =
    \delta/(2|\Gamma|)$, $L = \ln(9/d)$ and the radius $T(s, B) = c + \sqrt{c^2 + 2\sigma^2 L/m}$, where $c =
    2BL/(3m)$, $\sigma = \min(B, b + \sqrt{s^2 + b^2})$ and $b = B\sqrt{L/(2m)}$.

    First, $\ell < 1 < u$ are the roots of $t\ln t - t + 1 = (1 + \gamma)\ln(6n/d)/m$. Second, $\epsilon =
    \min(T(u\gamma\sqrt{\overline{h^2}}, \gamma), \sqrt{n}(u - 1))$; then $\ell$ rises to $1 - \epsilon$ and
    $u$ falls to $1 + \epsilon$ where that improves them. Third, with $s^2 = \overline{h(1 - \gamma
    v'\hat{p})^2}$ and $\kappa^2 = \|\hat{A}^{-1/2}\,\overline{hvv'}\,\hat{A}^{-1/2}\|$, $r$ starts at
    $\sqrt{\hat{p}'v_s/\ell} + 1/\sqrt{\gamma}$, and gives way to $T(\sqrt{u}\,s + u\gamma\kappa r, 1 +
    \gamma(\|\hat{p}\| + r))/\ell$ as often as that is smaller. For $\gamma = 0$, take $\ell = 1$ and
    $\epsilon = 0$, drop the last term of $K_B$, and take for $r$ the radius $T$ with $\sigma = B = 1$ and $L
    = \ln(2/d)$. The test optimises both $\mu$ and the covariance $C$ against each sample.

    Caveats: the rows must be i.i.d. with $\|v\| \le 1$, and $\Gamma$ and $H$ fixed before the sample is seen.
    A $\gamma$ for which the roots do not exist gives no bound, and still counts in $|\Gamma|$. They need $m$
    well above $\gamma\ln n$, so the covariance can help only on large samples. The prior uses the second
    moment, not the covariance, and is centred on the source's ridge regression. The proof was derived by a
    language model and checked numerically, and has not been peer-reviewed.
    """
    return worst_linear_posterior(sample, _relative(sample, np.log(delta), gamma), scale=scale).sides


@pv.costly(1.5)
@pv.bound(
    **SAMPLES,
    gamma=GAMMAS,
    variant=pv.choices("w", "v"),
    given=_is_usable,
    cite="Alain, Theorem 5, the bound on the KL in Theorem B",
    printed=False,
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
