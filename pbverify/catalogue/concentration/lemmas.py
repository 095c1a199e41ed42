"""How far a sample's centre and covariance stray from the source's."""

import numpy as np

import pbverify as pv
from pbverify.catalogue.assembly import steps_of
from pbverify.catalogue.concentration.proofs import (
    appendix_conclusion,
    appendix_deviation,
    appendix_symmetrisation,
    centre,
    sharp,
)
from pbverify.catalogue.concentration.proofs.appendix import printed_radius
from pbverify.catalogue.concentration.spaces import LEVELS, SAMPLES, SIZES, SMALL_SOURCES, SOURCES

APPENDIX = steps_of(appendix_deviation) + steps_of(appendix_symmetrisation) + steps_of(appendix_conclusion)


# Balls go through the failing samples of every case on the grid, so the samples are kept small.
@pv.bound(**SMALL_SOURCES, m=pv.integers(1, 10), delta=LEVELS, expect="refuted", cite="Alain, equation (3.1)")
def equation_3_1_printed(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""Lemma 3 holds for the empirical centre $v_s = \sum_{i=1}^m y_i x_i$: with probability at least $1 -
    \delta$, $\|v_d - v_s\| \le \frac{K}{\sqrt{m}} \left(2 + \sqrt{2 \ln \frac{1}{\delta}}\right)$.

    Erratum (slip of the pen): The sum lacks its factor $1/m$. Without it, a source that always gives the same
    unit vector has $\|v_d - v_s\| = m - 1$, which at $\delta = 0.05$ passes the radius from $m = 4$ on. The
    proof of Lemma 3 and everything after it use the mean, as intended.
    """
    total = m * sample.centre  # As printed: a sum, not a mean.
    gap = np.linalg.norm(source.centre - total, axis=-1)
    return gap, pv.bounds.centre_radius(m, delta, source.radius)


@pv.bound(
    **SAMPLES,
    corrects=equation_3_1_printed,
    steps=steps_of(centre),
    cite="Alain, Lemma 3",
    printed=True,
    featured=True,
)
def lemma_3(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability at least $1 - \delta$,
    $\|v_d - v_s\| \le \frac{K}{\sqrt{m}} \left(2 + \sqrt{2 \ln \frac{1}{\delta}}\right)$.

    Here $v = yx$ has length at most $K$, $v_d$ is its mean under the source, and $v_s$ its mean over $m$
    rows.
    """
    return sample.centre_gap, pv.bounds.centre_radius(m, delta, source.radius)


@pv.bound(**SAMPLES, cite="Alain, Lemma 3, with a smaller constant", printed=False)
def lemma_3_sharp(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability at least $1 - \delta$,
    $\|v_d - v_s\| \le \frac{K}{\sqrt{m}} \left(1 + \sqrt{2 \ln \frac{1}{\delta}}\right)$.

    The 2 of Lemma 3 is the price of symmetrisation, which a Euclidean norm does not need: by Jensen's
    inequality, $\mathbb{E} \|v_d - v_s\| \le \sqrt{\operatorname{tr} \Sigma_d / m} \le K / \sqrt{m}$.
    """
    saving = source.radius / np.sqrt(m)
    return sample.centre_gap, pv.bounds.centre_radius(m, delta, source.radius) - saving


@pv.bound(**SAMPLES, steps=APPENDIX, cite="Alain, Lemma 7", featured=True)
def lemma_7(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability at least $1 - \delta$, $\|\Sigma_s - \Sigma_d\|
    \le \frac{2K^2}{\sqrt{m^3}} \left((m-1) \sqrt{2 \ln \frac{1}{\delta}} + 2(m + \sqrt{m})\right)$.

    The matrices are the covariances of $v = yx$ over the sample, with divisor $m$, and under the source; the
    norm is the operator norm. The proof in the appendix breaks, but the lemma follows from `lemma_7_sharp`.
    """
    return sample.covariance_gap, pv.bounds.thesis_covariance_radius(m, delta, source.radius)


@pv.bound(
    **SOURCES,
    m=SIZES,
    log_delta=pv.reals(-2000, np.log(0.5)),
    cases=[{"source": "two-point:p=0.25", "m": 8000, "log_delta": -1400}],
    expect="refuted",
    cite="Alain, the appendix's last line",
)
def lemma_7_appendix_printed(sample: pv.Sample, source: pv.Source, m: int, log_delta: float) -> pv.Sides:
    r"""With probability at least $1 - \delta$, $\|\Sigma_s - \Sigma_d\|
    \le \frac{K^2}{\sqrt{m^3}} \left((m-1) \sqrt{2 \ln \frac{1}{\delta}} + 2(m + \sqrt{m})\right)$.

    Erratum (false statement): The appendix ends with half the radius of Lemma 7, because its bounded
    difference is half the true one. No simulation could show the failure, which needs a $\delta$ too small
    for a double, but an exact sum does. Lemma 7 as stated is safe, and so is the smaller radius of
    `lemma_7_sharp`.
    """
    return sample.covariance_gap, printed_radius(m, log_delta, source.radius)


@pv.bound(
    **SAMPLES | SMALL_SOURCES,
    corrects=lemma_7_appendix_printed,
    steps=steps_of(sharp),
    cite="Alain, the appendix's last line, repaired",
)
def lemma_7_sharp(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability at least $1 - \delta$, $\|\Sigma_s - \Sigma_d\|
    \le K^2 \left(\sqrt{\frac{4}{3m}} + \frac{1}{m}
    + \frac{2(m-1)}{\sqrt{m^3}} \sqrt{2 \ln \frac{1}{\delta}}\right)$.

    The proof keeps the plan of the appendix: McDiarmid's inequality, then a bound on the mean.
    """
    return sample.covariance_gap, pv.bounds.sharp_covariance_radius(m, delta, source.radius)


@pv.bound(**SAMPLES, cite="Alain, Lemma 8", featured=True)
def lemma_8(sample: pv.Sample, source: pv.Source, m: int, delta: float) -> pv.Sides:
    r"""With probability at least $1 - \delta$,
    $\|\Sigma_s - \Sigma_d\| \le \frac{2K^2}{\sqrt{m}} \left(2 + \sqrt{2 \ln \frac{2}{\delta}}\right)$.

    The thesis takes this from Shawe-Taylor and Cristianini. It also follows from `lemma_7_sharp`.
    """
    return sample.covariance_gap, pv.bounds.covariance_radius(m, delta, source.radius)
