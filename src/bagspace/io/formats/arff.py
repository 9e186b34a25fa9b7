"""Weka's ARFF: a bag per row in a relational attribute, or else a plain table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bagspace.io.errors import ReadError, quoted
from bagspace.io.input_table import InputTable, Roles, Row, from_rows
from bagspace.io.options import ReadOptions
from bagspace.io.text import records

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf" *({_QUOTED}|[^,\t'\"%][^,\t%]*+|) *(\s*,\s*|\t\s*|%.*|$)")
_WEIGHT = re.compile(r"\{\s*([\d.]+)\s*\}")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

_Records = Iterator[tuple[int, str]]


def recognises(lines: list[str], _suffix: str, _options: ReadOptions) -> bool:
    return lines[0].lower().startswith("@relation")


def read(path: Path, options: ReadOptions) -> InputTable:
    text = records(path, options, comments="%")
    outer, inner, relation = _attributes(path, text)
    rows = _rows(path, text, len(outer), options)
    if relation is None:
        return from_rows(path, outer, rows)
    del outer[relation]
    # Weka puts the id first. Without one, bags are numbered.
    names = [*(["bag"] if relation == 0 else []), *outer]
    roles: Roles = {
        "bag": [0],
        "label": list(range(max(relation, 1), len(names))),
        "features": list(range(len(names), len(names) + len(inner))),
    }
    table = from_rows(path, names + inner, _instances(path, rows, relation, len(inner)))
    return replace(table, roles=roles)


def _attributes(path: Path, text: _Records) -> tuple[list[str], list[str], int | None]:
    """The attributes of bags, those of instances, and the position of the relational one."""
    outer: list[str] = []
    inner: list[str] = []
    relation, current = None, outer
    for number, line in text:
        word = line.split()[0].lower()
        if word == "@data" and outer and current is outer:
            return outer, inner, relation
        if word == "@end":
            current = outer
        elif declared := _ATTRIBUTE.fullmatch(line):
            current.append(_unquote(declared[1]))
            if declared[2].lower().startswith("relational"):
                if relation is not None:
                    raise ReadError(f"{path}, row {number}: only one relational attribute is read")
                relation, current = len(outer) - 1, inner
        elif word != "@relation":
            raise ReadError(f"{path}, row {number}: expected an ARFF attribute, not {quoted(line)}")
    raise ReadError(f"{path}: has no @data section; it is truncated or not ARFF")


def _unquote(value: str) -> str:
    if not value.startswith(("'", '"')):
        return value.strip()
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])


def _values(path: Path, number: int, line: str) -> list[str]:
    if not any(char in line for char in "'\"%\t"):
        return [value.strip() for value in line.split(",")]
    values, position = [], 0
    while position < len(line):
        if not (match := _VALUE.match(line, position)):
            raise ReadError(f"{path}, row {number}: a quotation mark is never closed or misplaced")
        values.append(_unquote(match[1]))
        position = match.end()
    return values


def _fitted(values: list[str], width: int) -> list[str]:
    """Some writers end each row with a comma."""
    return values[:width] if not any(values[width:]) else values


def _rows(path: Path, text: _Records, width: int, options: ReadOptions) -> Iterator[Row]:
    for number, line in text:
        if line.startswith("{"):
            raise ReadError(f"{path}, row {number}: sparse ARFF is not read; save it as dense")
        values = _fitted(_values(path, number, line), width)
        if len(values) == width + 1 and (weight := _WEIGHT.fullmatch(values[-1])):
            values.pop()
            # Weka's own conversion weighs a bag by its size, which says nothing new.
            sizes = {1, *(len(value.strip().splitlines()) for value in values)}
            if float(weight[1]) not in sizes:
                options.notice(f"{path}: the weights of its rows are not used")
        if len(values) != width:
            raise ReadError(
                f"{path}, row {number}: has {len(values)} values for {width} attributes"
            )
        yield number, values


def _instances(path: Path, bags: Iterator[Row], relation: int, width: int) -> Iterator[Row]:
    seen: dict[str, int] = {}
    for number, values in bags:
        content = values.pop(relation)
        values = [str(len(seen) + 1), *values] if relation == 0 else values
        where = f"{path}, row {number}: bag {quoted(values[0])}"
        if seen.setdefault(values[0], number) != number:
            raise ReadError(f"{where} is already on row {seen[values[0]]}")
        if content.strip() in ("", "?"):
            raise ReadError(f"{where} is empty")
        for line in filter(None, map(str.strip, content.splitlines())):
            if len(cells := _fitted(_values(path, number, line), width)) != width:
                raise ReadError(f"{where} has an instance with {len(cells)} of {width} values")
            yield number, values + cells
