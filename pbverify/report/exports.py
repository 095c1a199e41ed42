"""A run as files for a paper: a Markdown report, CSV and LaTeX tables, and PDF figures."""

from collections.abc import Callable, Iterator
from typing import Any

from pbverify.errors import InputError
from pbverify.report import figures, tables
from pbverify.report.contents import Contents
from pbverify.report.document import Figure, Table, slug
from pbverify.report.formats import latex, markdown
from pbverify.report.formats.csv import render_csv
from pbverify.report.namesakes import with_distinct_ids
from pbverify.results.run import Run


def export(run: Run, format: str) -> dict[str, bytes]:
    """The contents of the files of one of `FORMATS`, by relative path."""
    if format not in FORMATS:
        raise InputError(f"Cannot export to {format!r}. The formats are {', '.join(FORMATS)}.")
    return _WRITERS[format](with_distinct_ids(run))


def _markdown(run: Run) -> dict[str, bytes]:
    from pbverify.report.figures import canvas

    images = {markdown.figure_path(figure): canvas.save(figure, "svg") for figure in _figures(run)}
    return {"report.md": markdown.render_markdown(run).encode()} | images


def _csv(run: Run) -> dict[str, bytes]:
    by_name: dict[str, list[tuple[str, Table[Any]]]] = {}
    for claim, table in _tables(run):
        by_name.setdefault(table.name, []).append((claim, table))
    return {f"tables/{name}.csv": render_csv(group).encode() for name, group in by_name.items()}


def _latex(run: Run) -> dict[str, bytes]:
    files = {
        f"tables/{claim and slug(claim) + '.'}{table.name}.tex": latex.render_table(table).encode()
        for claim, table in _tables(run)
    }
    return {"tables.tex": latex.render_document(files).encode()} | files


def _pdf(run: Run) -> dict[str, bytes]:
    from pbverify.report.figures import canvas

    return {f"figures/{figure.name}.pdf": canvas.save(figure, "pdf") for figure in _figures(run)}


def _tables(run: Run) -> list[tuple[str, Table[Any]]]:
    """Every table that has rows, with the id of the claim that it is about, if any."""
    contents = Contents(run)
    overall: list[Table[Any]] = [
        tables.statements.overview(contents),
        tables.claims.verdicts(run),
        tables.statements.errata(contents),
        tables.bounds.bound_map(run.bound_map),
        tables.certificates.comparison(run.certificates),
        tables.certificates.class_bounds(run.certificates),
        tables.certificates.ledger(run.certificates),
        tables.certificates.kl_terms(run.certificates),
    ]
    labelled = [("", table) for table in overall]
    for result in run:
        labelled += [(result.id, tables.claims.steps(result)), (result.id, tables.claims.sources(result))]
        if cases := result.cases + result.undecided:
            labelled.append((result.id, tables.claims.cases(result, cases)))
    return [(claim, table) for claim, table in labelled if table.items]


def _figures(run: Run) -> Iterator[Figure]:
    yield from figures.of_run(Contents(run)) + figures.of_bound_map(run)
    yield from figures.of_certificates(run.certificates)
    for result in run:
        yield from figures.of_result(result)
        for step in result.steps:
            yield from figures.of_chains(step, result.id)


_WRITERS: dict[str, Callable[[Run], dict[str, bytes]]] = {
    "markdown": _markdown,
    "csv": _csv,
    "latex": _latex,
    "pdf": _pdf,
}
FORMATS = tuple(_WRITERS)
