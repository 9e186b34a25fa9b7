"""Which bags are kept, and which become one."""

from collections import Counter
from collections.abc import Mapping

from bagspace.io.cohort.bag_table import PerBag
from bagspace.io.cohort.facts import Fact, Facts
from bagspace.io.cohort.labels import label_values
from bagspace.io.columns.names import split_lists
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.input_table import Role, cell_text
from bagspace.io.options import ReadOptions
from bagspace.tasks.labels import find_class


def leave_out_incomplete(ids: list[str], found: Facts, options: ReadOptions) -> None:
    """Leave out the bags that lack a label or a group, and those of other classes."""
    facts = found.by_role
    for fact in found.lists.get("label", ()):
        _require(ids, fact, "label", options)
    if (label := facts.get("label")) is not None:
        _require(ids, label, "label", options)
        _leave_out_other_classes(ids, label, options)
    elif options.classes:
        raise ValueError("classes= needs labels. Name their column with label=")
    if "group" in facts:
        _require(ids, facts["group"], "group", options)
    if "merge_by" in facts:
        _require(ids, facts["merge_by"], "value to merge by", options)


def leave_out_unfollowed(ids: list[str], facts: Facts, options: ReadOptions) -> None:
    """Leave out the bags that lack a time or an event."""
    nouns: dict[Role, str] = {"time": "time", "event": "event", "censored": "event"}
    for role, noun in nouns.items():
        if role in facts.by_role:
            _require(ids, facts.by_role[role], noun, options)


def _require(ids: list[str], fact: Fact, noun: str, options: ReadOptions) -> None:
    lacking = [bag for bag in options.kept(ids) if bag not in fact.values]
    fault = f"{fact.table.path}: these bags have no {noun}: {listed(lacking, 5)}"
    options.leave_out(lacking, f"no {noun}", f"{fault}, in the column {quoted(fact.column)}")


def _leave_out_other_classes(ids: list[str], label: Fact, options: ReadOptions) -> None:
    if not options.classes:
        return
    # All the table's classes, since a test set may lack one of those that are wanted.
    found = set(label_values(label.table, label.index, options)) - {None}
    known = sorted(map(cell_text, found))
    wanted = {find_class(known, entry, "class") for entry in split_lists(options.classes, known)}
    classes = {bag: cell_text(label.values[bag]) for bag in options.kept(ids)}
    if others := [bag for bag, name in classes.items() if name not in wanted]:
        counts = Counter(classes[bag] for bag in others).most_common()
        tally = ", ".join(f"{count:,} {quoted(name)}" for name, count in counts[:10])
        options.left_out["other class"] = others
        options.notice(f"Left out {counted(len(others), 'bag')} of other classes: {tally}")


def merged(fact: Fact, owners: Mapping[str, str], what: str) -> PerBag:
    """The value of each merged bag. `owners` gives the merged bag of each of its parts."""
    values: PerBag = {}
    parts: dict[str, str] = {}
    for bag, owner in owners.items():
        if bag not in fact.values:
            continue
        first = parts.setdefault(owner, bag)
        if values.setdefault(owner, fact.values[bag]) != fact.values[bag]:
            raise ReadError(
                f"{fact.table.path}: {quoted(owner)} cannot become one bag, since {quoted(first)} "
                f"has the {what} {quoted(values[owner])} and {quoted(bag)} has "
                f"{quoted(fact.values[bag])}. To keep such bags on one side of every split, "
                "give group= in place of merge_by="
            )
    return values
