"""Reading splits that were made elsewhere: files of ids, or a column of folds."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from bagspace.bags.splits import Side
from bagspace.io.cohort.bag_table import PerBag
from bagspace.io.cohort.joins import BagKeys, read_table
from bagspace.io.cohort.metadata import BagColumn
from bagspace.io.columns.names import PARTS, TEST, TRAIN, VALIDATION, key, names_sides
from bagspace.io.columns.numbers import MISSING, TRUTH, is_number
from bagspace.io.errors import counted, listed, quoted
from bagspace.io.input_table import InputTable, Role
from bagspace.io.options import ReadOptions
from bagspace.io.split_folder import split_files
from bagspace.utils.messages import option

_NEVER_TESTED = "-1"  # As in scikit-learn's PredefinedSplit, and in a study's own splits.

Sides = dict[str, Side]  # Those of one split's bags, by their ids.


def read_sides(
    main: InputTable, keys: BagKeys, by_role: Mapping[Role, BagColumn], options: ReadOptions
) -> list[Sides] | None:
    """The splits that were asked for, if any. A bag that is in none of them is left out."""
    kept = options.kept(keys.ids)
    if (path := options.splits_path) is not None:
        sides = from_files(split_files(path), main, keys, options)
    elif (column := by_role.get("splits")) is not None:
        sides = from_column({b: column.values[b] for b in kept if b in column.values}, options)
    else:
        return None
    lacking = [bag for bag in kept if not any(bag in split for split in sides)]
    fault = f"{options.splits}: no split has the bags {listed(lacking, 5)}"
    options.leave_out(lacking, "no split", fault)
    return sides


def from_column(folds: PerBag, options: ReadOptions) -> list[Sides]:
    """One split from words such as train and test, and else one for each value."""
    if names_sides(folds.values()):
        parts = {bag: PARTS[key(word)] for bag, word in folds.items()}
        sides = _sides_of(parts.values(), options)
        return [{bag: sides[part] for bag, part in parts.items()}]
    if TRAIN in (PARTS.get(key(word)) for word in set(folds.values())):
        raise ValueError(
            f"The column {quoted(options.splits)} has {listed(sorted(set(folds.values())))}. "
            "Beside train, a split takes only val and test. Leave the cell empty for a bag in none"
        )
    tested = sorted(set(folds.values()) - {_NEVER_TESTED}, key=_in_order)
    return [
        {bag: Side.TEST if fold == chosen else Side.TRAIN for bag, fold in folds.items()}
        for chosen in tested
    ]


def _in_order(fold: str) -> tuple[int, str]:
    return len(fold) if is_number(fold) else 0, fold


def _sides_of(parts: Iterable[str], options: ReadOptions) -> Mapping[str, Side]:
    """Methods make their own inner splits, so a validation set trains unless it is the test."""
    if (found := set(parts)) >= {VALIDATION, TEST}:
        options.notice(f"{options.splits}: the validation bags train, with the training bags")
    validation = Side.TRAIN if TEST in found else Side.TEST
    return {TRAIN: Side.TRAIN, VALIDATION: validation, TEST: Side.TEST}


def from_files(
    paths: list[Path], main: InputTable, keys: BagKeys, options: ReadOptions
) -> list[Sides]:
    """A split from each table with columns such as train, val and test."""
    own = replace(options, has_header=True, is_ragged=True)
    listings = {path: _listed_parts(read_table(path, main, keys, own)) for path in paths}
    cells = list(dict.fromkeys(cell for listing in listings.values() for _, cell in listing))
    by_id = keys.by_id(cells)
    match = keys.by_others(None, cells, by_id) or by_id
    kept = {bag: match.of_bag[bag] for bag in options.kept(match.of_bag)}
    if not kept:
        raise ValueError(
            f"{options.splits}: its ids, such as {listed(cells, 3)}, are none of the bags', such "
            f"as {listed(options.kept(keys.ids), 3)}"
        )
    if match.way:
        options.notice(f"{options.splits}: joined to the bags by {match.way}")
    meant, used = dict(zip(cells, match.cells, strict=True)), set(kept.values())
    if spare := [cell for cell in cells if meant[cell] not in used]:
        count = counted(len(spare), "id")
        options.notice(f"{options.splits}: lists {count} with no bag: {listed(spare, 3)}")
    by_key = [
        _sides_by_key(path, [(part, meant[cell]) for part, cell in listing], options)
        for path, listing in listings.items()
    ]
    return [{bag: sides[k] for bag, k in kept.items() if k in sides} for sides in by_key]


def _listed_parts(table: InputTable) -> list[tuple[str, str]]:
    """Each part and id that a file lists, or marks as True beside its first column of ids."""
    parts = []
    for index, name in enumerate(table.names):
        if part := PARTS.get(key(name)):
            cells = table.text(index)
            if all(cell.lower() in TRUTH for cell in cells):
                marks = zip(table.text(0), cells, strict=True)
                cells = [cell for cell, mark in marks if TRUTH[mark.lower()]]
            parts += [(part, cell) for cell in cells if cell.lower() not in MISSING]
    if len({part for part, _ in parts}) < 2:
        raise table.error(
            f"has no columns of ids such as train and test, but {listed(table.names)}. For a "
            "column of folds, give the file as a "
            + option("label_table")
            + " and name the column with "
            + option("splits")
        )
    return parts


def _sides_by_key(path: Path, parts: list[tuple[str, str]], options: ReadOptions) -> Sides:
    """Some files list their test bags for validation too. Those are only tested."""
    sides = _sides_of((part for part, _ in parts), options)
    tested = {cell for part, cell in parts if sides[part] == Side.TEST}
    if both := [cell for part, cell in parts if part == TRAIN and cell in tested]:
        raise ValueError(f"{path}: {quoted(both[0])} is listed both for training and for testing")
    return {cell: Side.TEST if cell in tested else Side.TRAIN for _, cell in parts}
