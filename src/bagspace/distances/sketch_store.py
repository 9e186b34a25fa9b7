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
    block_files,
    block_path,
    load_array,
    lock_array,
    remove_array,
    save_array,
)
from bagspace.distances._work import Matrix, Progress
from bagspace.distances.catalog import values_hash
from bagspace.distances.landmarks import Landmarks, Located, Selection, Sketches, as_sketch
from bagspace.utils.hashing import digest


@dataclass(frozen=True)
class SketchStore:
    """The files in `folder` that are about one dataset, `whole`."""

    folder: Path
    whole: Bags
    device: str = "cpu"

    def landmarks(self, bags: Bags, count: int, *, standardize: bool, seed: int) -> Landmarks:
        """As `Landmarks.draw`, for a slice of the dataset."""
        drawn = {"from": digest(bags.positions.tolist()), "standardize": standardize, "seed": seed}
        key = self._key(count=count, **drawn)
        with lock_array(path := self._path("landmarks", key)):
            if found := load_array(path):
                points, record = found
                origin, spread = np.array(record["origin"]), np.array(record["spread"])
                owners = np.array(record["owners"], np.uint64)
                return Landmarks(np.array(points), origin, spread, record["unit"], owners)
            made = Landmarks.draw(bags, count, standardize=standardize, seed=seed)
            rest = {name: getattr(made, name).tolist() for name in ("origin", "spread", "owners")}
            _save(path, made.points, key | rest | {"unit": made.unit})
        return made

    def sketches(self, landmarks: Landmarks, progress: Progress | None = None) -> Sketches:
        """The sketches of all the bags, which serve every method with the same landmarks."""
        key = self._key(landmarks=landmarks.digest)
        with lock_array(path := self._path("sketches", key)):
            if found := load_array(path):
                values = found[0]
            else:
                _save(path, values := self._merged(path, landmarks, progress), key)
                for block in block_files(path):
                    remove_array(block)
        return Sketches(self.whole.ids, values[0], values[1], landmarks.unit)

    def located(self, bags: Bags, landmarks: Landmarks) -> list[Located]:
        """As `Landmarks.locate`. Bags that the pass kept for explanations are not read again."""
        known: dict[int, Matrix] = {}
        for file in block_files(self._path("cells", self._key(landmarks=landmarks.digest))):
            if found := load_array(file):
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

        For each selection, `explained` has the bags whose every instance's landmark is kept too.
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
            if kept := cells[index]:
                file = block_path(self._path("cells", keys[index]), *batch)
                _save(file, np.concatenate([*kept.values()]), keys[index] | {"positions": [*kept]})
            _save(block_path(paths[index], *batch), np.stack(rows[index], axis=1), keys[index])
        return paths

    def _merged(self, path: Path, landmarks: Landmarks, progress: Progress | None) -> Matrix:
        values = np.empty((2, len(self.whole), len(landmarks)), np.float32)
        is_missing = np.ones(len(self.whole), dtype=bool)
        for file in block_files(path):
            if found := load_array(file):
                *_, index, _, count = file.stem.split("-")
                positions = self._batch(int(index), int(count))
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
        return {
            "bags": self.whole.fingerprint,
            **own,
            "code": values_hash(None),
        } | library_versions()

    def _path(self, kind: str, key: dict[str, Any]) -> Path:
        return self.folder.absolute() / f"{kind}-{digest(key)}.npy"


def _save(path: Path, array: Matrix, record: dict[str, Any]) -> None:
    save_array(path, array, {**record, "approximate": True, "helpers": {}, "homes": []})
