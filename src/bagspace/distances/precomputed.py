"""Dissimilarities that were computed elsewhere."""

import hashlib
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._work import Matrix


class PrecomputedMeasure:
    """A matrix of dissimilarities that you computed elsewhere, for use as a ``measure``.

    Values are looked up by the ids of the bags, so the order of the rows and columns does not
    matter. The matrix must have a row and a column for each bag that is compared.

    Parameters
    ----------
    matrix : pandas.DataFrame, str or path
        Each entry is the dissimilarity from the row's bag to the column's bag, and must be finite.
        A data frame has the bags' ids as its index and columns. A CSV or TSV file has them in its
        first column and first row, and is read only once.

    Examples
    --------
    >>> import pandas as pd
    >>> from bagspace import Bags, bag_distances
    >>> table = pd.DataFrame([[0, 2], [4, 0]], index=["a", "b"], columns=["a", "b"])
    >>> bags = Bags([[[0.0]], [[0.0]]], ids=["b", "a"])
    >>> bag_distances(bags, measure=PrecomputedMeasure(table), symmetrize=None).tolist()
    [[0.0, 4.0], [2.0, 0.0]]
    """

    def __init__(self, matrix: Any) -> None:
        if isinstance(matrix, str | os.PathLike):
            self._origin = Path(matrix).name
            rows, columns, cells = _read(Path(matrix))
        elif hasattr(matrix, "index") and hasattr(matrix, "columns"):
            self._origin = "the precomputed matrix"
            rows, columns, cells = matrix.index, matrix.columns, matrix.to_numpy()
        else:
            raise ValueError(
                "PrecomputedMeasure takes a path, or a DataFrame with bag ids as its index and "
                f"columns. It was given a {type(matrix).__name__}"
            )
        self._rows, self._columns = self._index(rows, "row"), self._index(columns, "column")
        self._values = np.fromiter(map(_number, cells.flat), np.float64).reshape(cells.shape)
        if len(bad := np.argwhere(~np.isfinite(self._values))):
            i, j = bad[0]
            raise ValueError(
                f"Row {str(rows[i])!r}, column {str(columns[j])!r} of {self._origin} "
                f"holds {str(cells[i, j])!r}, which is not a finite number"
            )
        ids = json.dumps([list(self._rows), list(self._columns)]).encode()
        self._digest = hashlib.sha256(ids + self._values.tobytes()).hexdigest()

    @property
    def digest(self) -> str:
        """A hash of the ids and the values."""
        return self._digest

    def lookup(self, bags: Bags, others: Bags) -> Matrix:
        """Look up the dissimilarities between two sets of bags.

        Parameters
        ----------
        bags, others : Bags
            The bags whose ids choose the rows, and those whose ids choose the columns.

        Returns
        -------
        ndarray of shape (len(bags), len(others))
            The value from each of `bags` to each of `others`.
        """
        rows = self._find(bags, self._rows, "row")
        return self._values[np.ix_(rows, self._find(others, self._columns, "column"))]

    def _index(self, ids: Any, side: str) -> dict[str, int]:
        names = [str(name) for name in ids]
        if not names:
            raise ValueError(f"There is no {side} in {self._origin}")
        name, times = Counter(names).most_common(1)[0]
        if times > 1:
            raise ValueError(f"There are {times} {side}s with the id {name!r} in {self._origin}")
        return {name: i for i, name in enumerate(names)}

    def _find(self, bags: Bags, index: dict[str, int], side: str) -> list[int]:
        if missing := [name for name in bags.ids if name not in index]:
            more = f", or for {len(missing) - 1} more," if len(missing) > 1 else ""
            raise ValueError(f"There is no {side} for bag {missing[0]!r}{more} in {self._origin}")
        return [index[name] for name in bags.ids]

    def __sklearn_clone__(self) -> "PrecomputedMeasure":
        return self

    def __repr__(self) -> str:
        return f"PrecomputedMeasure({len(self._rows)} × {len(self._columns)}, {self.digest[:12]})"


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def _read(path: Path) -> tuple[list[str], list[str], Matrix]:
    from bagspace.io.delimited import read_cells

    table = read_cells(path)
    return table.text(0), table.header[1:], table.numbers(range(1, len(table.header)))
