"""Where modules lie, and whose they are, found without importing them."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from importlib.machinery import PathFinder, all_suffixes
from pathlib import Path

from bagspace.utils.syntax import Source, read_source

_PACKAGE = Path(__file__).resolve().parents[1]
# In the order in which Python tries them.
_SUFFIXES = sorted(all_suffixes(), key=lambda suffix: suffix.startswith(".py") and suffix != ".pyd")


class Owner(Enum):
    BAGSPACE = auto()
    USER = auto()
    INSTALLED = auto()
    PYTHON = auto()


@cache
def owner_of(folder: str) -> Owner:
    """Whose modules a folder holds. A package installed with `pip install -e` is a user's."""
    real = Path(folder).resolve()
    if real.is_relative_to(_PACKAGE):
        return Owner.BAGSPACE
    if {"site-packages", "dist-packages"} & set(real.parts):
        return Owner.INSTALLED
    is_standard = real.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return Owner.PYTHON if is_standard else Owner.USER


@dataclass(frozen=True)
class Module:
    """A package has `folders`, and a namespace package has no `file`."""

    name: str
    file: Path | None
    folders: tuple[Path, ...] = ()

    @cached_property
    def owner(self) -> Owner:
        return owner_of(str(self.file.parent)) if self.file else Owner.PYTHON

    @cached_property
    def source(self) -> Source:
        return read_source(self.file, self.name) if self.file else Source()

    @cached_property
    def lazy_names(self) -> dict[str, list[str]]:
        """What a package loads on first use, as its `.pyi` stub says."""
        stub = self.file.with_name("__init__.pyi") if self.file and self.folders else None
        return read_source(stub, self.name).names if stub and stub.is_file() else {}

    def meanings(self, dotted: str) -> list[str]:
        """What an attribute of this module may stand for."""
        name, dot, rest = dotted.partition(".")
        lazy = [meaning + dot + rest for meaning in self.lazy_names.get(name, [])]
        return lazy or self.source.meanings(dotted)


class Finder:
    """One look at the working folder, `sys.path` and the import hooks, after `first` folders."""

    def __init__(self, first: Iterable[Path] = ()) -> None:
        self._roots = [root.absolute() for root in (*first, Path(), *map(Path, sys.path))]
        self.find = cache(self._find)
        self._entries = cache(_entries)

    def along(self, dotted: str) -> tuple[list[Module], str]:
        """The packages and the module that a dotted name passes through, and the rest of it."""
        parts, found = dotted.split("."), []
        for count in range(1, len(parts) + 1):
            if (module := self.find(".".join(parts[:count]))) is not None:
                found.append(module)
                if not module.folders:
                    break
        return found, dotted[len(found[-1].name) + 1 :] if found else dotted

    def below(self, package: Module) -> Iterator[Module]:
        """A package and all the modules in it."""
        yield package
        entries = (entry for folder in package.folders for entry in self._entries(folder))
        for name in {entry.partition(".")[0] for entry in entries} - {"__init__", "__pycache__"}:
            if (module := self.find(f"{package.name}.{name}")) is not None:
                yield from self.below(module)

    def _find(self, name: str) -> Module | None:
        parent = name.rpartition(".")[0]
        if not all(name.split(".")):
            return None
        if name == "bagspace":
            return Module(name, _PACKAGE / "__init__.py", (_PACKAGE,))
        if name in sys.builtin_module_names:
            return Module(name, None)
        package = self.find(parent) if parent else None
        folders = (package.folders if package else ()) if parent else self._roots
        found = [module for folder in folders for module in self._in_folder(name, folder)]
        if not any(module.file for module in found) and not name.startswith("bagspace."):
            found += _from_hooks(name, [str(folder) for folder in folders] if parent else None)
        if regular := [module for module in found if module.file]:
            # Which of two equal names wins depends on the process, so a user's always counts.
            return min(regular, key=lambda module: module.owner is not Owner.USER)
        portions = tuple(folder for module in found for folder in module.folders)
        return Module(name, None, portions) if portions else None

    def _in_folder(self, name: str, folder: Path) -> Iterator[Module]:
        last = name.rpartition(".")[2]
        is_folder = last in self._entries(folder) and (folder / last).is_dir()
        if is_folder and (file := self._file(folder / last, "__init__")):
            yield Module(name, file, (folder / last,))
        elif file := self._file(folder, last):
            yield Module(name, file)
        elif is_folder:
            yield Module(name, None, (folder / last,))

    def _file(self, folder: Path, stem: str) -> Path | None:
        entries = self._entries(folder)
        files = (folder / (stem + suffix) for suffix in _SUFFIXES if stem + suffix in entries)
        return next((file for file in files if file.is_file()), None)


def _entries(folder: Path) -> set[str]:
    """By listing, since some file systems would take `MInD.py` for `mind.py`."""
    try:
        return set(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return set()


def _from_hooks(name: str, folders: list[str] | None) -> Iterator[Module]:
    """Ask the finders that editable installs add."""
    for hook in sys.meta_path:
        if hook is PathFinder or not hasattr(hook, "find_spec"):
            continue
        spec = hook.find_spec(name, folders)
        if spec and spec.origin and Path(spec.origin).is_file():
            below = tuple(map(Path, spec.submodule_search_locations or ()))
            yield Module(name, Path(spec.origin), below)
