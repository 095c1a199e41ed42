import io
import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from pbverify.errors import InputError
from pbverify.report.exports import FORMATS, export
from pbverify.results.run import Run


def frame(files, name):
    return pd.read_csv(io.BytesIO(files[f"tables/{name}.csv"]))


def rendered(files):
    return MarkdownIt("commonmark").enable("table").render(files["report.md"].decode())


@pytest.mark.parametrize("format", FORMATS)
def test_files_have_safe_names_and_the_same_bytes_each_time(awkward_run, format):
    files = export(awkward_run, format)
    assert files
    assert all(re.fullmatch(r"(tables/|figures/)?[\w.-]+", name) for name in files)
    assert export(awkward_run, format) == files


def test_an_unknown_format_is_refused(run):
    with pytest.raises(InputError, match="markdown, csv, latex, pdf"):
        export(run, "docx")


def test_an_empty_run_exports_no_empty_tables():
    assert {name for format in FORMATS for name in export(Run(), format)} == {"report.md", "tables.tex"}


def test_markdown_has_its_figures_mathematics_and_anchors(run):
    files = export(run, "markdown")
    html = rendered(files)
    assert set(re.findall('<img src="([^"]*)"', html)) == set(files) - {"report.md"}
    assert set(re.findall('href="#([^"]*)"', html)) <= set(re.findall('<a id="([^"]*)"', html))
    assert r"$\mathrm{kl}(q \Vert  p) \le 2(q-p)^2$" in files["report.md"].decode()
    assert html.count("<td>") > 9 * 4


def test_users_text_stays_text_in_markdown(awkward_run, awkward):
    html = rendered(export(awkward_run, "markdown"))
    text = awkward.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert "<script" not in html
    assert f"<p>{text}</p>" in html
    assert f"<code>{text}</code></td>" in html


@pytest.mark.parametrize(
    "statement", ["1. First", "- a", "# a", "> a", "[a](b)", "$[a](b)$", r"$\text{<b>}$"]
)
def test_a_statement_makes_no_markdown_of_its_own(make, statement):
    def tags(statement):
        run = Run(results=[make.inequality("mine", statement=statement)])
        return re.findall(r"<\w+", rendered(export(run, "markdown")))

    assert tags(statement) == tags("Plain.")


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


def test_pdf_figures_are_undated_and_embed_real_fonts(run):
    files = export(Run(results=[run["lemma_3"]]), "pdf")
    assert sorted(files) == [f"figures/lemma_3.{name}.pdf" for name in ("coverage", "map", "spread")]
    for content in files.values():
        assert content.startswith(b"%PDF")
        assert b"CreationDate" not in content
        assert b"/Type3" not in content
