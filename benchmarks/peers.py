"""Ours beside what one would write with BLAS, SciPy, POT and scikit-learn."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

from bagspace import Bags, bag_distances
from bagspace.distances import MEASURES, DistanceStore
from benchmarks.data import real
from benchmarks.harness import Race

_TITLES = {
    "musk2": "Musk2",
    "alt_atheism": "alt.atheism",
    "african": "African",
    "brown_creeper": "Brown Creeper",
    "web1": "Web1",
}


def blas_kernels() -> str:
    """What the loaded BLAS libraries chose for this processor."""
    found = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    return ", ".join(sorted(filter(None, found))) or "unknown"


def ours(name: str, measure: str, thin: int, n_jobs: int = 1) -> Callable[[], Any]:
    bags, _ = real(name, thin)
    bag_distances(bags[np.argsort(bags.sizes)[[0, -2, -1]]], measure=measure)
    return partial(bag_distances, bags, measure=measure, n_jobs=n_jobs)


def half_product(name: str, thin: int) -> Callable[[], None]:
    instances = np.vstack(_arrays(real(name, thin)[0]))
    return blas_product(instances[: len(instances) // 2].copy(), instances)


def loop(name: str, measure: str, thin: int) -> Callable[[], Any]:
    bags = _arrays(real(name, thin)[0])
    plain = {"meanmin": _meanmin, "emd": _emd, "matching": _matching}[measure]
    return partial(_each_pair, bags, plain())


def our_mind(thin: int) -> Callable[[], Any]:
    from bagspace import MInD

    bags, y = real("african", thin)
    folds = _folds(y)
    MInD().fit(bags[::10], y[::10])

    def scores() -> Any:
        with TemporaryDirectory() as folder:
            model = MInD(scale=None, source=DistanceStore(folder))
            found = [model.fit(bags[a], y[a]).decision_function(bags[b]) for a, b in folds]
        return _mean_auc(y, folds, found)

    return scores


def plain_mind(thin: int) -> Callable[[], Any]:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    bags, y = real("african", thin)
    folds, model = _folds(y), make_pipeline(StandardScaler(), SVC(kernel="linear"))
    distances = partial(_each_pair, _arrays(bags), _meanmin())

    def scores() -> Any:
        matrix = distances()
        found = [
            model.fit(matrix[np.ix_(a, a)], y[a]).decision_function(matrix[np.ix_(b, a)])
            for a, b in folds
        ]
        return _mean_auc(y, folds, found)

    return scores


def blas_product(x: Any, y: Any) -> Callable[[], None]:
    """Into memory that is already mapped, so that only the arithmetic is timed."""
    out = x @ y.T

    def multiply() -> None:
        np.matmul(x, y.T, out=out)

    return multiply


def _arrays(bags: Bags) -> list[Any]:
    return [bag.toarray() if bags.is_sparse else bag for bag in bags]


def _each_pair(bags: list[Any], measure: Callable[[Any, Any], float]) -> Any:
    matrix = np.zeros((len(bags), len(bags)))
    for i, j in combinations(range(len(bags)), 2):
        matrix[i, j] = matrix[j, i] = measure(bags[i], bags[j])
    return matrix


def _meanmin() -> Callable[[Any, Any], float]:
    from scipy.spatial.distance import cdist

    def meanmin(a: Any, b: Any) -> float:
        costs = cdist(a, b, "sqeuclidean")
        return (costs.min(axis=1).mean() + costs.min(axis=0).mean()) / 2

    return meanmin


def _emd() -> Callable[[Any, Any], float]:
    import ot
    from scipy.spatial.distance import cdist

    def emd(a: Any, b: Any) -> float:
        masses = np.full(len(a), 1 / len(a)), np.full(len(b), 1 / len(b))
        return ot.emd2(*masses, cdist(a, b), numItermax=10**8)

    return emd


def _matching() -> Callable[[Any, Any], float]:
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    def matching(a: Any, b: Any) -> float:
        costs = cdist(a, b, "sqeuclidean")
        return costs[linear_sum_assignment(costs)].mean()

    return matching


def _folds(y: Any) -> list[Any]:
    from sklearn.model_selection import StratifiedKFold

    return list(StratifiedKFold(10, shuffle=True, random_state=0).split(y, y))


def _mean_auc(y: Any, folds: list[Any], scores: list[Any]) -> Any:
    from sklearn.metrics import roc_auc_score

    return np.mean([roc_auc_score(y[b], s) for (_, b), s in zip(folds, scores, strict=True)])


def _race(measure: str, name: str, **details: Any) -> Race:
    return Race(
        name=f"{measure}-{name}",
        work=f"{measure}, {_TITLES[name]}",
        ours=partial(ours, name, measure),
        **details,
    )


def _threads(measure: str) -> Race:
    # On Brown Creeper, meanmean is over before a second thread could help.
    name = "african" if measure == "meanmean" else "brown_creeper"
    return Race(
        name=f"threads-{measure}",
        work=f"{measure}, {_TITLES[name]}, 2 threads",
        ours=partial(ours, name, measure, n_jobs=2),
        peer=partial(ours, name, measure),
        peer_name="ours on 1",
        speedup=1.8 if measure in ("minmin", "meanmin", "maxmin") else 1.7,
        tolerance=0,
        wall_clock=True,
    )


CASES = [
    *(
        _race(
            "meanmin",
            name,
            peer=partial(half_product, name),
            peer_name="BLAS product of half the pairs",
            speedup=speedup,
            tolerance=None,
        )
        for name, speedup in (("musk2", 1 / 1.25), ("alt_atheism", 1 / 1.5))
    ),
    *(
        _race(measure, name, peer=partial(loop, name, measure), peer_name=peer, speedup=speedup)
        for measure, peer, targets in (
            ("meanmin", "`cdist` loop", {"african": 150, "brown_creeper": 15, "web1": 20}),
            ("emd", "`ot.emd2` loop", {"african": 100, "brown_creeper": 6, "musk2": 1.2}),
            ("matching", "`linear_sum_assignment` loop", {"african": 20, "brown_creeper": 2}),
        )
        for name, speedup in targets.items()
    ),
    *map(_threads, MEASURES),
    Race(
        name="mind-african",
        work="MInD, 10 folds on African",
        ours=our_mind,
        peer=plain_mind,
        peer_name="`cdist` loop, `StandardScaler`, `SVC`",
        speedup=10,
        # The mean AUC; both SVMs stop at a tolerance.
        tolerance=1e-3,
    ),
]
