"""A document's blocks as rich renderables. Text is assembled from spans, so none of it is read as markup."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rich import text as rich_text
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Column as RichColumn
from rich.table import Table as RichTable

from pbverify.report.document import (
    Badge,
    Block,
    Command,
    Facts,
    Grid,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    printable,
    spans,
)
from pbverify.report.plain import plain

_COLOURS = {"holds": "blue", "refuted": "bold red", "inconclusive": "bold yellow", "error": "bold magenta"}
_ROLES = {"note": "dim", "alert": "yellow", "lead": "bold"}
_GAP = 2
#: Prose wrapped to fewer columns than this is no longer legible.
_NARROWEST_PROSE = 14


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
    """Print blocks with a blank line between them."""
    for i, block in enumerate(blocks):
        if i:
            console.line()
        for line in console.render_lines(Group(*_render(block, console.width)), pad=False):
            text = rich_text.Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)


def _render(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case Paragraph():
            yield _styled(block.text, _ROLES.get(block.role, ""))
        case Command():
            yield _styled(f"$ {block.line}", "dim")
        case Facts():
            grid = RichTable.grid(RichColumn(overflow="fold"), RichColumn(overflow="fold"), padding=(0, _GAP))
            for label, value in block.items:
                grid.add_row(_styled(label, "dim"), _styled(value))
            yield grid
        case Section():
            yield _styled(block.title, "bold")
            for child in block.blocks:
                yield Padding(Group(*_render(child, width - _GAP)), (0, 0, 0, _GAP), expand=False)
        case Table():
            yield from _table(block, width)


def _table(table: Table[Any], width: int) -> Iterator[RenderableType]:
    """The first layout that fits with no id or number cut: as is, under headings, or one record at a time."""
    for layout in (table, replace(table, grouped=True)):
        grid = layout.grid()
        if widths := _fit(grid, width):
            yield _rows(grid, widths, [[column.title for column in grid.columns]], "underline")
            for heading, rows in grid.groups:
                if heading:
                    yield _styled(heading, "bold")
                yield _rows(grid, widths, rows)
            return
    for heading, rows in grid.groups:
        for row in rows:
            facts = Facts([(column.title, cell) for column, cell in zip(grid.columns, row, strict=True)])
            yield from _render(Section(heading, [facts]), width)


def _fit(grid: Grid, width: int) -> list[int] | None:
    """Column widths within `width`, narrowing only prose; None if there are none."""
    rows = [row for _, group in grid.groups for row in group] + [[column.title for column in grid.columns]]
    widths = [max(_styled(cell).cell_len for cell in cells) for cells in zip(*rows, strict=True)]
    excess = sum(widths) + _GAP * (len(widths) - 1) - width
    for i, column in enumerate(grid.columns):
        if column.style == "prose":
            cut = max(0, min(excess, widths[i] - _NARROWEST_PROSE))
            widths[i], excess = widths[i] - cut, excess - cut
    return widths if excess <= 0 else None


def _rows(grid: Grid, widths: list[int], rows: list[list[Text]], style: str = "") -> RichTable:
    table = RichTable.grid(padding=(0, _GAP, 0, 0))
    for column, width in zip(grid.columns, widths, strict=True):
        table.add_column(
            width=width, overflow="fold", justify="right" if column.style == "number" else "left"
        )
    for row in rows:
        table.add_row(*(_styled(cell, style) for cell in row))
    return table


def _styled(text: Text, style: str = "") -> rich_text.Text:
    styled = rich_text.Text(style=style, overflow="fold")
    for span in spans(text):
        match span:
            case Badge():
                styled.append(span.label, _COLOURS[span.verdict] + " reverse" * span.unexpected)
            case Strong():
                styled.append(printable(span), "bold")
            case _:
                styled.append(printable(plain(span)))
    return styled
