import json
from pathlib import Path

import numpy as np
import pytest

import pbverify as pv

SAVED = Path("out/results.json")
SQUARE = """
    @pv.costly(30)
    @pv.inequality(n=pv.integers(2, 3), x=pv.vectors("n"))
    def square(x):
        return x @ x, 2
"""
OTHER_KINDS = """
    @pv.costly(30)
    @pv.identity(x=pv.reals(1, 2))
    def step(x):
        return x * x, x

    @pv.costly(30)
    @pv.expectation(posterior=pv.posteriors("gaussian", 1), range=(-1, 1), steps=[step])
    def sign(w):
        return np.sign(w[:, 0]), 0
"""


def tamper(change):
    document = json.loads(SAVED.read_text(encoding="utf-8"))
    change(document)
    SAVED.write_text(json.dumps(document))


def write_table(name, rows=200, columns=30):
    x = np.random.default_rng(0).normal(size=(rows, columns))
    np.savetxt(name, np.column_stack([x, x[:, 0] > 0]), delimiter=",", fmt="%.3f")
    return name


def test_witnesses_of_every_kind_replay_on_another_seed_and_so_do_steps(write, gap_claim):
    claims = [write(SQUARE + OTHER_KINDS), write(gap_claim.replace("(2 +", "(-2 +"), "bounds.py")]
    pv.check(claims, effort="quick", out="out", workers=1)
    replayed = pv.replay(SAVED, seed=7, workers=1)
    kinds = {"square": "inequality", "step": "identity", "sign": "expectation", "gap": "bound"}
    assert {result.id: result.kind for result in replayed if result.verdict == "refuted"} == kinds
    assert replayed.exit_status == 0


@pytest.mark.parametrize(
    ("old", "new", "verdict", "reason"),
    [
        ("x, 2", "x, 27", "holds", "does not fail at"),
        ('"n")', '"n", -0.5, 0.5)', "error", "outside the claim's spaces"),
        ('"n")', '"n"), given=lambda x: x @ x < 1', "error", "precondition"),
        ('"n")', '"n"), y=pv.reals(0, 1)', "error", "no value for y"),
    ],
)
def test_a_mended_claim_is_no_longer_refuted(write, old, new, verdict, reason):
    pv.check(write(SQUARE), effort="quick", out="out")
    write(SQUARE.replace(old, new))
    replayed = pv.replay(SAVED)
    assert (replayed["square"].verdict, replayed.exit_status) == (verdict, 1)
    assert reason in replayed["square"].reason


def test_a_named_case_outside_the_spaces_counts_only_while_the_claim_names_it(write, gap_claim):
    text = gap_claim.replace("(2 +", "(-2 +").replace("bound(", "bound(cases=[{'m': 60}], ")
    run = pv.check(write(text), effort="quick")
    assert pv.replay(run)["gap"].witness.case.m == 60
    write(text.replace("60", "40"))
    assert pv.replay(run)["gap"].verdict == "error"


def test_a_search_at_an_m_outside_the_spaces_replays(write, gap_claim):
    run = pv.search(write(gap_claim.replace("(2 +", "(-2 +")), m=60, effort="quick")
    assert pv.replay(run)["gap"].witness.case.m == 60


@pytest.mark.parametrize(
    ("point", "verdict"),
    [
        ({"n": 2, "x": [0.5, 0.5]}, "holds"),
        ({"n": 2, "x": [50, 0]}, "error"),
        ({"n": 2, "x": [2, 2, 2]}, "error"),
        ({"n": 2, "x": [[2, 2], [2, 2]]}, "error"),
        ({"n": 2, "x": "large"}, "error"),
        ({"n": None, "x": None}, "error"),
        ({}, "error"),
    ],
)
def test_a_tampered_witness_does_not_refute(write, point, verdict):
    pv.check(write(SQUARE), effort="quick", out="out")
    tamper(lambda document: document["results"][0]["witness"].update(point=point))
    assert pv.replay(SAVED)["square"].verdict == verdict


def test_a_witness_on_a_data_file_replays_after_the_folder_has_moved(write, gap_claim, monkeypatch):
    Path("before").mkdir()
    monkeypatch.chdir("before")
    claims = write(gap_claim.replace("(2 +", "(-2 +"))
    run = pv.coverage(claims, source=write_table("table.csv"), drop=[2], m=20, trials=500, out="out")
    assert run["gap"].witness.point["source"] == {"name": "table.csv"}
    monkeypatch.chdir("..")
    Path("before").rename("after")
    assert pv.replay("after" / SAVED)["gap"].witness.case.n == run["gap"].witness.case.n
    Path("after/table.csv").unlink()
    assert "'table.csv' is no file" in pv.replay("after" / SAVED)["gap"].reason
    Path("after/claims.py").unlink()
    with pytest.raises(pv.InputError, match=r"Put claims\.py beside the results"):
        pv.replay("after" / SAVED)


@pytest.fixture(scope="module")
def certified(tmp_path_factory):
    table = write_table(tmp_path_factory.mktemp("data") / "table.csv", columns=2)
    return pv.certify(table, method="pbgd")


def replay_certificate(certificate, **options):
    return pv.replay(pv.Run(command="certify", certificates=[certificate]), **options)[0]


def test_a_certificate_checks_out(certified):
    assert replay_certificate(certified).verdict == "holds"


@pytest.mark.parametrize(
    "change", [{"gibbs_bound": 0.01}, {"classifier_bound": 0.01}, {"delta": 1e-6}, {"rows": 10**6}]
)
def test_a_tampered_figure_is_refuted(certified, change):
    result = replay_certificate(certified.model_copy(update=change))
    assert result.verdict == "refuted"
    assert "is saved as" in result.reason


def test_another_model_or_other_data_are_refused(certified):
    flipped = certified.model.model_copy(update={"classifier": tuple(-w for w in certified.model.classifier)})
    with pytest.raises(pv.InputError, match="classifier"):
        replay_certificate(certified.model_copy(update={"model": flipped}))
    with pytest.raises(pv.InputError, match="differs from the data"):
        replay_certificate(certified, data=write_table("other.csv", rows=199, columns=2))
