"""Each form gives what the library does where doubles are accurate, and what mpmath does where they are not."""

import math

import mpmath
import numpy as np
import pytest
from flint import arb
from scipy import linalg, special, stats

from pbverify.balls import arithmetic
from pbverify.balls.arrays import UFUNCS

X, K = np.array([0.3, 0.7, 0.1, 0.55]), np.array([3, 1, 4, 1])
A = np.array([[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 3.0]])
B = np.array([[1.0, 2.0, 0.0], [0.5, -1.0, 4.0], [3.0, 0.25, 1.0]])
CALLS = [
    lambda: (np.sum(X), np.prod(X), np.mean(K), np.var(X, ddof=1), np.std(K), np.ptp(X), np.median(X)),
    lambda: (
        np.cumsum(X),
        np.cumprod(K),
        np.diff(X, prepend=0),
        np.sort(X),
        np.argsort(X),
        np.argmax(K),
        np.argmin(X),
    ),
    lambda: (
        np.quantile(X, [0.2, 0.9]),
        np.percentile(X, 40),
        np.quantile(X, 0.6, method="higher"),
        np.partition(X, 1)[1],
    ),
    lambda: (np.average(X, weights=K), np.average(A, axis=0, weights=K[:3]), np.cov(X, K), np.corrcoef(X, K)),
    lambda: (
        np.where(X > 0.5, X, 0),
        np.clip(X, 0.2, 0.6),
        X.clip(0.2),
        np.round(X, 1),
        np.maximum.accumulate(X),
    ),
    lambda: (np.logaddexp.reduce(A, axis=1), np.subtract.outer(X, K), A.max(), A.sum(0)),
    lambda: (
        np.linspace(0, 1, 7),
        np.logspace(-2, 1, 3),
        np.geomspace(1, 5, 4),
        np.arange(0.5, 2, 0.25),
        np.arange(2, 9, 3) / 7,
    ),
    lambda: (
        np.zeros(2) + 1 / 4,
        np.ones_like(K) / 3,
        np.full((2, 2), 0.1),
        np.eye(2) / 3,
        np.tri(2),
        np.zeros_like(X),
    ),
    lambda: (
        np.concatenate([X, K]),
        np.stack([X, K]),
        np.roll(X, 1),
        np.tile(X, 2),
        np.repeat(X, K),
        np.triu(A),
        np.diag(X),
    ),
    lambda: (
        np.unique(K),
        np.searchsorted(np.sort(X), 0.5),
        np.count_nonzero(X > 0.2) / 7,
        np.bincount(K),
        X[K % 4],
        X[X > 0.2],
    ),
    lambda: (
        X @ K,
        np.dot(A, B),
        np.einsum("ij,jk", A, B),
        np.kron(X, K),
        np.outer(K, K),
        np.trace(A @ B),
        np.cross(A[0], A[1]),
    ),
    lambda: (
        np.convolve(X, K),
        np.polyval(X, 0.3),
        np.trapezoid(X, dx=0.1),
        np.interp([0.4, 9], [0, 1], [1, 4]),
        np.vander(X, 3),
    ),
    lambda: (
        np.vecdot(A, B),
        np.matvec(A, X[:3]),
        np.vecmat(X[:3], B),
        np.tensordot(A, B),
        (X > 0.2).mean(),
        (~(X > 0.2)).sum(),
    ),
    lambda: (
        np.divide(X, K - 1, out=np.zeros(4), where=K > 1),
        np.isclose(X, 0.3),
        np.nan_to_num(np.log(X - 0.2)),
        np.sinc(X),
    ),
    lambda: (
        np.vectorize(math.erf)(X),
        np.apply_along_axis(np.sum, 0, A),
        np.fromiter((k / 3 for k in K), float),
    ),
    lambda: (
        np.linalg.det(B),
        np.linalg.inv(B),
        np.linalg.solve(A, X[:3]),
        np.linalg.slogdet(B)[1],
        np.linalg.cholesky(A),
    ),
    lambda: (
        *np.linalg.eigh(A),
        np.linalg.eigvalsh([A, A @ A]),
        np.linalg.eigvals(A @ A @ B @ B.T),
        np.linalg.cond(B),
    ),
    lambda: (
        *np.linalg.svd(B),
        np.linalg.svdvals(B[:2]),
        *np.linalg.qr(B),
        np.linalg.pinv(B[:2]),
        np.linalg.matrix_rank(B),
    ),
    lambda: (
        *(np.linalg.norm(B, order) for order in (None, "fro", "nuc", 1, 2, np.inf, -2)),
        np.linalg.norm(B, axis=1),
    ),
    lambda: (*(np.linalg.norm(X, order) for order in (0, 1, 3, np.inf)), np.linalg.matrix_power(B, -2)),
    lambda: (
        linalg.expm(B),
        linalg.sqrtm(A),
        linalg.logm(A),
        linalg.cholesky(A),
        linalg.toeplitz(X),
        linalg.block_diag(A, B),
    ),
    lambda: (
        linalg.solve_triangular(B, X[:3], lower=True),
        linalg.cho_solve(linalg.cho_factor(A), X[:3]),
        linalg.hilbert(2),
    ),
    lambda: (
        special.logsumexp(A, axis=0),
        special.logsumexp(X, b=K),
        special.softmax(X),
        special.log_softmax(A, axis=1),
    ),
    lambda: (
        special.comb(7, K),
        special.comb(40, 20, exact=True),
        special.factorial(K),
        special.perm(6, 2),
        special.zeta(2.5),
    ),
    lambda: (
        special.polygamma(1, X),
        special.multigammaln(2.5, 3),
        special.lambertw(0.4).real,
        special.binom(2.5, 1.2),
    ),
    lambda: (
        special.betainc(300.5, 420, X[:1] + 0.1),
        special.bdtr(30, 500, 0.07),
        special.bdtrc(3, 20, 0.1),
        special.bdtri(3, 20, 0.1),
    ),
    lambda: (
        special.stdtr(1000.5, -X),
        special.stdtrit(4.5, 0.99),
        special.ndtri_exp(-30.5),
        special.rel_entr([0, 0.5], 0.2),
    ),
    lambda: (
        math.log(10, 3),
        math.log2(8),
        math.hypot(3, 4),
        math.fsum(X),
        math.prod(X),
        math.comb(9, 4) / 7,
        math.isqrt(50),
    ),
    lambda: (
        max(X),
        min(0.2, 0.1),
        sorted(X)[1],
        round(2.5),
        round(0.375, 2),
        int(-2.7),
        sum(1 / k for k in range(1, 5)),
        7.5 % 2,
    ),
    lambda: (
        stats.entropy(X),
        stats.entropy(X, K, base=2),
        stats.norm(1, 2).logcdf(X),
        *stats.norm.interval(0.9, scale=2),
    ),
    lambda: (
        stats.multivariate_normal.logpdf(X[:3], np.zeros(3), A),
        stats.binom.entropy(6, 0.3),
        stats.binom.pmf(k=2, n=5, p=0.3),
    ),
]
LAWS = {
    **dict.fromkeys(["norm", "laplace", "logistic", "cauchy", "expon", "uniform"], ()),
    **dict.fromkeys(["t", "gamma", "chi2", "lognorm", "poisson"], (2.5,)),
    **dict.fromkeys(["bernoulli", "geom"], (0.3,)),
    **{"beta": (2.5, 1.5), "f": (3, 9), "binom": (12, 0.3), "nbinom": (4, 0.3), "hypergeom": (20, 7, 9)},
}


def binomial(mp, counts, m, p):
    return mp.fsum(mp.binomial(m, k) * mp.mpf(p) ** k * (1 - mp.mpf(p)) ** (m - k) for k in counts)


def assert_same(in_balls, function):
    values, record = in_balls(function)
    with np.errstate(all="ignore"):
        expected = np.concatenate([np.ravel(part).astype(float) for part in function()])
    np.testing.assert_allclose([arithmetic.double(x) for x in values], expected, rtol=1e-9, atol=1e-13)
    assert record.opaque == []
    assert max((float(x.rad()) for x in values if type(x) is arb), default=0) < 1e-30


@pytest.mark.parametrize("function", CALLS)
def test_a_call_gives_what_the_library_does(function, in_balls):
    assert_same(in_balls, function)


@pytest.mark.parametrize(
    "ufunc", [ufunc for ufunc in UFUNCS if not ufunc.signature], ids=lambda f: f.__name__
)
def test_a_ufunc_gives_what_the_library_does(ufunc, in_balls):
    on_reals = any("d" in signature.partition("->")[0] for signature in ufunc.types)
    counted = ufunc.__name__ in ("bdtr", "bdtrc", "bdtri", "expn", "ldexp") or "eval" in ufunc.__name__
    arguments = {1: [0.6], 2: [2.5, 0.6], 3: [1.5, 2.5, 0.6], 4: [1.5, 2.5, 3.5, 0.6]}[ufunc.nin]
    if counted or not on_reals:
        arguments = [3, 7, 0.6][: ufunc.nin]
    assert_same(in_balls, lambda: (ufunc(*arguments),))


@pytest.mark.parametrize("name", LAWS)
def test_a_law_gives_what_scipy_does(name, in_balls):
    law, shapes = getattr(stats, name), LAWS[name]
    density, place = ("pdf", {"loc": 0.25, "scale": 2}) if hasattr(law, "pdf") else ("pmf", {})
    points = [-1, 1, 2, 2 if name == "hypergeom" else 2.125, 30]

    def values():
        frozen = law(*shapes, **place)
        tails = (law.cdf(points, *shapes, **place), frozen.sf(points), getattr(frozen, density)(points))
        moments = (frozen.mean(), frozen.var()) if name != "cauchy" else ()
        return *tails, frozen.ppf(0.2), frozen.isf(0.01), *moments

    assert_same(in_balls, values)


@pytest.mark.parametrize("name", ["norm", "t", "laplace", "logistic", "cauchy", "gamma", "chi2", "beta"])
def test_an_entropy_gives_what_scipy_does(name, in_balls):
    assert_same(in_balls, lambda: (getattr(stats, name).entropy(*LAWS[name], scale=3),))


@pytest.mark.parametrize(
    ("function", "oracle"),
    [
        (lambda: special.ndtr(-100), lambda mp: mp.ncdf(-100)),
        (lambda: special.log_ndtr(40), lambda mp: mp.log1p(-mp.ncdf(-40))),
        (lambda: special.bdtrc(8999, 10000, 0.5), lambda mp: binomial(mp, range(9000, 10001), 10000, "0.5")),
        (lambda: special.bdtr(3, 10**7, 1e-6), lambda mp: binomial(mp, range(4), 10**7, "1e-6")),
        (lambda: stats.chi2.sf(5000, 7), lambda mp: mp.gammainc(3.5, 2500, regularized=True)),
        (lambda: stats.norm.sf(stats.norm.isf(1e-200)), lambda mp: mp.mpf("1e-200")),
        (lambda: stats.t.sf(stats.t.isf(1e-90, 3), 3), lambda mp: mp.mpf("1e-90")),
        (lambda: special.gamma(1000.5), lambda mp: mp.gamma(1000.5)),
        (lambda: np.linalg.eigvalsh(linalg.hilbert(12))[0], lambda mp: mp.eigsy(mp.hilbert(12))[0][0]),
    ],
)
def test_a_ball_holds_the_true_value_beyond_the_reach_of_doubles(function, oracle, in_balls):
    (value,), _ = in_balls(function)
    with mpmath.workdps(100):
        middle, true = mpmath.mpf(arb(value).mid().str(90, radius=False)), oracle(mpmath)
        assert (
            abs(middle - true) <= mpmath.mpf(arb(value).rad().str(5, radius=False)) * 1.01 + abs(true) * 1e-85
        )
        assert abs(middle / true - 1) < 1e-30


@pytest.mark.parametrize(
    "function",
    [
        lambda: (
            np.log(0.0),
            np.float64(1) / 0,
            np.sqrt(-1.0),
            np.inf - np.inf,
            0 * np.inf,
            3 / np.inf,
            np.exp(-np.inf),
        ),
        lambda: (
            special.rel_entr(0.5, 0),
            special.entr(0),
            special.xlogy(0, 0),
            special.logit(1),
            special.ndtri(0),
        ),
        lambda: (
            np.float64(0) ** -1,
            0.5**np.inf,
            np.maximum(np.nan, 1),
            np.fmax(np.nan, 1),
            np.logaddexp(-np.inf, -np.inf),
        ),
    ],
)
def test_infinities_and_nan_are_numpy_s(function, in_balls):
    assert_same(in_balls, function)
