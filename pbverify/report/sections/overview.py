"""The first screen: what is false, what holds, and how sure we are."""

from collections import Counter
from collections.abc import Iterable

from pbverify.report import figures, findings, tables, wording
from pbverify.report.document import (
    Block,
    Code,
    Link,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Text,
    joined,
    link_to,
)
from pbverify.report.findings import having
from pbverify.report.sections import certificates
from pbverify.results.base import Verdict
from pbverify.results.notation import count
from pbverify.results.run import Run
from pbverify.results.verdicts import Result

_VERBS: dict[Verdict, tuple[str, str]] = {
    "holds": ("holds", "hold"),
    "refuted": ("is refuted", "are refuted"),
    "inconclusive": ("is inconclusive", "are inconclusive"),
    "error": ("could not be run", "could not be run"),
}


def headline(run: Run) -> str:
    """Such as ``44 statements hold, 19 are refuted``."""
    if run.command == "replay" and run.results:
        return _confirmed(run)
    results = findings.statements(run)
    clauses = [
        (n, verbs[n != 1]) for verdict, verbs in _VERBS.items() if (n := len(having(verdict, results)))
    ]
    if clauses:
        return ", ".join(
            f"{count(n, '' if i else 'statement')} {verb}" for i, (n, verb) in enumerate(clauses)
        )
    if run.certificates:
        return certificates.headline(run.certificates)
    return _controls_caught(run) or "No verdict yet"


def _confirmed(run: Run) -> str:
    """A replay lists its witnesses, which should refute, and then its certificates, which should hold."""
    witnesses = max(len(run) - len(run.certificates), 0)
    parts: list[tuple[Verdict, tuple[Result, ...], str, str]] = [
        ("refuted", run.results[:witnesses], "witness", "witnesses"),
        ("holds", run.results[witnesses:], "certificate", "certificates"),
    ]
    shares = (
        f"{len(having(verdict, results))} of {count(len(results), *nouns)}"
        for verdict, results, *nouns in parts
        if results
    )
    return f"{' and '.join(shares)} confirmed"


def alerts(run: Run) -> list[Block]:
    """What a reader must know before believing the headline."""
    blocks: list[Block] = []
    if run.partial:
        pending = (" No verdict yet on ", joined(map(Code, run.pending)), ".") if run.pending else ""
        advice = " It was interrupted; run the same command again to finish it."
        blocks.append(Paragraph((Strong("Partial run."), advice, pending), "alert"))
    if surprises := [result for result in run if not result.as_expected]:
        opening = Strong(f"{count(len(surprises), 'unexpected verdict')}: ")
        details = ((link_to(r.id), f" ({r.verdict}, expected {r.expect})") for r in surprises)
        blocks.append(Paragraph((opening, joined(details), "."), "alert"))
    return blocks


def run_status(run: Run) -> Text:
    """Whether the run went as expected, and caught its controls."""
    as_expected = "Every verdict is as expected." if run.results and not run.exit_status else ""
    caught = _controls_caught(run) if findings.statements(run) else ""
    return joined([as_expected, caught and f"{caught}."], " ")


def first_screen(run: Run) -> list[Block]:
    blocks = alerts(run)
    if lead := run_status(run):
        blocks.append(Paragraph(lead, "lead"))
    # A witness that no longer fails does not show that its claim holds.
    if findings.statements(run) and run.command != "replay":
        blocks += [_what_is_false(run), _what_holds(run), _how_sure(run)]
    return blocks + certificates.summary(run.certificates)


def verdicts(run: Run) -> Section:
    blocks: list[Block] = []
    if len(run) > 1:
        legend = Paragraph(f"{wording.SLACK} {wording.RESOLUTION}", "note")
        blocks = [tables.claims.verdicts(run), legend, SideBySide(figures.of_run(run))]
    return Section("Verdicts", blocks, anchor="part-verdicts")


def _what_is_false(run: Run) -> Section:
    results = findings.statements(run)
    refuted = having("refuted", results)
    blocks = _listed("Each has a witness that can be replayed:", refuted) or [
        Paragraph("Nothing was refuted.")
    ]
    broken = filter(findings.holds_with_broken_proof, results)
    blocks += _listed("The statement holds, but a step of its proof does not:", broken)
    if entries := findings.errata(run):
        size = count(len(entries), "entry", "entries")
        blocks.append(Paragraph((Link("The errata", "part-errata"), f" have {size}.")))
    return Section("What is false", blocks, role="finding refuted")


def _what_holds(run: Run) -> Section:
    results = findings.statements(run)
    blocks = _listed("Not refuted, and borne out on every case listed:", having("holds", results))
    return Section("What holds", blocks or [Paragraph("Nothing was found to hold.")], role="finding holds")


def _how_sure(run: Run) -> Section:
    results = findings.statements(run)
    guarantees = Counter(result.guarantee for result in results)
    n = guarantees["asymptotic"]
    sentences = [
        (Strong("“Holds” is evidence, never a proof:"), " it speaks for the cases that were tried."),
        (Strong("One witness refutes,"), " once ball arithmetic has ruled out rounding."),
        "Chance refutes a true claim with probability at most 10⁻⁶."
        if n or guarantees["finite-sample"]
        else "",
        f"That level is asymptotic for {count(n, 'claim')} with unbounded or MCMC draws." if n else "",
    ]
    blocks: list[Block] = [Paragraph(joined(sentences, " "))]
    blocks += _listed("The budget could not decide:", having("inconclusive", results))
    blocks += _listed(
        "These raised or gave NaN, which says nothing of the mathematics:", having("error", results)
    )
    return Section("How sure we are", blocks, role="finding")


def _listed(sentence: str, results: Iterable[Result]) -> list[Block]:
    links = joined((link_to(result.id) for result in results), " ")
    return [Paragraph((sentence, " ", links), "ids")] if links else []


def _controls_caught(run: Run) -> str:
    planted = findings.controls(run)
    caught = len(having("refuted", planted))
    return f"The suite caught {caught} of {count(len(planted), 'planted error')}" if planted else ""
