"""Making a dataset of a table with a row per instance. `assemble` lists the steps in order."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from bagspace.io.cohort.bag_table import BagMetadata, BagTable, Place, Places
from bagspace.io.cohort.covariates import covariate_table, read_covariate
from bagspace.io.cohort.final_bags import Cohort, leave_out_incomplete, refuse_lost_outcome
from bagspace.io.cohort.joins import bag_keys, columns_in_label_table, join_all
from bagspace.io.cohort.labels import find_target, read_labels
from bagspace.io.cohort.places import find_places
from bagspace.io.cohort.splits import read_sides
from bagspace.io.cohort.subsets import leave_out_unchosen, with_subgroups
from bagspace.io.cohort.survival import leave_out_without_follow_up, read_survival
from bagspace.io.cohort.values import is_missing, notice_remark, read_keys
from bagspace.io.columns.names import (
    is_group,
    is_metadata,
    is_person,
    name_rank,
    same_names,
    snake_case,
)
from bagspace.io.columns.numbers import MISSING, are_numbers
from bagspace.io.columns.roles import (
    asked_roles,
    find_bag,
    find_other_roles,
    free_columns,
    with_composite_key,
)
from bagspace.io.dataset import Dataset
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.ids import plain_key
from bagspace.io.input_table import GLANCE, InputTable, Role, Roles
from bagspace.io.instances import read_instances
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.messages import option


def assemble(table: InputTable, options: ReadOptions, kind: str) -> Dataset:
    """Give each column its role, join the other tables, and group the kept rows into bags."""
    table = with_composite_key(table, options)
    roles = asked_roles(table, options)
    prefer = partial(columns_in_label_table, table, options=options)
    roles["bag"] = find_bag(table, roles, options, prefer)
    main = _own_bags(table, roles["bag"][0], options)
    keys = bag_keys(main, options)
    tables = join_all(list(options.label_table), main, keys, options)
    metadata, places = _find_metadata(main, tables, roles, options)
    leave_out_unchosen(main, tables, options)
    leave_out_incomplete(main.keys, metadata, options)
    sides = read_sides(main, keys, metadata, options)
    read_survival(metadata, places, options)
    if covariates := [read_covariate(place, options) for place in places.get("covariates", ())]:
        metadata.lists["covariates"] = covariates
    leave_out_without_follow_up(main.keys, metadata, options)
    instances = read_instances(main, roles, options)
    merging = metadata.by_role.get("merge_by")
    owners = {bag: merging.values[bag] if merging else bag for bag in options.kept(main.keys)}
    cohort = Cohort(owners, metadata.by_role)
    per_bag, per_instance = _unused_columns(main, tables, roles, metadata, cohort, options)
    bags, rows = instances.into_bags(owners, per_instance, options)
    bags.covariates = covariate_table(cohort, covariates, options) if covariates else None
    bags.groups = cohort.values("group", object)
    y, task = find_target(cohort, metadata, options)
    if options.time:
        refuse_lost_outcome(metadata.events.values, options)
    elif task == CLASSIFICATION.name and "label" in metadata.by_role:
        refuse_lost_outcome(metadata.by_role["label"].values, options)
    splits = None if sides is None else cohort.splits(sides, options)
    bags.patients, bags.path = _patients(bags.ids, per_bag), str(table.path.absolute())
    dataset = Dataset(
        bags,
        y,
        None if metadata.instance_labels is None else metadata.instance_labels[rows],
        _describe(table, roles, metadata, instances.feature_columns),
        notices=tuple(options.notices),
        format=kind,
        splits=splits,
        bag_columns=per_bag,
        left_out={reason: tuple(ids) for reason, ids in options.left_out.items()},
        task=task,
        merged_from=np.array(main.keys, object)[main.codes[rows]] if merging else None,
    )
    return with_subgroups(dataset, [*tables, main], cohort, options)


def _own_bags(table: InputTable, index: int, options: ReadOptions) -> BagTable:
    main = BagTable.by_column(table, index)
    _notice_odd_ids(main, options)
    is_guessed = not (options.bag or "bag" in table.roles)
    if is_guessed and name_rank(table.names[index], "bag") not in (0, 1):
        options.notice(
            f"In {table.path}, the column {quoted(table.names[index])} is used for the bag ids, "
            f"which gives {counted(len(main.keys), 'bag')}. To choose another column, give "
            + option("bag")
        )
    return main


def _notice_odd_ids(main: BagTable, options: ReadOptions) -> None:
    """Point out ids that may be typos or missing values. They are never changed."""
    path, ids = main.table.path, main.keys
    plain = [plain_key(name) for name in ids]
    counts = Counter(plain)
    if twins := [name for name, own in zip(ids, plain, strict=True) if counts[own] > 1]:
        options.notice(
            f"In {path}, these ids look alike and are separate bags: {listed(twins)}. If they mean "
            "the same bag, spell them the same"
        )
    if blanks := [name for name in ids if name.lower() in MISSING and name != "NA"]:
        options.notice(
            f"In {path}, these cells look like missing values but are used as bag ids: "
            f"{listed(blanks)}"
        )


def _find_metadata(
    main: BagTable, tables: list[BagTable], roles: Roles, options: ReadOptions
) -> tuple[BagMetadata, Places]:
    """Find the columns of the remaining `roles`, and read each bag's label, group and fold."""
    table, found = main.table, find_places(tables, main, roles, options)
    for role, some in found.items():
        roles[role] = [place.index for place in some if place.part is main]
        # A column that the label table replaces must not stay behind as a feature.
        for place in some:
            if place.part is not main and table.named and place.table.named:
                roles.setdefault("ignored", []).extend(same_names(table.names, place.name))
    find_other_roles(main, roles, replace(options, label=False) if "label" in found else options)
    places = {role: [Place(main, index) for index in own] for role, own in roles.items()} | found
    read_labels(metadata := BagMetadata(), main, places, options)
    for role in ("group", "merge_by", "splits"):
        for place in places.get(role, ()):
            notice_remark(place, options)
        metadata.add(role, [read_keys(place, role, role) for place in places.get(role, ())])
    if tables and options.label is None and not (metadata.by_column or found):
        raise tables[0].table.error(
            "has no column of labels that is filled in. Its columns are "
            f"{listed(tables[0].table.names)}. If one of them is the label, name it with "
            + option("label")
        )
    return metadata, places


def _unused_columns(
    main: BagTable,
    tables: list[BagTable],
    roles: Roles,
    metadata: BagMetadata,
    cohort: Cohort,
    options: ReadOptions,
) -> tuple[dict[str, NDArray[Any]], list[int]]:
    """Sort the columns that have no role by whether they describe a bag or an instance.

    Return the values of the first kind by name, and the main table's positions of the second.
    """
    used = {column.table.names[column.index] for _, column in metadata.by_column}
    per_bag, per_instance = {}, []
    for part in (main, *tables):
        names = part.table.names
        own: Roles = {**roles, "ignored": []} if part is main else {"bag": [part.key]}
        for index in free_columns(part.table, {} if part.is_shared else own):
            if not names[index] or names[index] in used:
                continue
            values = part.if_constant(index)
            if values is None and options.group is None and options.wants_target:
                _refuse_mistyped_group(part, index)
            if values and (column := cohort.column(values)) is not None:
                per_bag[names[index]] = column
            elif values is None and part is main and _is_annotation(main.table, index):
                per_instance.append(index)
                _notice_plates(main, index, options)
    return per_bag, per_instance


def _patients(ids: NDArray[Any], columns: dict[str, NDArray[Any]]) -> dict[str, list[str]] | None:
    """For each bag, its cells in the columns whose names say that they hold patients' ids."""
    rows = zip(*(cells for name, cells in columns.items() if is_person(name)), strict=True)
    known = ([cell for cell in row if cell and not is_missing(cell, doubtful=True)] for row in rows)
    return dict(zip(ids, known, strict=False)) or None


def _refuse_mistyped_group(part: BagTable, index: int) -> None:
    """Refuse a column of patients in which a few bags have two values, which suggests a typo.

    If most bags have several values, they are samples pooled from several patients, and pass.
    """
    if not is_group(part.table.names[index]):
        return
    cells = [cell or None for cell in part.cells(index)]
    first, row = part.first_values(cells)
    known = [value for value in first if value is not None]
    pairs = {pair for pair in zip(part.codes.tolist(), cells, strict=True) if pair[1]}
    if row is not None and len(pairs) < 1.5 * len(known) and len(set(known)) < len(known):
        raise ReadError(
            f"{Place(part, index).conflict(row, cells[row], first, 'value')}. This column decides "
            "which "
            "bags stay on one side of every split, so each bag needs a single value. Correct the "
            "cell or, to treat the bags as unrelated, give " + option("group", False)
        )


def _notice_plates(main: BagTable, index: int, options: ReadOptions) -> None:
    """Point out that wells of different plates form one bag, since every plate has a well A01."""
    well, plate = main.table.names[main.key], main.table.names[index]
    if "well" in snake_case(well).split("_") and snake_case(plate).split("_")[-1] == "plate":
        options.notice(
            f"In {main.table.path}, wells of different plates have the same name, so they form one "
            "bag. To keep them apart, give " + option("bag", f"{plate},{well}")
        )


def _is_annotation(table: InputTable, index: int) -> bool:
    """Whether to keep an unused column. Plain numbers are features that the user left out."""
    return (
        table.has_matrix
        or is_metadata(table.names[index])
        or not are_numbers(table.text(index, GLANCE))
    )


def _describe(
    table: InputTable, roles: Roles, metadata: BagMetadata, features: list[str] | None
) -> dict[str, tuple[str, ...]]:
    """Return `Dataset.columns`: the names of the columns that have each role."""
    used: Roles = {role: columns for role, columns in roles.items() if role != "ignored"}
    used["ignored"] = free_columns(table, used)
    names = {role: tuple(table.names[index] for index in used[role]) for role in used}
    names |= {role: (f.name,) for role, f in metadata.by_role.items() if f.table is not table}
    names |= {role: tuple(column.name for column in some) for role, some in metadata.lists.items()}
    if features:
        names["features"] = tuple(features)
    return {role: names[role] for role in get_args(Role) if names.get(role)}
