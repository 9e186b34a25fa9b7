"""Delimited text: commas, semicolons, tabs, bars or spaces."""

import csv
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from bagspace.io._grid import HEAD_ROWS, filled, from_grid, names_bag, not_blank
from bagspace.io._request import ReadError, Request
from bagspace.io._table import Row, Table
from bagspace.io._text import lines

# The comma is late, because it also occurs within the cells of the others.
_DELIMITERS = "\t;|, "


def read(path: Path, request: Request, ids: Container[str] = ()) -> Table:
    text = lines(path, request)
    head: list[str] = []
    while sum(map(len, head)) < 2**18 and (more := list(islice(text, 6))):
        head += more
    delimiter = max(_DELIMITERS, key=lambda mark: _fit(path, head, mark, request))
    rows = split(path, chain(head, text), delimiter)
    return from_grid(path, rows, request, ids, delimiter=delimiter)


def split(path: Path, text: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Yield each row's cells, with the number of the line on which it starts."""
    ended = False

    def source() -> Iterator[str]:
        nonlocal ended
        yield from (line.strip() + "\n" for line in text) if delimiter == " " else text
        ended = True

    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True)
    number = 1
    unclosed = "{}, row {}: a quotation mark is never closed, or a cell is too long"
    try:
        for cells in reader:
            # A cell may span lines, but not swallow whole rows.
            spans = reader.line_num > number and any(
                "\n" in cell and cell.count(delimiter) >= max(len(cells) - 1, 2) for cell in cells
            )
            if ended or (spans and delimiter != " "):
                raise ReadError(unclosed.format(path, number))
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise ReadError(unclosed.format(path, number)) from None


def _fit(path: Path, head: list[str], delimiter: str, request: Request) -> tuple[bool, bool, float]:
    """Score a delimiter: does it give columns, a header as wide as the rows, and even rows?"""
    rows: list[list[str]] = []
    with suppress(ReadError):  # The head may end within a quoted cell.
        for _, cells in islice(not_blank(split(path, head, delimiter)), HEAD_ROWS):
            rows.append(cells)
    widths = Counter(len(cells) for cells in rows[len(rows) // 2 :] if len(cells) > 1)
    headers = [cells for cells in rows if filled(cells) > 1 and names_bag(cells, request)]
    if delimiter == " " and any(mark in "".join(head[-2:]) for mark in ";|"):
        return False, False, 0
    if not widths:
        return bool(headers) and delimiter != " ", False, delimiter == ","
    width, count = widths.most_common(1)[0]
    has_header = any(abs(len(cells) - width) <= (delimiter != " ") for cells in headers)
    return True, has_header, count / (len(rows) - len(rows) // 2) > 0.5
