"""Matching a column of any table to the bags: by their ids, their patients, or their ids' start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bagspace.io.columns.names import is_group, key
from bagspace.io.columns.numbers import are_numbers
from bagspace.io.ids import Spellings, starts, unify_keys


@dataclass(frozen=True)
class Match:
    """The key that each of a column's cells means, and the key of each bag that has one there.

    `way` says for a message how they match, and is None where the keys are the bags' own ids.
    """

    cells: list[str]
    of_bag: dict[str, str]
    way: str | None = None

    def __len__(self) -> int:
        return len(self.of_bag)


class BagKeys:
    """All that a table may call the bags by."""

    def __init__(self, ids: list[str], *, are_files: bool) -> None:
        self.ids = ids
        self._own = Spellings(ids, are_files=are_files)
        self._starts = {name: starts(name.rpartition("/")[2]) for name in ids}
        self._any_start = {start for some in self._starts.values() for start in some}
        self._columns: dict[str, tuple[Mapping[str, str], Spellings]] = {}

    def add(self, name: str, values: Mapping[str, str]) -> None:
        """Let later tables refer to the bags through a column, such as their patients'."""
        self._columns.setdefault(name, (values, Spellings(values.values(), are_loose=True)))

    def columns_like(self, name: str | None) -> list[str]:
        """The known columns that hold what one called `name` does; without a name, patients."""
        is_patient = name is None or is_group(name)
        return [
            known
            for known in self._columns
            if key(known) == key(name or "") != "" or (is_patient and is_group(known))
        ]

    def __contains__(self, cell: object) -> bool:
        """Whether a cell refers to a bag, so that its row is no header."""
        if self._own.find(text := str(cell)):
            return True
        # A header may well say "slide", which is how the id slide_1 starts.
        others = (spellings.find(text) for _, spellings in self._columns.values())
        return any(map(str.isdigit, text)) and (text in self._any_start or any(others))

    def by_id(self, cells: Sequence[str]) -> Match:
        return _match(cells, self._own, {name: name for name in self.ids})

    def by_others(self, name: str | None, cells: Sequence[str], by_id: Match) -> Match | None:
        """The best way for several bags to share a cell, if that is better than `by_id`.

        The cells' column has this `name`, or None if it may hold anything.
        """
        # Numbers match by chance, so the columns' names must speak for it.
        known = self.columns_like(name) if are_numbers(cells) else self._columns
        ways = [
            _match(cells, self._columns[column][1], self._columns[column][0], f"their {column!r}")
            for column in known
        ]
        if best := max(ways, key=len, default=None):
            return best if len(best) > len(by_id) else None
        is_of_patients = bool(name and is_group(name))
        cells = unify_keys(list(cells)) if is_of_patients else cells
        listed = Spellings(cells, are_loose=is_of_patients)
        longest = {
            bag: next(filter(None, map(listed.find, (bag, *some))), None)
            for bag, some in self._starts.items()
        }
        found = {bag: start for bag, start in longest.items() if start}
        # Unless the rows are patients, a few bags without one must not borrow that of a shorter id.
        if len(found) > len(by_id) * (1 if is_of_patients else 2):
            return Match(list(cells), found, "the start of their ids")
        return None


def _match(
    cells: Sequence[str], spellings: Spellings, keys: Mapping[str, str], way: str | None = None
) -> Match:
    meant = {cell: spellings.find(cell) or cell for cell in set(cells)}
    listed = set(meant.values())
    found = {bag: value for bag, value in keys.items() if value in listed}
    return Match([meant[cell] for cell in cells], found, way)
