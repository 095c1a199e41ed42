"""Certificates: how the data were read, the bounds, the δ ledger and the terms of the KL."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import itemgetter

from pbverify.report import figures, tables, wording
from pbverify.report.document import (
    Block,
    Code,
    Facts,
    Paragraph,
    Section,
    SideBySide,
    Text,
    joined,
    listed,
)
from pbverify.results.certificate import Certificate
from pbverify.results.notation import count, number
from pbverify.results.run import Run


def headline(certificates: Sequence[Certificate]) -> str:
    if len(certificates) > 1:
        return _conclusion(certificates)
    (only,) = certificates
    if only.classifier_bound is None:
        return f"The randomised model's risk is at most {only.written(only.gibbs_bound)}"
    subject = "The classifier's risk" if only.loss == "zero_one" else f"The model's mean {only.loss} loss"
    return f"{subject.replace('_', ' ')} is at most {only.written(only.classifier_bound)}"


def summary(certificates: Sequence[Certificate]) -> list[Block]:
    """The bounds themselves: a table for one certificate, and a comparison for several."""
    if len(certificates) > 1:
        return [
            Paragraph(joined([*_winners(certificates), _selection_caveat(certificates)], " ")),
            tables.certificates.comparison(certificates),
            Facts([(Code(certificate.method), certificate.description) for certificate in certificates]),
        ]
    if not certificates:
        return []
    (only,) = certificates
    return [Paragraph(_guarantee(only)), tables.certificates.bounds(only)]


def printed(certificates: Sequence[Certificate]) -> list[Block]:
    """All that the terminal shows."""
    if not certificates:
        return []
    if len(certificates) == 1:
        (only,) = certificates
        method = Section("Method", [_method(only)])
        return [_data(certificates), *summary(certificates), method, *_ledger_and_kl(only)]
    notes = dict.fromkeys(note for c in certificates for note in _own_notes(c, certificates))
    return [
        Paragraph(f"{_conclusion(certificates)}.", "lead"),
        *summary(certificates),
        _data(certificates),
        Section("KL terms, in nats", [tables.certificates.kl_terms(certificates)]),
        Section("δ ledger", [tables.certificates.ledger(certificates)]),
        *(
            Paragraph((joined(c.method for c in certificates if note in c.notes), ": ", note))
            for note in notes
        ),
    ]


def sections(run: Run) -> list[Section]:
    certificates = run.certificates
    if not certificates:
        return []
    blocks: list[Block] = []
    if len(certificates) > 1:
        blocks += [
            SideBySide(figures.of_certificates(certificates)),
            tables.certificates.kl_terms(certificates),
        ]
    for i, certificate in enumerate(certificates, 1):
        notes = [Paragraph(note, "note") for note in _own_notes(certificate, certificates)]
        body: list[Block] = [_method(certificate), *notes, SideBySide(_ledger_and_kl(certificate))]
        name = Code(certificate.method)
        folded = True if len(certificates) > 1 else None
        blocks.append(Section(name, body, anchor=f"certificate-{i}", role="certificate", folded=folded))
    title = "Methods" if len(certificates) > 1 else "Method"
    return [_data(certificates), Section(title, blocks, anchor="part-methods")]


def _bounds(certificates: Sequence[Certificate]) -> dict[str, list[tuple[float, Certificate]]]:
    """The bounds of each kind that any method gives."""
    kinds = {
        "classifier": [(c.classifier_bound, c) for c in certificates if c.classifier_bound is not None],
        "Gibbs": [(c.gibbs_bound, c) for c in certificates if c.gibbs_bound is not None],
    }
    return {kind: sorted(bounds, key=itemgetter(0)) for kind, bounds in kinds.items() if bounds}


def _conclusion(certificates: Sequence[Certificate]) -> str:
    for kind, ((bound, best), *others) in _bounds(certificates).items():
        if not wording.is_trivial(best, bound):
            verb = "shares" if any(other == bound for other, _ in others) else "has"
            tightest = f"the tightest {kind} bound, {best.written(bound)}"
            return f"Of {len(certificates)} methods, {best.method} {verb} {tightest}"
    return f"None of {len(certificates)} methods has a bound that beats guessing"


def _winners(certificates: Sequence[Certificate]) -> Iterator[Text]:
    for kind, bounds in _bounds(certificates).items():
        least, best = bounds[0]
        winners = listed(Code(c.method) for bound, c in bounds if bound == least)
        trivial = sum(wording.is_trivial(c, bound) for bound, c in bounds)
        verb = "does" if trivial == 1 else "do"
        losers = f", and {trivial} of the {len(bounds)} {verb} not beat guessing" if trivial else ""
        yield (f"The least {kind} bound is {best.written(least)} (", winners, f"){losers}.")


def _data(certificates: Sequence[Certificate]) -> Section:
    first = certificates[0]
    facts: list[tuple[str, Text]] = [
        ("File", Code(first.data.path or "")),
        ("Rows", count(first.rows)),
        ("Label", Code(first.data.label or "")),
        ("Group", Code(first.data.group or "")),
        ("Dropped", joined(map(Code, first.data.drop))),
    ]
    notes = [Paragraph(note, "note") for note in first.notes if note not in _own_notes(first, certificates)]
    return Section("Data", [Facts(facts), *notes], anchor="part-data")


def _own_notes(certificate: Certificate, certificates: Sequence[Certificate]) -> list[str]:
    """Notes that all the certificates share are about the data, and the rest about a method."""
    return [note for note in certificate.notes if any(note not in other.notes for other in certificates)]


def _guarantee(certificate: Certificate) -> Text:
    confidence = (100 - 100 * Decimal(repr(certificate.delta))).normalize()
    opening = f"With probability at least {confidence:f}% (δ = "
    bounds = len(tables.certificates.bounds(certificate).items)
    claim = {1: "the bound holds", 2: "both bounds hold together"}.get(bounds, "all the bounds hold together")
    return (opening, number(certificate.delta), f") over i.i.d. rows, {claim}.")


def _selection_caveat(certificates: Sequence[Certificate]) -> Text:
    levels = joined(map(number, sorted({certificate.delta for certificate in certificates})), " or ")
    return (
        ("Each line holds by itself at δ = ", levels, ". "),
        f"No ledger pays for picking the best of them: to do that, divide δ by {len(certificates)} first.",
    )


def _method(certificate: Certificate) -> Facts:
    shape = "" if certificate.shape is None else f"shape {number(certificate.shape)}"
    split = f"{certificate.prior_rows:,} for fitting, {certificate.bound_rows:,} for the bounds"
    loss = "{}, from {:g} to {:g}".format(certificate.loss, *certificate.loss_range)
    chosen = joined((f"{name} = ", number(value, 6)) for name, value in certificate.choices.items())
    return Facts(
        [
            ("Method", joined([Code(certificate.method), certificate.description], ": ")),
            ("Rows", split if certificate.bound_rows else ""),
            ("Loss", "" if certificate.loss == "zero_one" else loss),
            ("Features" if certificate.family else "Ensemble", certificate.features),
            ("Posterior", joined([certificate.family, shape])),
            ("Classifier bound", certificate.classifier_inequality),
            ("Gibbs bound", certificate.gibbs_inequality),
            ("Chosen", chosen),
            ("Seed", str(certificate.seed)),
        ]
    )


def _ledger_and_kl(certificate: Certificate) -> list[Block]:
    blocks: list[Block] = [Section("δ ledger", [tables.certificates.ledger([certificate]).without("Method")])]
    if certificate.kl_terms:
        terms = [*certificate.kl_terms.items(), ("total", certificate.kl)]
        facts = Facts([(term, tables.certificates.nats(value)) for term, value in terms])
        blocks.append(Section("KL terms, in nats", [facts]))
    return blocks
