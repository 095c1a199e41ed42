"""The tables about certificates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pbverify.report import wording
from pbverify.report.document import Code, Strong, Table, TableColumn, Text
from pbverify.results.certificate import Certificate, Charge, percent_up
from pbverify.results.notation import Numeral, count, number


class Bound(NamedTuple):
    classifier: str
    bound: float | None
    observed: float | None
    is_of_one_class: bool = False


class ClassBound(NamedTuple):
    method: str
    name: str
    bound: float


class LedgerLine(NamedTuple):
    method: str
    charge: Charge


def bounds(certificate: Certificate) -> Table[Bound]:
    def limit(row: Bound) -> Text:
        # Within one class, a guess may be always wrong.
        return (
            Strong(certificate.written(row.bound)) if row.is_of_one_class else _bound(certificate, row.bound)
        )

    is_error_rate = certificate.loss == "zero_one"
    columns: list[TableColumn[Bound]] = [
        TableColumn("Classifier" if is_error_rate else "Model", lambda row: row.classifier),
        TableColumn("Risk at most", limit, "bound", "number"),
        TableColumn("Observed", lambda row: _observed(certificate, row.observed), "observed", "number"),
    ]
    by_class = certificate.class_bounds.items()
    rows = [
        Bound("deterministic", certificate.classifier_bound, certificate.empirical_classifier_risk),
        *(Bound(f"within class {name}", bound, None, is_of_one_class=True) for name, bound in by_class),
        Bound("randomised (Gibbs)", certificate.gibbs_bound, certificate.empirical_gibbs_risk),
    ]
    caption = f"The {'error rate' if is_error_rate else 'mean loss'} on new rows, and as observed."
    given = [row for row in rows if row.bound is not None]
    return Table("bounds", caption, columns, given, note=_guessing_note([certificate]))


def comparison(certificates: Sequence[Certificate]) -> Table[Certificate]:
    def observed(certificate: Certificate) -> str:
        return _observed(certificate, certificate.empirical_gibbs_risk)

    def classifier_bound(certificate: Certificate) -> Text:
        return _bound(certificate, certificate.classifier_bound)

    columns: list[TableColumn[Certificate]] = [
        TableColumn("Method", lambda c: Code(c.method), "method features family delta rows"),
        TableColumn("m", lambda c: count(c.bound_rows), "bound_rows", "number"),
        TableColumn("KL", lambda c: nats(c.kl) if c.kl_terms else "", "kl", "number"),
        TableColumn("Observed Gibbs risk", observed, "empirical_gibbs_risk", "number"),
        TableColumn("Gibbs bound", lambda c: _bound(c, c.gibbs_bound), "gibbs_bound", "number"),
        TableColumn("Classifier bound", classifier_bound, "classifier_bound loss", "number"),
    ]
    caption = (
        "Each method's KL in nats, its Gibbs risk as observed on m rows, and its bounds: on the risk of the "
        "randomised (Gibbs) classifier, and on that of the deterministic one."
    )
    return Table("certificates", caption, columns, certificates, note=_guessing_note(certificates))


def class_bounds(certificates: Sequence[Certificate]) -> Table[ClassBound]:
    columns: list[TableColumn[ClassBound]] = [
        TableColumn("Method", lambda row: Code(row.method)),
        TableColumn("Class", lambda row: row.name),
        TableColumn("Error rate at most", lambda row: percent_up(row.bound), "bound", "number"),
    ]
    rows = [ClassBound(c.method, *entry) for c in certificates for entry in c.class_bounds.items()]
    return Table("class-bounds", "The error rate on new rows of each class.", columns, rows)


def ledger(certificates: Sequence[Certificate]) -> Table[LedgerLine]:
    columns: list[TableColumn[LedgerLine]] = [
        TableColumn("Method", lambda line: Code(line.method)),
        TableColumn("Pays for", lambda line: line.charge.purpose, "charge.purpose", "prose"),
        TableColumn("δ", lambda line: number(line.charge.delta), "charge.delta", "number"),
        TableColumn("Statements", lambda line: count(line.charge.statements), "charge.statements", "number"),
    ]
    lines = [LedgerLine(c.method, charge) for c in certificates for charge in c.ledger]
    caption = "How δ is spent. Each charge is shared equally among its statements."
    return Table("ledger", caption, columns, lines, grouped=True)


def kl_terms(certificates: Sequence[Certificate]) -> Table[Certificate]:
    def column(term: str) -> TableColumn[Certificate]:
        return TableColumn(term.capitalize(), lambda c: nats(c.kl_terms.get(term, 0)), "kl_terms", "number")

    terms = dict.fromkeys(term for certificate in certificates for term in certificate.kl_terms)
    columns: list[TableColumn[Certificate]] = [
        TableColumn("Method", lambda c: Code(c.method)),
        *map(column, terms),
    ]
    caption = "The parts of the KL, or of its upper bound, in nats."
    return Table("kl-terms", caption, columns, [c for c in certificates if c.kl_terms])


def nats(value: float) -> Numeral:
    return Numeral(f"{value:z.2f}")


def _bound(certificate: Certificate, bound: float | None) -> Text:
    written = certificate.written(bound)
    return f"†{written}" if wording.is_trivial(certificate, bound) else written and Strong(written)


def _guessing_note(certificates: Sequence[Certificate]) -> str:
    for each in certificates:
        if wording.is_trivial(each, each.classifier_bound) or wording.is_trivial(each, each.gibbs_bound):
            _, how = wording.guessing(each)
            return f"† This bound does not beat guessing: {how}."
    return ""


def _observed(certificate: Certificate, risk: float | None) -> str:
    if risk is None or math.isnan(risk):
        return ""
    return f"{risk:.2%}" if certificate.loss == "zero_one" else f"{risk:.4g}"
