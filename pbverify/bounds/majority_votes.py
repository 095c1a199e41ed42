"""PAC-Bayes bounds on the error rate of the majority vote, which weighs each classifier by the posterior.

The loss is 0-1, and a tied vote counts as an error. The other assumptions are those of `maurer`.
"""

import math

from numpy.typing import ArrayLike

from pbverify.bounds.arguments import between, checked, clipped
from pbverify.bounds.binary_kl import kl_inverse_lower
from pbverify.bounds.gibbs_risks import maurer
from pbverify.bounds.pac_bayes import langford_seeger_bound, langford_seeger_budget
from pbverify.bounds.rounding import log, risk_limit, rounded_up
from pbverify.numerics.arrays import Array, namespace


def first_order(risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """Twice `maurer` (Langford and Shawe-Taylor, 2002): where the vote errs, so does half of the posterior.

    `risk` is the error rate on the rows, averaged over the posterior. There may be any number of classes.
    """
    return risk_limit(2 * maurer(risk, kl, m, delta))


def tandem(tandem_risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """The second-order bound of Masegosa, Lorenzen, Igel and Seldin (2020), for any number of classes.

    It is four times the largest T with kl(tandem_risk‖T) ≤ (2·KL + ln(2√m/δ))/m.

    Parameters
    ----------
    tandem_risk : array_like
        How often two independent draws from the posterior both err on a row: the mean, over the rows, of
        the squared share of the posterior that errs. The other arguments are those of `first_order`.
    """
    tandem_risk, kl, m, delta = checked(tandem_risk=tandem_risk, kl=kl, m=m, delta=delta)
    return risk_limit(4 * langford_seeger_bound(tandem_risk, 2 * kl, m, log(delta)))


def c_bound(risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike, disagreement: ArrayLike) -> Array:
    """The C-bound of Lacasse, Laviolette, Marchand, Germain and Usunier (2006), for two classes.

    It is 1 − (1 − 2R)²/(1 − 2D), where R is `maurer` at δ/2, cut to ½, and D is the least value with
    kl(disagreement‖D) ≤ (2·KL + ln(4√m/δ))/m.

    Parameters
    ----------
    disagreement : array_like
        How often two independent draws from the posterior differ on a row. The other arguments are those
        of `first_order`.
    """
    risk, kl, m, delta, disagreement = checked(risk=risk, kl=kl, m=m, delta=delta, disagreement=disagreement)
    rule = "With two classes, disagreement must be at most 2·risk·(1 − risk)"
    disagreement = between(disagreement, 0.0, 2 * risk * (1 - risk), rule)
    log_delta = log(delta) - math.log(2)
    r = langford_seeger_bound(risk, kl, m, log_delta)
    r = clipped(namespace(r), r, 0.0, 1 / 2)
    d = kl_inverse_lower(disagreement, rounded_up(langford_seeger_budget(2 * kl, m, log_delta)))
    return risk_limit((rounded_up(4 * r * (1 - r)) - 2 * d) / (1 - 2 * d))
