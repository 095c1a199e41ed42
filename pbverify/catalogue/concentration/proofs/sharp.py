"""A sound proof of a covariance radius below those of Lemmas 7 and 8. Throughout, u = v − v_d."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.concentration import mcdiarmid
from pbverify.catalogue.concentration.enumeration import every_sample
from pbverify.catalogue.concentration.proofs.matrices import length, norm, square
from pbverify.catalogue.concentration.proofs.neighbours import NEIGHBOURS, Neighbours
from pbverify.catalogue.concentration.spaces import RADII, SOURCES, SUMMED, TAILS

PROOF = "Our repair of Alain, appendix"


def _update(pair: Neighbours) -> np.ndarray:
    return (pair.m - 1) / pair.m**2 * (square(pair.old - pair.others) - square(pair.new - pair.others))


def _deviation(m: int, log_delta: Any, radius: float) -> Any:
    return mcdiarmid.deviation(m, log_delta, 4 * radius**2 * (m - 1) / m**2)


def _moment_errors(sample: pv.Sample) -> np.ndarray:
    """M = (1/m) Σ u_i u_i′ − Σ_d."""
    source = sample.source
    return np.tensordot(sample.weights, square(source.atoms - source.centre), 1) - source.covariance


def _fourth_moment(source: pv.FiniteSource) -> float:
    return source.weights @ length(source.atoms - source.centre) ** 4


def _polar_fourth_moment(offset: float, radius: float) -> float:
    """E‖u‖⁴ for the source on two opposite poles whose centre lies this far from 0."""
    return (radius**2 - offset**2) * (radius**2 + 3 * offset**2)


@pv.identity(**NEIGHBOURS, cite=f"{PROOF}, display 1")
def lemma_7_sharp_step_1_rank_one_update(**rows: Any) -> pv.Sides:
    r"""If the row $a$ gives way to $c$, and the other rows have the mean $o$, then
    $\Sigma_s - \Sigma_{s'} = \frac{m-1}{m^2} \left((a-o)(a-o)^\top - (c-o)(c-o)^\top\right)$.
    """
    pair = Neighbours(**rows)
    return pair.covariance_change, _update(pair)


@pv.inequality(**NEIGHBOURS, corrects="lemma_7_step_9_bounded_difference", cite=f"{PROOF}, display 1")
def lemma_7_sharp_step_2_bounded_difference(**rows: Any) -> pv.Sides:
    r"""$\frac{m-1}{m^2} \|(a-o)(a-o)^\top - (c-o)(c-o)^\top\| \le \frac{4K^2(m-1)}{m^2}$.

    The difference of two positive semidefinite matrices is no larger than the larger of them.
    """
    pair = Neighbours(**rows)
    return norm(_update(pair)), 4 * (pair.m - 1) / pair.m**2


@pv.inequality(**TAILS, corrects="lemma_7_step_10_mcdiarmid", cite=f"{PROOF}, display 2")
def lemma_7_sharp_step_3_mcdiarmid(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""With probability at least $1 - \delta$, $\|\Sigma_s - \Sigma_d\| - \mathbb{E} \|\Sigma_s - \Sigma_d\|
    \le \frac{2K^2(m-1)}{\sqrt{m^3}} \sqrt{2 \ln \frac{1}{\delta}}$.
    """
    sample, law = every_sample(source, m)
    return law.worst(law.centred(sample.covariance_gap), _deviation, m, source.radius)


@pv.identity(**SUMMED, cite=f"{PROOF}, displays 3 to 8")
def lemma_7_sharp_step_4_centring(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""With $u = v - v_d$ and $M = \frac{1}{m} \sum_i u_i u_i^\top - \Sigma_d$,
    $\Sigma_s - \Sigma_d = M - \bar{u} \bar{u}^\top$.
    """
    sample, _ = every_sample(source, m)
    offset = sample.centre - source.centre
    return sample.covariance - source.covariance, _moment_errors(sample) - square(offset)


@pv.inequality(**SUMMED, cite=f"{PROOF}, displays 3 to 8")
def lemma_7_sharp_step_5_triangle(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|\Sigma_s - \Sigma_d\| \le \mathbb{E} \|M\| + \mathbb{E} \|\bar{u}\|^2$."""
    sample, law = every_sample(source, m)
    return law.mean(sample.covariance_gap), law.mean(norm(_moment_errors(sample)) + sample.centre_gap**2)


@pv.inequality(**SUMMED, cite=f"{PROOF}, displays 3 to 8")
def lemma_7_sharp_step_6_bias(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|\bar{u}\|^2 \le \frac{K^2}{m}$.

    The rows are independent and centred, so the left side is $(\mathbb{E} \|v\|^2 - \|v_d\|^2) / m$.
    """
    sample, law = every_sample(source, m)
    return law.mean(sample.centre_gap**2), source.radius**2 / m


@pv.inequality(**SUMMED, cite=f"{PROOF}, displays 3 to 8")
def lemma_7_sharp_step_7_frobenius(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|M\| \le \sqrt{\mathbb{E} \|M\|_F^2}$.

    The operator norm is at most the Frobenius norm; then Jensen's inequality applies.
    """
    sample, law = every_sample(source, m)
    errors = _moment_errors(sample)
    return law.mean(norm(errors)), np.sqrt(law.mean(errors**2).sum())


@pv.inequality(**SUMMED, cite=f"{PROOF}, displays 3 to 8")
def lemma_7_sharp_step_8_independence(source: pv.FiniteSource, m: int) -> pv.Sides:
    r"""$\mathbb{E} \|M\|_F^2 \le \frac{1}{m} \mathbb{E} \|u\|^4$.

    The cross terms vanish, which leaves $(\mathbb{E} \|u\|^4 - \|\Sigma_d\|_F^2) / m$.
    """
    sample, law = every_sample(source, m)
    return law.mean(_moment_errors(sample) ** 2).sum(), _fourth_moment(source) / m


@pv.inequality(**SOURCES, cite=f"{PROOF}, displays 3 to 8")
def lemma_7_sharp_step_9_poles(source: pv.FiniteSource) -> pv.Sides:
    r"""With $r = \|v_d\|$, $\mathbb{E} \|u\|^4 \le (K^2 - r^2)(K^2 + 3r^2)$.

    Let $t$ be the coordinate of $v$ along $v_d$. Then $\|u\|^4 \le (K^2 + r^2 - 2rt)^2$, which is convex in
    $t$. Of all laws on $[-K, K]$ with mean $r$, the one on the two ends gives it the largest mean.
    """
    return _fourth_moment(source), _polar_fourth_moment(length(source.centre), source.radius)


@pv.inequality(share=pv.reals(0, 1), radius=RADII["radius"], cite=f"{PROOF}, displays 3 to 8")
def lemma_7_sharp_step_10_fourth_moment(share: float, radius: float) -> pv.Sides:
    r"""$(K^2 - r^2)(K^2 + 3r^2) \le \frac{4}{3} K^4$, with equality at $r^2 = K^2/3$."""
    return _polar_fourth_moment(share * radius, radius), 4 / 3 * radius**4


@pv.identity(**RADII, cite=f"{PROOF}, display 9")
def lemma_7_sharp_step_11_conclusion(m: int, radius: float, delta: float) -> pv.Sides:
    r"""The bounds on $\mathbb{E} \|M\|$, on $\mathbb{E} \|\bar{u}\|^2$ and on the deviation add up to the
    radius.
    """
    total = np.sqrt(4 / 3 * radius**4 / m) + radius**2 / m + _deviation(m, np.log(delta), radius)
    return total, pv.bounds.sharp_covariance_radius(m, delta, radius)
