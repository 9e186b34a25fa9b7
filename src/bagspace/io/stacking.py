"""Putting the rows of several tables below each other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from bagspace.io.columns.names import caseless
from bagspace.io.input_table import TEXT, Column, InputTable, row_names_in_parts


def stacked(tables: Sequence[InputTable], path: Path) -> InputTable:
    """The rows of all the tables. A table that lacks a column has empty cells in it.

    Columns are matched by name, in which case and spacing may differ. Matrices are not stacked.
    """
    places = _places(tables)
    names: dict[tuple[str, int], str] = {}
    for table, own in zip(tables, places, strict=True):
        for place, index in own.items():
            names.setdefault(place, table.names[index])
    sheet = next((table.sheet for table in tables if table.sheet), None)
    delimiters = [table.delimiter for table in tables]
    return InputTable(
        path,
        list(names.values()),
        [_column(tables, [own.get(place) for own in places], bool(sheet)) for place in names],
        row_names_in_parts(
            np.cumsum([0, *map(len, tables)]), lambda part, row: tables[part].row_name(row)
        ),
        named=all(table.named for table in tables),
        # Semicolons put the decimal mark in doubt, whichever table has them.
        delimiter=";" if ";" in delimiters else delimiters[0],
        sheet=sheet,
    )


def stacked_bags(tables: Mapping[str, InputTable], folder: Path) -> InputTable:
    """Stack a table for each bag, and add their ids as the bag column, called "file name"."""
    whole = stacked(list(tables.values()), folder)
    sizes = [len(table) for table in tables.values()]
    whole.add_column("file name", np.repeat(np.array(list(tables), object), sizes), "bag")
    return whole


def _places(tables: Sequence[InputTable]) -> list[dict[tuple[str, int], int]]:
    """For each table, map a column's name and its rank among those so named to its position."""
    headers = dict.fromkeys(tuple(table.names) for table in tables)
    # Where one table has both "Age" and "age", they are two columns in every table.
    twins = {n for names in headers for n, k in Counter(map(caseless, {*names})).items() if k > 1}
    places: dict[tuple[str, ...], dict[tuple[str, int], int]] = {names: {} for names in headers}
    for names, own in places.items():
        seen = Counter[str]()
        for index, name in enumerate(names):
            spelling = name if caseless(name) in twins else caseless(name)
            own[spelling, seen[spelling]] = index
            seen[spelling] += 1
    return [places[tuple(table.names)] for table in tables]


def _column(tables: Sequence[InputTable], indices: list[int | None], has_sheet: bool) -> Column:
    """Stack one column. It stays numeric if it is so in every table, and else becomes text."""
    parts = [None if i is None else t.columns[i] for t, i in zip(tables, indices, strict=True)]
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)  # type: ignore[arg-type]
    chunks = []
    for table, index, part in zip(tables, indices, parts, strict=True):
        if index is None:
            chunks.append(pa.array([""] * len(table), TEXT))
        # In a sheet, a leading space marks a stored number, so other tables must lose theirs.
        elif isinstance(part, np.ndarray) or (has_sheet and not table.sheet):
            chunks.append(pa.array(table.text(index), TEXT))
        else:
            chunks += getattr(part, "chunks", [part])
    return pa.chunked_array(chunks, TEXT)
