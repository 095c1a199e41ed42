"""The report as Markdown, with GitHub's tables and dollar-sign mathematics."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pbverify.report import sections
from pbverify.report.contents import Contents
from pbverify.report.document import (
    Aside,
    Badge,
    Block,
    Code,
    Command,
    Facts,
    Figure,
    Folded,
    Link,
    Math,
    Paragraph,
    Section,
    SideBySide,
    Strong,
    Table,
    Text,
    joined,
    printable,
)
from pbverify.report.formats import mathml
from pbverify.report.sections import opening
from pbverify.results.notation import Numeral, typeset
from pbverify.results.run import Run

#: Markdown cannot fold a long table away; the CSV export has every case.
MAX_CASES = 20

#: mdformat's escaping cannot replace these: it knows no dollar signs, and leaves the tag in ``<<script>`` live.
_SPECIAL = re.compile(r"[\\`*_\[\]|$#~]")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": " "})
_LIST_MARKER = re.compile(r"^\s*(\d+(?=[.)])|(?=[-+=]))")
#: Equivalent LaTeX that cannot be taken for a tag, a link or a cell's edge where mathematics is not rendered.
_SAFE_LATEX = {"\\|": "\\Vert ", "|": "\\vert ", "<": "\\lt ", ">": "\\gt ", "](": "] (", "`": "'"}


def render_markdown(run: Run) -> str:
    """The text of ``report.md``, which expects each figure at `figure_path`."""
    contents = Contents(run)
    parts = [*opening.first_screen(contents), *sections.outline(contents, max_cases=MAX_CASES)]
    return printable("\n\n".join(_blocks([Section(opening.headline(contents), parts)], 1))) + "\n"


def figure_path(figure: Figure) -> str:
    return f"figures/{figure.name}.svg"


def _blocks(blocks: Iterable[Block], level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Section():
                anchor = f'<a id="{block.anchor}"></a>' if block.anchor else ""
                yield f"{'#' * min(level, 6)} {anchor}{_inline(block.title)}"
                if block.subtitle:
                    yield _paragraph(block.subtitle)
                yield from _blocks(block.blocks, level + 1)
            case Paragraph(role="verbatim", text=str(text)):
                yield _fenced(text)
            case Paragraph():
                yield "> " * (block.role == "alert") + _paragraph(block.text)
            case Facts() if block.items:
                yield "\n".join(f"- {_paragraph(label)}: {_inline(value)}" for label, value in block.items)
            case Command():
                yield _fenced(block.line, "sh")
            case Table():
                yield _paragraph(block.caption)
                yield _table(block)
                if block.note:
                    yield _paragraph(block.note)
            case Figure():
                yield f"![{_inline(block.caption)}]({figure_path(block)})"
                yield f"*{_inline(joined([block.title, block.caption], '. '))}*"
            case Folded():
                yield _inline(Strong(block.summary))
                yield from _blocks(block.blocks, level)
            case SideBySide():
                yield from _blocks(block.blocks, level)


def _table(table: Table[Any]) -> str:
    cells = table.cells()
    lines = [
        [_inline(column.title) for column in cells.columns],
        ["--:" if column.style == "number" else "---" for column in cells.columns],
    ]
    for heading, rows in cells.groups:
        if heading:
            lines.append([f"**{_inline(heading)}**", *[""] * (len(cells.columns) - 1)])
        lines += [[re.sub(r"(?<!\\)\|", r"\\|", _inline(cell)) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _paragraph(text: Text) -> str:
    return _LIST_MARKER.sub(r"\1\\", _inline(text).strip(), count=1)


def _inline(text: Text) -> str:
    match text:
        case Numeral():
            return _inline(typeset(text))
        case Code():
            fence = _fence(text, 1)
            padding = " " * (len(fence) > 1)
            return text and f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"
        case Strong():
            return f"**{_inline(str(text.strip()))}**" + " " * text.endswith(" ")
        case str():
            return _SPECIAL.sub(r"\\\g<0>", text).translate(_ENTITIES)
        case Badge():
            return f"**{text.label}**" if text.stands_out else text.label
        case Aside():
            return f"<br>{_inline(text.text)}"
        case Link():
            return f"[{_inline(text.label)}](#{text.anchor})"
        case Math() if mathml.parse(text) is not None:
            pattern = "|".join(map(re.escape, _SAFE_LATEX))
            return Math(re.sub(pattern, lambda m: _SAFE_LATEX[m[0]], text.latex).strip(), text.display).source
        case Math():
            return _inline(Code(text.source))
    return "".join(map(_inline, text))


def _fenced(code: str, language: str = "") -> str:
    fence = _fence(code, 3)
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def _fence(code: str, shortest: int) -> str:
    """More backticks than the code has in a row."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])
