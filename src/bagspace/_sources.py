"""Hashes of source code, so that an edit reruns what depends on it and nothing else."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

_PACKAGE_PARENT = Path(__file__).resolve().parents[1]
# These modules decide no number.
_PLUMBING = tuple(
    f"bagspace._{name}" for name in ("csv", "environment", "files", "lazy", "memory", "sources")
)


def source_hash(*modules: str, ignore: Iterable[str] = ()) -> str:
    """Hash modules, and what they import from their own tree, without importing anything.

    Modules named in `ignore`, and those below them, are not followed. Neither is an
    `__init__.py` of bagspace: it only re-exports, and would tie every learner to every other.
    """
    ignored = tuple(f"{name}." for name in (*ignore, *_PLUMBING))
    files: dict[str, Path] = {}
    pending = list(modules)
    while pending:
        name = pending.pop()
        if name in files or (found := locate(name)) is None:
            continue
        file, root = found
        if file.name == "__init__.py" and name.partition(".")[0] == "bagspace":
            continue
        files[name] = file
        pending += [
            other
            for other in _imports(name, file, file.stat().st_mtime_ns)
            if not f"{other}.".startswith(ignored) and _is_own(other, name, root)
        ]
    digest = hashlib.sha256()
    for name, file in sorted(files.items()):
        digest.update(name.encode() + b"\0" + file.read_bytes().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()[:16]


def locate(module: str) -> tuple[Path, Path] | None:
    """Return a module's file and the folder that its top-level package lies in."""
    parts = module.split(".")
    roots = [str(_PACKAGE_PARENT)] if parts[0] == "bagspace" else [str(Path.cwd()), *sys.path]
    for root in roots:
        base = Path(root, *parts)
        for file in (base / "__init__.py", base.parent / f"{base.name}.py"):
            if file.is_file():
                return file, Path(root)
    spec = PathFinder.find_spec(module) if len(parts) == 1 else None
    if spec and spec.origin and spec.has_location:
        return Path(spec.origin), Path(spec.origin).parent
    return None


def _is_own(module: str, importer: str, root: Path) -> bool:
    """A user's modules lie side by side. Installed packages are followed no further."""
    if importer.partition(".")[0] == "bagspace":
        return module.partition(".")[0] == "bagspace"
    if root.name in ("site-packages", "dist-packages") or module.partition(".")[0] == "bagspace":
        return False
    found = locate(module)
    return found is not None and found[1] == root


@cache
def _imports(module: str, file: Path, _modified: int) -> tuple[str, ...]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return ()  # The job that imports the module reports the error.
    package = module.split(".") if file.name == "__init__.py" else module.split(".")[:-1]
    return tuple(name for node in ast.walk(tree) for name in _imported(node, package))


def _imported(node: ast.AST, package: list[str]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        anchor = package[: len(package) - node.level + 1] if node.level else []
        base = [*anchor, *([node.module] if node.module else [])]
        if base:
            yield ".".join(base)
        yield from (".".join([*base, alias.name]) for alias in node.names)
