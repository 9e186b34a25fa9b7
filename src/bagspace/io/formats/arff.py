"""Weka's ARFF: a bag per row in a relational attribute, or else a plain table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bagspace.io import limits
from bagspace.io.delimited import records
from bagspace.io.errors import ReadError, quoted
from bagspace.io.input_table import InputTable, Roles, Row, from_rows
from bagspace.io.options import ReadOptions

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf" *({_QUOTED}|[^,\t'\"%][^,\t%]*+|) *(\s*,\s*|\t\s*|%.*|$)")
_WEIGHT = re.compile(r"\{\s*([\d.]+)\s*\}")
_BRACED = re.compile(rf"\{{((?:{_QUOTED}|[^'\"}}]++)*+)\}}")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]++")
_ENTRY = re.compile(rf"([0-9]{{1,18}})\s+({_QUOTED}|[^\s,'\"]++)[\s,]*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

_Records = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    """An attribute's name, its value where a sparse row omits it, and its categories if nominal."""

    name: str
    omitted: str = ""
    categories: tuple[str, ...] = ()


def recognises(lines: list[str], _suffix: str, _options: ReadOptions) -> bool:
    return lines[0].lower().startswith("@relation")


def read(path: Path, options: ReadOptions) -> InputTable:
    text = records(path, options, comments="%")
    outer, inner, relation = _attributes(path, text)
    lines = list(text)
    _require_room(path, lines, len(outer) + len(inner))
    rows = _rows(path, iter(lines), outer, options)
    if relation is None:
        return _table(path, outer, rows)
    # Weka puts the id first. Without one, bags are numbered.
    per_bag = [*(outer[:relation] or [_Attribute("bag")]), *outer[relation + 1 :]]
    roles: Roles = {
        "bag": [0],
        "label": list(range(max(relation, 1), len(per_bag))),
        "features": list(range(len(per_bag), len(per_bag) + len(inner))),
    }
    table = _table(path, per_bag + inner, _instances(path, rows, relation, inner, options))
    return replace(table, roles=roles)


def _require_room(path: Path, lines: list[tuple[int, str]], width: int) -> None:
    """Check the memory first, since a small file of sparse rows can make a large table."""
    n_instances = sum(1 + line.count(r"\n") for _, line in lines)
    needed = n_instances * width * limits.BYTES_PER_CELL
    limits.require_room(path, needed, "Save it as svmlight text, which stays sparse.")


def _table(path: Path, attributes: list[_Attribute], rows: Iterator[Row]) -> InputTable:
    # Two numeric categories work as well as 0 and 1, so only more need a notice.
    nominal = {i for i, attribute in enumerate(attributes) if len(attribute.categories) > 2}
    table = from_rows(path, [attribute.name for attribute in attributes], rows)
    return replace(table, nominal=nominal)


def _attributes(
    path: Path, text: _Records
) -> tuple[list[_Attribute], list[_Attribute], int | None]:
    """The attributes of bags, those of instances, and the position of the relational one."""
    outer: list[_Attribute] = []
    inner: list[_Attribute] = []
    relation, current = None, outer
    for number, line in text:
        word = line.split()[0].lower()
        if word == "@data" and outer and current is outer:
            return outer, inner, relation
        if word == "@end":
            current = outer
        elif declared := _ATTRIBUTE.fullmatch(line):
            current.append(_attribute(_unquote(declared[1]), declared[2]))
            if declared[2].lower().startswith("relational"):
                if relation is not None:
                    raise ReadError(
                        f"{path}, row {number}: this is a second relational attribute, but a bag "
                        "can have only one"
                    )
                relation, current = len(outer) - 1, inner
        elif word != "@relation":
            raise ReadError(
                f"{path}, row {number}: an ARFF attribute was expected, not {quoted(line)}"
            )
    raise ReadError(f"{path} has no @data section, so it is truncated or not an ARFF file")


def _attribute(name: str, kind: str) -> _Attribute:
    if kind.lower().startswith(("numeric", "real", "integer")):
        return _Attribute(name, "0")
    if (listing := _BRACED.match(kind)) and (words := _WORD.findall(listing[1])):
        categories = tuple(map(_unquote, words))
        # Weka stores a nominal value as its position, so the first is its zero.
        return _Attribute(name, categories[0], categories)
    return _Attribute(name)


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


def _sparse_values(path: Path, number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    """Write out `{index value, ...}`, and keep the weight that may follow it."""
    where = f"{path}, row {number}"
    if not (braced := _BRACED.match(line)):
        raise ReadError(f"{where}: a brace or quotation mark is never closed in {quoted(line)}")
    values, given = [attribute.omitted for attribute in attributes], set()
    entries, position = braced[1].strip(), 0
    while position < len(entries):
        if not (entry := _ENTRY.match(entries, position)):
            raise ReadError(
                f"{where}: an index and a value were expected, not {quoted(entries[position:])}"
            )
        if (index := int(entry[1])) >= len(values):
            raise ReadError(
                f"{where}: this row gives index {index}, but the attributes are 0 to "
                f"{len(values) - 1}"
            )
        if index in given:
            raise ReadError(f"{where}: this row gives index {index} twice")
        given.add(index)
        values[index], position = _unquote(entry[2]), entry.end()
    rest = line[braced.end() :].partition("%")[0].strip(" \t,")
    return [*values, rest] if rest else values


def _cells(
    path: Path, number: int, line: str, attributes: list[_Attribute], options: ReadOptions
) -> list[str]:
    """The values of a dense or sparse row, without its weight."""
    width = len(attributes)
    if line.startswith("{"):
        values = _sparse_values(path, number, line, attributes)
    else:
        values = _values(path, number, line)
    if not any(values[width:]):  # Some writers end each row with a comma.
        return values[:width]
    if len(values) == width + 1 and (weight := _WEIGHT.fullmatch(values[-1])):
        values.pop()
        # Weka's own conversion weighs a bag by its size, which says nothing new.
        sizes = {1, *(len(value.strip().splitlines()) for value in values)}
        if float(weight[1]) not in sizes:
            options.notice(f"{path} gives its rows weights, which are not used")
    return values


def _rows(
    path: Path, text: _Records, attributes: list[_Attribute], options: ReadOptions
) -> Iterator[Row]:
    for number, line in text:
        if len(values := _cells(path, number, line, attributes, options)) != len(attributes):
            raise ReadError(
                f"{path}, row {number}: this row has {len(values)} values for {len(attributes)} "
                "attributes"
            )
        yield number, values


def _instances(
    path: Path,
    bags: Iterator[Row],
    relation: int,
    attributes: list[_Attribute],
    options: ReadOptions,
) -> Iterator[Row]:
    seen: dict[str, int] = {}
    width = len(attributes)
    for number, values in bags:
        content = values.pop(relation)
        values = [str(len(seen) + 1), *values] if relation == 0 else values
        where = f"{path}, row {number}: bag {quoted(values[0])}"
        if seen.setdefault(values[0], number) != number:
            raise ReadError(f"{where} is already on row {seen[values[0]]}")
        if content.strip() in ("", "?"):
            raise ReadError(f"{where} is empty")
        for line in filter(None, map(str.strip, content.splitlines())):
            if len(cells := _cells(path, number, line, attributes, options)) != width:
                raise ReadError(f"{where} has an instance with {len(cells)} of {width} values")
            yield number, values + cells
