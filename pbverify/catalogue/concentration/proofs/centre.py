"""The printed proof of Lemma 3. It writes z for what is v = yx here."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.concentration import spaces
from pbverify.catalogue.concentration.enumeration import SIGNS, every_draw, every_sample
from pbverify.catalogue.concentration.proofs.matrices import length
from pbverify.catalogue.concentration.proofs.neighbours import NEIGHBOURS, Neighbours
from pbverify.catalogue.concentration.spaces import GHOSTED, SIGNED, SUMMED, SYMMETRISED, TAILS

PROOF = "Alain, proof of Lemma 3"
DEVIATIONS = TAILS | {"epsilon": pv.reals(0.01, 2)}


def _tail_bound(m: int, epsilon: float, radius: float) -> float:
    return np.exp(-m * epsilon**2 / (2 * radius**2))


def _deviation(m: int, log_delta: Any, radius: float) -> Any:
    return np.sqrt(-2 * radius**2 / m * log_delta)


def _chance_within(source: pv.FiniteSource, m: int, epsilon: float) -> float:
    sample, law = every_sample(source, m)
    return law.mean(law.centred(sample.centre_gap) <= epsilon)


def _signed_difference(source: pv.FiniteSource, m: int) -> float:
    (rows, ghost, signs), law = every_draw(m, source, source, SIGNS)
    return law.mean(length((signs * ghost).sum(axis=1) - (signs * rows).sum(axis=1))) / m


def _two_signed_sums(source: pv.FiniteSource, m: int) -> float:
    (rows, ghost, signs), law = every_draw(m, source, source, SIGNS)
    return law.mean(length((signs * ghost).sum(axis=1)) + length((signs * rows).sum(axis=1))) / m


def _twice_signed_sum(source: pv.FiniteSource, m: int) -> float:
    (rows, signs), law = every_draw(m, source, SIGNS)
    return 2 / m * law.mean(length((signs * rows).sum(axis=1)))


def _root_of_all_products(source: pv.FiniteSource, m: int) -> float:
    (rows, signs), law = every_draw(m, source, SIGNS)
    return 2 / m * np.sqrt(law.mean(((signs @ signs.mT) * (rows @ rows.mT)).sum(axis=(1, 2))))


def _root_of_squares(source: pv.FiniteSource, m: int) -> float:
    (rows,), law = every_draw(m, source)
    return 2 / m * np.sqrt(law.mean((length(rows) ** 2).sum(axis=1)))


def _root_of_radii(m: int, radius: float) -> float:
    return 2 / m * np.sqrt(m * radius**2)


@pv.inequality(**NEIGHBOURS, source=pv.sources("n"), cite=f"{PROOF}, display 2, lines 1 and 2")
def lemma_3_step_1_reverse_triangle(source: pv.Source, **rows: Any) -> pv.Sides:
    r"""For samples $S$ and $S'$ that differ in row $k$,
    $\left| \|v_d - v_s\| - \|v_d - v_{s'}\| \right| \le \|v_s - v_{s'}\|$.
    """
    pair = Neighbours(**rows)
    before, after = length(source.centre - pair.centres)
    return abs(before - after), pair.centre_shift()


@pv.identity(**NEIGHBOURS, cite=f"{PROOF}, display 2, line 2")
def lemma_3_step_2_shared_rows_cancel(**rows: Any) -> pv.Sides:
    r"""$\|v_s - v_{s'}\| = \frac{1}{m} \|v_k - v'_k\|$."""
    pair = Neighbours(**rows)
    return pair.centre_shift(), length(pair.old - pair.new) / pair.m


@pv.inequality(**NEIGHBOURS, cite=f"{PROOF}, display 2, line 3")
def lemma_3_step_3_bounded_difference(**rows: Any) -> pv.Sides:
    r"""$\frac{1}{m} \|v_k - v'_k\| \le \frac{2K}{m}$."""
    pair = Neighbours(**rows)
    return length(pair.old - pair.new) / pair.m, 2 / pair.m


@pv.inequality(**DEVIATIONS, expect="refuted", cite=f"{PROOF}, display 3")
def lemma_3_step_4_mcdiarmid_printed(source: pv.FiniteSource, m: int, epsilon: float) -> pv.Sides:
    r"""With $f = \|v_d - v_s\|$, $P(f - \mathbb{E} f \le \epsilon) \le 1 - \exp(-m \epsilon^2 / (2K^2))$.

    Erratum (slip of the pen): Passing to the complementary event turns McDiarmid's inequality round, so the
    second $\le$ should be $\ge$. For a point mass the left side is 1. The rest of the proof uses the right
    direction, and nothing else needs to change.
    """
    # As printed: the sides are the wrong way round.
    return _chance_within(source, m, epsilon), 1 - _tail_bound(m, epsilon, source.radius)


@pv.inequality(**DEVIATIONS, corrects=lemma_3_step_4_mcdiarmid_printed, cite=f"{PROOF}, display 3")
def lemma_3_step_4_mcdiarmid(source: pv.FiniteSource, m: int, epsilon: float) -> pv.Sides:
    r"""With $f = \|v_d - v_s\|$, $P(f - \mathbb{E} f \le \epsilon) \ge 1 - \exp(-m \epsilon^2 / (2K^2))$."""
    return 1 - _tail_bound(m, epsilon, source.radius), _chance_within(source, m, epsilon)


@pv.identity(**spaces.ALGEBRA, epsilon=pv.reals(1e-4, 2, log=True), cite=f"{PROOF}, display 3")
def lemma_3_step_5_exponent(m: int, radius: float, epsilon: float) -> pv.Sides:
    r"""$\exp(-2 \epsilon^2 / \sum_{i=1}^m (2K/m)^2) = \exp(-m \epsilon^2 / (2K^2))$."""
    return np.exp(-2 * epsilon**2 / (m * (2 * radius / m) ** 2)), _tail_bound(m, epsilon, radius)


@pv.identity(**spaces.RADII, cite=f"{PROOF}, display 4")
def lemma_3_step_6_solve_for_epsilon(m: int, radius: float, delta: float) -> pv.Sides:
    r"""At $\epsilon = \sqrt{\frac{2K^2}{m} \ln \frac{1}{\delta}}$, $\exp(-m \epsilon^2 / (2K^2))
    = \delta$.
    """
    return np.log(_tail_bound(m, _deviation(m, np.log(delta), radius), radius)), np.log(delta)


@pv.inequality(**TAILS, cite="Alain, equation (3.4)")
def lemma_3_step_7_deviation(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""With probability at least $1 - \delta$,
    $\|v_d - v_s\| - \mathbb{E} \|v_d - v_s\| \le \sqrt{\frac{2K^2}{m} \ln \frac{1}{\delta}}$.

    The whole law is summed exactly, which tests every $\delta$ at once.
    """
    sample, law = every_sample(source, m)
    return law.worst(law.centred(sample.centre_gap), _deviation, m, source.radius)


@pv.identity(**SUMMED, cite=f"{PROOF}, display 6")
def lemma_3_step_8_unbiased_centre(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""For a ghost sample $\tilde{S}$ of $m$ rows, $v_d = \mathbb{E} v_{\tilde{s}}$."""
    ghost, law = every_sample(source, m)
    return source.centre, law.mean(ghost.centre)


@pv.identity(**GHOSTED, cite=f"{PROOF}, display 7, line 1")
def lemma_3_step_9_ghost_sample(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|v_d - v_s\| = \mathbb{E}_S \|\mathbb{E}_{\tilde{S}} (v_{\tilde{s}} - v_s)\|$."""
    sample, law = every_sample(source, m)
    return law.mean(sample.centre_gap), law.gap_to_mean_ghost(sample.centre, length)


@pv.inequality(**GHOSTED, cite=f"{PROOF}, display 7, line 2")
def lemma_3_step_10_convexity(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E}_S \|\mathbb{E}_{\tilde{S}} (v_{\tilde{s}} - v_s)\|
    \le \mathbb{E} \|v_{\tilde{s}} - v_s\|$.
    """
    sample, law = every_sample(source, m)
    return law.gap_to_mean_ghost(sample.centre, length), law.gap_to_ghost(sample.centre, length)


@pv.identity(**SYMMETRISED, cite=f"{PROOF}, display 8")
def lemma_3_step_11_symmetrisation(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""With fair signs $b_i$,
    $\mathbb{E} \|v_{\tilde{s}} - v_s\| = \frac{1}{m} \mathbb{E} \|\sum_i b_i \tilde{v}_i - \sum_i b_i v_i\|$.
    """
    sample, law = every_sample(source, m)
    return law.gap_to_ghost(sample.centre, length), _signed_difference(source, m)


@pv.inequality(**SYMMETRISED, cite=f"{PROOF}, display 9, line 1")
def lemma_3_step_12_triangle(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{1}{m} \mathbb{E} \|\sum_i b_i \tilde{v}_i - \sum_i b_i v_i\|
    \le \frac{1}{m} \mathbb{E} (\|\sum_i b_i \tilde{v}_i\| + \|\sum_i b_i v_i\|)$.
    """
    return _signed_difference(source, m), _two_signed_sums(source, m)


@pv.identity(**SYMMETRISED, cite=f"{PROOF}, display 9, line 2")
def lemma_3_step_13_same_law(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{1}{m} \mathbb{E} (\|\sum_i b_i \tilde{v}_i\| + \|\sum_i b_i v_i\|)
    = \frac{2}{m} \mathbb{E} \|\sum_i b_i v_i\|$.
    """
    return _two_signed_sums(source, m), _twice_signed_sum(source, m)


@pv.inequality(**SIGNED, cite="Alain, equation (3.5), line 1")
def lemma_3_step_14_jensen(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m} \mathbb{E} \|\sum_i b_i v_i\|
    \le \frac{2}{m} \sqrt{\mathbb{E} \sum_{i,j} b_i b_j v_i^\top v_j}$.
    """
    return _twice_signed_sum(source, m), _root_of_all_products(source, m)


@pv.identity(**SIGNED, cite="Alain, equation (3.5), line 2")
def lemma_3_step_15_signs_cancel(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m} \sqrt{\mathbb{E} \sum_{i,j} b_i b_j v_i^\top v_j}
    = \frac{2}{m} \sqrt{\mathbb{E} \sum_i \|v_i\|^2}$.
    """
    return _root_of_all_products(source, m), _root_of_squares(source, m)


@pv.inequality(**SUMMED, cite="Alain, equation (3.5), line 3")
def lemma_3_step_16_bounded_rows(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\frac{2}{m} \sqrt{\mathbb{E} \sum_i \|v_i\|^2} \le \frac{2}{m} \sqrt{m K^2}$."""
    return _root_of_squares(source, m), _root_of_radii(m, source.radius)


@pv.identity(**spaces.ALGEBRA, cite="Alain, equation (3.5), line 3")
def lemma_3_step_17_simplify(m: int, radius: float) -> pv.Sides:
    r"""$\frac{2}{m} \sqrt{m K^2} = \frac{2K}{\sqrt{m}}$."""
    return _root_of_radii(m, radius), 2 * radius / np.sqrt(m)


@pv.inequality(**TAILS, cite=f"{PROOF}, last display")
def lemma_3_step_18_conclusion(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""With probability at least $1 - \delta$,
    $\|v_d - v_s\| - \frac{2K}{\sqrt{m}} \le \sqrt{\frac{2K^2}{m} \ln \frac{1}{\delta}}$.
    """
    sample, law = every_sample(source, m)
    return law.worst(sample.centre_gap - 2 * source.radius / np.sqrt(m), _deviation, m, source.radius)
