"""C4.5 data as Musk and SIVAL use it: bag, instance, features, label and a full stop."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from bagspace.io.delimited import records
from bagspace.io.errors import ReadError
from bagspace.io.formats import svmlight
from bagspace.io.grid import names_bag
from bagspace.io.input_table import InputTable, Row, column_numbers, from_rows
from bagspace.io.options import ReadOptions
from bagspace.utils.messages import option

_COMMENTS = "|%#"


def recognises(lines: list[str], suffix: str, options: ReadOptions) -> bool:
    """Whether it is C4.5 data. Tables with a header and sparse files have the suffix .data too."""
    has_header = names_bag(re.split(r"[,;\t]", lines[0]), options)
    if has_header or svmlight.recognises(lines, suffix, options):
        return False
    return suffix == ".data" or bool(re.search(r",\s*[-+]?\w+\.$", lines[0]))


def read(path: Path, options: ReadOptions) -> InputTable:
    rows = _rows(path, options)
    if (first := next(rows, None)) is None:
        raise ReadError(f"{path} is empty")
    if (width := len(first[1])) < 4:
        raise ReadError(
            f"{path}, row {first[0]}: a C4.5 row must have a bag, an instance, features and a "
            "label, with commas between them. For another layout, give " + option("format")
        )
    declared = _declared_names(path, width, options)
    table = from_rows(path, declared or column_numbers(width), chain([first], rows))
    features = list(range(2, width - 1))
    table.roles = {"bag": [0], "instance": [1], "label": [width - 1], "features": features}
    return replace(table, named=bool(declared))


def _rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    width = 0
    for number, line in records(path, options, _COMMENTS):
        cells = line.partition("|")[0].rstrip(" \t,").removesuffix(".").split(",")
        if len(cells) != (width := width or len(cells)):
            raise ReadError(
                f"{path}, row {number}: this row has {len(cells)} values, but the first row has "
                f"{width}. The file may be truncated"
            )
        yield number, cells


def _declared_names(path: Path, width: int, options: ReadOptions) -> list[str] | None:
    """The attributes in the .names file beside the data, which has no entry for the label."""
    file = path.with_name(f"{path.name.partition('.data')[0]}.names")
    if not file.is_file():
        return None
    entries = (line.partition("|")[0] for _, line in records(file, options, _COMMENTS))
    names = [entry.partition(":")[0].strip() for entry in entries if ":" in entry]
    if len(names) in (width - 1, width):
        return [*names, "class"][:width]
    options.notice(
        f"{file} is not used, because it names {len(names)} attributes for {width - 1} columns"
    )
    return None
