"""What reading gives, and the steps from a table to it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, get_args
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.io import labels
from bagspace.io.columns.features import parse_features, select_features
from bagspace.io.columns.names import rank
from bagspace.io.columns.numbers import MISSING
from bagspace.io.columns.roles import asked_roles, find_bag, find_others, free_columns
from bagspace.io.errors import listed, quoted
from bagspace.io.input_table import InputTable, Role, Roles, unify
from bagspace.io.joins import Joined, join
from bagspace.io.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Dataset:
    """Bags with all else that their file says about them.

    Attributes
    ----------
    bags : Bags
        With `feature_names`, `instance_ids` and `coords` where the file has them.
    y : ndarray or None
        Each bag's label as the file has it: a whole number, number, truth value or text.
    groups : ndarray of str, or None
        Each bag's group, if `group` named a column.
    instance_labels : ndarray or None
        For each row of `bags.instances`: 1, 0, or −1 for unlabelled.
    columns : dict of str to tuple of str
        The columns taken for "bag", "label", "group", "instance", "instance_label", "coords"
        and "features", and those "ignored". A role without a column has no key.
    notices : tuple of str
        The choices that the reader made.
    format : str
        One of `FORMATS`.

    Examples
    --------
    See `read_dataset`.
    """

    bags: Bags
    y: NDArray[Any] | None
    groups: NDArray[np.object_] | None
    instance_labels: NDArray[np.int64] | None
    columns: dict[str, tuple[str, ...]]
    notices: tuple[str, ...]
    format: str


def assemble(table: InputTable, options: ReadOptions, kind: str) -> Dataset:
    """Give each column its role, and group the rows into bags."""
    # In a folder the file is the bag, and `bag` names a column of the label table.
    own = replace(options, bag=None) if table.path.is_dir() else options
    roles = asked_roles(table, replace(own, label=None, group=None) if own.label_table else own)
    bag = find_bag(table, roles)
    codes, ids = _bag_codes(table, bag[0], options)
    joined = join(table, table.names[bag[0]], ids, options)
    own = replace(
        own,
        label=False if "label" in joined.values else own.label,
        group=False if "group" in joined.values else own.group,
    )
    roles = {**asked_roles(table, own), "bag": bag}
    _set_aside(table, roles, joined)
    find_others(table, roles, codes, own)

    y, marks = joined.values.get("label"), None
    for index in roles["instance_label"]:
        marks = labels.instance_labels(table, index, options)
    source = roles.get("label") or (roles["instance_label"] if own.label is None else [])
    for index in source:
        y, varying = labels.bag_labels(table, index, codes, ids, options)
        marks = varying if marks is None else marks
    groups = joined.values.get("group")
    for index in roles.get("group", []):
        cells = labels.group_values(table, index)
        values = labels.per_bag(table, index, cells, codes, ids, "group")
        groups = labels.complete(table, values, ids, "group")

    has_matrix = table.matrix is not None
    table = select_features(table, own) if has_matrix else parse_features(table, roles, codes, own)
    # Rows already in order are not copied: a folder's matrix may take most of the memory.
    order = slice(None) if (np.diff(codes) >= 0).all() else np.argsort(codes, kind="stable")
    instance = roles.get("instance")
    instance_ids = np.array(table.text(instance[0]), object)[order].tolist() if instance else None
    bags = Bags.from_offsets(
        table.matrix if isinstance(order, slice) else table.matrix[order],
        np.concatenate([[0], np.cumsum(np.bincount(codes))]),
        ids,
        feature_names=table.matrix_names,
        instance_ids=instance_ids,
        coords=None if table.coords is None else table.coords[order],
        copy=False,
    )
    if not (has_matrix or "features" in table.roles or own.features):
        _notice_label_like(table, roles, bags, own)
    columns = _describe(table, roles, joined)
    marks = None if marks is None else marks[order]
    return Dataset(bags, y, groups, marks, columns, tuple(options.notices), kind)


def _bag_codes(
    table: InputTable, index: int, options: ReadOptions
) -> tuple[NDArray[np.int64], list[str]]:
    codes, ids = labels.number_ids(table, index, unify(table.text(index)))
    _notice_odd_ids(table, ids, options)
    if rank(table.names[index], "bag") not in (0, 1) and not (options.bag or table.roles):
        options.notice(
            f"{table.path}: took {quoted(table.names[index])} for the bag column, which gives "
            f"{len(ids)} bags; to choose another, give bag="
        )
    return codes, ids


def _notice_odd_ids(table: InputTable, ids: list[str], options: ReadOptions) -> None:
    """Ids are never changed, but some are more likely slips than names."""
    plain = [
        " ".join(normalize("NFKC", name).casefold().split()).removesuffix(".0") for name in ids
    ]
    counts = Counter(plain)
    if twins := [name for name, key in zip(ids, plain, strict=True) if counts[key] > 1]:
        options.notice(f"{table.path}: these ids look alike and are separate bags: {listed(twins)}")
    if blanks := [name for name in ids if name.lower() in MISSING and name != "NA"]:
        options.notice(f"{table.path}: took {listed(blanks)} for a bag's id, not a missing value")


def _set_aside(table: InputTable, roles: Roles, joined: Joined) -> None:
    """A column that the label table replaces must not stay behind as a feature."""
    if table.named:
        replaced = [
            i for i in free_columns(table, roles) if table.names[i] in joined.names.values()
        ]
        roles["ignored"] = roles.get("ignored", []) + replaced


def _notice_label_like(table: InputTable, roles: Roles, bags: Bags, options: ReadOptions) -> None:
    """Labels under unusual names would pass for features, and give the answer away."""
    is_usual = any(rank(table.names[index], "label") == 0 for index in roles.get("label", []))
    if is_usual or options.label is False or len(bags) < 2 or bags.n_instances < len(bags) + 4:
        return
    low, high = (
        way.reduceat(bags.instances, bags.offsets[:-1]) for way in (np.minimum, np.maximum)
    )
    steady = np.flatnonzero((low == high).all(axis=0))
    if names := [table.names[roles["features"][i]] for i in steady if len(set(low[:, i])) == 2]:
        options.notice(
            f"{table.path}: these features have two values and one per bag, as labels do: "
            f"{listed(names)}. If they are labels, give label= or ignore="
        )


def _describe(table: InputTable, roles: Roles, joined: Joined) -> dict[str, tuple[str, ...]]:
    used: Roles = {role: columns for role, columns in roles.items() if role != "ignored"}
    used["ignored"] = free_columns(table, used)
    names = {role: tuple(table.names[index] for index in used[role]) for role in used}
    names |= {role: (name,) for role, name in joined.names.items()}
    if table.matrix_names:
        names["features"] = tuple(table.matrix_names)
    return {role: names[role] for role in get_args(Role) if names.get(role)}
