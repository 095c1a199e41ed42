"""The tables about a paper's printed statements."""

from pbverify.report import findings, prose, witnesses, wording
from pbverify.report.citations import citation
from pbverify.report.contents import Contents, ErrataEntry, Statement, numbered
from pbverify.report.document import (
    Aside,
    Badge,
    Code,
    Link,
    Table,
    TableColumn,
    Text,
    capitalised,
    joined,
    link_to,
    slug,
)
from pbverify.results.verdicts import Result

_SOUND = "A proof is sound if each of its steps holds."


def overview(contents: Contents) -> Table[Statement]:
    def corrections(statement: Statement) -> Text:
        direct = [place.result for place in contents.corrections(*statement.printed)]
        steps = [step for result in statement.printed for step in findings.having("refuted", result.steps)]
        menders = [place.claim for place in contents.corrections(*steps)] if not direct else []
        lines: list[Text] = [(contents.link(each), " ", Badge(each.verdict)) for each in direct]
        for mender in {each.id: each for each in menders if each not in statement.printed}.values():
            lines.append(("Another proof: ", contents.link(mender)))
        if entries := contents.errata_of(*statement.printed):
            lines.append(("Errata " if len(entries) > 1 else "Erratum ", numbered(entries)))
        return (*lines[:1], *map(Aside, lines[1:]))

    columns: list[TableColumn[Statement]] = [
        TableColumn("Paper", lambda statement: _heading(statement, contents), "paper"),
        TableColumn("Statement", lambda statement: statement.link, style="name"),
        TableColumn("As printed", _as_printed, "verdict", "prose"),
        TableColumn("Proof", _proof, "proof_verdict"),
        TableColumn("Our correction", corrections, style="prose"),
    ]
    printed = [result for statement in contents.statements for result in statement.printed]
    has_proof = any(statement.proof_verdict for statement in contents.statements)
    return Table(
        "statements",
        "Each printed statement, its proof, and what we put in its place.",
        columns,
        contents.statements,
        grouped=True,
        note=joined([wording.legend(printed), _SOUND if has_proof else ""], " "),
        tags=lambda statement: statement.tags,
    )


def brief(contents: Contents) -> Table[Statement]:
    """A line for each statement, for the terminal."""

    def corrections(statement: Statement) -> Text:
        return joined(Code(place.result.id) for place in contents.corrections(*statement.printed))

    columns: list[TableColumn[Statement]] = [
        TableColumn("Paper", lambda statement: statement.paper),
        TableColumn("Statement", lambda statement: statement.link, style="prose"),
        TableColumn("As printed", _verdict),
        TableColumn("Proof", lambda s: wording.proof_badge(s.proof_verdict) if s.proof_verdict else ""),
        TableColumn("Our correction", corrections, style="prose"),
    ]
    return Table("statements", "", columns, contents.statements, grouped=True)


def errata(contents: Contents) -> Table[ErrataEntry]:
    def witness(entry: ErrataEntry) -> Text:
        return joined(((label, ": ", value) for label, value in witnesses.facts(entry.result)), "; ")

    def correction(entry: ErrataEntry) -> Text:
        links = joined(link_to(*place.ids) for place in entry.corrections)
        return joined([prose.inline(entry.note), links], " ")

    def statement(entry: ErrataEntry) -> Text:
        return prose.inline(entry.result.statement)

    columns: list[TableColumn[ErrataEntry]] = [
        TableColumn("No.", lambda entry: entry.link),
        TableColumn("Where", lambda entry: entry.where or Code(entry.result.id), "result.id where", "prose"),
        TableColumn("Kind", lambda entry: entry.kind, style="prose"),
        TableColumn("As printed", statement, "result.statement", "prose"),
        TableColumn("Witness", witness, style="prose"),
        TableColumn("Correction", correction, style="prose"),
    ]
    return Table("errata", f"Errata. Statements are {wording.AS_PRINTED}.", columns, contents.errata)


def _heading(statement: Statement, contents: Contents) -> Text:
    """The paper, and the topic if the paper has several."""
    topics = {findings.section_of(each.printed[0]) for each in contents.papers[statement.paper]}
    topic = findings.section_of(statement.printed[0]) if len(topics) > 1 else ""
    return joined([statement.paper, topic], " · ")


def _verdict(statement: Statement) -> Badge:
    return Badge(statement.verdict, unexpected=not all(result.as_expected for result in statement.printed))


def _as_printed(statement: Statement) -> Text:
    if len(statement.printed) == 1:
        return (_verdict(statement), " ", _gist(statement.printed[0]))
    parts = []
    for i, result in enumerate(statement.printed):
        detail = capitalised(citation(result).detail) or (Code(result.id) if i else "The statement")
        own = "" if result.verdict == statement.verdict else (Badge(result.verdict), " ")
        parts.append(Aside((Link(detail, slug(result.id)), ": ", own, _gist(result))))
    return (_verdict(statement), *parts)


def _gist(result: Result) -> Text:
    if result.verdict == "refuted" and result.erratum:
        return prose.first_sentence(result.erratum.note)
    return wording.evidence(result)


def _proof(statement: Statement) -> Text:
    if statement.proof_verdict is None:
        return "none printed" if any(result.steps for result in statement.printed) else "not checked"
    steps = [(result, i, step) for result in statement.printed for i, step in enumerate(result.steps, 1)]
    breaks = (Link(f"step {i}", slug(r.id, step.id)) for r, i, step in steps if step.verdict == "refuted")
    first = next(breaks, None)
    return (wording.proof_badge(statement.proof_verdict), (" at ", first) if first else "")
