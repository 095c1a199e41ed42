import re
import subprocess
import sys
from html import escape, unescape

import pytest

from pbverify.report.formats.html import CASE_BUDGET, render_html
from pbverify.results.run import Run
from pbverify.results.verdicts import Result


@pytest.fixture(scope="module")
def page(run):
    return render_html(run)


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", re.sub("</(?:p|d[td]|h.)>", " ", html))).split())


def between(page, start, end):
    return page.partition(start)[2].partition(end)[0]


def test_the_page_is_ours_and_depends_on_the_results_alone(run, page):
    assert '<meta name="generator" content="pbverify">' in page
    assert render_html(Run.model_validate_json(run.to_json())) == page


def test_the_first_screen_sorts_the_findings_and_leaves_out_the_controls(page):
    screen = words(between(page, "<header>", "</header>"))
    assert screen.startswith("5 statements hold, 3 are refuted")
    assert "caught 1 of 1 planted error" in screen
    assert "control_shrunk_radius" not in screen
    assert "pinsker_printed" in between(screen, "What is false", "What holds")
    assert "lemma_3" in between(screen, "What holds", "How sure")
    assert "asymptotic for 1 claim" in screen
    assert "Partial" not in screen


def test_an_erratum_stands_beside_its_correction_and_witness(run, page):
    entry = words(between(page, 'id="erratum-pinsker_printed"', 'id="part-'))
    expected = [
        "Alain, section 3.1",
        "Slip of the pen",
        "As printed in the text we hold kl(q‖p)≤2(q−p)2.",
        "Correction 2(q−p)2≤kl(q‖p)",
        "pinsker ✓ holds slack 1.6",
        run["pinsker_printed"].erratum.note,
        run["pinsker_printed"].witness.summary,
    ]
    assert [part for part in expected if part not in entry] == []


def test_the_errata_have_broken_steps_but_no_controls(page):
    assert re.findall('id="erratum-([^"]*)"', page) == [
        "theorem_2_printed",
        "lemma_7.cross_term",
        "lemma_7.symmetrisation",
        "lemma_7_appendix_printed",
        "pinsker_printed",
    ]
    assert "stands beside 2 of 3 refuted statements. For 2 broken steps, the result" in words(page)
    assert "Only the argument is affected: lemma_7 itself holds." in words(page)


def test_a_users_refuted_claim_is_not_blamed_on_a_transcription(make):
    page = render_html(Run(results=[make.inequality("mine", 2, 1, file="mine.py", expect="holds")]))
    assert "1 unexpected verdict: mine (refuted, expected holds)" in words(page)
    assert "text we hold" not in page


def test_a_partial_run_is_marked():
    page = render_html(Run(partial=True, pending=["lemma_8"]), figures=False)
    assert "<title>pbverify (partial run): No verdict yet</title>" in page
    assert "No verdict yet on lemma_8." in words(page)


def test_links_are_live_and_ids_unique(page, awkward_run):
    for html in (page, render_html(awkward_run)):
        ids = re.findall(r' id="([^"]*)"', html)
        assert len(ids) == len(set(ids))
        assert set(re.findall(r'(?:href="|url\()#([^")]+)', html)) <= set(ids)


def test_a_correction_does_not_link_to_a_claim_that_was_not_run(run):
    page = render_html(Run(results=[run["pinsker"]]))
    assert "Corrects pinsker_printed" in words(page)
    assert 'href="#pinsker_printed"' not in page


def test_users_text_stays_text(awkward_run, awkward):
    page = render_html(awkward_run)
    assert "<script" not in page
    assert escape(awkward) in page


def test_a_reason_with_unencodable_characters_can_be_written():
    failed = Result(id="mine", kind=None, verdict="error").model_copy(update={"reason": "caf\udce9\x00"})
    assert "caf��".encode() in render_html(Run(results=[failed])).encode()


def test_a_huge_run_lists_its_tightest_cases_and_stays_small(make):
    cases = [make.bound_case(m=m, slack=100 - m / 1000, origin="search") for m in range(1, 3 * CASE_BUDGET)]
    page = render_html(Run(results=[make.bound("long", cases=cases)]), figures=False)
    assert "of 14,999 cases" in page
    assert ">14,999</td>" in page
    assert len(page.encode()) < 100_000


def test_without_figures_nothing_heavy_is_imported(run, tmp_path):
    (tmp_path / "results.json").write_text(run.to_json(), encoding="utf-8")
    script = (
        "import sys; from pbverify.report.formats import html, terminal;"
        "from pbverify.results.run import read_run;"
        "assert '<svg' not in html.render_html(read_run('results.json'), figures=False);"
        "print(*{'jax', 'matplotlib', 'pandas', 'scipy'} & set(sys.modules))"
    )
    heavy = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert heavy.stdout.split() == []
