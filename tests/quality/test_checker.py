"""Planted errors are caught, and true claims are not accused. `benchmarks/` does the same at full size."""

from pathlib import Path

import pytest

import pbverify as pv
from pbverify.claims.loader import load_file

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
#: These twins take more than a quick search. A true claim always gets what its twin gets.
HARD = {"pac_bayes.pac_bayes_lambda", "tails.empirical_bernstein", "over_time.ville"}


def examples(expect):
    paths = [
        path for folder in ("literature", "theorems") for path in sorted((EXAMPLES / folder).glob("*.py"))
    ]
    return [claim for path in paths for claim in load_file(path) if claim.expect == expect]


def label(claim):
    return f"{Path(claim.file).stem}.{claim.id}"


def checked(claim):
    return pv.check(claim, effort="standard" if label(claim).removesuffix("_twin") in HARD else "quick")


def each(claims):
    return pytest.mark.parametrize("claim", claims, ids=label)


@pytest.mark.slow
@each(examples("refuted"))
def test_a_false_twin_is_refuted_and_its_witness_replays(claim):
    run = checked(claim)
    assert run[0].verdict == "refuted"
    assert pv.replay(run, seed=1).exit_status == 0


@pytest.mark.slow
@each(examples("holds"))
def test_a_true_claim_holds_on_the_same_budget(claim):
    assert checked(claim)[0].verdict == "holds"


@each(load_file(HERE / "ill_conditioned.py"))
def test_rounding_is_never_a_refutation(claim):
    assert pv.check(claim, effort="quick")[0].verdict == "holds"


@each(load_file(HERE / "on_the_edge.py"))
def test_a_claim_on_the_edge_is_not_accused(claim):
    assert {pv.check(claim, effort="quick", seed=seed)[0].verdict for seed in range(3)} <= {
        "holds",
        "inconclusive",
    }
