"""Hashes of source code, so that an edit redoes the results that depend on it.

Code is hashed by its syntax tree, so comments, docstrings and layout do not count. Nothing here
imports what it hashes. `bagspace.utils.loaded` tells which of a user's files a process has run.
"""

import ast
import hashlib
import sys
import sysconfig
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

import msgspec

from bagspace.utils.files import PathLike, read_typed, write_typed
from bagspace.utils.hashing import digest

# The packages that a user's method or measure may call.
LIBRARY = ("bags", "tasks", "io", "datasets", "distances", "learners", "models", "evaluation")

_ROOT = Path(__file__).resolve().parents[1]
_KEPT_HASHES = "__pycache__/code-hashes.json"
# Found now, since `owner_of` is called whenever a file is opened, even by `sysconfig` itself.
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_LOGGER_PLUGIN = "snakemake_logger_plugin_bagspace"
# Configs name classes of these packages. They are too large to read, so only their versions count.
_KNOWN_BY_VERSION = ("numpy", "scipy", "sklearn")
# These fields of a node only tell how it was spelled, or follow from where it stands.
_SPELLING = ("ctx", "kind", "type_comment", "type_ignores")


class Owner(Enum):
    """Whose code a folder holds."""

    BAGSPACE = auto()
    USER = auto()
    INSTALLED = auto()
    PYTHON = auto()


@cache
def owner_of(folder: str) -> Owner:
    """Whose code a folder holds. A package installed with `pip install -e` is a user's."""
    real = Path(folder).resolve()
    if real.is_relative_to(_ROOT) or real.name == _LOGGER_PLUGIN:
        return Owner.BAGSPACE
    if {"site-packages", "dist-packages"} & set(real.parts):
        return Owner.INSTALLED
    return Owner.PYTHON if real.is_relative_to(_STANDARD_LIBRARY) else Owner.USER


def code_hash(*packages: str, without: Collection[str] = ()) -> str:
    """Hash packages or single modules of bagspace, such as "bags" or "learners.catalog".

    `utils` is always included, apart from the style of figures, which counts only if it is named.
    """
    files = code_files(*packages, without=without)
    return digest(_kept_hashes({file.relative_to(_ROOT).as_posix(): file for file in files}))


def _kept_hashes(files: Mapping[str, Path]) -> dict[str, str | None]:
    """The `file_hash` of each of our files, by its name.

    Parsing them all takes half a second, so each hash is kept beside the bytecode. It counts for
    as long as that file and this one have the same bytes.
    """
    kept: dict[str, tuple[str, str | None]] = {}
    with suppress(OSError, msgspec.DecodeError):
        kept = read_typed(_ROOT / _KEPT_HASHES, dict[str, tuple[str, str | None]])
    own = _short(Path(__file__).read_bytes())
    keys = {name: own + _short(file.read_bytes()) for name, file in files.items()}
    if new := [name for name, key in keys.items() if name not in kept or kept[name][0] != key]:
        kept |= {name: (keys[name], file_hash(files[name])) for name in new}
        with suppress(OSError):  # The package may be installed where only others can write.
            write_typed(_ROOT / _KEPT_HASHES, kept)
    return {name: kept[name][1] for name in files}


def code_files(*packages: str, without: Collection[str] = ()) -> set[Path]:
    """The files that `code_hash` covers. A package's templates and other data are among them."""

    def files_of(*names: str) -> set[Path]:
        return {file for name in names for file in _files_of(_ROOT.joinpath(*name.split(".")))}

    plumbing = files_of("utils") - {_ROOT / "utils/style.py"}
    return (plumbing | files_of(*packages)) - files_of(*without)


def outside_hash(module: str) -> str | None:
    """Hash a module that is not ours: a user's file, or the whole of an installed package.

    The installed package may be the user's own, and reinstalled under the same version.
    """
    package = module.partition(".")[0]
    if package in _KNOWN_BY_VERSION or (file := locate(module)) is None:
        return None
    top = locate(package) or file
    if owner_of(str(file.parent)) is not Owner.INSTALLED or top.stem != "__init__":
        return file_hash(file)
    files = _files_of(top.parent)
    return digest({path.relative_to(top.parent).as_posix(): file_hash(path) for path in files})


def _files_of(place: Path) -> list[Path]:
    """The files of a package's folder, or the one file of a module."""
    if (module := place.with_suffix(".py")).is_file():
        return [module]
    if not place.is_dir():
        raise ValueError(f"There is no package or module at {place}")
    # Editors keep their backups under names that start with a dot or end with a tilde.
    found = (path for path in place.rglob("[!.]*[!~]") if "__pycache__" not in path.parts)
    return [path for path in found if path.is_file()]


def file_hash(path: PathLike) -> str | None:
    """The hash of one file, or None if it cannot be read. All but Python source counts by byte."""
    try:
        content = Path(path).read_bytes()
    except OSError:
        return None
    return _source_hash(content) if Path(path).suffix in (".py", ".pyi") else _short(content)


@lru_cache(maxsize=2048)
def _source_hash(content: bytes) -> str:
    tree = parse(content)
    return _short(content if tree is None else " ".join(_words(tree)).encode())


def parse(content: bytes) -> ast.Module | None:
    """The syntax tree of a file's content, or None if that is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(content)
    except (SyntaxError, ValueError, RecursionError):
        return None


def named_imports(file: Path) -> Iterator[str]:
    """The modules that a file's absolute imports may name, in its functions too."""
    tree = parse(file.read_bytes()) if file.is_file() else None
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def _words(tree: ast.Module) -> Iterator[str]:
    """Write out a tree, level by level.

    Unlike `ast.dump`, this leaves out empty fields. Each version of Python adds some, and the
    hash must be the same under all of them.
    """
    queue: list[Any] = [tree]
    for node in queue:
        kind: type = type(node)
        if (fields := _fields(kind)) is None:
            yield ascii(node)
            continue
        yield kind.__name__
        for name in fields:
            value = getattr(node, name)
            if type(value) is list:
                if value := [item for item in value if not _does_nothing(item, kind)]:
                    yield f".{name}*{len(value)}"
                    queue += value
            elif value is not None:
                yield f".{name}"
                queue.append(value)


@cache
def _fields(kind: type) -> tuple[str, ...] | None:
    """The fields that count in a kind of node, or None for a plain value."""
    if not issubclass(kind, ast.AST):
        return None
    return tuple(name for name in kind._fields if name not in _SPELLING)


def _does_nothing(item: Any, parent: type) -> bool:
    """A docstring, `pass`, or the empty text that some versions of Python put in an f-string."""
    if parent is ast.JoinedStr:
        return type(item) is ast.Constant and item.value == ""
    return type(item) is ast.Pass or (type(item) is ast.Expr and type(item.value) is ast.Constant)


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def locate(module: str, search_path: Iterable[str] | None = None) -> Path | None:
    """The file of a module, found without importing it or the packages that it is in.

    The working folder is searched first, and then `search_path`, by default `sys.path`.
    """
    package, *parts = module.split(".")
    if not all([package, *parts]):
        return None
    spec = _find_package(package, [".", *(sys.path if search_path is None else search_path)])
    for part in parts:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _find_package(name: str, search_path: Iterable[str]) -> ModuleSpec | None:
    if name == "bagspace":
        return PathFinder.find_spec(name, [str(_ROOT.parent)])
    folders = [str(Path(folder).absolute()) for folder in search_path]
    # A fit puts users' folders first, so their modules hide installed ones of the same name.
    folders.sort(key=lambda folder: owner_of(folder) is not Owner.USER)
    if spec := PathFinder.find_spec(name, folders):
        return spec
    # An editable install may add a finder of its own instead of a folder.
    finders = (finder for finder in sys.meta_path if finder is not PathFinder)
    return next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)


def unlocated(*modules: str) -> list[str]:
    """Those of the modules that cannot be found."""
    return sorted(module for module in modules if locate(module) is None)
