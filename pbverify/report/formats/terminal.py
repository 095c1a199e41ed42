"""The report on a terminal. Text is assembled from spans, so rich reads none of it as markup."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import rich.table
import rich.text
from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.padding import Padding

from pbverify.report.document import (
    Badge,
    Block,
    Cells,
    Facts,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    printable,
    spans,
)
from pbverify.report.formats.plain import plain
from pbverify.report.sections import commands
from pbverify.results.run import Run

_COLOURS = {"holds": "blue", "refuted": "bold red", "inconclusive": "bold yellow", "error": "bold magenta"}
_ROLE_STYLES = {"alert": "yellow", "lead": "bold"}
#: Prose wrapped to fewer columns than this is no longer legible.
_NARROWEST_PROSE = 14
#: For a stream that is not UTF-8, such as a pipe on Windows.
_ASCII = {
    "✓": "+",
    "✗": "x",
    "−": "-",
    "–": "-",
    "×": "x",
    "‖": "||",
    "′": "'",
    "“": '"',
    "”": '"',
    "†": "*",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "√": "sqrt",
    "∞": "inf",
    "⁻": "^-",
    "²": "^2",
}


def print_run(run: Run, console: Console) -> None:
    """Print what `run.command` found, with a blank line between blocks and no spaces at the ends of lines."""
    layout = _Layout(console.width, console.encoding)
    for i, block in enumerate(commands.printed(run)):
        if i:
            console.line()
        for segments in console.render_lines(Group(*layout.render(block)), pad=False):
            line = rich.text.Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            console.print(line, soft_wrap=True)


@dataclass(frozen=True)
class _Layout:
    width: int
    encoding: str
    #: Spaces between columns, and in an indent.
    gap: int = 2

    def render(self, block: Block) -> Iterator[RenderableType]:
        match block:
            case Paragraph():
                yield self._styled(block.text, _ROLE_STYLES.get(block.role, ""))
            case Facts():
                columns = (rich.table.Column(overflow="fold") for _ in range(2))
                facts = rich.table.Table.grid(*columns, padding=(0, self.gap))
                for label, value in block.items:
                    facts.add_row(self._styled(label, "dim"), self._styled(value))
                yield facts
            case Section():
                yield self._styled(block.title, "bold")
                indented = replace(self, width=self.width - self.gap)
                for child in block.blocks:
                    yield Padding(Group(*indented.render(child)), (0, 0, 0, self.gap))
            case Table():
                yield from self._table(block)
                if block.note:
                    yield self._styled(block.note, "dim")

    def _table(self, table: Table[Any]) -> Iterator[RenderableType]:
        """The first layout that cuts no id or number: as it is, under headings, or a record at a time."""
        arrangements = table.cells(), replace(table, grouped=True).cells()
        for cells, layout in product(arrangements, (self, replace(self, gap=1))):
            indent = layout.gap * any(heading for heading, _ in cells.groups)
            if widths := layout._fit(cells, self.width - indent):
                yield layout._rows(cells, widths, indent, [[column.title for column in cells.columns]], "dim")
                for heading, rows in cells.groups:
                    if heading:
                        yield self._styled(heading, "bold")
                    yield layout._rows(cells, widths, indent, rows)
                return
        titles = [column.title for column in cells.columns]
        for heading, rows in cells.groups:
            for row in rows:
                yield from self.render(Section(heading, [Facts(list(zip(titles, row, strict=True)))]))

    def _fit(self, cells: Cells, available: int) -> list[int] | None:
        """Column widths within `available`, narrowing only prose; None if there are none."""
        widths = cells.widths(self._length)
        if sum(widths) + self.gap * (len(widths) - 1) > available:
            # Titles may wrap, so only their longest word counts.
            words = [replace(column, title=max(column.title.split(" "), key=len)) for column in cells.columns]
            widths = replace(cells, columns=words).widths(self._length)
        excess = sum(widths) + self.gap * (len(widths) - 1) - available
        prose = [i for i, column in enumerate(cells.columns) if column.style == "prose"]
        for _ in range(excess):
            widest = max(prose, key=widths.__getitem__, default=None)
            if widest is None or widths[widest] <= _NARROWEST_PROSE:
                return None
            widths[widest] -= 1
        return widths

    def _rows(
        self, cells: Cells, widths: list[int], indent: int, rows: list[list[Text]], style: str = ""
    ) -> Padding:
        table = rich.table.Table.grid(padding=(0, self.gap, 0, 0))
        for column, width in zip(cells.columns, widths, strict=True):
            justify: JustifyMethod = "right" if column.style == "number" else "left"
            table.add_column(width=width, overflow="fold", justify=justify)
        for row in rows:
            table.add_row(*(self._styled(cell, style) for cell in row))
        return Padding(table, (0, 0, 0, indent))

    def _length(self, text: Text) -> int:
        return self._styled(text).cell_len

    def _styled(self, text: Text, style: str = "") -> rich.text.Text:
        styled = rich.text.Text(style=style, overflow="fold")
        for span in spans(text):
            if isinstance(span, Badge):
                colour = _COLOURS[span.verdict]
                styled.append(self._encodable(span.label), f"{colour} reverse" if span.unexpected else colour)
            else:
                styled.append(self._encodable(plain(span)), "bold" if isinstance(span, Strong) else "")
        return styled

    def _encodable(self, text: str) -> str:
        if self.encoding.startswith("utf"):
            return printable(text)
        return "".join(c if c.encode(self.encoding, "ignore") else _spelt(c) for c in printable(text))


def _spelt(character: str) -> str:
    """Such as ``delta`` for δ."""
    name = unicodedata.name(character, "").split()
    if name[:1] == ["GREEK"]:
        return name[-1].title() if character.isupper() else name[-1].lower()
    unaccented = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return _ASCII.get(character) or unaccented or "?"
