"""From what a caller names as a measure to its directed values."""

from collections.abc import Collection, Mapping
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from bagspace.distances._work import Matrix, Run, Work, combine
from bagspace.distances.catalog import CATALOG
from bagspace.distances.precomputed import PrecomputedMeasure


class BoundMeasure:
    """A built-in measure, a user's function or a precomputed matrix, with its parameters."""

    def __init__(
        self, definition: Any, params: Any = None, *, known: Collection[str] = CATALOG
    ) -> None:
        self.definition, self.params = definition, dict(params or {})
        self.module: Any = None
        self.symmetric, self.statistic = False, None
        if isinstance(definition, str):
            if definition not in known:
                raise ValueError(f"Unknown measure {definition!r}; choose from {', '.join(known)}")
            entry = CATALOG[definition]
            self.module = import_module(entry.module)
            self.symmetric, self.statistic = entry.symmetric, entry.statistic
            self._complete(self.module.compute.__kwdefaults__ or {})
        elif isinstance(definition, PrecomputedMeasure):
            self._complete({})
        elif not callable(definition):
            raise ValueError(
                f"measure must be a name, a function or a PrecomputedMeasure, not {definition!r}"
            )

    def _complete(self, defaults: Mapping[str, Any]) -> None:
        if unknown := [name for name in self.params if name not in defaults]:
            raise ValueError(
                f"{self.definition} has no parameter {unknown[0]!r}; "
                f"it takes {', '.join(defaults) or 'none'}"
            )
        self.params = {**defaults, **self.params}

    def is_symmetric(self, work: Work) -> bool:
        return self.symmetric and isinstance(work.metric, str)

    def values(self, work: Work, symmetrize: str | None) -> Matrix:
        """The values between `work.bags` and `work.others`, with the directions combined."""
        if symmetrize is None or self.is_symmetric(work):
            return self.directed(work)
        if self.statistic is not None and isinstance(work.metric, str):
            return self.module.compute(work, self.statistic, symmetrize)
        forward = self.directed(work)
        backward = forward if work.is_square else self.directed(work.swapped())
        return combine(forward, backward.T, symmetrize)

    def directed(self, work: Work) -> Matrix:
        """The values from `work.bags` to `work.others`."""
        if self.statistic is not None:
            return self.module.compute(work, self.statistic, None)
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
