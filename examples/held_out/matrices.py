"""Matrix inequalities, each with a subtly false twin. The search was not tuned on this folder."""

import numpy as np
from numpy.linalg import eigh, eigvalsh, norm, svdvals

import pbverify as pv

TWO = {"n": pv.integers(2, 6), "a": pv.covariances("n"), "b": pv.covariances("n")}


def power(matrix, exponent):
    values, basis = eigh(matrix)
    return basis * values**exponent @ basis.T


def traces_of_powers(a, b, r):
    """Both traces from singular values, which rounding cannot make negative."""
    inside = svdvals(power(a, 1 / 2) @ power(b, 1 / 2)) ** (2 * r)
    return inside.sum(), norm(power(a, r / 2) @ power(b, r / 2)) ** 2


@pv.inequality(**TWO, r=pv.reals(1, 3))
def araki_lieb_thirring(a, b, r):
    r"""$\mathrm{tr}\,(B^{1/2} A B^{1/2})^r \le \mathrm{tr}(B^{r/2} A^r B^{r/2})$ for $r \ge 1$."""
    return traces_of_powers(a, b, r)


@pv.inequality(**TWO, r=pv.reals(0.98, 3), expect="refuted")
def araki_lieb_thirring_twin(a, b, r):
    """With exponents just below 1 let in, where the inequality is reversed."""
    return traces_of_powers(a, b, r)


@pv.inequality(**TWO)
def hoffman_wielandt(a, b):
    r"""The ordered spectra of $A$ and $B$ are within $\|A - B\|_F$ of each other."""
    return norm(eigvalsh(a) - eigvalsh(b)), norm(a - b)


@pv.inequality(**TWO, expect="refuted")
def hoffman_wielandt_twin(a, b):
    """With the entries above the diagonal 5% smaller. It fails for matrices that commute and are not diagonal."""
    return norm(eigvalsh(a) - eigvalsh(b)), norm(a - b - 0.05 * np.triu(a - b, 1))


def gap_times_sine(a, b):
    values, basis = eigh(a)
    leading = eigh(b).eigenvectors[:, -1]
    return (values[-1] - values[-2]) * norm(leading @ basis[:, :-1])


@pv.inequality(**TWO)
def davis_kahan(a, b):
    r"""The leading eigenvectors have $\sin\theta \le 2\|A - B\| / (\lambda_1 - \lambda_2)$ (Yu, Wang and Samworth)."""
    return gap_times_sine(a, b), 2 * norm(a - b, 2)


@pv.inequality(**TWO, expect="refuted")
def davis_kahan_twin(a, b):
    """With 1.9 for 2. It fails when B just swaps the two largest eigenvalues of A."""
    return gap_times_sine(a, b), 1.9 * norm(a - b, 2)
