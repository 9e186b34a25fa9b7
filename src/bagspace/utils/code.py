"""Hashes of code, so that an edit redoes what depends on it and nothing else.

Nothing here imports what it hashes. Comments, docstrings, layout and a file's place do not count.
"""

import os
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from bagspace.utils.files import PathLike
from bagspace.utils.hashing import digest
from bagspace.utils.modules import Finder, Module, Owner, owner_of
from bagspace.utils.opened import READ, opened_files, stamp_of
from bagspace.utils.packages import PACKAGE, imported_packages, version_of
from bagspace.utils.syntax import read_source

# No value passes through these: they hold the version, and say what made a result.
UNHASHED = (
    "bagspace",
    *(
        f"bagspace.utils.{n}"
        for n in ("code", "environment", "modules", "opened", "packages", "syntax")
    ),
)
# Specs name classes of these, which are nobody's own package and too large to read at each start.
_LIBRARIES = ("numpy", "scipy", "sklearn")

# By file: the spec of its last import, and its hash when that import was first seen.
_first_seen: dict[str, tuple[Any, str | None]] = {}
_borrowed: dict[str, str] = {}


def code_hash(*modules: str, ignore: Iterable[str] = ()) -> str:
    """Hash modules, or classes and functions by their dotted paths, with all that they import.

    Imports are followed through bagspace and users' code, and into no installed package; one
    that is named here is hashed whole. Of a lazy package, only the names taken from it count.
    A module that sets `LOADED_BY_NAME = "a.package"` depends on every module of that package.

    Modules in `ignore`, and those below them, are not followed. But what a user's own code
    imports from bagspace is followed in full, since no declaration says what it does with it.
    """
    found = _Walk(modules, ignore).hashed
    return digest({name: module.source.hash for name, module in found.items()})


def hashed_modules(*modules: str, ignore: Iterable[str] = ()) -> dict[str, Path]:
    """The modules that `code_hash` covers, and their files."""
    found = _Walk(modules, ignore).hashed
    return {name: module.file for name, module in sorted(found.items()) if module.file}


def unlocated(*modules: str) -> list[str]:
    """Those of the modules, and of users' imports, that cannot be found or have no source."""
    return sorted(_Walk(modules, ()).unlocated)


def locate(module: str) -> Path | None:
    """A module's file."""
    found = Finder().find(module)
    return found.file if found else None


def file_hash(path: PathLike) -> str | None:
    """The hash of the code in one file, or None if it cannot be read."""
    try:
        return read_source(Path(path)).hash
    except OSError:
        return None


class _Walk:
    """The modules that some names lead to."""

    def __init__(self, names: Iterable[str], ignore: Iterable[str]) -> None:
        self.ignored = tuple(f"{name}." for name in ignore)
        self.folders: list[Path] = []
        known = -1
        # A module that adds to `sys.path` does so for all, so each addition starts the walk again.
        while known < len(self.folders):
            known = len(self.folders)
            self.finder = Finder(self.folders)
            self.hashed: dict[str, Module] = {}
            self.unlocated: set[str] = set()
            self.pending: list[tuple[Module, bool]] = []
            self._start(names)
            done = set()
            while self.pending:
                module, in_full = self.pending.pop()
                if (module.name, in_full) not in done:
                    done.add((module.name, in_full))
                    self._visit(module, in_full)

    def _start(self, names: Iterable[str]) -> None:
        for name in names:
            passed, rest = self.finder.along(name)
            files = [module for module in passed if module.file]
            if not files or (rest and passed[-1].folders and not passed[-1].meanings(rest)):
                self.unlocated.add(name)
            if not files:
                continue
            if files[0].owner is Owner.INSTALLED and files[0].name not in _LIBRARIES:
                self.pending += [(module, False) for module in self.finder.below(files[0])]
            elif files[0].owner in (Owner.INSTALLED, Owner.PYTHON):
                self.hashed[files[-1].name] = files[-1]
            else:
                self.pending += [(module, False) for module in self._reached(name, is_used=True)]

    def _visit(self, module: Module, in_full: bool) -> None:
        if module.file is None or module.name in UNHASHED:
            return
        self.hashed[module.name] = module
        source, is_ours = module.source, module.owner is Owner.BAGSPACE
        reached = [
            found
            for names, is_used in ((source.imported | source.taken, False), (source.used, True))
            for name in names
            if not is_ours or name.partition(".")[0] == "bagspace"
            for found in self._reached(name, is_used)
        ]
        for package in filter(None, map(self.finder.find, source.loaded_by_name)):
            reached += self.finder.below(package)
        if module.owner is Owner.USER:
            reached += self._beyond_imports(module)
        for found in reached:
            if not f"{found.name}.".startswith(self.ignored):
                self.pending.append((found, in_full))
            elif found.owner is Owner.BAGSPACE and (in_full or not is_ours):
                self.pending.append((found, True))

    def _reached(self, name: str, is_used: bool, seen: tuple[str, ...] = ()) -> Iterator[Module]:
        """The modules that run for a dotted name. A lazy package used as a whole loads all."""
        passed, rest = self.finder.along(name)
        if not passed or passed[-1].owner not in (Owner.BAGSPACE, Owner.USER):
            yield from (module for module in passed if module.owner is Owner.USER)
            return
        last, head = passed[-1], rest.partition(".")[0]
        if rest:
            onward = last.meanings(rest)
        else:
            onward = [m for found in last.lazy_names.values() for m in found] if is_used else []
        # Our own packages only hand names on, and would tie every learner to every other.
        if last.owner is Owner.USER:
            yield from passed
        elif not last.lazy_names or (rest and head not in last.lazy_names):
            yield last
        if (step := f"{last.name}.{head}") not in seen:
            for meaning in onward:
                yield from self._reached(meaning, is_used, (*seen, step))

    def _beyond_imports(self, module: Module) -> Iterator[Module]:
        """The files that a user's module runs. Notes the folders it adds and what is missing."""
        source = module.source
        self.folders += [folder for folder in source.folders if folder not in self.folders]
        if not source.is_readable:
            self.unlocated.add(module.name)
        for name in source.imported:
            passed, rest = self.finder.along(name)
            is_foreign = any(found.file and found.owner is not Owner.USER for found in passed)
            if rest and not is_foreign and name.partition(".")[0] not in sys.stdlib_module_names:
                self.unlocated.add(name)
        for file in source.run_files:
            if file is not None and file.is_file():
                yield Module(f"{file.resolve().parent.name}/{file.stem}", file.resolve())
            else:
                self.unlocated.add(f"a file that {module.name} runs")


def ancestors(class_path: str) -> list[str]:
    """A class and its bases, each as "defining.module.Class", in the order of its MRO.

    A class whose definition is not found keeps the name that it was given, and has no bases.
    """
    finder = Finder()
    stand_ins: dict[str, type] = {}

    def definition(name: str, seen: tuple[str, ...] = ()) -> tuple[Module, str] | None:
        passed, rest = finder.along(name)
        if not passed or not rest or (step := f"{passed[-1].name}.{rest.split('.')[0]}") in seen:
            return None
        for meaning in passed[-1].meanings(rest):
            if meaning == name and rest in passed[-1].source.bases:
                return passed[-1], rest
            if found := definition(meaning, (*seen, step)):
                return found
        return None

    # Python orders the bases itself, given empty classes of the same descent.
    def stand_in(meanings: list[str], heirs: tuple[str, ...]) -> type:
        found = next(filter(None, map(definition, meanings)), None)
        path = f"{found[0].name}.{found[1]}" if found else meanings[0]
        if path not in stand_ins:
            written = found[0].source.bases[found[1]] if found and path not in heirs else []
            bases = tuple(stand_in(base, (*heirs, path)) for base in written if base)
            stand_ins[path] = type(path, bases, {})
        return stand_ins[path]

    try:
        return list(dict.fromkeys(c.__name__ for c in stand_in([class_path], ()).__mro__[:-1]))
    except TypeError:
        return [class_path]  # No order exists, which the job that imports the class reports.


def loaded_user_code() -> dict[str, str]:
    """The hash of each file of users' code that this process's results may rest on, by its path.

    That is what it imported, and what went into the stored matrices that it read. Paths start
    from the working folder, so that a copied project is compared with its own files. Installed
    packages are among them, with their versions, and so are the files that users' code has read.
    """
    code = _borrowed | imported_user_code() | opened_files() | imported_packages()
    return {_relative(name): state for name, state in code.items()}


def _relative(name: str) -> str:
    if name.startswith(PACKAGE):
        return name
    prefix = READ if name.startswith(READ) else ""
    return prefix + os.path.relpath(name.removeprefix(prefix))


def is_unedited(code: Mapping[str, str]) -> bool:
    """Whether files and packages are still as `loaded_user_code` found them."""
    return all(present_state(name) == state for name, state in code.items())


def present_state(name: str) -> str | None:
    """The version of a package, or the hash of a file, that `loaded_user_code` names."""
    if name.startswith(PACKAGE):
        return version_of(name.removeprefix(PACKAGE))
    return stamp_of(name.removeprefix(READ)) if name.startswith(READ) else file_hash(name)


def borrow_user_code(files: Mapping[str, str]) -> None:
    """Note that this process uses values which another one made with these files."""
    _borrowed.update(files)


def imported_user_code() -> dict[str, str]:
    """The hash of each user's module in memory, as it was imported, by its path.

    The running script is left out: a workflow's is a temporary file.
    """
    found: dict[str, str] = {}
    pending = list(sys.modules.values())
    while pending:
        if not isinstance(module := pending.pop(), ModuleType):
            continue
        # Any plainer access would make a lazy module load.
        names = object.__getattribute__(module, "__dict__")
        file = names.get("__file__")
        if not isinstance(file, str) or names.get("__name__") in ("__main__", "__mp_main__"):
            continue
        if owner_of(os.path.dirname(file)) is Owner.USER:  # noqa: PTH120
            path = str(Path(file).resolve())
            if path not in found and (hashed := _as_imported(path, names)):
                found[path] = hashed
                # A module that was loaded from its file need not be in `sys.modules`.
                pending += names.values()
    return found


def _as_imported(path: str, names: Mapping[str, Any]) -> str | None:
    """Python runs the code that it imported, whatever has happened to the file since."""
    spec = names.get("__spec__")
    if path not in _first_seen or _first_seen[path][0] is not spec:
        # The code that was imported is gone if so, and must equal no other.
        is_edited = _is_newer_than_bytecode(path, names.get("__cached__"))
        _first_seen[path] = spec, os.urandom(8).hex() if is_edited else file_hash(path)
    return _first_seen[path][1]


def _is_newer_than_bytecode(path: str, bytecode: str | None) -> bool:
    """An import leaves the source's time and size in the header of its `.pyc` file."""
    with suppress(OSError, struct.error):
        # Where Python may not write, it leaves an outdated file as it is.
        if bytecode and not sys.dont_write_bytecode and os.access(Path(bytecode).parent, os.W_OK):
            stat = Path(path).stat()
            flags, *stamp = struct.unpack_from("<4x3I", Path(bytecode).read_bytes())
            is_outdated = stamp != [int(stat.st_mtime), stat.st_size]
            return flags == 0 and bytecode != path and is_outdated
    return False
