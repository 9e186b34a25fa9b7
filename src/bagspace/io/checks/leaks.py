"""Columns that give the label away. A measurement of an instance may do so, and no other column."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.bags.segments import singletons
from bagspace.io.checks.decisions import Decisions, GoOn, Stop
from bagspace.io.checks.telling import Findings, search
from bagspace.io.columns.names import is_batch, is_named_in
from bagspace.io.dataset import Dataset
from bagspace.io.errors import listed
from bagspace.io.options import ReadOptions
from bagspace.tasks.contrasts import Contrast, contrasts
from bagspace.utils.messages import option

_MOST_CLASSES = 50
# One of so many flags that are named alike is a fingerprint's bit or a word, and no label.
_FLAGS_IN_A_SERIES = 10
_ROWS_LOOKED_AT = 20_000
_TOO_GOOD = "If it was made from the label, or the label from it, every score would be too good"


def find_leaks(dataset: Dataset, options: ReadOptions) -> Decisions:
    """Of a fixed test set, no bag is looked at."""
    rows = dataset.splits[0][0] if dataset.splits and len(dataset.splits) == 1 else slice(None)
    bags, label_names = dataset.bags[rows], dataset.columns.get("label", ())
    every = () if dataset.y is None else contrasts(dataset.task, dataset.y[rows], label_names)
    targets = [target for target in every if len(target.classes) <= _MOST_CLASSES]
    # A patient's slides count as one, but a site's patients do not.
    is_by_bag = bags.groups is None or any(map(is_batch, dataset.columns.get("group", ())))
    units: Any = bags.ids if is_by_bag else bags.groups
    found = search(bags, targets, units)
    if not is_by_bag and found.is_steady.any():
        # Few patients rule out no chance, but a value per bag that parts all the bags is suspect.
        found.tells[found.is_steady & search(bags, targets, bags.ids, is_strict=True).tells] = True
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
    for index in np.flatnonzero(found.tells).tolist():
        if found.is_steady[index] or _was_steady(dataset.bags, index, options):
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
        yield GoOn(f"A single feature nearly tells the bags' targets apart: {listed(measured, 5)}")
    if steady := [names[index] for index in np.flatnonzero(found.is_steady & ~found.tells)]:
        how = [_with_option(o, steady) if dataset.format else "" for o in ("covariates", "ignore")]
        yield GoOn(
            f"These features are constant within every bag: {listed(steady)}. They describe the "
            f"bag and not its instances. You can use them as covariates"
            + how[0]
            + ", or leave them out"
            + how[1],
            is_warning=True,
        )


def _of_covariates(names: list[str], found: Findings, options: ReadOptions) -> Decisions:
    """A pattern such as * may have caught a column that the user did not think of."""
    telling = dict.fromkeys(names[index] for index in np.flatnonzero(found.tells))
    is_bit = _in_series(names, found) & [name[-1:].isdigit() for name in names]
    alone = dict.fromkeys(names[index] for index in np.flatnonzero(found.tells & ~is_bit))
    caught = [name for name in alone if not is_named_in(options.covariates, name)]
    if options.covariates and caught:
        yield Stop(
            f"One covariate alone gives the label away: {listed(caught)}. {_TOO_GOOD}. Leave it "
            "out"
            + _with_option("ignore", caught)
            + ", or keep it by its full name in "
            + option("covariates")
        )
    if telling:
        yield GoOn(
            f"One covariate alone gives the label away: {listed([*telling])}. The scores hold only "
            "if it is known before the label, and was not made from it",
            is_warning=True,
        )


def _was_steady(bags: Bags, index: int, options: ReadOptions) -> bool:
    """Whether a column had one value in each bag before gaps were filled and bags were merged."""
    if bags.gaps is None and options.merged_from is None:
        return False
    owners = bags.bag_of_instance if options.merged_from is None else options.merged_from
    rows = slice(min(len(owners), _ROWS_LOOKED_AT))
    values = pd.Series(densified(bags.instances[rows][:, [index]]).ravel())
    if bags.gaps is not None:
        values = values.mask(densified(bags.gaps.cells[rows][:, [index]]).ravel().astype(bool))
    counts = values.groupby(owners[rows]).nunique()
    return bool(counts.max() == 1 and len(values) >= len(counts) + 4)


def _fault(bags: Bags, index: int, found: Findings, n_classes: int) -> str:
    """Why a column that varies within bags is no measurement, or nothing if it may be one."""
    values = densified(bags.instances[:, [index]]).ravel()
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
    flags = Counter(stems[index] for index in np.flatnonzero(found.is_flag & ~found.is_steady))
    return np.array([flags[stem] >= _FLAGS_IN_A_SERIES for stem in stems])


def _covariate_columns(bags: Bags) -> Any:
    """The covariates as numbers, each category as a column of its own; or None."""
    if bags.covariates is None:
        return None
    parts = {
        name: column.fillna(column.median()).fillna(0).to_frame()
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
