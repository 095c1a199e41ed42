"""Reading a statement: paragraphs of plain text, with LaTeX between dollar signs and code in backticks."""

import re
from collections.abc import Iterator

from pbverify.report.document import Code, Math, Paragraph, Span, Text, joined

# Pandoc's rule keeps "$5 or $10" as text: no space inside the signs, and no digit after the closing one.
_MARKUP = re.compile(
    r"""(?P<ticks>`+)(?P<code>.+?)(?P=ticks)
      | \\(?P<dollar>\$)
      | \$\$(?P<display>.+?)\$\$
      | \$(?!\s)(?P<inline>(?:\\.|[^$\\])+)(?<!\s)\$(?!\d)""",
    re.VERBOSE,
)


def paragraphs(source: str) -> list[Paragraph]:
    parts = (" ".join(part.split()) for part in re.split(r"\n\s*\n", source))
    return [Paragraph(tuple(_spans(part))) for part in parts if part]


def inline(source: str) -> Text:
    """All the paragraphs run together, for a table's cell."""
    return joined((paragraph.text for paragraph in paragraphs(source)), " ")


def _spans(paragraph: str) -> Iterator[Span]:
    end = 0
    for match in _MARKUP.finditer(paragraph):
        yield paragraph[end : match.start()]
        if match["code"]:
            yield Code(match["code"])
        elif match["dollar"]:
            yield "$"
        else:
            yield Math((match["display"] or match["inline"]).strip(), display=bool(match["display"]))
        end = match.end()
    yield paragraph[end:]
