"""The parts of a report, independent of any format. Strings are always literal text, never markup."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

from pbverify.results.base import Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Item = TypeVar("Item")

#: Every verdict has a shape as well as a colour, for colour-blind readers and for print.
MARKS: dict[Verdict, str] = {"holds": "✓", "refuted": "✗", "inconclusive": "?", "error": "!"}

#: Control codes would drive a terminal or break an SVG, and a lone surrogate cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Code(str):
    """An id or a fragment of a program."""


class Strong(str):
    """Words that must not be missed."""


@dataclass(frozen=True)
class Math:
    latex: str
    display: bool = False

    @property
    def source(self) -> str:
        fence = "$$" if self.display else "$"
        return fence + self.latex + fence


@dataclass(frozen=True)
class Link:
    label: str
    anchor: str


@dataclass(frozen=True)
class Badge:
    verdict: Verdict
    unexpected: bool = False
    #: What to say in place of the verdict's name.
    words: str = ""

    @property
    def label(self) -> str:
        return f"{MARKS[self.verdict]} {self.words or self.verdict}"

    @property
    def stands_out(self) -> bool:
        return self.verdict == "refuted" or self.unexpected


@dataclass(frozen=True)
class Aside:
    """A lesser remark, on a line of its own where the format has lines."""

    text: "Text"


Span: TypeAlias = str | Math | Link | Badge | Aside
Text: TypeAlias = Span | tuple["Text", ...]


@dataclass(frozen=True)
class Tags:
    """What a reader's filter knows of a row or a section."""

    names: Sequence[str]
    verdicts: Sequence[str]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    role: Literal["", "lead", "note", "alert", "why", "verbatim"] = ""


@dataclass(frozen=True)
class Facts:
    """Labelled values. Those that are empty are left out."""

    candidates: Sequence[tuple[Text, Text]]

    @property
    def items(self) -> list[tuple[Text, Text]]:
        return [(label, value) for label, value in self.candidates if value]


@dataclass(frozen=True)
class Command:
    line: str


@dataclass(frozen=True)
class TableColumn(Generic[Item]):
    """`show` gives what a reader sees; `fields` names the attributes that CSV gives in full in its place."""

    title: str
    show: Callable[[Item], Text]
    fields: str = ""
    #: Any format may wrap "prose", and any but the terminal a long "name".
    style: Literal["word", "number", "name", "prose"] = "word"


@dataclass(frozen=True)
class Cells:
    """A table's cells as shown: rows under their groups' headings, without the columns that are empty."""

    columns: list[TableColumn[Any]]
    groups: list[tuple[Text, list[list[Text]]]]

    def widths(self, measure: Callable[[Text], int]) -> list[int]:
        rows = [row for _, group in self.groups for row in group]
        return [max(map(measure, [c.title, *(row[i] for row in rows)])) for i, c in enumerate(self.columns)]


@dataclass(frozen=True)
class Table(Generic[Item]):
    name: str
    caption: Text
    columns: Sequence[TableColumn[Item]]
    items: Sequence[Item]
    _: KW_ONLY
    #: Show the first column as headings over runs of rows.
    grouped: bool = False
    #: What its columns mean.
    note: Text = ""
    tags: Callable[[Item], Tags] | None = None

    def cells(self) -> Cells:
        rows = [[column.show(item) for column in self.columns] for item in self.items]
        first = 1 if self.grouped else 0
        kept = [i for i in range(first, len(self.columns)) if any(row[i] for row in rows)]
        runs = groupby(rows, key=lambda row: row[0] if self.grouped else "")
        groups = [(heading, [[row[i] for i in kept] for row in run]) for heading, run in runs]
        return Cells([self.columns[i] for i in kept], groups)

    def without(self, title: str) -> "Table[Item]":
        grouped = self.grouped and self.columns[0].title != title
        return replace(self, columns=[c for c in self.columns if c.title != title], grouped=grouped)


@dataclass(frozen=True)
class Figure:
    """A plot that is not drawn until a format asks for it."""

    name: str
    caption: str
    draw: Callable[["Axes"], None]
    _: KW_ONLY
    #: In inches: the height, and the room for tick labels on the left.
    height: float = 3.0
    left: float = 0.8
    #: What it is about, where it stands apart from its claim.
    title: Text = ""


@dataclass(frozen=True)
class Section:
    title: Text
    blocks: Sequence["Block"]
    _: KW_ONLY
    anchor: str = ""
    #: Class names, for the style sheet.
    role: str = ""
    subtitle: Text = ""
    #: Whether it starts with only its heading in view. None if it cannot be folded.
    folded: bool | None = None
    tags: Tags | None = None


@dataclass(frozen=True)
class SideBySide:
    """Blocks that stand side by side where there is room."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Folded:
    """Detail that is closed until the reader opens it."""

    summary: str
    blocks: Sequence["Block"]


Block: TypeAlias = Paragraph | Facts | Command | Table[Any] | Figure | Section | SideBySide | Folded


def spans(text: Text) -> Iterator[Span]:
    if isinstance(text, tuple):
        for part in text:
            yield from spans(part)
    elif isinstance(text, Aside):
        yield from spans((" ", text.text))
    else:
        yield text


def joined(parts: Iterable[Text], separator: str = ", ") -> Text:
    """The parts that are not empty, with a separator between them."""
    return tuple(piece for part in parts if part for piece in (separator, part))[1:]


def listed(parts: Iterable[Text]) -> Text:
    """Such as ``a, b and c``."""
    *first, last = [part for part in parts if part] or [""]
    return joined([joined(first), last], " and ")


def capitalised(words: str) -> str:
    """With a capital first, and the rest as it is. An id keeps its spelling."""
    return words if isinstance(words, Code) else words[:1].upper() + words[1:]


def without_figures(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks, less their figures and whatever held nothing else."""
    for block in blocks:
        if isinstance(block, Section | SideBySide | Folded) and block.blocks:
            if kept := list(without_figures(block.blocks)):
                yield replace(block, blocks=kept)
        elif not isinstance(block, Figure):
            yield block


def slug(*ids: str) -> str:
    """A name that is safe as an anchor and as a file name, and differs for different ids."""
    return ".".join(re.sub(r"[^A-Za-z0-9_]", lambda match: f"-{ord(match[0]):x}-", name) for name in ids)


def link_to(*ids: str) -> Link:
    """A link to a claim or, given two ids, to a step of its proof."""
    return Link(Code(ids[-1]), slug(*ids))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))
