"""What one file of code says, read without running it: its hash, its imports and its classes."""

import ast
import hashlib
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

# Fields that only tell how something was spelled, or that follow from where it stands.
_SPELLING = ("ctx", "kind", "type_comment", "type_ignores")


@dataclass
class Source:
    """A module's code. All dotted names are absolute."""

    hash: str = ""
    is_readable: bool = True
    # Modules that it imports, and what it takes from them, whether by name or by attribute.
    imported: set[str] = field(default_factory=set)
    taken: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)
    # Packages of which it may load any module, as its `LOADED_BY_NAME` says.
    loaded_by_name: list[str] = field(default_factory=list)
    # What it adds to `sys.path`, and the files that it runs; None where only running it can tell.
    folders: list[Path] = field(default_factory=list)
    run_files: list[Path | None] = field(default_factory=list)
    # What each of its names may stand for, the likeliest first.
    names: dict[str, list[str]] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)
    bases: dict[str, list[list[str]]] = field(default_factory=dict)

    def meanings(self, dotted: str) -> list[str]:
        """What a name in this module, with any attributes, may stand for."""
        name, dot, rest = dotted.partition(".")
        found = self.names.get(name) or [f"{star}.{name}" for star in reversed(self.stars)]
        return [meaning + dot + rest for meaning in found]


def read_source(file: Path, module: str = "") -> Source:
    """Read a module. A compiled or broken one is hashed by its bytes, and says nothing else."""
    return _read(file.read_bytes(), file, module)


@lru_cache(maxsize=2048)
def _read(content: bytes, file: Path, module: str) -> Source:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _Reader(file, module).read(ast.parse(content))
    except (SyntaxError, ValueError, RecursionError):
        return Source(_hash(content), is_readable=False)


class _Reader:
    def __init__(self, file: Path, module: str) -> None:
        self.file, self.module, self.source = file, module, Source()
        self.package = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
        self.nodes: dict[type, list[Any]] = defaultdict(list)

    def read(self, tree: ast.Module) -> Source:
        self.source.hash = _hash(self._spell(tree).encode())
        self._bind(tree.body)
        self._find_imports()
        self._find_loading()
        return self.source

    def _spell(self, tree: ast.Module) -> str:
        """Write a tree out level by level, and sort its nodes by kind.

        Empty fields are left out, since each version of Python adds some.
        """
        words, nodes = [], self.nodes
        queue: list[Any] = [tree]
        for node in queue:
            kind: type = type(node)
            if (fields := _fields(kind)) is None:
                words.append(ascii(node))
                continue
            nodes[kind].append(node)
            words.append(kind.__name__)
            if kind is ast.If and _is_type_checking(node):
                fields = ("orelse",)
            for name in fields:
                value = getattr(node, name)
                if type(value) is list:
                    if value := [item for item in value if not _is_idle(item, kind)]:
                        words.append(f".{name}*{len(value)}")
                        queue += value
                elif value is not None:
                    words.append(f".{name}")
                    queue.append(value)
        return " ".join(words)

    def _bind(self, statements: list[ast.stmt]) -> None:
        """Follow the top level in order, since a base is whatever its name meant at that line."""
        source = self.source
        for node in statements:
            bound: list[tuple[str, list[str]]] = []
            match node:
                case ast.Import() | ast.ImportFrom():
                    bound = [(name, [meaning]) for name, meaning in self._aliases(node)]
                case ast.ClassDef(name=name):
                    source.bases[name] = [source.meanings(_dotted(base)) for base in node.bases]
                    bound = [(name, [f"{self.module}.{name}"])]
                case ast.Assign([ast.Name("LOADED_BY_NAME")], ast.Constant(str(package))):
                    source.loaded_by_name.append(package)
                case ast.Assign([ast.Name(name)], ast.Name() | ast.Attribute() as value):
                    bound = [(name, source.meanings(_dotted(value)))]
                case ast.FunctionDef(name=name) | ast.Assign([ast.Name(name)]):
                    bound = [(name, [f"{self.module}.{name}"])]
                case ast.If() if _is_type_checking(node):
                    self._bind([*node.body, *node.orelse])
                case ast.If():
                    self._bind([*node.orelse, *node.body])
                case ast.Try():
                    fallbacks = [line for handler in node.handlers for line in handler.body]
                    self._bind([*fallbacks, *node.body, *node.orelse])
                case ast.With():
                    self._bind(node.body)
            for name, meanings in bound:
                if name == "*":
                    source.stars += meanings
                else:
                    source.names[name] = meanings + source.names.get(name, [])

    def _aliases(self, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
        for alias in node.names:
            if isinstance(node, ast.Import):
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
            elif alias.name == "*":
                yield "*", self._origin(node)
            else:
                yield alias.asname or alias.name, f"{self._origin(node)}.{alias.name}"

    def _origin(self, node: ast.ImportFrom) -> str:
        anchor = self.package[: len(self.package) - node.level + 1] if node.level else []
        return ".".join([*anchor, node.module] if node.module else anchor)

    def _find_imports(self) -> None:
        source, meanings = self.source, defaultdict(set)
        source.imported |= {alias.name for node in self.nodes[ast.Import] for alias in node.names}
        source.imported |= set(map(self._origin, self.nodes[ast.ImportFrom]))
        for node in (*self.nodes[ast.Import], *self.nodes[ast.ImportFrom]):
            for name, meaning in self._aliases(node):
                meanings[name].add(meaning)
                source.taken.add(meaning)
        source.used |= meanings["*"]
        inner = {node.value for node in self.nodes[ast.Attribute]}
        names = [node for node in self.nodes[ast.Name] if node.id in meanings]
        for node in {*names, *self.nodes[ast.Attribute]} - inner:
            name, dot, rest = _dotted(node).partition(".")
            source.used.update(meaning + dot + rest for meaning in meanings.get(name, ()))

    def _find_loading(self) -> None:
        """Imports by a function, and additions to `sys.path`."""
        source, added = self.source, []
        for call in self.nodes[ast.Call]:
            match _dotted(call.func).split(".")[-2:], call.args:
                case [*_, "import_module" | "__import__"], [ast.Constant(str(name))]:
                    source.imported.add(name)
                    source.used.add(name)
                case ["path", "insert" | "append" | "extend"] | [*_, "addsitedir"], [*_, last]:
                    added.append(last)
                case [*_, "spec_from_file_location"], [_, file]:
                    source.run_files.append(self._path(file))
                case [*_, "run_path"], [file]:
                    source.run_files.append(self._path(file))
        added += [n.value for n in self.nodes[ast.AugAssign] if _dotted(n.target) == "sys.path"]
        for node in added:
            parts = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
            source.folders += filter(None, map(self._path, parts))

    def _path(self, node: ast.expr) -> Path | None:
        try:
            return Path(self._text(node))
        except (LookupError, RecursionError):
            return None

    def _text(self, node: ast.expr) -> str:
        """Work out the usual ways to write a path, or raise `LookupError`."""
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name("__file__"):
                return str(self.file)
            case ast.Name(name):
                values = {_dotted(n.targets[0]): n.value for n in self.nodes[ast.Assign]}
                return self._text(values[name])
            case ast.BinOp(left, ast.Add(), right):
                return self._text(left) + self._text(right)
            case ast.BinOp(left, ast.Div(), right):
                return str(Path(self._text(left), self._text(right)))
            case ast.Subscript(ast.Attribute(path, "parents"), ast.Constant(int(level))):
                return str(Path(self._text(path)).parents[level])
            case ast.Attribute(path, "parent"):
                return str(Path(self._text(path)).parent)
            case ast.Call(ast.Attribute(path, "resolve" | "absolute" | "joinpath"), parts):
                return str(Path(*map(self._text, [path, *parts])))
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), parts):
                if name == "dirname":
                    return str(Path(self._text(parts[0])).parent)
                if name in ("Path", "str", "fspath", "join", "abspath", "realpath", "normpath"):
                    return str(Path(*map(self._text, parts)))
        raise LookupError


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _fields(kind: type) -> tuple[str, ...] | None:
    """The fields that count of a kind of node; None for a plain value."""
    if not issubclass(kind, ast.AST):
        return None
    return tuple(name for name in kind._fields if name not in _SPELLING)


def _dotted(node: ast.expr) -> str:
    """`a.b.c` as text. What is not a name is left empty."""
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    if isinstance(node, ast.Subscript):
        return _dotted(node.value)
    return node.id if isinstance(node, ast.Name) else ""


def _is_type_checking(node: Any) -> bool:
    return _dotted(node.test).rpartition(".")[2] == "TYPE_CHECKING"


def _is_idle(item: Any, parent: type) -> bool:
    """A docstring, `pass`, or the empty text that some versions of Python put in an f-string."""
    if parent is ast.JoinedStr:
        return type(item) is ast.Constant and item.value == ""
    return type(item) is ast.Pass or (type(item) is ast.Expr and type(item.value) is ast.Constant)
