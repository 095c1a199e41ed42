"""Reading a statement: paragraphs of plain text, with LaTeX between dollar signs and code in backticks."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath.index import math_inline_dollar

from pbverify.report.document import Code, Math, Paragraph, Span, Text, joined


def _parser() -> MarkdownIt:
    """The rest of Markdown is off, because a statement's asterisks, brackets and backslashes are its own."""
    parser = MarkdownIt("zero").enable("backticks")
    display = math_inline_dollar(allow_double=True)
    parser.inline.ruler.push(
        "display_math", lambda state, silent: state.src.startswith("$$", state.pos) and display(state, silent)
    )
    # No space may stand inside single dollar signs, so that "$5 or $10" stays text.
    parser.inline.ruler.push("inline_math", math_inline_dollar(allow_space=False))
    return parser


_PARSER = _parser()


def paragraphs(source: str) -> list[Paragraph]:
    parts = (token.children for token in _PARSER.parse(source) if token.children)
    return [Paragraph(tuple(map(_span, tokens))) for tokens in parts]


def inline(source: str) -> Text:
    """All the paragraphs run together, for a table's cell."""
    return joined((paragraph.text for paragraph in paragraphs(source)), " ")


def _span(token: Token) -> Span:
    content = re.sub(r"\s+", " ", token.content)
    match token.type:
        case "code_inline":
            return Code(content)
        case "math_inline" | "math_inline_double":
            return Math(content.strip(), display=token.markup == "$$")
    return content.replace(r"\$", "$")
