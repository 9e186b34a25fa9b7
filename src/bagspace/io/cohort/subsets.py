"""The columns by which bags are chosen (`where`), and by which a report divides them (`by`)."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.io.cohort.bag_table import BagColumn, BagTable, Place
from bagspace.io.cohort.final_bags import NOT_CHOSEN, Cohort
from bagspace.io.cohort.values import read_keys
from bagspace.io.columns.names import (
    are_split_names,
    find_one,
    is_bookkeeping,
    same_names,
    split_lists,
)
from bagspace.io.dataset import Dataset
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.ids import Spellings
from bagspace.io.options import ReadOptions
from bagspace.tasks.labels import MOST_CODES, as_text
from bagspace.utils.messages import option

_CONDITION = re.compile(r"(.+?)(!?=)(.+)", re.DOTALL)


def leave_out_unchosen(main: BagTable, tables: Sequence[BagTable], options: ReadOptions) -> None:
    """Leave out the bags that fail a condition such as site=A,B or site!=A,B."""
    for condition in options.where or ():
        if not (match := _CONDITION.fullmatch(condition)):
            raise ValueError(
                option("where") + f" takes COLUMN=A,B,... or COLUMN!=A,B,..., not {condition!r}"
            )
        column = _column([*tables, main], match[1].strip(), "where")
        named = _named_values(column, match[3], options)
        bags = options.kept(main.keys)
        others = [bag for bag in bags if (column.values.get(bag) in named) != (match[2] == "=")]
        if len(others) == len(bags):
            raise ReadError(
                f"In {column.table.path}, no bag is left by " + option("where", condition)
            )
        if others:
            options.record_left_out(others, NOT_CHOSEN, "by " + option("where", condition))


def _named_values(column: BagColumn, text: str, options: ReadOptions) -> set[str | None]:
    """Find a condition's values. One that no bag has is an error, unless these are new bags."""
    present = sorted(set(column.values.values()))
    spellings = Spellings(present, are_loose=True)
    found = {value: spellings.find(value) for value in split_lists([text], present)}
    if absent := [value for value, meant in found.items() if meant is None]:
        fact = (
            f"In {column.table.path}, no bag has {listed(absent)} in the column "
            f"{quoted(column.name)}"
        )
        if not options.recipe:
            raise ReadError(f"{fact}. They have {listed(present, 40)}")
        options.notice(fact)
    return set(found.values()) - {None}


def with_subgroups(
    dataset: Dataset, parts: Sequence[BagTable], cohort: Cohort, options: ReadOptions
) -> Dataset:
    """Add the subgroups that `by` names. Without `by`, a column of splits such as sites is used."""
    if (splits := cohort.by_role.get("splits")) is not None and not is_bookkeeping(splits.name):
        cells = cohort.column(splits.values)
        if not (cells is None or are_split_names(filter(None, cells)) or _mostly_differ(cells)):
            dataset = _divided(dataset, splits.name, cells)
    if not options.by:
        return dataset
    column = _column(parts, options.by, "by")
    if (cells := cohort.column(column.values)) is None:
        raise ReadError(
            f"Bags that were merged differ in {quoted(column.name)}. Choose a column that has one "
            "value for each merged bag with " + option("by")
        )
    return _divided(dataset, column.name, cells)


def divided_in_memory(dataset: Dataset, by: Any) -> Dataset:
    """Add subgroups that are given as a value for each bag, or as the name of a covariate."""
    if by is None:
        return dataset
    if isinstance(by, str):
        if (table := dataset.bags.covariates) is None or by not in table:
            raise ValueError(
                f"The bags have no covariate {by!r}. Give a value for each bag, such as "
                f"read_dataset(...).bag_columns[{by!r}], as " + option("by")
            )
        by = table[by]
    if (values := np.asarray(by, dtype=object)).shape != dataset.bags.shape:
        raise ValueError(
            option("by")
            + f" needs a value for each of {len(dataset.bags):,} bags, but has the shape "
            f"{values.shape}"
        )
    cells = np.where(pd.isna(values), np.array(None), as_text(values).astype(object))
    return _divided(dataset, str(getattr(by, "name", None) or "subgroup"), cells)


def _divided(dataset: Dataset, name: str, cells: NDArray[np.object_]) -> Dataset:
    """Return the dataset with a subgroup for each bag, as text or None, in the column `name`."""
    if _mostly_differ(cells):
        raise ReadError(
            f"{quoted(name)} has {len(set(cells)):,} values for {len(cells):,} bags, so its "
            "subgroups would be too small to score. Choose a column of categories, such as sites "
            "or bands of age, with " + option("by")
        )
    return replace(
        dataset,
        columns=dataset.columns | {"by": (name,)},
        bag_columns=dataset.bag_columns | {name: cells},
    )


def _mostly_differ(cells: NDArray[np.object_]) -> bool:
    return len(set(cells)) > max(MOST_CODES, len(cells) / 2)


def _column(parts: Sequence[BagTable], name: str, keyword: str) -> BagColumn:
    """Read a column as text. It keeps any other role that it has, and so changes no fit."""
    part = next((part for part in parts if same_names(part.table.names, name)), parts[0])
    return read_keys(Place(part, find_one(part.table, name, keyword)), "group", "value")
