"""The tables about claims."""

from collections.abc import Sequence
from typing import Any

from pbverify.report import findings, wording
from pbverify.report.citations import is_printed
from pbverify.report.contents import tags_of
from pbverify.report.document import Badge, Code, Strong, Table, TableColumn, Text, joined, link_to
from pbverify.results.cases import BoundCase, Case, ExpectationCase, PointCase
from pbverify.results.notation import (
    BRIEF,
    Numeral,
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
from pbverify.results.run import Run
from pbverify.results.verdicts import Result
from pbverify.results.wording import describe_delta


def verdicts(run: Run) -> Table[Result]:
    def evidence(result: Result) -> Text:
        surprise = "" if result.as_expected else Strong(f"UNEXPECTED (expected {result.expect}):")
        broken = "proof breaks" if findings.holds_with_broken_proof(result) else ""
        is_correction = result.corrects and not is_printed(result)
        corrects = ("corrects ", joined(map(Code, result.corrects))) if is_correction else ""
        return joined([surprise, joined([wording.evidence(result), broken, corrects], "; ")], " ")

    columns: list[TableColumn[Result]] = [
        TableColumn("Section", findings.section_of),
        TableColumn("Claim", lambda result: link_to(result.id), "id kind"),
        TableColumn("Where", lambda result: result.cite or "", "cite", "prose"),
        TableColumn("Verdict", wording.badge, "verdict expect"),
        TableColumn("Evidence", evidence, "slack resolution guarantee evaluations reason statement", "prose"),
    ]
    sections = findings.grouped(findings.claims(run) + findings.controls(run), findings.section_of)
    results = [result for section in sections.values() for result in section]
    note = wording.legend(results)
    return Table(
        "verdicts", "The verdict on each claim.", columns, results, grouped=True, note=note, tags=tags_of
    )


def steps(result: Result) -> Table[Result]:
    positions = {step.id: str(i) for i, step in enumerate(result.steps, 1)}

    def remark(step: Result) -> Text:
        if result.proof and step.id == result.proof.first_break:
            return Strong("first break")
        return Strong("loses most") if result.proof and step.id == result.proof.loosest_step else ""

    columns: list[TableColumn[Result]] = [
        TableColumn("No.", lambda step: positions[step.id], style="number"),
        TableColumn("Step", lambda step: link_to(result.id, step.id), "id cite statement"),
        TableColumn("Verdict", lambda step: Badge(step.verdict), "verdict reason"),
        TableColumn("Slack", lambda step: factor(step.slack), "slack", "number"),
        TableColumn("Typical", lambda step: factor(step.typical_slack), "typical_slack", "number"),
        TableColumn("Remark", remark, style="prose"),
    ]
    caption = ("The proof of ", Code(result.id), ", with each step's least and typical slack.")
    return Table("steps", caption, columns, result.steps, note=wording.legend(result.steps))


def cases(result: Result, shown: Sequence[Case], most: int | None = None) -> Table[Any]:
    """Cases of one claim, which are all of one kind. Of too many, the tightest."""
    caption, columns = _CASE_TABLES["average" if getattr(shown[0], "at_most", False) else shown[0].kind]
    if most and len(shown) > most:
        total = count(len(shown), "case")
        caption += f" These are the tightest {most} of {total}; results.json has them all."
        shown = sorted(shown, key=findings.tightness)[:most]
    note = wording.case_legend(shown)
    return Table(f"{shown[0].kind}-cases", (Code(result.id), f": {caption}"), columns, shown, note=note)


def sources(result: Result) -> Table[BoundCase]:
    caption = (Code(result.id), ": the tightest case of each source.")
    tightest = findings.tightest_by_source(result.cases)
    return Table("sources", caption, _BOUND_COLUMNS, tightest, note=wording.case_legend(tightest))


def _sides(case: PointCase) -> tuple[Numeral, ...]:
    return tuple(map(Numeral, case.decimals)) if case.decimals else apart(case.lhs, case.rhs, 5)


def _other_arguments(case: BoundCase) -> str:
    has_column = ("source", "n", "m", "delta", "log_delta")
    return arguments({name: value for name, value in case.point.items() if name not in has_column}, BRIEF)


def _evidence(case: BoundCase) -> str:
    """The terms of a sum are not equally likely, so the share of them that fail would mislead."""
    return count(case.terms, "term") if case.method == "exact" else f"{case.failures}/{case.trials} fail"


def _failure_interval(case: BoundCase) -> Text:
    if case.method == "exact":
        return probability(case.log_failure_estimate)
    return interval(case.failure_interval)


def _rhat(case: ExpectationCase) -> Text:
    return "" if case.rhat is None else Numeral(f"{case.rhat:.3f}")


def _terms_or_draws(case: ExpectationCase) -> Text:
    return count(case.terms, "term") if case.terms else count(case.draws, "draw")


def _drawn_resolution(case: ExpectationCase) -> Text:
    return upper(case.resolution, 2) if case.draws else ""


_VERDICT: TableColumn[Any] = TableColumn("Verdict", lambda case: Badge(case.verdict), "verdict origin")
_SLACK: TableColumn[Any] = TableColumn("Slack", lambda case: factor(case.slack), "slack", "number")
_POINT: TableColumn[Any] = TableColumn("Point", lambda case: arguments(case.point, BRIEF), "point", "prose")

_BOUND_COLUMNS: list[TableColumn[BoundCase]] = [
    TableColumn("Source", lambda case: Code(case.source), "source n", "name"),
    TableColumn("m", lambda case: count(case.m), "m", "number"),
    TableColumn("δ", describe_delta, "delta log_delta", "number"),
    TableColumn("Method", lambda case: case.method, "method"),
    TableColumn("Evidence", _evidence, "failures trials", "number"),
    TableColumn("P(fail)", _failure_interval, "failure_interval", "number"),
    TableColumn("ln P", lambda case: logarithm(case.log_failure), "log_failure", "number"),
    _SLACK,
    _VERDICT,
    TableColumn("With", _other_arguments, style="prose"),
]
_EXPECTATION_COLUMNS: list[TableColumn[ExpectationCase]] = [
    _POINT,
    TableColumn("Closed form", lambda case: number(case.expected, 5), "expected", "number"),
    TableColumn("Mean of draws", lambda case: number(case.estimate, 5), "estimate interval", "number"),
    TableColumn("Resolution", lambda case: upper(case.resolution, 2), "resolution", "number"),
    TableColumn("Draws", lambda case: count(case.draws), "draws", "number"),
    TableColumn("ESS", lambda case: rounded_count(case.ess), "ess", "number"),
    TableColumn("MCSE", lambda case: number(case.mcse, 2), "mcse", "number"),
    TableColumn("R-hat", _rhat, "rhat", "number"),
    TableColumn("Divergences", lambda case: rounded_count(case.divergences), "divergences", "number"),
    _VERDICT,
]
_AVERAGE_COLUMNS: list[TableColumn[ExpectationCase]] = [
    _POINT,
    TableColumn("Left side", lambda case: number(case.estimate, 5), "estimate interval", "number"),
    TableColumn("Right side", lambda case: number(case.expected, 5), "expected", "number"),
    TableColumn("From", _terms_or_draws, "terms draws"),
    TableColumn("Resolution", _drawn_resolution, "resolution", "number"),
    _SLACK,
    _VERDICT,
]
_POINT_COLUMNS: list[TableColumn[PointCase]] = [
    _POINT,
    TableColumn("Left side", lambda case: _sides(case)[0], "lhs", "number"),
    TableColumn("Right side", lambda case: _sides(case)[1], "rhs", "number"),
    TableColumn("Tolerance", lambda case: number(case.tolerance or None, 2), "tolerance", "number"),
    _SLACK,
    _VERDICT,
]
_CASE_TABLES: dict[str, tuple[str, Sequence[TableColumn[Any]]]] = {
    "bound": ("the failure probability, summed exactly or within its confidence interval.", _BOUND_COLUMNS),
    "expectation": ("the closed form against the mean of draws.", _EXPECTATION_COLUMNS),
    "average": ("the mean of each side, summed exactly or from draws.", _AVERAGE_COLUMNS),
    "point": ("both sides, at each point kept.", _POINT_COLUMNS),
}
