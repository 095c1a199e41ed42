import io

import pytest
from rich.console import Console

from pbverify.report.formats.terminal import print_run
from pbverify.results.run import Run
from pbverify.results.verdicts import Result

COMMANDS = ("check", "coverage", "proof", "search", "replay", "certify")


def shown(run, command=None, **options):
    console = Console(file=io.StringIO(), **{"width": 80, "force_terminal": False} | options)
    print_run(run.model_copy(update={"command": command or run.command}), console)
    return console.file.getvalue()


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def flowing(text):
    return " ".join(text.split())


@pytest.mark.parametrize("width", [40, 80])
@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_fits_and_cuts_no_id(run, command, width):
    short = Run(results=[result.model_copy(update={"cases": result.cases[::16]}) for result in run])
    text = shown(short, command, width=width)
    assert max(map(len, text.splitlines())) <= width
    assert all(line == line.rstrip() for line in text.splitlines())
    assert all(result.id in text for result in run)
    assert "…" not in text


@pytest.mark.parametrize("command", COMMANDS)
def test_users_text_is_not_markup(awkward_run, awkward, command):
    assert awkward in shown(awkward_run, command, width=400)


def test_control_codes_do_not_reach_the_terminal():
    failed = Result(id="mine", kind=None, verdict="error", reason="ValueError: \x1b[2J")
    assert "\x1b" not in shown(Run(results=[failed]))


def test_a_stream_that_is_not_utf8_gets_words_for_symbols(run):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    print_run(run, Console(file=stream, width=80))
    stream.seek(0)
    assert "lemma_7_appendix_printed x refuted ln P = -1396.74, ln delta = -1400" in flowing(stream.read())


def test_check_gives_evidence_with_every_verdict(run):
    text = shown(run)
    assert "lemma_3 ✓ holds slack 2.22, 96 cases" in rows(text)
    assert "theorem_2 ✓ holds resolution 0.012, 12 cases" in flowing(text)
    assert "pinsker_printed ✗ refuted left side 0.511, right side 0.32" in rows(text)
    assert run["pinsker_printed"].witness.summary in text
    assert "pinsker ✓ holds slack 1.6, 12,000 points; corrects pinsker_printed" in flowing(text)


def test_a_long_check_has_a_line_for_each_statement_and_ends_with_the_findings(run, make):
    mine = make.inequality("mine", 2, 1, expect="holds", file="mine.py")
    long = Run(results=[*run, *(make.inequality(f"remark_{i}") for i in range(20)), mine])
    text = shown(long)
    assert "Theorem 2 ✗ refuted theorem_2" in rows(text)
    assert "Lemma 7 ✓ holds ✗ breaks" in rows(text)
    assert "remark_" not in text
    assert text.count(mine.witness.summary) == 1
    findings = flowing(text.partition("Of 6 printed statements, 3 hold and 3 are refuted.")[2])
    assert "Holds, but its proof breaks Lemma 7" in findings
    assert "Of our 21 further claims, 20 hold and 1 is refuted." in findings


def test_an_unexpected_verdict_stands_out_with_and_without_colour(make):
    run = Run(results=[make.inequality("mine", 2, 1, expect="holds"), make.inequality("other")])
    assert "mine ✗ refuted UNEXPECTED (expected holds)" in flowing(shown(run))
    assert "as expected" not in shown(run)
    assert "\x1b[1;7;31m✗ refuted" in shown(run, force_terminal=True, color_system="standard", no_color=False)


def test_an_error_is_shown_in_full():
    reason = "mine.py, line 7: return 1 / 0\nZeroDivisionError: division by zero"
    text = shown(Run(results=[Result(id="mine", kind="bound", verdict="error", reason=reason)]))
    assert set(reason.splitlines()) <= set(rows(text))


def test_a_partial_run_says_what_is_missing(make):
    text = flowing(shown(Run(results=[make.inequality("done")], partial=True, pending=["lemma_8"])))
    assert "Partial run." in text
    assert "No verdict yet on lemma_8." in text


def test_coverage_has_a_row_for_each_case(run):
    text = rows(
        shown(Run(results=[run["control_shrunk_radius"], run["lemma_7_appendix_printed"]]), "coverage")
    )
    assert "sphere:n=10 100 0.05 sampled 1530/20000 fail [0.067, 0.087] 0.93 ✗ refuted" in text
    assert "two-point:p=0.25 8,000 9.7e-609 exact 8,001 terms 2.5e-607 -1396.74 ✗ refuted" in text


def test_a_table_that_is_too_wide_puts_its_sources_above_their_rows(run):
    text = rows(shown(Run(results=[run["lemma_7"]]), "coverage"))
    assert text.count("two-point:p=0.147") == 1
    assert sum(row.endswith("✓ holds") for row in text) == len(run["lemma_7"].cases)


def test_a_broken_proof_shows_its_first_break_and_witness(run):
    text = flowing(shown(Run(results=[run["lemma_7"]]), "proof"))
    assert "Statement ✓ holds" in text
    assert "Proof ✗ breaks The statement holds, but its proof first breaks at step 2, cross_term." in text
    assert run["lemma_7"].steps[1].witness.summary in text
    assert "The cross term is 4(m − 1)/m²." in text


def test_a_sound_proof_shows_the_step_that_loses_most(run):
    text = shown(Run(results=[run["lemma_3"]]), "proof")
    assert "2 jensen ✓ holds 4 8" in rows(text)
    assert "Loses most: jensen" in rows(text)


def test_search_names_the_worst_source_and_the_room_left(run):
    text = flowing(shown(Run(results=[run["lemma_3"]]), "search"))
    assert "two-point:p=0.5" in text
    assert "could shrink by a factor of 2.22" in text


def test_a_replay_counts_witnesses_and_does_not_say_what_holds(make):
    mended = make.inequality("mended", expect="refuted", reason="The claim does not fail at q = 0.5.")
    text = flowing(shown(Run(results=[make.inequality("still", 2, 1), mended]), "replay"))
    assert mended.reason in text
    assert "1 of 2 witnesses confirmed." in text


def test_a_certificate_is_rounded_up_and_accounted_for(make):
    certificate = make.certificate()
    text = rows(shown(Run(command="certify", certificates=[certificate])))
    assert "deterministic 7.01% 2.80%" in text
    assert "randomised (Gibbs) 11.24% 4.10%" in text
    assert "Gibbs bound, over a grid of prior scales 0.025 12" in text
    assert "covariance 0.50" in text
    assert certificate.notes[0] in text


def test_several_certificates_are_compared(make):
    default = make.certificate()
    loose = make.certificate("pbgd", 0.25, kl_terms={"mean": 9}, notes=[*default.notes, "It is loose."])
    text = shown(Run(command="certify", certificates=[loose, default]))
    assert "pbgd 285 9.00 4.10% 25.00% 7.01%" in rows(text)
    assert "learnt_prior 285 1.75 4.10% 11.24% 7.01%" in rows(text)
    assert "Method Mean Covariance pbgd 9.00 0.00 learnt_prior 1.25 0.50" in flowing(text)
    assert "pbgd: It is loose." in rows(text)
    assert text.count(default.notes[0]) == 1
    assert "divide δ by 2" in flowing(text)


@pytest.mark.parametrize(
    ("guessing_risk", "conclusion", "marked"),
    [
        (0.2, "Of 2 methods, learnt_prior has the tightest classifier bound, 7.01%.", ["†30.00%", "†60.00%"]),
        (None, "Of 2 methods, learnt_prior has the tightest classifier bound, 7.01%.", ["†60.00%"]),
        (
            0.05,
            "None of 2 methods has a bound that beats guessing.",
            ["†30.00%", "†60.00%", "†11.24%", "†7.01%"],
        ),
    ],
)
def test_a_comparison_opens_with_its_conclusion_and_marks_idle_bounds(
    make, guessing_risk, conclusion, marked
):
    loose = make.certificate("pbgd", 0.3, classifier_bound=0.6, guessing_risk=guessing_risk)
    text = shown(Run(command="certify", certificates=[loose, make.certificate(guessing_risk=guessing_risk)]))
    assert text.startswith(conclusion)
    assert [word for word in text.split() if word.startswith("†") and word != "†"] == marked
    assert "does not beat guessing" in flowing(text)
