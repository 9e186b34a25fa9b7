"""Reading text files, and the tables in them. Every CSV file of a user's is read here.

The text may be compressed, and its cells may be separated by commas, semicolons, tabs, bars or
spaces. `bagspace.io.grid` then finds the table among the cells.
"""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute
from pyarrow import csv as arrow_csv

from bagspace.io import grid, limits
from bagspace.io.columns.numbers import find_notation, rows_with
from bagspace.io.errors import NotTextError, ReadError, ReadWarning, reading
from bagspace.io.input_table import TEXT, InputTable, Row, column_numbers, from_columns, to_columns
from bagspace.io.options import ReadOptions
from bagspace.utils.files import PathLike
from bagspace.utils.messages import option
from bagspace.utils.text import decode, unguard

# The comma comes late in this order, because it also occurs within the cells of other tables.
_DELIMITERS = "\t;|, "


@dataclass(frozen=True)
class TextTable:
    """A table that holds no bags, such as one of scores. Its columns are chosen by position."""

    header: list[str]
    _table: InputTable

    def text(self, index: int) -> list[str]:
        """A column's cells, without surrounding space or the guard against formulas."""
        return [unguard(cell) for cell in self._table.text(index)]

    def numbers(self, indices: Sequence[int]) -> NDArray[np.float64]:
        """Return these columns as a matrix. A cell that is not a finite number is an error."""
        if not indices:
            raise self._table.error("has no column of numbers")
        # Programs write these tables without thousands separators, so a point is a decimal point.
        has_commas = any(len(rows_with(self._table.columns[index], ",")) for index in indices)
        options = ReadOptions(decimal=None if has_commas else ".")
        return find_notation(self._table, indices, options).matrix(indices, "a finite number")

    def row_name(self, row: int) -> str:
        """The file and a row's number in it, to start a message with."""
        return self._table.row_name(row)


def read_cells(path: PathLike) -> TextTable:
    """Read a table that has a header. Skipped titles and notes each give a `ReadWarning`."""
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
    """Parse the table with Arrow, and check one by one the rows that may be comments or notes."""
    lines = read_lines(path, options)
    marks = _among_sentences(lines) if options.has_sentences else _DELIMITERS
    delimiter = max(marks, key=lambda mark: _fit(path, lines, mark, options))
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    layout = grid.find_layout(path, grid.head(_split(path, lines, delimiter, options)), options)
    with reading(path, "a CSV file"):
        parsed, fits, spans = _parse(lines[layout.start - 1 :], delimiter, len(layout.names))
    numbers = layout.start + spans.cumsum() - spans
    plain = fits & (spans == 1)
    plain[fits] &= grid.look_like_data(parsed.columns, layout)
    # Whether a row is a note depends on the rows above and below it.
    plain &= np.r_[True, plain[:-1]] & np.r_[plain[1:], False]
    others = (next(_split(path, lines, delimiter, options, n)) for n in numbers[~plain].tolist())
    kept, columns = to_columns(grid.data_rows(path, others, layout, options), len(layout.names))
    # The rows that were judged to be data go back to their places among the plain ones.
    both = pa.concat_tables([parsed, pa.table(columns, names=parsed.column_names)])
    numbers = np.r_[numbers[fits], kept].astype(np.int64)
    rows = np.flatnonzero(np.r_[plain[fits], np.ones(len(kept), dtype=bool)])
    rows = rows[np.argsort(numbers[rows])]
    table = from_columns(path, layout.names, numbers[rows], both.take(rows).columns)
    table.named, table.starts_numbered = bool(layout.header), layout.starts_numbered
    return replace(table, delimiter=delimiter), layout


def _among_sentences(lines: list[str]) -> str:
    """The possible delimiters of a table of texts. A table of one column counts as a CSV file."""
    first = next(filter(str.strip, lines), "")
    is_lone_heading = re.fullmatch(r'"?\w+( \w+)?"?', first.strip(" "))
    return "," if is_lone_heading else _DELIMITERS.strip(" ")


def _parse(
    lines: list[str], delimiter: str, width: int
) -> tuple[pa.Table, NDArray[np.bool_], NDArray[np.int64]]:
    """Parse the lines with Arrow.

    Return the rows that have `width` cells, a mask of those among all rows, and the number of lines
    that each row spans.
    """
    content = "\n".join([*lines, "\n"]).encode()
    if delimiter == " " or b' "' in content:
        # Arrow has no option to skip the spaces at the start of a cell.
        spaces = rf'(?<![^{delimiter}\n])(?: *((?:"[^"]*")+)| +)'
        content = re.sub(spaces.encode(), rb"\1", content)
    misfits: dict[int, int] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        misfits[row.number - 1] = row.text.count("\n")
        return "skip"

    names = column_numbers(width)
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


def _split(
    path: Path, lines: list[str], delimiter: str, options: ReadOptions, number: int = 1
) -> Iterator[Row]:
    """Yield each row's cells from the line `number` on, with the line on which it starts."""
    # The blank line at the end is a row of its own, unless an open quotation swallows it.
    texts = chain((lines[i] + "\n" for i in range(number - 1, len(lines))), ["\n"])
    reader, first = csv.reader(texts, delimiter=delimiter, skipinitialspace=True), number
    with suppress(csv.Error):
        for cells in reader:
            # A cell may span lines, but not swallow whole rows.
            swallowed = (cell.count(delimiter) for cell in cells if "\n" in cell)
            if delimiter != " " and max(swallowed, default=0) >= max(len(cells) - 1, 2):
                if not options.has_sentences:
                    break
                # A text of several lines has commas too. After a stray quote, this raises an error.
                own = (line + "\n" for line in lines[number - 1 : first - 1 + reader.line_num])
                next(csv.reader(own, reader.dialect, strict=True))
            if cells and first + reader.line_num > len(lines) + 1:
                break
            yield number, cells
            number = first + reader.line_num
        else:
            return
    raise ReadError(
        f"{path}, row {number}: a quotation mark is never closed, or a cell is too long. Check the "
        "quotation marks from this row on"
    )


def _fit(
    path: Path, lines: list[str], delimiter: str, options: ReadOptions
) -> tuple[bool, bool, float]:
    """Score a delimiter: does it give columns, a header as wide as the rows, and even rows?"""
    count = max(6, 2**18 // (1 + max(map(len, lines[: grid.HEAD_ROWS]))))
    head = [line.strip() if delimiter == " " else line for line in lines[:count]]
    rows: list[list[str]] = []
    with suppress(ReadError):  # The head may end within a quoted cell.
        found = grid.not_blank(_split(path, head, delimiter, options))
        for _, cells in islice(found, grid.HEAD_ROWS):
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


PACKED_SUFFIX = r"\.(gz|bz2|xz|zip)"
_PACKERS = {b"\x1f\x8b": gzip, b"\xfd7zXZ\0": lzma} | {b"BZh%d1AY" % n: bz2 for n in range(1, 10)}
# Text is in memory four times while it is parsed: as lines, as bytes, and twice as columns.
_COPIES = 4


def read_lines(path: Path, options: ReadOptions) -> list[str]:
    """Unpack and decode a text file, and return its lines without their line ends."""
    with reading(path, "a text file"):
        raw = _unpack(path)
    try:
        text, encoding = decode(raw, str(path), options.encoding)
    except ValueError as error:
        raise NotTextError(
            f"{error}. For text in another encoding, give " + option("encoding")
        ) from None
    if not (options.encoding or encoding.startswith("utf")):
        options.notice(
            f"{path} is not UTF-8, and was read as {encoding}. If names look wrong, give "
            + option("encoding")
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Joined files have byte-order marks in the middle; DOS ends a file with Ctrl-Z.
    return [line.lstrip("\ufeff") for line in text.rstrip("\x1a").split("\n")]


def zipped_file(path: Path) -> str | None:
    """The name of the only file in a zip archive, or None. What macOS adds does not count."""
    with path.open("rb") as file:
        if file.read(2) != b"PK" or not zipfile.is_zipfile(file):
            return None
        names = zipfile.ZipFile(file).namelist()
    files = [name for name in names if not (name.endswith("/") or name.startswith("__MACOSX/"))]
    return files[0] if len(files) == 1 else None


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    if member := zipped_file(path):
        with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
            yield stream
        return
    with path.open("rb") as file:
        start = file.read(8)
    packer = next((module for magic, module in _PACKERS.items() if start.startswith(magic)), io)
    with packer.open(path, "rb") as stream:
        yield stream


def _unpack(path: Path) -> bytes:
    """Read in blocks, to refuse what is too large before it fills the memory."""
    limits.require_size(path, path.stat().st_size, limits.MAX_TEXT_BYTES)
    blocks, size, cells = [], 0, 0
    with _open(path) as stream:
        while block := stream.read(2**22):
            blocks.append(block)
            size += len(block)
            cells += max(block.count(mark) for mark in b",;\t| \n")
            limits.require_size(path, size, limits.MAX_TEXT_BYTES)
            needed = size * _COPIES + cells * limits.BYTES_PER_CELL
            limits.require_room(path, needed, limits.LEANER_FORMAT)
    return b"".join(blocks)


def records(path: Path, options: ReadOptions, comments: str) -> Iterator[tuple[int, str]]:
    """Yield the number and stripped text of each line that is neither blank nor a comment."""
    for number, line in enumerate(read_lines(path, options), 1):
        if (text := line.strip()) and text[0] not in comments:
            yield number, text
