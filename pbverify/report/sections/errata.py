"""The errata, by statement: what is printed, what is wrong with it, the witness, and the correction."""

from pbverify.report import findings, prose, witnesses, wording
from pbverify.report.contents import FEW, Contents, ErrataEntry, Place, numbered, tags_of
from pbverify.report.document import (
    Badge,
    Block,
    Code,
    Link,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Text,
    capitalised,
    joined,
    slug,
)
from pbverify.results.notation import count

_PURPOSE = (
    "These notes are offered so that the results can be built on with confidence. "
    "Each comes with a witness that can be checked without trusting us, and with a repair where we have one."
)
_TRANSCRIBED = (
    f"Each statement is judged {wording.AS_PRINTED}, and restated here in our words. That text is a "
    "transcription, so a slip may be the copy's and not the author's."
)


def section(contents: Contents) -> Section:
    """Folded, its groups are the index: a line for each statement."""

    def subject(entry: ErrataEntry) -> str:
        home = contents.home(entry.claim)
        return home.anchor if home else entry.claim.id

    groups = findings.grouped(contents.errata, subject).values()
    caveat = _TRANSCRIBED if any(entry.is_transcribed for entry in contents.errata) else ""
    blocks = [_group(entries, contents, folded=len(groups) > FEW or len(entries) > FEW) for entries in groups]
    return Section("Errata", blocks, anchor="part-errata", subtitle=joined([_PURPOSE, caveat], " "))


def _group(entries: list[ErrataEntry], contents: Contents, *, folded: bool) -> Section:
    claim = entries[0].claim
    home = contents.home(claim)
    blocks: list[Block] = []
    for group in findings.grouped(entries, lambda entry: entry.claim.id).values():
        blocks += [_entry(entry, contents) for entry in group if not entry.parent]
        if steps := [entry for entry in group if entry.parent]:
            blocks.append(_in_proof(steps, contents))
    in_proof = sum(bool(entry.parent) for entry in entries)
    kinds = dict.fromkeys(entry.kind for entry in entries if not entry.parent)
    scope = joined([joined(kinds), f"{count(in_proof, 'step')} of the proof" if in_proof else ""], "; ")
    name: Text = home.link.label if home else contents.title(claim)
    if home and home.paper and len(contents.papers) > 1:
        name = (home.paper, ", ", home.name)
    return Section(
        (name, ": ", numbered(entries).label, " (", scope, ")"),
        blocks,
        anchor=f"errata-{slug(claim.id)}",
        role="errata",
        folded=folded,
        tags=home.tags if home else tags_of(claim),
    )


def _in_proof(entries: list[ErrataEntry], contents: Contents) -> Section:
    claim = entries[0].claim
    index = joined((entry.link, f" (step {entry.position})") for entry in entries)
    harmless = (
        " Only the argument is affected: the statement itself holds." if claim.verdict == "holds" else ""
    )
    blocks: list[Block] = [Paragraph((index, ".", harmless)), *(_entry(entry, contents) for entry in entries)]
    return Section(("In the proof of ", contents.link(claim)), blocks, role="topic")


def _entry(entry: ErrataEntry, contents: Contents) -> Section:
    printed = capitalised(wording.AS_PRINTED) if entry.is_transcribed else "As stated"
    statement = prose.displayed(entry.result.statement)
    panels: list[Block] = [Section(printed, statement, role="panel refuted")] if statement else []
    if entry.note:
        panels.append(Section("What is wrong", prose.paragraphs(entry.note), role="panel"))
    blocks = [SideBySide(panels), *witnesses.section(entry.result)]
    blocks += [_repair(correction, entry, contents) for correction in entry.corrections]
    place = Link(Code(entry.result.id), slug(*entry.ids))
    return Section(
        (f"E{entry.number}. ", contents.link(entry).label),
        blocks,
        anchor=entry.link.anchor,
        role="erratum",
        subtitle=joined([Strong(capitalised(entry.kind)), entry.where, place], " · "),
    )


def _repair(correction: Place, entry: ErrataEntry, contents: Contents) -> Section:
    result = correction.result
    first = next(each for each in contents.errata if correction in each.corrections)
    blocks: list[Block] = [*prose.displayed(result.statement)]
    if first is not entry and len(blocks) > 2:
        blocks = [Paragraph(("It is stated in full under ", first.link, "."))]
    evidence = joined([wording.evidence(result), wording.legend([result])], ". ")
    blocks.append(Paragraph((Code(result.id), " ", Badge(result.verdict), " ", evidence), "note"))
    return Section(("Correction: ", contents.link(correction)), blocks, role=f"panel {result.verdict}")
