"""The proof of Theorem 2, as printed and as mended. Each step equates one line with the next."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.elliptical.laws import FAMILIES, FIXED_GENERATORS, drawn, sgn
from pbverify.catalogue.elliptical.scores import SMALLEST_MARGIN, Score, margins_from, step_decorator

step = step_decorator("Theorem 2", margins_from(SMALLEST_MARGIN))


def sgn_squared(t: np.ndarray) -> np.ndarray:
    return sgn(t) ** 2


@pv.costly(4)
@pv.expectation(**drawn(*FAMILIES), range=(-1, 1), cite="Alain, proof of Theorem 2, (2.3), line 1")
def theorem_2_step_1_projection(w: np.ndarray, **point: Any) -> pv.Sides:
    r"""$\mathbb{E}_w \operatorname{sgn}(w'x) = \mathbb{E} \operatorname{sgn} T$, where $T = w'x$.

    The left side draws $w$, and the right side integrates over the true law of $T$.
    """
    return sgn(w @ point["x"]), Score(**point).mean(sgn)


@step("(2.3), line 2")
def theorem_2_step_2_conditioning(t: Score) -> pv.Sides:
    r"""$\mathbb{E} \operatorname{sgn} T = P(T > 0)\,\mathbb{E}[\operatorname{sgn} T \mid T > 0]
    + P(T \le 0)\,\mathbb{E}[\operatorname{sgn} T \mid T \le 0]$."""
    return t.mean(sgn), t.total_expectation(sgn)


@step("(2.3), line 3")
def theorem_2_step_3_constant_signs(t: Score) -> pv.Sides:
    r"""The sign is constant on each event, so the sum is $P(T > 0) - P(T \le 0)$."""
    return t.total_expectation(sgn), t.above - t.below


@step("(2.3), line 3")
def theorem_2_step_4_complement(t: Score) -> pv.Sides:
    r"""$P(T > 0) - P(T \le 0) = 1 - 2P(T \le 0)$."""
    return t.above - t.below, 1 - 2 * t.below


@step("(2.3), line 4")
def theorem_2_step_5_standardising(t: Score) -> pv.Sides:
    r"""$1 - 2P(T \le 0) = 1 - 2P(Z \le r)$, where $Z = (T - \mu'x)/\sqrt{x'\Sigma x}$ and
    $r = -\mu'x/\sqrt{x'\Sigma x}$."""
    return 1 - 2 * t.below, 1 - 2 * t.standard_below


@step("(2.3), line 4", FIXED_GENERATORS, expect="refuted")
def theorem_2_step_6_same_generator(t: Score) -> pv.Sides:
    r"""$1 - 2P(Z \le r) = 1 - 2\Phi(r)$, where $\Phi$ is the distribution function of $\mathcal{E}_1(0, 1,
    g)$.

    Here $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, $T = w'x$, $Z = (T - \mu'x)/\sqrt{x'\Sigma x}$ and $r =
    -\mu'x/\sqrt{x'\Sigma x}$.

    Erratum (false statement): This is where the proof uses Lemma 2, and with it the generator $g$ in place of
    the marginal generator $g_1$. The line is right once $\Phi$ belongs to $\mathcal{E}_1(0, 1, g_1)$.
    """
    return 1 - 2 * t.standard_below, 1 - 2 * t.printed_cdf


@step("variance, line 1")
def theorem_2_step_7_variance(t: Score) -> pv.Sides:
    r"""$\mathbb{V} \operatorname{sgn} T = \mathbb{E} \operatorname{sgn}^2 T
    - (\mathbb{E} \operatorname{sgn} T)^2$."""
    return t.variance(sgn), t.mean(sgn_squared) - t.mean(sgn) ** 2


@step("variance, line 2")
def theorem_2_step_8_conditioning(t: Score) -> pv.Sides:
    r"""The first term is $\mathbb{E} \operatorname{sgn}^2 T
    = P(T > 0)\,\mathbb{E}[\operatorname{sgn}^2 T \mid T > 0]
    + P(T \le 0)\,\mathbb{E}[\operatorname{sgn}^2 T \mid T \le 0]$."""
    return t.mean(sgn_squared), t.total_expectation(sgn_squared)


@step("variance, line 3")
def theorem_2_step_9_constant_squares(t: Score) -> pv.Sides:
    r"""The square of the sign is 1 on each event, so that term is $P(T > 0) + P(T \le 0)$."""
    return t.total_expectation(sgn_squared), t.above + t.below


@step("variance, line 4")
def theorem_2_step_10_total_mass(t: Score) -> pv.Sides:
    r"""$P(T > 0) + P(T \le 0) = 1$, which leaves $1 - (\mathbb{E} \operatorname{sgn} T)^2$."""
    return t.above + t.below, 1.0


@step("variance, line 5", FIXED_GENERATORS, expect="refuted")
def theorem_2_step_11_substitution(t: Score) -> pv.Sides:
    r"""$1 - (\mathbb{E} \operatorname{sgn} T)^2 = 1 - (1 - 2\Phi(r))^2$, with the $\Phi$ of $\mathcal{E}_1(0,
    1, g)$.

    Here $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, $T = w'x$ and $r = -\mu'x/\sqrt{x'\Sigma x}$.

    Erratum (false statement): The line only substitutes (2.3), and is mended along with it by the marginal
    generator $g_1$.
    """
    return 1 - t.mean(sgn) ** 2, 1 - (1 - 2 * t.printed_cdf) ** 2


@step("(2.3), lines 1 to 4")
def theorem_2_mended_1_standardising(t: Score) -> pv.Sides:
    r"""With $T = w'x$ and $Z = (T - \mu'x)/\sqrt{x'\Sigma x}$, the printed lines give
    $\mathbb{E} \operatorname{sgn} T = 1 - 2P(Z \le r)$."""
    return t.mean(sgn), 1 - 2 * t.standard_below


@step("(2.3), line 4", corrects=theorem_2_step_6_same_generator)
def theorem_2_mended_2_marginal(t: Score) -> pv.Sides:
    r"""$1 - 2P(Z \le r) = 1 - 2\Phi(r)$, where $\Phi$ is the distribution function of
    $\mathcal{E}_1(0, 1, g_1)$."""
    return 1 - 2 * t.standard_below, 1 - 2 * t.cdf


@step("variance, lines 1 to 4")
def theorem_2_mended_3_variance(t: Score) -> pv.Sides:
    r"""The printed lines give $\mathbb{V} \operatorname{sgn} T = 1 - (\mathbb{E} \operatorname{sgn} T)^2$."""
    return t.variance(sgn), 1 - t.mean(sgn) ** 2


@step("variance, line 5", corrects=theorem_2_step_11_substitution)
def theorem_2_mended_4_substitution(t: Score) -> pv.Sides:
    r"""$1 - (\mathbb{E} \operatorname{sgn} T)^2 = 1 - (1 - 2\Phi(r))^2$, with the $\Phi$ of
    $\mathcal{E}_1(0, 1, g_1)$."""
    return 1 - t.mean(sgn) ** 2, 1 - (1 - 2 * t.cdf) ** 2
