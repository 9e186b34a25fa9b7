"""The bases of a class, read from its source.

A study runs a user's subclass as it runs the learner that it derives from. The planner must know
which that is, and cannot import the class: that takes seconds, in every job on a cluster.
"""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache

from bagspace.utils.code import locate, parse


def ancestors(class_path: str) -> list[str]:
    """A class and its bases, each as "defining.module.Class", and each before its own bases.

    A class whose definition is not found keeps the name that it was given, and has no bases.
    """
    found = _lineage(class_path, ()) or [class_path]
    return list(dict.fromkeys(reversed(found)))[::-1]


def _lineage(path: str, followed: tuple[str, ...]) -> list[str]:
    """The class at a dotted path and its bases, depth first. Empty if it is not found."""
    module, _, name = path.rpartition(".")
    if path in followed or (file := locate(module)) is None:
        return []
    # A lazy package lists its names in a stub.
    stub = file.with_suffix(".pyi")
    source = stub if file.stem == "__init__" and stub.is_file() else file
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    names = _names(source.read_bytes(), module, package)

    def first_found(paths: Iterable[str]) -> list[str]:
        return next(filter(None, (_lineage(other, (*followed, path)) for other in paths)), [])

    for meaning in names.meanings(name):
        defined = meaning.rpartition(".")[2]
        if meaning == f"{module}.{defined}" and defined in names.bases:
            return [
                meaning,
                *(found for base in names.bases[defined] for found in first_found(base)),
            ]
        if lineage := first_found([meaning]):
            return lineage
    return []


class _Names:
    """What the names at the top level of a module stand for, as dotted paths.

    A name that is bound several times, as in a `try` and its `except`, has several meanings.
    """

    def __init__(self, tree: ast.Module, module: str, package: str) -> None:
        self.bases: dict[str, list[list[str]]] = {}
        self._bound: dict[str, list[str]] = {}
        # In order, since a base is whatever its name meant on that line.
        for node in _top_level(tree):
            match node:
                case ast.Import(aliases):
                    for alias in aliases:
                        top = alias.name.partition(".")[0]
                        self._bind(alias.asname or top, [alias.name if alias.asname else top])
                case ast.ImportFrom(origin, aliases, level):
                    parts = [package.rsplit(".", level - 1)[0] if level else None, origin]
                    for alias in aliases:
                        path = ".".join(filter(None, [*parts, alias.name]))
                        self._bind(alias.asname or alias.name, [path])
                case ast.ClassDef(name, bases):
                    self.bases[name] = [self.meanings(_written(base)) for base in bases]
                    self._bind(name, [f"{module}.{name}"])
                case ast.Assign([ast.Name(name)], ast.Name() | ast.Attribute() as value):
                    self._bind(name, self.meanings(_written(value)))

    def meanings(self, dotted: str) -> list[str]:
        """What a name, with any attributes, may stand for. The latest binding comes first."""
        name, dot, rest = dotted.partition(".")
        starred = [star.replace("*", name) for star in self._bound.get("*", [])]
        return [meaning + dot + rest for meaning in self._bound.get(name, starred)]

    def _bind(self, name: str, meanings: list[str]) -> None:
        self._bound[name] = meanings + self._bound.get(name, [])


@lru_cache(maxsize=256)
def _names(content: bytes, module: str, package: str) -> _Names:
    return _Names(parse(content) or ast.Module([], []), module, package)


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    """The statements outside functions and classes. A fallback comes before what it replaces."""
    children = list(ast.iter_child_nodes(node))
    fallbacks = [*getattr(node, "handlers", ()), *(node.orelse if isinstance(node, ast.If) else ())]
    for child in sorted(children, key=lambda child: child not in fallbacks):
        yield child
        if isinstance(child, ast.If | ast.Try | ast.ExceptHandler | ast.With):
            yield from _top_level(child)


def _written(node: ast.expr) -> str:
    """A base as text, without any type arguments."""
    return ast.unparse(node).partition("[")[0]
