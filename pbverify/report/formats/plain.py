"""Text without any markup, for terminals and spreadsheets."""

import re
import unicodedata
from xml.etree.ElementTree import Element

from pbverify.report.document import Aside, Badge, Link, Math, Text
from pbverify.report.formats import mathml
from pbverify.results.notation import SUPERSCRIPTS

_ACCENTS = {"^": "\N{COMBINING CIRCUMFLEX ACCENT}", "¯": "\N{COMBINING MACRON}", "~": "\N{COMBINING TILDE}"}
#: What needs no brackets as a numerator, a root or a script: one symbol, one number, or one bracket.
_ATOM = re.compile(r"√?(?:[\d.]+|\w[\u0300-\u036f]?(?:_\w)?)[⁰¹²³⁴-⁹⁻′]*|[^\w\s]|\([^()]*\)")


def plain(text: Text) -> str:
    match text:
        case str():
            return text
        case Badge():
            return text.words or text.verdict
        case Aside():
            return f" — {plain(text.text)}"
        case Link():
            return text.label
        case Math():
            row = mathml.parse(text)
            return text.source if row is None else " ".join(_linear(row).split())
    return "".join(map(plain, text))


def _linear(node: Element) -> str:
    """A formula on one line, such as ``‖v_s − v_d‖ ≤ (K/√m)(2 + √(2 ln(1/δ)))``."""
    parts = [_linear(child) for child in node]
    match node.tag, parts:
        case "mfrac", [top, bottom] if node.get("linethickness") != "0":
            is_product = not re.search("[ /]", top.strip())
            return f"({top.strip() if is_product else _atom(top)}/{_atom(bottom)})"
        case "mfrac", [top, bottom]:
            return f" {top} choose {bottom} "
        case "msqrt", _:
            return f"√{_atom(''.join(parts))} "
        case "mroot", [base, index]:
            return f"{_atom(base)}^(1/{_atom(index)})"
        case "mover", [base, accent] if accent.strip() in _ACCENTS:
            return base + _ACCENTS[accent.strip()]
        case "msup" | "mover", [base, above]:
            return _scripted(base, _power(above))
        case "msub" | "munder", [base, below]:
            return _scripted(base, f"_{_atom(below)}")
        case "msubsup" | "munderover", [base, below, above]:
            return _scripted(base, f"_{_atom(below)}{_power(above)}")
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return " ".join(parts)
        case "mspace", _:
            return " "
        case _, []:
            return _symbol(node)
    # A fraction that is a whole term needs no brackets.
    between_terms = [True, *(child.text in mathml.RELATIONS | mathml.SIGNS for child in node), True]
    for i, child in enumerate(node):
        if child.tag == "mfrac" and len(node) > 1 and between_terms[i] and between_terms[i + 2]:
            parts[i] = parts[i][1:-1]
    return re.sub(r" +(?=[)\],])", "", "".join(parts))


def _symbol(node: Element) -> str:
    text = node.text or ""
    if text[:1] >= "\U0001d400":  # Few terminal fonts have the bold and script alphabets.
        return unicodedata.normalize("NFKC", text)
    if node.tag != "mo":
        return text
    is_infix = text in mathml.RELATIONS | mathml.SIGNS
    before = node.get("lspace", "1" if is_infix else "0") != "0"
    after = node.get("rspace", "1" if is_infix or text in ",;∑∏∫" else "0") != "0"
    return " " * before + text + " " * after


def _atom(text: str) -> str:
    text = text.strip()
    return text if _ATOM.fullmatch(text) else f"({text})"


def _power(exponent: str) -> str:
    if re.fullmatch(r"−?\d+|[′″]", exponent):
        return exponent.replace("−", "-").translate(SUPERSCRIPTS)
    return f"^{_atom(exponent)}"


def _scripted(base: str, script: str) -> str:
    """The space that follows an operator follows its scripts instead."""
    return base.rstrip() + script + " " * base.endswith(" ")
