"""The two repairs of Theorem 5, through the very functions that certify classifiers.

Each is tested with grids of one member, which leaves that member all of δ and is the sharpest case.
"""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.pac_bayes.linear import SHIFTS_AND_SPREADS, against, with_tails
from pbverify.catalogue.pac_bayes.printed_theorem import theorem_5_printed, theorem_5_proof_printed
from pbverify.catalogue.pac_bayes.proofs import relative_proof, repair_proof
from pbverify.catalogue.pac_bayes.spaces import LINEAR_CLASSES, RIDGES, SCALES, USABLE, VARIANTS
from pbverify.catalogue.pac_bayes.terms import relative_bound, relative_prior
from pbverify.catalogue.pac_bayes.worst_gaussian import worst_divergence

#: The radii are sharpest at large m, and a finite source costs no more there.
SAMPLES: dict[str, Any] = LINEAR_CLASSES | {"m": pv.integers(1, 100_000), "scale": SCALES}
REPAIRS = SAMPLES | SHIFTS_AND_SPREADS | {"corrects": [theorem_5_printed, theorem_5_proof_printed]}
#: `worst_divergence` works along eigenvectors, which balls cannot always pin down.
DIVERGENCES = SAMPLES | {"tolerance": 1e-9, "printed": False}


@with_tails
@pv.bound(
    **REPAIRS, ridge=RIDGES, cite="Alain, Theorem 5, minimal repair (Theorem A)", steps=steps_of(repair_proof)
)
def theorem_5(sample: pv.Sample, delta: float, ridge: float, **posterior: Any) -> pv.Sides:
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
    bound = pv.theorem_a(sample.centre, sample.covariance, sample.m, np.log(delta), ridge=ridge)
    return against(sample, bound, **posterior)


@pv.costly(1.5)
@pv.bound(**DIVERGENCES, ridge=RIDGES, cite="Alain, Theorem 5, the bound on the KL in Theorem A")
def theorem_5_kl(sample: pv.Sample, source: pv.Source, delta: float, ridge: float, scale: float) -> pv.Sides:
    r"""With probability $1 - 2\delta/3$, every Gaussian $Q$ satisfies
    $\mathrm{KL}(Q\|\mathcal{N}(\eta v_d, (\Sigma_d + \lambda I)^{-1})) \le K_A$.

    This is a far sharper test of the corrected Theorem 5 than its final inequality. The divergence is exact,
    and most of the sources have a singular covariance. The level shown with each case is this $2\delta/3$.
    """
    bound = pv.theorem_a(sample.centre, sample.covariance, sample.m, np.log(3 * delta / 2), ridge=ridge)
    return worst_divergence(bound, source.centre, source.covariance + ridge * np.eye(source.n), scale=scale)


@with_tails
@pv.bound(
    **REPAIRS, **USABLE, cite="Alain, Theorem 5, sharper repair (Theorem B)", steps=steps_of(relative_proof)
)
def theorem_5_relative(sample: pv.Sample, delta: float, gamma: float, **posterior: Any) -> pv.Sides:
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
    return against(sample, relative_bound(sample, sample.m, np.log(delta), gamma=gamma), **posterior)


@pv.costly(1.5)
@pv.bound(
    **DIVERGENCES, **USABLE, variant=VARIANTS, cite="Alain, Theorem 5, the bound on the KL in Theorem B"
)
def theorem_5_relative_kl(
    sample: pv.Sample, delta: float, gamma: float, variant: str, scale: float
) -> pv.Sides:
    r"""With probability $1 - \delta/2$, every Gaussian $Q$ satisfies
    $\mathrm{KL}(Q\|\mathcal{N}(\eta p, A^{-1})) \le K_B$, for $p = A^{-1}v_d$ (variant w) or $p = v_d$
    (variant v).

    The divergence is exact, and most of the sources have a singular covariance. The level shown with each
    case is this $\delta/2$.
    """
    bound = relative_bound(sample, sample.m, np.log(2 * delta), gamma=gamma, variant=variant)
    return worst_divergence(bound, *relative_prior(sample.source, gamma, variant), scale=scale)
