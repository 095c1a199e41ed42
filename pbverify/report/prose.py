"""Reading a statement: paragraphs of plain text, with LaTeX between dollar signs and code in backticks."""

import re
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath.index import math_inline_dollar

from pbverify.report.document import Code, Math, Paragraph, Span, Text, joined, spans

_RELATION = re.compile(r"[=<>≤≥]|\\(?:[lg]eq?|ne|sim|propto|approx|preceq|succeq)(?![a-zA-Z])")
#: A relation of more symbols than this gets a line of its own: the longest in a statement's first paragraph,
#: another there, and one further on.
_MAIN_LENGTH, _SECOND_LENGTH, _LONG_LENGTH = 10, 24, 42
#: A full stop that ends a sentence, as far as a capital can tell.
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z]|$)")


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


def displayed(source: str) -> list[Paragraph]:
    """The paragraphs, with the main formulas in display style."""
    shown = []
    for i, paragraph in enumerate(paragraphs(source)):
        parts = [span for span in spans(paragraph.text) if span]
        lengths = {span: _relation_length(span) for span in parts if isinstance(span, Math)}
        longest = max(lengths.values(), default=0)
        least = _LONG_LENGTH if i else max(_MAIN_LENGTH, min(_SECOND_LENGTH, longest - 1))
        is_alone = sum(bool(str(span).strip(" .")) for span in parts) == 1
        main = {span: replace(span, display=True) for span, n in lengths.items() if is_alone or n > least}
        shown.append(Paragraph(tuple(main.get(s, s) if isinstance(s, Math) else s for s in parts)))
    return shown


def _relation_length(formula: Math) -> int:
    """Roughly how many symbols it has; 0 if it states nothing."""
    symbols = re.sub(r"\\(?:left|right|math\w+|operatorname|[,;! ])|[{}\s_^]", " ", formula.latex)
    return len(re.findall(r"\\[a-zA-Z]+|\\.|\S", symbols)) if _RELATION.search(formula.latex) else 0


def first_sentence(source: str) -> Text:
    sentence: list[Span] = []
    for span in spans(paragraphs(source)[0].text if source.strip() else ""):
        if type(span) is str and len(parts := _SENTENCE_END.split(span)) > 1:
            return (*sentence, parts[0])
        sentence.append(replace(span, display=False) if isinstance(span, Math) else span)
    return tuple(sentence)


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
