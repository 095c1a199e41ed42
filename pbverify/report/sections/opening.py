"""The findings in a few sentences, which open the page and end the terminal's output."""

from collections import Counter
from collections.abc import Iterable, Iterator

from pbverify.report import findings, prose
from pbverify.report.citations import citation, is_printed
from pbverify.report.contents import Contents, Statement
from pbverify.report.document import (
    Block,
    Code,
    Facts,
    Link,
    Paragraph,
    Strong,
    Text,
    capitalised,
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
_LABELS: dict[Verdict, str] = {
    "refuted": "Refuted",
    "inconclusive": "Not decided within the budget",
    "error": "Could not be run",
}


def headline(contents: Contents) -> str:
    """Such as ``Of 36 printed statements, 21 hold and 15 are refuted``."""
    run, statements = contents.run, contents.statements
    results = findings.claims(run)
    if run.command == "replay" and run.results:
        return _confirmed(run)
    if len(results) == 1:
        return _verdict_on(results[0], contents)
    if len(statements) == 1:
        (only,) = statements
        return f"{only.link.label} {_VERBS[only.verdict][0]} as printed"
    if statements:
        return _tally((statement.verdict for statement in statements), "printed statement")
    if results:
        return _tally((result.verdict for result in results), "claim")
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


def _verdict_on(result: Result, contents: Contents) -> str:
    verb = _VERBS[result.verdict][0]
    if is_printed(result):
        subject = contents.title(result) + ("," if citation(result).detail else "")
    elif result.corrects:
        subject = f"The correction {result.id}"
    else:
        subject = f"Our claim {result.id}" if result.cite else result.id
    if contents.run.command == "coverage" and result.cases:
        cases = result.cases + result.undecided
        alike = sum(case.verdict == result.verdict for case in cases)
        return f"{subject} {verb} on {alike} of the {count(len(cases), 'case')} asked for"
    if findings.holds_with_broken_proof(result):
        return f"{subject} {verb}, but its proof breaks"
    if is_printed(result) and result.verdict == "refuted":
        return f"{subject} {verb} as printed"
    return f"{subject} {verb}"


def _tally(verdicts: Iterable[Verdict], noun: str, whose: str = "") -> str:
    """Such as ``Of 5 claims, 4 hold and 1 is refuted``, or ``All 5 claims hold``."""
    tally = Counter(verdicts)
    total = tally.total()
    if len(tally) == 1:
        (verdict,) = tally
        few = {1: f"{whose}one {noun}", 2: f"both {whose}{noun}s"}
        opening = few.get(total, f"all {whose}{count(total, noun)}")
        return f"{capitalised(opening)} {_VERBS[verdict][total > 1]}"
    *first, last = (f"{n:,} {verbs[n > 1]}" for verdict, verbs in _VERBS.items() if (n := tally[verdict]))
    return f"Of {whose}{count(total, noun)}, {', '.join(first)} and {last}"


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


def summary(contents: Contents) -> list[Block]:
    """The findings that open the page, and that the terminal ends with."""
    run = contents.run
    blocks: list[Block] = []
    sentences: list[Text] = []
    if run.command not in ("replay", "coverage") and len(findings.claims(run)) > 1:
        blocks += [block for paper in contents.papers for block in _paper(paper, contents)]
        ours = [result for result in findings.claims(run) if not is_printed(result)]
        sentences += [_corrected(contents), _ours(ours, contents)]
        if facts := list(_not_holding(ours)):
            blocks += [*_said(sentences), Facts(facts)]
            sentences = []
    caught = _controls_caught(run) if findings.claims(run) else ""
    as_expected = "Every verdict is as expected." if len(run) > 1 and not run.exit_status else ""
    return blocks + _said([*sentences, caught and f"{caught}.", as_expected])


def first_screen(contents: Contents) -> list[Block]:
    run = contents.run
    blocks = [*alerts(run), *summary(contents)]
    results = findings.claims(run)
    if len(results) == 1 and is_printed(results[0]) and results[0].paper:
        blocks.append(Paragraph(results[0].paper))
    if results and run.command not in ("replay", "coverage"):
        blocks.append(Paragraph(_how_sure(results), "note"))
    return blocks + certificates.summary(run.certificates)


def _said(sentences: Iterable[Text]) -> list[Block]:
    text = joined(sentences, " ")
    return [Paragraph(text)] if text else []


def _paper(paper: str, contents: Contents) -> Iterator[Block]:
    statements = contents.papers[paper]
    name = (contents.reference(paper) or paper).rstrip(".")
    if len(contents.papers) > 1:
        tally = _tally((statement.verdict for statement in statements), "statement")
        yield from _said([Strong(f"{name or 'No paper named'}."), f"{tally}."])
    elif name:  # The headline has counted the statements of a lone paper.
        yield Paragraph(Strong(f"{name}."))
    broken = [s for s in statements if s.verdict == "holds" and s.proof_verdict == "refuted"]
    facts = [*_refuted(statements), ("Holds, but its proof breaks", _named(broken))]
    for verdict in ("inconclusive", "error"):
        facts.append((_LABELS[verdict], _named(s for s in statements if s.verdict == verdict)))
    if Facts(facts).items:
        yield Facts(facts)


def _named(statements: Iterable[Statement]) -> Text:
    return joined(Link(statement.name, statement.anchor) for statement in statements)


def _refuted(statements: list[Statement]) -> Iterator[tuple[Text, Text]]:
    """A line for each kind of erratum. One that is alone of its kind is explained."""
    kinds: dict[str, list[tuple[Text, Result]]] = {}
    for statement in statements:
        refuted = having("refuted", statement.printed)
        by_kind = findings.grouped(refuted, lambda result: result.erratum.kind if result.erratum else "")
        for kind, (first, *_) in by_kind.items():
            detail = citation(first).detail if len(by_kind) > 1 else ""
            name = (_named([statement]), f" ({detail})" if detail else "")
            kinds.setdefault(kind, []).append((name, first))
    for kind, entries in kinds.items():
        erratum = entries[0][1].erratum if len(entries) == 1 else None
        names = joined(name for name, _ in entries)
        why = prose.first_sentence(erratum.note) if erratum else ""
        yield f"Refuted: {kind}" if kind else "Refuted", joined([names, why], ". ")


def _corrected(contents: Contents) -> str:
    refuted = [having("refuted", each.printed) for each in contents.statements if each.verdict == "refuted"]
    mended = sum(
        all(having("holds", (place.result for place in contents.corrections(part))) for part in parts)
        for parts in refuted
    )
    if not mended:
        return ""
    if mended == len(refuted):
        return f"{'Each' if mended > 1 else 'The'} refuted statement has a correction that holds."
    return f"We have a correction that holds for {mended} of the {len(refuted)} refuted statements."


def _ours(ours: list[Result], contents: Contents) -> str:
    if not contents.statements:
        return "" if having("refuted", ours) else "Nothing was refuted."
    further = [result.verdict for result in ours if not result.corrects]
    return f"{_tally(further, 'further claim', 'our ')}." if further else ""


def _not_holding(ours: list[Result]) -> Iterator[tuple[Text, Text]]:
    groups = {label: having(verdict, ours) for verdict, label in _LABELS.items()}
    groups["Holds, but its proof breaks"] = list(filter(findings.holds_with_broken_proof, ours))
    for label, group in groups.items():
        if group:
            yield label, joined(link_to(result.id) for result in group)


def _how_sure(results: list[Result]) -> Text:
    guarantees = Counter(result.guarantee for result in results)
    asymptotic = guarantees["asymptotic"]
    sentences: list[Text] = [
        (Strong("“Holds” is evidence, never a proof:"), " it speaks for the cases that were tried."),
        "One witness refutes, once ball arithmetic has ruled out rounding.",
    ]
    if asymptotic or guarantees["finite-sample"]:
        sentences.append("Chance refutes a true claim with probability at most 10⁻⁶.")
    if asymptotic:
        claims = count(asymptotic, "claim")
        sentences.append(f"That level is asymptotic for {claims} with unbounded or MCMC draws.")
    return joined(sentences, " ")


def _controls_caught(run: Run) -> str:
    planted = findings.controls(run)
    caught = len(having("refuted", planted))
    return f"The suite caught {caught} of {count(len(planted), 'planted error')}" if planted else ""
