"""Making the dataset's bags from the file's: leaving some out, and merging others."""

from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.splits import Side, Split, as_splits, count_shared
from bagspace.io.cohort.bag_table import BagColumn, BagMetadata, PerBag, factorize
from bagspace.io.cohort.joined_labels import NO_LABEL
from bagspace.io.cohort.splits import Sides
from bagspace.io.cohort.values import is_missing, read_values
from bagspace.io.columns.names import split_lists
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.input_table import Role, cell_text
from bagspace.io.options import ReadOptions
from bagspace.tasks.labels import find_class
from bagspace.utils.messages import option

NOT_CHOSEN = "not chosen"
# For these reasons, it was the user's choice to leave bags out.
_ASKED = ("other class", "no split", NOT_CHOSEN)
# Fewer bags of one class than this may all be left out by chance.
FEWEST_LOST = 3
OUTCOMES = {0: "without the event", 1: "with the event"}


def leave_out_incomplete(ids: list[str], found: BagMetadata, options: ReadOptions) -> None:
    """Leave out the bags that lack a label or a group, and those of other classes."""
    by_role = found.by_role
    for column in found.lists.get("label", ()):
        require_values(ids, column, "label", options)
    if (label := by_role.get("label")) is not None:
        require_values(ids, label, "label", options)
        _leave_out_other_classes(ids, label, options)
    elif options.classes:
        raise ValueError(
            option("classes") + " needs labels. Name their column with " + option("label")
        )
    if "group" in by_role:
        require_values(ids, by_role["group"], "group", options)
    if "merge_by" in by_role:
        require_values(ids, by_role["merge_by"], "value to merge by", options)


def refuse_lost_outcome(outcomes: PerBag, options: ReadOptions) -> None:
    """Refuse to leave out every bag of a class or outcome, unless that was asked for."""
    kept = {outcomes[bag] for bag in options.kept(outcomes)}
    for reason, ids in options.left_out.items():
        counts = Counter(outcomes[bag] for bag in ids if bag in outcomes and reason not in _ASKED)
        for outcome, count in counts.items():
            if outcome not in kept and count >= FEWEST_LOST and not options.classes:
                kind = OUTCOMES[outcome] if options.time else f"of the class {quoted(outcome)}"
                way_out = ", or choose the other classes with " + option("classes")
                raise ReadError(
                    f"No bag {kind} would be left, since {count:,} of them have {reason}. Correct "
                    "their data" + ("" if options.time else way_out)
                )


def require_values(ids: list[str], column: BagColumn, noun: str, options: ReadOptions) -> None:
    """Refuse the bags that have no value in a column, or leave them out if `keep` allows it."""
    lacking = [bag for bag in options.kept(ids) if bag not in column.values]
    fault = f"In {column.table.path}, these bags have no {noun}: {listed(lacking, 5)}"
    fault += f", in the column {quoted(column.table.names[column.index])}"
    if column.label:
        fault += f". If a bag is known to have none of the labels, write {NO_LABEL!r}"
    elif lacking and noun == "label" and not options.classes:
        cells = dict.fromkeys(column.table.text(column.index))
        if words := [c for c in cells if is_missing(c, doubtful=True) and not is_missing(c)]:
            fault += (
                f". The word {listed(words)} is not a class unless "
                + option("classes")
                + " names it"
            )
    options.leave_out(lacking, f"no {noun}", fault)


def _leave_out_other_classes(ids: list[str], label: BagColumn, options: ReadOptions) -> None:
    if not options.classes:
        return
    # All the table's classes, since a test set may lack one of those that are wanted.
    found = set(read_values(label.table, label.index, options)) - {None}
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
        options.record_left_out(others, "other class", f"of other classes: {tally}")


@dataclass(frozen=True)
class Cohort:
    """The dataset's bags.

    `owners` maps each kept bag of the file to the bag that it becomes, or is merged into.
    """

    owners: dict[str, str]
    by_role: Mapping[Role, BagColumn]

    def values(self, role: Role, dtype: type | None = None) -> NDArray[Any] | None:
        """Each bag's value in the column of this role, or None if no column has it."""
        if role not in self.by_role:
            return None
        return np.array(self.of(self.by_role[role], role), dtype=dtype)

    def of(self, column: BagColumn, what: str) -> list[Any]:
        """Each bag's value, or None. The bags that are merged into one must not differ in it."""
        values: PerBag = {}
        first: dict[str, str] = {}
        for bag, owner in self.owners.items():
            if bag not in column.values:
                continue
            first.setdefault(owner, bag)
            if values.setdefault(owner, column.values[bag]) != column.values[bag]:
                raise ReadError(
                    f"In {column.table.path}, {quoted(owner)} cannot become one bag, since "
                    f"{quoted(first[owner])} has the {what} {quoted(values[owner])} and "
                    f"{quoted(bag)} has {quoted(column.values[bag])}. To keep such bags on one "
                    "side of every split, give "
                    + option("group")
                    + " in place of "
                    + option("merge_by")
                )
        return [values.get(owner) for owner in dict.fromkeys(self.owners.values())]

    def column(self, values: PerBag) -> NDArray[np.object_] | None:
        """Each bag's value or None. If bags that are merged into one differ, there is no column."""
        found: PerBag = {}
        for bag, owner in self.owners.items():
            if found.setdefault(owner, values.get(bag)) != values.get(bag):
                return None
        return np.array(list(found.values()), dtype=object)

    def splits(self, sides: list[Sides], options: ReadOptions) -> tuple[Split, ...]:
        """The splits as indices, with no merged bag on both sides of one."""
        codes, ids = factorize(list(self.owners.values()))
        parts = np.array([[split.get(bag, Side.UNUSED) for bag in self.owners] for split in sides])
        whole = np.zeros((len(ids), len(sides)), dtype=np.int8)
        np.maximum.at(whole, codes, parts.T)
        found = as_splits(whole.T)
        if most := max(count_shared(as_splits(parts), codes), default=0):
            column = self.by_role["merge_by"].name
            options.notice(
                f"The given splits put the same values of {quoted(column)} on both sides, up to "
                f"{most} in a split. In that split, such a merged bag is tested and does not train"
            )
        for number, (train, test) in enumerate(found):
            if not (len(train) and len(test)):
                lacking = "test" if len(train) else "training"
                raise ValueError(
                    f"Of the splits in {options.splits}, split {number} has no {lacking} bags"
                )
        return found
