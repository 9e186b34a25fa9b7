"""Excel workbooks."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from bagspace.io import grid, limits
from bagspace.io.errors import ReadError, listed, quoted, reading
from bagspace.io.input_table import STORED, InputTable, Row, cell_text, from_rows
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

# Memory per byte of XML, when cells are streamed and when all are loaded.
_STREAMED, _LOADED = 2, 15


def read(path: Path, options: ReadOptions) -> InputTable:
    import openpyxl

    with reading(path, "an .xlsx workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles that it drops.
        streamed = _can_stream(path)
        book = openpyxl.load_workbook(file, read_only=streamed, data_only=True, keep_links=False)
        sheet = _choose(
            path, [s for s in book.worksheets if s.title != options.bags_sheet], options
        )
        head = grid.head(_rows(sheet))
        layout = grid.find_layout(path, head, options)
        if layout.header:  # A sheet's row has no length of its own.
            unnamed = max(len(cells) for _, cells in head) - len(layout.headings)
            layout = replace(layout, headings=layout.headings + [""] * unnamed)
        rows = grid.data_rows(path, _rows(sheet), layout, options, ragged=True)
        table = from_rows(path, layout.names, rows)
    grid.refuse_summary(table)
    return replace(table, named=bool(layout.header), sheet=sheet.title)


def _can_stream(path: Path) -> bool:
    """Check the workbook's size, and whether it has no merged cells, which streaming would miss."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.require_size(path, size, limits.MAX_WORKBOOK_BYTES)
        limits.require_room(path, size * _STREAMED, limits.LEANER_FORMAT)
        sheets = [name for name in archive.namelist() if "worksheets/" in name]
        if not sheets:
            raise ReadError(f"{path} is an archive, not an .xlsx workbook. Unpack it first")
        if not any(b"mergeCell " in archive.read(name) for name in sheets):
            return True
    limits.require_room(path, size * _LOADED, limits.LEANER_FORMAT)
    return False


def _choose(path: Path, sheets: list[Any], options: ReadOptions) -> Any:
    titles = [sheet.title for sheet in sheets]
    if options.sheet:
        for sheet in sheets:
            if sheet.title.strip().casefold() == options.sheet.strip().casefold():
                return sheet
        raise ReadError(
            f"{path} has no sheet {quoted(options.sheet)}. Its sheets are {listed(titles)}"
        )
    heads = {sheet: grid.head(_rows(sheet)) for sheet in sheets if sheet.sheet_state == "visible"}
    used = [sheet for sheet, head in heads.items() if head]
    tables = [s for s in used if any(grid.is_header(cells, options) for _, cells in heads[s])]
    if not used:
        raise ReadError(f"{path} is empty")
    if len(candidates := tables or used) > 1:
        names = listed([sheet.title for sheet in candidates])
        raise ReadError(
            f"{path} has tables on the sheets {names}. Choose one with " + option("sheet")
        )
    if len(used) > 1:
        options.notice(
            f"In {path}, only the sheet {quoted(candidates[0].title)} is read. To choose another, "
            "give " + option("sheet")
        )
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
        return STORED + cell_text(value)
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))  # The id 007, stored as 7.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value).strip()
