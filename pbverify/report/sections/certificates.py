"""Certificates: how the data were read, both bounds, the δ ledger and the terms of the KL."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from pbverify.report import figures
from pbverify.report.document import (
    Beside,
    Block,
    Code,
    Column,
    Facts,
    Numeral,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    joined,
    slug,
)
from pbverify.report.notation import arguments, count, number
from pbverify.results.certificate import Certificate, Charge, percent_up
from pbverify.results.run import Run

_NO_CHOOSING = "Picking the best line afterwards is a choice that no δ ledger has paid for."


class _Bound(NamedTuple):
    classifier: str
    bound: float
    observed: float


class _Term(NamedTuple):
    method: str
    term: str
    nats: float


class _Line(NamedTuple):
    method: str
    charge: Charge


def headline(certificates: Sequence[Certificate]) -> str:
    if len(certificates) > 1:
        return f"Risk bounds from {len(certificates)} methods"
    (only,) = certificates
    return f"The classifier's risk is at most {percent_up(only.classifier_bound)}"


def summary(certificates: Sequence[Certificate]) -> list[Block]:
    """The bounds themselves: two lines for one certificate, and a comparison for several."""
    if len(certificates) > 1:
        levels = joined(map(number, sorted({certificate.delta for certificate in certificates})), " or ")
        caveat = (
            "Each line holds by itself with probability at least 1 − δ, at δ = ",
            levels,
            ". ",
            _NO_CHOOSING,
        )
        return [_comparison(certificates), Paragraph(caveat, "note")]
    return [block for only in certificates for block in (Paragraph(_promise(only)), _bounds(only))]


def printed(certificates: Sequence[Certificate]) -> list[Block]:
    """All that the terminal shows."""
    if not certificates:
        return []
    method = [Section("Method", [_method(certificates[0])])] if len(certificates) == 1 else []
    return [_data(certificates), *summary(certificates), *method, *_accounts(certificates)]


def sections(run: Run) -> list[Section]:
    if not run.certificates:
        return []
    methods = [
        Section(
            Code(certificate.method),
            [_method(certificate), Beside(_accounts([certificate]))],
            anchor=f"certificate-{i}-{slug(certificate.method)}",
            role="certificate",
        )
        for i, certificate in enumerate(run.certificates, 1)
    ]
    blocks: list[Block] = [Beside(figures.of_certificates(run.certificates)), *methods]
    title = "Methods" if len(methods) > 1 else "Method"
    return [_data(run.certificates), Section(title, blocks, anchor="part-methods")]


def tables(certificates: Sequence[Certificate]) -> list[Table[Any]]:
    return [_comparison(certificates), _ledger(certificates), _kl_terms(certificates)]


def _data(certificates: Sequence[Certificate]) -> Section:
    first = certificates[0]
    classes = zip(first.classes, ("−1", "+1"), strict=False)
    facts = Facts(
        [
            ("File", Code(first.data.path or "")),
            ("Rows", count(first.rows)),
            ("Label", Code(first.data.label or "")),
            ("Classes", joined((Code(label), f" ({sign})") for label, sign in classes)),
            ("Dropped", joined(map(Code, first.data.drop))),
        ]
    )
    notes = dict.fromkeys(note for certificate in certificates for note in certificate.notes)
    return Section("Data", [facts, *map(Paragraph, notes)], anchor="part-data")


def _promise(certificate: Certificate) -> Text:
    confidence = (100 - 100 * Decimal(repr(certificate.delta))).normalize()
    opening = f"With probability at least {confidence:f}% (δ = "
    return (opening, number(certificate.delta), ") over independent rows, both bounds hold together.")


def _method(certificate: Certificate) -> Facts:
    family = certificate.family, "" if certificate.shape is None else f"shape {number(certificate.shape)}"
    split = (
        f"{certificate.prior_rows:,} for the prior and features, {certificate.bound_rows:,} for the bounds"
    )
    return Facts(
        [
            ("Method", joined([Code(certificate.method), certificate.description], ": ")),
            ("Rows", split if certificate.bound_rows else ""),
            ("Features", certificate.features),
            ("Posterior", joined(family)),
            ("Classifier bound", certificate.classifier_inequality),
            ("Gibbs bound", certificate.gibbs_inequality),
            ("Chosen", arguments(certificate.choices)),
            ("Seed", str(certificate.seed)),
        ]
    )


def _accounts(certificates: Sequence[Certificate]) -> list[Block]:
    accounts: dict[str, Table[Any]] = {"δ ledger": _ledger(certificates), "KL terms": _kl_terms(certificates)}
    return [
        Section(title, [table if len(certificates) > 1 else table.without("Method")])
        for title, table in accounts.items()
        if table.items
    ]


def _percent(rate: float) -> str:
    return "" if math.isnan(rate) else f"{rate:.2%}"


def _bounds(certificate: Certificate) -> Table[_Bound]:
    columns: list[Column[_Bound]] = [
        Column("Classifier", lambda row: row.classifier),
        Column("Risk at most", lambda row: Strong(percent_up(row.bound)), "bound", "number"),
        Column("Observed", lambda row: _percent(row.observed), "observed", "number"),
    ]
    rows = [
        _Bound("deterministic", certificate.classifier_bound, certificate.empirical_classifier_risk),
        _Bound("randomised (Gibbs)", certificate.gibbs_bound, certificate.empirical_gibbs_risk),
    ]
    return Table(
        "bounds", "The error rate on new rows, and that observed on the bounds' rows.", columns, rows
    )


def _comparison(certificates: Sequence[Certificate]) -> Table[Certificate]:
    columns: list[Column[Certificate]] = [
        Column("Method", lambda c: Code(c.method), "method features family delta rows"),
        Column("m", lambda c: count(c.bound_rows), "bound_rows", "number"),
        Column("KL", lambda c: Numeral(f"{c.kl:.2f}"), "kl", "number"),
        Column("Gibbs risk", lambda c: _percent(c.empirical_gibbs_risk), "empirical_gibbs_risk", "number"),
        Column("Gibbs bound", lambda c: Strong(percent_up(c.gibbs_bound)), "gibbs_bound", "number"),
        Column(
            "Classifier bound",
            lambda c: Strong(percent_up(c.classifier_bound)),
            "empirical_classifier_risk classifier_bound",
            "number",
        ),
    ]
    caption = (
        "Each method's KL in nats, its Gibbs risk as observed on m rows, and its two bounds on the risk."
    )
    return Table("certificates", caption, columns, certificates)


def _ledger(certificates: Sequence[Certificate]) -> Table[_Line]:
    columns: list[Column[_Line]] = [
        Column("Method", lambda line: Code(line.method)),
        Column("Pays for", lambda line: line.charge.purpose, "charge.purpose", "prose"),
        Column("δ", lambda line: number(line.charge.delta), "charge.delta", "number"),
        Column("Statements", lambda line: count(line.charge.statements), "charge.statements", "number"),
    ]
    lines = [_Line(c.method, charge) for c in certificates for charge in c.ledger]
    caption = "How δ is spent. Each charge is shared equally among its statements."
    return Table("ledger", caption, columns, lines, grouped=True)


def _kl_terms(certificates: Sequence[Certificate]) -> Table[_Term]:
    columns: list[Column[_Term]] = [
        Column("Method", lambda row: Code(row.method)),
        Column("Term", lambda row: row.term, style="prose"),
        Column("Nats", lambda row: Numeral(f"{row.nats:.2f}"), "nats", "number"),
    ]
    terms = [_Term(c.method, term, nats) for c in certificates for term, nats in c.kl_terms.items()]
    return Table(
        "kl-terms", "The parts of the KL divergence, or of its upper bound.", columns, terms, grouped=True
    )
