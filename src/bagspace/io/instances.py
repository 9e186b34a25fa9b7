"""Reading the instances of the bags that are kept, and grouping them into `Bags`."""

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
from bagspace.io.cohort.bag_table import BagTable, factorize
from bagspace.io.columns.features import parse_features, select_features
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.input_table import SLIDE, InputTable, Roles, column_numbers, downcast
from bagspace.io.options import ReadOptions
from bagspace.io.recipe import with_features


@dataclass(frozen=True)
class Instances:
    """The instances of a file, before they are grouped into bags.

    Attributes
    ----------
    table : InputTable
        It has the matrix of features, with a row for each instance.
    rows : ndarray
        For each instance, its row in the `main` table. In a folder, that row is its file.
    feature_columns : list of str or None
        What the options call the features, if neither `roles` nor their positions say it.
    """

    main: BagTable
    table: InputTable
    rows: NDArray[np.int64]
    roles: Roles
    feature_columns: list[str] | None

    def into_bags(
        self, owners: Mapping[str, str], annotations: list[int], options: ReadOptions
    ) -> tuple[Bags, NDArray[np.int64]]:
        """Return the bags, and each of their instances' row in the main table.

        `owners` maps each bag of the file to the bag that it becomes or is merged into, and
        `annotations` are the columns to keep with each instance.
        """
        table, parts = self.table, downcast(self.main.codes)[self.rows]
        numbers, ids = factorize(list(owners.values()))
        of_part = dict(zip(owners, numbers.tolist(), strict=True))
        codes = downcast(np.array([of_part.get(key, 0) for key in self.main.keys]))[parts]
        # Rows already in order are not copied: a folder's matrix may take most of the memory.
        order = slice(None) if (codes[1:] >= codes[:-1]).all() else codes.argsort(kind="stable")
        offsets = np.r_[0, codes[order].searchsorted(downcast(np.arange(len(ids))), "right")]
        instance_ids, coords = self._instance_ids(parts, options), table.coords
        notes = {table.names[i]: _values(table, i)[order] for i in annotations}
        notes |= {name: values[order] for name, values in table.annotations.items()}
        if options.merge_by:
            options.notice(
                f"Merged {counted(len(owners), 'bag')} into {len(ids):,} by the column "
                f"{quoted(options.merge_by)}"
            )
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
                text = f"{table.path} does not fit the model. {error}"
                if options.withheld and not table.named:
                    text += (
                        ". A file without a header must have all of the training file's columns, "
                        f"so column {listed(options.withheld)} was not used as a feature"
                    )
                raise ReadError(text) from None
        bags, kept = _sampled(bags, options)
        return _transformed(bags, options), self.rows[order][kept]

    def _instance_ids(self, parts: NDArray[np.int64], options: ReadOptions) -> Any:
        """Return an id for each instance, or None if the file has none and none is needed.

        In a merged bag the id says which bag an instance came from, and in a sampled one which row.
        """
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
        raise ReadError(f"No bag is left of {table.path}. " + options.notices[-1])
    rows = np.flatnonzero(np.array([key in kept for key in main.keys])[main.codes])
    if table.load:
        sizes, table = table.load(rows)
        rows = np.repeat(downcast(rows), sizes)
    elif len(rows) < len(table):
        table = table.take(rows)
    names = None
    if table.has_matrix:
        table, names = select_features(table, roles, options)
        if table.matrix_names is None and names == column_numbers(len(names)):
            names = None
    else:
        table = parse_features(table, roles, main.codes[rows], options)
    return Instances(main, table, rows, roles, names)


def _sampled(bags: Bags, options: ReadOptions) -> tuple[Bags, Any]:
    """Sample each bag down to `max_instances`. Return the bags, and the rows that were kept.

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
    """Apply arcsinh. Gaps get this file's median or mean, until a model fills them with its own."""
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
