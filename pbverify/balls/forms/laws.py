"""The usual laws of `scipy.stats`, which is slow to import and so is known here by name."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pbverify.balls import trace
from pbverify.balls.arrays import array, elementwise
from pbverify.balls.forms import linalg
from pbverify.balls.forms.elementary import (
    arctan2,
    exp,
    expm1,
    floor,
    isfinite,
    log,
    maximum,
    minimum,
    pi,
    sqrt,
)
from pbverify.balls.forms.roots import inverse
from pbverify.balls.forms.special import (
    bdtr,
    bdtrc,
    betainc,
    betaln,
    binom,
    digamma,
    expit,
    gamma,
    gammainc,
    gammaincc,
    gammaln,
    logit,
    ndtr,
    ndtri,
    rel_entr,
    stdtr,
)
from pbverify.balls.numbers import INFINITY, NAN, Whole, ball, number

Formula = Callable[..., Any]


@dataclass(frozen=True)
class Law:
    """A law in standard position. Each formula takes x, where it needs one, and then the shape parameters."""

    shapes: tuple[str, ...]
    density: Formula
    cdf: Formula
    sf: Formula
    moments: Formula
    entropy: Formula | None = None
    ppf: Formula | None = None
    support: Formula = lambda *shapes: (-INFINITY, INFINITY)
    is_discrete: bool = False


def _symmetric(
    shapes: tuple[str, ...], density: Formula, cdf: Formula, variance: Formula, **more: Any
) -> Law:
    return Law(shapes, density, cdf, lambda x, *s: cdf(-x, *s), lambda *s: (ball(0), variance(*s)), **more)


def _positive(*shapes: Any) -> tuple[Any, Any]:
    return ball(0), INFINITY


def _reshaped(law: Law, shapes: tuple[str, ...], convert: Formula, scale: int = 1) -> Law:
    """A special case of another law."""
    entropy: Any = law.entropy

    def moments(*values: Any) -> tuple[Any, Any]:
        mean, variance = law.moments(*convert(*values))
        return mean * scale, variance * scale**2

    return replace(
        law,
        shapes=shapes,
        density=lambda x, *s: law.density(x / scale, *convert(*s)) / scale,
        cdf=lambda x, *s: law.cdf(x / scale, *convert(*s)),
        sf=lambda x, *s: law.sf(x / scale, *convert(*s)),
        moments=moments,
        entropy=entropy and (lambda *s: entropy(*convert(*s)) + log(scale)),
        support=lambda *s: law.support(*convert(*s)),
    )


def _hypergeometric_mass(k: Any, total: Any, marked: Any, drawn: Any) -> Any:
    return binom(marked, k) * binom(total - marked, drawn - k) / binom(total, drawn)


def _hypergeometric_sum(first: Any, last: Any, *shapes: Any) -> Any:
    return sum((_hypergeometric_mass(Whole(k), *shapes) for k in range(int(first), int(last) + 1)), ball(0))


_GAMMA = Law(
    ("a",),
    lambda x, a: x ** (a - 1) * exp(-x) / gamma(a),
    lambda x, a: gammainc(a, x),
    lambda x, a: gammaincc(a, x),
    lambda a: (a, a),
    entropy=lambda a: a + gammaln(a) + (1 - a) * digamma(a),
    support=_positive,
)
_BETA = Law(
    ("a", "b"),
    lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) * gamma(a + b) / (gamma(a) * gamma(b)),
    lambda x, a, b: betainc(a, b, x),
    lambda x, a, b: betainc(b, a, 1 - x),
    lambda a, b: (a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))),
    entropy=lambda a, b: (
        betaln(a, b) - (a - 1) * digamma(a) - (b - 1) * digamma(b) + (a + b - 2) * digamma(a + b)
    ),
    support=lambda a, b: (ball(0), ball(1)),
)
_BINOMIAL = Law(
    ("n", "p"),
    lambda k, n, p: binom(n, k) * p**k * (1 - p) ** (n - k),
    bdtr,
    bdtrc,
    lambda n, p: (n * p, n * p * (1 - p)),
    support=lambda n, p: (Whole(0), n),
    is_discrete=True,
)
LAWS = {
    "norm": _symmetric(
        (),
        lambda x: exp(-(x**2) / 2) / sqrt(2 * pi()),
        ndtr,
        lambda: ball(1),
        entropy=lambda: (log(2 * pi()) + 1) / 2,
        ppf=ndtri,
    ),
    "t": _symmetric(
        ("df",),
        lambda x, nu: (1 + x**2 / nu) ** (-(nu + 1) / 2) * exp(-betaln(nu / 2, 0.5)) / sqrt(nu),
        lambda x, nu: stdtr(nu, x),
        lambda nu: nu / (nu - 2) if nu > 2 else INFINITY if nu > 1 else NAN,
        entropy=lambda nu: (
            (nu + 1) / 2 * (digamma((nu + 1) / 2) - digamma(nu / 2)) + log(nu) / 2 + betaln(nu / 2, 0.5)
        ),
    ),
    "laplace": _symmetric(
        (),
        lambda x: exp(-abs(x)) / 2,
        lambda x: (exp(minimum(x, ball(0))) - expm1(-maximum(x, ball(0)))) / 2,
        lambda: ball(2),
        entropy=lambda: log(2) + 1,
    ),
    "logistic": _symmetric(
        (), lambda x: expit(x) * expit(-x), expit, lambda: pi() ** 2 / 3, entropy=lambda: ball(2), ppf=logit
    ),
    "cauchy": _symmetric(
        (),
        lambda x: 1 / (pi() * (1 + x**2)),
        lambda x: arctan2(1, -x) / pi(),
        lambda: NAN,
        entropy=lambda: log(4 * pi()),
    ),
    "gamma": _GAMMA,
    "expon": _reshaped(_GAMMA, (), lambda: (Whole(1),)),
    "chi2": _reshaped(_GAMMA, ("df",), lambda df: (df / 2,), scale=2),
    "beta": _BETA,
    "uniform": replace(_reshaped(_BETA, (), lambda: (Whole(1), Whole(1))), ppf=ball),
    "lognorm": Law(
        ("s",),
        lambda x, s: exp(-((log(x) / s) ** 2) / 2) / (x * s * sqrt(2 * pi())),
        lambda x, s: ndtr(log(x) / s),
        lambda x, s: ndtr(-log(x) / s),
        lambda s: (exp(s**2 / 2), expm1(s**2) * exp(s**2)),
        support=_positive,
    ),
    "f": Law(
        ("dfn", "dfd"),
        lambda x, a, b: _BETA.density(a * x / (b + a * x), a / 2, b / 2) * a * b / (b + a * x) ** 2,
        lambda x, a, b: betainc(a / 2, b / 2, a * x / (b + a * x)),
        lambda x, a, b: betainc(b / 2, a / 2, b / (b + a * x)),
        lambda a, b: (
            b / (b - 2) if b > 2 else INFINITY,
            2 * b**2 * (a + b - 2) / (a * (b - 2) ** 2 * (b - 4)) if b > 4 else INFINITY,
        ),
        support=_positive,
    ),
    "binom": _BINOMIAL,
    "bernoulli": _reshaped(_BINOMIAL, ("p",), lambda p: (Whole(1), p)),
    "poisson": Law(
        ("mu",),
        lambda k, mu: mu**k * exp(-mu) / gamma(k + 1),
        lambda k, mu: gammaincc(k + 1, mu),
        lambda k, mu: gammainc(k + 1, mu),
        lambda mu: (mu, mu),
        support=_positive,
        is_discrete=True,
    ),
    "geom": Law(
        ("p",),
        lambda k, p: p * (1 - p) ** (k - 1),
        lambda k, p: 1 - (1 - p) ** k,
        lambda k, p: (1 - p) ** k,
        lambda p: (1 / p, (1 - p) / p**2),
        support=lambda p: (Whole(1), INFINITY),
        is_discrete=True,
    ),
    "nbinom": Law(
        ("n", "p"),
        lambda k, n, p: binom(k + n - 1, k) * p**n * (1 - p) ** k,
        lambda k, n, p: betainc(n, k + 1, p),
        lambda k, n, p: betainc(k + 1, n, 1 - p),
        lambda n, p: (n * (1 - p) / p, n * (1 - p) / p**2),
        support=_positive,
        is_discrete=True,
    ),
    "hypergeom": Law(
        ("M", "n", "N"),
        _hypergeometric_mass,
        lambda k, M, n, N: _hypergeometric_sum(0, k, M, n, N),
        lambda k, M, n, N: _hypergeometric_sum(k + 1, min(n, N), M, n, N),
        lambda M, n, N: (N * n / M, N * n * (M - n) * (M - N) / (M**2 * (M - 1))),
        support=lambda M, n, N: (maximum(N + n - M, Whole(0)), minimum(n, N)),
        is_discrete=True,
    ),
}


@dataclass(frozen=True)
class Member:
    """A law with scalar parameters. Its methods are SciPy's."""

    law: Law
    shapes: tuple[Any, ...]
    loc: Any
    scale: Any

    def _tail(self, x: Any, formula: Formula, *, below: int) -> Any:
        low, high = self.law.support(*self.shapes)
        z = (x - self.loc) / self.scale
        z = floor(z) if self.law.is_discrete else z
        if z >= high or z < low or (z == low and not self.law.is_discrete):
            return ball(1 - below if z >= high else below)
        return ball(formula(z, *self.shapes))

    def pdf(self, x: Any) -> Any:
        low, high = self.law.support(*self.shapes)
        z = (x - self.loc) / self.scale
        inside = isfinite(z) and low <= z <= high and (not self.law.is_discrete or z.is_integer())
        return self.law.density(z, *self.shapes) / self.scale if inside else ball(0)

    pmf = pdf

    def cdf(self, x: Any) -> Any:
        return self._tail(x, self.law.cdf, below=0)

    def sf(self, x: Any) -> Any:
        return self._tail(x, self.law.sf, below=1)

    def ppf(self, q: Any) -> Any:
        if not 0 <= q <= 1:
            return NAN
        low, high = self.law.support(*self.shapes)
        if self.law.is_discrete:
            return self._least_count(q, low, high)
        if self.law.ppf:
            return self.loc + self.scale * self.law.ppf(q)
        standard = replace(self, loc=Whole(0), scale=Whole(1))
        with trace.ordering():  # Either tail serves at the median.
            upper = q > 0.5
        if upper:
            return self.loc + self.scale * inverse(lambda z: -standard.sf(z), q - 1, low, high)
        return self.loc + self.scale * inverse(standard.cdf, q, low, high)

    def _least_count(self, q: Any, low: Any, high: Any) -> Any:
        if q == 0 or q == 1:
            return ball(self.loc + (high if q else low - 1))
        short, enough = self.loc + low - 1, self.loc + (high if isfinite(high) else low + 1)
        while self.cdf(enough) < q:
            short, enough = enough, 2 * enough - self.loc
        while enough - short > 1:
            middle = (short + enough) // 2
            short, enough = (middle, enough) if self.cdf(middle) < q else (short, middle)
        return ball(enough)

    def isf(self, q: Any) -> Any:
        symmetric = self.law.support(*self.shapes)[0] == -INFINITY
        return 2 * self.loc - self.ppf(q) if symmetric else self.ppf(1 - q)

    def mean(self) -> Any:
        return self.loc + self.scale * self.law.moments(*self.shapes)[0]

    def var(self) -> Any:
        return self.scale**2 * self.law.moments(*self.shapes)[1]

    def std(self) -> Any:
        return sqrt(self.var())

    def median(self) -> Any:
        return self.ppf(ball(0.5))

    def entropy(self) -> Any:
        low, high = self.law.support(*self.shapes)
        if self.law.entropy:
            return self.law.entropy(*self.shapes) + log(self.scale)
        if not (self.law.is_discrete and isfinite(high)):
            raise NotImplementedError
        return -sum(rel_entr(self.pmf(self.loc + k), 1) for k in range(int(low), int(high) + 1))


def method_form(law_name: str, method: str) -> Formula | None:
    """The form of a call such as ``stats.binom.sf(k, n, p)``, if there is one."""
    law = LAWS.get(law_name)
    plain_method = method.removeprefix("log")
    if law and method == "interval":
        ppf, isf = (method_form(law_name, name) for name in ("ppf", "isf"))
        return lambda level, *more, **options: tuple(
            f((1 - level) / 2, *more, **options) for f in (ppf, isf) if f
        )
    if law is None or method.startswith("_") or not callable(getattr(Member, plain_method, None)):
        return _MULTIVARIATE.get((law_name, method))
    leading = () if plain_method in ("mean", "var", "std", "median", "entropy") else ("x",)
    names = (*leading, *law.shapes, "loc", "scale")

    def on_scalars(*arguments: Any) -> Any:
        *shapes, loc, scale = arguments[len(leading) :]
        member = Member(law, tuple(shapes), loc, scale)
        result = ball(getattr(member, plain_method)(*arguments[: len(leading)]))
        return result if method == plain_method else log(result)

    def form(*arguments: Any, **options: Any) -> Any:
        given = {"loc": 0, "scale": 1} | dict(zip(names, arguments, strict=False))
        given |= {"x" if name in ("k", "q") else name: option for name, option in options.items()}
        if given.keys() != set(names):
            raise NotImplementedError
        return elementwise(on_scalars)(*(given[name] for name in names))

    return form


def _normal_log_density(x: Any, mean: Any, cov: Any) -> Any:
    shift, cov = array(x) - mean, array(cov)
    if cov.ndim != 2:
        raise NotImplementedError
    return -((shift @ linalg.inv(cov) * shift).sum(axis=-1) + log(linalg.det(math.tau * cov))) / 2


_MULTIVARIATE: dict[tuple[str, str], Formula] = {
    ("multivariate_normal", "logpdf"): _normal_log_density,
    ("multivariate_normal", "pdf"): lambda x, mean, cov: np.exp(_normal_log_density(x, mean, cov)),
    ("multivariate_normal", "entropy"): lambda mean, cov: (
        number(len(cov)) / 2 - _normal_log_density(mean, mean, cov)
    ),
}


def entropy(pk: Any, qk: Any = None, base: Any = None, axis: int = 0) -> Any:
    """The form of ``stats.entropy``."""

    def normalised(weights: Any) -> Any:
        weights = array(weights)
        return weights / weights.sum(axis, keepdims=True)

    if qk is None:
        nats = -elementwise(rel_entr)(normalised(pk), 1).sum(axis)
    else:
        nats = elementwise(rel_entr)(normalised(pk), normalised(qk)).sum(axis)
    return nats if base is None else nats / log(base)
