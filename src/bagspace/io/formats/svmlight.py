"""Sparse text: a line has an instance's label and bag, and then `index:value` pairs."""

import math
import re
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np

from bagspace.io import limits
from bagspace.io.delimited import records
from bagspace.io.errors import ReadError, quoted
from bagspace.io.input_table import InputTable, Role, from_matrix
from bagspace.io.options import ReadOptions

_STARTS = (
    re.compile(r"(?P<label>[^\s:,]+)\s+qid:(?P<bag>[^\s:,]+)(?:\s+|$)"),
    re.compile(r"(?P<instance>[^\s:,]+):(?P<bag>[^\s:,]+):(?P<label>[^\s:,]+)(?:\s+|$)"),
    re.compile(r"(?P<instance>[^,]+),(?P<bag>[^,]+),(?P<label>[^,:]+)(?:,|$)"),
)
_ROLES: tuple[Role, ...] = ("instance", "bag", "label")
_PAIR = re.compile(r"([0-9]{1,18}):([^_]+)")


def recognises(lines: list[str], _suffix: str, _options: ReadOptions) -> bool:
    """Whether a line has a bag and a label, and then an index with its value."""
    starts = (pattern.match(line) for line in lines for pattern in _STARTS)
    pair = re.compile(r"\s*\d+:[-+.\deE]+([\s,]+\d+:|[\s,]*$|\s*#)")
    return any(start and pair.match(start.string, start.end()) for start in starts)


def read(path: Path, options: ReadOptions) -> InputTable:
    from scipy.sparse import csr_array

    heads: list[dict[str, str]] = []
    numbers: list[int] = []
    offsets = [0]
    indices, values = array("q"), array("d")
    for number, line in records(path, options, comments="#%"):
        where = f"{path}, row {number}"
        line = re.split(r"\s#", line, maxsplit=1)[0].rstrip()
        start = _start(where, line)
        heads.append(start.groupdict())
        if heads[-1].keys() != heads[0].keys():
            raise ReadError(
                f"{where}: only one of this row and row {numbers[0]} has a qid. All rows must have "
                "the same layout"
            )
        numbers.append(number)
        pairs = _pairs(where, line[start.end() :].partition("#")[0], options)
        indices.extend(pairs)
        values.extend(pairs.values())
        offsets.append(len(values))
    if not indices:
        raise ReadError(f"{path} has no features, which an svmlight file writes as index:value")
    columns = np.asarray(indices)
    first, last = min(int(columns.min()), 1), int(columns.max())
    limits.require_width(path, last + 1 - first)
    narrow = np.int32 if len(values) < 2**31 else np.int64
    matrix = csr_array(
        (np.asarray(values), (columns - first).astype(narrow), np.array(offsets, dtype=narrow)),
        shape=(len(heads), last + 1 - first),
    )
    roles = [role for role in _ROLES if role in heads[0]]
    by_role = {role: np.array([head[role] for head in heads], dtype=object) for role in roles}
    return replace(
        from_matrix(path, matrix, by_role),
        # Named by index, two files agree even if only one of them uses index 0.
        matrix_names=[str(index) for index in range(first, last + 1)],
        row_name=lambda row: f"{path}, row {numbers[row]}",
    )


def _start(where: str, line: str) -> re.Match[str]:
    for pattern in _STARTS:
        if start := pattern.match(line):
            return start
    raise ReadError(
        f"{where}: a row must start with instance:bag:label, with instance,bag,label or with one "
        f"label and qid:bag, but this one is {quoted(line)}"
    )


def _pairs(where: str, text: str, options: ReadOptions) -> dict[int, float]:
    pairs: dict[int, float] = {}
    for token in text.replace(",", " ").split():
        if not (pair := _PAIR.fullmatch(token)):
            raise ReadError(
                f"{where}: a feature must be written as index:value, not as {quoted(token)}"
            )
        if (index := int(pair[1])) in pairs:
            raise ReadError(f"{where}: this row gives index {index} twice")
        try:
            pairs[index] = float(pair[2])
        except ValueError:
            if not options.impute or any(map(str.isdigit, pair[2])):
                raise ReadError(
                    f"{where}, column '{index}': {quoted(pair[2])} is not a number"
                ) from None
            pairs[index] = math.nan
    return pairs
