"""Turning the table of covariates into centred columns of numbers."""

from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats
from bagspace.tasks.labels import as_text


@part("covariate encoder")
class CovariateEncoder:
    """Encodes covariates as numbers, in a way that it learns from the training bags alone.

    A number is z-scored, unless it has only two values: a rare bit must not count for more than a
    common one. A category has a column per value. A missing number is the median, with a column
    that marks it; a missing or unseen category is the training bags' average.
    """

    def __init__(self, bags: Bags) -> None:
        table: Any = bags.covariates
        self.names: list[str] = table.columns.tolist()
        self.categories = {
            name: np.unique(as_text(column.dropna())).tolist()
            for name, column in table.items()
            if _is_category(name, column)
        }
        numbers = self._numbers(bags)
        known = [column[~np.isnan(column)] for column in numbers.T]
        self.medians = np.array([np.median(column) if len(column) else 0.0 for column in known])
        self.has_gaps = np.isnan(numbers).any(axis=0)
        columns = self._columns(bags)
        is_known = ~np.isnan(columns)
        self.mean = np.nansum(columns, axis=0) / np.maximum(is_known.sum(axis=0), 1)
        filled = np.where(is_known, columns, self.mean)
        self.scale = learn_scaling(filled)[1] if filled.size else np.ones(0)
        for index, column in enumerate(columns.T):
            if len(values := np.unique(column[is_known[:, index]])) == 2:
                self.scale[index] = np.ptp(values) / 2

    def __call__(self, bags: Bags) -> Floats:
        have = () if bags.covariates is None else bags.covariates.columns
        if missing := [name for name in self.names if name not in have]:
            more = f" and {len(missing) - 1:,} more" if missing[1:] else ""
            raise ValueError(f"The bags lack the covariate {missing[0]!r}{more}, as used in fit")
        return np.nan_to_num((self._columns(bags) - self.mean) / self.scale)

    def unseen(self, bags: Bags) -> dict[str, list[str]]:
        """For each covariate that has any, the categories that no training bag had."""
        table: Any = {} if bags.covariates is None else bags.covariates
        found = {
            name: np.setdiff1d(as_text(table[name].dropna()).astype(str), known).tolist()
            for name, known in self.categories.items()
            if name in table
        }
        return {name: values for name, values in found.items() if values}

    def by_covariate(self, terms: Floats) -> Floats:
        """Add up a value per encoded column, along the second axis, to one for each of `names`."""
        numbers = np.flatnonzero([name not in self.categories for name in self.names])
        levels = [self.names.index(name) for name, some in self.categories.items() for _ in some]
        owners = np.r_[numbers, numbers[self.has_gaps], levels].astype(np.int64)
        totals = np.zeros((len(terms), len(self.names), *terms.shape[2:]))
        np.add.at(totals.swapaxes(0, 1), owners, terms.swapaxes(0, 1))
        return totals

    def _columns(self, bags: Bags) -> Floats:
        table: Any = bags.covariates
        gaps = np.isnan(numbers := self._numbers(bags))
        parts = [np.where(gaps, self.medians, numbers), gaps[:, self.has_gaps]]
        for name, values in self.categories.items():
            matches = as_text(table[name])[:, None] == np.array(values, dtype=str)
            parts.append(np.where(matches.any(axis=1, keepdims=True), matches, np.nan))
        return np.hstack(parts)

    def _numbers(self, bags: Bags) -> Floats:
        import pandas as pd

        whole: Any = bags.covariates
        table = whole[[name for name in self.names if name not in self.categories]]
        texts = [name for name, kind in table.dtypes.items() if kind.kind not in "biuf"]
        parsed = {
            name: pd.to_numeric(table[name].astype(object), errors="coerce") for name in texts
        }
        numbers = table.assign(**parsed).astype(np.float64).to_numpy()
        if len(bad := np.argwhere(~np.isfinite(numbers) & table.notna().to_numpy(bool))):
            row, column = bad[0]
            raise ValueError(
                f"Bag {bags.ids[row]!r} has {str(table.iat[row, column])!r} for the covariate "
                f"{table.columns[column]!r}, which must be a finite number"
            )
        return numbers


def _is_category(name: str, column: Any) -> bool:
    if column.dtype.kind in "mM":
        raise ValueError(f"The covariate {name!r} holds dates or durations; give it as a number")
    return column.dropna().infer_objects().dtype.kind not in "biuf"
