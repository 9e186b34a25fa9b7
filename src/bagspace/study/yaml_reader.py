"""Reading a YAML config, and giving each value the type that the schema asks for.

ruamel.yaml parses the text as YAML 1.2. Where the schema wants text, a value stays as it was
typed, so `name: 007` is not the number 7.
"""

import math
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from bagspace.utils.text import decode

# YAML 1.2 has only true and false. Snakemake reads the same file as YAML 1.1, which has all six.
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")
# To YAML, a non-breaking space in the indentation or after a key is part of a word.
_MISPLACED_SPACE = re.compile(r"^[ -]*(\w+:)?\xa0+[^#\s]", re.MULTILINE)
_CURLY_QUOTES = "“”‘’„"
_HINTS = {"'\\t'": ". Indent with spaces, not tabs", "'`'": ". Remove the lines of ```"}
_NULL = "tag:yaml.org,2002:null"
_MAX_BYTES = 10 * 2**20
_MAX_VALUES = 10**6


class ConfigError(ValueError):
    """A config that cannot be used, with the place and the cause."""


def read_yaml(path: Path, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Read a file in UTF-8, UTF-16 or Windows-1252."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"{path} is over {_MAX_BYTES // 2**20} MB, too large for a config")
        text, _ = decode(path.read_bytes(), str(path))
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(str(error)) from None
    if space := _MISPLACED_SPACE.search(text):
        line = text.count("\n", 0, space.start()) + 1
        raise ConfigError(
            f"{path}, line {line}: there is a non-breaking space, which often comes with text "
            "copied from a web page. Replace each with an ordinary space"
        )
    return parse_yaml(text, schema, str(path))


def parse_yaml(text: str, schema: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Parse one mapping. `origin` names it in errors."""
    yaml = YAML(typ="safe", pure=True)
    try:
        if not isinstance(root := yaml.compose(text), MappingNode):
            raise ConfigError(f"{origin} must hold `key: value` lines, such as `name: my_study`")
        result: dict[str, Any] = _Converter(yaml, origin).convert(root, schema)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{origin}, line {mark.line + 1}" if mark else origin
        problem = getattr(error, "problem", None) or " ".join(str(error).split())
        hint = next((hint for cause, hint in _HINTS.items() if cause in problem), "")
        raise ConfigError(f"{place}: this is not valid YAML: {problem}{hint}") from None
    except RecursionError:
        raise ConfigError(f"{origin} is nested too deeply, or an alias refers to itself") from None
    return result


class _Converter:
    """Turns the parser's nodes into plain values, each by its part of the schema."""

    def __init__(self, yaml: YAML, origin: str) -> None:
        self._yaml, self._origin, self._count = yaml, origin, 0
        self._merged: set[Node] = set()

    def convert(self, node: Node, schema: Mapping[str, Any]) -> Any:
        self._count += 1
        if self._count > _MAX_VALUES:
            raise self._error(node, "the aliases expand to too many values")
        if isinstance(node, MappingNode):
            return self._mapping(node, schema)
        if isinstance(node, SequenceNode):
            return [self.convert(item, schema.get("items", {})) for item in node.value]
        return self._scalar(node, schema)

    def _mapping(self, node: MappingNode, schema: Mapping[str, Any]) -> dict[Any, Any]:
        if node not in self._merged:  # Merging `<<` repeats keys, and an alias brings a node again.
            self._check_keys(node)
            self._yaml.constructor.flatten_mapping(node)
            self._merged.add(node)
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        result = {}
        for key, value in node.value:
            # The schema will refuse an unknown key, whatever its value.
            rule = known.get(key.value, {"type": "string"} if others is False else others or {})
            if key.value in known and value.tag == _NULL and rule.get("type") != "object":
                continue  # A key with no value takes its default.
            # Free-form keys may be numbers, as in `class_weight: {0: 1, 1: 5}`.
            result[key.value if known or others else self._untyped(key)] = self.convert(value, rule)
        return result

    def _check_keys(self, node: MappingNode) -> None:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, ScalarNode):
                raise self._error(key, "a key must be a word")
            if key.value in seen:
                raise self._error(key, f"the key {key.value!r} is given twice")
            seen.add(key.value)

    def _scalar(self, node: Node, schema: Mapping[str, Any]) -> Any:
        kind, text = schema.get("type"), node.value.strip()
        if len(text) > 1 and text[0] in _CURLY_QUOTES and text[-1] in _CURLY_QUOTES:
            raise self._error(node, f"{text} has typographic quotes. Use straight ones")
        if kind == "object":  # `musk1` stands for `{name: musk1}`, and `no` for `{enabled: no}`.
            if "name" in schema.get("properties", {}):
                return {"name": text}
            if text.lower() in _BOOLEANS and "enabled" in schema.get("properties", {}):
                return {"enabled": _BOOLEANS[text.lower()]}
            return {} if node.tag == _NULL else text
        if kind == "array":  # A single value, or `--config skip=a,b`, which arrives as one string.
            if _THOUSANDS.fullmatch(text):
                raise self._error(node, f"is {text} one number or several? Write a list: [1, 2]")
            items = [self._unquoted(part.strip(), node) for part in text.split(",") if part.strip()]
            return [self._scalar(item, schema.get("items", {})) for item in items]
        if kind == "boolean":
            return _BOOLEANS.get(text.lower(), text)
        if kind in ("integer", "number"):
            return _number(text)
        if kind == ["string", "boolean"] and text == "false" and not _is_quoted(node):
            return False  # As in `group: false`, which names no column.
        return text if "string" in (kind or ()) else self._untyped(node)

    def _unquoted(self, text: str, within: Node) -> Node:
        tag = self._yaml.resolver.resolve(ScalarNode, text, (True, False))
        return ScalarNode(tag, text, within.start_mark)

    def _untyped(self, node: Node) -> Any:
        """A value whose type the schema leaves open, such as an estimator's parameter."""
        text = node.value
        if _is_quoted(node):
            if not isinstance(_number(text), str):
                advice = f"{text!r} is in quotes, so it is text. For a number, remove them"
                warnings.warn(str(self._error(node, advice)), stacklevel=1)
        elif text == "None":
            return None
        elif text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        is_date = str(node.tag).endswith(":timestamp")
        return text if is_date else self._yaml.constructor.construct_object(node)

    def _error(self, node: Node, problem: str) -> ConfigError:
        return ConfigError(f"{self._origin}, line {node.start_mark.line + 1}: {problem}")


def _is_quoted(node: Node) -> bool:
    return bool(getattr(node, "style", None))


def _number(text: str) -> Any:
    """The number, or the text for the schema to refuse."""
    for kind in (int, float):
        try:
            value = kind(text)
        except ValueError:
            continue
        if kind is float and not math.isfinite(value):
            break
        return int(value) if kind is float and value == int(value) and "e" not in text else value
    return text
