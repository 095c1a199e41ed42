import importlib
import os
import py_compile
import sys

import pytest

import pbverify as pv
from pbverify.claims.loader import BrokenFile, load, load_file

HEADER = "import pbverify as pv\n"
SQUARE = "@pv.inequality(x=pv.reals(0, 1))\ndef square(x):\n    return x * x, x\n"
SCALED = "@pv.inequality(x=pv.reals(0, 1))\ndef scaled(x):\n    return x, helper.FACTOR * x\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def factor(path):
    (claim,) = load_file(path)
    return claim(1)[1]


def test_a_file_gives_its_claims_in_order_with_steps_under_their_parent(tmp_path):
    text = (
        SQUARE
        + SQUARE.replace("square", "step")
        + SQUARE.replace("square", "top").replace("))", "), steps=['step'])")
    )
    path = write(tmp_path / "claims.py", HEADER + text)
    square, top = load_file(path)
    assert (square.id, top.id, top.proof[0].id) == ("square", "top", "step")
    assert {square.file, top.proof[0].file} == {str(path)}
    assert [claim.id for claim in load([f"{path}::step"], list)] == ["step"]


def test_a_file_runs_once_however_many_targets_name_it(tmp_path):
    path = write(tmp_path / "claims.py", HEADER + SQUARE)
    first, second = load([path, f"{path}::square"], list)
    assert first is second


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("def broken(:\n", "line 2: SyntaxError"),
        ("\nimport no_such_module\n", "line 3: ModuleNotFoundError"),
        ("raise SystemExit(0)\n", "line 2: SystemExit"),
        ("space = pv.reals(1, 0)\n", "line 2: InputError"),
        (SQUARE + SQUARE, "square is defined on lines 3 and 6"),
    ],
)
def test_a_file_that_does_not_import_is_reported_with_its_line(tmp_path, text, reason):
    before = list(sys.path), list(sys.meta_path)
    (broken,) = load_file(write(tmp_path / "claims.py", HEADER + text))
    assert isinstance(broken, BrokenFile)
    assert reason in broken.reason
    assert (sys.path, sys.meta_path) == before


def test_a_wrong_id_gets_a_suggestion(tmp_path):
    path = write(tmp_path / "claims.py", HEADER + SQUARE)
    with pytest.raises(pv.InputError, match="Did you mean square"):
        load([f"{path}::sqare"], list)


def test_a_claim_imported_from_a_helper_is_not_the_files_own(tmp_path):
    write(tmp_path / "helper.py", HEADER + SQUARE)
    text = HEADER + "from helper import square\n" + SQUARE.replace("square", "mine")
    assert [claim.id for claim in load_file(write(tmp_path / "claims.py", text))] == ["mine"]


@pytest.mark.parametrize(
    ("helper", "statement"), [("helper.py", "import helper"), ("lib/helper.py", "from lib import helper")]
)
def test_two_folders_keep_their_helpers_apart(tmp_path, helper, statement):
    for value in (2, 3):
        write(tmp_path / str(value) / helper, f"FACTOR = {value}\n")
        write(tmp_path / str(value) / "claims.py", f"{HEADER}{statement}\n{SCALED}")
    claims = load([tmp_path / "2" / "claims.py", tmp_path / "3" / "claims.py"], list)
    assert [claim(1)[1] for claim in claims] == [2, 3]


def test_an_edit_to_a_helper_is_seen_though_its_size_and_time_are_the_same(tmp_path):
    helper = write(tmp_path / "helper.py", "FACTOR = 2\n")
    path = write(tmp_path / "claims.py", f"{HEADER}import helper\n{SCALED}")
    py_compile.compile(helper)
    assert factor(path) == 2
    written = helper.stat().st_mtime_ns
    os.utime(write(helper, "FACTOR = 3\n"), ns=(written, written))
    assert factor(path) == 3


def test_the_callers_own_import_of_a_helper_is_neither_used_nor_lost(tmp_path, monkeypatch):
    write(tmp_path / "helper.py", "FACTOR = 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    imported = importlib.import_module("helper")
    write(tmp_path / "helper.py", "FACTOR = 30\n")
    found = factor(write(tmp_path / "claims.py", f"{HEADER}import helper\n{SCALED}"))
    assert sys.modules.pop("helper") is imported
    assert found == 30


def test_a_neighbour_does_not_displace_a_library_that_is_loaded(tmp_path):
    write(tmp_path / "numpy.py", "raise RuntimeError\n")
    (claim,) = load_file(write(tmp_path / "claims.py", f"{HEADER}import numpy\n{SQUARE}"))
    assert claim.id == "square"
