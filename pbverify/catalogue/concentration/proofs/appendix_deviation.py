"""The appendix's proof of Lemma 7, first part: bounded differences and McDiarmid's inequality.

In the text we hold, the new row has lost its prime. It is restored here, since the lines are 0 without it.
"""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.concentration.enumeration import every_sample
from pbverify.catalogue.concentration.proofs import shown
from pbverify.catalogue.concentration.proofs.appendix import APPENDIX, printed_deviation
from pbverify.catalogue.concentration.proofs.matrices import norm, outer, square
from pbverify.catalogue.concentration.proofs.neighbours import NEIGHBOURS, Neighbours
from pbverify.catalogue.concentration.spaces import ALGEBRA, SUMMED

DISPLAY_1 = f"{APPENDIX}, display 1"


def _shown(**rows: Any) -> dict[str, Any]:
    """The rows as the claims use them, shortened to length 1, and the two samples' sums."""
    pair = Neighbours(**rows)
    shortened = {"old": pair.old, "new": pair.new, "others": pair.others}
    return shortened | {"A": pair.old_sum, "C": pair.new_sum, "K": 1}


#: For the false steps, whose statements name the three rows.
WITNESSED = NEIGHBOURS | {"shows": _shown, "symbols": {"old": "a", "new": "c", "others": "u"}}


def _row_term(pair: Neighbours) -> np.ndarray:
    return (square(pair.old) - square(pair.new)) / pair.m


def _sum_term(pair: Neighbours) -> np.ndarray:
    return (square(pair.old_sum) - square(pair.new_sum)) / pair.m**2


def _cross_term(pair: Neighbours) -> np.ndarray:
    products = outer(pair.old_sum, pair.old) - outer(pair.new_sum, pair.new)
    return (products + products.T - square(pair.old) + square(pair.new)) / pair.m**2


def _printed_difference(m: int, radius: float = 1.0) -> float:
    # As printed: the true bounded difference is twice this.
    return 2 * radius**2 * (m - 1) / m**2


def _two_terms(m: int, radius: float = 1.0) -> float:
    return 2 * radius**2 / m + _printed_difference(m, radius)


def _collected_terms(m: int, radius: float) -> float:
    return 4 * radius**2 / m - 2 * radius**2 / m**2


@pv.inequality(**NEIGHBOURS, source=pv.sources("n"), cite=f"{DISPLAY_1}, line 1")
def lemma_7_step_1_reverse_triangle(source: pv.Source, **rows: Any) -> pv.Sides:
    r"""For samples $S$ and $S'$ that differ in one row,
    $\left| \|\Sigma_s - \Sigma_d\| - \|\Sigma_{s'} - \Sigma_d\| \right| \le \|\Sigma_s - \Sigma_{s'}\|$.
    """
    pair = Neighbours(**rows)
    before, after = norm(pair.covariances - source.covariance)
    return abs(before - after), pair.covariance_shift()


@pv.identity(**NEIGHBOURS, cite=f"{DISPLAY_1}, line 2")
def lemma_7_step_2_expand(**rows: Any) -> pv.Sides:
    r"""If the row $a$ gives way to $c$, and the sum of the rows goes from $A$ to $C$, then
    $\|\Sigma_s - \Sigma_{s'}\|
    = \|\frac{1}{m} (a a^\top - c c^\top) - \frac{1}{m^2} (A A^\top - C C^\top)\|$.
    """
    pair = Neighbours(**rows)
    return pair.covariance_shift(), norm(_row_term(pair) - _sum_term(pair))


@pv.inequality(**NEIGHBOURS, cite=f"{DISPLAY_1}, line 3")
def lemma_7_step_3_triangle(**rows: Any) -> pv.Sides:
    r"""$\|\frac{1}{m} (a a^\top - c c^\top) - \frac{1}{m^2} (A A^\top - C C^\top)\|
    \le \frac{1}{m} \|a a^\top - c c^\top\| + \frac{1}{m^2} \|A A^\top - C C^\top\|$.
    """
    pair = Neighbours(**rows)
    return norm(_row_term(pair) - _sum_term(pair)), norm(_row_term(pair)) + norm(_sum_term(pair))


@pv.identity(**NEIGHBOURS, cite=f"{DISPLAY_1}, line 4")
def lemma_7_step_4_shared_rows_cancel(**rows: Any) -> pv.Sides:
    r"""$A A^\top - C C^\top = A a^\top - C c^\top + a A^\top - c C^\top - a a^\top + c c^\top$."""
    pair = Neighbours(**rows)
    return _sum_term(pair), _cross_term(pair)


@pv.inequality(**WITNESSED, expect="refuted", cite=f"{DISPLAY_1}, line 5")
def lemma_7_step_5_cross_term(**rows: Any) -> pv.Sides:
    r"""$\frac{1}{m^2} \|A a^\top - C c^\top + a A^\top - c C^\top - a a^\top + c c^\top\| \le
    \frac{2(m-1)K^2}{m^2}$.

    The samples $S$ and $S'$ share $m - 1$ rows equal to $u$, and end with $a$ and with $c$. Their sums are $A
    = a + (m-1)u$ and $C = c + (m-1)u$.

    Erratum (false statement): Each shared row meets $a - c$ twice, once on each side of the outer product,
    and $a - c$ can have length $2K$. When every row is 1 and one of them turns to $-1$, the left side is
    $4(m-1)K^2/m^2$, twice the bound. The line is true with 4 in place of 2.
    """
    pair = Neighbours(**rows)
    return norm(_cross_term(pair)), _printed_difference(pair.m)


@pv.inequality(**WITNESSED, expect="refuted", cite=f"{DISPLAY_1}, line 5")
def lemma_7_step_6_both_terms(**rows: Any) -> pv.Sides:
    r"""$\frac{1}{m} \|a a^\top - c c^\top\| + \frac{1}{m^2} \|A A^\top - C C^\top\| \le \frac{2K^2}{m} +
    \frac{2(m-1)K^2}{m^2}$.

    The samples $S$ and $S'$ share $m - 1$ rows equal to $u$, and end with $a$ and with $c$. Their sums are $A
    = a + (m-1)u$ and $C = c + (m-1)u$.

    Erratum (false statement): In one dimension the room left in the first term pays for the excess in the
    second. In the plane it does not: for large $m$, with $a$ and $c$ at 135° and the shared rows along $a -
    c$, the left side is about $4.4 K^2/m$ and the right $4 K^2/m$. Keeping the two terms inside one norm
    avoids the loss, and gives $4(m-1)K^2/m^2$.
    """
    pair = Neighbours(**rows)
    return norm(_row_term(pair)) + norm(_cross_term(pair)), _two_terms(pair.m)


@pv.identity(**ALGEBRA, cite=f"{DISPLAY_1}, line 5")
def lemma_7_step_7_collect(m: int, radius: float) -> pv.Sides:
    r"""$\frac{2K^2}{m} + \frac{2(m-1)K^2}{m^2} = \frac{4K^2}{m} - \frac{2K^2}{m^2}$."""
    return _two_terms(m, radius), _collected_terms(m, radius)


@pv.identity(**ALGEBRA, expect="refuted", cite=f"{DISPLAY_1}, line 5")
def lemma_7_step_8_factor(m: int, radius: float) -> pv.Sides:
    r"""$\frac{4K^2}{m} - \frac{2K^2}{m^2} = \frac{2K^2(m-1)}{m^2}$.

    Erratum (slip of the pen): The left side is $2K^2(2m-1)/m^2$. This is where the appendix loses the factor
    2 that the statement of Lemma 7 has.
    """
    return _collected_terms(m, radius), _printed_difference(m, radius)


@pv.inequality(**WITNESSED, expect="refuted", cite=f"{DISPLAY_1}, from end to end")
def lemma_7_step_9_bounded_difference(**rows: Any) -> pv.Sides:
    r"""$\|\Sigma_s - \Sigma_{s'}\| \le \frac{2K^2(m-1)}{m^2}$.

    The samples $S$ and $S'$ share $m - 1$ rows equal to $u$, and end with $a$ and with $c$.

    Erratum (false statement): The samples $(1, 1)$ and $(1, -1)$ have variances 0 and 1, where the bound is
    $1/2$. With 4 in place of 2 the bound is true, and these samples attain it.
    """
    pair = Neighbours(**rows)
    return pair.covariance_shift(), _printed_difference(pair.m)


@pv.inequality(**SUMMED, expect="refuted", cite="Alain, appendix, display 2", shows=shown.worst_deviation)
def lemma_7_step_10_mcdiarmid(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""With probability at least $1 - \delta$, $\|\Sigma_s - \Sigma_d\| - \mathbb{E} \|\Sigma_s - \Sigma_d\|
    \le \frac{K^2(m-1)}{\sqrt{m^3}} \sqrt{2 \ln \frac{1}{\delta}}$.

    The whole law is summed exactly, which tests every $\delta$ at once. In a witness, the left side is
    reached or passed with probability $\delta$.

    Erratum (false statement): McDiarmid's inequality is applied correctly, but to a bounded difference that
    is half the true one, so the right side should be doubled. On two tosses of a fair coin the left side is
    $1/2$ half the time, where the bound at $\delta = 1/2$ is 0.416.
    """
    sample, law = every_sample(source, m)
    return law.worst(law.centred(sample.covariance_gap), printed_deviation, m, source.radius)
