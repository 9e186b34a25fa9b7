"""Gaps: cells that a file left empty, which each model fills from its own training bags.

Bags hold only finite numbers, so a gap always holds some number. `Bags.gaps` remembers where the
gaps are, so that those numbers can be replaced.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.rows import SMALL, densified, new_matrix, row_blocks

if TYPE_CHECKING:
    from bagspace.bags import Bags

# For "median" and for "mean", the number that fills the gaps of each feature.
FillValues = dict[str, NDArray[np.float64]]


@dataclass(frozen=True, eq=False)
class Gaps:
    """`cells` is a CSR matrix that is True at each gap. The `rule` is "median" or "mean"."""

    cells: Any
    rule: str

    @classmethod
    def at(cls, rows: Any, columns: Any, shape: tuple[int, int], rule: str) -> Gaps:
        from scipy.sparse import csr_array

        return cls(csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape), rule)

    def __getitem__(self, key: Any) -> Gaps:
        """The gaps of some rows or columns, indexed as the instances are."""
        return Gaps(self.cells[key], self.rule)


def fill_values(bags: Bags) -> FillValues:
    """Each feature's median and mean over the cells that are no gaps, or 0 if all of them are.

    Of large bags, a feature without gaps is summarised by evenly spaced rows.
    """
    assert bags.gaps is not None
    cells = bags.gaps.cells.tocsc()
    has_gaps = np.diff(cells.indptr) > 0
    medians, means = np.zeros((2, bags.n_features))
    if bags.is_sparse:
        by_column = bags.instances.tocsc()
        means[:] = by_column.mean(axis=0)
        # The median of a feature that is mostly zero needs no search.
        chosen = np.flatnonzero(has_gaps | (2 * np.diff(by_column.indptr) >= bags.n_instances))
        columns: Any = (densified(by_column[:, [index]]).ravel() for index in chosen)
    else:
        matrix, chosen = bags.matrix, np.flatnonzero(has_gaps)
        sample = matrix[:: 1 + matrix.size // SMALL]
        medians[:], means[:] = np.median(sample, axis=0), sample.mean(axis=0, dtype=np.float64)
        blocks = row_blocks(matrix) if len(chosen) else [slice(0)]
        columns = np.concatenate([matrix[rows][:, chosen] for rows in blocks]).T
    for index, column in zip(chosen, columns, strict=True):
        known = np.delete(column, cells.indices[cells.indptr[index] : cells.indptr[index + 1]])
        known = known.astype(np.float64) if len(known) else np.zeros(1)
        medians[index], means[index] = np.median(known), known.mean()
    return {"median": medians, "mean": means}


def filled(bags: Bags, values: FillValues) -> Bags:
    """The bags with these values in their gaps, which are then forgotten."""
    if bags.gaps is None or not bags.gaps.cells.nnz:
        return bags if bags.gaps is None else bags.replace(gaps=None)
    cells, numbers, matrix = bags.gaps.cells, values[bags.gaps.rule], bags.matrix
    if bags.is_sparse:
        copy = matrix - matrix.multiply(cells) + cells.multiply(numbers.astype(matrix.dtype))
    else:
        copy = new_matrix(matrix.shape, matrix.dtype)
        for rows in row_blocks(matrix):
            copy[rows] = matrix[rows]
        places = cells.nonzero()
        copy[places] = numbers[places[1]]
    return bags.with_instances(copy)


def filled_from(bags: Bags, training: Any) -> Bags:
    """The bags with their gaps filled from those at the indices `training`."""
    has_gaps = bags.gaps is not None and bags.gaps.cells.nnz
    return filled(bags, fill_values(bags[training]) if has_gaps else {})


def refilled(bags: Bags, training: Any) -> Bags:
    """As `filled_from`, but the gaps are remembered, so that a model can fill them again."""
    if bags.gaps is None or not bags.gaps.cells.nnz:
        return bags
    result = filled_from(bags, training)
    result.gaps = bags.gaps
    return result
