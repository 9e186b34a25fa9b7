"""Joining a table with a row per bag or per patient to the bags.

One of its columns must match the bags' ids, their patients, or the start of their ids.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from bagspace.io.cohort.bag_table import BagTable, factorize
from bagspace.io.columns.names import (
    caseless,
    is_group,
    is_id,
    name_rank,
    same_names,
    snake_case,
    usual_columns,
)
from bagspace.io.columns.numbers import are_numbers
from bagspace.io.columns.roles import at_most_one, with_composite_key
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.formats.registry import CSV, FOLDER, detect
from bagspace.io.ids import Spellings, plain_key, starts, unify
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions
from bagspace.io.stacking import stacked
from bagspace.utils.messages import option


@dataclass(frozen=True)
class Match:
    """How a column's cells match the bags.

    Attributes
    ----------
    cells : list of str
        The key that each cell means.
    of_bag : dict
        The key of each bag that has one in the column.
    way : str or None
        How they match, in words for a message. It is None if the keys are the bags' own ids.
    """

    cells: list[str]
    of_bag: dict[str, str]
    way: str | None = None

    def __len__(self) -> int:
        return len(self.of_bag)


class BagKeys:
    """Every way in which a table may refer to the bags: by id, by an id's prefix or by a column."""

    def __init__(self, ids: list[str], *, are_files: bool) -> None:
        self.ids = ids
        self._own = Spellings(ids, are_files=are_files)
        self._starts = {name: starts(name.rpartition("/")[2]) for name in ids}
        self._any_start = {start for some in self._starts.values() for start in some}
        self._columns: dict[str, tuple[Mapping[str, str], Spellings]] = {}

    def add(self, name: str, values: Mapping[str, str]) -> None:
        """Let later tables refer to the bags through a column, such as their patients'."""
        self._columns.setdefault(name, (values, Spellings(values.values(), are_loose=True)))

    def columns_like(self, name: str | None) -> list[str]:
        """The known columns that are named like `name`. None stands for a column of patients."""
        is_patient = name is None or is_group(name)
        return [
            known
            for known in self._columns
            if snake_case(known) == snake_case(name or "") != "" or (is_patient and is_group(known))
        ]

    def __contains__(self, cell: object) -> bool:
        """Whether a cell refers to a bag, so that its row is no header."""
        if self._own.find(text := str(cell)):
            return True
        # A header may well say "slide", which is how the id slide_1 starts.
        others = (spellings.find(text) for _, spellings in self._columns.values())
        return any(map(str.isdigit, text)) and (text in self._any_start or any(others))

    def by_id(self, cells: Sequence[str]) -> Match:
        return _match(cells, self._own, {name: name for name in self.ids})

    def by_others(self, name: str | None, cells: Sequence[str], by_id: Match) -> Match | None:
        """Match the cells by another column or by a prefix, if that reaches more bags than `by_id`.

        The cells' column has this `name`. It is None if the column may hold anything.
        """
        # Numbers can match by chance, so the names of the two columns must agree too.
        known = self.columns_like(name) if are_numbers(cells) else self._columns
        ways = [
            _match(cells, self._columns[column][1], self._columns[column][0], f"their {column!r}")
            for column in known
        ]
        if best := max(ways, key=len, default=None):
            return best if len(best) > len(by_id) else None
        is_of_patients = bool(name and is_group(name))
        cells = unify(list(cells), plain_key) if is_of_patients else cells
        spellings = Spellings(cells, are_loose=is_of_patients)
        longest = {
            bag: next(filter(None, map(spellings.find, (bag, *some))), None)
            for bag, some in self._starts.items()
        }
        found = {bag: start for bag, start in longest.items() if start}
        # Unless the rows are patients, s1_rescan must not be given the row of s1 for lack of its
        # own.
        if len(found) > len(by_id) * (1 if is_of_patients else 2):
            return Match(list(cells), found, "the start of their ids")
        return None


def _match(
    cells: Sequence[str], spellings: Spellings, keys: Mapping[str, str], way: str | None = None
) -> Match:
    meant = {cell: spellings.find(cell) or cell for cell in set(cells)}
    present = set(meant.values())
    found = {bag: value for bag, value in keys.items() if value in present}
    return Match([meant[cell] for cell in cells], found, way)


def bag_keys(main: BagTable, options: ReadOptions) -> BagKeys:
    """The bags' ids, and the main table's other columns of ids."""
    keys = BagKeys(main.keys, are_files=main.table.is_folder)
    if not (options.label_table or options.splits_path):
        return keys  # No table will refer to those columns, which may be long.
    for index, name in enumerate(main.table.names):
        if index != main.key and _is_key(name, options) and (values := main.if_constant(index)):
            keys.add(name, values)
    return keys


def join_all(
    paths: list[Path], main: BagTable, keys: BagKeys, options: ReadOptions
) -> list[BagTable]:
    """Join each label table. One of patients may reach the bags through another of slides."""
    read = [read_table(path, main.table, keys, options) for path in dict.fromkeys(paths)]
    stacks = _stacks(read, main, keys, options)
    joined: dict[int, BagTable] = {}
    while pending := [number for number in range(len(stacks)) if number not in joined]:
        # Each join adds keys, which help to tell a header from data, so the tables are read again.
        files = (
            read if not joined else [read_table(t.path, main.table, keys, options) for t in read]
        )
        tables = {
            n: stack_by_key([files[i] for i in stacks[n]], main, keys, options) for n in pending
        }
        found = {n: (table, *find_key(table, main, keys, options)) for n, table in tables.items()}
        table, index, match = found[number := max(found, key=lambda n: _join_priority(*found[n]))]
        codes, distinct = factorize(match.cells)
        part = BagTable(table, index, codes, distinct, match.of_bag, match.way is not None)
        _report(part, main, match, options)
        joined[number] = part
        for other, name in enumerate(table.names):
            is_new = other != index or part.is_shared
            if (
                is_new
                and _could_be_key(table, other, options)
                and (values := part.if_constant(other))
            ):
                keys.add(name, values)
    return [joined[number] for number in sorted(joined)]


def _stacks(
    tables: list[InputTable], main: BagTable, keys: BagKeys, options: ReadOptions
) -> list[list[int]]:
    """Group the tables that continue each other, and return the positions of each group's tables.

    Two are stacked if they have the same columns, or if they share a column and no bag.
    """
    if len(tables) == 1:
        return [[0]]
    columns = [{*map(caseless, table.names)} - {""} for table in tables]
    bags = [find_key(table, main, keys, options)[1].of_bag.keys() for table in tables]

    def continues(i: int, j: int) -> bool:
        are_alike = tables[i].named and columns[i] == columns[j]
        are_apart = bags[i] and bags[j] and bags[i].isdisjoint(bags[j])
        return are_alike or bool(are_apart and columns[i] & columns[j])

    stacks: list[list[int]] = []
    for i in range(len(tables)):
        if stack := next((s for s in stacks if any(continues(i, j) for j in s)), None):
            stack.append(i)
        else:
            stacks.append([i])
    return stacks


def stack_by_key(
    tables: list[InputTable], main: BagTable, keys: BagKeys, options: ReadOptions
) -> InputTable:
    """Stack tables about the bags. Their columns of ids become one, whatever each is called."""
    if len(tables) == 1:
        return tables[0]
    found = [(table, *find_key(table, main, keys, options)) for table in tables]
    largest, place, best = max(found, key=lambda one: len(one[2]))
    name, renamed = largest.names[place], []
    for table, index, match in found:
        names = list(table.names)
        if match and match.way == best.way and caseless(name) not in map(caseless, names):
            names[index] = name
        renamed.append(replace(table, names=names))
    return stacked(renamed, Path(" + ".join(str(table.path) for table in tables)))


def columns_in_label_table(
    table: InputTable, columns: list[int], options: ReadOptions
) -> list[int]:
    """Of these `columns` of the main table, those whose values a label table also holds.

    If the label table has some of them under the same name, only those are returned.
    """
    found, named = [], []
    for index, path in product(columns, options.label_table):
        keys = BagKeys(list(dict.fromkeys(table.text(index))), are_files=False)
        other = read_table(path, table, keys, replace(options, notices=[]))
        for own in range(len(other.names)):
            if 2 * len(keys.by_id(other.text(own))) > max(2, min(len(keys.ids), len(other))):
                found.append(index)
                named += (
                    [index]
                    if snake_case(other.names[own]) == snake_case(table.names[index])
                    else []
                )
    return list(dict.fromkeys(named or found))


def _join_priority(table: InputTable, index: int, match: Match) -> tuple[bool, bool, bool]:
    """Join a table of slides before one of patients, since it may say whose each slide is."""
    return len(match) > 0, match.way is None, not is_group(table.names[index])


def read_table(path: Path, main: InputTable, keys: BagKeys, options: ReadOptions) -> InputTable:
    """Read a table about the bags of `main`."""
    # These options describe the main file. A folder has no sheets, so there they are the table's.
    own = replace(options, format=None, sheet=options.sheet if main.sheet is None else None)
    if (kind := detect(path, own)) is FOLDER:
        raise ReadError(
            f"{path} is a folder, but "
            + option("label_table")
            + " takes a CSV, .xlsx or Parquet file"
        )
    own.bag_ids = keys
    own.bags_sheet = main.sheet if path.samefile(main.path) else None
    return with_composite_key((kind if kind.is_table else CSV).read(path, own), options)


def _is_key(name: str, options: ReadOptions) -> bool:
    return is_id(name) or _is_asked(name, options)


def _is_asked(name: str, options: ReadOptions) -> bool:
    asked = (options.bag, *(options.bag or "").split(","), options.group, options.merge_by)
    return any(wanted and snake_case(wanted) == snake_case(name) for wanted in asked)


def _could_be_key(table: InputTable, index: int, options: ReadOptions) -> bool:
    """Whether another table could refer to the bags by this column, as it cannot by their age."""
    if _is_key(table.names[index], options):
        return True
    cells = [*set(table.text(index)) - {""}]
    return len(cells) > max(2, len(table) / 3) and not are_numbers(cells)


def _tells_rows_apart(table: InputTable, index: int, options: ReadOptions) -> bool:
    """Whether a column has enough different values to be a key.

    A column of patients or bags needs two. Any other, such as one of projects, needs more than a
    third as many as there are rows.
    """
    name, n_values = table.names[index], len(set(table.text(index)) - {""})
    if is_group(name) or name_rank(name, "bag") is not None or _is_asked(name, options):
        return n_values > 1 or len(table) == 1
    return n_values > max(1, len(table) / 3) and _could_be_key(table, index, options)


def find_key(
    table: InputTable, main: BagTable, keys: BagKeys, options: ReadOptions
) -> tuple[int, Match]:
    """Find the column that says which bags each row is about. If none does, the match is empty."""
    columns = range(len(table.names))
    own = main.table.names[main.key]
    if len(possible := same_names(table.names, options.bag or own)) != 1:
        possible = [i for i in columns if is_group(own) or _may_hold_ids(table, i, keys)]
    index, by_id = _by_id(table, possible, keys)
    if len(by_id) == len(keys.ids):
        return index, by_id
    # In a table with a row per bag, a bag that has no row must not get its patient's.
    is_of_bags = len(by_id) > 0 and not is_group(table.names[index])
    others = [
        (other, match)
        for other in columns
        if _tells_rows_apart(table, other, options)
        and (match := keys.by_others(table.names[other], table.text(other), by_id))
        and (not is_of_bags or len(match) > 2 * len(by_id))
    ]
    return max(
        others,
        key=lambda found: (len(found[1]), len(set(found[1].of_bag.values()))),
        default=(index, by_id),
    )


def _may_hold_ids(table: InputTable, index: int, keys: BagKeys) -> bool:
    """Rule out a column of numbered patients, whose numbers may match numbered bags by chance."""
    return not (keys.columns_like(table.names[index]) and are_numbers(table.text(index)))


def _by_id(table: InputTable, columns: list[int], keys: BagKeys) -> tuple[int, Match]:
    """Of these columns, the one that holds most of the bags' own ids."""
    matches = {index: keys.by_id(table.text(index)) for index in columns}
    most = max(map(len, matches.values()), default=0)
    # R and pandas number the rows in a column without a name.
    counts = [i for i in columns if not table.names[i] and are_numbers(table.text(i))]
    rivals = [i for i in columns if i not in counts and 2 * len(matches[i]) > most]
    if counts and any(len(set(matches[i].cells)) == len(table) for i in rivals):
        return _by_id(table, [index for index in columns if index not in counts], keys)
    usual = usual_columns(table.names, "bag", columns)
    best = [index for index in columns if len(matches[index]) == most > 0 or len(columns) == 1]
    # Numbers match ids by chance, so a usual name counts for more than any but a full match.
    if usual and (most < len(keys.ids) or any(matches[index] for index in usual)):
        is_text = not all(are_numbers([*matches[index].of_bag]) for index in best)
        best = usual_columns(table.names, "bag", best) or (best if is_text else usual)
    if not best:
        return 0, Match([], {})
    if not most:
        best = best[:1]
    distinct = {tuple(matches[index].cells): index for index in reversed(best)}
    index = at_most_one(table, "bag", sorted(distinct.values()))[0]
    return index, matches[index]


def _report(part: BagTable, main: BagTable, match: Match, options: ReadOptions) -> None:
    """Say how the table was joined, and which bags and rows have no partner."""
    table, used = part.table, set(part.of_bag.values())
    if not match.cells:
        raise table.error(
            f"has no column that holds bag ids such as {listed(main.keys, 3)}. Its columns are "
            f"{listed(table.names)}"
        )
    column, own = table.names[part.key], main.table.names[main.key]
    is_doubtful = is_group(column) and not is_group(own) and are_numbers(match.cells)
    if match.way or (is_doubtful and not options.bag):
        way = match.way or "their own ids"
        options.notice(
            f"The column {quoted(column)} of {table.path} was joined to the bags by {way}"
        )
    spare = [key for key in part.keys if key not in used]
    lacking = "file" if main.table.is_folder else "bag"
    extra = f"lists {counted(len(spare), 'id')} with no {lacking}: {listed(spare, 5)}"
    if not (unlisted := [bag for bag in main.keys if bag not in part.of_bag]):
        if spare:
            options.notice(f"{table.path} {extra}. Those rows are not used")
        return
    fault = f"{table.path} has no row for the bags {listed(unlisted, 5)}"
    fault += f". It {extra}" if spare else ""
    alike = {name.casefold().lstrip("0"): name for name in spare}
    for name in unlisted:
        if twin := alike.get(name.casefold().lstrip("0")):
            fault += f". Ids are compared as text, so {quoted(name)} is not {quoted(twin)}"
            break
    if not used:
        raise ReadError(fault)
    options.leave_out(unlisted, "no row", fault)
