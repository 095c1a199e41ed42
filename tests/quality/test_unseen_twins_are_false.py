"""A counterexample to each twin of `examples/unseen`, at which the true claim stands. No judge is involved."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import pbverify as pv

CLAIMS = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "unseen" / "mixed.py"))
COIN = {"m": 1000, "delta": 1e-9}
HEADS = np.arange(1001) / 1000
CHANCES = stats.binom.pmf(range(1001), 1000, 0.5)
#: Gauss–Legendre nodes, folded into a rule for the standard normal law.
NODES, WIDTHS = np.polynomial.legendre.leggauss(1000)
NORMAL, MASSES = 10 * NODES, 10 * WIDTHS * stats.norm.pdf(10 * NODES)


def both(name, **point):
    return CLAIMS[name](**point), CLAIMS[f"{name}_twin"](**point)


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("cusa_huygens", {"x": 0.1}),
        ("le_cam", {"p": np.array([0.2, 0.8]), "q": np.array([0.8, 0.2])}),
        ("boettcher_wenzel", {"a": np.eye(9)[1], "b": np.eye(9)[3]}),
        ("samuelson", {"n": 9, "x": np.eye(9)[0]}),
        ("topsoe", {"x": 0.1}),
    ],
)
def test_an_inequality(name, point):
    true, twin = both(name, **point)
    assert true[0] - true[1] < 1e-12 < 1e-6 < twin[0] - twin[1]


@pytest.mark.parametrize(
    ("name", "sample", "chances", "point"),
    [
        (
            "vector_chebyshev",
            {"centre_gap": np.array([0, 1])},
            [0.9, 0.1],
            {"source": pv.finite_source([-1, 0, 1], [0.05, 0.9, 0.05]), "m": 1, "delta": 0.096},
        ),
        (
            "paired_difference",
            {"centre": np.c_[HEADS, 1 - HEADS]},
            CHANCES,
            {"source": pv.finite_source(np.eye(2)), **COIN},
        ),
        (
            "mcallester",
            {"centre": HEADS[:, None]},
            CHANCES,
            {"source": pv.finite_source([0, 1]), "prior": np.ones(1), "q": np.ones(1), **COIN},
        ),
        ("kolmogorov", {"rows": np.array([[[1]], [[-1]]])}, [0.5, 0.5], {"m": 1, "delta": 0.9}),
    ],
)
def test_a_bound(name, sample, chances, point):
    true, twin = (
        np.dot(chances, np.ravel(lhs > rhs))
        for lhs, rhs in both(name, sample=SimpleNamespace(**sample), **point)
    )
    assert true <= point["delta"] < twin


def test_the_mean_of_a_record():
    faces = np.linspace(0, 1, 4)
    pairs = SimpleNamespace(atoms=np.dstack(np.meshgrid(faces, faces)).reshape(-1, 2, 1))
    true, twin = both("hartley_david", sample=pairs, source=pv.finite_source(faces), m=2)
    assert twin[1] < true[0].mean() < true[1]


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("third_absolute_moment", {"w": NORMAL, "scale": 1}),
        ("clark", {"w": np.c_[NORMAL, NORMAL], "rho": -1}),
    ],
)
def test_a_closed_form(name, point):
    true, twin = (abs(MASSES @ lhs - rhs) for lhs, rhs in both(name, **point))
    assert true < 1e-3 < 1e-2 < twin
