"""LaTeX to MathML that is safe to embed, whoever wrote the LaTeX."""

import re
from functools import lru_cache
from html import unescape
from itertools import accumulate
from xml.etree.ElementTree import Element

from latex2mathml.commands import FUNCTIONS
from latex2mathml.converter import convert_to_element

from pbverify.report.document import Math, printable

RELATIONS = frozenset("=≠<>≤≥⩽⩾≈∈∝∼⪯⪰→⇒⟹∣")
SIGNS = frozenset("+−±")
OPENING, CLOSING = frozenset("([{⟨"), frozenset(")]}⟩")

#: Layout only: no link, class, colour or style gets through.
_ATTRIBUTES = re.compile(
    "accent(under)?|columnalign|displaystyle|fence|form|largeop|linethickness|[lr]space|mathvariant"
    "|(min|max)size|movablelimits|scriptlevel|separator|stretchy|width"
)
_ARITIES = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2)
_ARITIES |= dict.fromkeys(("msubsup", "munderover"), 3)
#: What the converter would accept but is not mathematics. `%`, `#` and `^^` are commands to TeX itself.
_NOT_MATHEMATICS = re.compile(
    r"\\(?:href|url|style|class|cssId|def|let|(?:re)?newcommand|newenvironment|DeclareMathOperator|verb"
    r"|unicode|(?:text|f)?color(?:box)?)(?![a-zA-Z])|(?<!\\)(?:\\\\)*[%#]|\^\^"
)
_THIN_SPACE = "0.1667em"


@lru_cache(maxsize=4096)
def parse(math: Math) -> Element | None:
    """The formula as an ``<mrow>``, or None if the LaTeX is malformed or is more than mathematics."""
    if _NOT_MATHEMATICS.search(math.latex) or not _balanced(math.latex):
        return None
    # The converter knows `aligned` only as `align*`.
    latex = math.latex.replace("{aligned}", "{align*}")
    try:
        (row,) = convert_to_element(latex, display="block" if math.display else "inline")
    except Exception:  # Its errors share no base class, and include IndexError and StopIteration.
        return None
    for node in row.iter():
        # The converter passes on, as text, what it does not understand.
        is_unparsed = "\\" in (node.text or "") or (node.tag == "mi" and node.text in ("&", "$"))
        if is_unparsed or len(node) != _ARITIES.get(node.tag, len(node)):
            return None
        node.text = node.text and printable(unescape(node.text))
        node.attrib = {name: value for name, value in node.items() if _ATTRIBUTES.fullmatch(name)}
    for node in row.iter():
        _set_as_tex_does(node)
    return row


def _balanced(latex: str) -> bool:
    depths = [0, *accumulate({"{": 1, "}": -1}.get(token, 0) for token in re.findall(r"\\.|[{}]", latex))]
    return min(depths) == depths[-1] == 0


def _set_as_tex_does(node: Element) -> None:
    """Greek capitals are upright, and a prime, which fonts already raise, is not raised again."""
    if node.tag == "mi" and "Α" <= (node.text or "") <= "Ω":
        node.set("mathvariant", "normal")
    elif node.tag in ("mrow", "mtd"):
        _space_as_tex_does(list(node))
    elif node.tag == "msup" and node[1].text in ("′", "″"):
        node.tag = "mrow"


def _space_as_tex_does(row: list[Element]) -> None:
    """A browser would set ``ln x`` as "lnx", and space ``a/b`` and a unary minus like a sum."""
    for node in row:
        if (node.tag, node.text) == ("mi", "~"):  # The converter makes a letter of \sim.
            node.tag, node.text = "mo", "∼"
    texts = [node.text for node in row]
    for before, node, after in zip(["(", *texts], row, [*texts[1:], ")"], strict=False):
        base = node[0] if node.tag in _ARITIES and node.tag not in ("mfrac", "mroot") else node
        name = base.text or ""
        follows_operator = before in RELATIONS | SIGNS | OPENING | {","}
        if f"\\{name}" in FUNCTIONS or (base.tag == "mo" and name.isalpha()):
            base.tag = "mo"
            base.set("lspace", "0" if follows_operator or (len(before or "") > 1) else _THIN_SPACE)
            base.set("rspace", "0" if after in OPENING | CLOSING else _THIN_SPACE)
        elif base.tag == "mo" and (name in ("/", "|", "‖") or (name in SIGNS and follows_operator)):
            base.attrib |= {"lspace": "0", "rspace": "0"}
