"""Reading a column whose cells hold several labels each, such as owl;jay."""

from itertools import compress

from bagspace.io.cohort.bag_table import BagColumn, Place
from bagspace.io.cohort.values import FLAGS, is_missing
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import listed, quoted
from bagspace.io.ids import Spellings, plain_key, unify
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import MULTILABEL
from bagspace.utils.messages import option

_SEPARATORS = ";|,"
# The word for a bag that has none of the labels. An empty cell means that they are not known.
NO_LABEL = "none"


def joined_labels(place: Place, options: ReadOptions) -> list[BagColumn] | None:
    """Return a column of 1 and 0 for each label, or None if the cells are classes or numbers.

    A bag has the labels of all its rows.
    """
    if options.classes or options.task not in (None, MULTILABEL.name):
        return None
    part, texts = place.part, place.cells
    cells = [cell for cell in dict.fromkeys(texts) if not is_missing(cell, doubtful=True)]
    if trained := options.found_in_training.get("joined_labels"):
        separator, names = trained["separator"], trained["names"]
    elif options.recipe and not options.task:
        return None  # The training file had one label for each bag.
    elif (separator := _separator(cells, is_asked=bool(options.task))) is None:
        if cell := _possible_list(cells):
            options.notice(
                f"In {part.table.path}, {quoted(cell)} is read as the name of one class. If it "
                "lists several labels, give " + option("task", MULTILABEL.name)
            )
        return None
    else:
        own = set(compress(texts, part.kept_rows(options)))
        words = [word for cell in cells if cell in own for word in _split(cell, separator)]
        if len(names := sorted(set(unify(words, plain_key)))) < 2:
            return None
        options.found["joined_labels"] = {"separator": separator, "names": names}
        options.notice(
            f"In {part.table.path}, the column {quoted(place.name)} is read as "
            f"several labels for each bag: {listed(names)}. If each cell is one class, give "
            + option("task", "classification")
        )
    known = Spellings(names, are_loose=True)
    meant = {cell: frozenset(map(known.find, _split(cell, separator))) for cell in cells}
    rows = [meant.get(cell) for cell in texts]
    complaint = f"has a label that no training bag had. They had {listed(names)}"
    place.refuse_cells(rows, options, lambda labels: None in labels, complaint)
    by_key: list[frozenset[str | None] | None] = [None] * len(part.keys)
    for code, labels in set(zip(part.codes.tolist(), rows, strict=True)):
        if labels is not None:
            by_key[code] = labels | (by_key[code] or frozenset())
    return [
        place.column([None if own is None else int(name in own) for own in by_key], name)
        for name in names
    ]


def _separator(cells: list[str], *, is_asked: bool) -> str | None:
    """The mark between labels. Unless several labels were asked for, the cells must show it."""
    for mark in _SEPARATORS:
        if any(mark in cell for cell in cells) and (is_asked or _are_lists(cells, mark)):
            return mark
    are_flags = all(plain_key(cell) in (*FLAGS, "-1") for cell in cells)
    return _SEPARATORS[0] if is_asked and not are_flags else None


def _are_lists(cells: list[str], mark: str) -> bool:
    """Whether `mark` stands between labels, and not within names such as "Carcinoma; ductal".

    Some label must occur in two different cells. That suffices for lists such as ['owl', 'jay'].
    Otherwise a label must also stand alone, or in different places of two cells. Commas are common
    in names and numbers, so they separate only if every label also stands alone.
    """
    lists = {tuple(map(plain_key, _split(cell, mark))) for cell in cells}
    sets = set(map(frozenset, lists))
    words = frozenset().union(*sets)
    if len(words) == sum(map(len, sets)):
        return False
    if all(cell[0] + cell[-1] == "[]" for cell in cells):
        return True
    if any(len(set(some)) < len(some) for some in lists if all(map(is_number, some))):
        return False  # These are genotypes, such as 0|0 and 0|1.
    if mark == ",":
        return all((word,) in lists for word in words) and not all(map(is_number, cells))
    places = {(word, i if some[1:] else None) for some in lists for i, word in enumerate(some)}
    return len(places) > len(words)


def _possible_list(cells: list[str]) -> str | None:
    """A cell that may list labels, although the column as a whole does not show it."""
    whole = set(cells)
    for cell in cells:
        starts_with_class = "," in cell and cell.split(",")[0] in whole and not is_number(cell)
        if starts_with_class or {";", "|"} & set(cell):
            return cell
    return None


def _split(cell: str, separator: str) -> list[str]:
    """The labels in a cell, without the brackets and quotes with which pandas writes a list."""
    inside = cell[1:-1] if cell[0] + cell[-1] == "[]" else cell
    words = (word.strip().strip("'\"") for word in inside.split(separator))
    return [word for word in words if word and word.lower() != NO_LABEL]
