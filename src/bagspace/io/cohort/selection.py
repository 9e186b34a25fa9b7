"""Which bags are kept, and which become one."""

from collections import Counter
from collections.abc import Mapping
from contextlib import nullcontext, suppress

from bagspace.io.cohort.bag_table import PerBag
from bagspace.io.cohort.facts import Fact, Facts
from bagspace.io.cohort.labels import is_missing, label_values
from bagspace.io.columns.names import split_lists
from bagspace.io.errors import ReadError, counted, listed, quoted
from bagspace.io.input_table import Role, cell_text
from bagspace.io.options import ReadOptions
from bagspace.tasks.labels import find_class
from bagspace.utils.messages import option

_OUTCOMES = {0: "without the event", 1: "with the event"}
# For these reasons the user has chosen to leave bags out.
_ASKED = ("other class", "no split")
# Fewer bags of one class may all lack something by chance.
_FEWEST_LOST = 3


def leave_out_incomplete(ids: list[str], found: Facts, options: ReadOptions) -> None:
    """Leave out the bags that lack a label or a group, and those of other classes."""
    facts = found.by_role
    for fact in found.lists.get("label", ()):
        _require(ids, fact, "label", options)
    if (label := facts.get("label")) is not None:
        _require(ids, label, "label", options)
        _leave_out_other_classes(ids, label, options)
    elif options.classes:
        raise ValueError(
            option("classes") + " needs labels. Name their column with " + option("label")
        )
    if "group" in facts:
        _require(ids, facts["group"], "group", options)
    if "merge_by" in facts:
        _require(ids, facts["merge_by"], "value to merge by", options)


def leave_out_unfollowed(ids: list[str], facts: Facts, options: ReadOptions) -> None:
    """Leave out the bags that lack a time or an event."""
    if options.time:
        _require_both_outcomes_timed(options.kept(ids), facts)
    nouns: dict[Role, str] = {"time": "time", "event": "event", "censored": "event"}
    for role, noun in nouns.items():
        if role in facts.by_role:
            _require(ids, facts.by_role[role], noun, options)


def refuse_lost_outcome(outcomes: PerBag, options: ReadOptions) -> None:
    """Leaving out bags must not remove a whole class or outcome, unless that was asked for."""
    kept = {outcomes[bag] for bag in options.kept(outcomes)}
    for reason, ids in options.left_out.items():
        counts = Counter(outcomes[bag] for bag in ids if bag in outcomes and reason not in _ASKED)
        for outcome, count in counts.items():
            if outcome not in kept and count >= _FEWEST_LOST and not options.classes:
                kind = _OUTCOMES[outcome] if options.time else f"of the class {quoted(outcome)}"
                way_out = ", or choose the other classes with " + option("classes")
                raise ReadError(
                    f"No bag {kind} would be left, since {count:,} of them have {reason}. "
                    "Give them what they lack" + ("" if options.time else way_out)
                )


def _require_both_outcomes_timed(ids: list[str], facts: Facts) -> None:
    """Cancer registries give the living their time in one column, and the dead in another."""
    time, events = facts.by_role["time"], facts.events
    counts = Counter((events[bag], bag in time.values) for bag in ids if bag in events)
    for event, kind in _OUTCOMES.items():
        lacking, timed = counts[event, False], counts[event, True]
        if lacking > max(1, 9 * timed) and counts[1 - event, True] > counts[1 - event, False]:
            raise ReadError(
                f"{time.table.path}: {lacking:,} of the {lacking + timed:,} bags {kind} have no "
                f"time in {quoted(time.column)}, and a study without them would be wrong. Their "
                f"time of {'the event' if event else 'follow-up'} must lie in another column. "
                f"Name both columns, as in " + option("time", f"{time.column},OTHER")
            )


def _require(ids: list[str], fact: Fact, noun: str, options: ReadOptions) -> None:
    lacking = [bag for bag in options.kept(ids) if bag not in fact.values]
    fault = f"{fact.table.path}: these bags have no {noun}: {listed(lacking, 5)}"
    fault += f", in the column {quoted(fact.column)}"
    if lacking and noun == "label" and not options.classes:
        cells = dict.fromkeys(fact.table.text(fact.index))
        if words := [c for c in cells if is_missing(c, doubtful=True) and not is_missing(c)]:
            fault += (
                f", where {listed(words)} is no class unless " + option("classes") + " names it"
            )
    options.leave_out(lacking, f"no {noun}", fault)


def _leave_out_other_classes(ids: list[str], label: Fact, options: ReadOptions) -> None:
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
                "give " + option("group") + " in place of " + option("merge_by")
            )
    return values
