"""A run's results, sorted into what a reader looks for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pbverify.results.base import Verdict
from pbverify.results.run import Run
from pbverify.results.verdicts import Result

CONTROLS = "Controls"


@dataclass(frozen=True)
class Fault:
    """One entry of the errata: a refuted statement, or a refuted step in the proof of `parent`."""

    result: Result
    parent: Result | None = None
    corrections: tuple[Result, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.parent.id, self.result.id) if self.parent else (self.result.id,)

    @property
    def where(self) -> str:
        return self.result.cite or (self.parent and self.parent.cite) or ""

    @property
    def kind(self) -> str:
        if self.result.erratum:
            return self.result.erratum.kind
        return "step that does not follow" if self.parent else "refuted statement"

    @property
    def note(self) -> str:
        return self.result.erratum.note if self.result.erratum else ""

    @property
    def is_transcribed(self) -> bool:
        return (self.parent or self.result).file is None


def statements(run: Run) -> list[Result]:
    """The results that are findings. Controls are planted errors, and say nothing about any paper."""
    return [result for result in run if result.section != CONTROLS]


def controls(run: Run) -> list[Result]:
    return [result for result in run if result.section == CONTROLS]


def having(verdict: Verdict, results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.verdict == verdict]


def outlives_its_proof(result: Result) -> bool:
    return result.verdict == "holds" and bool(result.proof and result.proof.first_break)


def section_of(result: Result) -> str:
    return result.section or result.file or ""


def by_section(run: Run) -> dict[str, list[Result]]:
    """Sections in order of first appearance, with the controls last."""
    sections: dict[str, list[Result]] = {}
    for result in statements(run) + controls(run):
        sections.setdefault(section_of(result), []).append(result)
    return sections


def corrections_of(result: Result, run: Run) -> tuple[Result, ...]:
    return tuple(other for other in run if result.id in other.corrects)


def faults(run: Run) -> list[Fault]:
    """The errata. A user's own refuted claim is among them only if it has a note or a correction."""
    return [f for f in _refutations(run) if f.is_transcribed or f.result.erratum or f.corrections]


def _refutations(run: Run) -> Iterator[Fault]:
    seen = set()
    for result in statements(run):
        if result.verdict == "refuted":
            yield Fault(result, corrections=corrections_of(result, run))
        for step in having("refuted", result.steps):
            # Two proofs may share a step, and a step may be a claim in its own right.
            key = (step.id, step.statement)
            if key not in seen and not any(key == (other.id, other.statement) for other in run):
                seen.add(key)
                yield Fault(step, parent=result)
