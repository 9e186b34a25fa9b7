import sys
from itertools import count

import numba
import pytest

from bagspace import bag_distances
from bagspace.evaluation.fold import TimedSource

BAGS = [[[0.0]], [[2.0]]]


@pytest.mark.parametrize("loads", ["nothing", "a module", "a kernel"])
def test_loading_code_is_not_timed(monkeypatch, loads):
    calls, now = count(), [0]
    kernel = numba.njit(lambda: 0)
    load = {
        "nothing": lambda: None,
        "a module": lambda: monkeypatch.setitem(sys.modules, "loaded_late", sys),
        "a kernel": kernel,
    }[loads]

    def gap(a, b):
        now[0] += 1
        if next(calls) == 0 and loads != "nothing":
            load()
            now[0] += 100
        return abs(a.sum() - b.sum())

    numba.njit(lambda: 1)()  # Compiling imports modules too, but only the first time.
    expected = bag_distances(BAGS, measure=lambda a, b: abs(a.sum() - b.sum()))
    monkeypatch.setattr("time.process_time", lambda: now[0])
    source = TimedSource()
    values = source.distances(BAGS, BAGS, measure=gap, symmetrize=None)
    now[0] += 1000
    assert values.tolist() == expected.tolist()
    assert (source.clock(), next(calls)) == (4, 4 if loads == "nothing" else 8)
