"""A claim's verdict, with everything that supports it."""

from collections.abc import Iterable
from html import escape
from typing import Literal

from pydantic import Field

from pbverify.results.base import Arguments, Number, Record, Verdict
from pbverify.results.cases import Case

#: The `section` of planted errors, which test the checker and say nothing about any paper.
CONTROLS = "Controls"


class Witness(Record):
    """A point that refutes a claim. `pbverify replay` judges it again."""

    point: Arguments
    #: Plain text: the point, and what goes wrong there.
    summary: str
    case: Case
    #: What the claim `shows` here, by LaTeX symbol or by the argument that it stands for.
    values: Arguments = Field(default_factory=dict)
    #: Plain text: why `values` is empty, if computing them went wrong.
    remark: str = ""


class Erratum(Record):
    """What a refuted statement's author should be told. From the `Erratum (kind): note` in its docstring."""

    kind: str
    note: str


class Proof(Record):
    """The verdict on a printed proof, which is separate from the verdict on its statement."""

    verdict: Verdict
    first_break: str | None = None
    #: In a sound proof, the step with the largest typical slack.
    loosest_step: str | None = None


class Constant(Record):
    """A bracket around the best value of a claim's constant."""

    name: str
    #: None if the claim does not hold even at the safe end.
    holds_at: Number | None
    #: None if nothing refutes it even at the other end.
    refuted_at: Number | None
    witness: Witness | None


class Result(Record):
    id: str
    #: The claim's decorator. None stands for a file that did not import.
    kind: str | None
    expect: Verdict = "holds"
    verdict: Verdict
    #: Plain text: why this verdict, and for an inconclusive one what would settle it.
    reason: str = ""
    #: Paragraphs of text with LaTeX between dollar signs. The first is the statement proper.
    statement: str = ""
    cite: str | None = None
    #: The full reference of the paper that `cite` names.
    paper: str | None = None
    #: Whether that paper itself says this. None leaves it to `cite` and `corrects`.
    printed: bool | None = None
    #: Whether the report shows its evidence at the top.
    featured: bool = False
    #: The statement's LaTeX for an argument.
    symbols: dict[str, str] = Field(default_factory=dict)
    section: str = ""
    #: The user's file that defines the claim; None for the catalogue.
    file: str | None = None
    corrects: tuple[str, ...] = ()
    erratum: Erratum | None = None
    #: What stands behind the 10⁻⁶ chance of refuting a true claim.
    guarantee: Literal["deterministic", "finite-sample", "asymptotic"] = "deterministic"
    witness: Witness | None = None
    cases: tuple[Case, ...] = ()
    #: Cases that the engine chose and could not decide. A few do not change the verdict.
    undecided: tuple[Case, ...] = ()
    #: For a claim that holds, the case with the least slack.
    worst: Case | None = None
    slack: Number | None = None
    typical_slack: Number | None = None
    #: The median of the cases' resolutions.
    resolution: Number | None = None
    evaluations: int = 0
    #: Points at which the claim gave NaN or raised, and gaps in doubles that ball arithmetic showed to be rounding.
    nans: int = 0
    rounding_gaps: int = 0
    #: The share of ordinary points that meet the precondition, if there is one.
    admitted: float | None = None
    steps: tuple["Result", ...] = ()
    proof: Proof | None = None
    #: From `sharpen`. The rest of the result is about the claim at `holds_at`.
    constant: Constant | None = None
    #: The shell command that reproduces this result.
    command: str = ""

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expect

    def __repr_args__(self) -> Iterable[tuple[str, str]]:
        # The cases would fill pages.
        return (("id", self.id), ("verdict", self.verdict), ("reason", self.reason))

    def _repr_html_(self) -> str:
        surprise = "" if self.as_expected else f" (expected: {self.expect})"
        parts = [f"<p><code>{escape(self.id)}</code>: <strong>{self.verdict}</strong>{surprise}</p>"]
        parts += [f"<p>{escape(text)}</p>" for text in (self.statement.split("\n\n")[0], self.reason) if text]
        if self.witness:
            parts.append(_table("Witness", self.witness.point.items()))
        if self.steps:
            first_break = self.proof and self.proof.first_break
            caption = f"The proof first breaks at {first_break}" if first_break else "Proof"
            parts.append(_table(caption, ((step.id, step.verdict, step.reason) for step in self.steps)))
        return "\n".join(parts)


def _table(caption: str, rows: Iterable[Iterable[object]]) -> str:
    cell = '<td style="text-align: left">{}</td>'
    lines = ("".join(cell.format(escape(str(value))) for value in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table><caption>{escape(caption)}</caption>{body}</table>"
