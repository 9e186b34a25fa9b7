"""Reading YAML as a schema says, so that `positive: no` stays a word and `007` a name."""

import math
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from bagspace.utils.text import decode

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_EXPONENT = re.compile(r"[+-]?\d+(\.\d*)?[eE][+-]?\d+")
_GROUPED = re.compile(r"\d{1,3}(,\d{3})+")
_FENCE = re.compile(r"^```\w*[ \t\r]*$", re.MULTILINE)
# Indentation, and the space after a key or in a list: where YAML takes no other kind of space.
_LAYOUT = re.compile(r"^[ \xa0-]+|[:,][ \xa0]+", re.MULTILINE)
_CURLY_QUOTES = "“”‘’„"
_NULL = "tag:yaml.org,2002:null"
_MAX_BYTES = 10 * 2**20
_MAX_VALUES = 10**6
_MAX_DEPTH = 50


class ConfigError(ValueError):
    """A config that cannot be used, with the place and the cause."""


def read_yaml(path: Path, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Read a file in UTF-8, UTF-16 or Windows-1252."""
    try:
        with path.open("rb") as file:
            raw = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}") from None
    if len(raw) > _MAX_BYTES:
        raise ConfigError(f"{path} is over {_MAX_BYTES // 2**20} MB, too large for a config")
    try:
        text = decode(raw, str(path))
    except ValueError as error:
        raise ConfigError(str(error)) from None
    # What comes with text that is copied from a web page.
    text = _LAYOUT.sub(lambda space: space[0].replace("\xa0", " "), _FENCE.sub("", text))
    return parse_yaml(text, schema, str(path))


def parse_yaml(text: str, schema: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Parse one mapping. `origin` names it in errors."""
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            raise ConfigError(f"{origin} must hold `key: value` lines, such as `name: my_study`")
        result: dict[str, Any] = _Converter(origin).convert(root, schema, 0)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{origin}, line {mark.line + 1}" if mark else origin
        problem = getattr(error, "problem", None) or " ".join(str(error).split())
        hint = ". Indent with spaces, not tabs" if "'\\t'" in problem else ""
        raise ConfigError(f"{place}: not valid YAML: {problem}{hint}") from None
    except RecursionError:
        raise ConfigError(f"{origin} is nested too deeply") from None
    return result


class _Converter:
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self._loader = yaml.SafeLoader("")
        self._count = 0

    def convert(self, node: yaml.Node, schema: Mapping[str, Any], depth: int) -> Any:
        self._count += 1
        if depth > _MAX_DEPTH or self._count > _MAX_VALUES:
            raise self._error(node, "too many nested values; does an alias refer to itself?")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, schema, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, schema.get("items", {}), depth + 1) for item in node.value]
        return self._scalar(node, schema)

    def _mapping(self, node: yaml.MappingNode, schema: Mapping[str, Any], depth: int) -> Any:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be a word")
            if key.value in seen:
                raise self._error(key, f"the key {key.value!r} is given twice")
            seen.add(key.value)
        # A copy, because merging `<<` rewrites a node that another alias may share.
        merged = yaml.MappingNode(node.tag, list(node.value))
        self._loader.flatten_mapping(merged)
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        result = {}
        for key, value in merged.value:
            # The schema will refuse an unknown key, whatever its value.
            rule = known.get(key.value, {"type": "string"} if others is False else others or {})
            if key.value in known and value.tag == _NULL and rule.get("type") != "object":
                continue  # A key with no value takes its default.
            # Free-form keys may be numbers, as in `class_weight: {0: 1, 1: 5}`.
            name = key.value if known or others else self._free(key)
            result[name] = self.convert(value, rule, depth + 1)
        return result

    def _scalar(self, node: yaml.Node, schema: Mapping[str, Any]) -> Any:
        kind, text = schema.get("type"), node.value.strip()
        if len(text) > 1 and text[0] in _CURLY_QUOTES and text[-1] in _CURLY_QUOTES:
            raise self._error(node, f"{text} has typographic quotes; use straight ones")
        if kind == "object":
            if "name" in schema.get("properties", {}):
                return {"name": text}
            if text.lower() in _BOOLEANS and "enabled" in schema.get("properties", {}):
                return {"enabled": _BOOLEANS[text.lower()]}
            return {} if node.tag == _NULL else text
        if kind == "array":
            if _GROUPED.fullmatch(text):
                raise self._error(node, f"is {text} one number or several? Write a list: [1, 2]")
            # A single value, or `--config skip=a,b`, which arrives as one string.
            parts = [part.strip() for part in text.split(",") if part.strip()]
            items = [self._like(node, part) for part in parts]
            return [self._scalar(item, schema.get("items", {})) for item in items]
        if kind == "boolean":
            return _BOOLEANS.get(text.lower(), text)
        if kind in ("integer", "number"):
            return _number(text)
        if kind == ["string", "boolean"] and text == "false" and not getattr(node, "style", None):
            return False  # No column.
        return text if "string" in (kind or ()) else self._free(node)

    def _like(self, node: yaml.Node, text: str) -> yaml.ScalarNode:
        tag = self._loader.resolve(yaml.ScalarNode, text, (True, False))
        return yaml.ScalarNode(tag, text, node.start_mark)

    def _free(self, node: yaml.Node) -> Any:
        """A value that the schema leaves open, such as an estimator's parameter."""
        if not getattr(node, "style", None):
            if _EXPONENT.fullmatch(node.value) or re.fullmatch(r"0\d+", node.value):
                return _number(node.value)  # YAML 1.1 reads 1e-3 as text and 010 as 8.
            if node.value == "None":
                return None
        elif not isinstance(_number(node.value), str):
            # A label or a column may well be named so, and the quotes are how YAML says that.
            advice = f"{node.value!r} is in quotes, so it is text. For a number, remove them"
            warnings.warn(str(self._error(node, advice)), stacklevel=1)
        if node.tag.endswith(":timestamp"):
            return node.value
        return self._loader.construct_object(node)

    def _error(self, node: yaml.Node, problem: str) -> ConfigError:
        return ConfigError(f"{self._origin}, line {node.start_mark.line + 1}: {problem}")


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
