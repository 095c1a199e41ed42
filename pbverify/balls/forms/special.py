"""The functions of `scipy.special`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import flint
import numpy as np
from flint import arb, fmpq
from scipy import special as sp

from pbverify.balls import arithmetic, trace
from pbverify.balls.arithmetic import is_integer, is_zero
from pbverify.balls.arrays import array, elementwise
from pbverify.balls.forms.elementary import (
    exp,
    expm1,
    floor,
    from_arb,
    isfinite,
    isnan,
    log,
    log1p,
    logaddexp,
    maximum,
    minimum,
    sqrt,
)
from pbverify.balls.forms.roots import inverse
from pbverify.balls.forms.table import entrywise, replaces
from pbverify.balls.numbers import INFINITY, NAN, Ball, Whole, ball, value_of

#: Factorials and binomial coefficients are exact up to here.
EXACT_FACTORIALS = 1500
#: Arb takes minutes over hypergeometric functions at thousands of bits, or with parameters in the millions.
SLOW_PRECISION, LARGEST_PARAMETER = 512, 1e7
#: Arb sums the incomplete beta function slowly once its parameters pass this.
SMALL_BETA = 200


def _hypergeometric(function: Callable[..., arb], original: Any, parameters: int = 1) -> Callable[..., Ball]:
    """A slow function of Arb's. The first arguments are its parameters."""

    def capped(*arguments: arb) -> arb:
        size = max((abs(float(each)) for each in arguments[:parameters]), default=0)
        if size > LARGEST_PARAMETER:
            raise NotImplementedError
        trace.now.charge(math.sqrt(size))
        with flint.ctx.workprec(min(trace.now.precision, SLOW_PRECISION)):
            return function(*arguments)

    return entrywise(original)(from_arb(capped, original, cost=30))


def _quick(function: Callable[..., arb], original: Any, *others: Any) -> Callable[..., Ball]:
    return entrywise(original, *others)(from_arb(function, original, cost=4))


def _log_abs_gamma(x: arb) -> arb:
    return x.lgamma() if x > 0 else abs(x.gamma()).log()


def _log_ndtr(x: arb) -> arb:
    tail = (abs(x) / arb(2).sqrt()).erfc() / 2
    return tail.log() if x < 0 else (-tail).log1p() if x > 0 else ((-x / arb(2).sqrt()).erfc() / 2).log()


_gamma = from_arb(arb.gamma, sp.gamma, cost=4)
gammaln = _quick(_log_abs_gamma, sp.gammaln, sp.loggamma, math.lgamma)
digamma = _quick(arb.digamma, sp.digamma)
erfc = _quick(arb.erfc, sp.erfc, math.erfc)
erfcinv = _quick(arb.erfcinv, sp.erfcinv)
log_ndtr = _quick(_log_ndtr, sp.log_ndtr)
_quick(arb.erf, sp.erf, math.erf)
_quick(arb.erfinv, sp.erfinv)
_quick(arb.erfi, sp.erfi)
_quick(lambda x: (x * x).exp() * x.erfc(), sp.erfcx)
_quick(lambda x: arb.const_sqrt_pi() / 2 * (-x * x).exp() * x.erfi(), sp.dawsn)
_quick(arb.rgamma, sp.rgamma)
_quick(arb.rising, sp.poch)
_quick(arb.ei, sp.expi)
_quick(lambda x: x.expint(1), sp.exp1)
_quick(lambda n, x: x.expint(n), sp.expn)
_quick(lambda x: (1 - x).polylog(2), sp.spence)
_quick(lambda x: x.zeta() - 1, sp.zetac)
_quick(lambda n, x: x.legendre_p(n), sp.eval_legendre)
_quick(lambda n, x: x.chebyshev_t(n), sp.eval_chebyt)
_quick(lambda n, x: x.hermite_h(n), sp.eval_hermite)
_quick(lambda n, x: x.laguerre_l(n), sp.eval_laguerre)
_zeta = elementwise(from_arb(arb.zeta, sp.zeta, cost=30))
gammainc = _hypergeometric(lambda a, x: x.gamma_lower(a, regularized=1), sp.gammainc)
gammaincc = _hypergeometric(lambda a, x: x.gamma_upper(a, regularized=1), sp.gammaincc)
_hypergeometric(lambda a, b, x: x.hypgeom_1f1(a, b), sp.hyp1f1, 2)
_hypergeometric(lambda a, b, x: x.hypgeom_u(a, b), sp.hyperu, 2)
_hypergeometric(lambda a, b, c, x: x.hypgeom_2f1(a, b, c), sp.hyp2f1, 3)
for _name, _bessel in {
    "j?": arb.bessel_j,
    "y?": arb.bessel_y,
    "i?": arb.bessel_i,
    "k?": arb.bessel_k,
    "i?e": lambda x, order: x.bessel_i(order) * (-abs(x)).exp(),
    "k?e": lambda x, order: x.bessel_k(order) * x.exp(),
}.items():
    _form = _hypergeometric(lambda order, x, f=_bessel: f(x, order), getattr(sp, _name.replace("?", "v")))
    for _order in (0, 1):
        entrywise(getattr(sp, _name.replace("?", str(_order))))(partial(_form, _order))


def _is_small_count(x: Any) -> bool:
    return is_integer(value := value_of(x)) and 0 <= value <= EXACT_FACTORIALS


@entrywise(sp.gamma, math.gamma)
def gamma(x: Any) -> Ball:
    return ball(math.factorial(int(x) - 1)) if _is_small_count(x - 1) else _gamma(x)


@entrywise(sp.binom)
def binom(n: Any, k: Any) -> Ball:
    if is_integer(value_of(n)) and is_integer(value_of(k)) and n >= 0:
        if not 0 <= k <= n:
            return ball(0)
        if _is_small_count(minimum(k, n - k)):
            return ball(math.comb(int(n), int(k)))
    return gamma(n + 1) * Ball(arb(value_of(k + 1)).rgamma() * arb(value_of(n - k + 1)).rgamma())


@entrywise(sp.betaln)
def betaln(a: Any, b: Any) -> Ball:
    return gammaln(a) + gammaln(b) - gammaln(a + b)


@entrywise(sp.ndtr)
def ndtr(x: Any) -> Ball:
    return erfc(-x / sqrt(2)) / 2


@entrywise(sp.ndtri)
def ndtri(p: Any) -> Ball:
    return -sqrt(2) * erfcinv(2 * p)


@entrywise(sp.expit)
def expit(x: Any) -> Ball:
    return 1 / (1 + exp(-x))


@entrywise(sp.logit)
def logit(p: Any) -> Ball:
    return log(p) - log1p(-p)


@entrywise(sp.xlogy)
def xlogy(x: Any, y: Any) -> Ball:
    if x is y and type(value_of(x)) is arb and 0 in x.value and (reach := x.value.abs_upper()) < 0.25:
        return Ball(arb(0, abs(reach * reach.log())))  # |x ln x| rises from 0.
    return ball(0) if is_zero(value_of(x)) and not isnan(y) else x * log(y)


@entrywise(sp.rel_entr)
def rel_entr(x: Any, y: Any) -> Ball:
    if any(arithmetic.certain_order(value_of(z), arithmetic.ZERO) == -1 for z in (x, y)):
        return INFINITY
    return xlogy(x, x) - xlogy(x, y)


def _beta_series(a: arb, b: arb, x: arb) -> arb:
    """I_x(a, b) as a sum of positive terms (DLMF 8.17.8), with a geometric bound on its tail."""
    term = total = arb(1)
    upper, lower = a + b, a + 1
    negligible = arb(2) ** -trace.now.precision
    while True:
        trace.now.charge(8)
        for _ in range(16):
            term *= upper * x / lower
            total, upper, lower = total + term, upper + 1, lower + 1
        ratio = (upper * x / lower).max(x)  # The ratios move steadily towards x.
        if ratio < 1 and (tail := term * ratio / (1 - ratio)).mid() < (total * negligible).mid():
            log_beta = a.lgamma() + b.lgamma() - (a + b).lgamma()
            return (total + tail.union(arb(0))) * (a * x.log() + b * (-x).log1p() - log_beta).exp() / a
        if not total.is_finite():
            return total


def _series_length(a: float, b: float, x: float, rest: float) -> float:
    """Roughly how many terms `_beta_series` takes. `rest` is 1 − x."""
    bits = trace.now.precision
    first_ratio = max((a + b) * x / (a + 1), x, 1e-300)
    rising = max((a + b) * x - a - 1, 0) / rest
    falling = bits / -math.log(first_ratio) if first_ratio < 1 else math.inf
    return min(falling, rising + (bits + math.sqrt(2 * bits * (a + rising) * rest)) / rest)


@entrywise(sp.betainc)
def betainc(a: Any, b: Any, x: Any) -> Ball:
    if any(map(isnan, (a, b, x))) or not (a > 0 and b > 0 and isfinite(a + b)):
        return NAN
    for end in (0, 1):
        order = arithmetic.certain_order(value_of(x), fmpq(end))
        if order != (-1 if end else 1):
            return ball(end) if order == 0 else NAN if order else Ball(arithmetic.UNKNOWN)
    if all(map(_is_small_count, (a, b))) and a + b <= SMALL_BETA and type(value_of(x)) is fmpq:
        trials = int(a + b) - 1
        terms = (math.comb(trials, k) * x**k * (1 - x) ** (trials - k) for k in range(int(a), trials + 1))
        return sum(terms, ball(0))
    p, q, z, rest = (arb(value_of(each)) for each in (a, b, x, 1 - x))
    is_lower_tail = float(z) * float(p + q) <= float(p)
    if p + q <= SMALL_BETA:
        trace.now.charge(100)
        point, shapes = (z, (p, q)) if is_lower_tail else (rest, (q, p))
        with flint.ctx.workprec(min(trace.now.precision, SLOW_PRECISION)):
            tail = point.beta_lower(*shapes, regularized=1)
        return Ball(tail) if is_lower_tail else 1 - Ball(tail)
    sizes = (float(p), float(q), max(float(z), 1e-300), max(float(rest), 1e-300))
    direct, mirrored = _series_length(*sizes), _series_length(sizes[1], sizes[0], sizes[3], sizes[2])
    # The smaller tail keeps its digits only if it is the one summed, which is worth a longer sum.
    if direct * (1 if is_lower_tail else 16) <= mirrored * (16 if is_lower_tail else 1):
        trace.now.foresee(direct / 2)
        return Ball(_beta_series(p, q, z))
    trace.now.foresee(mirrored / 2)
    return 1 - Ball(_beta_series(q, p, rest))


@entrywise(sp.bdtr)
def bdtr(k: Any, n: Any, p: Any) -> Ball:
    k = floor(k)
    return NAN if k < 0 or k > n else ball(1) if k == n else betainc(n - k, k + 1, 1 - p)


@entrywise(sp.bdtrc)
def bdtrc(k: Any, n: Any, p: Any) -> Ball:
    k = floor(k)
    return ball(1) if k < 0 else NAN if k > n else ball(0) if k == n else betainc(k + 1, n - k, p)


@entrywise(sp.stdtr)
def stdtr(nu: Any, t: Any) -> Ball:
    if not isfinite(t) or not isfinite(nu):
        return ndtr(t)
    with trace.ordering():  # The two halves meet at 0.
        negative = t < 0
    if type(value_of(t)) is arb and 0 in t.value:
        return Ball(arb(0.5, t.value.abs_upper()))  # The density is below 1.
    tail = betainc(nu / 2, 0.5, nu / (nu + t**2)) / 2
    return tail if negative else 1 - tail


def _inverse(
    function: Callable[..., Any], *, falling: bool = False, low: Any = 0, high: Any = INFINITY
) -> Any:
    """The inverse in the last argument of a function with values in [0, 1]."""
    sign = Whole(-1 if falling else 1)

    def form(*arguments: Any) -> Ball:
        *parameters, level = arguments
        if not 0 <= level <= 1:
            return NAN
        return inverse(lambda x: sign * function(*parameters, x), sign * level, low, high)

    return form


def _chdtrc(df: Any, x: Any) -> Ball:
    return gammaincc(df / 2, maximum(x, ball(0)) / 2)


def _betaincc(a: Any, b: Any, x: Any) -> Ball:
    return betainc(b, a, 1 - x)


def _huber(delta: Any, residual: Any) -> Ball:
    near = minimum(abs(residual), delta)
    return near * (abs(residual) - near / 2)


def _factorial(n: Any) -> Ball:
    return ball(0) if n < 0 else gamma(n + 1)


def _comb(n: Any, k: Any) -> Ball:
    return ball(0) if n < 0 or k < 0 or k > n else binom(n, k)


for _originals, _form in {
    (sp.beta,): lambda a, b: gamma(a) * gamma(b) / gamma(a + b),
    (sp.betaincc,): _betaincc,
    (sp.betaincinv,): _inverse(betainc, high=1),
    (sp.betainccinv,): _inverse(_betaincc, falling=True, high=1),
    (sp.bdtri,): _inverse(bdtr, falling=True, high=1),
    (sp.gammaincinv,): _inverse(gammainc),
    (sp.gammainccinv,): _inverse(gammaincc, falling=True),
    (sp.chdtr,): lambda df, x: gammainc(df / 2, x / 2),
    (sp.chdtrc,): _chdtrc,
    (sp.chdtri,): _inverse(_chdtrc, falling=True),
    (sp.stdtrit,): _inverse(stdtr, low=-INFINITY),
    (sp.ndtri_exp,): lambda y: inverse(log_ndtr, y, -INFINITY, INFINITY) if y <= 0 else NAN,
    (sp.pdtr,): lambda k, mean: gammaincc(floor(k) + 1, mean),
    (sp.pdtrc,): lambda k, mean: gammainc(floor(k) + 1, mean),
    (sp.fdtr,): lambda a, b, x: betainc(a / 2, b / 2, a * x / (b + a * x)),
    (sp.fdtrc,): lambda a, b, x: betainc(b / 2, a / 2, b / (b + a * x)),
    (sp.log_expit,): lambda x: -logaddexp(ball(0), -x),
    (sp.softplus,): lambda x: logaddexp(ball(0), x),
    (sp.entr,): lambda x: -rel_entr(x, ball(1)),
    (sp.kl_div,): lambda x, y: rel_entr(x, y) - x + y,
    (sp.xlog1py,): lambda x, y: ball(0) if is_zero(value_of(x)) else x * log1p(y),
    (sp.exprel,): lambda x: ball(1) if is_zero(value_of(x)) else expm1(x) / x,
    (sp.expm1,): expm1,
    (sp.log1p,): log1p,
    (sp.exp2,): lambda x: ball(2) ** x,
    (sp.exp10,): lambda x: ball(10) ** x,
    (sp.gammasgn,): lambda x: ball(1 if gamma(x) > 0 else -1),
    (sp.huber,): _huber,
    (sp.polygamma,): lambda n, x: (-1) ** (n + 1) * gamma(n + 1) * _zeta(n + 1, x) if n else digamma(x),
}.items():
    entrywise(*_originals)(_form)


def _whole_if(exact: bool, form: Callable[..., Ball], *arguments: Any) -> Any:
    result = elementwise(form)(*arguments)
    return result.astype(int) if exact else result


replaces(sp.factorial)(lambda n, exact=False: _whole_if(exact, _factorial, n))
replaces(sp.comb)(lambda N, k, *, exact=False: _whole_if(exact, _comb, N, k))
replaces(sp.perm)(lambda N, k, exact=False: _whole_if(exact, lambda n, j: _comb(n, j) * _factorial(j), N, k))
replaces(sp.zeta)(lambda x, q=None: _zeta(x, 1 if q is None else q))


@replaces(sp.multigammaln)
def _multigammaln(a: Any, d: Any) -> Any:
    return d * (d - 1) / 4 * log(math.pi) + sum(elementwise(gammaln)(a - ball(j) / 2) for j in range(d))


@replaces(sp.lambertw)
def _lambertw(x: Any, k: int = 0) -> Any:
    """The two real branches. SciPy returns them as complex numbers, whose `.real` these have too."""
    if k not in (0, -1):
        raise NotImplementedError
    return elementwise(from_arb(lambda z: z.lambertw(int(k)), lambda z: math.nan, cost=4))(x)


@replaces(sp.logsumexp)
def logsumexp(a: Any, axis: Any = None, b: Any = 1, keepdims: bool = False) -> Any:
    return np.log((b * np.exp(array(a))).sum(axis, keepdims=keepdims))


@replaces(sp.softmax)
def _softmax(x: Any, axis: Any = None) -> Any:
    odds = np.exp(array(x))
    return odds / odds.sum(axis, keepdims=True)


replaces(sp.log_softmax)(lambda x, axis=None: array(x) - logsumexp(x, axis, keepdims=True))
