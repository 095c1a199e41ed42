"""Certificates: how the data were read, both bounds, and what they were paid for with."""

from collections.abc import Sequence
from typing import Any

from pbverify.report.document import Block, Code, Column, Section, Table
from pbverify.report.notation import count, number, upper
from pbverify.results.certificate import Certificate
from pbverify.results.run import Run


def headline(certificates: Sequence[Certificate]) -> str:
    return f"Risk at most {upper(certificates[0].classifier_bound)}"


def printed(certificates: Sequence[Certificate]) -> list[Block]:
    columns: list[Column[Certificate]] = [
        Column("Method", lambda c: Code(c.method), "method"),
        Column("Rows", lambda c: count(c.rows), "rows", "number"),
        Column("δ", lambda c: number(c.delta), "delta", "number"),
        Column("Gibbs bound", lambda c: upper(c.gibbs_bound), "gibbs_bound", "number"),
        Column("Classifier bound", lambda c: upper(c.classifier_bound), "classifier_bound", "number"),
    ]
    return [Table("certificates", "Bounds on the risk.", columns, certificates)] if certificates else []


def sections(run: Run) -> list[Section]:
    return [Section("Certificates", printed(run.certificates), anchor="part-certificates")]


def tables(certificates: Sequence[Certificate]) -> list[Table[Any]]:
    return [block for block in printed(certificates) if isinstance(block, Table)]
