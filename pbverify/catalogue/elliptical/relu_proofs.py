"""The proof of Theorem 3, as printed and as mended. Each step equates one line with the next."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.elliptical.laws import FAMILIES, FIXED_GENERATORS, drawn, relu
from pbverify.catalogue.elliptical.scores import Score, margins_from, step_decorator

#: The formulas condition on events, which must not be too rare to integrate over.
CONDITIONED = {"given": margins_from(0)}
step = step_decorator("Theorem 3", **CONDITIONED)


def relu_squared(t: np.ndarray) -> np.ndarray:
    return relu(t) ** 2


def variance_line_3(t: Score) -> float:
    return t.above * t.mean_above(np.square) - t.mean(relu) ** 2


# As printed, not to be repaired: this function and the next three.
def variance_line_4(t: Score) -> float:
    return (1 - t.above) * t.mean_above(np.square) - t.mean(relu) ** 2


def variance_line_5(t: Score) -> float:
    return (1 - t.printed_cdf) * (t.mean_above(np.square) - t.mean_above())


def stated_mean(t: Score) -> float:
    return (1 - t.printed_cdf) * t.mean_below()


def stated_variance(t: Score) -> float:
    return (1 - t.printed_cdf) * (t.mean_below(np.square) - t.mean_below())


@pv.costly(4)
@pv.expectation(**drawn(*FAMILIES) | CONDITIONED, cite="Alain, proof of Theorem 3, (2.4), line 1")
def theorem_3_step_1_projection(w: np.ndarray, **point: Any) -> pv.Sides:
    r"""$\mathbb{E}_w \max(0, w'x) = \mathbb{E} \max(0, T)$, where $T = w'x$.

    The left side draws $w$, and the right side integrates over the true law of $T$. Both are in units of
    $\sqrt{x'\Sigma x}$.
    """
    t = Score(**point)
    return relu(w @ t.x) / t.scale, t.mean(relu) / t.scale


@step("(2.4), line 2")
def theorem_3_step_2_conditioning(t: Score) -> pv.Sides:
    r"""$\mathbb{E} \max(0, T) = P(T > 0)\,\mathbb{E}[\max(0, T) \mid T > 0]
    + P(T \le 0)\,\mathbb{E}[\max(0, T) \mid T \le 0]$."""
    return t.mean(relu), t.total_expectation(relu)


@step("(2.4), line 3")
def theorem_3_step_3_positive_part(t: Score) -> pv.Sides:
    r"""The second term vanishes, so the sum is $P(T > 0)\,\mathbb{E}[T \mid T > 0]$."""
    return t.total_expectation(relu), t.above * t.mean_above()


@step("(2.4), line 4")
def theorem_3_step_4_complement(t: Score) -> pv.Sides:
    r"""$P(T > 0)\,\mathbb{E}[T \mid T > 0] = (1 - P(T \le 0))\,\mathbb{E}[T \mid T > 0]$."""
    return t.above * t.mean_above(), (1 - t.below) * t.mean_above()


@step("(2.4), line 5")
def theorem_3_step_5_standardising(t: Score) -> pv.Sides:
    r"""The first factor is $1 - P(T \le 0) = 1 - P(Z \le r)$, where $Z = (T - \mu'x)/\sqrt{x'\Sigma x}$ and
    $r = -\mu'x/\sqrt{x'\Sigma x}$."""
    return 1 - t.below, 1 - t.standard_below


@step("(2.4), line 5", FIXED_GENERATORS, expect="refuted")
def theorem_3_step_6_flipped_condition(t: Score) -> pv.Sides:
    r"""In the last equality, the second factor $\mathbb{E}[T \mid T > 0]$ becomes $\mathbb{E}[T \mid T \le
    0]$.

    Here $w \sim \mathcal{E}_n(\mu, \Sigma, g)$ and $T = w'x$.

    Erratum (slip of the pen): The condition should stay $T > 0$, as it is on every line before and in the
    remark that follows the proof.
    """
    return t.mean_above(), t.mean_below()


@step("(2.4), line 5", FIXED_GENERATORS, expect="refuted")
def theorem_3_step_7_same_generator(t: Score) -> pv.Sides:
    r"""In the same equality, $1 - P(Z \le r)$ becomes $1 - \Phi(r)$, with the $\Phi$ of $\mathcal{E}_1(0, 1,
    g)$.

    Here $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, $T = w'x$, $Z = (T - \mu'x)/\sqrt{x'\Sigma x}$ and $r =
    -\mu'x/\sqrt{x'\Sigma x}$.

    Erratum (false statement): As in Theorem 2, $\Phi$ must belong to the marginal generator $g_1$. For
    Gaussians nothing changes.
    """
    return 1 - t.standard_below, 1 - t.printed_cdf


@step("variance, line 1")
def theorem_3_step_8_variance(t: Score) -> pv.Sides:
    r"""With $T = w'x$, $\mathbb{V} \max(0, T) = \mathbb{E} \max(0, T)^2 - (\mathbb{E} \max(0, T))^2$."""
    return t.variance(relu), t.mean(relu_squared) - t.mean(relu) ** 2


@step("variance, line 2")
def theorem_3_step_9_conditioning(t: Score) -> pv.Sides:
    r"""The first term is $\mathbb{E} \max(0, T)^2 = P(T > 0)\,\mathbb{E}[\max(0, T)^2 \mid T > 0]
    + P(T \le 0)\,\mathbb{E}[\max(0, T)^2 \mid T \le 0]$."""
    return t.mean(relu_squared), t.total_expectation(relu_squared)


@step("variance, line 3")
def theorem_3_step_10_positive_part(t: Score) -> pv.Sides:
    r"""The part on $T \le 0$ vanishes, which leaves
    $P(T > 0)\,\mathbb{E}[T^2 \mid T > 0] - (\mathbb{E} \max(0, T))^2$."""
    return t.total_expectation(relu_squared) - t.mean(relu) ** 2, variance_line_3(t)


@step("variance, line 4", expect="refuted")
def theorem_3_step_11_complement(t: Score) -> pv.Sides:
    r"""$P(T > 0)\,\mathbb{E}[T^2 \mid T > 0] - M^2 = (1 - P(T > 0))\,\mathbb{E}[T^2 \mid T > 0] - M^2$, where
    $T = w'x$ and $M = \mathbb{E} \max(0, T)$.

    Here $w \sim \mathcal{E}_n(\mu, \Sigma, g)$.

    Erratum (slip of the pen): The first factor should be $1 - P(T \le 0)$, as in (2.4).
    """
    return variance_line_3(t), variance_line_4(t)


@step("variance, line 5", FIXED_GENERATORS, expect="refuted")
def theorem_3_step_12_lost_square(t: Score) -> pv.Sides:
    r"""$(1 - P(T > 0))\,\mathbb{E}[T^2 \mid T > 0] - (\mathbb{E} \max(0, T))^2 = (1 -
    \Phi(r))\,(\mathbb{E}[T^2 \mid T > 0] - \mathbb{E}[T \mid T > 0])$.

    Here $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, $T = w'x$, $r = -\mu'x/\sqrt{x'\Sigma x}$, and $\Phi$ is the
    distribution function of $\mathcal{E}_1(0, 1, g)$.

    Erratum (false statement): The mean is substituted without its square. Squared, it leaves $(1 -
    \Phi(r))\,\mathbb{E}[T \mid T > 0]^2$ as the second term in the bracket.
    """
    return variance_line_4(t), variance_line_5(t)


@step("variance, from line 5 to the statement", FIXED_GENERATORS, expect="refuted")
def theorem_3_step_13_statement(t: Score) -> pv.Sides:
    r"""The last line, $(1 - \Phi(r))\,(\mathbb{E}[T^2 \mid T > 0] - \mathbb{E}[T \mid T > 0])$, equals the
    statement, $(1 - \Phi(r))\,(\mathbb{E}[T^2 \mid T \le 0] - \mathbb{E}[T \mid T \le 0])$.

    Here $w \sim \mathcal{E}_n(\mu, \Sigma, g)$, $T = w'x$, $r = -\mu'x/\sqrt{x'\Sigma x}$, and $\Phi$ is the
    distribution function of $\mathcal{E}_1(0, 1, g)$.

    Erratum (slip of the pen): The statement conditions on $T \le 0$ where the proof has $T > 0$. The proof's
    condition is the right one.
    """
    return variance_line_5(t), stated_variance(t)


@step("(2.4), lines 1 to 5")
def theorem_3_mended_1_conditioning(t: Score) -> pv.Sides:
    r"""With $T = w'x$ and $Z = (T - \mu'x)/\sqrt{x'\Sigma x}$, the printed lines give
    $\mathbb{E} \max(0, T) = (1 - P(Z \le r))\,\mathbb{E}[T \mid T > 0]$."""
    return t.mean(relu), (1 - t.standard_below) * t.mean_above()


@step("(2.4), line 5", corrects=[theorem_3_step_6_flipped_condition, theorem_3_step_7_same_generator])
def theorem_3_mended_2_marginal(t: Score) -> pv.Sides:
    r"""$(1 - P(Z \le r))\,\mathbb{E}[T \mid T > 0] = p\,\mathbb{E}[T \mid T > 0]$, where $p = 1 - \Phi(r)$
    with the $\Phi$ of $\mathcal{E}_1(0, 1, g_1)$."""
    return (1 - t.standard_below) * t.mean_above(), (1 - t.cdf) * t.mean_above()


@step("variance, lines 1 to 3")
def theorem_3_mended_3_variance(t: Score) -> pv.Sides:
    r"""The printed lines give
    $\mathbb{V} \max(0, T) = P(T > 0)\,\mathbb{E}[T^2 \mid T > 0] - (\mathbb{E} \max(0, T))^2$."""
    return t.variance(relu), variance_line_3(t)


def mended_moments(t: Score) -> tuple[float, float]:
    p = 1 - t.cdf
    return p * t.mean_above(), p * (t.mean_above(np.square) - p * t.mean_above() ** 2)


@step(
    "variance, lines 4 and 5",
    corrects=[theorem_3_step_11_complement, theorem_3_step_12_lost_square, theorem_3_step_13_statement],
)
def theorem_3_mended_4_square(t: Score) -> pv.Sides:
    r"""With $p = 1 - \Phi(r)$, $P(T > 0)\,\mathbb{E}[T^2 \mid T > 0] - (\mathbb{E} \max(0, T))^2
    = p\,(\mathbb{E}[T^2 \mid T > 0] - p\,\mathbb{E}[T \mid T > 0]^2)$."""
    return variance_line_3(t), mended_moments(t)[1]


@step("closing remark")
def theorem_3_mended_5_closed_forms(t: Score) -> pv.Sides:
    r"""In every family, these two expressions in truncated moments equal the closed forms of the mean and the
    variance that are compared with the draws."""
    return mended_moments(t), pv.relu_moments(t.posterior, t.x)
