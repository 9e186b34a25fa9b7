"""Bags that resemble each other for another reason than their label, and must stay together."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags.groups import find_copies, joined, sharing
from bagspace.bags.splits import count_shared, keep_apart
from bagspace.io.checks.decisions import Change, Decisions, GoOn, Stop
from bagspace.io.cohort.bag_table import factorize
from bagspace.io.cohort.values import is_missing
from bagspace.io.columns.names import is_batch, is_group, is_id, is_person, is_scaffold, snake_case
from bagspace.io.columns.numbers import is_number
from bagspace.io.dataset import COPIES, RELATED, Dataset
from bagspace.io.errors import counted, listed, quoted
from bagspace.io.ids import patient_in, plain_key
from bagspace.io.input_table import cell_text
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import CLASSIFICATION
from bagspace.utils.messages import option

Codes = NDArray[np.int64]

# A column of any name may hold patients, if it has this many values with at most so many bags each.
_MANY_VALUES, _BAGS_PER_VALUE = 10, 10
_FEWEST_GROUPS = 5
_MOST_CATEGORIES = 3
_SHUFFLES = 200


def group_related_bags(dataset: Dataset, options: ReadOptions) -> Decisions:
    """Join the bags that share a patient, a donor or a scaffold, unless the user overrules it."""
    if (given := dataset.groups) is not None:
        given = joined(given, sharing(map(plain_key, given)))
        yield Change(dataset := _with_groups(dataset, given, RELATED))
    columns = _columns_of_patients(dataset)
    relations = {quoted(name): cells for name, cells in columns.items()}
    relations["the patient named in their ids"] = _patients_in_ids(dataset)
    relations["an id that is written in two ways"] = dataset.bags.ids
    codes = {name: numbered(cells) for name, cells in relations.items()}
    codes = {name: own for name, own in codes.items() if own.any() and are_parted(own, given)}
    if not codes:
        return

    shared, splits = " or ".join(codes), dataset.splits
    # Grouping by site leaves open what to do with patients. Any other choice of a group settles it.
    if options.group is False or (options.group and not is_batch(options.group)):
        if splits is None or any(any(count_shared(splits, own)) for own in codes.values()):
            text = f"Bags that share {shared} may lie on both sides of a split, as you chose with "
            text += (
                _group_option(dataset)
                + ". The scores then hold for bags that are related to the training bags, and may "
                "be too good for unrelated bags"
            )
            yield GoOn(text, is_warning=True)
        return

    names = _names(relations[next(iter(codes))], dataset) if given is None else given
    groups = joined(names, [some for own in codes.values() for some in sharing(own.tolist())])
    used = [*dataset.columns.get("group", ()), *(n for n in columns if quoted(n) in codes)]
    count = counted(len(set(groups)), "group")
    if _are_too_few(groups, [*codes.values(), *([] if given is None else [given])]):
        every = " or ".join(dict.fromkeys([*map(quoted, used), *codes]))
        advice = "Choose one column with " + _group_option(dataset)
        advice += ", or treat the bags as unrelated with " + _group_option(dataset, False)
        yield Stop(
            f"Keeping together all the bags that share {every} leaves only {count}, the largest "
            f"with {_largest(groups):,} of the {len(groups):,} bags. " + advice
        )
    yield Change(
        _with_role(_with_groups(dataset, groups, RELATED), used),
        f"Bags that share {shared} stay on one side of every split: {len(groups):,} bags form "
        f"{count}. To treat them as unrelated, give " + _group_option(dataset, False),
    )


def group_copies(dataset: Dataset, options: ReadOptions) -> Decisions:
    """Join the groups of the bags that hold the same instances."""
    if not (sets := find_copies(dataset.bags)):
        return
    ids, y = dataset.bags.ids, dataset.y
    shown = [" = ".join([*ids[some[:4]], *(["..."] if some[4:] else [])]) for some in sets[:5]]
    more = f" and {counted(len(sets) - 5, 'more set')}" if sets[5:] else ""
    clashes = 0 if y is None else sum(len(np.unique(y[members], axis=0)) > 1 for members in sets)
    groups = joined(ids if dataset.groups is None else dataset.groups, sets)
    yield Change(
        _with_groups(dataset, groups, COPIES),
        f"Duplicate bags hold the same instances: {', '.join(shown)}{more}. Copies stay on one "
        "side of every split, and each of them counts in the scores."
        + (f" The labels differ in {counted(clashes, 'such set')}." if clashes else ""),
        is_warning=True,
    )


def keep_splits_apart(dataset: Dataset, options: ReadOptions) -> Decisions:
    """Keep the given test sets, and remove the bags that are related to theirs from training."""
    splits, groups = dataset.splits, dataset.groups
    if splits is None or groups is None or not any(count_shared(splits, groups)):
        return
    columns, apart = dataset.columns.get("group"), keep_apart(splits, groups)
    what = f"the same values of {listed(columns)}" if columns else "related bags or copies"
    fact = f"The given splits put {what} on both sides"
    overrule = ". To use the splits as they are, give " + _group_option(dataset, False)
    overrule = overrule if RELATED in dataset.grouped_as else ""
    if not all(len(train) for train, _ in apart):
        yield Stop(f"{fact}, and without them a split has no training bags" + overrule)
    lost = max(len(old) - len(new) for (old, _), (new, _) in zip(splits, apart, strict=True))
    yield Change(
        replace(dataset, splits=apart),
        f"{fact}. The test sets stay as they are, and bags that are related to a test bag are left "
        f"out of training. That affects up to {counted(lost, 'bag')} in a split" + overrule,
    )


def numbered(column: NDArray[Any]) -> Codes:
    """Number a column's values, however they are spelt. Each missing value has its own number."""
    keys = [f"={plain_key(cell)}" if _is_known(cell) else str(i) for i, cell in enumerate(column)]
    return factorize(keys)[0]


def are_parted(values: Codes, groups: NDArray[Any] | None) -> bool:
    """Whether some bags with one value lie in different groups."""
    owners = range(len(values)) if groups is None else groups
    return len(set(zip(values, owners, strict=True))) > len(set(values))


def class_counts(values: Codes, classes: Codes) -> NDArray[np.float64]:
    """How many bags have each value (rows) and each class (columns)."""
    counts = np.zeros((values.max() + 1, classes.max() + 1))
    np.add.at(counts, (values, classes), 1)
    return counts


def is_associated(values: Codes, classes: Codes) -> bool:
    """Whether bags with one value share their class more often than with shuffled labels."""
    rng = np.random.default_rng(0)

    def agreeing(labels: Codes) -> float:
        return float(np.sum(class_counts(values, labels) ** 2 / np.bincount(values)[:, None]))

    shuffled = (agreeing(rng.permutation(classes)) for _ in range(_SHUFFLES))
    return agreeing(classes) > max(shuffled) + 1e-9


def _group_option(dataset: Dataset, value: bool | None = None) -> str:
    """Name the option `group`. For bags from no file it is `groups`, as `compare` calls it."""
    return option("group", value) if dataset.format else str(option("groups", value))


def _is_known(cell: str | None) -> bool:
    return cell is not None and not is_missing(cell, doubtful=True)


def _patients_in_ids(dataset: Dataset) -> NDArray[np.object_]:
    """The patient whom each bag's id names. A merged bag has the one that all its parts name."""
    patients = np.array([*map(patient_in, dataset.bags.ids)], object)
    if dataset.merged_from is not None:
        parts = pd.Series(dataset.merged_from, dataset.bags.bag_of_instance).drop_duplicates()
        for bag, names in parts.groupby(level=0):
            if len(named := {*map(patient_in, names)} - {None}) == 1:
                patients[bag] = named.pop()
    return patients


def _columns_of_patients(dataset: Dataset) -> dict[str, NDArray[np.object_]]:
    found = {
        name: column
        for name, column in dataset.bag_columns.items()
        if _names_groups(name, column) or _is_like_patients(name, column, dataset)
    }
    if (table := dataset.bags.covariates) is not None:
        for name in filter(is_person, table):
            cells = table[name].astype(object).where(table[name].notna(), "")
            found[name] = np.array([*map(cell_text, cells)], dtype=object)
    return found


def _names_groups(name: str, column: NDArray[np.object_]) -> bool:
    """Whether a column is named as a group. If it has few values, they may be mere categories."""
    values = {cell for cell in column if _is_known(cell)}
    if len(values) > _MOST_CATEGORIES:
        return is_group(name)
    if snake_case(name) in ("case", "animal"):
        return values != {"0", "1"} and all(any(map(str.isdigit, value)) for value in values)
    return is_person(name) or is_scaffold(name)


def _is_like_patients(name: str, column: NDArray[np.object_], dataset: Dataset) -> bool:
    """Whether a column of another name has many values that behave like patients' ids.

    It must be named as an id, or hold words whose bags nearly always share their label.
    """
    words = set(column) - {None}
    if is_batch(name) or len(words) < max(_MANY_VALUES, len(column) / _BAGS_PER_VALUE):
        return False
    if dataset.y is None:
        return is_id(name)
    values, labels = numbered(column), np.unique(dataset.y, axis=0, return_inverse=True)[1].ravel()
    n_pairs = len(set(zip(values, labels, strict=True)))
    if dataset.task == CLASSIFICATION.name and n_pairs == len(set(labels)):
        return False  # It has other names for the classes.
    if is_id(name) or len(words) == len(column) or any(map(is_number, words)):
        return is_id(name)
    return n_pairs - len(set(values)) <= 0.05 * len(words) and is_associated(values, labels)


def _names(column: NDArray[Any], dataset: Dataset) -> NDArray[np.object_]:
    """A column's values as the names of groups. A bag without a value is a group of its own."""
    pairs = zip(column, dataset.bags.ids, strict=True)
    return np.array([cell if _is_known(cell) else f"bag {bag}" for cell, bag in pairs], object)


def _largest(groups: NDArray[Any]) -> int:
    return max(Counter(groups.tolist()).values())


def _are_too_few(groups: NDArray[Any], singly: list[NDArray[Any]]) -> bool:
    """Whether these relations together leave too few groups, though each alone leaves more."""
    is_few = len(set(groups)) < min(_FEWEST_GROUPS, *(len(set(own)) for own in singly))
    return is_few or _largest(groups) > max(len(groups) / 2, *map(_largest, singly))


def _with_groups(dataset: Dataset, groups: NDArray[Any], reason: str) -> Dataset:
    reasons = tuple(dict.fromkeys([*dataset.grouped_as, reason]))
    return replace(dataset, bags=dataset.bags.replace(groups=groups), grouped_as=reasons)


def _with_role(dataset: Dataset, names: list[str]) -> Dataset:
    """Record that these columns are the group."""
    ignored = tuple(name for name in dataset.columns.get("ignored", ()) if name not in names)
    columns = dataset.columns | {"group": tuple(names), "ignored": ignored}
    moved = set(names) - set(columns.get("by", ()))
    return replace(
        dataset,
        columns={role: some for role, some in columns.items() if some},
        bag_columns={name: v for name, v in dataset.bag_columns.items() if name not in moved},
    )
