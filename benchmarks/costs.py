"""Fit the costs that `config/methods.yaml` declares: a fold of each method on data of many shapes.

    python -m benchmarks.costs [METHOD ...]

It prints each method's figures, and the worst factor by which they miss a measured fold.
"""

import os
import sys
import time
import tracemalloc
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from bagspace.bags.scaling import standardize
from bagspace.distances import DistanceStore
from bagspace.evaluation.specs import build
from bagspace.learners.catalog import builtin_methods
from bagspace.study.costs import MEMORY_TERMS, TIME_TERMS, demand
from bagspace.study.sizes import Shape
from benchmarks.data import planted, real
from benchmarks.harness import process

_EXACT = [
    *(partial(real, name, 1) for name in ("musk1", "musk2", "elephant", "african", "web1")),
    *(partial(planted, *shape) for shape in [(2000, 5, 10), (10_000, 5, 10), (400, 30, 192)]),
    *(partial(planted, *shape) for shape in [(40, 2000, 20), (30, 500, 256)]),
]
_LARGE = [
    partial(planted, *shape)
    for shape in [(40, 8000, 20), (60, 1500, 192), (600, 200, 32), (40, 4000, 512)]
]
# Folds that the present figures put beyond these are not run.
_MOST_SECONDS, _MOST_BYTES = 40, 4e9
# Under these, a miss does not matter.
_FLOORS = {TIME_TERMS: 0.1, MEMORY_TERMS: 1e8}


def fold(name: str, params: dict[str, Any], data: Any) -> tuple[dict[str, float], float, float]:
    """The terms, seconds and bytes of a fold whose stored matrices are at hand; or no terms."""
    (bags, y), method = data(), builtin_methods()[name]
    shape = Shape.of(bags)
    expected = demand({"name": name, "params": params}, shape, "classification")
    stored = sum(one.seconds for one in expected.stored.values())
    if expected.seconds + stored > _MOST_SECONDS or expected.memory > _MOST_BYTES:
        return {}, 0, 0
    bags = bags if method.scale == "none" or "landmarks" in params else standardize(bags)
    is_test = np.arange(len(y)) // 2 % 10 == 0
    spec = {"class": method.estimator, "params": params, "scales_itself": method.scales_itself}
    with TemporaryDirectory() as folder:
        model = build(spec, source=DistanceStore(folder) if expected.stored else None)
        # The first fit also fills the store, and tracing slows it.
        tracemalloc.start()
        model.fit(bags[~is_test], y[~is_test]).decision_function(bags[is_test])
        peak, start = tracemalloc.get_traced_memory()[1], time.process_time()
        tracemalloc.stop()
        model.fit(bags[~is_test], y[~is_test]).decision_function(bags[is_test])
    prototypes = params.get("prototypes") or method.cost.prototypes or len(bags)
    return shape.terms(min(prototypes, len(bags))), time.process_time() - start, peak


def fitted(names: tuple[str, ...], terms: list[dict[str, float]], found: Any) -> str:
    """Least squares on the logarithms. Terms that never come to a tenth are left out."""
    floor, design = _FLOORS[names], np.array([[one[name] for name in names] for one in terms])
    unit = ((found + floor)[:, None] / design).min(axis=0)

    def misses(shares: Any) -> Any:
        return np.log((design @ (shares * unit) + floor) / (found + floor))

    shares = least_squares(misses, np.full(len(names), 0.3), bounds=(0, np.inf)).x
    shares[shares < 0.1] = 0
    pairs = (f"{n}: {value:.1e}" for n, value in zip(names, shares * unit, strict=True) if value)
    return f"{', '.join(pairs)}  # out by {np.exp(np.abs(misses(shares)).max()):.1f}"


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    methods = builtin_methods()
    for name in sys.argv[1:] or [n for n, method in methods.items() if not method.needs_covariates]:
        rows = {"cost": [({}, data) for data in _EXACT]}
        if methods[name].takes_prototypes:
            rows["cost"] += [({"prototypes": 500}, data) for data in _EXACT[5:7]]
        if methods[name].takes_landmarks:
            rows["landmark_cost"] = [({"landmarks": 1024}, data) for data in _LARGE]
        for key, cases in rows.items():
            with process() as pool:
                pool.submit(fold, name, cases[0][0], _EXACT[0]).result()  # Imports and compiles.
                runs = [pool.submit(fold, name, *case).result() for case in cases]
            terms, seconds, peaks = zip(*(run for run in runs if run[0]), strict=True)
            print(f"{name} {key}: seconds {np.round([run[1] for run in runs], 2).tolist()}")
            for names, found in ((TIME_TERMS, seconds), (MEMORY_TERMS, peaks)):
                print(f"  {fitted(names, list(terms), np.array(found))}", flush=True)


if __name__ == "__main__":
    main()
