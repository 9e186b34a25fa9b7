"""Finding the columns of each bag's label, group and covariates, in the main or a joined table."""

from collections.abc import Collection, Sequence

from bagspace.io.cohort.bag_table import BagTable, Place, Places
from bagspace.io.columns.names import (
    are_split_names,
    find_many,
    find_one,
    is_bookkeeping,
    is_named_in,
    matching,
    missing_column,
    name_rank,
    only_ends_in_label,
    same_names,
    split_lists,
    usual_columns,
)
from bagspace.io.columns.numbers import is_number
from bagspace.io.columns.roles import ambiguous_role
from bagspace.io.errors import quoted
from bagspace.io.input_table import InputTable, Role, Roles
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import MULTILABEL
from bagspace.utils.messages import option

# In fewer rows, classes may all differ by chance.
_SURELY_IDS = 10


def find_places(
    tables: list[BagTable], main: BagTable, roles: Roles, options: ReadOptions
) -> Places:
    """Find each role's columns in the label tables, and a list or pattern's columns in any table.

    A role that is not found here is left to the `roles` of the main table.
    """
    places: Places = {}
    parts = [*tables, main]
    for role, name in options.per_bag_columns.items():
        having = [part for part in tables if same_names(part.table.names, name)]
        for part in (having or ([] if same_names(main.table.names, name) else tables))[:1]:
            places[role] = [Place(part, find_one(part.table, name, role))]
    taken = {main.table.names[i] for role in options.per_bag_columns for i in roles.get(role, ())}
    lists: dict[Role, Sequence[str]] = {"label": options.labels, "time": options.times}
    lists["splits"] = options.split_columns
    for role, wanted in lists.items():
        if wanted:
            places[role] = _find_listed(parts, wanted, role, taken | _names(places))
    if options.covariates:
        names = [name for part in parts for name in part.table.names]
        taken |= _names(places) | _ignored(main.table, names, options)
        if options.label is None and "*" in options.covariates:
            taken |= {name for name in names if name_rank(name, "label") is not None}
        places["covariates"] = _find_listed(parts, options.covariates, "covariates", taken)
    # If a table was given for its groups, its one other column must not replace the file's label.
    has_label = main.table.roles.get("label") or usual_columns(main.table.names, "label")
    may_guess = not (places and has_label)
    if options.label is None and (label := _unasked_label(tables, places, may_guess, options)):
        places["label"] = label
    for target in places.get("time", places.get("label", []))[:1]:
        if options.group is None and target.part.is_of_patients:
            places["group"] = [group := Place(target.part, target.part.key)]
            options.notice(
                f"In {group.table.path}, the column {quoted(group.name)} is used as the group, "
                "since the bags that share it also share their label"
            )
    return places


def _ignored(main: InputTable, names: list[str], options: ReadOptions) -> set[str]:
    """The columns that a pattern of covariates passes over. One that is named in full stays."""
    if main.has_matrix:  # Its features can be ignored too, and their names are not among these.
        wanted = split_lists(options.ignore or (), names)
        found = [index for word in wanted for index in matching(names, word)]
    else:
        found = find_many(main, names, options.ignore or (), "ignore")
    return {names[index] for index in found if not is_named_in(options.covariates, names[index])}


def _names(places: Places) -> set[str]:
    return {place.name for some in places.values() for place in some}


def _unasked_label(
    tables: list[BagTable], taken: Places, may_guess: bool, options: ReadOptions
) -> list[Place]:
    """Find a label that no option names: by its name, or as the only column that could be one."""
    every = [Place(part, index) for part in tables for index in range(len(part.table.names))]
    used = {Place(part, part.key) for part in tables}.union(*taken.values())
    free = [place for place in every if place.name and place not in used and any(place.cells)]
    usual = [free[i] for i in usual_columns([place.name for place in free], "label")]
    # If a column with a label's name is empty, no other column was meant to be the label.
    is_blank = any(name_rank(place.name, "label") == 0 for place in every)
    found = list(usual)
    if may_guess and not (usual or is_blank):
        found = [place for place in free if not _holds_ids(place)]
    if not found or options.task == MULTILABEL.name:
        return found
    if usual and not options.recipe and only_ends_in_label(usual[0].name):
        others = (place for place in free if place not in usual and not _holds_ids(place))
        found += [place for place in others if len(set(place.cells)) > 1]
    if len(found) > 1:
        raise ambiguous_role(found[0].table, "label", [place.name for place in found])
    if not usual and found[0].table.named:
        options.notice(
            f"In {found[0].table.path}, the column {quoted(found[0].name)} is used as the label. "
            "To choose another, give " + option("label")
        )
    return found


def _holds_ids(place: Place) -> bool:
    """Whether a column's name or cells show that it holds ids or folds, and not classes."""
    cells = place.cells
    all_differ = len(set(cells)) == len(cells) >= _SURELY_IDS and not any(map(is_number, cells))
    return is_bookkeeping(place.name) or all_differ or are_split_names(cells)


def _find_listed(
    parts: Sequence[BagTable], wanted: Sequence[str], keyword: str, taken: Collection[str]
) -> list[Place]:
    """Find the columns that names, patterns and lists stand for, each in the first table with it.

    A pattern passes over the tables' ids and the names that are `taken`. To name one is an error.
    """
    exact = {name for part in parts for name in part.table.names}
    keys = {part.table.names[part.key] for part in parts}
    places: dict[str, Place] = {}
    for word in split_lists(wanted, exact):
        is_pattern = "*" in word and word not in exact
        found = _named(parts, word, word in exact)
        free = {k: v for k, v in found.items() if k and k not in taken and k not in keys}
        if not (free if is_pattern else found):
            names = list(dict.fromkeys(name for part in parts for name in part.table.names))
            raise missing_column(
                parts[0].table, names if parts[1:] else parts[0].table.names, word, keyword
            )
        if not free:
            raise ValueError(option(keyword) + f" names {quoted(word)}, which has another role")
        places |= free
    return list(places.values())


def _named(parts: Sequence[BagTable], word: str, is_exact: bool) -> dict[str, Place]:
    found: dict[str, Place] = {}
    for part in parts:
        names = part.table.names
        exact = [index for index, name in enumerate(names) if name == word]
        for index in exact if is_exact else matching(names, word):
            first = found.setdefault(names[index], Place(part, index))
            if first.name and first.part is part and first.index != index:
                raise part.table.repeated_name(first.name)
    return found
