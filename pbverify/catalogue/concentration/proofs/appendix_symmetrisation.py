"""The appendix's proof of Lemma 7, second part: a ghost sample, and random signs."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.concentration.enumeration import SIGNS, every_draw, every_sample
from pbverify.catalogue.concentration.proofs.appendix import APPENDIX, double_sum, products, single_sum
from pbverify.catalogue.concentration.proofs.matrices import largest_eigenvalue, norm
from pbverify.catalogue.concentration.spaces import GHOSTED, SIGNED, SUMMED, SYMMETRISED, summable

#: Both samples in one dimension, written out so that a witness shows them. The first `flips` signs are −1.
WRITTEN_OUT: dict[str, Any] = {
    "m": pv.integers(1, 8),
    "rows": pv.vectors("m", -1, 1),
    "ghost": pv.vectors("m", -1, 1),
    "flips": pv.integers(0, 8),
    "shows": lambda m, flips: {"flips": _signs(m, flips)[:, 0]},
    "symbols": {"rows": "v", "ghost": r"\tilde{v}", "flips": "b"},
}


def _signs(m: int, flips: int) -> np.ndarray:
    return np.where(np.arange(m) < flips, -1, 1)[:, None]


def _signed_terms(rows: np.ndarray, ghost: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    m = rows.shape[-2]
    first = single_sum(rows, signs) - single_sum(ghost, signs)
    return first / m, (double_sum(ghost, signs) - double_sum(rows, signs)) / m**2


def _without_ghost(rows: np.ndarray, signs: np.ndarray) -> Any:
    m = rows.shape[-2]
    return 2 / m * norm(single_sum(rows, signs)) + 2 / m**2 * norm(double_sum(rows, signs))


@pv.identity(**SUMMED, expect="refuted", cite=f"{APPENDIX}, before display 3")
def lemma_7_step_11_unbiased_covariance(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""For a ghost sample $\tilde{S}$ of $m$ rows, $\mathbb{E} \Sigma_{\tilde{s}} = \Sigma_d$.

    Erratum (false statement): With the divisor $m$ of (3.7),
    $\mathbb{E} \Sigma_{\tilde{s}} = \frac{m-1}{m} \Sigma_d$: a single row has no spread at all. The bias adds
    at most $K^2/m$ to the bound.
    """
    ghost, law = every_sample(source, m)
    return law.mean(ghost.covariance), source.covariance


@pv.identity(**SUMMED, expect="refuted", cite=f"{APPENDIX}, display 3, line 1")
def lemma_7_step_12_ghost_sample(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|\Sigma_s - \Sigma_d\| = \mathbb{E}_S \|\Sigma_s - \mathbb{E}_{\tilde{S}}
    \Sigma_{\tilde{s}}\|$.

    The ghost sample $\tilde{S}$ is another $m$ rows from the source.

    Erratum (false statement): This inherits the bias of $\Sigma_{\tilde{s}}$. It is true with $\le$, once
    $\|\Sigma_d\| / m$ is added on the right.
    """
    sample, law = every_sample(source, m)
    return law.mean(sample.covariance_gap), law.mean(norm(law.centred(sample.covariance)))


@pv.identity(**GHOSTED, cite=f"{APPENDIX}, display 3, line 2")
def lemma_7_step_13_linearity(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E}_S \|\Sigma_s - \mathbb{E}_{\tilde{S}} \Sigma_{\tilde{s}}\|
    = \mathbb{E}_S \|\mathbb{E}_{\tilde{S}} (\Sigma_s - \Sigma_{\tilde{s}})\|$.
    """
    sample, law = every_sample(source, m)
    return law.mean(norm(law.centred(sample.covariance))), law.gap_to_mean_ghost(sample.covariance, norm)


@pv.inequality(**GHOSTED, cite=f"{APPENDIX}, display 3, line 3")
def lemma_7_step_14_convexity(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E}_S \|\mathbb{E}_{\tilde{S}} (\Sigma_s - \Sigma_{\tilde{s}})\|
    \le \mathbb{E} \|\Sigma_s - \Sigma_{\tilde{s}}\|$.
    """
    sample, law = every_sample(source, m)
    return law.gap_to_mean_ghost(sample.covariance, norm), law.gap_to_ghost(sample.covariance, norm)


@pv.identity(**WRITTEN_OUT, expect="refuted", cite=f"{APPENDIX}, display 4, line 1")
def lemma_7_step_15_symmetrisation(m: int, rows: np.ndarray, ghost: np.ndarray, flips: int) -> pv.Sides:
    r"""For signs $b_i$, $\|\Sigma_s - \Sigma_{\tilde{s}}\| = \|\frac{1}{m} F + \frac{1}{m^2} G\|$, where $F =
    \sum_i b_i (v_i v_i^\top - \tilde{v}_i \tilde{v}_i^\top)$ and $G = \sum_{i,j} b_i (\tilde{v}_i
    \tilde{v}_j^\top - v_i v_j^\top)$.

    The sample $S$ has the rows $v_i$, its ghost $\tilde{S}$ the rows $\tilde{v}_i$, and the $b_i$ are signs.

    Erratum (false statement): Symmetrisation equates two laws, and does not hold sample by sample. With rows
    $(1, -1)$, a ghost at 0 and opposite signs, the left side is 1 and the right side 0. The signs are not
    needed: centre the rows at $v_d$, as `lemma_7_sharp` does.
    """
    first, second = _signed_terms(rows[:, None], ghost[:, None], _signs(m, flips))
    return abs(rows.var() - ghost.var()), norm(first + second)


@pv.identity(**SYMMETRISED, expect="refuted", cite=f"{APPENDIX}, display 4, line 1, read in expectation")
def lemma_7_step_16_symmetrisation_in_mean(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|\Sigma_s - \Sigma_{\tilde{s}}\| = \mathbb{E} \|\frac{1}{m} F + \frac{1}{m^2} G\|$, where
    $F = \sum_i b_i (v_i v_i^\top - \tilde{v}_i \tilde{v}_i^\top)$ and $G = \sum_{i,j} b_i (\tilde{v}_i
    \tilde{v}_j^\top - v_i v_j^\top)$.

    The rows $v_i$ of $S$ and $\tilde{v}_i$ of its ghost $\tilde{S}$ come from the source, and the $b_i$ are
    fair signs.

    Erratum (false statement): Taking expectations does not mend the line. Exchanging $v_i$ with $\tilde{v}_i$
    changes the sign of a term of $F$, but in $G$ it mixes the two samples. Centring the rows at $v_d$ first
    leaves a single sum and a remainder of order $1/m$, and then no signs are needed.
    """
    sample, law = every_sample(source, m)
    draws, signed_law = every_draw(m, source, source, SIGNS)
    first, second = _signed_terms(*draws)
    return law.gap_to_ghost(sample.covariance, norm), signed_law.mean(norm(first + second))


@pv.inequality(**SYMMETRISED, cite=f"{APPENDIX}, display 4, line 2")
def lemma_7_step_17_triangle(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\|\frac{1}{m} F + \frac{1}{m^2} G\| \le \frac{1}{m} \|F\| + \frac{1}{m^2} \|G\|$, for all samples and
    signs.
    """
    draws, _ = every_draw(m, source, source, SIGNS)
    first, second = _signed_terms(*draws)
    return norm(first + second), norm(first) + norm(second)


@pv.inequality(**WRITTEN_OUT, expect="refuted", cite=f"{APPENDIX}, display 5")
def lemma_7_step_18_drop_the_ghost(m: int, rows: np.ndarray, ghost: np.ndarray, flips: int) -> pv.Sides:
    r"""$\|\Sigma_s - \Sigma_{\tilde{s}}\| \le \frac{2}{m} \|\sum_i b_i v_i v_i^\top\| + \frac{2}{m^2}
    \|\sum_{i,j} b_i v_i v_j^\top\|$.

    The sample $S$ has the rows $v_i$, its ghost $\tilde{S}$ the rows $\tilde{v}_i$, and the $b_i$ are signs.

    Erratum (false statement): The two samples have the same law but not the same rows: if $S$ is all 0 the
    right side vanishes, whatever the ghost is. It is only in expectation that the ghost's terms equal the
    sample's: $\mathbb{E} \|F\| \le 2\,\mathbb{E} \|\sum_i b_i v_i v_i^\top\|$ is true of the $F$ of display
    4, and likewise for $G$.
    """
    return abs(rows.var() - ghost.var()), _without_ghost(rows[:, None], _signs(m, flips))


@pv.identity(**SIGNED, cite=f"{APPENDIX}, before display 6")
def lemma_7_step_19_single_sum_as_eigenvalue(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\|\sum_i b_i v_i v_i^\top\|^2
    = \lambda_{\max}(\sum_{i,j} b_i b_j (v_i v_i^\top)^\top v_j v_j^\top)$.
    """
    (rows, signs), _ = every_draw(m, source, SIGNS)
    # The term (i, j) is b_i v_i (v_i′v_j) b_j v_j′, so the Gram matrix stands for m² products of matrices.
    pairs = (signs * rows).mT @ (rows @ rows.mT) @ (signs * rows)
    return norm(single_sum(rows, signs)) ** 2, largest_eigenvalue(pairs)


@pv.identity(**summable(3, signs=True), cite=f"{APPENDIX}, before display 6")
def lemma_7_step_20_double_sum_as_eigenvalue(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\|\sum_{i,j} b_i v_i v_j^\top\|^2
    = \lambda_{\max}(\sum_{i,j,p,q} b_i b_p (v_i v_j^\top)^\top v_p v_q^\top)$.
    """
    (rows, signs), _ = every_draw(m, source, SIGNS)
    # The term (i, j, p, q) is the number b_i b_p v_i′v_p times the matrix v_j v_q′.
    numbers, matrices = (signs * rows) @ (signs * rows).mT, products(rows, rows).sum(axis=1)
    quadruples = numbers.sum(axis=(1, 2), keepdims=True) * matrices
    return norm(double_sum(rows, signs)) ** 2, largest_eigenvalue(quadruples)


@pv.inequality(**SIGNED, cite=f"{APPENDIX}, display 6")
def lemma_7_step_21_mean_gap(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|\Sigma_s - \Sigma_d\| \le \frac{2}{m} \mathbb{E} \|\sum_i b_i v_i v_i^\top\|
    + \frac{2}{m^2} \mathbb{E} \|\sum_{i,j} b_i v_i v_j^\top\|$.

    The text writes both norms as eigenvalues. The steps before do not prove this line, but the search finds
    no small sample that breaks it.
    """
    sample, law = every_sample(source, m)
    (rows, signs), signed_law = every_draw(m, source, SIGNS)
    return law.mean(sample.covariance_gap), signed_law.mean(_without_ghost(rows, signs))
