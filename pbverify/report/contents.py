"""A run's results, arranged as a paper's reader looks for them: by printed statement."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pbverify.report import findings
from pbverify.report.citations import citation, is_printed
from pbverify.report.document import Code, Link, Tags, capitalised, slug
from pbverify.results.base import Verdict
from pbverify.results.run import Run
from pbverify.results.verdicts import CONTROLS, Result

#: A run of this many claims or fewer is shown unfolded.
FEW = 4
#: The tag, beside the verdicts, by which a reader finds the proofs that break.
BROKEN = "broken"


@dataclass
class Statement:
    """What a paper prints under one name, and our own claims about it."""

    paper: str
    name: str
    printed: list[Result] = field(default_factory=list)
    #: The corrections and remarks that are shown under it.
    ours: list[Result] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        return findings.worst_verdict(result.verdict for result in self.printed)

    @property
    def proof_verdict(self) -> Verdict | None:
        """That of the printed proof, if one was checked."""
        verdicts = [r.proof.verdict for r in self.printed if r.proof and findings.has_printed_proof(r)]
        return findings.worst_verdict(verdicts) if verdicts else None

    @property
    def anchor(self) -> str:
        return f"statement-{slug(self.printed[0].id)}"

    @property
    def link(self) -> Link:
        return Link(capitalised(self.name), self.anchor)

    @property
    def tags(self) -> Tags:
        names = [self.paper, self.name, *(result.id for result in self.printed + self.ours)]
        return Tags(names, [self.verdict, BROKEN] if self.proof_verdict == "refuted" else [self.verdict])


@dataclass(frozen=True)
class Place:
    """A claim, or a step in the proof of `parent`."""

    result: Result
    parent: Result | None = None

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.parent.id, self.result.id) if self.parent else (self.result.id,)

    @property
    def claim(self) -> Result:
        return self.parent or self.result

    @property
    def position(self) -> int:
        """A step's number in its proof."""
        return [step.id for step in self.claim.steps].index(self.result.id) + 1


@dataclass(frozen=True, kw_only=True)
class ErrataEntry(Place):
    number: int
    corrections: list[Place]

    @property
    def link(self) -> Link:
        return Link(f"E{self.number}", f"erratum-{slug(*self.ids)}")

    @property
    def where(self) -> str:
        return self.result.cite or self.claim.cite or ""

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
        return self.claim.file is None


@dataclass(frozen=True)
class Contents:
    run: Run

    @property
    def is_short(self) -> bool:
        return len(self.run) <= FEW

    @cached_property
    def statements(self) -> list[Statement]:
        """Paper by paper. A replay has none: a witness that no longer fails does not show that its claim holds."""
        if self.run.command == "replay":
            return []
        named: dict[tuple[str, str], Statement] = {}
        for result in filter(is_printed, self.run):
            paper, name, _ = citation(result)
            named.setdefault(_key(result), Statement(paper, name)).printed.append(result)
        homes = {result.id: each for each in named.values() for result in each.printed}
        ours = [result for result in findings.claims(self.run) if not is_printed(result)]
        for result in sorted(ours, key=lambda result: not result.corrects):
            corrected = (homes[name] for name in result.corrects if name in homes)
            if home := next(corrected, named.get(_key(result))):
                home.ours.append(result)
        papers = list(dict.fromkeys(each.paper for each in named.values()))
        return sorted(named.values(), key=lambda each: papers.index(each.paper))

    @cached_property
    def papers(self) -> dict[str, list[Statement]]:
        return findings.grouped(self.statements, lambda statement: statement.paper)

    def reference(self, paper: str) -> str:
        """The paper's full reference, if any claim gives it."""
        return next((r.paper for r in self.run if r.paper and citation(r).paper == paper), "")

    @cached_property
    def others(self) -> list[Result]:
        """The claims that belong to no printed statement, controls apart."""
        return [result for result in findings.claims(self.run) if self.home(result) is None]

    def home(self, result: Result) -> Statement | None:
        return self._homes.get(id(result))

    @cached_property
    def _homes(self) -> dict[int, Statement]:
        return {id(result): each for each in self.statements for result in each.printed + each.ours}

    def corrections(self, *results: Result) -> list[Place]:
        """The claims and steps that correct any of these."""
        names = {result.id for result in results}
        found = (place for place in self._correcting if names & {*place.result.corrects})
        return list({place.result.id: place for place in found}.values())

    @cached_property
    def _correcting(self) -> list[Place]:
        return [place for place in _places(self.run) if place.result.corrects]

    def title(self, result: Result) -> str:
        """Its name in the paper. A correction never goes by the bare name of what it corrects."""
        _, name, detail = citation(result)
        if isinstance(name, Code) or self.run.command == "replay" or result.section == CONTROLS:
            return Code(result.id)
        if detail or is_printed(result):
            return capitalised(f"{name}, {detail}" if detail else name)
        corrected = [other for other in self.run if other.id in result.corrects]
        is_namesake = not corrected or any(_key(other) == _key(result) for other in corrected)
        return f"{capitalised(name)}, corrected" if result.corrects and is_namesake else Code(result.id)

    def link(self, place: Place | Result) -> Link:
        place = place if isinstance(place, Place) else Place(place)
        title = self.title(place.claim)
        label = f"{title}, step {place.position} of the proof" if place.parent else title
        return Link(label, slug(*place.ids))

    @cached_property
    def errata(self) -> list[ErrataEntry]:
        """Statement by statement. A user's own refuted claim is here only with a cite, a note or a correction."""
        entries: list[ErrataEntry] = []
        ordered = [result for each in self.statements for result in each.printed + each.ours] + self.others
        # Two proofs may share a step, and a step may be a claim in its own right.
        seen = {(result.id, result.statement) for result in self.run}
        for place in _places(ordered):
            result = place.result
            key = (result.id, result.statement)
            if result.verdict != "refuted" or (place.parent and key in seen):
                continue
            seen.add(key)
            corrections = self.corrections(result)
            if result.erratum or corrections or is_printed(place.claim) or place.claim.file is None:
                number = len(entries) + 1
                entries.append(ErrataEntry(result, place.parent, number=number, corrections=corrections))
        return entries

    def errata_of(self, *results: Result) -> list[ErrataEntry]:
        """The entries about these claims and their proofs."""
        return [entry for entry in self.errata if any(entry.claim is result for result in results)]

    def erratum(self, result: Result) -> ErrataEntry | None:
        key = (result.id, result.statement)
        return next((each for each in self.errata if (each.result.id, each.result.statement) == key), None)


def numbered(entries: list[ErrataEntry]) -> Link:
    """A link to a run of entries, such as E3–E7."""
    first, last = entries[0].link, entries[-1].link
    return first if first == last else Link(f"{first.label}–{last.label}", first.anchor)


def tags_of(result: Result) -> Tags:
    is_broken = result.proof and result.proof.first_break
    names = [result.id, result.cite or "", result.section]
    return Tags(names, [result.verdict, BROKEN] if is_broken else [result.verdict])


def _key(result: Result) -> tuple[str, str]:
    paper, name, _ = citation(result)
    return paper, name.casefold()


def _places(results: Iterable[Result]) -> Iterator[Place]:
    for result in results:
        yield Place(result)
        yield from (Place(step, result) for step in result.steps)
