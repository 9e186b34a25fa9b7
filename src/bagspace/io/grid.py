"""Finding the table in a grid of cells: its header, and the titles and notes around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from statistics import median_high

import numpy as np
from numpy.typing import NDArray
from pyarrow import compute

from bagspace.io.columns.names import key, rank
from bagspace.io.columns.numbers import MISSING, is_number
from bagspace.io.errors import ReadError, quoted
from bagspace.io.input_table import Column, InputTable, Row, positions
from bagspace.io.options import ReadOptions

HEAD_ROWS = 60
# A header is told by this many of its cells, however wide the table.
_GLANCE = 200
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
_COMMENT = re.compile(r"^\s*(#|//|```)")


@dataclass(frozen=True)
class Layout:
    """A table's header, or None; a heading for each column; and the row on which its data start."""

    header: list[str] | None
    headings: list[str]
    start: int

    @property
    def names(self) -> list[str]:
        return [" ".join(heading.split()) for heading in self.headings]

    @property
    def needed(self) -> int:
        """How many cells a row must have: up to the last column with a name."""
        return max((i + 1 for i, name in enumerate(self.names) if name), default=len(self.headings))


def filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def not_blank(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def head(rows: Iterable[Row]) -> list[Row]:
    return list(islice(not_blank(rows), HEAD_ROWS))


def is_header(cells: list[str], options: ReadOptions) -> bool:
    return filled(cells) > 1 and names_bag(cells, options)


def names_bag(cells: list[str], options: ReadOptions) -> bool:
    """Whether a row holds the name of a bag column, as a header would."""
    asked = key(options.bag) if options.bag and not options.bag.isdigit() else None
    words = (cell for cell in cells if cell and not cell.lstrip(" -")[:1].isdigit())
    return any(key(word) == asked or rank(word, "bag") is not None for word in words)


def _is_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def _has_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells[:_GLANCE]))


def _is_like(first: list[str], second: list[str]) -> bool:
    """Whether two rows have numbers in the same columns, as two rows of data do."""
    pairs = zip(first[1:_GLANCE] or first, second[1:] or second, strict=False)
    known = [(a, b) for a, b in pairs if MISSING.isdisjoint([a.strip().lower(), b.strip().lower()])]
    starts_alike = is_number(first[0]) or not is_number(second[0])
    return starts_alike and all(is_number(a) or not is_number(b) for a, b in known)


def _locate(head: list[list[str]], options: ReadOptions) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    usual = median_high(map(filled, head[len(head) // 2 :]))
    corner = int(options.has_header)  # The header of a matrix may start with an empty cell.
    wide = [i for i, cells in enumerate(head) if 2 * filled(cells) + corner > usual]
    wide = [i for i in wide if not _is_comment(head[i]) or len(head[i]) == len(head[-1])] or wide
    named: list[int] = []
    for i in wide:
        if any(cell.strip() in options.bag_ids for cell in head[i][:_GLANCE]) and not named:
            return (i, False) if i == wide[0] else (wide[wide.index(i) - 1], True)
        is_data = _has_numbers(head[i]) and filled(head[i]) >= usual
        if names_bag(head[i], options) and not (named and is_data):
            named.append(i)
        if is_data or (named and filled(head[named[-1]]) >= usual):
            break
    if named:
        return max(named, key=lambda i: filled(head[i])), True
    wide = [i for i in wide if len(head[i]) + corner >= usual] or wide
    # Of two rows of headings, the one that names the columns is the fuller.
    wordy = list(takewhile(lambda i: not _has_numbers(head[i]), wide))
    is_stacked = 0 < len(wordy) < min(len(wide), 4)
    first = max(wordy, key=lambda i: filled(head[i])) if is_stacked else wide[0]
    below = head[min(first + 1, len(head) - 1)]
    is_data = _has_numbers(head[first]) and _is_like(head[first], below)
    return first, options.has_header or not is_data


def find_layout(path: Path, head: list[Row], options: ReadOptions) -> Layout:
    """Find the table in the first rows. A row with a known bag id in it is never a header."""
    if not head:
        raise ReadError(f"{path}: is empty")
    first, named = _locate([cells for _, cells in head], options)
    top, header = head[first]
    if any(not (_is_comment(cells) or cells[0].startswith("sep=")) for _, cells in head[:first]):
        options.notice(f"{path}: the table starts at row {top}; what is above it was skipped")
    if not named:
        return Layout(None, positions(len(header)), top)
    if not (body := head[first + 1 :]):
        raise ReadError(f"{path}: has no rows of data")
    return Layout(
        header, ["", *header] if _has_row_names(header, body, options) else header, body[0][0]
    )


def refuse_summary(table: InputTable) -> None:
    """A last row that starts with a word such as "Total" is not an instance."""
    for index, cells in enumerate(table.columns):
        if last := cells[-1].as_py().strip():
            if last.casefold().rstrip(":") in _SUMMARIES and table.text(index).count(last) == 1:
                raise ReadError(
                    f"{table.cell_name(len(table) - 1, index)}: {quoted(last)} looks like a "
                    "summary of the rows above. Delete the row or, if it is data, move it up"
                )
            return


def _has_row_names(names: list[str], body: list[Row], options: ReadOptions) -> bool:
    """R gives its row names no cell in the header. In a table of bags they must be its numbers."""
    return len(body) > 1 and all(
        len(cells) == len(names) + 1
        and (options.has_header or cells[0] == str(number))
        and cells[-1].strip()
        for number, (_, cells) in enumerate(body, 1)
    )


def look_like_data(columns: list[Column], layout: Layout) -> NDArray[np.bool_]:
    """Which of a table's whole rows `data_rows` would pass without a second look."""
    first, last = (compute.utf8_trim_whitespace(columns[i]) for i in (0, layout.needed - 1))
    is_comment = np.asarray(compute.match_substring_regex(first, _COMMENT.pattern))
    repeats_header = np.asarray(compute.equal(first, (layout.header or [""])[0].strip()))
    return ~(is_comment | repeats_header | np.asarray(compute.equal(last, "")))


def data_rows(
    path: Path, rows: Iterable[Row], layout: Layout, options: ReadOptions, ragged: bool = False
) -> Iterator[Row]:
    """Yield the rows of data with a cell for each name; skip comments, notes and headers."""
    width, needed = len(layout.headings), layout.needed
    note, previous = None, 0
    for number, cells in not_blank(rows):
        if number < layout.start or cells == layout.header:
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
        options.notice(f"{path}: skipped the note below the table, from row {note[0]}: {text}")


def _misfit(path: Path, number: int, cells: list[str], width: int) -> ReadError:
    count = len(cells) if len(cells) != width else filled(cells)
    cause = "Is the file truncated?" if count < width else "Does a cell hold an unquoted delimiter?"
    return ReadError(f"{path}, row {number}: has {count} cells and the table {width}. {cause}")
