"""Deciding which column is the bag, the label and so on."""

import re
from collections.abc import Sequence

import numpy as np

from bagspace.io.columns.names import (
    find_many,
    find_one,
    key,
    matching,
    same_names,
    split_lists,
    usual_columns,
)
from bagspace.io.errors import listed
from bagspace.io.input_table import InputTable, Role, Roles
from bagspace.io.options import Name, ReadOptions
from bagspace.tasks.catalog import MULTILABEL
from bagspace.utils.messages import option

_PLACE = re.compile(r"((?:coords?|tile|patch|pos)_?)x()|()x(_?(?:coord|pos))")


def asked_roles(table: InputTable, options: ReadOptions) -> Roles:
    """The columns that the options name. A label table may have those that are per bag."""
    # In a folder the file is the bag, and `bag` names a column of the label table.
    single: dict[Role, Name] = {"bag": not table.is_folder and options.bag}
    single["instance"] = options.instance
    for role, name in options.per_bag_columns.items():
        if not options.label_table or same_names(table.names, name):
            single[role] = name
    roles: Roles = {role: [find_one(table, name, role)] for role, name in single.items() if name}
    if "bag" in roles and roles["bag"] == roles.get("label") and not options.label_table:
        raise ValueError(option("bag") + " and " + option("label") + " name the same column")
    if table.has_matrix:
        return roles  # `select_features` looks for the others among the matrix's columns.
    if options.coords:
        roles["coords"] = find_coords(table, table.names, options.coords)
    roles["ignored"] = find_ignored(table, table.names, options)
    roles["ignored"] += [i for name in options.withheld for i in same_names(table.names, name)]
    found = find_many(table, table.names, options.features or [], "features")
    # A pattern such as * gives way to the other roles, where a name does not.
    names = {key(part) for entry in options.features or () for part in (entry, *entry.split(","))}
    roles["features"] = [index for index in found if key(table.names[index]) in names]
    if clash := set(roles["features"]) & {*roles.get("bag", []), *roles.get("label", [])}:
        name = listed([table.names[index] for index in clash])
        raise ValueError(option("features") + f" names {name}, which is the bag or label column")
    if table.named and (recipe := options.recipe):
        trained = recipe.feature_columns(table.names)
        roles["features"] += [index for index in free_columns(table, roles) if index in trained]
    return roles


def find_ignored(table: InputTable, names: Sequence[str], options: ReadOptions) -> list[int]:
    """Beside covariates from a label table, `ignore` may name columns of that table too."""
    wanted = list(split_lists(options.ignore or [], names))
    if options.covariates and options.label_table:
        wanted = [word for word in wanted if word in names or matching(names, word)]
    return find_many(table, names, wanted, "ignore")


def find_coords(table: InputTable, names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    if len(found := find_many(table, names, wanted, "coords")) != 2:
        raise ValueError(option("coords") + f" takes two columns, x and y, not {listed(wanted)}")
    return found


def free_columns(table: InputTable, roles: Roles) -> list[int]:
    taken = {index for columns in roles.values() for index in columns}
    return [index for index in range(len(table.names)) if index not in taken]


def _candidates(table: InputTable, role: Role, roles: Roles) -> list[int]:
    """The free columns that the format, or else their names, make most likely for a role."""
    free = free_columns(table, roles)
    if role in table.roles:
        return [index for index in table.roles[role] if index in free]
    declared = set(table.roles.get("features", ()))
    return usual_columns(table.names, role, (index for index in free if index not in declared))


def only(table: InputTable, role: Role, found: list[int]) -> list[int]:
    if len(found) > 1:
        raise several(table, role, [table.names[index] for index in found])
    return found


def several(table: InputTable, role: Role, names: list[str]) -> ValueError:
    found, choice = listed(names, 40), "one or several" if role == "label" else "one"
    return table.error(
        f"several columns could be the {role}: {found}. Choose {choice} with " + option(role)
    )


def find_bag(table: InputTable, roles: Roles, options: ReadOptions) -> list[int]:
    if options.recipe and table.named and not (roles.get("bag") or "bag" in table.roles):
        for name in options.recipe.columns.get("bag", ()):
            if found := same_names(table.names, name)[:1]:
                return found
    # With nothing else to go by, the groups are the bags.
    for taken in (roles, {**roles, "group": [], "merge_by": []}):
        if found := roles.get("bag") or only(table, "bag", _candidates(table, "bag", taken)):
            return found
    if not table.named:
        raise table.error(
            "has no header. Add one, such as bag,label,f1,f2, or give the columns' numbers, "
            "counted from 1, with " + option("bag") + " and " + option("label")
        )
    raise table.error(
        f"has no bag column among {listed(table.names, 20)}. Name it with " + option("bag")
    )


def find_others(table: InputTable, roles: Roles, codes: np.ndarray, options: ReadOptions) -> None:
    """Add the roles that no option has settled. "axes" are coordinates or features, as yet."""
    pair = [] if "features" in table.roles else _coordinate_pair(table, roles)
    named = roles.get("features", [])
    if options.label is None and "label" not in roles:
        found = _candidates(table, "label", {**roles, "coords": roles.get("coords", []) + pair})
        # Beside x, y is a label only if nothing else is and no bag has two values of it.
        if not found and pair and key(table.names[pair[1]]) == "y" and pair[1] not in named:
            values = table.text(pair[1])
            if len(set(zip(codes.tolist(), values, strict=True))) == codes.max() + 1 < len(codes):
                found, pair = pair[1:], []
        roles["label"] = found if options.task == MULTILABEL.name else only(table, "label", found)
    if options.instance is None:
        roles["instance"] = _candidates(table, "instance", roles)[:1]
    roles["instance_label"] = _candidates(table, "instance_label", roles)[:1]
    roles["axes"] = pair


def _coordinate_pair(table: InputTable, roles: Roles) -> list[int]:
    """Columns such as tile_x and tile_y, or else x and y."""
    columns = free_columns(table, {**roles, "features": []})
    if "axes" in table.roles and set(table.roles["axes"]) <= set(columns):
        return table.roles["axes"]
    free = {key(table.names[index]): index for index in columns}
    for name, index in free.items():
        if (match := _PLACE.fullmatch(name)) and (partner := match.expand(r"\1\3y\2\4")) in free:
            return [index, free[partner]]
    return [free["x"], free["y"]] if {"x", "y"} <= free.keys() else []
