"""Approximate point-set dissimilarities between large bags, from landmark instances.

Landmarks are drawn from the training bags. One pass then sketches any bag as two vectors.
A bag has a share h[k] of its instances nearest to landmark k, and that landmark is t[k] from the
bag. With each instance of A moved to its landmark, meanmin(A, B) is Σ h_A[k] t_B[k]. minmin and
maxmin are the least and the greatest t_B[k] where h_A[k] > 0.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.digests import Digests
from bagspace.distances._work import Matrix, Progress, combine
from bagspace.distances.catalog import CATALOG, LANDMARK_METRICS, TABLE_MEASURES
from bagspace.utils.machine import require_memory

FEWER_LANDMARKS = "Use fewer landmarks."


@dataclass(eq=False)
class Sketches:
    """The sketches of some bags, with a row for each bag and a column for each landmark.

    `shares` (h) has the share of a bag's instances that are nearest to each landmark. `reach` (t)
    has each landmark's squared distance to the bag's nearest instance, in units of `unit`².
    """

    ids: NDArray[np.object_]
    shares: NDArray[np.float32]
    reach: NDArray[np.float32]
    unit: float

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, key: Any) -> "Sketches":
        return replace(self, ids=self.ids[key], shares=self.shares[key], reach=self.reach[key])

    def table(self, metric: str) -> Matrix:
        """Each landmark's (columns) distance to each bag (rows)."""
        squared = self.reach.astype(np.float64) * self.unit**2
        return np.sqrt(squared) if metric == "euclidean" else squared


def check_approximable(measure: Any, metric: Any, params: Any = None) -> None:
    """Refuse what landmarks cannot approximate."""
    for name, value, known in (
        ("measure", measure, TABLE_MEASURES),
        ("metric", metric, LANDMARK_METRICS),
    ):
        if not (isinstance(value, str) and value in known):
            raise ValueError(
                f"With landmarks, the {name} must be one of {', '.join(known)}, not {value!r}"
            )
    if params:
        raise ValueError(f"{measure} has no parameter {next(iter(params))!r}. It takes none")


def approximate(
    bags: Sketches, others: Sketches, measure: str, symmetrize: str | None, metric: str
) -> Matrix:
    """The measure from each of `bags` (rows) to each of `others`, or both ways combined."""
    forward = _directed(bags, others, measure, metric)
    if symmetrize is None:
        return forward
    backward = forward if others is bags else _directed(others, bags, measure, metric)
    return combine(forward, backward.T, symmetrize)


def _directed(bags: Sketches, others: Sketches, measure: str, metric: str) -> Matrix:
    table, statistic = np.ascontiguousarray(others.table(metric).T), CATALOG[measure].statistic
    if statistic == "mean":
        return bags.shares @ table
    extreme = np.min if statistic == "min" else np.max
    return np.array([extreme(table[shares > 0], axis=0) for shares in bags.shares])


class Located(NamedTuple):
    """Where one bag lies among the landmarks.

    `cells` has the nearest landmark of each instance. `holders` has the nearest instance of each
    landmark, and `reach` has the squared distance to that instance.
    """

    cells: NDArray[Any]
    reach: NDArray[np.float32]
    holders: NDArray[Any]


def as_sketch(located: Located) -> NDArray[np.float32]:
    """A bag's row of `Sketches.shares`, above its row of `Sketches.reach`."""
    shares = np.bincount(located.cells, minlength=len(located.reach)) / len(located.cells)
    return np.array([shares, located.reach], dtype=np.float32)


@dataclass(eq=False)
class Landmarks:
    """Instances of training bags, as `points`: (instance − origin) / spread, in float32.

    Multiply a distance between points by `unit` to get the distance between the instances, or
    between their z-scores if they were standardised. `owners` has the digest of each one's bag.
    """

    points: NDArray[np.float32]
    origin: NDArray[np.float64]
    spread: NDArray[np.float64]
    unit: float
    owners: Digests

    @staticmethod
    def draw(bags: Bags, count: int, *, standardize: bool = False, seed: int = 0) -> "Landmarks":
        """Draw in rounds, each favouring instances far from those so far. No label is used.

        The candidates are a sample in which every bag weighs the same. With `standardize` they
        give the z-scoring too, unless the bags' features `are_alike`, as those of an embedding are.
        """
        from bagspace.distances.landmark_draw import draw

        return draw(bags, count, standardize=standardize, seed=seed)

    @staticmethod
    def joined(selection: "Selection") -> "Landmarks":
        """The landmarks of a selection as one set."""
        points = np.concatenate([landmarks.points[:count] for landmarks, count in selection])
        owners = np.concatenate([landmarks.owners[:count] for landmarks, count in selection])
        return replace(selection[0][0], points=points, owners=owners)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def is_plain(self) -> bool:
        """Whether the points are the instances as they are, so that other sets can join them."""
        return bool(not self.origin.any() and (self.spread == 1).all())

    @property
    def digest(self) -> str:
        parts = self.points, self.origin, self.spread, self.owners
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def sketch(
        self, bags: Bags, progress: Progress | None = None, *, device: str = "cpu"
    ) -> Sketches:
        """Sketch each of the bags. A bag's sketch depends on no other bag."""
        needed = 16.0 * len(bags) * len(self)
        require_memory(needed, "Comparing the bags with the landmarks", FEWER_LANDMARKS)
        shares, reach = np.empty((2, len(bags), len(self)), dtype=np.float32)
        for index, located in enumerate(self.locate(bags, progress, device=device)):
            shares[index], reach[index] = as_sketch(located)
        return Sketches(bags.ids, shares, reach, self.unit)

    def locate(
        self, bags: Bags, progress: Progress | None = None, *, device: str = "cpu"
    ) -> list[Located]:
        """Find where each bag lies among the landmarks. No bag is searched a second time."""
        from bagspace.distances.landmark_pass import locate_each

        known = _LOCATED.setdefault(self, WeakKeyDictionary()).setdefault(bags.whole, {})
        positions = bags.positions.tolist()
        if new := [index for index, position in enumerate(positions) if position not in known]:
            some = bags if len(new) == len(bags) else bags[new]
            for done, (located,) in enumerate(locate_each(some, [[(self, len(self))]], device)):
                known[positions[new[done]]] = located
                if progress:
                    progress(done + 1, len(new))
        return [known[position] for position in positions]


# Sets of landmarks, each with a count n that selects its first n. If there are several sets, each
# must be plain (see `Landmarks.is_plain`).
Selection = list[tuple[Landmarks, int]]

# A bag's scores, its probabilities and its explanation all ask where it lies.
_LOCATED: WeakKeyDictionary[Landmarks, WeakKeyDictionary[Bags, dict[int, Located]]]
_LOCATED = WeakKeyDictionary()
