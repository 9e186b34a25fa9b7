"""Ways to start and end a process sooner. On small data, importing is most of a command's time."""

import atexit
import gc
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_OBJECTS_BETWEEN_SEARCHES = 50_000
_STATS = "scipy.stats"


def collect_seldom() -> None:
    """Have Python search for unreachable objects less often, and not at all as it exits.

    The libraries make half a million lasting objects as they are imported, and searching those
    again and again takes a third of a short command's time.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
    atexit.register(gc.freeze)


def import_sklearn_lightly() -> None:
    """Import scikit-learn's core without `scipy.stats`, which takes half of that time.

    The core says `import scipy.stats`, and uses it only in functions that no prediction of ours
    calls. So a placeholder answers that line, and SciPy imports the real one when it is first used.
    Only a command may call this, since another thread of a user's program could be handed the
    placeholder.
    """
    placeholder = _Placeholder(_STATS)
    sys.modules.setdefault(_STATS, placeholder)
    try:
        import_module("sklearn.base")
    finally:
        placeholder.leave()


class _Placeholder(ModuleType):
    """A module that gives way to the real one as soon as anything is asked of it."""

    def leave(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]

    def __getattr__(self, name: str) -> Any:
        self.leave()
        return getattr(import_module(self.__name__), name)
