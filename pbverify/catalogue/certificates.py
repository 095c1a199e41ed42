"""Certificates.

Each trial certifies a fresh sample, from the shuffle to the bounds, and sums the true risks over a finite
source. A fit is costly, so δ is large: a few dozen trials then decide a case.
"""

from bisect import bisect_left
from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import bdtr, expit, rel_entr, softmax

import pbverify as pv
from pbverify import certification
from pbverify.certification import methods
from pbverify.certification.split import Split
from pbverify.theory.bounds import binomial_bound, catoni_bound
from pbverify.theory.sources import FiniteSource

#: Enough columns to overfit, and the fewest rows that give Theorem B a γ above 0.
COLUMNS, ROWS = 12, 84
#: In units of a plain claim, which makes the engine start from its fewest trials.
COST = 32


def _labelled_source(signal: float, name: str) -> pv.Source:
    """Rows (x, y): x is one of 128 points, and P(y = 1) is logistic in its first coordinate."""
    points = np.random.default_rng(0).standard_normal((128, COLUMNS))
    rows = np.vstack([np.column_stack([points, np.full(len(points), y)]) for y in (-1, 1)])
    return pv.finite_source(rows, expit(signal * rows[:, 0] * rows[:, -1]) / len(points), name=name)


NOISY_LABELS = _labelled_source(4.0, "logistic labels")
FAIR_COINS = _labelled_source(0.0, "fair-coin labels")


def _risk_over_bound(
    method: methods.Method, sample: pv.Sample, delta: float, rng: np.random.Generator
) -> np.ndarray:
    """For each trial, the larger of the two true risks as a multiple of its bound."""
    source, ratios = cast(FiniteSource, sample.source), []
    X, y = source.atoms[:, :-1], source.atoms[:, -1]
    for atoms, weights in zip(sample.atoms, sample.weights, strict=True):
        # A sample may come as sorted counts, and the certifier is owed rows in i.i.d. order.
        rows = rng.permutation(np.repeat(atoms, np.rint(weights * sample.m).astype(int), axis=0))
        certificate = certification.certify(rows[:, :-1], rows[:, -1], delta=delta, method=method)
        gibbs = source.weights @ np.abs((y > 0) - certification.positive_votes(certificate, X))
        classifier = source.weights @ ((y > 0) != (certification.decision_scores(certificate, X) > 0))
        ratios.append(max(gibbs / certificate.gibbs_bound, classifier / certificate.classifier_bound))
    return np.array(ratios)


def _coverage_claim(method: methods.Method) -> pv.Claim:
    def sides(sample: pv.Sample, delta: float, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        return _risk_over_bound(method, sample, delta, rng), 1.0

    sides.__name__ = f"certificate_{method.name}"
    sides.__doc__ = (
        rf"With probability $1 - \delta$, both bounds of the method {method.name} cover the true risks."
        f"\n\n{method.description}"
    )
    return pv.costly(COST)(pv.bound(source=NOISY_LABELS, m=ROWS, delta=0.75)(sides))


METHOD_CLAIMS = [_coverage_claim(method) for method in methods.METHODS.values()]


@pv.costly(COST)
@pv.bound(source=FAIR_COINS, m=ROWS, delta=0.75)
def certificate_fair_coins(
    sample: pv.Sample, delta: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    r"""On fair-coin labels, both default bounds are $1/2$ or more with probability $1 - \delta$."""
    return _risk_over_bound(methods.auto, sample, delta, rng), 1.0


def _leaky_priors(split: Split, delta: float) -> methods.Priors:
    """A planted error: the prior's rows are the bound's."""
    return methods.auto.priors(replace(split, prior_rows=split.rows), delta)


@pv.costly(COST)
@pv.bound(source=FAIR_COINS, m=ROWS // 2, delta=0.25, expect="refuted")
def control_leaky_certificate(
    sample: pv.Sample, delta: float, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    r"""On fair-coin labels, a Gibbs bound is $1/2$ or more even if its prior was learnt on its own rows."""
    leaky = replace(
        methods.auto, priors=_leaky_priors, prior_size=lambda rows: rows // 4, features=("linear",)
    )
    return _risk_over_bound(leaky, sample, delta, rng), 1.0


@pv.bound(
    n=pv.integers(1, 6),
    source=pv.loss_sources("n"),
    m=pv.integers(1, 1000),
    delta=pv.reals(0.01, 0.5),
    slope=pv.reals(0.01, 10, log=True),
    cite="Catoni (2007)",
)
def certificate_catoni(
    sample: pv.Sample, source: pv.Source, n: int, m: int, delta: float, slope: float
) -> tuple[np.ndarray, float]:
    r"""For a fixed $C > 0$, with probability $1 - \delta$, every $Q$ has
    $R_d(Q) \le [1 - e^{-C R_s(Q) - (\mathrm{KL}(Q \| P) + \ln(1/\delta))/m}]/(1 - e^{-C})$.

    This gives the default certificate its Gibbs bound. It is tried on each hypothesis of a finite class, and
    on the posterior that attains the supremum in its proof.
    """
    excess = -np.log1p(source.centre * np.expm1(-slope)) - slope * sample.centre
    singles = np.broadcast_to(np.eye(n), (len(sample), n, n))
    posteriors = np.concatenate([singles, softmax(m * excess, axis=-1)[:, None]], axis=1)
    divergence = rel_entr(posteriors, 1 / n).sum(axis=-1)
    bound = catoni_bound(np.matvec(posteriors, sample.centre), divergence, m, np.log(delta), slope=slope)
    return np.max(posteriors @ source.centre / bound, axis=-1), 1.0


@pv.inequality(risk=pv.reals(0, 1), m=pv.integers(1, 1000), delta=pv.reals(1e-9, 0.5, log=True))
def certificate_binomial(risk: float, m: int, delta: float) -> tuple[float, float]:
    r"""The binomial bound from $m$ held-out rows is below the true risk with probability at most $\delta$.

    This gives the default certificate its classifier bound. The probability is summed exactly.
    """
    # The bound rises with the number of errors, so it fails below the first count that covers the risk.
    covering = bisect_left(range(m + 1), risk, key=lambda errors: binomial_bound(errors, m, delta))
    return bdtr(covering - 1, m, risk) if covering else 0.0, delta
