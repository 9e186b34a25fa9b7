"""Loading a study's config: merged, checked against the schema, with every default filled in."""

import copy
import difflib
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from bagspace._files import PathLike, project_file, write_text
from bagspace.datasets.registry import dataset_names
from bagspace.distances.catalog import MEASURES
from bagspace.study.methods import (
    builtin_methods,
    estimator_spec,
    grid_values,
    imported_modules,
    module_exists,
    nodes,
    our_learners,
)
from bagspace.study.published import published_defaults
from bagspace.study.yaml_reader import ConfigError, parse_yaml, read_yaml

FORMAT_VERSION = 1
Config = dict[str, Any]

# What a benchmark's entry may set; the other keys describe a file.
_BENCHMARK_KEYS = {"name", "title", "scaling", "folds", "row_blocks"}
FILE_KEYS = ("path", "test", "label_table")


def load_config(files: Sequence[PathLike], overrides: Mapping[str, Any] | None = None) -> Config:
    """Return the resolved config. Later files, and then `overrides`, replace earlier values.

    The result is itself a valid config, and resolves to itself.
    """
    config: Config = {}
    for file in files:
        _merge(config, read_yaml(Path(file), _schema()))
    if overrides:
        _merge(config, parse_yaml(yaml.safe_dump(dict(overrides)), _schema(), "--config"))
    origin = str(files[-1]) if files else "The config"
    try:
        config |= {k: v for k, v in published_defaults(config).items() if k not in config}
        _validate(config)
        _fill(config, _schema())
        _check_names(config)
        _check_methods(config)
        _find_files(config, [Path(file).parent for file in files])
    except ConfigError as error:
        raise ConfigError(f"{origin}: {error}") from None
    return config


def save_config(config: Config, path: PathLike) -> None:
    """Write a config that `load_config` reads back unchanged."""
    write_text(path, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def unknown(kind: str, name: str, known: Iterable[str]) -> ConfigError:
    """The error for a name that is not among those known, with the likeliest one."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(names)}."
    return ConfigError(f"unknown {kind} {name!r}. {advice}")


@cache
def _schema() -> dict[str, Any]:
    text = project_file("config/schema.yaml").read_text(encoding="utf-8")
    return dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def _merge(config: Config, update: Mapping[str, Any]) -> None:
    for key, value in update.items():
        if isinstance(value, dict) and isinstance(config.get(key), dict):
            _merge(config[key], value)
        else:
            config[key] = value


def _validate(config: Config) -> None:
    version = config.get("version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ConfigError(f"version {version} needs a newer bagspace")
    errors = Draft202012Validator(_schema()).iter_errors(config)
    # A misspelt key also leaves a required one missing, and is the better thing to report.
    if error := min(errors, key=lambda e: e.validator != "additionalProperties", default=None):
        place = ".".join(map(str, error.absolute_path))
        raise ConfigError(f"{place}: {_describe(error)}" if place else _describe(error))


def _describe(error: ValidationError) -> str:
    schema, given = error.schema, error.instance
    assert isinstance(schema, dict)
    if error.validator == "additionalProperties" and isinstance(given, dict):
        key = next(key for key in given if key not in schema["properties"])
        return str(unknown("key", str(key), schema["properties"]))
    if error.validator == "pattern":
        is_import = "\\w" in schema["pattern"]
        wanted = "an import path such as package.Name" if is_import else "a plain name"
        rule = "" if is_import else ": letters, digits, _, . and -, because it names files"
        return f"{given!r} is not {wanted}{rule}"
    return error.message


def _fill(value: Config, schema: Mapping[str, Any]) -> None:
    for key, rule in schema.get("properties", {}).items():
        if key not in value and "default" in rule:
            value[key] = copy.deepcopy(rule["default"])
        if isinstance(value.get(key), dict):
            _fill(value[key], rule)


def _check_names(config: Config) -> None:
    known: dict[str, list[str]] = {}
    for kind, builtin, own_keys in (
        ("dataset", dataset_names(), ("path",)),
        ("method", list(builtin_methods()), ("class", "method", "predictions")),
        ("measure", list(MEASURES), ("function", "measure", "matrix")),
    ):
        entries = config[f"{kind}s"]
        # Names become file names, and some file systems ignore case.
        for name, count in Counter(entry["name"].lower() for entry in entries).items():
            if count > 1:
                raise ConfigError(f"the {kind} {name!r} is listed {count} times")
        for entry in entries:
            _check_entry(kind, entry, builtin, own_keys)
        known[kind] = list(dict.fromkeys([*builtin, *(entry["name"] for entry in entries)]))
    known["experiment"] = list(_schema()["properties"]["experiments"]["properties"])

    used = [("dataset", name) for name in config["skip"]]
    used.append(("method", config["statistics"]["reference"]))
    for entry in (*config["methods"], *config["measures"]):
        used += [("dataset", name) for name in entry.get("predictions", entry.get("matrix", ()))]
    for section in config["experiments"].values():
        used += [(k, name) for k in ("dataset", "method") for name in section.get(f"{k}s", ())]
    for rule in config["exclude"]:
        used += [(kind, name) for kind, names in rule.items() for name in names]
    for kind, name in used:
        if name not in known[kind]:
            raise unknown(kind, name, known[kind])
    if all(entry["name"] in config["skip"] for entry in config["datasets"]):
        raise ConfigError("every dataset is skipped")


def _check_entry(kind: str, entry: Config, builtin: list[str], own_keys: tuple[str, ...]) -> None:
    name, given = entry["name"], [key for key in own_keys if key in entry]
    if name in builtin:
        # Changed, a built-in would stand beside the paper's figures under a name that misleads.
        if extra := sorted(set(entry) - (_BENCHMARK_KEYS if kind == "dataset" else {"name"})):
            raise ConfigError(
                f"{name!r} is a built-in {kind} and takes no {extra[0]!r}. "
                f"Give your own another name, and one of: {', '.join(own_keys)}"
            )
    elif len(entry) == 1:
        raise unknown(kind, name, builtin)
    elif len(given) != 1:
        raise ConfigError(f"the {kind} {name!r} needs exactly one of: {', '.join(own_keys)}")
    elif kind in entry and entry[kind] not in builtin:
        raise unknown(kind, entry[kind], builtin)
    elif given[0] in ("predictions", "matrix") and len(entry) > 2:
        raise ConfigError(f"the {kind} {name!r} takes nothing beside {given[0]!r}")


def _check_methods(config: Config) -> None:
    """Refuse what the schema cannot see within `params` and `grid`."""
    own = [entry["name"] for entry in config["measures"] if entry["name"] not in MEASURES]
    for entry in (*config["methods"], *config["measures"]):
        inner = [{"class": "", "params": entry.get("params", {})}, entry.get("grid")]
        for node in nodes(inner):
            _check_object(entry["name"], node)
    for entry in config["methods"]:
        if "predictions" in entry:
            if any(entry["name"] in s.get("methods", ()) for s in config["experiments"].values()):
                raise ConfigError(f"{entry['name']}: `predictions` can enter only the comparison")
            continue
        ours = [params for _, params in our_learners(estimator_spec(entry))]
        tried = grid_values(entry.get("grid", {})) if ours else []
        for points, known in (ours, [*MEASURES, *own]), (tried, [*MEASURES]):
            for measure in (point.get("measure") for point in points):
                if isinstance(measure, list):
                    raise ConfigError(f"{entry['name']}: to try several measures, use `grid`")
                if isinstance(measure, str) and measure not in known:
                    if measure in own:
                        raise ConfigError(
                            f"{entry['name']}: a grid cannot name the measure {measure!r}. "
                            "Give it a method of its own, which names it in `params`"
                        )
                    raise unknown("measure", measure, known)


def _check_object(owner: str, node: Config) -> None:
    """A key that `build` would pass over, such as an argument outside `params`, is a mistake."""
    if isinstance(node.get("function"), str):
        if extra := [key for key in node if key != "function"]:
            raise ConfigError(f"{owner}: the function {node['function']} takes no {extra[0]!r}")
    elif isinstance(node.get("class"), str):
        if extra := [key for key in node if key not in ("class", "params")]:
            raise ConfigError(f"{owner}: put {extra[0]!r} under the `params` of {node['class']}")
        params = node.get("params", {})
        if not isinstance(params, dict) or not all(isinstance(key, str) for key in params):
            raise ConfigError(f"{owner}: `params` must hold `name: value` pairs")


def _find_files(config: Config, folders: list[Path]) -> None:
    """Look for users' files and modules in the working folder, then beside the config."""

    def find(text: str, owner: str) -> str:
        path = Path(text).expanduser()
        for candidate in (path, *(folder / path for folder in folders)):
            if os.path.exists(candidate):  # noqa: PTH110  (False, too, for a name too long)
                return str(candidate)
        raise ConfigError(f"{owner}: there is no file {text!r}")

    for entry in config["datasets"]:
        if entry["name"] not in config["skip"]:
            entry |= {key: find(entry[key], entry["name"]) for key in FILE_KEYS if key in entry}
    for entry in (*config["methods"], *config["measures"]):
        files = entry.get("predictions", entry.get("matrix", {}))
        files |= {d: find(f, entry["name"]) for d, f in files.items() if d not in config["skip"]}
        for module in imported_modules(entry):
            if module_exists(module, config["import_paths"]):
                continue
            beside = [str(folder) for folder in folders if module_exists(module, [str(folder)])]
            if not beside:
                raise ConfigError(
                    f"{entry['name']}: there is no module {module!r}. Install it, put it in the "
                    "working folder, or name its folder in `import_paths`"
                )
            config["import_paths"].append(beside[0])
