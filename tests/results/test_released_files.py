"""Files that a released version saved. Every later version must open, render and replay them."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest

import pbverify as pv
from pbverify.certification import decision_scores, positive_votes
from pbverify.cli import main

RELEASED = Path(__file__).parent / "schema_1"
CERTIFICATES = [
    f"certify-{name}.json" for name in ("mixed", "linear", "ranks", "polynomial", "rbf", "compare")
]
FILES = ["check.json", "coverage.json", *CERTIFICATES]


@pytest.fixture
def pbverify(tmp_path, monkeypatch):
    """Runs a command on a copy of a released file, from another folder, and gives the exit status."""
    copies = shutil.copytree(RELEASED, tmp_path / "received")
    monkeypatch.chdir(tmp_path)

    def run(command, name, *options):
        with mock.patch.dict(os.environ):
            return main([command, str(copies / name), "--out", "out", *options])

    return run


def leaves(value, path=()):
    """Each value in a JSON document that holds no others, with the keys that lead to it."""
    if value and isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(part, (*path, key))
    else:
        yield path, value


def refuted(results):
    for result in results:
        if result.verdict == "refuted":
            yield result.id
        yield from refuted(result.steps)


@pytest.mark.parametrize("name", FILES)
def test_it_opens_with_every_value(name):
    saved = dict(leaves(json.loads((RELEASED / name).read_bytes())))
    opened = dict(leaves(json.loads(pv.read_run(RELEASED / name).to_json())))
    assert {path: opened.get(path, "lost") for path in saved} == saved


@pytest.mark.parametrize("name", FILES)
def test_it_renders(pbverify, name):
    assert pbverify("report", name, "--format", "markdown,csv,latex") == 0
    run, page = pv.read_run(RELEASED / name), Path("out/index.html").read_text(encoding="utf-8")
    subjects = [result.id for result in run] + [certificate.method for certificate in run.certificates]
    assert [subject for subject in subjects if f"<code>{subject}</code>" not in page] == []


@pytest.mark.parametrize("name", FILES)
def test_it_replays(pbverify, name):
    assert pbverify("replay", name) == 0
    saved = pv.read_run(RELEASED / name)
    assert {result.id: result.verdict for result in pv.read_run("out/results.json")} == {
        **dict.fromkeys(refuted(saved), "refuted"),
        **{f"certificate_{certificate.method}": "holds" for certificate in saved.certificates},
    }


def test_one_witness_replays_alone(pbverify):
    assert pbverify("replay", "check.json", "--only", "quadratic_form") == 0
    assert [result.id for result in pv.read_run("out/results.json")] == ["quadratic_form"]
    assert pbverify("replay", "check.json", "--only", "no_such_claim") == 2


@pytest.mark.parametrize("name", CERTIFICATES)
def test_its_certificates_predict_as_they_did(name):
    predictions = pd.read_csv(RELEASED / "predictions.csv", dtype={"label": str})
    certificates = {
        certificate.method: certificate for certificate in pv.read_run(RELEASED / name).certificates
    }
    by_method = dict(list(predictions[predictions.results == name].groupby("method")))
    assert by_method.keys() == certificates.keys()
    for method, then in by_method.items():
        certificate = certificates[method]
        rows = pd.read_csv(RELEASED / f"{Path(certificate.data.path).stem}-new.csv")
        assert [str(label) for label in pv.predict(certificate, rows)] == then.label.tolist()
        assert decision_scores(certificate, rows) == pytest.approx(then.score.to_numpy(), abs=1e-7)
        assert positive_votes(certificate, rows) == pytest.approx(then.vote.to_numpy(), abs=1e-7)
