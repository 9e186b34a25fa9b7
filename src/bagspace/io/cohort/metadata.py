"""Finding the columns of each bag's label, group and covariates, in the main or a joined table."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from bagspace.io.cohort import values
from bagspace.io.cohort.bag_table import BagTable, PerBag, Place
from bagspace.io.cohort.covariates import covariate
from bagspace.io.cohort.joined_labels import joined_labels
from bagspace.io.columns.names import (
    absent,
    find_many,
    find_one,
    is_bookkeeping,
    is_named_in,
    matching,
    names_sides,
    only_ends_in_label,
    rank,
    same_names,
    split_lists,
    usual_columns,
)
from bagspace.io.columns.numbers import is_number
from bagspace.io.columns.roles import several
from bagspace.io.errors import quoted
from bagspace.io.input_table import InputTable, Role, Roles
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import MULTILABEL, REGRESSION
from bagspace.utils.messages import option

# In fewer rows, classes may all differ by chance.
_SURELY_IDS = 10

Places = dict[Role, list[Place]]


@dataclass(frozen=True)
class BagColumn:
    """A column that has one value for each bag, such as its label, and where that column is."""

    values: PerBag
    table: InputTable
    index: int
    label: str | None = None  # Which one it is, of the several labels that the cells hold.

    @property
    def name(self) -> str:
        return self.label or self.table.names[self.index]


@dataclass
class BagMetadata:
    """What the tables say of each bag: its label, group, time, event, fold and covariates.

    Attributes
    ----------
    by_role : dict
        The column of each role that has just one.
    lists : dict
        The columns of each role that has several, as covariates do.
    instance_labels : ndarray or None
        A label for each row of the main table.
    """

    by_role: dict[Role, BagColumn] = field(default_factory=dict)
    lists: dict[Role, list[BagColumn]] = field(default_factory=dict)
    instance_labels: NDArray[np.int64] | None = None

    @property
    def events(self) -> PerBag:
        """1 for a bag with the event and 0 for a censored one, from either kind of column."""
        return (self.by_role.get("event") or self.by_role["censored"]).values

    @property
    def by_column(self) -> list[tuple[Role, BagColumn]]:
        listed = ((role, column) for role, some in self.lists.items() for column in some)
        return [*self.by_role.items(), *listed]


def find_places(
    tables: list[BagTable], main: BagTable, roles: Roles, options: ReadOptions
) -> Places:
    """The columns of the joined tables that have a role, and those of any table that are listed.

    What they lack is left to the `roles` of the main table.
    """
    places: Places = {}
    for role, name in options.per_bag_columns.items():
        having = [part for part in tables if same_names(part.table.names, name)]
        for part in (having or ([] if same_names(main.table.names, name) else tables))[:1]:
            places[role] = [(part, find_one(part.table, name, role))]
    taken = {main.table.names[i] for role in options.per_bag_columns for i in roles.get(role, ())}
    lists: dict[Role, Sequence[str]] = {"label": options.labels, "time": options.times}
    lists["splits"] = options.split_columns
    for role, wanted in lists.items():
        if wanted:
            places[role] = find_listed([*tables, main], wanted, role, taken | _names(places))
    if options.covariates:
        taken |= _names(places) | _ignored([*tables, main], options)
        if options.label is None and "*" in options.covariates:
            taken |= {
                n for p in (*tables, main) for n in p.table.names if rank(n, "label") is not None
            }
        places["covariates"] = find_listed([*tables, main], options.covariates, "covariates", taken)
    # What is left over in a table that is there for its groups does not replace a label.
    has_label = main.table.roles.get("label") or usual_columns(main.table.names, "label")
    may_guess = not (places and has_label)
    if options.label is None and (label := _unasked_label(tables, places, may_guess, options)):
        places["label"] = label
    for part, _ in places.get("time", places.get("label", []))[:1]:
        if options.group is None and part.is_of_patients:
            places["group"] = [(part, part.key)]
            options.notice(
                f"{part.table.path}: took {quoted(part.table.names[part.key])} for the group, "
                "since its bags share a label"
            )
    return places


def _ignored(parts: list[BagTable], options: ReadOptions) -> set[str]:
    """The columns that a pattern of covariates passes over. One that is named in full stays."""
    names, main = [name for part in parts for name in part.table.names], parts[-1].table
    if main.has_matrix:  # Its features can be ignored too, and their names are not among these.
        wanted = split_lists(options.ignore or (), names)
        found = [index for word in wanted for index in matching(names, word)]
    else:
        found = find_many(main, names, options.ignore or (), "ignore")
    return {names[index] for index in found if not is_named_in(options.covariates, names[index])}


def _names(places: Places) -> set[str]:
    return {part.table.names[index] for some in places.values() for part, index in some}


def _unasked_label(
    tables: list[BagTable], taken: Places, may_guess: bool, options: ReadOptions
) -> list[Place]:
    """The column with the most usual name, or else the only one that could hold labels."""
    used = {(id(part), index) for some in taken.values() for part, index in some}
    free = [
        (part, index)
        for part in tables
        for index, name in enumerate(part.table.names)
        if name
        and index != part.key
        and (id(part), index) not in used
        and any(part.table.text(index))
    ]
    usual = usual_columns([part.table.names[index] for part, index in free], "label")
    found = [free[position] for position in usual]
    # An empty column that is named as labels are shows that no other column was meant.
    is_blank = any(rank(name, "label") == 0 for part in tables for name in part.table.names)
    if may_guess and not (usual or is_blank):
        found = [(part, index) for part, index in free if not _holds_ids(part.table, index)]
    if not found or options.task == MULTILABEL.name:
        return found
    if usual and not options.recipe and only_ends_in_label(found[0][0].table.names[found[0][1]]):
        found += [
            (part, index)
            for position, (part, index) in enumerate(free)
            if position not in usual
            and not _holds_ids(part.table, index)
            and len(set(part.table.text(index))) > 1
        ]
    table, names = found[0][0].table, [part.table.names[index] for part, index in found]
    if len(found) > 1:
        raise several(table, "label", names)
    if not usual and table.named:
        options.notice(
            f"{table.path}: took {quoted(names[0])} for the label; or give " + option("label")
        )
    return found


def _holds_ids(table: InputTable, index: int) -> bool:
    """Whether its name or its cells show that a column tells bags or folds apart, not classes."""
    cells = table.text(index)
    all_differ = len(set(cells)) == len(cells) >= _SURELY_IDS and not any(map(is_number, cells))
    return is_bookkeeping(table.names[index]) or all_differ or names_sides(cells)


def read_metadata(
    main: BagTable, roles: Roles, places: Places, options: ReadOptions
) -> BagMetadata:
    """Read the columns that have a role: in `places`, or else in the main table's `roles`."""
    metadata = BagMetadata()
    for index in roles["instance_label"]:
        metadata.instance_labels = values.instance_labels(main.table, index, options)
    own = dict(roles)
    if options.label is None and not roles.get("label"):
        own["label"] = roles["instance_label"]
    for role in ("label", "group", "merge_by", "splits"):
        found = places.get(role) or [(main, index) for index in own.get(role, ())]
        if role == "label" and (labels := _several_labels(found, main, options)):
            metadata.lists[role] = labels
            continue
        if role == "splits" and found[1:]:
            metadata.lists[role] = [
                BagColumn(_values(role, part, i, main, metadata, options) or {}, part.table, i)
                for part, i in found
            ]
            continue
        for part, index in found:
            if remark := part.table.remarks.get(index):
                options.notice(f"{part.table.path}: {remark}")
            if (read := _values(role, part, index, main, metadata, options)) is not None:
                metadata.by_role[role] = BagColumn(read, part.table, index)
    return metadata


def _values(
    role: Role,
    part: BagTable,
    index: int,
    main: BagTable,
    metadata: BagMetadata,
    options: ReadOptions,
) -> PerBag | None:
    if role != "label":
        return part.per_bag(index, values.key_values(part, index, role), role)
    if options.task == REGRESSION.name:
        return values.quantities(part, index, options)
    if part is not main:
        return part.per_bag(index, values.label_values(part.table, index, options), role)
    found, varying = values.bag_labels(main, index, options)
    if metadata.instance_labels is None:
        metadata.instance_labels = varying
    return found


def _several_labels(places: list[Place], main: BagTable, options: ReadOptions) -> list[BagColumn]:
    """From a column for each, or from one whose cells list them. It is empty for a single label."""
    if len(places) == 1 and (joined := joined_labels(*places[0], options)):
        part, index = places[0]
        return [BagColumn(flags, part.table, index, name) for name, flags in joined.items()]
    if len(places) == 1 and options.task == MULTILABEL.name:
        raise ValueError(
            "Several labels need a column of 0 and 1 each, or one with cells such as owl;jay. "
            "Name them with " + option("label")
        )
    if len(places) < 2:
        return []
    if options.classes or options.task not in (None, MULTILABEL.name):
        other = option("classes") if options.classes else option("task", options.task)
        raise ValueError(
            option("label") + f" names {len(places)} columns, and " + other + " takes one"
        )
    return [
        BagColumn(values.flags(part, index, options, is_main=part is main), part.table, index)
        for part, index in places
    ]


def read_outcomes(
    metadata: BagMetadata, main: BagTable, roles: Roles, places: Places, options: ReadOptions
) -> None:
    """Add the times, events and covariates. Bags that are left out by now may have bad ones."""
    readers: dict[Role, Callable[[BagTable, int, ReadOptions], PerBag]] = {
        "time": values.times,
        "event": values.events,
        "censored": values.events,
    }
    for role, read in readers.items():
        found = places.get(role) or [(main, index) for index in roles.get(role, ())]
        columns = [
            BagColumn(read(part, index, options), part.table, index) for part, index in found
        ]
        if columns:
            metadata.by_role[role] = columns[0]
        if columns[1:]:
            metadata.lists[role] = columns
    if times := metadata.lists.get("time"):
        metadata.by_role["time"] = _either_time(times, metadata.events)
    if found := places.get("covariates", []):
        metadata.lists["covariates"] = [
            BagColumn(covariate(part, index, options), part.table, index) for part, index in found
        ]


def _either_time(columns: list[BagColumn], events: PerBag) -> BagColumn:
    """One time from a column of the event's time and one of the last follow-up's.

    The event's column is the one that fewer censored bags have a value in. A bag takes the column
    that suits its outcome, and the other only where that is empty.
    """
    if len(columns) > 2:
        raise ValueError(option("time") + f" takes one column or two, and names {len(columns)}")
    censored = {bag for bag, event in events.items() if not event}
    of_event, of_follow_up = sorted(
        columns, key=lambda column: len(censored & column.values.keys())
    )
    times = of_follow_up.values | of_event.values
    times |= {bag: time for bag, time in of_follow_up.values.items() if bag in censored}
    return replace(of_follow_up, values=times)


def find_listed(
    parts: Sequence[BagTable], wanted: Sequence[str], keyword: str, taken: Collection[str]
) -> list[Place]:
    """The columns that names, patterns and lists stand for. Of one name, the first table's counts.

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
            raise absent(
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
        indices = (
            [i for i, name in enumerate(names) if name == word]
            if is_exact
            else matching(names, word)
        )
        for index in indices:
            first = found.setdefault(names[index], (part, index))
            if names[index] and first[0] is part and first[1] != index:
                raise part.table.error(
                    f"several columns are named {quoted(names[index])}; rename all but one"
                )
    return found
