"""The general theorem and its two classic cases, each against the worst posterior on a finite class."""

from typing import Any

import numpy as np

import pbverify as pv
from pbverify.catalogue.pac_bayes.comparators import KL, LINEAR, SQUARE, Comparator, catoni, log_moment
from pbverify.catalogue.pac_bayes.spaces import CROWDED_CLASSES, FINITE_CLASSES, POSTERIORS
from pbverify.catalogue.pac_bayes.terms import budget

#: Every posterior on a finite class.
LEARNING = FINITE_CLASSES | {"q": POSTERIORS}
#: The tolerance is that of `log_moment`, which finds a supremum on a grid.
GENERAL: dict[str, Any] = {
    "q": POSTERIORS,
    "comparator": pv.choices(KL, SQUARE, LINEAR, catoni(0.5), catoni(5)),
    "tolerance": 1e-9,
}


def _risks(sample: pv.Sample, q: np.ndarray) -> pv.Sides:
    return np.vecdot(q, sample.centre), q @ sample.source.centre


@pv.bound(**CROWDED_CLASSES, **GENERAL, cite="Alain, Theorem 1", expect="refuted")
def theorem_1_printed(
    sample: pv.Sample, q: np.ndarray, comparator: Comparator, n: int, m: int, delta: float
) -> pv.Sides:
    r"""With probability $1-\delta$, every posterior satisfies $\Delta(R_s(Q), R_d(Q)) \le
    \frac{1}{n}\left[\mathrm{KL}(Q\|P) + \ln\frac{I_\Delta(m)}{\delta}\right]$.

    In the thesis $n$ is the dimension. The class here has one classifier for each of the $n$ coordinates, and
    the prior is uniform. A row of the source holds each classifier's loss on one example, and $I_\Delta(m) =
    \sup_r \mathbb{E}\, e^{m\Delta(k/m,\, r)}$ for $k \sim \mathrm{Binomial}(m, r)$.

    Erratum (slip of the pen): The factor should be $1/m$, as it is in both cases that section 2.2 draws from
    the theorem. With $1/n$, adding coordinates would tighten the bound without a single new example.
    """
    complexity = pv.kl(q, np.full(n, 1 / n)) + log_moment(comparator, m) - np.log(delta)
    return comparator(*_risks(sample, q)), complexity / n  # As printed: n for m.


@pv.costly(2)
@pv.bound(**FINITE_CLASSES, **GENERAL, cite="Alain, Theorem 1, corrected", corrects=theorem_1_printed)
def theorem_1(
    sample: pv.Sample, prior: np.ndarray, q: np.ndarray, comparator: Comparator, m: int, delta: float
) -> pv.Sides:
    r"""For any convex $\Delta$, with probability $1-\delta$, every posterior satisfies
    $\Delta(R_s(Q), R_d(Q)) \le \frac{1}{m}\left[\mathrm{KL}(Q\|P) + \ln\frac{I_\Delta(m)}{\delta}\right]$,
    where $I_\Delta(m) = \sup_r \mathbb{E}\, e^{m\Delta(k/m,\, r)}$ for $k \sim \mathrm{Binomial}(m, r)$.

    The theorem is due to Bégin et al. It is tested with $I_\Delta(m)$ computed from this definition, and on
    each sample against the posterior that comes nearest to breaking it.
    """
    return comparator(*_risks(sample, q)), (pv.kl(q, prior) + log_moment(comparator, m) - np.log(delta)) / m


@pv.bound(**LEARNING, cite="Alain, McAllester's bound (section 2.2)")
def mcallester(sample: pv.Sample, prior: np.ndarray, q: np.ndarray, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every posterior satisfies
    $|R_d(Q) - R_s(Q)| \le \sqrt{\frac{1}{2m}\left[\mathrm{KL}(Q\|P) + \ln\frac{2\sqrt{m}}{\delta}\right]}$.

    The thesis keeps the upper limit on $R_d(Q)$. Both sides are tested, against the worst posterior.
    """
    return np.abs(np.subtract(*_risks(sample, q))), np.sqrt(budget(pv.kl(q, prior), m, delta) / 2)


def _at_the_prior(sample: pv.Sample, prior: np.ndarray) -> dict[str, Any]:
    (empirical,), true = _risks(sample, prior)
    return {"Q": prior, r"\mathrm{KL}(Q\|P)": 0, "R_s(Q)": empirical, "R_d(Q)": true}


@pv.bound(**FINITE_CLASSES, cite="Alain, the sentences around (2.1)", shows=_at_the_prior, expect="refuted")
def langford_seeger_swapped_printed(sample: pv.Sample, prior: np.ndarray, m: int, delta: float) -> pv.Sides:
    r"""The choice $\Delta = \mathrm{kl}(R_d\|R_s)$ gives Langford and Seeger's bound:
    $\mathrm{kl}(R_d(Q)\|R_s(Q)) \le \frac{1}{m}\left[\mathrm{KL}(Q\|P) + \ln\frac{2\sqrt{m}}{\delta}\right]$.

    This is claimed with probability $1 - \delta$, for every $Q$. A row of the source holds the loss of each
    of $n$ classifiers on one example.

    Erratum (slip of the pen): Equation (2.1) itself is right, but the sentences around it exchange the two
    risks. The order matters: $\mathrm{kl}(R_d\|R_s)$ is infinite on a sample without errors. They should read
    $\mathrm{kl}(R_s\|R_d)$.
    """
    # As printed: the risks exchanged. The prior itself is posterior enough to test this.
    return pv.binary_kl(sample.source.centre @ prior, sample.centre @ prior), budget(0, m, delta)


@pv.bound(**LEARNING, cite="Alain, equation (2.1)", printed=True, corrects=langford_seeger_swapped_printed)
def langford_seeger(sample: pv.Sample, prior: np.ndarray, q: np.ndarray, m: int, delta: float) -> pv.Sides:
    r"""With probability $1-\delta$, every posterior satisfies
    $\mathrm{kl}(R_s(Q)\|R_d(Q)) \le \frac{1}{m}\left[\mathrm{KL}(Q\|P) + \ln\frac{2\sqrt{m}}{\delta}\right]$.

    Each sample is tested against its own worst posterior.
    """
    return KL(*_risks(sample, q)), budget(pv.kl(q, prior), m, delta)
