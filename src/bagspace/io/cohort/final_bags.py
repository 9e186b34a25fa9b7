"""From a file's bags to the dataset's: which are left out, which are merged, and their targets."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bagspace.bags.splits import Side, Split, as_splits, count_shared
from bagspace.io.cohort.bag_table import PerBag, number_keys
from bagspace.io.cohort.joined_labels import NO_LABEL
from bagspace.io.cohort.metadata import BagColumn, BagMetadata
from bagspace.io.cohort.splits import Sides
from bagspace.io.cohort.values import is_missing, label_values
from bagspace.io.columns.names import split_lists
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.input_table import Role, cell_text
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import CLASSIFICATION, MULTILABEL, REGRESSION, SURVIVAL
from bagspace.tasks.labels import MOST_CODES, find_class, looks_continuous, looks_like_quantity
from bagspace.tasks.survival import outcomes
from bagspace.utils.messages import option

_OUTCOMES = {0: "without the event", 1: "with the event"}
NOT_CHOSEN = "not chosen"
# For these reasons the user has chosen to leave bags out.
_ASKED = ("other class", "no split", NOT_CHOSEN)
# Fewer bags of one class may all lack something by chance.
FEWEST_LOST = 3


def leave_out_incomplete(ids: list[str], found: BagMetadata, options: ReadOptions) -> None:
    """Leave out the bags that lack a label or a group, and those of other classes."""
    by_role = found.by_role
    for column in found.lists.get("label", ()):
        _require(ids, column, "label", options)
    if (label := by_role.get("label")) is not None:
        _require(ids, label, "label", options)
        _leave_out_other_classes(ids, label, options)
    elif options.classes:
        raise ValueError(
            option("classes") + " needs labels. Name their column with " + option("label")
        )
    if "group" in by_role:
        _require(ids, by_role["group"], "group", options)
    if "merge_by" in by_role:
        _require(ids, by_role["merge_by"], "value to merge by", options)


def leave_out_unfollowed(ids: list[str], metadata: BagMetadata, options: ReadOptions) -> None:
    """Leave out the bags that lack a time or an event, or whose time is negative."""
    if options.time:
        _require_both_outcomes_timed(options.kept(ids), metadata)
    nouns: dict[Role, str] = {"time": "time", "event": "event", "censored": "event"}
    for role, noun in nouns.items():
        if role in metadata.by_role:
            _require(ids, metadata.by_role[role], noun, options)
    if time := metadata.by_role.get("time"):
        bags = [bag for bag in options.kept(ids) if time.values[bag] < 0]
        names = listed([column.name for column in metadata.lists.get("time", [time])])
        fault = f"{time.table.path}: these bags have a negative time in {names}: {listed(bags, 5)}"
        options.leave_out(bags, "a negative time", fault)


def refuse_lost_outcome(outcomes: PerBag, options: ReadOptions) -> None:
    """Leaving out bags must not remove a whole class or outcome, unless that was asked for."""
    kept = {outcomes[bag] for bag in options.kept(outcomes)}
    for reason, ids in options.left_out.items():
        counts = Counter(outcomes[bag] for bag in ids if bag in outcomes and reason not in _ASKED)
        for outcome, count in counts.items():
            if outcome not in kept and count >= FEWEST_LOST and not options.classes:
                kind = _OUTCOMES[outcome] if options.time else f"of the class {quoted(outcome)}"
                way_out = ", or choose the other classes with " + option("classes")
                raise ReadError(
                    f"No bag {kind} would be left, since {count:,} of them have {reason}. "
                    "Give them what they lack" + ("" if options.time else way_out)
                )


def _require_both_outcomes_timed(ids: list[str], metadata: BagMetadata) -> None:
    """Cancer registries give the living their time in one column, and the dead in another."""
    time, events = metadata.by_role["time"], metadata.events
    counts = Counter((events[bag], bag in time.values) for bag in ids if bag in events)
    for event, kind in _OUTCOMES.items():
        lacking, timed = counts[event, False], counts[event, True]
        if lacking > max(1, 9 * timed) and counts[1 - event, True] > counts[1 - event, False]:
            raise ReadError(
                f"{time.table.path}: {lacking:,} of the {lacking + timed:,} bags {kind} have no "
                f"time in {quoted(time.name)}, and a study without them would be wrong. Their "
                f"time of {'the event' if event else 'follow-up'} must lie in another column. "
                f"Name both columns, as in " + option("time", f"{time.name},OTHER")
            )


def _require(ids: list[str], column: BagColumn, noun: str, options: ReadOptions) -> None:
    lacking = [bag for bag in options.kept(ids) if bag not in column.values]
    fault = f"{column.table.path}: these bags have no {noun}: {listed(lacking, 5)}"
    fault += f", in the column {quoted(column.table.names[column.index])}"
    if column.label:
        fault += f". If a bag is known to have none of the labels, write {NO_LABEL!r}"
    elif lacking and noun == "label" and not options.classes:
        cells = dict.fromkeys(column.table.text(column.index))
        if words := [c for c in cells if is_missing(c, doubtful=True) and not is_missing(c)]:
            fault += (
                f", where {listed(words)} is no class unless " + option("classes") + " names it"
            )
    options.leave_out(lacking, f"no {noun}", fault)


def _leave_out_other_classes(ids: list[str], label: BagColumn, options: ReadOptions) -> None:
    if not options.classes:
        return
    # All the table's classes, since a test set may lack one of those that are wanted.
    found = set(label_values(label.table, label.index, options)) - {None}
    known = sorted(map(cell_text, found))
    wanted = set()
    for entry in split_lists(options.classes, known):
        # A test file has a recipe, and the training file has shown that the class exists.
        with suppress(ValueError) if options.recipe else nullcontext():
            wanted.add(find_class(known, entry, "class"))
    classes = {bag: cell_text(label.values[bag]) for bag in options.kept(ids)}
    if others := [bag for bag, name in classes.items() if name not in wanted]:
        counts = Counter(classes[bag] for bag in others).most_common()
        tally = ", ".join(f"{count:,} {quoted(name)}" for name, count in counts[:10])
        options.left_out["other class"] = others
        options.notice(f"Left out {counted(len(others), 'bag')} of other classes: {tally}")


def merged(column: BagColumn, owners: Mapping[str, str], what: str) -> PerBag:
    """The value of each merged bag. `owners` gives the merged bag of each of its parts."""
    values: PerBag = {}
    parts: dict[str, str] = {}
    for bag, owner in owners.items():
        if bag not in column.values:
            continue
        first = parts.setdefault(owner, bag)
        if values.setdefault(owner, column.values[bag]) != column.values[bag]:
            raise ReadError(
                f"{column.table.path}: {quoted(owner)} cannot become one bag, since "
                f"{quoted(first)} has the {what} {quoted(values[owner])} and {quoted(bag)} has "
                f"{quoted(column.values[bag])}. To keep such bags on one side of every split, "
                "give " + option("group") + " in place of " + option("merge_by")
            )
    return values


@dataclass(frozen=True)
class Cohort:
    """The final bags. `owners` gives the one that each kept bag of the file is, or is part of."""

    owners: dict[str, str]
    by_role: Mapping[Role, BagColumn]

    def values(self, role: Role, dtype: type | None = None) -> NDArray[Any] | None:
        if role not in self.by_role:
            return None
        return np.array(self.of(self.by_role[role], role), dtype=dtype)

    def of(self, column: BagColumn, what: str) -> list[Any]:
        """Each bag's value, or None. The parts of a merged bag must not differ in it."""
        values = merged(column, self.owners, what)
        return [values.get(owner) for owner in dict.fromkeys(self.owners.values())]

    def column(self, values: PerBag) -> NDArray[np.object_] | None:
        """A value or None for each bag; or no column, if the parts of a merged bag differ."""
        found: PerBag = {}
        for bag, owner in self.owners.items():
            if found.setdefault(owner, values.get(bag)) != values.get(bag):
                return None
        return np.array(list(found.values()), dtype=object)

    def splits(self, sides: list[Sides], options: ReadOptions) -> tuple[Split, ...]:
        """The splits as indices, with no merged bag on both sides of one."""
        codes, ids = number_keys(list(self.owners.values()))
        parts = np.array([[split.get(bag, Side.UNUSED) for bag in self.owners] for split in sides])
        whole = np.zeros((len(ids), len(sides)), dtype=np.int8)
        np.maximum.at(whole, codes, parts.T)
        found = as_splits(whole.T)
        if most := max(count_shared(as_splits(parts), codes), default=0):
            column = self.by_role["merge_by"].name
            options.notice(
                f"The given splits put values of {quoted(column)} on both sides, up to {most} in a "
                "split. Such a merged bag is only tested there"
            )
        for number, (train, test) in enumerate(found):
            if not (len(train) and len(test)):
                lacking = "test" if len(train) else "training"
                raise ValueError(f"{options.splits}: split {number} has no {lacking} bags")
        return found


_MOST_LISTED = 5
_NAMED_AS_CLASSES = re.compile(r"class|category|species|type", re.IGNORECASE)


def find_target(
    cohort: Cohort, metadata: BagMetadata, options: ReadOptions
) -> tuple[NDArray[Any] | None, str]:
    """`Dataset.y` and `Dataset.task`."""
    if options.time:
        event = cohort.values("event" if options.event else "censored")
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
        f"{label.table.path}: {quoted(label.name)} has {counted(len(np.unique(y)), 'value')} "
        f"from {y.min():g} to {y.max():g}, so the task is regression"
        + ("" if looks_continuous(y) else advice)
    )
    return y, REGRESSION.name


def _refuse_words_among_quantities(y: NDArray[Any], label: BagColumn) -> None:
    """One age that is written as 90+ must not turn all the ages into classes."""
    cells = set(map(str, y))
    numbers = set(filter(is_number, cells))
    words = sorted(cells - numbers)
    if words and len(numbers) > max(MOST_CODES, 2 * len(words)):
        raise label.table.error(
            f"the labels in {quoted(label.name)} are {len(numbers)} different numbers and "
            f"also {listed(words)}. Write those as numbers or, if all of them are classes, give "
            + option("task", "classification")
        )


def find_covariates(
    cohort: Cohort, metadata: BagMetadata, options: ReadOptions
) -> pd.DataFrame | None:
    """Numbers as floats and categories as text. What is missing stays so, for models to fill."""
    if not (found := metadata.lists.get("covariates")):
        return None
    columns = {
        column.name: _column(cohort.of(column, f"covariate {quoted(column.name)}"))
        for column in found
    }
    table = pd.DataFrame(columns)
    for column in () if options.recipe else found:
        cells = table[column.name]
        if cells.dtype.kind != "f" and cells.nunique() > max(MOST_CODES, cells.count() / 2):
            raise column.table.error(
                f"the covariate {quoted(column.name)} has {cells.nunique():,} different texts for "
                f"{cells.count():,} bags, such as {quoted(cells.dropna().iloc[0])}. A model could "
                "learn nothing from so many categories, and would store them. Leave it out, or "
                "write it as numbers"
            )
    if options.recipe:
        table.columns = [options.recipe.covariate(name) or name for name in columns]
    if len(gaps := table.isna().sum().loc[lambda counts: counts > 0]):
        shown = [f"{quoted(name)} in {counted(count, 'bag')}" for name, count in gaps.items()]
        more = f" and {len(shown) - _MOST_LISTED:,} more" if shown[_MOST_LISTED:] else ""
        options.notice(
            f"Covariates are missing: {', '.join(shown[:_MOST_LISTED])}{more}. A model fills them "
            "in from its training bags"
        )
    return table


def _column(values: list[Any]) -> pd.Series:
    return pd.Series(values, dtype=object if any(isinstance(v, str) for v in values) else float)
