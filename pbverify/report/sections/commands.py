"""What each command prints."""

from collections.abc import Callable, Iterator

from pbverify.report import prose, tables, witnesses, wording
from pbverify.report.contents import Contents
from pbverify.report.document import Block, Code, Facts, Paragraph, Section, Text, joined
from pbverify.report.namesakes import with_distinct_ids
from pbverify.report.sections import certificates, claims, opening
from pbverify.results.run import Run
from pbverify.results.verdicts import CONTROLS, Result
from pbverify.results.wording import describe_constant

#: A check of more claims than this explains only the verdicts that were not expected.
MAX_EXPLAINED = 20


def printed(run: Run) -> list[Block]:
    """What `run.command` found, ending with the findings that open the page."""
    run = with_distinct_ids(run)
    contents = Contents(run)
    blocks = [*_BY_COMMAND.get(run.command, _check)(run), *certificates.printed(run.certificates)]
    if run.results or not blocks:
        blocks += [Paragraph(f"{opening.headline(contents)}.", "lead"), *opening.summary(contents)]
    return [*blocks, *opening.alerts(run)]


def _check(run: Run) -> Iterator[Block]:
    # A control that was caught needs no explanation, unless it is all that was asked for.
    shown = [r for r in run if r.section != CONTROLS or not r.as_expected] or list(run)
    contents = Contents(run)
    listed = run
    if len(run) > MAX_EXPLAINED:
        shown = [result for result in shown if not result.as_expected]
        if contents.statements:
            yield tables.statements.brief(contents)
            # The findings count the catalogue's other claims, but a user looks for each of theirs.
            listed = run.model_copy(update={"results": [result for result in contents.others if result.file]})
    if listed.results:
        yield tables.claims.verdicts(listed).without("Where")
    for result in sorted(shown, key=lambda result: not result.as_expected):
        if result.verdict != "holds":
            yield Section(_title(result), [*_why(result), *_correction(result, run)])
    if narrowed := [r for r in shown if r.verdict == "holds" and (r.nans or r.admitted is not None)]:
        yield Section("Set aside", [Facts([(result.id, wording.set_aside(result)) for result in narrowed])])


def _coverage(run: Run) -> Iterator[Block]:
    for result in run:
        yield Paragraph((_title(result), "  ", wording.evidence(result) if result.cases else ""), "lead")
        if cases := result.cases + result.undecided:
            yield tables.claims.cases(result, cases)
        if result.verdict != "holds":
            yield from _why(result)


def _proof(run: Run) -> Iterator[Block]:
    for result in run:
        statement = (wording.badge(result), "  ", wording.evidence(result))
        proof = (wording.proof_badge(result.proof.verdict), "  ") if result.proof else ()
        verdicts = Facts([("Statement", statement), ("Proof", (proof, wording.proof_summary(result)))])
        yield Section(joined([Code(result.id), result.cite or ""], "  "), [verdicts])
        if result.steps:
            yield tables.claims.steps(result).without("Remark")
        yield from _notable_steps(result)
        if result.verdict != "holds":
            yield Section(("The statement: ", _title(result)), [*_why(result), *_correction(result, run)])


def _notable_steps(result: Result) -> Iterator[Block]:
    for step in result.steps:
        statement = prose.paragraphs(step.statement)[:1]
        if result.proof and step.id == result.proof.first_break:
            note = prose.inline(step.erratum.note) if step.erratum else ""
            remarks = Facts(
                [
                    ("Where", step.cite or ""),
                    ("Witness", step.witness.summary if step.witness else ""),
                    ("Correction", note),
                ]
            )
            yield Section(("First break: ", Code(step.id)), [*statement, remarks])
        elif result.proof and step.id == result.proof.loosest_step:
            yield Section(("Loses most: ", Code(step.id)), statement)
        elif step.verdict in ("inconclusive", "error"):
            yield Section(_title(step), claims.reason(step))


def _search(run: Run) -> Iterator[Block]:
    for result in run:
        blocks = _why(result)
        if result.verdict == "holds" and (worst := result.worst):
            blocks.append(Section("Worst case found", [witnesses.case_facts(result, worst)]))
        if tightening := wording.possible_tightening(result):
            blocks.append(Paragraph(tightening, "lead"))
        blocks.append(Facts([("Set aside", wording.set_aside(result))]))
        yield Section(_title(result), blocks)


def _sharpen(run: Run) -> Iterator[Block]:
    for result in run:
        blocks = _why(result)
        if result.constant:
            blocks = [Paragraph(describe_constant(result.constant), "lead")]
            if result.constant.witness:
                blocks.append(Paragraph(result.constant.witness.summary))
        yield Section(Code(result.id), blocks)


def _replay(run: Run) -> Iterator[Block]:
    return (Section(_title(result), _why(result)) for result in run)


def _title(result: Result) -> Text:
    return (Code(result.id), "  ", wording.badge(result))


def _why(result: Result) -> list[Block]:
    if not result.witness:
        return claims.reason(result)
    return [
        Paragraph(f"{result.witness.summary} {witnesses.arithmetic(result.witness.case)}"),
        *claims.reason(result),
    ]


def _correction(result: Result, run: Run) -> list[Block]:
    names = joined(Code(place.result.id) for place in Contents(run).corrections(result))
    return [Paragraph(("Corrected by ", names, "."), "note")] if names else []


_BY_COMMAND: dict[str, Callable[[Run], Iterator[Block]]] = {
    "coverage": _coverage,
    "proof": _proof,
    "search": _search,
    "sharpen": _sharpen,
    "replay": _replay,
}
