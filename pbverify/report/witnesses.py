"""A case in full, in the statement's own symbols, to be checked by hand."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import JsonValue

from pbverify.report import prose
from pbverify.report.document import Block, Code, Command, Facts, Math, Paragraph, Section, Text, joined
from pbverify.report.namesakes import own_id
from pbverify.results.cases import BoundCase, Case, ExpectationCase, PointCase
from pbverify.results.folder import RESULTS
from pbverify.results.notation import (
    DERIVED,
    FULL,
    WHOLE,
    Detail,
    Numeral,
    apart,
    argument,
    count,
    interval,
    number,
)
from pbverify.results.verdicts import Result, Witness
from pbverify.results.wording import TAIL_ASSUMPTION, describe_outcome

Fact = tuple[Text, Text]

_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|phi|chi|psi|omega"
)
#: Such as ``v_d``, ``x1`` and ``lambda_``.
_SUBSCRIPTED = re.compile(r"([A-Za-z]+?)(?:_?(\d+)|_([A-Za-z]?))?")


def section(result: Result) -> list[Block]:
    if (witness := result.witness) is None:
        return []
    blocks: list[Block] = [*map(Facts, _groups(result, witness))]
    assumed = isinstance(witness.case, ExpectationCase) and witness.case.assumes_tails
    remarks = [arithmetic(witness.case), TAIL_ASSUMPTION if assumed else "", witness.remark]
    blocks += [
        Paragraph(joined([*remarks, "To judge it again, run this in the report's folder:"], " "), "note"),
        Command(shlex.join(["pbverify", "replay", RESULTS, "--only", own_id(result)])),
    ]
    return [Section("Witness", blocks, role="panel witness")]


def facts(result: Result) -> list[Fact]:
    """The witness as one list, for a table's cell."""
    groups = _groups(result, result.witness) if result.witness else []
    return [fact for group in groups for fact in Facts(group).items]


def case_facts(result: Result, case: Case) -> Facts:
    return Facts([*_arguments(case.point, result.symbols), *_outcome(case), ("Arithmetic", arithmetic(case))])


def arithmetic(case: Case) -> str:
    """What rules out rounding."""
    if case.confirmed:
        return "Confirmed in ball arithmetic."
    if case.verdict != "refuted":
        return ""
    if isinstance(case, BoundCase) and case.reviewed:
        return f"Ball arithmetic agrees on the {count(case.reviewed, 'sample')} that it had time for."
    return "Not confirmed in ball arithmetic: it rests in part on double precision."


def symbol(name: str, symbols: Mapping[str, str]) -> Text:
    """An argument as the statement writes it, as far as its name or the claim's `symbols` can tell."""
    if name in symbols:
        return Math(symbols[name])
    if name == "log_delta":
        return Math(r"\ln\delta")
    parts = _SUBSCRIPTED.fullmatch(name)
    if not parts or not (len(parts[1]) == 1 or _GREEK.fullmatch(parts[1])):
        return Code(name)
    letter = parts[1] if len(parts[1]) == 1 else f"\\{parts[1]}"
    index = parts[2] or parts[3]
    return Math(f"{letter}_{{{index}}}" if index else letter)


def _groups(result: Result, witness: Witness) -> list[list[Fact]]:
    example = witness.case.example if isinstance(witness.case, BoundCase) else None
    return [[*_values(result, witness)], _outcome(witness.case), _example(example, result) if example else []]


def _values(result: Result, witness: Witness) -> Iterator[Fact]:
    for name, value in witness.point.items():
        if name in witness.values:
            yield symbol(name, result.symbols), _shown(witness.values[name])
        else:
            yield from _arguments({name: value}, result.symbols)
    for name, value in witness.values.items():
        if name not in witness.point:
            yield name if re.fullmatch("[A-Za-z ]{4,}", name) else Math(name), _shown(value)


def _arguments(point: Mapping[str, JsonValue], symbols: Mapping[str, str]) -> Iterator[Fact]:
    for name, value in point.items():
        parts = {}
        if isinstance(value, dict):  # A part that has a symbol, such as a posterior's centre, gets a line.
            parts = {key: part for key, part in value.items() if key in symbols and key not in point}
            value = {key: part for key, part in value.items() if key not in parts}
        yield symbol(name, symbols), _written(value, WHOLE)
        yield from _arguments(parts, symbols)


def _shown(value: JsonValue) -> Text:
    return prose.inline(value) if isinstance(value, str) else _written(value, DERIVED)


def _written(value: JsonValue, detail: Detail) -> Text:
    text = argument(value, detail)
    return Numeral(text) if re.fullmatch(r"[-\d.e, \[\]]+", text) else text


def _outcome(case: Case) -> list[Fact]:
    match case:
        case PointCase():
            lhs, rhs, *gap = map(Numeral, case.decimals or apart(case.lhs, case.rhs, DERIVED.digits))
            tolerance = number(case.tolerance or None, 2)
            return [
                ("Left side", lhs),
                ("Right side", rhs),
                ("Difference", tuple(gap)),
                ("Tolerance", tolerance),
            ]
        case ExpectationCase(terms=terms) if terms:
            estimate, expected = apart(case.estimate, case.expected, DERIVED.digits)
            return [
                ("Left side", (estimate, f", an exact sum of {count(terms, 'term')}")),
                ("Right side", expected),
            ]
        case ExpectationCase():
            estimate, expected = apart(case.estimate, case.expected, 4)
            draws = (f", the mean of {count(case.draws, 'draw')}, with the confidence interval ",)
            return [
                ("Left side", (estimate, draws, interval(case.interval, 4))),
                ("Right side", (expected, ", its mean" if case.at_most else ", the closed form")),
            ]
    return [("Outcome", describe_outcome(case))]


def _sample(sample: Mapping[str, Any]) -> Text:
    if not (rows := sample.get("rows")):
        return "too large to list"
    if sum(len(row) if isinstance(row, list) else 1 for row in rows) > FULL.max_entries:
        return f"listed in {RESULTS}"
    written = [_written(row, WHOLE) for row in rows]
    if counts := sample.get("counts"):
        written = [(f"{count(int(n), 'row')} of ", row) for n, row in zip(counts, written, strict=True)]
    return joined(written)


def _example(example: Mapping[str, Any], result: Result) -> list[Fact]:
    """One failing sample, what was chosen against it, and both sides there."""
    lhs, rhs = apart(float(example["lhs"]), float(example["rhs"]), DERIVED.digits)
    return [
        ("A failing sample", _sample(example["sample"])),
        *_arguments(example["chosen"], result.symbols),
        ("At the index", str(example.get("entry", ""))),
        ("Left side", lhs),
        ("Right side", rhs),
    ]
