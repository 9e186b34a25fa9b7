"""From what a caller names as a measure to its directed values."""

from collections.abc import Mapping
from importlib import import_module
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np

from bagspace.distances._registry import MEASURES, module_of
from bagspace.distances._work import Matrix, Run, Work, combine
from bagspace.distances.precomputed import PrecomputedMeasure


class Measure:
    """A built-in measure, a user's function or a precomputed matrix, with its parameters."""

    def __init__(self, definition: Any, params: Mapping[str, Any] | None = None) -> None:
        self.definition = definition
        self.params = dict(params or {})
        self.module: ModuleType | None = None
        if isinstance(definition, str):
            # By name, so that no measure's code enters the hash of another.
            self.module = import_module(module_of(definition))
            self._complete(self.module.compute.__kwdefaults__ or {})
        elif isinstance(definition, PrecomputedMeasure):
            self._complete({})
        elif not callable(definition):
            raise ValueError(
                f"measure must be a name, a function or a PrecomputedMeasure, not {definition!r}"
            )

    @classmethod
    def between_bags(cls, definition: Any, params: Mapping[str, Any] | None) -> "Measure":
        """As the constructor, without the table and the kernel."""
        if isinstance(definition, str) and definition not in MEASURES:
            raise ValueError(f"Unknown measure {definition!r}; choose from {', '.join(MEASURES)}")
        return cls(definition, params)

    def _complete(self, defaults: Mapping[str, Any]) -> None:
        if unknown := [name for name in self.params if name not in defaults]:
            raise ValueError(
                f"{self.definition} has no parameter {unknown[0]!r}; "
                f"it takes {', '.join(defaults) or 'none'}"
            )
        self.params = {**defaults, **self.params}

    @property
    def statistic(self) -> str | None:
        """What a point-set measure takes of a bag's rows in the nearest-instance table."""
        return getattr(self.module, "STATISTIC", None)

    def is_symmetric(self, work: Work) -> bool:
        return getattr(self.module, "SYMMETRIC", False) and isinstance(work.metric, str)

    def values(self, work: Work, symmetrize: str | None) -> Matrix:
        """The values between `work.bags` and `work.others`, with the directions combined."""
        if symmetrize is None or self.is_symmetric(work):
            return self.directed(work)
        if self.statistic is not None and isinstance(work.metric, str):
            assert self.module is not None
            return self.module.compute(work, symmetrize)
        forward = self.directed(work)
        backward = forward if work.is_square else self.directed(work.swapped())
        return combine(forward, backward.T, symmetrize)

    def directed(self, work: Work) -> Matrix:
        """The values from `work.bags` to `work.others`."""
        if self.module is not None:
            return self.module.compute(work, **self.params)
        if isinstance(self.definition, PrecomputedMeasure):
            return self.definition.lookup(work.bags, work.others).astype(work.dtype, copy=False)
        return work.fill(lambda a, b: self._call(work, a, b), size=128, half=False)

    def _call(self, work: Work, a: Run, b: Run) -> Matrix:
        rows, columns = work.bags[a.bags], work.others[b.bags]
        values = np.empty((len(rows), len(columns)))
        for (i, x), (j, y) in product(enumerate(rows), enumerate(columns)):
            value = self.definition(x, y, **self.params)
            try:
                values[i, j] = value
            except (TypeError, ValueError):
                values[i, j] = np.nan
            if not np.isfinite(values[i, j]):
                raise ValueError(
                    f"The measure gave {value!r}, not a finite number, from bag "
                    f"{rows.ids[i]!r} to bag {columns.ids[j]!r}"
                )
        return values
