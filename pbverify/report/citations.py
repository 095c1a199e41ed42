"""Reading a claim's `cite`: which paper, which statement, and whether the paper itself says it."""

import re
from typing import NamedTuple

from pbverify.report.document import Code
from pbverify.results.verdicts import CONTROLS, Result

_COMMA = re.compile(r",\s*(?![^()]*\))")
_YEAR = re.compile(r"\b(?:19|20)\d\d[a-z]?\)?$")
_NAME = re.compile(
    r"(?:theorem|thm|lemma|corollary|proposition|prop|definition|conjecture|claim|fact|remark|example"
    r"|equation|eq|inequality|display|section|chapter|appendix|proof of)s?\b|§|\(\w?[\d.]+\)",
    re.IGNORECASE,
)


class Citation(NamedTuple):
    paper: str
    name: str
    detail: str


def citation(result: Result) -> Citation:
    """The three parts of ``Smith, Jones and Lee (2020), Lemma 7, second part``. The id stands in for a name."""
    parts = [part for part in _COMMA.split((result.cite or "").strip()) if part]
    starts = [i for i, part in enumerate(parts) if _NAME.match(part)]
    starts += [i + 1 for i, part in enumerate(parts) if _YEAR.search(part)]
    # With no sign of where the name starts, the first of several parts is the paper.
    start = min(starts, default=1 if len(parts) > 1 else 0)
    name, *detail = parts[start:] or [Code(result.id)]
    return Citation(", ".join(parts[:start]), name, ", ".join(detail))


def is_printed(result: Result) -> bool:
    """Whether it is a paper's own statement, and not a correction, a remark or a planted error."""
    if result.section == CONTROLS:
        return False
    if result.printed is not None:
        return result.printed
    return bool(result.cite and not result.corrects and not re.search(r"\bcorrected\b", result.cite))
