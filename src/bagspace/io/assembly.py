"""Making a dataset of a table with a row per instance. `assemble` lists the steps."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.digests import row_keys
from bagspace.bags.gaps import refilled
from bagspace.bags.rows import by_blocks, take_rows
from bagspace.bags.segments import sampled_rows
from bagspace.io.cohort.bag_table import BagTable, number_keys
from bagspace.io.cohort.final_bags import (
    Cohort,
    find_covariates,
    find_target,
    leave_out_incomplete,
    leave_out_unfollowed,
    refuse_lost_outcome,
)
from bagspace.io.cohort.joins import bag_keys, join_all, listed_columns
from bagspace.io.cohort.metadata import (
    BagMetadata,
    Places,
    find_places,
    read_metadata,
    read_outcomes,
)
from bagspace.io.cohort.splits import read_sides
from bagspace.io.cohort.subsets import leave_out_unchosen, with_subgroups
from bagspace.io.cohort.values import is_missing
from bagspace.io.columns.features import parse_features, select_features
from bagspace.io.columns.names import is_group, is_metadata, is_person, key, rank, same_names
from bagspace.io.columns.numbers import MISSING, are_numbers
from bagspace.io.columns.roles import (
    asked_roles,
    find_bag,
    find_others,
    free_columns,
    with_joined_key,
)
from bagspace.io.dataset import Dataset
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.ids import plain_key
from bagspace.io.input_table import (
    GLANCE,
    SLIDE,
    InputTable,
    Role,
    Roles,
    narrowed,
    positions,
    unify,
)
from bagspace.io.options import ReadOptions
from bagspace.io.recipe import with_features
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.messages import option


def assemble(table: InputTable, options: ReadOptions, kind: str) -> Dataset:
    """Give each column its role, join the other tables, and group the kept rows into bags."""
    table = with_joined_key(table, options)
    roles = asked_roles(table, options)
    roles["bag"] = find_bag(table, roles, options, partial(listed_columns, table, options=options))
    main = _own_bags(table, roles["bag"][0], options)
    keys = bag_keys(main, options)
    tables = join_all(list(options.label_table), main, keys, options)
    places = find_places(tables, main, roles, options)
    metadata = _find_metadata(main, tables, places, roles, options)
    leave_out_unchosen(main, tables, options)
    leave_out_incomplete(main.keys, metadata, options)
    sides = read_sides(main, keys, metadata, options)
    read_outcomes(metadata, main, roles, places, options)
    leave_out_unfollowed(main.keys, metadata, options)
    instances = read_instances(main, roles, options)
    merging = metadata.by_role.get("merge_by")
    owners = {bag: merging.values[bag] if merging else bag for bag in options.kept(main.keys)}
    cohort = Cohort(owners, metadata.by_role)
    per_bag, per_instance = _unused_columns(main, tables, roles, metadata, cohort, options)
    bags, rows = instances.into_bags(owners, per_instance, options)
    bags.covariates = find_covariates(cohort, metadata, options)
    bags.groups = cohort.values("group", object)
    y, task = find_target(cohort, metadata, options)
    if options.time:
        refuse_lost_outcome(metadata.events, options)
    elif task == CLASSIFICATION.name and "label" in metadata.by_role:
        refuse_lost_outcome(metadata.by_role["label"].values, options)
    splits = None if sides is None else cohort.splits(sides, options)
    bags.patients = _patients(bags.ids, per_bag)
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
    if "" in (texts := unify(table.text(index))):
        raise ReadError(
            f"{table.cell_name(texts.index(''), index)}: the bag id is empty. Give every row its "
            "bag, and delete rows of units or totals"
        )
    codes, ids = number_keys(texts)
    _notice_odd_ids(table, ids, options)
    if rank(table.names[index], "bag") not in (0, 1) and not (options.bag or "bag" in table.roles):
        options.notice(
            f"{table.path}: took {quoted(table.names[index])} for the bag column, which gives "
            f"{len(ids)} bags; to choose another, give " + option("bag")
        )
    return BagTable(table, index, codes, ids, {name: name for name in ids})


def _notice_odd_ids(table: InputTable, ids: list[str], options: ReadOptions) -> None:
    """Ids are never changed, but some are more likely slips than names."""
    plain = [plain_key(name) for name in ids]
    counts = Counter(plain)
    if twins := [name for name, own in zip(ids, plain, strict=True) if counts[own] > 1]:
        options.notice(f"{table.path}: these ids look alike and are separate bags: {listed(twins)}")
    if blanks := [name for name in ids if name.lower() in MISSING and name != "NA"]:
        options.notice(f"{table.path}: took {listed(blanks)} for a bag's id, not a missing value")


def _find_metadata(
    main: BagTable, tables: list[BagTable], places: Places, roles: Roles, options: ReadOptions
) -> BagMetadata:
    """Settle the remaining `roles` of the main table, and read what is said of each bag."""
    table = main.table
    for role, found in places.items():
        roles[role] = [index for part, index in found if part is main]
        # A column that the label table replaces must not stay behind as a feature.
        for part, index in found:
            if part is not main and table.named and part.table.named:
                roles.setdefault("ignored", []).extend(
                    same_names(table.names, part.table.names[index])
                )
    own = replace(options, label=False) if "label" in places else options
    find_others(table, roles, main.codes, own)
    metadata = read_metadata(main, roles, places, options)
    if tables and options.label is None and not (metadata.by_column or places):
        raise tables[0].table.error(
            f"has no column of labels that is filled in, among {listed(tables[0].table.names)}. "
            "If one of them is the label, name it with " + option("label")
        )
    return metadata


def _unused_columns(
    main: BagTable,
    tables: list[BagTable],
    roles: Roles,
    metadata: BagMetadata,
    cohort: Cohort,
    options: ReadOptions,
) -> tuple[dict[str, NDArray[Any]], list[int]]:
    """The values of the columns that are per bag, and the main table's that are per instance."""
    used = {column.table.names[column.index] for _, column in metadata.by_column}
    per_bag, per_instance = {}, []
    for part in (main, *tables):
        names = part.table.names
        own: Roles = {**roles, "ignored": []} if part is main else {"bag": [part.key]}
        for index in free_columns(part.table, {} if part.is_shared else own):
            if not names[index] or names[index] in used:
                continue
            values = part.steady(index)
            if values is None and options.group is None and options.wants_target:
                _refuse_mistyped_group(part, index)
            if values and (column := cohort.column(values)) is not None:
                per_bag[names[index]] = column
            elif values is None and part is main and _is_annotation(main.table, index):
                per_instance.append(index)
                _notice_plates(main, index, options)
    return per_bag, per_instance


def _patients(ids: NDArray[Any], columns: dict[str, NDArray[Any]]) -> dict[str, list[str]] | None:
    """Each bag's known values in those of the columns that are named as patients are."""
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
            f"{part.conflict(index, row, cells[row], first, 'value')}. Bags that share a value of "
            "this column stay on one side of every split, so each bag needs one. Correct the "
            "cell or, to treat the bags as unrelated, give " + option("group", False)
        )


def _notice_plates(main: BagTable, index: int, options: ReadOptions) -> None:
    """Every plate has a well A01, so a column of plates that varies within wells joins them."""
    well, plate = main.table.names[main.key], main.table.names[index]
    if "well" in key(well).split("_") and key(plate).split("_")[-1] == "plate":
        options.notice(
            f"{main.table.path}: wells of several plates have one name, and form one bag. To keep "
            "them apart, give " + option("bag", f"{plate},{well}")
        )


def _is_annotation(table: InputTable, index: int) -> bool:
    """In a plain table, numbers that are not used are features that the user turned down."""
    return (
        table.has_matrix
        or is_metadata(table.names[index])
        or not are_numbers(table.text(index, GLANCE))
    )


def _describe(
    table: InputTable, roles: Roles, metadata: BagMetadata, features: list[str] | None
) -> dict[str, tuple[str, ...]]:
    used: Roles = {role: columns for role, columns in roles.items() if role != "ignored"}
    used["ignored"] = free_columns(table, used)
    names = {role: tuple(table.names[index] for index in used[role]) for role in used}
    names |= {role: (f.name,) for role, f in metadata.by_role.items() if f.table is not table}
    names |= {role: tuple(column.name for column in some) for role, some in metadata.lists.items()}
    if features:
        names["features"] = tuple(features)
    return {role: names[role] for role in get_args(Role) if names.get(role)}


@dataclass(frozen=True)
class Instances:
    """A `table` with a matrix, and for each of its rows the row of the `main` table.

    `feature_columns` is None where the options call the features 1, 2, ... or by their `roles`.
    """

    main: BagTable
    table: InputTable
    rows: NDArray[np.int64]
    roles: Roles
    feature_columns: list[str] | None

    def into_bags(
        self, owners: Mapping[str, str], annotations: list[int], options: ReadOptions
    ) -> tuple[Bags, NDArray[np.int64]]:
        """The bags that `owners` give for the file's own, and their rows in the main table."""
        table, parts = self.table, narrowed(self.main.codes)[self.rows]
        numbers, ids = number_keys(list(owners.values()))
        of_part = dict(zip(owners, numbers.tolist(), strict=True))
        codes = narrowed(np.array([of_part.get(key, 0) for key in self.main.keys]))[parts]
        # Rows already in order are not copied: a folder's matrix may take most of the memory.
        order = slice(None) if (codes[1:] >= codes[:-1]).all() else codes.argsort(kind="stable")
        offsets = np.r_[0, codes[order].searchsorted(narrowed(np.arange(len(ids))), "right")]
        instance_ids, coords = self._instance_ids(parts, options), table.coords
        notes = {table.names[i]: _values(table, i)[order] for i in annotations}
        notes |= {name: values[order] for name, values in table.annotations.items()}
        if options.merge_by:
            options.notice(f"Merged {counted(len(owners), 'bag')} into {len(ids):,}")
            if coords is not None:
                notes.setdefault(SLIDE, np.array(self.main.keys, object)[parts[order]])
        bags = Bags.from_offsets(
            table.matrix if isinstance(order, slice) else take_rows(table.matrix, order),
            offsets,
            ids,
            feature_names=table.matrix_names,
            instance_ids=None if instance_ids is None else instance_ids[order].tolist(),
            coords=None if coords is None else coords[order],
            annotations=notes,
            copy=False,
        )
        bags.gaps = None if table.gaps is None else table.gaps[order]
        if (recipe := options.recipe) and recipe.n_features:
            try:
                bags = with_features(bags, recipe.features, recipe.n_features, options.notice)
            except ValueError as error:
                is_shifted = options.withheld and not table.named
                why = (
                    ". Without a header, a file must have the training file's columns, so "
                    f"column {listed(options.withheld)} was not taken for a feature"
                )
                raise table.error(f"{error}{why if is_shifted else ''}") from None
        bags, kept = _sampled(bags, options)
        return _transformed(bags, options), self.rows[order][kept]

    def _instance_ids(self, parts: NDArray[np.int64], options: ReadOptions) -> Any:
        """In a merged bag, an id says which bag it came from, and in a sampled one which row."""
        own = [self.table.text(index) for index in self.roles.get("instance", ())]
        own = [self.table.instance_ids] if self.table.instance_ids else own
        if not (own or options.merge_by or options.max_instances):
            return None
        names = own[0] if own else (pd.Series(parts).groupby(parts).cumcount() + 1).tolist()
        if not options.merge_by:
            return np.array(names, dtype=object)
        pairs = zip(parts.tolist(), names, strict=True)
        return np.array([f"{self.main.keys[part]}/{name}" for part, name in pairs], dtype=object)


def read_instances(main: BagTable, roles: Roles, options: ReadOptions) -> Instances:
    """Read the features of the bags that are kept, so that a fault in another stops nothing."""
    table, kept = main.table, set(options.kept(main.keys))
    if not kept:
        raise table.error("no bag is left. " + options.notices[-1])
    rows = np.flatnonzero(np.array([key in kept for key in main.keys])[main.codes])
    if table.load:
        sizes, table = table.load(rows)
        rows = np.repeat(narrowed(rows), sizes)
    elif len(rows) < len(table):
        table = table.take(rows)
    names = None
    if table.has_matrix:
        table, names = select_features(table, roles, options)
        if table.matrix_names is None and names == positions(len(names)):
            names = None
    else:
        table = parse_features(table, roles, main.codes[rows], options)
    return Instances(main, table, rows, roles, names)


def _sampled(bags: Bags, options: ReadOptions) -> tuple[Bags, Any]:
    """Cut each large bag down, and return the rows that stay.

    The sample is drawn from a bag's instances sorted by their values, so that it is the same
    wherever and in whatever order they stand in a file.
    """
    if not (size := options.max_instances) or not (n_cut := int(np.sum(bags.sizes > size))):
        return bags, slice(None)
    options.notice(f"Sampled {counted(n_cut, 'bag')} down to {size:,} instances")
    rows = np.concatenate(sampled_rows(bags.offsets, size, seed=0))
    if not (options.recipe and options.recipe.samples_by_position):
        rows = np.sort(np.lexsort((row_keys(bags)[0], bags.bag_of_instance))[rows])
    return bags.with_rows(rows), rows


def _transformed(bags: Bags, options: ReadOptions) -> Bags:
    """Apply arcsinh, and let the gaps hold this file's median or mean until a model fills them."""
    gaps = bags.gaps
    if options.arcsinh:
        bags = bags.with_instances(by_blocks(bags.matrix, partial(_arcsinh, options.arcsinh)))
        bags.gaps = gaps
    return refilled(bags, slice(None))


def _arcsinh(cofactor: float, matrix: Any) -> Any:
    scaled = matrix / cofactor
    return np.arcsinh(scaled, out=scaled) if isinstance(scaled, np.ndarray) else scaled.arcsinh()


def _values(table: InputTable, index: int) -> NDArray[Any]:
    cells = table.columns[index]
    return cells if isinstance(cells, np.ndarray) else np.array(table.text(index), dtype=object)
