"""Matrix inequalities, each with a subtly false twin."""

import numpy as np
from numpy.linalg import eigh, eigvalsh, inv, norm, slogdet, solve

import pbverify as pv

ONE = {"n": pv.integers(2, 6), "a": pv.covariances("n")}
TWO = {**ONE, "b": pv.covariances("n")}


def apply(function, matrix):
    values, basis = eigh(matrix)
    return basis * function(values) @ basis.T


@pv.inequality(**TWO)
def ruhe(a, b):
    r"""$\mathrm{tr}(AB)$ is at least the sum of products of eigenvalues in opposite orders."""
    return eigvalsh(a) @ eigvalsh(b)[::-1], np.trace(a @ b)


@pv.inequality(**TWO, expect="refuted")
def ruhe_twin(a, b):
    """With the lower limit 1% higher. It fails for matrices that commute."""
    return 1.01 * eigvalsh(a) @ eigvalsh(b)[::-1], np.trace(a @ b)


def trace_of_log_sum(*matrices):
    return np.exp(eigvalsh(sum(apply(np.log, matrix) for matrix in matrices))).sum()


@pv.inequality(**TWO)
def golden_thompson(a, b):
    r"""$\mathrm{tr}\, e^{\ln A + \ln B} \le \mathrm{tr}(AB)$."""
    return trace_of_log_sum(a, b), np.trace(a @ b)


@pv.inequality(**TWO, c=pv.covariances("n"), expect="refuted")
def golden_thompson_twin(a, b, c):
    """For three matrices."""
    return trace_of_log_sum(a, b, c), abs(np.trace(a @ b @ c))


def power_gain(a, b, t):
    return eigvalsh(apply(lambda x: x**t, a + b) - apply(lambda x: x**t, a))[0]


@pv.inequality(**TWO, t=pv.reals(0, 1))
def loewner_heinz(a, b, t):
    r"""$A^t \preceq (A + B)^t$ for $0 \le t \le 1$."""
    return 0, power_gain(a, b, t)


@pv.inequality(**TWO, t=pv.reals(0, 1.03), expect="refuted")
def loewner_heinz_twin(a, b, t):
    """With t up to 1.03. It fails when B is nearly singular."""
    return 0, power_gain(a, b, t)


def kantorovich_product(a, x):
    low, *_, high = eigvalsh(a)
    return (x @ a @ x) * (x @ solve(a, x)) * low * high, (low + high) ** 2 * (x @ x) ** 2


@pv.inequality(**ONE, x=pv.vectors("n"))
def kantorovich(a, x):
    r"""$(x'Ax)(x'A^{-1}x) \le (\lambda_1 + \lambda_n)^2 \|x\|^4 / (4 \lambda_1 \lambda_n)$."""
    product, limit = kantorovich_product(a, x)
    return product, limit / 4


@pv.inequality(**ONE, x=pv.vectors("n"), given=lambda a: np.linalg.cond(a) > 100, expect="refuted")
def kantorovich_twin(a, x):
    """With 4.05 for ill-conditioned matrices. It fails when x bisects the extreme eigenvectors."""
    product, limit = kantorovich_product(a, x)
    return product, limit / 4.05


def determinant_power(matrix, power):
    return np.exp(power * slogdet(matrix).logabsdet)


@pv.inequality(**TWO)
def minkowski_determinant(n, a, b):
    r"""$\det(A)^{1/n} + \det(B)^{1/n} \le \det(A + B)^{1/n}$."""
    return determinant_power(a, 1 / n) + determinant_power(b, 1 / n), determinant_power(a + b, 1 / n)


@pv.inequality(**TWO, expect="refuted")
def minkowski_determinant_twin(n, a, b):
    """With the power 0.99/n. It fails when A and B are proportional."""
    return determinant_power(a, 0.99 / n) + determinant_power(b, 0.99 / n), determinant_power(a + b, 0.99 / n)


@pv.inequality(**TWO)
def square_root_perturbation(a, b):
    r"""$\|A^{1/2} - B^{1/2}\| \le \|A - B\|^{1/2}$."""
    return norm(apply(np.sqrt, a) - apply(np.sqrt, b), 2), np.sqrt(norm(a - b, 2))


@pv.inequality(**TWO, expect="refuted")
def square_root_perturbation_twin(a, b):
    """With a factor 0.99. It fails when one matrix is 10⁴ times the other."""
    return norm(apply(np.sqrt, a) - apply(np.sqrt, b), 2), 0.99 * np.sqrt(norm(a - b, 2))


@pv.inequality(**ONE)
def hadamard(a):
    r"""$\ln\det A \le \sum_i \ln A_{ii}$."""
    return slogdet(a).logabsdet, np.log(a.diagonal()).sum()


@pv.inequality(**ONE, expect="refuted")
def hadamard_twin(a):
    """Less 1.02 times the largest squared correlation, where 1 would be right. It fails for one weak correlation."""
    correlation = a / np.sqrt(np.outer(a.diagonal(), a.diagonal()))
    return slogdet(a).logabsdet, np.log(a.diagonal()).sum() - 1.02 * np.triu(correlation**2, 1).max()


def stein_loss(a):
    return np.trace(a) - slogdet(a).logabsdet - len(a)


@pv.inequality(**ONE)
def stein_frobenius(n, a):
    r"""$\|A - I\|_F^2 / (2\max(1, \|A\|)) \le \mathrm{tr} A - \ln\det A - n$."""
    return norm(a - np.eye(n)) ** 2 / (2 * max(1, norm(a, 2))), stein_loss(a)


@pv.inequality(**ONE, expect="refuted")
def stein_frobenius_twin(n, a):
    """With 1.98 for 2. It fails just around the identity."""
    return norm(a - np.eye(n)) ** 2 / (1.98 * max(1, norm(a, 2))), stein_loss(a)


@pv.identity(**TWO)
def parallel_sum(a, b):
    r"""$(A^{-1} + B^{-1})^{-1} = A (A + B)^{-1} B$."""
    return inv(inv(a) + inv(b)), a @ inv(a + b) @ b


@pv.identity(**TWO, expect="refuted")
def parallel_sum_twin(a, b):
    """With a ridge of 10⁻⁷ on one side only. It shows when both matrices are nearly singular."""
    return inv(inv(a) + inv(b)), a @ inv(a + b + 1e-7 * np.eye(len(a))) @ b


@pv.inequality(**TWO)
def kittaneh(a, b):
    r"""$\|AB - BA\| \le \|A\| \|B\| / 2$ for positive matrices."""
    return norm(a @ b - b @ a, 2), norm(a, 2) * norm(b, 2) / 2


@pv.inequality(**TWO, expect="refuted")
def kittaneh_twin(a, b):
    """With 0.495 for ½. It fails for two projections at 45°."""
    return norm(a @ b - b @ a, 2), 0.495 * norm(a, 2) * norm(b, 2)
