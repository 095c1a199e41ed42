"""Two drafts of a paper may be checked together, and give their claims the same names."""

import re

import pytest

from pbverify.report.exports import export
from pbverify.report.formats.html import render_html
from pbverify.report.namesakes import with_distinct_ids
from pbverify.results.run import Run


@pytest.fixture
def drafts(make):
    """Only the second draft's lemma has a correction."""
    return Run(
        results=[
            make.inequality("lemma", 2, 1, file="/p/first.py", cite="First (2024), Lemma 1"),
            make.inequality("lemma", 3, 1, file="/p/second.py", cite="Second (2025), Lemma 1"),
            make.inequality("mended", file="/p/second.py", corrects=["lemma"]),
        ]
    )


def test_a_correction_belongs_to_the_claim_in_its_own_file(drafts):
    page = render_html(drafts)
    assert "a correction that holds for 1 of the 2 refuted statements" in page
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert "--only lemma\n" in export(drafts, "markdown")["report.md"].decode()


def test_each_claim_keeps_its_own_tables(drafts):
    assert sum("point-cases" in name for name in export(drafts, "latex")) == 3


def test_files_of_one_name_are_told_apart_by_their_folders(make):
    run = Run(results=[make.inequality("lemma", file=file) for file in ("a/p.py", "b/p.py", "q.py", None)])
    ids = [result.id for result in with_distinct_ids(run)]
    assert ids == ["a/p.py::lemma", "b/p.py::lemma", "q.py::lemma", "lemma"]
