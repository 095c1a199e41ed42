import re
import subprocess
import sys
from pathlib import Path

import pytest

import pbverify as pv
from pbverify import catalogue
from pbverify.results.verdicts import CONTROLS

SLOW_IMPORTS = {"duckdb", "jax", "pandas", "sklearn"}
PROGRAMS = {
    "catalogue()": "from pbverify.catalogue import catalogue; catalogue()",
    "pbverify list": "from pbverify.cli import main; assert main(['list']) == 0",
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_loading_the_catalogue_imports_no_slow_library(program):
    code = f"{program}; import sys; print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True
    ).stdout
    imported = set(output.splitlines()[-1].split())
    assert "pbverify.certification.methods" in imported
    assert not SLOW_IMPORTS & imported


def test_the_catalogue_reads_only_public_names():
    code = "".join(path.read_text(encoding="utf-8") for path in Path(catalogue.__file__).parent.rglob("*.py"))
    assert set(re.findall(r"\bpv\.(\w+)", code)) <= set(pv.__all__)
    assert set(re.findall(r"\bpv\.bounds\.(\w+)", code)) == set(pv.bounds.__all__)


def test_planted_errors_are_where_the_report_looks_for_them():
    assert catalogue.CONTROLS == CONTROLS


def test_no_claim_gets_a_longer_search_than_the_others():
    assert min(each.cost for claim in catalogue.catalogue() for each in (claim, *claim.proof)) == 1
