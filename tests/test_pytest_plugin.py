import subprocess
import sys

import pytest

CLAIMS = """
import pbverify as pv

@pv.inequality(x=pv.choices(0.5, 1))
def true(x):
    return x * x, x

@pv.inequality(x=pv.choices(2), expect="refuted")
def control(x):
    return x * x, x

@pv.inequality(x=pv.choices(2))
def false(x):
    return x * x, x

@pv.identity(x=pv.choices(0))
def raises(x):
    return 1 / x, 0

def power(k):
    def sides(x):
        return x**k, x
    sides.__name__ = f"power_{k}"
    return pv.inequality(x=pv.choices(0.5))(sides)

powers = [true, power(3), power(4)]
"""


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-rA", "--pbverify-effort=quick", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


@pytest.mark.slow
def test_claim_files_run_as_tests(tmp_path):
    (tmp_path / "my_claims.py").write_text(CLAIMS)
    (tmp_path / "insurance_claims.py").write_text("raise RuntimeError('It must not be imported.')")
    (tmp_path / "test_mixed.py").write_text(CLAIMS.partition("\n\n@pv.inequality(x=pv.choices(2)")[0])
    output = run_pytest(tmp_path)
    outcomes = {
        tuple(line.split()[:2]) for line in output.splitlines() if line.startswith(("PASSED", "FAILED"))
    }
    assert outcomes == {
        *(("PASSED", f"my_claims.py::{name}") for name in ("true", "control", "power_3", "power_4")),
        *(("FAILED", f"my_claims.py::{name}") for name in ("false", "raises")),
        ("PASSED", "test_mixed.py::true"),
    }
    assert "2 failed, 5 passed" in output
    assert "refuted, where holds was expected. At x = 2" in output
    assert "my_claims.py, line 18: ZeroDivisionError" in output


@pytest.mark.slow
def test_a_named_file_is_collected_once_whatever_its_name(tmp_path):
    for name in ("lemma.py", "claims.py"):
        (tmp_path / name).write_text(CLAIMS)
    assert "12 tests collected" in run_pytest(tmp_path, "--collect-only", "lemma.py", "claims.py")


@pytest.mark.slow
@pytest.mark.parametrize(
    "option",
    [
        "--override-ini=python_files=checks/*.py",
        "--override-ini=python_files=a_*.py",
        "--override-ini=python_files=other/*_claims.py",
        "--doctest-modules",
    ],
)
def test_a_claim_file_is_collected_once_whatever_pytest_collects_itself(tmp_path, option):
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks" / "a_claims.py").write_text(CLAIMS)
    assert "\n6 tests collected" in run_pytest(tmp_path, "--collect-only", "--quiet", option)


@pytest.mark.slow
def test_it_imports_nothing_in_a_project_without_claims(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name for name in sys.modules if name.startswith(('pbverify.', 'jax', 'scipy'))}\n"
        "    assert ours == {'pbverify.pytest_plugin'}\n"
    )
    assert "1 passed" in run_pytest(tmp_path)
