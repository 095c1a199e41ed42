"""The numbers behind the map of the tightest bound."""

from collections import Counter
from collections.abc import Sequence

from pbverify.report.document import Code, Table, TableColumn
from pbverify.results.notation import count, number, upper
from pbverify.results.run import BoundCell


def standings(cells: Sequence[BoundCell]) -> Table[str]:
    def excess(name: str) -> str:
        ratios = (cell.bounds[name] / cell.bounds[cell.tightest] for cell in cells if name in cell.bounds)
        return f"{upper(100 * (max(ratios) - 1), 3)}%"

    wins = Counter(cell.tightest for cell in cells)
    columns: list[TableColumn[str]] = [
        TableColumn("Bound", Code),
        TableColumn("Tightest in", lambda name: count(wins[name], "cell"), style="number"),
        TableColumn("Loses at most", excess, style="number"),
    ]
    caption = "Where each bound wins, and by how much it exceeds the tightest in its worst cell."
    return Table("standings", caption, columns, sorted(_names(cells), key=lambda name: -wins[name]))


def _names(cells: Sequence[BoundCell]) -> list[str]:
    return sorted({name for cell in cells for name in cell.bounds})


def bound_map(cells: Sequence[BoundCell]) -> Table[BoundCell]:
    def column(name: str) -> TableColumn[BoundCell]:
        return TableColumn(name, lambda cell: upper(cell.bounds.get(name), 5), "bounds", "number")

    columns: list[TableColumn[BoundCell]] = [
        TableColumn("Risk", lambda cell: number(cell.risk), "m delta risk", "number"),
        TableColumn("KL/m", lambda cell: number(cell.kl_per_row), "kl_per_row", "number"),
        TableColumn("Tightest", lambda cell: Code(cell.tightest)),
        *map(column, _names(cells)),
    ]
    return Table("bound-map", "Each bound on the true risk, rounded up.", columns, cells)
