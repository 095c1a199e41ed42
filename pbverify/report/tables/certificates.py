"""The tables about certificates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pbverify.report.document import Code, Strong, Table, TableColumn
from pbverify.results.certificate import Certificate, Charge, percent_up
from pbverify.results.notation import Numeral, count, number


class Bound(NamedTuple):
    classifier: str
    bound: float
    observed: float


class LedgerLine(NamedTuple):
    method: str
    charge: Charge


def bounds(certificate: Certificate) -> Table[Bound]:
    columns: list[TableColumn[Bound]] = [
        TableColumn("Classifier", lambda row: row.classifier),
        TableColumn("Risk at most", lambda row: Strong(percent_up(row.bound)), "bound", "number"),
        TableColumn("Observed", lambda row: _percent(row.observed), "observed", "number"),
    ]
    rows = [
        Bound("deterministic", certificate.classifier_bound, certificate.empirical_classifier_risk),
        Bound("randomised (Gibbs)", certificate.gibbs_bound, certificate.empirical_gibbs_risk),
    ]
    return Table("bounds", "The error rate on new rows, and as observed.", columns, rows)


def comparison(certificates: Sequence[Certificate]) -> Table[Certificate]:
    columns: list[TableColumn[Certificate]] = [
        TableColumn("Method", lambda c: Code(c.method), "method features family delta rows"),
        TableColumn("m", lambda c: count(c.bound_rows), "bound_rows", "number"),
        TableColumn("KL", lambda c: nats(c.kl), "kl", "number"),
        TableColumn(
            "Gibbs risk", lambda c: _percent(c.empirical_gibbs_risk), "empirical_gibbs_risk", "number"
        ),
        TableColumn("Gibbs bound", lambda c: Strong(percent_up(c.gibbs_bound)), "gibbs_bound", "number"),
        TableColumn(
            "Classifier bound", lambda c: Strong(percent_up(c.classifier_bound)), "classifier_bound", "number"
        ),
    ]
    caption = "Each method's KL in nats, its Gibbs risk as observed on m rows, and its two bounds."
    return Table("certificates", caption, columns, certificates)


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
    return Table("kl-terms", "The parts of the KL, or of its upper bound, in nats.", columns, certificates)


def nats(value: float) -> Numeral:
    return Numeral(f"{value:z.2f}")


def _percent(rate: float) -> str:
    return "" if math.isnan(rate) else f"{rate:.2%}"
