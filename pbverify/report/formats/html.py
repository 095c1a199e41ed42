"""The report as one HTML page, with no script and nothing to fetch."""

import re
from bisect import bisect
from functools import cache
from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from pbverify.report import sections
from pbverify.report.document import Badge, Code, Figure, Link, Math, Strong, Text, printable
from pbverify.report.formats.mathml import to_mathml
from pbverify.report.sections import overview
from pbverify.results.notation import Numeral, typeset
from pbverify.results.run import Run

#: Rows of cases that a page shares among its claims. At about 350 bytes each they stay under 2 MB.
CASE_BUDGET = 5000
#: What a claim may always list, and all that it lists in the report of an interrupted run.
MIN_CASES = 12

#: Punctuation joins the formula before it, or it could be left alone at the start of a line.
_AFTER_FORMULA = re.compile(r"</math>(</span></span>)([.,;:)]+)")


def render_html(run: Run, *, figures: bool = True) -> str:
    """The self-contained ``index.html``.

    With ``figures=False``, for a run that has just been interrupted, Matplotlib is not imported and each
    claim lists only its tightest cases.
    """
    page = _template().render(
        headline=overview.headline(run),
        partial=run.partial,
        first_screen=overview.first_screen(run),
        parts=sections.outline(run, max_cases=_max_cases(run) if figures else MIN_CASES),
        with_figures=figures,
    )
    return printable(page)


def _max_cases(run: Run) -> int:
    """The most cases that each claim can list within the page's budget."""
    sizes = [len(cases) for result in run for cases in (result.cases, result.undecided)]
    limits = range(MIN_CASES, CASE_BUDGET)
    return MIN_CASES + bisect(limits, CASE_BUDGET, key=lambda limit: sum(min(n, limit) for n in sizes))


def _inline(text: Text) -> str:
    match text:
        case Numeral():
            return escape(typeset(text))
        case Code():
            return f"<code>{escape(text)}</code>"
        case Strong():
            return f"<strong>{escape(text)}</strong>"
        case str():
            return escape(text)
        case Badge():
            return f'<span class="badge {text.verdict}{" unexpected" * text.unexpected}">{text.label}</span>'
        case Link():
            return f'<a href="#{text.anchor}">{_inline(text.label)}</a>'
        case Math():
            if pieces := "".join(f"<span>{piece}</span>" for piece in to_mathml(text)):
                return f'<span class="math{" display" * text.display}">{pieces}</span>'
            return _inline(Code(text.source))
    return _AFTER_FORMULA.sub(r"</math>\2\1", "".join(map(_inline, text)))


def _svg(figure: Figure) -> Markup:
    from pbverify.report.figures import canvas

    return Markup(canvas.inline_svg(figure))


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("pbverify.report.formats"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "inline": lambda text: Markup(_inline(text)),
        "kind": lambda block: type(block).__name__,
        "svg": _svg,
    }
    return environment.get_template("index.html.jinja")
