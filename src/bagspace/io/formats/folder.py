"""A folder with a file for each bag."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from bagspace.io.columns.names import names_sides, usual_columns
from bagspace.io.errors import listed
from bagspace.io.formats.bag_files import find_bag_files
from bagspace.io.formats.folder_of_arrays import load_arrays
from bagspace.io.formats.folder_of_tables import stack_tables
from bagspace.io.input_table import InputTable, as_column
from bagspace.io.options import ReadOptions


def read(path: Path, options: ReadOptions) -> InputTable:
    found = find_bag_files(path, options)
    if found.are_tables:
        table = stack_tables(path, found.files, options)
        return _with_subfolders(table, found.files)
    ids, paths = np.array(list(found.files), dtype=object), list(found.files.values())
    table = InputTable(path, ["bag"], [as_column(ids)], lambda row: str(paths[row]))
    table = _with_subfolders(replace(table, roles={"bag": [0]}), found.files)
    return replace(table, load=partial(load_arrays, table, found, options))


def _with_subfolders(table: InputTable, files: dict[str, Path]) -> InputTable:
    """Add a column that says where each bag's file lies. It is the label if nothing else is."""
    names = {bag: file.parent.name for bag, file in files.items() if file.parent != table.path}
    if not names:
        return table
    index, distinct = len(table.names), sorted(set(names.values()))
    has_label = usual_columns(table.names, "label")
    if len(distinct) > 1 and not (has_label or names_sides(distinct)):
        table.roles["label"] = [index]
    cells = [names[bag] for bag in table.columns[table.roles["bag"][0]].to_pylist()]
    table.names.append("subfolder")
    table.columns.append(as_column(np.array(cells, dtype=object)))
    table.remarks[index] = f"each bag's 'subfolder' is read as a column: {listed(distinct)}"
    return table
