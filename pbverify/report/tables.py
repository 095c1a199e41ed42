"""Every table about claims, described once for all formats."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from pbverify.report import findings, prose, wording
from pbverify.report.document import Badge, Code, Column, Numeral, Strong, Table, Text, joined, link_to
from pbverify.report.findings import Fault
from pbverify.report.notation import (
    apart,
    arguments,
    count,
    factor,
    interval,
    logarithm,
    number,
    probability,
    rounded_count,
    upper,
)
from pbverify.results.cases import BoundCase, Case, ExpectationCase, PointCase
from pbverify.results.run import Run
from pbverify.results.verdicts import Result


def verdicts(run: Run) -> Table[Result]:
    def evidence(result: Result) -> Text:
        surprise = "" if result.as_expected else Strong(f"UNEXPECTED (expected {result.expect}):")
        broken = "proof breaks" if findings.outlives_its_proof(result) else ""
        return joined([surprise, joined([wording.evidence(result), broken], "; ")], " ")

    columns: list[Column[Result]] = [
        Column("Section", findings.section_of),
        Column("Claim", lambda result: link_to(result.id), "id kind"),
        Column("Where", lambda result: result.cite or "", "cite", "prose"),
        Column("Verdict", wording.badge, "verdict expect"),
        Column("Evidence", evidence, "slack resolution guarantee evaluations reason statement", "prose"),
    ]
    results = [result for section in findings.by_section(run).values() for result in section]
    return Table("verdicts", "The verdict on each claim.", columns, results, grouped=True)


def steps(result: Result) -> Table[Result]:
    positions = {step.id: str(i) for i, step in enumerate(result.steps, 1)}

    def remark(step: Result) -> Text:
        if result.proof and step.id == result.proof.first_break:
            return Strong("first break")
        return Strong("loses most") if result.proof and step.id == result.proof.loosest_step else ""

    columns: list[Column[Result]] = [
        Column("No.", lambda step: positions[step.id], style="number"),
        Column("Step", lambda step: link_to(result.id, step.id), "id cite statement"),
        Column("Verdict", lambda step: Badge(step.verdict), "verdict reason"),
        Column("Slack", lambda step: factor(step.slack), "slack", "number"),
        Column("Typical", lambda step: factor(step.typical_slack), "typical_slack", "number"),
        Column("Remark", remark, style="prose"),
    ]
    caption = ("The proof of ", Code(result.id), ", with each step's least and typical slack.")
    return Table("steps", caption, columns, result.steps)


def errata(run: Run) -> Table[Fault]:
    def correction(fault: Fault) -> Text:
        return joined([prose.inline(fault.note), joined(link_to(c.id) for c in fault.corrections)], " ")

    columns: list[Column[Fault]] = [
        Column("Where", lambda fault: fault.where or Code(fault.result.id), "result.id where", "prose"),
        Column("Kind", lambda fault: fault.kind, style="prose"),
        Column("As printed", lambda f: prose.inline(f.result.statement), "result.statement", "prose"),
        Column("Witness", lambda f: f.result.witness.summary if f.result.witness else "", style="prose"),
        Column("Correction", correction, style="prose"),
    ]
    return Table("errata", f"Errata. Statements are {wording.AS_PRINTED}.", columns, findings.faults(run))


def cases(result: Result, shown: Sequence[Case]) -> Table[Any]:
    """Cases of one claim, which are all of one kind."""
    caption, columns = _CASE_TABLES[shown[0].kind]
    return Table(f"{shown[0].kind}-cases", (Code(result.id), f": {caption}"), columns, shown)


def sources(result: Result) -> Table[BoundCase]:
    caption = (Code(result.id), ": the tightest case of each source.")
    return Table("sources", caption, _BOUND_COLUMNS, tightest_by_source(result.cases))


def tightness(case: Case) -> tuple[bool, float]:
    """A sort key that puts first the cases that fail, then those that come nearest to it."""
    if isinstance(case, ExpectationCase):
        room = case.resolution / (abs(case.estimate - case.expected) or math.nan)
    else:
        room = math.nan if case.slack is None else case.slack
    return case.verdict != "refuted", math.inf if math.isnan(room) else room


def tightest_by_source(candidates: Iterable[Case]) -> list[BoundCase]:
    tightest: dict[str, BoundCase] = {}
    for case in sorted((c for c in candidates if isinstance(c, BoundCase)), key=tightness):
        tightest.setdefault(case.source, case)
    return list(tightest.values())


def _other_arguments(case: BoundCase) -> str:
    has_column = ("source", "n", "m", "delta", "log_delta")
    return arguments(
        {name: value for name, value in case.point.items() if name not in has_column}, brief=True
    )


def _failures(case: BoundCase) -> str:
    """The terms of a sum are not equally likely, so the share of them that fail would mislead."""
    return count(case.terms, "term") if case.method == "exact" else f"{case.failures}/{case.trials}"


def _failure_interval(case: BoundCase) -> Text:
    if case.method == "exact":
        return probability(wording.log_failure(case))
    return interval(case.failure_interval)


_VERDICT: Column[Any] = Column("Verdict", lambda case: Badge(case.verdict), "verdict origin")
_SLACK: Column[Any] = Column("Slack", lambda case: factor(case.slack), "slack", "number")
_POINT: Column[Any] = Column("Point", lambda case: arguments(case.point, brief=True), "point", "prose")

_BOUND_COLUMNS: list[Column[BoundCase]] = [
    Column("Source", lambda case: Code(case.source), "source n", "name"),
    Column("m", lambda case: count(case.m), "m", "number"),
    Column("δ", wording.level, "delta log_delta", "number"),
    Column("Method", lambda case: case.method, "method"),
    Column("Failures", _failures, "failures trials", "number"),
    Column("P(fail)", _failure_interval, "failure_interval", "number"),
    Column("ln P", lambda case: logarithm(case.log_failure), "log_failure", "number"),
    _SLACK,
    _VERDICT,
    Column("With", _other_arguments, style="prose"),
]
_EXPECTATION_COLUMNS: list[Column[ExpectationCase]] = [
    _POINT,
    Column("Closed form", lambda case: number(case.expected, 5), "expected", "number"),
    Column("Mean of draws", lambda case: number(case.estimate, 5), "estimate interval", "number"),
    Column("Resolution", lambda case: upper(case.resolution, 2), "resolution", "number"),
    Column("Draws", lambda case: count(case.draws), "draws", "number"),
    Column("ESS", lambda case: rounded_count(case.ess), "ess", "number"),
    Column("MCSE", lambda case: number(case.mcse, 2), "mcse", "number"),
    Column("R-hat", lambda case: "" if case.rhat is None else Numeral(f"{case.rhat:.3f}"), "rhat", "number"),
    Column("Divergences", lambda case: rounded_count(case.divergences), "divergences", "number"),
    _VERDICT,
]
_POINT_COLUMNS: list[Column[PointCase]] = [
    _POINT,
    Column("Left side", lambda case: apart(case.lhs, case.rhs, 5)[0], "lhs", "number"),
    Column("Right side", lambda case: apart(case.lhs, case.rhs, 5)[1], "rhs", "number"),
    Column("Tolerance", lambda case: number(case.tolerance, 2), "tolerance", "number"),
    _SLACK,
    _VERDICT,
]
_CASE_TABLES: dict[str, tuple[str, Sequence[Column[Any]]]] = {
    "bound": ("the failure probability, summed exactly or within its confidence interval.", _BOUND_COLUMNS),
    "expectation": ("the closed form against the mean of draws.", _EXPECTATION_COLUMNS),
    "point": ("both sides, at each point kept.", _POINT_COLUMNS),
}
