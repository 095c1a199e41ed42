"""A figure inside an HTML page. Matplotlib repeats a style on every mark, and gives six decimals of a point."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pbverify.report.document import Figure
from pbverify.report.formats.styles import StyleSheet

#: The attributes that hold lengths, in points. Two decimals are finer than any screen or printer.
_LENGTHS = frozenset(("d", "x", "y", "width", "height", "transform"))
_DECIMAL = re.compile(r"\d+\.\d+(?![\de])")
_AROUND_COMMAND = re.compile(r"\s*([MLCQz]|$)\s*")


def inline_svg(figure: Figure, styles: StyleSheet) -> str:
    from pbverify.report.figures import canvas

    root = ElementTree.fromstring(canvas.save(figure, "svg"))
    body = "".join(markup for child in root for markup in _markup(child, styles))
    box = root.get("viewBox")
    return f'<svg role="img" aria-label="{escape(figure.caption)}" viewBox="{box}">{body}</svg>'


def _markup(element: Element, styles: StyleSheet) -> Iterator[str]:
    tag = _local_name(element.tag)
    if tag == "style":  # The page's style sheet has its one rule.
        return
    attributes = "".join(f' {name}="{value}"' for name, value in _attributes(element, styles))
    children = "".join(markup for child in element for markup in _markup(child, styles))
    content = escape(element.text or "") if tag == "text" and not children else children
    if tag == "g" and not attributes:
        yield content
    else:
        yield f"<{tag}{attributes}>{content}</{tag}>" if content else f"<{tag}{attributes}/>"


def _attributes(element: Element, styles: StyleSheet) -> Iterator[tuple[str, str]]:
    for name, value in element.items():
        # Every figure numbers its groups alike, and a page's ids must be unique.
        is_group_id = name == "id" and _local_name(element.tag) == "g"
        if is_group_id or (name == "transform" and value.startswith("rotate(-0 ")):
            continue
        if name == "style":
            yield "class", styles.class_for(f"{{{value}}}")
        elif name in _LENGTHS:
            yield name, _shortened(value)
        else:
            yield _local_name(name), escape(value)


@lru_cache(maxsize=4096)
def _shortened(lengths: str) -> str:
    rounded = _DECIMAL.sub(lambda match: f"{round(float(match[0]), 2):g}", lengths)
    return _AROUND_COMMAND.sub(r"\1", rounded)


def _local_name(name: str) -> str:
    """Without its XML namespace, which HTML does not need."""
    return name.rpartition("}")[2]
