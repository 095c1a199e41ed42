"""The numbers behind the map of the tightest bound."""

from collections.abc import Sequence

from pbverify.report.document import Code, Table, TableColumn
from pbverify.results.notation import number, upper
from pbverify.results.run import BoundCell


def bound_map(cells: Sequence[BoundCell]) -> Table[BoundCell]:
    def column(name: str) -> TableColumn[BoundCell]:
        return TableColumn(name, lambda cell: upper(cell.bounds.get(name), 5), "bounds", "number")

    columns: list[TableColumn[BoundCell]] = [
        TableColumn("Risk", lambda cell: number(cell.risk), "m delta risk", "number"),
        TableColumn("KL/m", lambda cell: number(cell.kl_per_row), "kl_per_row", "number"),
        TableColumn("Tightest", lambda cell: Code(cell.tightest)),
        *map(column, sorted({name for cell in cells for name in cell.bounds})),
    ]
    return Table("bound-map", "Each bound on the true risk, rounded up.", columns, cells)
