import subprocess
import sys

import pytest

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
