"""The notebooks run, use the public API alone, and are saved with clean outputs."""

import json
import re
from pathlib import Path

import pytest

import pbverify as pv

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
SECONDS_FOR_A_CELL = 300

pytestmark = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]


def complaints(notebook):
    outputs = (output for cell in code_cells(notebook) for output in cell["outputs"])
    return [
        output for output in outputs if output["output_type"] == "error" or output.get("name") == "stderr"
    ]


@pytest.mark.slow
def test_it_runs_without_a_warning(path, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=SECONDS_FOR_A_CELL)
    assert complaints(notebook) == []


def test_it_was_saved_after_one_clean_run(path):
    notebook = json.loads(path.read_bytes())
    counts = [cell["execution_count"] for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert complaints(notebook) == []


def test_it_uses_the_public_api_alone(path):
    code = "\n".join("".join(cell["source"]) for cell in code_cells(json.loads(path.read_bytes())))
    assert re.findall(r"^.*\bpbverify\b.*$", code, re.MULTILINE) == ["import pbverify as pv"]
    assert set(re.findall(r"\bpv\.(\w+)", code)) <= set(pv.__all__)
