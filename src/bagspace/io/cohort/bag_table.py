"""Tables whose rows belong to bags, and their columns that have one value for each bag."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.io.columns.names import is_group
from bagspace.io.errors import ReadError, quoted
from bagspace.io.ids import plain_key, unify
from bagspace.io.input_table import GLANCE, InputTable, Role
from bagspace.io.options import ReadOptions

PerBag = dict[str, Any]  # By the bag's id. A bag without a value is absent.


@dataclass(frozen=True, eq=False)
class BagTable:
    """The main table or a label table, with the bags that each of its rows belongs to.

    Attributes
    ----------
    key : int
        The column that says which bag or patient each row belongs to.
    codes, keys
        The distinct values of that column are the `keys`, and `codes` has each row's index in them.
    of_bag : dict
        The key of each bag that has a row. Several bags share a key if the rows are patients.
    is_shared : bool
        The keys are something other than the bags' own ids, such as their patients'.
    """

    table: InputTable
    key: int
    codes: NDArray[np.int64]
    keys: list[str]
    of_bag: Mapping[str, str]
    is_shared: bool = False

    @classmethod
    def by_column(cls, table: InputTable, index: int) -> Self:
        """Make a bag of each distinct value of a column."""
        if "" in (cells := unify(table.text(index))):
            raise ReadError(
                f"{table.cell_name(cells.index(''), index)}: the bag id is empty. Give every row "
                "the id of its bag, and delete any rows of units or totals"
            )
        codes, ids = factorize(cells)
        return cls(table, index, codes, ids, {name: name for name in ids})

    @property
    def is_of_patients(self) -> bool:
        repeats = len(set(self.of_bag.values())) < len(self.of_bag)
        return self.is_shared and (repeats or is_group(self.table.names[self.key]))

    def cells(self, index: int, n_rows: int | None = None, *, is_key: bool = False) -> list[str]:
        """A column's text. In a column of patients or other keys, variant spellings are unified."""
        name, texts = self.table.names[index], self.table.text(index, n_rows)
        return unify(texts, plain_key) if is_key or is_group(name) else unify(texts)

    def if_constant(self, index: int) -> PerBag | None:
        """Each bag's cell in a column that is constant within bags, or None if it varies."""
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
        """Give each bag the value of its key, unless that is None."""
        values = dict(zip(self.keys, by_key, strict=True))
        return {bag: values[key] for bag, key in self.of_bag.items() if values[key] is not None}

    def kept_rows(self, options: ReadOptions) -> NDArray[np.bool_]:
        """A mask of the rows that belong to a bag which has not been left out."""
        return self._rows_of({self.of_bag[bag] for bag in options.kept(self.of_bag)})

    @cached_property
    def _has_bag(self) -> NDArray[np.bool_]:
        return self._rows_of(set(self.of_bag.values()))

    def _rows_of(self, keys: set[str]) -> NDArray[np.bool_]:
        return np.array([key in keys for key in self.keys])[self.codes]


@dataclass(frozen=True)
class BagColumn:
    """A column that has one value for each bag, such as its label, and where that column is."""

    values: PerBag
    table: InputTable
    index: int
    label: str | None = None  # If the cells list several labels, the one that `values` are about.

    @property
    def name(self) -> str:
        return self.label or self.table.names[self.index]


@dataclass(frozen=True)
class Place:
    """A column of the main table or of a label table, before it is read."""

    part: BagTable
    index: int

    @property
    def table(self) -> InputTable:
        return self.part.table

    @property
    def name(self) -> str:
        return self.table.names[self.index]

    @property
    def cells(self) -> list[str]:
        return self.table.text(self.index)

    def per_bag(self, values: list[Any], what: str) -> BagColumn:
        """Give each bag its rows' value, on which they must agree. Errors call it `what`."""
        first, row = self.part.first_values(values)
        if row is not None:
            raise self.conflict(row, values[row], first, what)
        return self.column(first)

    def column(self, by_key: list[Any], label: str | None = None) -> BagColumn:
        """Give each bag the value of its key, unless that is None."""
        return BagColumn(self.part.spread(by_key), self.table, self.index, label)

    def conflict(self, row: int, value: Any, first: list[Any], what: str) -> ReadError:
        """The error for a row whose `value` is not the `first` that its key has."""
        owner = self.part.codes[row]
        return ReadError(
            f"{self.table.cell_name(row, self.index)}: bag {quoted(self.part.keys[owner])} has the "
            f"{what} {quoted(value)} here and {quoted(first[owner])} above, but a bag can have "
            "only one"
        )

    def refuse_cells(
        self, values: list[Any], options: ReadOptions, is_bad: Callable[[Any], bool], complaint: str
    ) -> None:
        """Raise the `complaint` about the first cell whose value `is_bad`, if its bag is kept."""
        if not (bad := {value for value in set(values) - {None} if is_bad(value)}):
            return
        for row in np.flatnonzero(self.part.kept_rows(options)).tolist():
            if values[row] in bad:
                where = self.table.cell_name(row, self.index)
                raise ReadError(f"{where}: {quoted(self.cells[row])} " + complaint)


Places = dict[Role, list[Place]]


@dataclass
class BagMetadata:
    """What the tables say about each bag: its label, group, time, event, fold and covariates.

    Attributes
    ----------
    by_role : dict
        The column of each role that has just one.
    lists : dict
        The columns of each role that has several, as covariates do.
    instance_labels : ndarray or None
        A label for each row of the main table.
    """

    by_role: dict[Role, BagColumn] = field(default_factory=dict)
    lists: dict[Role, list[BagColumn]] = field(default_factory=dict)
    instance_labels: NDArray[np.int64] | None = None

    def add(self, role: Role, columns: list[BagColumn]) -> None:
        if len(columns) > 1:
            self.lists[role] = columns
        elif columns:
            self.by_role[role] = columns[0]

    @property
    def events(self) -> BagColumn:
        """1 for a bag with the event and 0 for a censored one, from either kind of column."""
        return self.by_role.get("event") or self.by_role["censored"]

    @property
    def by_column(self) -> list[tuple[Role, BagColumn]]:
        lists = ((role, column) for role, some in self.lists.items() for column in some)
        return [*self.by_role.items(), *lists]


def factorize(texts: list[str]) -> tuple[NDArray[np.int64], list[str]]:
    """Return each text's index among the distinct texts, and those in order of appearance."""
    codes, keys = pd.factorize(np.array(texts, dtype=object))
    return codes, keys.tolist()
