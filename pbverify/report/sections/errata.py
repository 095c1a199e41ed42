"""The errata: where, what is printed, what kind of error it is, the witness, and the correction."""

from pbverify.report import findings, prose, wording
from pbverify.report.document import (
    Badge,
    Block,
    Facts,
    Link,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    joined,
    link_to,
    slug,
)
from pbverify.report.findings import ErrataEntry
from pbverify.results.notation import count
from pbverify.results.run import Run
from pbverify.results.verdicts import Result

_PURPOSE = (
    "These notes are offered so that the results can be built on with confidence. "
    "Each comes with a witness that can be checked without trusting us, and with a repair where we have one."
)
_TRANSCRIBED = (
    f"Each statement is judged {wording.AS_PRINTED}, and restated here in our words. That text is a "
    "transcription, so a slip may be the copy's and not the author's."
)


def section(run: Run) -> Section:
    entries = findings.errata(run)
    blocks: list[Block] = [_entry_section(entry, i) for i, entry in enumerate(entries, 1)]
    if entries:
        caveat = _TRANSCRIBED if any(entry.is_transcribed for entry in entries) else ""
        blocks[:0] = [
            Paragraph(joined([_PURPOSE, caveat], " ")),
            *_what_still_holds(entries),
            *_index(entries),
        ]
    return Section("Errata", blocks, anchor="part-errata")


def anchor(entry: ErrataEntry) -> str:
    return f"erratum-{slug(*entry.ids)}"


def _what_still_holds(entries: list[ErrataEntry]) -> list[Block]:
    refuted = [entry for entry in entries if entry.parent is None]
    corrected = sum(bool(findings.having("holds", entry.corrections)) for entry in refuted)
    harmless = sum(entry.parent is not None and entry.parent.verdict == "holds" for entry in entries)
    sentences = [
        f"A correction that holds stands beside {corrected} of {count(len(refuted), 'refuted statement')}."
        * bool(corrected),
        f"For {count(harmless, 'broken step')}, the result being proved holds all the same." * bool(harmless),
    ]
    return [Paragraph(text)] if (text := joined(sentences, " ")) else []


def _index(entries: list[ErrataEntry]) -> list[Block]:
    kinds: dict[str, list[Link]] = {}
    for i, entry in enumerate(entries, 1):
        kinds.setdefault(entry.kind, []).append(Link(f"E{i}", anchor(entry)))
    rows = [(f"{kind} ({count(len(links))})", joined(links)) for kind, links in kinds.items()]
    return [Facts(rows)] if len(entries) > 1 else []


def _entry_section(entry: ErrataEntry, position: int) -> Section:
    result, parent = entry.result, entry.parent
    printed = wording.AS_PRINTED.capitalize() if entry.is_transcribed else "As stated"
    note = prose.paragraphs(entry.note)
    panels: list[Block] = [Section(printed, prose.paragraphs(result.statement)[:1], role="panel refuted")]
    if entry.corrections:
        repairs = [block for correction in entry.corrections for block in _repair(correction)]
        panels.append(Section("Correction", repairs, role="panel holds"))
    elif note:
        panels.append(Section("Correction" if parent else "Note", note, role="panel"))
    blocks: list[Block] = [SideBySide(panels), *(note if entry.corrections else [])]
    if result.witness:
        blocks.append(Paragraph((Strong("Witness."), " ", result.witness.summary)))
    if parent and parent.verdict == "holds":
        blocks.append(
            Paragraph(("Only the argument is affected: ", link_to(parent.id), " itself holds."), "note")
        )
    place = (" in the proof of ", link_to(parent.id)) if parent else ""
    return Section(
        f"E{position}. {entry.where or result.id}",
        blocks,
        anchor=anchor(entry),
        role="erratum",
        subtitle=(Strong(entry.kind.capitalize()), " · ", link_to(*entry.ids), place),
    )


def _repair(correction: Result) -> list[Block]:
    status = (link_to(correction.id), " ", Badge(correction.verdict), " ", wording.evidence(correction))
    return [*prose.paragraphs(correction.statement)[:1], Paragraph(status, "note")]
