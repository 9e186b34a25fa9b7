"""Excel workbooks."""

import datetime
import warnings
import zipfile
from collections.abc import Container, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bagspace.io import _limits
from bagspace.io._grid import HEAD_ROWS, filled, from_grid, names_bag, not_blank
from bagspace.io._request import ReadError, Request, listed, quoted, reading
from bagspace.io._table import STORED, Row, Table, number_text

# Memory per byte of XML, when cells are streamed and when all are loaded.
_STREAMED, _LOADED = 2, 15


def read(path: Path, request: Request, ids: Container[str] = (), skip: str | None = None) -> Table:
    """`skip` names a sheet that is already taken."""
    import openpyxl

    with reading(path, "an .xlsx workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles that it drops.
        streamed = _can_stream(path)
        book = openpyxl.load_workbook(file, read_only=streamed, data_only=True, keep_links=False)
        sheet = _choose(path, [s for s in book.worksheets if s.title != skip], request)
        return from_grid(path, _rows(sheet), request, ids, typed=True, sheet=sheet.title)


def _can_stream(path: Path) -> bool:
    """Check the size. Merged cells are seen only when the whole workbook is loaded."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        _limits.require_size(path, size, _limits.MAX_WORKBOOK_BYTES)
        _limits.require_room(path, size * _STREAMED, _limits.LEANER_FORMAT)
        sheets = [name for name in archive.namelist() if "worksheets/" in name]
        if not sheets:
            raise ReadError(f"{path}: is an archive, not an .xlsx workbook; unpack it first")
        if not any(b"mergeCell " in archive.read(name) for name in sheets):
            return True
    _limits.require_room(path, size * _LOADED, _limits.LEANER_FORMAT)
    return False


def _choose(path: Path, sheets: list[Any], request: Request) -> Any:
    titles = [sheet.title for sheet in sheets]
    if request.sheet:
        for sheet in sheets:
            if sheet.title.strip().casefold() == request.sheet.strip().casefold():
                return sheet
        raise ReadError(f"{path}: has no sheet {quoted(request.sheet)}. It has {listed(titles)}")
    heads = {
        sheet: [cells for _, cells in islice(not_blank(_rows(sheet)), HEAD_ROWS)]
        for sheet in sheets
        if sheet.sheet_state == "visible"
    }
    used = [sheet for sheet, head in heads.items() if head]
    tables = [s for s in used if any(filled(c) > 1 and names_bag(c, request) for c in heads[s])]
    if not used:
        raise ReadError(f"{path}: is empty")
    if len(candidates := tables or used) > 1:
        names = listed([sheet.title for sheet in candidates])
        raise ReadError(f"{path}: has tables on the sheets {names}; choose one with sheet=")
    if len(used) > 1:
        request.notice(f"{path}: read only the sheet {quoted(candidates[0].title)}")
    return candidates[0]


def _rows(sheet: Any) -> Iterator[Row]:
    merged: dict[tuple[int, int], str] = {}
    if hasattr(sheet, "reset_dimensions"):
        sheet.reset_dimensions()  # Some programs state a wrong size.
    else:
        for span in sheet.merged_cells.ranges:
            # A cell merged downwards, such as a bag's id, belongs to each of its rows.
            if span.min_col == span.max_col:
                text = _text(sheet.cell(span.min_row, span.min_col))
                rows = range(span.min_row, span.max_row + 1)
                merged |= {(row, span.min_col): text for row in rows}
    for number, row in enumerate(sheet.iter_rows(min_row=1, min_col=1), 1):
        cells = [merged.get((number, i)) or _text(cell) for i, cell in enumerate(row, 1)]
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, float):
        return STORED + number_text(value)
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # The id 007, stored as 7.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value).strip()
