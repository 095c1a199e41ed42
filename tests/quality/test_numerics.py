"""Verdicts do not depend on how carelessly a claim is computed, or on its scale."""

import math
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import pbverify as pv
from pbverify.claims.loader import load_file

HERE = Path(__file__).parent
FILES = [runpy.run_path(HERE / name) for name in ("true_in_balls.py", "false_in_balls.py")]
CASES = [pytest.param(file[name], right, id=name) for file in FILES for name, right in file["RIGHT"].items()]
EXAMPLES = [
    claim
    for path in sorted((HERE.parents[1] / "examples" / "numerics").glob("*.py"))
    for claim in load_file(path)
]
ALLOWED = {"not refuted": {"holds", "inconclusive"}, "not holds": {"refuted", "inconclusive"}}


@pytest.mark.parametrize(("claim", "right"), CASES)
def test_the_verdict_is_right(claim, right):
    run = pv.check(claim, effort="quick")
    assert run[0].verdict in ALLOWED.get(right, {right})
    if run[0].witness:
        assert run[0].witness.case.confirmed
        assert pv.replay(run, claims=[claim]).exit_status == 0


@pytest.mark.parametrize("claim", EXAMPLES, ids=lambda claim: claim.id)
def test_the_examples_get_their_verdicts(claim):
    assert pv.check(pv.costly(3)(claim), effort="quick")[0].verdict == claim.expect


@pytest.mark.slow
def test_jax_is_in_double_precision_when_a_claim_imports_it():
    script = """
import pbverify as pv

@pv.costly(100)
@pv.identity(x=pv.reals(1, 2), tolerance=1e-12)
def slope(x):
    import jax

    return jax.grad(jax.numpy.log)(x), 1 / x

assert pv.check(slope, effort="quick")[0].verdict == "holds"
import jax
assert not jax.config.jax_enable_x64
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_logarithm_that_doubles_round_below_a_whole_number_is_put_down_to_rounding():
    @pv.identity(n=pv.choices(1000, 10**6))
    def digits(n):
        return math.floor(math.log(n, 10)) + 1, len(str(n))

    assert pv.check(digits, effort="quick")[0].verdict == "holds"
