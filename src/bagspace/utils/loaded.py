"""What a process has loaded from outside bagspace: users' modules and files, and packages.

A result is stored with a mapping from each of these to its state at the time. It is outdated as
soon as `present_state` differs for one of them.

| Name | State |
|---|---|
| `lib/helper.py` | the hash of a user's module that was run |
| `read:weights.npy` | the stamp of a file that a user's code read |
| `import:helper` | what a user's `import helper` finds, in case another module takes its place |
| `package:sklearn` | the version of an installed package that was imported |
| `folder:lib` | the hash of all the modules in a folder |
"""

import os
import struct
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from bagspace.utils.code import Owner, file_hash, locate, named_imports, owner_of
from bagspace.utils.hashing import digest, stamp

READ, IMPORT, PACKAGE, FOLDER = "read:", "import:", "package:", "folder:"

# Our own code is hashed, and no value passes through Snakemake. The names with underscores are
# setuptools' import hooks. Python loads them at every start, and they compute nothing.
_IGNORED_PACKAGES = ("bagspace", "snakemake", "_distutils_hack", "__editable__")
# These change by themselves, or are compiled from code that is hashed.
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")
_COMPILED = (".pyc", ".nbc", ".nbi")

# What `watch_files` has seen, and the paths that this process wrote.
_watched: dict[str, str | None] = {}
_written: set[str] = set()
# `sys.path` before any user's code ran. The process that checks a record has only that.
_search_path: list[str] = []
# For each user's module in memory: the spec of its last import, and its hash at that time.
_first_seen: dict[str, tuple[Any, str | None]] = {}
_borrowed: dict[str, str] = {}
# The modules that are known not to be a user's, by their ids. A fork would copy each that it read.
_of_others: dict[int, ModuleType] = {}


def loaded_user_code() -> dict[str, str]:
    """The state of all that this process's results may depend on, apart from bagspace itself.

    That is what it loaded, and what went into the stored results that it used. Paths start from
    the working folder, so that a copied project is compared with its own files.
    """
    return {_relative(name): state for name, state in (_borrowed | loaded_here()).items()}


def loaded_here() -> dict[str, str]:
    """The state of what this process has itself loaded, with absolute paths."""
    watched = {
        name: state
        for name, state in dict(_watched).items()
        if state is not None and (name.startswith(IMPORT) or _is_lasting(name.removeprefix(READ)))
    }
    return watched | dict(imported_user_modules().values()) | imported_packages()


def borrow_user_code(states: Mapping[str, str]) -> None:
    """Note that this process uses a result for which another process loaded these."""
    _borrowed.update(states)


def is_unedited(states: Mapping[str, str]) -> bool:
    """Whether everything is still as `loaded_user_code` found it."""
    return all(present_state(name) == state for name, state in states.items())


def present_state(name: str) -> str | None:
    """The state that one entry of `loaded_user_code` has now."""
    for prefix, state_of in (
        (READ, _stamp_of),
        (IMPORT, _found_by_import),
        (PACKAGE, version_of),
        (FOLDER, _modules_hash),
    ):
        if name.startswith(prefix):
            return state_of(name.removeprefix(prefix))
    return file_hash(name)


def folder_states(folders: Iterable[str]) -> dict[str, str]:
    """Stands in for `loaded_user_code` of a process that died: any module in these folders."""
    return {FOLDER + os.path.relpath(folder): _modules_hash(folder) for folder in folders}


def _relative(name: str) -> str:
    if name.startswith((IMPORT, PACKAGE, FOLDER)):
        return name
    prefix = READ if name.startswith(READ) else ""
    return prefix + os.path.relpath(name.removeprefix(prefix))


def _is_lasting(path: str) -> bool:
    return path not in _written and Path(path).is_file()


def _stamp_of(path: str) -> str | None:
    with suppress(OSError, ValueError):
        return stamp(path) if Path(path).is_file() else None
    return None


def _found_by_import(module: str) -> str:
    file = locate(module, _search_path or None)
    if file and owner_of(str(file.parent)) is Owner.USER:
        return file_hash(file) or ""
    return version_of(module.partition(".")[0])


def _modules_hash(folder: str) -> str:
    root = Path(folder)
    packages = [init.parent for init in root.glob("*/__init__.py")]
    files = [*root.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))]
    return digest({file.relative_to(root).as_posix(): file_hash(file) for file in files})


# Users' modules in memory


def imported_user_modules() -> dict[str, tuple[str, str]]:
    """The path of each user's module in memory, and its hash as it was imported, by its name.

    The running script is left out, because a workflow's is a temporary file.
    """
    found: dict[str, tuple[str, str]] = {}
    paths: set[str] = set()
    pending = list(sys.modules.values())
    for module in pending:
        if id(module) in _of_others or not isinstance(module, ModuleType):
            continue
        # Any plainer access would make a lazy module load.
        names = object.__getattribute__(module, "__dict__")
        name, file = names.get("__name__"), names.get("__file__")
        if not isinstance(file, str) or name in ("__main__", "__mp_main__"):
            continue
        if owner_of(os.path.dirname(file)) is Owner.USER:  # noqa: PTH120  (faster)
            path = str(Path(file).resolve())
            if path not in paths and (hashed := _hash_as_imported(path, names)):
                paths.add(path)
                found[path if name in found else name] = path, hashed
                # A module that was loaded from its file need not be in `sys.modules`.
                pending += names.values()
        else:
            _of_others[id(module)] = module
    return found


def _hash_as_imported(path: str, names: Mapping[str, Any]) -> str | None:
    """Hash a module as it was imported. Python runs that, even if the file has changed since."""
    spec = names.get("__spec__")
    if path not in _first_seen or _first_seen[path][0] is not spec:
        # After an edit the imported code is gone, so it gets a hash that equals no other.
        is_edited = _is_newer_than_bytecode(path, names.get("__cached__"))
        _first_seen[path] = spec, os.urandom(8).hex() if is_edited else file_hash(path)
    return _first_seen[path][1]


def _is_newer_than_bytecode(path: str, bytecode: str | None) -> bool:
    """An import leaves the source's time and size in the header of its `.pyc` file."""
    with suppress(OSError, struct.error):
        # Where Python may not write, it leaves an outdated file as it is.
        if bytecode and not sys.dont_write_bytecode and os.access(Path(bytecode).parent, os.W_OK):
            stat = Path(path).stat()
            flags, *header = struct.unpack_from("<4x3I", Path(bytecode).read_bytes())
            is_outdated = header != [int(stat.st_mtime), stat.st_size]
            return flags == 0 and bytecode != path and is_outdated
    return False


# What users' code does while it runs


@cache
def watch_files() -> None:
    """From now on, note what users' code runs, imports and reads. This cannot be undone.

    That includes a module whose import fails, so that mending it redoes the failed fit.
    """
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100  (keeps links as they are)
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _written.add(path)
        elif _is_users_file(path) and _is_for_user(sys._getframe(1)):
            _watch(path if path.endswith(".py") else READ + path)
    elif event in ("compile", "exec"):
        file = arguments[1] if event == "compile" else getattr(arguments[0], "co_filename", None)
        if isinstance(file, str) and file.endswith(".py") and _is_users_file(file):
            _search_path[:] = _search_path or sys.path
            _watch_module(Path(file).resolve())
    elif event == "import" and _owner_of_frame(sys._getframe(1)) is Owner.USER:
        _watch(IMPORT + arguments[0])


def _watch(name: str) -> None:
    if name not in _watched:
        _watched[name] = present_state(name)


def _watch_module(file: Path) -> None:
    """Watch a module and all that it may import, since a child process would do so unseen."""
    if str(file) in _watched:
        return
    _watch(str(file))
    for module in named_imports(file):
        found = locate(module, _search_path)
        if found and _is_users_file(str(found)):
            _watch_module(found.resolve())


def _is_users_file(path: str) -> bool:
    if path.startswith(_SYSTEM_FOLDERS) or path.endswith(_COMPILED) or "\0" in path:
        return False
    return owner_of(str(Path(path).parent)) is Owner.USER


def _is_for_user(frame: FrameType | None) -> bool:
    """Whether the caller, looking past the libraries, is a user's module and not bagspace."""
    while frame is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if (owner := _owner_of_frame(frame)) in (Owner.USER, Owner.BAGSPACE):
            return owner is Owner.USER
        frame = frame.f_back
    return False


def _owner_of_frame(frame: FrameType) -> Owner:
    """Whose code a frame runs. The main script counts as ours, since it is the workflow's."""
    if frame.f_globals.get("__name__") == "__main__":
        return Owner.BAGSPACE
    file = frame.f_code.co_filename
    return Owner.PYTHON if file.startswith("<") else owner_of(str(Path(file).parent))


# Installed packages, each known by the name that imports it, such as `sklearn`


def imported_packages() -> dict[str, str]:
    """The version of each installed package that this process has imported."""
    installed = {name for folder in _package_folders() for name in _installed_in(folder)}
    names = sorted(name for name in installed if name in sys.modules)
    return {
        PACKAGE + name: version_of(name) for name in names if not name.startswith(_IGNORED_PACKAGES)
    }


def version_of(name: str) -> str:
    """The versions of all that is installed under this name, or an empty text if nothing is."""
    found = (_installed_in(folder).get(name, ()) for folder in _package_folders())
    return ", ".join(sorted({version for versions in found for version in versions}))


def _package_folders() -> list[str]:
    """The code in any other folder counts as a user's, and is hashed."""
    return [path for path in map(str, sys.path) if _holds_packages(path)]


@cache
def _holds_packages(folder: str) -> bool:
    return Path(folder).resolve().name in ("site-packages", "dist-packages")


@cache
def _installed_in(folder: str) -> dict[str, list[str]]:
    """Read once, since a process keeps running the versions that it has imported."""
    versions = defaultdict(list)
    for distribution in metadata.distributions(path=[folder]):
        files = distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
        version = distribution.version
        for name in {line.partition("/")[0].partition(".")[0] for line in files.splitlines()}:
            versions[name].append(str(version))
    return dict(versions)
