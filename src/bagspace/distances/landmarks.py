"""Approximate point-set dissimilarities between large bags, from landmark instances.

Landmarks are drawn from the training bags. One pass then sketches any bag as two vectors.
A bag has a share h[k] of its instances nearest to landmark k, and that landmark is t[k] from the
bag. With each instance of A moved to its landmark, meanmin(A, B) is Σ h_A[k] t_B[k]. minmin and
maxmin are the least and the greatest t_B[k] where h_A[k] > 0.
"""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags, as_bags
from bagspace.bags.digests import Digests, bag_digests
from bagspace.bags.order import row_order
from bagspace.bags.rows import densified, is_dense, row_blocks
from bagspace.bags.scaling import learn_scaling
from bagspace.distances._work import Matrix, Progress, combine
from bagspace.distances.catalog import CATALOG, LANDMARK_METRICS, TABLE_MEASURES
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import is_count

_ROUNDS = 8
# A kind of instance that is one in a thousand then has some thirty candidates for 1,024 places.
_CANDIDATES_PER_LANDMARK = 32
_PAIRS_AT_ONCE = 2**20
# Beyond this many standard deviations, squares would overflow float32.
_FARTHEST = 1e12


@dataclass(eq=False)
class Sketches:
    """A row per bag of `shares` (h) and of `reach` (t, squared and in units of `unit`²)."""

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
            raise ValueError(f"With landmarks, the {name} is one of {', '.join(known)}: {value!r}")
    if params:
        raise ValueError(f"{measure} has no parameter {next(iter(params))!r}; it takes none")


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
    """One bag: each instance's landmark; each landmark's squared distance and nearest row."""

    cells: NDArray[np.intp]
    reach: NDArray[np.float32]
    holders: NDArray[np.intp]


@dataclass(eq=False)
class Landmarks:
    """Instances of training bags, as `points`: (instance − origin) / spread, in float32.

    A distance between points, times `unit`, is that between instances, z-scored if asked.
    `owners` has the digest of each one's bag.
    """

    points: NDArray[np.float32]
    origin: NDArray[np.float64]
    spread: NDArray[np.float64]
    unit: float
    owners: Digests

    @classmethod
    def draw(cls, bags: Bags, count: int, *, standardize: bool = False, seed: int = 0) -> Self:
        """Draw in rounds, each favouring instances far from those so far. No label is used.

        The candidates are a sample in which every bag weighs the same. They give the scaling too.
        """
        if not is_count(count):
            raise ValueError(f"landmarks must be a whole number of at least 1, not {count!r}")
        bags, rng = as_bags(bags), np.random.default_rng(seed)
        count, owner = min(int(count), bags.n_instances), bags.bag_of_instance
        require_memory(12.0 * count * bags.n_features, f"{count:,} landmarks", "Take fewer.")
        order = row_order(bags)
        rows = order[_weighted(rng, 1 / bags.sizes[owner[order]], _CANDIDATES_PER_LANDMARK * count)]
        candidates = bags.matrix[rows]
        origin, spread, unit = _frame(candidates, standardize)
        blank = cls(np.empty((0, len(spread)), np.float32), origin, spread, unit, np.empty(0, "u8"))
        augmented = blank._augmented(candidates)
        chosen = _spread_out(augmented, count, rng)
        points = densified(augmented[chosen])[:, :-2].copy()
        return cls(points, origin, spread, unit, bag_digests(bags)[owner[rows[chosen]]])

    def __len__(self) -> int:
        return len(self.points)

    @property
    def digest(self) -> str:
        parts = self.points, self.origin, self.spread, self.owners
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def sketch(self, bags: Bags, progress: Progress | None = None) -> Sketches:
        """A bag's sketch depends on no other bag."""
        require_memory(8.0 * len(bags) * len(self), "Sketching the bags", "Take fewer landmarks.")
        shares, reach = np.empty((2, len(bags), len(self)), dtype=np.float32)
        factors = _factors(self.points)
        for index, name in enumerate(bag_digests(bags)):
            cells, reach[index], _ = self._locate(bags[index], name, factors, find_holders=False)
            shares[index] = np.bincount(cells, minlength=len(self)) / len(cells)
            if progress:
                progress(index + 1, len(bags))
        return Sketches(bags.ids, shares, reach, self.unit)

    def locate(self, bags: Bags, *, find_holders: bool = True) -> list[Located]:
        """What the sketches are made from."""
        factors, pairs = _factors(self.points), zip(bags, bag_digests(bags), strict=True)
        return [self._locate(*pair, factors, find_holders=find_holders) for pair in pairs]

    def _locate(self, bag: Any, name: Any, factors: Matrix, *, find_holders: bool) -> Located:
        size, own = bag.shape[0], np.flatnonzero(self.owners == name)
        cells, to_own = np.empty(size, np.intp), np.empty((size, len(own)), np.float32)
        reach, holders = np.full(len(self), np.inf, np.float32), np.zeros(len(self), np.intp)
        step = max(_PAIRS_AT_ONCE // len(self), 1)
        for start in range(0, size, step):
            rows = slice(start, start + step)
            squared = self._augmented(bag[rows]) @ factors
            cells[rows], to_own[rows] = squared.argmin(axis=1), squared[:, own]
            nearest = squared.min(axis=0)
            if find_holders:
                holders = np.where(nearest < reach, start + squared.argmin(axis=0), holders)
            np.minimum(reach, nearest, out=reach)
        # A landmark is at zero from itself, as it is from no new bag. So take its next nearest.
        if size > 1 and len(own):
            holders[own] = np.argpartition(to_own, 1, axis=0)[1]
            reach[own] = to_own[holders[own], range(len(own))]
        return Located(cells, np.maximum(reach, 0), holders)

    def _augmented(self, rows: Any) -> Any:
        """[x, ‖x‖², 1] for each instance as a point. Times `_factors`, that gives distances."""
        if not is_dense(rows):
            if self.origin.any():
                return self._augmented(rows.toarray())
            from scipy.sparse import csr_array, hstack

            points = csr_array(rows.multiply(1 / self.spread))
            np.clip(points.data, -_FARTHEST, _FARTHEST, out=points.data)
            ends = np.c_[points.power(2).sum(axis=1), np.ones(rows.shape[0])]
            return hstack([points, csr_array(ends)], format="csr", dtype=np.float32)
        result = np.ones((len(rows), rows.shape[1] + 2), dtype=np.float32)
        origin, spread = self.origin.astype(rows.dtype), self.spread.astype(rows.dtype)
        for part in row_blocks(rows, 2**16):
            with np.errstate(over="ignore"):
                scaled = (rows[part] - origin) / spread
            result[part, :-2] = np.clip(scaled, -_FARTHEST, _FARTHEST, out=scaled)
        result[:, -2] = np.einsum("ij,ij->i", result[:, :-2], result[:, :-2])
        return result


def _frame(sample: Any, standardize: bool) -> tuple[Any, Any, float]:
    """An origin, and a spread by which points are of about unit size, whatever the features'."""
    mean, deviation = learn_scaling(sample)
    origin = np.zeros_like(deviation) if mean is None else mean
    if standardize:
        return origin, deviation, 1.0
    # `learn_scaling` gives a constant feature a deviation of 1, which must not set the unit.
    varies = densified(sample.max(axis=0) - sample.min(axis=0)).ravel() > 0
    unit = float(deviation[varies].max()) if varies.any() else 1.0
    return origin, np.full_like(deviation, unit), unit


def _factors(points: Matrix) -> Matrix:
    """A column [−2 p, 1, ‖p‖²] for each point."""
    norms = np.einsum("ij,ij->i", points, points)
    return np.ascontiguousarray(np.vstack([-2 * points.T, np.ones_like(norms), norms]))


def _spread_out(augmented: Any, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """As k-means++ starts, with many in a round: by the squared distance to those so far."""
    gaps = np.ones(augmented.shape[0])
    is_chosen = np.zeros(len(gaps), dtype=bool)
    for number, part in enumerate(np.array_split(range(count), min(_ROUNDS, count))):
        new = _weighted(rng, np.where(is_chosen, 0, np.maximum(gaps, 1e-30)), len(part))
        is_chosen[new] = True
        if is_chosen.sum() < count:
            nearest = (augmented @ _factors(densified(augmented[new])[:, :-2])).min(axis=1)
            gaps = np.minimum(gaps, nearest) if number else nearest.astype(np.float64)
    return np.flatnonzero(is_chosen)


def _weighted(rng: np.random.Generator, weights: Matrix, count: int) -> NDArray[np.intp]:
    """Draw without replacement, as the first of so many exponential clocks to ring."""
    if count >= len(weights):
        return np.arange(len(weights))
    with np.errstate(divide="ignore"):
        return np.sort(np.argpartition(rng.exponential(size=len(weights)) / weights, count)[:count])
