"""What decides a stored matrix's values, which is what its name is made from."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.distances._dispatch import BoundMeasure
from bagspace.distances._work import Work
from bagspace.distances.catalog import values_hash
from bagspace.distances.precomputed import PrecomputedMeasure
from bagspace.utils.code import code_hash, file_hash, hashed_modules, imported_user_code, locate
from bagspace.utils.hashing import digest
from bagspace.utils.opened import opened_files
from bagspace.utils.packages import imported_packages, version_of

# The packages that compute the built-in measures, by the names that import them.
_LIBRARIES = ("llvmlite", "numba", "numpy", "ot", "scipy", "sklearn")
# Python runs the code that it imported, even if a package has been installed again since.
_installed_hash = cache(code_hash)
# The hash of each user's function at its first use.
_first_hashes: dict[Callable[..., Any], str] = {}


class NotStorableError(ValueError):
    """Nothing lasting identifies these values."""


@dataclass
class Recipe:
    """The `key` that names a matrix, the files of users' functions, and those in the key."""

    key: dict[str, Any]
    homes: list[str] = field(default_factory=list)
    covered: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, measure: BoundMeasure, work: Work) -> "Recipe":
        """Describe the matrix among all of `work.bags.whole`."""
        bags, definition = work.bags.whole, measure.definition
        found = cls({"bags": bags.fingerprint, "dtype": work.dtype, "code": values_hash(None)})
        key = found.key
        key["libraries"] = library_versions()
        if isinstance(definition, str):
            key |= {"measure": definition, "code": values_hash(definition)}
        elif isinstance(definition, PrecomputedMeasure):
            # The content stands for the code that read it.
            lookup = _installed_hash(PrecomputedMeasure.__module__, ignore=("bagspace.io",))
            key |= {"measure": "precomputed", "content": definition.digest, "lookup": lookup}
            key["ids"] = digest(bags.ids.tolist())
        else:
            key |= {"measure": "function", "function": found._identify(definition)}
        key["metric"] = found._identify(work.metric) if callable(work.metric) else work.metric
        key["params"] = {name: _plain(name, value) for name, value in measure.params.items()}
        return found

    def helpers(self) -> dict[str, str]:
        """The code, files and packages that a function may have used, whatever its source shows."""
        loaded = imported_user_code() | opened_files() | imported_packages() if self.homes else {}
        return {file: hashed for file, hashed in loaded.items() if file not in self.covered}

    def _identify(self, function: Callable[..., Any]) -> str:
        """A closure, a bound method or a notebook's function has state that no file shows."""
        module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
        home: Any = sys.modules.get(module)
        found = reduce(lambda parent, part: getattr(parent, part, None), name.split("."), home)
        if found is not function or module == "__main__" or locate(module) is None:
            raise NotStorableError(
                f"Cannot store the values of {function!r}: define it at the top level of a module"
            )
        loaded, file = imported_user_code(), str(Path(home.__file__).resolve())
        self.homes.append(file)
        if file not in loaded:
            return f"{module}:{name}:{_installed_hash(module)}"
        self.covered |= {str(path.resolve()) for path in hashed_modules(module).values()}
        if edited := [p for p in self.covered & loaded.keys() if file_hash(p) != loaded[p]]:
            raise NotStorableError(f"{edited[0]} has changed since it was imported: reload it")
        hashed = digest(loaded[file], code_hash(module))
        # What a module took with `from helper import` stays, even if the helper is reloaded.
        if _first_hashes.setdefault(function, hashed) != hashed:
            raise NotStorableError(f"A module that {module} imports has changed: reload {module}")
        return f"{module}:{name}:{hashed}"


def library_versions() -> dict[str, str]:
    return {name: version_of(name) for name in _LIBRARIES}


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    try:
        json.dumps(value, allow_nan=False, sort_keys=True)
    except (TypeError, ValueError):
        raise NotStorableError(
            f"Cannot store this measure: its parameter {name!r} is not made of finite numbers, "
            "text, lists and dictionaries"
        ) from None
    return value
