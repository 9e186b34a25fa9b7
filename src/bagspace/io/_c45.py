"""C4.5 data as Musk and SIVAL use it: bag, instance, features, label and a full stop."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from bagspace.io._request import ReadError, Request
from bagspace.io._table import Row, Table, from_rows, positions
from bagspace.io._text import records

_COMMENTS = "|%#"


def read(path: Path, request: Request) -> Table:
    rows = _rows(path, request)
    if (first := next(rows, None)) is None:
        raise ReadError(f"{path}: is empty")
    if (width := len(first[1])) < 4:
        raise ReadError(
            f"{path}, row {first[0]}: expected bag, instance, features and label, with commas "
            "between them. For another layout, give format="
        )
    declared = _declared_names(path, width, request)
    roles = {"bag": [0], "instance": [1], "label": [width - 1], "features": [*range(2, width - 1)]}
    names = declared or positions(width)
    return from_rows(path, names, chain([first], rows), roles=roles, named=bool(declared))


def _rows(path: Path, request: Request) -> Iterator[Row]:
    width = 0
    for number, line in records(path, request, _COMMENTS):
        cells = line.partition("|")[0].rstrip(" \t,").removesuffix(".").split(",")
        if len(cells) != (width := width or len(cells)):
            raise ReadError(
                f"{path}, row {number}: has {len(cells)} values and the first row {width}. "
                "Is the file truncated?"
            )
        yield number, cells


def _declared_names(path: Path, width: int, request: Request) -> list[str] | None:
    """The attributes in the .names file beside the data, which has no entry for the label."""
    file = path.with_name(f"{path.name.partition('.data')[0]}.names")
    if not file.is_file():
        return None
    entries = (line.partition("|")[0] for _, line in records(file, request, _COMMENTS))
    names = [entry.partition(":")[0].strip() for entry in entries if ":" in entry]
    if len(names) in (width - 1, width):
        return [*names, "class"][:width]
    request.notice(f"{file}: not used, as it names {len(names)} attributes for {width - 1} columns")
    return None
