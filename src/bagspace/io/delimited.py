"""Delimited text: commas, semicolons, tabs, bars or spaces. Every user's CSV file is read here."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute
from pyarrow import csv as arrow_csv

from bagspace.io import grid
from bagspace.io.columns.numbers import find_notation, rows_with
from bagspace.io.errors import ReadError, ReadWarning, reading
from bagspace.io.input_table import TEXT, InputTable, Row, from_columns, positions, to_columns
from bagspace.io.options import ReadOptions
from bagspace.io.text import read_lines
from bagspace.utils.files import PathLike
from bagspace.utils.text import unguard

# The comma is late, because it also occurs within the cells of the others.
_DELIMITERS = "\t;|, "


@dataclass(frozen=True)
class TextTable:
    """A table that holds no bags, such as scores or distances. Columns go by position."""

    header: list[str]
    _table: InputTable

    def text(self, index: int) -> list[str]:
        """A column's cells, without surrounding space or the guard against formulas."""
        return [unguard(cell) for cell in self._table.text(index)]

    def numbers(self, indices: Sequence[int]) -> NDArray[np.float64]:
        """Columns as a matrix, under their decimal mark. A cell that is no number is an error."""
        if not indices:
            raise self._table.error("has no column of numbers")
        # Programs write these tables and group no digits, so without a comma there is no doubt.
        has_commas = any(len(rows_with(self._table.columns[index], ",")) for index in indices)
        options = ReadOptions(decimal=None if has_commas else ".")
        return find_notation(self._table, indices, options).matrix(indices, "a finite number")

    def row_name(self, row: int) -> str:
        """The file and a row's number in it, to start a message with."""
        return self._table.row_name(row)


def read_cells(path: PathLike) -> TextTable:
    """Read a table that has a header. What is skipped around it gives a `ReadWarning`."""
    options = ReadOptions(has_header=True)
    table, layout = _read(Path(path), options)
    for notice in options.notices:
        warnings.warn(notice, ReadWarning, stacklevel=2)
    return TextTable([unguard(cell.strip()) for cell in layout.headings], table)


def read(path: Path, options: ReadOptions) -> InputTable:
    table, _ = _read(path, options)
    grid.refuse_summary(table)
    return table


def _read(path: Path, options: ReadOptions) -> tuple[InputTable, grid.Layout]:
    """Arrow parses the table. Rows that may be no data are judged one by one, as in a sheet."""
    lines = read_lines(path, options)
    delimiter = max(_DELIMITERS, key=lambda mark: _fit(path, lines, mark, options))
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    layout = grid.find_layout(path, grid.head(_split(path, lines, delimiter)), options)
    with reading(path, "a CSV file"):
        parsed, fits, spans = _parse(lines[layout.start - 1 :], delimiter, len(layout.names))
    numbers = layout.start + spans.cumsum() - spans
    plain = fits & (spans == 1)
    plain[fits] &= grid.look_like_data(parsed.columns, layout)
    # Whether a row is a note depends on the rows above and below it.
    plain &= np.r_[True, plain[:-1]] & np.r_[plain[1:], False]
    others = (next(_split(path, lines, delimiter, number)) for number in numbers[~plain].tolist())
    kept, columns = to_columns(grid.data_rows(path, others, layout, options), len(layout.names))
    # The rows that were judged to be data go back to their places among the plain ones.
    both = pa.concat_tables([parsed, pa.table(columns, names=parsed.column_names)])
    numbers = np.r_[numbers[fits], kept].astype(np.int64)
    rows = np.flatnonzero(np.r_[plain[fits], np.ones(len(kept), dtype=bool)])
    rows = rows[np.argsort(numbers[rows])]
    table = from_columns(path, layout.names, numbers[rows], both.take(rows).columns)
    table.named, table.starts_numbered = bool(layout.header), layout.starts_numbered
    return replace(table, delimiter=delimiter), layout


def _parse(
    lines: list[str], delimiter: str, width: int
) -> tuple[pa.Table, NDArray[np.bool_], NDArray[np.int64]]:
    """The rows of `width` cells; and for every row, whether it is one, and its count of lines."""
    content = "\n".join([*lines, "\n"]).encode()
    if delimiter == " " or b' "' in content:
        # Arrow has no option to skip the spaces at the start of a cell.
        spaces = rf'(?<![^{delimiter}\n])(?: *((?:"[^"]*")+)| +)'
        content = re.sub(spaces.encode(), rb"\1", content)
    misfits: dict[int, int] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        misfits[row.number - 1] = row.text.count("\n")
        return "skip"

    names = positions(width)
    parsed = arrow_csv.read_csv(
        pa.py_buffer(content),
        arrow_csv.ReadOptions(
            column_names=names, use_threads=False, block_size=min(len(content), 2**30)
        ),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
    )
    fits = ~np.isin(np.arange(len(parsed) + len(misfits)), list(misfits))
    spans = np.ones(len(fits), dtype=np.int64)
    if len(fits) < content.count(b"\n"):
        spans[fits] += sum(np.asarray(compute.count_substring(c, "\n")) for c in parsed.columns)
        spans[~fits] += np.fromiter(misfits.values(), np.int64)
    return parsed, fits, spans


def _split(path: Path, lines: list[str], delimiter: str, number: int = 1) -> Iterator[Row]:
    """Yield each row's cells from the line `number` on, with the line on which it starts."""
    # The blank line at the end is a row of its own, unless an open quotation swallows it.
    texts = chain((lines[i] + "\n" for i in range(number - 1, len(lines))), ["\n"])
    reader, first = csv.reader(texts, delimiter=delimiter, skipinitialspace=True), number
    with suppress(csv.Error):
        for cells in reader:
            # A cell may span lines, but not swallow whole rows.
            swallowed = (cell.count(delimiter) for cell in cells if "\n" in cell)
            if delimiter != " " and max(swallowed, default=0) >= max(len(cells) - 1, 2):
                break
            if cells and first + reader.line_num > len(lines) + 1:
                break
            yield number, cells
            number = first + reader.line_num
        else:
            return
    raise ReadError(
        f"{path}, row {number}: a quotation mark is never closed, or a cell is too long"
    )


def _fit(
    path: Path, lines: list[str], delimiter: str, options: ReadOptions
) -> tuple[bool, bool, float]:
    """Score a delimiter: does it give columns, a header as wide as the rows, and even rows?"""
    count = max(6, 2**18 // (1 + max(map(len, lines[: grid.HEAD_ROWS]))))
    head = [line.strip() if delimiter == " " else line for line in lines[:count]]
    rows: list[list[str]] = []
    with suppress(ReadError):  # The head may end within a quoted cell.
        for _, cells in islice(grid.not_blank(_split(path, head, delimiter)), grid.HEAD_ROWS):
            rows.append(cells)
    widths = Counter(len(cells) for cells in rows[len(rows) // 2 :] if len(cells) > 1)
    headers = [cells for cells in rows if grid.is_header(cells, options)]
    ending = "".join((head if head[-1] else head[:-1])[-2:])
    if delimiter == " " and (";" in ending or "|" in ending):
        return False, False, 0
    if not widths:
        return bool(headers) and delimiter != " ", False, delimiter == ","
    width, times = widths.most_common(1)[0]
    if options.has_header and len(rows[0]) == width:
        headers.append(rows[0])
    has_header = any(abs(len(cells) - width) <= (delimiter != " ") for cells in headers)
    return True, has_header, times / (len(rows) - len(rows) // 2) > 0.5
