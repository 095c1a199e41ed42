"""The errata: where, what is printed, what kind of fault it is, the witness, and the correction."""

from pbverify.report import findings, prose, wording
from pbverify.report.document import (
    Badge,
    Beside,
    Block,
    Facts,
    Link,
    Paragraph,
    Section,
    Strong,
    joined,
    link_to,
    slug,
)
from pbverify.report.findings import Fault
from pbverify.report.notation import count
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
    faults = findings.faults(run)
    blocks: list[Block] = [_entry(fault, i) for i, fault in enumerate(faults, 1)]
    if faults:
        caveat = _TRANSCRIBED if any(fault.is_transcribed for fault in faults) else ""
        blocks[:0] = [Paragraph(joined([_PURPOSE, caveat], " ")), *_what_survives(faults), *_index(faults)]
    return Section("Errata", blocks, anchor="part-errata")


def anchor(fault: Fault) -> str:
    return f"erratum-{slug(*fault.ids)}"


def _what_survives(faults: list[Fault]) -> list[Block]:
    refuted = [fault for fault in faults if fault.parent is None]
    mended = sum(bool(findings.having("holds", fault.corrections)) for fault in refuted)
    harmless = sum(fault.parent is not None and fault.parent.verdict == "holds" for fault in faults)
    sentences = [
        f"A correction that holds stands beside {mended} of {count(len(refuted), 'refuted statement')}."
        * bool(mended),
        f"For {count(harmless, 'broken step')}, the result being proved holds all the same." * bool(harmless),
    ]
    return [Paragraph(text)] if (text := joined(sentences, " ")) else []


def _index(faults: list[Fault]) -> list[Block]:
    kinds: dict[str, list[Link]] = {}
    for i, fault in enumerate(faults, 1):
        kinds.setdefault(fault.kind, []).append(Link(f"E{i}", anchor(fault)))
    rows = [(f"{kind} ({count(len(links))})", joined(links)) for kind, links in kinds.items()]
    return [Facts(rows)] if len(faults) > 1 else []


def _entry(fault: Fault, position: int) -> Section:
    result, parent = fault.result, fault.parent
    printed = wording.AS_PRINTED.capitalize() if fault.is_transcribed else "As stated"
    note = prose.paragraphs(fault.note)
    panels: list[Block] = [Section(printed, prose.paragraphs(result.statement)[:1], role="panel refuted")]
    if fault.corrections:
        repairs = [block for correction in fault.corrections for block in _repair(correction)]
        panels.append(Section("Correction", repairs, role="panel holds"))
    elif note:
        panels.append(Section("Correction" if parent else "Note", note, role="panel"))
    blocks: list[Block] = [Beside(panels), *(note if fault.corrections else [])]
    if result.witness:
        blocks.append(Paragraph((Strong("Witness."), " ", result.witness.summary)))
    if parent and parent.verdict == "holds":
        blocks.append(
            Paragraph(("Only the argument is affected: ", link_to(parent.id), " itself holds."), "note")
        )
    place = (" in the proof of ", link_to(parent.id)) if parent else ""
    return Section(
        f"E{position}. {fault.where or result.id}",
        blocks,
        anchor=anchor(fault),
        role="erratum",
        subtitle=(Strong(fault.kind.capitalize()), " · ", link_to(*fault.ids), place),
    )


def _repair(correction: Result) -> list[Block]:
    status = (link_to(correction.id), " ", Badge(correction.verdict), " ", wording.evidence(correction))
    return [*prose.paragraphs(correction.statement)[:1], Paragraph(status, "note")]
