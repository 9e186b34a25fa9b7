"""Reading the time and the event of each bag, for survival analysis."""

import re
from collections import Counter
from dataclasses import replace

from bagspace.io.cohort.bag_table import BagColumn, BagMetadata, PerBag, Place, Places
from bagspace.io.cohort.final_bags import OUTCOMES, require_values
from bagspace.io.cohort.values import FLAGS, read_quantities, read_values
from bagspace.io.columns.names import snake_case
from bagspace.io.errors import ReadError, listed, quoted
from bagspace.io.input_table import Role
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

# These words say by themselves whether the event happened. cBioPortal writes 1:DECEASED.
_EVENT_WORDS = {
    **dict.fromkeys(("dead", "deceased", "died", "event"), 1),
    **dict.fromkeys(("alive", "living", "censored"), 0),
}
_CODED = re.compile(r"([01]):\D.*")
# Names of columns in which 1 means that the event did not happen, and that it did.
_NAMED_CENSORED = re.compile(
    r"(?<!not_)(?<!un)(?<!non_)censor|(^|_)(cens|cnsr|alive|living|survived|survivor)(_|$)|_free$"
)
_NAMED_EVENT = re.compile(r"event|dead|death|died|deceased|relapse|recur|progress|censored|status")


def read_survival(metadata: BagMetadata, places: Places, options: ReadOptions) -> None:
    """Add the times and events to the `metadata`. Bags that are left out may have faulty ones."""
    if not options.time:
        return
    metadata.add("time", [read_quantities(place, options, "time") for place in places["time"]])
    role: Role = "event" if options.event else "censored"
    metadata.add(role, [_events(place, options) for place in places[role]])
    if times := metadata.lists.get("time"):
        metadata.by_role["time"] = _either_time(times, metadata.events.values)


def leave_out_without_follow_up(
    ids: list[str], metadata: BagMetadata, options: ReadOptions
) -> None:
    """Leave out the bags that lack a time or an event, or whose time is negative."""
    if not options.time:
        return
    _require_both_outcomes_timed(options.kept(ids), metadata)
    time = metadata.by_role["time"]
    require_values(ids, time, "time", options)
    require_values(ids, metadata.events, "event", options)
    bags = [bag for bag in options.kept(ids) if time.values[bag] < 0]
    names = listed([column.name for column in metadata.lists.get("time", [time])])
    fault = f"In {time.table.path}, these bags have a negative time in {names}: {listed(bags, 5)}"
    options.leave_out(bags, "a negative time", fault)


def _require_both_outcomes_timed(ids: list[str], metadata: BagMetadata) -> None:
    """Refuse a time that one outcome lacks. Registries keep the living's time in another column."""
    time, events = metadata.by_role["time"], metadata.events.values
    counts = Counter((events[bag], bag in time.values) for bag in ids if bag in events)
    for event, kind in OUTCOMES.items():
        lacking, timed = counts[event, False], counts[event, True]
        if lacking > max(1, 9 * timed) and counts[1 - event, True] > counts[1 - event, False]:
            raise ReadError(
                f"In {time.table.path}, {lacking:,} of the {lacking + timed:,} bags {kind} have no "
                f"time in {quoted(time.name)}, and a study without them would be wrong. Their time "
                f"of {'the event' if event else 'follow-up'} must lie in another column. Name both "
                "columns, as in " + option("time", f"{time.name},OTHER")
            )


def _either_time(columns: list[BagColumn], events: PerBag) -> BagColumn:
    """Make one time of two columns: the time of the event, and that of the last follow-up.

    The event's column is the one that fewer censored bags have a value in. A bag takes the column
    that suits its outcome, and the other only where that is empty.
    """
    if len(columns) > 2:
        raise ValueError(option("time") + f" takes one column or two, but names {len(columns)}")
    censored = {bag for bag, event in events.items() if not event}
    of_event, of_follow_up = sorted(
        columns, key=lambda column: len(censored & column.values.keys())
    )
    times = of_follow_up.values | of_event.values
    times |= {bag: time for bag, time in of_follow_up.values.items() if bag in censored}
    return replace(of_follow_up, values=times)


def _events(place: Place, options: ReadOptions) -> BagColumn:
    """Read a column of events or of censoring as 1 where the event happened, and else 0."""
    cells = read_values(place.table, place.index, options, "event")
    flags = {cell: FLAGS.get(str(cell).lower()) for cell in set(cells) - {None}}
    words = {cell: _outcome(str(cell)) for cell in flags}
    if not options.is_event_confirmed and all(word is None for word in words.values()):
        _refuse_reversed(place, options)
    if options.censored:
        advice = "says whether the event happened, so name its column with " + option("event")
        place.refuse_cells(cells, options, lambda cell: words[cell] is not None, advice)
        known = {cell: None if flag is None else 1 - flag for cell, flag in flags.items()}
    else:
        known = {cell: words[cell] if flag is None else flag for cell, flag in flags.items()}
    complaint = "is not 0 or 1, yes or no, or dead or alive. Code the column in one of those ways"
    place.refuse_cells(cells, options, lambda cell: known[cell] is None, complaint)
    return place.per_bag([known.get(cell) for cell in cells], "event")


def _refuse_reversed(place: Place, options: ReadOptions) -> None:
    """Refuse a column whose name contradicts its option. No score would show reversed outcomes."""
    name = snake_case(place.name)
    says_censored = bool(_NAMED_CENSORED.search(name))
    says_event = not says_censored and _NAMED_EVENT.search(name) and "free" not in name
    if says_censored if options.event else says_event:
        given, other = ("event", "censored") if options.event else ("censored", "event")
        meanings = {"event": "the event happened", "censored": "the bag was censored"}
        fact = f"In {place.table.path}, the name of the column {quoted(place.name)} suggests that "
        fact += f"1 means that {meanings[other]}. "
        advice = "If so, give " + option(other, place.name)
        advice += f". If 1 means that {meanings[given]}, confirm that with "
        raise ReadError(fact + advice + option(given, place.name + "=1"))


def _outcome(word: str) -> int | None:
    return int(coded[1]) if (coded := _CODED.fullmatch(word)) else _EVENT_WORDS.get(word.lower())
