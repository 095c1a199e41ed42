"""Tables as LaTeX that pdflatex compiles, with `booktabs` and `longtable`."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from pylatexenc.latexencode import RULE_DICT, RULE_REGEX, UnicodeToLatexEncoder, get_builtin_uni2latex_dict
from pylatexenc.latexencode import UnicodeToLatexConversionRule as Rule

from pbverify.report.document import Aside, Badge, Cells, Code, Link, Math, Strong, Table, Text, joined
from pbverify.report.formats import mathml
from pbverify.report.formats.plain import plain
from pbverify.results.notation import SCIENTIFIC, Numeral

#: A longer table would run off its page, so it becomes a `longtable`.
MAX_ROWS_ON_A_PAGE = 30
#: Prose is wrapped only in a column wider than this many letters.
_LONGEST_UNWRAPPED = 24
#: In ems, the width of a letter and the gap between columns.
_LETTER_WIDTH, _COLUMN_GAP = 0.53, 1.35

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper, landscape, margin=15mm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{amsmath, amssymb, array, booktabs, longtable}
"""


def render_table(table: Table[Any]) -> str:
    r"""A table to ``\input``."""
    cells = table.cells()
    caption = rf"\caption{{{_inline(joined([table.caption, table.note], ' '))}}}"
    head = [r"\toprule", _row(column.title for column in cells.columns), r"\midrule"]
    body = []
    for heading, rows in cells.groups:
        if heading:
            title = rf"\itshape {_inline(heading)}"
            body.append(rf"\addlinespace\multicolumn{{{len(cells.columns)}}}{{l}}{{{title}}} \\*")
        body += map(_row, rows)
    columns = _columns(cells)
    if len(body) > MAX_ROWS_ON_A_PAGE or "p{" in columns:
        start = [r"{\small", rf"\begin{{longtable}}{{{columns}}}", rf"{caption} \\"]
        head = [*head, r"\endfirsthead", *head, r"\endhead"]
        end = [r"\end{longtable}}"]
    else:
        start = [r"\begin{table}[htbp]", r"\centering\small", caption, rf"\begin{{tabular}}{{{columns}}}"]
        end = [r"\end{tabular}", r"\end{table}"]
    needs = "% Needs amsmath, amssymb, array, booktabs and longtable."
    return "\n".join([needs, *start, *head, *body, r"\bottomrule", *end, ""])


def render_document(paths: Iterable[str]) -> str:
    """A document that shows every table."""
    inputs = "".join(f"\\input{{{path}}}\\clearpage\n" for path in paths) or "No tables.\n"
    return f"{_PREAMBLE}\\begin{{document}}\n{inputs}\\end{{document}}\n"


def _columns(cells: Cells) -> str:
    """Columns of prose share what the others leave of the line, the longer getting more."""
    lengths = cells.widths(lambda cell: len(plain(cell)))
    shares = {
        i: length**0.5
        for i, length in enumerate(lengths)
        if cells.columns[i].style in ("name", "prose") and length > _LONGEST_UNWRAPPED
    }
    letters = sum(length for i, length in enumerate(lengths) if i not in shares)
    room = rf"\dimexpr\linewidth-{_COLUMN_GAP * len(lengths) + _LETTER_WIDTH * letters:.0f}em"
    formats = ["r" if column.style == "number" else "l" for column in cells.columns]
    for i, share in shares.items():
        formats[i] = rf">{{\raggedright\arraybackslash}}p{{{share / sum(shares.values()):.2f}{room}}}"
    return "".join(formats)


def _row(row: Iterable[Text]) -> str:
    # The braces keep a leading [ or * from being read as an argument of the line break before it.
    return re.sub(r"^[\[*]", r"{\g<0>}", " & ".join(map(_inline, row))) + r" \\"


def _inline(text: Text) -> str:
    match text:
        case Numeral():
            powers = SCIENTIFIC.sub(lambda m: (m[1] + r"\times " if m[1] else "") + f"10^{{{m[2]}}}", text)
            return text and "$" + powers.replace("inf", r"\infty").replace("nan", r"\mathrm{NaN}") + "$"
        case Code():
            return rf"\texttt{{{_escape(text)}}}"
        case Strong():
            return rf"\textbf{{{_escape(text)}}}"
        case str():
            return _escape(text)
        case Badge():
            return _inline(Strong(plain(text)) if text.stands_out else plain(text))
        case Aside():
            return f" --- {_inline(text.text)}"
        case Link():
            return _inline(text.label)
        case Math() if mathml.parse(text) is not None:
            formula = _SYMBOLS.unicode_to_latex(re.sub(r"\{align\*?\}", "{aligned}", text.latex))
            # Outside an environment of its own, a line break would end the table's row.
            return rf"$\begin{{gathered}}{formula}\end{{gathered}}$" if r"\\" in formula else f"${formula}$"
        case Math():
            return _inline(Code(text.source))
    return "".join(map(_inline, text))


def _escape(text: str) -> str:
    return str(_TEXT.unicode_to_latex(re.sub(r"\s+", " ", text)))


def _script(match: re.Match[str]) -> str:
    """A run of Unicode superscripts or subscripts."""
    position = "^" if match.lastgroup == "above" else "_"
    return rf"\ensuremath{{{{}}{position}{{{unicodedata.normalize('NFKC', match[0]).replace('−', '-')}}}}}"


def _encoder(*, non_ascii_only: bool) -> UnicodeToLatexEncoder:
    """Latin letters, punctuation and mathematics. Other scripts need packages, and become code points."""
    characters = {
        code: latex.replace("mathscr", "mathcal").replace("sqrt{}", "surd")
        for code, latex in get_builtin_uni2latex_dict().items()
        if chr(code) <= "ſ" or "‐" <= chr(code) <= "↓" or latex.startswith(r"\ensuremath")
    }
    scripts = re.compile("(?P<above>[⁰¹²³⁴-⁹⁺⁻ⁿ]+)|[₀-₉₊₋ᵢ]+")
    rules = [Rule(RULE_REGEX, [(scripts, _script)]), Rule(RULE_DICT, characters)]
    return UnicodeToLatexEncoder(
        non_ascii_only=non_ascii_only,
        conversion_rules=rules,
        unknown_char_policy="unihex",
        unknown_char_warning=False,
    )


_TEXT, _SYMBOLS = _encoder(non_ascii_only=False), _encoder(non_ascii_only=True)
