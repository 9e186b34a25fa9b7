"""Reading the label or labels of each bag, and deciding the task from them."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.io.cohort.bag_table import BagColumn, BagMetadata, BagTable, Place, Places
from bagspace.io.cohort.final_bags import Cohort
from bagspace.io.cohort.joined_labels import joined_labels
from bagspace.io.cohort.values import FLAGS, notice_remark, read_quantities, read_values
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.input_table import InputTable
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL
from bagspace.tasks.labels import MOST_CODES, looks_continuous, looks_like_quantity
from bagspace.tasks.survival import outcomes
from bagspace.utils.messages import option

_NAMED_AS_CLASSES = re.compile(r"class|category|species|type", re.IGNORECASE)


def read_labels(
    metadata: BagMetadata, main: BagTable, places: Places, options: ReadOptions
) -> None:
    """Add the labels of the bags and of the instances to the `metadata`."""
    for place in places["instance_label"]:
        metadata.instance_labels = _instance_labels(place, options)
    found = places.get("label") or (places["instance_label"] if options.label is None else [])
    if several := _several_labels(found, main, options):
        metadata.add("label", several)
        return
    for place in found:
        notice_remark(place, options)
        column: BagColumn | None
        if options.task == REGRESSION.name:
            column = read_quantities(place, options, "label")
        elif place.part is not main:
            column = place.per_bag(read_values(place.table, place.index, options), "label")
        else:
            column, varying = _bag_labels(place, options)
            if metadata.instance_labels is None:
                metadata.instance_labels = varying
        metadata.add("label", [column] if column else [])


def _instance_labels(place: Place, options: ReadOptions) -> NDArray[np.int64] | None:
    """Read a column of instance labels as 1, 0, and −1 for unlabelled."""
    values = read_values(place.table, place.index, options)
    if not (found := set(values) - {None}) <= {-1, 0, 1}:
        options.notice(
            f"In {place.table.path}, the instance labels in {quoted(place.name)} are not all 0 or "
            "1, so they are not used"
        )
        return None
    codes = {None: -1, -1: -1 if 0 in found else 0, 0: 0, 1: 1}
    return np.array([codes[value] for value in values], dtype=np.int64)


def _bag_labels(
    place: Place, options: ReadOptions
) -> tuple[BagColumn | None, NDArray[np.int64] | None]:
    """Read the label of each bag and, if a binary label varies within a bag, of each row."""
    main, path = place.part, place.table.path
    values = read_values(place.table, place.index, options)
    if all(value is None for value in values):
        options.notice(f"In {path}, the label column {quoted(place.name)} is empty")
        return None, None
    first, row = main.first_values(values)
    if row is None:
        return place.column(first), None
    if (positive := _positive(place.table, values)) is None:
        raise place.conflict(row, values[row], first, "label")
    options.notice(
        f"In {path}, the label varies within bags such as {quoted(main.keys[main.codes[row]])}, so "
        "it is read as the label of each instance. A bag is positive if any of its instances is"
    )
    marks = np.array([-1 if value is None else value == positive for value in values], np.int64)
    for code in np.unique(main.codes[marks == 1]):
        first[code] = positive
    return place.column(first), marks


def _positive(table: InputTable, values: list[Any]) -> Any:
    """The positive value, if the labels are that and one negative value; otherwise None."""
    found = set(values) - {None}
    positive = table.positive if table.positive in found else 1
    if len(found) != 2 or positive not in found:
        return None
    low, high = sorted(found, key=lambda value: value == positive)
    return high if positive == table.positive or low in (0, -1) else None


def _several_labels(places: list[Place], main: BagTable, options: ReadOptions) -> list[BagColumn]:
    """Read several labels, from a column each or from cells that list them. Else return []."""
    if len(places) == 1 and (joined := joined_labels(places[0], options)):
        return joined
    if len(places) == 1 and options.task == MULTILABEL.name:
        raise ValueError(
            "Several labels need a column of 0 and 1 each, or one column with cells such as "
            "owl;jay. Name the columns with " + option("label")
        )
    if len(places) < 2:
        return []
    if options.classes or options.task not in (None, MULTILABEL.name):
        other = option("classes") if options.classes else option("task", options.task)
        raise ValueError(
            option("label") + f" names {len(places)} columns, but " + other + " takes only one"
        )
    return [_flags(place, options, is_main=place.part is main) for place in places]


def _flags(place: Place, options: ReadOptions, *, is_main: bool) -> BagColumn:
    """Read one of several labels as 1 or 0. In the main table, a bag has it if any row does."""
    cells = read_values(place.table, place.index, options)
    known = FLAGS if 0 in cells else FLAGS | {"-1": 0}
    complaint = "is not 0 or 1, or yes or no, as each of several labels must be"
    place.refuse_cells(cells, options, lambda cell: str(cell).lower() not in known, complaint)
    column = _bag_labels(place, options)[0] if is_main else place.per_bag(cells, "label")
    words = {bag: str(cell).lower() for bag, cell in column.values.items()} if column else {}
    flags = {bag: known[word] for bag, word in words.items() if word in known}
    return BagColumn(flags, place.table, place.index)


def find_target(
    cohort: Cohort, metadata: BagMetadata, options: ReadOptions
) -> tuple[NDArray[Any] | None, str]:
    """Return `Dataset.y` and `Dataset.task`."""
    if options.time:
        event = np.array(cohort.of(metadata.events, "event"))
        return outcomes(event, cohort.values("time")), SURVIVAL.name
    if several := metadata.lists.get("label"):
        return np.column_stack([cohort.of(column, "label") for column in several]), MULTILABEL.name
    y = cohort.values("label")
    if y is not None and y.dtype.kind in "UO" and not (options.task or options.classes):
        _refuse_words_among_quantities(y, metadata.by_role["label"])
    if options.task or y is None or y.dtype.kind not in "if":
        return y, options.task or CLASSIFICATION.name
    label = metadata.by_role["label"]
    are_codes = options.classes or _NAMED_AS_CLASSES.search(label.name)
    if not (looks_continuous(y) if are_codes else looks_like_quantity(y)):
        return y, CLASSIFICATION.name
    advice = ". If they are classes, give " + option("task", "classification")
    options.notice(
        f"In {label.table.path}, the label {quoted(label.name)} has "
        f"{counted(len(np.unique(y)), 'different value')} from {y.min():g} to {y.max():g}, so the "
        "task is regression" + ("" if looks_continuous(y) else advice)
    )
    return y, REGRESSION.name


def _refuse_words_among_quantities(y: NDArray[Any], label: BagColumn) -> None:
    """Refuse a few words among many numbers, or one age of "90+" would make all ages classes."""
    cells = set(map(str, y))
    numbers = set(filter(is_number, cells))
    words = sorted(cells - numbers)
    if words and len(numbers) > max(MOST_CODES, 2 * len(words)):
        raise ReadError(
            f"In {label.table.path}, the labels in {quoted(label.name)} are {len(numbers)} "
            f"different numbers and also {listed(words)}. Write those as numbers or, if all of "
            "them are classes, give " + option("task", "classification")
        )
