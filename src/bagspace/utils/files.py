"""Where the project's own files are, and how outputs are written."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

PathLike = str | os.PathLike[str]
_Record = TypeVar("_Record")


def project_file(relative: str) -> Path:
    """Locate a file of the workflow, such as `data/datasets.yaml`, in a wheel or a checkout."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "_workflow"
    return (packaged if packaged.is_dir() else package.parents[1]) / relative


SNAKEFILE = str(project_file("Snakefile"))


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex[:12]}-{target.name[-100:]}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def cache_folder(cache: Path, relative: PathLike) -> Path:
    """Make a folder in a cache. Any account that may write in the cache may write in it too."""
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache
    for part in Path(relative).parts:
        folder /= part
        with suppress(FileExistsError):
            folder.mkdir()
            with suppress(PermissionError):  # Some file systems have no modes.
                shutil.copymode(cache, folder)
    return folder


def cache_lock(path: PathLike) -> AbstractContextManager[Any]:
    """A lock that another account can take too."""
    from filelock import FileLock

    return FileLock(path, mode=0o666)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: PathLike, value: Any) -> None:
    """Write strict JSON atomically."""
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_typed(path: PathLike, record: Any) -> None:
    """Write a dataclass as JSON, atomically. NaN becomes null."""
    write_text(path, msgspec.json.encode(record).decode())


def read_typed(path: PathLike, kind: type[_Record]) -> _Record:
    """Undo `write_typed`."""
    return msgspec.json.decode(Path(path).read_bytes(), type=kind)


def read_project_yaml(path: Path) -> Any:
    """Read one of our own YAML files, with the compiled parser where PyYAML has it."""
    import yaml

    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
