"""Finding the table in a grid of cells: its header, and the titles and notes around it."""

from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import median_high
from typing import Any

from bagspace.io._names import key, rank
from bagspace.io._numbers import MISSING, is_number
from bagspace.io._request import ReadError, Request, quoted
from bagspace.io._table import Row, Table, from_rows, positions

HEAD_ROWS = 60
# A header is told by this many of its cells, however wide the table.
_GLANCE = 200
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def not_blank(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def names_bag(cells: list[str], request: Request) -> bool:
    """Whether a row holds the name of a bag column, as a header would."""
    asked = key(request.bag) if request.bag and not request.bag.isdigit() else None
    words = (cell for cell in cells if cell and not cell.lstrip(" -")[:1].isdigit())
    return any(key(word) == asked or rank(word, "bag") is not None for word in words)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].lstrip().startswith(("#", "//", "```"))


def _has_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells[:_GLANCE]))


def _is_like(first: list[str], second: list[str]) -> bool:
    """Whether two rows have numbers in the same columns, as two rows of data do."""
    pairs = zip(first[1:_GLANCE] or first, second[1:] or second, strict=False)
    known = [(a, b) for a, b in pairs if MISSING.isdisjoint([a.strip().lower(), b.strip().lower()])]
    starts_alike = is_number(first[0]) or not is_number(second[0])
    return starts_alike and all(is_number(a) or not is_number(b) for a, b in known)


def _locate(head: list[list[str]], request: Request, ids: Container[str]) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    usual = median_high(map(filled, head[len(head) // 2 :]))
    wide = [i for i, cells in enumerate(head) if 2 * filled(cells) > usual]
    wide = [i for i in wide if not _is_comment(head[i]) or len(head[i]) == len(head[-1])] or wide
    named: list[int] = []
    for i in wide:
        if any(cell.strip() in ids for cell in head[i][:_GLANCE]) and not named:
            return (i, False) if i == wide[0] else (wide[wide.index(i) - 1], True)
        is_data = _has_numbers(head[i]) and filled(head[i]) >= usual
        if names_bag(head[i], request) and not (named and is_data):
            named.append(i)
        if is_data or (named and filled(head[named[-1]]) >= usual):
            break
    if named:
        return max(named, key=lambda i: filled(head[i])), True
    wide = [i for i in wide if len(head[i]) >= usual] or wide
    # Of two rows of headings, the one that names the columns is the fuller.
    wordy = list(takewhile(lambda i: not _has_numbers(head[i]), wide))
    is_stacked = 0 < len(wordy) < min(len(wide), 4)
    first = max(wordy, key=lambda i: filled(head[i])) if is_stacked else wide[0]
    below = head[min(first + 1, len(head) - 1)]
    return first, not (_has_numbers(head[first]) and _is_like(head[first], below))


def from_grid(
    path: Path, grid: Iterable[Row], request: Request, ids: Container[str] = (), **facts: Any
) -> Table:
    """Make a table of rows of cells. A row with one of `ids` in it is data, never a header."""
    rows = not_blank(grid)
    if not (head := list(islice(rows, HEAD_ROWS))):
        raise ReadError(f"{path}: is empty")
    start, named = _locate([cells for _, cells in head], request, ids)
    top, header = head[start]
    if any(not (_is_comment(cells) or cells[0].startswith("sep=")) for _, cells in head[:start]):
        request.notice(f"{path}: the table starts at row {top}; what is above it was skipped")
    body = head[start + named :]
    names = [" ".join(cell.split()) for cell in header] if named else positions(len(header))
    if named and _has_row_names(names, body):
        names = ["", *names]
    if facts.get("typed"):  # A sheet's row has no length of its own.
        names += [""] * (max(len(cells) for _, cells in head) - len(names)) if named else []
    is_header = (lambda cells: cells == header) if named else (lambda _: False)
    regular = _regular(path, chain(body, rows), names, is_header, request, facts.get("typed"))
    table = from_rows(path, names, regular, named=named, **facts)
    _refuse_summary(table)
    return table


def _refuse_summary(table: Table) -> None:
    """A last row that starts with a word such as "Total" is not an instance."""
    for index in range(len(table.names)):
        cells = table.column(index)
        if last := cells[-1].strip():
            if last.casefold().rstrip(":") in _SUMMARIES and (cells == cells[-1]).sum() == 1:
                raise ReadError(
                    f"{table.cell_name(table.n_rows - 1, index)}: {quoted(last)} looks like a "
                    "summary of the rows above. Delete the row or, if it is data, move it up"
                )
            return


def _has_row_names(names: list[str], body: list[Row]) -> bool:
    """R numbers its rows, and gives that column no cell in the header."""
    return len(body) > 1 and all(
        len(cells) == len(names) + 1 and cells[0] == str(number) and cells[-1].strip()
        for number, (_, cells) in enumerate(body, 1)
    )


def _regular(
    path: Path,
    rows: Iterable[Row],
    names: list[str],
    is_header: Callable[[list[str]], bool],
    request: Request,
    ragged: bool | None,
) -> Iterator[Row]:
    """Yield the rows of data with a cell for each name; skip comments, notes and headers."""
    width = len(names)
    needed = max((i + 1 for i, name in enumerate(names) if name), default=width)
    note, previous = None, 0
    for number, cells in rows:
        if is_header(cells):
            continue
        if len(cells) < needed or not cells[needed - 1] or _is_comment(cells):
            if _is_comment(cells) and not (len(cells) >= needed and _has_numbers(cells[1:])):
                continue
            # A note has words or a gap above it, where a row that was cut short has neither.
            apart = note or number > previous + 1 or " " in "".join(cells).strip()
            few = filled(cells) == 1 or (2 * filled(cells) <= needed and not _has_numbers(cells))
            if previous and apart and few and (needed > 2 or number > previous + 1):
                note = note or (number, cells)
                continue
        if note:
            raise _misfit(path, *note, needed)
        if len(cells) != width:
            if (len(cells) < needed and not ragged) or any(map(str.strip, cells[width:])):
                raise _misfit(path, number, cells, needed)
            cells = (cells + [""] * width)[:width]
        previous = number
        yield number, cells
    if note:
        text = quoted(" ".join(note[1]).strip())
        request.notice(f"{path}: skipped the note below the table, from row {note[0]}: {text}")


def _misfit(path: Path, number: int, cells: list[str], width: int) -> ReadError:
    count = len(cells) if len(cells) != width else filled(cells)
    cause = "Is the file truncated?" if count < width else "Does a cell hold an unquoted delimiter?"
    return ReadError(f"{path}, row {number}: has {count} cells and the table {width}. {cause}")
