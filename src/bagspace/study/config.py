"""Loading a study's config: merged, checked against the schema, with every default filled in."""

import copy
import difflib
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
import yaml
from jsonschema import Draft202012Validator, ValidationError

from bagspace.datasets.registry import dataset_info, dataset_names, published_splits
from bagspace.distances.catalog import MEASURES
from bagspace.evaluation.specs import imported_modules, instance, nodes
from bagspace.experiments import declared_learners, described_method, printed_names
from bagspace.io.split_folder import splits_inputs, splits_path
from bagspace.learners.catalog import builtin_methods
from bagspace.study.published.manifest import apply_published
from bagspace.study.schema import config_schema
from bagspace.study.yaml_reader import ConfigError, parse_yaml, read_yaml
from bagspace.utils.files import PathLike, write_text

FORMAT_VERSION = 1
Config = dict[str, Any]

# These keys of a dataset say how it is studied, and the others describe a file.
PROTOCOL_KEYS = ("name", "title", "scaling", "feature_kind", "folds", "row_blocks")
_FILE_KEYS = ("path", "test", "label_table")
LOOK_KEYS = ("title", "colour", "marker")


def load_config(files: Sequence[PathLike], overrides: Mapping[str, Any] | None = None) -> Config:
    """Return the resolved config. Later files, and then `overrides`, replace earlier values.

    The result is itself a valid config, and resolves to itself. The folders of its modules are
    added to `sys.path`.
    """
    config: Config = {}
    for file in files:
        _merge(config, read_yaml(Path(file), config_schema()))
    if overrides:
        _merge(config, parse_yaml(yaml.safe_dump(dict(overrides)), config_schema(), "--config"))
    origin = str(files[-1]) if files else "The config"
    return _resolved(config, origin, [Path(file).parent for file in files])


def load_module_config(given: Mapping[str, Any]) -> tuple[Config, list[str]]:
    """Resolve the config that a parent workflow gives. Return it, and a notice of unknown keys.

    The datasets' files need not exist, since the parent's rules may have yet to make them.
    """
    schema, origin = config_schema(), "The module's config"
    ours = {key: value for key, value in given.items() if key in schema["properties"]}
    text = yaml.safe_dump(msgspec.to_builtins(ours, enc_hook=str), sort_keys=False)
    config = _resolved(parse_yaml(text, schema, origin), origin, [], needs_data=False)
    others = ", ".join(str(key) for key in given if key not in ours)
    return config, [f"{origin} has keys that bagspace does not read: {others}"] if others else []


def _resolved(
    config: Config, origin: str, folders: list[Path], *, needs_data: bool = True
) -> Config:
    try:
        # The published study may bring the datasets, but only a valid config can find it.
        _validate(config, may_lack="datasets")
        apply_published(config)
        _validate(config)
        _fill(config, config_schema())
        _check_names(config)
        _check_objects(config)
        _find_files(config, folders, needs_data)
        # Last, so that a user's file can hide no module of Snakemake's.
        sys.path += [folder for folder in config["import_paths"] if folder not in sys.path]
        _check_methods(config)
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


def results_folder(config: Config) -> Path:
    return Path(config.get("results", f"results/{config['name']}")).expanduser()


def dataset_files(entry: Mapping[str, Any]) -> list[str]:
    """The files and folders that a user's dataset is read from."""
    values = [entry[key] for key in _FILE_KEYS if key in entry]
    files = [file for value in values for file in (value if isinstance(value, list) else [value])]
    return [*files, *map(str, splits_inputs(entry.get("splits")))]


def _merge(config: Config, update: Mapping[str, Any]) -> None:
    for key, value in update.items():
        if isinstance(value, dict) and isinstance(config.get(key), dict):
            _merge(config[key], value)
        else:
            config[key] = value


def _validate(config: Config, may_lack: str = "") -> None:
    version = config.get("version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ConfigError(f"its version is {version}, which needs a newer bagspace")
    required = [key for key in config_schema()["required"] if key != may_lack]
    errors = Draft202012Validator(config_schema() | {"required": required}).iter_errors(config)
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
        return f"{given!r} is not {schema['title']}"
    return error.message


def _fill(value: Config, schema: Mapping[str, Any]) -> None:
    """Give every missing key its default from the schema."""
    for key, rule in schema.get("properties", {}).items():
        if key not in value and "default" in rule:
            value[key] = copy.deepcopy(rule["default"])
        if isinstance(value.get(key), dict):
            _fill(value[key], rule)


def _check_names(config: Config) -> None:
    known: dict[str, list[str]] = {}
    is_own_data = all("path" in entry for entry in config["datasets"])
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
            # On users' data a variant may keep its name: no printed figure stands beside it.
            is_free = is_own_data and entry.get(kind) == entry["name"]
            _check_entry(kind, entry, builtin, own_keys, [] if is_free else printed_names(kind))
        known[kind] = list(dict.fromkeys([*builtin, *(entry["name"] for entry in entries)]))
    known["experiment"] = list(config_schema()["properties"]["experiments"]["properties"])

    used = [("dataset", name) for name in (*config["skip"], *config["statistics"]["development"])]
    used.append(("method", config["statistics"]["reference"]))
    for entry in (*config["methods"], *config["measures"]):
        used += [("dataset", name) for name in entry.get("predictions", entry.get("matrix", ()))]
    for section in config["experiments"].values():
        used += [(k, name) for k in ("dataset", "method") for name in section.get(f"{k}s", ())]
    for rule in config["exclude"]:
        used += [(kind, name) for kind, names in rule.items() for name in names]
    for method, names in config["only_on"].items():
        used += [("method", method), *(("dataset", name) for name in names)]
    for kind, name in used:
        if name not in known[kind]:
            raise unknown(kind, name, known[kind])
    for entry in config["datasets"]:
        if "splits" in entry and "path" not in entry:
            _resolve_published_splits(entry)
        if "group" in entry and "path" not in entry:
            _resolve_benchmark_group(entry)
        if entry.get("folds") == 1 and "splits" not in entry:
            raise ConfigError(f"{entry['name']}: without `splits`, there must be at least 2 folds")
    if all(entry["name"] in config["skip"] for entry in config["datasets"]):
        raise ConfigError("every dataset is skipped, so there is nothing to run")


def _resolve_published_splits(entry: Config) -> None:
    name = entry["name"]
    try:
        count = len(published_splits(name))
    except ValueError as error:
        raise ConfigError(str(error)) from None
    # Release 0.1.0 stored the longer word for what is now the default.
    if entry["splits"] not in ("published", "published_grouped"):
        raise ConfigError(f"{name}: the only splits that a benchmark takes are `splits: published`")
    entry["splits"] = "published"
    if entry.get("folds", count) != count:
        raise ConfigError(f"{name}: it has {count} published splits, so leave out `folds`")


def _resolve_benchmark_group(entry: Config) -> None:
    """Keep the key only where it changes something, and spell it in one way."""
    if str(entry.pop("group")).lower() not in ("none", "false"):
        raise ConfigError(
            f"{entry['name']}: a benchmark knows its own groups, and takes only `group: none`"
        )
    if dataset_info(entry["name"]).has_patients:
        entry["group"] = "none"


def _check_entry(
    kind: str,
    entry: Config,
    builtin: list[str],
    own_keys: tuple[str, ...],
    printed: Collection[str],
) -> None:
    name, given = entry["name"], [key for key in own_keys if key in entry]
    # A user's own may have the name of a built-in, which a later release may have added. Under a
    # name from the paper's tables, it would stand beside figures that are not its own.
    if name in builtin and (not given or name in printed):
        allowed = (*PROTOCOL_KEYS, "splits", "group") if kind == "dataset" else ("name",)
        if extra := sorted(set(entry) - set(allowed)):
            raise ConfigError(
                f"{name!r} is a built-in {kind} and takes no {extra[0]!r}. "
                f"To define a {kind} of your own, give it another name and one of these keys: "
                + ", ".join(own_keys)
            )
    elif len(entry) == 1:
        raise unknown(kind, name, builtin)
    elif len(given) != 1:
        raise ConfigError(
            f"the {kind} {name!r} needs exactly one of these keys: {', '.join(own_keys)}"
        )
    elif kind in entry and entry[kind] not in builtin:
        raise unknown(kind, entry[kind], builtin)
    elif entry.get("like", builtin[0]) not in builtin:
        raise unknown(kind, entry["like"], builtin)
    elif "like" in entry and "class" not in entry:
        raise ConfigError(f"the {kind} {name!r} has the key `like`, and so needs a `class` too")
    elif given[0] in ("predictions", "matrix") and set(entry) - {"name", *given, *LOOK_KEYS}:
        raise ConfigError(
            f"the {kind} {name!r} is read from {given[0]!r}, so its only other keys can be "
            f"{', '.join(LOOK_KEYS)}"
        )


def _check_objects(config: Config) -> None:
    """Refuse what the schema cannot see within `params` and `grid`."""
    for entry in (*config["methods"], *config["measures"]):
        for node in nodes([{"class": "", "params": entry.get("params", {})}, entry.get("grid")]):
            _check_object(entry["name"], node)


def _check_methods(config: Config) -> None:
    own = [entry["name"] for entry in config["measures"] if len(entry) > 1]
    for entry in config["methods"]:
        name = entry["name"]
        if "predictions" in entry:
            if any(name in s.get("methods", ()) for s in config["experiments"].values()):
                raise ConfigError(
                    f"{name}: a method that is given by `predictions` can take part only in the "
                    "comparison. Remove it from the `methods` of other experiments"
                )
            continue
        estimator = instance(described_method(entry).estimator, **entry.get("params", {}))
        learners = declared_learners(estimator)
        named = [node.get("params", {}).get("measure") for _, node in learners]
        axes = entry.get("grid", {}).items() if learners else ()
        tried = [v for key, values in axes if key.split("__")[-1] == "measure" for v in values]
        for measure in (*named, *tried):
            if isinstance(measure, list):
                raise ConfigError(f"{name}: to try several measures, use `grid`")
            if isinstance(measure, str) and measure not in (*MEASURES, *own):
                raise unknown("measure", measure, [*MEASURES, *own])
            if measure in tried and measure in own:
                raise ConfigError(
                    f"{name}: a grid cannot name the measure {measure!r}. "
                    "Give it a method of its own, which names it in `params`"
                )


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


def _find_files(config: Config, folders: list[Path], needs_data: bool) -> None:
    """Look for users' files and modules in the working folder, then beside the config."""

    def find(text: Any, owner: str) -> Any:
        if isinstance(text, list):
            return [find(item, owner) for item in text]
        path = Path(text).expanduser()
        for candidate in (path, *(folder / path for folder in folders)):
            if os.path.exists(candidate):  # noqa: PTH110  (False, too, for a name too long)
                return str(candidate)
        raise ConfigError(f"{owner}: there is no file {text!r}")

    if isinstance(style := config.get("style"), str) and style not in (names := _style_names()):
        if Path(style).suffix != ".mplstyle":
            raise unknown("style", style, names)
        config["style"] = find(style, "style")
    for entry in config["datasets"]:
        if needs_data and entry["name"] not in config["skip"] and "path" in entry:
            entry |= {key: find(entry[key], entry["name"]) for key in _FILE_KEYS if key in entry}
            if "splits" in entry and not splits_path(entry["splits"]):
                beside_config = (splits_path(entry["splits"], folder) for folder in folders)
                entry["splits"] = str(next(filter(None, beside_config), entry["splits"]))
    for entry in (*config["methods"], *config["measures"]):
        files = entry.get("predictions", entry.get("matrix", {}))
        files |= {d: find(f, entry["name"]) for d, f in files.items() if d not in config["skip"]}
        for module in imported_modules(entry):
            if _module_exists(module, config["import_paths"]):
                continue
            beside = [str(folder) for folder in folders if _module_exists(module, [str(folder)])]
            if not beside:
                raise ConfigError(
                    f"{entry['name']}: there is no module {module!r}. Install it, put it in the "
                    "working folder, or name its folder in `import_paths`"
                )
            config["import_paths"].append(beside[0])


def _style_names() -> list[str]:
    """List Matplotlib's styles from its files, since importing it would slow the planner down."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    sheets = Path(spec.origin).parent.glob("mpl-data/stylelib/[!_]*.mplstyle")
    return ["default", *sorted(sheet.stem for sheet in sheets)]


def _module_exists(module: str, folders: Sequence[str]) -> bool:
    """Whether the top-level package is installed, in the working folder or in `folders`."""
    top, search = module.partition(".")[0], [str(Path(f).resolve()) for f in (".", *folders)]
    if not top.isidentifier():
        return False
    return top in sys.modules or bool(PathFinder.find_spec(top, search) or find_spec(top))
