"""The features of the kept bags' instances, and grouping them into the final bags."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.digests import row_keys
from bagspace.bags.gaps import refilled
from bagspace.bags.rows import by_blocks, take_rows
from bagspace.bags.segments import sampled_rows
from bagspace.io.cohort.bag_table import BagTable, number_keys
from bagspace.io.columns.features import parse_features
from bagspace.io.columns.matrix import select_features
from bagspace.io.errors import counted, listed
from bagspace.io.input_table import InputTable, Roles, positions
from bagspace.io.match import with_features
from bagspace.io.options import ReadOptions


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
        table, parts = self.table, self.main.codes[self.rows]
        numbers, ids = number_keys(list(owners.values()))
        of_part = dict(zip(owners, numbers.tolist(), strict=True))
        codes = np.array([of_part.get(key, -1) for key in self.main.keys])[parts]
        # Rows already in order are not copied: a folder's matrix may take most of the memory.
        order = slice(None) if (np.diff(codes) >= 0).all() else np.argsort(codes, kind="stable")
        offsets = np.concatenate([[0], np.cumsum(np.bincount(codes))])
        instance_ids, coords = self._instance_ids(parts, options), table.coords
        if options.merge_by:
            merged = f"Merged {counted(len(owners), 'bag')} into {len(ids):,}"
            is_overlaid = coords is not None and len(ids) < len(owners)
            options.notice(merged + (", without coordinates, which overlap" if is_overlaid else ""))
            coords = None if is_overlaid else coords
        bags = Bags.from_offsets(
            table.matrix if isinstance(order, slice) else take_rows(table.matrix, order),
            offsets,
            ids,
            feature_names=table.matrix_names,
            instance_ids=None if instance_ids is None else instance_ids[order].tolist(),
            coords=None if coords is None else coords[order],
            annotations={table.names[i]: _values(table, i)[order] for i in annotations},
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
        rows = np.repeat(rows, sizes)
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
