"""The name of a stored matrix, which is a hash of everything that decides its values."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, reduce
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.distances._work import Work
from bagspace.distances.catalog import values_hash
from bagspace.distances.precomputed import PrecomputedMeasure
from bagspace.distances.source import BoundMeasure
from bagspace.utils.code import LIBRARY, code_hash, file_hash, locate, outside_hash
from bagspace.utils.hashing import digest
from bagspace.utils.loaded import (
    IMPORT,
    PACKAGE,
    imported_user_modules,
    loaded_here,
    present_state,
    version_of,
)

# The packages that compute the built-in measures, by the names that import them.
_LIBRARIES = ("llvmlite", "numba", "numpy", "ot", "scipy", "sklearn")
# Python runs the code that it imported, even if a package has been installed again since.
_outside_hash, _code_hash = cache(outside_hash), cache(code_hash)
# For each user's function, the hashes of the user's modules as it first ran with them.
_first_hashes: dict[Callable[..., Any], dict[str, str]] = {}


class NotStorableError(ValueError):
    """No name can identify these values in a later process, so they must be computed each time."""


@dataclass
class MatrixIdentity:
    """The `key` that names a matrix, and the files that define the users' functions in it.

    Whatever else such a function loads is known only once it has run. These helpers are therefore
    not in the key, but in the record beside the matrix.
    """

    key: dict[str, Any]
    homes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, measure: BoundMeasure, work: Work) -> "MatrixIdentity":
        """Describe the matrix among all of `work.bags.whole`."""
        bags, definition = work.bags.whole, measure.definition
        found = cls({"bags": bags.fingerprint, "dtype": work.dtype, "code": values_hash(None)})
        key = found.key
        key["libraries"] = library_versions()
        if isinstance(definition, str):
            key |= {"measure": definition, "code": values_hash(definition)}
        elif isinstance(definition, PrecomputedMeasure):
            key |= {"measure": "precomputed", "content": definition.digest}
            key["ids"] = digest(bags.ids.tolist())
        else:
            key |= {"measure": "function", "function": found._identify(definition)}
        key["metric"] = found._identify(work.metric) if callable(work.metric) else work.metric
        key["params"] = {name: _plain(name, value) for name, value in measure.params.items()}
        return found

    def helpers(self) -> dict[str, str]:
        """The state of the modules, files and packages that a user's function may have used."""
        loaded = loaded_here() if self.homes else {}
        return {name: state for name, state in loaded.items() if name not in self.homes}

    def helper_modules(self) -> dict[str, str]:
        """The hashes of the user's modules among the helpers, by the names that import them."""
        modules = imported_user_modules() if self.homes else {}
        return {name: hashed for name, (file, hashed) in modules.items() if file not in self.homes}

    def has_helpers_of(self, record: dict[str, Any]) -> bool:
        """Whether the function would now run with the helpers that made a stored matrix."""
        loaded, modules = self.helpers(), self.helper_modules()
        for name, state in record["helpers"].items():
            if (loaded[name] if name in loaded else present_state(name)) != state:
                return False
        for name, hashed in record["modules"].items():
            # A module of the same name may have taken its place, as in another project.
            file = None if name in modules else locate(name)
            if (file_hash(file) if file else modules.get(name, hashed)) != hashed:
                return False
        # A copy of the function in another folder has other files around it.
        has_files = not all(name.startswith((PACKAGE, IMPORT)) for name in record["helpers"])
        return not has_files or bool(record["homes"] == self.homes)

    def _identify(self, function: Callable[..., Any]) -> str:
        """Name a function by its code. Refuse a closure, a bound method or a notebook's function.

        Those have state that no file shows.
        """
        module, name = getattr(function, "__module__", ""), getattr(function, "__qualname__", "")
        home: Any = sys.modules.get(module)
        found = reduce(lambda parent, part: getattr(parent, part, None), name.split("."), home)
        if found is not function or module == "__main__" or locate(module) is None:
            raise NotStorableError(
                f"The distances of {function!r} cannot be stored, because bagspace cannot tell "
                "when its code changes. Define it at the top level of a module, and import it"
            )
        loaded, file = dict(imported_user_modules().values()), str(Path(home.__file__).resolve())
        self.homes.append(file)
        # What a module took with `from helper import` stays, even if the helper is reloaded.
        first = _first_hashes.setdefault(function, {})
        if changed := [path for path, now in loaded.items() if first.setdefault(path, now) != now]:
            raise NotStorableError(
                f"These distances cannot be stored, because {changed[0]} was reloaded and "
                f"{module} may still use its old code. Reload {module} too"
            )
        own = loaded[file] if file in loaded else _outside_hash(module)
        return f"{module}:{name}:{digest(own, _code_hash(*LIBRARY))}"


def library_versions() -> dict[str, str]:
    return {name: version_of(name) for name in _LIBRARIES}


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    try:
        json.dumps(value, allow_nan=False, sort_keys=True)
    except (TypeError, ValueError):
        raise NotStorableError(
            f"These distances cannot be stored, because the measure's parameter {name!r} is not "
            "made of finite numbers, text, lists and dictionaries"
        ) from None
    return value
