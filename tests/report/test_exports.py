import re

import pytest

from pbverify.errors import InputError
from pbverify.report.exports import FORMATS, export
from pbverify.results.run import Run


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


def test_pdf_figures_are_undated_and_embed_real_fonts(run):
    files = export(Run(results=[run["lemma_3"]]), "pdf")
    assert sorted(files) == [f"figures/lemma_3.{name}.pdf" for name in ("coverage", "map", "spread")]
    for content in files.values():
        assert content.startswith(b"%PDF")
        assert b"CreationDate" not in content
        assert b"/Type3" not in content
