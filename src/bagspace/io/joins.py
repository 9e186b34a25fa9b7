"""Labels and groups from a second table, joined by bag id."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from bagspace.io.columns.names import find_one, same_names, usual_columns
from bagspace.io.columns.roles import only
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.formats.registry import CSV, FOLDER, detect
from bagspace.io.input_table import InputTable, Role
from bagspace.io.labels import complete, group_values, label_values, number_ids, per_bag
from bagspace.io.options import Name, ReadOptions

_FILE_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}(\.gz)?$")


@dataclass
class Joined:
    """For the roles "label" and "group", a value for each bag and the column's name."""

    values: dict[Role, NDArray[Any]] = field(default_factory=dict)
    names: dict[Role, str] = field(default_factory=dict)


def join(main: InputTable, bag_column: str, ids: list[str], options: ReadOptions) -> Joined:
    """What the label table says, if there is one, in the order of the `main` file's `ids`."""
    if not options.label_table:
        return Joined()
    known = {_normal(name): name for name in ids} | {name: name for name in ids}
    table = _read(Path(options.label_table), main, known, options)
    by_file = main.path.is_dir()
    bag = _id_column(table, options.bag or bag_column, known, by_file)
    texts = [_resolve(text, known, by_file) for text in table.text(bag)]
    codes, listed_ids = number_ids(table, bag, texts)
    _check_ids(main, table, ids, listed_ids, options)
    position = {name: index for index, name in enumerate(listed_ids)}
    joined = Joined()
    for role, index in _columns(main, table, bag, options).items():
        cells = (
            label_values(table, index, options) if role == "label" else group_values(table, index)
        )
        values = per_bag(table, index, cells, codes, listed_ids, role)
        joined.values[role] = complete(table, [values[position[name]] for name in ids], ids, role)
        joined.names[role] = table.names[index]
    return joined


def _read(path: Path, main: InputTable, known: dict[str, str], options: ReadOptions) -> InputTable:
    # These options describe the main file. A folder has no sheets, so there they are the table's.
    own = replace(options, format=None, sheet=options.sheet if main.sheet is None else None)
    if (kind := detect(path, own)) is FOLDER:
        raise ReadError(f"{path}: is a folder; label_table= takes a CSV, .xlsx or Parquet file")
    own.bag_ids = known
    own.bags_sheet = main.sheet if path.samefile(main.path) else None
    return (kind if kind.is_table else CSV).read(path, own)


def _normal(name: str) -> str:
    """macOS spells the é of a file's name in two characters, and pasted text has odd spaces."""
    return unicodedata.normalize("NFKC", name)


def _resolve(text: str, known: dict[str, str], by_file: bool) -> str:
    """The bag that a cell means. A folder's bag may be listed as slides/a.svs or a.npy."""
    spellings = [text, name := _normal(text)]
    if by_file:
        base = re.split(r"[/\\]", name)[-1]
        spellings += [base, _FILE_SUFFIX.sub("", base)]
    return next((known[spelling] for spelling in spellings if spelling in known), text)


def _id_column(table: InputTable, name: str, known: dict[str, str], by_file: bool) -> int:
    """The column named as the bags' own, or else the one that holds most of their ids."""
    if len(found := same_names(table.names, name)) == 1:
        return found[0]
    ids, columns = set(known.values()), range(len(table.names))
    hits = [
        len(ids & {_resolve(text, known, by_file) for text in set(table.text(index))})
        for index in columns
    ]
    usual = usual_columns(table.names, "bag", columns)
    best = [index for index in columns if hits[index] == max(hits) > 0]
    # Numbers match ids by chance, so a usual name counts for more than any but a full match.
    if usual and (max(hits) < len(ids) or any(hits[index] for index in usual)):
        best = usual_columns(table.names, "bag", best) or usual
    if not best:
        raise table.error(
            f"no column holds bag ids such as {listed(list(known), 3)}. "
            f"It has {listed(table.names)}"
        )
    distinct = {tuple(table.text(index)): index for index in reversed(best)}
    return only(table, "bag", sorted(distinct.values()))[0]


def _check_ids(
    main: InputTable, table: InputTable, ids: list[str], found: list[str], options: ReadOptions
) -> None:
    present, wanted = set(found), set(ids)
    unlisted = [name for name in ids if name not in present]
    spare = [name for name in found if name not in wanted]
    by_file = main.path.is_dir()
    faults = []
    if unlisted:
        faults.append(f"has no row for the bags {listed(unlisted, 20)}")
    if spare:
        lacking = "file" if by_file else "bag"
        faults.append(f"lists ids with no {lacking} in {main.path}: {listed(spare, 20)}")
    loose = {name.casefold().lstrip("0"): name for name in spare}
    for name in unlisted:
        if twin := loose.get(name.casefold().lstrip("0")):
            faults.append(f"ids are compared as text, so {quoted(name)} is not {quoted(twin)}")
            break
    # One label table often serves a training and a test file, but a lost file is a fault.
    if unlisted or (spare and by_file):
        raise table.error("; ".join(faults))
    if spare:
        options.notice(f"{table.path}: {faults[0]}")


def _columns(
    main: InputTable, table: InputTable, bag: int, options: ReadOptions
) -> dict[Role, int]:
    """The label and group columns. One that the table lacks is left to the main file."""
    columns: dict[Role, int] = {}
    asked: dict[Role, Name] = {"group": options.group, "label": options.label}
    for role, name in asked.items():
        if name and (same_names(table.names, name) or not same_names(main.names, name)):
            columns[role] = find_one(table, name, role)
    if options.label is None:
        free = [i for i in range(len(table.names)) if i != bag and i != columns.get("group")]
        free = [index for index in free if table.names[index] and any(table.text(index))]
        found = usual_columns(table.names, "label", free) or free
        if found:
            columns["label"] = only(table, "label", found)[0]
        elif not columns:
            raise table.error("has no column of labels")
    return columns
