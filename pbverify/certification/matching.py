"""Find a model's columns among those of new rows."""

from collections.abc import Sequence

from pbverify.data.cells import folded_text
from pbverify.data.messages import counted, listed
from pbverify.data.table import RawTable, is_named_by_position
from pbverify.errors import InputError


def match_columns(wanted: Sequence[str], layouts: Sequence[Sequence[str]], table: RawTable) -> list[int]:
    """The index in the table of each column that is wanted.

    Columns are matched by name. Only if one side has no names are they matched by position, in whichever of
    the `layouts` is as wide as the table.
    """
    names = [column.name for column in table.columns]
    places = {folded_text(name): place for place, name in enumerate(names)}
    places |= {name: place for place, name in enumerate(names)}
    found = {name: places.get(name, places.get(folded_text(name))) for name in wanted}
    missing = [name for name, place in found.items() if place is None]
    # pandas numbers the columns of a DataFrame that was given no names.
    are_numbers = bool(missing) and names == list(map(str, range(len(names))))
    is_unnamed = all(map(is_named_by_position, names))
    was_unnamed = all(map(is_named_by_position, layouts[-1] if layouts else wanted))
    if are_numbers or is_unnamed or was_unnamed:
        for layout in (wanted, *layouts):
            if len(layout) == len(names):
                positions = {name: place for place, name in enumerate(layout)}
                return [positions[name] for name in wanted]
        widths = " or ".join(str(len(layout)) for layout in (wanted, *layouts))
        raise InputError(f"The model was fitted on {widths} columns, but the data has {len(names)}.")
    if missing:
        unused = [name for place, name in enumerate(names) if place not in found.values()]
        raise InputError(
            f"The data lacks {counted(len(missing), 'column')} that the model needs: {listed(missing)}."
            + (f" It has {listed(unused)}, which the model does not use." if unused else "")
        )
    return [place for place in found.values() if place is not None]
