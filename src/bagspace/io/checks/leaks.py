"""Finding the columns that alone give the label away.

A real measurement of the instances may separate the classes, and only gets a notice. Any other such
column, like a copy of the label or a row number, would make every score too good, so reading stops.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.bags.segments import singletons
from bagspace.bags.survey import bag_statistics
from bagspace.io.checks.decisions import Decisions, GoOn, Stop
from bagspace.io.columns.names import is_batch, is_named_in
from bagspace.io.dataset import Dataset
from bagspace.io.errors import listed
from bagspace.io.options import ReadOptions
from bagspace.tasks.contrasts import Contrast, contrasts
from bagspace.utils.messages import option

# A column separates the classes if, with the bags sorted by it, the class changes at most this
# share as often as in a random order. That allows one label in twenty to have been corrected later.
_MOST_CHANGES = 0.2
# The chance of a false alarm, if no column is related to the labels.
# The chance of a warning where no column has to do with the labels.
_FALSE_ALARMS = 0.01
_BAGS_PER_CLASS = 500
_VALUES_PER_BLOCK = 2**21

Extremes = tuple[NDArray[np.int64], NDArray[Any], NDArray[Any]]


@dataclass(frozen=True)
class Findings:
    """What `search` found. Each attribute is a mask over the columns.

    Attributes
    ----------
    separates : ndarray of bool
        The column alone separates the classes of a target.
    is_constant : ndarray of bool
        It is constant within every bag, but differs between bags.
    is_flag : ndarray of bool
        The bags' lowest and highest values in it are just two different numbers.
    """

    separates: NDArray[np.bool_]
    is_constant: NDArray[np.bool_]
    is_flag: NDArray[np.bool_]


def search(
    bags: Bags, targets: Sequence[Contrast], units: NDArray[Any], *, is_strict: bool = False
) -> Findings:
    """Find the columns whose lowest or highest value in each bag separates a target's classes.

    Bags of the same class and the same one of the `units`, such as a patient's slides, count as
    one. A search that `is_strict` allows no bag on the wrong side.
    """
    classes = [target.codes for target in targets] or [np.zeros(len(bags), int)]
    samples = [_sample(codes, units) for codes in classes]
    chosen = np.unique(np.concatenate(samples))
    is_large = bags.sizes[chosen] > 1
    # Single instances cannot show that a column is constant within a bag.
    can_tell = is_large.sum() > 1 and (bags.sizes[chosen] - 1).sum() >= 4
    found = Findings(*np.zeros((3, bags.n_features), dtype=bool))
    for columns, low, high in _extremes(bags, chosen):
        separates = np.zeros(len(columns), dtype=bool)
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
                separates[kind] |= _separates_a_class(values, codes, limits)
                if kind is is_flag and target.numbers is not None:
                    separates[kind] |= _is_cut_from(values, target.numbers[sample], n_columns)
        found.separates[columns] = separates
        found.is_flag[columns] = is_flag & (high.max(axis=0) > low.min(axis=0))
        if can_tell:
            differs = (low[is_large] != low[is_large][0]).any(axis=0)
            found.is_constant[columns] = (low == high).all(axis=0) & differs
    return found


def _is_cut_from(flags: NDArray[Any], numbers: NDArray[Any], n_columns: int) -> NDArray[Any]:
    """For each column of two values, whether it is the `numbers` cut at a threshold."""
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
    """For each class, the `_most_changes` that are significant among this many columns."""
    counts = np.bincount(codes)
    n_tests = 2 * n_columns * (len(counts) if len(counts) > 2 else 1)
    return [_most_changes(count, len(codes) - count, n_tests) for count in counts]


def _most_changes(n_own: int, n_rest: int, n_tests: int) -> int:
    """How often at most the class may change along the sorted bags, for that to be significant.

    This is the runs test of Wald and Wolfowitz, with Bonferroni's correction for `n_tests`.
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


def _separates_a_class(
    values: NDArray[Any], codes: NDArray[Any], limits: list[int]
) -> NDArray[Any]:
    """For each column, whether sorting by it brings the bags of some class together."""
    in_order = codes[np.argsort(values, axis=0, kind="stable")]
    changes = (np.diff(in_order == code, axis=0).sum(axis=0) for code in range(len(limits)))
    return np.any([count <= most for count, most in zip(changes, limits, strict=True)], axis=0)


def _extremes(bags: Bags, sample: NDArray[np.int64]) -> Iterator[Extremes]:
    """Yield blocks of columns, with each sampled bag's lowest and highest value in them.

    The highest value reveals a column of instance labels. Both reveal one that is constant in a
    bag.
    """
    if not bags.is_sparse:
        low, high = bag_statistics(bags, "low", "high", among=sample)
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


_MOST_CLASSES = 50
# With this many flags that are named alike, each is a fingerprint's bit or a word, and no label.
_FLAGS_IN_A_SERIES = 10
# Among fewer patients, a number such as their age too often separates the classes by chance.
_FEWEST_PATIENTS = 8
_ROWS_LOOKED_AT = 20_000
_TOO_GOOD = "If it was made from the label, or the label from it, every score would be too good"


def find_leaks(dataset: Dataset, options: ReadOptions) -> Decisions:
    """Check the features and the covariates. The bags of a fixed test set are left out."""
    rows = dataset.splits[0][0] if dataset.splits and len(dataset.splits) == 1 else slice(None)
    bags, label_names = dataset.bags[rows], dataset.columns.get("label", ())
    every = () if dataset.y is None else contrasts(dataset.task, dataset.y[rows], label_names)
    targets = [target for target in every if len(target.classes) <= _MOST_CLASSES]
    # A patient's slides count as one, but a site's patients do not.
    is_by_bag = bags.groups is None or any(map(is_batch, dataset.columns.get("group", ())))
    units: Any = bags.ids if is_by_bag else bags.groups
    found = search(bags, targets, units)
    # With few patients, that search finds nothing significant. A column with one value for each bag
    # is then searched again bag by bag, and counts if it separates the classes without exception.
    is_suspect = found.is_constant & ~found.separates
    is_suspect &= found.is_flag | (len(set(units)) >= _FEWEST_PATIENTS)
    if not is_by_bag and is_suspect.any():
        found.separates[is_suspect & search(bags, targets, bags.ids, is_strict=True).separates] = (
            True
        )
    yield from _of_features(dataset, bags, found, targets, options)
    if targets and (columns := _covariate_columns(bags)) is not None:
        found = search(singletons(columns.to_numpy(float)), targets, units)
        yield from _of_covariates([name for name, _ in columns.columns], found, options)


def _of_features(
    dataset: Dataset, bags: Bags, found: Findings, targets: list[Contrast], options: ReadOptions
) -> Decisions:
    names, advise = dataset.feature_columns, _advice if dataset.format else _advice_in_memory
    n_classes = max((len(target.classes) for target in targets), default=0)
    head = bags[: max(1, int(np.searchsorted(bags.offsets, _ROWS_LOOKED_AT)))]
    faults: dict[str, list[str]] = {}
    in_series, measured, kept = _in_series(names, found), [], []
    for index in np.flatnonzero(found.separates).tolist():
        if found.is_constant[index] or _was_constant(dataset, index):
            fault = "is constant within every bag"
        else:
            fault = "" if in_series[index] else _fault(head, index, found, n_classes)
        if not fault:
            measured.append(names[index])
        elif is_named_in(options.features, names[index]):
            kept.append(names[index])
        else:
            faults.setdefault(fault, []).append(names[index])
    if leaking := [name for some in faults.values() for name in some]:
        why = "; ".join(f"{listed(some)}, which {fault}" for fault, some in faults.items())
        yield Stop(f"One column alone gives the label away: {why}. {_TOO_GOOD}. " + advise(leaking))
    if kept:
        text = f"You kept {listed(kept)}, which alone gives the label away. {_TOO_GOOD}"
        yield GoOn(text, is_warning=True)
    if measured:
        yield GoOn(
            "Each of these features alone nearly separates the bags by their labels. They look "
            f"like real measurements, so they are used: {listed(measured, 5)}"
        )
    if constant := [names[index] for index in np.flatnonzero(found.is_constant & ~found.separates)]:
        as_covariates, as_ignored = (
            _with_option(keyword, constant) if dataset.format else ""
            for keyword in ("covariates", "ignore")
        )
        text = (
            f"These features are constant within every bag: {listed(constant)}. They describe the "
            "bag and not its instances. You can use them as covariates"
        )
        yield GoOn(text + as_covariates + ", or leave them out" + as_ignored, is_warning=True)


def _of_covariates(names: list[str], found: Findings, options: ReadOptions) -> Decisions:
    """Stop at a leaking covariate that only a pattern such as * chose. Warn of any other."""
    telling = dict.fromkeys(names[index] for index in np.flatnonzero(found.separates))
    is_bit = _in_series(names, found) & [name[-1:].isdigit() for name in names]
    alone = dict.fromkeys(names[index] for index in np.flatnonzero(found.separates & ~is_bit))
    caught = [name for name in alone if not is_named_in(options.covariates, name)]
    if options.covariates and caught:
        advice = "Leave it out" + _with_option("ignore", caught)
        advice += ", or keep it by giving its full name in " + option("covariates")
        yield Stop(
            f"One covariate alone gives the label away: {listed(caught)}. {_TOO_GOOD}. " + advice
        )
    if telling:
        yield GoOn(
            f"One covariate alone gives the label away: {listed([*telling])}. The scores hold only "
            "if it is known before the label, and was not made from it",
            is_warning=True,
        )


def _was_constant(dataset: Dataset, index: int) -> bool:
    """Whether a column had one value in each bag before gaps were filled and bags were merged."""
    bags, parts = dataset.bags, dataset.merged_from
    if bags.gaps is None and parts is None:
        return False
    owners = bags.bag_of_instance if parts is None else parts
    rows = slice(min(len(owners), _ROWS_LOOKED_AT))
    values = pd.Series(densified(bags.matrix[rows][:, [index]]).ravel())
    if bags.gaps is not None:
        values = values.mask(densified(bags.gaps.cells[rows][:, [index]]).ravel().astype(bool))
    counts = values.groupby(owners[rows]).nunique()
    return bool(counts.max() == 1 and len(values) >= len(counts) + 4)


def _fault(bags: Bags, index: int, found: Findings, n_classes: int) -> str:
    """Why a column that varies within bags is not a measurement, or "" if it may be one."""
    values = densified(bags.matrix[:, [index]]).ravel()
    distinct = np.unique(values)
    is_whole = bool((distinct == np.rint(distinct)).all())
    are_codes = is_whole and np.abs(distinct).max() <= n_classes and len(distinct) <= n_classes + 1
    if (are_codes and len(distinct) > 1) or (found.is_flag[index] and len(distinct) <= 2):
        return "holds a label for each instance"
    if len(distinct) < max(len(values), 3):
        return ""
    steps = np.diff(distinct)
    is_even = np.isclose(steps, steps.min(), rtol=1e-3).mean() >= 0.9
    # Rows that were left out make the steps uneven, but each bag still has a stretch of its own.
    changes = np.count_nonzero(np.diff(bags.bag_of_instance[np.argsort(values)]))
    is_stretched = is_whole and changes < len(bags) <= len(values) / 3
    return "numbers the rows" if is_even or is_stretched else ""


def _in_series(names: Sequence[str], found: Findings) -> NDArray[np.bool_]:
    """Which columns are among many flags that are named alike: all words, or fp1, fp2 and so on."""
    stems = [match[1] if (match := re.fullmatch(r"(.*?)\d+", name)) else None for name in names]
    flags = Counter(stems[index] for index in np.flatnonzero(found.is_flag & ~found.is_constant))
    return np.array([flags[stem] >= _FLAGS_IN_A_SERIES for stem in stems])


def _covariate_columns(bags: Bags) -> Any:
    """The covariates as numbers, each category as a column of its own; or None."""
    if bags.covariates is None:
        return None
    parts = {
        name: column.fillna(column.dropna().median()).fillna(0).to_frame()
        if column.dtype.kind == "f"
        else pd.get_dummies(column)
        for name, column in bags.covariates.items()
        if column.dtype.kind == "f" or column.nunique() <= _MOST_CLASSES
    }
    return pd.concat(parts, axis=1) if parts else None


def _advice(names: list[str]) -> str:
    keep = _with_option("features", ["*", *names])
    drop = _with_option("ignore", names)
    return "Leave it out" + drop + ". If it is known before the label, keep it" + keep


def _advice_in_memory(names: list[str]) -> str:
    return f"Remove it from the bags, or keep it with keep_features={names!r}"


def _with_option(keyword: str, names: list[str]) -> str:
    return " with " + option(keyword, ",".join(names) if len(names) <= 6 else None)
