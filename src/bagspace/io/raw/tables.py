"""Listing the texts or molecules of a table, and finding the bag of each."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.io.cohort.bag_table import BagTable, Place
from bagspace.io.columns.names import (
    find_one,
    is_bookkeeping,
    is_group,
    is_id,
    is_person,
    name_rank,
    same_names,
    snake_case,
    usual_columns,
)
from bagspace.io.columns.roles import at_most_one
from bagspace.io.errors import MissingColumnError, ReadError, listed, quoted
from bagspace.io.formats.registry import detect
from bagspace.io.input_table import InputTable, column_numbers
from bagspace.io.options import ReadOptions
from bagspace.io.raw.objects import RawObject, Source
from bagspace.io.raw.record import Embedding
from bagspace.utils.messages import option

_SMILES = re.compile(r"(?!.*scaffold)(.+_)?(canonical|isomeric|cx)?smiles(_.+)?")
_TEXT = re.compile(r"(.+_)?text|paragraph|sentence|content|body")
_ATOMS = re.compile(r"(?=(?:[^cC]*[cC]){2})(Cl|Br|[BCNOPSFIbcnops\d()=#%/\\.-]|\[[^]]+])+")
_FEWEST_WORDS, SAMPLED_ROWS = 5, 200
_LONGEST_CELL = 2**31 - 1


@contextmanager
def long_cells() -> Iterator[None]:
    """Let the `csv` module read a whole document as one cell. Its own limit is 128 KB."""
    usual = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def read_table(path: Path, options: ReadOptions) -> InputTable:
    if not (kind := detect(path, options)).is_table:
        raise ReadError(f"{path} is neither a folder of images or texts nor a table")
    own = replace(options, has_header=True, has_sentences=path.suffix != ".smi")
    with long_cells():
        return kind.read(path, own)


def from_table(
    path: Path, column: str | None, like: Embedding | None, options: ReadOptions
) -> Source:
    """List a table's objects. Rows with one id are a bag, and without ids each row is one."""
    table = read_table(path, options)
    bag = options.bag
    if like and like.column:
        # Another column of ids would make other bags of texts, so that choice is left to the user.
        bag = bag or (like.bag if like.instances == "paragraphs" else None)
        bag = bag or (like.bag if same_names(table.names, like.bag or "") else None)
        column = like.column if same_names(table.names, like.column) else None
    own = find_one(table, column, "column") if column else _content_column(table)
    heading, cells = table.names[own], table.text(own)
    if not column and (_ATOMS.fullmatch(heading) or len(heading.split()) >= _FEWEST_WORDS):
        raise table.error(
            f"starts with {quoted(heading)}, which looks like data. Add a header above it or, if "
            "that is the column's name, give it as " + option("column")
        )
    is_smiles = _SMILES.fullmatch(snake_case(heading)) or _are_smiles(cells[:SAMPLED_ROWS])
    free = [index for index, name in enumerate(table.names) if name and index != own]
    usual = usual_columns(table.names, "bag", free) or [
        index for index in free if _may_name_bags(table.names[index])
    ]
    chosen = [find_one(table, bag, "bag")] if bag else at_most_one(table, "bag", usual)
    bags = _bags(table, chosen, options, is_named=bool(bag), are_molecules=bool(is_smiles))
    rest = [index for index in free if index not in chosen]
    constant, varying = _other_columns(bags, [own] * bool(is_smiles) + rest, options)
    objects: dict[str, list[RawObject]] = {name: [] for name in bags.keys}
    for row, (code, cell) in enumerate(zip(bags.codes.tolist(), cells, strict=True)):
        name, notes = bags.keys[code], {title: values[row] for title, values in varying.items()}
        objects[name].append(
            RawObject(f"{table.row_name(row)}, bag {quoted(name)}", cell, notes=notes)
        )
    return Source(
        "conformers" if is_smiles else "paragraphs",
        objects,
        {table.names[chosen[0]] if chosen else "bag": dict(bags.of_bag)} | constant,
        table.names[chosen[0]] if chosen else None,
        heading,
        _only_possible_label(table, [index for index in rest if table.names[index] in constant]),
        table.delimiter or ",",
    )


def _bags(
    table: InputTable,
    chosen: list[int],
    options: ReadOptions,
    *,
    is_named: bool,
    are_molecules: bool,
) -> BagTable:
    """Make bags by the `chosen` column of ids. If there is none, each row is a bag."""
    if not chosen:
        options.notice(
            f"In {table.path}, each row is a bag, with its number as its id. To name a column of "
            "ids, give " + option("bag")
        )
        ids = column_numbers(len(table))
        return BagTable(table, 0, np.arange(len(table)), ids, {name: name for name in ids})
    bags = BagTable.by_column(table, chosen[0])
    sizes = np.bincount(bags.codes)
    if sizes.max() > 1 and are_molecules:
        raise ReadError(
            f"In {table.path}, {sizes.max()} rows have the id {quoted(bags.keys[sizes.argmax()])}, "
            "but a molecule has one row. Merge them, or name a column of distinct ids with "
            + option("bag")
        )
    if sizes.max() > 1 and not is_named:
        options.notice(
            f"In {table.path}, the rows that share {table.listed(chosen)} are one bag. To choose "
            "another column, give " + option("bag")
        )
    return bags


def _may_name_bags(name: str) -> bool:
    """Whether the name is like review_id, and not like label_id or donor_id."""
    return is_id(name) and not is_group(name) and name_rank(name, "label") is None


def _other_columns(
    bags: BagTable, indices: list[int], options: ReadOptions
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The columns that have one value for each bag, and those that have one for each row."""
    table, constant, varying = bags.table, {}, {}
    labels = usual_columns(table.names, "label") if options.wants_target else []
    for index in indices:
        name = table.names[index]
        find_one(table, name, "column")  # It refuses two columns of one name.
        if (values := bags.if_constant(index)) is not None:
            constant[name] = values
        elif same_names([name], options.label or "") or index in labels or is_person(name):
            cells = [cell or None for cell in bags.cells(index)]
            Place(bags, index).per_bag(cells, "value")  # It names the bag that has two values.
        else:
            varying[name] = table.text(index)
    if varying:
        options.notice(
            f"In {table.path}, these columns vary within a bag, so they are kept as annotations of "
            f"its instances: {listed([*varying])}"
        )
    return constant, varying


def _only_possible_label(table: InputTable, indices: list[int]) -> str | None:
    """The one column that could be the label, if no column has a usual name for it."""
    names = [table.names[index] for index in indices]
    possible = [n for n in names if not (is_bookkeeping(n) or _SMILES.fullmatch(snake_case(n)))]
    return possible[0] if len(possible) == 1 and not usual_columns(names, "label") else None


def _content_column(table: InputTable) -> int:
    if len(found := object_columns(table, by_cells=True)) == 1:
        return found[0]
    names = table.listed(found or range(len(table.names)), 20)
    fault = "has several columns" if found else "has no column"
    text = f"{table.path} {fault} of SMILES or text among {names}. Name one with "
    raise MissingColumnError(text + option("column"), "column")


def object_columns(table: InputTable, *, by_cells: bool) -> list[int]:
    """The columns that are named as SMILES or else as text, or else those that hold either."""
    for usual in (_SMILES, _TEXT):
        named = [i for i, name in enumerate(table.names) if usual.fullmatch(snake_case(name))]
        if found := [
            i for i in named if any(map(str.isalpha, "".join(table.text(i, SAMPLED_ROWS))))
        ]:
            return found
    glances = (table.text(index, SAMPLED_ROWS) for index in range(len(table.names) * by_cells))
    return [
        index
        for index, cells in enumerate(glances)
        if _are_smiles(cells) or len(" ".join(cells).split()) >= _FEWEST_WORDS * len(cells)
    ]


def _are_smiles(cells: list[str]) -> bool:
    """Whether most cells have two carbons, and only the signs that a SMILES has."""
    return 2 * sum(bool(_ATOMS.fullmatch(cell)) for cell in cells) > len(cells)
