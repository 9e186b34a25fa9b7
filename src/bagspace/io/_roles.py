"""Deciding which column is the bag, the label and so on."""

import re

import numpy as np

from bagspace.io._names import find_many, find_one, key, usual_columns
from bagspace.io._request import Request, listed
from bagspace.io._table import Table

Roles = dict[str, list[int]]
_PLACE = re.compile(r"((?:coords?|tile|patch|pos)_?)x()|()x(_?(?:coord|pos))")


def asked_roles(table: Table, request: Request) -> Roles:
    """The columns that the options name."""
    roles: Roles = {}
    for role in ("bag", "label", "group", "instance"):
        if name := getattr(request, role):
            roles[role] = [find_one(table, name, role)]
    if request.coords:
        roles["coords"] = find_many(table, table.names, request.coords, "coords")
        if len(roles["coords"]) != 2:
            raise ValueError(f"coords= takes two columns, x and y, not {listed(request.coords)}")
    if "bag" in roles and roles["bag"] == roles.get("label"):
        raise ValueError("bag= and label= name the same column")
    if table.matrix is None:
        for role, option in (("ignored", "ignore"), ("features", "features")):
            if names := getattr(request, option):
                roles[role] = find_many(table, table.names, names, option)
    if "features" in roles:
        # A pattern such as * gives way to the other roles, where a name does not.
        names = {key(part) for entry in request.features for part in (entry, *entry.split(","))}
        roles["features"] = [i for i in roles["features"] if key(table.names[i]) in names]
        if clash := set(roles["features"]) & {*roles.get("bag", []), *roles.get("label", [])}:
            name = listed([table.names[index] for index in clash])
            raise ValueError(f"features= names {name}, which is the bag or label column")
    return roles


def free_columns(table: Table, roles: Roles) -> list[int]:
    taken = {index for columns in roles.values() for index in columns}
    return [index for index in range(len(table.names)) if index not in taken]


def candidates(table: Table, role: str, roles: Roles) -> list[int]:
    """The free columns that the format, or else their names, make most likely for a role."""
    free = free_columns(table, roles)
    if role in table.roles:
        return [index for index in table.roles[role] if index in free]
    declared = set(table.roles.get("features", ()))
    return usual_columns(table.names, role, (index for index in free if index not in declared))


def only(table: Table, role: str, found: list[int]) -> list[int]:
    if len(found) > 1:
        names = listed([table.names[index] for index in found], 40)
        raise table.error(f"several columns could be the {role}: {names}. Choose one with {role}=")
    return found


def find_bag(table: Table, roles: Roles) -> list[int]:
    if found := roles.get("bag") or only(table, "bag", candidates(table, "bag", roles)):
        return found
    if not table.named:
        raise table.error(
            "has no header. Add one, such as bag,label,f1,f2, or give the columns' numbers, "
            "counted from 1, with bag= and label="
        )
    raise table.error(f"has no bag column among {listed(table.names, 20)}. Name it with bag=")


def find_others(table: Table, roles: Roles, codes: np.ndarray, request: Request) -> None:
    """Add the roles that no option has settled. "axes" are coordinates or features, as yet."""
    pair = [] if "features" in table.roles else _coordinate_pair(table, roles)
    named = roles.get("features", [])
    if request.label is None and "label" not in roles:
        found = candidates(table, "label", {**roles, "coords": roles.get("coords", []) + pair})
        # Beside x, y is a label only if nothing else is and no bag has two values of it.
        if not found and pair and key(table.names[pair[1]]) == "y" and pair[1] not in named:
            values = table.text(pair[1]).tolist()
            if len(set(zip(codes.tolist(), values, strict=True))) == codes.max() + 1 < len(codes):
                found, pair = pair[1:], []
        roles["label"] = only(table, "label", found)
    if request.instance is None:
        roles["instance"] = candidates(table, "instance", roles)[:1]
    roles["instance_label"] = candidates(table, "instance_label", roles)[:1]
    roles["axes"] = pair


def _coordinate_pair(table: Table, roles: Roles) -> list[int]:
    """Columns such as tile_x and tile_y, or else x and y."""
    columns = free_columns(table, {**roles, "features": []})
    free = {key(table.names[index]): index for index in columns}
    for name, index in free.items():
        if (match := _PLACE.fullmatch(name)) and (partner := match.expand(r"\1\3y\2\4")) in free:
            return [index, free[partner]]
    return [free["x"], free["y"]] if {"x", "y"} <= free.keys() else []
