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
    return " ".join(unescape(re.sub("<[^>]*>", "", re.sub("</(?:p|d[td]|td|h.)>", " ", html))).split())


def between(page, start, end):
    return page.partition(start)[2].partition(end)[0]


def test_the_page_is_ours_and_depends_on_the_results_alone(run, page):
    assert '<meta name="generator" content="pbverify">' in page
    assert render_html(Run.model_validate_json(run.to_json())) == page


def test_the_first_screen_counts_printed_statements_and_names_them(page):
    screen = words(between(page, "<header>", "</header>"))
    assert screen.startswith("Of 6 printed statements, 3 hold and 3 are refuted")
    assert "M. Alain, A thesis. Of 5 statements, 2 hold and 3 are refuted." in screen
    assert "Refuted: false statement Theorem 2." in screen
    assert "Holds, but its proof breaks Lemma 7" in screen
    assert "a correction that holds for 2 of the 3 refuted statements" in screen
    assert "caught 1 of 1 planted error" in screen
    assert "asymptotic for 1 claim" in screen
    assert not re.search("control_|theorem_2|Partial", screen)


def test_a_statement_has_one_row_in_which_its_correction_is_not_its_verdict(page):
    rows = [words(row) for row in between(page, '<table class="statements', "</table>").split("<tr")]
    (theorem,) = (row for row in rows if "Theorem 2" in row)
    assert re.search(
        "Theorem 2 ✗ refuted Take .* not checked Theorem 2, corrected ✓ holds ?Erratum E1", theorem
    )
    (lemma,) = (row for row in rows if "Lemma 7" in row)
    assert re.search("Lemma 7 ✓ holds slack 4.47, .* ✗ breaks at step 2 Errata E2–E3", lemma)


def test_a_refuted_claim_says_why_first_and_its_cases_come_before_its_proof(run, page):
    claim = words(between(page, 'id="pinsker_printed"', 'id="pinsker"'))
    assert claim.index(run["pinsker_printed"].erratum.note) < claim.index("kl(q‖p)≤") < claim.index("Witness")
    lemma = between(page, 'id="lemma_7"', 'id="statement-')
    assert lemma.index('class="bound-cases') < lemma.index('class="proof"')


def test_an_erratum_stands_beside_its_correction_and_witness(run, page):
    entry = words(between(page, 'id="erratum-pinsker_printed"', 'id="part-'))
    expected = [
        "Alain, section 3.1",
        "Slip of the pen",
        "As printed in the text we hold kl(q‖p)≤",
        run["pinsker_printed"].erratum.note,
        "q 0.5 p 0.1 Left side 0.510826 Right side 0.32",
        "pbverify replay results.json --only pinsker_printed",
        "pinsker ✓ holds slack 1.6",
    ]
    assert [part for part in expected if part not in entry] == []


def test_an_erratum_keeps_its_whole_statement_and_writes_the_witness_in_its_symbols(make):
    example = {
        "sample": {"rows": [1, -1], "counts": [3, 1]},
        "chosen": {"q": [1, 0]},
        "lhs": "inf",
        "rhs": 0.6,
    }
    point = {"rate": 0.25, "old": [3.0, 4.0], "lambda_": 2.0}
    case = make.bound_case(point=point, verdict="refuted", example=example)
    shown = make.witness(case, values={"old": [0.6, 0.8], r"\Sigma": "$2I$"})
    result = make.broken_bound("mine", case, statement="First.\n\nSecond.", symbols={"rate": "p", "old": "a"})
    page = render_html(Run(results=[result.model_copy(update={"witness": shown})]), figures=False)
    entry = words(between(page, 'id="erratum-mine"', 'id="part-'))
    assert "First. Second. Witness p 0.25 a [0.6, 0.8] λ 2 Σ 2I" in entry
    assert "3 rows of 1, 1 row of −1 q [1, 0] Left side ∞ Right side 0.6" in entry


def test_the_errata_are_grouped_by_statement_and_linked_with_their_steps(page):
    groups = page.split('class="errata"')[1:]
    assert [re.findall('id="erratum-([^"]*)"', group) for group in groups] == [
        ["theorem_2_printed"],
        ["lemma_7.cross_term", "lemma_7.symmetrisation"],
        ["lemma_7_appendix_printed"],
        ["pinsker_printed"],
    ]
    assert "Only the argument is affected" in groups[1]
    assert 'href="#lemma_7.cross_term"' in groups[1]
    assert 'href="#erratum-lemma_7.cross_term"' in between(page, 'id="lemma_7.cross_term"', "</section>")


@pytest.mark.parametrize(
    ("id", "headline", "explained"),
    [
        ("lemma_7", "Lemma 7 holds, but its proof breaks", ["Slack is", "An exact case", "A sampled case"]),
        ("theorem_2", "The correction theorem_2 holds", ["Resolution is"]),
        ("theorem_2_printed", "Theorem 2 is refuted as printed", ["Resolution is"]),
    ],
)
def test_a_report_of_one_claim_names_it_and_explains_its_figures(run, id, headline, explained):
    page = render_html(Run(results=[run[id]]), figures=False)
    assert f"<h1>{headline}</h1>" in page
    assert [phrase for phrase in explained if phrase not in page] == []


def test_a_coverage_report_opens_with_its_table(run):
    page = render_html(Run(command="coverage", results=[run["lemma_3"]]), figures=False)
    assert "<h1>Lemma 3 holds on 96 of the 96 cases asked for</h1>" in page
    assert re.match(r'\s*<section id="part-coverage">\s*<h2>.*\s*<table', page.partition("</header>")[2])


def test_a_bound_within_one_class_is_not_compared_with_guessing(make):
    certificate = make.certificate(gibbs_bound=None, classifier_bound=1.0, class_bounds={"rare": 1.0})
    page = words(render_html(Run(certificates=[certificate])))
    assert "deterministic †100.00% 2.80% within class rare 100.00%" in page


def test_good_news_is_not_in_the_colour_of_a_refutation(make):
    page = render_html(Run(results=[make.inequality("one"), make.inequality("two")]))
    assert "<p>Nothing was refuted." in page
    assert not re.search('class="[^"]*refuted', page)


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
    assert page.count("<script") == 1
    assert escape(awkward) in page


def test_a_reason_with_unencodable_characters_can_be_written():
    failed = Result(id="mine", kind=None, verdict="error").model_copy(update={"reason": "caf\udce9\x00"})
    assert "caf��".encode() in render_html(Run(results=[failed])).encode()


def test_a_huge_run_lists_its_tightest_cases_and_stays_small(make):
    cases = [make.bound_case(m=m, slack=100 - m / 1000, origin="search") for m in range(1, 3 * CASE_BUDGET)]
    page = render_html(Run(results=[make.bound("long", cases=cases)]), figures=False)
    assert f"of {len(cases):,} cases" in page
    assert f">{len(cases):,}</td>" in page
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
