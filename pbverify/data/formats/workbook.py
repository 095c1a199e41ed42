"""Spreadsheets: xlsx, xls and ods."""

from itertools import islice
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pbverify.data.cells import Row, is_filled
from pbverify.data.formats.layout import Expected, find_layout, sample_rows
from pbverify.data.limits import check_size
from pbverify.data.messages import listed
from pbverify.data.table import RawTable
from pbverify.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_EMPTY_MESSAGE = "The workbook is empty: it has no rows."


def read(path: Path, expected: Expected | None = None) -> RawTable:
    """The largest visible sheet: the others are usually a cover or a legend."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [
                book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
    except CalamineError as error:
        raise InputError(f"This is not a readable workbook ({error}). Save it again as xlsx.") from error
    sheets = [sheet for sheet in sheets if sheet.height]
    if not sheets:
        raise InputError(_EMPTY_MESSAGE)
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    check_size(rows=sheet.height - 1, columns=sheet.width - 1)

    grid = sheet.to_python(skip_empty_area=False)
    rows: dict[int, Row] = {
        number: row for number, row in enumerate(grid, start=1) if any(map(is_filled, row))
    }
    if not rows:
        raise InputError(_EMPTY_MESSAGE)
    head = dict(islice(rows.items(), sample_rows(sheet.width)))
    layout = find_layout(head, len(grid[0]), expected=expected)
    data = {number: row for number, row in rows.items() if number >= layout.start}
    source = f"Sheet {sheet.name!r} of a workbook"
    if others := [other.name for other in sheets if other is not sheet]:
        source += f", its largest; not read: {listed(others)}"
    return layout.table(pd.DataFrame(list(data.values()), index=list(data)), source)
