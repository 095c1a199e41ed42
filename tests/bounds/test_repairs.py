import math

import mpmath as mp
import numpy as np
import pytest
from scipy import linalg, special

from pbverify.bounds.repairs import _chernoff_limits, theorem_a, theorem_b

DELTA = 0.05


def finite_law(seed, atoms=7, n=3):
    rng = np.random.default_rng(seed)
    points = (rng.standard_normal((atoms, n)) + 0.7) * np.geomspace(1, 0.1, n)
    return points / np.linalg.norm(points, axis=1, keepdims=True), rng.dirichlet(np.ones(atoms))


def moments(atoms, weights):
    centre, second = weights @ atoms, np.einsum("...k,ki,kj->...ij", weights, atoms, atoms)
    return centre, second, second - centre[..., None] * centre[..., None, :]


def posterior(seed, n=3):
    rng = np.random.default_rng(seed)
    factor = rng.standard_normal((n, n + 2))
    return 3 * rng.standard_normal(n), factor @ factor.T / n


def exact_kl(loc, covariance, centre, precision):
    ratios = np.linalg.eigvals(precision @ covariance).real
    quadratic = np.einsum("...i,ij,...j", loc - centre, precision, loc - centre)
    return (quadratic + np.sum(ratios - np.log(ratios) - 1, axis=-1)) / 2


def stated_theorem_b(z, loc, covariance, gamma, eta, variant, gammas, scales):
    """The budget of docs/repairs.md, line by line, for the rows z."""
    m, n = z.shape
    d = DELTA / (2 * gammas)
    level = math.log(9 / d)

    def t(spread, limit):
        h, c = limit * math.sqrt(level / (2 * m)), 2 * limit * level / (3 * m)
        return c + math.sqrt(c**2 + 2 * min(limit, h + math.sqrt(spread**2 + h**2)) ** 2 * level / m)

    a = np.eye(n) + gamma * z.T @ z / m
    root, v = linalg.sqrtm(a), z.mean(axis=0)
    h = np.array([row @ np.linalg.solve(a, row) for row in z])
    argument = ((1 + gamma) * math.log(6 * n / d) / m - 1) / math.e
    low, up = (math.exp(1 + special.lambertw(argument, branch).real) for branch in (-1, 0))
    eps = min(t(up * gamma * math.sqrt(np.mean(h**2)), gamma), math.sqrt(n) * (up - 1))
    low, up = max(low, 1 - eps), min(up, 1 + eps)
    if variant == "v":
        p, r = v, t(math.sqrt(np.trace(z @ a @ z.T) / m / low), math.sqrt(np.linalg.norm(a, 2) / low))
    else:
        p = np.linalg.solve(a, v)
        s = math.sqrt(np.mean(h * (1 - gamma * z @ p) ** 2))
        kappa = math.sqrt(np.linalg.norm(linalg.inv(root) @ (z.T * h @ z / m) @ linalg.inv(root), 2))
        r = math.sqrt(p @ v / low) + 1 / math.sqrt(gamma)
        for _ in range(30):
            r = min(
                r, t(math.sqrt(up) * s + up * gamma * kappa * r, 1 + gamma * (np.linalg.norm(p) + r)) / low
            )
    c = root @ covariance @ root
    twice = (
        (np.linalg.norm(root @ (loc - eta * p)) / math.sqrt(low) + eta * r) ** 2
        + (np.trace(c) - math.log(np.linalg.det(c)) - n)
        + eps / low * np.linalg.norm(c - np.eye(n))
        + eps**2 * (1 / low - 1 + math.log(low)) / (1 - low) ** 2
    )
    return (twice / 2 + math.log(4 * gammas * scales * math.sqrt(m) / DELTA)) / m


@pytest.mark.parametrize("m", [30, 10**6])
def test_theorem_a_is_its_statement(m):
    (loc, covariance), (centre, _, spread) = posterior(0), moments(*finite_law(0))
    ridge, eta, priors = 0.1, 2.5, 4
    alpha = 2 / math.sqrt(m) * (2 + math.sqrt(2 * math.log(6 / DELTA)))
    beta = (2 + math.sqrt(2 * math.log(3 / DELTA))) / math.sqrt(m)
    a = np.linalg.norm(spread, 2) + alpha + ridge
    twice = (
        a * ((np.linalg.norm(loc - eta * centre) + eta * beta) ** 2 + np.trace(covariance))
        - sum(math.log(max(s - alpha, 0) + ridge) for s in np.linalg.eigvalsh(spread))
        - math.log(np.linalg.det(covariance))
        - 3
    )
    stated = (twice / 2 + math.log(6 * priors * math.sqrt(m) / DELTA)) / m
    bound = theorem_a(centre, spread, m, math.log(DELTA), ridge=ridge, priors=priors)
    assert bound.budget(loc, covariance, eta) == pytest.approx(stated, rel=1e-12)


@pytest.mark.parametrize("variant", "vw")
@pytest.mark.parametrize(("m", "gamma"), [(60, 2.0), (1500, 0.5), (1500, 20.0)])
def test_theorem_b_is_its_statement(m, gamma, variant):
    (atoms, weights), (loc, covariance) = finite_law(1), posterior(1)
    counts = np.random.default_rng(0).multinomial(m, weights)
    bound = theorem_b(atoms, counts / m, m, math.log(DELTA), gamma=gamma, gammas=3, scales=5, variant=variant)
    stated = stated_theorem_b(np.repeat(atoms, counts, axis=0), loc, covariance, gamma, 4.0, variant, 3, 5)
    assert bound.budget(loc, covariance, 4.0) == pytest.approx(stated, rel=1e-9)


def test_the_control_has_the_bernstein_radius_and_no_price_for_the_covariance():
    atoms, weights = finite_law(2)
    bound, level = theorem_b(atoms, weights, 500, math.log(DELTA), gamma=0), math.log(4 / DELTA)
    linear = 2 * level / 1500
    assert bound.centre_error == pytest.approx(linear + math.sqrt(linear**2 + 2 * level / 500))
    assert bound.terms(*posterior(2))["unknown covariance"] == 0


def test_a_gamma_too_large_for_the_sample_is_discarded():
    atoms, weights = finite_law(3)
    edge = 100 / math.log(6 * 3 * 2 / DELTA) - 1
    assert theorem_b(atoms, weights, 100, math.log(DELTA), gamma=edge * 1.001) is None
    assert np.isfinite(theorem_b(atoms, weights, 100, math.log(DELTA), gamma=edge * 0.999).kl(*posterior(3)))


@pytest.mark.parametrize("m", [200, 10**5])
@pytest.mark.parametrize("atoms", [2, 7], ids=["singular", "regular"])
@pytest.mark.parametrize("theorem", ["a", "v", "w"])
def test_the_kl_bounds_cover_the_exact_kl_and_close_in_on_it(theorem, atoms, m):
    atoms, weights = finite_law(4, atoms)
    frequencies = np.random.default_rng(0).multinomial(m, weights, size=400) / m
    centre, second, spread = moments(atoms, weights)
    if theorem == "a":
        precision, (centres, _, spreads) = spread + 50 * np.eye(3), moments(atoms, frequencies)
        bound = theorem_a(centres, spreads, m, math.log(DELTA), ridge=50)
    else:
        precision = np.eye(3) + 3 * second
        centre = centre if theorem == "v" else np.linalg.solve(precision, centre)
        bound = theorem_b(atoms, frequencies, m, math.log(DELTA), gamma=3, variant=theorem)

    estimated = np.linalg.inv(bound.precision_root @ bound.precision_root.mT)
    for loc, covariance in (5 * bound.centre, estimated), posterior(4):
        exact, upper = exact_kl(loc, covariance, 5 * centre, precision), bound.kl(loc, covariance, 5.0)
        assert upper.shape == (400,)
        assert np.mean(upper < exact) <= DELTA / 2
    assert m < 10**5 or np.all(upper < 1.1 * exact)


@pytest.mark.parametrize("exponent", [1e-20, 1e-12, 1e-6, 0.01, 0.5, 0.999, 1 - 1e-12])
def test_chernoffs_limits_are_rounded_outwards(exponent):
    low, high = _chernoff_limits(exponent)
    with mp.workdps(50):
        exact = [mp.exp(1 + mp.lambertw((mp.mpf(exponent) - 1) / mp.e, branch).real) for branch in (-1, 0)]
        assert 0 < low <= exact[0] < low + 1e-12
        assert high - 1e-12 < exact[1] <= high
