"""Tables as CSV, with every number in full."""

import csv
import json
from collections.abc import Iterable, Iterator
from io import StringIO
from operator import attrgetter
from typing import Any

from pbverify.report.document import Table, printable
from pbverify.report.formats.plain import plain

#: A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_SIGNS = ("=", "+", "-", "@")


def render_csv(tables: Iterable[tuple[str, Table[Any]]]) -> str:
    """Tables with the same columns, one under another, each labelled with its claim's id if it has one."""
    records = [
        ({"claim": claim} if claim else {}) | dict(_record(table, item))
        for claim, table in tables
        for item in table.items
    ]
    stream = StringIO()
    writer = csv.DictWriter(stream, list(dict.fromkeys(name for record in records for name in record)))
    writer.writerow({name: _never_a_formula(name) for name in writer.fieldnames})
    writer.writerows({name: _never_a_formula(value) for name, value in record.items()} for record in records)
    return stream.getvalue()


def _record(table: Table[Any], item: object) -> Iterator[tuple[str, object]]:
    for column in table.columns:
        if not column.fields:
            yield column.title.lower().rstrip(".").replace(" ", "_"), plain(column.show(item))
        for field in column.fields.split():
            name = field.rpartition(".")[2]
            match attrgetter(field)(item):
                case (low, high):
                    yield from ((f"{name}_low", low), (f"{name}_high", high))
                case dict() as point if name == "point":
                    yield name, json.dumps(point, ensure_ascii=False)
                case dict() as values:
                    yield from values.items()
                case value:
                    yield name, value


def _never_a_formula(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if value.lstrip().startswith(_FORMULA_SIGNS) else text
