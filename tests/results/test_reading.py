import pytest

import pbverify as pv
from pbverify.results.verdicts import Result

RUN = pv.Run(results=(Result(id="δ", kind="bound", verdict="holds", slack=float("inf")),))


def test_a_run_survives_its_file(tmp_path):
    (tmp_path / "results.json").write_text(RUN.to_json(), encoding="utf-8")
    assert pv.read_run(tmp_path / "results.json") == RUN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RUN.to_json()[:-20], "truncated"),
        ("", "truncated"),
        ('{"schema": 2, "results": "in a new form"}', "schema 2, newer"),
        ("[1, 2]", "not a pbverify results file"),
        (RUN.to_json().replace('"verdict":"holds"', '"verdict":"maybe"'), r"results\.0\.verdict"),
    ],
)
def test_a_bad_file_is_told_apart(tmp_path, text, message):
    (tmp_path / "results.json").write_text(text, encoding="utf-8")
    with pytest.raises(pv.InputError, match=message):
        pv.read_run(tmp_path / "results.json")


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        ([("holds", "holds"), ("refuted", "refuted")], 0),
        ([("holds", "refuted")], 1),
        ([("error", "holds"), ("inconclusive", "holds")], 1),
        ([("holds", "holds"), ("inconclusive", "refuted")], 3),
    ],
)
def test_exit_status(verdicts, status):
    results = [
        Result(id="claim", kind="bound", verdict=verdict, expect=expect) for verdict, expect in verdicts
    ]
    assert pv.Run(results=results).exit_status == status
