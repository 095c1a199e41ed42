"""A formula as HTML that fits any width. Browsers never wrap MathML, so it is cut where TeX would break it."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from pbverify.report.document import Math
from pbverify.report.formats.mathml import RELATIONS, SIGNS, parse

#: In ems. A formula or a bracket that is wider than the first may break inside. A piece that is wider than
#: the second would not fit a phone, and is scaled to the line.
WIDE_BRACKET, WIDE_PIECE = 11, 16
#: In ems, and on the large side: a small letter, a capital, an operator with its spaces, and the size of a script.
_LETTER, _CAPITAL, _OPERATOR, _SCRIPT = 0.62, 1.1, 1.4, 0.8


@lru_cache(maxsize=4096)
def to_html(math: Math, ending: str = "") -> str:
    """The formula and the punctuation after it, or nothing if the LaTeX is not plain mathematics."""
    if (row := parse(math)) is None:
        return ""
    row = deepcopy(row)
    for node in row.iter("mover"):
        if node[1].text == "―":  # Chromium does not stretch an \overline, so the style sheet draws it.
            node.tag = "mrow"
            node.attrib = {"class": "overline"}
            del node[1]
    row.tag = "math"
    is_short = 0 < _width(row) <= WIDE_BRACKET
    pieces = [row] if is_short else list(_unbreakable(_opened(row, math.display)))
    # The style sheet can scale a piece to the line only in a block.
    is_block = math.display or any(_width(piece) > WIDE_PIECE for piece in pieces)
    # Each side of a relation is kept on one line if it fits, so that a formula first breaks between them.
    sides = [""]
    for piece in pieces:
        if math.display:
            piece.set("displaystyle", "true")
        width = _width(piece)
        scaled = f' style="--ems:{width:.0f}"' if width > WIDE_PIECE else ""
        markup = tostring(piece, encoding="unicode", short_empty_elements=False)
        sides[-1] += f'<span class="piece"{scaled}>{markup}{ending * (piece is pieces[-1])}</span>'
        if len(piece) and piece[-1].text in RELATIONS:
            sides.append("")
    body = "".join(f"<span>{side}</span>" if is_block else side for side in sides if side)
    return f'<span class="math{" display" * is_block}">{body}</span>'


def _width(node: Element) -> float:
    widths = [_width(child) for child in node]
    match node.tag:
        case "mfrac":
            return max(widths) + 0.4
        case "msqrt" | "mroot":
            return sum(widths) + 1.1
        case "msub" | "msup" | "msubsup" | "munder" | "mover" | "munderover":
            return widths[0] + _SCRIPT * max(widths[1:])
        case "mtable":
            columns = range(max(map(len, node), default=0))
            return sum(max(_width(row[i]) for row in node if i < len(row)) + 0.8 for i in columns)
        case "mspace":
            return _OPERATOR
    if widths:
        return sum(widths)
    if node.text in RELATIONS | SIGNS | {"∑", "∏", "∫", "×", "⋅", "·"}:
        return _OPERATOR
    return sum(_CAPITAL if c.isupper() or c in "mw∞…" or c > "\u2e7f" else _LETTER for c in node.text or "")


def _opened(nodes: Iterable[Element], is_display: bool) -> Iterator[Element]:
    """The nodes, with each wide group replaced by what it holds."""
    for node in nodes:
        group = node[0] if node.tag in ("msub", "msup", "msubsup") else node
        if group.tag != "mrow" or _width(group) <= WIDE_BRACKET or group.find("mtable") is not None:
            yield node
            continue
        # Brackets can no longer stretch to what lies between them.
        is_tall = any(each.tag in ("mfrac", "munder", "munderover") for each in group.iter())
        size = "2.4em" if is_tall and is_display else "1.2em"
        for fence in (each for each in group if each.get("fence") == "true"):
            fence.attrib |= {"minsize": size, "maxsize": size, "stretchy": "true", "symmetric": "true"}
        *parts, last = _opened(group, is_display)
        if group is not node:
            node[0], last = last, node
        yield from (*parts, last)


def _unbreakable(nodes: Iterable[Element]) -> Iterator[Element]:
    """A ``<math>`` element up to each relation, sign or space, and up to a comma or a factor in a long run."""
    piece = Element("math")
    for node in nodes:
        is_factor = node.tag in ("mfrac", "msqrt", "mrow") or node.text in ("(", "[")
        may_break = len(piece) and (is_factor or piece[-1].text == ",")
        if may_break and _width(piece) + _width(node) > WIDE_PIECE - 3:
            yield piece
            piece = Element("math")
        piece.append(node)
        if node.tag == "mspace" or (node.text in RELATIONS | SIGNS and "rspace" not in node.attrib):
            if node.tag == "mo":
                node.set("form", "infix")
            yield piece
            piece = Element("math")
    if len(piece):
        yield piece
