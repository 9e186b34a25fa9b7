"""Finding the columns of an option that names several, in the joined tables and the main one."""

from collections.abc import Collection, Sequence

from bagspace.io.cohort.bag_table import BagTable, Place
from bagspace.io.columns.names import absent, matching, split_lists
from bagspace.io.errors import quoted
from bagspace.utils.messages import option


def find_listed(
    parts: Sequence[BagTable], wanted: Sequence[str], keyword: str, taken: Collection[str]
) -> list[Place]:
    """The columns that names, patterns and lists stand for. Of one name, the first table's counts.

    A pattern passes over the tables' ids and the names that are `taken`. To name one is an error.
    """
    exact = {name for part in parts for name in part.table.names}
    keys = {part.table.names[part.key] for part in parts}
    places: dict[str, Place] = {}
    for word in split_lists(wanted, exact):
        is_pattern = "*" in word and word not in exact
        found = _named(parts, word, word in exact)
        free = {k: v for k, v in found.items() if k and k not in taken and k not in keys}
        if not (free if is_pattern else found):
            names = list(dict.fromkeys(name for part in parts for name in part.table.names))
            raise absent(
                parts[0].table, names if parts[1:] else parts[0].table.names, word, keyword
            )
        if not free:
            raise ValueError(option(keyword) + f" names {quoted(word)}, which has another role")
        places |= free
    return list(places.values())


def _named(parts: Sequence[BagTable], word: str, is_exact: bool) -> dict[str, Place]:
    found: dict[str, Place] = {}
    for part in parts:
        names = part.table.names
        indices = (
            [i for i, name in enumerate(names) if name == word]
            if is_exact
            else matching(names, word)
        )
        for index in indices:
            first = found.setdefault(names[index], (part, index))
            if names[index] and first[0] is part and first[1] != index:
                raise part.table.error(
                    f"several columns are named {quoted(names[index])}; rename all but one"
                )
    return found
