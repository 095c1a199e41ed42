"""Theorem 3 and Corollary 2: the moments of max(0, w′x)."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.elliptical import corollary_proofs, laws, relu_proofs
from pbverify.catalogue.elliptical.laws import drawn, each_of, law, moment_sides, relu, scale
from pbverify.catalogue.elliptical.scores import Score

PRINTED = drawn(*laws.FIXED_GENERATORS) | relu_proofs.CONDITIONED
#: The first seven are about the mean.
STEPS = steps_of(relu_proofs, "theorem_3_step")


@pv.expectation(**PRINTED, expect="refuted", steps=STEPS[:7], cite="Alain, Theorem 3, the mean")
def theorem_3_mean_printed(w: np.ndarray, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$ and $T = w'x$, then $\mathbb{E} \max(0, T) = (1 -
    \Phi(r))\,\mathbb{E}[T \mid T \le 0]$.

    As in Theorem 2, $r = -\mu'x/\sqrt{x'\Sigma x}$ and $\Phi$ is the distribution function of
    $\mathcal{E}_1(0, 1, g)$.

    Erratum (slip of the pen): The condition should be $T > 0$, as the proof has it until its last equality.
    As printed, a standard normal $T$ gets $-0.3989$ for $0.3989$. Beyond Gaussians, $\Phi$ also needs the
    correction made in Theorem 2.
    """
    t = Score(**point)
    return relu(w @ t.x), relu_proofs.stated_mean(t)


@pv.expectation(**PRINTED, expect="refuted", steps=STEPS[7:], cite="Alain, Theorem 3, the variance")
def theorem_3_variance_printed(w: np.ndarray, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{E}_n(\mu, \Sigma, g)$ and $T = w'x$, then $\mathbb{V} \max(0, T) = (1 -
    \Phi(r))\,(\mathbb{E}[T^2 \mid T \le 0] - \mathbb{E}[T \mid T \le 0])$.

    As in Theorem 2, $r = -\mu'x/\sqrt{x'\Sigma x}$ and $\Phi$ is the distribution function of
    $\mathcal{E}_1(0, 1, g)$.

    Erratum (false statement): The conditions should be $T > 0$, and the mean has lost its square on the
    proof's last line. With $p = 1 - \Phi(r)$, the variance is $p\,(\mathbb{E}[T^2 \mid T > 0] -
    p\,\mathbb{E}[T \mid T > 0]^2)$. For a standard normal $T$ that is 0.3408, where the statement gives
    0.8989 and the proof's last line 0.1011.
    """
    t = Score(**point)
    return (relu(w @ t.x) - t.mean(relu)) ** 2, relu_proofs.stated_variance(t)


@pv.expectation(
    **each_of(*laws.FAMILIES, "mixture"),
    corrects=[theorem_3_mean_printed, theorem_3_variance_printed],
    steps=steps_of(relu_proofs, "theorem_3_mended"),
    cite="Alain, Theorem 3, corrected",
    featured=True,
)
def theorem_3(w: np.ndarray, family: str, loc: np.ndarray, scatter: np.ndarray, x: np.ndarray) -> pv.Sides:
    r"""Let $w$ be elliptical or a mixture of elliptical laws, $x \ne 0$, $T = w'x$ and $p = P(T > 0)$. Then
    $\max(0, T)$ has the mean $p\,\mathbb{E}[T \mid T > 0]$ and the variance
    $p\,\mathbb{E}[T^2 \mid T > 0] - (p\,\mathbb{E}[T \mid T > 0])^2$.

    The input is scaled to $x'\Sigma x = 1$. Every law drawn here has a fourth moment, without which a sample
    variance has no central limit theorem; heavier tails have a claim of their own.
    """
    x = x / scale(scatter, x)
    return moment_sides(relu(w @ x), *pv.relu_moments(law(family, loc, scatter), x))


@pv.expectation(
    n=laws.DIMENSIONS,
    nu=pv.reals(1.05, 10, log=True),
    posterior=pv.posteriors("student_t", "n", shape="nu"),
    x=pv.vectors("n"),
    given=lambda x: x.any(),
    cases=[{"nu": 1.5}, {"nu": 2.5}, {"nu": 4}],
    range=(0, 1),
    cite="Alain, Theorem 3, corrected and with heavy tails",
    printed=False,
)
def theorem_3_heavy_tails(w: np.ndarray, nu: float, posterior: Any, x: np.ndarray) -> pv.Sides:
    r"""Theorem 3 holds for Student laws down to the last finite moment: its mean for $\nu > 1$, and its
    variance for $\nu > 2$.

    Averages of such draws converge too slowly to test, so the moments are compared through differences. With
    $x'\Sigma x = 1$ and $R_k = \max(0, w'x - k)$, both $R_0 - R_1$ and $(R_0^2 - 2R_1^2 + R_2^2)/2$ lie in
    $[0, 1]$, and Theorem 3 gives the mean of each term.
    """
    loc, scatter, shifts = posterior.loc, posterior.scatter, np.arange(3)
    x = x / scale(scatter, x)
    moved = [pv.posterior("student_t", loc - k * x / (x @ x), scatter, nu) for k in shifts]
    means, variances = np.transpose([pv.relu_moments(q, x) for q in moved])
    # Both differences are constant past the last shift, where huge terms would have to cancel.
    ramps = relu(np.minimum(w @ x, shifts[-1])[:, None] - shifts)
    first, second = np.array([1, -1, 0]), np.array([0.5, -1, 0.5])
    if nu <= 2:
        return ramps @ first, means @ first
    squares = variances + means**2
    return np.column_stack([ramps @ first, ramps**2 @ second]), [means @ first, squares @ second]


@pv.expectation(
    **drawn("gaussian"), steps=steps_of(corollary_proofs, "corollary_2"), cite="Alain, Corollary 2"
)
def corollary_2(w: np.ndarray, **point: Any) -> pv.Sides:
    r"""If $w \sim \mathcal{N}(\mu, \Sigma)$ and $x \ne 0$, then $\mathbb{E} \max(0, w'x)
    = \frac{1}{2}\mu'x\,(1 - \operatorname{erf}(r/\sqrt{2})) + \sqrt{x'\Sigma x}\,\phi(r)$, where $\phi$ is
    the standard normal density and $r = -\mu'x/\sqrt{x'\Sigma x}$.

    Both sides are in units of $\sqrt{x'\Sigma x}$.
    """
    t = Score(**point)
    return relu(w @ t.x) / t.scale, corollary_proofs.stated_relu(t) / t.scale
