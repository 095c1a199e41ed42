"""The tables and figures about a whole run."""

from pbverify.report import figures, tables
from pbverify.report.contents import Contents
from pbverify.report.document import Block, Folded, Section, SideBySide
from pbverify.results.run import Run


def verdicts(contents: Contents, max_cases: int) -> Section:
    """The table that a reader came for."""
    run = contents.run
    if run.command == "coverage":
        grids = [tables.claims.cases(r, cases, max_cases) for r in run if (cases := r.cases + r.undecided)]
        return Section("Coverage", grids, anchor="part-coverage")
    if len(run) > 1 and contents.statements:
        return Section("Statements", [tables.statements.overview(contents)], anchor="part-statements")
    return Section("Verdicts", [tables.claims.verdicts(run)] if len(run) > 1 else [], anchor="part-verdicts")


def evidence(contents: Contents) -> Section:
    drawn = figures.of_run(contents)
    return Section("Evidence", [SideBySide(drawn)] if drawn else [], anchor="part-evidence")


def bound_map(run: Run) -> Section:
    blocks: list[Block] = []
    if run.bound_map:
        numbers = Folded("Every bound in every cell", [tables.bounds.bound_map(run.bound_map)])
        blocks = [SideBySide([*figures.of_bound_map(run), tables.bounds.standings(run.bound_map)]), numbers]
    return Section("Tightest bound", blocks, anchor="part-bounds")
