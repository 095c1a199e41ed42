"""PAC-Bayes bounds on the risk of a randomised predictor.

`risk` is the mean loss on the m rows, averaged over the posterior Q, and `kl` is KL(Q‖P) in nats, for a
prior P chosen without those rows. Each bound holds for every Q at once, so Q may be fitted to it.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from pbverify.bounds.arguments import between, checked, clipped
from pbverify.bounds.binary_kl import kl_inverse_upper
from pbverify.bounds.pac_bayes import langford_seeger_bound, langford_seeger_budget
from pbverify.bounds.rounding import log, risk_limit, root, rounded_up
from pbverify.numerics.arrays import Array, namespace

#: The ratio of both geometric grids in the empirical Bernstein bound: its authors' choice of c₁ and c₂.
_GRID_RATIO = 1.15


def maurer(risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """The PAC-Bayes-kl bound: the largest R with kl(risk‖R) ≤ (KL + ln(2√m/δ))/m.

    Langford and Seeger (2001), with the constant of Maurer (2004), which holds at every m ≥ 1.

    Parameters
    ----------
    risk : array_like
        The mean loss, in [0, 1], on m independent rows of one source, averaged over the posterior.
    kl : array_like
        KL(posterior‖prior) in nats, or an upper bound on it. The prior must not depend on the m rows.
    m : array_like
    delta : array_like
        The probability, over the rows, that the bound fails for some posterior.
    """
    risk, kl, m, delta = checked(risk=risk, kl=kl, m=m, delta=delta)
    return langford_seeger_bound(risk, kl, m, log(delta))


def mcallester(risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """McAllester's (1999) bound, with Maurer's constant: risk + √((KL + ln(2√m/δ))/2m).

    It follows from `maurer` by Pinsker's inequality, and has its arguments and assumptions.
    """
    risk, kl, m, delta = checked(risk=risk, kl=kl, m=m, delta=delta)
    return risk_limit(risk + root(langford_seeger_budget(kl, m, log(delta)) / 2))


def catoni(risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike, c: ArrayLike) -> Array:
    """Catoni's (2007) bound: (1 − exp(−c·risk − (KL + ln(1/δ))/m))/(1 − exp(−c)).

    It has the assumptions of `maurer`, and saves its ln(2√m). In return c > 0 must be chosen without the
    rows: to take the best of k values, divide δ by k.
    """
    risk, kl, m, delta, c = checked(risk=risk, kl=kl, m=m, delta=delta, c=c)
    exponent = c * risk + (kl - log(delta)) / m
    with np.errstate(over="ignore"):
        return risk_limit(namespace(exponent).expm1(-exponent) / namespace(c).expm1(-c))


def pac_bayes_lambda(risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike, lam: ArrayLike) -> Array:
    """The PAC-Bayes-λ bound: (risk + (KL + ln(2√m/δ))/(λm))/(1 − λ/2).

    Thiemann, Igel, Wintenberger and Seldin (2017). It follows from `maurer` for every λ in (0, 2) at once,
    so `lam` may be fitted to the rows.
    """
    risk, kl, m, delta, lam = checked(risk=risk, kl=kl, m=m, delta=delta, lam=lam)
    with np.errstate(over="ignore"):
        return risk_limit((risk + langford_seeger_budget(kl, m, log(delta)) / lam) / (1 - lam / 2))


def time_uniform(risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """A bound for every m at once: the largest R with kl(risk‖R) ≤ (KL + ln(√(π(m − 1) + 4)/δ))/m.

    Rows may be added until it is low enough, provided that the prior was chosen before the first. The other
    assumptions are those of `maurer`, which is never lower.

    Jang, Jun, Kuzborskij and Orabona (2023) apply Ville's inequality to a mixture of bets, whose regret is
    at most ln(√π Γ(m + 1)/Γ(m + ½)). Watson's (1959) inequality bounds that ratio by the square root here.
    """
    risk, kl, m, delta = checked(risk=risk, kl=kl, m=m, delta=delta)
    regret = log(math.pi * (m - 1) + 4) / 2
    return kl_inverse_upper(risk, rounded_up((kl + regret - log(delta)) / m))


def single_draw(risk: ArrayLike, log_ratio: ArrayLike, m: ArrayLike, delta: ArrayLike) -> Array:
    """A bound for one predictor h drawn from the posterior: `maurer` with ln(dQ/dP)(h) for the KL.

    Rivasplata, Kuzborskij, Szepesvári and Shawe-Taylor (2020). δ covers the rows and the draw together, so
    h must be drawn once, after Q is fitted, and kept whatever it gives.

    Parameters
    ----------
    risk : array_like
        The mean loss of h itself.
    log_ratio : array_like
        ln Q(h) − ln P(h), which may be negative.
    """
    risk, log_ratio, m, delta = checked(risk=risk, log_ratio=log_ratio, m=m, delta=delta)
    # A negative ratio cancels the other terms, so it is rounded by itself.
    budget = langford_seeger_budget(rounded_up(log_ratio), m, log(delta))
    return kl_inverse_upper(risk, rounded_up(clipped(namespace(budget), budget, 0.0, math.inf)))


def pac_bayes_bernstein(
    risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike, variance: ArrayLike
) -> Array:
    """The PAC-Bayes empirical Bernstein bound of Tolstikhin and Seldin (2013), with c₁ = c₂ = c = 1.15.

    With Kᵢ = KL + ln(2νᵢ/δ) for the sizes νᵢ of its two grids, the true variance is at most
    V = min(¼, variance + (1 + c)√(variance·K₂/(2(m − 1))) + 2cK₂/(m − 1)). The bound is
    risk + (1 + c)√((e − 2)V·K₁/m), or risk + 2K₁/m where K₁/m exceeds (e − 2)V.

    Parameters
    ----------
    variance : array_like
        The variance of a predictor's losses over the rows, with the divisor m − 1, averaged over the
        posterior. It needs m ≥ 2. The other arguments and assumptions are those of `maurer`.
    """
    risk, kl, m, delta, variance = checked(risk=risk, kl=kl, m=m, delta=delta, variance=variance)
    m = between(m, 2, math.inf, "m must be at least 2 for a sample variance")
    xp = namespace(risk, kl, m, delta, variance)
    c = _GRID_RATIO
    level = math.log(2) - log(delta)
    risk_grid = xp.maximum(xp.ceil(log((math.e - 2) * m / (4 * level)) / (2 * math.log(c))), 0) + 1
    variance_grid = xp.ceil(log((root((m - 1) / level + 1) + 1) / 2) / math.log(c))
    cost = (kl + log(risk_grid) + level) / m
    variance_cost = (kl + log(variance_grid) + level) / (m - 1)
    ceiling = variance + (1 + c) * root(variance * variance_cost / 2) + 2 * c * variance_cost
    spread = (math.e - 2) * clipped(xp, ceiling, 0.0, 1 / 4)
    return risk_limit(risk + xp.where(cost > spread, 2 * cost, (1 + c) * root(spread * cost)))


def unexpected_bernstein(
    risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike, second_moment: ArrayLike
) -> Array:
    """The unexpected Bernstein bound of Mhammedi, Grünwald and Guedj (2019).

    It is the least of risk + ((−γ − ln(1 − γ))·second_moment + (KL + ln(k/δ))/m)/γ over γ = ½, ¼, …, 2⁻ᵏ,
    where k = ⌈log₂(√(m/ln(1/δ))/2)⌉, and at least 1.

    Parameters
    ----------
    second_moment : array_like
        The mean squared loss on the rows, averaged over the posterior. The other arguments and assumptions
        are those of `maurer`.
    """
    risk, kl, m, delta, square = checked(risk=risk, kl=kl, m=m, delta=delta, second_moment=second_moment)
    square = between(square, risk**2, risk, "second_moment must lie between risk² and risk")
    xp = namespace(risk, kl, m, delta, square)
    level = -log(delta)
    count = xp.maximum(xp.ceil((log(m) - log(level)) / math.log(4) - 1), 1)
    cost = (kl + log(count) + level) / m

    def gap(halvings: Array) -> Array:
        gamma = 2.0 ** -xp.clip(halvings, 1, count)
        return ((-gamma - xp.log1p(-gamma)) * square + cost) / gamma

    # γ beats γ/2 once cost/square passes a point between γ²/4 and γ²/2, which leaves two candidates.
    first = xp.ceil((log(root(square)) - log(root(cost))) / math.log(2) - 1)
    return risk_limit(risk + xp.minimum(gap(first), gap(first + 1)))


def split_kl(
    risk: ArrayLike, kl: ArrayLike, m: ArrayLike, delta: ArrayLike, excess: ArrayLike, split: ArrayLike = 0.5
) -> Array:
    """The PAC-Bayes-split-kl bound of Wu and Seldin (2022), for losses that are often near `split`.

    A loss is min(loss, split) + (loss − split)₊. Each part is scaled to [0, 1] and gets `maurer` at δ/2.

    Parameters
    ----------
    excess : array_like
        The mean of (loss − split)₊ on the rows, averaged over the posterior.
    split : array_like
        In (0, 1), and chosen without the rows. The other arguments and assumptions are those of `maurer`.
    """
    risk, kl, m, delta, excess, split = checked(
        risk=risk, kl=kl, m=m, delta=delta, excess=excess, split=split
    )
    rule = "excess must lie between risk − split and (1 − split)·risk"
    excess = between(excess, risk - split, (1 - split) * risk, rule)
    xp = namespace(risk, excess, split)
    log_delta = log(delta) - math.log(2)

    def part(mean: Array, width: Array) -> Array:
        return width * langford_seeger_bound(clipped(xp, mean, 0.0, width) / width, kl, m, log_delta)

    return risk_limit(part(risk - excess, split) + part(excess, 1 - split))
