"""Each claim in full: statement, verdict, evidence, figures, proof, and the command that reproduces it."""

from pbverify.report import figures, findings, prose, tables, wording
from pbverify.report.document import (
    Badge,
    Block,
    Code,
    Command,
    Facts,
    Folded,
    Link,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Text,
    joined,
    link_to,
    slug,
)
from pbverify.report.sections import errata
from pbverify.results.cases import BoundCase
from pbverify.results.notation import count, factor, number
from pbverify.results.run import Run
from pbverify.results.verdicts import CONTROLS, Result

_ABOUT_CONTROLS = (
    "These errors were planted on purpose, and are nobody's published mistake. "
    "A loose bound passes any test, so the suite shows here that it can fail one."
)
_ASYMPTOTIC = "asymptotic: the 10⁻⁶ chance of refuting a true claim is approximate"


def sections(run: Run, max_cases: int) -> list[Section]:
    entries = enumerate(findings.errata(run), 1)
    in_errata = {entry.ids: Link(f"E{i}", errata.anchor(entry)) for i, entry in entries}
    parts = []
    for i, (title, results) in enumerate(findings.by_section(run).items(), 1):
        blocks: list[Block] = [Paragraph(_ABOUT_CONTROLS)] if title == CONTROLS else []
        blocks += [_claim(result, run, in_errata.get((result.id,), ""), max_cases) for result in results]
        parts.append(Section(title or "Claims", blocks, anchor=f"part-{i}"))
    return parts


def reason(result: Result) -> list[Block]:
    """Why this verdict, unless the witness says the same. An error's reason may be a traceback."""
    if not result.reason or (result.witness and result.witness.summary in result.reason):
        return []
    return [Paragraph(result.reason, "verbatim" if result.verdict == "error" else "note")]


def _claim(result: Result, run: Run, erratum: Text, max_cases: int) -> Section:
    blocks: list[Block] = [*prose.paragraphs(result.statement)]
    if not result.as_expected:
        surprise = f" The claim was declared with the verdict “{result.expect}”."
        blocks.append(Paragraph((Strong("Unexpected."), surprise), "alert"))
    blocks += [*reason(result), _facts(result, run, erratum)]
    blocks.append(SideBySide([*_witness(result), *figures.of_result(result)]))
    if result.steps:
        blocks.append(_proof(result))
    blocks += _cases(result, max_cases)
    if result.command:
        blocks.append(Command(result.command))
    return Section(
        (Code(result.id), " ", wording.badge(result)),
        blocks,
        anchor=slug(result.id),
        role=f"claim {result.verdict}",
        subtitle=joined([result.kind or "", result.cite or "", result.file or ""], " · "),
    )


def _witness(result: Result) -> list[Block]:
    if result.witness is None:
        return []
    in_full = Folded("In full", [wording.case_facts(result.witness.case)])
    return [Section("Witness", [Paragraph(result.witness.summary), in_full], role="panel refuted")]


def _facts(result: Result, run: Run, erratum: Text) -> Facts:
    present = {other.id for other in run}
    worst = result.worst if isinstance(result.worst, BoundCase) else None
    typical = () if result.typical_slack is None else (" at worst, typically ", factor(result.typical_slack))
    return Facts(
        [
            ("Erratum", erratum),
            ("Corrected by", joined(link_to(other.id) for other in findings.corrections_of(result, run))),
            (
                "Corrects",
                joined(link_to(name) if name in present else Code(name) for name in result.corrects),
            ),
            ("Slack", () if result.slack is None else (factor(result.slack), typical)),
            ("Worst source", wording.setting(worst) if worst else ""),
            ("Resolution", () if result.resolution is None else (number(result.resolution, 2), " (median)")),
            ("Set aside", wording.set_aside(result)),
            ("Level", _ASYMPTOTIC if result.guarantee == "asymptotic" else ""),
        ]
    )


def _proof(result: Result) -> Section:
    blocks: list[Block] = [Paragraph(wording.proof_summary(result))]
    for i, step in enumerate(result.steps, 1):
        body: list[Block] = [*prose.paragraphs(step.statement)]
        if step.witness:
            body.append(Paragraph((Strong("Witness."), " ", step.witness.summary)))
        if step.erratum and step.verdict == "refuted":
            body.append(
                Paragraph(
                    (Strong(f"{step.erratum.kind.capitalize()}."), " ", prose.inline(step.erratum.note))
                )
            )
        typical = () if step.typical_slack is None else ("typical slack ", factor(step.typical_slack))
        evidence = "" if step.witness else joined([wording.evidence(step), typical])
        blocks.append(
            Section(
                (f"{i}. ", Code(step.id), " ", Badge(step.verdict)),
                [*body, SideBySide(figures.of_chains(step, result.id))],
                anchor=slug(result.id, step.id),
                role=f"step {step.verdict}",
                subtitle=joined([step.cite or "", evidence], " · "),
            )
        )
    return Section(("Proof ", Badge(result.proof.verdict) if result.proof else ""), blocks, role="proof")


def _cases(result: Result, max_cases: int) -> list[Block]:
    blocks: list[Block] = []
    if result.worst:
        blocks.append(Folded("The worst case", [wording.case_facts(result.worst)]))
    sources = tables.claims.sources(result)
    if 1 < len(sources.items) < len(result.cases) and len(sources.items) <= max_cases:
        blocks.append(Folded(count(len(sources.items), "source"), [sources]))
    for cases, noun in ((result.cases, "case"), (result.undecided, "undecided case")):
        if len(cases) > max_cases:
            summary = f"The tightest {max_cases} of {count(len(cases), noun)} (results.json has them all)"
            blocks.append(
                Folded(
                    summary, [tables.claims.cases(result, sorted(cases, key=findings.tightness)[:max_cases])]
                )
            )
        elif cases:
            blocks.append(Folded(count(len(cases), noun), [tables.claims.cases(result, cases)]))
    return blocks
