"""Finding each bag's label, group and so on, among the joined tables and the main one."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bagspace.io.cohort import labels, values
from bagspace.io.cohort.bag_table import BagTable, PerBag, Place
from bagspace.io.cohort.lists import find_listed
from bagspace.io.columns.names import (
    find_one,
    is_bookkeeping,
    names_sides,
    rank,
    same_names,
    usual_columns,
)
from bagspace.io.columns.numbers import is_number
from bagspace.io.columns.roles import several
from bagspace.io.errors import quoted
from bagspace.io.input_table import InputTable, Role, Roles
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import MULTILABEL, REGRESSION

# In fewer rows, classes may all differ by chance.
_SURELY_IDS = 10

Places = dict[Role, list[Place]]


@dataclass(frozen=True)
class Fact:
    """A value for each bag, and the column that it comes from."""

    values: PerBag
    table: InputTable
    index: int

    @property
    def column(self) -> str:
        return self.table.names[self.index]


@dataclass
class Facts:
    """A `Fact` for each role that has one column, and for each of several labels and covariates.

    `instance_labels` has a label for each row of the main table.
    """

    by_role: dict[Role, Fact] = field(default_factory=dict)
    lists: dict[Role, list[Fact]] = field(default_factory=dict)
    instance_labels: NDArray[np.int64] | None = None

    @property
    def by_column(self) -> list[tuple[Role, Fact]]:
        listed = ((role, fact) for role, facts in self.lists.items() for fact in facts)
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
    if options.labels:
        places["label"] = find_listed(
            [*tables, main], options.labels, "label", taken | _names(places)
        )
    if options.covariates:
        taken |= _names(places)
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
    if may_guess and not usual:
        found = [(part, index) for part, index in free if not _holds_ids(part.table, index)]
    if not found or options.task == MULTILABEL.name:
        return found
    table, names = found[0][0].table, [part.table.names[index] for part, index in found]
    if len(found) > 1:
        raise several(table, "label", names)
    if not usual and table.named:
        options.notice(f"{table.path}: took {quoted(names[0])} for the label; or give label=")
    return found


def _holds_ids(table: InputTable, index: int) -> bool:
    """Whether its name or its cells show that a column tells bags or folds apart, not classes."""
    cells = table.text(index)
    all_differ = len(set(cells)) == len(cells) >= _SURELY_IDS and not any(map(is_number, cells))
    return is_bookkeeping(table.names[index]) or all_differ or names_sides(cells)


def read_facts(main: BagTable, roles: Roles, places: Places, options: ReadOptions) -> Facts:
    """Read the columns that have a role: in `places`, or else in the main table's `roles`."""
    facts = Facts()
    for index in roles["instance_label"]:
        facts.instance_labels = labels.instance_labels(main.table, index, options)
    own = dict(roles)
    if options.label is None and not roles.get("label"):
        own["label"] = roles["instance_label"]
    for role in ("label", "group", "merge_by", "splits"):
        found = places.get(role) or [(main, index) for index in own.get(role, ())]
        if role == "label" and found and (found[1:] or options.task == MULTILABEL.name):
            facts.lists[role] = _several_labels(found, main, options)
            continue
        for part, index in found:
            if remark := part.table.remarks.get(index):
                options.notice(f"{part.table.path}: {remark}")
            if (read := _values(role, part, index, main, facts, options)) is not None:
                facts.by_role[role] = Fact(read, part.table, index)
    return facts


def _values(
    role: Role, part: BagTable, index: int, main: BagTable, facts: Facts, options: ReadOptions
) -> PerBag | None:
    if role != "label":
        return part.per_bag(index, labels.key_values(part.table, index, role), role)
    if options.task == REGRESSION.name:
        return values.quantities(part, index, options)
    if part is not main:
        return part.per_bag(index, labels.label_values(part.table, index, options), role)
    found, varying = labels.bag_labels(main, index, options)
    if facts.instance_labels is None:
        facts.instance_labels = varying
    return found


def _several_labels(places: list[Place], main: BagTable, options: ReadOptions) -> list[Fact]:
    if len(places) < 2:
        raise ValueError("Several labels need a column of 0 and 1 each. Name them with label=")
    if options.classes or options.task not in (None, MULTILABEL.name):
        other = "classes=" if options.classes else f"task={options.task!r}"
        raise ValueError(f"label= names {len(places)} columns, and {other} takes one")
    return [
        Fact(values.flags(part, index, options, is_main=part is main), part.table, index)
        for part, index in places
    ]


def read_outcomes(
    facts: Facts, main: BagTable, roles: Roles, places: Places, options: ReadOptions
) -> None:
    """Add the times, events and covariates. Bags that are left out by now may have bad ones."""
    readers: dict[Role, Callable[[BagTable, int, ReadOptions], PerBag]] = {
        "time": values.times,
        "event": values.events,
        "censored": values.events,
    }
    for role, read in readers.items():
        for part, index in places.get(role) or [(main, index) for index in roles.get(role, ())]:
            facts.by_role[role] = Fact(read(part, index, options), part.table, index)
    if found := places.get("covariates"):
        facts.lists["covariates"] = [
            Fact(values.covariate(part, index, options), part.table, index) for part, index in found
        ]
