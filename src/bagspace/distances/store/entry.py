"""One matrix of a store: finding it, and making it whole, in blocks or from the table."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from bagspace.distances._dispatch import BoundMeasure
from bagspace.distances._work import Matrix, Work, combine
from bagspace.distances.store import arrays
from bagspace.distances.store.keys import Recipe
from bagspace.utils.hashing import digest
from bagspace.utils.loaded import borrow_user_code


class Entry:
    """One matrix of a store, whether it is there yet or not.

    It is among all of a dataset's bags, or between all of them and a few on one side.
    """

    def __init__(self, folder: Path, measure: BoundMeasure, work: Work) -> None:
        self.folder, self.measure, self.work = folder, measure, work
        self.recipe = recipe = Recipe.of(measure, work)
        if not work.is_square:
            sides = {"rows": work.bags, "columns": work.others}
            recipe.key |= {name: digest(side.positions.tolist()) for name, side in sides.items()}
        self.path = folder.absolute() / f"{recipe.key['measure']}-{digest(recipe.key)}.npy"
        # The helpers of the stored matrices that this one is made from.
        self.inherited: dict[str, dict[str, str]] = {"helpers": {}, "modules": {}}
        self.is_table = measure.definition == "nearest"

    def matrix(self) -> Matrix:
        return self._stored(self.path, self._assemble)

    def symmetrized(self, symmetrize: str | None) -> Matrix:
        """Stored too, because combining the directions would cost a fold more than reading does."""
        if symmetrize is None or self.measure.is_symmetric(self.work):
            return self.matrix()

        def make() -> Matrix:
            if not self.work.is_square:
                return self.measure.values(self.work, symmetrize)
            directed = self.matrix()
            return combine(directed, directed.T, symmetrize)

        return self._stored(self._combined_path(symmetrize), make)

    def is_at_hand(self, symmetrize: str | None) -> bool:
        """Whether the values can be had without a pass over the instances."""
        paths = self.path, self._combined_path(symmetrize)
        return any(self._load(path) is not None for path in paths) or self._table() is not None

    def _combined_path(self, symmetrize: str | None) -> Path:
        return self.path.with_stem(f"{self.path.stem}-{symmetrize}")

    def build_block(self, index: int, count: int) -> Path:
        if self._load(self.path) is not None:
            return self.path
        path = self._block_path(index, count)
        self._stored(path, lambda: self._compute_block(*self._blocks(count)[index]))
        return path

    def _load(self, path: Path) -> Matrix | None:
        """What was made with helpers that have changed since counts as absent."""
        matrix, record = arrays.load(path) or (None, {})
        if record.get("helpers"):
            if not self.recipe.has_helpers_of(record):
                return None
            for part, states in self.inherited.items():
                states.update(record[part])
            borrow_user_code(record["helpers"])
        return matrix

    def _stored(self, path: Path, make: Callable[[], Matrix]) -> Matrix:
        if (found := self._load(path)) is not None:
            return found
        with arrays.lock(path):
            # Another process may have made it while this one waited.
            if (found := self._load(path)) is None:
                found, recipe = make(), self.recipe
                record = recipe.key | {
                    "helpers": self.inherited["helpers"] | recipe.helpers(),
                    "modules": self.inherited["modules"] | recipe.helper_modules(),
                    "homes": recipe.homes,
                }
                arrays.save(path, found, record)
                for block in _block_files(path):
                    arrays.remove(block)
        return found

    def _assemble(self) -> Matrix:
        if (table := self._table()) is not None:
            return self._reduce(table, 0, len(self.work.bags))
        counts = [int(path.stem.rpartition("-")[2]) for path in _block_files(self.path)]
        if not counts:
            return self.measure.directed(self.work)
        count = max(counts, key=lambda n: counts.count(n) / n)
        bags = self.work.bags
        starts = bags.offsets if self.is_table else np.arange(len(bags) + 1)
        result = self.work.allocate(int(starts[-1]))
        for index, (first, stop) in enumerate(self._blocks(count)):
            if (part := self._load(self._block_path(index, count))) is None:
                part = self._compute_block(first, stop)
            result[starts[first] : starts[stop], len(bags) - part.shape[1] :] = part
            if self._is_triangular:
                result[stop:, first:stop] = part[:, stop - first :].T
        return result

    @property
    def _is_triangular(self) -> bool:
        """A symmetric measure's blocks leave out what lies below the diagonal."""
        return self.measure.is_symmetric(self.work) and self.measure.statistic is None

    def _blocks(self, count: int) -> list[tuple[int, int]]:
        """The first and the end bag of each block, cut to share the instance pairs evenly."""
        shares = np.arange(count + 1) / count
        if self._is_triangular:
            shares = 1 - np.sqrt(1 - shares)
        offsets = self.work.bags.offsets
        return list(pairwise(np.searchsorted(offsets, shares * offsets[-1]).tolist()))

    def _compute_block(self, first: int, stop: int) -> Matrix:
        bags = self.work.bags
        if first == stop:
            return np.empty((0, len(bags) - first), dtype=self.work.dtype)
        if (table := self._table()) is not None:
            return self._reduce(table, first, stop)
        rows = bags[first:stop]
        sides = [rows, bags[stop:]] if self._is_triangular else [bags]
        works = [replace(self.work, bags=rows, others=side) for side in sides if len(side)]
        return np.hstack([self.measure.directed(work) for work in works])

    def _table(self) -> Matrix | None:
        if self.measure.statistic is None or not self.work.is_square:
            return None
        return self._load(Entry(self.folder, BoundMeasure("nearest"), self.work).path)

    def _reduce(self, table: Matrix, first: int, stop: int) -> Matrix:
        offsets = self.work.bags.offsets[first : stop + 1]
        return self.measure.module.reduce_table(table, offsets, self.measure.statistic)

    def _block_path(self, index: int, count: int) -> Path:
        return self.path.with_name(f"{self.path.stem}-block-{index}-of-{count}.npy")


def _block_files(whole: Path) -> list[Path]:
    return sorted(whole.parent.glob(f"{whole.stem}-block-*-of-*.npy"))
