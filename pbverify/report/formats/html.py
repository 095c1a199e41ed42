"""The report as one HTML page, with nothing to fetch. Its script only helps a reader to find things."""

import re
from base64 import b64encode
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from pbverify.report import sections
from pbverify.report.contents import BROKEN, Contents, tags_of
from pbverify.report.document import (
    Aside,
    Badge,
    Code,
    Figure,
    Link,
    Math,
    Strong,
    TableColumn,
    Tags,
    Text,
    printable,
    without_figures,
)
from pbverify.report.formats import formulas
from pbverify.report.formats.styles import StyleSheet, css_string
from pbverify.report.formats.svg import inline_svg
from pbverify.report.namesakes import with_distinct_ids
from pbverify.report.sections import opening
from pbverify.results.notation import Numeral, typeset
from pbverify.results.run import Run

#: Rows of cases that a page shares among its claims. At about 300 bytes each they stay under 1 MB.
CASE_BUDGET = 2000
#: What a claim may always list, and all that it lists in the report of an interrupted run.
MIN_CASES = 12

#: Punctuation joins the formula before it, or it could be left alone at the start of a line.
_PUNCTUATION = re.compile(r"[.,;:)]*")


def render_html(run: Run, *, figures: bool = True) -> str:
    """The self-contained ``index.html``.

    With ``figures=False``, for a run that has just been interrupted, Matplotlib is not imported and each
    claim lists only its tightest cases.
    """
    run = with_distinct_ids(run)
    contents = Contents(run)
    parts = sections.outline(contents, max_cases=_max_cases(run) if figures else MIN_CASES)
    tags = [each.tags for each in contents.statements] + [tags_of(r) for r in run if not contents.home(r)]
    verdicts = sorted({verdict for each in tags for verdict in each.verdicts})
    script = files("pbverify.report.formats").joinpath("templates/page.js").read_text(encoding="utf-8")
    page = _template().render(
        headline=opening.headline(contents),
        partial=run.partial,
        first_screen=opening.first_screen(contents),
        parts=parts if figures else list(without_figures(parts)),
        filters={name: "proof breaks" if name == BROKEN else name for name in verdicts if len(tags) > 1},
        styles=StyleSheet(),
        script=Markup(script),
        script_digest=b64encode(sha256(script.encode()).digest()).decode(),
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
        case Aside():
            return f'<span class="aside">{_inline(text.text)}</span>'
        case Math():
            return formulas.to_html(text) or _inline(Code(text.source))
    return "".join(_with_punctuation(list(text)))


def _with_punctuation(parts: list[Text]) -> Iterator[str]:
    for i, part in enumerate(parts):
        after = parts[i + 1] if i + 1 < len(parts) else None
        if isinstance(part, Math) and type(after) is str and (ending := _PUNCTUATION.match(after)):
            if formula := formulas.to_html(part, ending[0]):
                parts[i + 1] = after[ending.end() :]
            yield formula or _inline(part)
        else:
            yield _inline(part)


def _attributes(tags: Tags | None) -> dict[str, str]:
    return {"data-name": " ".join(tags.names), "data-verdicts": " ".join(tags.verdicts)} if tags else {}


def _svg(figure: Figure, styles: StyleSheet) -> Markup:
    return Markup(inline_svg(figure, styles))


def _labelled(columns: Sequence[TableColumn[Any]], styles: StyleSheet) -> str:
    """The class that tells each cell its column's title, which a narrow screen shows before it."""
    titles = enumerate((css_string(column.title) for column in columns), 1)
    return styles.class_for(*(f" td:nth-child({i}){{--label:{title}}}" for i, title in titles))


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
        "labelled": _labelled,
        "attributes": _attributes,
    }
    return environment.get_template("index.html.jinja")
