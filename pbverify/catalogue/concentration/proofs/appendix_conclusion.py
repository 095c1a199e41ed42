"""The appendix's proof of Lemma 7, last part: the mean of each signed sum, and the radius."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.concentration.enumeration import SIGNS, every_draw, every_sample
from pbverify.catalogue.concentration.proofs import appendix, shown
from pbverify.catalogue.concentration.proofs.appendix import APPENDIX, printed_deviation, printed_radius
from pbverify.catalogue.concentration.proofs.matrices import largest_eigenvalue, length, norm, square
from pbverify.catalogue.concentration.spaces import ALGEBRA, RADII, SIGNED, SUMMED, summable

#: Sums over pairs of rows have m² matrices for each sample.
PAIRED = summable(3)


def _root_of_eigenvalue(terms: np.ndarray) -> np.ndarray:
    return np.sqrt(largest_eigenvalue((terms.mT @ terms).sum(axis=1)))


def _root_of_norms(terms: np.ndarray) -> np.ndarray:
    return np.sqrt((norm(terms) ** 2).sum(axis=1))


def _mean_single_sum(source: pv.FiniteSource, m: int) -> float:
    (rows, signs), law = every_draw(m, source, SIGNS)
    return 2 / m * law.mean(norm(appendix.single_sum(rows, signs)))


def _mean_double_sum(source: pv.FiniteSource, m: int) -> float:
    (rows, signs), law = every_draw(m, source, SIGNS)
    return 2 / m**2 * law.mean(norm(appendix.double_sum(rows, signs)))


def _single(root: Callable[[np.ndarray], np.ndarray], source: pv.FiniteSource, m: int) -> float:
    """(2/m) E root(the matrices v_i v_i′)."""
    (rows,), law = every_draw(m, source)
    return 2 / m * law.mean(root(square(rows)))


def _double(root: Callable[[np.ndarray], np.ndarray], source: pv.FiniteSource, m: int) -> float:
    """(2/m²) E root(the matrices v_i v_j′)."""
    (rows,), law = every_draw(m, source)
    return 2 / m**2 * law.mean(root(appendix.products(rows, rows)))


def _fourth_powers(source: pv.FiniteSource, m: int) -> float:
    (rows,), law = every_draw(m, source)
    return 2 / m * law.mean(np.sqrt((length(rows) ** 4).sum(axis=1)))


def _single_limit(m: int, radius: float) -> float:
    return 2 / m * np.sqrt(m * radius**4)


def _double_limit(m: int, radius: float) -> float:
    return 2 / m**2 * np.sqrt(m**2 * radius**4)


def _three_terms(m: int, log_delta: Any, radius: float) -> Any:
    return printed_deviation(m, log_delta, radius) + 2 * radius**2 / np.sqrt(m) + 2 * radius**2 / m


@pv.identity(**SIGNED, expect="refuted", cite=f"{APPENDIX}, display 7, line 1")
def lemma_7_step_22_signs_cancel_once(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m} \mathbb{E} \sqrt{\lambda_{\max}(\sum_{i,j} b_i b_j (v_i v_i^\top)^\top v_j v_j^\top)} =
    \frac{2}{m} \mathbb{E} \sqrt{\lambda_{\max}(\sum_i (v_i v_i^\top)^\top v_i v_i^\top)}$.

    The $m$ rows $v_i$ come from the source, and the $b_i$ are independent fair signs.

    Erratum (false statement): The products $b_i b_j$ average to 0 only where the expectation reaches them,
    and here a root and an eigenvalue stand in the way: two rows equal to 1 give 1 against $\sqrt{2}$. The
    display's conclusion is right all the same. Bound the operator norm by the Frobenius norm, and Jensen's
    inequality leads to $2K^2/\sqrt{m}$ as in (3.5).
    """
    return _mean_single_sum(source, m), _single(_root_of_eigenvalue, source, m)


@pv.identity(**SUMMED, expect="refuted", cite=f"{APPENDIX}, display 7, line 2")
def lemma_7_step_23_eigenvalue_of_single_sum(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m} \mathbb{E} \sqrt{\lambda_{\max}(\sum_i (v_i v_i^\top)^\top v_i v_i^\top)} = \frac{2}{m}
    \mathbb{E} \sqrt{\sum_i \|v_i v_i^\top\|^2}$.

    The $m$ rows $v_i$ come from the source.

    Erratum (slip of the pen): The sign should be $\le$, which is all that the proof needs. Largest
    eigenvalues add up only when the rows are parallel: two orthogonal unit rows give 1 against $\sqrt{2}$.
    """
    return _single(_root_of_eigenvalue, source, m), _single(_root_of_norms, source, m)


@pv.identity(**SUMMED, cite=f"{APPENDIX}, display 7, line 3")
def lemma_7_step_24_rank_one_norm(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m} \mathbb{E} \sqrt{\sum_i \|v_i v_i^\top\|^2}
    = \frac{2}{m} \mathbb{E} \sqrt{\sum_i \|v_i\|^4}$.
    """
    return _single(_root_of_norms, source, m), _fourth_powers(source, m)


@pv.inequality(**SUMMED, cite=f"{APPENDIX}, display 7, line 4")
def lemma_7_step_25_bounded_rows(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m} \mathbb{E} \sqrt{\sum_i \|v_i\|^4} \le \frac{2}{m} \sqrt{m K^4}$."""
    return _fourth_powers(source, m), _single_limit(m, source.radius)


@pv.identity(**ALGEBRA, cite=f"{APPENDIX}, display 7, line 5")
def lemma_7_step_26_simplify_single_sum(m: int, radius: float) -> pv.Sides:
    r"""$\frac{2}{m} \sqrt{m K^4} = \frac{2K^2}{\sqrt{m}}$."""
    return _single_limit(m, radius), 2 * radius**2 / np.sqrt(m)


@pv.identity(**SIGNED, expect="refuted", cite=f"{APPENDIX}, display 8, line 1")
def lemma_7_step_27_signs_cancel_twice(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m^2} \mathbb{E} \sqrt{\lambda_{\max}(\sum_{i,j,p,q} b_i b_p (v_i v_j^\top)^\top v_p
    v_q^\top)} = \frac{2}{m^2} \mathbb{E} \sqrt{\lambda_{\max}(\sum_{i,j} (v_i v_j^\top)^\top v_i v_j^\top)}$.

    The $m$ rows $v_i$ come from the source, and the $b_i$ are independent fair signs.

    Erratum (false statement): Again the expectation cannot pass the root. Even if it could, the signs would
    remove only the terms with $i \ne p$: those with $j \ne q$ carry no sign, so $m^3$ terms remain. Factor
    the sum instead, as $(\sum_i b_i v_i)(\sum_j v_j)^\top$. The first factor has a mean length of at most
    $K\sqrt{m}$ and the second a length of at most $Km$, so the left side is at most $2K^2/\sqrt{m}$.
    """
    return _mean_double_sum(source, m), _double(_root_of_eigenvalue, source, m)


@pv.identity(**PAIRED, expect="refuted", cite=f"{APPENDIX}, display 8, line 2")
def lemma_7_step_28_eigenvalue_of_double_sum(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m^2} \mathbb{E} \sqrt{\lambda_{\max}(\sum_{i,j} (v_i v_j^\top)^\top v_i v_j^\top)} =
    \frac{2}{m^2} \mathbb{E} \sqrt{\sum_{i,j} \|v_i v_j^\top\|^2}$.

    The $m$ rows $v_i$ come from the source.

    Erratum (slip of the pen): The sign should be $\le$ here too, with equality for parallel rows.
    """
    return _double(_root_of_eigenvalue, source, m), _double(_root_of_norms, source, m)


@pv.inequality(**PAIRED, cite=f"{APPENDIX}, display 8, line 2")
def lemma_7_step_29_bounded_products(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m^2} \mathbb{E} \sqrt{\sum_{i,j} \|v_i v_j^\top\|^2} \le \frac{2}{m^2} \sqrt{m^2 K^4}$."""
    return _double(_root_of_norms, source, m), _double_limit(m, source.radius)


@pv.identity(**ALGEBRA, cite=f"{APPENDIX}, display 8, line 3")
def lemma_7_step_30_simplify_double_sum(m: int, radius: float) -> pv.Sides:
    r"""$\frac{2}{m^2} \sqrt{m^2 K^4} = \frac{2K^2}{m}$."""
    return _double_limit(m, radius), 2 * radius**2 / m


@pv.inequality(**SIGNED, expect="refuted", cite=f"{APPENDIX}, display 8, from end to end")
def lemma_7_step_31_mean_double_sum(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m^2} \mathbb{E} \|\sum_{i,j} b_i v_i v_j^\top\| \le \frac{2K^2}{m}$.

    The $m$ rows $v_i$ come from the source, and the $b_i$ are independent fair signs.

    Erratum (false statement): The double sum is $(\sum_i b_i v_i)(\sum_j v_j)^\top$, and its second factor
    grows like $m$. Three rows equal to 1 give 1 against $2/3$. The bound that holds is $2K^2/\sqrt{m}$.
    """
    return _mean_double_sum(source, m), 2 * source.radius**2 / m


@pv.inequality(
    p=pv.reals(0.01, 0.5),
    m=pv.integers(1, 20_000),
    expect="refuted",
    cite=f"{APPENDIX}, display 9, line 1",
    shows=shown.worst_coin,
)
def lemma_7_step_32_conclusion(p: float, m: int) -> pv.Sides:
    r"""With probability at least $1 - \delta$, $\|\Sigma_s - \Sigma_d\| \le \frac{K^2(m-1)}{\sqrt{m^3}}
    \sqrt{2 \ln \frac{1}{\delta}} + \frac{2K^2}{\sqrt{m}} + \frac{2K^2}{m}$.

    The text has $R$ for $K$ in the middle term. The source is $+1$ with probability $p$ and otherwise $-1$,
    and every $\delta$ is tested at once. In a witness, $k$ of the $m$ rows are $+1$, and a left side that
    large has probability $\delta$.

    Erratum (false statement): The first term is half of what McDiarmid's inequality gives. The other two make
    up for it until $m$ is in the thousands and $\delta$ far too small to simulate. Doubling it makes the line
    true.
    """
    sample, law = every_sample(pv.finite_source([1, -1], [p, 1 - p]), m)
    # The rows are ±1, so a variance is 1 less a squared mean. That is less work in balls than `covariance_gap`.
    gap = np.abs((sample.weights @ [1, -1]) ** 2 - (2 * p - 1) ** 2)
    return law.worst(gap, _three_terms, m, 1)


@pv.identity(**RADII, cite=f"{APPENDIX}, display 9, line 2")
def lemma_7_step_33_common_factor(m: int, radius: float, delta: float) -> pv.Sides:
    r"""$\frac{K^2(m-1)}{\sqrt{m^3}} \sqrt{2 \ln \frac{1}{\delta}} + \frac{2K^2}{\sqrt{m}} + \frac{2K^2}{m}
    = \frac{K^2}{\sqrt{m^3}} \left((m-1) \sqrt{2 \ln \frac{1}{\delta}} + 2(m + \sqrt{m})\right)$.
    """
    return _three_terms(m, np.log(delta), radius), printed_radius(m, np.log(delta), radius)


@pv.identity(**RADII, cite=f"{APPENDIX}, display 9, and Lemma 7")
def lemma_7_step_34_half_the_lemma(m: int, radius: float, delta: float) -> pv.Sides:
    r"""The radius that the appendix ends with is half of that of Lemma 7.

    The lemma's factor 2 is what keeps it true.
    """
    return printed_radius(m, np.log(delta), radius), pv.bounds.thesis_covariance_radius(m, delta, radius) / 2
