"""A table whose rows belong to bags, and the one value that a column has for each bag."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.io.columns.names import is_group
from bagspace.io.errors import ReadError, quoted
from bagspace.io.ids import unify_keys
from bagspace.io.input_table import GLANCE, InputTable, unify

PerBag = dict[str, Any]  # By the bag's id. A bag without a value is absent.


@dataclass(frozen=True)
class BagTable:
    """The main table, or one that is joined to it.

    Attributes
    ----------
    key : int
        The column that says whose a row is.
    codes, keys
        Each row's index among the distinct values of that column, and those values.
    of_bag : dict
        The key of each bag that has a row. Several bags share one where the rows are patients.
    is_shared : bool
        The keys are not the bags' own ids.
    """

    table: InputTable
    key: int
    codes: NDArray[np.int64]
    keys: list[str]
    of_bag: Mapping[str, str]
    is_shared: bool = False

    @property
    def is_of_patients(self) -> bool:
        repeats = len(set(self.of_bag.values())) < len(self.of_bag)
        return self.is_shared and (repeats or is_group(self.table.names[self.key]))

    def per_bag(self, index: int, values: list[Any], what: str) -> PerBag:
        """Each bag's value, from one for each row or None. Its rows must agree."""
        first, row = self.first_values(values)
        if row is not None:
            raise self.conflict(index, row, values[row], first, what)
        return self.spread(first)

    def conflict(self, index: int, row: int, value: Any, first: list[Any], what: str) -> ReadError:
        """The error for a row whose `value` is not the `first` that its key has."""
        owner = self.codes[row]
        return ReadError(
            f"{self.table.cell_name(row, index)}: bag {quoted(self.keys[owner])} has the "
            f"{what} {quoted(value)} here and {quoted(first[owner])} above"
        )

    def cells(self, index: int, n_rows: int | None = None, *, is_key: bool = False) -> list[str]:
        """A column's text, in which a key that is written in two ways is written in one."""
        name, texts = self.table.names[index], self.table.text(index, n_rows)
        return unify_keys(texts) if is_key or is_group(name) else unify(texts)

    def steady(self, index: int) -> PerBag | None:
        """A column's text for each bag, or None if it varies within one."""
        # Most columns that vary show it in their first rows, and may have millions.
        pairs = zip(self.codes, self.cells(index, GLANCE), self._has_bag, strict=False)
        seen = {(code, cell) for code, cell, has_bag in pairs if cell and has_bag}
        if len(seen) > len({code for code, _ in seen}):
            return None
        first, row = self.first_values([cell or None for cell in self.cells(index)])
        return self.spread(first) if row is None else None

    def first_values(self, values: list[Any]) -> tuple[list[Any], int | None]:
        """Each key's first value, and the first row of a bag that contradicts it."""
        cells = pd.Series(values, dtype=object)
        first = cells.groupby(self.codes).first().to_numpy()
        conflicts = np.flatnonzero(cells.notna() & (cells != first[self.codes]) & self._has_bag)
        return first.tolist(), int(conflicts[0]) if len(conflicts) else None

    def spread(self, by_key: list[Any]) -> PerBag:
        values = dict(zip(self.keys, by_key, strict=True))
        return {bag: values[key] for bag, key in self.of_bag.items() if values[key] is not None}

    @cached_property
    def _has_bag(self) -> NDArray[np.bool_]:
        used = set(self.of_bag.values())
        return np.array([key in used for key in self.keys])[self.codes]


Place = tuple[BagTable, int]  # A table and one of its columns.


def number_keys(texts: list[str]) -> tuple[NDArray[np.int64], list[str]]:
    """Each text's index among the distinct ones, in order of first appearance, and those."""
    codes, keys = pd.factorize(np.array(texts, dtype=object))
    return codes, keys.tolist()
