"""Landmarks and sketches in the store's folder, under names made from all that decides them.

A study's pass writes a file for each batch of bags and each fold. The first job that asks for a
fold's sketches merges its batches, and computes any that are missing.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.distances._keys import library_versions
from bagspace.distances._stored_arrays import (
    StoredArray,
    block_path,
    load_array,
    load_or_make,
    save_array,
    stored_blocks,
)
from bagspace.distances._work import Matrix, Progress
from bagspace.distances.catalog import values_hash
from bagspace.distances.landmarks import Landmarks, Located, Selection, Sketches, as_sketch
from bagspace.utils.hashing import digest


@dataclass(frozen=True)
class SketchStore:
    """The landmarks and sketches in `folder` that belong to one dataset, `whole`."""

    folder: Path
    whole: Bags
    device: str = "cpu"

    def landmarks(self, bags: Bags, count: int, *, standardize: bool, seed: int) -> Landmarks:
        """Draw landmarks from a slice of the dataset as `Landmarks.draw` does, but only once."""
        drawn = {"from": digest(bags.positions.tolist()), "standardize": standardize, "seed": seed}
        key = self._key(count=count, **drawn)

        def draw() -> StoredArray:
            made = Landmarks.draw(bags, count, standardize=standardize, seed=seed)
            rest = {name: getattr(made, name).tolist() for name in ("origin", "spread", "owners")}
            return made.points, key | rest | {"unit": made.unit}

        points, record = load_or_make(self._path("landmarks", key), draw)
        origin, spread = np.array(record["origin"]), np.array(record["spread"])
        owners = np.array(record["owners"], np.uint64)
        return Landmarks(np.array(points), origin, spread, record["unit"], owners)

    def sketches(self, landmarks: Landmarks, progress: Progress | None = None) -> Sketches:
        """The sketches of all the bags, which serve every method with the same landmarks."""
        key = self._key(landmarks=landmarks.digest)
        path = self._path("sketches", key)
        values, _ = load_or_make(path, lambda: (self._merged(path, landmarks, progress), key))
        return Sketches(self.whole.ids, values[0], values[1], landmarks.unit)

    def located(self, bags: Bags, landmarks: Landmarks) -> list[Located]:
        """As `Landmarks.locate`. Bags that the pass kept for explanations are not read again."""
        known: dict[int, Matrix] = {}
        path = self._path("cells", self._key(landmarks=landmarks.digest))
        for batch in stored_blocks(path):
            if found := load_array(block_path(path, *batch)):
                values, positions = found[0], found[1]["positions"]
                ends = np.cumsum(self.whole.sizes[positions] + len(landmarks))
                known |= dict(zip(positions, np.split(values, ends[:-1]), strict=True))
        if not known.keys() >= {*bags.positions.tolist()}:
            return landmarks.locate(bags, device=self.device)
        reach, count = self.sketches(landmarks).reach, len(landmarks)
        return [Located(known[i][count:], reach[i], known[i][:count]) for i in bags.positions]

    def build_batch(
        self,
        selections: Sequence[Selection],
        explained: Sequence[Collection[int]],
        batch: tuple[int, int],
        n_jobs: int | None = None,
    ) -> list[Path]:
        """Sketch batch i of n against each selection of landmarks, and return the files' paths.

        For each selection, `explained` lists the bags that may be explained later. For those, the
        nearest landmark of every instance is stored too.
        """
        from bagspace.distances.landmark_pass import locate_each

        keys = [self._key(landmarks=Landmarks.joined(pieces).digest) for pieces in selections]
        paths = [self._path("sketches", key) for key in keys]
        due = [
            index
            for index, path in enumerate(paths)
            if not (load_array(path) or load_array(block_path(path, *batch)))
        ]
        if not (due and len(positions := self._batch(*batch))):
            return paths
        rows: dict[int, list[Matrix]] = {index: [] for index in due}
        cells: dict[int, dict[int, Matrix]] = {index: {} for index in due}
        each = locate_each(self.whole[positions], [selections[i] for i in due], self.device, n_jobs)
        for position, found in zip(positions.tolist(), each, strict=True):
            for index, located in zip(due, found, strict=True):
                rows[index].append(as_sketch(located))
                if position in explained[index]:
                    cells[index][position] = np.concatenate([located.holders, located.cells])
        for index in due:
            key = keys[index]
            if kept := cells[index]:
                file = block_path(self._path("cells", key), *batch)
                save_array(file, np.concatenate([*kept.values()]), key | {"positions": [*kept]})
            save_array(block_path(paths[index], *batch), np.stack(rows[index], axis=1), key)
        return paths

    def _merged(self, path: Path, landmarks: Landmarks, progress: Progress | None) -> Matrix:
        values = np.empty((2, len(self.whole), len(landmarks)), np.float32)
        is_missing = np.ones(len(self.whole), dtype=bool)
        for batch in stored_blocks(path):
            if found := load_array(block_path(path, *batch)):
                positions = self._batch(*batch)
                values[:, positions], is_missing[positions] = found[0], False
        if is_missing.any():
            made = landmarks.sketch(self.whole[is_missing], progress, device=self.device)
            values[:, is_missing] = made.shares, made.reach
        return values

    def _batch(self, index: int, count: int) -> Matrix:
        """The bags of one batch. Batches have about equally many instances."""
        middles = self.whole.offsets[:-1] + self.whole.sizes // 2
        return np.flatnonzero(middles * count // self.whole.n_instances == index)

    def _key(self, **own: Any) -> dict[str, Any]:
        key = {"bags": self.whole.fingerprint, **own, "approximate": True}
        return key | {"code": values_hash(None)} | library_versions()

    def _path(self, kind: str, key: dict[str, Any]) -> Path:
        return self.folder.absolute() / f"{kind}-{digest(key)}.npy"
