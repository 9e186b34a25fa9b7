"""The CPU time that a measure takes, apart from the classifier that it serves."""

import sys
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.distances import DistanceSource


class TimedSource(DistanceSource):
    """Computes dissimilarities, and has a clock that runs only meanwhile.

    A fold asks for its test bags' matrix twice, to score and to predict. It is computed once.
    """

    def __init__(self) -> None:
        self._seconds = 0.0
        self._asked: tuple[Any, Any, dict[str, Any]] = None, None, {}
        self._answer: NDArray[Any] = np.empty(0)

    def clock(self) -> float:
        return self._seconds

    def distances(self, bags: Any, others: Any, **options: Any) -> NDArray[Any]:
        last_bags, last_others, last_options = self._asked
        if not (bags is last_bags and others is last_others and options == last_options):
            self._answer = self._timed(bags, others, **options)
            self._asked = bags, others, options
        return self._answer.copy()

    def _timed(self, bags: Any, others: Any, **options: Any) -> NDArray[Any]:
        from numba.core.event import install_recorder

        # The bags decide which kernels and solvers are loaded, so no trial fit can load them all.
        modules, start = len(sys.modules), time.process_time()
        with install_recorder("numba:compiler_lock") as compilations:
            values = super().distances(bags, others, **options)
        if compilations.buffer or len(sys.modules) > modules:
            start = time.process_time()
            values = super().distances(bags, others, **options)
        self._seconds += time.process_time() - start
        return values
