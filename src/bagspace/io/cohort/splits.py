"""Reading splits that were made elsewhere: files of ids, or columns of folds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bagspace.bags.splits import Side
from bagspace.io.cohort.bag_table import BagColumn, BagMetadata, BagTable
from bagspace.io.cohort.joins import BagKeys, find_key, read_table, stack_by_key
from bagspace.io.cohort.values import is_missing
from bagspace.io.columns.names import PARTS, TEST, TRAIN, VALIDATION, is_fold, snake_case
from bagspace.io.columns.numbers import MISSING, TRUTH, is_number
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.ids import plain_key
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions
from bagspace.io.split_folder import split_files, tables_in
from bagspace.utils.messages import option

_NEVER_TESTED = "-1"  # As in scikit-learn's PredefinedSplit, and in a study's own splits.

Sides = dict[str, Side]  # For one split, whether each bag trains or is tested.


@dataclass(frozen=True)
class _Listing:
    """One split as it is written: pairs of a part, such as "train", and an id.

    `column` is the name of the column of ids, unless each part has its own.
    """

    source: str
    parts: list[tuple[str, str]]
    column: str | None = None


def read_sides(
    main: BagTable, keys: BagKeys, metadata: BagMetadata, options: ReadOptions
) -> list[Sides] | None:
    """The splits that were asked for, if any. A bag that is in none of them is left out."""
    kept = options.kept(keys.ids)
    if (path := options.splits_path) is not None:
        sides = _from_files(split_files(path), main, keys, options)
    elif columns := [column for role, column in metadata.by_column if role == "splits"]:
        is_alone = len(columns) == 1
        sides = [s for column in columns for s in _from_column(column, kept, is_alone, options)]
    else:
        return None
    lacking = [bag for bag in kept if not any(bag in split for split in sides)]
    fault = _given(options) + f"no split has the bags {listed(lacking, 5)}"
    options.leave_out(lacking, "no split", fault)
    # Splits that share a test set may differ only in which of the other bags validate.
    distinct = [split for number, split in enumerate(sides) if split not in sides[:number]]
    if len(distinct) < len(sides):
        options.notice(
            _given(options)
            + "some splits train and test on the same bags. They count as one, which leaves "
            f"{len(distinct)} of the {len(sides)} splits"
        )
    return distinct


def _given(options: ReadOptions) -> str:
    """The start of a message about the splits, which may be a file or a column."""
    return "With " + option("splits", str(options.splits)) + ", "


def _from_column(
    column: BagColumn, bags: list[str], is_alone: bool, options: ReadOptions
) -> list[Sides]:
    """A column of train and test gives one split. Any other gives a split for each value."""
    folds = {bag: column.values[bag] for bag in bags if bag in column.values}
    if not is_alone or TRAIN in (PARTS.get(snake_case(word)) for word in set(folds.values())):
        source = column.table.column_name(column.index)
        return [_sides(_Listing(source, _parts(source, folds.values(), folds)), options)]
    words = sorted(fold for fold in set(folds.values()) if not is_number(fold))
    if is_fold(column.name) and 0 < len(words) < len(set(folds.values())):
        raise ReadError(
            f"In {column.table.path}, the folds in {quoted(column.name)} are numbers and also "
            f"{listed(words)}. Give each bag a number, or leave its cell empty if it is in no fold"
        )
    tested = [fold for fold in set(folds.values()) if plain_key(fold) != _NEVER_TESTED]
    return [
        {bag: Side.TEST if fold == chosen else Side.TRAIN for bag, fold in folds.items()}
        for chosen in sorted(tested, key=lambda fold: (len(fold) * is_number(fold), fold))
    ]


def _parts(source: str, words: Iterable[str], ids: Iterable[str]) -> list[tuple[str, str]]:
    """Pair each id with the part that its word names. An id without a word is in no part."""
    pairs = [(word, name) for word, name in zip(words, ids, strict=True) if not is_missing(word)]
    if others := sorted({word for word, _ in pairs if snake_case(word) not in PARTS}):
        raise ReadError(
            f"{source} has {listed(others)}, but the cells of a split must be train, val or test. "
            "Leave the cell empty for a bag that is in none of these"
        )
    return [(PARTS[snake_case(word)], name) for word, name in pairs]


def _sides(listing: _Listing, options: ReadOptions) -> Sides:
    """Say of each id whether it trains or is tested.

    Methods make their own inner splits, so the validation bags train. They are tested only if there
    are no test bags. A bag that is listed for both validation and testing is tested.
    """
    if (found := {part for part, _ in listing.parts}) >= {VALIDATION, TEST}:
        options.notice(
            _given(options)
            + "the validation bags are added to the training bags, because each method makes its "
            "own validation splits"
        )
    test = TEST if TEST in found else VALIDATION
    tested = {cell for part, cell in listing.parts if part == test}
    if both := [cell for part, cell in listing.parts if part == TRAIN and cell in tested]:
        raise ReadError(
            f"In {listing.source}, {quoted(both[0])} is listed both for training and for testing. "
            "Remove it from one of them"
        )
    return {cell: Side.TEST if cell in tested else Side.TRAIN for _, cell in listing.parts}


def _from_files(
    paths: list[Path], main: BagTable, keys: BagKeys, options: ReadOptions
) -> list[Sides]:
    listings = [
        listing
        for path in paths
        for listing in (_in_folder if path.is_dir() else _in_table)(path, main, keys, options)
    ]
    cells = list(dict.fromkeys(cell for listing in listings for _, cell in listing.parts))
    by_id = keys.by_id(cells)
    match = keys.by_others(listings[0].column, cells, by_id) or by_id
    kept = {bag: match.of_bag[bag] for bag in options.kept(match.of_bag)}
    if not kept:
        raise ReadError(
            f"The ids in {options.splits}, such as {listed(cells, 3)}, match none of the bags' "
            f"ids, such as {listed(options.kept(keys.ids), 3)}"
        )
    if match.way:
        options.notice(f"The ids in {options.splits} were joined to the bags by {match.way}")
    meant, used = dict(zip(cells, match.cells, strict=True)), set(kept.values())
    if spare := [cell for cell in cells if meant[cell] not in used]:
        count = counted(len(spare), "id")
        options.notice(f"{options.splits} lists {count} with no bag: {listed(spare, 3)}")
    by_key = [
        _sides(replace(one, parts=[(part, meant[cell]) for part, cell in one.parts]), options)
        for one in listings
    ]
    return [{bag: sides[k] for bag, k in kept.items() if k in sides} for sides in by_key]


def _in_folder(
    folder: Path, main: BagTable, keys: BagKeys, options: ReadOptions
) -> Iterator[_Listing]:
    """One split from tables such as train.csv and test.csv, each with a row per bag or patient."""
    files = _files_of_parts(folder, options)
    tables = [read_table(file, main.table, keys, options) for file in files]
    whole = stack_by_key(tables, main, keys, options)
    index, _ = find_key(whole, main, keys, options)
    words = [p for p, table in zip(files.values(), tables, strict=True) for _ in range(len(table))]
    yield _listing(str(folder), words, whole, index)


def _files_of_parts(folder: Path, options: ReadOptions) -> Mapping[Path, str]:
    """Map each file to its part. Files like test_site1.csv count only if there is no test.csv."""
    named = {file: PARTS.get(snake_case(file.stem).partition("_")[0]) for file in tables_in(folder)}
    plain = {PARTS.get(snake_case(file.stem)) for file in named}
    files = {
        f: p for f, p in named.items() if p and (p not in plain or snake_case(f.stem) in PARTS)
    }
    if not files:
        raise ReadError(f"{folder} has no table of a split, such as train.csv and test.csv")
    if others := [file.name for file, part in named.items() if part and file not in files]:
        options.notice(
            f"In {options.splits}, these files are not read as part of a split: {listed(others)}"
        )
    if pooled := [file.name for file in files if snake_case(file.stem) not in PARTS]:
        options.notice(
            f"In {options.splits}, the first word of these files' names says which part of the "
            f"split they are: {listed(pooled)}"
        )
    return files


def _in_table(
    path: Path, main: BagTable, keys: BagKeys, options: ReadOptions
) -> Iterator[_Listing]:
    """One split from columns headed train and test, or one from each column of those words."""
    table = read_table(path, main.table, keys, replace(options, has_header=True, is_ragged=True))
    parts = _under_headings(table)
    if len({part for part, _ in parts}) > 1:
        yield _Listing(str(path), parts)
        return
    if not (columns := [i for i in range(len(table.names)) if _holds_parts(table, i)]):
        advice = "For a column of folds, give the file as a " + option("label_table")
        advice += " and name the column with " + option("splits")
        raise table.error(
            "has no columns of ids that are headed train and test, and no column that holds those "
            f"words. Its columns are {listed(table.names)}. " + advice
        )
    index, _ = find_key(table, main, keys, options)
    options.notice(
        f"Read {counted(len(columns), 'split')} from {path}, in the columns {table.listed(columns)}"
    )
    for column in columns:
        yield _listing(table.column_name(column), table.text(column), table, index)


def _listing(source: str, words: list[str], table: InputTable, index: int) -> _Listing:
    parts = _parts(source, words, table.text(index))
    return _Listing(source, [pair for pair in parts if pair[1]], table.names[index])


def _holds_parts(table: InputTable, index: int) -> bool:
    """Whether a column is meant to hold train and test. A mistyped cell is reported later."""
    are_parts = [snake_case(cell) in PARTS for cell in table.text(index) if not is_missing(cell)]
    return any(are_parts) and (is_fold(table.names[index]) or 2 * sum(are_parts) > len(are_parts))


def _under_headings(table: InputTable) -> list[tuple[str, str]]:
    """Pairs of a part and an id, from columns headed train or test that hold ids or True/False."""
    parts = {i: part for i, name in enumerate(table.names) if (part := PARTS.get(snake_case(name)))}
    others = [index for index in range(len(table.names)) if index not in parts]
    found = []
    for index, part in parts.items():
        cells = table.text(index)
        if others and all(cell.lower() in TRUTH for cell in cells):
            marks = zip(table.text(others[0]), cells, strict=True)
            cells = [cell for cell, mark in marks if TRUTH[mark.lower()]]
        found += [(part, cell) for cell in cells if cell.lower() not in MISSING]
    return found
