"""Sorting results and their cases."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

from pbverify.results.base import Verdict
from pbverify.results.cases import BoundCase, Case, ExpectationCase
from pbverify.results.run import Run
from pbverify.results.verdicts import CONTROLS, Result

Item = TypeVar("Item")

_WORST_FIRST: tuple[Verdict, ...] = ("refuted", "error", "inconclusive", "holds")


def claims(run: Run) -> list[Result]:
    """Every result but the controls."""
    return [result for result in run if result.section != CONTROLS]


def controls(run: Run) -> list[Result]:
    return [result for result in run if result.section == CONTROLS]


def having(verdict: Verdict, results: Iterable[Result]) -> list[Result]:
    return [result for result in results if result.verdict == verdict]


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=_WORST_FIRST.index)


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    """The groups, in order of first appearance."""
    groups: dict[str, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def section_of(result: Result) -> str:
    return result.section or result.file or ""


def holds_with_broken_proof(result: Result) -> bool:
    return result.verdict == "holds" and bool(result.proof and result.proof.first_break)


def has_printed_proof(result: Result) -> bool:
    return any(step.printed is not False for step in result.steps)


def tightness(case: Case) -> tuple[bool, float]:
    """A sort key that puts first the cases that fail, then those that come nearest to it."""
    if isinstance(case, ExpectationCase):
        margin = case.resolution / (abs(case.estimate - case.expected) or math.nan)
    else:
        margin = math.nan if case.slack is None else case.slack
    return case.verdict != "refuted", math.inf if math.isnan(margin) else margin


def tightest_by_source(candidates: Iterable[Case]) -> list[BoundCase]:
    tightest: dict[str, BoundCase] = {}
    for case in sorted((c for c in candidates if isinstance(c, BoundCase)), key=tightness):
        tightest.setdefault(case.source, case)
    return list(tightest.values())
