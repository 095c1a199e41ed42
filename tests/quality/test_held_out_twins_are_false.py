"""A counterexample to each twin of `examples/held_out`, at which the true claim stands.

Nothing here runs a judge or the search, so the set stays held out and its labels do not depend on the checker.
"""

import itertools
import math
import runpy
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import pbverify as pv

FOLDER = Path(__file__).parents[2] / "examples" / "held_out"
# In a dict, where the pytest plugin does not collect them.
CLAIMS = {
    name: value
    for path in sorted(FOLDER.glob("*.py"))
    for name, value in runpy.run_path(str(path)).items()
    if isinstance(value, pv.Claim)
}
#: A violation must be this large, relatively: far beyond rounding and the error of the quadratures.
MARGIN = 1e-4
ROUNDING = 1e-9

CORRELATED = np.array([[2.0, 1.0], [1.0, 2.0]])
POINTS = {
    "kearns_saul": {"p": 0.1, "t": 2 * math.log(9)},
    "wirtinger": {"n": 10, "x": np.cos(2 * np.pi * np.arange(10) / 10)},
    "fannes_audenaert": {"n": 3, "a": np.array([1.0, 0, 0]), "b": np.ones(3)},
    "robbins": {"k": 1},
    "araki_lieb_thirring": {"n": 2, "a": np.diag([10.0, 0.1]), "b": CORRELATED - 0.9 * np.eye(2), "r": 0.98},
    "hoffman_wielandt": {"n": 2, "a": CORRELATED, "b": 2 * np.eye(2)},
    "davis_kahan": {"n": 2, "a": np.diag([3.0, 1.0]), "b": np.diag([1.99, 2.01])},
}
#: The atoms of a source, their weights, and the other arguments.
SAMPLES = {
    "chebyshev": ([[-1], [0], [1]], [0.0525, 0.895, 0.0525], {"n": 1, "m": 1, "delta": 0.1}),
    "matrix_bernstein": (np.eye(20), [0.05] * 20, {"n": 20, "m": 4, "delta": 0.1}),
    "bennett": ([[1], [0]], [1.1e-10, 1 - 1.1e-10], {"m": 1, "delta": 1e-10}),
    "delyon": ([[1], [0]], [0.98, 0.02], {"m": 100, "delta": 0.1, "lam": 3.0}),
    "clopper_pearson": ([[1], [0]], [0.5, 0.5], {"m": 4, "delta": 0.06}),
    "consistent_learner": ([[1], [0]], [0.35, 0.65], {"n": 1, "m": 1, "delta": 0.5}),
    "pac_bayes_bernstein": ([[1], [0]], [0.998, 0.002], {"n": 1, "m": 9000, "delta": 3.2e-10, "lam": 1.0}),
    "unexpected_bernstein": ([[1], [0]], [0.013, 0.987], {"n": 1, "m": 10_000, "delta": 1e-9, "eta": 0.5}),
    "chi_square": ([[1, 0], [0, 0]], [0.985, 0.015], {"n": 2, "m": 1, "delta": 0.01}),
}
SPACINGS = {"m": 300, "delta": 0.01}


def sides(name, **arguments):
    return CLAIMS[name].sides(arguments)


def failure_probability(name, atoms, weights, arguments):
    """The sum, over every multiset of m atoms on which the bound fails, of its multinomial probability."""
    source, m, k = pv.finite_source(atoms, weights), arguments["m"], len(weights)
    bars = np.array(list(itertools.combinations(range(m + k - 1), k - 1)))
    counts = np.diff(bars, prepend=-1, append=m + k - 1) - 1
    centre = counts / m @ source.atoms
    centred = source.atoms - centre[:, None]
    sample = SimpleNamespace(
        centre=centre,
        covariance=(counts[..., None] / m * centred).mT @ centred,
        centre_gap=np.linalg.norm(centre - source.centre, axis=1),
    )
    lhs, rhs = sides(name, sample=sample, source=source, **arguments)
    return stats.multinomial.pmf(counts[lhs > rhs + ROUNDING], m, weights).sum()


def spacing_probability(name):
    """Whitworth's formula for the chance that the largest of m + 1 spacings exceeds the bound."""
    m = SPACINGS["m"]
    evenly_spaced = SimpleNamespace(atoms=np.arange(m, 0, -1).reshape(1, m, 1) / (m + 1))
    lhs, rhs = sides(name, sample=evenly_spaced, **SPACINGS)
    assert lhs == pytest.approx(1 / (m + 1))
    terms = (math.comb(m + 1, j) * (1 - j * Fraction(rhs)) ** m for j in range(1, int(1 / rhs) + 1))
    return float(sum((-1) ** j * term for j, term in enumerate(terms)))


def sheppard_quadrature(name):
    # The signs depend on the direction alone, which is uniform. They change at multiples of 45°, between the nodes.
    angles = 2 * np.pi * (np.arange(360) + 0.5) / 360
    w = np.column_stack([np.cos(angles), np.sin(angles)])
    posterior = SimpleNamespace(loc=np.zeros(2), scatter=np.eye(2))
    lhs, rhs = sides(name, w=w, posterior=posterior, x=np.array([1.0, 0.0]), z=np.ones(2))
    return lhs.mean(), rhs


def isserlis_quadrature(name):
    law = stats.t(50) if name.endswith("_twin") else stats.norm()
    nodes, step = np.linspace(-40, 40, 801, retstep=True)
    posterior = SimpleNamespace(loc=np.zeros(1), scatter=np.eye(1))
    lhs, rhs = sides(name, w=nodes[:, None], posterior=posterior, x=np.ones(1))
    return lhs @ law.pdf(nodes) * step, rhs


def kernel_mean_quadrature(name):
    nodes, step = np.linspace(-10, 10, 101, retstep=True)
    w = np.array(list(itertools.product(nodes, repeat=2)))
    posterior = SimpleNamespace(loc=np.array([0.5, 0.0]), scatter=CORRELATED)
    lhs, rhs = sides(name, w=w, posterior=posterior, x=np.zeros(2))
    return lhs @ stats.multivariate_normal.pdf(w, posterior.loc, posterior.scatter) * step**2, rhs


QUADRATURES = {
    "sheppard": sheppard_quadrature,
    "isserlis": isserlis_quadrature,
    "kernel_mean": kernel_mean_quadrature,
}


def test_every_twin_has_a_counterexample():
    covered = {*POINTS, *SAMPLES, *QUADRATURES, "spacings"}
    expected = dict.fromkeys(covered, "holds") | {f"{name}_twin": "refuted" for name in covered}
    assert {name: claim.expect for name, claim in CLAIMS.items()} == expected


@pytest.mark.parametrize("name", POINTS)
def test_inequality(name):
    lhs, rhs = sides(f"{name}_twin", **POINTS[name])
    assert lhs - rhs > MARGIN * abs(rhs)
    # One twin differs from its claim only in the range of r.
    lhs, rhs = sides(name, **POINTS[name] | {"r": 1.02})
    assert lhs <= rhs + ROUNDING


@pytest.mark.parametrize("name", SAMPLES)
def test_bound(name):
    delta = SAMPLES[name][-1]["delta"]
    assert failure_probability(f"{name}_twin", *SAMPLES[name]) > delta * (1 + MARGIN)
    assert failure_probability(name, *SAMPLES[name]) <= delta


def test_spacings():
    assert spacing_probability("spacings_twin") > SPACINGS["delta"] * (1 + MARGIN)
    assert spacing_probability("spacings") <= SPACINGS["delta"]


@pytest.mark.parametrize("name", QUADRATURES)
def test_expectation(name):
    mean, closed_form = QUADRATURES[name](f"{name}_twin")
    assert mean != pytest.approx(closed_form, rel=MARGIN)
    mean, closed_form = QUADRATURES[name](name)
    assert mean == pytest.approx(closed_form, rel=ROUNDING)
