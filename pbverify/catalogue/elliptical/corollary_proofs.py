"""The proofs of Corollaries 1 and 2. Each step equates one line with the next."""

import math

from scipy.special import erf

import pbverify as pv
from pbverify.catalogue.elliptical.laws import relu, sgn
from pbverify.catalogue.elliptical.scores import Score, margins_from, step_decorator

GAUSSIAN = ("gaussian",)
sign_step = step_decorator("Corollary 1", margins_from(0))
relu_step = step_decorator("Corollary 2", margins_from(0))


def stated_sign(t: Score) -> float:
    return erf(t.loc / (math.sqrt(2) * t.scale))


def stated_relu(t: Score) -> float:
    return t.loc / 2 * (1 - erf(t.r / math.sqrt(2))) + _density_term(t)


def _density_term(t: Score) -> float:
    return t.scale * t.marginal.density(t.r)


def _cdf_by_erf(t: Score) -> float:
    return (1 + erf(t.r / math.sqrt(2))) / 2


def _relu_line_1(t: Score) -> float:
    return (1 - t.cdf) * (t.loc + _density_term(t) / (1 - t.cdf))


def _relu_line_2(t: Score) -> float:
    return (1 - t.cdf) * t.loc + _density_term(t)


@sign_step("the use of Theorem 2", GAUSSIAN)
def corollary_1_step_1_theorem_2(t: Score) -> pv.Sides:
    r"""$\mathbb{E} \operatorname{sgn}(w'x) = 1 - 2\Phi(r)$, where $\Phi$ is the standard normal distribution
    function and $r = -\mu'x/\sqrt{x'\Sigma x}$.

    The Gaussian generator is its own marginal, so here Theorem 2 holds as printed. The text we hold names the
    proof's two ingredients and displays no line; these steps spell them out.
    """
    return t.mean(sgn), 1 - 2 * t.printed_cdf


@sign_step("the normal distribution function", GAUSSIAN)
def corollary_1_step_2_error_function(t: Score) -> pv.Sides:
    r"""$\Phi(r) = \frac{1}{2}(1 + \operatorname{erf}(r/\sqrt{2}))$."""
    return t.standard_below, _cdf_by_erf(t)


@sign_step("the conclusion", GAUSSIAN)
def corollary_1_step_3_oddness(t: Score) -> pv.Sides:
    r"""The error function is odd, so
    $1 - (1 + \operatorname{erf}(r/\sqrt{2})) = \operatorname{erf}(\mu'x/\sqrt{2x'\Sigma x})$."""
    return 1 - 2 * _cdf_by_erf(t), stated_sign(t)


@relu_step("line 1", GAUSSIAN)
def corollary_2_step_1_truncated_mean(t: Score) -> pv.Sides:
    r"""$\mathbb{E} \max(0, w'x) = (1 - \Phi(r))\,(\mu'x + \sqrt{x'\Sigma x}\,\phi(r)/(1 - \Phi(r)))$.

    The bracket is $\mathbb{E}[w'x \mid w'x > 0]$, so the line rests on Theorem 3 as corrected.
    """
    return t.mean(relu), _relu_line_1(t)


@relu_step("line 2", GAUSSIAN)
def corollary_2_step_2_expanding(t: Score) -> pv.Sides:
    r"""Expanded, line 1 is $(1 - \Phi(r))\,\mu'x + \sqrt{x'\Sigma x}\,\phi(r)$."""
    return _relu_line_1(t), _relu_line_2(t)


@relu_step("line 3", GAUSSIAN, expect="refuted")
def corollary_2_step_3_dropped_factor(t: Score) -> pv.Sides:
    r"""$(1 - \Phi(r))\,\mu'x + \sqrt{x'\Sigma x}\,\phi(r) = (1 - \frac{1}{2}(1 +
    \operatorname{erf}(r/\sqrt{2}))) + \sqrt{x'\Sigma x}\,\phi(r)$.

    Here $r = -\mu'x/\sqrt{x'\Sigma x}$, and $\Phi$ and $\phi$ are the standard normal distribution function
    and density.

    Erratum (slip of the pen): The first bracket has lost its factor $\mu'x$. The statement of the corollary
    has the factor, and is right.
    """
    return _relu_line_2(t), (1 - _cdf_by_erf(t)) + _density_term(t)  # As printed, not to be repaired.


@relu_step("from line 2 to the statement", GAUSSIAN, corrects=corollary_2_step_3_dropped_factor)
def corollary_2_step_4_restored_factor(t: Score) -> pv.Sides:
    r"""With the factor kept, line 2 equals
    $\frac{1}{2}\mu'x\,(1 - \operatorname{erf}(r/\sqrt{2})) + \sqrt{x'\Sigma x}\,\phi(r)$, which is the
    statement."""
    return _relu_line_2(t), stated_relu(t)
