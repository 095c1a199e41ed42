"""Each claim in full: why it fails, its statement, witness, figures, cases and proof."""

from pbverify.report import figures, findings, prose, tables, witnesses, wording
from pbverify.report.citations import is_printed
from pbverify.report.contents import Contents, Statement, tags_of
from pbverify.report.document import (
    Badge,
    Block,
    Code,
    Command,
    Facts,
    Folded,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Text,
    capitalised,
    joined,
    listed,
    slug,
)
from pbverify.results.cases import BoundCase
from pbverify.results.notation import count, factor, number
from pbverify.results.verdicts import CONTROLS, Result
from pbverify.results.wording import describe_constant

_ABOUT_CONTROLS = (
    "These errors were planted on purpose, and are nobody's published mistake. "
    "A loose bound passes any test, so the suite shows here that it can fail one."
)
_ABOUT_OTHERS = "None of these is a statement of the papers above."
_ASYMPTOTIC = "asymptotic: the 10⁻⁶ chance of refuting a true claim is approximate"


def papers(contents: Contents, max_cases: int) -> list[Section]:
    """A part for each paper."""
    # The report of one claim has named its paper just above.
    is_named = len(contents.run) == 1
    return [
        Section(
            paper or "In detail",
            [_statement(each, contents, max_cases) for each in statements],
            anchor=f"part-{i}",
            subtitle="" if is_named else contents.reference(paper),
        )
        for i, (paper, statements) in enumerate(contents.papers.items(), 1)
    ]


def others(contents: Contents, max_cases: int) -> Section:
    topics = findings.grouped(contents.others, findings.section_of)
    blocks = _standalone(contents.others, contents, max_cases)
    if len(topics) > 1:
        blocks = [
            Section(name, _standalone(group, contents, max_cases), role="topic")
            for name, group in topics.items()
        ]
    title, about = ("Other claims", _ABOUT_OTHERS) if contents.statements else ("Claims", "")
    return Section(title, blocks, anchor="part-claims", subtitle=about)


def controls(contents: Contents, max_cases: int) -> Section:
    blocks = _standalone(findings.controls(contents.run), contents, max_cases)
    return Section(CONTROLS, blocks, anchor="part-controls", subtitle=_ABOUT_CONTROLS)


def reason(result: Result) -> list[Block]:
    """Why this verdict, unless the witness says the same. An error's reason may be a traceback."""
    if not result.reason or (result.witness and result.witness.summary in result.reason):
        return []
    return [Paragraph(result.reason, "verbatim" if result.verdict == "error" else "note")]


def _standalone(results: list[Result], contents: Contents, max_cases: int) -> list[Block]:
    blocks: list[Block] = []
    for result in results:
        title = contents.title(result)
        label = title if isinstance(title, Code) else _as_ours(result, title)
        folded = result.as_expected and not contents.is_short
        blocks.append(_claim(result, label, contents, max_cases, folded=folded))
    return blocks


def _as_ours(result: Result, title: str) -> Text:
    return ("Our correction: " if result.corrects else "Our own claim: ", title)


def _statement(statement: Statement, contents: Contents, max_cases: int) -> Section:
    blocks: list[Block] = []
    for result in statement.printed + statement.ours:
        name = contents.title(result)
        if is_printed(result):
            label: Text = "As printed" if name == statement.link.label else (name, ", as printed")
        else:
            label = _as_ours(result, name)
        is_minor = not (is_printed(result) or result.corrects or contents.is_short) and result.as_expected
        blocks.append(_claim(result, label, contents, max_cases, folded=is_minor or None))
    proof = statement.proof_verdict
    words = "refuted as printed" if statement.verdict == "refuted" else ""
    badges = [Badge(statement.verdict, words=words), wording.proof_badge(proof, "proof") if proof else ""]
    needs_attention = not all(result.as_expected for result in statement.printed + statement.ours)
    return Section(
        joined([statement.link.label, *badges], " "),
        blocks,
        anchor=statement.anchor,
        role="statement",
        folded=not (contents.is_short or needs_attention),
        tags=statement.tags,
    )


def _claim(
    result: Result, title: Text, contents: Contents, max_cases: int, *, folded: bool | None
) -> Section:
    blocks: list[Block] = []
    if not result.as_expected:
        surprise = f" The claim was declared with the verdict “{result.expect}”."
        blocks.append(Paragraph((Strong("Unexpected."), surprise), "alert"))
    if result.erratum and result.verdict == "refuted":
        why = (Strong("Why it is refuted."), " ", prose.inline(result.erratum.note))
        blocks.append(Paragraph(why, "why"))
    blocks += [*prose.displayed(result.statement), *reason(result), _facts(result, contents)]
    blocks += witnesses.section(result)
    if result.constant and result.constant.witness:
        beyond = witnesses.case_facts(result, result.constant.witness.case)
        blocks.append(Folded("The witness beyond the best constant", [beyond]))
    # In a long report, the witness says enough about a planted error that was caught.
    is_routine = result.section == CONTROLS and result.as_expected and not contents.is_short
    if not is_routine and (drawn := figures.of_result(result)):
        shown = SideBySide(drawn)
        blocks.append(shown if contents.is_short else Folded(count(len(drawn), "figure"), [shown]))
    blocks += _cases(result, max_cases, listed_above=contents.run.command == "coverage")
    if result.steps:
        blocks.append(_proof(result, contents))
    if result.command:
        blocks.append(Command(result.command))
    return Section(
        (title, " ", wording.badge(result)),
        blocks,
        anchor=slug(result.id),
        role=f"claim {result.verdict}",
        subtitle=joined([Code(result.id), result.kind or "", result.cite or "", result.file or ""], " · "),
        folded=folded,
        tags=None if contents.home(result) else tags_of(result),
    )


def _facts(result: Result, contents: Contents) -> Facts:
    present = {other.id: other for other in contents.run}
    corrected = (contents.link(present[name]) if name in present else Code(name) for name in result.corrects)
    worst = result.worst if isinstance(result.worst, BoundCase) else None
    typical = () if result.typical_slack is None else (" at worst, typically ", factor(result.typical_slack))
    resolution = (number(result.resolution, 2), " on the median case. ", wording.RESOLUTION)
    entry = contents.erratum(result)
    return Facts(
        [
            ("Erratum", (entry.link, f", {entry.kind}") if entry else ""),
            ("Corrected by", joined(map(contents.link, contents.corrections(result)), "; ")),
            ("Corrects", joined(corrected, "; ")),
            ("Slack", () if result.slack is None else (factor(result.slack), typical, ". ", wording.SLACK)),
            ("Best constant", describe_constant(result.constant) if result.constant else ""),
            ("Worst source", wording.setting(worst) if worst else ""),
            ("Resolution", () if result.resolution is None else resolution),
            ("Proof", wording.proof_summary(result) if result.proof else ""),
            ("Set aside", wording.set_aside(result)),
            ("Level", _ASYMPTOTIC if result.guarantee == "asymptotic" else ""),
        ]
    )


def _proof(result: Result, contents: Contents) -> Section:
    steps: list[Block] = [_step(step, i, result, contents) for i, step in enumerate(result.steps, 1)]
    whose = "The printed proof" if findings.has_printed_proof(result) and is_printed(result) else "Our proof"
    broken = len(findings.having("refuted", result.steps))
    title = joined([f"{whose}: {count(len(steps), 'step')}", f"{broken} refuted" if broken else ""])
    return Section(
        title,
        steps,
        role="proof",
        subtitle=wording.legend(result.steps),
        folded=contents.run.command != "proof",
    )


def _step(step: Result, position: int, claim: Result, contents: Contents) -> Section:
    blocks: list[Block] = [*prose.displayed(step.statement)]
    if step.erratum and step.verdict == "refuted":
        kind = Strong(f"{capitalised(step.erratum.kind)}.")
        blocks.append(Paragraph((kind, " ", prose.inline(step.erratum.note))))
    if entry := contents.erratum(step):
        blocks.append(Paragraph(("Erratum ", entry.link, " has the witness in full."), "note"))
    else:
        blocks += witnesses.section(step)
    if mended := [each.link for each in contents.errata if each.result.id in step.corrects]:
        blocks.append(Paragraph(("This mends ", listed(mended), "."), "note"))
    if chains := figures.of_chains(step, claim.id):
        blocks.append(SideBySide(chains))
    typical = () if step.typical_slack is None else ("typical slack ", factor(step.typical_slack))
    return Section(
        (f"{position}. ", Code(step.id), " ", Badge(step.verdict)),
        blocks,
        anchor=slug(claim.id, step.id),
        role=f"step {step.verdict}",
        subtitle=joined([step.cite or "", joined([wording.evidence(step), typical])], " · "),
    )


def _cases(result: Result, max_cases: int, *, listed_above: bool) -> list[Block]:
    blocks: list[Block] = []
    if result.worst:
        blocks.append(Folded("The worst case", [witnesses.case_facts(result, result.worst)]))
    sources = tables.claims.sources(result)
    if 1 < len(sources.items) < len(result.cases) and len(sources.items) <= max_cases:
        blocks.append(Folded(count(len(sources.items), "source"), [sources]))
    for cases, noun in ((result.cases, "case"), (result.undecided, "undecided case")):
        if cases and not listed_above:
            blocks.append(Folded(count(len(cases), noun), [tables.claims.cases(result, cases, max_cases)]))
    return blocks
