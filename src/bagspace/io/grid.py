"""Finding the table among the cells of a CSV file or a sheet.

There may be titles above it and notes below it, and its header may be missing, repeated, or written
as pandas, R and cancer portals write theirs.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile
from pathlib import Path
from statistics import median_high

import numpy as np
from numpy.typing import NDArray
from pyarrow import compute

from bagspace.io.columns.names import name_rank, snake_case
from bagspace.io.columns.numbers import MISSING, is_number
from bagspace.io.errors import NoRowsError, ReadError, counted, quoted
from bagspace.io.input_table import Column, InputTable, Row, column_numbers
from bagspace.io.options import ReadOptions

HEAD_ROWS = 60
# Only this many cells of a row are looked at to recognise a header, however wide the table is.
_GLANCE = 200
# Fewer cells of a row of data may count 0, 1, 2 by chance.
_SURE_COUNT = 4
_CODE = re.compile(r"[A-Za-z_]+:")
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
_COMMENT = re.compile(r"^\s*(#|//|```)")


@dataclass(frozen=True)
class Layout:
    """Where a table lies among the rows of its file.

    Attributes
    ----------
    header : list of str or None
        The cells of its header row, if it has one.
    headings : list of str
        A heading for each column. Without a header, the columns are numbered from 1.
    start : int
        The number of the first row of data.
    starts_numbered : bool
        The first row counts from 0, as the header does that pandas writes for unnamed columns.
    """

    header: list[str] | None
    headings: list[str]
    start: int
    starts_numbered: bool = False

    @property
    def names(self) -> list[str]:
        return [" ".join(heading.split()) for heading in self.headings]

    @property
    def needed(self) -> int:
        """How many cells a row must have: up to the last column with a name."""
        return max((i + 1 for i, name in enumerate(self.names) if name), default=len(self.headings))


def filled(cells: list[str]) -> int:
    """The number of cells that are not blank."""
    return sum(map(bool, map(str.strip, cells)))


def not_blank(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def head(rows: Iterable[Row]) -> list[Row]:
    return list(islice(not_blank(rows), HEAD_ROWS))


def is_header(cells: list[str], options: ReadOptions) -> bool:
    return filled(cells) > 1 and names_bag(cells, options)


def names_bag(cells: list[str], options: ReadOptions) -> bool:
    """Whether a row holds the name of a bag column, as a header would."""
    asked = snake_case(options.bag) if options.bag and not options.bag.isdigit() else None
    words = (cell for cell in cells if cell and not cell.lstrip(" -")[:1].isdigit())
    return any(snake_case(word) == asked or name_rank(word, "bag") is not None for word in words)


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


def _names_label(cells: list[str], options: ReadOptions) -> bool:
    """Whether a row holds the label's name, as it was given or as label tables usually have it."""
    asked = snake_case(options.label) if options.label and not options.label.isdigit() else None
    words = [cell for cell in cells[:_GLANCE] if len(cell) > 1]
    is_usual = options.bag_ids is not None and any(name_rank(word, "label") == 0 for word in words)
    return is_usual or (
        bool(asked) and any(snake_case(c) == asked for c in cells if not is_number(c))
    )


def _has_bag(cells: list[str], options: ReadOptions) -> bool:
    return any(cell.strip() in (options.bag_ids or ()) for cell in cells[:_GLANCE])


def _is_named(cells: list[str], options: ReadOptions) -> bool:
    return names_bag(cells, options) or _names_label(cells, options)


def _is_data(cells: list[str], options: ReadOptions) -> bool:
    return _has_numbers(cells) or _has_bag(cells, options)


def _wide_rows(head: list[list[str]], usual: int, options: ReadOptions) -> list[int]:
    """The rows that may be the header or data, and not a title or a comment."""
    corner = int(options.has_header)  # The header of a matrix may start with an empty cell.
    wide = [
        i
        for i, cells in enumerate(head)
        if 2 * filled(cells) + corner > usual or _heads_row_names(cells, options)
    ]
    # A header may be written as a comment, unless one that is not follows, as in cBioPortal's.
    plain = [i for i in wide if not _is_comment(head[i])]
    if plain and _is_named(first := head[plain[0]], options) and not _is_data(first, options):
        return [i for i in wide if i >= plain[0]]
    return [i for i in wide if i in plain or len(head[i]) == len(head[-1])] or wide


def _heads_row_names(cells: list[str], options: ReadOptions) -> bool:
    """Whether a row is the lone label's name, with which R and pandas head a series of labels."""
    return options.bag_ids is not None and filled(cells) == 1 and _names_label(cells, options)


def _locate(head: list[list[str]], options: ReadOptions) -> tuple[int, bool]:
    """Return the index of the table's first row, and whether that row is a header."""
    usual = median_high(map(filled, head[len(head) // 2 :]))
    wide = _wide_rows(head, usual, options)
    # Among texts, a word such as "image" in a later row does not make that row the header.
    if options.has_sentences and wide and filled(top := head[wide[0]]) + (not top[0]) >= usual:
        return wide[0], True
    named: list[int] = []
    for i in wide:
        if not named and _has_bag(head[i], options):
            above = wide[: wide.index(i)]
            return (max(above, key=lambda j: filled(head[j])), True) if above else (i, False)
        is_data = _has_numbers(head[i]) and filled(head[i]) >= usual
        if named and _has_bag(head[i], options):
            break
        if _is_named(head[i], options) and not (named and is_data):
            named.append(i)
        if is_data or (named and filled(head[named[-1]]) >= usual):
            break
    if named:
        return max(named, key=lambda i: filled(head[i])), True
    wide = [i for i in wide if len(head[i]) + options.has_header >= usual] or wide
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
        raise NoRowsError(f"{path} is empty")
    first, named = _locate([cells for _, cells in head], options)
    (top, header), body = head[first], head[first + 1 :]
    if any(not (_is_comment(cells) or cells[0].startswith("sep=")) for _, cells in head[:first]):
        options.notice(f"In {path}, the table starts at row {top}. The rows above it were skipped")
    count, rows = numbered(header), [cells for _, cells in body]
    may_be_header = count > 0 and not (named or options.counts_by_chance)
    if may_be_header and _is_numbered_header(header, rows, is_of_bag=_has_bag(header, options)):
        options.notice(f"In {path}, row {top} counts 0, 1, 2 and so on, so it is read as a header")
        if count == len(header):  # It names nothing, so the columns go by their positions.
            return Layout(None, column_numbers(count), top + 1, starts_numbered=True)
        named = True
    if not named:
        if may_be_header and count == len(header) and options.bag_ids is None:
            options.notice(
                f"In {path}, row {top} counts from 0 but is read as data. If it is a header, "
                "delete it or give the columns names"
            )
        return Layout(None, column_numbers(len(header)), top, starts_numbered=count > 0)
    body = list(dropwhile(lambda row: _is_further_header(row[1], header, options), body))
    if not body:
        raise NoRowsError(f"{path} has a header but no rows of data")
    starts_with_names = _has_row_names(
        header,
        [cells for _, cells in body],
        may_be_any=options.has_header or any(_has_bag(cells[:1], options) for _, cells in body),
    )
    if starts_with_names and not (options.has_header or body[0][1][0].isdecimal()):
        options.notice(
            f"In {path}, each row has one more cell than the header. That first cell is read as "
            "the row's name, which is how R writes tables"
        )
    return Layout(header, ["", *header] if starts_with_names else header, body[0][0], count > 0)


def _is_further_header(cells: list[str], header: list[str], options: ReadOptions) -> bool:
    return _continues_header(cells, header) and not _is_data(cells, options)


def refuse_summary(table: InputTable) -> None:
    """Refuse a last row that starts with a word such as "Total", since it is no instance."""
    for index, cells in enumerate(table.columns):
        if last := cells[-1].as_py().strip():
            if last.casefold().rstrip(":") in _SUMMARIES and table.text(index).count(last) == 1:
                raise ReadError(
                    f"{table.cell_name(len(table) - 1, index)}: {quoted(last)} looks like a "
                    "summary of the rows above. Delete the row or, if it is data, move it up"
                )
            return


def look_like_data(columns: list[Column], layout: Layout) -> NDArray[np.bool_]:
    """A mask of the rows that are plainly data, so that `data_rows` need not look at them."""
    first, last = (compute.utf8_trim_whitespace(columns[i]) for i in (0, layout.needed - 1))
    is_comment = np.asarray(compute.match_substring_regex(first, _COMMENT.pattern))
    repeats_header = np.asarray(compute.equal(first, (layout.header or [""])[0].strip()))
    return ~(is_comment | repeats_header | np.asarray(compute.equal(last, "")))


def data_rows(
    path: Path, rows: Iterable[Row], layout: Layout, options: ReadOptions, ragged: bool = False
) -> Iterator[Row]:
    """Yield the rows of data with a cell for each column, without comments, notes and headers."""
    width, needed = len(layout.headings), layout.needed
    note, previous = None, 0
    for number, cells in not_blank(rows):
        if number < layout.start or cells == layout.header:
            continue
        is_short = not options.is_ragged and (len(cells) < needed or not cells[needed - 1])
        is_whole_text = options.has_sentences and len(cells) == width  # It may start with #.
        if (is_short or _is_comment(cells)) and not is_whole_text:
            if _is_comment(cells) and not (len(cells) >= needed and _has_numbers(cells[1:])):
                continue
            # A note has several words or follows a blank row. A truncated row has neither sign.
            apart = note or number > previous + 1 or " " in "".join(cells).strip()
            few = filled(cells) == 1 or (2 * filled(cells) <= needed and not _has_numbers(cells))
            if previous and apart and few and (needed > 2 or number > previous + 1):
                note = note or (number, cells)
                continue
        if note:
            raise _misfit(path, *note, needed)
        if len(cells) != width:
            if (len(cells) < needed and not (ragged or options.is_ragged)) or any(
                map(str.strip, cells[width:])
            ):
                raise _misfit(path, number, cells, needed)
            cells = (cells + [""] * width)[:width]
        previous = number
        yield number, cells
    if note:
        text = quoted(" ".join(note[1]).strip())
        options.notice(
            f"In {path}, a note below the table was skipped. It starts in row {note[0]} with {text}"
        )


def _misfit(path: Path, number: int, cells: list[str], width: int) -> ReadError:
    count = len(cells) if len(cells) != width else filled(cells)
    cause = (
        "The file may be truncated"
        if count < width
        else "If a cell holds the delimiter, put that cell in quotes"
    )
    return ReadError(
        f"{path}, row {number}: this row has {counted(count, 'cell')}, but the table has {width} "
        f"columns. {cause}"
    )


def numbered(cells: list[str]) -> int:
    """How far a row counts 0, 1, 2, ... from its start, if it has no other numbers; else 0."""
    texts = [cell.strip() for cell in (cells if cells[0] else cells[1:])]
    count = next((i for i, text in enumerate(texts) if text != str(i)), len(texts))
    return 0 if any(map(is_number, texts[count:])) else count


def _is_numbered_header(cells: list[str], body: list[list[str]], *, is_of_bag: bool) -> bool:
    """Whether a row that counts from 0 is unlike the rows below it.

    In a label table the row may be that of the bag 0, unless that bag has another.
    """
    if is_of_bag:
        return any(below[0] == cells[0] for below in body)
    columns = list(zip(*body, strict=False))[: (count := numbered(cells))]
    has_other_kind = any(not any(cell.strip().isdigit() for cell in column) for column in columns)
    return count >= _SURE_COUNT or (count > 1 and has_other_kind)


def _continues_header(cells: list[str], header: list[str]) -> bool:
    """Whether a row is a further header, such as the GDC's rows of other names and of CDE_IDs."""
    codes = {match and match[0] for match in map(_CODE.match, cells)}
    return cells[0] == header[0] != "" or (len(cells) > 1 and len(codes) == 1 and None not in codes)


def _has_row_names(header: list[str], body: list[list[str]], *, may_be_any: bool) -> bool:
    """Whether each row starts with a name that has no cell in the header, as R writes them.

    A stray delimiter in every row looks the same. So unless the names `may_be_any`, they must rise
    as row numbers do, or all differ while the next column repeats.
    """
    is_wider = all(len(cells) == len(header) + 1 for cells in body)
    if len(body) < 2 or not is_wider or not any(cells[-1].strip() for cells in body):
        return False
    names, beside = [cells[0] for cells in body], {cells[1] for cells in body}
    numbers = [int(name) for name in names if name.isdecimal()]
    are_rising = len(numbers) == len(body) and numbers == sorted(set(numbers) - {0})
    return may_be_any or are_rising or len(set(names)) == len(body) > len(beside)
