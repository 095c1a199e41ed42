import shutil
import subprocess

import pytest

from pbverify.report.exports import export


def test_latex_escapes_text_and_typesets_numbers(run, awkward_run):
    verdicts = export(awkward_run, "latex")["tables/verdicts.tex"].decode()
    assert r"5\% a\_b\_c \$x" in verdicts
    assert "<script>" not in verdicts
    assert (
        r"$9.7\times 10^{-609}$"
        in export(run, "latex")["tables/lemma_7_appendix_printed.sources.tex"].decode()
    )


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(run, awkward_run, make, tmp_path):
    symbols = "δ ≤ ‖Σ‖ − 10⁻⁶ × x₁ … √2 ≈ ∞ é — “a” w′x ⪯ ✓ 数 Ж"
    statement = symbols + r" $\frac{a$, $δ ≤ 1$, $a \\ b$, $$\begin{align*} a &= b \end{align*}$$"
    results = [*run, *awkward_run, make.inequality("symbols", 2, 1, statement=statement, cite="[1]")]
    for name, content in export(awkward_run.model_copy(update={"results": results}), "latex").items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "tables.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-1000:]
