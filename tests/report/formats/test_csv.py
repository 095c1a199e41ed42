import io
import json

import pandas as pd
import pytest

from pbverify.report.exports import export


def frame(files, name):
    return pd.read_csv(io.BytesIO(files[f"tables/{name}.csv"]))


def test_csv_has_every_case_in_full(run):
    files = export(run, "csv")
    cases = frame(files, "bound-cases")
    assert len(cases) == sum(len(result.cases) for result in run if result.kind == "bound")
    first = cases[cases.claim == "lemma_3"].iloc[0]
    assert first.slack == pytest.approx(run["lemma_3"].cases[0].slack, rel=1e-14)
    assert first.log_failure == -float("inf")
    assert cases.failure_interval_high.max() == 0.0869
    assert json.loads(frame(files, "point-cases").point[0]) == {"q": 0.5, "p": 0.1}
    assert set(frame(files, "verdicts").id) == {result.id for result in run}


def test_no_cell_is_a_spreadsheet_formula(awkward_run, awkward):
    files = export(awkward_run, "csv")
    tables = [
        pd.read_csv(io.BytesIO(content), header=None, dtype=str, keep_default_na=False)
        for content in files.values()
    ]
    cells = {cell for table in tables for cell in table.to_numpy().ravel()}
    assert f"'{awkward}" in cells
    assert not any(cell.startswith("=") for cell in cells)
