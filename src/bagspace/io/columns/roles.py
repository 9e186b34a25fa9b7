"""Deciding which column is the bag, the label and so on."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from bagspace.io.cohort.bag_table import BagTable
from bagspace.io.columns.names import (
    find_many,
    find_one,
    is_bookkeeping,
    listed_names,
    matching,
    only_ends_in_label,
    same_names,
    snake_case,
    split_lists,
    usual_columns,
)
from bagspace.io.errors import ReadError, listed
from bagspace.io.input_table import InputTable, Role, Roles
from bagspace.io.options import Name, ReadOptions
from bagspace.tasks.catalog import MULTILABEL
from bagspace.tasks.labels import MOST_CODES
from bagspace.utils.messages import option

_PLACE = re.compile(r"((?:coords?|tile|patch|pos)_?)x()|()x(_?(?:coord|pos))")


def with_composite_key(table: InputTable, options: ReadOptions) -> InputTable:
    """Add the column that `bag` stands for if it names several, such as a plate and a well."""
    if not (parts := _parts_of_key(table, options)):
        return table
    rows = zip(*map(table.text, parts), strict=True)
    table = replace(table)
    table.add_column(str(options.bag), ["/".join(row) if all(row) else "" for row in rows])
    return table


def _parts_of_key(table: InputTable, options: ReadOptions) -> list[int]:
    found = [same_names(table.names, name)[:1] for name in (options.bag or "").split(",")]
    return [index for (index,) in found] if found[1:] and all(found) else []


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
        raise ValueError(
            option("bag") + " and " + option("label") + " name the same column, but need one each"
        )
    if table.has_matrix:
        return roles  # `select_features` looks for the others among the matrix's columns.
    if options.coords:
        roles["coords"] = find_coords(table, table.names, options.coords)
    roles["ignored"] = find_ignored(table, table.names, options)
    withheld = (name for name in options.withheld if name not in options.trained_on)
    roles["ignored"] += [index for name in withheld for index in same_names(table.names, name)]
    roles["ignored"] += _parts_of_key(table, options)
    found = find_many(table, table.names, options.features or [], "features")
    # A column that only a pattern such as * matches may get another role. One that is named may
    # not.
    names = set(map(snake_case, listed_names(options.features)))
    roles["features"] = [index for index in found if snake_case(table.names[index]) in names]
    if clash := set(roles["features"]) & {*roles.get("bag", []), *roles.get("label", [])}:
        raise ValueError(
            option("features")
            + f" names {table.listed(clash)}, which is the bag or label column and cannot be a "
            "feature"
        )
    if table.named and (recipe := options.recipe):
        trained = recipe.feature_columns(table.names)
        roles["features"] += [index for index in free_columns(table, roles) if index in trained]
    return roles


def find_ignored(table: InputTable, names: Sequence[str], options: ReadOptions) -> list[int]:
    """Find the columns that `ignore` names. With covariates, it may name a label table's too."""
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


def at_most_one(table: InputTable, role: Role, found: list[int]) -> list[int]:
    """Return the column that was found for a role, if any. Several are an error."""
    if len(found) > 1:
        raise ambiguous_role(table, role, [table.names[index] for index in found])
    return found


def ambiguous_role(table: InputTable, role: Role, names: list[str]) -> ValueError:
    choice = "one or several" if role == "label" else "one"
    return ReadError(
        f"In {table.path}, several columns could be the {role}: {listed(names, 40)}. Choose "
        f"{choice} with " + option(role)
    )


def find_bag(
    table: InputTable, roles: Roles, options: ReadOptions, prefer: Callable[[list[int]], list[int]]
) -> list[int]:
    """Find the bag column. If several have equally usual names, `prefer` may choose among them."""
    if options.recipe and table.named and not (roles.get("bag") or "bag" in table.roles):
        for name in options.recipe.columns.get("bag", ()):
            if found := same_names(table.names, name)[:1]:
                return found
    # With nothing else to go by, the groups are the bags.
    for taken in (roles, {**roles, "group": [], "merge_by": []}):
        found = roles.get("bag") or _candidates(table, "bag", taken)
        if found[1:] and (found := at_most_one(table, "bag", prefer(found) or found)):
            options.notice(
                f"In {table.path}, the column {table.listed(found)} is used for the bag ids, since "
                "the label table lists its values. To choose another, give " + option("bag")
            )
        if found:
            return found
    if not table.named:
        raise table.error(
            "has no header. Add one, such as bag,label,f1,f2, or give the columns' numbers, "
            "counted from 1, with " + option("bag") + " and " + option("label")
        )
    raise table.error(
        f"has no bag column among {listed(table.names, 20)}. Name the column that says which bag "
        "each row belongs to with " + option("bag")
    )


def find_other_roles(main: BagTable, roles: Roles, options: ReadOptions) -> None:
    """Find the roles that no option names. "axes" may yet become coordinates or features."""
    table, codes = main.table, main.codes
    pair = [] if "features" in table.roles else _coordinate_pair(table, roles)
    named = roles.get("features", [])
    if options.label is None and "label" not in roles:
        found = _candidates(table, "label", {**roles, "coords": roles.get("coords", []) + pair})
        # Beside x, y is a label only if nothing else is and no bag has two values of it.
        if not found and pair and snake_case(table.names[pair[1]]) == "y" and pair[1] not in named:
            values = table.text(pair[1])
            if len(set(zip(codes.tolist(), values, strict=True))) == codes.max() + 1 < len(codes):
                found, pair = pair[1:], []
        is_unsure = found and only_ends_in_label(table.names[found[0]])
        if is_unsure and not options.recipe and options.task != MULTILABEL.name:
            found += _rivals(main, {**roles, "label": found})
        roles["label"] = (
            found if options.task == MULTILABEL.name else at_most_one(table, "label", found)
        )
    if options.instance is None:
        roles["instance"] = _candidates(table, "instance", roles)[:1]
    roles["instance_label"] = _candidates(table, "instance_label", roles)[:1]
    roles["axes"] = pair


def _rivals(main: BagTable, roles: Roles) -> list[int]:
    """The free columns that could hold classes: a few values, and one of them for each bag."""
    free = [i for i in free_columns(main.table, roles) if not is_bookkeeping(main.table.names[i])]
    columns = {index: values for index in free if (values := main.if_constant(index))}
    return [
        i for i, own in columns.items() if 1 < len({*own.values()}) <= min(MOST_CODES, len(own) / 2)
    ]


def _coordinate_pair(table: InputTable, roles: Roles) -> list[int]:
    """Find two columns that may be coordinates: like tile_x and tile_y, or else x and y."""
    columns = free_columns(table, {**roles, "features": []})
    if "axes" in table.roles and set(table.roles["axes"]) <= set(columns):
        return table.roles["axes"]
    free = {snake_case(table.names[index]): index for index in columns}
    for name, index in free.items():
        if (match := _PLACE.fullmatch(name)) and (partner := match.expand(r"\1\3y\2\4")) in free:
            return [index, free[partner]]
    return [free["x"], free["y"]] if {"x", "y"} <= free.keys() else []
