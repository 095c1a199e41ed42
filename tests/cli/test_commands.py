import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import pbverify as pv

SAVED = "pbverify-report/results.json"
CLAIMS = """import os
import pbverify as pv

print("Loading")
os.write(1, b"Loaded")

@pv.inequality(x=pv.choices(0.5))
def true(x):
    print("Judging")
    return x * x, x

@pv.inequality(x=pv.choices(2))
def false(x):
    return x * x, x

@pv.inequality(x=pv.choices(2), expect="refuted", steps=[true, false])
def control(x):
    return x * x, x

@pv.inequality(x=pv.choices(2), given=lambda x: x < 0)
def empty(x):
    return x, 0

@pv.inequality(x=pv.choices(0))
def raises(x):
    return 1 / x, 0

@pv.inequality(x=pv.choices(0))
def unbounded(x):
    return x, float("inf")
"""


@pytest.fixture(autouse=True)
def _claims(_empty_folder):
    Path("claims.py").write_text(CLAIMS)


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("names", "status"),
    [("true control", 0), ("true false", 1), ("raises", 1), ("true empty", 3), ("false empty", 1)],
)
def test_exit_status(pbverify, names, status):
    outcome = pbverify(f"check {' '.join(f'claims.py::{name}' for name in names.split())}")
    assert outcome.status == status
    assert all(name in outcome.out for name in names.split())


def test_a_file_that_does_not_import_is_bad_input_and_stops_no_other(pbverify):
    Path("broken.py").write_text("\nimport no_such_module")
    outcome = pbverify("check broken.py claims.py::true")
    assert outcome.status == 2
    assert "broken.py, line 2" in outcome.err
    assert [result.verdict for result in pv.read_run(SAVED)] == ["error", "holds"]


def test_json_is_the_saved_document_and_nothing_else(pbverify):
    outcome = pbverify("check claims.py --json")
    assert strict_json(outcome.out) == strict_json(Path(SAVED).read_text(encoding="utf-8"))
    assert '"rhs":"inf"' in outcome.out
    assert all(word in outcome.err for word in ("Loading", "Loaded", "Judging"))


@pytest.mark.parametrize(
    "command", ["proof claims.py::control", "search claims.py::true", f"replay {SAVED}", f"report {SAVED}"]
)
def test_other_commands_print_json_alone(pbverify, command):
    pbverify("check claims.py::control")
    outcome = pbverify(f"{command} --json")
    assert (outcome.status, strict_json(outcome.out)["schema"]) == (0, 1)


def test_list(pbverify):
    rows = strict_json(pbverify("list claims.py --json").out)
    assert (rows[0]["id"], rows[0]["steps"]) == ("control", ["true", "false"])
    assert "lemma_3 " in pbverify("list").out


def test_a_results_command_reproduces_it(pbverify):
    first = pbverify("coverage lemma_3 --source two-point:p=0.25 --m 1e1 --log-delta -3,-7e2 --exact --json")
    command = strict_json(first.out)["results"][0]["command"]
    assert pbverify(f"{command.removeprefix('pbverify')} --json").out == first.out


def test_a_file_with_nothing_to_replay_says_so(pbverify):
    pbverify("check claims.py::true")
    outcome = pbverify(f"replay {SAVED}")
    assert (outcome.status, outcome.out) == (0, "")
    assert "nothing to replay" in outcome.err


def test_replay_does_not_overwrite_what_it_checks(pbverify):
    pbverify("check claims.py::false")
    assert pbverify(f"replay {SAVED} --out pbverify-report").status == 2
    assert pv.read_run(SAVED).command == "check"


def test_report_renders_the_same_page_and_exports_without_the_claims(pbverify):
    pbverify("check claims.py")
    Path("claims.py").unlink()
    for _ in range(2):
        assert pbverify(f"report {SAVED} --format markdown,csv --out paper").status == 0
    for name in ("index.html", "results.json"):
        assert Path("paper", name).read_bytes() == Path("pbverify-report", name).read_bytes()
    assert "control" in Path("paper/report.md").read_text(encoding="utf-8")
    assert {path.suffix for path in Path("paper/tables").iterdir()} == {".csv"}
    pbverify(f"report {SAVED} --format all")
    assert Path("pbverify-report/tables.tex").is_file()


def test_certify_and_replay(pbverify, table):
    outcome = pbverify(f"certify {table} --label 3 --drop b --method pbgd --delta 0.1 --json")
    (certificate,) = strict_json(outcome.out)["certificates"]
    expected = pv.certify(table, drop=["b"], method="pbgd", delta=0.1)
    assert (outcome.status, certificate["gibbs_bound"]) == (0, expected.gibbs_bound)
    assert pbverify(f"replay {SAVED}").status == 0
    Path(table).rename("moved.csv")
    assert pbverify(f"replay {SAVED}").status == 2
    assert pbverify(f"replay {SAVED} --data moved.csv").status == 0


@pytest.fixture
def brief_study(monkeypatch):
    """The study's fits have tests of their own."""
    from pbverify.certification import study

    def run_study(out, *, seeds, progress):
        progress("isotropic")
        for name in ("study.json", "study.md", *study.figures.FIGURES):
            (out / name).write_text(f"{seeds} seeds")

    monkeypatch.setattr(study, "run_study", run_study)


@pytest.mark.usefixtures("brief_study")
def test_a_study_replaces_its_own_files_and_no_others(pbverify):
    text = Path("pbverify-study/study.md")
    assert [pbverify(f"study --seeds {seeds}").status for seeds in (2, 3)] == [0, 0]
    assert text.read_text() == "3 seeds"
    text.write_text("My notes")
    outcome = pbverify("study --seeds 4")
    assert (outcome.status, text.read_text()) == (2, "My notes")
    assert "isotropic" not in outcome.err


def test_certify_takes_groups_more_classes_and_losses_and_replays_them(pbverify):
    x = np.random.default_rng(0).normal(size=90).round(3)
    rows = "".join(
        f"{n // 2},{value},{'abc'[int(value > 0) + int(value > 0.6)]}\n" for n, value in enumerate(x)
    )
    Path("visits.csv.gz").write_bytes(gzip.compress(f"who,x,kind\n{rows}".encode()))
    assert "--positive" in pbverify("certify visits.csv.gz --compare").err
    assert "within class c" in pbverify("certify visits.csv.gz --group who --per-class").out
    assert pbverify(f"replay {SAVED}").status == 0

    quantity = "certify visits.csv.gz --label x --loss capped_squared"
    assert "--loss-range" in pbverify(quantity).err
    assert "capped_squared, from 0 to 2" in pbverify(f"{quantity} --loss-range 0,2").out
    assert pbverify(f"replay {SAVED} --out again").status == 0
    assert "1 of 1 certificate confirmed" in Path("again/index.html").read_text(encoding="utf-8")
