"""Finding the columns by which alone the bags of some class can be told from the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.tasks.contrasts import Contrast

# Sorted by a telling column, the bags change class at most this share as often as if shuffled.
# That leaves room for one label in twenty to have been corrected since the column was made.
_MOST_CHANGES = 0.2
# The chance of a warning where no column has to do with the labels.
_FALSE_ALARMS = 0.01
_BAGS_PER_CLASS = 500
_VALUES_PER_BLOCK = 2**21

Extremes = tuple[NDArray[np.int64], NDArray[Any], NDArray[Any]]


@dataclass(frozen=True)
class Findings:
    """Each is a mask over the columns.

    A column `tells` a target. It `is_steady` if it is constant within every bag but differs between
    bags, and `is_flag` if the bags' lowest and highest values in it are two numbers in all.
    """

    tells: NDArray[np.bool_]
    is_steady: NDArray[np.bool_]
    is_flag: NDArray[np.bool_]


def search(
    bags: Bags, targets: Sequence[Contrast], units: NDArray[Any], *, is_strict: bool = False
) -> Findings:
    """Bags that share one of the `units` and a class count as one, as a patient's slides do.

    A search that `is_strict` allows no bag on the wrong side.
    """
    classes = [target.codes for target in targets] or [np.zeros(len(bags), int)]
    samples = [_sample(codes, units) for codes in classes]
    chosen = np.unique(np.concatenate(samples))
    is_large = bags.sizes[chosen] > 1
    # Single instances cannot show that a column is constant within a bag.
    can_tell = is_large.sum() > 1 and (bags.sizes[chosen] - 1).sum() >= 4
    found = Findings(*np.zeros((3, bags.n_features), dtype=bool))
    for columns, low, high in _extremes(bags, chosen):
        tells = np.zeros(len(columns), dtype=bool)
        # Columns of two values are judged apart, so that many others do not hide one of them.
        is_flag = _has_two_values(np.concatenate([low, high]))
        for kind, (target, sample) in product(
            (is_flag, ~is_flag), zip(targets, samples, strict=False)
        ):
            if not kind.any():
                continue
            n_columns = round(bags.n_features * kind.mean()) * len(targets)
            codes, rows = target.codes[sample], chosen.searchsorted(sample)
            limits = _limits(codes, n_columns)
            if is_strict:
                limits = [min(limit, 1) for limit in limits]
            for values in (low[rows][:, kind], high[rows][:, kind]):
                tells[kind] |= _tells_a_class(values, codes, limits)
                if kind is is_flag and target.numbers is not None:
                    tells[kind] |= _is_cut_from(values, target.numbers[sample], n_columns)
        found.tells[columns] = tells
        found.is_flag[columns] = is_flag & (high.max(axis=0) > low.min(axis=0))
        if can_tell:
            differs = (low[is_large] != low[is_large][0]).any(axis=0)
            found.is_steady[columns] = (low == high).all(axis=0) & differs
    return found


def _is_cut_from(flags: NDArray[Any], numbers: NDArray[Any], n_columns: int) -> NDArray[Any]:
    """For each column of two values, whether sorting by the numbers brings each value together."""
    is_high = (flags == flags.max(axis=0))[np.argsort(numbers, kind="stable")]
    counts = is_high.sum(axis=0).tolist()
    limits = {
        count: _most_changes(count, len(flags) - count, 4 * n_columns) for count in set(counts)
    }
    return np.asarray(np.diff(is_high, axis=0).sum(axis=0) <= [limits[count] for count in counts])


def _sample(codes: NDArray[np.int64], units: NDArray[Any]) -> NDArray[np.int64]:
    """Some bags of each class, shuffled so that equal values do not stay in the file's order."""
    order = np.random.default_rng(0).permutation(len(codes))
    pairs = np.unique(units, return_inverse=True)[1] * (codes.max() + 1) + codes
    order = order[np.sort(np.unique(pairs[order], return_index=True)[1])]
    chosen = np.zeros(len(codes), dtype=bool)
    for code in range(codes.max() + 1):
        chosen[order[codes[order] == code][:_BAGS_PER_CLASS]] = True
    return order[chosen[order]]


def _has_two_values(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(((values == values.min(axis=0)) | (values == values.max(axis=0))).all(axis=0))


def _limits(codes: NDArray[np.int64], n_columns: int) -> list[int]:
    """For each class, the most changes with which one of so many columns tells it."""
    counts = np.bincount(codes)
    n_tests = 2 * n_columns * (len(counts) if len(counts) > 2 else 1)
    return [_most_changes(count, len(codes) - count, n_tests) for count in counts]


def _most_changes(n_own: int, n_rest: int, n_tests: int) -> int:
    """How often a class may start or end along sorted bags for that to be no chance.

    The distribution is that of Wald and Wolfowitz's runs test.
    """
    if not n_rest:
        return -1
    n_own, n_rest = int(n_own), int(n_rest)
    # A class in the middle of the range has two ends.
    most = max(2, int(_MOST_CHANGES * 2 * n_own * n_rest / (n_own + n_rest)))
    orders, total = 0, comb(n_own + n_rest, n_own)
    for changes in range(1, most + 1):
        fewer, more = (changes - 1) // 2, changes // 2
        orders += comb(n_own - 1, fewer) * comb(n_rest - 1, more)
        orders += comb(n_own - 1, more) * comb(n_rest - 1, fewer)
        if orders / total * n_tests > _FALSE_ALARMS:
            return changes - 1
    return most


def _tells_a_class(values: NDArray[Any], codes: NDArray[Any], limits: list[int]) -> NDArray[Any]:
    """For each column, whether sorting by it brings the bags of some class together."""
    in_order = codes[np.argsort(values, axis=0, kind="stable")]
    changes = (np.diff(in_order == code, axis=0).sum(axis=0) for code in range(len(limits)))
    return np.any([count <= most for count, most in zip(changes, limits, strict=True)], axis=0)


def _extremes(bags: Bags, sample: NDArray[np.int64]) -> Iterator[Extremes]:
    """Blocks of columns, with each sampled bag's lowest and highest value in them.

    The highest shows instance labels. Either shows a column with one value for each bag.
    """
    if not bags.is_sparse:
        low, high = (np.array([f(bags[i], axis=0) for i in sample]) for f in (np.min, np.max))
        yield np.arange(bags.n_features), low, high
        return
    part = bags[sample]
    matrix, owners = part.instances.tocsc(), part.bag_of_instance
    used, step = np.flatnonzero(np.diff(matrix.indptr) > 2), _VALUES_PER_BLOCK // len(part)
    for start in range(0, len(used), step):
        block = matrix[:, (columns := used[start : start + step])].tocoo()
        cells, stored = (owners[block.row], block.col), np.zeros((len(part), len(columns)))
        np.add.at(stored, cells, 1)
        low = np.where(stored == part.sizes[:, None], np.inf, 0)  # What is not stored is 0.
        high = -low
        np.minimum.at(low, cells, block.data)
        np.maximum.at(high, cells, block.data)
        yield columns, low, high
