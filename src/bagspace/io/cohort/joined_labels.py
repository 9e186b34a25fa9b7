"""Reading a column whose cells hold several labels each, such as owl;jay."""

from bagspace.io.cohort.bag_table import BagTable, PerBag
from bagspace.io.cohort.values import FLAGS, is_missing, refuse_cells
from bagspace.io.columns.numbers import is_number
from bagspace.io.errors import listed, quoted
from bagspace.io.ids import Spellings, plain_key, unify_keys
from bagspace.io.options import ReadOptions
from bagspace.tasks.catalog import MULTILABEL
from bagspace.utils.messages import option

_SEPARATORS = ";|,"
# The word for a bag that has none of the labels. An empty cell means that they are not known.
NO_LABEL = "none"


def joined_labels(part: BagTable, index: int, options: ReadOptions) -> dict[str, PerBag] | None:
    """For each label, 1 or 0 for each bag; or None if the cells are plain classes or numbers.

    A bag has the labels of all its rows.
    """
    if options.classes or options.task not in (None, MULTILABEL.name):
        return None
    texts = part.table.text(index)
    cells = [cell for cell in dict.fromkeys(texts) if not is_missing(cell, doubtful=True)]
    if trained := options.found_in_training.get("joined_labels"):
        separator, names = trained["separator"], trained["names"]
    elif options.recipe and not options.task:
        return None  # The training file had one label for each bag.
    elif (separator := _separator(cells, is_asked=bool(options.task))) is None:
        return None
    else:
        used = {part.of_bag[bag] for bag in options.kept(part.of_bag)}
        own = {c for c, code in zip(texts, part.codes, strict=True) if part.keys[code] in used}
        words = [word for cell in cells if cell in own for word in _split(cell, separator)]
        if len(names := sorted(set(unify_keys(words)))) < 2:
            return None
        options.found["joined_labels"] = {"separator": separator, "names": names}
        options.notice(
            f"{part.table.path}: took {quoted(part.table.names[index])} for several labels of "
            f"each bag: {listed(names)}. If each cell is one class, give "
            + option("task", "classification")
        )
    known = Spellings(names, are_loose=True)
    meant = {cell: frozenset(map(known.find, _split(cell, separator))) for cell in cells}
    rows = [meant.get(cell) for cell in texts]
    complaint = f"has a label that no training bag had. They had {listed(names)}"
    refuse_cells(part, index, rows, options, lambda labels: None in labels, complaint)
    by_key: list[frozenset[str | None] | None] = [None] * len(part.keys)
    for code, labels in set(zip(part.codes.tolist(), rows, strict=True)):
        if labels is not None:
            by_key[code] = labels | (by_key[code] or frozenset())
    by_bag = part.spread(by_key)
    return {name: {bag: int(name in own) for bag, own in by_bag.items()} for name in names}


def _separator(cells: list[str], *, is_asked: bool) -> str | None:
    """The mark between labels. It is sure only if some label stands in two different cells.

    A comma is also part of names, as in "Carcinoma, NOS", and of numbers. Unless several labels
    were asked for, it separates only in a list such as ['owl', 'jay'], or if every label also
    stands alone.
    """
    for mark in _SEPARATORS:
        if not any(mark in cell for cell in cells):
            continue
        lists = {frozenset(map(plain_key, _split(cell, mark))) for cell in cells}
        words = frozenset().union(*lists)
        is_sure = len(words) < sum(map(len, lists))
        if mark == "," and not all(cell[0] + cell[-1] == "[]" for cell in cells):
            is_sure &= all({word} in lists for word in words) and not all(map(is_number, cells))
        if is_sure or is_asked:
            return mark
    are_flags = all(plain_key(cell) in (*FLAGS, "-1") for cell in cells)
    return _SEPARATORS[0] if is_asked and not are_flags else None


def _split(cell: str, separator: str) -> list[str]:
    """The labels in a cell, without the brackets and quotes with which pandas writes a list."""
    inside = cell[1:-1] if cell[0] + cell[-1] == "[]" else cell
    words = (word.strip().strip("'\"") for word in inside.split(separator))
    return [word for word in words if word and word.lower() != NO_LABEL]
