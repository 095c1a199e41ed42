"""A run's results, sorted into what a reader looks for."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pbverify.results.base import Verdict
from pbverify.results.cases import BoundCase, Case, ExpectationCase
from pbverify.results.run import Run
from pbverify.results.verdicts import CONTROLS, Result


@dataclass(frozen=True)
class ErrataEntry:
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
        """Whether it is the catalogue's copy of a printed statement, and not a user's own claim."""
        return (self.parent or self.result).file is None


def statements(run: Run) -> list[Result]:
    """Every result but the controls."""
    return [result for result in run if result.section != CONTROLS]


def controls(run: Run) -> list[Result]:
    return [result for result in run if result.section == CONTROLS]


def having(verdict: Verdict, results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.verdict == verdict]


def holds_with_broken_proof(result: Result) -> bool:
    return result.verdict == "holds" and bool(result.proof and result.proof.first_break)


def tightness(case: Case) -> tuple[bool, float]:
    """A sort key that puts first the cases that fail, then those that come nearest to it."""
    if isinstance(case, ExpectationCase):
        margin = case.resolution / (abs(case.estimate - case.expected) or math.nan)
    else:
        margin = math.nan if case.slack is None else case.slack
    return case.verdict != "refuted", math.inf if math.isnan(margin) else margin


def tightest_by_source(candidates: Iterable[Case]) -> list[BoundCase]:
    tightest: dict[str, BoundCase] = {}
    for case in sorted((c for c in candidates if isinstance(c, BoundCase)), key=tightness):
        tightest.setdefault(case.source, case)
    return list(tightest.values())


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


def errata(run: Run) -> list[ErrataEntry]:
    """The errata. A user's own refuted claim is among them only if it has a note or a correction."""
    return [
        each for each in _refutations(run) if each.is_transcribed or each.result.erratum or each.corrections
    ]


def _refutations(run: Run) -> Iterator[ErrataEntry]:
    seen = set()
    for result in statements(run):
        if result.verdict == "refuted":
            yield ErrataEntry(result, corrections=corrections_of(result, run))
        for step in having("refuted", result.steps):
            # Two proofs may share a step, and a step may be a claim in its own right.
            key = (step.id, step.statement)
            if key not in seen and not any(key == (other.id, other.statement) for other in run):
                seen.add(key)
                yield ErrataEntry(step, parent=result)
